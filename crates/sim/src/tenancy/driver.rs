//! What the cloud calls: turns its notices into steps of queries, and asks the dispatcher what starts.

use std::sync::Arc;
use std::task::{Poll, ready};

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::tenancy::{Isolation, Tenancy, TenantId};
use cumulo_model::units::Bytes;
use cumulo_model::{Problem, Time};

use super::layout::Layout;
use super::queries::{ARRIVAL, DATABASES, MAX_UNDER_WAY, Queries, TIMEOUT};
use super::sources::SourceId;
use super::workers::WorkerVms;
use super::{Decision, Dispatcher, PoolId, Query, QueryId, WorkerId};
use crate::record::Cause;
use crate::simulation::Exchange;
use crate::{
    Answer, BadAnswer, Cloud, Driver, Notification, Question, RunError, Tag, Totals, WaitingRequests,
    Workload,
};

/// Runs tenants' queries.
#[derive(Clone)]
pub struct TenancyDriver {
    queries: Queries,
    // What this instant's notices have left for `dispatch`, when every slot that it frees is known.
    due: Vec<(SourceId, Cause)>,
    expired: Vec<QueryId>,
    /// Set if the caller chooses each query's worker. A query is named with its order, since ids are used again.
    outside: Option<Exchange<(u64, QueryId), WorkerId>>,
    /// The queries that the caller has told to wait, until this dispatch ends.
    declined: Vec<QueryId>,
}

impl TenancyDriver {
    /// Lays the tenants out on their workers, or says why they cannot run there.
    pub fn new(
        tenancy: &Arc<Tenancy>,
        isolation: &Isolation,
        platform: &Platform,
        dispatcher: Box<dyn Dispatcher>,
        seed: u64,
    ) -> Result<TenancyDriver, Problem> {
        let Layout { cluster, residents } = Layout::new(tenancy, isolation, platform, &*dispatcher)?;
        let worker_vms = WorkerVms::new(&cluster, |vm| residents[vm].count, isolation, platform)?;
        let queries = Queries::new(tenancy, isolation.cpu, cluster, worker_vms, dispatcher, platform, seed);
        Ok(TenancyDriver {
            queries,
            due: Vec::new(),
            expired: Vec::new(),
            outside: None,
            declined: Vec::new(),
        })
    }

    /// Has the caller choose the worker of each query that the dispatcher proposes. That dispatcher must keep one
    /// queue for all workers, in which a query that is withdrawn and admitted again keeps its place.
    pub fn left_to_caller(self) -> TenancyDriver {
        TenancyDriver { outside: Some(Exchange::new()), ..self }
    }

    /// Carries out the dispatcher's decisions, up to one for a query that arrived at or after `horizon`.
    #[inline]
    fn start_queries(&mut self, horizon: Time, cloud: &mut Cloud) -> Poll<Option<Time>> {
        let queries = &mut self.queries;
        // Each waiting query may ask for a VM once and start once.
        for _ in 0..4 * MAX_UNDER_WAY {
            match queries.dispatcher.propose(&queries.cluster) {
                None => {
                    return self.end_dispatch(None, cloud);
                }
                Some(decision) if !queries.allows(decision) => {
                    let cause = "which names a query that is not waiting or a worker that cannot take it: see `Worker::fits`";
                    cloud.abort(RunError::Policy(format!("the dispatcher proposed {decision:?}, {cause}")));
                    return Poll::Ready(None);
                }
                Some(Decision::Lease(pool)) => {
                    queries.count_demand();
                    queries.worker_vms.lease(pool, &queries.waiting, &queries.cluster, cloud);
                }
                Some(Decision::Start(query, worker)) => {
                    let Query { arrived, order, .. } = queries.cluster.queries[query];
                    if arrived >= horizon {
                        return self.end_dispatch(Some(arrived), cloud);
                    }
                    let chosen = match &mut self.outside {
                        None => Some(worker),
                        Some(exchange) => ready!(exchange.choice((order, query), cloud)),
                    };
                    if let Some(worker) = chosen {
                        queries.start(query, worker, cloud);
                    } else {
                        queries.dispatcher.withdraw(query, &queries.cluster);
                        self.declined.push(query);
                    }
                }
            }
            queries.refresh(cloud);
        }
        cloud.abort(RunError::Policy("the dispatcher asks for VMs without end".to_owned()));
        Poll::Ready(None)
    }

