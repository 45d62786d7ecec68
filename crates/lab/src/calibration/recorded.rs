//! A recorded run as a scenario.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cumulo_formats::Files;
use cumulo_formats::scenario::{Calibration, Document, Term, read_workflow, stem};
use cumulo_formats::workflow::{GraphChoice, ReadOptions, WorkflowFile};
use cumulo_formats::yaml::{Node, Override, parse_path};
use cumulo_model::metric::cloud;
use cumulo_model::platform::DatacenterId;
use cumulo_model::scenario::Scenario;
use cumulo_model::units::Duration;
use cumulo_model::{KeyPath, Origin, Problem, interrupt};
use cumulo_policies::Registry;

use crate::{RunError, RunOptions};

const BASE: &str =
    "{platform: {datacenters: [{name: site}]}, workflows: [], policies: {scheduler: fifo, cache: none}}";

/// The files of recorded runs, and what they cannot say for themselves.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// One for each run.
    pub files: Vec<PathBuf>,
    /// A scenario whose platform stands for the machines of every run.
    pub platform: Option<Document>,
    /// The graph of every Nextflow trace, or `none`.
    pub graph: Option<PathBuf>,
    /// The unit of the files' sizes, such as `KB`.
    pub size_unit: Option<String>,
}

/// One run, ready to be simulated with any terms.
#[derive(Clone, Debug)]
pub struct RecordedRun {
    /// Its file.
    pub file: PathBuf,
    /// The file's name without its endings.
    pub name: String,
    /// How many tasks it has.
    pub tasks: usize,
    /// How many dependencies it has.
    pub dependencies: usize,
    /// The cores of all its machines.
    pub cores: f64,
    /// How long it took.
    pub makespan: Duration,
    /// What reading its file took.
    pub warnings: Vec<String>,
    document: Document,
    scenario: Scenario,
    inputs: Vec<PathBuf>,
}

impl Sources {
    /// Reads each file once, and refuses one that cannot be replayed.
    pub fn read(&self) -> Result<Vec<RecordedRun>, Problem> {
        if self.files.is_empty() {
            return Err(Problem::new("there is no recorded run").help("give at least one file"));
        }
        if let Some(platform) = self.platform.as_ref().filter(|scenario| scenario.is_bare) {
            let problem =
                Problem::in_file(platform.path(), None, "this is no scenario, so it has no platform");
            return Err(problem.help("give a scenario whose `platform` has the machines of the runs"));
        }
        let options = ReadOptions {
            size_unit: self.size_unit.as_deref().map(str::parse).transpose().map_err(Problem::new)?,
            graph: self.graph.clone().map(GraphChoice::from).unwrap_or_default(),
            ..ReadOptions::default()
        };
        let files = Files::default();
        self.files.iter().map(|path| self.read_one(path, &options, &files)).collect()
    }

    fn read_one(&self, path: &Path, options: &ReadOptions, files: &Files) -> Result<RecordedRun, Problem> {
        interrupt::poll();
        let file = read_workflow(path, options, files)?;
        file.runnable(path).map_err(|problem| match file.obstacle {
            Some(_) => problem,
            None => problem.help("leave this file out"),
        })?;
        let makespan = recorded_makespan(path, &file)?;
        let document = self.document(path, &file)?;
        let resolved = document.resolve(files)?;
        let groups = resolved.scenario.platform.groups().iter();
        Ok(RecordedRun {
            file: path.to_owned(),
            name: stem(path),
            tasks: file.workflow.tasks.len(),
            dependencies: file.workflow.dag.dependencies(),
            cores: groups.map(|group| f64::from(group.count) * group.cores.cores()).sum(),
            makespan,
            warnings: file.warnings.clone(),
            document,
            scenario: resolved.scenario,
            inputs: resolved.inputs.into_iter().map(|(path, _)| path).collect(),
        })
    }

    fn document(&self, path: &Path, file: &WorkflowFile) -> Result<Document, Problem> {
        let label = path.to_string_lossy();
        let mut tree = Node::parse_argument(&label, BASE)?;
        match &self.platform {
            Some(scenario) => {
                let missing = || scenario.tree().problem("this scenario has no `platform`");
                let platform = scenario.tree().get("platform").ok_or_else(missing)?;
                tree.set(&Override::new(parse_path("platform")?, platform.clone()))?;
            }
            None => {
                let groups = Node::parse_argument(&label, &groups(path, file)?)?;
                tree.set(&Override::new(parse_path("platform.datacenters.0.vms")?, groups))?;
            }
        }
        let store = tree.find(&parse_path("platform.datacenters.0.name")?).and_then(Node::text);
        let store = store.filter(|_| !file.workflow.datasets.is_empty()).map(str::to_owned);
        let settings = [
            ("name", Some(stem(path))),
            ("file", Some(label.to_string())),
            ("graph", self.graph.as_ref().map(|graph| graph.to_string_lossy().into_owned())),
            ("size_unit", self.size_unit.clone()),
            ("datasets.0.name", store.as_ref().map(|_| "*".to_owned())),
            ("datasets.0.at", store),
        ];
        for (key, text) in settings {
            if let Some(text) = text {
                tree.set(&Override::new(parse_path(&format!("workflows.0.{key}"))?, tree.with_text(&text)))?;
            }
        }
        Ok(Document::new(path, tree))
    }
}

