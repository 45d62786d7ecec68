//! IaaS Cloud Partial Critical Paths, after Abrishami, Naghibzadeh and Epema (2013).

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Problem, Time, interrupt};
use cumulo_sim::workflow::{Plan, Scheduler};

use super::limits::{Aim, ForDeadline, check_size};
use super::planning::{Candidate, Market, Offer, Place, Placing, RentalPlan, Tie, lateness};

/// Its time grows with the tasks times the VMs that it uses, and with the square of the widest join.
const MAX_TASKS: usize = 30_000;

type Edges = IdVec<TaskId, Vec<(TaskId, Duration)>>;

pub(super) fn build(aim: Aim) -> Result<Box<dyn Scheduler>, Problem> {
    Ok(Box::new(ForDeadline { aim, plan }))
}

pub(super) fn plan<'a>(market: &'a Market<'a>, due: Time) -> Result<Plan, Problem> {
    check_size(market.view, "ic-pcp", MAX_TASKS)?;
    let mut planner = Planner::new(market, due);
    let exits = market.least.ids().filter(|&task| market.dag().children(task).is_empty());
    let exits: Vec<_> = exits.map(|task| (task, planner.margins[task].1)).collect();
    // The tasks whose parents are to be planned, the next last. `None` is the workflow's end.
    let mut to_visit = vec![None];
    while let Some(&last) = to_visit.last() {
        interrupt::poll();
        let path = planner.critical_path(last.map_or(&exits, |task| &planner.parents[task]));
        if path.is_empty() {
            to_visit.pop();
        } else if !planner.assign(&path) {
            // No one VM may run them all.
            for task in path.chunks(1) {
                planner.assign(task);
            }
        }
        to_visit.extend(path.into_iter().rev().map(Some));
    }
    Ok(planner.plan.to_plan())
}

struct Planner<'a> {
    market: &'a Market<'a>,
    due: Time,
    plan: RentalPlan<'a>,
    parents: Edges,
    children: Edges,
    margins: IdVec<TaskId, (Time, Duration)>,
    /// Each task's place in the topological order.
    position: IdVec<TaskId, usize>,
    vms: IdVec<TaskId, Option<VmId>>,
    is_on_path: IdVec<TaskId, bool>,
    earliest_finish: IdVec<TaskId, Time>,
    /// How long before `due` each task must start. It counts backwards since it may well be before time 0.
    lead: IdVec<TaskId, i128>,
}

