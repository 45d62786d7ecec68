//! All elastic groups of a run, and how waiting work is shared out among them.

use cumulo_model::metric::cloud as metric;
use cumulo_model::outcome::{Axis, Figure, Outcome, Plot};
use cumulo_model::platform::{GroupId, Platform};
use cumulo_model::units::Duration;
use cumulo_model::{Id, IdVec, Problem, Time};

use super::group::{ElasticGroup, Outside};
use super::wanted::share_out;
use super::{Autoscaler, OnDemand};
use crate::cloud::LeaseTerms;
use crate::simulation::Drivers;
use crate::{Answer, BadAnswer, Cloud, Gauge, Question, Workload};

/// How the slots of the elastic groups compare with those that work wants of them.
#[derive(Clone, Default)]
struct Provisioning {
    since: Time,
    is_short: bool,
    has_spare: bool,
    under: Duration,
    over: Duration,
    demand: Gauge,
    capacity: Gauge,
}

impl Provisioning {
    fn totals(&self, now: Time) -> (Duration, Duration) {
        let spell = |holds| if holds { Duration::between(self.since, now) } else { Duration::ZERO };
        (self.under + spell(self.is_short), self.over + spell(self.has_spare))
    }
}

#[derive(Clone)]
pub(crate) struct Fleet {
    /// In the order listed, which is the order in which they are asked to grow.
    groups: Vec<ElasticGroup>,
    /// The group that has a question, while the others wait to be resized after it.
    paused_at: Option<usize>,
    provisioning: Provisioning,
    /// Its totals when the run last came to have nothing under way.
    at_stall: (Duration, Duration),
}

impl Fleet {
    /// `on_use` are groups to lease on demand unless they have an autoscaler.
    pub fn new(
        platform: &Platform,
        mut autoscalers: Vec<(GroupId, Box<dyn Autoscaler>)>,
        on_use: impl Iterator<Item = GroupId>,
    ) -> Fleet {
        autoscalers.extend(on_use.map(|group| (group, Box::new(OnDemand::default()) as Box<dyn Autoscaler>)));
        autoscalers.sort_by_key(|entry| entry.0);
        autoscalers.dedup_by_key(|entry| entry.0);
        let groups =
            autoscalers.into_iter().map(|(id, autoscaler)| ElasticGroup::new(platform, id, autoscaler));
        Fleet {
            groups: groups.collect(),
            paused_at: None,
            provisioning: Provisioning::default(),
            at_stall: Default::default(),
        }
    }

    #[inline]
    pub fn is_elastic(&self) -> bool {
        !self.groups.is_empty()
    }

    pub fn terms(&self, platform: &Platform) -> IdVec<GroupId, LeaseTerms> {
        let mut terms = IdVec::filled(platform.groups().len(), LeaseTerms::default());
        for group in &self.groups {
            terms[group.id] = group.terms.clone();
        }
        terms
    }

    pub fn begin(&mut self, cloud: &mut Cloud) {
        for group in self.groups.iter() {
            group.lease_minimum(cloud);
        }
    }

    /// Whether a group's autoscaler has a check to come that may be worth waiting for.
    pub fn checks_again(&self, id: GroupId) -> bool {
        self.groups.iter().any(|group| group.id == id && group.checks_again())
    }

    pub fn note_stall(&mut self, now: Time) {
        self.at_stall = self.provisioning.totals(now);
    }

    fn catch_up(&mut self, cloud: &mut Cloud) {
        for group in &mut self.groups {
            group.move_on(cloud.now());
        }
        while let Some(vm) = cloud.next_changed_for(crate::cloud::FLEET) {
            let id = cloud.platform().group_of(vm);
            if let Ok(position) = self.groups.binary_search_by_key(&id, |group| group.id) {
                self.groups[position].update(vm, cloud);
            }
        }
    }

    /// Takes the steps of timetables that have come. Returns whether there were any.
    pub fn take_steps(&mut self, cloud: &mut Cloud, drivers: &Drivers) -> bool {
        let mut has_stepped = false;
        for position in 0..self.groups.len() {
            if let Some(step) = self.groups[position].due_step(cloud.now()) {
                self.catch_up(cloud);
                self.groups[position].take_step(step, cloud, drivers);
                has_stepped = true;
            }
        }
        has_stepped
    }

