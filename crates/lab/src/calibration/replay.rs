//! Simulated makespans beside recorded ones.

use cumulo_formats::scenario::Calibration;
use cumulo_policies::Registry;

use super::RecordedRun;
use crate::RunError;

/// Runs, each simulated with the same terms.
#[derive(Clone, Debug)]
pub struct Replay {
    /// In the order given.
    pub runs: Vec<Replayed>,
    /// The terms, if there were any.
    pub calibration: Option<Calibration>,
}

/// One run and its simulated makespan.
#[derive(Clone, Debug)]
pub struct Replayed {
    /// What was recorded.
    pub run: RecordedRun,
    /// In seconds.
    pub simulated: f64,
}

/// How far predictions are off, as shares of the recorded makespans.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    /// The median of the absolute errors.
    pub median: f64,
    /// Their 90th percentile.
    pub p90: f64,
    /// The median of the errors with their signs. It is negative if predictions are too short.
    pub bias: f64,
}

/// Simulates each run alone.
pub fn replay(
    runs: Vec<RecordedRun>,
    calibration: Option<Calibration>,
    registry: &Registry,
) -> Result<Replay, RunError> {
    let replayed =
        |run: RecordedRun| Ok(Replayed { simulated: run.simulate(calibration.as_ref(), registry)?, run });
    Ok(Replay { runs: runs.into_iter().map(replayed).collect::<Result<_, RunError>>()?, calibration })
}

impl Replayed {
    /// Simulated over recorded, less 1.
    pub fn error(&self) -> f64 {
        self.simulated / self.run.makespan.seconds() - 1.0
    }
}

impl Replay {
    /// Of all runs.
    pub fn errors(&self) -> Errors {
        Errors::of(self.runs.iter().map(Replayed::error))
    }

    /// Where the calibration expects a run's makespan, in seconds.
    pub fn interval(&self, run: &Replayed) -> Option<(f64, f64)> {
        let factor = self.calibration.as_ref()?.interval_factor?;
        Some((run.simulated / factor, run.simulated * factor))
    }

    /// Those of the files, and then the calibration's.
    pub fn warnings(&self) -> Vec<String> {
        let of_files = self.runs.iter().flat_map(|replayed| replayed.run.warnings.iter().cloned());
        of_files.chain(self.calibration.as_ref().and_then(Calibration::caution)).collect()
    }
}

impl Errors {
    /// There must be at least one.
    pub(super) fn of(errors: impl Iterator<Item = f64>) -> Errors {
        let signed: Vec<f64> = errors.collect();
        let absolute: Vec<f64> = signed.iter().map(|error| error.abs()).collect();
        Errors {
            median: quantile(absolute.clone(), 0.5),
            p90: quantile(absolute, 0.9),
            bias: quantile(signed, 0.5),
        }
    }
}

/// Interpolated linearly between the sorted values.
fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    let position = share * (values.len() - 1) as f64;
    let below = values[position.floor() as usize];
    below + position.fract() * (values[position.ceil() as usize] - below)
}
