//! How cells are stored.

mod bounds;
mod column;
mod layout;
mod log;
mod plane;
mod raster;
mod simd;
mod store;
mod stretch;
mod translate;
mod writes;

pub(crate) use bounds::Bounds;
pub(crate) use column::*;
pub(crate) use layout::*;
pub(crate) use log::*;
pub(crate) use plane::*;
pub(crate) use raster::*;
pub(crate) use simd::*;
pub(crate) use store::*;
pub(crate) use stretch::Stretch;
pub(crate) use translate::translate;
pub(crate) use writes::{HeldBack, Sink, Write, Writes};
