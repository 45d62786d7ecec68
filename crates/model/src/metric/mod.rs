//! The table of metrics: each one's name, unit, direction and help.

/// Defines a static for each row, and `ALL`. Rows are grouped by [`Scope`], and a row's comment is its help.
macro_rules! metrics {
    (@loss) => { super::Loss::Unrelated };
    (@loss $($loss:tt)+) => { super::Loss::$($loss)+ };
    ($($scope:ident {$(
        $(#[doc = $help:literal])+
        $id:ident: $name:literal, $label:literal, $unit:ident, $better:ident $(, $loss:ident $({$($field:tt)+})?)?;
    )+})+) => {
        $($(
            $(#[doc = $help])+
            pub static $id: super::Metric = super::Metric {
                name: $name,
                label: $label,
                unit: super::Unit::$unit,
                better: super::Better::$better,
                loss: metrics!(@loss $($loss $({$($field)+})?)?),
                scope: super::Scope::$scope,
                help: concat!($($help),+).trim_ascii_start(),
            };
        )+)+

        pub(super) static ALL: &[&super::Metric] = &[$($(&$id),+),+];
    };
}

pub mod cloud;
pub mod hosts;
pub mod hybrid;
pub mod index;
pub mod mapreduce;
pub mod tenants;
pub mod workflows;

mod meaning;
#[cfg(test)]
mod tests;
mod unit;
mod unlisted;

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use meaning::{Meaning, Queries};
pub use unit::{JOULES, Unit};

/// The direction in which a metric improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    /// Less is better.
    Lower,
    /// More is better.
    Higher,
    /// It describes the workload or what a policy did, so no value wins.
    Neither,
}

/// How a metric treats queries that were never completed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// It is read without regard to them.
    Unrelated,
    /// It leaves them out, so it is shown with their share.
    Omitted {
        /// The share that may be lost while an upper bound on the metric still holds. A lost query takes for
        /// ever, so for a time this is what its percentile leaves out.
        allowed: f64,
    },
    /// Each of them raises it, so a goal that holds it down has accounted for them.
    Counted,
}

/// Whose work a metric measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The run's, or one workload's as a whole.
    Run,
    /// All workflows', or those of one entry as `workflow.OWNER.deadlines_met_share`.
    Workflow,
    /// All tenants', or one owner's as `tenant.OWNER.latency_p99_s`.
    Tenant,
    /// All MapReduce jobs', or those of one size as `mapreduce.OWNER.job_time_mean_s`.
    JobSize,
    /// The index's, which counts its own losses.
    Index,
}

/// A number that runs report.
#[derive(Debug, PartialEq)]
pub struct Metric {
    /// Its name in files, which ends in its unit: `wan_bytes`.
    pub name: &'static str,
    /// Its name in sentences: "WAN traffic".
    pub label: &'static str,
    /// What it is counted in.
    pub unit: Unit,
    /// The direction in which it improves.
    pub better: Better,
    /// How it treats lost queries.
    pub loss: Loss,
    /// Whose work it measures.
    pub scope: Scope,
    /// Its definition.
    pub help: &'static str,
}

const WORKFLOW: &str = "workflow.";
const TENANT: &str = "tenant.";
const MAPREDUCE: &str = "mapreduce.";

impl Metric {
    /// Its name for one workflow entry, tenant or size of job. A metric whose scope has no owners has only its own name.
    pub fn name_for(&self, owner: Option<&str>) -> Cow<'static, str> {
        match (self.scope, owner) {
            (Scope::Workflow, Some(owner)) => [WORKFLOW, owner, ".", self.name].concat().into(),
            (Scope::Tenant, Some(owner)) => [TENANT, owner, ".", self.name].concat().into(),
            (Scope::JobSize, Some(owner)) => self.name.replacen('.', &format!(".{owner}."), 1).into(),
            _ => self.name.into(),
        }
    }

    /// Its label for one workflow entry, tenant or size of job.
    pub fn label_for(&self, owner: Option<&str>) -> String {
        match (self.scope, owner) {
            (Scope::Workflow, Some(owner)) => format!("{} of {owner}", self.label),
            (Scope::Tenant, Some(owner)) => format!("tenant {owner} {}", self.label),
            (Scope::JobSize, Some(owner)) => self.label.replacen(' ', &format!(" {owner} "), 1),
            _ => self.label.to_owned(),
        }
    }
}

/// Every metric of the table.
pub fn all() -> impl Iterator<Item = &'static Metric> {
    [cloud::ALL, hosts::ALL, workflows::ALL, tenants::ALL, hybrid::ALL, mapreduce::ALL, index::ALL]
        .into_iter()
        .flatten()
        .copied()
}

/// The metric that a name stands for, and the owner that the name holds.
pub fn lookup(name: &str) -> Option<(&'static Metric, Option<&str>)> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Metric>> =
        LazyLock::new(|| all().map(|metric| (metric.name, metric)).collect());
    if let Some(metric) = BY_NAME.get(name) {
        return Some((metric, None));
    }
    for (prefix, scope) in [(WORKFLOW, Scope::Workflow), (TENANT, Scope::Tenant)] {
        if let Some(rest) = name.strip_prefix(prefix) {
            // Both the owner's name and the metric's may hold dots.
            return rest.rmatch_indices('.').find_map(|(dot, _)| {
                let metric = BY_NAME.get(&rest[dot + 1..]).filter(|metric| metric.scope == scope)?;
                Some((*metric, Some(&rest[..dot])))
            });
        }
    }
    let (size, own_name) = name.strip_prefix(MAPREDUCE)?.split_once('.')?;
    let metric = BY_NAME.get([MAPREDUCE, own_name].concat().as_str())?;
    (metric.scope == Scope::JobSize).then_some((metric, Some(size)))
}
