//! The `loads` section.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::load::{Load, LoadGenerator, LoadSource};
use cumulo_model::series::Samples;
use cumulo_model::units::Duration;
use cumulo_model::{KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::checks::{check_limit, check_name, check_range};
use crate::load_traces::{self, OrderedRows, Trace, positive_step};
use crate::{Context, VmNames};

/// PlanetLab's.
const DEFAULT_STEP: Duration = Duration(300_000_000_000);
/// Generated values, for all VMs together.
const MAX_GENERATED: usize = 100_000_000;

/// The share of their cores that VMs ask for over time. It takes one of `values`, `generate` and the four kinds of file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LoadSection {
    /// Unique among the loads.
    name: String,
    /// A VM, a group or a list of them. Default: every VM.
    vms: Option<VmNames>,
    /// One series for all of the VMs, each value from 0 to 1.
    values: Option<Vec<f64>>,
    /// How long each value holds where there are no times. Default: 5 min.
    step: Option<Duration>,
    /// A made-up series for each VM, drawn from the seed.
    generate: Option<GenerateSection>,
    /// A folder with a file for each VM, with a percentage on each line.
    planetlab: Option<PathBuf>,
    /// A pattern such as `fastStorage/*.csv` that matches a file for each VM.
    bitbrains: Option<PathBuf>,
    /// A file of the Azure Public Dataset's CPU readings.
    azure: Option<PathBuf>,
    /// A file with the columns `time`, `vm`, and `cpu_share` or `cpu_percent`.
    csv: Option<PathBuf>,
}

/// Each VM's own level, times a daily wave, times noise.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct GenerateSection {
    /// How long it lasts, rounded up to whole steps.
    duration: Duration,
    /// The mean share, before those over 1 are cut.
    mean: f64,
    /// How much the VMs' levels differ: their standard deviation over their mean.
    spread: f64,
    /// How far the daily wave rises above the mean, from 0 to 1. It is lowest at time 0.
    daily: f64,
    /// The noise's standard deviation over its mean.
    noise: f64,
    /// How much of the noise carries over from one step to the next, from 0 to 1.
    persistence: f64,
}

impl Default for GenerateSection {
    fn default() -> GenerateSection {
        let duration = Duration::from_seconds(86_400.0);
        GenerateSection { duration, mean: 0.12, spread: 1.0, daily: 0.2, noise: 0.7, persistence: 0.5 }
    }
}

pub(super) fn resolve(sections: Vec<LoadSection>, context: &mut Context) -> Result<Vec<Load>, Problem> {
    let mut names = BTreeSet::new();
    let mut owners = BTreeMap::new();
    let mut loads = Vec::new();
    for (position, section) in sections.iter().enumerate() {
        let path = KeyPath::new("loads").item(position);
        check_name("load", &section.name, names.insert(&section.name), || path.clone())?;
        let vms = context.vms(section.vms.as_ref(), path.key("vms"))?;
        for &vm in &vms {
            if let Some(other) = owners.insert(vm, &section.name) {
                let message = format!("`{}` already has the load `{other}`", context.platform.vm_name(vm));
                return Err(Problem::at(path.key("vms"), message)
                    .help("a VM has one load at most: give each its `vms`"));
            }
        }
        let source = section.source(vms.len(), &path, context)?;
        loads.push(Load { vms, source });
    }
    Ok(loads)
}

type Reader = fn(&Path, &str) -> Result<Trace<Vec<OrderedRows>>, Problem>;

impl LoadSection {
    fn source(&self, vms: usize, path: &KeyPath, context: &mut Context) -> Result<LoadSource, Problem> {
        let step = positive_step(self.step.unwrap_or(DEFAULT_STEP), path)?;
        let files = [
            ("planetlab", &self.planetlab),
            ("bitbrains", &self.bitbrains),
            ("azure", &self.azure),
            ("csv", &self.csv),
        ];
        let files: Vec<_> = files.into_iter().filter_map(|(key, file)| Some((key, file.as_ref()?))).collect();
        let (format, written) = match (&self.values, &self.generate, &files[..]) {
            (Some(values), None, []) => return shared(values, step, &path.key("values")),
            (None, Some(generate), []) => return generate.resolve(vms, step, &path.key("generate")),
            (None, None, &[file]) => file,
            _ => {
                let message = "a load needs exactly one of `values`, `generate`, `planetlab`, `bitbrains`, `azure` and `csv`";
                return Err(Problem::at(path.clone(), message));
            }
        };
        let key = path.key(format);
        let trace = match format {
            "planetlab" => planetlab(written, step, &key, context)?,
            "bitbrains" => {
                timed(&matches(written, &key, context)?, format, load_traces::bitbrains, step, &key, context)?
            }
            "azure" => timed(std::slice::from_ref(written), format, load_traces::azure, step, &key, context)?,
            _ => timed(std::slice::from_ref(written), format, load_traces::csv, step, &key, context)?,
        };
        if trace.series.len() != vms {
            let message = format!(
                "the load is for {vms} VMs, but {} has series for {}",
                written.display(),
                trace.series.len()
            );
            return Err(Problem::at(key, message).help("change the groups' `count`, or the load's `vms`"));
        }
        if trace.cut > 0 {
            context.warnings.push(format!(
                "the load `{}` has {} of its values over 100%, which count as 100%",
                self.name, trace.cut
            ));
        }
        Ok(LoadSource::Each(trace.series))
    }
}

