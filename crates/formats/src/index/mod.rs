//! The `index` section.

mod tables;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use cumulo_model::arrivals::Arrivals;
use cumulo_model::index::{
    Costs, Index, OperationGenerator, Operations, RecordGenerator, Records, Routing, require_within,
};
use cumulo_model::platform::{Node, Platform, VmId};
use cumulo_model::units::{Duration, Varying};
use cumulo_model::{KeyPath, PolicyChoice, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arrivals::WrittenArrivals;
use crate::{Context, VmNames};

/// Each operation in flight may have a message for every worker, and all of those must fit in memory.
const MAX_MESSAGES: usize = 5_000_000;
const MAX_REPLICAS: usize = 100;

/// A multi-dimensional index spread over VMs, and the queries, inserts and deletes that it serves.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IndexSection {
    /// The workers; the first is also the master. The default is every VM.
    vms: Option<VmNames>,
    /// How many workers hold each record. With more than the default of 1, a lost master is replaced too.
    replicas: Option<usize>,
    /// What the workers hold at time 0.
    records: RecordSource,
    /// The queries, and any inserts and deletes among them.
    queries: OperationSource,
    /// When they reach the master, unless their file has a `time_s` column. The default is {every: 100 ms}.
    arrivals: Option<WrittenArrivals>,
    /// Whom the master asks. The default is `rtree`.
    routing: Option<Routing>,
    /// Which worker gets each record: `contiguous` (the default), `hash` or `range`.
    partitioning: Option<PolicyChoice>,
    /// Where a worker's attributes are cut: `clustering` (the default), `equal`, `random` or `none`.
    cutting: Option<PolicyChoice>,
    /// The most intervals into which an attribute is cut. The default is 4.
    intervals: Option<usize>,
    /// The most cubes of one worker. The default is 64.
    max_cubes: Option<usize>,
    /// When a worker cuts its cubes again: `benefit-cost` (the default), `periodic` or `never`.
    maintenance: Option<PolicyChoice>,
    /// The most operations that the master has under way; later ones wait. The default is 1,000.
    max_in_flight: Option<usize>,
    /// The time and bytes that work takes.
    costs: Option<Costs>,
    /// The two attributes that the report draws. The default is the first two.
    plot: Option<[String; 2]>,
}

/// A file or a generator of records.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RecordSource {
    /// A CSV file: a header, then one numeric column for each attribute.
    file: Option<PathBuf>,
    /// The columns of the file that are attributes. The default is all.
    columns: Option<Vec<String>>,
    /// In place of a file.
    generate: Option<RecordGenerator>,
}

/// A file or a generator of operations.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OperationSource {
    /// A CSV file with the columns `x_min` and `x_max`, or `x` alone, for each attribute `x`. It may also
    /// have `operation` (query, insert or delete) and `time_s`.
    file: Option<PathBuf>,
    /// In place of a file.
    generate: Option<OperationGenerator>,
}

impl IndexSection {
    /// Resolves names and reads files.
    pub fn resolve(self, context: &mut Context) -> Result<Index, Problem> {
        let path = KeyPath::new("index");
        let count = |key, value: Option<usize>, default, most| {
            let value = value.unwrap_or(default);
            require_within(&path, key, value, 1..=most).map(|()| value)
        };
        let policy =
            |choice: Option<PolicyChoice>, default| choice.unwrap_or_else(|| PolicyChoice::named(default));
        let records = self.records.resolve(context, &path.key("records"))?;
        let operations = self.queries.resolve(&records, context, &path.key("queries"))?;
        let vms = context.vms(self.vms.as_ref(), path.key("vms"))?;
        let replicas =
            count("replicas", self.replicas, 1, vms.len().min(MAX_REPLICAS)).map_err(|problem| {
                problem.help(format!("each copy needs a worker of its own, and the index has {}", vms.len()))
            })?;
        require_routes(&vms, replicas, &context.platform)
            .map_err(|problem| problem.or_at(path.key("vms")))?;
        let most_in_flight = (MAX_MESSAGES / vms.len() / replicas).clamp(1, 10_000);
        Ok(Index {
            retries: context.retries,
            arrivals: arrivals(self.arrivals, &operations, path.key("arrivals"), context)?,
            routing: self.routing.unwrap_or_default(),
            partitioning: policy(self.partitioning, "contiguous"),
            cutting: policy(self.cutting, "clustering"),
            maintenance: policy(self.maintenance, "benefit-cost"),
            intervals: count("intervals", self.intervals, 4, 256)?,
            max_cubes: count("max_cubes", self.max_cubes, 64, 4096)?,
            max_in_flight: count(
                "max_in_flight",
                self.max_in_flight,
                most_in_flight.min(1000),
                most_in_flight,
            )?,
            costs: self.costs.unwrap_or_default(),
            plot: plot(self.plot, &records.attributes())
                .map_err(|problem| problem.or_at(path.key("plot")))?,
            vms,
            replicas,
            records,
            operations,
        })
    }
}

