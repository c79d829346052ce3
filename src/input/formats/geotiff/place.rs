//! Where a GeoTIFF lies. As in GDAL, its `.aux.xml` comes first, then its tags, then a world file.

use tiff::tags::Tag;

use super::{Image, broken, command, xml};
use crate::diagnostic::{Diagnostic, Result};
use crate::input::formats::{Beside, Sidecar, damaged};
use crate::input::{GeoKeys, Georeference, KeyTags, Projection};

/// In GDAL's order: x, its change with the column and with the row, and then the same of y.
type Transform = [f64; 6];

impl Image<'_> {
    pub(super) fn place(
        &mut self,
        auxiliary: &str,
        beside: Beside,
    ) -> Result<(Option<Georeference>, Option<Projection>)> {
        let (keys, is_centered) = self.keys()?;
        let mut projection = match xml::text_of(auxiliary, "SRS") {
            Some(wkt) => Projection::of_prj(wkt.into()),
            None => Projection::of_keys(keys),
        };
        let georeference = if let Some(text) = xml::text_of(auxiliary, "GeoTransform") {
            let transform = six_numbers(&format!("{}.aux.xml", self.name), text.split(','))?;
            Some(self.upright(transform, false)?)
        } else if auxiliary.contains("<GCPList") || auxiliary.contains("<SourceGCPs") {
            return Err(self.askew("is placed by control points"));
        } else if let Some(transform) = self.transform()? {
            Some(self.upright(transform, is_centered)?)
        } else if let Some((name, bytes)) = beside(Sidecar::World)? {
            let text = String::from_utf8_lossy(&bytes).replace(',', ".").replace('\u{feff}', "");
            let [a, d, b, e, x, y] = six_numbers(&name, text.split_whitespace())?;
            if projection.is_none() {
                projection = beside(Sidecar::Projection)?.and_then(|prj| Projection::of_prj(prj.1));
            }
            // A world file gives the centre of the first cell.
            Some(self.upright([x - a / 2.0, a, b, y - e / 2.0, d, e], false)?)
        } else {
            None
        };
        Ok((georeference, projection))
    }

    fn keys(&mut self) -> Result<(GeoKeys, bool)> {
        let tags = KeyTags {
            directory: self.integers(Tag::GeoKeyDirectoryTag)?,
            doubles: self.floats(Tag::GeoDoubleParamsTag)?,
            texts: self.text(Tag::GeoAsciiParamsTag)?,
        };
        if tags.directory.is_empty() {
            return Ok(Default::default());
        }
        GeoKeys::of_tags(&tags)
            .ok_or_else(|| broken(self.name, "its projection's keys are damaged"))
    }

    fn transform(&mut self) -> Result<Option<Transform>> {
        let scale = self.floats(Tag::ModelPixelScaleTag)?;
        let ties = self.floats(Tag::ModelTiepointTag)?;
        Ok(match (&scale[..], &ties[..], &self.floats(Tag::ModelTransformationTag)?[..]) {
            (&[dx, dy, ..], &[col, row, _, x, y, ..], _) if dx != 0.0 && dy != 0.0 => {
                Some([x - col * dx, dx, 0.0, y + row * dy, 0.0, -dy])
            }
            (_, _, &[a, b, _, x, d, e, _, y, ..]) => Some([x, a, b, y, d, e]),
            (_, [], _) => None,
            _ => return Err(self.askew("is placed by control points")),
        })
    }

    fn upright(&mut self, transform: Transform, is_centered: bool) -> Result<Georeference> {
        let [x, dx, x_by_row, top, y_by_col, dy] = transform;
        let (cols, rows) = self.ask(|decoder| decoder.dimensions())?;
        let (cols, rows) = (f64::from(cols), f64::from(rows));
        let bottom = top + dy * if is_centered { rows - 1.0 } else { rows };
        // Rounding may leave a turn that moves no cell by a millionth of its size.
        let is_turned =
            (x_by_row * rows).abs() > dx.abs() / 1e6 || (y_by_col * cols).abs() > dy.abs() / 1e6;
        if !transform.iter().chain([&bottom]).all(|number| number.is_finite()) {
            Err(broken(self.name, "its position is no number"))
        } else if is_turned {
            Err(self.askew("is rotated"))
        } else if dx <= 0.0 || dy >= 0.0 {
            Err(self.askew("does not have north at the top and west at the left"))
        } else {
            let cell_size = [dx, -dy];
            Ok(Georeference { origin: [x, bottom], top: Some(top), is_centered, cell_size })
        }
    }

    /// The corners that resampling adds must be missing, whatever the raster's type.
    fn askew(&self, what: &str) -> Box<Diagnostic> {
        let warp = command("gdalwarp -ot Float64 -dstnodata nan", self.name, self.name);
        let help = format!("resample it, which gdal_translate does not do: {warp}");
        damaged(format!("{} {what}", self.name), &help)
    }
}

fn six_numbers<'t>(name: &str, words: impl Iterator<Item = &'t str>) -> Result<Transform> {
    let numbers: Option<Vec<f64>> = words.take(6).map(|word| word.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| {
        let message = format!("{name} does not hold the six numbers that place a raster");
        damaged(message, "mend it, or remove it")
    })
}
