//! A datacenter's `pue`, `carbon` and `electricity_price`.

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::platform::Supply;
use cumulo_model::series::{Samples, TimeSeries};
use cumulo_model::units::{CarbonIntensity, Duration, EnergyPrice, Quantity};
use cumulo_model::{KeyPath, Problem, Time};
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::checks::check_range;
use crate::Context;
use crate::decimal::split_number;
use crate::load_traces::{Rows, positive_step};
use crate::table::{Amounts, Column, Table};
use crate::tenancy::dates::{Times, parse_date};

/// A constant, or a series.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "{Q}OverTime")]
pub(super) enum SeriesSection<Q> {
    /// The same throughout.
    Constant(Q),
    /// Values that each hold until the next.
    Varying(VaryingSection<Q>),
}

/// `values` with their `step`, or a `file`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "{Q}Series")]
pub(super) struct VaryingSection<Q> {
    /// They repeat.
    values: Option<Vec<Q>>,
    /// How long each of `values` holds.
    step: Option<Duration>,
    /// A CSV file with times or dates in its first column.
    file: Option<PathBuf>,
    /// The file's column of values. Default: its second.
    column: Option<String>,
    /// The unit of that column, unless its header or its cells give one.
    unit: Option<String>,
    /// The time or date in the file that is time 0 of the run. Default: its first row.
    from: Option<String>,
}

struct SeriesVisitor<Q>(PhantomData<Q>);

impl<'de, Q: Quantity + Deserialize<'de>> Visitor<'de> for SeriesVisitor<Q> {
    type Value = SeriesSection<Q>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, such as `{}`, or a series with `values` or a `file`", Q::KIND, Q::EXAMPLE)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Q::parse(text).map(SeriesSection::Constant).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        VaryingSection::deserialize(MapAccessDeserializer::new(map)).map(SeriesSection::Varying)
    }
}

impl<'de, Q: Quantity + Deserialize<'de>> Deserialize<'de> for SeriesSection<Q> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SeriesVisitor(PhantomData))
    }
}

/// The electricity of the datacenter at `path`.
pub(super) fn resolve(
    pue: Option<f64>,
    carbon: &Option<SeriesSection<CarbonIntensity>>,
    price: &Option<SeriesSection<EnergyPrice>>,
    path: &KeyPath,
    context: &mut Context,
) -> Result<Supply, Problem> {
    let pue = pue.unwrap_or(1.0);
    check_range(pue, 1.0..=100.0, path, "pue")?;
    let carbon = carbon.as_ref().map(|series| series.resolve(&path.key("carbon"), context)).transpose()?;
    let price =
        price.as_ref().map(|series| series.resolve(&path.key("electricity_price"), context)).transpose()?;
    Ok(Supply { pue, carbon, price })
}

impl<Q: Quantity> SeriesSection<Q> {
    fn resolve(&self, path: &KeyPath, context: &mut Context) -> Result<Arc<TimeSeries>, Problem> {
        let section = match self {
            SeriesSection::Constant(amount) => return Ok(Arc::new(TimeSeries::constant(amount.value()))),
            SeriesSection::Varying(section) => section,
        };
        let VaryingSection { column, unit, from, .. } = section;
        let has_file_keys = column.is_some() || unit.is_some() || from.is_some();
        match (&section.values, section.step, &section.file) {
            (Some(values), Some(step), None) if !values.is_empty() && !has_file_keys => {
                let values = values.iter().map(|amount| amount.value()).collect();
                Ok(Arc::new(TimeSeries::new(Samples::every(positive_step(step, path)?, values), true)))
            }
            (None, None, Some(file)) => {
                if let Some(unit) = unit {
                    Q::parse(&format!("8 {unit}")).map_err(|_| {
                        let message =
                            format!("`{unit}` is not a unit for {}, as in `{}`", Q::KIND, Q::EXAMPLE);
                        Problem::at(path.key("unit"), message)
                    })?;
                }
                let variant = format!("{:?}", (Q::KIND, column, unit, from));
                context.parse_file(file, path.key("file"), &variant, |file, text| section.read(file, text))
            }
            _ => Err(Problem::at(
                path.clone(),
                "a series needs either some `values` and their `step`, or a `file`",
            )
            .help("`column`, `unit` and `from` go only with a `file`")),
        }
    }
}

/// The column, with the unit that its name ends in, if any: `time_s`, `price ($/MWh)`.
fn amounts<Q: Quantity>(column: Column, name: &str) -> Option<Amounts<Q>> {
    let (_, unit) = name.trim_end_matches([')', ']']).rsplit_once(['(', '[', '_', ' '])?;
    Amounts::in_unit(column, unit)
}

impl<Q: Quantity> VaryingSection<Q> {
    fn read(&self, file: &Path, text: &str) -> Result<TimeSeries, Problem> {
        let mut table = Table::open(file, text, |row| match &self.column {
            Some(name) => row.has(&[name]),
            None => row.columns().count() >= 2,
        })?;
        let columns: Vec<_> = table.columns().collect();
        let [(time, time_name), second, ..] = columns[..] else {
            return Err(table.problem(table.header(), "a series needs a column of times and one of values"));
        };
        let (value, name) = match &self.column {
            Some(name) => (table.column(name)?, name.as_str()),
            None => second,
        };
        let is_row =
            split_number(name).is_some() && time_name.starts_with(|first: char| first.is_ascii_digit());
        if is_row || name.parse::<f64>().is_ok() {
            return Err(table
                .problem(table.header(), "there is no header: the first row holds a value")
                .help("add a row that names the columns"));
        }
        let mut times = Times::new(amounts(time, time_name).unwrap_or_else(|| Amounts::new(time)));
        let headed = amounts::<Q>(value, name);
        let stated = self.unit.as_deref().and_then(|unit| Amounts::<Q>::in_unit(value, unit));
        let values = stated.clone().or_else(|| headed.clone()).unwrap_or_else(|| Amounts::new(value));
        let mut rows = Rows::default();
        while let Some(row) = table.next_row()? {
            let amount = values.read(row).map_err(|problem| match row.number(value) {
                Ok(_) if stated.is_none() && headed.is_none() => problem.help("give the series a `unit`"),
                _ => problem,
            })?;
            if let Some(headed) = &headed
                && headed.read(row)? != amount
            {
                return Err(row
                    .problem(value, "the header's unit is not the series' `unit`")
                    .help("remove `unit`"));
            }
            rows.push(times.read(row)?, amount.value(), row.line());
        }
        let rows = rows.in_order(file)?;
        let end = rows.end(Duration::FOREVER);
        let origin = match &self.from {
            None => rows.first(),
            Some(text) if times.are_dates() => {
                parse_date(text).map_err(|cause| Problem::new(format!("the `from` of `{text}` {cause}")))?
            }
            Some(text) => {
                Time::ZERO
                    + Duration::parse(text).map_err(|cause| Problem::new(format!("in `from`, {cause}")))?
            }
        };
        if !(rows.first()..end).contains(&origin) {
            let side = if origin < rows.first() { "before its first row" } else { "after its last row" };
            return Err(Problem::new(format!("`from` is outside {}: it is {side}", file.display())));
        }
        Ok(TimeSeries::new(rows.samples(origin, end), false))
    }
}
