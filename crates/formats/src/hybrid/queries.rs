//! The queries: given outright, or estimated from their SQL.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cumulo_model::hybrid::estimate::run_time;
use cumulo_model::hybrid::{Division, Item, ItemId, Query, QueryId, RunCost, TableId, round_up};
use cumulo_model::units::{Bytes, Duration, Money};
use cumulo_model::{Id, IdVec, KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::amounts::Written;
use super::prices::Tariff;
use super::sources::{Named, SqlReader};
use super::sql::{Analysis, Constant, Parameters, Partial, Schema};
use super::{Cluster, check_unique, key, micro_dollars};
use crate::Context;

/// A query, or a file or folder of them. Beside SQL, a time or a result's size replaces its estimate.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct QuerySection {
    /// The default for a file is the file's name. For a folder, it goes before each file's name.
    name: Option<String>,
    /// Runs a month. The default is 1.
    frequency: Option<u64>,
    /// The query's text. Several, with `;` between them, are numbered from 1.
    sql: Option<String>,
    /// A file of SQL, in place of `sql`.
    file: Option<PathBuf>,
    /// A folder of `.sql` files, in place of `sql`.
    folder: Option<PathBuf>,
    /// The values of the SQL's `:name` placeholders.
    #[serde(default)]
    parameters: BTreeMap<String, Written>,
    /// Without SQL, the items that it reads.
    needs: Option<Vec<String>>,
    /// One run on all the private VMs.
    private_time: Option<Duration>,
    /// One run on all the public VMs.
    public_time: Option<Duration>,
    /// Without SQL, the processing cost of one public run. The default is 0.
    cost: Option<Money>,
    /// What one public run sends back. Without SQL, the default is nothing.
    result: Option<Bytes>,
    /// Whether `split` may run it on both sides. The default is false, or follows from the SQL.
    divisible: Option<bool>,
    /// If it is split, merging the two results of one run on all the private VMs. Without SQL, the default is 0.
    merge_time: Option<Duration>,
}

/// What queries are resolved against.
pub(super) struct Workload<'a> {
    item_ids: BTreeMap<&'a str, ItemId>,
    schema: Option<Schema<'a>>,
    /// The item of each table's first column.
    first_items: IdVec<TableId, usize>,
    tariff: Tariff,
    /// The private side and the public side.
    clusters: [Cluster; 2],
}