fn recorded_makespan(path: &Path, file: &WorkflowFile) -> Result<Duration, Problem> {
    let chain = file.workflow.critical_path();
    let cached = file.recorded.cached_tasks;
    let message = match file.recorded.makespan.filter(|&makespan| makespan > Duration::ZERO) {
        _ if cached > 0 => format!("this run was resumed, so its makespan leaves out {cached} cached tasks"),
        None => "the file records no makespan above 0".to_owned(),
        Some(makespan) if chain.exceeds(makespan) => {
            format!(
                "the recorded makespan of {makespan} is below the critical path of {chain}, so one of them is wrong"
            )
        }
        Some(makespan) => return Ok(makespan),
    };
    Err(Problem::in_file(path, None, message).help("leave this file out; `cumulo run` still simulates it"))
}

/// The file's machines as a list of VM groups, one for each number of cores.
fn groups(path: &Path, file: &WorkflowFile) -> Result<String, Problem> {
    let refusal = |message: String| {
        Problem::in_file(path, None, message)
            .help("give the machines as a scenario's platform, with --platform")
    };
    let mut counts = BTreeMap::<u32, usize>::new();
    for cores in &file.recorded.machines {
        let cores =
            cores.ok_or_else(|| refusal("one of the recorded machines has no core count".to_owned()))?;
        *counts.entry(cores).or_default() += 1;
    }
    let most = *counts.keys().last().ok_or_else(|| refusal("the file records no machines".to_owned()))?;
    if let Some((id, task)) = file.workflow.tasks.entries().find(|(_, task)| task.cores > most) {
        let name = &file.workflow.dag.task_names()[id];
        return Err(refusal(format!(
            "the task `{name}` takes {} cores, so it is wider than every machine, which have up to {most}",
            task.cores
        )));
    }
    let group = |(cores, count)| format!("{{name: cores{cores}, count: {count}, cores: {cores}}}");
    Ok(format!("[{}]", counts.into_iter().map(group).collect::<Vec<_>>().join(", ")))
}

impl RecordedRun {
    /// Its simulated makespan, in seconds.
    pub(super) fn simulate(&self, terms: Option<&Calibration>, registry: &Registry) -> Result<f64, RunError> {
        let mut scenario = self.scenario.clone();
        if let Some(terms) = terms {
            terms.set_terms(&mut scenario, DatacenterId(0), self.document.tree());
        }
        let refusal = |message: String| RunError::Input(Problem::in_file(&self.file, None, message));
        match crate::run(&scenario, registry, RunOptions::default()) {
            Ok(outcome) => match outcome.unfinished.first() {
                Some(reason) => Err(refusal(format!("its replay does not finish: {reason}"))),
                None => Ok(outcome.metrics.value(&cloud::MAKESPAN).unwrap_or_default()),
            },
            Err(RunError::Input(problem)) => {
                Err(RunError::Input(Problem { origin: Origin::File(self.file.clone(), None), ..problem }))
            }
            Err(other) => Err(other),
        }
    }

    /// Whether its platform gives the store a bandwidth, which a calibration's does not replace.
    pub(super) fn states_bandwidth(&self) -> bool {
        self.document.tree().states(&KeyPath::new("platform").key("datacenters").item(0).key("bandwidth"))
    }

    /// The files that it was read from.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().map(PathBuf::as_path)
    }

    /// The text of a scenario that gives its replay's makespan, from any folder.
    pub fn scenario_text(&self, terms: Option<&Calibration>) -> Result<String, Problem> {
        let mut document = self.document.clone();
        let keys = ["workflows.0.overhead", "workflows.0.dispatch", "platform.datacenters.0.bandwidth"];
        for (term, key) in Term::ALL.into_iter().zip(keys) {
            let key = parse_path(key)?;
            if let Some(terms) = terms.filter(|_| !document.tree().states(&key)) {
                document.set(&Override::new(key, document.tree().with_text(&terms.text_of(term))))?;
            }
        }
        let document = document.with_whole_paths(&self.inputs().collect::<Vec<_>>())?;
        Ok(format!("# The replay of a run that took {}.{}\n", self.makespan, document.to_yaml()))
    }
}
