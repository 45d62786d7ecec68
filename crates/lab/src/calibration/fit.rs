//! A calibration, how well it predicts runs that it has not seen, and what the runs cannot settle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::num::NonZero;
use std::path::Path;

use cumulo_formats::scenario::{Calibration, Term};
use cumulo_model::Problem;
use cumulo_policies::Registry;
use rayon::ThreadPoolBuilder;

use super::search::{Evaluator, Found, OCTAVE, Point};
use super::{Errors, RecordedRun};
use crate::RunError;

const MAX_FOLDS: usize = 5;
/// A term is unidentified if the others can make up for a factor of 4 in it to within this much misfit.
const LEAST_RISE: f64 = 0.01;

/// How to fit. Only `evaluations` changes the result.
#[derive(Clone, Copy)]
pub struct FitOptions<'a> {
    /// The most points that one search tries.
    pub evaluations: NonZero<usize>,
    /// The number of threads. By default, one for each core.
    pub jobs: Option<NonZero<usize>>,
    /// Called now and then.
    pub progress: &'a dyn Fn(FitProgress),
}

/// How far a fit has come.
#[derive(Clone, Copy, Debug)]
pub struct FitProgress {
    /// The search that is under way, from 1: the main one, one for each fold, and two for each term.
    pub search: usize,
    /// How many searches there are.
    pub searches: usize,
    /// The points at which all runs have been simulated.
    pub points: usize,
}

/// A calibration, with the evidence for it.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The terms.
    pub calibration: Calibration,
    /// The misfit, and the terms' distance from their priors.
    pub objective: f64,
    /// How many runs there are.
    pub runs: usize,
    /// How many different workflows they are, going by their numbers of tasks and of dependencies.
    pub groups: usize,
    /// The points of the main search.
    pub evaluations: usize,
    /// The points of all searches together.
    pub points: usize,
    /// On the runs themselves.
    pub fitted: Errors,
    /// With each run predicted by a fit to other groups, if there are any.
    pub cross_validated: Option<Errors>,
    /// Reasons for care.
    pub warnings: Vec<String>,
}

/// Refuses a file that a calibration must not replace: any but an earlier fit.
pub fn check_destination(path: &Path) -> Result<(), Problem> {
    let mut start = Vec::new();
    let heading = Calibration::HEADING.as_bytes();
    let read = |start| File::open(path)?.take(heading.len() as u64).read_to_end(start);
    if !path.exists() || (path.is_file() && read(&mut start).is_ok() && heading.starts_with(&start)) {
        return Ok(());
    }
    Err(Problem::new(format!("will not overwrite {}: `cumulo calibrate` did not write it", path.display()))
        .help("move it away, or give --out another file"))
}

/// Fits the three terms to at least one run.
pub fn fit(runs: &[RecordedRun], registry: &Registry, options: FitOptions) -> Result<Fit, RunError> {
    let threads = options.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Problem::new(format!("cannot start {threads} threads: {error}")))?;
    let budget = options.evaluations.get();
    let (groups, fold_of) = folds(runs);
    let folds = if groups > 1 { groups.min(MAX_FOLDS) } else { 0 };
    let mut fitter = Fitter {
        evaluator: Evaluator { runs, registry, pool, budget, log_ratios: BTreeMap::new() },
        progress: options.progress,
        search: 0,
        searches: 1 + folds + 2 * Term::ALL.len(),
    };
    let (best, evaluations) = fitter.search(&|_| true, None)?;
    let mut unseen = Vec::new();
    for fold in 0..folds {
        let point = fitter.search(&|run| fold_of[run] != fold, None)?.0.point;
        let ratios = fitter.evaluator.log_ratios[&point].iter().zip(&fold_of);
        unseen.extend(ratios.filter(|&(_, &own)| own == fold).map(|(&log, _)| log));
    }
    let largest = unseen.iter().map(|log| log.abs()).reduce(f64::max);
    let calibration = Calibration {
        // Rounded up, so that it holds the runs that it came from.
        interval_factor: largest.map(|log| (libm::exp(log) * 1e4).ceil() / 1e4),
        unidentified: fitter.unidentified(best)?,
        ..best.point.terms()
    };
    let errors = |logs: &[f64]| Errors::of(logs.iter().map(|&log| libm::expm1(log)));
    Ok(Fit {
        warnings: warnings(runs, &calibration, evaluations == budget),
        calibration,
        objective: best.objective,
        runs: runs.len(),
        groups,
        evaluations,
        points: fitter.evaluator.log_ratios.len(),
        fitted: errors(&fitter.evaluator.log_ratios[&best.point]),
        cross_validated: (folds > 0).then(|| errors(&unseen)),
    })
}

/// The number of groups, and each run's fold. Repeats of a workflow share a fold, so they never predict each other.
fn folds(runs: &[RecordedRun]) -> (usize, Vec<usize>) {
    let shape = |run: &RecordedRun| (run.tasks, run.dependencies);
    let groups: BTreeSet<_> = runs.iter().map(shape).collect();
    let fold_of: BTreeMap<_, _> = groups.into_iter().zip((0..MAX_FOLDS).cycle()).collect();
    (fold_of.len(), runs.iter().map(|run| fold_of[&shape(run)]).collect())
}

struct Fitter<'a> {
    evaluator: Evaluator<'a>,
    progress: &'a dyn Fn(FitProgress),
    search: usize,
    searches: usize,
}

impl Fitter<'_> {
    fn search(
        &mut self,
        counts: &dyn Fn(usize) -> bool,
        held: Option<(Term, Point)>,
    ) -> Result<(Found, usize), RunError> {
        self.search += 1;
        let Fitter { search, searches, progress, .. } = *self;
        self.evaluator.search(counts, held, &|points| progress(FitProgress { search, searches, points }))
    }

    fn unidentified(&mut self, best: Found) -> Result<Vec<Term>, RunError> {
        let mut terms = Vec::new();
        for term in Term::ALL {
            for octaves in [-2, 2] {
                if terms.last() == Some(&term) {
                    self.search += 1;
                    continue;
                }
                let mut point = best.point;
                point.0[term as usize] += octaves * OCTAVE;
                if self.search(&|_| true, Some((term, point)))?.0.misfit < best.misfit + LEAST_RISE {
                    terms.push(term);
                }
            }
        }
        Ok(terms)
    }
}

fn warnings(runs: &[RecordedRun], calibration: &Calibration, is_cut_short: bool) -> Vec<String> {
    let of_files: BTreeSet<&String> = runs.iter().flat_map(|run| &run.warnings).collect();
    let mut warnings: Vec<String> = of_files.into_iter().cloned().collect();
    if is_cut_short {
        warnings
            .push("the search used all its evaluations, so more of them may find a better fit".to_owned());
    }
    if calibration.interval_factor.is_none() {
        warnings.push(
            "all runs are one group, with the same numbers of tasks and dependencies, so there is no \
             cross-validation and no interval: add a run of another size"
                .to_owned(),
        );
    }
    for &term in &calibration.unidentified {
        let settling = match term {
            Term::Overhead => "a long chain of tasks",
            Term::Dispatch => "many short tasks",
            Term::Bandwidth if runs.iter().all(RecordedRun::states_bandwidth) => {
                warnings.push(
                    "the platform states its store's `bandwidth`, so the fit used that and wrote only the \
                     prior: leave the key out to fit it"
                        .to_owned(),
                );
                continue;
            }
            Term::Bandwidth => "more bytes per task",
        };
        warnings.push(format!(
            "the runs do not identify `{}`: a value 4 times off fits them about as well; a run with {settling} would settle it",
            term.name()
        ));
    }
    warnings
}
