//! How cells are stored.

mod column;

pub(crate) use column::*;
