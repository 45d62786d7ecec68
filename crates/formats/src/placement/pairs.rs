//! Reads one CSV file of measurements between pairs of regions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cumulo_model::platform::DatacenterId;
use cumulo_model::units::{Bandwidth, DataPrice, Duration, Quantity};
use cumulo_model::{KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::spelling::Misspellings;
use crate::table::{Amounts, Column, Row, Table};

/// A CSV file with a row for each ordered pair of regions. Unless columns are named here, they are `from`,
/// `to` and any of `bandwidth`, `latency`, `round_trip` and `egress_price`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PairsFile {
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
    /// Whether the file sets out to measure each quantity.
    pub columns: [bool; 3],
    /// Every region of the file.
    pub regions: BTreeSet<String>,
    /// Regions whose rows were skipped though a pair lacks them, each with the name that it is near.
    pub misspelt: BTreeMap<String, String>,
}

/// The columns of the quantities that a file has.
struct Fields {
    bandwidth: Option<Amounts<Bandwidth>>,
    latency: Option<Amounts<Duration>>,
    round_trip: Option<Amounts<Duration>>,
    price: Option<Amounts<DataPrice>>,
}

impl Fields {
    /// In the order of [`PairsFile::quantities`].
    fn columns(&self) -> [Option<Column>; 4] {
        fn of<Q>(field: &Option<Amounts<Q>>) -> Option<Column> {
            field.as_ref().map(|field| field.column)
        }
        [of(&self.bandwidth), of(&self.latency), of(&self.round_trip), of(&self.price)]
    }
}

impl PairsFile {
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
            let kind = Q::KIND;
            let example = Q::EXAMPLE;
            Q::parse(&format!("8 {unit}"))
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
        let ends = [self.from.as_deref().unwrap_or("from"), self.to.as_deref().unwrap_or("to")];
        let mut table = Table::open(path, text, |row| row.has(&ends))?;
        let column_of_regions = |name| {
            let help = "name the columns of the regions with `from` and `to`";
            table.column(name).map_err(|problem| problem.help(help))
        };
        let from = column_of_regions(ends[0])?;
        let to = column_of_regions(ends[1])?;
        let fields = self.fields(&table, ends)?;
        let filter = self.filter.iter().map(|(name, value)| Ok((table.column(name)?, value.to_lowercase())));
        let filter = filter.collect::<Result<Vec<_>, Problem>>()?;
        let is_filled = |column: Option<Column>| column.is_some_and(|column| !table.has_no_values(column));
        let [_, latency, round_trip, price] = fields.columns().map(is_filled);
        // An empty column is as good as none, but that would leave the bandwidth without a limit.
        let bandwidth = fields.bandwidth.is_some();
        let mut found =
            Measurements { columns: [bandwidth, latency || round_trip, price], ..Measurements::default() };
        let mut samples = BTreeMap::<Pair, [Vec<f64>; 3]>::new();
        let mut misspellings = Misspellings::new(datacenters);
        while let Some(row) = table.next_row()? {
            let regions = [row.required(from)?, row.required(to)?];
            found.regions.extend(regions.map(str::to_owned));
            let [senders, receivers] =
                regions.map(|region| datacenters.get(&region.to_lowercase()).map_or(&[][..], Vec::as_slice));
            if filter.iter().any(|(column, value)| row.text(*column).to_lowercase() != *value) {
                continue;
            }
            if senders.is_empty() || receivers.is_empty() {
                misspellings.skipped(regions);
            }
            let pairs = senders.iter().flat_map(|&from| receivers.iter().map(move |&to| (from, to)));
            for pair in pairs.filter(|(from, to)| from != to) {
                let sampled = samples.entry(pair).or_default().iter_mut();
                for (sample, value) in sampled.zip(values(&fields, row)?) {
                    sample.extend(value);
                }
            }
        }
        found.misspelt = misspellings.missed(|pair| samples.contains_key(pair));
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

    fn fields(&self, table: &Table, ends: [&str; 2]) -> Result<Fields, Problem> {
        let quantities = self.quantities();
        let by_heading = quantities.iter().all(|(_, named)| named.is_none());
        let fields = Fields {
            bandwidth: field(table, quantities[0], by_heading)?,
            latency: field(table, quantities[1], by_heading)?,
            round_trip: field(table, quantities[2], by_heading)?,
            price: field(table, quantities[3], by_heading)?,
        };
        let columns = fields.columns();
        // While a quantity is missing, a further column may be that one under another heading.
        if by_heading && columns.iter().flatten().count() < QUANTITIES.len() {
            let keys = quantities.map(|(key, _)| key).into_iter().chain(ends);
            let found = table.columns().filter(|&(column, _)| columns.contains(&Some(column)));
            let with_units = found.map(|(_, name)| name).filter(|name| keys.clone().all(|key| key != *name));
            let known: Vec<&str> =
                keys.clone().chain(with_units).chain(self.filter.keys().map(String::as_str)).collect();
            table.allow_only(&known).map_err(|problem| {
                let own = "to use other headings, name them, as in `latency: {column: delay, unit: ms}`";
                Problem { help: problem.help.as_ref().map(|help| format!("{help} ({own})")), ..problem }
            })?;
        }
        let refused = |message: &str| Err(table.problem(table.header(), message));
        match columns {
            [None, None, None, None] => {
                refused("there is no column `bandwidth`, `latency` or `egress_price`")
            }
            [_, Some(one), Some(other), _] if !table.has_no_values(one) && !table.has_no_values(other) => {
                refused("`latency` and `round_trip` say the same: use one of them")
            }
            _ => Ok(fields),
        }
    }
}

/// The column that the scenario names for `key`, or the one that is headed `key` if it names none at all.
fn field<Q: Quantity>(
    table: &Table,
    (key, named): (&str, Option<&Named>),
    by_heading: bool,
) -> Result<Option<Amounts<Q>>, Problem> {
    match named {
        Some(Named { column, unit: Some(unit) }) => Ok(Amounts::in_unit(table.column(column)?, unit)),
        Some(Named { column, unit: None }) => Ok(Some(Amounts::new(table.column(column)?))),
        None if by_heading => table.amounts_among(key, |_| true),
        None => Ok(None),
    }
}

/// An empty cell is a measurement that was not taken.
fn values(fields: &Fields, row: Row) -> Result<Values, Problem> {
    fn read<Q: Quantity>(field: &Option<Amounts<Q>>, row: Row) -> Result<Option<f64>, Problem> {
        let filled = field.as_ref().filter(|field| !row.is_missing(field.column));
        filled.map(|field| field.read(row).map(Q::value)).transpose()
    }
    let Fields { bandwidth, latency, round_trip, price } = fields;
    let speed = read::<Bandwidth>(bandwidth, row)?;
    if let (Some(field), Some(0.0)) = (bandwidth, speed) {
        let problem = row.problem(field.column, "a bandwidth of 0 would never deliver anything");
        return Err(problem.help("remove the row, or leave failed measurements out with `where`"));
    }
    let halved = read::<Duration>(round_trip, row)?.map(|time| time / 2.0);
    Ok([speed, read::<Duration>(latency, row)?.or(halved), read::<DataPrice>(price, row)?])
}
