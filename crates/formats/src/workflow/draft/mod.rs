//! A workflow as its file tells it, and the steps from there to a checked graph.

mod datasets;
mod dependencies;

use std::path::PathBuf;

use cumulo_model::units::{Bytes, Duration};
use cumulo_model::workflow::{Adjacency, DagBuilder, Task, TaskId, Workflow};
use cumulo_model::{IdVec, Names, Problem};
use rustc_hash::FxHashMap;

use super::quirks::{Quirk, Quirks};
use super::source::{MAX_TASKS, Parsed, WorkflowText};
use super::{Format, ReadOptions, Recorded, WorkflowFile};
use crate::text::check_name_length;
use crate::{Digest, Files};
use datasets::FileUses;
pub(super) use datasets::Link;

/// What a file records of a task's needs, in seconds, cores and bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    pub runtime: Option<f64>,
    pub cores: Option<f64>,
    pub memory: Option<f64>,
}

pub(super) struct Draft<'a> {
    pub source: WorkflowText<'a>,
    pub options: &'a ReadOptions,
    pub quirks: Quirks,
    pub files: FileUses<'a>,
    /// A task and a parent that the file declares for it.
    pub declared: Vec<(TaskId, TaskId)>,
    names: Names<TaskId>,
    offsets: IdVec<TaskId, u32>,
    tasks: IdVec<TaskId, Task>,
    timed: IdVec<TaskId, bool>,
    /// The tasks that compute nothing, so that a run time of 0 is their true one.
    pub idle: Vec<TaskId>,
    /// How many tasks take 0 s by their format's rule, since nothing was measured.
    pub untimed: usize,
    pub recorded: Recorded,
    /// Why it can be inspected and not run.
    pub obstacle: Option<Problem>,
    /// Reads the other files that it is made of, which are listed here.
    pub store: &'a Files,
    pub companions: Vec<(PathBuf, Option<Digest>)>,
    /// How often [`Draft::add_task_numbered`] has been given each name.
    name_uses: FxHashMap<Box<str>, u32>,
}

impl<'a> Draft<'a> {
    pub fn new(source: WorkflowText<'a>, options: &'a ReadOptions, store: &'a Files) -> Draft<'a> {
        Draft {
            source,
            options,
            quirks: Quirks::default(),
            files: FileUses::new(source),
            declared: Vec::new(),
            names: Names::default(),
            offsets: IdVec::default(),
            tasks: source.list(200).into(),
            timed: IdVec::default(),
            idle: Vec::new(),
            untimed: 0,
            recorded: Recorded::default(),
            obstacle: None,
            store,
            companions: Vec::new(),
            name_uses: FxHashMap::default(),
        }
    }

    pub fn names(&self) -> &Names<TaskId> {
        &self.names
    }

    /// Refuses the name of a task or a file, which stands at `at`, if it is too long.
    #[inline]
    pub fn check_name(&self, name: &str, at: usize) -> Parsed<()> {
        check_name_length(name).map_err(|problem| self.source.place(at, problem))
    }

    /// Appends the task that the file describes at `at`.
    pub fn add_task(&mut self, name: &str, at: usize) -> Parsed<TaskId> {
        self.source.limit(at, self.tasks.len() + 1, MAX_TASKS, "tasks")?;
        self.check_name(name, at)?;
        self.offsets.push(at as u32);
        self.tasks.push(Task::new(Duration::ZERO));
        self.timed.push(false);
        Ok(self.names.push(name))
    }

    /// As [`Draft::add_task`], but a name that is taken becomes `NAME#2`, and so on.
    pub fn add_task_numbered(&mut self, name: &str, at: usize) -> Parsed<TaskId> {
        let mut name = name.to_owned();
        loop {
            match *self.name_uses.entry(name.as_str().into()).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => return self.add_task(&name, at),
                uses => name = format!("{name}#{uses}"),
            }
        }
    }

    pub fn set_release(&mut self, task: TaskId, release: Duration) {
        self.tasks[task].release = release;
    }

    /// Notes that `task` uses a file in the way that `link` spells, in the words of WfFormat and DAX.
    pub fn use_file(
        &mut self,
        task: TaskId,
        link: &str,
        name: &str,
        size: Option<f64>,
        at: usize,
    ) -> Parsed<()> {
        self.check_name(name, at)?;
        let is = |word: &str| link.eq_ignore_ascii_case(word);
        if is("input") {
            self.files.link(task, Link::Input, name, size, at)
        } else if is("output") {
            self.files.link(task, Link::Output, name, size, at)
        } else if is("inout") {
            [Link::Input, Link::Output]
                .into_iter()
                .try_for_each(|link| self.files.link(task, link, name, size, at))
        } else if is("none") || is("checkpoint") {
            self.quirks.note(Quirk::UnlinkedFile, || name.to_owned());
            Ok(())
        } else {
            Err(self.source.problem(at, format!("`{link}` is not a known link"), "write `input` or `output`"))
        }
    }

