//! A query loses its worker, runs out of time, or ends in any other way.

use cumulo_model::Time;
use cumulo_model::units::Duration;

use super::{Attempt, Queries, Stage, TIMEOUT};
use crate::tenancy::QueryId;
use crate::tenancy::sources::SourceId;
use crate::tenancy::statistics::{Loss, Split};
use crate::{Cloud, Tag};

impl Queries {
    /// The query's worker has crashed. It starts again from nothing, in its old place in the queue, or fails.
    pub fn lose_worker(&mut self, id: QueryId, cloud: &mut Cloud) {
        let ran = self.stop(id, cloud);
        let state = &mut self.states[id];
        let query = &self.cluster.queries[id];
        state.losses += 1;
        let is_retried = self.tenancy.cohort_of(query.tenant).retries.allow(state.losses);
        self.statistics.waste(query, ran, is_retried);
        if !is_retried {
            return self.lose(id, Loss::Failed, cloud);
        }
        state.split = Split { disk: Duration::ZERO, repeated: state.split.repeated + ran, ..state.split };
        state.stage = Stage::Waiting { is_demand: false };
        state.since = (cloud.now(), cloud.record_lost_work(state.since.1));
        self.displaced.push(id);
    }

    /// The query's time is up, unless it has ended in this very instant or only rounding delays its end.
    pub fn abort(&mut self, id: QueryId, cloud: &mut Cloud) {
        if self.states[id].stage == Stage::Ended {
            return;
        }
        if let Some(end) = self.end_in_time(id, cloud) {
            let tag = Tag { kind: TIMEOUT, id: self.cluster.queries[id].tenant.0, part: id.0 };
            self.states[id].timeout = Some(cloud.set_timer(end, tag, cloud.cause()));
            return;
        }
        self.interrupt(id, cloud);
        self.lose(id, Loss::Aborted, cloud);
    }

    /// When a running query will end, if that is within its timeout but for rounding.
    fn end_in_time(&self, id: QueryId, cloud: &mut Cloud) -> Option<Time> {
        let Stage::Running(Attempt { worker, hold, half_to_go: false, .. }) = self.states[id].stage else {
            return None;
        };
        let query = &self.cluster.queries[id];
        let timeout = self.tenancy.cohort_of(query.tenant).timeout?;
        let end = cloud.computing_ends(hold)?.max(cloud.now().plus_nanos(1));
        let latency = Duration::between(query.arrived, end) - self.rounding.excused(worker, timeout);
        (!latency.exceeds(timeout)).then_some(end)
    }

    /// Takes a query out of its queue, or off its worker.
    pub(super) fn interrupt(&mut self, id: QueryId, cloud: &mut Cloud) {
        if let Stage::Waiting { .. } = self.states[id].stage {
            self.dequeue(id);
            self.dispatcher.withdraw(id, &self.cluster);
        } else {
            self.stop(id, cloud);
        }
    }

    /// With one part the whole query is lost. The others are left for [`Queries::cancel_orphans`].
    pub(super) fn lose(&mut self, id: QueryId, loss: Loss, cloud: &mut Cloud) {
        let part_of = self.states[id].part_of;
        let parts = part_of.map_or(Some(Vec::new()), |whole| self.cut.lose(whole));
        self.end(id, cloud);
        if let Some(parts) = parts {
            self.orphans.extend(parts.into_iter().filter(|&part| self.states[part].part_of == part_of));
            self.statistics.lose(&self.cluster.queries[id], cloud.now(), loss);
            self.answer(self.states[id].client, cloud);
        }
    }

    /// Ends the remaining parts of lost queries. It must come before the next arrival, which may take their ids.
    #[inline]
    pub fn cancel_orphans(&mut self, cloud: &mut Cloud) {
        while let Some(id) = self.orphans.pop() {
            if self.states[id].stage != Stage::Ended {
                self.interrupt(id, cloud);
                self.end(id, cloud);
                self.refresh(cloud);
            }
        }
    }

    #[inline]
    pub(super) fn end(&mut self, id: QueryId, cloud: &mut Cloud) {
        let state = &mut self.states[id];
        state.stage = Stage::Ended;
        self.vacant.push(id);
        if let Some(timer) = state.timeout {
            cloud.cancel_timer(timer);
        }
        if let Some(whole) = state.part_of {
            self.cut.end_part(whole);
        }
    }

    /// Lets a closed client think and submit again.
    #[inline]
    pub(super) fn answer(&mut self, client: Option<SourceId>, cloud: &mut Cloud) {
        if let Some(client) = client {
            let time = self.sources.next_time(client, cloud.now());
            self.expect(client, time, cloud.cause(), cloud);
        }
    }
}
