//! What a workflow file cannot say for itself.

use std::borrow::Cow;
use std::path::PathBuf;
use std::str::FromStr;

use cumulo_model::units::{Bytes, Duration, Quantity};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// How to read a workflow file.
#[derive(Clone, Debug, PartialEq)]
pub struct ReadOptions {
    /// What turns DOT's work into run time. The default is 1 Gflop/s.
    pub flop_rate: Option<FlopRate>,
    /// The unit of the file's sizes, in place of the one that its format and system imply.
    pub size_unit: Option<SizeUnit>,
    /// The run time of a task that has none.
    pub default_runtime: Option<Duration>,
    /// Whether a task takes the memory that was recorded for it.
    pub enforce_memory: bool,
    /// Where a Nextflow trace or Snakemake's benchmarks get their dependencies.
    pub graph: GraphChoice,
}

/// The graph of a record that has no dependencies of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum GraphChoice {
    /// The one file named `*dag*` beside it that has its date.
    #[default]
    Beside,
    /// Its tasks are independent.
    None,
    /// This file.
    File(PathBuf),
}

impl From<PathBuf> for GraphChoice {
    /// A path, or the word `none`.
    fn from(written: PathBuf) -> GraphChoice {
        if written.as_os_str().eq_ignore_ascii_case("none") {
            GraphChoice::None
        } else {
            GraphChoice::File(written)
        }
    }
}

impl Default for ReadOptions {
    fn default() -> ReadOptions {
        ReadOptions {
            flop_rate: None,
            size_unit: None,
            default_runtime: None,
            enforce_memory: true,
            graph: GraphChoice::default(),
        }
    }
}

/// The floating-point operations that a core of speed 1 does in a second.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct FlopRate(f64);

impl FlopRate {
    pub(super) fn seconds_for(self, flop: f64) -> f64 {
        flop / self.0
    }
}

impl Default for FlopRate {
    fn default() -> FlopRate {
        FlopRate(1e9)
    }
}

impl FromStr for FlopRate {
    type Err = String;

    fn from_str(text: &str) -> Result<FlopRate, String> {
        const PREFIXES: [(char, f64); 5] = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('t', 1e12), ('p', 1e15)];
        let lower = text.trim().to_lowercase();
        let stem = ["flop/s", "flops/s", "flops"].iter().find_map(|unit| lower.strip_suffix(unit));
        let rate = stem.and_then(|stem| {
            let prefixed =
                PREFIXES.iter().find_map(|&(prefix, scale)| Some((stem.strip_suffix(prefix)?, scale)));
            let (number, scale) = prefixed.unwrap_or((stem, 1.0));
            Some(number.trim().parse::<f64>().ok()? * scale)
        });
        rate.filter(|rate| *rate > 0.0 && rate.is_finite()).map(FlopRate).ok_or_else(|| {
            format!("`{text}` is not a flop rate: write a number above 0 and a unit, as in `2.5 Gflop/s`")
        })
    }
}

/// What one unit of a file's sizes stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct SizeUnit(u64);

impl SizeUnit {
    pub(super) const BYTE: SizeUnit = SizeUnit(1);
    pub(super) const KILOBYTE: SizeUnit = SizeUnit(1000);

    pub(super) fn bytes(self) -> f64 {
        self.0 as f64
    }
}

impl FromStr for SizeUnit {
    type Err = String;

    fn from_str(text: &str) -> Result<SizeUnit, String> {
        let unit = Bytes::parse(&format!("1 {text}")).ok().filter(|unit| unit.0 > 0);
        unit.map(|unit| SizeUnit(unit.0)).ok_or_else(|| {
            format!("`{text}` is not a unit of size: write `B`, `KB`, `KiB`, `MB` or the like")
        })
    }
}

macro_rules! from_text {
    ($($name:ident: $example:literal),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<$name, String> {
                text.parse()
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "examples": [$example]})
            }
        }
    )*};
}

from_text!(FlopRate: "1 Gflop/s", SizeUnit: "KB");
