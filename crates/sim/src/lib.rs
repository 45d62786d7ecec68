//! The running cloud, and one driver for each kind of workload.
//!
//! A [`Simulation`] runs [`Driver`]s on one [`Cloud`]. Drivers lower their work to two activities, work on a
//! VM and a transfer over links, and ask policies through the traits in their modules.

pub mod audit;
pub mod critical_path;
pub mod elasticity;
pub mod hosts;
pub mod hybrid;
pub mod index;
pub mod mapreduce;
pub mod placement;
pub mod record;
pub mod tenancy;
pub mod workflow;

mod changes;
mod cloud;
mod driver;
mod error;
mod gauge;
mod percentile;
mod simulation;
mod slab;
mod transfer_log;

pub use cloud::{
    Bill, Charge, ChargeKind, Claim, Cloud, HoldId, Leasing, Occupant, SliceId, TimerId, TransferId, Vm,
    VmAccount, Work,
};
pub use driver::{Driver, Notification, Sizes, Tag, WaitingRequests, Workload};
pub use error::RunError;
pub use gauge::Gauge;
pub use simulation::{Answer, BadAnswer, Control, Question, Setup, Simulation, Status, Totals};
pub use transfer_log::TransferLog;
