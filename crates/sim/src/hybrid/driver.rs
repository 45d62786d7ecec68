//! Executes the plan: uploads, runs on both sides, and results.

use std::collections::VecDeque;
use std::sync::Arc;

use cumulo_model::arrivals::{ArrivalGenerator, Series};
use cumulo_model::hybrid::{Hybrid, ItemId, Loads, Overheads, Query, QueryId, Side};
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Time};

use super::cluster::{Cluster, Moment, RunEnd};
use super::placing::Placing;
use super::public_data::PublicData;
use super::{Activity, Partitioner, Rehearsed};
use crate::{Cloud, Driver, Notification, RunError, Tag, WaitingRequests, Workload};

/// How far a query has come.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct QueryProgress {
    pub arrival: Time,
    pub start: Option<Time>,
    /// Runs whose results are on the private side, and when the last of them was.
    pub completed: u64,
    pub finish: Time,
    pub given_up: bool,
}

/// Runs a hybrid workload.
#[derive(Clone)]
pub struct HybridDriver {
    pub(super) hybrid: Arc<Hybrid>,
    pub(super) public_groups: Vec<GroupId>,
    pub(super) placing: Placing,
    pub(super) offline: Option<Box<dyn Partitioner>>,
    /// The private side and the public side.
    pub(super) clusters: [Cluster; 2],
    pub(super) data: PublicData,
    pub(super) progress: IdVec<QueryId, QueryProgress>,
    /// The queries that have not been placed, by arrival.
    unplaced: VecDeque<QueryId>,
    arrivals: ArrivalGenerator,
    /// Set when some of them are due.
    arrived: Option<Moment>,
    /// Public queries, each with the number of uploads that must have arrived before it runs.
    awaiting_uploads: VecDeque<(QueryId, u32)>,
    backlog: Loads,
    /// Runs that have neither been completed nor given up.
    outstanding: u64,
    pub(super) wasted: Duration,
}

impl HybridDriver {
    /// Without a `rehearsed` plan, the partitioner is asked when the run starts, or as each query arrives.
    /// Once such a run has ended, `offline` finds the optimum in hindsight.
    pub fn new(
        hybrid: &Arc<Hybrid>,
        platform: &Platform,
        partitioner: Box<dyn Partitioner>,
        rehearsed: Option<Rehearsed>,
        offline: Option<Box<dyn Partitioner>>,
    ) -> HybridDriver {
        let queries = &hybrid.instance.queries;
        let public_groups =
            platform.groups().entries().filter(|(_, group)| group.datacenter == hybrid.public);
        let cluster = |activity, side| {
            Cluster::new(activity, platform.vms_in(hybrid.datacenter(side)).collect(), hybrid.retries)
        };
        HybridDriver {
            hybrid: Arc::clone(hybrid),
            public_groups: public_groups.map(|(id, _)| id).collect(),
            placing: Placing::new(&hybrid.instance, Overheads::new(hybrid, platform), partitioner, rehearsed),
            offline,
            clusters: [
                cluster(Activity::PrivateShare, Side::Private),
                cluster(Activity::PublicShare, Side::Public),
            ],
            data: PublicData::new(hybrid),
            progress: IdVec::filled(queries.len(), QueryProgress::default()),
            unplaced: hybrid.arrival_order.iter().copied().collect(),
            arrivals: ArrivalGenerator::default(),
            arrived: None,
            awaiting_uploads: VecDeque::new(),
            backlog: Loads::default(),
            outstanding: queries.iter().map(|query| query.frequency).sum(),
            wasted: Duration::ZERO,
        }
    }

    pub(super) fn query(&self, id: QueryId) -> &Query {
        &self.hybrid.instance.queries[id]
    }

    fn backlog_of(&mut self, side: Side) -> &mut u64 {
        match side {
            Side::Private => &mut self.backlog.private_ms,
            Side::Public => &mut self.backlog.public_ms,
        }
    }

