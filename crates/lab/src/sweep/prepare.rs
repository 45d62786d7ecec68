//! Checks every variant before the first run, and gives each the key that its runs are stored under.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use cumulo_formats::scenario::{Document, Resolved};
use cumulo_formats::{Digest, Files};
use cumulo_model::{Origin, Problem, interrupt};
use cumulo_policies::{Fingerprint, Program, Registry};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sha2::{Digest as _, Sha256};

use super::assumptions::Survey;
use super::manifest::Variant;
use super::store::{FORMAT, Key};
use super::{Experiment, Manifest, Provenance, SweepError};
use crate::RunError;

/// More than a main thread has, so that what runs alone also runs in a sweep.
const STACK_SIZE: usize = 16 << 20;

/// How to run a sweep.
#[derive(Clone, Debug, Default)]
pub struct SweepOptions {
    /// The number of threads. By default, one for each core.
    pub jobs: Option<NonZero<usize>>,
    /// Whether to check each run's record against the model's rules.
    pub audit: bool,
    /// The command that makes the sweep, for its manifest.
    pub command: String,
    /// Once this is set, its threads unwind with [`Unwind::Interrupted`](interrupt::Unwind). Finished runs stay stored.
    pub stop: Option<Arc<AtomicBool>>,
}

/// An experiment whose variants have been checked.
pub struct Sweep<'a> {
    /// What it consists of.
    pub manifest: Manifest,
    pub(super) variants: Variants<'a>,
    pub(super) pool: ThreadPool,
}

/// Makes the scenario of any variant. They are made again when needed, since a million would not fit in memory.
pub(super) struct Variants<'a> {
    pub registry: &'a Registry,
    pub audit: bool,
    experiment: Experiment,
    base: Document,
    files: Files,
}

/// What all variants have been found to share.
#[derive(Default)]
struct Common {
    inputs: BTreeMap<PathBuf, Option<Digest>>,
    /// The first variant that resolved, with its scenario's name and seed.
    first: Option<(usize, String, u64)>,
    platforms: Survey,
}

impl<'a> Sweep<'a> {
    /// The program that runs its shards, unless that is the running executable.
    pub fn program(&self) -> Option<&'a Program> {
        self.variants.registry.program.as_ref()
    }

    /// Refuses a path or a value that is wrong, and a sweep of which nothing can run.
    pub fn prepare(
        experiment: Experiment,
        registry: &'a Registry,
        options: SweepOptions,
    ) -> Result<Sweep<'a>, SweepError> {
        let threads = options.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let stop = options.stop;
        let watch = move |_| {
            if let Some(stop) = stop.clone() {
                interrupt::set_check(Some(Box::new(move || stop.load(Ordering::Relaxed))));
            }
        };
        let pool =
            ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).start_handler(watch).build();
        let pool = pool.map_err(|error| SweepError::Threads(error.to_string()))?;
        let variants = Variants::open(experiment, registry, options.audit)?;
        let manifest = pool.install(|| variants.manifest(options.command))?;
        Ok(Sweep { manifest, variants, pool })
    }

    /// The scenario that is varied.
    pub fn document(&self) -> &Document {
        &self.variants.base
    }

    /// The variants that are known not to run with the first seed, each with its cause.
    pub fn infeasible(&self) -> Vec<(usize, Problem)> {
        let all = (0..self.manifest.variants.len()).into_par_iter();
        self.pool
            .install(|| all.filter_map(|variant| Some((variant, self.variants.obstacle(variant)?))).collect())
    }
}

