//! What is saved reads back.
