//! What tasks go by up to 1.4: their names, unless those repeat, and then their ids.

use std::borrow::Cow;

use cumulo_model::workflow::TaskId;
use rustc_hash::FxHashSet;

use crate::workflow::draft::{Demand, Draft};
use crate::workflow::quirks::Quirk;
use crate::workflow::roster::Roster;
use crate::workflow::source::Parsed;

/// A task that has been read, apart from its files and dependencies. It has a name, an id or both.
pub(super) struct Entry<'a> {
    pub at: usize,
    pub name: Cow<'a, str>,
    pub id: Option<Cow<'a, str>>,
    pub computes: bool,
    pub demand: Demand,
}

impl Entry<'_> {
    pub fn into_owned(self) -> Entry<'static> {
        Entry {
            name: self.name.into_owned().into(),
            id: self.id.map(|id| id.into_owned().into()),
            at: self.at,
            computes: self.computes,
            demand: self.demand,
        }
    }

    /// Adds the task to the draft, under its id if `by_id` and it has one.
    #[inline]
    pub fn add(&self, by_id: bool, draft: &mut Draft, roster: &mut Roster) -> Parsed<TaskId> {
        let key = self.id.as_ref().filter(|_| by_id).unwrap_or(&self.name);
        let task = draft.add_task(key, self.at)?;
        roster.define(key, self.at, task)?;
        let mut demand = self.demand;
        if !self.computes {
            draft.note(Quirk::OtherTaskType, task);
            draft.idle.push(task);
            demand.runtime.get_or_insert(0.0);
        }
        draft.record(task, demand, self.at).map(|()| task)
    }
}

/// Adds a whole list of tasks. A reference may use a task's name or id, as long as only one task has it.
pub(super) fn add_all(entries: &[Entry], draft: &mut Draft, roster: &mut Roster) -> Parsed<()> {
    let mut names = FxHashSet::default();
    for entry in entries.iter().filter(|entry| !names.insert(&entry.name)) {
        draft.quirks.note(Quirk::RepeatedName, || entry.name.to_string());
    }
    let by_id = names.len() < entries.len();
    let tasks: Vec<_> = entries.iter().map(|entry| entry.add(by_id, draft, roster)).collect::<Parsed<_>>()?;
    let others = entries.iter().map(|entry| if by_id { Some(&entry.name) } else { entry.id.as_ref() });
    roster.add_aliases(others.zip(tasks).filter_map(|(other, task)| Some((other?.as_ref(), task))))
}
