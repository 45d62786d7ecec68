//! `cumulo.Autoscaler`, `cumulo.Placement` and `cumulo.Partitioner`.

use cumulo_model::hybrid::{Instance, QueryId};
use cumulo_model::platform::DatacenterId;
use cumulo_model::units::Duration;
use cumulo_model::{Id, IdVec, Problem, Stream, Time};
use cumulo_sim::elasticity::{Autoscaler, GroupView, NextCheck};
use cumulo_sim::hybrid::{Partition, Partitioner};
use cumulo_sim::placement::{Layout, Placement, Request};
use pyo3::prelude::*;

use super::hosted::{Hosted, returned};
use crate::views::{self, amount};

#[derive(Clone, Copy)]
pub(super) struct Periods {
    every: Duration,
    idle: Duration,
}

impl Periods {
    pub fn of(policy: &Bound<PyAny>) -> PyResult<Periods> {
        let (every, idle) = policy.call_method0("_periods")?.extract()?;
        Ok(Periods { every: Duration::from_seconds(every), idle: Duration::from_seconds(idle) })
    }
}

#[derive(Clone)]
pub(super) struct Scaler {
    pub hosted: Hosted,
    pub periods: Periods,
}

impl Autoscaler for Scaler {
    fn target(&mut self, group: &GroupView) -> u32 {
        self.hosted.call(|policy, _| {
            let size = policy.call_method1("target", (views::Group::new(group),))?;
            self.periods = Periods::of(policy)?;
            Ok(returned::<i64>(&size, "target", "a whole number")?.clamp(0, u32::MAX.into()) as u32)
        })
    }

    fn next_check(&self, now: Time) -> NextCheck {
        NextCheck::At(now + self.periods.every)
    }

    fn linger(&self) -> Duration {
        self.periods.idle
    }
}

impl Placement for Hosted {
    fn place(&mut self, request: &Request, _: &mut Stream) -> Option<Layout> {
        let datacenters = request.platform.datacenters().entries();
        let stores: Vec<_> =
            datacenters.map(|(id, site)| (site.name.as_str(), amount(request.room[id].0))).collect();
        // Tasks are numbered through all workflows.
        let mut first_tasks = vec![0];
        for submission in request.submissions {
            first_tasks.push(first_tasks[first_tasks.len() - 1] + submission.workflow.tasks.len());
        }
        let mut datasets = Vec::new();
        for (id, initial) in request.datasets.entries() {
            let readers = request.submissions[initial.submission].workflow.dag.readers(initial.dataset);
            let readers: Vec<usize> =
                readers.iter().map(|task| first_tasks[initial.submission] + task.index()).collect();
            let (workflow, name) = request.names(id);
            let [home, start] = [initial.home, initial.from].map(|store| store.map(|store| store.0));
            datasets.push((workflow, name, initial.size.0, home, start, initial.fixed, readers));
        }
        let allowed = |id| {
            Vec::from_iter(request.room.ids().filter(|&store| request.allows(id, store)).map(|store| store.0))
        };
        let allowed: Vec<Vec<u32>> = request.datasets.ids().map(allowed).collect();
        let homes: Option<Vec<u32>> = self.call(|policy, _| {
            returned(
                &policy.call_method1("_place", (stores, datasets, allowed))?,
                "place",
                "a datacenter for each dataset, or None",
            )
        });
        let homes: IdVec<_, _> = homes?.into_iter().map(DatacenterId).collect();
        Some(Layout { homes, ..Layout::default() })
    }
}

impl Partitioner for Hosted {
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        let public: Vec<u32> = self.call(|policy, _| {
            let public = policy.call_method1("_partition", (views::HybridPlans(instance.clone()),))?;
            returned(&public, "partition", "the numbers of the queries that go public")
        });
        Ok(public.into_iter().map(QueryId).collect())
    }
}
