//! A workflow's `deadline` and `budget`: an amount, or a multiple of its yardsticks.

use std::fmt;
use std::marker::PhantomData;

use cumulo_model::units::{Duration, Factor, Money, Quantity, Varying};
use cumulo_model::workflow::{Budget, Deadline};
use cumulo_model::{KeyPath, Problem};
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// An amount, or a mapping that says how to work it out.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "{Q}Target")]
pub(super) enum Target<Q, R> {
    Amount(Q),
    Relative(R),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RelativeDeadline {
    /// This many times the workflow's fastest time: the shortest boot, and its longest chain on the best VMs.
    factor: Option<Varying<Factor>>,
    /// This share of the way from its fastest time to its time on the one VM that runs it all most cheaply.
    between: Option<Varying<Factor>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RelativeBudget {
    /// This many times the cost of the one VM that runs the whole workflow most cheaply.
    factor: Varying<Factor>,
}

impl Target<Duration, RelativeDeadline> {
    pub fn resolve(self, path: KeyPath) -> Result<Deadline<Varying<Factor>>, Problem> {
        match self {
            Target::Amount(time) => Ok(Deadline::Within(time)),
            Target::Relative(RelativeDeadline { factor, between }) => match (factor, between) {
                (Some(factor), None) => Ok(Deadline::Factor(factor)),
                (None, Some(share)) => Ok(Deadline::Between(share)),
                _ => Err(Problem::at(path, "a deadline has exactly one of `factor` and `between`")
                    .help("write `2 h`, `{factor: 1.5}` or `{between: 0.05}`")),
            },
        }
    }
}

impl Target<Money, RelativeBudget> {
    pub fn resolve(self) -> Budget<Varying<Factor>> {
        match self {
            Target::Amount(money) => Budget::Within(money),
            Target::Relative(RelativeBudget { factor }) => Budget::Factor(factor),
        }
    }
}

struct TargetVisitor<Q, R>(PhantomData<(Q, R)>);

impl<'de, Q: Quantity, R: Deserialize<'de>> Visitor<'de> for TargetVisitor<Q, R> {
    type Value = Target<Q, R>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, such as `{}`, or a multiple, such as {{factor: 1.5}}", Q::KIND, Q::EXAMPLE)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Q::parse(text).map(Target::Amount).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_f64(number as f64)
    }

    /// A bare number may be an amount without its unit, or a factor.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        let hint = |cause| E::custom(format!("{cause}, or write a multiple as {{factor: {number}}}"));
        Q::parse(&number.to_string()).map(Target::Amount).map_err(hint)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        R::deserialize(MapAccessDeserializer::new(map)).map(Target::Relative)
    }
}

impl<'de, Q: Quantity, R: Deserialize<'de>> Deserialize<'de> for Target<Q, R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TargetVisitor(PhantomData))
    }
}
