//! The rows whose inputs are GeoTIFFs: against GDAL, and against the same run with no missing cell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::Cache;
use crate::inputs::{self, rasters};
use crate::race::Contest;
use crate::{Result, in_benches};

pub const GDAL: &str = "gdal_translate";

/// `run` is the start of gridrule's command, and `asc` holds the heights.
pub fn load(run: &[OsString], asc: PathBuf, options: &str, cache: &Cache) -> Result<Contest> {
    let name = asc.with_extension("tif").file_name().unwrap_or_default().display().to_string();
    let tif = cache.entry(&name, inputs::SOURCE, |path| {
        let mut gdal = Command::new(GDAL);
        gdal.args(["-q", "-of", "GTiff", "-ot", "Float32"]).args(options.split_whitespace());
        succeed(gdal.arg(&asc).arg(path))
    })?;
    let gridrule = [run, &[in_benches("rasters/rules/load.rules").into(), tif.clone().into()]];
    // Into memory, so that GDAL only decodes.
    let baseline = [GDAL, "-q", "-of", "MEM"].map(OsString::from).into_iter();
    let baseline = baseline.chain([tif.into(), "decoded".into()]).collect();
    let answer = |_: &str| format!("{}\n", rasters::LAST_HEIGHT);
    Ok(Contest { input: asc, gridrule: gridrule.concat(), baseline, answer })
}

/// The bundled wildfire. In the baseline the cells that `fuel` lacks are bare and have a height, so
/// the same cells burn.
pub fn wildfire(run: &[OsString], fuel: PathBuf, cache: &Cache) -> Result<Contest> {
    let (name, text) =
        (fuel.file_name().unwrap_or_default().display(), std::fs::read_to_string(&fuel)?);
    let geotiff = |part: &str, asc: &dyn Fn() -> String| -> Result<OsString> {
        let asc = cache.file(&format!("{name}-{part}.asc"), inputs::SOURCE, || Ok(asc()))?;
        let tif = asc.with_extension("tif");
        let mut copy = Command::new(&run[0]);
        copy.arg("run").arg(in_benches("rasters/rules/load.rules")).arg(asc);
        succeed(copy.arg("--save").arg(&tif))?;
        Ok(tif.into())
    };
    let command = |side: &str, fuel: &str| -> Result<Vec<OsString>> {
        let mut elevation = OsString::from("--field=elevation=");
        elevation.push(geotiff(&format!("{side}-heights"), &|| rasters::heights_under(fuel))?);
        let middle = rasters::FIRE_SIDE / 2;
        let settings =
            [format!("fire_row={middle}"), format!("fire_col={middle}"), "spread=0.6".into()];
        let files = ["wildfire-raster".into(), geotiff(side, &|| fuel.into())?, elevation];
        Ok([run, &files, &settings.map(|setting| format!("--set={setting}").into())].concat())
    };
    let (gridrule, baseline) =
        (command("gaps", &text)?, command("whole", &rasters::filled(&text))?);
    Ok(Contest { input: fuel.clone(), gridrule, baseline, answer: str::to_owned })
}

fn succeed(command: &mut Command) -> Result<()> {
    let ended = command.output()?;
    let program = Path::new(command.get_program()).display();
    match ended.status.success() {
        true => Ok(()),
        false => Err(format!("{program}: {}", String::from_utf8_lossy(&ended.stderr)).into()),
    }
}
