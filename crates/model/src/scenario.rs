//! Everything that a run needs but its seed.

use std::sync::Arc;

use crate::PolicyChoice;
use crate::faults::{Fault, Recovery};
use crate::hybrid::Hybrid;
use crate::index::Index;
use crate::load::Load;
use crate::mapreduce::MapReduce;
use crate::placement::DataOptions;
use crate::platform::{Migration, Platform};
use crate::tenancy::{Isolation, Tenancy};
use crate::units::Duration;
use crate::workflow::WorkflowSpec;

/// Who keeps a dataset that has been fetched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cache {
    /// Each reader fetches its own copy.
    None,
    /// A VM fetches a dataset once.
    #[default]
    Vm,
    /// As `Vm`, and a dataset crosses into a datacenter once: other VMs there get it from the first.
    Datacenter,
}

/// The policies that a scenario chooses.
#[derive(Clone, Debug)]
pub struct Policies {
    /// Gives workflow tasks their VMs.
    pub scheduler: PolicyChoice,
    /// Gives datasets their stores.
    pub placement: PolicyChoice,
    /// Who keeps fetched datasets.
    pub cache: Cache,
    /// Gives tenants' queries their workers.
    pub dispatcher: PolicyChoice,
    /// How tenants share a database.
    pub isolation: Isolation,
    /// Splits a hybrid workload.
    pub partitioner: PolicyChoice,
    /// Gives MapReduce jobs their slots.
    pub job_scheduler: PolicyChoice,
    /// Gives VMs their hosts.
    pub allocation: PolicyChoice,
    /// Moves VMs between hosts.
    pub consolidation: PolicyChoice,
}

impl Default for Policies {
    fn default() -> Policies {
        Policies {
            scheduler: PolicyChoice::named("heft"),
            placement: PolicyChoice::named("local"),
            cache: Cache::default(),
            dispatcher: PolicyChoice::named("least-loaded"),
            isolation: Isolation::default(),
            partitioner: PolicyChoice::named("exact"),
            job_scheduler: PolicyChoice::named("fifo"),
            allocation: PolicyChoice::named("first-fit"),
            consolidation: PolicyChoice::named("none"),
        }
    }
}

/// A scenario with its names resolved and its files read. Nothing in it has been drawn yet, so one
/// value serves every seed.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The title of its reports.
    pub name: String,
    /// The seed of a run that is given no other.
    pub seed: u64,
    /// The hardware.
    pub platform: Arc<Platform>,
    /// Whether that is the built-in one, since a file came without a scenario.
    pub has_built_in_platform: bool,
    /// The workflows.
    pub workflows: Vec<WorkflowSpec>,
    /// Settings for the datasets of all workflows together.
    pub data: DataOptions,
    /// The tenants and their queries.
    pub tenancy: Option<Arc<Tenancy>>,
    /// The workload to split between a private and a public cloud.
    pub hybrid: Option<Arc<Hybrid>>,
    /// The MapReduce cluster and its jobs.
    pub mapreduce: Option<Arc<MapReduce>>,
    /// The distributed index and its queries.
    pub index: Option<Arc<Index>>,
    /// What VMs ask of their cores beside any work.
    pub loads: Vec<Load>,
    /// The live migrations that it lists.
    pub migrations: Vec<Migration>,
    /// What goes wrong.
    pub faults: Vec<Fault>,
    /// How workflow tasks recover.
    pub recovery: Recovery,
    /// The chosen policies.
    pub policies: Policies,
    /// How long the real run took, if the only work is one file that records it.
    pub recorded_makespan: Option<Duration>,
    /// From a calibration: the factor by which the makespan may be off, either way.
    pub interval_factor: Option<f64>,
    /// What the readers noticed. Every run repeats these.
    pub warnings: Vec<String>,
}

impl Scenario {
    /// A scenario without work, and with every default.
    pub fn new(name: &str, platform: Arc<Platform>) -> Scenario {
        Scenario {
            name: name.to_owned(),
            seed: 1,
            platform,
            has_built_in_platform: false,
            workflows: Vec::new(),
            data: DataOptions::default(),
            tenancy: None,
            hybrid: None,
            mapreduce: None,
            index: None,
            loads: Vec::new(),
            migrations: Vec::new(),
            faults: Vec::new(),
            recovery: Recovery::default(),
            policies: Policies::default(),
            recorded_makespan: None,
            interval_factor: None,
            warnings: Vec::new(),
        }
    }
}
