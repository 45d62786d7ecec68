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
        }
    }
}

/// How often each quirk was met, with its first case.
#[derive(Default)]
pub(super) struct Quirks(BTreeMap<Quirk, (usize, String)>);

impl Quirks {
    pub fn note(&mut self, quirk: Quirk, case: impl FnOnce() -> String) {
        self.0.entry(quirk).or_insert_with(|| (0, case())).0 += 1;
    }

    pub fn count(&self, quirk: Quirk) -> usize {
        self.0.get(&quirk).map_or(0, |(count, _)| *count)
    }

    pub fn warnings(&self, path: &Path) -> Vec<String> {
        let file = path.file_name().unwrap_or(path.as_os_str()).display();
        let warning = |(quirk, (count, case)): (&Quirk, &(usize, String))| {
            let (counted, reading) = quirk.wording();
            let example = if *count == 1 { "" } else { "such as " };
            format!("{file}: {counted}: {count} ({example}`{case}`); {reading}")
        };
        self.0.iter().map(warning).collect()
    }
}
