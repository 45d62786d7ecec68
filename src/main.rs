//! The `cumulo` command.

fn main() {}
