//! The calibration file, and the defaults that it gives a scenario.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cumulo_model::platform::DatacenterId;
use cumulo_model::scenario::{Cache, Scenario};
use cumulo_model::units::{Bandwidth, Duration, Rate, significant};
use cumulo_model::{Id, KeyPath, PolicyChoice, Problem};
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::limit::{Limit, dispatch_time};
use crate::workflow::Format;
use crate::yaml::Node;
use crate::{Context, Files};

/// Raise it when a file of this version would be misread, and keep reading the older ones.
const VERSION: u32 = 1;

/// One of the three things that recorded run times leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Term {
    /// The time added to each task.
    Overhead,
    /// The rate of the workflow's manager.
    Dispatch,
    /// The bandwidth of the store.
    Bandwidth,
}

impl Term {
    /// All three, in the order of a file.
    pub const ALL: [Term; 3] = [Term::Overhead, Term::Dispatch, Term::Bandwidth];

    /// Its key.
    pub fn name(self) -> &'static str {
        ["overhead", "dispatch", "bandwidth"][self as usize]
    }
}

/// What a cluster and its workflow manager add to recorded run times.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// Added to each task, in its slot.
    pub overhead: Duration,
    /// The tasks that the manager hands over in a second. It may be infinite.
    pub dispatch: Rate,
    /// Of the store through which all data goes.
    pub bandwidth: Bandwidth,
    /// The factor by which a prediction may be off, either way.
    pub interval_factor: Option<f64>,
    /// The terms that the runs did not settle.
    pub unidentified: Vec<Term>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: Option<u32>,
    overhead: Duration,
    dispatch: Limit<Rate>,
    bandwidth: Limit<Bandwidth>,
    interval_factor: Option<f64>,
    #[serde(default)]
    unidentified: Vec<Term>,
}

impl Calibration {
    /// The first line of the files that Cumulo writes.
    pub const HEADING: &str =
        "# Fitted by `cumulo calibrate`, which replaces this file if it is given it as --out.\n";

    /// Reads a calibration file.
    pub fn load(path: &Path, files: &Files) -> Result<Arc<Calibration>, Problem> {
        Ok(files.parsed(path, "", |text| Calibration::parse(path, text))?.0)
    }

    fn parse(path: &Path, text: &str) -> Result<Calibration, Problem> {
        let tree = Node::parse(path, text)?;
        // Before the other keys, which a later version may have changed.
        if let Some(written) = tree.get("version")
            && !(1..=VERSION).contains(&written.deserialize::<u32>()?)
        {
            let message =
                format!("this calibration has version {written}, and only version {VERSION} is read");
            return Err(written.problem(message).help("use a newer Cumulo, or run `cumulo calibrate` again"));
        }
        tree.deserialize::<Written>()?.resolve().map_err(|problem| tree.locate(problem))
    }

    /// A term's value as a scenario writes it, to six digits.
    pub fn text_of(&self, term: Term) -> String {
        let (value, unit) = match term {
            Term::Overhead => (self.overhead.seconds(), " s"),
            Term::Dispatch => (self.dispatch.0, "/s"),
            Term::Bandwidth => (self.bandwidth.0 / 1e6, " MB/s"),
        };
        // A typed value may have more digits, and a replay's scenario must give the same makespan.
        let short = significant(value, 6);
        match short.parse::<f64>() {
            _ if value.is_infinite() => "unlimited".to_owned(),
            Ok(read) if (read - value).abs() <= 1e-15 * value => format!("{short}{unit}"),
            _ => format!("{value}{unit}"),
        }
    }

    /// The text of its file.
    pub fn to_yaml(&self) -> String {
        let mut text = format!("{}version: {VERSION}\n", Calibration::HEADING);
        for term in Term::ALL {
            text += &format!("{}: {}\n", term.name(), self.text_of(term));
        }
        if let Some(factor) = self.interval_factor {
            text += &format!("interval_factor: {factor}\n");
        }
        let names: Vec<&str> = self.unidentified.iter().map(|term| term.name()).collect();
        text + &format!("unidentified: [{}]\n", names.join(", "))
    }

    /// Sets the three terms in a scenario, but for those that its `tree` states.
    pub fn set_terms(&self, scenario: &mut Scenario, store: DatacenterId, tree: &Node) {
        for spec in &mut scenario.workflows {
            if !tree.states(&spec.path.key("overhead")) {
                spec.overhead = self.overhead;
            }
            if !tree.states(&spec.path.key("dispatch")) {
                spec.dispatch_time = dispatch_time(self.dispatch);
            }
        }
        let site = KeyPath::new("platform").key("datacenters").item(store.index());
        let bandwidth = site.key("bandwidth");
        if !tree.states(&bandwidth) || (scenario.has_built_in_platform && tree.has_own(&bandwidth)) {
            scenario.platform = Arc::new(scenario.platform.with_store_bandwidth(store, self.bandwidth));
        }
    }

    /// Says that the makespan rests on terms that the runs did not settle, if it does.
    pub fn caution(&self) -> Option<String> {
        let names: Vec<&str> = self.unidentified.iter().map(|term| term.name()).collect();
        (!names.is_empty()).then(|| {
            format!(
                "the calibration's runs did not identify `{}`, so work that is unlike them may be far off",
                names.join("`, `")
            )
        })
    }
}