fn shared(values: &[f64], step: Duration, path: &KeyPath) -> Result<LoadSource, Problem> {
    if values.is_empty() {
        return Err(Problem::at(path.clone(), "a load needs a value"));
    }
    if let Some(position) = values.iter().position(|value| !(0.0..=1.0).contains(value)) {
        return Err(
            Problem::at(path.item(position), "a load is a share from 0 to 1").help("write 50% as 0.5")
        );
    }
    Ok(LoadSource::Shared(Arc::new(Samples::every(step, values.to_vec()))))
}

impl GenerateSection {
    fn resolve(&self, vms: usize, step: Duration, path: &KeyPath) -> Result<LoadSource, Problem> {
        let GenerateSection { duration, mean, spread, daily, noise, persistence } = *self;
        for (key, value) in [("mean", mean), ("daily", daily), ("persistence", persistence)] {
            check_range(value, 0.0..=1.0, path, key)?;
        }
        for (key, value) in [("spread", spread), ("noise", noise)] {
            check_range(value, 0.0..=100.0, path, key)?;
        }
        let steps = duration.0.div_ceil(step.0) as usize;
        if steps == 0 {
            return Err(Problem::at(path.key("duration"), "`duration` must be above 0"));
        }
        check_limit(steps as f64 * vms as f64, MAX_GENERATED, "values", path)?;
        Ok(LoadSource::Generated(LoadGenerator { step, steps, mean, spread, daily, noise, persistence }))
    }
}

type Series = Trace<Vec<Arc<Samples>>>;

/// The files that a pattern matches, in byte order and as the scenario would write them. Like a shell, it passes
/// over hidden ones.
fn matches(pattern: &Path, key: &KeyPath, context: &Context) -> Result<Vec<PathBuf>, Problem> {
    let is_plain =
        |part: &std::path::Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
    let parent = pattern.parent().unwrap_or(pattern);
    let folder: PathBuf = parent.components().take_while(is_plain).collect();
    let rest = pattern.strip_prefix(&folder).unwrap_or(pattern);
    let names = names_in(&folder, &rest.to_string_lossy(), key, context)?;
    if names.is_empty() {
        return Err(Problem::at(key.clone(), format!("no file matches {}", pattern.display())));
    }
    Ok(names)
}

fn names_in(folder: &Path, pattern: &str, key: &KeyPath, context: &Context) -> Result<Vec<PathBuf>, Problem> {
    let problem = |cause: &dyn std::fmt::Display| {
        Problem::at(key.clone(), format!("cannot list {}: {cause}", folder.display()))
    };
    let root = context.path_at(folder, key).join(".").canonicalize().map_err(|error| problem(&error))?;
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let whole = format!("{}/{pattern}", glob::Pattern::escape(&root.to_string_lossy()));
    let mut files = Vec::new();
    for found in glob::glob_with(&whole, options).map_err(|error| problem(&error))? {
        let found = found.map_err(|error| problem(&error))?;
        if !found.is_dir() {
            files.push(folder.join(found.strip_prefix(&root).unwrap_or(&found)));
        }
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

fn planetlab(folder: &Path, step: Duration, key: &KeyPath, context: &mut Context) -> Result<Series, Problem> {
    let mut all = Trace { series: Vec::new(), cut: 0 };
    let variant = step.0.to_string();
    for file in names_in(folder, "*", key, context)? {
        let trace = context.parse_file(file, key.clone(), &variant, |file, text| {
            let Trace { series, cut } = load_traces::planetlab(file, text)?;
            Ok(Trace { series: Arc::new(Samples::every(step, series)), cut })
        })?;
        all.series.push(trace.series.clone());
        all.cut += trace.cut;
    }
    Ok(all)
}

/// Series whose rows have times. A VM with a single row has it for `step`.
fn timed(
    files: &[PathBuf],
    format: &str,
    read: Reader,
    step: Duration,
    key: &KeyPath,
    context: &mut Context,
) -> Result<Series, Problem> {
    let traces = files.iter().map(|file| context.parse_file(file, key.clone(), format, read));
    let traces: Vec<_> = traces.collect::<Result<_, _>>()?;
    let all = || traces.iter().flat_map(|trace| &trace.series);
    let origin = all().map(OrderedRows::first).min().unwrap_or_default();
    let series = all().map(|rows| Arc::new(rows.samples(origin, rows.end(step)))).collect();
    Ok(Trace { series, cut: traces.iter().map(|trace| trace.cut).sum() })
}
