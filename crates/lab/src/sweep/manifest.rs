//! `manifest.json`: what a sweep consists of, and how to make it again.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use cumulo_model::Problem;
use serde::{Deserialize, Serialize};

use super::store::{self, FORMAT, Key};
use super::{Assumptions, Grid, Questions, Setting, SweepError};

const FILE: &str = "manifest.json";

/// The most runs in a sweep. Their results must fit in memory.
pub(super) const MAX_RUNS: usize = 10_000_000;

/// What became of a variant when it was checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Variant {
    /// Its runs are stored under this key.
    Key(Key),
    /// It cannot run, for this reason.
    Infeasible(String),
}

/// How the runs were made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The release of Cumulo.
    pub version: String,
    /// The SHA-256 of the executable.
    pub executable_sha256: String,
    /// The command that makes the sweep.
    pub command: String,
    /// The scenario's file.
    pub scenario: String,
    /// The text of the experiment's file, if there is one.
    pub experiment: Option<String>,
    /// The SHA-256 of each file that was read, unpacked.
    pub inputs_sha256: BTreeMap<String, String>,
}

/// A sweep, apart from its results. A field that a later release adds must have a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub(super) cumulo_sweep_format: u8,
    /// The report's title.
    pub title: String,
    /// What the experiment is about, perhaps empty.
    pub description: String,
    /// How the runs were made.
    pub provenance: Provenance,
    /// The seed of each variant's first run. The others count up from it.
    pub first_seed: u64,
    /// The runs of each variant.
    pub replications: usize,
    /// The number of shards that the runs were last dealt to.
    pub shards: usize,
    /// The overrides of every variant.
    pub set: Vec<Setting>,
    /// What is varied.
    pub grid: Grid,
    /// What is asked.
    pub questions: Questions,
    /// The platforms of the variants.
    #[serde(default)]
    pub assumptions: Assumptions,
    pub(super) variants: Vec<Variant>,
}

/// The one field that every release's manifest has.
#[derive(Deserialize)]
struct Stamp {
    cumulo_sweep_format: u8,
}

impl Manifest {
    /// How many runs there are. They are numbered by variant, then by seed.
    pub fn runs(&self) -> usize {
        self.variants.len() * self.replications
    }

    /// The seed of a run.
    pub fn seed(&self, run: usize) -> u64 {
        self.first_seed.wrapping_add((run % self.replications) as u64)
    }

    /// The key of a run's variant, unless that is infeasible.
    pub(super) fn key(&self, run: usize) -> Option<&Key> {
        match &self.variants[run / self.replications] {
            Variant::Key(key) => Some(key),
            Variant::Infeasible(_) => None,
        }
    }

    /// A look-up from a stored key and seed to the runs that have them. Equal variants share their key.
    pub(super) fn index(&self) -> impl Fn(&Key, u64) -> Vec<usize> {
        let mut variants: BTreeMap<Key, Vec<usize>> = BTreeMap::new();
        for (position, variant) in self.variants.iter().enumerate() {
            if let Variant::Key(key) = variant {
                variants.entry(*key).or_default().push(position);
            }
        }
        move |key, seed| {
            let replication = seed.wrapping_sub(self.first_seed);
            match variants.get(key) {
                Some(found) if replication < self.replications as u64 => {
                    found.iter().map(|variant| variant * self.replications + replication as usize).collect()
                }
                _ => Vec::new(),
            }
        }
    }

    /// The manifest of a sweep's folder.
    pub fn load(folder: &Path) -> Result<Manifest, SweepError> {
        let path = folder.join(FILE);
        let Some(bytes) = read_ours(&path)? else {
            let problem = Problem::new(format!("{} holds no sweep: it has no {FILE}", folder.display()));
            return Err(problem.help("give the folder that `cumulo sweep` had as --out").into());
        };
        let damaged = |cause: String| {
            Problem::in_file(&path, None, format!("the manifest is damaged: {cause}"))
                .help("run the sweep's command again; it keeps the stored runs")
        };
        let manifest: Manifest =
            serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
        if manifest.is_consistent() { Ok(manifest) } else { Err(damaged("its parts disagree".into()).into()) }
    }

    /// Refuses a folder without any run, whose report would replace the tables with empty ones.
    pub fn require_runs(folder: &Path) -> Result<(), SweepError> {
        if !store::files(folder)?.is_empty() {
            return Ok(());
        }
        let message = format!("{} holds no runs: its folder `store` is missing or empty", folder.display());
        Err(Problem::new(message).help(format!("copy `store` along with {FILE}, or run the sweep")).into())
    }

    fn is_consistent(&self) -> bool {
        let axes = &self.grid.axes;
        axes.iter().all(|axis| axis.numbers.as_ref().is_none_or(|numbers| numbers.len() == axis.levels.len()))
            && self.grid.size() == self.variants.len()
            && (1..=MAX_RUNS).contains(&self.variants.len().saturating_mul(self.replications))
            && self.shards > 0
            && self.questions.fit(&self.grid)
    }

    /// Saves the manifest before the runs, unless the folder has a report, which keeps its own until it is replaced.
    pub fn save_unless_reported(&self, folder: &Path) -> Result<(), SweepError> {
        if folder.join("runs.csv").exists() { Ok(()) } else { self.save(folder) }
    }

    /// Saves the manifest whole. Shards may do so at once, since they all save the same bytes.
    pub fn save(&self, folder: &Path) -> Result<(), SweepError> {
        let path = folder.join(FILE);
        let text = serde_json::to_string_pretty(self).expect("every key is text") + "\n";
        if read_ours(&path)?.is_some_and(|old| old == text.as_bytes()) {
            return Ok(());
        }
        let save = || -> io::Result<()> {
            let mut aside = store::new_file(folder, ".manifest")?;
            io::Write::write_all(&mut aside, text.as_bytes())?;
            aside.as_file().sync_all()?;
            aside.persist(&path)?;
            Ok(())
        };
        save().map_err(SweepError::io("write", &path))
    }
}

/// The file's bytes if it exists. Refuses one that is not a manifest of this or an earlier release.
fn read_ours(path: &Path) -> Result<Option<Vec<u8>>, SweepError> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        read => read.map_err(SweepError::io("read", path))?,
    };
    match serde_json::from_slice(&bytes) {
        Ok(Stamp { cumulo_sweep_format: ..=FORMAT }) => Ok(Some(bytes)),
        Ok(Stamp { cumulo_sweep_format }) => Err(store::too_new(path, cumulo_sweep_format).into()),
        Err(_) => Err(Problem::in_file(path, None, "this is not a manifest of Cumulo's, or it is damaged")
            .help("move the file away and run the sweep again, or choose another folder")
            .into()),
    }
}
