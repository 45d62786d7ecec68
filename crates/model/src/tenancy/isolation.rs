//! How tenants share a database, and what that costs them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::{Deserializer, Error};
use serde_json::{Map, Value};

use crate::units::{Bytes, Duration};
use crate::{PolicyChoice, Problem};

/// What tenants share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IsolationLevel {
    /// Everything, at no cost.
    #[default]
    None,
    /// Nothing: each has a reserved slice of each of its workers.
    Hypervisor,
    /// The machine.
    SeparateDatabase,
    /// The database process.
    SeparateSchema,
    /// The tables.
    SharedSchema,
}

impl IsolationLevel {
    fn summary(self) -> &'static str {
        match self {
            IsolationLevel::None => "Tenants share everything, at no cost.",
            IsolationLevel::Hypervisor => "Each tenant has a reserved slice of each of its workers.",
            IsolationLevel::SeparateDatabase => "Tenants share the machine, and each has a database process.",
            IsolationLevel::SeparateSchema => "Tenants share the database process, and each has its tables.",
            IsolationLevel::SharedSchema => "Tenants share the tables.",
        }
    }
}

/// A level of isolation with its overheads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Isolation {
    /// What tenants share.
    pub level: IsolationLevel,
    /// The part of a worker's speed that is lost, below 1.
    pub speed_loss: f64,
    /// Kept for each tenant on each of its workers.
    pub memory: Bytes,
    /// Stored for each tenant on each of its workers.
    pub disk: Bytes,
    /// Added to each query.
    pub cpu: Duration,
}

const MEGABYTE: u64 = 1_000_000;

/// Each level's name and the overheads that it pays.
const LEVELS: [(&str, IsolationLevel, &[&str]); 5] = [
    ("none", IsolationLevel::None, &[]),
    ("hypervisor", IsolationLevel::Hypervisor, &["speed_loss", "memory", "disk"]),
    ("separate-database", IsolationLevel::SeparateDatabase, &["memory", "disk"]),
    ("separate-schema", IsolationLevel::SeparateSchema, &["memory", "disk"]),
    ("shared-schema", IsolationLevel::SharedSchema, &["cpu"]),
];

impl Isolation {
    /// A level with its default overheads, which are illustrative.
    pub fn at(level: IsolationLevel) -> Isolation {
        let keeping = |memory: u64, disk: u64| Isolation {
            level,
            memory: Bytes(memory * MEGABYTE),
            disk: Bytes(disk * MEGABYTE),
            ..Isolation::default()
        };
        match level {
            IsolationLevel::None => keeping(0, 0),
            IsolationLevel::Hypervisor => Isolation { speed_loss: 0.1, ..keeping(750, 5000) },
            IsolationLevel::SeparateDatabase => keeping(250, 1000),
            IsolationLevel::SeparateSchema => keeping(20, 50),
            IsolationLevel::SharedSchema => Isolation { cpu: Duration(200_000), ..keeping(0, 0) },
        }
    }

    /// The level's name in a scenario.
    pub fn name(&self) -> &'static str {
        LEVELS.iter().find(|entry| entry.1 == self.level).map_or("none", |entry| entry.0)
    }

    fn from_choice(choice: &PolicyChoice) -> Result<Isolation, String> {
        let found = LEVELS.iter().find(|entry| entry.0.eq_ignore_ascii_case(&choice.name));
        let &(name, level, overheads) = found.ok_or_else(|| {
            Problem::unknown("isolation level", &choice.name, LEVELS.map(|entry| entry.0)).to_string()
        })?;
        let mut isolation = Isolation::at(level);
        for (key, value) in &choice.parameters {
            let read = match overheads.iter().find(|known| *known == key) {
                Some(&"speed_loss") => f64::deserialize(value).map(|loss| isolation.speed_loss = loss),
                Some(&"memory") => Bytes::deserialize(value).map(|memory| isolation.memory = memory),
                Some(&"disk") => Bytes::deserialize(value).map(|disk| isolation.disk = disk),
                Some(_) => Duration::deserialize(value).map(|cpu| isolation.cpu = cpu),
                None => {
                    let kind = format!("parameter of `{name}`");
                    return Err(Problem::unknown(&kind, key, overheads.iter().copied()).to_string());
                }
            };
            read.map_err(|error| format!("in `{key}`, {error}"))?;
        }
        if (0.0..=0.99).contains(&isolation.speed_loss) {
            Ok(isolation)
        } else {
            Err("`speed_loss` is the part of a worker's speed that is lost, from 0 to 0.99".to_owned())
        }
    }
}

impl<'de> Deserialize<'de> for Isolation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Isolation, D::Error> {
        Isolation::from_choice(&PolicyChoice::deserialize(deserializer)?).map_err(Error::custom)
    }
}

impl JsonSchema for Isolation {
    fn schema_name() -> Cow<'static, str> {
        "Isolation".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut overhead = |key: &str, at: Isolation| {
            let (mut schema, about, default) = match key {
                "speed_loss" => (
                    json_schema!({"type": "number", "minimum": 0, "maximum": 0.99}),
                    "The part of a worker's speed that is lost.",
                    at.speed_loss.into(),
                ),
                "cpu" => {
                    (generator.subschema_for::<Duration>(), "Added to each query.", at.cpu.to_string().into())
                }
                "memory" => (
                    generator.subschema_for::<Bytes>(),
                    "Kept for each tenant on each of its workers.",
                    at.memory.to_string().into(),
                ),
                _ => (
                    generator.subschema_for::<Bytes>(),
                    "Stored for each tenant on each of its workers.",
                    at.disk.to_string().into(),
                ),
            };
            schema.insert("description".to_owned(), about.into());
            schema.insert("default".to_owned(), default);
            schema
        };
        let mut levels = Map::new();
        let mut forms = Vec::new();
        for (name, level, overheads) in LEVELS {
            forms.push(json_schema!({"const": name, "description": level.summary()}));
            let keys: Map<String, Value> = overheads
                .iter()
                .map(|&key| (key.to_owned(), overhead(key, Isolation::at(level)).into()))
                .collect();
            let level = json_schema!({"type": "object", "properties": keys, "additionalProperties": false});
            levels.insert(name.to_owned(), level.into());
        }
        forms.push(json_schema!({"type": "object", "properties": levels, "additionalProperties": false, "maxProperties": 1}));
        json_schema!({"anyOf": forms})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_level_takes_its_own_overheads_and_no_others() {
        let read = |value: Value| Isolation::deserialize(value).map_err(|error| error.to_string());
        assert_eq!(read(json!("Shared-Schema")), Ok(Isolation::at(IsolationLevel::SharedSchema)));
        let given = read(json!({"hypervisor": {"speed_loss": 0.25, "memory": "1 GB"}})).unwrap();
        assert_eq!((given.speed_loss, given.memory.0, given.disk.0), (0.25, 1_000_000_000, 5_000_000_000));
        for (value, words) in [
            (json!("hypervisr"), "did you mean `hypervisor`"),
            (json!({"shared-schema": {"memory": "1 GB"}}), "no parameter of `shared-schema` named `memory`"),
            (json!({"separate-schema": {"disk": 5}}), "needs a unit"),
            (json!({"hypervisor": {"speed_loss": 10}}), "from 0 to 0.99"),
        ] {
            let message = read(value).unwrap_err();
            assert!(message.contains(words), "{message}");
        }
    }
}
