//! WfFormat's lists of tasks, files and measurements.

use std::borrow::Cow;

use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{Id, Problem};

use super::fields::{Measurements, Renamed, SizeKeys};
use super::json::Json;
use super::naming::{self, Entry};
use crate::workflow::draft::{Draft, Link};
use crate::workflow::roster::{Label, Roster};
use crate::workflow::source::{MAX_DEPENDENCIES, MAX_TASKS, Parsed, WorkflowText};

pub(super) struct Reader<'d, 'a> {
    pub sizes: SizeKeys,
    source: WorkflowText<'a>,
    draft: &'d mut Draft<'a>,
    roster: Roster<'a>,
    parents: Vec<(TaskId, Label)>,
    children: Vec<(TaskId, Label)>,
}

impl<'d, 'a> Reader<'d, 'a> {
    pub fn new(draft: &'d mut Draft<'a>) -> Self {
        let source = draft.source;
        let sizes = SizeKeys::default();
        Reader {
            sizes,
            source,
            draft,
            roster: Roster::new(source),
            // The children join them in the end.
            parents: source.list(32),
            children: source.list(64),
        }
    }

    pub fn has_tasks(&self) -> bool {
        !self.draft.names().is_empty()
    }

    /// The tasks from 1.5 on, which go by their ids.
    pub fn specified_tasks(&mut self, json: &mut Json<'a>) -> Parsed<()> {
        json.list(|json| {
            let entry = self.task(json, TaskId::new(self.draft.names().len()))?;
            entry.add(true, self.draft, &mut self.roster).map(drop)
        })
    }

    /// The tasks up to 1.4. What they go by is known only once all have been seen.
    pub fn recorded_tasks(&mut self, json: &mut Json<'a>) -> Parsed<()> {
        let first = self.draft.names().len();
        let mut entries = Vec::new();
        json.list(|json| {
            self.source.limit(json.offset(), entries.len() + 1, MAX_TASKS, "tasks")?;
            entries.push(self.task(json, TaskId::new(first + entries.len()))?);
            Ok(())
        })?;
        naming::add_all(&entries, self.draft, &mut self.roster)
    }

    /// The sizes from 1.5 on. A file that no task uses is left out.
    pub fn file_sizes(&mut self, json: &mut Json<'a>) -> Parsed<()> {
        let mut likely = DatasetId(0);
        json.list(|json| {
            let at = json.offset();
            let mut id = None;
            let mut size = Renamed::default();
            json.object(|json, key| match key {
                "id" => json.text().map(|text| id = Some(text)),
                _ => size.read_size(json, key, self.source),
            })?;
            let id = id.ok_or_else(|| self.lacks(at, "file", "id"))?;
            let Some((file, size)) = self.draft.files.find(&id, likely).zip(self.sizes.pick(&size, at))
            else {
                return Ok(());
            };
            likely = DatasetId(file.0 + 1);
            self.draft.files.give_size(file, size, false, at)
        })
    }

    /// The measurements from 1.5 on.
    pub fn execution(&mut self, json: &mut Json<'a>) -> Parsed<()> {
        let mut likely = TaskId(0);
        json.object(|json, key| match key {
            "tasks" => {
                json.list(|json| self.measured_task(json, likely).map(|task| likely = TaskId(task.0 + 1)))
            }
            _ => self.whole_run(json, key),
        })
    }

    /// A key beside the tasks, which may tell of the whole run.
    pub fn whole_run(&mut self, json: &mut Json<'a>, key: &str) -> Parsed<()> {
        super::run::read(json, key, &mut self.draft.recorded)
    }

    /// Hands the dependencies to the draft, now that every name is known.
    pub fn finish(self) -> Parsed<()> {
        let declared = &mut self.draft.declared;
        // A list of pairs is collected in place.
        let parents = self.parents.into_iter().map(|(task, parent)| Ok((task, self.roster.task(parent)?)));
        *declared = parents.collect::<Parsed<_>>()?;
        declared.reserve_exact(self.children.len());
        for (task, child) in self.children {
            declared.push((self.roster.task(child)?, task));
        }
        Ok(())
    }

