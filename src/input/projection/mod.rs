//! A raster's map projection, as far as is needed to tell two apart and to save it again.

mod keys;
mod known;

pub(crate) use keys::{GeoKeys, KeyTags};

/// It has one or both of two spellings: that of a `.prj` file, and that of a GeoTIFF.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Projection {
    /// Well-known text (WKT), or the lines of ArcInfo, as they were. It is empty if there is none.
    bytes: Vec<u8>,
    /// The same in lower case, without white space or underscores.
    text: String,
    keys: Option<GeoKeys>,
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
    pub fn of_prj(bytes: Vec<u8>) -> Option<Self> {
        Some(Self::new(bytes)).filter(|projection| !projection.text.is_empty())
    }

    pub fn of_keys(keys: GeoKeys) -> Option<Self> {
        let known = || known::wkt(keys.code().filter(|_| keys.may_be_in_metres())?);
        let bytes = keys.wkt().map(Vec::from).or_else(|| known().map(Vec::from));
        (!keys.is_empty())
            .then(|| Self { keys: Some(keys), ..Self::new(bytes.unwrap_or_default()) })
    }

    fn new(bytes: Vec<u8>) -> Self {
        let is_kept = |byte: &&u8| byte.is_ascii_graphic() && **byte != b'_';
        let text = bytes.iter().filter(is_kept).map(|byte| char::from(byte.to_ascii_lowercase()));
        Self { text: text.collect(), bytes, keys: None }
    }

    /// As a `.prj` file holds it, unless that would take the EPSG's database.
    pub fn prj(&self) -> Option<&[u8]> {
        Some(&self.bytes[..]).filter(|bytes| !bytes.is_empty())
    }

    /// As a GeoTIFF holds it: by its code if that is known, and else as WKT, if it is that.
    pub fn to_keys(&self) -> Option<GeoKeys> {
        use keys::{GEOGRAPHIC, GEOGRAPHIC_CODE, MODEL, PROJECTED, PROJECTED_CODE};
        let by_code = || {
            let says_more = ["vert", "towgs84"].iter().any(|word| self.text.contains(word));
            let essence = self.essence().filter(|_| !says_more)?;
            let spelt = |code| Self::new(known::wkt(code)?.into()).essence();
            let code = known::codes().find(|&code| spelt(code).as_ref() == Some(&essence))?;
            Some(GeoKeys::of_codes(match self.is_in_degrees() {
                true => [(MODEL, GEOGRAPHIC), (GEOGRAPHIC_CODE, code)],
                false => [(MODEL, PROJECTED), (PROJECTED_CODE, code)],
            }))
        };
        let by_wkt = || {
            let wkt = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
            (self.text.ends_with(']') && !wkt.contains(&0) && wkt.len() <= keys::LONGEST_WKT)
                .then(|| GeoKeys::of_wkt(wkt.trim_ascii()))
        };
        self.keys.clone().or_else(by_code).or_else(by_wkt)
    }

    /// Its EPSG code, if it names one.
    pub fn code(&self) -> Option<u16> {
        self.keys.as_ref().and_then(GeoKeys::code).or_else(|| {
            let (before, code) = self.text.strip_suffix("]]")?.rsplit_once(',')?;
            before.ends_with("[\"epsg\"").then(|| code.trim_matches('"').parse().ok())?
        })
    }

    pub fn is_in_degrees(&self) -> bool {
        let is_geographic = ["geogcs[", "geogcrs[", "geodcrs[", "projectiongeographic", "=longlat"];
        let has = |word: &&str| self.text.contains(word);
        is_geographic.iter().any(has) && !["projcs[", "projcrs["].iter().any(has)
            || self.keys.as_ref().is_some_and(GeoKeys::is_geographic)
    }

    /// Whether they are clearly the same.
    pub fn matches(&self, other: &Projection) -> bool {
        fn agree<T: PartialEq>(pair: [&Projection; 2], of: fn(&Projection) -> Option<T>) -> bool {
            of(pair[0]).is_some_and(|this| Some(this) == of(pair[1]))
        }
        let pair = [self, other];
        let units = pair.map(|of| of.keys.as_ref().and_then(GeoKeys::unit));
        !self.text.is_empty() && self.text == other.text
            || agree(pair, Self::essence)
            || agree(pair, Self::code) && (units[0] == units[1] || units.contains(&None))
            || agree(pair, |of| of.keys.as_ref()?.parts())
    }

    /// Whether they are spelt in a way that would show it if they were the same.
    pub fn is_comparable_with(&self, other: &Projection) -> bool {
        let both = |has: fn(&Projection) -> bool| has(self) && has(other);
        both(|of| of.prj().is_some())
            || both(|of| of.code().is_some())
            || both(|of| of.keys.as_ref().and_then(GeoKeys::parts).is_some())
    }

    fn essence(&self) -> Option<Essence> {
        self.essence_of_wkt().or_else(|| self.essence_of_arcinfo())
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

    #[test]
    fn a_prj_becomes_keys_and_comes_back() {
        let through_keys = |text: &str| {
            let tags = Projection::new(text.into()).to_keys()?.to_tags(false);
            Projection::of_keys(GeoKeys::of_tags(&tags)?.0)
        };
        for text in [ESRI, OGC, ARCINFO] {
            let back = through_keys(text).unwrap();
            assert!(back.code() == Some(32633) && back.matches(&Projection::new(text.into())));
        }
        let other = OGC.replace(",15]", ",16]");
        assert_eq!(through_keys(&other).unwrap().prj(), Some(other.as_bytes()));
        assert_eq!(through_keys("Projection ALBERS"), None);
        assert_eq!(through_keys(&other.replace("zone", &"long ".repeat(500))), None);
    }
}
