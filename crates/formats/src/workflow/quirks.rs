//! The repairs that reading a file took, counted so that each kind makes one warning.

use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quirk {
    MissingRuntime,
    DefaultRuntime,
    NodeWithoutWork,
    NegativeRuntime,
    NegativeMemory,
    FractionalCores,
    ProfileConflict,
    OtherTaskType,
    RepeatedName,
    MakeflowSizes,
    KilobyteSizes,
    MissingSize,
    NegativeSize,
    SizeConflict,
    SeveralWriters,
    UpdatedInPlace,
    UnlinkedFile,
    ControlDependency,
    UndeclaredDependency,
    LineAboveHeader,
    LineAboveGraph,
    SeparatorInCell,
    RepeatedTaskId,
    FailedAttempt,
    UnfinishedAttempt,
    CachedTask,
    GuessedCores,
    UntimedTask,
    ProcessNotInGraph,
    JobStep,
    UnstartedJob,
    RepeatedJob,
    RunningJob,
    JobWithGpus,
    JobOnSeveralNodes,
    JobWithoutCores,
    JobWithoutSubmit,
    JobWithoutBenchmark,
    StrayBenchmark,
    OtherFile,
}

impl Quirk {
    /// What is counted, and what was made of it.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Quirk::MissingRuntime => ("tasks without a runtime", "simulating them needs a `default_runtime`"),
            Quirk::DefaultRuntime => ("tasks without a runtime", "they take the `default_runtime`"),
            Quirk::NodeWithoutWork => ("nodes without a size", "they take no time"),
            Quirk::NegativeRuntime => ("tasks with a negative runtime", "it is read as 0"),
            Quirk::NegativeMemory => ("tasks with negative memory", "it is read as 0"),
            Quirk::ProfileConflict => (
                "jobs whose profiles disagree with their executable's",
                "the executable's count, as in Pegasus",
            ),
            Quirk::FractionalCores => ("tasks with a fractional core count", "it is rounded up"),
            Quirk::OtherTaskType => {
                ("tasks of a type other than compute", "they run like the rest, and move only their files")
            }
            Quirk::RepeatedName => ("tasks that repeat a name", "all tasks go by their `id`"),
            Quirk::MakeflowSizes => (
                "files sized by Makeflow",
                "sizes are read as bytes, but Makeflow may have written KB: state a `size_unit` to settle it",
            ),
            Quirk::KilobyteSizes => (
                "files sized in KB by this version's schema",
                "some systems wrote bytes instead: state a `size_unit` to settle it",
            ),
            Quirk::MissingSize => ("files without a size", "they count as empty"),
            Quirk::NegativeSize => ("files with a negative size", "it is read as 0"),
            Quirk::SizeConflict => {
                ("files with conflicting sizes", "the writer's size is used, or else the first one given")
            }
            Quirk::SeveralWriters => (
                "files with several writers",
                "each writer makes a dataset of its own, and a reader takes those of its parents",
            ),
            Quirk::UpdatedInPlace => {
                ("files that one task both reads and writes", "what it writes is a new dataset")
            }
            Quirk::UnlinkedFile => ("uses of a file as neither input nor output", "they are left out"),
            Quirk::ControlDependency => ("dependencies without data", "they only order their tasks"),
            Quirk::UndeclaredDependency => ("dependencies that only the files show", "they are added"),
            Quirk::LineAboveHeader => ("lines above the header", "they are left out"),
            Quirk::LineAboveGraph => ("lines above the graph", "they are left out"),
            Quirk::SeparatorInCell => (
                "rows with more cells than the header",
                "a name or other free text is taken to hold the separator",
            ),
            Quirk::RepeatedTaskId => (
                "rows that repeat a `task_id`",
                "all count as work of one run: if traces were joined, give only the last, which has the cached tasks too",
            ),
            Quirk::FailedAttempt => ("attempts that failed or were aborted", "they are left out"),
            Quirk::UnfinishedAttempt => ("tasks that had not ended", "they are left out"),
            Quirk::CachedTask => {
                ("cached tasks", "they take their earlier run's time, which the recorded makespan leaves out")
            }
            Quirk::GuessedCores => (
                "tasks without `cpus`",
                "each takes the cores that its `%cpu` shows, and at least 1: add `cpus` to `trace.fields`",
            ),
            Quirk::UntimedTask => {
                ("tasks without `submit` and `duration`", "only their `task_id` and tag tell their parents")
            }
            Quirk::ProcessNotInGraph => ("tasks whose process is not in the graph", "they have no parents"),
            Quirk::JobStep => ("job steps", "they are left out, since their job's row has their time"),
            Quirk::UnstartedJob => ("jobs that never started", "they are left out"),
            Quirk::RepeatedJob => ("rows that repeat a job and its start", "the last one counts"),
            Quirk::RunningJob => ("jobs that were still running", "they count as far as they got"),
            Quirk::JobWithGpus => ("jobs with GPUs", "only their cores are simulated and priced"),
            Quirk::JobOnSeveralNodes => {
                ("jobs on several nodes", "each is a task a node, and those need not run at the same time")
            }
            Quirk::JobWithoutCores => ("jobs without a count of cores", "each takes 1"),
            Quirk::JobWithoutSubmit => {
                ("jobs without `Submit`", "they are released at their `Start`, or else at 0")
            }
            Quirk::JobWithoutBenchmark => ("jobs without a benchmark", "they take no time"),
            Quirk::StrayBenchmark => ("benchmarks that no job of the graph takes", "they are left out"),
            Quirk::OtherFile => ("files that are no benchmark", "they are left out"),
        }
    }
}

/// How often each quirk was met, with its first case.
#[derive(Default)]
pub(super) struct Quirks {
    met: BTreeMap<Quirk, (usize, String)>,
    details: BTreeMap<Quirk, String>,
    remarks: Vec<String>,
}

impl Quirks {
    pub fn note(&mut self, quirk: Quirk, case: impl FnOnce() -> String) {
        self.met.entry(quirk).or_insert_with(|| (0, case())).0 += 1;
    }

    /// Ends the quirk's warning, if there is one, with these words.
    pub fn add_detail(&mut self, quirk: Quirk, words: String) {
        self.details.insert(quirk, words);
    }

    /// A warning on the whole file.
    pub fn remark(&mut self, words: String) {
        self.remarks.push(words);
    }

    pub fn forget(&mut self, quirk: Quirk) {
        self.met.remove(&quirk);
    }

    pub fn count(&self, quirk: Quirk) -> usize {
        self.met.get(&quirk).map_or(0, |(count, _)| *count)
    }

    pub fn warnings(&self, path: &Path) -> Vec<String> {
        let file = path.file_name().unwrap_or(path.as_os_str()).display();
        let warning = |(quirk, (count, case)): (&Quirk, &(usize, String))| {
            let (counted, reading) = quirk.wording();
            let example = if *count == 1 { "" } else { "such as " };
            let detail = self.details.get(quirk).map_or("", String::as_str);
            format!("{file}: {counted}: {count} ({example}`{case}`); {reading}{detail}")
        };
        self.met
            .iter()
            .map(warning)
            .chain(self.remarks.iter().map(|words| format!("{file}: {words}")))
            .collect()
    }
}
