//! Limits on memory and time.