    /// Places the queries that are due and hands them to their sides.
    fn admit(&mut self, arrived: Moment, cloud: &mut Cloud) -> Result<(), RunError> {
        cloud.set_cause(arrived.1);
        let hybrid = Arc::clone(&self.hybrid);
        let mut public = Vec::new();
        while let Some(id) =
            self.unplaced.pop_front_if(|_| self.arrivals.peek().is_some_and(|at| at <= cloud.now()))
        {
            self.progress[id].arrival = self.arrivals.next().unwrap_or_default();
            if self.hybrid.arrivals.is_some() {
                let left =
                    |total: u64, side: Side| total - self.clusters[side as usize].elapsed_ms(cloud.now());
                let Loads { private_ms, public_ms } = self.backlog;
                let backlog = Loads {
                    private_ms: left(private_ms, Side::Private),
                    public_ms: left(public_ms, Side::Public),
                };
                self.placing.place(id, backlog, cloud.now())?;
            }
            let query = &hybrid.instance.queries[id];
            let side = self.placing.plan.side(id);
            *self.backlog_of(side) += query.planned_ms(side) * query.frequency;
            match side {
                Side::Private if query.frequency == 0 => self.answer(id, cloud),
                Side::Private => self.clusters[side as usize].submit(id, query, query.private_time, arrived),
                Side::Public => {
                    self.data.upload_for(id, cloud)?;
                    public.push(id);
                }
            }
        }
        self.awaiting_uploads.extend(public.into_iter().map(|id| (id, self.data.uploads_started())));
        self.release_uploaded(arrived);
        if let Some((next, time)) = self.unplaced.front().zip(self.arrivals.peek()) {
            cloud.set_timer(time, Activity::Arrival.tag(next.0), arrived.1);
        }
        Ok(())
    }

    /// A query has ended, so its client, if it has one, thinks and submits the next.
    fn answer(&mut self, id: QueryId, cloud: &mut Cloud) {
        if let Some(time) = self.arrivals.answer(cloud.now()) {
            cloud.set_timer(time, Activity::Arrival.tag(id.0), cloud.cause());
        }
    }

    fn release_uploaded(&mut self, ready: Moment) {
        while let Some((id, _)) =
            self.awaiting_uploads.pop_front_if(|&mut (_, uploads)| self.data.has_uploaded(uploads))
        {
            let query = &self.hybrid.instance.queries[id];
            self.clusters[Side::Public as usize].submit(id, query, query.public_time, ready);
        }
    }

    fn share_ended(&mut self, tag: Tag, done: bool, cloud: &mut Cloud) {
        let side = if Activity::of(tag) == Activity::PublicShare { Side::Public } else { Side::Private };
        let end = self.clusters[side as usize].share_ended(done, cloud);
        self.run_ended(side, end, cloud);
    }

    fn vm_closed(&mut self, vm: VmId, cloud: &mut Cloud) {
        for side in [Side::Private, Side::Public] {
            let end = self.clusters[side as usize].vm_closed(vm, cloud);
            self.run_ended(side, end, cloud);
        }
    }

    fn run_ended(&mut self, side: Side, end: Option<RunEnd>, cloud: &mut Cloud) {
        match end {
            None => {}
            Some(RunEnd::Completed(id)) => {
                *self.backlog_of(side) -= self.query(id).planned_ms(side);
                if side == Side::Private || !self.data.send_result(id, cloud) {
                    self.run_completed(id, cloud);
                }
            }
            Some(RunEnd::GivenUp(id, runs)) => {
                *self.backlog_of(side) -= self.query(id).planned_ms(side) * runs;
                self.progress[id].given_up = true;
                self.answer(id, cloud);
                self.settle(runs, cloud);
            }
        }
    }

