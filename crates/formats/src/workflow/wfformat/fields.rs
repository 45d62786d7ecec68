//! The values that changed their key, and some their unit, between versions.

use super::json::Json;
use crate::workflow::draft::Demand;
use crate::workflow::source::{Parsed, WorkflowText};

/// A number under the key that it had before 1.4, and under its present one. A file may have both.
#[derive(Default)]
pub(super) struct Renamed {
    legacy: Option<f64>,
    current: Option<f64>,
}

#[inline]
fn read_once(slot: &mut Option<f64>, json: &mut Json, key: &[u8], source: WorkflowText) -> Parsed<()> {
    if slot.is_some() {
        return Err(source.problem(
            json.offset(),
            format!("`{}` is given twice", key.escape_ascii()),
            "keep one",
        ));
    }
    json.number().map(|number| *slot = number)
}

/// Passes over the value of a key that is not read, unless only letter case sets it apart from one that is.
fn skip_other(json: &mut Json, key: &[u8], source: WorkflowText) -> Parsed<()> {
    const READ: [&str; 13] = [
        "parents",
        "children",
        "inputFiles",
        "outputFiles",
        "files",
        "size",
        "sizeInBytes",
        "runtime",
        "runtimeInSeconds",
        "cores",
        "coreCount",
        "memory",
        "memoryInBytes",
    ];
    match READ.iter().find(|&&known| known.as_bytes().eq_ignore_ascii_case(key) && known.as_bytes() != key) {
        Some(known) => Err(source.problem(
            json.offset(),
            format!("WfFormat has no key `{}`", key.escape_ascii()),
            &format!("write `{known}`"),
        )),
        None => json.skip(),
    }
}

/// What a run recorded of one task.
#[derive(Default)]
pub(super) struct Measurements {
    runtime: Renamed,
    cores: Renamed,
    memory: Renamed,
}

impl Measurements {
    /// Takes the value of `key` if it is a measurement, and otherwise skips it.
    #[inline]
    pub fn read(&mut self, json: &mut Json, key: &[u8], source: WorkflowText) -> Parsed<()> {
        let slot = match key {
            b"runtime" => &mut self.runtime.legacy,
            b"runtimeInSeconds" => &mut self.runtime.current,
            b"cores" => &mut self.cores.legacy,
            b"coreCount" => &mut self.cores.current,
            b"memory" => &mut self.memory.legacy,
            b"memoryInBytes" => &mut self.memory.current,
            _ => return skip_other(json, key, source),
        };
        read_once(slot, json, key, source)
    }

    pub fn demand(&self) -> Demand {
        Demand {
            runtime: self.runtime.current.or(self.runtime.legacy),
            cores: self.cores.current.or(self.cores.legacy),
            memory: self.memory.current.or(self.memory.legacy.map(|kilobytes| kilobytes * 1000.0)),
        }
    }
}

impl Renamed {
    /// Takes the value of `key` if it is a file's size, and otherwise skips it.
    #[inline]
    pub fn read_size(&mut self, json: &mut Json, key: &[u8], source: WorkflowText) -> Parsed<()> {
        match key {
            b"size" => read_once(&mut self.legacy, json, key, source),
            b"sizeInBytes" => read_once(&mut self.current, json, key, source),
            _ => skip_other(json, key, source),
        }
    }
}

/// The keys that a file's sizes came under, on which their unit depends.
#[derive(Default)]
pub(super) struct SizeKeys {
    /// Where the first `size` is.
    pub legacy: Option<usize>,
    pub in_bytes: bool,
}

impl SizeKeys {
    /// The size of the file described at `at`.
    #[inline]
    pub fn pick(&mut self, size: &Renamed, at: usize) -> Option<f64> {
        if size.current.is_some() {
            self.in_bytes = true;
        } else if size.legacy.is_some() {
            self.legacy.get_or_insert(at);
        }
        size.current.or(size.legacy)
    }
}