    fn task(&mut self, json: &mut Json<'a>, task: TaskId) -> Parsed<Entry<'a>> {
        let at = json.offset();
        let mut name = None;
        let mut id = None;
        let mut computes = true;
        let mut measurements = Measurements::default();
        json.object(|json, key| match key {
            _ if json.null() => Ok(()),
            "name" => json.text().map(|text| name = Some(text)),
            "id" => json.text().map(|text| id = Some(text)),
            "type" => json.text().map(|text| computes = text.eq_ignore_ascii_case("compute")),
            "parents" => self.relatives(json, task, |reader| &mut reader.parents),
            "children" => self.relatives(json, task, |reader| &mut reader.children),
            "inputFiles" => self.file_names(json, task, Link::Input),
            "outputFiles" => self.file_names(json, task, Link::Output),
            "files" => json.list(|json| self.described_file(json, task)),
            _ => measurements.read(json, key, self.source),
        })?;
        let name = name.or_else(|| id.clone()).ok_or_else(|| self.lacks(at, "task", "id` or `name"))?;
        Ok(Entry { at, name, id, computes, demand: measurements.demand() })
    }

    #[inline]
    fn relatives(
        &mut self,
        json: &mut Json<'a>,
        task: TaskId,
        pairs: impl Fn(&mut Self) -> &mut Vec<(TaskId, Label)>,
    ) -> Parsed<()> {
        json.list(|json| {
            let at = json.offset();
            let label = self.roster.mention(&json.text()?, at)?;
            pairs(self).push((task, label));
            self.source.limit(at, pairs(self).len(), MAX_DEPENDENCIES, "dependencies")
        })
    }

    #[inline]
    fn file_names(&mut self, json: &mut Json<'a>, task: TaskId, link: Link) -> Parsed<()> {
        json.list(|json| {
            let at = json.offset();
            let name = json.text()?;
            self.draft.check_name(&name, at)?;
            self.draft.files.link(task, link, &name, None, at)
        })
    }

    /// One of a task's `files`, up to 1.4.
    fn described_file(&mut self, json: &mut Json<'a>, task: TaskId) -> Parsed<()> {
        let at = json.offset();
        let mut size = Renamed::default();
        let mut name = None;
        let mut folder = Cow::Borrowed("");
        let mut link = None;
        json.object(|json, key| match key {
            _ if json.null() => Ok(()),
            "name" => json.text().map(|text| name = Some(text)),
            "path" => json.text().map(|text| folder = text),
            "link" => json.text().map(|text| link = Some(text)),
            _ => size.read_size(json, key, self.source),
        })?;
        let mut name = name.ok_or_else(|| self.lacks(at, "file", "name"))?;
        if !folder.is_empty() {
            name = format!("{}/{name}", folder.strip_suffix('/').unwrap_or(&folder)).into();
        }
        let link = link.ok_or_else(|| self.lacks(at, "file", "link"))?;
        self.draft.use_file(task, &link, &name, self.sizes.pick(&size, at), at)
    }

    /// One of an execution's tasks. They tend to be in the specification's order, so `likely` is tried first.
    fn measured_task(&mut self, json: &mut Json<'a>, likely: TaskId) -> Parsed<TaskId> {
        let at = json.offset();
        let mut id = None;
        let mut measurements = Measurements::default();
        json.object(|json, key| match key {
            "id" => json.text().map(|text| id = Some(text)),
            _ => measurements.read(json, key, self.source),
        })?;
        let id = id.ok_or_else(|| self.lacks(at, "task", "id"))?;
        let task = if self.draft.names().is(likely, &id) {
            likely
        } else {
            let label = self.roster.mention(&id, at)?;
            self.roster.task(label)?
        };
        self.draft.record(task, measurements.demand(), at).map(|()| task)
    }

    fn lacks(&self, at: usize, thing: &str, key: &str) -> Box<Problem> {
        self.source.problem(at, format!("this {thing} has no `{key}`"), "add one")
    }
}
