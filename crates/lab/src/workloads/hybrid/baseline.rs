//! The comparison of a hybrid run with the same scenario when every query stays private.

use cumulo_model::PolicyChoice;
use cumulo_model::hybrid::Spend;
use cumulo_model::metric::hybrid as metric;
use cumulo_model::outcome::Outcome;
use cumulo_model::units::{Bytes, Duration};

use crate::RunOptions;
use crate::run::simulate;
use crate::workloads::Setting;

/// Runs the whole scenario again, with the same seed, faults and other workloads.
fn all_private_seconds(setting: Setting) -> Option<f64> {
    let mut scenario = setting.scenario.clone();
    scenario.policies.partitioner = PolicyChoice::named("all-private");
    // So that no time goes into an offline optimum that nobody reads.
    std::sync::Arc::make_mut(scenario.hybrid.as_mut()?).instance.limits = Spend::default();
    let setting =
        Setting { scenario: &scenario, details: false, hybrid_plan: None, is_trial: true, ..setting };
    simulate(setting, RunOptions::default()).ok()?.metrics.value(&metric::TIME)
}

/// Adds the comparison to the outcome of a run whose hybrid workload has finished.
pub(crate) fn compare(setting: Setting, outcome: &mut Outcome) {
    let Some(seconds) = outcome.metrics.value(&metric::TIME) else { return };
    let stayed_private = !super::has_public_work(&outcome.metrics);
    let private_seconds = if stayed_private { Some(seconds) } else { all_private_seconds(setting) };
    let Some(private_seconds) = private_seconds else { return };
    outcome.metrics.set_after(&metric::TIME, &metric::ALL_PRIVATE_TIME, private_seconds);
    outcome.metrics.set_after(&metric::ALL_PRIVATE_TIME, &metric::TIME_RATIO, seconds / private_seconds);
    if seconds > private_seconds {
        let private = Duration::from_seconds(private_seconds);
        let time = Duration::from_seconds(seconds);
        let mut warning =
            format!("the hybrid plan loses to staying private: it takes {time}, against {private}");
        let uploaded = Bytes(outcome.metrics.value(&metric::UPLOAD_BYTES).unwrap_or(0.0) as u64);
        if uploaded > Bytes::ZERO {
            let end = Duration::from_seconds(outcome.metrics.value(&metric::UPLOAD_END).unwrap_or(0.0));
            warning += &format!("; the upload of {uploaded} lasted until {end}");
        }
        outcome.warnings.push(warning);
    }
}
