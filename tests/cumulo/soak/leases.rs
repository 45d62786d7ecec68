//! No VM is leased for a stretch in which no rule keeps it.

use std::collections::BTreeMap;

use cumulo::model::Time;
use cumulo::model::platform::{Node, VmId};
use cumulo::model::timetable::Timetable;
use cumulo::model::units::{Duration, Quantity};
use serde_json::Value;

use super::sense::{Picture, Rule};

/// It judges on-demand and timetabled groups, whose policies are the same whatever the load. What an index, a file
/// system or a hybrid query needs does not show in the record, so those scenarios are left out. So are the
/// schedulers whose rule is to keep idle VMs.
#[derive(Default)]
pub struct NoIdleLease {
    /// Until when each VM has had a reason to be there.
    needed_until: BTreeMap<VmId, Time>,
}

impl NoIdleLease {
    pub fn applies_to(scenario: &Value) -> bool {
        ["index", "mapreduce", "hybrid"].iter().all(|section| scenario[section].is_null())
            && ["dpds", "wa-dpds"].iter().all(|name| scenario["policies"]["scheduler"][name].is_null())
    }
}

fn duration(written: &Value) -> Option<Duration> {
    Duration::parse(written.as_str()?).ok()
}

/// Whether a VM has data that a reader may yet need from it.
fn has_needed_data(picture: &Picture, vm: VmId) -> bool {
    picture.vms[&vm].data.iter().any(|&(workflow, dataset)| {
        let dag = &picture.submissions[workflow].workflow.dag;
        let lacks_it = |reader| {
            let task = (workflow, reader);
            let held =
                picture.vms.iter().find(|(_, on)| on.holds.values().any(|hold| hold.task == Some(task)));
            match picture.plans.get(&task).map(|place| place.0).or(held.map(|(&vm, _)| vm)) {
                Some(own) => !picture.vms[&own].data.contains(&(workflow, dataset)),
                None => picture.has_lost_work || !picture.finished.contains(&task),
            }
        };
        dag.writer(dataset).is_some() && dag.readers(dataset).iter().copied().any(lacks_it)
    })
}

/// Whether a task that is planned for a VM needs it by `until`, or has an input that would be dear to fetch again.
fn has_due_task(picture: &Picture, vm: VmId, until: Time) -> bool {
    let own_store = Node::Store(picture.platform.vm(vm).datacenter);
    picture.plans.iter().filter(|(_, place)| place.0 == vm).any(|(&(workflow, task), &(_, lease_from))| {
        let dag = &picture.submissions[workflow].workflow.dag;
        let is_dear = |&input: &_| match dag.writer(input) {
            Some(writer) => picture.finished.contains(&(workflow, writer)),
            None => picture.stored[&(workflow, input)].iter().any(|&store| store != own_store),
        };
        lease_from < until || picture.is_ready((workflow, task)) || dag.inputs(task).iter().any(is_dear)
    })
}

impl Rule for NoIdleLease {
    fn check(&mut self, picture: &Picture, until: Time) {
        for (id, group) in picture.platform.groups().entries() {
            let Some(autoscale) = &group.autoscale else { continue };
            let parameters = Value::from(autoscale.policy.parameters.clone());
            let members = picture.platform.members(id).iter();
            let leased: Vec<VmId> = members.filter(|vm| picture.vms[vm].leased_at.is_some()).collect();
            let is_busy = |vm: &VmId| {
                let machine = &picture.vms[vm];
                !machine.holds.is_empty()
                    || machine.transfers > 0
                    || !machine.has_booted
                    || has_needed_data(picture, *vm)
            };
            if autoscale.policy.name == "schedule" {
                let step =
                    |step: &Value| (duration(&step["at"]).unwrap(), step["vms"].as_f64().unwrap() as u32);
                let steps = parameters["steps"].as_array().unwrap().iter().map(step).collect();
                let timetable = Timetable { steps, repeat: duration(&parameters["repeat"]) };
                let size = timetable.size_at(picture.now).max(autoscale.min) as usize;
                // A spot VM under notice is left to the provider.
                let spare = leased
                    .iter()
                    .filter(|vm| picture.vms[vm].is_open || !(is_busy(vm) || group.spot.is_some()));
                assert!(spare.count() <= size, "`{}` is over its timetable at {:?}", group.name, picture.now);
            } else if autoscale.policy.name == "on-demand" {
                let linger = duration(&parameters["idle"]).unwrap_or_default();
                let mut unexcused = 0;
                for &vm in &leased {
                    let machine = &picture.vms[&vm];
                    if is_busy(&vm)
                        || !machine.is_open
                        || has_due_task(picture, vm, picture.now.plus_nanos(1))
                    {
                        self.needed_until.insert(vm, until);
                    }
                    let start = machine.leased_at.unwrap();
                    let idle_since = self
                        .needed_until
                        .get(&vm)
                        .copied()
                        .unwrap_or_default()
                        .max(start)
                        .max(machine.last_used);
                    let end = group.billing.paid_until(start, picture.now.max(idle_since + linger));
                    unexcused += u32::from(end < until && !has_due_task(picture, vm, end.plus_nanos(1)));
                }
                assert!(
                    unexcused <= autoscale.min,
                    "`{}` keeps an idle VM after {:?}",
                    group.name,
                    picture.now
                );
            }
        }
    }
}
