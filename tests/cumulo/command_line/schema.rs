//! `cumulo schema` takes what Cumulo takes.

use std::path::Path;

use cumulo_formats::Files;
use cumulo_formats::yaml::{Node, Override};
use serde_json::Value;

use super::SMALL;
use crate::support::{Sandbox, repository};

/// Validates against the part of JSON Schema that ours uses. Any other keyword fails the test.
struct Validator(Value);

impl Validator {
    fn new() -> Validator {
        Validator(Sandbox::new().call(&["schema"]).expect(0).json())
    }

    fn takes(&self, tree: &Node) -> bool {
        self.allows(&self.0, &tree.deserialize().expect("plain data"))
    }

    fn allows(&self, schema: &Value, value: &Value) -> bool {
        match schema {
            Value::Object(rules) => {
                rules.iter().all(|(keyword, rule)| self.holds(keyword, rule, schema, value))
            }
            other => other == true,
        }
    }

    fn holds(&self, keyword: &str, rule: &Value, schema: &Value, value: &Value) -> bool {
        let listed = || rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice).iter();
        let mut entries = value.as_object().into_iter().flatten();
        let size = match keyword {
            "minItems" | "maxItems" => value.as_array().map(|items| items.len() as f64),
            "minProperties" | "maxProperties" => value.as_object().map(|entries| entries.len() as f64),
            _ => value.as_f64(),
        };
        match keyword {
            "$ref" => self.allows(
                self.0.pointer(&rule.as_str().expect("a reference")[1..]).expect("a definition"),
                value,
            ),
            "type" => listed().any(|name| has_type(value, name.as_str().expect("a type"))),
            "const" | "enum" => listed().any(|allowed| allowed == value),
            "allOf" => listed().all(|form| self.allows(form, value)),
            "anyOf" => listed().any(|form| self.allows(form, value)),
            "oneOf" => listed().filter(|form| self.allows(form, value)).count() == 1,
            "required" => {
                !value.is_object() || listed().all(|key| value.get(key.as_str().expect("a key")).is_some())
            }
            "properties" => {
                entries.all(|(key, value)| rule.get(key).is_none_or(|rule| self.allows(rule, value)))
            }
            "pattern" => value.as_str().is_none_or(|text| fits(rule.as_str().expect("a pattern"), text)),
            "patternProperties" => entries
                .all(|(key, value)| by_pattern(schema, key).is_none_or(|rule| self.allows(rule, value))),
            "additionalProperties" => entries.all(|(key, value)| {
                schema["properties"].get(key).or(by_pattern(schema, key)).is_some()
                    || self.allows(rule, value)
            }),
            "items" => value
                .as_array()
                .into_iter()
                .flatten()
                .enumerate()
                .all(|(at, item)| self.allows(rule.get(at).unwrap_or(rule), item)),
            "minimum" | "minItems" | "minProperties" => size.is_none_or(|size| Some(size) >= rule.as_f64()),
            "maximum" | "maxItems" | "maxProperties" => size.is_none_or(|size| Some(size) <= rule.as_f64()),
            "$schema" | "definitions" | "title" | "description" | "default" | "examples" | "format" => true,
            _ => panic!("this test does not know the keyword `{keyword}`"),
        }
    }
}

/// Matches the two kinds of pattern that ours has: an ending, and words like `^([aA][bB]|[cC])$`.
fn fits(pattern: &str, text: &str) -> bool {
    let Some(words) = pattern.strip_prefix("^(").and_then(|rest| rest.strip_suffix(")$")) else {
        return text.ends_with(pattern.strip_suffix('$').expect("an ending"));
    };
    let plain = words.replace(|next: char| next.is_ascii_uppercase() || "[]".contains(next), "");
    plain.split('|').any(|word| word.eq_ignore_ascii_case(text))
}

fn by_pattern<'a>(schema: &'a Value, key: &str) -> Option<&'a Value> {
    schema["patternProperties"]
        .as_object()?
        .iter()
        .find(|(pattern, _)| fits(pattern, key))
        .map(|(_, rule)| rule)
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

#[test]
fn every_shipped_scenario_and_starter_is_valid() {
    let validator = Validator::new();
    let entries = ["scenarios", "crates/cli/starters"]
        .into_iter()
        .flat_map(|folder| repository(folder).read_dir().unwrap());
    let paths: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("yaml".as_ref()))
        .collect();
    assert!(paths.len() > 1);
    let invalid: Vec<_> =
        paths.iter().filter(|path| !validator.takes(&Node::load(path, &Files::default()).unwrap())).collect();
    assert!(invalid.is_empty(), "{invalid:#?}");
}

#[test]
fn the_schema_knows_keys_units_policies_and_parameters() {
    let validator = Validator::new();
    for (change, valid) in [
        ("policies.placement.anneal.proposals=5", true),
        ("policies.placement.anneal.proposal=5", false),
        ("policies.scheduler=fifo", true),
        ("policies.scheduler=anneal", false),
        ("platform.datacenters.east.vms.small.autoscale.policy=queue-length", true),
        ("platform.datacenters.east.vms.small.autoscale.policy=fifo", false),
        ("platform.datacenters.east.storage=unlimited", true),
        ("platform.datacenters.east.storage=5", false),
        ("platform.datacenters.east.storrage=5 GB", false),
        ("workflows.w.tasks.a.runtime={uniform: [1 s, 2 s]}", true),
        ("workflows.w.tasks.a.runtime={uniform: [1 s]}", false),
    ] {
        let mut tree = Node::parse(Path::new("small.yaml"), SMALL).unwrap();
        tree.set(&Override::parse(change).unwrap()).unwrap();
        assert_eq!(validator.takes(&tree), valid, "{change}");
    }
}

#[test]
fn the_schema_takes_each_spelling_that_the_manual_allows() {
    let validator = Validator::new();
    for change in [
        "$schema=cumulo.schema.json",
        "name=007",
        "name=true",
        "workflows.w.tasks.a.name=1.5",
        "workflows.w.start=null",
        "workflows.w.tasks.a.after=",
        "workflows.w.tasks.a.runtime={Exponential: 1 s}",
        "faults=",
        "policies=null",
        "policies.scheduler=HEFT",
        "policies.scheduler=null",
        "policies.scheduler={heft: }",
        "policies.placement={Anneal: {proposals: 1e3, objective: TIME}}",
        "policies.isolation=Shared-Schema",
        "platform.contention=Max-Min",
        "platform.datacenters.east.storage=Unlimited",
        "platform.datacenters.east.vms.small.billing=",
    ] {
        let mut tree = Node::parse(Path::new("small.yaml"), SMALL).unwrap();
        tree.set(&Override::parse(change).unwrap()).unwrap();
        assert!(validator.takes(&tree), "{change}");
        Sandbox::new().write("s.yaml", SMALL).call(&["check", "s.yaml", "--set", change]).expect(0);
    }
}

#[test]
fn each_default_of_a_policy_is_printed_once() {
    let listed = Sandbox::new().call(&["policies"]).expect(0).stdout.to_lowercase();
    assert_eq!(listed.lines().map(|line| line.matches("default").count()).max(), Some(1));
}
