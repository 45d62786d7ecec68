//! The JSON Schema of a scenario, with the policies of a registry.

mod lenient;

use cumulo_policies::{Entry, Registry};
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

/// The registry's entries by the PATH at which a scenario chooses them, in the order registered.
pub(crate) fn by_path(registry: &Registry) -> Vec<Vec<&Entry>> {
    let mut kinds: Vec<Vec<&Entry>> = Vec::new();
    for entry in registry.entries() {
        match kinds.iter_mut().find(|kind| kind[0].path == entry.path) {
            Some(kind) => kind.push(entry),
            None => kinds.push(vec![entry]),
        }
    }
    kinds
}

/// A generator of schemas that can be read without following references.
pub(crate) fn inlining() -> SchemaGenerator {
    SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator()
}

pub(crate) fn scenario(registry: &Registry) -> Schema {
    // Draft 7 is the one that every YAML editor understands.
    let mut generator = SchemaSettings::draft07().into_generator();
    let kinds = by_path(registry);
    let narrowed: Vec<Value> =
        kinds.iter().map(|kind| at_path(kind[0].path, choice(kind, &mut generator))).collect();
    let mut schema = cumulo_formats::scenario::schema(&mut generator);
    schema.insert("allOf".to_owned(), narrowed.into());
    if let Some(root) = schema.as_object_mut() {
        lenient::widen(root);
    }
    schema
}

/// One of these policies: its name alone, or its name with parameters.
fn choice(entries: &[&Entry], generator: &mut SchemaGenerator) -> Value {
    let mut forms = Vec::new();
    let mut with_parameters = Map::new();
    for entry in entries {
        forms.push(json!({"const": entry.name, "description": entry.summary}));
        let mut parameters = (entry.parameters)(generator);
        parameters.insert("description".to_owned(), entry.summary.into());
        with_parameters.insert(entry.name.to_owned(), parameters.to_value());
    }
    forms.push(json!({"type": "object", "properties": with_parameters, "additionalProperties": false}));
    json!({"anyOf": forms})
}

/// A schema that asks for `inner` at `path`, where `*` is any item of a list, and for nothing elsewhere.
fn at_path(path: &str, inner: Value) -> Value {
    path.rsplit('.').fold(inner, |inner, key| match key {
        "*" => json!({"items": inner}),
        _ => json!({"properties": {key: inner}}),
    })
}
