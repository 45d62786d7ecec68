//! What the cloud calls: turns its notices into steps of queries, and asks the dispatcher what starts.

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::tenancy::{Isolation, Tenancy, TenantId};
use cumulo_model::units::Bytes;
use cumulo_model::{Problem, Time};

use super::layout::Layout;
use super::queries::{ARRIVAL, DATABASES, MAX_UNDER_WAY, Queries, TIMEOUT};
use super::sources::SourceId;
use super::workers::Hosts;
use super::{Decision, Dispatcher, QueryId};
use crate::record::Cause;
use crate::{Cloud, Demand, Driver, Notice, RunError, Tag, Workload};

/// Runs tenants' queries.
pub struct TenancyDriver<'a> {
    queries: Queries<'a>,
    // What this instant's notices have left for `dispatch`, when every slot that it frees is known.
    due: Vec<(SourceId, Cause)>,
    expired: Vec<QueryId>,
}

impl<'a> TenancyDriver<'a> {
    /// Lays the tenants out on their workers, or says why they cannot run there.
    pub fn new(
        tenancy: &'a Tenancy,
        isolation: &Isolation,
        platform: &Platform,
        dispatcher: Box<dyn Dispatcher>,
        seed: u64,
    ) -> Result<TenancyDriver<'a>, Problem> {
        let Layout { cluster, residents } = Layout::new(tenancy, isolation, platform, &*dispatcher)?;
        let hosts = Hosts::new(&cluster, |vm| residents[vm].count, isolation, platform)?;
        let queries = Queries::new(tenancy, isolation.cpu, cluster, hosts, dispatcher, platform, seed);
        Ok(TenancyDriver { queries, due: Vec::new(), expired: Vec::new() })
    }
}

/// Carries out the dispatcher's decisions, up to one for a query that arrived at or after `horizon`.
#[inline]
fn start_queries(queries: &mut Queries, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
    // Each waiting query may ask for a VM once and start once.
    for _ in 0..4 * MAX_UNDER_WAY {
        match queries.dispatcher.propose(&queries.cluster) {
            None => {
                queries.enforce_limits(cloud);
                return None;
            }
            Some(decision) if !queries.allows(decision) => {
                let cause = "which names a query that is not waiting or a worker that cannot take it: see `Worker::fits`";
                cloud.abort(RunError::Policy(format!("the dispatcher proposed {decision:?}, {cause}")));
                return None;
            }
            Some(Decision::Lease(pool)) => {
                queries.count_demand();
                Hosts::lease(pool, &queries.waiting, &queries.cluster, cloud);
            }
            Some(Decision::Start(query, worker)) => match queries.cluster.queries[query].arrived {
                arrived if arrived >= horizon => return Some(arrived),
                _ => queries.start(query, worker, cloud),
            },
        }
        queries.refresh(cloud);
    }
    cloud.abort(RunError::Policy("the dispatcher asks for VMs without end".to_owned()));
    None
}

impl Driver for TenancyDriver<'_> {
    fn workload(&self) -> Workload {
        Workload::Tenants
    }

    fn resident_memory(&self, platform: &Platform) -> Vec<(VmId, Bytes)> {
        self.queries.hosts.resident_memory(&self.queries.cluster, platform)
    }

    fn start(&mut self, cloud: &mut Cloud) {
        self.queries.begin(cloud);
    }

    fn notice(&mut self, notice: Notice, cloud: &mut Cloud) {
        self.queries.cluster.now = cloud.now();
        match notice {
            Notice::Timer(Tag { kind: ARRIVAL, id, .. }) => self.due.push((SourceId(id), cloud.cause())),
            Notice::Timer(Tag { kind: TIMEOUT, part, .. }) => self.expired.push(QueryId(part)),
            Notice::WorkDone { tag, on_disk, .. } => {
                self.queries.work_done(QueryId(tag.part), on_disk, cloud)
            }
            Notice::HoldLost { tag, .. } => self.queries.lose_worker(QueryId(tag.part), cloud),
            _ => {}
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let queries = &mut self.queries;
        queries.cluster.now = cloud.now();
        queries.refresh(cloud);
        queries.readmit();
        if !self.expired.is_empty() {
            self.expired.drain(..).for_each(|query| queries.abort(query, cloud));
            queries.refresh(cloud);
        }
        queries.cancel_orphans(cloud);
        if self.due.len() > 1 {
            self.due.sort_unstable_by(|one, other| other.cmp(one));
        }
        while let Some((source, cause)) = self.due.pop() {
            queries.submit_from(source, cause, cloud);
        }
        let held_back = start_queries(queries, horizon, cloud);
        queries.count_demand();
        held_back
    }

    fn is_done(&self) -> bool {
        self.queries.is_done()
    }

    fn waiting(&self, demand: &mut dyn FnMut(Demand)) {
        self.queries.waiting.list(demand);
    }

    fn describe(&self, tag: Tag) -> String {
        match tag.kind {
            ARRIVAL => "the arrival of a query".to_owned(),
            DATABASES => "the tenants' databases".to_owned(),
            _ => format!("query of {}", self.queries.tenancy.tenants[TenantId(tag.id)].name),
        }
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.queries.finish(cloud, outcome);
    }
}
