//! Widens a derived schema to all that the reader takes: `null` for a default, a name like `007`, and a choice
//! in any letter case.

use serde_json::{Map, Value, json};

/// Widens `schema` and every schema within it.
pub(super) fn widen(schema: &mut Map<String, Value>) {
    // Only quantities have examples, and their text is never a bare number.
    if schema.contains_key("examples") {
        return;
    }
    for (keyword, rule) in schema.iter_mut() {
        let inner: Vec<&mut Value> = match (keyword.as_str(), rule) {
            ("properties" | "definitions", Value::Object(named)) => named.values_mut().collect(),
            ("allOf" | "anyOf" | "oneOf" | "items", Value::Array(listed)) => listed.iter_mut().collect(),
            ("items" | "additionalProperties", rule) => vec![rule],
            _ => Vec::new(),
        };
        for part in inner.into_iter().filter_map(Value::as_object_mut) {
            widen(part);
        }
    }
    allow_null(schema);
    for keyword in ["anyOf", "oneOf"] {
        let forms = schema.get_mut(keyword).and_then(Value::as_array_mut).into_iter().flatten();
        for form in forms.filter_map(Value::as_object_mut) {
            allow_any_case_of_key(form);
        }
    }
    if schema.contains_key("const") || schema.contains_key("enum") {
        allow_any_case_of_word(schema);
    } else if !schema.contains_key("pattern") {
        allow_any_scalar_as_text(schema);
    }
}

/// A pattern for these words in any letter case. JSON Schema has no flag for that.
fn any_case<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let letter = |next: char| match next {
        _ if next.is_ascii_alphabetic() => {
            format!("[{}{}]", next.to_ascii_lowercase(), next.to_ascii_uppercase())
        }
        _ if r"\^$.|?*+()[]{}".contains(next) => format!(r"\{next}"),
        _ => next.to_string(),
    };
    let words: Vec<String> = words.map(|word| word.chars().map(letter).collect()).collect();
    format!("^({})$", words.join("|"))
}

/// A key that is not required may be `null`. So may an empty list, such as `tasks:`, or a choice's settings.
fn allow_null(schema: &mut Map<String, Value>) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (key, rule) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        let may_be_blank = rule["type"] == "array" || rule["type"] == "object";
        if may_be_blank || !required.contains(&json!(key)) {
            or_else(rule, json!({"type": "null"}));
        }
    }
}

/// Makes `schema` also take `other`, and keeps its description and default where editors look for them.
fn or_else(schema: &mut Value, other: Value) {
    let Value::Object(inner) = schema else { return };
    if let Some(Value::Array(forms)) = inner.get_mut("anyOf") {
        if !forms.contains(&other) {
            forms.push(other);
        }
        return;
    }
    let mut outer = Map::new();
    for keyword in ["description", "default"] {
        outer.extend(inner.remove_entry(keyword));
    }
    outer.insert("anyOf".to_owned(), json!([inner, other]));
    *inner = outer;
}

fn allow_any_case_of_word(schema: &mut Map<String, Value>) {
    let listed = schema.get("enum").and_then(Value::as_array).into_iter().flatten();
    let words: Vec<&str> = listed.chain(schema.get("const")).filter_map(Value::as_str).collect();
    if words.is_empty() {
        return;
    }
    // The words themselves stay, for completion.
    let other = json!({"type": "string", "pattern": any_case(words.into_iter())});
    let mut whole = Value::Object(std::mem::take(schema));
    or_else(&mut whole, other);
    if let Value::Object(whole) = whole {
        *schema = whole;
    }
}

/// A form that is a mapping is a choice with settings, as in `{poisson: 8/s}`.
fn allow_any_case_of_key(form: &mut Map<String, Value>) {
    let Some(Value::Object(choices)) = form.get("properties") else { return };
    let patterns: Map<String, Value> = choices
        .iter()
        .map(|(name, settings)| (any_case([name.as_str()].into_iter()), settings.clone()))
        .collect();
    form.insert("patternProperties".to_owned(), patterns.into());
    form.remove("required");
    form.insert("minProperties".to_owned(), 1.into());
    form.insert("maxProperties".to_owned(), 1.into());
}

/// YAML makes a number or a boolean of some names.
fn allow_any_scalar_as_text(schema: &mut Map<String, Value>) {
    let Some(rule) = schema.get_mut("type") else { return };
    let mut types = rule.as_array().cloned().unwrap_or_else(|| vec![rule.clone()]);
    if types.contains(&json!("string")) && !types.contains(&json!("object")) {
        types.retain(|name| name != "number");
        types.extend([json!("number"), json!("boolean")]);
        *rule = types.into();
    }
}
