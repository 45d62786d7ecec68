//! Checks that a run is sensible, and not only legal. They follow the record and the plans, one instant at a time.

use std::collections::{BTreeMap, BTreeSet};

use cumulo::model::Time;
use cumulo::model::platform::{Node, Platform, VmId};
use cumulo::model::scenario::Scenario;
use cumulo::model::units::Duration;
use cumulo::model::workflow::{DatasetId, Submission, TaskId};
use cumulo::sim::record::{Ending, Entry, Event, Labels, Observer, Owner, Planned, VmChange};
use cumulo::sim::{Claim, HoldId, TransferId, Workload};

/// A workflow's position, and one of its tasks or datasets.
pub type TaskKey = (usize, TaskId);
type DataKey = (usize, DatasetId);

pub struct Hold {
    pub task: Option<TaskKey>,
    pub claim: Claim,
    /// The earliest that any estimate has it end.
    pub end: Time,
    has_worked: bool,
}

#[derive(Default)]
pub struct Machine {
    pub leased_at: Option<Time>,
    pub has_booted: bool,
    /// When work or a transfer last ended on it, even one that took no time.
    pub last_used: Time,
    pub is_open: bool,
    pub holds: BTreeMap<HoldId, Hold>,
    pub transfers: usize,
    /// What it has written or fetched under this lease.
    pub data: BTreeSet<DataKey>,
}

/// The cloud as its record shows it.
pub struct Picture<'a> {
    pub platform: &'a Platform,
    pub submissions: Vec<Submission>,
    pub now: Time,
    pub vms: BTreeMap<VmId, Machine>,
    /// Each waiting task's VM, and from when it needs that.
    pub plans: BTreeMap<TaskKey, (VmId, Time)>,
    pub finished: BTreeSet<TaskKey>,
    /// The stores that each dataset has been put in.
    pub stored: BTreeMap<DataKey, BTreeSet<Node>>,
    /// Whether any work has been undone, after which the record does not show what is ready.
    pub has_lost_work: bool,
    holds: BTreeMap<HoldId, VmId>,
    transfers: BTreeMap<TransferId, (Option<DataKey>, [Node; 2])>,
}

fn task_of(owner: Owner) -> Option<TaskKey> {
    (owner.workload == Workload::Workflows).then_some((owner.tag.id as usize, TaskId(owner.tag.part)))
}

fn data_of(owner: Owner) -> Option<DataKey> {
    task_of(owner).map(|(workflow, part)| (workflow, DatasetId(part.0)))
}

