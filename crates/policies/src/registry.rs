//! Policies by kind and name.

use std::any::Any;
use std::path::PathBuf;

use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, PolicyChoice, Problem, suggest};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

/// A kind of policy. It is implemented for each policy trait's object type, such as `dyn Scheduler`.
pub trait PolicyKind: 'static {
    /// What messages and listings call the kind: "scheduler".
    const NAME: &'static str;
    /// Where a scenario chooses one, with `*` for any item of a list: `policies.scheduler`.
    const PATH: &'static str;
}

/// The parameters of a policy that has none.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

type Listener = Box<dyn Fn(Occasion) + Send + Sync>;
type Builder<K> = Box<dyn Fn(&Value, &KeyPath) -> Result<Box<K>, Problem> + Send + Sync>;

/// One registered policy.
pub struct Entry {
    /// Its [`PolicyKind::NAME`].
    pub kind: &'static str,
    /// Its [`PolicyKind::PATH`].
    pub path: &'static str,
    /// The name that scenarios use.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// The schema of its parameters.
    pub parameters: fn(&mut SchemaGenerator) -> Schema,
    /// What tells one version of it from another.
    pub fingerprint: Fingerprint,
    builder: Box<dyn Any + Send + Sync>,
}

/// What tells a sweep whether a policy is still the one that made its stored runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fingerprint {
    /// It is all in the program, whose digest counts anyway.
    Program,
    /// This text changes whenever it does.
    Stated(String),
    /// Nothing does, so its runs are never reused.
    Unknown,
}

/// The program that holds the simulator, where that is not the running executable: a module of an interpreter, say.
#[derive(Clone, Debug)]
pub struct Program {
    /// The file that holds its code.
    pub file: PathBuf,
    /// The words that start its command line.
    pub command: Vec<String>,
}

/// The policies that scenarios may name. Start from [`Registry::standard`] to add your own.
#[derive(Default)]
pub struct Registry {
    /// By default, the running executable.
    pub program: Option<Program>,
    /// Called on a simulation's thread just before its policies are built, for those that must know of it.
    pub before_building: Option<Listener>,
    entries: Vec<Entry>,
}

/// The simulation that policies are about to be built for.
#[derive(Clone, Copy, Debug)]
pub struct Occasion<'a> {
    /// What it runs.
    pub scenario: &'a Scenario,
    /// The seed that it runs with.
    pub seed: u64,
    /// Whether it is only a rehearsal or a baseline of the run that was asked for.
    pub is_trial: bool,
}

impl Registry {
    /// Adds a policy of kind `K` whose parameters are a `P`, in place of any of that kind and name.
    ///
    /// `build` is called for each run. It may refuse parameters that are out of range.
    pub fn register<K: PolicyKind + ?Sized, P: DeserializeOwned + JsonSchema>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        build: impl Fn(P) -> Result<Box<K>, Problem> + Send + Sync + 'static,
    ) {
        let builder: Builder<K> = Box::new(move |raw, path| {
            build(parameters(raw, path)?).map_err(|problem| problem.or_at(path.clone()))
        });
        self.entries.retain(|entry| (entry.kind, entry.name) != (K::NAME, name));
        let parameters = P::json_schema;
        let builder = Box::new(builder);
        let fingerprint = Fingerprint::Program;
        self.entries.push(Entry {
            kind: K::NAME,
            path: K::PATH,
            name,
            summary,
            parameters,
            fingerprint,
            builder,
        });
    }

    /// Says that a registered policy depends on more than the program, such as on a script or on weights.
    pub fn set_fingerprint<K: PolicyKind + ?Sized>(&mut self, name: &str, fingerprint: Fingerprint) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| (entry.kind, entry.name) == (K::NAME, name))
        {
            entry.fingerprint = fingerprint;
        }
    }

    /// A fresh instance of the policy that the scenario chooses at `path`.
    pub fn build<K: PolicyKind + ?Sized>(
        &self,
        choice: &PolicyChoice,
        path: &KeyPath,
    ) -> Result<Box<K>, Problem> {
        let of_kind =
            || self.entries.iter().filter_map(|entry| Some((entry.name, entry.builder.downcast_ref()?)));
        let found: Option<(&str, &Builder<K>)> = of_kind()
            .find(|(name, _)| *name == choice.name)
            .or_else(|| of_kind().find(|(name, _)| name.eq_ignore_ascii_case(&choice.name)));
        match found {
            Some((_, builder)) => builder(&Value::Object(choice.parameters.clone()), &path.key(&choice.name)),
            None => {
                Err(Problem::unknown(K::NAME, &choice.name, of_kind().map(|(name, _)| name))
                    .or_at(path.clone()))
            }
        }
    }

    /// Every policy, in the order registered.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

fn parameters<P: DeserializeOwned + JsonSchema>(raw: &Value, path: &KeyPath) -> Result<P, Problem> {
    let error = match serde_path_to_error::deserialize(raw) {
        Ok(parameters) => return Ok(parameters),
        Err(error) => error,
    };
    let schema = P::json_schema(&mut SchemaGenerator::default());
    let properties = &schema.as_value()["properties"];
    let known: Vec<&str> =
        properties.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
    if let Some(Segment::Map { key }) = error.path().iter().next()
        && !known.contains(&key.as_str())
    {
        let help = suggest(key, known).unwrap_or_else(|| "this policy takes no parameters".to_owned());
        return Err(Problem::at(path.key(key), format!("there is no parameter named `{key}`")).help(help));
    }
    let mut respelt = raw.clone();
    let start = (path.clone(), Some(&mut respelt));
    let (place, value) = error.path().iter().fold(start, |(place, value), segment| match segment {
        Segment::Seq { index } => (place.item(*index), value.and_then(|list| list.get_mut(index))),
        Segment::Map { key } | Segment::Enum { variant: key } => {
            (place.key(key), value.and_then(|map| map.get_mut(key)))
        }
        Segment::Unknown => (place, value),
    });
    // Serde gives the names in these two messages in no other way.
    let message = error.into_inner().to_string();
    match Vec::from_iter(message.split('`'))[..] {
        ["missing field ", name, ""] => {
            let meaning = properties[name]["description"].as_str().map(|text| format!(". {text}"));
            let help = format!("add `{name}:` under the policy's name{}", meaning.unwrap_or_default());
            Err(Problem::at(place, format!("the parameter `{name}` is missing"))
                .help(help.replace('\n', " ")))
        }
        ["unknown variant ", written, ref rest @ ..] => {
            let choices = rest.iter().copied().skip(1).step_by(2);
            match (choices.clone().find(|choice| choice.eq_ignore_ascii_case(written)), value) {
                (Some(choice), Some(value)) if value == written && choice != written => {
                    *value = choice.into();
                    parameters(&respelt, path)
                }
                _ => Err(Problem::unknown("choice", written, choices).or_at(place)),
            }
        }
        _ => Err(Problem::at(place, message)),
    }
}
