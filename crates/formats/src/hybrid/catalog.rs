//! The table catalogue.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cumulo_model::hybrid::{Catalog, Column, Domain, Table, same_name_key, tpch};
use cumulo_model::units::{Bytes, Quantity};
use cumulo_model::{KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::amounts::Written;
use super::sql::{Constant, Dialect};
use super::{check_unique, key, statistics};
use crate::Context;

const MAX_SCALE: f64 = 1e6;

/// The tables that SQL may read.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CatalogSection {
    /// Includes the TPC-H tables at this scale factor, which is about their size in GB.
    tpch: Option<f64>,
    /// Includes the tables of this export of PostgreSQL's `pg_stats`, each named `schema.table`.
    statistics: Option<PathBuf>,
    /// Your tables. One that has the name of an included table changes that table.
    #[serde(default)]
    tables: Vec<TableSection>,
    /// The schema that holds the tables, which the SQL may write before their names or leave out.
    /// Default: `public` with `statistics`.
    schema: Option<String>,
    /// The database that the SQL is written for.
    #[serde(default)]
    pub dialect: Dialect,
    /// Functions beyond the common built-in ones. Each must read nothing but its arguments.
    #[serde(default)]
    functions: Vec<String>,
}

/// A table.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TableSection {
    /// Letter case does not matter.
    name: String,
    /// How many rows it has.
    rows: Option<u64>,
    /// The share of its rows that is sensitive in every column: `5%` or `0.05`.
    sensitive_fraction: Option<Written>,
    /// Bars all its columns from the public side.
    #[serde(default)]
    never_public: bool,
    /// Every column, since `*` and NATURAL JOIN stand for those listed here.
    #[serde(default)]
    columns: Vec<ColumnSection>,
}

/// A column.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ColumnSection {
    /// Letter case does not matter.
    name: String,
    /// The mean size of a value: `8 B` or `24.5 B`.
    width: Option<Written>,
    /// How many different values it has.
    distinct: Option<u64>,
    /// Its least value: a number, or a date such as `2024-01-31`.
    min: Option<Written>,
    /// Its greatest value.
    max: Option<Written>,
    /// Makes every cell sensitive.
    #[serde(default)]
    sensitive: bool,
    /// Bars it from the public side, whatever the limits.
    #[serde(default)]
    never_public: bool,
}

fn positions<'a>(names: impl Iterator<Item = &'a String>) -> BTreeMap<String, usize> {
    names.enumerate().map(|(position, name)| (same_name_key(name), position)).collect()
}

/// A name that lacks what a new entry needs may be a mistyped built-in one, whose sensitivity would be lost.
fn incomplete<'a>(
    message: String,
    name: &str,
    built_in: impl Iterator<Item = &'a String>,
    path: KeyPath,
) -> Problem {
    Problem { help: cumulo_model::suggest(name, built_in.map(String::as_str)), ..Problem::at(path, message) }
}

impl CatalogSection {
    pub fn resolve(self, context: &mut Context) -> Result<Catalog, Problem> {
        if self.tpch.is_some_and(|scale| scale <= 0.0 || scale > MAX_SCALE) {
            let message = format!("the scale factor must be above 0 and at most {MAX_SCALE}");
            return Err(Problem::at(key("catalog").key("tpch"), message));
        }
        let mut tables = match (self.tpch, &self.statistics) {
            (Some(_), Some(_)) => {
                return Err(Problem::at(key("catalog"), "give `tpch` or `statistics`, not both"));
            }
            (_, Some(file)) => {
                context.parse_file(file, key("catalog").key("statistics"), "", statistics::read)?.to_vec()
            }
            (scale, None) => scale.map(tpch).unwrap_or_default(),
        };
        let schema = self.schema.or(self.statistics.map(|_| "public".to_owned()));
        let built_in = positions(tables.iter().map(|table| &table.name));
        let mut names = BTreeSet::new();
        for (position, section) in self.tables.into_iter().enumerate() {
            let path = key("catalog").key("tables").item(position);
            let qualified =
                schema.as_ref().map(|schema| same_name_key(&format!("{schema}.{}", section.name)));
            let name =
                qualified.filter(|name| built_in.contains_key(name)).unwrap_or(same_name_key(&section.name));
            check_unique(&mut names, name.clone(), "table", path.key("name"))?;
            let at = match built_in.get(&name) {
                Some(&at) => at,
                None if section.rows.is_none() || section.columns.is_empty() => {
                    let message = format!("the table `{}` needs `rows` and `columns`", section.name);
                    let known = tables[..built_in.len()].iter().map(|table| &table.name);
                    return Err(incomplete(message, &section.name, known, path));
                }
                None => {
                    tables.push(Table { name: section.name.clone(), ..Table::default() });
                    tables.len() - 1
                }
            };
            section.apply(&mut tables[at], &path)?;
        }
        Ok(Catalog { tables: tables.into(), schema, functions: self.functions })
    }
}

