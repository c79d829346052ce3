//! Tests of the command, as one binary with a module for each topic.

mod choices;
mod command;
mod docs;
mod editor;
mod encodings;
mod explained;
mod figures;
mod fmt;
mod geotiff;
mod grid_files;
mod helps;
mod inputs;
mod language;
mod library;
mod limits;
mod lints;
mod missing;
mod mistakes;
mod patterns;
mod peers;
mod pictures;
mod plans;
mod records;
mod replays;
mod results;
mod saves;
mod searches;
#[cfg(unix)]
mod stress;
mod support;
mod sweep;
mod tables;
#[cfg(unix)]
mod terminal;
mod text_input;
#[cfg(unix)]
mod watch;
mod why;