    /// Counts a quirk of one task.
    pub fn note(&mut self, quirk: Quirk, task: TaskId) {
        self.quirks.note(quirk, || self.names[task].to_owned());
    }

    /// Takes over what the file records for `task` at `at`.
    pub fn record(&mut self, task: TaskId, demand: Demand, at: usize) -> Parsed<()> {
        const MAX_CORES: f64 = 1e6;
        const MAX_SECONDS: f64 = 9e9;
        let refusal = |draft: &Draft, what: String, help| {
            Err(draft.source.problem(at, format!("the task `{}` has {what}", &draft.names[task]), help))
        };
        if let Some(seconds) = demand.runtime {
            if seconds > MAX_SECONDS {
                let what = format!("a runtime of {seconds:e} s, over the limit of {MAX_SECONDS:e} s");
                return refusal(self, what, "check its unit");
            } else if std::mem::replace(&mut self.timed[task], true) {
                return refusal(self, "a second runtime".to_owned(), "keep one");
            } else if seconds < 0.0 {
                self.note(Quirk::NegativeRuntime, task);
            }
            self.tasks[task].runtime = Duration::from_seconds(seconds.max(0.0));
        }
        if let Some(cores) = demand.cores {
            if !(0.0..=MAX_CORES).contains(&cores) {
                return refusal(self, format!("{cores:?} cores"), "give it from 1 to 1,000,000");
            } else if cores.fract() != 0.0 {
                self.note(Quirk::FractionalCores, task);
            }
            self.tasks[task].cores = (cores.ceil() as u32).max(1);
        }
        if let Some(bytes) = demand.memory.filter(|_| self.options.enforce_memory) {
            if bytes > datasets::MAX_BYTES {
                let help = "mend it, or set `enforce_memory: false`";
                return refusal(self, format!("{bytes:?} bytes of memory"), help);
            } else if bytes < 0.0 {
                self.note(Quirk::NegativeMemory, task);
            }
            self.tasks[task].memory = Bytes(bytes.max(0.0).ceil() as u64);
        }
        Ok(())
    }

    /// Takes run times that are all 0 for missing ones, which is what a benchmark's description means by them.
    pub fn forget_runtimes_if_all_zero(&mut self) {
        if self.tasks.iter().all(|task| task.runtime == Duration::ZERO) {
            self.timed = IdVec::filled(self.tasks.len(), false);
            for &task in &self.idle {
                self.timed[task] = true;
            }
        }
    }

    /// Checks the graph and settles what the file left open.
    pub fn finish(mut self, format: Format) -> Parsed<WorkflowFile> {
        self.complete_runtimes()?;
        let Draft { source, options, mut quirks, files, declared, names, offsets, tasks, .. } = self;
        let parents = Adjacency::from_pairs(tasks.len(), declared.iter().copied());
        drop(declared);
        let mut graph = DagBuilder { task_names: names, ..DagBuilder::default() };
        let datasets = files.settle(options.size_unit, &parents, &mut graph, &mut quirks)?;
        dependencies::reconcile(&parents, &mut graph, &mut quirks);
        drop(parents);
        if format.is_record() {
            quirks.forget(Quirk::ControlDependency);
        }
        let dag = graph.build().map_err(|(task, problem)| source.place(offsets[task] as usize, problem))?;
        Ok(WorkflowFile {
            workflow: Workflow::new(dag, tasks.into_vec(), datasets),
            format,
            warnings: quirks.warnings(source.path),
            missing_runtimes: quirks.count(Quirk::MissingRuntime),
            untimed: self.untimed,
            recorded: self.recorded,
            obstacle: self.obstacle,
            companions: self.companions,
        })
    }

    fn complete_runtimes(&mut self) -> Parsed<()> {
        if self.tasks.is_empty() {
            return Err(Problem::in_file(self.source.path, None, "the workflow has no tasks").into());
        }
        let mut total = Duration::ZERO;
        for task in self.tasks.ids() {
            if !self.timed[task] {
                let default = self.options.default_runtime;
                self.tasks[task].runtime = default.unwrap_or_default();
                self.note(
                    if default.is_some() { Quirk::DefaultRuntime } else { Quirk::MissingRuntime },
                    task,
                );
            }
            total += self.tasks[task].runtime;
            if total == Duration::FOREVER {
                let message = "the runtimes up to here add up to over the limit of 584 years";
                return Err(self.source.problem(self.offsets[task] as usize, message, "check their unit"));
            }
        }
        Ok(())
    }
}