    fn run_completed(&mut self, id: QueryId, cloud: &mut Cloud) {
        self.progress[id].completed += 1;
        self.progress[id].finish = cloud.now();
        if self.progress[id].completed == self.query(id).frequency {
            self.answer(id, cloud);
        }
        self.settle(1, cloud);
    }

    fn settle(&mut self, runs: u64, cloud: &mut Cloud) {
        self.outstanding -= runs;
        if self.outstanding == 0 {
            self.data.clear(cloud);
        }
    }
}

impl Driver for HybridDriver {
    fn workload(&self) -> Workload {
        Workload::Hybrid
    }

    fn leases_on_use(&self) -> Vec<GroupId> {
        self.public_groups.clone()
    }

    fn start(&mut self, cloud: &mut Cloud) {
        self.arrived = Some(Moment::now(cloud));
        let mut series = Series::at_once(self.progress.len());
        match &self.hybrid.arrivals {
            None => self.placing.place_all().unwrap_or_else(|error| cloud.abort(error)),
            Some(arrivals) => series.arrivals = arrivals.clone(),
        }
        self.arrivals = series.generator(cloud.stream("hybrid.arrivals"));
    }

    fn notify(&mut self, notification: Notification, cloud: &mut Cloud) {
        match notification {
            Notification::Timer(_) => self.arrived = Some(Moment::now(cloud)),
            Notification::WorkDone { tag, hold, .. } => {
                let cause = cloud.cause();
                cloud.release(hold);
                cloud.set_cause(cause);
                self.share_ended(tag, true, cloud);
            }
            Notification::HoldLost { tag, held } => {
                self.wasted += held;
                self.share_ended(tag, false, cloud);
            }
            Notification::TransferDone(tag, _) if Activity::of(tag) == Activity::Upload => {
                self.data.upload_arrived(tag, cloud);
                self.release_uploaded(Moment::now(cloud));
            }
            Notification::TransferDone(tag, _) => {
                self.data.result_arrived(QueryId(tag.id), cloud);
                self.run_completed(QueryId(tag.id), cloud);
            }
            Notification::VmCrashed(vm) | Notification::VmReleased(vm) | Notification::VmClosing(vm) => {
                self.vm_closed(vm, cloud)
            }
            // Transfers run between stores, so they stall in an outage and never fail.
            Notification::TransferFailed(..) | Notification::VmOpened(_) => {}
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        if let Some(arrived) = self.arrived.take() {
            self.admit(arrived, cloud).unwrap_or_else(|error| cloud.abort(error));
        }
        while let Some(vm) = cloud.next_changed_vm() {
            for cluster in self.clusters.iter_mut() {
                cluster.vm_changed(vm);
            }
        }
        let held_back = self.clusters.iter_mut().filter_map(|cluster| {
            let held_back = cluster.dispatch(horizon, cloud);
            if let Some(id) = cluster.current().filter(|_| cluster.is_running()) {
                self.progress[id].start.get_or_insert(cloud.now());
            }
            held_back
        });
        held_back.min()
    }

    fn is_done(&self) -> bool {
        self.outstanding == 0 && self.unplaced.is_empty()
    }

    fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        for cluster in self.clusters.iter() {
            cluster.waiting(demand);
        }
    }

    fn keeps(&self, vm: VmId) -> bool {
        self.clusters.iter().any(|cluster| cluster.keeps(vm))
    }

    fn failure(&self) -> Option<String> {
        self.placing.failure().or_else(|| self.offline.as_ref()?.failure())
    }

    fn describe(&self, tag: Tag) -> String {
        match Activity::of(tag) {
            Activity::Upload => self.hybrid.instance.items[ItemId(tag.id)].name.clone(),
            Activity::Result => format!("result of {}", self.query(QueryId(tag.id)).name),
            Activity::Arrival | Activity::PrivateShare | Activity::PublicShare => {
                self.query(QueryId(tag.id)).name.clone()
            }
        }
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report(cloud, outcome);
    }
}
