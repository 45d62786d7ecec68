//! WfFormat, the JSON of WfCommons.
//!
//! Up to 1.4 one list holds the tasks with their files and measurements. From 1.5 a `specification` lists
//! tasks and files, and an `execution` lists measurements. Some files misstate their version, so the keys
//! that are present decide.

mod fields;
mod json;
mod naming;
mod pieces;
mod run;
mod scan;
mod tasks;

use cumulo_model::Problem;

use super::SizeUnit;
use super::draft::Draft;
use super::quirks::Quirk;
use super::source::Parsed;
use json::Json;
pub(super) use pieces::Pieces;
use tasks::Reader;

/// The systems that wrote bytes where the schema said KB. WorkflowHub is the earlier name of WfCommons.
const WROTE_BYTES: [&str; 3] = ["pegasus", "wfcommons", "workflowhub"];

pub(super) fn read(draft: &mut Draft, pieces: Option<&mut Pieces>) -> Parsed<()> {
    let source = draft.source;
    let mut json = Json::new(source, pieces);
    let mut reader = Reader::new(draft);
    let mut system = String::new();
    let mut version = String::new();
    let mut found = false;
    json.object(|json, key| match key {
        _ if json.null() => Ok(()),
        b"schemaVersion" => {
            let at = json.offset();
            version = json.text()?.to_owned();
            if version.split('.').next() == Some("1") {
                return Ok(());
            }
            Err(source.problem(
                at,
                format!("WfFormat {version} is not known"),
                "versions 1.0 to 1.6 are read",
            ))
        }
        b"wms" | b"runtimeSystem" => json.object(|json, key| match key {
            b"name" => json.text().map(|name| system = name.to_lowercase()),
            _ => json.skip(),
        }),
        b"workflow" => {
            found = true;
            read_workflow(json, &mut reader)
        }
        _ => json.skip(),
    })?;
    json.end()?;
    if !found {
        let problem =
            Problem::in_file(source.path, None, "this JSON has no `workflow`, so it is not WfFormat");
        return Err(problem.into());
    }
    let legacy_size = reader.sizes.legacy;
    let size_in_bytes = reader.sizes.in_bytes;
    reader.finish()?;
    draft.forget_runtimes_if_all_zero();
    let wrote_bytes = WROTE_BYTES.iter().any(|name| system.contains(name));
    let in_kilobytes = legacy_size.filter(|_| !matches!(version.as_str(), "1.4" | "1.5" | "1.6"));
    if system.contains("makeflow") {
        draft.files.unit.1 = Some(Quirk::MakeflowSizes);
    } else if let Some(at) = in_kilobytes
        && !wrote_bytes
    {
        if size_in_bytes {
            let message = "some files have a `size`, which is in KB, and others a `sizeInBytes`";
            return Err(source.problem(at, message, "use one of the two throughout"));
        }
        draft.files.unit = (SizeUnit::KILOBYTE, Some(Quirk::KilobyteSizes));
    }
    Ok(())
}

/// Files and measurements refer to tasks, so those that come before the tasks are read after them.
fn read_workflow(json: &mut Json, reader: &mut Reader) -> Parsed<()> {
    let mut execution = None;
    json.object(|json, key| match key {
        _ if json.null() => Ok(()),
        b"jobs" | b"tasks" => reader.recorded_tasks(json),
        b"specification" => {
            let mut files = None;
            json.object(|json, key| match key {
                b"tasks" => reader.specified_tasks(json),
                b"files" if reader.has_tasks() => reader.file_sizes(json),
                b"files" => json.postpone().map(|later| files = Some(later)),
                _ => json.skip(),
            })?;
            files.map_or(Ok(()), |mut json| reader.file_sizes(&mut json))
        }
        b"execution" if reader.has_tasks() => reader.execution(json),
        b"execution" => json.postpone().map(|later| execution = Some(later)),
        _ => reader.whole_run(json, key),
    })?;
    execution.map_or(Ok(()), |mut json| reader.execution(&mut json))
}
