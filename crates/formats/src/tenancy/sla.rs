//! A tenant's `sla`.

use std::borrow::Cow;

use cumulo_model::tenancy::Sla;
use cumulo_model::units::{Duration, Money};
use cumulo_model::{KeyPath, Problem};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::{Deserializer, Error, Unexpected};

use super::within;

/// A promise about latency.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Sla")]
pub(super) struct WrittenSla {
    /// A query that is slower, or does not complete, is a breach.
    latency: Duration,
    /// The SLA is met if this percentage of queries is in time. Default 99.
    percentile: Option<Percentage>,
    /// Paid for each breach.
    #[serde(default)]
    penalty: Money,
}

impl WrittenSla {
    pub fn resolve(self, path: &KeyPath) -> Result<Sla, Problem> {
        let path = path.key("sla").key("percentile");
        let percentile = self.percentile.map_or(99.0, |written| written.0);
        // 0.99 is far more likely to mean 99% than to promise next to nothing.
        let percentile = within(percentile, 1.0, 100.0, path)
            .map_err(|problem| problem.help("write a percentage, such as 99 or 99.9"))?;
        Ok(Sla { latency: self.latency, percentile, penalty: self.penalty })
    }
}

/// `99` or `99%`.
#[derive(Clone, Copy, Debug)]
struct Percentage(f64);

impl<'de> Deserialize<'de> for Percentage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Percentage, D::Error> {
        let text = String::deserialize(deserializer)?;
        let number = text.strip_suffix('%').unwrap_or(&text).trim_end().parse();
        number
            .map(Percentage)
            .map_err(|_| Error::invalid_type(Unexpected::Str(&text), &"a number such as 99.9"))
    }
}

impl JsonSchema for Percentage {
    fn schema_name() -> Cow<'static, str> {
        "Percentage".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "number"}, {"type": "string", "pattern": "%$"}]})
    }
}
