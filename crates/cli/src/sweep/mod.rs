//! `cumulo sweep`, `cumulo compare` and `cumulo report`.

mod progress;
mod slurm;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use cumulo_lab::sweep::{
    Arguments, Backlog, Experiment, Manifest, Results, Shard, Sweep, SweepError, SweepOptions,
};
use cumulo_policies::Registry;
use cumulo_report::{SweepFolder, SweepReport};

use crate::failure::{Failure, UNFINISHED};
use crate::input::note_built_in_platform;
use crate::{shell, terminal};
use slurm::SlurmArgs;

const SWEEP_EXAMPLES: &str = "\
Examples:
  cumulo sweep experiment.yaml --out results
  cumulo sweep experiment.yaml --out results --shard 0/4
  cumulo sweep experiment.yaml --out results --slurm --shards 100 --throttle 20 -- --time=30 --cpus-per-task=8";

const COMPARE_EXAMPLES: &str = "\
Examples:
  cumulo compare scenario.yaml --vary policies.scheduler=heft,fifo --replications 30
  cumulo compare scenario.yaml --vary 'platform.links.0.bandwidth=10 MB/s,1 GB/s' --out results";

impl From<SweepError> for Failure {
    fn from(error: SweepError) -> Failure {
        match error {
            SweepError::Input(problem) => Failure::Input(problem),
            other => Failure::Other(other.to_string()),
        }
    }
}

#[derive(Args)]
struct Running {
    /// The number of runs at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Check each run's record against the rules of the model
    #[arg(long)]
    audit: bool,
}

impl Running {
    /// `words` are the arguments that decide the results, but for those of this struct.
    fn prepare<'a>(
        &self,
        experiment: Experiment,
        registry: &'a Registry,
        words: &[&str],
    ) -> Result<Sweep<'a>, Failure> {
        let mut words = [&["cumulo"], words].concat();
        if self.audit {
            words.push("--audit");
        }
        let command = shell::line(words.iter());
        let jobs = self.jobs.and_then(|jobs| NonZero::new(jobs.into()));
        let sweep = Sweep::prepare(
            experiment,
            registry,
            SweepOptions { jobs, audit: self.audit, command, stop: None },
        )?;
        note_built_in_platform(sweep.document(), Path::new(&sweep.manifest.provenance.scenario));
        Ok(sweep)
    }
}

/// Make the runs of an experiment that a folder lacks, then write its tables and report
#[derive(Args)]
#[command(after_help = SWEEP_EXAMPLES)]
pub(crate) struct SweepArgs {
    /// The experiment's file
    experiment: PathBuf,
    /// The folder for the runs, tables and report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    running: Running,
    /// Make only shard I of N, counting from 0; `cumulo report` then joins the shards
    #[arg(long, value_name = "I/N", conflicts_with = "slurm")]
    shard: Option<Shard>,
    #[command(flatten)]
    slurm: SlurmArgs,
}

/// Saves the manifest. Tables that belong to another go first, so that the two never stand side by side.
fn save_manifest(manifest: &Manifest, path: &Path, folder: &SweepFolder) -> Result<(), Failure> {
    if let Ok(mut earlier) = Manifest::load(path) {
        earlier.shards = manifest.shards;
        if earlier != *manifest {
            folder.clear()?;
        }
    }
    Ok(manifest.save(path)?)
}

/// Makes all the runs that the folder lacks here, and publishes them.
fn run_whole(sweep: Sweep, path: &Path, folder: Option<&SweepFolder>) -> Result<ExitCode, Failure> {
    sweep.manifest.save_unless_reported(path)?;
    progress::run(&sweep, path, &progress::begin(&sweep, path, Shard::WHOLE)?)?;
    publish(sweep.manifest, path, folder)
}

/// Readies the folder for runs that shards will make, and which outdate its tables.
fn begin_shards(sweep: &Sweep, path: &Path, folder: &SweepFolder, shard: Shard) -> Result<Backlog, Failure> {
    save_manifest(&sweep.manifest, path, folder)?;
    let backlog = progress::begin(sweep, path, shard)?;
    if !backlog.runs.is_empty() {
        folder.clear()?;
    }
    Ok(backlog)
}

impl SweepArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let words = ["sweep", &self.experiment.to_string_lossy(), "--out", "DIR"];
        let mut sweep = self.running.prepare(Experiment::load(&self.experiment)?, registry, &words)?;
        let folder = SweepFolder::open_for(&sweep.manifest, &self.out)?;
        if self.slurm.slurm {
            slurm::submit_and_wait(&self, &mut sweep, &folder)?;
            return publish(sweep.manifest, &self.out, Some(&folder));
        }
        let Some(shard) = self.shard else { return run_whole(sweep, &self.out, Some(&folder)) };
        sweep.manifest.shards = shard.count();
        let troubled = progress::run(&sweep, &self.out, &begin_shards(&sweep, &self.out, &folder, shard)?)?;
        let join = shell::line(["cumulo", "report", &self.out.to_string_lossy()]);
        terminal::note(&format!("once every shard is done, run: {join}"));
        Ok(exit_code(troubled))
    }
}

