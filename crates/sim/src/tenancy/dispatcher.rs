//! The policy that gives queries their workers.

use std::sync::Arc;

use cumulo_model::outcome::Metrics;
use cumulo_model::platform::VmId;
use cumulo_model::tenancy::{Tenancy, TenantId};
use cumulo_model::{IdVec, Problem};
use dyn_clone::DynClone;

use super::{Cluster, PoolId, QueryId, WorkerId};

/// The VMs that each tenant lives on, ascending. Tenants with equal lists mostly share one.
pub type Homes = IdVec<TenantId, Arc<[VmId]>>;

/// What a dispatcher wants done next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Start this waiting query on this worker of its pool, which [fits](super::Worker::fits) it.
    Start(QueryId, WorkerId),
    /// Lease one more VM for this pool. Nothing happens if none is left, or if enough are booting.
    Lease(PoolId),
}

/// Keeps the waiting queries, and says which starts where.
///
/// It is told of each change as it happens, so that it never needs to look at every worker or query.
#[allow(unused_variables)]
pub trait Dispatcher: DynClone + Send {
    /// May confine tenants to some of their VMs, before anything else. Each must keep at least one.
    fn confine(&self, tenancy: &Tenancy, homes: &mut Homes) -> Result<(), Problem> {
        Ok(())
    }

    /// Called once, with every worker down and no query there yet.
    fn prepare(&mut self, cluster: &Cluster, seed: u64);

    /// A worker has come up or gone down, or its slots or memory in use have changed.
    fn worker_changed(&mut self, worker: WorkerId, cluster: &Cluster);

    /// A query waits: it has arrived, or has lost its worker.
    fn admit(&mut self, query: QueryId, cluster: &Cluster);

    /// A waiting query has been rejected or aborted.
    fn withdraw(&mut self, query: QueryId, cluster: &Cluster);

    /// The next step, or `None` if nothing can start now.
    ///
    /// A query still waits until [`Dispatcher::started`], since another workload may take its slot first.
    fn propose(&mut self, cluster: &Cluster) -> Option<Decision>;

    /// The query that was proposed last has started.
    fn started(&mut self, query: QueryId, worker: WorkerId, cluster: &Cluster);

    /// A running query has completed, been aborted or lost its worker.
    fn stopped(&mut self, query: QueryId, worker: WorkerId, cluster: &Cluster) {}

    /// Reports, in order, each waiting query that has been bound to a worker (`true`) or set free again since
    /// the last call. No VM is leased for a bound query, since it could not move there.
    fn drain_bindings(&mut self, report: &mut dyn FnMut(QueryId, bool)) {}

    /// Whether to call [`Dispatcher::half_done`], which costs an event for each query.
    fn follows_progress(&self) -> bool {
        false
    }

    /// A query on this worker has done half of its work.
    fn half_done(&mut self, worker: WorkerId, cluster: &Cluster) {}

    /// Adds the dispatcher's own metrics when the run has ended.
    fn report(&self, metrics: &mut Metrics) {}

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Dispatcher);
