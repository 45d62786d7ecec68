//! A sweep as a Slurm job array, with one task for each shard that has runs to make.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{self, Path};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, fs, thread};

use clap::Args;
use cumulo_lab::sweep::{Shard, Sweep};
use cumulo_model::Problem;
use cumulo_policies::Program;
use cumulo_report::SweepFolder;

use super::{SweepArgs, progress, save_manifest};
use crate::failure::Failure;
use crate::shell;
use crate::terminal;

const DEFAULT_SHARDS: usize = 16;

#[derive(Args)]
#[command(next_help_heading = "Slurm")]
pub(super) struct SlurmArgs {
    /// Submit the runs as a job array, wait for it, and join its shards
    #[arg(long)]
    pub slurm: bool,
    /// The number of shards in the array [default: 16]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..))]
    shards: Option<u32>,
    /// The most shards to run at once [default: all]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..))]
    throttle: Option<u32>,
    /// Options for sbatch, after --
    #[arg(last = true, value_name = "SBATCH_OPTION", requires = "slurm")]
    sbatch: Vec<String>,
}

/// Ascending numbers as Slurm writes them: `0-3,7`.
pub(super) fn ranges(numbers: &[usize]) -> String {
    let range = |row: &[usize]| match row {
        [first, .., last] => format!("{first}-{last}"),
        _ => row[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

/// The batch script. The user's paths stand only in quotes, after the part that sbatch reads options from.
fn script(arguments: &SweepArgs, program: Option<&Program>, shards: usize) -> io::Result<String> {
    let text = |path: &Path| {
        path.to_str().map(str::to_owned).ok_or(io::Error::other(format!("{} is not UTF-8", path.display())))
    };
    let out = format!("--out={}", text(&arguments.out)?);
    let mut command = match program {
        Some(program) => program.command.clone(),
        None => vec![text(&env::current_exe()?)?],
    };
    command.extend(["sweep".to_owned(), out]);
    command.extend(arguments.running.audit.then(|| "--audit".to_owned()));
    let jobs = arguments
        .running
        .jobs
        .map_or("\"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"".to_owned(), |jobs| jobs.to_string());
    Ok(format!(
        "#!/bin/sh\ncd {} || exit\nexec {} {} --shard \"$SLURM_ARRAY_TASK_ID/{shards}\" --jobs {jobs}\n",
        shell::line([text(&env::current_dir()?)?]),
        shell::line(command),
        shell::line([text(&arguments.experiment)?]),
    ))
}

/// How sbatch ended.
struct Submission {
    status: ExitStatus,
    /// Whether it named a job.
    has_job: bool,
    /// Whether it found fault with the array's indices.
    refused_array: bool,
}

/// Runs sbatch to its end.
fn sbatch(slurm: &SlurmArgs, array: &str, script: &str, logs: &Path) -> io::Result<Submission> {
    let mut sbatch = Command::new("sbatch");
    let log = format!("--output={}/%A-%a.log", logs.to_string_lossy().replace('%', "%%"));
    // A quiet sbatch would not name its job, and that goes only to us.
    let is_quiet = |option: &&String| matches!(option.as_str(), "--quiet" | "-Q");
    sbatch.args(["--job-name=cumulo", &log]).args(slurm.sbatch.iter().filter(|option| !is_quiet(option)));
    let throttle = slurm.throttle.map(|most| format!("%{most}")).unwrap_or_default();
    sbatch.args(["--parsable", "--wait", &format!("--array={array}{throttle}")]);
    let mut child = sbatch.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let complaints = child.stderr.take();
    let relay = thread::spawn(move || {
        let mut refused_array = false;
        for line in complaints.into_iter().flat_map(lines) {
            refused_array |= line.contains("Invalid job array specification");
            terminal::note(&line);
        }
        refused_array
    });
    // If sbatch leaves without reading the script, its status says so.
    let _ = child.stdin.take().map(|mut input| input.write_all(script.as_bytes()));
    let mut has_job = false;
    for line in child.stdout.take().into_iter().flat_map(lines) {
        let job = line.split(';').next().unwrap_or_default();
        terminal::note(&format!("Slurm job {job}: shards {array}, with logs in {}", logs.display()));
        has_job = true;
    }
    Ok(Submission { status: child.wait()?, has_job, refused_array: relay.join().unwrap_or(false) })
}

fn lines(output: impl io::Read) -> impl Iterator<Item = String> {
    let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
    lines.map(|line| String::from_utf8_lossy(&line).into_owned())
}

/// The cluster's `MaxArraySize`, if it will say.
fn max_array_size() -> Option<usize> {
    let config = Command::new("scontrol").args(["show", "config"]).output().ok()?.stdout;
    lines(&config[..])
        .find_map(|line| line.strip_prefix("MaxArraySize")?.trim_matches([' ', '=']).parse().ok())
}

/// Why sbatch submitted no array of this many `shards`.
fn refusal(submission: &Submission, shards: usize) -> Failure {
    if !submission.refused_array {
        return Failure::Other(format!("sbatch submitted no job ({})", submission.status));
    }
    Failure::Other(match max_array_size() {
        Some(0) => "sbatch submitted no job: the cluster's MaxArraySize is 0; use --shard I/N".to_owned(),
        Some(most) if most < shards => format!(
            "sbatch submitted no job: {shards} shards are over the cluster's MaxArraySize; use --shards {most} or fewer"
        ),
        _ => format!(
            "sbatch submitted no job: {shards} shards may be over the cluster's MaxArraySize or max_array_tasks; \
             lower --shards"
        ),
    })
}

pub(super) fn submit_and_wait(
    arguments: &SweepArgs,
    sweep: &mut Sweep,
    folder: &SweepFolder,
) -> Result<(), Failure> {
    let is_ours = |option: &&String| ["--array", "-a", "--wrap"].iter().any(|ours| option.starts_with(ours));
    if let Some(option) = arguments.slurm.sbatch.iter().find(is_ours) {
        let problem =
            Problem::new(format!("`{option}` cannot be passed to sbatch, since Cumulo makes the job array"));
        return Err(problem
            .help("set its size with --shards, and how many run at once with --throttle")
            .into());
    }
    let shards =
        arguments.slurm.shards.map_or(DEFAULT_SHARDS, |shards| shards as usize).min(sweep.manifest.runs());
    sweep.manifest.shards = shards;
    let out = &arguments.out;
    let backlog = progress::begin(sweep, out, Shard::WHOLE)?;
    let lacking: BTreeSet<usize> = backlog.runs.iter().map(|run| run % shards).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let failure = |error: io::Error| Failure::Other(format!("cannot submit the job array: {error}"));
    let logs = path::absolute(out.join("slurm")).map_err(failure)?;
    fs::create_dir_all(&logs).map_err(failure)?;
    let array = ranges(&Vec::from_iter(lacking));
    let submission = match sbatch(
        &arguments.slurm,
        &array,
        &script(arguments, sweep.program(), shards).map_err(failure)?,
        &logs,
    ) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(Failure::Other(
                "there is no sbatch on the PATH; without Slurm, use --shard I/N".to_owned(),
            ));
        }
        ended => ended.map_err(failure)?,
    };
    // The store says which runs are missing, and shows a job that sbatch did not name.
    if !submission.has_job && sweep.backlog(out, Shard::WHOLE)?.stored == backlog.stored {
        return Err(refusal(&submission, shards));
    }
    // A shard that met other inputs or another executable has saved its own manifest, which must not stay.
    save_manifest(&sweep.manifest, out, folder)
}

#[cfg(test)]
mod tests {
    #[test]
    fn neighbours_become_ranges() {
        assert_eq!(super::ranges(&[0, 1, 2, 4, 6, 7]), "0-2,4,6-7");
    }
}
