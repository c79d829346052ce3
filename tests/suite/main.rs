//! Tests of the command, as one binary with a module for each topic.

mod support;
