//! An interpreter for a small declarative language of grid rules.
//!
//! ```
//! use gridrule::{Options, Rules, Value};
//!
//! let rules = Rules::compile(
//!     "param reach = 1
//!      field caught = inf
//!      cell bare = '.'
//!      cell tree = 'T'
//!      cell fire = '*'
//!      rule tree -> fire, caught = time when any(fire in cross(reach))
//!      print count(tree)",
//! )?;
//! let forest = "*TT.T\n..T..\n";
//!
//! // All at once, as the command runs it.
//! assert_eq!(rules.run(forest, &Options::new())?, "1\n");
//!
//! // Or step by step, here with sparks that jump a gap.
//! let mut run = rules.start(forest, &Options::new().param("reach", 2))?;
//! run.step()?;
//! assert_eq!(run.kinds()?.cells().filter(|&cell| cell == Value::Kind(2)).count(), 3);
//! run.finish()?;
//! assert_eq!(run.field("caught")?.get(&[0, 4]), Some(Value::Integer(2)));
//! assert_eq!(run.take_output(), "0\n");
//! # Ok::<(), gridrule::Error>(())
//! ```
//!
//! Start at [`Rules`]. The library never prints or exits: every mistake in a rule file, an input or
//! a call comes back as an [`Error`], which holds [`Diagnostic`]s.
//!
//! Three features are on by default. To embed the engine, set `default-features = false` and
//! name those that you want:
//!
//! - `cli` is the command and the crates that only it needs;
//! - `threads` shares a large grid among the cores. Without it, no thread is started;
//! - `snippets` displays a diagnostic with the lines that it points at, and not just their numbers.
//!
//! Without them the library also runs on `wasm32-unknown-unknown`. The features `tools` and
//! `playground` serve the command and the playground, and add nothing to the API.

// What only the command calls is idle without it. The default build is the one that finds dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "tools")]
mod bundled;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod engine;
mod eval;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub mod fuzzing;
#[cfg(feature = "cli")]
mod generate;
mod grid;
mod input;
mod library;
#[cfg(feature = "tools")]
mod lsp;
#[cfg(any(test, feature = "cli"))]
mod luck;
mod memory;
mod output;
mod plan;
#[cfg(feature = "playground")]
mod playground;
mod program;
mod stack;
mod syntax;
#[cfg(feature = "tools")]
mod why;

pub use library::{
    Cases, Category, Diagnostic, Error, Grid, Input, Options, Plan, Position, Rules, Run, Value,
};
