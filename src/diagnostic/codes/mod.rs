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
