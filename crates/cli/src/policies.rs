//! `cumulo policies`.

use std::process::ExitCode;

use clap::Args;
use cumulo_model::Problem;
use cumulo_policies::{Entry, Registry};
use schemars::SchemaGenerator;
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::{schema, terminal};

const EXAMPLES: &str = "\
Examples:
  cumulo policies
  cumulo policies scheduler
  cumulo policies anneal --json";

/// The choices under `policies` that the simulator itself carries out, so that no registry holds them.
const BUILT_IN: [&str; 2] = ["cache", "isolation"];

/// List the policies with their parameters
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct PoliciesArgs {
    /// Only the policies of this kind or name
    #[arg(value_name = "KIND|NAME")]
    only: Option<String>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Policy {
    kind: String,
    path: String,
    name: String,
    summary: String,
    parameters: Vec<Parameter>,
}

#[derive(Serialize)]
struct Parameter {
    name: String,
    summary: String,
    default: Value,
}

impl PoliciesArgs {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let mut generator = schema::inlining();
        let registered = schema::by_path(registry).into_iter().flatten();
        let mut policies: Vec<Policy> =
            registered.map(|entry| Policy::registered(entry, &mut generator)).collect();
        let scenario = cumulo_formats::scenario::schema(&mut generator).to_value();
        for kind in BUILT_IN {
            add_choices(kind, &scenario["properties"]["policies"]["properties"][kind], &mut policies);
        }
        if let Some(only) = &self.only {
            let mut known: Vec<&str> = policies.iter().flat_map(Policy::words).collect();
            known.sort_unstable();
            known.dedup();
            let unknown = Problem::unknown("policy or kind of policy", only, known);
            policies.retain(|policy| policy.words().iter().any(|word| word.eq_ignore_ascii_case(only)));
            if policies.is_empty() {
                return Err(unknown.into());
            }
        }
        if self.json {
            terminal::print_json(&json!(policies))?;
        } else {
            let kinds: Vec<String> = policies.chunk_by(|a, b| a.path == b.path).map(listing).collect();
            terminal::print(&kinds.join("\n"))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Policy {
    fn registered(entry: &Entry, generator: &mut SchemaGenerator) -> Policy {
        let [kind, path, name, summary] =
            [entry.kind, entry.path, entry.name, entry.summary].map(str::to_owned);
        Policy { kind, path, name, summary, parameters: parameters((entry.parameters)(generator).as_value()) }
    }

    /// What a user may ask for it by.
    fn words(&self) -> [&str; 3] {
        [&self.kind, self.path.rsplit('.').next().unwrap_or_default(), &self.name]
    }
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn parameters(schema: &Value) -> Vec<Parameter> {
    let parameter = |(name, field): (&String, &Value)| Parameter {
        name: name.clone(),
        summary: description(field),
        default: field["default"].clone(),
    };
    schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
}

/// Adds each word that `schema` allows, with the parameters that its form as a mapping takes.
fn add_choices(kind: &str, schema: &Value, policies: &mut Vec<Policy>) {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    for name in list("enum").chain([&schema["const"]]).filter_map(Value::as_str) {
        let path = format!("policies.{kind}");
        let kind = kind.to_owned();
        policies.push(Policy {
            kind,
            path,
            name: name.to_owned(),
            summary: description(schema),
            parameters: Vec::new(),
        });
    }
    for policy in policies.iter_mut().filter(|policy| policy.kind == kind) {
        policy.parameters.extend(parameters(&schema["properties"][&policy.name]));
    }
    for form in list("anyOf").chain(list("oneOf")) {
        add_choices(kind, form, policies);
    }
}

fn listing(policies: &[Policy]) -> String {
    let mut rows = Vec::new();
    for policy in policies {
        rows.push((policy.name.clone(), policy.summary.clone()));
        for Parameter { name, summary, default } in &policy.parameters {
            let default = match default {
                Value::Null => String::new(),
                _ if ["Default:", "The default is"].iter().any(|words| summary.contains(words)) => {
                    String::new()
                }
                Value::String(text) => format!(" Default: {text}."),
                other => format!(" Default: {other}."),
            };
            rows.push((format!("  {name}"), format!("  {summary}{default}")));
        }
    }
    terminal::heading(&policies[0].path) + &terminal::aligned(&rows)
}
