//! What a `.prj` file says, as far as is needed to tell two map projections apart.

/// A projection as well-known text (WKT), or as the lines of ArcInfo.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Projection {
    /// The file as it was, to be copied beside a saved raster.
    pub bytes: Vec<u8>,
    /// In lower case, without white space or underscores.
    text: String,
}

/// What two spellings of one projection have in common.
#[derive(PartialEq)]
struct Essence {
    datum: String,
    /// Its first letters, since ESRI and OGC end the names differently.
    method: String,
    /// Those that are not 0, in rising order, since their names and their order vary.
    parameters: Vec<f32>,
    unit: f32,
}

impl Projection {
    pub fn new(bytes: Vec<u8>) -> Self {
        let is_kept = |byte: &&u8| byte.is_ascii_graphic() && **byte != b'_';
        let text = bytes.iter().filter(is_kept).map(|byte| char::from(byte.to_ascii_lowercase()));
        Self { text: text.collect(), bytes }
    }

    pub fn is_in_degrees(&self) -> bool {
        let is_geographic = ["geogcs[", "geogcrs[", "geodcrs[", "projectiongeographic", "=longlat"];
        let has = |word: &&str| self.text.contains(word);
        is_geographic.iter().any(has) && !["projcs[", "projcrs["].iter().any(has)
    }

    /// Whether they are clearly the same.
    pub fn matches(&self, other: &Projection) -> bool {
        let essence = |of: &Projection| of.essence_of_wkt().or_else(|| of.essence_of_arcinfo());
        self.text == other.text || essence(self).is_some_and(|this| Some(this) == essence(other))
    }

    /// The name, and the number after it, of each node with this keyword.
    fn nodes(&self, keyword: &str) -> impl Iterator<Item = (&str, Option<f32>)> {
        self.text.split(keyword).skip(1).filter_map(|node| {
            let (name, rest) = node.strip_prefix("[\"")?.split_once('"')?;
            Some((name, rest.split([',', ']']).nth(1).and_then(|number| number.parse().ok())))
        })
    }

    fn essence_of_wkt(&self) -> Option<Essence> {
        let method = match self.nodes("projection").next() {
            Some((method, _)) => method,
            None if self.is_in_degrees() => "",
            None => return None,
        };
        let numbers = self.nodes("parameter").chain(self.nodes("primem"));
        let parameters = numbers.map(|node| node.1).collect::<Option<_>>()?;
        let unit = if method.is_empty() { 0.0 } else { self.nodes("unit").last()?.1? };
        Some(Essence::new(self.nodes("datum").next()?.0, method, parameters, unit))
    }

    /// Only of degrees, and of a northern UTM zone in metres.
    fn essence_of_arcinfo(&self) -> Option<Essence> {
        let text = String::from_utf8_lossy(&self.bytes).to_ascii_lowercase();
        let value = |key: &str| text.split_whitespace().skip_while(|word| *word != key).nth(1);
        let is_zero = |key| value(key).is_none_or(|shift| shift.parse() == Ok(0.0));
        let datum = value("datum").filter(|_| is_zero("xshift") && is_zero("yshift"))?;
        match (value("projection")?, value("units")?) {
            ("geographic", "dd") => Some(Essence::new(datum, "", Vec::new(), 0.0)),
            ("utm", "meters") => {
                let meridian = f32::from(value("zone")?.parse::<u8>().ok()?) * 6.0 - 183.0;
                Some(Essence::new(datum, "transverse", vec![meridian, 0.9996, 500_000.0], 1.0))
            }
            _ => None,
        }
    }
}

impl Essence {
    fn new(datum: &str, method: &str, mut parameters: Vec<f32>, unit: f32) -> Self {
        const SHORTENED: [(&str, &str); 5] = [
            ("datum", ""),
            ("worldgeodeticsystem", "wgs"),
            ("europeanterrestrialreferencesystem", "etrs"),
            ("northamerican", "nad"),
            ("19", ""),
        ];
        // ESRI starts each datum's name with a D.
        let datum = datum.trim_start_matches('d').to_owned();
        let datum = SHORTENED.iter().fold(datum, |name, (long, short)| name.replace(long, short));
        parameters.retain(|&parameter| parameter != 0.0);
        parameters.sort_by(f32::total_cmp);
        let length = if method.starts_with("albers") { 6 } else { 10 };
        Self { datum, method: method.chars().take(length).collect(), parameters, unit }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ESRI: &str = r#"PROJCS["WGS_1984_UTM_Zone_33N",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",
        SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.01745]],
        PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",500000.0],
        PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",15.0],
        PARAMETER["Scale_Factor",0.9996],PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]"#;
    const OGC: &str = r#"PROJCS["WGS 84 / UTM zone 33N",GEOGCS["WGS 84",DATUM["WGS_1984",
        SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["degree",0.01745]],
        PROJECTION["Transverse_Mercator"],PARAMETER["latitude_of_origin",0],
        PARAMETER["central_meridian",15],PARAMETER["scale_factor",0.9996],
        PARAMETER["false_easting",500000],UNIT["metre",1,AUTHORITY["EPSG","9001"]]]"#;
    const ARCINFO: &str = "Projection UTM\r\nZone 33\r\nDatum WGS84\r\nUnits METERS\r\n";

    #[test]
    fn spellings_of_one_projection_match_and_others_do_not() {
        let matches =
            |text: &str| Projection::new(ESRI.into()).matches(&Projection::new(text.into()));
        assert!(matches(OGC) && matches(ARCINFO));
        assert!(!matches(&OGC.replace(",15]", ",21]")) && !matches(&ARCINFO.replace("33", "34")));
        assert!(!matches(&OGC.replace("WGS_1984", "NAD27")));
        assert!(!matches(&OGC.replace("\"metre\",1", "\"foot\",0.3048")));
        assert!(!Projection::new(ESRI.into()).is_in_degrees());
    }
}