    #[inline]
    fn end_dispatch(&mut self, held_back: Option<Time>, cloud: &mut Cloud) -> Poll<Option<Time>> {
        while let Some(query) = self.declined.pop() {
            self.queries.dispatcher.admit(query, &self.queries.cluster);
        }
        if held_back.is_none() {
            self.queries.enforce_limits(cloud);
        }
        Poll::Ready(held_back)
    }
}

impl Driver for TenancyDriver {
    fn workload(&self) -> Workload {
        Workload::Tenants
    }

    fn resident_memory(&self, platform: &Platform) -> Vec<(VmId, Bytes)> {
        self.queries.worker_vms.resident_memory(&self.queries.cluster, platform)
    }

    fn start(&mut self, cloud: &mut Cloud) {
        self.queries.begin(cloud);
    }

    fn notify(&mut self, notification: Notification, cloud: &mut Cloud) {
        self.queries.cluster.now = cloud.now();
        match notification {
            Notification::Timer(Tag { kind: ARRIVAL, id, .. }) => {
                self.due.push((SourceId(id), cloud.cause()))
            }
            Notification::Timer(Tag { kind: TIMEOUT, part, .. }) => self.expired.push(QueryId(part)),
            Notification::WorkDone { tag, on_disk, .. } => {
                self.queries.work_done(QueryId(tag.part), on_disk, cloud)
            }
            Notification::HoldLost { tag, .. } => self.queries.lose_worker(QueryId(tag.part), cloud),
            _ => {}
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let queries = &mut self.queries;
        queries.cluster.now = cloud.now();
        queries.refresh(cloud);
        queries.readmit();
        if !self.expired.is_empty() {
            for query in self.expired.drain(..) {
                queries.abort(query, cloud);
            }
            queries.refresh(cloud);
        }
        queries.cancel_orphans(cloud);
        if self.due.len() > 1 {
            self.due.sort_unstable_by(|one, other| other.cmp(one));
        }
        while let Some((source, cause)) = self.due.pop() {
            queries.submit_from(source, cause, cloud);
        }
        let Poll::Ready(held_back) = self.start_queries(horizon, cloud) else { return None };
        self.queries.count_demand();
        held_back
    }

    fn question<'a>(&'a self, _: &'a Cloud) -> Option<Question<'a>> {
        let (_, query) = self.outside.as_ref()?.asked()?;
        Some(Question::Query(query, &self.queries.cluster))
    }

    fn answer(&mut self, answer: Answer, _: &Cloud) -> Result<(), BadAnswer> {
        let exchange = self.outside.as_mut().ok_or(BadAnswer::NotAsked)?;
        let (_, query) = exchange.asked().ok_or(BadAnswer::NotAsked)?;
        exchange.answer(match answer {
            Answer::Worker(worker) if self.queries.allows(Decision::Start(query, worker)) => Some(worker),
            Answer::Worker(_) => return Err(BadAnswer::NotFree),
            Answer::Wait => None,
            _ => return Err(BadAnswer::WrongKind),
        });
        Ok(())
    }

    fn add_totals(&self, now: Time, totals: &mut Totals) {
        self.queries.add_totals(now, totals);
    }

    fn failure(&self) -> Option<String> {
        self.queries.dispatcher.failure()
    }

    fn is_done(&self) -> bool {
        self.queries.is_done()
    }

    fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        for pool in self.queries.cluster.pools.ids() {
            self.queries.waiting.list(pool, demand);
        }
    }

    fn drain_changed_queues(&mut self, changed: &mut dyn FnMut(u32)) {
        self.queries.waiting.changed_pools.drain(changed);
    }

    fn waiting_in(&self, queue: u32, demand: &mut dyn FnMut(WaitingRequests)) {
        self.queries.waiting.list(PoolId(queue), demand);
    }

    fn vms_of_queue(&self, queue: u32) -> Vec<VmId> {
        let cluster = &self.queries.cluster;
        cluster.pools[PoolId(queue)].workers.iter().map(|&worker| cluster.workers[worker].vm).collect()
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
