//! The search for the terms that suit some runs best, on a lattice round the prior.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_formats::scenario::{Calibration, Term};
use cumulo_model::interrupt;
use cumulo_model::units::{Bandwidth, Duration, Rate};
use cumulo_policies::Registry;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::RecordedRun;
use crate::RunError;

/// Seconds, tasks a second and bytes a second.
const PRIOR: [f64; 3] = [30.0, 1.0, 125e6];
/// What a term costs for each squared natural logarithm between it and its prior.
const PRIOR_WEIGHT: f64 = 0.002;
/// Errors below this count as squares, and those above as absolute values, so that one odd run cannot decide.
const SOFTNESS: f64 = 0.1;
/// The steps of the lattice in a factor of 2.
pub(super) const OCTAVE: i32 = 16;
/// No term goes further from its prior, so that the clock cannot overflow.
const FURTHEST: i32 = 20 * OCTAVE;

/// Each term's steps from its prior.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Point(pub [i32; 3]);

impl Point {
    /// To the six digits that a file keeps, so that the file is what was evaluated.
    pub fn terms(self) -> Calibration {
        let [overhead, dispatch, bandwidth] = std::array::from_fn(|term| {
            let value = PRIOR[term] * libm::exp2(f64::from(self.0[term]) / f64::from(OCTAVE));
            format!("{value:.5e}").parse().unwrap_or(value)
        });
        Calibration {
            overhead: Duration::from_seconds(overhead),
            dispatch: Rate(dispatch),
            bandwidth: Bandwidth(bandwidth),
            interval_factor: None,
            unidentified: Vec::new(),
        }
    }

    fn penalty(self) -> f64 {
        let logs = self.0.map(|steps| f64::from(steps) / f64::from(OCTAVE) * std::f64::consts::LN_2);
        PRIOR_WEIGHT * logs.iter().map(|log| log * log).sum::<f64>()
    }

    /// The points that differ from it by one of the `offsets` in each term but the `held` one.
    fn around(self, offsets: &[i32], held: Option<Term>) -> Vec<Point> {
        let mut points = vec![self];
        for term in Term::ALL.into_iter().filter(|&term| Some(term) != held) {
            let moved = |mut point: Point, offset: i32| {
                point.0[term as usize] += offset;
                point
            };
            points = points
                .iter()
                .flat_map(|&point| offsets.iter().map(move |&offset| moved(point, offset)))
                .collect();
        }
        points.retain(|point| point.0.iter().all(|steps| steps.abs() <= FURTHEST) || *point == self);
        points
    }
}

/// The best point of one search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
    pub point: Point,
    pub misfit: f64,
    pub objective: f64,
}

/// Simulates all runs at each point once, for every search that comes to it.
pub(super) struct Evaluator<'a> {
    pub runs: &'a [RecordedRun],
    pub registry: &'a Registry,
    pub pool: ThreadPool,
    /// The most points of one search.
    pub budget: usize,
    /// For each point, each run's ln(simulated / recorded).
    pub log_ratios: BTreeMap<Point, Vec<f64>>,
}

impl Evaluator<'_> {
    /// Returns the best point for the runs that `counts` picks, and how many points it took.
    ///
    /// A `held` term keeps the value that it has in the point given with it, which is also tried.
    pub fn search(
        &mut self,
        counts: &dyn Fn(usize) -> bool,
        held: Option<(Term, Point)>,
        progress: &dyn Fn(usize),
    ) -> Result<(Found, usize), RunError> {
        let mut centre = Point::default();
        if let Some((term, point)) = held {
            centre.0[term as usize] = point.0[term as usize];
        }
        let term = held.map(|(term, _)| term);
        // There are local minima, so a grid comes first. A small budget goes to its middle.
        let mut points = centre.around(&[0, -2, 2, -4, 4].map(|octaves| octaves * OCTAVE), term);
        points.sort_by(|one, other| one.penalty().total_cmp(&other.penalty()));
        points.splice(0..0, held.map(|(_, point)| point));
        let mut seen = BTreeSet::new();
        let mut best = Found { point: centre, misfit: f64::INFINITY, objective: f64::INFINITY };
        let mut step = OCTAVE;
        let mut is_grid = true;
        while step > 0 && seen.len() < self.budget {
            points.retain(|&point| seen.len() < self.budget && seen.insert(point));
            self.evaluate(&points, progress)?;
            let before = best.point;
            for &point in &points {
                let misfit = self.misfit(point, counts);
                let objective = misfit + point.penalty();
                if objective < best.objective {
                    best = Found { point, misfit, objective };
                }
            }
            if !std::mem::take(&mut is_grid) && best.point == before {
                step /= 2;
            }
            points = best.point.around(&[0, -step, step], term);
        }
        Ok((best, seen.len()))
    }

    fn misfit(&self, point: Point, counts: &dyn Fn(usize) -> bool) -> f64 {
        let own = self.log_ratios[&point].iter().enumerate().filter(|&(run, _)| counts(run));
        let mut losses: Vec<f64> = own.map(|(_, &log)| libm::hypot(log, SOFTNESS) - SOFTNESS).collect();
        // So that the order of the files changes no bit of the sum.
        losses.sort_by(f64::total_cmp);
        losses.iter().sum::<f64>() / losses.len() as f64
    }

    fn evaluate(&mut self, points: &[Point], progress: &dyn Fn(usize)) -> Result<(), RunError> {
        let new: Vec<Point> =
            points.iter().copied().filter(|point| !self.log_ratios.contains_key(point)).collect();
        // Between batches this thread can show progress and hear of an interrupt.
        for batch in new.chunks(16 * self.pool.current_num_threads()) {
            interrupt::poll();
            let Evaluator { runs, registry, .. } = *self;
            let at = |point: &Point| {
                let terms = point.terms();
                let log_ratio = |run: &RecordedRun| {
                    Ok(libm::log(run.simulate(Some(&terms), registry)? / run.makespan.seconds()))
                };
                runs.par_iter().map(log_ratio).collect::<Vec<Result<f64, RunError>>>()
            };
            let results: Vec<_> = self.pool.install(|| batch.par_iter().map(at).collect());
            for (&point, ratios) in batch.iter().zip(results) {
                self.log_ratios.insert(point, ratios.into_iter().collect::<Result<_, _>>()?);
            }
            progress(self.log_ratios.len());
        }
        Ok(())
    }
}
