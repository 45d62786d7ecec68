//! Runs a workload that is split between a private and a public cloud.

mod cluster;
mod driver;
mod forecast;
mod partitioner;
mod placing;
mod public_data;
mod report;
mod tables;

pub use driver::HybridDriver;
pub use partitioner::{Arrival, Partition, Partitioner, Proof, Rehearsed};

use crate::Tag;

/// What the `kind` of this driver's tags stands for. The `id` is a query, or for an upload an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Activity {
    Arrival,
    PrivateShare,
    PublicShare,
    Upload,
    Result,
}

impl Activity {
    const ALL: [Activity; 5] = [
        Activity::Arrival,
        Activity::PrivateShare,
        Activity::PublicShare,
        Activity::Upload,
        Activity::Result,
    ];

    fn of(tag: Tag) -> Activity {
        Activity::ALL[usize::from(tag.kind)]
    }

    fn tag(self, id: u32) -> Tag {
        Tag { kind: self as u8, id, part: 0 }
    }
}
