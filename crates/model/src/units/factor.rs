//! A plain number that may be drawn from a distribution, as a quantity may.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

use super::Quantity;
use super::serde_text::QuantityVisitor;

const MAX_FACTOR: f64 = 1e9;

/// A multiple of something, from 0 up.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Factor(pub f64);

impl Quantity for Factor {
    const KIND: &'static str = "a factor";
    const EXAMPLE: &'static str = "1.5";

    fn parse(text: &str) -> Result<Factor, String> {
        let number = text.trim().parse().ok().filter(|number| (0.0..=MAX_FACTOR).contains(number));
        number.map(Factor).ok_or_else(|| {
            format!("`{text}` is not a factor: write a plain number from 0 to a billion, as in `1.5`")
        })
    }

    fn value(self) -> f64 {
        self.0
    }

    fn from_value(value: f64) -> Factor {
        Factor(value)
    }
}

impl fmt::Display for Factor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl<'de> Deserialize<'de> for Factor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Factor, D::Error> {
        deserializer.deserialize_any(QuantityVisitor(PhantomData))
    }
}

impl JsonSchema for Factor {
    fn schema_name() -> Cow<'static, str> {
        "Factor".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number", "minimum": 0})
    }
}
