//! The files that a command writes, and the flags that ask for them.
