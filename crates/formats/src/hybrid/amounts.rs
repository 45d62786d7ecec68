//! Limits, shares and the other values of this section that may be a number or a text.

use std::borrow::Cow;
use std::fmt;

use cumulo_model::Problem;
use cumulo_model::hybrid::{Instance, Plan, Spend, round_down};
use cumulo_model::units::{Money, Quantity};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};

use super::key;

/// A number or a text, as text. What it means depends on its key.
#[derive(Clone, Debug)]
pub(super) struct Written(pub String);

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Written, D::Error> {
        struct Text;
        impl Visitor<'_> for Text {
            type Value = Written;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a number or a text")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Written, E> {
                Ok(Written(text.trim().to_owned()))
            }
        }
        deserializer.deserialize_str(Text)
    }
}

impl JsonSchema for Written {
    fn schema_name() -> Cow<'static, str> {
        "NumberOrText".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"]})
    }
}

impl Written {
    fn percentage(&self) -> Option<f64> {
        Some(amount(self.0.strip_suffix('%')?.trim_end())? / 100.0)
    }

    /// Reads `5%` or `0.05`.
    pub fn fraction(&self) -> Result<f64, Problem> {
        self.percentage().or_else(|| amount(&self.0)).filter(|&share| share <= 1.0).ok_or_else(|| {
            Problem::new(format!("`{}` is not a share of the rows", self.0))
                .help("write it from 0 to 1, or as `5%`")
        })
    }

    /// Reads `unlimited`, a percentage of `all_public`, or whatever `absolute` reads.
    fn limit(
        &self,
        all_public: u64,
        absolute: impl FnOnce(&str) -> Result<u64, String>,
    ) -> Result<u64, Problem> {
        match self.percentage() {
            _ if self.0.eq_ignore_ascii_case("unlimited") => Ok(u64::MAX),
            Some(share) => Ok(round_down(all_public as f64 * share)),
            None => absolute(&self.0).map_err(Problem::new),
        }
    }
}

fn amount(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

/// What the public side may cost and see. A percentage is of what sending every query there would take.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitsSection {
    /// A month's budget: `$45`, `25%` or `unlimited`, which is the default.
    money: Option<Written>,
    /// Sensitive cells: a count, `10%` or `unlimited`. It is required if anything is sensitive.
    disclosure: Option<Written>,
}

impl LimitsSection {
    pub fn resolve(&self, instance: &Instance) -> Result<Spend, Problem> {
        let path = key("limits");
        let all_public = Plan::all_public(instance).spend();
        let sensitive = instance.items.iter().find(|item| item.spend.cells > 0);
        if let (None, Some(item)) = (&self.disclosure, sensitive) {
            let message = format!("`{}` is sensitive, so `limits.disclosure` must be stated", item.name);
            return Err(Problem::at(path, message)
                .help("give the most sensitive cells that may leave: 0, a count or `unlimited`"));
        }
        let dollars = |text: &str| Money::parse(text).map(|money| round_down(money.0 * 1e6));
        let cells = |text: &str| {
            let count = amount(text).filter(|count| count.fract() == 0.0).map(|count| count as u64);
            count.ok_or_else(|| format!("`{text}` is not a count of cells, a percentage or `unlimited`"))
        };
        let money = self.money.as_ref().map(|limit| limit.limit(all_public.micro_dollars, dollars));
        let disclosure = self.disclosure.as_ref().map(|limit| limit.limit(all_public.cells, cells));
        Ok(Spend {
            micro_dollars: money
                .unwrap_or(Ok(u64::MAX))
                .map_err(|problem| problem.or_at(path.key("money")))?,
            cells: disclosure
                .unwrap_or(Ok(u64::MAX))
                .map_err(|problem| problem.or_at(path.key("disclosure")))?,
        })
    }
}