impl<'a> Variants<'a> {
    fn open(experiment: Experiment, registry: &'a Registry, audit: bool) -> Result<Variants<'a>, Problem> {
        let files = Files::with_digests();
        let mut base = experiment.source.open(&files)?;
        for change in &experiment.set {
            base.set(change)?;
        }
        Ok(Variants { registry, audit, experiment, base, files })
    }

    fn document(&self, variant: usize) -> Result<Document, Problem> {
        interrupt::poll();
        let mut document = self.base.clone();
        for change in self.experiment.axes.changes(variant) {
            document.set(change)?;
        }
        Ok(document)
    }

    pub fn resolve(&self, variant: usize) -> Result<(Document, Resolved), Problem> {
        let document = self.document(variant)?;
        let resolved = document.resolve(&self.files)?;
        Ok((document, resolved))
    }

    /// What keeps the variant from running, as far as can be told without running it.
    fn obstacle(&self, variant: usize) -> Option<Problem> {
        let (document, Resolved { scenario, .. }) = match self.resolve(variant) {
            Ok(resolved) => resolved,
            Err(problem) => return Some(problem),
        };
        // A policy that panics here will do so again in its runs, which report it.
        match catch_unwind(AssertUnwindSafe(|| crate::check(&scenario, self.registry))) {
            Ok(Err(RunError::Input(problem))) => Some(document.locate(problem)),
            _ => None,
        }
    }

    /// The hash of all that the variant's scenario says and reads. The outer error is a mistake in its form or
    /// in a policy, and the inner one is why a well-formed scenario does not resolve.
    fn examine(
        &self,
        variant: usize,
        common: &Mutex<Common>,
    ) -> Result<Result<Digest, Box<Problem>>, Box<Problem>> {
        let document = self.document(variant)?;
        let Resolved { scenario, inputs } = match document.resolve(&self.files) {
            Ok(resolved) => resolved,
            Err(problem) => return Ok(document.check_form().map(|()| Err(problem.into()))?),
        };
        if let Ok(Err(problem)) =
            catch_unwind(AssertUnwindSafe(|| crate::check_policies(&scenario, self.registry)))
        {
            return Err(document.locate(problem).into());
        }
        // The name may come from the file's own. The parts are hashed apart, so that none can run into the next.
        let text = document.tree().to_string();
        let mut hasher = Sha256::new_with_prefix(Sha256::digest(&text));
        hash_fingerprints(&text, self.registry, &mut hasher);
        hasher.update(Sha256::digest(&scenario.name));
        for (_, digest) in inputs.iter() {
            hasher.update(digest.expect("these files take digests"));
        }
        let mut common = common.lock().unwrap_or_else(PoisonError::into_inner);
        common.inputs.extend(inputs);
        common.platforms.add(variant, &scenario.platform);
        if common.first.as_ref().is_none_or(|(first, ..)| variant < *first) {
            common.first = Some((variant, scenario.name, scenario.seed));
        }
        Ok(Ok(hasher.finalize().into()))
    }

    /// A value that never resolves, and is itself what the problem points to, is a mistake and not a corner of the grid.
    fn refuse_bad_values(&self, examined: &[Result<Digest, Box<Problem>>]) -> Result<(), Problem> {
        let grid = &self.experiment.axes.grid;
        let levels = |variant| (0..grid.axes.len()).map(move |axis| (axis, grid.position(variant, axis)));
        let in_scenario = |problem: &Problem| match &problem.origin {
            Origin::File(file, _) => *file == self.experiment.source.path,
            _ => false,
        };
        let failed = examined
            .iter()
            .enumerate()
            .filter_map(|(variant, result)| Some((variant, result.as_ref().err()?)));
        let suspects: Vec<_> = failed.filter(|(_, problem)| !in_scenario(problem)).collect();
        let resolved =
            (0..examined.len()).filter(|&variant| !suspects.is_empty() && examined[variant].is_ok());
        let sound: BTreeSet<(usize, usize)> = resolved.flat_map(levels).collect();
        // The user did not write a catalogue's values, and one that a region lacks is such a corner.
        let is_sound =
            |level: (usize, usize)| sound.contains(&level) || self.experiment.axes.is_offered[level.0];
        match suspects.into_iter().find(|&(variant, _)| !levels(variant).all(is_sound)) {
            Some((_, problem)) => Err(Problem::clone(problem)),
            None => Ok(()),
        }
    }

    fn manifest(&self, command: String) -> Result<Manifest, SweepError> {
        let experiment = &self.experiment;
        let common = Mutex::default();
        let all = 0..experiment.axes.grid.size();
        let examine =
            || all.clone().into_par_iter().map(|variant| self.examine(variant, &common)).collect::<Vec<_>>();
        let (executable, examined) = rayon::join(|| program_digest(self.registry), examine);
        let executable = executable?;
        let examined = examined.into_iter().collect::<Result<Vec<_>, _>>().map_err(|problem| *problem)?;
        self.refuse_bad_values(&examined)?;
        if let Some(obstacle) = self.obstacle(0)
            && all.into_par_iter().all(|variant| self.obstacle(variant).is_some())
        {
            return Err(obstacle.into());
        }
        let Common { mut inputs, first, platforms } =
            common.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (_, name, first_seed) = first.expect("a variant without an obstacle has resolved");
        // A scenario from a pipe cannot be read again, and has no file to vouch for.
        if experiment.source.path.is_file() {
            inputs.insert(
                experiment.source.path.clone(),
                self.files.parsed(&experiment.source.path, "", |_| Ok(()))?.1,
            );
        }
        let key = |digest: Digest| {
            Key(Sha256::digest([&executable[..], &digest, &[u8::from(self.audit)]].concat()).into())
        };
        let variant = |examined: Result<Digest, Box<Problem>>| match examined {
            Ok(digest) => Variant::Key(key(digest)),
            Err(problem) => Variant::Infeasible(problem.to_string()),
        };
        let input = |(path, digest): (PathBuf, Option<Digest>)| {
            Some((path.display().to_string(), Key(digest?).into()))
        };
        Ok(Manifest {
            cumulo_sweep_format: FORMAT,
            title: experiment.name.clone().unwrap_or(name),
            description: experiment.description.clone(),
            provenance: Provenance {
                version: env!("CARGO_PKG_VERSION").to_owned(),
                executable_sha256: Key(executable).into(),
                command,
                scenario: experiment.source.path.display().to_string(),
                experiment: experiment.text.clone(),
                inputs_sha256: inputs.into_iter().filter_map(input).collect(),
            },
            first_seed,
            replications: experiment.replications,
            shards: 1,
            set: experiment.settings(),
            grid: experiment.axes.grid.clone(),
            questions: experiment.questions.clone(),
            assumptions: platforms.finish(),
            variants: examined.into_iter().map(variant).collect(),
        })
    }
}

/// The hash of the code that is running, so that whoever edits a policy never gets the old policy's rows.
fn program_digest(registry: &Registry) -> Result<Digest, SweepError> {
    // On Linux this is the running image even if a build has just replaced its file.
    let running = Path::new("/proc/self/exe");
    let path = match &registry.program {
        Some(program) => Ok(program.file.clone()),
        None if running.exists() => Ok(running.to_owned()),
        None => std::env::current_exe(),
    };
    let mut hasher = Sha256::new();
    let hashed = path.and_then(File::open).and_then(|mut file| io::copy(&mut file, &mut hasher));
    hashed.map_err(SweepError::io("read", Path::new("the running program")))?;
    Ok(hasher.finalize().into())
}

/// Adds the policies outside the program that a scenario may use. A name that it only seems to hold costs a run again.
fn hash_fingerprints(scenario: &str, registry: &Registry, hasher: &mut Sha256) {
    for entry in registry.entries().iter().filter(|entry| entry.fingerprint != Fingerprint::Program) {
        let is_default = || Registry::standard().entries().iter().any(|shipped| shipped.name == entry.name);
        if !scenario.to_lowercase().contains(&entry.name.to_lowercase()) && !is_default() {
            continue;
        }
        match &entry.fingerprint {
            Fingerprint::Stated(text) => hasher.update(Sha256::digest(text)),
            // This reaches no result: it only makes a key that no store has.
            _ => hasher.update(RandomState::new().hash_one(entry.name).to_le_bytes()),
        }
    }
}

#[cfg(test)]
mod tests {
    use cumulo_policies::NoParameters;
    use cumulo_sim::workflow::Scheduler;

