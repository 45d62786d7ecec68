//! WfFormat's lists of tasks, files and measurements.

use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{Id, Problem};

use super::fields::{Measurements, Renamed, SizeKeys};
use super::json::Json;
use super::naming::{self, Entry};
use crate::workflow::draft::{Draft, Link};
use crate::workflow::roster::{Label, Roster};
use crate::workflow::source::{MAX_DEPENDENCIES, MAX_TASKS, Parsed, WorkflowText};

/// A member's text, which must outlast the cursor's loan. Its memory serves one object after another.
#[derive(Default)]
struct Kept {
    text: String,
    is_given: bool,
}

impl Kept {
    #[inline]
    fn read(&mut self, json: &mut Json) -> Parsed<()> {
        self.text.clear();
        self.text.push_str(json.text()?);
        self.is_given = true;
        Ok(())
    }

    /// The text, if it has been read since the last call.
    #[inline]
    fn take(&mut self) -> Option<&str> {
        std::mem::take(&mut self.is_given).then_some(&self.text)
    }
}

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
    pub fn specified_tasks(&mut self, json: &mut Json) -> Parsed<()> {
        let mut texts = Default::default();
        json.list(|json| {
            let entry = self.task(json, TaskId::new(self.draft.names().len()), &mut texts)?;
            entry.add(true, self.draft, &mut self.roster).map(drop)
        })
    }

    /// The tasks up to 1.4. What they go by is known only once all have been seen.
    pub fn recorded_tasks(&mut self, json: &mut Json) -> Parsed<()> {
        let first = self.draft.names().len();
        let mut entries = Vec::new();
        let mut texts = Default::default();
        json.list(|json| {
            self.source.limit(json.offset(), entries.len() + 1, MAX_TASKS, "tasks")?;
            entries.push(self.task(json, TaskId::new(first + entries.len()), &mut texts)?.into_owned());
            Ok(())
        })?;
        naming::add_all(&entries, self.draft, &mut self.roster)
    }

    /// The sizes from 1.5 on. A file that no task uses is left out.
    pub fn file_sizes(&mut self, json: &mut Json) -> Parsed<()> {
        let mut likely = DatasetId(0);
        json.list(|json| {
            let at = json.offset();
            let mut file = None;
            let mut size = Renamed::default();
            json.object(|json, key| match key {
                b"id" => json.text().map(|id| file = Some(self.draft.files.find(id, likely))),
                _ => size.read_size(json, key, self.source),
            })?;
            let file = file.ok_or_else(|| self.lacks(at, "file", "id"))?;
            let Some((file, size)) = file.zip(self.sizes.pick(&size, at)) else {
                return Ok(());
            };
            likely = DatasetId(file.0 + 1);
            self.draft.files.give_size(file, size, false, at)
        })
    }

    /// The measurements from 1.5 on.
    pub fn execution(&mut self, json: &mut Json) -> Parsed<()> {
        let mut likely = TaskId(0);
        json.object(|json, key| match key {
            b"tasks" => {
                json.list(|json| self.measured_task(json, likely).map(|task| likely = TaskId(task.0 + 1)))
            }
            _ => self.whole_run(json, key),
        })
    }

    /// A key beside the tasks, which may tell of the whole run.
    pub fn whole_run(&mut self, json: &mut Json, key: &[u8]) -> Parsed<()> {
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

    fn task<'t>(&mut self, json: &mut Json, task: TaskId, texts: &'t mut [Kept; 4]) -> Parsed<Entry<'t>> {
        let at = json.offset();
        let [name, id, file, folder] = texts;
        let mut computes = true;
        let mut measurements = Measurements::default();
        json.object(|json, key| match key {
            _ if json.null() => Ok(()),
            b"name" => name.read(json),
            b"id" => id.read(json),
            b"type" => json.text().map(|text| computes = text.eq_ignore_ascii_case("compute")),
            b"parents" => self.relatives(json, task, |reader| &mut reader.parents),
            b"children" => self.relatives(json, task, |reader| &mut reader.children),
            b"inputFiles" => self.file_names(json, task, Link::Input),
            b"outputFiles" => self.file_names(json, task, Link::Output),
            b"files" => json.list(|json| self.described_file(json, task, file, folder)),
            _ => measurements.read(json, key, self.source),
        })?;
        let id = id.take();
        let name = name.take().or(id).ok_or_else(|| self.lacks(at, "task", "id` or `name"))?;
        Ok(Entry { at, name: name.into(), id: id.map(Into::into), computes, demand: measurements.demand() })
    }

    #[inline]
    fn relatives(
        &mut self,
        json: &mut Json,
        task: TaskId,
        pairs: impl Fn(&mut Self) -> &mut Vec<(TaskId, Label)>,
    ) -> Parsed<()> {
        json.texts(|name, at| {
            let label = self.roster.mention(name, at)?;
            pairs(self).push((task, label));
            self.source.limit(at, pairs(self).len(), MAX_DEPENDENCIES, "dependencies")
        })
    }

    #[inline]
    fn file_names(&mut self, json: &mut Json, task: TaskId, link: Link) -> Parsed<()> {
        json.texts(|name, at| {
            self.draft.check_name(name, at)?;
            self.draft.files.link(task, link, name, None, at)
        })
    }

    /// One of a task's `files`, up to 1.4.
    fn described_file(
        &mut self,
        json: &mut Json,
        task: TaskId,
        name: &mut Kept,
        folder: &mut Kept,
    ) -> Parsed<()> {
        let at = json.offset();
        let mut size = Renamed::default();
        let mut link = Kept::default();
        json.object(|json, key| match key {
            _ if json.null() => Ok(()),
            b"name" => name.read(json),
            b"path" => folder.read(json),
            b"link" => link.read(json),
            _ => size.read_size(json, key, self.source),
        })?;
        let name = name.take().ok_or_else(|| self.lacks(at, "file", "name"))?;
        let folder = folder.take().filter(|folder| !folder.is_empty());
        let path = folder.map(|folder| format!("{}/{name}", folder.strip_suffix('/').unwrap_or(folder)));
        let link = link.take().ok_or_else(|| self.lacks(at, "file", "link"))?;
        self.draft.use_file(task, link, path.as_deref().unwrap_or(name), self.sizes.pick(&size, at), at)
    }

    /// One of an execution's tasks. They tend to be in the specification's order, so `likely` is tried first.
    fn measured_task(&mut self, json: &mut Json, likely: TaskId) -> Parsed<TaskId> {
        let at = json.offset();
        let mut task = None;
        let mut measurements = Measurements::default();
        json.object(|json, key| match key {
            b"id" => {
                let id = json.text()?;
                let is_likely = self.draft.names().is(likely, id);
                task = Some(if is_likely {
                    likely
                } else {
                    self.roster.mention(id, at).and_then(|label| self.roster.task(label))?
                });
                Ok(())
            }
            _ => measurements.read(json, key, self.source),
        })?;
        let task = task.ok_or_else(|| self.lacks(at, "task", "id"))?;
        self.draft.record(task, measurements.demand(), at).map(|()| task)
    }

    fn lacks(&self, at: usize, thing: &str, key: &str) -> Box<Problem> {
        self.source.problem(at, format!("this {thing} has no `{key}`"), "add one")
    }
}
