//! What a scheduler sees.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cumulo_model::platform::{Node, Platform, VmId};
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::{Submission, TaskId};
use cumulo_model::{Id, Time};
use cumulo_sim::workflow::{self as sim, Assignment, Plan, PlanSnapshot};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::{Names, checked, seconds, time_of};
use crate::errors::{PolicyError, detached};

/// A task whose parents have finished.
#[pyclass(frozen, module = "cumulo")]
pub(crate) struct ReadyTask {
    #[pyo3(get)]
    now: f64,
    #[pyo3(get)]
    workflow: String,
    #[pyo3(get)]
    id: u32,
    #[pyo3(get)]
    name: String,
    #[pyo3(get)]
    cores: u32,
    #[pyo3(get)]
    ready_s: f64,
    /// When its workflow is due, if it has a deadline.
    #[pyo3(get)]
    deadline: Option<f64>,
    /// Its workflow's, with 0 first.
    #[pyo3(get)]
    priority: u32,
    #[pyo3(get)]
    vms: Py<PyTuple>,
    /// The run time and the fetch time on each VM.
    times: Vec<[f64; 2]>,
}

fn due(terms: sim::Terms) -> Option<f64> {
    terms.deadline.map(|_| terms.due().seconds())
}

impl ReadyTask {
    pub fn new(py: Python, task: &sim::ReadyTask, names: &Names) -> PyResult<ReadyTask> {
        let submission = task.submission();
        let times = |vm| {
            let runtime = if task.may_run_on(vm) { task.runtime(vm) } else { Duration::FOREVER };
            [seconds(runtime), seconds(task.fetch_time(vm))]
        };
        Ok(ReadyTask {
            now: task.now().seconds(),
            workflow: submission.name.clone(),
            id: task.id().0,
            name: submission.workflow.dag.task_names()[task.id()].to_owned(),
            cores: submission.workflow.tasks[task.id()].cores,
            deadline: due(task.terms()),
            priority: task.terms().priority,
            ready_s: task.ready_since().seconds(),
            vms: names.vms(py)?,
            times: task.platform().vms().iter().map(times).collect(),
        })
    }
}

#[pymethods]
impl ReadyTask {
    /// The seconds that it would take on a VM that it has to itself, or infinity if it may not run there.
    fn runtime(&self, vm: i64) -> PyResult<f64> {
        Ok(self.times[checked(vm, self.times.len(), "VM")?][0])
    }

    /// The seconds that its slowest input would take to reach a VM, with the route to itself.
    fn fetch_time(&self, vm: i64) -> PyResult<f64> {
        Ok(self.times[checked(vm, self.times.len(), "VM")?][1])
    }

    fn __repr__(&self) -> String {
        format!("<ReadyTask {:?} of {:?} at {} s>", self.name, self.workflow, self.now)
    }
}

/// How a plan fared in a simulation of it.
#[pyclass(frozen, get_all, module = "cumulo")]
#[derive(Debug)]
pub(crate) struct Rehearsal {
    finish_s: f64,
    cost_usd: f64,
}

/// `(task, vm)` pairs as a plan, of which nobody has said when it should end, or a `cumulo.Plan`.
pub(crate) fn plan_of(pairs: &Bound<PyAny>) -> PyResult<Plan> {
    let malformed = |part: &Bound<PyAny>| {
        PolicyError::new_err(format!("a plan is made of (task, vm) pairs of numbers, not {part:?}"))
    };
    let mut assignments = Vec::new();
    for pair in pairs.try_iter().map_err(|_| malformed(pairs))? {
        let pair = pair?;
        let [task, vm] = pair.extract().map_err(|_| malformed(&pair))?;
        assignments.push(Assignment { task: TaskId(task), vm: VmId(vm) });
    }
    let mut plan = Plan::new(assignments, Time::NEVER);
    if let Some(lease_times) = pairs.getattr_opt("lease_times")? {
        for (vm, time) in lease_times.extract::<BTreeMap<u32, f64>>()? {
            plan.lease_times.insert(VmId(vm), time_of(time, "a lease time")?);
        }
        plan.cost = pairs.getattr("cost_usd")?.extract::<Option<f64>>()?.map(Money);
    }
    Ok(plan)
}

/// A workflow to plan. When it is planned again, this holds only the tasks that have yet to start.
#[pyclass(frozen, module = "cumulo")]
pub(crate) struct PlanView {
    #[pyo3(get)]
    now: f64,
    /// When it is due, if it has a deadline.
    #[pyo3(get)]
    deadline: Option<f64>,
    #[pyo3(get)]
    budget_usd: Option<f64>,
    #[pyo3(get)]
    priority: u32,
    /// The whole workflow's yardsticks.
    #[pyo3(get)]
    fastest_s: f64,
    #[pyo3(get)]
    cheapest_usd: f64,
    /// The tasks' names.
    #[pyo3(get)]
    tasks: Py<PyTuple>,
    /// Each task's parents.
    #[pyo3(get)]
    parents: Py<PyTuple>,
    /// Each task's children.
    #[pyo3(get)]
    children: Py<PyTuple>,
    #[pyo3(get)]
    vms: Py<PyTuple>,
    /// Seconds by task and VM, infinite where the task may not run or the VM is not on offer.
    #[pyo3(get)]
    runtimes: Py<PyArray2<f64>>,
    submission: Submission,
    platform: Arc<Platform>,
    vm_ready: OnceLock<Vec<f64>>,
    snapshot: Mutex<PlanSnapshot>,
}

