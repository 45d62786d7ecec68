//! VM types from a CSV file, in our own columns or in SkyPilot's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cumulo_model::Problem;
use cumulo_model::units::{Bandwidth, Bytes, TimePrice};
use glob::Pattern;

use crate::table::{Amounts, Column, Row, Table};

/// The names of the columns in one kind of file.
struct Layout {
    /// The type, its cores, its GiB and its price an hour.
    required: [&'static str; 4],
    spot_price: &'static str,
    zone: &'static str,
    /// Whether rows without a type are for something else, and a type may have several rows for one place.
    is_loose: bool,
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        required: ["machine_type", "vcpu", "memory_gib", "usd_per_hour"],
        spot_price: "usd_per_hour_spot",
        zone: "availability_zone",
        is_loose: false,
    },
    Layout {
        required: ["InstanceType", "vCPUs", "MemoryGiB", "Price"],
        spot_price: "SpotPrice",
        zone: "AvailabilityZone",
        is_loose: true,
    },
];

/// What a catalogue says of a type in one place.
#[derive(Clone, Debug)]
pub(super) struct VmType {
    pub cores: Cell<f64>,
    pub memory: Cell<Bytes>,
    pub price: Cell<TimePrice>,
    pub spot_price: Option<TimePrice>,
    /// These two are there if their columns are.
    pub speed: Option<Cell<f64>>,
    pub bandwidth: Option<Cell<Bandwidth>>,
}

/// A value, or the error for using a cell that is empty.
pub(super) type Cell<T> = Result<T, Box<Problem>>;

/// One row. Its places are in lower case, and a row without a region holds for every region.
#[derive(Debug)]
struct Listing {
    region: String,
    zone: String,
    vm_type: VmType,
}

#[derive(Debug)]
pub(super) struct Catalogue {
    /// In the order of the file.
    names: Vec<String>,
    listings: BTreeMap<String, Vec<Listing>>,
    has_one_region: bool,
    /// The rows that name no type.
    pub passed_over: usize,
}

/// A cell that holds anything must be right, whether or not it is used.
fn cell<T>(row: Row, column: Column, read: impl FnOnce() -> Result<T, Problem>) -> Result<Cell<T>, Problem> {
    if row.is_missing(column) {
        let gap =
            row.problem(column, "the cell is empty").help("fill it in, or give the group its own value");
        return Ok(Err(Box::new(gap)));
    }
    read().map(Ok)
}

/// The first of the zones' values, or the first gap if all have one.
fn first<T: Clone>(rows: &[&VmType], cell: impl Fn(&VmType) -> Option<&Cell<T>>) -> Option<Cell<T>> {
    rows.iter().filter_map(|row| cell(row)).min_by_key(|cell| cell.is_err()).cloned()
}

impl Catalogue {
    pub fn read(path: &Path, text: &str) -> Result<Catalogue, Problem> {
        let mut table =
            Table::open(path, text, |row| LAYOUTS.iter().any(|layout| row.has(&layout.required)))?;
        let layout = LAYOUTS.iter().find(|layout| table.has(&layout.required[..1])).unwrap_or(&LAYOUTS[0]);
        let [name, cores, memory, price] = layout.required.map(|column| table.column(column));
        let hourly = |column| Amounts::<TimePrice>::in_unit(column, "$/h").expect("it is a price");
        let name = name?;
        let cores = cores?;
        let memory = Amounts::<Bytes>::in_unit(memory?, "GiB").expect("it is a size");
        let price = hourly(price?);
        let spot_price = table.optional(layout.spot_price).map(hourly);
        let region = table.optional("region");
        let zone = table.optional(layout.zone);
        let speed = table.optional("speed");
        let bandwidth = table.amounts::<Bandwidth>("bandwidth", &[])?;
        let is_unread = |&(column, name): &(Column, &str)| {
            bandwidth.is_none()
                && name.to_lowercase().starts_with("bandwidth")
                && !table.has_no_values(column)
        };
        if let Some((_, name)) = table.columns().find(is_unread) {
            return Err(table
                .problem(table.header(), format!("the unit of the column `{name}` is not known"))
                .help("name it as `bandwidth_gbps` or `bandwidth (MB/s)`"));
        }
        let mut catalogue =
            Catalogue { names: Vec::new(), listings: BTreeMap::new(), has_one_region: true, passed_over: 0 };
        let mut seen = BTreeSet::new();
        while let Some(row) = table.next_row()? {
            if layout.is_loose && row.text(name).is_empty() {
                catalogue.passed_over += 1;
                continue;
            }
            let vm_type = VmType {
                cores: cell(row, cores, || row.amount(cores))?,
                memory: cell(row, memory.column, || memory.read(row))?,
                price: cell(row, price.column, || price.read(row))?,
                spot_price: spot_price
                    .iter()
                    .find(|prices| !row.is_missing(prices.column))
                    .map(|prices| prices.read(row))
                    .transpose()?,
                speed: speed.map(|column| cell(row, column, || row.amount(column))).transpose()?,
                bandwidth: bandwidth
                    .as_ref()
                    .map(|rates| cell(row, rates.column, || rates.read(row)))
                    .transpose()?,
            };
            let [region, zone] =
                [region, zone].map(|column| column.map_or("", |column| row.text(column)).to_lowercase());
            let type_name = row.required(name)?.to_owned();
            if !seen.insert((type_name.clone(), region.clone(), zone.clone())) && !layout.is_loose {
                return Err(row.problem(name, "this type is listed twice for one region"));
            }
            let listings = catalogue.listings.entry(type_name.clone()).or_default();
            catalogue.names.extend(listings.is_empty().then_some(type_name));
            listings.push(Listing { region, zone, vm_type });
        }
        catalogue.has_one_region =
            seen.iter().map(|(_, region, _)| region).collect::<BTreeSet<_>>().len() == 1;
        Ok(catalogue)
    }

