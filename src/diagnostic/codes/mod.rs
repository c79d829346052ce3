//! Every diagnostic's code. A released code keeps its name and its meaning.

/// Declares each code as a constant, and lists them all in `ALL`.
macro_rules! codes {
    ($($class:ident $constant:ident = $name:literal;)*) => {
        use crate::diagnostic::{Class, Code};
        $(pub(crate) const $constant: Code = Code { name: $name, class: Class::$class };)*
        pub(crate) const ALL: &[Code] = &[$($constant),*];
    };
}

pub(crate) mod input;
pub(crate) mod rules;
pub(crate) mod run;

use super::{Class, Code};

/// The codes that `# allow:` takes: the lints on a rule file, and two errors of a run.
pub(crate) fn lints() -> impl Iterator<Item = Code> {
    let warnings = rules::ALL.iter().copied().filter(|code| code.class == Class::Warning);
    warnings.chain([run::START_OFF_GRID, input::OTHER_RULE])
}
