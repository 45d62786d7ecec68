//! The tree as a serde `Deserializer`.

use cumulo_model::Problem;
use serde::de::{Deserializer, Error as _, Unexpected, Visitor};

use super::access::{Choice, Entries, Items};
use super::error::Error;
use super::node::{Node, Value};
use super::scalar::{Number, Scalar};

impl Node {
    fn mismatch<'de>(&self, visitor: &impl Visitor<'de>) -> Error {
        let found = match &self.value {
            Value::Scalar(scalar) if scalar.is_blank() => Unexpected::Unit,
            Value::Scalar(scalar) => Unexpected::Str(&scalar.text),
            Value::List(_) => Unexpected::Seq,
            Value::Map(_) => Unexpected::Map,
        };
        Error::invalid_type(found, visitor)
    }

    fn scalar(&self) -> Option<&Scalar> {
        match &self.value {
            Value::Scalar(scalar) if !scalar.is_blank() => Some(scalar),
            _ => None,
        }
    }

    fn visit_number<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Error> {
        match self.scalar().and_then(Scalar::number) {
            Some(Number::Whole(number)) => visitor.visit_u64(number),
            Some(Number::Negative(number)) => visitor.visit_i64(number),
            Some(Number::Real(number)) if number.is_finite() => visitor.visit_f64(number),
            Some(Number::Real(_)) => Err(Error::new(
                Problem::new(format!("`{}` is not a finite number", self.text().unwrap_or_default()))
                    .help("write a number, or leave a limit out to have none"),
            )),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        &'de self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.entries().or(self.is_blank().then_some(&[])) {
            Some(entries) => visitor.visit_map(Entries::new(entries, fields)),
            None => Err(self.mismatch(&visitor)),
        }
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Node {
    type Error = Error;

    forward!(visit_number: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f32);
    forward!(visit_number: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64);
    forward!(deserialize_str: deserialize_char deserialize_string deserialize_identifier);
    forward!(deserialize_any: deserialize_bytes deserialize_byte_buf deserialize_unit);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
            Value::Scalar(scalar) if !scalar.plain => visitor.visit_borrowed_str(&scalar.text),
            Value::Scalar(scalar) if scalar.is_blank() || scalar.is_null() => visitor.visit_unit(),
            Value::Scalar(scalar) if scalar.number().is_some() => self.visit_number(visitor),
            Value::Scalar(scalar) => match scalar.boolean() {
                Some(truth) => visitor.visit_bool(truth),
                None => visitor.visit_borrowed_str(&scalar.text),
            },
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.scalar().and_then(Scalar::switch) {
            Some(truth) => visitor.visit_bool(truth),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.scalar() {
            Some(scalar) => visitor.visit_borrowed_str(&scalar.text),
            None => Err(self.mismatch(&visitor)),
        }
    }

    /// A key with nothing after it is not `None`: a limit that someone forgot must not become no limit.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_any(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.items().or(self.is_blank().then_some(&[])) {
            Some(items) => visitor.visit_seq(Items(items.iter())),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        match self.items() {
            Some(items) if items.len() != length => Err(Error::invalid_length(items.len(), &visitor)),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit_entries(&[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.visit_entries(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let choices = || format!("choose one of `{}`", variants.join("`, `"));
        match self.entries() {
            None if self.scalar().is_some() => {
                visitor.visit_enum(Choice { name: self, content: None, variants })
            }
            Some([(name, content)]) => visitor.visit_enum(Choice { name, content: Some(content), variants }),
            Some([(first, _), (second, _), ..]) => Err(Error::new(
                second.problem(format!("`{second}` cannot stand beside `{first}`")).help(choices()),
            )),
            _ => Err(Error::new(Problem::new("a choice is missing here").help(choices()))),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }
}
