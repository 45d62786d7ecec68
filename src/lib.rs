//! Cumulo is a deterministic discrete-event cloud simulator.

pub use cumulo_cli::main;
pub use cumulo_engine as engine;
pub use cumulo_formats as formats;
pub use cumulo_lab as lab;
pub use cumulo_model as model;
pub use cumulo_policies as policies;
pub use cumulo_report as report;
pub use cumulo_sim as sim;
