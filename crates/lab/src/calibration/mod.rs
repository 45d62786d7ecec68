//! Recorded runs, simulated again on their own machines, and the fit of what their run times leave out.

mod fit;
mod recorded;
mod replay;
mod search;

use cumulo_model::metric::{cloud, workflows};
use cumulo_model::outcome::Outcome;
use cumulo_model::scenario::Scenario;

pub use fit::{Fit, FitOptions, FitProgress, check_destination, fit};
pub use recorded::{RecordedRun, Sources};
pub use replay::{Errors, Replay, Replayed, replay};

/// Adds the recorded makespan and a calibration's interval to a run's metrics.
pub(crate) fn add_metrics(scenario: &Scenario, outcome: &mut Outcome) {
    let metrics = &mut outcome.metrics;
    if let Some(recorded) = scenario.recorded_makespan {
        metrics.set(&workflows::RECORDED_MAKESPAN, recorded.seconds());
    }
    if let Some((factor, makespan)) = scenario.interval_factor.zip(metrics.value(&cloud::MAKESPAN)) {
        // The wait for the first workflow is no prediction, so it has no error.
        let start = scenario.workflows.iter().map(|spec| spec.start.seconds()).fold(makespan, f64::min);
        metrics.set(&workflows::MAKESPAN_LOW, start + (makespan - start) / factor);
        metrics.set(&workflows::MAKESPAN_HIGH, start + (makespan - start) * factor);
    }
}
