//! Cumulo.
