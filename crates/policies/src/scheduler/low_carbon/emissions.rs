//! An estimate of the power that a plan adds, and of what that emits.

use std::collections::BTreeMap;

use cumulo_model::platform::{DatacenterId, GroupId, Node, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Time};
use cumulo_sim::workflow::{Plan, PlanView, Rehearsal};

/// Watts for one VM.
#[derive(Clone, Copy)]
pub(super) struct VmDraw {
    /// For being leased.
    leased: f64,
    /// The same, if nothing else keeps its host awake.
    alone: f64,
    /// More, with all of its cores busy.
    busy: f64,
}

/// On hosts it is the VM's share of the first that is large enough, since the allocation is yet to choose.
pub(super) fn vm_draw(id: GroupId, platform: &Platform) -> Option<VmDraw> {
    let group = &platform.groups()[id];
    if let Some(power) = group.power {
        return Some(VmDraw { leased: power.idle.0, alone: power.idle.0, busy: power.full.0 - power.idle.0 });
    }
    let hosts = group.hosts.unwrap_or(platform.hosts_in(group.datacenter)).iter();
    let host = hosts
        .map(|host| platform.host(host))
        .find(|host| host.cores >= group.cores && host.speed >= group.speed)?;
    host.power.as_ref()?;
    let share = group.size() / host.size();
    let idle = host.watts(0.0);
    let awake = host.sleep().map_or(0.0, |asleep| idle - asleep.0);
    Some(VmDraw { leased: share * awake, alone: awake, busy: share * (host.watts(host.size()) - idle) })
}

/// A constant draw for a while.
struct Block {
    site: DatacenterId,
    watts: f64,
    from: Time,
    to: Time,
}

/// What the platform draws, by VM group and at rest.
pub(super) struct Draws<'a> {
    view: &'a PlanView<'a>,
    groups: IdVec<GroupId, Option<VmDraw>>,
    /// The watts that each datacenter draws until the workflow has ended, wherever and whenever it runs.
    standing: IdVec<DatacenterId, f64>,
}

/// The draws of one plan.
pub(super) struct Profile<'a> {
    draws: &'a Draws<'a>,
    blocks: Vec<Block>,
    finish: Time,
}

impl<'a> Draws<'a> {
    pub fn new(view: &'a PlanView<'a>, counts_idle: bool) -> Draws<'a> {
        let platform = view.platform();
        let groups: IdVec<GroupId, _> = platform.groups().ids().map(|id| vm_draw(id, platform)).collect();
        let mut standing = IdVec::filled(platform.datacenters().len(), 0.0);
        let mut leased: Vec<VmId> = Vec::new();
        if counts_idle {
            for (site, group, _) in platform.host_groups() {
                standing[site] +=
                    f64::from(group.count) * group.sleep().map_or(group.watts(0.0), |asleep| asleep.0);
            }
            leased.extend(platform.vms().iter().filter(|&vm| !view.is_on_demand(vm) && view.is_on_offer(vm)));
            for (id, group) in platform.groups().entries() {
                let min = group.autoscale.as_ref().map_or(0, |autoscale| autoscale.min);
                leased.extend(
                    platform.members(id).iter().take(min as usize).filter(|&vm| view.is_on_demand(vm)),
                );
            }
        }
        // So that its readers can have it, a VM that holds an output stays leased while they wait.
        let homes = view.workflow().datasets.ids().filter_map(|dataset| view.origin(dataset));
        leased.extend(homes.filter_map(|(home, _)| if let Node::Vm(vm) = home { Some(vm) } else { None }));
        leased.sort_unstable();
        leased.dedup();
        // However small their shares are, they keep a whole host awake.
        let mut kept = BTreeMap::<DatacenterId, (f64, f64)>::new();
        for vm in leased {
            let Some(draw) = groups[platform.group_of(vm)] else { continue };
            let (shares, least) = kept.entry(platform.vm(vm).datacenter).or_default();
            *shares += draw.leased;
            *least = draw.alone.max(*least);
        }
        for (site, (shares, least)) in kept {
            standing[site] += shares.max(least);
        }
        Draws { view, groups, standing }
    }

    /// For a plan that has been rehearsed.
    pub fn profile(&'a self, plan: &Plan, rehearsal: &Rehearsal) -> Profile<'a> {
        let platform = self.view.platform();
        let mut blocks = Vec::new();
        let mut leases = BTreeMap::<VmId, Block>::new();
        for assignment in &plan.assignments {
            let vm = assignment.vm;
            let group = platform.vm(vm);
            let Some(draw) = self.groups[platform.group_of(vm)] else { continue };
            let site = group.datacenter;
            let task = &rehearsal.tasks[assignment.task];
            let share =
                (f64::from(self.view.workflow().tasks[assignment.task].cores) / group.cores.cores()).min(1.0);
            blocks.push(Block { site, watts: draw.busy * share, from: task.start, to: task.finish });
            if self.view.is_on_demand(vm) {
                let booting = Time::from_nanos(task.start.nanos().saturating_sub(group.boot.0));
                let from = plan.lease_times.get(&vm).copied().unwrap_or(booting).max(self.view.now());
                let lease =
                    leases.entry(vm).or_insert(Block { site, watts: draw.leased, from, to: task.finish });
                lease.to = lease.to.max(task.finish);
            }
        }
        blocks.extend(leases.into_values());
        Profile { draws: self, blocks, finish: rehearsal.finish }
    }
}

impl Profile<'_> {
    /// What it would emit if all of it came this much later.
    pub fn grams(&self, delay: Duration) -> f64 {
        let view = self.draws.view;
        let grams = |site, watts, from, to| view.platform().datacenters()[site].supply.grams(watts, from, to);
        let own = self
            .blocks
            .iter()
            .map(|block| grams(block.site, block.watts, block.from + delay, block.to + delay));
        let standing = self
            .draws
            .standing
            .entries()
            .map(|(site, &watts)| grams(site, watts, view.now(), self.finish + delay));
        own.chain(standing).sum()
    }
}
