//! Failures of a run, and the limits that end one.

codes! {}
