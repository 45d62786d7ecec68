//! The names by which a file refers to its tasks, often before it has described them.

use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Interner, Position, Problem, define_id};

use super::source::{MAX_TASKS, Parsed, WorkflowText};

define_id! {
    /// A name that should turn out to be a task's.
    pub(super) struct Label;
}

pub(super) struct Roster<'a> {
    source: WorkflowText<'a>,
    labels: Interner<Label>,
    tasks: IdVec<Label, Option<TaskId>>,
    /// Where each label was defined, or else first met.
    offsets: IdVec<Label, u32>,
}

impl<'a> Roster<'a> {
    pub fn new(source: WorkflowText<'a>) -> Roster<'a> {
        Roster { source, labels: Interner::default(), tasks: IdVec::default(), offsets: IdVec::default() }
    }

    /// The label of `name`, which stands at `at`.
    #[inline(always)]
    pub fn mention(&mut self, name: &str, at: usize) -> Parsed<Label> {
        let (label, new) = self.labels.intern(name);
        if new {
            self.enrol(at)?;
        }
        Ok(label)
    }

    #[inline(never)]
    fn enrol(&mut self, at: usize) -> Parsed<()> {
        self.tasks.push(None);
        self.offsets.push(at as u32);
        // A task may go by both a name and an id.
        self.source.limit(at, self.tasks.len() / 2, MAX_TASKS, "tasks")
    }

    /// Gives `name` to `task`, and fails if another task has it.
    #[inline]
    pub fn define(&mut self, name: &str, at: usize, task: TaskId) -> Parsed<()> {
        let label = self.mention(name, at)?;
        let first = std::mem::replace(&mut self.offsets[label], at as u32);
        if self.tasks[label].replace(task).is_none() {
            return Ok(());
        }
        Err(self.source.with_text(|source| {
            let line = Position::of_offset(source.text, first as usize).line;
            let message = format!("there are two tasks `{name}`: here and on line {line}");
            source.problem(at, message, "give each task an id of its own")
        }))
    }

    /// Lets second names stand for their tasks, where the file uses them and they are no task's own.
    pub fn add_aliases<'n>(&mut self, aliases: impl Iterator<Item = (&'n str, TaskId)>) -> Parsed<()> {
        let used = aliases.filter_map(|(name, task)| Some((self.labels.find(name)?, task)));
        let needed: Vec<_> = used.filter(|&(label, _)| self.tasks[label].is_none()).collect();
        for (label, task) in needed {
            if self.tasks[label].replace(task).is_some() {
                let message = format!("`{}` could be any of several tasks", &self.labels.names()[label]);
                let help = "refer to the task by an id of its own";
                return Err(self.source.problem(self.offsets[label] as usize, message, help));
            }
        }
        Ok(())
    }

    /// The task behind a label, once all tasks are known.
    #[inline]
    pub fn task(&self, label: Label) -> Parsed<TaskId> {
        self.tasks[label].ok_or_else(|| self.unknown(label))
    }

    #[cold]
    fn unknown(&self, label: Label) -> Box<Problem> {
        let names = self.labels.names();
        let known = self.tasks.entries().filter(|(_, task)| task.is_some()).map(|(label, _)| &names[label]);
        self.source.place(self.offsets[label] as usize, Problem::unknown("task", &names[label], known))
    }
}
