//! From text to a syntax tree, with every mistake of form.

mod blocks;
pub(crate) mod builtins;
mod explain;
mod expression;
mod file;
pub(crate) mod format;
mod grammar;
mod limits;
mod literal;
mod parser;
mod precedence;
mod recover;
mod search;
mod statement;
mod template;
mod text;
mod token;
mod tree;
pub(crate) mod words;

pub(crate) use limits::{MAX_DEPTH, MAX_FILE_BYTES, too_deep};
pub(crate) use parser::Parser;
pub(crate) use text::quote;
pub(crate) use token::{Token, TokenKind, tokens};
pub(crate) use tree::*;
