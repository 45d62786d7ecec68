//! The further stores that hold a workflow's datasets, and the datacenters that they may not leave.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Dag, DatasetId, TaskId};
use crate::platform::DatacenterId;

/// Datacenters, ascending.
pub type Sites = Arc<[DatacenterId]>;

/// Where a dataset may ever be stored, cached or read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Residency {
    /// In any datacenter, whatever it is derived from.
    Anywhere,
    /// In these.
    Within(Sites),
}

/// Both maps are empty in most workflows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Whereabouts {
    /// For a dataset whose `at` lists several stores, those after the first.
    pub replicas: BTreeMap<DatasetId, Vec<DatacenterId>>,
    /// The residency of each dataset that has one, stated or inherited.
    pub residency: BTreeMap<DatasetId, Sites>,
}

/// A task that uses two datasets which have no datacenter in common, or none that its others allow.
pub(super) struct Clash {
    pub task: TaskId,
    pub datasets: [DatasetId; 2],
}

impl Whereabouts {
    /// The stores that hold a dataset beside its `at`.
    pub fn replicas_of(&self, dataset: DatasetId) -> &[DatacenterId] {
        self.replicas.get(&dataset).map_or(&[], Vec::as_slice)
    }

    /// Whether a dataset's residency lets it be in a datacenter.
    #[inline]
    pub fn allows(&self, dataset: DatasetId, site: DatacenterId) -> bool {
        self.residency.get(&dataset).is_none_or(|sites| sites.contains(&site))
    }

    /// Whether all that a task reads and writes may be in a datacenter.
    pub fn lets_run(&self, task: TaskId, site: DatacenterId, dag: &Dag) -> bool {
        self.residency.is_empty()
            || dag.inputs(task).iter().chain(dag.outputs(task)).all(|&dataset| self.allows(dataset, site))
    }

    /// Gives each dataset its `stated` residency, or else the intersection of those of its writer's inputs.
    pub(super) fn inherit(
        &mut self,
        stated: &BTreeMap<DatasetId, Residency>,
        dag: &Dag,
    ) -> Result<(), Clash> {
        for (&dataset, residency) in stated {
            if let Residency::Within(sites) = residency {
                self.residency.insert(dataset, sites.clone());
            }
        }
        if self.residency.is_empty() {
            return Ok(());
        }
        for &task in dag.topological_order() {
            let inherited = self.common(task, dag.inputs(task))?;
            self.common(task, &[dag.inputs(task), dag.outputs(task)].concat())?;
            let heirs = dag.outputs(task).iter().filter(|output| !stated.contains_key(output));
            self.residency.extend(heirs.filter_map(|&output| Some((output, inherited.clone()?))));
        }
        Ok(())
    }

    /// The datacenters that all of these datasets may be in, if any of them is restricted.
    fn common(&self, task: TaskId, datasets: &[DatasetId]) -> Result<Option<Sites>, Clash> {
        let mut restricted =
            datasets.iter().filter_map(|&dataset| Some((dataset, self.residency.get(&dataset)?)));
        let all = restricted.clone();
        let Some((mut narrowest, first)) = restricted.next() else { return Ok(None) };
        let mut common = first.clone();
        for (dataset, sites) in restricted {
            let left: Sites = common.iter().copied().filter(|site| sites.contains(site)).collect();
            if left.is_empty() {
                let apart = all.clone().find(|other| other.1.iter().all(|site| !sites.contains(site)));
                return Err(Clash { task, datasets: [apart.map_or(narrowest, |other| other.0), dataset] });
            }
            if left.len() < common.len() {
                narrowest = dataset;
                common = left;
            }
        }
        Ok(Some(common))
    }
}
