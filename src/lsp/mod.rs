//! The language server. It checks a whole file on each change, which takes well under a keystroke.
//!
//! A [`Document`] gives every answer. The playground asks one directly.

mod completion;
mod diagnostics;
mod document;
pub(crate) mod highlight;
mod hover;
mod navigation;
mod picture;
#[cfg(feature = "cli")]
mod server;
#[cfg(feature = "cli")]
mod transport;

pub(crate) use document::Document;
#[cfg(feature = "cli")]
pub(crate) use server::serve;
