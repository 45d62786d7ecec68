//! The `faults` and `recovery` sections.
