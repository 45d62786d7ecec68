//! Which store holds each dataset: the policy trait, and the checks on what goes into a policy and
//! what comes out of it.

mod capacity;
mod fixed;
mod output;
mod placer;
mod request;
mod residency;

use cumulo_model::outcome::Figure;
use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::{IdVec, Stream};
use dyn_clone::DynClone;

pub use output::{Output, OutputHome, Progress};
pub use placer::{InitialPlacement, Placer, PlacerOptions};
pub use request::{Initial, InitialId, Request, Room};

/// Gives datasets their stores. One instance serves one run, and [`Placer`] validates its answers.
/// A rehearsal asks a clone.
pub trait Placement: DynClone + Send {
    /// A home for every dataset of the request, or `None` if the policy finds no packing.
    fn place(&mut self, request: &Request, stream: &mut Stream) -> Option<Layout>;

    /// The datacenter for fixed datasets that must stay together and have no `at`. It is asked before
    /// [`Self::place`], for the largest such set first.
    fn place_fixed(&mut self, choice: &Choice, _stream: &mut Stream) -> DatacenterId {
        choice.stores[0]
    }

    /// Whether, given ample room, it places a workflow's initial data alike whatever other workflows there are and
    /// however often it is asked. A stream's workflows can then be drawn as they arrive, and take no memory before.
    fn places_each_alone(&self) -> bool {
        false
    }

    /// Whether every output goes to a store. If so, an output that fits none fails the run.
    fn stores_outputs(&self) -> bool {
        false
    }

    /// The store for an output that has no `at`, or `None` to leave it on the VM that wrote it.
    fn place_output(&mut self, _output: &Output, _choice: &Choice, _: &mut Stream) -> Option<DatacenterId> {
        None
    }

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Placement);

/// The stores among which a policy must pick one.
#[derive(Clone, Copy, Debug)]
pub struct Choice<'a> {
    /// The hardware.
    pub platform: &'a Platform,
    /// The name of the dataset's workflow.
    pub workflow: &'a str,
    /// The dataset's name.
    pub dataset: &'a str,
    /// The stores that have room and are allowed, ascending. There is at least one.
    pub stores: &'a [DatacenterId],
    /// The free space of every store.
    pub free: &'a Room,
}

/// A policy's answer to a [`Request`].
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The home of every initial dataset, those that came with one included.
    pub homes: IdVec<InitialId, DatacenterId>,
    /// Further stores for datasets that had no home. Each copy is made from the home when its workflow starts.
    pub replicas: Vec<(InitialId, DatacenterId)>,
    /// What the user should know, such as a fallback that was taken.
    pub warnings: Vec<String>,
    /// Charts for the report, if the request asks for details.
    pub figures: Vec<Figure>,
}
