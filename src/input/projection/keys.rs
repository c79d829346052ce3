//! A projection as a GeoTIFF holds it: numbered keys, which mostly give an EPSG code.

use std::collections::BTreeMap;

pub(super) const MODEL: u16 = 1024;
/// Says whether a raster's position is that of a cell's corner or of its centre.
const RASTER_TYPE: u16 = 1025;
pub(super) const GEOGRAPHIC_CODE: u16 = 2048;
pub(super) const PROJECTED_CODE: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const LINEAR_UNIT: u16 = 3076;

pub(super) const PROJECTED: u16 = 1;
pub(super) const GEOGRAPHIC: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const METRE: u16 = 9001;
const USER_DEFINED: u16 = 32767;

/// The tags in which a key's numbers or text may lie.
const DIRECTORY: u16 = 34735;
const DOUBLES: u16 = 34736;
const TEXTS: u16 = 34737;

/// After this, ArcGIS and GDAL take a citation as well-known text.
const WKT_MARK: &[u8] = b"ESRI PE String = ";
/// GDAL cuts a citation off at 2,400 bytes, and then shows no projection.
pub(super) const LONGEST_WKT: usize = 2350;

#[derive(Clone, Debug, PartialEq)]
enum Key {
    Shorts(Vec<u16>),
    Doubles(Vec<f64>),
    /// It ends in `|`.
    Text(Vec<u8>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GeoKeys {
    /// GeoTIFF 1.0 or 1.1, which decides whether GDAL shows a vertical system.
    minor_revision: u16,
    keys: BTreeMap<u16, Key>,
}

/// The three tags that hold the keys.
#[derive(Default)]
pub(crate) struct KeyTags {
    pub directory: Vec<u16>,
    pub doubles: Vec<f64>,
    pub texts: Vec<u8>,
}

impl GeoKeys {
    /// The keys, and whether positions are those of cells' centres. `None` if the tags are damaged.
    pub fn of_tags(tags: &KeyTags) -> Option<(GeoKeys, bool)> {
        let ([_, _, minor_revision, count], entries) =
            tags.directory.as_chunks().0.split_first()?;
        let mut keys = BTreeMap::new();
        for &[id, tag, length, value] in entries.get(..usize::from(*count))? {
            let (start, end) = (usize::from(value), usize::from(value) + usize::from(length));
            let key = match tag {
                0 => Key::Shorts(vec![value]),
                DIRECTORY => Key::Shorts(tags.directory.get(start..end)?.into()),
                DOUBLES => Key::Doubles(tags.doubles.get(start..end)?.into()),
                // Some programs count a text's end twice.
                TEXTS => Key::Text(tags.texts.get(start..end.min(tags.texts.len()))?.into()),
                _ => return None,
            };
            keys.insert(id, key);
            // Each key's place must fit in 16 bits when it is saved.
            let length = |key: &Key| match key {
                Key::Shorts(items) => items.len() + 4,
                Key::Doubles(items) => items.len() + 4,
                Key::Text(items) => items.len() + 4,
            };
            if keys.len() > 256 || keys.values().map(length).sum::<usize>() > 60_000 {
                return None;
            }
        }
        // Some programs fill the directory up with empty entries.
        keys.remove(&0);
        let is_centered = keys.remove(&RASTER_TYPE) == Some(Key::Shorts(vec![PIXEL_IS_POINT]));
        Some((GeoKeys { minor_revision: *minor_revision, keys }, is_centered))
    }

    pub fn to_tags(&self, is_centered: bool) -> KeyTags {
        let mut keys = self.keys.clone();
        keys.insert(RASTER_TYPE, Key::Shorts(vec![1 + u16::from(is_centered)]));
        let (mut tags, mut shorts) = (KeyTags::default(), Vec::new());
        tags.directory = vec![1, 1, self.minor_revision, keys.len() as u16];
        fn append<T: Clone>(tag: u16, items: &[T], all: &mut Vec<T>, base: usize) -> [u16; 3] {
            all.extend_from_slice(items);
            [tag, items.len() as u16, (base + all.len() - items.len()) as u16]
        }
        for (&id, key) in &keys {
            let entry = match key {
                Key::Shorts(items) if items.len() == 1 => [0, 1, items[0]],
                Key::Shorts(items) => append(DIRECTORY, items, &mut shorts, 4 + 4 * keys.len()),
                Key::Doubles(items) => append(DOUBLES, items, &mut tags.doubles, 0),
                Key::Text(items) => append(TEXTS, items, &mut tags.texts, 0),
            };
            tags.directory.extend([id].into_iter().chain(entry));
        }
        tags.directory.extend(shorts);
        tags
    }

    pub(super) fn of_codes(codes: [(u16, u16); 2]) -> GeoKeys {
        let keys = codes.map(|(id, code)| (id, Key::Shorts(vec![code]))).into();
        GeoKeys { minor_revision: 0, keys }
    }

    pub(super) fn of_wkt(wkt: &[u8]) -> GeoKeys {
        let citation = Key::Text([WKT_MARK, wkt, b"|"].concat());
        let keys = [(MODEL, Key::Shorts(vec![USER_DEFINED])), (PROJECTED_CITATION, citation)];
        GeoKeys { minor_revision: 0, keys: keys.into() }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// A key's code, unless it is undefined or left to other keys.
    fn code_of(&self, id: u16) -> Option<u16> {
        match self.keys.get(&id)? {
            Key::Shorts(codes) => codes.first().copied().filter(|n| (1..USER_DEFINED).contains(n)),
            _ => None,
        }
    }

    pub(super) fn is_geographic(&self) -> bool {
        let has = |id| self.keys.contains_key(&id);
        self.code_of(MODEL) == Some(GEOGRAPHIC)
            || !has(MODEL) && !has(PROJECTED_CODE) && has(GEOGRAPHIC_CODE)
    }

    /// The EPSG code of the whole projection.
    pub(super) fn code(&self) -> Option<u16> {
        self.code_of(if self.is_geographic() { GEOGRAPHIC_CODE } else { PROJECTED_CODE })
    }

    /// The code of its unit of length, if it names one, which overrides that of [`Self::code`].
    pub(super) fn unit(&self) -> Option<u16> {
        self.code_of(LINEAR_UNIT).filter(|_| !self.is_geographic())
    }

    pub(super) fn may_be_in_metres(&self) -> bool {
        self.unit().is_none_or(|unit| unit == METRE)
    }

    pub(super) fn wkt(&self) -> Option<&[u8]> {
        let Key::Text(citation) = self.keys.get(&PROJECTED_CITATION)? else { return None };
        let wkt = citation.strip_prefix(WKT_MARK)?;
        Some(wkt.strip_suffix(b"|").unwrap_or(wkt))
    }

    /// What a projection with no code is made of: its datum, method and unit, and its parameters
    /// that are not 0, in rising order, since programs number them differently.
    pub(super) fn parts(&self) -> Option<([Option<u16>; 7], Vec<f32>)> {
        let codes = [MODEL, GEOGRAPHIC_CODE, 2050, 2051, 3074, 3075, LINEAR_UNIT];
        // The code of a geographic system gives its ellipsoid, which only some programs repeat.
        let first = if self.code_of(GEOGRAPHIC_CODE).is_some() { PROJECTED_CODE } else { 2057 };
        let numbers = self.keys.range(first..4096).flat_map(|(_, key)| match key {
            Key::Doubles(numbers) => &numbers[..],
            _ => &[],
        });
        let mut numbers: Vec<f32> = numbers.map(|&x| x as f32).filter(|&x| x != 0.0).collect();
        numbers.sort_by(f32::total_cmp);
        (self.code().is_none() && self.wkt().is_none())
            .then(|| (codes.map(|id| self.code_of(id)), numbers))
    }
}
