//! The parts of a discrete-event simulator that know nothing of clouds: an integer clock, an event
//! queue, named random streams and the ways in which activities share a resource.

pub mod interrupt;

mod distribution;
mod equal_share;
mod fair_share;
mod heap;
mod queue;
mod random;
mod slab;
mod time;

pub use distribution::Distribution;
pub use equal_share::EqualShare;
pub use fair_share::{FairShare, FlowId, LinkId};
pub use queue::{EventId, EventQueue};
pub use random::{Stream, stable_hash};
pub use time::Time;