    /// Has the caller decide a group's size.
    pub fn leave_to_caller(&mut self, id: GroupId, platform: &Platform) -> Result<(), Problem> {
        let group = self.groups.iter_mut().find(|group| group.id == id && group.terms.timetable.is_none());
        let Some(group) = group else {
            let name = platform.groups().get(id.index()).map_or("?", |group| &group.name);
            return Err(Problem::new(format!("the size of the group `{name}` cannot be left to the caller"))
                .help("give it an `autoscale` whose policy is not a timetable"));
        };
        group.outside = Some(Outside::Idle);
        Ok(())
    }

    pub fn question(&self) -> Option<Question<'_>> {
        let group = &self.groups[self.paused_at?];
        let Some(Outside::Asked(view)) = group.outside else { return None };
        Some(Question::Scale(group.id, view))
    }

    pub fn answer(&mut self, answer: Answer) -> Result<(), BadAnswer> {
        let position = self.question().and(self.paused_at).ok_or(BadAnswer::NotAsked)?;
        self.groups[position].outside = Some(match answer {
            Answer::Size(size) => Outside::Answered(Some(size)),
            Answer::Wait => Outside::Answered(None),
            _ => return Err(BadAnswer::WrongKind),
        });
        Ok(())
    }

    pub fn failure(&self) -> Option<String> {
        self.groups.iter().find_map(ElasticGroup::failure)
    }

    /// Leases and releases VMs after an instant. Returns false if it has stopped at a question, and then goes on from
    /// there when it is called again.
    pub fn adjust(&mut self, cloud: &mut Cloud, drivers: &Drivers) -> bool {
        if self.paused_at.is_none() {
            let others = || drivers.iter().filter(|driver| driver.workload() != Workload::Workflows);
            cloud.terminate_requested(|vm| others().any(|driver| driver.keeps(vm)));
            self.survey_demand(cloud, drivers);
        }
        for position in self.paused_at.take().unwrap_or(0)..self.groups.len() {
            if !self.groups[position].resize(cloud, drivers) {
                self.paused_at = Some(position);
                return false;
            }
        }
        true
    }

    fn survey_demand(&mut self, cloud: &mut Cloud, drivers: &Drivers) {
        self.catch_up(cloud);
        for group in &mut self.groups {
            group.clear_wanted();
            if cloud.has_work_under_way() {
                group.idle_checks = 0;
            }
        }
        drivers.waiting(&mut |demand| share_out(demand, &mut self.groups, cloud));
        self.measure(cloud);
    }

    fn measure(&mut self, cloud: &Cloud) {
        let mut demand = 0;
        let mut capacity = 0;
        let mut is_short = false;
        let mut has_spare = false;
        for group in &self.groups {
            let counts = group.counts.total;
            let slots = u64::from(group.room.slots);
            demand += counts.held_slots + group.wanted.slots;
            capacity += u64::from(counts.open) * slots;
            is_short |= group.wanted.slots > 0;
            has_spare |= u64::from(counts.open) > counts.held_slots.div_ceil(slots);
        }
        let now = cloud.now();
        let record = &mut self.provisioning;
        (record.under, record.over) = record.totals(now);
        record.since = now;
        record.is_short = is_short;
        record.has_spare = has_spare && !is_short;
        if cloud.wants_details() {
            record.demand.set(now, demand as f64);
            record.capacity.set(now, capacity as f64);
        }
    }

    pub fn report(&self, cloud: &Cloud, outcome: &mut Outcome) {
        if !self.is_elastic() {
            return;
        }
        let record = &self.provisioning;
        let end = cloud.now();
        let (under, over) = if cloud.stalled_since().is_some() { self.at_stall } else { record.totals(end) };
        outcome.metrics.set(&metric::UNDER_PROVISIONED, under.seconds());
        outcome.metrics.set(&metric::OVER_PROVISIONED, over.seconds());
        outcome.warnings.extend(self.groups.iter().filter_map(|group| group.warning(cloud.platform())));
        if cloud.wants_details() {
            let series =
                vec![record.demand.series("demand", end, 1.0), record.capacity.series("capacity", end, 1.0)];
            outcome.figures.push(Figure {
                title: "Demand and capacity of the elastic groups".to_owned(),
                x: Axis::linear("time (s)"),
                y: Axis::linear("slots"),
                plot: Plot::Steps(series),
            });
        }
    }
}
