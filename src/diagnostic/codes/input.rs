//! Mistakes in the input and on the command line.

codes! {}
