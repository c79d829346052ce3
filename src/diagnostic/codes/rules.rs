//! Mistakes in a rule file.

codes! {}
