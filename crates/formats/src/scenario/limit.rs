//! A capacity that may be `unlimited`.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use cumulo_model::units::{Bandwidth, Bytes, Quantity};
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