impl PlanView {
    pub fn new(py: Python, snapshot: PlanSnapshot, names: &Names) -> PyResult<PlanView> {
        let view = snapshot.view();
        let submission = view.submission().clone();
        let dag = &submission.workflow.dag;
        let tasks = &submission.workflow.tasks;
        let mut runtimes = Array2::from_elem((tasks.len(), view.platform().vms().len()), f64::INFINITY);
        let mut parents = Vec::new();
        let mut children = Vec::new();
        for task in tasks.ids() {
            for &vm in view.eligible(task) {
                runtimes[(task.index(), vm.index())] =
                    seconds(view.runtime(task, view.platform().group_of(vm)));
            }
            parents.push(PyTuple::new(py, dag.parents(task).iter().map(|parent| parent.0))?);
            children.push(PyTuple::new(py, dag.children(task).iter().map(|child| child.0))?);
        }
        Ok(PlanView {
            now: view.now().seconds(),
            deadline: due(view.terms()),
            budget_usd: view.terms().budget.map(|budget| budget.0),
            priority: view.terms().priority,
            fastest_s: seconds(view.terms().fastest),
            cheapest_usd: view.terms().cheapest.0,
            tasks: PyTuple::new(py, dag.task_names().iter())?.unbind(),
            parents: PyTuple::new(py, parents)?.unbind(),
            children: PyTuple::new(py, children)?.unbind(),
            vms: names.vms(py)?,
            runtimes: runtimes.into_pyarray(py).unbind(),
            submission,
            platform: names.platform.clone(),
            vm_ready: OnceLock::new(),
            snapshot: Mutex::new(snapshot),
        })
    }

    fn vm(&self, vm: i64) -> PyResult<VmId> {
        checked(vm, self.platform.vms().len(), "VM").map(VmId::new)
    }

    /// Call it without the GIL, which a rehearsal that has the snapshot may be waiting for.
    fn with_view<T>(&self, read: impl FnOnce(&sim::PlanView) -> T) -> T {
        read(&self.snapshot.lock().unwrap_or_else(PoisonError::into_inner).view())
    }
}

#[pymethods]
impl PlanView {
    /// Its name.
    #[getter]
    fn workflow(&self) -> &str {
        &self.submission.name
    }

    /// When it was submitted or, in a later plan, now.
    #[getter]
    fn start(&self) -> f64 {
        self.submission.start.seconds()
    }

    /// The seconds that the slowest dataset from a parent to its child takes between two VMs, with the route to itself.
    fn transfer_time(&self, parent: i64, child: i64, from_vm: i64, to_vm: i64) -> PyResult<f64> {
        let workflow = &self.submission.workflow;
        let parent = TaskId::new(checked(parent, workflow.tasks.len(), "task")?);
        let child = TaskId::new(checked(child, workflow.tasks.len(), "task")?);
        let from = Node::Vm(self.vm(from_vm)?);
        let to = Node::Vm(self.vm(to_vm)?);
        let mut slowest = Duration::ZERO;
        for &input in
            workflow.dag.inputs(child).iter().filter(|&&input| workflow.dag.writer(input) == Some(parent))
        {
            let time = self.platform.transfer_time(from, to, workflow.datasets[input].size);
            slowest = slowest.max(time.unwrap_or(Duration::FOREVER));
        }
        Ok(seconds(slowest))
    }

    /// From when a VM has a slot that no running work, other plan or timetable takes.
    fn vm_ready(&self, py: Python, vm: i64) -> PyResult<f64> {
        let vm = self.vm(vm)?;
        if let Some(all) = self.vm_ready.get() {
            return Ok(all[vm.index()]);
        }
        let ready = |view: &sim::PlanView| {
            self.platform.vms().iter().map(|vm| seconds(Duration(view.vm_ready(vm).nanos()))).collect()
        };
        let all = detached(py, || Ok(self.with_view(ready)))?;
        Ok(self.vm_ready.get_or_init(|| all)[vm.index()])
    }

    /// Simulates `(task, vm)` pairs, under contention but without noise or faults.
    fn rehearse(&self, plan: &Bound<PyAny>) -> PyResult<Rehearsal> {
        let py = plan.py();
        let plan = plan_of(plan)?;
        let rehearsal =
            detached(py, || self.with_view(|view| view.rehearse(&plan)).map_err(PolicyError::new_err))?;
        Ok(Rehearsal { finish_s: rehearsal.finish.seconds(), cost_usd: rehearsal.cost.0 })
    }

    fn __repr__(&self) -> String {
        format!("<PlanView of {:?} at {} s>", self.submission.name, self.now)
    }
}
