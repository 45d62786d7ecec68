//! Says where a key belongs that stands at the wrong level.

use cumulo_model::Problem;
use schemars::SchemaGenerator;
use serde_json::Value;

use crate::yaml::unknown_key;

/// A key that more mappings take, such as `name`, has no place of its own.
const MAX_PLACES: usize = 3;
/// Deeper than any key of a scenario.
const DEEPEST: usize = 24;

/// `problem`, with the PATHs of its unknown key as the fix, unless that looks mistyped.
pub(super) fn explained(problem: Problem) -> Problem {
    let is_mistyped = problem.help.as_ref().is_some_and(|help| help.starts_with("did you mean"));
    let Some(key) = unknown_key(&problem).filter(|_| !is_mistyped) else { return problem };
    let schema = super::schema(&mut SchemaGenerator::default());
    let mut places = Vec::new();
    collect(schema.as_value(), schema.as_value(), "", 0, &mut places);
    places.retain(|path| path.rsplit('.').next() == Some(key));
    if !(1..=MAX_PLACES).contains(&places.len()) {
        return problem;
    }
    let here = problem.help.as_ref().map(|help| format!("; here, {help}")).unwrap_or_default();
    problem.help(format!("it belongs at `{}`{here}", places.join("` or `")))
}

/// Adds the PATH of every key in `schema`, which stands at `prefix` of `root`. An item of a list is `*`.
fn collect(root: &Value, schema: &Value, prefix: &str, depth: usize, paths: &mut Vec<String>) {
    if depth == DEEPEST {
        return;
    }
    let referred = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|word| schema[word].as_array()).flatten();
    for inner in choices.chain(referred) {
        collect(root, inner, prefix, depth + 1, paths);
    }
    if let Some(item) = schema.get("items") {
        collect(root, item, &format!("{prefix}*."), depth + 1, paths);
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        paths.push(format!("{prefix}{key}"));
        collect(root, inner, &format!("{prefix}{key}."), depth + 1, paths);
    }
}
