//! The EPSG codes that can be spelt out without a database: degrees and UTM, on the usual datums.

use std::ops::RangeInclusive;

struct Datum {
    /// That of its system in degrees.
    code: u16,
    /// As ESRI spells it in the name of a zone, and on its own.
    names: [&'static str; 2],
    ellipsoid: &'static str,
    zones: RangeInclusive<u16>,
    /// What is added to a zone's number to give its code, north of the equator and perhaps south.
    bases: &'static [u16],
}

const GRS_1980: &str = r#""GRS_1980",6378137.0,298.257222101"#;

static DATUMS: [Datum; 4] = [
    Datum {
        code: 4326,
        names: ["WGS_1984", "WGS_1984"],
        ellipsoid: r#""WGS_1984",6378137.0,298.257223563"#,
        zones: 1..=60,
        bases: &[32600, 32700],
    },
    Datum {
        code: 4269,
        names: ["NAD_1983", "North_American_1983"],
        ellipsoid: GRS_1980,
        zones: 1..=23,
        bases: &[26900],
    },
    Datum {
        code: 4267,
        names: ["NAD_1927", "North_American_1927"],
        ellipsoid: r#""Clarke_1866",6378206.4,294.978698213898"#,
        zones: 1..=22,
        bases: &[26700],
    },
    Datum {
        code: 4258,
        names: ["ETRS_1989", "ETRS_1989"],
        ellipsoid: GRS_1980,
        zones: 28..=37,
        bases: &[25800],
    },
];

pub(super) fn codes() -> impl Iterator<Item = u16> {
    DATUMS.iter().flat_map(|datum| {
        let zones = datum.bases.iter().flat_map(|base| datum.zones.clone().map(move |n| base + n));
        zones.chain([datum.code])
    })
}

/// As a `.prj` holds it.
pub(super) fn wkt(code: u16) -> Option<String> {
    DATUMS.iter().find_map(|Datum { code: own, names: [short, name], ellipsoid, zones, bases }| {
        let degrees = format!(
            "GEOGCS[\"GCS_{name}\",DATUM[\"D_{name}\",SPHEROID[{ellipsoid}]],\
             PRIMEM[\"Greenwich\",0.0],UNIT[\"Degree\",0.0174532925199433]]"
        );
        if code == *own {
            return Some(degrees);
        }
        let zone = Some(code % 100).filter(|zone| zones.contains(zone))?;
        let half = bases.iter().position(|base| base + zone == code)?;
        let ((side, northing), meridian) =
            ([('N', 0), ('S', 10_000_000)][half], 6 * i32::from(zone) - 183);
        Some(format!(
            "PROJCS[\"{short}_UTM_Zone_{zone}{side}\",{degrees},PROJECTION[\"Transverse_Mercator\"],\
             PARAMETER[\"False_Easting\",500000.0],PARAMETER[\"False_Northing\",{northing}.0],\
             PARAMETER[\"Central_Meridian\",{meridian}.0],PARAMETER[\"Scale_Factor\",0.9996],\
             PARAMETER[\"Latitude_Of_Origin\",0.0],UNIT[\"Meter\",1.0]]"
        ))
    })
}