/// Compare the values of a path against the first, in one line
#[derive(Args)]
#[command(after_help = COMPARE_EXAMPLES)]
pub(crate) struct CompareArgs {
    /// A scenario, or a workflow file to put on the built-in platform
    scenario: PathBuf,
    /// The values of a path. The first --vary is compared, and its first value is the baseline [repeatable]
    #[arg(long, value_name = "PATH=A,B", required = true)]
    vary: Vec<String>,
    /// Override one value in every variant [repeatable]
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// The runs of each variant, with seeds that count up from the scenario's
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    replications: u64,
    /// Count up from this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The metrics to compare [default: the headline metrics]
    #[arg(long, visible_alias = "metric", value_name = "A,B", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Treat the values of this varied path as cases, and compare over them all [repeatable]
    #[arg(long, value_name = "PATH")]
    across: Vec<String>,
    /// Keep the runs, tables and report in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    running: Running,
}

impl CompareArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let CompareArgs { scenario, vary, set, replications, metrics, across, seed, .. } = &self;
        let set: &Vec<String> = &set.iter().cloned().chain(seed.map(|seed| format!("seed={seed}"))).collect();
        let experiment = Experiment::from_arguments(&Arguments {
            scenario,
            vary,
            set,
            replications: *replications,
            metrics,
            across,
        })?;
        let scenario = scenario.to_string_lossy();
        let replications = replications.to_string();
        let mut words = vec!["compare", &scenario, "--replications", &replications];
        for (option, values) in
            [("--vary", vary), ("--set", set), ("--metrics", metrics), ("--across", across)]
        {
            words.extend(values.iter().flat_map(|value| [option, value]));
        }
        let sweep = self.running.prepare(experiment, registry, &[&words[..], &["--out", "DIR"]].concat())?;
        let scratch;
        let (path, folder) = match &self.out {
            Some(path) => (path.as_path(), Some(SweepFolder::open_for(&sweep.manifest, path)?)),
            None => {
                scratch = tempfile::tempdir()
                    .map_err(|error| Failure::Other(format!("cannot make a temporary folder: {error}")))?;
                (scratch.path(), None)
            }
        };
        run_whole(sweep, path, folder.as_ref())
    }
}

/// Write the tables and report of a sweep from the runs in its folder, all shards together
#[derive(Args)]
#[command(after_help = "Example:\n  cumulo report results")]
pub(crate) struct ReportArgs {
    /// The folder that the sweep had as --out
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl ReportArgs {
    pub fn run(self) -> Result<ExitCode, Failure> {
        let manifest = Manifest::load(&self.folder)?;
        Manifest::require_runs(&self.folder)?;
        publish(manifest, &self.folder, Some(&SweepFolder::reopen(&self.folder)?))
    }
}

/// Checks every variant of an experiment, and warns of those that cannot run.
pub(crate) fn check(path: &Path, registry: &Registry) -> Result<(), Failure> {
    const NAMED: usize = 10;
    let sweep = Sweep::prepare(Experiment::load(path)?, registry, SweepOptions::default())?;
    let grid = &sweep.manifest.grid;
    let infeasible = sweep.infeasible();
    for (variant, cause) in infeasible.iter().take(NAMED) {
        terminal::warn(&format!("{} cannot run: {cause}", grid.describe(*variant, &grid.other_axes(&[]))));
    }
    if infeasible.len() > NAMED {
        terminal::warn(&format!("{} more variants cannot run", infeasible.len() - NAMED));
    }
    terminal::note(&format!("variants: {}, runs: {}", grid.size(), sweep.manifest.runs()));
    Ok(())
}

/// Reads the runs stored at `path`, prints the findings, and saves the report if there is a `folder` for it.
fn publish(manifest: Manifest, path: &Path, folder: Option<&SweepFolder>) -> Result<ExitCode, Failure> {
    let results = Results::load(manifest, path)?;
    // If this fails, the new runs stay in the store, and the earlier report keeps its manifest.
    let analysis = results.analyse()?;
    let report = SweepReport::new(&results, &analysis);
    for warning in &report.warnings() {
        terminal::warn(warning);
    }
    let missing = results.missing_shards();
    if results.manifest.shards > 1 && !missing.is_empty() {
        terminal::warn(&format!(
            "missing shards, of {}: {}",
            results.manifest.shards,
            slurm::ranges(&missing)
        ));
    }
    terminal::print(&report.text())?;
    if let Some(folder) = folder {
        for warning in &folder.write(&report)? {
            terminal::warn(warning);
        }
        results.manifest.save(path)?;
        terminal::note(&format!("wrote {} and its tables", path.join("report.html").display()));
    }
    Ok(exit_code(results.troubled()))
}

fn exit_code(troubled_runs: usize) -> ExitCode {
    if troubled_runs == 0 { ExitCode::SUCCESS } else { ExitCode::from(UNFINISHED) }
}
