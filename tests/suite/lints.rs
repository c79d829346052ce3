//! Errors that `# allow:` lifts, and helps that must not mislead.
