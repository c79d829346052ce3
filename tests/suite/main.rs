//! Tests of the command, as one binary with a module for each topic.

mod command;
mod docs;
mod explained;
mod grid_files;
mod language;
mod library;
mod patterns;
mod peers;
mod support;
mod sweep;
mod tables;
mod text_input;
