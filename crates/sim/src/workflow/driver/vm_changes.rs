//! Which workflows must look again when a VM comes or goes, and what is left to do once an instant's work is dealt.

use cumulo_model::platform::VmId;

use super::WorkflowDriver;
use super::workflows::LiveWorkflow;
use crate::{Cloud, Leasing};

impl WorkflowDriver {
    pub(super) fn vm_opened(&mut self, vm: VmId, cloud: &mut Cloud) {
        for waiter in self.shared.vms.take_awaiting_boot(vm) {
            // A task is listed once for each time that it has found the VM closed.
            if !self.workflows[waiter.workflow].state.tasks[waiter.task].fetching {
                self.context(waiter.workflow, cloud).fetch_inputs(waiter.task, vm);
            }
        }
        if self.shared.can_lose_vms {
            self.vm_came(vm, cloud);
        }
    }

    /// Under a timetable, which VM of a group opens or closes is not what a plan expected.
    fn vm_came(&mut self, vm: VmId, cloud: &mut Cloud) {
        let is_timetabled = cloud.leasing_of(vm) == Leasing::Timetabled;
        let is_news = |id: &u32| {
            let state = &self.workflows[*id].state;
            state.is_planned
                && (is_timetabled || state.plan.unknown_to_plan.contains(&vm))
                && self.may_yet_use(*id, vm)
        };
        let affected = self.shared.under_way.iter().copied().filter(is_news).collect();
        self.call_for_recovery(affected, cloud);
    }

    fn may_yet_use(&self, workflow: u32, vm: VmId) -> bool {
        let prepared = &self.workflows[workflow].prepared;
        // Those listed last mostly run last.
        let mut tasks = self.workflows[workflow].state.tasks.iter().zip(prepared.eligible.iter()).rev();
        prepared.can_use(vm) && tasks.any(|(task, eligible)| task.is_waiting() && eligible.contains(vm))
    }

    /// A VM has crashed, or takes no more work.
    pub(super) fn vm_left(&mut self, vm: VmId, cloud: &mut Cloud) {
        self.shared.steering.kept.remove(&vm);
        let is_timetabled = cloud.leasing_of(vm) == Leasing::Timetabled;
        let may_free_confined = self.shared.confines && cloud.vm(vm).is_faulty();
        let mut affected = self.shared.vms.stakeholders(vm);
        for &id in &self.shared.under_way {
            let is_planned = self.workflows[id].state.is_planned;
            if is_planned {
                let LiveWorkflow { prepared, state } = &mut self.workflows[id];
                state.plan.unknown_to_plan.insert(vm);
                state.plan.crashes += u32::from(cloud.vm(vm).is_faulty() && prepared.can_use(vm));
            }
            if (may_free_confined || (is_planned && is_timetabled)) && self.may_yet_use(id, vm) {
                affected.push(id);
            }
        }
        self.call_for_recovery(affected, cloud);
    }

    /// An idle VM's lease has ended. If it can be had again on demand, the tasks planned for it wait for that.
    pub(super) fn vm_released(&mut self, vm: VmId, cloud: &mut Cloud) {
        if cloud.leasing_of(vm) != Leasing::OnDemand {
            return self.vm_left(vm, cloud);
        }
        for waiter in Vec::from_iter(self.shared.calendar.tasks_on(vm)) {
            let mut workflow = self.context(waiter.workflow, cloud);
            if workflow.state.tasks[waiter.task].fetching {
                workflow.withdraw_fetches(waiter.task, vm);
                workflow.fetch_when_open(waiter.task, vm);
            }
        }
    }

    fn call_for_recovery(&mut self, workflows: Vec<u32>, cloud: &mut Cloud) {
        for id in workflows {
            self.context(id, cloud).call_for_recovery();
        }
    }

    /// Relieves tasks that are held up. Once none is, leases the VMs that plans need and saves the data on those
    /// that close. Returns whether there is more to dispatch.
    pub(super) fn review_vms(&mut self, cloud: &mut Cloud) -> bool {
        self.shared.follow_vms(cloud);
        if self.shared.has_other_work && !self.shared.vms.to_review().is_empty() && self.relieve(cloud) {
            return true;
        }
        for position in 0..self.shared.vms.to_review().len() {
            let vm = self.shared.vms.to_review()[position];
            if cloud.leasing_of(vm) != Leasing::Always {
                self.review_lease(vm, cloud);
            }
        }
        self.shared.vms.end_review();
        for (id, dataset) in self.shared.vms.take_to_save() {
            if self.workflows.is_alive(id) {
                self.context(id, cloud).save(dataset);
            }
        }
        !self.shared.to_recover.is_empty() || cloud.is_busy_now()
    }

    /// No notification tells of an outage that strikes a VM without a lease, or of its end.
    fn review_lease(&mut self, vm: VmId, cloud: &mut Cloud) {
        let is_faulty = cloud.vm(vm).is_faulty();
        let was_faulty = self.shared.vms.was_faulty(vm);
        self.shared.vms.set_faulty(vm, is_faulty);
        if cloud.vm(vm).is_leased() {
            return;
        }
        if is_faulty {
            self.call_for_recovery(self.shared.vms.stakeholders(vm), cloud);
        } else if self.shared.vms.has_due_tasks(vm) {
            cloud.request_vm(vm);
        } else if was_faulty && cloud.leasing_of(vm) != Leasing::Scaled {
            // One more VM to be had is no news to a plan that has left another like it unleased.
            let is_spare = |other: VmId| {
                let state = cloud.vm(other);
                other != vm && !state.is_leased() && !state.is_faulty() && !self.shared.vms.was_faulty(other)
            };
            if !cloud.platform().members(cloud.platform().group_of(vm)).iter().any(is_spare) {
                self.vm_came(vm, cloud);
            }
        }
    }
}