    use super::*;

    #[derive(Clone)]
    struct Scripted;

    impl Scheduler for Scripted {}

    fn key(scenario: &str, fingerprint: Fingerprint) -> Digest {
        let mut registry = Registry::standard();
        registry.register::<dyn Scheduler, NoParameters>("scripted", "", |_| Ok(Box::new(Scripted)));
        registry.set_fingerprint::<dyn Scheduler>("scripted", fingerprint);
        let mut hasher = Sha256::new();
        hash_fingerprints(scenario, &registry, &mut hasher);
        hasher.finalize().into()
    }

    #[test]
    fn runs_of_an_outside_policy_are_reused_only_while_its_fingerprint_stands() {
        let stated = |text: &str| Fingerprint::Stated(text.to_owned());
        assert_eq!(key("scheduler: scripted", stated("v1")), key("scheduler: scripted", stated("v1")));
        assert_ne!(key("scheduler: scripted", stated("v1")), key("scheduler: scripted", stated("v2")));
        assert_ne!(
            key("scheduler: scripted", Fingerprint::Unknown),
            key("scheduler: scripted", Fingerprint::Unknown)
        );
        assert_eq!(
            key("scheduler: fifo", Fingerprint::Unknown),
            key("scheduler: fifo", Fingerprint::Program)
        );
    }
}
