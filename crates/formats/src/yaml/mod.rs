//! YAML as one tree with positions: parsed, then overridden by PATH, then deserialised.
//!
//! A [`Problem`](cumulo_model::Problem) raised later carries a PATH, which [`Node::locate`] turns into
//! the line or the `--set` that it came from, and which [`Diagnostic`] shows with the line itself.

mod access;
mod commas;
mod deserializer;
mod diagnostic;
mod error;
mod malformed;
mod node;
mod overrides;
mod parse;
mod role;
mod scalar;
#[cfg(test)]
mod tests;

pub use diagnostic::{Diagnostic, printable};
pub(crate) use error::unknown_key;
pub use node::Node;
pub use overrides::{Override, parse_path};
