//! `cumulo inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use cumulo_formats::Files;
use cumulo_formats::scenario::read_workflow;
use cumulo_formats::workflow::{FlopRate, GraphChoice, ReadOptions, SizeUnit, WorkflowFile};
use cumulo_model::IdVec;
use cumulo_model::units::{Bytes, Duration, Quantity, significant};
use cumulo_model::workflow::{TaskId, Workflow};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::input::Graph;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  cumulo inspect montage.json
  cumulo inspect trace.txt --graph dag.html
  cumulo inspect graph.dot --flop-rate '10 Gflop/s' --json";

/// Print the facts of a workflow file
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct InspectArgs {
    /// WfFormat, DAX, DOT, a Nextflow trace or `sacct -P`, plain or gzipped, or a folder of Snakemake's benchmarks
    file: PathBuf,
    #[command(flatten)]
    graph: Graph,
    /// Print the facts as JSON
    #[arg(long)]
    json: bool,
    /// The run time of the tasks that the file gives none
    #[arg(long, value_name = "TIME", value_parser = Duration::parse)]
    default_runtime: Option<Duration>,
    /// For DOT, the work that a VM of speed 1 does [default: 1 Gflop/s]
    #[arg(long, value_name = "RATE")]
    flop_rate: Option<FlopRate>,
    /// The unit of the file's sizes, where its format does not settle it
    #[arg(long, value_name = "UNIT")]
    size_unit: Option<SizeUnit>,
}

impl InspectArgs {
    pub fn run(self) -> Result<ExitCode, Failure> {
        let InspectArgs { flop_rate, size_unit, default_runtime, .. } = self;
        let graph = self.graph.path.map(GraphChoice::from).unwrap_or_default();
        let options = ReadOptions { flop_rate, size_unit, default_runtime, graph, ..ReadOptions::default() };
        let file = read_workflow(&self.file, &options, &Files::default())?;
        for warning in warnings(&file) {
            terminal::warn(&warning);
        }
        let facts = Facts::of(&file.workflow);
        if self.json {
            terminal::print_json(&facts.json(&file))?;
        } else {
            terminal::print(&(terminal::heading(&self.file.to_string_lossy()) + &facts.lines(&file)))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Those of the reading, and what would keep the file from running.
fn warnings(file: &WorkflowFile) -> Vec<String> {
    file.warnings.iter().cloned().chain(file.obstacle.iter().map(ToString::to_string)).collect()
}

struct Facts {
    total_runtime: Duration,
    critical_path: Duration,
    bytes: Bytes,
    initial_bytes: Bytes,
    /// The tasks of each level, where a task is one level below the lowest of its parents.
    levels: Vec<usize>,
    most_cores: u32,
}

impl Facts {
    fn of(workflow: &Workflow) -> Facts {
        let Workflow { dag, tasks, datasets, .. } = workflow;
        let mut level_of = IdVec::<TaskId, usize>::filled(tasks.len(), 0);
        let mut levels = Vec::new();
        for &task in dag.topological_order() {
            let level = dag.parents(task).iter().map(|&parent| level_of[parent] + 1).max().unwrap_or(0);
            level_of[task] = level;
            levels.resize(levels.len().max(level + 1), 0);
            levels[level] += 1;
        }
        let initial = datasets.entries().filter(|&(id, _)| dag.writer(id).is_none());
        Facts {
            total_runtime: workflow.total_runtime(),
            critical_path: workflow.critical_path(),
            bytes: datasets.iter().map(|dataset| dataset.size).sum(),
            initial_bytes: initial.map(|(_, dataset)| dataset.size).sum(),
            levels,
            most_cores: tasks.iter().map(|task| task.cores).max().unwrap_or(0),
        }
    }

    fn widest_level(&self) -> usize {
        self.levels.iter().copied().max().unwrap_or(0)
    }

    fn json(&self, file: &WorkflowFile) -> Value {
        let seconds = |time: Duration| match time.seconds() {
            whole if whole.fract() == 0.0 => json!(whole as u64),
            seconds => json!(seconds),
        };
        let mut facts = json!({
            "format": file.format.to_string(),
            "tasks": file.workflow.tasks.len(),
            "dependencies": file.workflow.dag.dependencies(),
            "datasets": file.workflow.datasets.len(),
            "total_runtime_s": seconds(self.total_runtime),
            "critical_path_s": seconds(self.critical_path),
            "tasks_without_runtime": file.missing_runtimes + file.untimed,
            "data_bytes": self.bytes.0,
            "initial_data_bytes": self.initial_bytes.0,
            "levels": self.levels.len(),
            "widest_level": self.widest_level(),
            "most_cores": self.most_cores,
            "warnings": warnings(file),
        });
        if let Some(makespan) = file.recorded.makespan {
            facts["recorded_makespan_s"] = seconds(makespan);
        }
        facts
    }

    fn lines(&self, file: &WorkflowFile) -> String {
        let Facts { total_runtime, critical_path, bytes, initial_bytes, .. } = self;
        let workflow = &file.workflow;
        let parallelism = match critical_path.0 {
            0 => String::new(),
            _ => format!(
                " (parallelism {})",
                significant(total_runtime.seconds() / critical_path.seconds(), 3)
            ),
        };
        let missing = match file.missing_runtimes + file.untimed {
            0 => String::new(),
            count => format!(" ({count} without a run time)"),
        };
        let mut rows = vec![
            ("format", file.format.to_string()),
            ("tasks", format!("{}{missing}", workflow.tasks.len())),
            ("dependencies", workflow.dag.dependencies().to_string()),
            ("datasets", format!("{} ({bytes}, of which {initial_bytes} initial)", workflow.datasets.len())),
            ("total run time", total_runtime.to_string()),
            ("critical path", format!("{critical_path}{parallelism}")),
            ("levels", format!("{} (the widest has {})", self.levels.len(), self.widest_level())),
            ("most cores", self.most_cores.to_string()),
        ];
        rows.extend(file.recorded.makespan.map(|makespan| ("real makespan", makespan.to_string())));
        terminal::aligned(&rows)
    }
}
