//! A capacity that may be `unlimited`.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use cumulo_model::units::{Bandwidth, Bytes, Duration, Quantity, Rate};
use cumulo_model::{KeyPath, Problem};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, Visitor};

/// A quantity, or none for the word `unlimited`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit<Q>(Option<Q>);

impl<Q> Default for Limit<Q> {
    fn default() -> Self {
        Limit(None)
    }
}

impl<Q> Limit<Q> {
    pub fn of(amount: Option<Q>) -> Limit<Q> {
        Limit(amount)
    }
}

impl Limit<Bytes> {
    pub fn bytes(self) -> Bytes {
        self.0.unwrap_or(Bytes::UNLIMITED)
    }
}

impl Limit<Bandwidth> {
    /// The bandwidth that `parent` gives under `key`.
    pub fn positive(self, parent: &KeyPath, key: &str) -> Result<Bandwidth, Problem> {
        match self.0 {
            Some(Bandwidth(0.0)) => {
                Err(Problem::at(parent.key(key), "nothing could ever move at a bandwidth of 0")
                    .help("give a bandwidth above 0, or leave the key out for no limit"))
            }
            limit => Ok(limit.unwrap_or(Bandwidth::UNLIMITED)),
        }
    }
}

impl Limit<Rate> {
    /// The rate that `parent` gives as `dispatch`, which is infinite without a limit.
    pub fn dispatch(self, parent: &KeyPath) -> Result<Rate, Problem> {
        // One task in 30 years. Less would soon overflow the clock.
        const LEAST: f64 = 1e-9;
        match self.0 {
            Some(Rate(rate)) if rate < LEAST => {
                Err(Problem::at(parent.key("dispatch"), "no task would ever start at this `dispatch` rate")
                    .help("give a rate above 0, such as `2/s`, or `unlimited`"))
            }
            limit => Ok(limit.unwrap_or(Rate(f64::INFINITY))),
        }
    }
}

/// What a manager spends on each task.
pub(super) fn dispatch_time(rate: Rate) -> Duration {
    Duration::from_seconds(1.0 / rate.0)
}

struct LimitVisitor<Q>(PhantomData<Q>);

impl<Q: Quantity> Visitor<'_> for LimitVisitor<Q> {
    type Value = Limit<Q>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, such as `{}`, or `unlimited`", Q::KIND, Q::EXAMPLE)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Limit<Q>, E> {
        let limited = !text.eq_ignore_ascii_case("unlimited");
        limited.then(|| Q::parse(text)).transpose().map(Limit).map_err(E::custom)
    }
}

impl<'de, Q: Quantity> Deserialize<'de> for Limit<Q> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Limit<Q>, D::Error> {
        deserializer.deserialize_str(LimitVisitor(PhantomData))
    }
}

impl<Q: JsonSchema> JsonSchema for Limit<Q> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Limit", Q::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<Q>(), {"const": "unlimited"}]})
    }
}
