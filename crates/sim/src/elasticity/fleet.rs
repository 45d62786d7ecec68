//! All elastic groups of a run, and how waiting work is shared out among them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{GroupId, Platform};
use cumulo_model::units::Duration;
use cumulo_model::{Id, IdVec, Problem, Time};

use super::demand::Demand;
use super::group::{ElasticGroup, Outside};
use super::provisioning::Provisioning;
use super::scope::Scope;
use super::{Autoscaler, OnDemand};
use crate::cloud::{FLEET, LeaseTerms};
use crate::simulation::Drivers;
use crate::{Answer, BadAnswer, Cloud, Question, Workload};

#[derive(Clone)]
pub(crate) struct Fleet {
    /// In the order listed, which is the order in which they are asked to grow.
    groups: Vec<ElasticGroup>,
    positions: IdVec<GroupId, Option<usize>>,
    timetabled: Vec<usize>,
    /// No timetable has a step before this.
    first_step: Time,
    scope: Scope,
    demand: Demand,
    alarms: BinaryHeap<Reverse<(Time, usize)>>,
    /// How many instants have ended with work under way.
    busy_instants: u64,
    /// The group that has a question, while the others in the scope wait to be resized after it.
    paused_at: Option<usize>,
    provisioning: Provisioning,
}

impl Fleet {
    /// `on_use` are groups to lease on demand unless they have an autoscaler.
    pub fn new(
        platform: &Arc<Platform>,
        mut autoscalers: Vec<(GroupId, Box<dyn Autoscaler>)>,
        on_use: impl Iterator<Item = GroupId>,
    ) -> Fleet {
        autoscalers.extend(on_use.map(|group| (group, Box::new(OnDemand::default()) as Box<dyn Autoscaler>)));
        autoscalers.sort_by_key(|entry| entry.0);
        autoscalers.dedup_by_key(|entry| entry.0);
        let groups: Vec<_> = autoscalers
            .into_iter()
            .map(|(id, autoscaler)| ElasticGroup::new(platform, id, autoscaler))
            .collect();
        let position = |id| groups.binary_search_by_key(&id, |group| group.id).ok();
        Fleet {
            positions: platform.groups().ids().map(position).collect(),
            timetabled: (0..groups.len()).filter(|&position| groups[position].is_timetabled()).collect(),
            first_step: Time::ZERO,
            scope: Scope::new(platform.groups().len(), groups.iter().map(|group| group.id).collect()),
            demand: Demand::new(&groups),
            groups,
            alarms: BinaryHeap::new(),
            busy_instants: 0,
            paused_at: None,
            provisioning: Provisioning::default(),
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
        self.positions[id].is_some_and(|position| self.groups[position].checks_again(self.busy_instants))
    }

    pub fn note_stall(&mut self, now: Time) {
        self.provisioning.note_stall(now);
    }

    /// Takes a group into the scope, and brings its clock up to date.
    fn wake(&mut self, position: usize) -> &mut ElasticGroup {
        let group = &mut self.groups[position];
        self.scope.wake(group.id);
        group.move_on(self.scope.now, self.busy_instants);
        group
    }

    fn catch_up(&mut self, cloud: &mut Cloud) {
        self.scope.now = cloud.now();
        while let Some(vm) = cloud.next_changed_for(FLEET) {
            if let Some(position) = self.positions[cloud.platform().group_of(vm)] {
                let changes_room = self.wake(position).update(vm, cloud);
                self.demand.vm_changed(vm, changes_room);
            }
        }
        while let Some(vm) = cloud.next_changed_use() {
            if let Some(position) = self.positions[cloud.platform().group_of(vm)] {
                self.wake(position).counts.doubt(vm);
            }
        }
    }

    /// Takes the steps of timetables that have come. Returns whether there were any.
    pub fn take_steps(&mut self, cloud: &mut Cloud, drivers: &Drivers) -> bool {
        if Duration(self.first_step.nanos()).exceeds(Duration(cloud.now().nanos())) {
            return false;
        }
        self.first_step = Time::NEVER;
        let mut has_stepped = false;
        for next in 0..self.timetabled.len() {
            let position = self.timetabled[next];
            if let Some(step) = self.groups[position].due_step(cloud.now()) {
                self.catch_up(cloud);
                self.wake(position).take_step(step, cloud, drivers);
                has_stepped = true;
            }
            self.first_step = self.first_step.min(self.groups[position].next_timed_check());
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
    pub fn adjust(&mut self, cloud: &mut Cloud, drivers: &mut Drivers) -> bool {
        if self.paused_at.is_none() {
            let others = || drivers.iter().filter(|driver| driver.workload() != Workload::Workflows);
            cloud.terminate_requested(|vm| others().any(|driver| driver.keeps(vm)));
            self.choose_scope(cloud);
            self.survey_demand(cloud, drivers);
        }
        let first = self.paused_at.take().unwrap_or(0);
        let in_scope = self.scope.groups().iter().filter_map(|&id| self.positions[id]);
        for position in in_scope.filter(|&position| position >= first) {
            let group = &mut self.groups[position];
            if !group.resize(cloud, drivers) {
                self.paused_at = Some(position);
                return false;
            }
            // A check may change how far it would grow.
            self.demand.group_changed(position, group);
            let alarm = group.next_alarm(cloud.now());
            if std::mem::replace(&mut group.alarm, alarm) != alarm && alarm < Time::NEVER {
                self.alarms.push(Reverse((alarm, position)));
            }
        }
        self.scope
            .narrow(|id| self.positions[id].is_some_and(|position| self.groups[position].is_restless()));
        true
    }

    fn choose_scope(&mut self, cloud: &mut Cloud) {
        self.catch_up(cloud);
        while let Some(&Reverse((alarm, position))) = self.alarms.peek()
            && alarm <= cloud.now()
        {
            self.alarms.pop();
            self.scope.add(self.groups[position].id);
        }
    }

    fn survey_demand(&mut self, cloud: &Cloud, drivers: &mut Drivers) {
        let mut is_check_due = false;
        for position in self.scope.groups().iter().filter_map(|&id| self.positions[id]) {
            self.demand.group_changed(position, &mut self.groups[position]);
            is_check_due |= self.groups[position].is_check_due(cloud.now());
        }
        self.demand.hear(drivers);
        self.demand.update(is_check_due, &mut self.groups, &mut self.scope, drivers, cloud);
        self.scope.sort();
        self.busy_instants += u64::from(cloud.has_work_under_way());
        let in_scope = self.scope.groups().iter().filter_map(|&id| self.positions[id]);
        for position in in_scope.clone() {
            self.groups[position].move_on(cloud.now(), self.busy_instants);
        }
        self.provisioning.measure(&mut self.groups, in_scope, cloud);
    }

    pub fn report(&self, cloud: &Cloud, outcome: &mut Outcome) {
        if self.is_elastic() {
            self.provisioning.report(cloud, outcome);
            outcome.warnings.extend(self.groups.iter().filter_map(|group| group.warning(cloud.platform())));
        }
    }
}

#[cfg(test)]
mod tests;
