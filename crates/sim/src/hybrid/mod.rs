//! Runs a workload that is split between a private and a public cloud.

mod cluster;
mod driver;
mod forecast;
mod partitioner;
mod placing;
mod public_data;
mod report;
mod splitting;
mod tables;

pub use driver::HybridDriver;
pub use partitioner::{Arrival, Partition, Partitioner, Proof, Rehearsed};
pub use splitting::{Shares, may_split, split};

use cumulo_model::hybrid::Side;

use crate::Tag;

/// What the `kind` of this driver's tags stands for. The `id` is a query, or for an upload an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Activity {
    Arrival,
    PrivateShare,
    PublicShare,
    Upload,
    Result,
    Merge,
}

impl Activity {
    const ALL: [Activity; 6] = [
        Activity::Arrival,
        Activity::PrivateShare,
        Activity::PublicShare,
        Activity::Upload,
        Activity::Result,
        Activity::Merge,
    ];

    fn of(tag: Tag) -> Activity {
        Activity::ALL[usize::from(tag.kind)]
    }

    /// Where a share of a run works.
    fn side(self) -> Side {
        if self == Activity::PublicShare { Side::Public } else { Side::Private }
    }

    fn tag(self, id: u32) -> Tag {
        Tag { kind: self as u8, id, part: 0 }
    }
}
