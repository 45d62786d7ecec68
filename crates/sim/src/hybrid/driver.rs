//! Executes the plan: uploads, runs on both sides, results and merges.

use std::collections::VecDeque;
use std::sync::Arc;

use cumulo_model::arrivals::{ArrivalGenerator, Series};
use cumulo_model::hybrid::{Hybrid, ItemId, Loads, Overheads, Query, QueryId, Share, Side};
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Time};

use super::cluster::{Cluster, Job, Moment, RunEnd};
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
    /// If it is split, the partial results that the private side has of each side.
    partial_results: [u64; 2],
    /// Its runs, parts of runs and merges that have neither been completed nor given up.
    open_steps: u64,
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
    /// Their planned time.
    awaiting_ms: u64,
    /// The open steps of all queries. Each run of one that is not yet placed counts as one.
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
        let cluster = |side| Cluster::new(platform.vms_in(hybrid.datacenter(side)).collect(), hybrid.retries);
        HybridDriver {
            hybrid: Arc::clone(hybrid),
            public_groups: public_groups.map(|(id, _)| id).collect(),
            placing: Placing::new(&hybrid.instance, Overheads::new(hybrid, platform), partitioner, rehearsed),
            offline,
            clusters: [Side::Private, Side::Public].map(cluster),
            data: PublicData::new(hybrid),
            progress: IdVec::filled(queries.len(), QueryProgress::default()),
            unplaced: hybrid.arrival_order.iter().copied().collect(),
            arrivals: ArrivalGenerator::default(),
            arrived: None,
            awaiting_uploads: VecDeque::new(),
            awaiting_ms: 0,
            outstanding: queries.iter().map(|query| query.frequency).sum(),
            wasted: Duration::ZERO,
        }
    }

    pub(super) fn query(&self, id: QueryId) -> &Query {
        &self.hybrid.instance.queries[id]
    }

    /// Hands a side its share of all the runs of a query.
    fn submit(&mut self, id: QueryId, side: Side, ready: Moment) {
        let query = self.query(id);
        let public = self.placing.plan.share(id);
        let (activity, time) = match side {
            Side::Private => (Activity::PrivateShare, public.rest().of(query.private_time.0)),
            Side::Public => (Activity::PublicShare, public.of(query.public_time.0)),
        };
        let job = Job { query: id, activity, runs: query.frequency, time: Duration(time), ready };
        self.clusters[side as usize].submit(job);
    }

    /// The planned time of the runs that each side has not finished.
    fn backlog(&self, now: Time) -> Loads {
        let [private_ms, public_ms] = self.clusters.each_ref().map(|cluster| cluster.backlog_ms(now));
        Loads { private_ms, public_ms: public_ms + self.awaiting_ms }
    }

    fn public_ms(&self, id: QueryId) -> u64 {
        self.query(id).loads_at(self.placing.plan.share(id)).public_ms
    }

    /// Places the queries that are due and hands them to their sides.
    fn admit(&mut self, arrived: Moment, cloud: &mut Cloud) -> Result<(), RunError> {
        cloud.set_cause(arrived.1);
        let mut public = Vec::new();
        while let Some(id) =
            self.unplaced.pop_front_if(|_| self.arrivals.peek().is_some_and(|at| at <= cloud.now()))
        {
            self.progress[id].arrival = self.arrivals.next().unwrap_or_default();
            if self.hybrid.arrivals.is_some() {
                self.placing.place(id, self.backlog(cloud.now()), cloud.now())?;
            }
            let runs = self.query(id).frequency;
            let share = self.placing.plan.share(id);
            self.progress[id].open_steps = runs;
            if share.is_partial() {
                self.open_steps(id, runs);
            }
            if runs == 0 {
                self.answer(id, cloud);
            } else if share < Share::ALL {
                self.submit(id, Side::Private, arrived);
            }
            if share > Share::NONE {
                self.data.upload_for(id, share, cloud)?;
                self.awaiting_ms += self.public_ms(id);
                public.push(id);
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
            self.awaiting_ms -= self.public_ms(id);
            self.submit(id, Side::Public, ready);
        }
    }

    fn share_ended(&mut self, tag: Tag, done: bool, cloud: &mut Cloud) {
        let side = Activity::of(tag).side();
        let end = self.clusters[side as usize].share_ended(done, cloud);
        self.run_ended(end, cloud);
    }

    fn vm_closed(&mut self, vm: VmId, cloud: &mut Cloud) {
        for side in [Side::Private, Side::Public] {
            let end = self.clusters[side as usize].vm_closed(vm, cloud);
            self.run_ended(end, cloud);
        }
    }

    fn run_ended(&mut self, end: Option<RunEnd>, cloud: &mut Cloud) {
        match end {
            None => {}
            Some(RunEnd::Completed(Job { query, activity: Activity::Merge, .. })) => {
                self.run_completed(query, cloud)
            }
            Some(RunEnd::Completed(Job { query, activity, .. })) => {
                let side = activity.side();
                if side == Side::Private
                    || !self.data.send_result(query, self.placing.plan.share(query), cloud)
                {
                    self.result_is_home(query, side, cloud);
                }
            }
            Some(RunEnd::GivenUp(Job { query, runs, .. })) => {
                self.progress[query].given_up = true;
                self.close_steps(query, runs, cloud);
            }
        }
    }

    /// The private side has what one side made of a run. A split run is merged once it has both.
    fn result_is_home(&mut self, id: QueryId, from: Side, cloud: &mut Cloud) {
        let share = self.placing.plan.share(id);
        if !share.is_partial() {
            return self.run_completed(id, cloud);
        }
        let results = &mut self.progress[id].partial_results;
        results[from as usize] += 1;
        if results[from as usize] <= results[1 - from as usize] {
            let time = self.query(id).merge_time(share);
            let merge =
                Job { query: id, activity: Activity::Merge, runs: 1, time, ready: Moment::now(cloud) };
            self.clusters[Side::Private as usize].submit(merge);
            self.open_steps(id, 1);
        }
        self.close_steps(id, 1, cloud);
    }

    fn run_completed(&mut self, id: QueryId, cloud: &mut Cloud) {
        self.progress[id].completed += 1;
        self.progress[id].finish = cloud.now();
        self.close_steps(id, 1, cloud);
    }

    fn open_steps(&mut self, id: QueryId, count: u64) {
        self.progress[id].open_steps += count;
        self.outstanding += count;
    }

    fn close_steps(&mut self, id: QueryId, count: u64, cloud: &mut Cloud) {
        self.progress[id].open_steps -= count;
        if self.progress[id].open_steps == 0 {
            self.answer(id, cloud);
        }
        self.outstanding -= count;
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
                let id = QueryId(tag.id);
                self.data.result_arrived(id, self.placing.plan.share(id), cloud);
                self.result_is_home(id, Side::Public, cloud);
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
            Activity::Merge => format!("merge of {}", self.query(QueryId(tag.id)).name),
            Activity::Arrival | Activity::PrivateShare | Activity::PublicShare => {
                self.query(QueryId(tag.id)).name.clone()
            }
        }
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report(cloud, outcome);
    }
}
