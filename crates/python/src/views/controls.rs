//! What a scheduler can do when it hears news: a copy of the VMs' states, and a list of orders.

use cumulo_model::platform::{GroupId, VmId};
use cumulo_model::units::Duration;
use cumulo_model::{Id, Time};
use cumulo_sim::workflow as sim;
use pyo3::prelude::*;

use super::checked;
use crate::errors::PolicyError;

/// A VM's lease and work.
#[pyclass(frozen, get_all, module = "cumulo")]
#[derive(Clone, Debug)]
pub(crate) struct VmState {
    leased_at: Option<f64>,
    booting_until: Option<f64>,
    open: bool,
    idle: bool,
    free_slots: u32,
    paid_until: f64,
    busy_until: f64,
}

enum Order {
    Keep(VmId),
    Release(VmId),
    Terminate(VmId),
    Reject(String),
    Abort(String),
    Wake(Time),
}

/// Its orders take effect when the method that got it returns.
#[pyclass(module = "cumulo")]
pub(crate) struct Controls {
    #[pyo3(get)]
    now: f64,
    clock: Time,
    vms: Vec<VmState>,
    /// Each group's name and boot, and the VMs that can be leased, the first last.
    spare: Vec<(String, Duration, Vec<VmId>)>,
    /// There are none once the call has returned.
    orders: Option<Vec<Order>>,
}

impl Controls {
    pub fn new(controls: &sim::Controls) -> Controls {
        let platform = controls.platform();
        let state = |vm| {
            let state = controls.vm(vm);
            VmState {
                leased_at: state.leased_at.map(Time::seconds),
                booting_until: state.booting_until.map(Time::seconds),
                open: state.is_open,
                idle: state.is_idle,
                free_slots: state.free.slots,
                paid_until: state.paid_until.seconds(),
                busy_until: state.busy_until.seconds(),
            }
        };
        let spare = |id: GroupId| {
            let mut vms: Vec<VmId> = controls.spare_vms(id).collect();
            vms.reverse();
            (platform.groups()[id].name.clone(), platform.groups()[id].boot, vms)
        };
        Controls {
            now: controls.now().seconds(),
            clock: controls.now(),
            vms: platform.vms().iter().map(state).collect(),
            spare: platform.groups().ids().map(spare).collect(),
            orders: Some(Vec::new()),
        }
    }

    pub fn carry_out(&mut self, controls: &mut sim::Controls) -> PyResult<()> {
        let find = |name: &str, controls: &sim::Controls| {
            let is_named = |&id: &_| controls.submission(id).is_some_and(|workflow| workflow.name == name);
            let found = controls.workflows().find(is_named);
            found.ok_or_else(|| PolicyError::new_err(format!("no workflow named {name:?} is under way")))
        };
        for order in self.orders.take().unwrap_or_default() {
            match order {
                Order::Keep(vm) => drop(controls.keep(vm)),
                Order::Release(vm) => controls.release(vm),
                Order::Terminate(vm) => controls.terminate(vm),
                Order::Reject(name) => controls.reject(find(&name, controls)?),
                Order::Abort(name) => controls.abort(find(&name, controls)?),
                Order::Wake(time) => controls.wake_at(time),
            }
        }
        Ok(())
    }

    fn order(&mut self, order: Order) -> PyResult<()> {
        let spent = || PolicyError::new_err("these controls are from a call that has returned");
        self.orders.as_mut().ok_or_else(spent)?.push(order);
        Ok(())
    }

    fn id(&self, vm: i64) -> PyResult<VmId> {
        checked(vm, self.vms.len(), "VM").map(VmId::new)
    }
}

#[pymethods]
impl Controls {
    /// A VM as it was when the call began, but for any lease since.
    fn vm(&self, vm: i64) -> PyResult<VmState> {
        Ok(self.vms[self.id(vm)?.index()].clone())
    }

    /// Leases a VM of an on-demand group and keeps it until it is released. Returns it, or None if none is left.
    fn lease(&mut self, group: &str) -> PyResult<Option<u32>> {
        let unknown = || PolicyError::new_err(format!("there is no VM group named {group:?}"));
        let (_, boot, spare) = self.spare.iter_mut().find(|entry| entry.0 == group).ok_or_else(unknown)?;
        let Some(vm) = spare.pop() else { return Ok(None) };
        let booted = (self.clock + *boot).seconds();
        let state = &mut self.vms[vm.index()];
        state.leased_at = Some(self.now);
        state.booting_until = Some(booted);
        state.busy_until = booted;
        self.order(Order::Keep(vm))?;
        Ok(Some(vm.0))
    }

    /// Leaves a VM to its group, which ends the lease once it is idle and what has been paid for runs out.
    fn release(&mut self, vm: i64) -> PyResult<()> {
        self.order(Order::Release(self.id(vm)?))
    }

    /// Ends an on-demand VM's lease now. Its tasks start again, as after a crash.
    fn terminate(&mut self, vm: i64) -> PyResult<()> {
        self.order(Order::Terminate(self.id(vm)?))
    }

    /// Turns a workflow away. If a task of it has begun, it is aborted.
    fn reject(&mut self, workflow: String) -> PyResult<()> {
        self.order(Order::Reject(workflow))
    }

    /// Stops a workflow's tasks and transfers for good.
    fn abort(&mut self, workflow: String) -> PyResult<()> {
        self.order(Order::Abort(workflow))
    }

    /// Asks for `on_wake` at a time, in seconds from the run's start.
    fn wake_at(&mut self, time: f64) -> PyResult<()> {
        self.order(Order::Wake(super::time_of(time, "a time to wake at")?))
    }

    fn __repr__(&self) -> String {
        format!("<Controls at {} s>", self.now)
    }
}