impl<'a> Workload<'a> {
    pub fn new(
        items: &'a IdVec<ItemId, Item>,
        schema: Option<Schema<'a>>,
        tariff: Tariff,
        clusters: [Cluster; 2],
    ) -> Workload<'a> {
        let widths =
            schema.iter().flat_map(|schema| schema.catalog.tables.iter()).map(|table| table.columns.len());
        Workload {
            item_ids: items.entries().map(|(id, item)| (item.name.as_str(), id)).collect(),
            first_items: widths.scan(0, |next, width| Some(std::mem::replace(next, *next + width))).collect(),
            schema,
            tariff,
            clusters,
        }
    }

    pub fn resolve(
        &self,
        sections: Vec<QuerySection>,
        context: &mut Context,
    ) -> Result<IdVec<QueryId, Query>, Problem> {
        let mut queries = Vec::new();
        let mut names = BTreeSet::new();
        for (position, section) in sections.iter().enumerate() {
            let path = key("queries").item(position);
            let first = queries.len();
            if section.sql.is_none() && section.file.is_none() && section.folder.is_none() {
                queries.push(self.given(section, &path)?);
            } else {
                for (name, analysis) in self.analysed(section, &path, context)? {
                    queries.push(self.estimated(section, name, &analysis, &path)?);
                }
            }
            for query in &queries[first..] {
                check_unique(&mut names, query.name.clone(), "query", path.key("name"))?;
            }
        }
        Ok(queries.into())
    }

    fn given(&self, section: &QuerySection, path: &KeyPath) -> Result<Query, Problem> {
        let missing = |name: &str| {
            Problem::at(path.clone(), format!("a query without `sql`, `file` or `folder` needs `{name}`"))
        };
        if !section.parameters.is_empty() {
            return Err(Problem::at(path.key("parameters"), "`parameters` are only for SQL"));
        }
        // Forgetting them must not make a query look free to send.
        if section.needs.is_none() && !self.item_ids.is_empty() {
            return Err(missing("needs").help("list the items that it reads, or write `needs: []`"));
        }
        let item = |(position, name): (usize, &String)| {
            let unknown = || {
                Problem::unknown("item", name, self.item_ids.keys().copied())
                    .or_at(path.key("needs").item(position))
            };
            self.item_ids.get(name.as_str()).copied().ok_or_else(unknown)
        };
        let needs: BTreeSet<ItemId> =
            section.needs.iter().flatten().enumerate().map(item).collect::<Result<_, _>>()?;
        let cost = section.cost.unwrap_or_default();
        let result = section.result.unwrap_or_default();
        let name = section.name.clone().ok_or_else(|| missing("name"))?;
        let private_time = section.private_time.ok_or_else(|| missing("private_time"))?;
        let public_time = section.public_time.ok_or_else(|| missing("public_time"))?;
        let (least, whole) = match section.cost {
            Some(cost) => (
                RunCost::default(),
                RunCost { result, micro_dollars: micro_dollars(cost), ..RunCost::default() },
            ),
            None => (self.priced(Duration::ZERO, Bytes::ZERO), self.priced(public_time, result)),
        };
        let division = Division { merge_time: section.merge_time.unwrap_or_default(), least, most: whole };
        Ok(Query {
            name,
            frequency: section.frequency.unwrap_or(1),
            private_time,
            public_time,
            micro_dollars: whole.micro_dollars,
            result_fee: whole.result_fee,
            compute_fee: if self.tariff.vms_are_billed { Money::default() } else { cost },
            result,
            needs: needs.into_iter().collect(),
            division: (section.divisible == Some(true)).then_some(division),
        })
    }

    /// A public run of this length with this result, at the tariff.
    fn priced(&self, time: Duration, result: Bytes) -> RunCost {
        RunCost {
            result,
            micro_dollars: self.tariff.prices.processing(self.clusters[1].vms, time, result),
            result_fee: self.tariff.result_fee(result),
        }
    }

    /// The merge reads both partial results and writes the whole, at the rate of the query's other operators.
    fn division(
        &self,
        section: &QuerySection,
        query: &Query,
        analysis: &Analysis,
        partial: Partial,
    ) -> Division {
        // A measured result corrects the estimate of the partial ones in proportion.
        let scale = match section.result {
            Some(result) if analysis.result_bytes > 0.0 => result.0 as f64 / analysis.result_bytes,
            _ => 1.0,
        };
        let bytes = |estimate: f64| Bytes(round_up(estimate * scale));
        let merged_bytes = (2.0 * partial.fixed_bytes + partial.shared_bytes + analysis.result_bytes) * scale;
        let merged_share =
            if partial.is_combined { merged_bytes / analysis.operator_bytes.max(1.0) } else { 0.0 };
        Division {
            merge_time: section.merge_time.unwrap_or(query.private_time * merged_share),
            least: self.priced(Duration::ZERO, bytes(partial.fixed_bytes)),
            most: self.priced(query.public_time, bytes(partial.fixed_bytes + partial.shared_bytes)),
        }
    }

    fn analysed(
        &self,
        section: &QuerySection,
        path: &KeyPath,
        context: &mut Context,
    ) -> Result<Named, Problem> {
        let Some(schema) = &self.schema else {
            let help = "list the tables in `hybrid.catalog`, or write `catalog: {tpch: 1}`";
            return Err(Problem::at(path.clone(), "SQL needs a catalogue of its tables").help(help));
        };
        for (given, name) in [(section.needs.is_some(), "needs"), (section.cost.is_some(), "cost")] {
            if given {
                return Err(Problem::at(path.key(name), format!("`{name}` is worked out from the SQL"))
                    .help("remove one of the two"));
            }
        }
        let values =
            section.parameters.iter().map(|(name, value)| (name.clone(), Constant::of_text(&value.0)));
        let parameters: &Parameters = &values.collect();
        let reader = |name: &str| SqlReader { schema, parameters, path: path.key(name) };
        let queries = match (section.name.as_deref(), &section.sql, &section.file, &section.folder) {
            (Some(name), Some(text), None, None) => reader("sql").inline(name, text, context),
            (None, Some(_), None, None) => Err(Problem::at(path.clone(), "this query needs a `name`")),
            (name, None, Some(file), None) => reader("file").file(name, file, context),
            (name, None, None, Some(folder)) => reader("folder").folder(name, folder, context),
            _ => Err(Problem::at(path.clone(), "give only one of `sql`, `file` and `folder`")),
        }?;
        let used: BTreeSet<&str> =
            queries.iter().flat_map(|(_, query)| &query.parameters).map(String::as_str).collect();
        match parameters.keys().find(|name| !used.contains(name.as_str())) {
            Some(name) => Err(Problem::unknown("placeholder in the SQL", name, used)
                .or_at(path.key("parameters").key(name))),
            None => Ok(queries),
        }
    }

    fn estimated(
        &self,
        section: &QuerySection,
        name: String,
        analysis: &Analysis,
        path: &KeyPath,
    ) -> Result<Query, Problem> {
        let time = |given: Option<Duration>, cluster: Cluster| {
            let estimate = cluster.throughput.map(|throughput| run_time(analysis.operator_bytes, throughput));
            given.or(estimate).ok_or_else(|| {
                let help = "give `throughput` or `throughput_per_vm`, such as `8 MB/s`";
                Problem::at(
                    key(cluster.side.name()),
                    "the time of SQL cannot be estimated without a throughput",
                )
                .help(help)
            })
        };
        let [private, public] = self.clusters;
        let private_time = time(section.private_time, private)?;
        let public_time = time(section.public_time, public)?;
        let result = section.result.unwrap_or(Bytes(round_up(analysis.result_bytes)));
        if section.divisible == Some(true) && analysis.partial.is_none() {
            let message = format!("the partial results of `{name}` cannot be merged");
            let help = "only a SELECT from one table is divisible, without subqueries, windows or DISTINCT, and \
                        with no aggregate but sum, count, min, max and avg";
            return Err(Problem::at(path.key("divisible"), message).help(help));
        }
        let RunCost { micro_dollars, result_fee, .. } = self.priced(public_time, result);
        let query = Query {
            name,
            frequency: section.frequency.unwrap_or(1),
            private_time,
            public_time,
            micro_dollars,
            compute_fee: Money::default(),
            result_fee,
            result,
            needs: analysis
                .needs
                .iter()
                .map(|&(table, column)| ItemId::new(self.first_items[table] + column))
                .collect(),
            division: None,
        };
        let partial = analysis.partial.filter(|_| section.divisible != Some(false));
        Ok(Query {
            division: partial.map(|partial| self.division(section, &query, analysis, partial)),
            ..query
        })
    }
}
