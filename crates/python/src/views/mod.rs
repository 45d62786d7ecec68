//! What Python policies see. Each is a copy, so it still answers after its call.

mod controls;
mod hybrid;
mod workflow;

use std::sync::Arc;

use cumulo_model::Time;
use cumulo_model::platform::Platform;
use cumulo_model::scenario::Scenario;
use cumulo_model::tenancy::Tenancy;
use cumulo_model::units::Duration;
use cumulo_sim::elasticity::GroupView;
use cumulo_sim::tenancy::{Cluster, QueryId};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::errors::PolicyError;

pub(crate) use controls::{Controls, VmState};
pub(crate) use hybrid::HybridPlans;
pub(crate) use workflow::{PlanView, ReadyTask, Rehearsal, plan_of};

/// Infinite if it is unlimited.
pub(crate) fn amount(count: u64) -> f64 {
    if count == u64::MAX { f64::INFINITY } else { count as f64 }
}

pub(crate) fn seconds(duration: Duration) -> f64 {
    if duration == Duration::FOREVER { f64::INFINITY } else { duration.seconds() }
}

/// Seconds from the run's start that a policy has given as `what`.
fn time_of(seconds: f64, what: &str) -> PyResult<Time> {
    if seconds >= 0.0 {
        return Ok(Time::ZERO + Duration::from_seconds(seconds));
    }
    Err(PolicyError::new_err(format!("{what} must be seconds from 0 up, not {seconds}")))
}

/// The number of one of `count` things of this kind.
fn checked(number: i64, count: usize, kind: &str) -> PyResult<usize> {
    let found = usize::try_from(number).ok().filter(|&number| number < count);
    found.ok_or_else(|| PyIndexError::new_err(format!("there is no {kind} {number}: there are {count}")))
}

/// What views need of the scenario, which the simulator's own leave to their reader.
pub(crate) struct Names {
    pub platform: Arc<Platform>,
    tenancy: Option<Arc<Tenancy>>,
    vms: PyOnceLock<Py<PyTuple>>,
}

impl Names {
    pub fn new(scenario: &Scenario) -> Names {
        Names {
            platform: scenario.platform.clone(),
            tenancy: scenario.tenancy.clone(),
            vms: PyOnceLock::new(),
        }
    }

    fn vms(&self, py: Python) -> PyResult<Py<PyTuple>> {
        let platform = &self.platform;
        let describe = |vm| {
            let group = platform.vm(vm);
            Vm {
                name: platform.vm_name(vm),
                group: group.name.clone(),
                datacenter: platform.datacenters()[group.datacenter].name.clone(),
                speed: group.speed,
                cores: group.cores.cores(),
                usd_per_hour: group.price.0,
                boot_s: group.boot.seconds(),
            }
        };
        let all = || PyTuple::new(py, platform.vms().iter().map(describe)).map(Bound::unbind);
        Ok(self.vms.get_or_try_init(py, all)?.clone_ref(py))
    }
}

/// A VM's hardware and price.
#[pyclass(frozen, get_all, module = "cumulo")]
#[derive(Debug)]
pub(crate) struct Vm {
    name: String,
    group: String,
    datacenter: String,
    speed: f64,
    cores: f64,
    usd_per_hour: f64,
    boot_s: f64,
}

/// A query that waits. `cpu_s` and `io_bytes` are the means of its class.
#[pyclass(frozen, get_all, module = "cumulo")]
#[derive(Debug)]
pub(crate) struct Query {
    now: f64,
    tenant: String,
    pub name: String,
    arrived_s: f64,
    sla_s: f64,
    memory: u64,
    cores: u32,
    cpu_s: f64,
    io_bytes: u64,
}

impl Query {
    pub fn new(id: QueryId, cluster: &Cluster, names: &Names) -> Query {
        let tenancy = names.tenancy.as_ref().expect("a query has a tenant");
        let query = &cluster.queries[id];
        let mean = cluster.estimate(query);
        Query {
            now: cluster.now.seconds(),
            tenant: tenancy.tenants[query.tenant].name.clone(),
            name: tenancy.classes[query.class].name.clone(),
            arrived_s: query.arrived.seconds(),
            sla_s: seconds(query.sla),
            memory: query.memory.0,
            cores: query.slots,
            cpu_s: mean.cpu.seconds(),
            io_bytes: mean.io.0,
        }
    }
}

/// A VM, or a slice of one, that runs queries.
#[pyclass(frozen, get_all, module = "cumulo")]
#[derive(Debug)]
pub(crate) struct Worker {
    vm: u32,
    up: bool,
    speed: f64,
    slots: u32,
    busy_slots: u32,
    free_memory: f64,
}

impl Worker {
    pub fn all(cluster: &Cluster) -> Vec<Worker> {
        let describe = |worker: &cumulo_sim::tenancy::Worker| Worker {
            vm: worker.vm.0,
            up: worker.up,
            speed: worker.capacity.speed,
            slots: worker.capacity.slots,
            busy_slots: worker.busy_slots,
            free_memory: if amount(worker.capacity.memory.0).is_finite() {
                worker.free_memory.0 as f64
            } else {
                f64::INFINITY
            },
        };
        cluster.workers.iter().map(describe).collect()
    }
}

/// An elastic group, as its autoscaler sees it.
#[pyclass(frozen, get_all, name = "GroupView", module = "cumulo")]
#[derive(Debug)]
pub(crate) struct Group {
    now: f64,
    open: u32,
    booting: u32,
    in_use: u32,
    awaited: u32,
    lacking: u32,
    slots_per_vm: u32,
    held_slots: u64,
    waiting_slots: u64,
    mean_load: f64,
}

impl Group {
    pub fn new(view: &GroupView) -> Group {
        let GroupView {
            now,
            open,
            booting,
            in_use,
            awaited,
            lacking,
            slots_per_vm,
            held_slots,
            waiting_slots,
            mean_load,
        } = *view;
        Group {
            now: now.seconds(),
            open,
            booting,
            in_use,
            awaited,
            lacking,
            slots_per_vm,
            held_slots,
            waiting_slots,
            mean_load,
        }
    }
}

macro_rules! show_fields {
    ($($view:ty),*) => {$(
        #[pymethods]
        impl $view {
            fn __repr__(&self) -> String {
                format!("{self:?}")
            }
        }
    )*};
}

show_fields!(Vm, Query, Worker, Group, Rehearsal);
