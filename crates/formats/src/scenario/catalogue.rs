//! VM types from a CSV file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cumulo_model::Problem;
use cumulo_model::units::{Bytes, TimePrice};

use crate::table::{Amounts, Table};

const REQUIRED: [&str; 4] = ["machine_type", "vcpu", "memory_gib", "usd_per_hour"];

/// What a catalogue says of a type in a region.
#[derive(Clone, Copy, Debug)]
pub(super) struct VmType {
    pub cores: f64,
    pub memory: Bytes,
    pub price: TimePrice,
    pub spot_price: Option<TimePrice>,
}

/// Types by name, then by region in lower case. A row without a region holds for every region.
#[derive(Debug)]
pub(super) struct Catalogue(BTreeMap<String, BTreeMap<String, VmType>>);

impl Catalogue {
    pub fn read(path: &Path, text: &str) -> Result<Catalogue, Problem> {
        let mut table = Table::open(path, text, |row| row.has(&REQUIRED))?;
        let hourly = |column| Amounts::<TimePrice>::in_unit(column, "$/h").expect("it is a price");
        let name = table.column("machine_type")?;
        let cores = table.column("vcpu")?;
        let memory = Amounts::<Bytes>::in_unit(table.column("memory_gib")?, "GiB").expect("it is a size");
        let price = hourly(table.column("usd_per_hour")?);
        let region = table.optional("region");
        let spot_price = table.optional("usd_per_hour_spot").map(hourly);
        let mut types: BTreeMap<String, BTreeMap<String, VmType>> = BTreeMap::new();
        while let Some(row) = table.next_row()? {
            let spot_price = spot_price.as_ref().filter(|prices| !row.is_missing(prices.column));
            let vm_type = VmType {
                cores: row.amount(cores)?,
                memory: memory.read(row)?,
                price: price.read(row)?,
                spot_price: spot_price.map(|prices| prices.read(row)).transpose()?,
            };
            let regions = types.entry(row.required(name)?.to_owned()).or_default();
            if regions.insert(region.map_or("", |column| row.text(column)).to_lowercase(), vm_type).is_some()
            {
                return Err(row.problem(name, "this type is listed twice for one region"));
            }
        }
        Ok(Catalogue(types))
    }

    /// Each type, with each region that offers it.
    pub fn offers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|(name, regions)| regions.keys().map(move |region| (&**name, &**region)))
    }

    /// The type in the datacenter's `region`, or else in the region that is named as the datacenter is.
    pub fn find(&self, name: &str, region: Option<&str>, datacenter: &str) -> Result<VmType, Problem> {
        let unknown =
            || Problem::unknown("VM type in the catalogue", name, self.0.keys().map(String::as_str));
        let regions = self.0.get(name).ok_or_else(unknown)?;
        let is_one_region = || self.0.values().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>().len() == 1;
        let place = region.unwrap_or(datacenter);
        let found = regions.get(&place.to_lowercase()).or_else(|| regions.get(""));
        let found = found.or_else(|| regions.values().next().filter(|_| region.is_none() && is_one_region()));
        found.copied().ok_or_else(|| {
            let listed: Vec<&str> = regions.keys().map(String::as_str).collect();
            Problem::new(format!("the catalogue has no `{name}` in a region named `{place}`"))
                .help(format!("set the datacenter's `region` to one of `{}`", listed.join("`, `")))
        })
    }
}
