//! DAX, the XML of Pegasus, in versions 2.1 and 3.x.

mod profiles;

use std::borrow::Cow;

use cumulo_model::Problem;
use cumulo_model::workflow::{DatasetId, TaskId};
use quick_xml::events::{BytesStart, Event};

use super::draft::Draft;
use super::quirks::Quirk;
use super::roster::{Label, Roster};
use super::source::{DEEPEST, MAX_DEPENDENCIES, MAX_FILES, Parsed, WorkflowText};
use profiles::{Executables, Profile, Profiles, Transformation};

/// The elements that are read, the commonest first.
const ELEMENTS: [&str; 12] = [
    "uses",
    "parent",
    "child",
    "job",
    "profile",
    "metadata",
    "file",
    "executable",
    "pfn",
    "dax",
    "dag",
    "adag",
];

/// The one of `known` that `written` is in any letter case, or else nothing.
fn among(known: &[&'static str], written: &[u8]) -> &'static str {
    known.iter().copied().find(|name| name.as_bytes().eq_ignore_ascii_case(written)).unwrap_or_default()
}

/// An element that is open, with what is known of it so far.
enum Open {
    Workflow,
    Job {
        task: TaskId,
        own: Profiles,
        /// Those of its executable.
        shared: Profiles,
    },
    Executable(Transformation, Profiles),
    /// Where an executable is installed.
    Location,
    Child(Label),
    /// A file that a job uses, or one of the catalogue's.
    File {
        name: String,
        user: Option<(TaskId, String)>,
        size: Option<f64>,
    },
    /// A profile of a job or an executable, with its text so far.
    Profile(Profile, String),
    /// The metadata `size` of a file, with its text so far.
    Size(String),
    Other,
}

struct Reader<'d, 'a> {
    source: WorkflowText<'a>,
    draft: &'d mut Draft<'a>,
    roster: Roster<'a>,
    /// A child and its parent.
    edges: Vec<(Label, Label)>,
    /// The sizes in the catalogue, which comes before the jobs, and where each is.
    catalogue: Vec<(String, f64, usize)>,
    executables: Executables,
    open: Vec<(Open, usize)>,
}

pub(super) fn read(draft: &mut Draft) -> Parsed<()> {
    let source = draft.source;
    let roster = Roster::new(source);
    let mut reader = Reader {
        source,
        draft,
        roster,
        edges: Vec::new(),
        catalogue: Vec::new(),
        executables: Executables::default(),
        open: Vec::new(),
    };
    let mut xml = quick_xml::Reader::from_str(source.text);
    loop {
        let at = xml.buffer_position() as usize;
        match xml.read_event().map_err(|error| malformed(source, xml.error_position() as usize, error))? {
            Event::Start(tag) => reader.start(&tag, at)?,
            Event::Empty(tag) => reader.start(&tag, at).and_then(|()| reader.end())?,
            Event::End(_) => reader.end()?,
            Event::Text(text) => reader.text(&text),
            Event::CData(text) => reader.text(&text),
            Event::GeneralRef(_) => reader.text(b"&"),
            Event::Eof if reader.open.is_empty() => return reader.finish(),
            Event::Eof => return Err(source.expected(source.text.len(), "a closing tag")),
            _ => {}
        }
    }
}

fn malformed(source: WorkflowText, at: usize, error: impl std::fmt::Display) -> Box<Problem> {
    source.place(at, Problem::new(format!("this is not well-formed XML: {error}")))
}

impl Reader<'_, '_> {
    fn start(&mut self, tag: &BytesStart, at: usize) -> Parsed<()> {
        if self.open.len() == DEEPEST {
            return Err(self.source.too_deep(at));
        }
        let name = among(&ELEMENTS, tag.local_name().as_ref());
        let element = match (self.open.last().map(|(outer, _)| outer), name) {
            (None, "adag") if self.draft.names().is_empty() => Open::Workflow,
            (None, _) => return Err(self.source.expected(at, "the one `<adag>` element of a DAX file")),
            (Some(Open::Workflow), "job" | "dax" | "dag") => self.job(tag, at)?,
            (Some(Open::Workflow), "child") => Open::Child(self.reference(tag, at)?),
            (Some(&Open::Child(child)), "parent") => {
                let parent = self.reference(tag, at)?;
                self.edges.push((child, parent));
                self.source.limit(at, self.edges.len(), MAX_DEPENDENCIES, "dependencies")?;
                Open::Other
            }
            (Some(Open::Workflow), "file") => self.file(tag, None, at)?,
            (Some(&Open::Job { task, .. }), "uses") => self.file(tag, Some(task), at)?,
            (Some(Open::Workflow), "executable") => {
                Open::Executable(self.transformation(tag, at)?, Profiles::default())
            }
            (Some(Open::Executable(..)), "pfn") => Open::Location,
            (Some(Open::Job { .. } | Open::Executable(..) | Open::Location), "profile" | "metadata") => {
                self.profile(tag, at)?
            }
            (Some(Open::File { .. }), "profile" | "metadata") => {
                match self.attributes(tag, ["namespace", "key"], at)? {
                    [None, Some(key)] if key == "size" => Open::Size(String::new()),
                    _ => Open::Other,
                }
            }
            (_, "job" | "child" | "parent") | (Some(Open::Workflow), "uses") => {
                let help =
                    "put `<job>` and `<child>` in `<adag>`, `<uses>` in a job and `<parent>` in a child";
                return Err(self.source.problem(at, format!("`<{name}>` does not belong here"), help));
            }
            _ => Open::Other,
        };
        self.open.push((element, at));
        Ok(())
    }

    fn text(&mut self, more: &[u8]) {
        if let Some((Open::Profile(_, text) | Open::Size(text), _)) = self.open.last_mut() {
            text.push_str(&String::from_utf8_lossy(more));
        }
    }

    fn end(&mut self) -> Parsed<()> {
        match self.open.pop() {
            Some((Open::Job { task, own, shared }, at)) => {
                if own.disagree(shared) {
                    self.draft.note(Quirk::ProfileConflict, task);
                }
                self.draft.record(task, shared.or(own).demand(), at)?;
            }
            Some((Open::Executable(transformation, profiles), at)) if profiles != Profiles::default() => {
                if !self.draft.names().is_empty() {
                    return Err(self.source.problem(
                        at,
                        "this executable comes after a job",
                        "move it above the jobs",
                    ));
                } else if !self.executables.add(transformation, profiles) {
                    let message = "this executable is listed twice, with profiles that disagree";
                    return Err(self.source.problem(at, message, "keep the entry of the site to simulate"));
                }
            }
            Some((Open::File { name, user: Some((task, link)), size }, at)) => {
                self.draft.use_file(task, &link, &name, size, at)?;
            }
            Some((Open::File { name, user: None, size: Some(size) }, at)) => {
                self.catalogue.push((name, size, at));
                self.source.limit(at, self.catalogue.len(), MAX_FILES, "files")?;
            }
            Some((Open::Profile(profile, text), at)) => {
                let owner = self.open.iter_mut().rfind(|(outer, _)| !matches!(outer, Open::Location));
                if let Some((Open::Job { own: profiles, .. } | Open::Executable(_, profiles), _)) = owner {
                    profiles.give(profile, profile.value(self.source, at, &text)?);
                }
            }
            Some((Open::Size(text), at)) => {
                if let Some((Open::File { size: size @ None, .. }, _)) = self.open.last_mut() {
                    *size = Some(self.source.number(at, &text)?);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self) -> Parsed<()> {
        for (name, size, at) in self.catalogue {
            if let Some(file) = self.draft.files.find(&name, DatasetId(0)) {
                self.draft.files.give_size(file, size, false, at)?;
            }
        }
        let edge = |(child, parent)| Ok((self.roster.task(child)?, self.roster.task(parent)?));
        self.draft.declared = self.edges.into_iter().map(edge).collect::<Parsed<_>>()?;
        Ok(())
    }

    fn job(&mut self, tag: &BytesStart, at: usize) -> Parsed<Open> {
        let [id, runtime, cores] = self.attributes(tag, ["id", "runtime", "cores"], at)?;
        let id = self.required(id, "id", at)?;
        let task = self.draft.add_task(&id, at)?;
        self.roster.define(&id, at, task)?;
        if !tag.local_name().as_ref().eq_ignore_ascii_case(b"job") {
            self.draft.note(Quirk::OtherTaskType, task);
        }
        let mut own = Profiles::default();
        for (profile, text) in [(Profile::Runtime, runtime), (Profile::Cores, cores)] {
            if let Some(value) = self.number(text, at)? {
                own.give(profile, value);
            }
        }
        let mut shared = Profiles::default();
        if !self.executables.is_empty() {
            shared = self.executables.of(&self.transformation(tag, at)?);
        }
        Ok(Open::Job { task, own, shared })
    }

    fn transformation(&self, tag: &BytesStart, at: usize) -> Parsed<Transformation> {
        let [namespace, name, version] = self.attributes(tag, ["namespace", "name", "version"], at)?;
        Ok(Transformation {
            namespace: namespace.unwrap_or_default().into_owned(),
            name: name.unwrap_or_default().into_owned(),
            // The schema's default.
            version: version.map_or("1.0".to_owned(), Cow::into_owned),
        })
    }

    fn reference(&mut self, tag: &BytesStart, at: usize) -> Parsed<Label> {
        let [name] = self.attributes(tag, ["ref"], at)?;
        self.roster.mention(&self.required(name, "ref", at)?, at)
    }

    fn file(&self, tag: &BytesStart, user: Option<TaskId>, at: usize) -> Parsed<Open> {
        let [file, name, link, size] = self.attributes(tag, ["file", "name", "link", "size"], at)?;
        Ok(Open::File {
            name: self.required(file.or(name), "file` or `name", at)?.into_owned(),
            user: user.map(|task| (task, link.as_deref().unwrap_or("none").to_owned())),
            size: self.number(size, at)?,
        })
    }

    fn profile(&self, tag: &BytesStart, at: usize) -> Parsed<Open> {
        let [Some(namespace), Some(key)] = self.attributes(tag, ["namespace", "key"], at)? else {
            return Ok(Open::Other);
        };
        Ok(match Profile::named(&namespace, &key) {
            Some(profile) if self.draft.options.enforce_memory || !profile.is_memory() => {
                Open::Profile(profile, String::new())
            }
            _ => Open::Other,
        })
    }

    fn attributes<'t, const N: usize>(
        &self,
        tag: &'t BytesStart,
        keys: [&str; N],
        at: usize,
    ) -> Parsed<[Option<Cow<'t, str>>; N]> {
        let mut values = [const { None }; N];
        // The library's own check for repeats is quadratic in the number of attributes.
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| malformed(self.source, at, error))?;
            let wanted = |key: &&str| attribute.key.as_ref().eq_ignore_ascii_case(key.as_bytes());
            let Some(slot) = keys.iter().position(wanted) else { continue };
            let value = attribute.unescape_value().map_err(|error| malformed(self.source, at, error))?;
            if values[slot].replace(value).is_some() {
                return Err(self.source.problem(at, format!("`{}` is given twice", keys[slot]), "keep one"));
            }
        }
        Ok(values)
    }

    fn required<'t>(&self, value: Option<Cow<'t, str>>, key: &str, at: usize) -> Parsed<Cow<'t, str>> {
        value.ok_or_else(|| self.source.problem(at, format!("this element has no `{key}`"), "add one"))
    }

    fn number(&self, value: Option<Cow<str>>, at: usize) -> Parsed<Option<f64>> {
        value.map(|text| self.source.number(at, &text)).transpose()
    }
}
