//! A policy as the scenario names it.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

/// A policy's name and raw parameters: `anneal`, or `{anneal: {proposals: 500}}`.
///
/// The registry gives the parameters their types, so a scenario can name a policy from any crate.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyChoice {
    /// The name as written. Letter case does not matter.
    pub name: String,
    /// The parameters, perhaps none.
    pub parameters: Map<String, Value>,
}

impl PolicyChoice {
    /// This policy with its default parameters.
    pub fn named(name: &str) -> PolicyChoice {
        PolicyChoice { name: name.to_owned(), parameters: Map::new() }
    }
}

struct ChoiceVisitor;

impl<'de> Visitor<'de> for ChoiceVisitor {
    type Value = PolicyChoice;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a policy's name, or one name with its parameters, as in {anneal: {proposals: 500}}")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<PolicyChoice, E> {
        Ok(PolicyChoice::named(name))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<PolicyChoice, A::Error> {
        let Some((name, parameters)) = map.next_entry::<String, Option<Map<String, Value>>>()? else {
            return Err(de::Error::invalid_length(0, &self));
        };
        match map.next_entry::<String, IgnoredAny>()? {
            Some((other, _)) => Err(de::Error::custom(format!("choose one policy: `{name}` or `{other}`"))),
            None => Ok(PolicyChoice { name, parameters: parameters.unwrap_or_default() }),
        }
    }
}

impl<'de> Deserialize<'de> for PolicyChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<PolicyChoice, D::Error> {
        deserializer.deserialize_any(ChoiceVisitor)
    }
}

impl JsonSchema for PolicyChoice {
    fn schema_name() -> Cow<'static, str> {
        "Policy".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "object"], "minProperties": 1, "maxProperties": 1})
    }
}
