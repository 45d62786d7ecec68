//! Hands the children of a node to serde, and gives each error the place of the child that caused it.

use std::slice::Iter;

use cumulo_model::Problem;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::error::Error;
use super::node::Node;

fn read<'de, S: DeserializeSeed<'de>>(seed: S, node: &'de Node) -> Result<S::Value, Error> {
    seed.deserialize(node).map_err(|error| error.or_at(&node.place))
}

pub(super) struct Items<'de>(pub Iter<'de, Node>);

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.0.next().map(|item| read(seed, item)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

pub(super) struct Entries<'de> {
    entries: Iter<'de, (Node, Node)>,
    fields: &'static [&'static str],
    value: Option<&'de Node>,
}

impl<'de> Entries<'de> {
    pub fn new(entries: &'de [(Node, Node)], fields: &'static [&'static str]) -> Entries<'de> {
        Entries { entries: entries.iter(), fields, value: None }
    }
}

impl<'de> MapAccess<'de> for Entries<'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        // A field that is `null` counts as left out, which lets an override bring back a default.
        let left_out = |key: &Node, value: &Node| {
            value.is_null() && key.text().is_some_and(|key| key != "name" && self.fields.contains(&key))
        };
        let Some((key, value)) = self.entries.find(|(key, value)| !left_out(key, value)) else {
            return Ok(None);
        };
        self.value = Some(value);
        read(seed, key).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        read(seed, self.value.take().ok_or_else(|| Error::custom("a value was read before its key"))?)
    }
}

/// An enum's variant: `name`, or `{name: content}`.
pub(super) struct Choice<'de> {
    pub name: &'de Node,
    pub content: Option<&'de Node>,
    pub variants: &'static [&'static str],
}

impl<'de> Choice<'de> {
    /// Reads the content. A bare name stands for no settings, which will do if none is required.
    fn content<T>(
        self,
        read: impl FnOnce(Result<&'de Node, Entries<'de>>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match self.content {
            Some(content) => read(Ok(content)).map_err(|error| error.or_at(&content.place)),
            None => read(Err(Entries::new(&[], &[]))).map_err(|_| {
                let name = self.name;
                Error::new(
                    Problem::new(format!("`{name}` needs a value")).help(format!("write {{{name}: ...}}")),
                )
            }),
        }
    }
}

impl<'de> EnumAccess<'de> for Choice<'de> {
    type Error = Error;
    type Variant = Choice<'de>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Choice<'de>), Error> {
        let written = self.name.text().unwrap_or_default();
        let name = self.variants.iter().copied().find(|variant| variant.eq_ignore_ascii_case(written));
        let variant = seed.deserialize(StrDeserializer::<Error>::new(name.unwrap_or(written)));
        Ok((variant.map_err(|error| error.or_at(&self.name.place))?, self))
    }
}

impl<'de> VariantAccess<'de> for Choice<'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        let is_empty =
            |node: &Node| node.is_blank() || node.is_null() || node.entries().is_some_and(<[_]>::is_empty);
        match self.content {
            Some(content) if !is_empty(content) => {
                Err(Error::new(content.problem(format!("`{}` takes no settings", self.name))))
            }
            _ => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.content(|content| match content {
            Ok(node) => seed.deserialize(node),
            Err(nothing) => seed.deserialize(MapAccessDeserializer::new(nothing)),
        })
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.content(|content| match content {
            Ok(node) => node.deserialize_tuple(length, visitor),
            Err(nothing) => visitor.visit_map(nothing),
        })
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.content(|content| match content {
            Ok(node) => node.deserialize_struct("", fields, visitor),
            Err(nothing) => visitor.visit_map(nothing),
        })
    }
}
