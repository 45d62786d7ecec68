//! Makes a sweep's runs on this machine, and shows how far they have come.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cumulo_lab::sweep::{Backlog, Shard, Sweep};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::failure::Failure;
use crate::terminal;

/// In a log, a line is written after this many seconds, and each time the wait doubles.
const FIRST_LOG_LINE: u64 = 5;

/// Says what the folder lacks of the shard.
pub(super) fn begin(sweep: &Sweep, folder: &Path, shard: Shard) -> Result<Backlog, Failure> {
    let backlog = sweep.backlog(folder, shard)?;
    terminal::note(&format!("runs: {} to make, {} stored", backlog.runs.len(), backlog.stored));
    Ok(backlog)
}

/// Makes a backlog's runs. Returns how many of all its shard's runs did not end well.
pub(super) fn run(sweep: &Sweep, folder: &Path, backlog: &Backlog) -> Result<usize, Failure> {
    show_only_the_first_panic();
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left")
        .expect("the template is valid");
    let bar =
        ProgressBar::new(backlog.runs.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.tick();
    let started = Instant::now();
    let in_log = !io::stderr().is_terminal();
    let next_line = AtomicU64::new(FIRST_LOG_LINE);
    let troubled = AtomicUsize::new(backlog.troubled);
    let simulated = AtomicU64::new(0);
    let finished = |status, took: Duration| {
        simulated.fetch_add(took.as_nanos() as u64, Relaxed);
        if sweep.manifest.questions.is_trouble(status) {
            troubled.fetch_add(1, Relaxed);
        }
        bar.inc(1);
        let waited = started.elapsed().as_secs();
        if in_log
            && next_line.fetch_update(Relaxed, Relaxed, |due| (waited >= due).then_some(2 * waited)).is_ok()
        {
            terminal::note(&format!("made {} of {} runs in {waited} s", bar.position(), backlog.runs.len()));
        }
    };
    let resume = |error| {
        Failure::Other(format!("{error}; the runs stored so far are kept, and the same command resumes"))
    };
    sweep.run(folder, backlog, &finished).map_err(resume)?;
    drop(bar);
    if !backlog.runs.is_empty() {
        let waited = started.elapsed().as_secs_f64();
        let simulated = simulated.into_inner() as f64 / 1e9;
        terminal::note(&format!(
            "made {} runs in {waited:.2} s, {simulated:.2} s of simulation",
            backlog.runs.len()
        ));
    }
    Ok(troubled.into_inner())
}

/// Each panic becomes a row of the results. One with its place in the code is enough on the screen.
fn show_only_the_first_panic() {
    let usual = std::panic::take_hook();
    let first = Once::new();
    let main = std::thread::current().id();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == main { usual(panic) } else { first.call_once(|| usual(panic)) }
    }));
}