impl RecordSource {
    fn resolve(self, context: &mut Context, path: &KeyPath) -> Result<Records, Problem> {
        match (self.file, self.generate, self.columns) {
            (Some(_), None, Some(columns)) if columns.is_empty() => {
                Err(Problem::at(path.key("columns"), "the index needs at least one attribute"))
            }
            (Some(file), None, columns) => {
                let points =
                    context.parse_file(file, path.key("file"), &format!("{columns:?}"), |file, text| {
                        tables::records(file, text, columns.as_deref())
                    });
                points.map(Records::Listed)
            }
            (None, Some(generator), None) => {
                generator.validate(&path.key("generate")).map(|()| Records::Generated(generator))
            }
            (None, Some(_), Some(_)) => Err(Problem::at(path.key("columns"), "only a file has `columns`")
                .help("set `attributes` under `generate`")),
            _ => Err(one_source(path)),
        }
    }
}

impl OperationSource {
    fn resolve(
        self,
        records: &Records,
        context: &mut Context,
        path: &KeyPath,
    ) -> Result<Operations, Problem> {
        match (self.file, self.generate) {
            (Some(file), None) => {
                let attributes = records.attributes();
                let read = context.parse_file(
                    file,
                    path.key("file"),
                    &format!("{attributes:?}"),
                    |file, text| tables::operations(file, text, &attributes),
                )?;
                context.warnings.extend(read.warning.clone());
                Ok(Operations::Listed(read.list.clone()))
            }
            (None, Some(generator)) => {
                generator.validate(&path.key("generate"))?;
                let no_records = match records {
                    Records::Listed(points) => points.values.is_empty(),
                    Records::Generated(generator) => generator.count == 0,
                };
                if no_records {
                    let message = "generated queries are aimed at the records, and there are none";
                    return Err(Problem::at(path.key("generate"), message)
                        .help("add records, or list the operations in a `file`"));
                }
                Ok(Operations::Generated(generator))
            }
            _ => Err(one_source(path)),
        }
    }
}

/// With replicas, any worker may become the master.
fn require_routes(vms: &[VmId], replicas: usize, platform: &Platform) -> Result<(), Problem> {
    let site = |vm| platform.datacenter_of(Node::Vm(vm));
    let has_route = |from, to| platform.route(site(from), site(to)).is_some();
    let mut one_of_each_site = vms.to_vec();
    one_of_each_site.dedup_by_key(|vm| site(*vm));
    let masters = if replicas > 1 { &one_of_each_site } else { &vms[..1] };
    let mut pairs = masters.iter().flat_map(|&master| one_of_each_site.iter().map(move |&vm| (master, vm)));
    let Some((master, apart)) = pairs.find(|&(master, vm)| !has_route(master, vm) || !has_route(vm, master))
    else {
        return Ok(());
    };
    let master = platform.vm_name(master);
    let worker = platform.vm_name(apart);
    Err(Problem::new(format!(
        "there is no route between the index's master `{master}` and its worker `{worker}`"
    ))
    .help("join their datacenters under `links` or `wan`, or choose the workers with `vms`"))
}

fn one_source(path: &KeyPath) -> Problem {
    Problem::at(path.clone(), "this needs exactly one of `file` and `generate`")
}

fn arrivals(
    written: Option<WrittenArrivals>,
    operations: &Operations,
    path: KeyPath,
    context: &mut Context,
) -> Result<Arrivals, Problem> {
    if let Operations::Listed(list) = operations
        && !list.times.is_empty()
    {
        if written.is_some() {
            let problem = Problem::at(path, "the file of queries already gives their times");
            return Err(problem.help("remove `arrivals`, or the column `time_s`"));
        }
        return Ok(Arrivals::Listed(list.times.as_slice().into()));
    }
    let written = written.unwrap_or(WrittenArrivals::Every(Varying::Constant(Duration::from_seconds(0.1))));
    let arrivals = written.for_each_of(operations.count(), "operations", path.clone(), context)?;
    if arrivals.expected_seconds(operations.count().max(1)) > tables::LATEST_ARRIVAL_SECONDS {
        return Err(
            Problem::at(path, "the operations would take over 10 years to arrive").help("raise the rate")
        );
    }
    Ok(arrivals)
}

fn plot(names: Option<[String; 2]>, attributes: &[String]) -> Result<(usize, Option<usize>), Problem> {
    let find = |name: &String| {
        let position =
            attributes.iter().position(|attribute| attribute.to_lowercase() == name.to_lowercase());
        position.ok_or_else(|| Problem::unknown("attribute", name, attributes.iter().map(String::as_str)))
    };
    match &names {
        Some([across, up]) => Ok((find(across)?, Some(find(up)?))),
        None => Ok((0, (attributes.len() > 1).then_some(1))),
    }
}