impl<'a> Planner<'a> {
    fn new(market: &'a Market<'a>, due: Time) -> Planner<'a> {
        let count = market.least.len();
        let parents = market.edges();
        let mut children = Edges::filled(count, Vec::new());
        let mut position = IdVec::filled(count, 0);
        for (place, &task) in market.dag().topological_order().iter().enumerate() {
            position[task] = place;
            for &(parent, transfer) in &parents[task] {
                children[parent].push((task, transfer));
            }
        }
        let mut planner = Planner {
            market,
            due,
            plan: RentalPlan::new(market, Placing::Insert),
            parents,
            children,
            margins: market.margins(),
            position,
            vms: IdVec::filled(count, None),
            is_on_path: IdVec::filled(count, false),
            earliest_finish: IdVec::filled(count, Time::ZERO),
            lead: IdVec::filled(count, 0),
        };
        planner.update((0..count).collect(), (0..count).collect());
        planner
    }

    /// Works out the times of the unplanned tasks at these positions again, and of those that they bear on.
    fn update(&mut self, mut forwards: BTreeSet<usize>, mut backwards: BTreeSet<usize>) {
        let order = self.market.dag().topological_order();
        while let Some(task) = forwards.pop_first().map(|position| order[position]) {
            if self.vms[task].is_none() {
                let finish = self.finish_on_best_vm(task);
                if std::mem::replace(&mut self.earliest_finish[task], finish) != finish {
                    forwards.extend(self.children[task].iter().map(|edge| self.position[edge.0]));
                }
            }
        }
        while let Some(task) = backwards.pop_last().map(|position| order[position]) {
            if self.vms[task].is_none() {
                let after =
                    self.children[task].iter().map(|&(child, time)| self.lead[child] + i128::from(time.0));
                let lead = after.fold(self.margins[task].1.0.into(), i128::max)
                    + i128::from(self.market.least[task].0);
                if std::mem::replace(&mut self.lead[task], lead) != lead {
                    backwards.extend(self.parents[task].iter().map(|edge| self.position[edge.0]));
                }
            }
        }
    }

    fn finish_on_best_vm(&self, task: TaskId) -> Time {
        let arrivals = self.parents[task].iter().map(|&(parent, time)| self.earliest_finish[parent] + time);
        arrivals.fold(self.margins[task].0, Time::max) + self.market.least[task]
    }

    /// From these parents back, each time the unplanned one whose data comes last. The first task stands first.
    fn critical_path(&self, parents: &[(TaskId, Duration)]) -> Vec<TaskId> {
        let critical = |parents: &[(TaskId, Duration)]| {
            let unplanned = parents.iter().filter(|edge| self.vms[edge.0].is_none());
            unplanned
                .max_by_key(|&&(task, time)| (self.earliest_finish[task] + time, Reverse(task)))
                .map(|edge| edge.0)
        };
        let mut path =
            Vec::from_iter(std::iter::successors(critical(parents), |&task| critical(&self.parents[task])));
        path.reverse();
        path
    }

    /// The path's tasks, with the unplanned ones that wait for one of them and hold up another, parents first.
    fn with_detours(&self, path: &[TaskId]) -> Vec<TaskId> {
        let order = self.market.dag().topological_order();
        let range = self.position[path[0]]..=self.position[path[path.len() - 1]];
        let reachable = |edges: &Edges| {
            let mut found: BTreeSet<usize> = path.iter().map(|&task| self.position[task]).collect();
            let mut to_visit = path.to_vec();
            while let Some(task) = to_visit.pop() {
                for &(next, _) in &edges[task] {
                    let position = self.position[next];
                    if self.vms[next].is_none() && range.contains(&position) && found.insert(position) {
                        to_visit.push(next);
                    }
                }
            }
            found
        };
        reachable(&self.children)
            .intersection(&reachable(&self.parents))
            .map(|&position| order[position])
            .collect()
    }

    /// Books a path on the VM that is least late and adds least cost. Returns false if none may run it all.
    fn assign(&mut self, path: &[TaskId]) -> bool {
        let tasks = self.with_detours(path);
        let before: Vec<Time> = tasks.iter().map(|&task| self.earliest_finish[task]).collect();
        path.iter().for_each(|&task| self.is_on_path[task] = true);
        let mut candidates = Vec::new();
        let mut best = None;
        for place in self.plan.places() {
            if path.iter().all(|&task| self.plan.may_run(task, place)) {
                let late = self.attempt(&tasks, place, &mut candidates);
                let candidate = candidates[candidates.len() - 1];
                let egress = path.iter().map(|&task| self.market.egress(task, candidate.vm, &self.vms));
                let cost = self.plan.added_cost(place, candidates[0].start, candidate.finish) + egress.sum();
                let rank = self.plan.rank(Offer { place, candidate, cost }, late, Tie::Fresh);
                if best.as_ref().is_none_or(|(known, _)| rank < *known) {
                    best = Some((rank, place));
                }
            }
        }
        if let Some((_, place)) = best {
            self.attempt(&tasks, place, &mut candidates);
        }
        path.iter().for_each(|&task| self.is_on_path[task] = false);
        tasks.iter().zip(before).for_each(|(&task, finish)| self.earliest_finish[task] = finish);
        let Some((_, place)) = best else { return false };
        for (&task, &candidate) in path.iter().zip(&candidates) {
            let egress = self.market.egress(task, candidate.vm, &self.vms);
            let cost = self.plan.added_cost(place, candidate.start, candidate.finish) + egress;
            self.plan.book(task, Offer { place, candidate, cost });
            self.vms[task] = Some(candidate.vm);
            self.earliest_finish[task] = candidate.finish;
            self.lead[task] = i128::from(self.due.nanos()) - i128::from(candidate.start.nanos());
        }
        let neighbours = |edges: &Edges| {
            path.iter().flat_map(|&task| &edges[task]).map(|edge| self.position[edge.0]).collect()
        };
        self.update(neighbours(&self.children), neighbours(&self.parents));
        true
    }

    /// Fills in when the path's tasks would run in a place, and returns by how much the worst would miss its latest
    /// finish. It overwrites the earliest finishes of `tasks`.
    fn attempt(&mut self, tasks: &[TaskId], place: Place, candidates: &mut Vec<Candidate>) -> Duration {
        let vm = self.plan.vm(place);
        let view = self.market.view;
        let mut late = Duration::ZERO;
        candidates.clear();
        for &task in tasks {
            if !self.is_on_path[task] {
                self.earliest_finish[task] = self.finish_on_best_vm(task);
                continue;
            }
            let wait = |&(other, time): &(TaskId, Duration)| {
                if self.is_on_path[other] || self.vms[other] == Some(vm) { Duration::ZERO } else { time }
            };
            let arrivals = self.parents[task].iter().map(|edge| self.earliest_finish[edge.0] + wait(edge));
            let free = candidates
                .last()
                .map_or(Time::ZERO, |last: &Candidate| last.finish.max(last.start.plus_nanos(1)));
            let ready = arrivals.fold(self.market.ready_without_parents(task, vm).max(free), Time::max);
            let delivery = view.delivery_time(task, vm);
            let candidate = self.plan.fit(task, place, ready, delivery);
            let others = self.children[task].iter().filter(|edge| !self.is_on_path[edge.0]);
            let lead = others
                .map(|edge| self.lead[edge.0] + i128::from(wait(edge).0))
                .fold(delivery.0.into(), i128::max);
            let lead = Duration(lead.try_into().unwrap_or(u64::MAX));
            // Without a deadline the sum stops at the clock's end, and nothing is late.
            late = late.max(lateness(view.now(), candidate.finish + lead, self.due));
            self.earliest_finish[task] = candidate.finish;
            candidates.push(candidate);
        }
        late
    }
}