impl Written {
    fn resolve(self) -> Result<Calibration, Problem> {
        let root = KeyPath::default();
        if self.interval_factor.is_some_and(|factor| !(1.0..f64::INFINITY).contains(&factor)) {
            return Err(Problem::at(root.key("interval_factor"), "`interval_factor` must be at least 1")
                .help("write 1.25 for a makespan from 1 / 1.25 to 1.25 times the simulated one"));
        }
        Ok(Calibration {
            overhead: self.overhead,
            dispatch: self.dispatch.dispatch(&root)?,
            bandwidth: self.bandwidth.positive(&root, "bandwidth")?,
            interval_factor: self.interval_factor,
            unidentified: self.unidentified,
        })
    }
}

/// A calibration file, alone or with its store.
#[derive(JsonSchema)]
#[schemars(untagged)]
pub(super) enum CalibrationSection {
    File(PathBuf),
    WithStore(WithStore),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WithStore {
    /// The calibration file.
    file: PathBuf,
    /// The datacenter whose store holds all data. Default: the first.
    store: Option<String>,
}

struct SectionVisitor;

impl<'de> Visitor<'de> for SectionVisitor {
    type Value = CalibrationSection;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a calibration file, or {file: FILE, store: DATACENTER}")
    }

    fn visit_str<E: de::Error>(self, file: &str) -> Result<CalibrationSection, E> {
        Ok(CalibrationSection::File(file.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<CalibrationSection, A::Error> {
        WithStore::deserialize(MapAccessDeserializer::new(keys)).map(CalibrationSection::WithStore)
    }
}

impl<'de> Deserialize<'de> for CalibrationSection {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<CalibrationSection, D::Error> {
        deserializer.deserialize_any(SectionVisitor)
    }
}

/// Gives a resolved scenario its recorded makespan, and the defaults of the calibration that its `tree` names.
pub(super) fn apply(scenario: &mut Scenario, tree: &Node, context: &mut Context) -> Result<(), Problem> {
    let section: Option<CalibrationSection> = tree.get("calibration").map_or(Ok(None), Node::deserialize)?;
    note_recorded_run(scenario, tree, section.is_some(), context);
    let key = KeyPath::new("calibration");
    let (file, store) = match section {
        None => return Ok(()),
        Some(CalibrationSection::File(file)) => (file, None),
        Some(CalibrationSection::WithStore(WithStore { file, store })) => (file, store),
    };
    let calibration = context.parse_file(file, key.key("file"), "", Calibration::parse)?;
    let store = store.map_or(Ok(DatacenterId(0)), |name| scenario.platform.find_datacenter(&name));
    let store = store.map_err(|problem| problem.or_at(key.key("store")))?;
    if scenario.workflows.is_empty() {
        scenario.warnings.push("`calibration` is not used: the scenario has no `workflows`".to_owned());
        return Ok(());
    }
    calibration.set_terms(scenario, store, tree);
    // Each file from `cumulo init` states one that the user has not chosen.
    let site = &scenario.platform.datacenters()[store];
    if site.bandwidth != calibration.bandwidth {
        let warning = format!(
            "the calibration's bandwidth of {} is not used, since `{}` states its own, {}: set that to `null` to use it",
            calibration.bandwidth, site.name, site.bandwidth
        );
        scenario.warnings.push(warning);
    }
    let states = |policy| tree.states(&KeyPath::new("policies").key(policy));
    if !states("scheduler") {
        scenario.policies.scheduler = PolicyChoice::named("fifo");
    }
    if !states("cache") {
        scenario.policies.cache = Cache::None;
    }
    // A policy that chooses stores would have nothing left to choose.
    if scenario.policies.placement.name.eq_ignore_ascii_case("local") {
        for spec in &mut scenario.workflows {
            spec.default_to_store(store);
        }
    }
    scenario.interval_factor = calibration.interval_factor;
    scenario.warnings.extend(calibration.caution());
    Ok(())
}

/// A recorded makespan can stand beside the simulated one only if its file is all the work.
fn note_recorded_run(scenario: &mut Scenario, tree: &Node, is_calibrated: bool, context: &Context) {
    let ([spec], [file]) = (&scenario.workflows[..], &context.workflow_files[..]) else { return };
    let has_other_work =
        ["tenants", "hybrid", "mapreduce", "index"].into_iter().any(|key| tree.states(&KeyPath::new(key)));
    if has_other_work || spec.arrivals.is_some() || spec.start.nanos() > 0 {
        return;
    }
    scenario.recorded_makespan = file.recorded.makespan;
    let has_terms = is_calibrated || spec.overhead > Duration::ZERO || spec.dispatch_time > Duration::ZERO;
    if let Some(makespan) = file.recorded.makespan.filter(|_| !has_terms && file.format != Format::Slurm) {
        scenario.warnings.push(format!(
            "the real run took {makespan}, but its tasks' run times leave out the workflow manager and the \
             staging of files, so a plain simulation tends to be too fast: `cumulo calibrate` fits those to recorded runs"
        ));
    }
}