impl TableSection {
    fn apply(self, table: &mut Table, path: &KeyPath) -> Result<(), Problem> {
        table.rows = self.rows.unwrap_or(table.rows);
        if let Some(share) = self.sensitive_fraction {
            table.sensitive_fraction =
                share.fraction().map_err(|problem| problem.or_at(path.key("sensitive_fraction")))?;
        }
        let built_in = positions(table.columns.iter().map(|column| &column.name));
        let mut names = BTreeSet::new();
        for (position, section) in self.columns.into_iter().enumerate() {
            let path = path.key("columns").item(position);
            check_unique(&mut names, same_name_key(&section.name), "column", path.key("name"))?;
            let at = match built_in.get(&same_name_key(&section.name)) {
                Some(&at) => at,
                None if section.width.is_none() => {
                    let message = format!("the column `{}` needs a `width`", section.name);
                    let known = table.columns[..built_in.len()].iter().map(|column| &column.name);
                    return Err(incomplete(message, &section.name, known, path));
                }
                None => {
                    table.columns.push(Column { name: section.name.clone(), ..Column::default() });
                    table.columns.len() - 1
                }
            };
            section.apply(&mut table.columns[at], &path)?;
        }
        for column in table.columns.iter_mut() {
            column.never_public |= self.never_public;
        }
        Ok(())
    }
}

impl ColumnSection {
    fn apply(self, column: &mut Column, path: &KeyPath) -> Result<(), Problem> {
        if let Some(width) = &self.width {
            column.width = mean_width(&width.0).map_err(|message| Problem::at(path.key("width"), message))?;
        }
        if self.distinct == Some(0) {
            return Err(Problem::at(path.key("distinct"), "a column has at least 1 distinct value"));
        }
        column.distinct = self.distinct.or(column.distinct);
        column.sensitive = self.sensitive;
        column.never_public = self.never_public;
        let end = |name: &str, value: &Written| {
            Constant::of_text(&value.0).and_then(Constant::measure).ok_or_else(|| {
                let help = "write a date as YYYY-MM-DD, and give a text column no `min` or `max`";
                Problem::at(path.key(name), format!("`{}` is neither a number nor a date", value.0))
                    .help(help)
            })
        };
        column.domain = match (&self.min, &self.max) {
            (None, None) => column.domain,
            (Some(min), Some(max)) => match (end("min", min)?, end("max", max)?) {
                ((scale, min), (other, max)) if scale == other && min <= max && (max - min).is_finite() => {
                    Some(Domain { scale, min, max })
                }
                _ => {
                    return Err(Problem::at(
                        path.key("max"),
                        "`max` must be of the same kind as `min`, and not below it",
                    ));
                }
            },
            _ => return Err(Problem::at(path.clone(), "`min` and `max` go together")),
        };
        Ok(())
    }
}

/// A size in which, since it is a mean, part of a byte counts.
fn mean_width(text: &str) -> Result<f64, String> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let width = match (number.parse::<f64>(), Bytes::parse(&format!("1{unit}"))) {
        (Ok(number), Ok(unit)) => number * unit.0 as f64,
        _ => Bytes::parse(text)?.0 as f64,
    };
    if width > 0.0 && width <= 1e15 {
        Ok(width)
    } else {
        Err("a width must be above 0 and at most 1 PB".to_owned())
    }
}