impl<'a> Picture<'a> {
    fn new(scenario: &'a Scenario) -> Picture<'a> {
        Picture {
            platform: &scenario.platform,
            submissions: scenario
                .workflows
                .iter()
                .flat_map(|spec| spec.submissions(&scenario.platform, scenario.seed).unwrap())
                .collect(),
            now: Time::ZERO,
            vms: scenario.platform.vms().iter().map(|vm| (vm, Machine::default())).collect(),
            plans: BTreeMap::new(),
            finished: BTreeSet::new(),
            stored: BTreeMap::new(),
            has_lost_work: false,
            holds: BTreeMap::new(),
            transfers: BTreeMap::new(),
        }
    }

    pub fn is_ready(&self, (workflow, task): TaskKey) -> bool {
        let Submission { workflow: graph, start, .. } = &self.submissions[workflow];
        *start + graph.tasks[task].release <= self.now
            && graph.dag.parents(task).iter().all(|&parent| self.finished.contains(&(workflow, parent)))
    }

    /// How long a task should take on a VM that it has to itself.
    pub fn runtime(&self, (workflow, id): TaskKey, vm: VmId) -> Option<Duration> {
        let Submission { workflow, overhead, .. } = &self.submissions[workflow];
        let task = &workflow.tasks[id];
        let group = self.platform.vm(vm);
        let runtime = match &task.runtimes {
            Some(times) => times.iter().find(|time| time.0 == self.platform.group_of(vm))?.1,
            None => task.runtime / group.speed,
        };
        let files = workflow.dag.inputs(id).iter().chain(workflow.dag.outputs(id));
        let on_disk: Duration = files.map(|&file| workflow.datasets[file].size / group.disk_bandwidth).sum();
        Some((runtime + *overhead) * (f64::from(task.cores) / group.cores.cores()).max(1.0) + on_disk)
    }

    fn machine(&mut self, vm: VmId) -> &mut Machine {
        self.vms.get_mut(&vm).unwrap()
    }

    fn read(&mut self, event: Event) {
        let now = self.now;
        match event {
            Event::Held { hold, owner, vm, claim } => {
                self.holds.insert(hold, vm);
                self.machine(vm)
                    .holds
                    .insert(hold, Hold { task: task_of(owner), claim, end: now, has_worked: false });
            }
            Event::WorkBegan { hold, work, .. } => {
                let vm = self.holds[&hold];
                let task = self.vms[&vm].holds[&hold].task;
                let length = task.map_or(work.compute, |task| self.runtime(task, vm).unwrap());
                let state = self.machine(vm).holds.get_mut(&hold).unwrap();
                if !state.has_worked {
                    state.end = now + length;
                }
            }
            Event::WorkEnded { hold } => {
                self.machine(self.holds[&hold]).holds.get_mut(&hold).unwrap().has_worked = true;
            }
            Event::Released { hold, ending } => self.release(hold, ending),
            Event::TransferBegan { transfer, owner, from, to, .. } => {
                self.transfers.insert(transfer, (data_of(owner), [from, to]));
                self.count_transfer([from, to], 1);
            }
            Event::TransferEnded { transfer, ending, .. } => {
                let (data, ends) = self.transfers.remove(&transfer).unwrap();
                self.count_transfer(ends, -1);
                if let (Node::Vm(vm), Ending::Done) = (ends[1], ending) {
                    self.machine(vm).data.extend(data);
                }
            }
            Event::Stored { owner, datacenter, .. } => {
                if let Some(data) = data_of(owner) {
                    self.stored.entry(data).or_default().insert(Node::Store(datacenter));
                }
            }
            Event::Vm { vm, change } => self.change(vm, change),
            Event::Setback => self.has_lost_work = true,
            _ => {}
        }
    }

    fn release(&mut self, hold: HoldId, ending: Ending) {
        let vm = self.holds.remove(&hold).unwrap();
        let state = self.machine(vm).holds.remove(&hold).unwrap();
        self.machine(vm).last_used = self.now;
        self.has_lost_work |= ending == Ending::Lost;
        if let Some((workflow, task)) = state.task.filter(|_| state.has_worked && ending == Ending::Done) {
            self.finished.insert((workflow, task));
            let outputs = self.submissions[workflow].workflow.dag.outputs(task).to_vec();
            self.machine(vm).data.extend(outputs.into_iter().map(|output| (workflow, output)));
        }
    }

    fn count_transfer(&mut self, ends: [Node; 2], change: isize) {
        for end in ends {
            if let Node::Vm(vm) = end {
                let transfers = &mut self.machine(vm).transfers;
                *transfers = transfers.wrapping_add_signed(change);
                self.machine(vm).last_used = self.now;
            }
        }
    }

    fn change(&mut self, vm: VmId, change: VmChange) {
        let now = self.now;
        let machine = self.machine(vm);
        match change {
            VmChange::Leased => machine.leased_at = Some(now),
            VmChange::Opened => machine.has_booted = true,
            VmChange::Crashed => machine.data.clear(),
            VmChange::Released => {
                *machine = Machine { transfers: machine.transfers, ..Machine::default() };
            }
            VmChange::Closing => {}
            VmChange::Slowed(_) => return,
        }
        machine.is_open = change == VmChange::Opened;
    }
}

/// A rule about how the cloud stands from the end of one instant until the next.
pub trait Rule {
    fn check(&mut self, picture: &Picture, until: Time);
}

/// Panics when a rule is broken.
pub struct Sense<'a> {
    picture: Picture<'a>,
    rules: Vec<Box<dyn Rule>>,
}

impl<'a> Sense<'a> {
    pub fn new(scenario: &'a Scenario, rules: Vec<Box<dyn Rule>>) -> Sense<'a> {
        Sense { picture: Picture::new(scenario), rules }
    }

    fn move_to(&mut self, time: Time) {
        if time > self.picture.now {
            for rule in self.rules.iter_mut() {
                rule.check(&self.picture, time);
            }
            self.picture.now = time;
        }
    }
}

impl Observer for Sense<'_> {
    fn observe(&mut self, entry: &Entry, _: &dyn Labels) {
        self.move_to(entry.time);
        self.picture.read(entry.event);
    }

    fn observe_plan(&mut self, change: &Planned) {
        self.move_to(change.time);
        let task = task_of(change.owner).unwrap();
        match change.place {
            Some(place) => self.picture.plans.insert(task, place),
            None => self.picture.plans.remove(&task),
        };
    }
}
