//! Reads one CSV file of measurements between pairs of regions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cumulo_model::platform::DatacenterId;
use cumulo_model::units::{Bandwidth, DataPrice, Duration, Quantity};
use cumulo_model::{KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::table::{Column, Row, Table};

/// A CSV file with a row for each ordered pair of regions. Unless columns are named here, they are `from`,
/// `to` and any of `bandwidth`, `latency`, `round_trip` and `egress_price`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    /// The file.
    pub file: PathBuf,
    /// The column of the sending region. Default: `from`.
    from: Option<String>,
    /// The column of the receiving region. Default: `to`.
    to: Option<String>,
    /// The column of the bandwidth.
    bandwidth: Option<Named>,
    /// The column of the latency one way.
    latency: Option<Named>,
    /// The column of the round-trip time, which is halved.
    round_trip: Option<Named>,
    /// The column of the price of sending.
    egress_price: Option<Named>,
    /// Only rows that have these values in these columns count.
    #[serde(default, rename = "where")]
    filter: BTreeMap<String, String>,
    /// For each datacenter that the file knows by another name, that name.
    #[serde(default)]
    pub regions: BTreeMap<String, String>,
}

/// A column of quantities.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    /// Its heading.
    column: String,
    /// The unit of its numbers, such as `ms`, `bit/s` or `$/GB`. Without it each cell has its own.
    unit: Option<String>,
}

/// What a file may say of a pair, in the order of [`Values`].
pub(super) const QUANTITIES: [&str; 3] = ["bandwidth", "latency", "egress price"];

/// Each quantity in its base unit, if it was measured.
pub(super) type Values = [Option<f64>; 3];
pub(super) type Pair = (DatacenterId, DatacenterId);

/// What one file says about a platform's datacenters.
#[derive(Debug, Default)]
pub(super) struct Measurements {
    /// Where a pair has several rows, their mean.
    pub pairs: BTreeMap<Pair, Values>,
    /// The pairs whose rows disagree.
    pub averaged: BTreeSet<Pair>,
    /// Whether the file has a column for each quantity.
    pub columns: [bool; 3],
    /// Every region of the file.
    pub regions: BTreeSet<String>,
}

struct Field<'a> {
    column: Column,
    unit: Option<&'a str>,
}

impl Field<'_> {
    fn read<Q: Quantity>(&self, row: Row) -> Result<Q, Problem> {
        let Some(unit) = self.unit else { return row.quantity(self.column) };
        let number = row.amount(self.column)?;
        Q::parse(&format!("{number} {unit}")).map_err(|cause| row.problem(self.column, cause))
    }
}

/// In the order of [`Source::quantities`].
type Fields<'a> = [Option<Field<'a>>; 4];

