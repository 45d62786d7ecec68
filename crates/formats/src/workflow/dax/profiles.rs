//! The profiles that say what a job needs. They stand on the job, or on its executable.

use std::collections::BTreeMap;

use crate::workflow::draft::Demand;
use crate::workflow::source::{Parsed, WorkflowText};

/// A profile whose unit Pegasus or HTCondor defines. Other keys are the author's own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Profile {
    Runtime,
    Cores,
    Memory,
    RequestCpus,
    RequestMemory,
}

const KEYS: [(&str, &str, Profile); 5] = [
    ("pegasus", "runtime", Profile::Runtime),
    ("pegasus", "cores", Profile::Cores),
    ("pegasus", "memory", Profile::Memory),
    ("condor", "request_cpus", Profile::RequestCpus),
    ("condor", "request_memory", Profile::RequestMemory),
];

impl Profile {
    pub fn named(namespace: &str, key: &str) -> Option<Profile> {
        let found = KEYS
            .iter()
            .find(|known| known.0.eq_ignore_ascii_case(namespace) && known.1.eq_ignore_ascii_case(key));
        found.map(|known| known.2)
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Profile::Memory | Profile::RequestMemory)
    }

    /// The value in seconds, cores or bytes.
    pub fn value(self, source: WorkflowText, at: usize, text: &str) -> Parsed<f64> {
        const MEGA: usize = 2;
        let kilo = match self {
            Profile::Memory => 1000.0,
            Profile::RequestMemory => 1024.0,
            _ => return source.number(at, text),
        };
        let upper = text.trim().to_uppercase();
        let number = upper.trim_end_matches(char::is_alphabetic);
        let power = match &upper[number.len()..] {
            "" => Some(MEGA),
            unit => ["K", "M", "G", "T"]
                .iter()
                .position(|&prefix| unit.trim_end_matches('B') == prefix)
                .map(|at| at + 1),
        };
        match (source.number(at, number), power) {
            (Ok(number), Some(power)) => Ok((0..power).fold(number, |bytes, _| bytes * kilo)),
            _ => {
                let help =
                    "write megabytes, or a number with `K`, `M`, `G` or `T`, or set `enforce_memory: false`";
                Err(source.problem(at, format!("`{}` is not an amount of memory", text.trim()), help))
            }
        }
    }
}

/// The value of each [`Profile`] that is given.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Profiles([Option<f64>; KEYS.len()]);

impl Profiles {
    /// The first value that is given counts.
    pub fn give(&mut self, profile: Profile, value: f64) {
        self.0[profile as usize].get_or_insert(value);
    }

    /// These values, and those of `others` that they lack.
    pub fn or(self, others: Profiles) -> Profiles {
        Profiles(std::array::from_fn(|at| self.0[at].or(others.0[at])))
    }

    pub fn disagree(self, others: Profiles) -> bool {
        self.or(others) != others.or(self)
    }

    /// HTCondor's keys come first, since Pegasus only fills them in from its own.
    pub fn demand(self) -> Demand {
        let get = |profile: Profile| self.0[profile as usize];
        Demand {
            runtime: get(Profile::Runtime),
            cores: get(Profile::RequestCpus).or(get(Profile::Cores)),
            memory: get(Profile::RequestMemory).or(get(Profile::Memory)),
        }
    }
}

/// What a job runs: a namespace, a name and a version.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Transformation {
    pub namespace: String,
    pub name: String,
    pub version: String,
}

/// The profiles of the executables that have any.
#[derive(Default)]
pub(super) struct Executables(BTreeMap<Transformation, Profiles>);

impl Executables {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds an executable. Returns false if it contradicts another entry of the same transformation.
    pub fn add(&mut self, transformation: Transformation, profiles: Profiles) -> bool {
        let known = self.0.entry(transformation).or_default();
        let agrees = !known.disagree(profiles);
        *known = known.or(profiles);
        agrees
    }

    pub fn of(&self, job: &Transformation) -> Profiles {
        self.0.get(job).copied().unwrap_or_default()
    }
}
