//! The `cumulo` command.

use std::hint::black_box;
use std::process::ExitCode;

fn main() -> ExitCode {
    // Once glibc has seen a block this large freed, it keeps smaller ones for reuse. A run then lives in the
    // pages that reading has freed. Without this, a wide workflow faults in half as many again.
    drop(black_box(Vec::<u8>::with_capacity(32_000_000)));
    cumulo_cli::main(cumulo_policies::Registry::standard())
}