    /// Each type, with each region that offers it.
    pub fn offers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.listings.iter().flat_map(|(name, rows)| rows.iter().map(move |row| (&**name, &*row.region)))
    }

    /// Whether a group's `type` stands for all the types that it matches.
    pub fn is_pattern(&self, name: &str) -> bool {
        name.contains(['*', '?', '[']) && !self.listings.contains_key(name)
    }

    /// The types that match a glob and are to be had in a datacenter, in the order of the file.
    pub fn matching(&self, glob: &str, region: Option<&str>, datacenter: &str) -> Result<Vec<&str>, Problem> {
        let pattern = Pattern::new(glob)
            .map_err(|error| Problem::new(format!("`{glob}` is neither a type nor a glob: {}", error.msg)))?;
        let mut names: Vec<&str> =
            self.names.iter().map(String::as_str).filter(|name| pattern.matches(name)).collect();
        let Some(&first) = names.first() else {
            return Err(Problem::new(format!("no type of the catalogue matches `{glob}`")));
        };
        names.retain(|name| self.find(name, region, datacenter).is_ok());
        if names.is_empty() {
            self.find(first, region, datacenter)?;
        }
        Ok(names)
    }

    /// The type in the datacenter's `region`, or else in the region that is named as the datacenter is. Either may be
    /// a zone. A region's prices are the means over its zones.
    pub fn find(&self, name: &str, region: Option<&str>, datacenter: &str) -> Result<VmType, Problem> {
        let unknown =
            || Problem::unknown("VM type in the catalogue", name, self.names.iter().map(String::as_str));
        let listings = self.listings.get(name).ok_or_else(unknown)?;
        let place = region.unwrap_or(datacenter);
        let lower = place.to_lowercase();
        let tests: [&dyn Fn(&Listing) -> bool; 3] =
            [&|row| row.region == lower || row.zone == lower, &|row| row.region.is_empty(), &|_| {
                region.is_none() && self.has_one_region
            }];
        let rows = |test: &dyn Fn(&Listing) -> bool| {
            Vec::from_iter(listings.iter().filter(|row| test(row)).map(|row| &row.vm_type))
        };
        let Some(rows) = tests.into_iter().map(rows).find(|rows| !rows.is_empty()) else {
            let listed = Vec::from_iter(BTreeSet::from_iter(listings.iter().map(|row| row.region.as_str())));
            return Err(Problem::new(format!("the catalogue has no `{name}` in a region named `{place}`"))
                .help(format!("set the datacenter's `region` to one of `{}`", listed.join("`, `"))));
        };
        let mean =
            |values: Vec<f64>| (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
        let price = mean(rows.iter().filter_map(|row| Some(row.price.as_ref().ok()?.0)).collect());
        let speed = mean(rows.iter().filter_map(|row| row.speed.clone()?.ok()).collect());
        let gaps = rows[0].clone();
        Ok(VmType {
            cores: first(&rows, |row| Some(&row.cores)).unwrap_or(gaps.cores),
            memory: first(&rows, |row| Some(&row.memory)).unwrap_or(gaps.memory),
            price: price.map_or(gaps.price, |price| Ok(TimePrice(price))),
            spot_price: mean(rows.iter().filter_map(|row| Some(row.spot_price?.0)).collect()).map(TimePrice),
            speed: speed.map(Ok).or(gaps.speed),
            bandwidth: first(&rows, |row| row.bandwidth.as_ref()),
        })
    }
}
