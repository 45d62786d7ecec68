//! Makes the runs that a folder lacks.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use cumulo_formats::scenario::{Document, Resolved};
use cumulo_model::interrupt::Unwind;
use cumulo_model::outcome::Outcome;
use cumulo_model::{Problem, Stream};

use super::store::{self, Key, Record, Status, Writer};
use super::{Sweep, SweepError};
use crate::{RunError, RunOptions};

/// A share of a sweep's runs: those whose number leaves `index` when it is divided by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// All of the runs.
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// How many shards the runs are dealt to.
    pub fn count(self) -> usize {
        self.count
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        match text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse())) {
            Some((Ok(index), Ok(count))) if index < count => Ok(Shard { index, count }),
            Some((Ok(_), Ok(count @ 1..))) => {
                Err(format!("shards count from 0, so the last is {}/{count}", count - 1))
            }
            _ => Err("write I/N, as in 0/4 for the first of four".to_owned()),
        }
    }
}

/// Where a shard stands.
#[derive(Clone, Debug, Default)]
pub struct Backlog {
    /// The runs still to make, ascending.
    pub runs: Vec<usize>,
    /// How many are in the store.
    pub stored: usize,
    /// How many are known to have gone wrong.
    pub troubled: usize,
}

/// A variant's scenario, made by the first thread that needs it and dropped by the last.
type Shared = Arc<OnceLock<Result<(Document, Resolved), Problem>>>;

struct Queue<'a> {
    runs: std::slice::Iter<'a, usize>,
    variant: Option<(usize, Shared)>,
}

impl Queue<'_> {
    fn next(&mut self, replications: usize) -> Option<(usize, Shared)> {
        let run = *self.runs.next()?;
        self.variant.take_if(|(variant, _)| *variant != run / replications);
        Some((run, self.variant.get_or_insert_with(|| (run / replications, Shared::default())).1.clone()))
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sweep<'_> {
    /// What the folder lacks of this shard.
    pub fn backlog(&self, folder: &Path, shard: Shard) -> Result<Backlog, SweepError> {
        let index = self.manifest.index();
        let mut statuses = vec![Status::Missing; self.manifest.runs()];
        store::read(folder, |record| {
            for run in index(&Key(record.key), record.seed) {
                statuses[run] = record.status;
            }
        })?;
        let is_trouble = |status| usize::from(self.manifest.questions.is_trouble(status));
        let mut backlog = Backlog::default();
        for run in (shard.index..statuses.len()).step_by(shard.count) {
            match statuses[run] {
                Status::Missing if self.manifest.key(run).is_none() => {
                    backlog.troubled += is_trouble(Status::Infeasible)
                }
                Status::Missing => backlog.runs.push(run),
                status => {
                    backlog.stored += 1;
                    backlog.troubled += is_trouble(status);
                }
            }
        }
        Ok(backlog)
    }

    /// Makes and stores a backlog's runs, and stops at the first failure to write. `finished` is told how each
    /// ended, and how long its simulation took.
    pub fn run(
        &self,
        folder: &Path,
        backlog: &Backlog,
        finished: &(dyn Fn(Status, Duration) + Sync),
    ) -> Result<(), SweepError> {
        let queue = Mutex::new(Queue { runs: backlog.runs.iter(), variant: None });
        let writer = Mutex::new(Writer::new(folder));
        let next = || locked(&queue).next(self.manifest.replications);
        let work = |_: rayon::BroadcastContext| {
            while let Some((run, scenario)) = next() {
                let Some(key) = self.manifest.key(run) else { continue };
                let mut took = Duration::ZERO;
                let (status, frame) = self.attempt(run, key, &scenario, &mut took);
                locked(&writer).append(&frame).inspect_err(|_| locked(&queue).runs = [].iter())?;
                finished(status, took);
            }
            Ok(())
        };
        self.pool.broadcast(work).into_iter().collect::<Result<(), SweepError>>()?;
        locked(&writer).close()
    }

    /// Makes one run, and returns its record as a frame.
    fn attempt(&self, run: usize, key: &Key, scenario: &Shared, took: &mut Duration) -> (Status, Vec<u8>) {
        let seed = self.manifest.seed(run);
        let simulate = || {
            let resolved = scenario.get_or_init(|| self.variants.resolve(run / self.manifest.replications));
            let (document, resolved) =
                resolved.as_ref().map_err(|problem| (Status::Failed, problem.to_string()))?;
            let options =
                RunOptions { seed: Some(seed), audit: self.variants.audit, ..RunOptions::default() };
            let began = Instant::now();
            let result = crate::run(&resolved.scenario, self.variants.registry, options);
            *took = began.elapsed();
            result.map_err(|error| match error {
                RunError::Input(problem) => (Status::Infeasible, document.locate(problem).to_string()),
                other => (Status::Failed, other.to_string()),
            })
        };
        let (ending, has_drawn) = Stream::watch(|| catch_unwind(AssertUnwindSafe(simulate)));
        let (status, cause, outcome) = match ending {
            Ok(Ok(outcome)) => match outcome.unfinished.as_slice() {
                [] => (Status::Ok, String::new(), outcome),
                [only] => (Status::Unfinished, only.clone(), outcome),
                [first, others @ ..] => {
                    (Status::Unfinished, format!("{first}, and {} more", others.len()), outcome)
                }
            },
            Ok(Err((status, cause))) => (status, cause, Outcome::default()),
            Err(panic) => {
                let cause = match panic.downcast_ref() {
                    Some(Unwind::Interrupted) => resume_unwind(panic),
                    Some(Unwind::Failed(cause)) => cause.clone(),
                    None => format!("panicked: {}", panic_message(&*panic)),
                };
                (Status::Failed, cause, Outcome::default())
            }
        };
        let (names, values) = outcome.metrics.iter().unzip();
        let warnings = outcome.warnings.iter().map(String::as_str).collect();
        (
            status,
            Record { key: key.0, seed, status, cause: &cause, warnings, names, values, has_drawn }.frame(),
        )
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref().copied())
        .unwrap_or("no message")
}
