//! The files that lie beside a raster and describe it.

use std::path::{Path, PathBuf};

use super::FileFormat;
use crate::diagnostic::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sidecar {
    Projection,
    /// Six numbers that place a picture on a map.
    World,
    /// GDAL's and ArcGIS's statistics, and whatever else they could not put into the file.
    Auxiliary,
    Mask,
    Overviews,
}

/// Gives the name and the bytes of a sidecar, if the raster has it.
pub(crate) type Beside<'a> = &'a dyn Fn(Sidecar) -> Result<Option<(String, Vec<u8>)>>;

impl Sidecar {
    /// Those that would go on describing a file of this format after it was replaced.
    pub fn all_of(format: FileFormat) -> &'static [Sidecar] {
        match format {
            FileFormat::Asc => &[Self::Projection, Self::Auxiliary, Self::Mask, Self::Overviews],
            FileFormat::Tiff => &[Self::World, Self::Auxiliary, Self::Mask, Self::Overviews],
            FileFormat::Png => &[Self::Auxiliary],
            _ => &[],
        }
    }

    /// The names that it may have, the usual one first.
    pub fn paths(self, raster: &Path) -> Vec<PathBuf> {
        let in_place = |ends: &[&str]| ends.iter().map(|end| raster.with_extension(end)).collect();
        match self {
            Self::Projection => in_place(&["prj", "PRJ", "Prj"]),
            Self::World => in_place(&["tfw", "TFW", "tifw", "tiffw", "wld"]),
            Self::Auxiliary => vec![raster.with_added_extension("aux.xml")],
            Self::Mask => vec![raster.with_added_extension("msk")],
            Self::Overviews => vec![raster.with_added_extension("ovr")],
        }
    }
}
