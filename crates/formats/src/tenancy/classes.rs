//! A tenant's `queries`: a list of classes, or a file of them.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use cumulo_model::tenancy::{MAX_QUERY_CORES, QueryClass};
use cumulo_model::units::{Bytes, Duration, Varying};
use cumulo_model::{KeyPath, Problem};
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::postgres::statements;
use super::within;
use crate::Context;

/// The classes that queries are drawn from.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, rename = "QueryClasses")]
pub(super) enum WrittenClasses {
    /// Each of them.
    Listed(Vec<WrittenClass>),
    /// PostgreSQL's statistics of them.
    Recorded(StatementsFile),
}

/// Queries whose demands are drawn alike.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "QueryClass")]
pub(super) struct WrittenClass {
    /// Unique among the tenant's classes.
    name: String,
    /// How often it is drawn, beside the other classes. Default 1.
    weight: Option<f64>,
    /// Computing time at speed 1, on each of its cores.
    cpu: Option<Varying<Duration>>,
    /// Read from the worker's disk first.
    io: Option<Varying<Bytes>>,
    /// Held from start to end.
    memory: Option<Varying<Bytes>>,
    /// It takes as many slots, and is cut into parts if no worker has that many. Default 1.
    cores: Option<u32>,
}

/// A class for each statement that PostgreSQL has counted.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StatementsFile {
    /// `pg_stat_statements`, as CSV with a header.
    file: PathBuf,
}

/// A derived `untagged` would lose the place of a mistake.
struct ClassesVisitor;

impl<'de> Visitor<'de> for ClassesVisitor {
    type Value = WrittenClasses;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of query classes, or {file: FILE}")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, classes: A) -> Result<WrittenClasses, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(classes)).map(WrittenClasses::Listed)
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<WrittenClasses, A::Error> {
        StatementsFile::deserialize(MapAccessDeserializer::new(keys)).map(WrittenClasses::Recorded)
    }
}

impl<'de> Deserialize<'de> for WrittenClasses {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<WrittenClasses, D::Error> {
        deserializer.deserialize_any(ClassesVisitor)
    }
}

impl WrittenClasses {
    /// The classes that the scenario gives at `path`, perhaps none.
    pub fn resolve(&self, path: &KeyPath, context: &mut Context) -> Result<Vec<QueryClass>, Problem> {
        let mut classes = match self {
            WrittenClasses::Listed(classes) => listed(classes, path)?,
            WrittenClasses::Recorded(StatementsFile { file }) => {
                let read = context.parse_file(file, path.key("file"), "", statements::read)?;
                context
                    .warnings
                    .extend(read.warnings.iter().map(|text| format!("{}: {text}", file.display())));
                read.classes.clone()
            }
        };
        let total: f64 = classes.iter().map(|class| class.share).sum();
        if total == 0.0 && !classes.is_empty() {
            return Err(Problem::at(path.clone(), "at least one class needs a `weight` above 0"));
        }
        for class in classes.iter_mut() {
            class.share /= total;
        }
        Ok(classes)
    }
}

fn listed(written: &[WrittenClass], path: &KeyPath) -> Result<Vec<QueryClass>, Problem> {
    let mut names = BTreeSet::new();
    let mut classes = Vec::new();
    for (position, written) in written.iter().enumerate() {
        let path = path.item(position);
        if !names.insert(&written.name) {
            return Err(Problem::at(path, format!("two query classes are named `{}`", written.name)));
        }
        let cores = written.cores.unwrap_or(1);
        within(cores.into(), 1.0, MAX_QUERY_CORES.into(), path.key("cores"))?;
        classes.push(QueryClass {
            name: written.name.clone(),
            share: within(written.weight.unwrap_or(1.0), 0.0, 1e12, path.key("weight"))?,
            cpu: written.cpu.clone().unwrap_or_default(),
            io: written.io.clone().unwrap_or_default(),
            memory: written.memory.clone().unwrap_or_default(),
            cores,
        });
    }
    Ok(classes)
}