impl Source {
    fn quantities(&self) -> [(&'static str, Option<&Named>); 4] {
        [
            ("bandwidth", self.bandwidth.as_ref()),
            ("latency", self.latency.as_ref()),
            ("round_trip", self.round_trip.as_ref()),
            ("egress_price", self.egress_price.as_ref()),
        ]
    }

    /// Refuses a unit that does not suit its quantity.
    pub fn check_units(&self, path: &KeyPath) -> Result<(), Problem> {
        fn cause<Q: Quantity>(unit: &str) -> Option<String> {
            let (kind, example) = (Q::KIND, Q::EXAMPLE);
            Q::parse(&format!("1 {unit}"))
                .err()
                .map(|_| format!("`{unit}` is not the unit of {kind}, such as `{example}`"))
        }
        let checks = [cause::<Bandwidth>, cause::<Duration>, cause::<Duration>, cause::<DataPrice>];
        for ((key, named), check) in self.quantities().into_iter().zip(checks) {
            if let Some(cause) = named.and_then(|named| check(named.unit.as_ref()?)) {
                return Err(Problem::at(path.key(key).key("unit"), cause));
            }
        }
        Ok(())
    }

    /// Reads the rows between the regions of `datacenters`, whose keys are in lower case.
    pub fn parse(
        &self,
        path: &Path,
        text: &str,
        datacenters: &BTreeMap<String, Vec<DatacenterId>>,
    ) -> Result<Measurements, Problem> {
        let mut table = Table::open(path, text)?;
        let ends = [self.from.as_deref().unwrap_or("from"), self.to.as_deref().unwrap_or("to")];
        let column_of_regions = |name| {
            let help =
                "name the columns of the regions with `from` and `to`; the header must be the first row";
            table.column(name).map_err(|problem| problem.help(help))
        };
        let (from, to) = (column_of_regions(ends[0])?, column_of_regions(ends[1])?);
        let fields = self.fields(&table, ends)?;
        let filter = self.filter.iter().map(|(name, value)| Ok((table.column(name)?, value.to_lowercase())));
        let filter = filter.collect::<Result<Vec<_>, Problem>>()?;
        let [bandwidth, latency, round_trip, price] = fields.each_ref().map(Option::is_some);
        let mut found =
            Measurements { columns: [bandwidth, latency || round_trip, price], ..Measurements::default() };
        let mut samples = BTreeMap::<Pair, [Vec<f64>; 3]>::new();
        while let Some(row) = table.next_row()? {
            let regions = [row.required(from)?, row.required(to)?];
            found.regions.extend(regions.map(str::to_owned));
            let [senders, receivers] =
                regions.map(|region| datacenters.get(&region.to_lowercase()).map_or(&[][..], Vec::as_slice));
            if filter.iter().any(|(column, value)| row.text(*column).to_lowercase() != *value) {
                continue;
            }
            let pairs = senders.iter().flat_map(|&from| receivers.iter().map(move |&to| (from, to)));
            for pair in pairs.filter(|(from, to)| from != to) {
                let sampled = samples.entry(pair).or_default().iter_mut();
                sampled.zip(values(&fields, row)?).for_each(|(sample, value)| sample.extend(value));
            }
        }
        for (pair, samples) in samples {
            let disagree = samples.iter().any(|sample| sample.iter().any(|&value| value != sample[0]));
            found.averaged.extend(disagree.then_some(pair));
            let mean = |sample: Vec<f64>| {
                (!sample.is_empty()).then(|| sample.iter().sum::<f64>() / sample.len() as f64)
            };
            found.pairs.insert(pair, samples.map(mean));
        }
        Ok(found)
    }

    fn fields(&self, table: &Table, ends: [&str; 2]) -> Result<Fields<'_>, Problem> {
        let quantities = self.quantities();
        let mut fields = Fields::default();
        if quantities.iter().all(|(_, named)| named.is_none()) {
            let keys = quantities.map(|(key, _)| key);
            fields = keys.map(|key| Some(Field { column: table.optional(key)?, unit: None }));
            // While a quantity is missing, a further column may be that one under another heading.
            if fields.iter().flatten().count() < QUANTITIES.len() {
                let known: Vec<&str> =
                    keys.into_iter().chain(ends).chain(self.filter.keys().map(String::as_str)).collect();
                table.allow_only(&known).map_err(|problem| {
                    let own = "to use other headings, name them, as in `latency: {column: delay, unit: ms}`";
                    Problem { help: problem.help.as_ref().map(|help| format!("{help} ({own})")), ..problem }
                })?;
            }
        }
        for (field, (_, named)) in fields.iter_mut().zip(quantities) {
            if let Some(Named { column, unit }) = named {
                *field = Some(Field { column: table.column(column)?, unit: unit.as_deref() });
            }
        }
        let refused = |message: &str| Err(table.problem(table.header(), message));
        match &fields {
            [None, None, None, None] => {
                refused("there is no column `bandwidth`, `latency` or `egress_price`")
            }
            [_, Some(_), Some(_), _] => refused("`latency` and `round_trip` say the same: use one of them"),
            _ => Ok(fields),
        }
    }
}

/// An empty cell is a measurement that was not taken.
fn values(fields: &Fields, row: Row) -> Result<Values, Problem> {
    fn read<Q: Quantity>(field: &Option<Field>, row: Row) -> Result<Option<f64>, Problem> {
        let filled = field.as_ref().filter(|field| !row.text(field.column).is_empty());
        filled.map(|field| field.read(row).map(Q::value)).transpose()
    }
    let [bandwidth, latency, round_trip, price] = fields;
    let speed = read::<Bandwidth>(bandwidth, row)?;
    if let (Some(field), Some(0.0)) = (bandwidth, speed) {
        let problem = row.problem(field.column, "a bandwidth of 0 would never deliver anything");
        return Err(problem.help("remove the row, or leave failed measurements out with `where`"));
    }
    let halved = read::<Duration>(round_trip, row)?.map(|time| time / 2.0);
    Ok([speed, read::<Duration>(latency, row)?.or(halved), read::<DataPrice>(price, row)?])
}
