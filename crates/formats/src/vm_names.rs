//! One name or a list of them, as under the `vms` key of a workload.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

/// A name, or a list of them.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub enum VmNames {
    /// One name.
    One(String),
    /// Several.
    Many(Vec<String>),
}

/// A derived `untagged` would refuse a group whose name is a number.
struct NamesVisitor;

impl<'de> Visitor<'de> for NamesVisitor {
    type Value = VmNames;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a name, or a list of names")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<VmNames, E> {
        Ok(VmNames::One(name.to_owned()))
    }

    fn visit_u64<E: Error>(self, name: u64) -> Result<VmNames, E> {
        Ok(VmNames::One(name.to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<VmNames, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(names)).map(VmNames::Many)
    }
}

impl<'de> Deserialize<'de> for VmNames {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<VmNames, D::Error> {
        deserializer.deserialize_any(NamesVisitor)
    }
}
