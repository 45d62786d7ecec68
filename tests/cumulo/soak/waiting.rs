//! No ready task waits on a VM that other work holds while an idle one would end it sooner.

use cumulo::model::Time;
use cumulo::model::platform::{Node, VmId};
use cumulo::model::units::{Bytes, Duration};
use serde_json::Value;

use super::sense::{Picture, Rule, TaskKey};

/// Where an estimate is open to choice, it takes the earliest end on the task's own VM and the latest on the other.
pub struct NoNeedlessWait;

impl NoNeedlessWait {
    /// Isolation and MapReduce hold memory and slots for times that the record does not give.
    pub fn applies_to(scenario: &Value) -> bool {
        let scheduler = &scenario["policies"]["scheduler"];
        let minds_the_bill =
            ["deadline", "budget-heft", "ic-pcp", "prolis", "pso", "moheft", "spss", "low-carbon"];
        minds_the_bill.iter().all(|&name| scheduler[name].is_null() && scheduler != name)
            && scenario["policies"]["isolation"].is_null()
    }
}

/// When a task could start on its VM, if other work is among what it waits for there.
fn held_up_until(picture: &Picture, (workflow, task): TaskKey, vm: VmId) -> Option<Time> {
    let holds = &picture.vms[&vm].holds;
    let group = picture.platform.vm(vm);
    let asked = &picture.submissions[workflow].workflow.tasks[task];
    let fits_at = |time: Option<Time>| {
        let left = holds.values().filter(|hold| time.is_none_or(|time| hold.end > time));
        left.clone().map(|hold| hold.claim.slots).sum::<u32>() + asked.cores <= group.slots
            && left.map(|hold| hold.claim.memory).sum::<Bytes>() + asked.memory <= group.memory
    };
    if fits_at(None) || holds.values().all(|hold| hold.task.is_some_and(|other| other.0 == workflow)) {
        return None;
    }
    holds
        .values()
        .map(|hold| hold.end)
        .filter(|&end| fits_at(Some(end)))
        .min()
        .map(|end| end.max(picture.now))
}

/// When a task would end on an idle VM, if it may run there.
fn end_on(picture: &Picture, (workflow, task): TaskKey, vm: VmId) -> Option<Time> {
    let graph = &picture.submissions[workflow].workflow;
    let asked = &graph.tasks[task];
    let group = picture.platform.vm(vm);
    if asked.cores > group.slots
        || asked.memory > group.memory
        || asked.vms.is_some_and(|vms| !vms.contains(vm))
        || !graph.whereabouts.lets_run(task, group.datacenter, &graph.dag)
    {
        return None;
    }
    let mut longest_fetch = Duration::ZERO;
    for &input in graph.dag.inputs(task) {
        let on_vms = picture.vms.iter().filter(|(_, on)| on.data.contains(&(workflow, input)));
        let in_stores = picture.stored.get(&(workflow, input)).into_iter().flatten().copied();
        for source in on_vms.map(|(&vm, _)| Node::Vm(vm)).chain(in_stores) {
            let moving = picture.platform.transfer_time(source, Node::Vm(vm), graph.datasets[input].size)?;
            longest_fetch = longest_fetch.max(moving);
        }
    }
    Some(picture.now + longest_fetch + picture.runtime((workflow, task), vm)?)
}

impl Rule for NoNeedlessWait {
    fn check(&mut self, picture: &Picture, _: Time) {
        if picture.has_lost_work {
            return;
        }
        let ready: Vec<_> = picture.plans.iter().filter(|&(&task, _)| picture.is_ready(task)).collect();
        let is_idle = |vm: &VmId| {
            let machine = &picture.vms[vm];
            machine.is_open && machine.holds.is_empty() && ready.iter().all(|(_, place)| place.0 != *vm)
        };
        for &(&task, &(own, _)) in &ready {
            let graph = &picture.submissions[task.0].workflow;
            let files = graph.dag.inputs(task.1).iter().chain(graph.dag.outputs(task.1));
            let is_bound = files.into_iter().any(|&file| graph.datasets[file].fixed);
            let Some(start) = held_up_until(picture, task, own) else { continue };
            let end = start + picture.runtime(task, own).unwrap();
            for vm in picture.platform.vms().iter().filter(is_idle) {
                let is_near = picture.platform.vm(vm).datacenter == picture.platform.vm(own).datacenter;
                // A microsecond is more than the two estimates can differ by in rounding.
                let is_sooner = end_on(picture, task, vm).is_some_and(|sooner| sooner.plus_nanos(1000) < end);
                assert!(
                    !is_sooner || (is_bound && !is_near),
                    "{task:?} waits for {own:?} at {:?}, though {vm:?} is idle",
                    picture.now
                );
            }
        }
    }
}
