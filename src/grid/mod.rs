//! How cells are stored.

mod column;
mod raster;
mod translate;

pub(crate) use column::*;
pub(crate) use raster::*;
pub(crate) use translate::translate;
