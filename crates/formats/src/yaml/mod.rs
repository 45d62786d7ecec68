//! YAML as one tree with positions.
