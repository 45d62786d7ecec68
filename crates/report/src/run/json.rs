//! A run's results as JSON.

use cumulo_model::outcome::{Metrics, Outcome};
use serde::{Serialize, Serializer};
use serde_json::Value;

#[derive(Serialize)]
struct Results<'a> {
    name: &'a str,
    seed: u64,
    #[serde(serialize_with = "in_order")]
    metrics: &'a Metrics,
    warnings: &'a [String],
    unfinished: &'a [String],
    unlimited: &'a [String],
}

fn in_order<S: Serializer>(metrics: &&Metrics, serializer: S) -> Result<S::Ok, S::Error> {
    // Counts are written without a decimal point, so that readers take them as integers.
    let number = |value: f64| match value as i64 {
        whole if whole as f64 == value && whole.unsigned_abs() <= 1 << 53 => Value::from(whole),
        _ => Value::from(value),
    };
    serializer.collect_map(metrics.iter().map(|(name, value)| (name, number(value))))
}

/// What `--json` prints and `result.json` holds, with its final newline.
pub fn outcome_json(name: &str, seed: u64, outcome: &Outcome) -> String {
    let Outcome { metrics, warnings, unfinished, unlimited, .. } = outcome;
    let results = Results { name, seed, metrics, warnings, unfinished, unlimited };
    serde_json::to_string_pretty(&results).expect("every key is text") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_keep_their_order_and_counts_are_integers() {
        let mut outcome = Outcome::default();
        outcome.metrics.add("makespan_s", 0.1 + 0.2);
        outcome.metrics.add("events", 12.0);
        let text: String = outcome_json("a", 7, &outcome).split_whitespace().collect();
        let metrics = r#""metrics":{"makespan_s":0.30000000000000004,"events":12}"#;
        assert_eq!(
            text,
            format!(r#"{{"name":"a","seed":7,{metrics},"warnings":[],"unfinished":[],"unlimited":[]}}"#)
        );
    }
}
