use cumulo_model::units::Duration;

use super::*;

pub(super) const CURRENT: &str = r#"{"schemaVersion": "1.5", "workflow": {
"specification": {"tasks": [
  {"name": "step", "id": "a", "children": ["c"], "inputFiles": ["raw"], "outputFiles": ["mid"]},
  {"name": "step", "id": "b", "parents": [], "outputFiles": ["flag"]},
  {"name": "step", "id": "c", "parents": ["b"], "inputFiles": ["mid", "flag"]}],
 "files": [{"id": "mid", "sizeInBytes": 20}, {"id": "raw", "sizeInBytes": 10}, {"id": "flag", "sizeInBytes": 0},
  {"id": "unused", "sizeInBytes": 1}], "metrics": {"numberOfTasks": 3}},
"execution": {"makespanInSeconds": 1, "executedAt": "12-19-20T21:31:53Z", "machines": [{"cpu": {"speedInMHz": 1200}}],
 "tasks": [{"id": "c", "runtimeInSeconds": 0}, {"id": "a", "runtimeInSeconds": 1.5, "coreCount": 4.0, "memoryInBytes": 7},
  {"id": "b", "runtimeInSeconds": 2e0, "coreCount": null, "command": {"arguments": ["\"x\\", true]}}]}}}"#;

fn legacy(system: &str, tasks: &str) -> String {
    format!(r#"{{"schemaVersion": "1.2", "workflow": {{"jobs": [{tasks}]}}, "wms": {{"name": "{system}"}}}}"#)
}

const SIZED: &str =
    r#"{"name": "a", "runtime": 1, "memory": 3, "files": [{"link": "input", "name": "f", "size": 5}]}"#;

#[test]
fn the_current_layout_goes_by_id_and_unites_parents_with_children() {
    let file = parse(CURRENT);
    assert_eq!(outline(&file), ["a 1.5 () raw=10 > mid=20", "b 2 () > flag=0", "c 0 (a b) mid=20 flag=0 >"]);
    assert_eq!(Vec::from_iter(file.workflow.tasks.iter().map(|task| task.cores)), [4, 1, 1]);
    assert_eq!((file.workflow.datasets.len(), file.warnings.len(), file.format), (3, 0, Format::WfFormat));
}

#[test]
fn the_order_of_keys_and_the_layout_of_the_text_make_no_difference() {
    // `Value` sorts keys, which puts the measurements and the files before the tasks.
    let sorted = format!("{:#}", serde_json::from_str::<serde_json::Value>(CURRENT).unwrap());
    for text in [sorted.replace('\n', "\r\n"), CURRENT.replace("\"raw\"]", r#""r\u0061w"]"#)] {
        assert_eq!(outline(&parse(&text)), outline(&parse(CURRENT)));
    }
}

#[test]
fn the_unit_of_sizes_follows_the_system_unless_it_is_stated() {
    let stated = ReadOptions { size_unit: "KiB".parse().ok(), ..ReadOptions::default() };
    for (system, bytes, warnings) in [
        ("Pegasus", 5, &[][..]),
        ("Makeflow", 5, &["files sized by Makeflow: 1"]),
        ("Nextflow", 5000, &["files sized in KB by this version's schema: 1"]),
    ] {
        let file = parse(&legacy(system, SIZED));
        assert_eq!((file.workflow.datasets[DatasetId(0)].size.0, &counted(&file)[..]), (bytes, warnings));
        let file = parse_with(&legacy(system, SIZED), &stated).unwrap();
        assert_eq!((file.workflow.datasets[DatasetId(0)].size.0, file.warnings.len()), (5120, 0));
    }
    let both = SIZED.replace("\"size\"", "\"sizeInBytes\": 8, \"size\"");
    assert_eq!(outline(&parse(&legacy("Nextflow", &both))), ["a 1 () f=8 >"]);
}

#[test]
fn recorded_memory_counts_unless_it_is_turned_off() {
    let memory = |file: WorkflowFile| file.workflow.tasks[TaskId(0)].memory.0;
    assert_eq!((memory(parse(CURRENT)), memory(parse(&legacy("Pegasus", SIZED)))), (7, 3000));
    let off = ReadOptions { enforce_memory: false, ..ReadOptions::default() };
    assert_eq!(memory(parse_with(CURRENT, &off).unwrap()), 0);
    assert_eq!(memory(parse(&legacy("Pegasus", r#"{"name": "a", "runtime": 1, "memory": -1}"#))), 0);
}

#[test]
fn the_generator_wrote_bytes() {
    for system in ["WfCommons", "WorkflowHub"] {
        assert_eq!(outline(&parse(&legacy(system, SIZED))), ["a 1 () f=5 >"]);
    }
}

#[test]
fn run_times_that_are_all_zero_are_missing() {
    let tasks =
        r#"{"name": "a", "runtime": 0}, {"name": "b", "runtime": 0}, {"name": "t", "type": "transfer"}"#;
    assert_eq!(parse(&legacy("WfCommons", tasks)).missing_runtimes, 2);
    let options =
        ReadOptions { default_runtime: Some(Duration::from_seconds(60.0)), ..ReadOptions::default() };
    let total =
        |tasks: &str| parse_with(&legacy("WfCommons", tasks), &options).unwrap().workflow.total_runtime();
    assert_eq!((total(tasks).seconds(), total(&tasks.replacen('0', "7", 1)).seconds()), (120.0, 7.0));
}

#[test]
fn repeated_names_give_way_to_ids_and_paths_keep_files_apart() {
    let file = parse(&legacy(
        "Nextflow",
        r#"{"name": "qc", "id": "1", "runtime": 1, "files": [{"link": "output", "path": "/x/", "name": "f", "sizeInBytes": 1}]},
           {"name": "qc", "id": 2, "runtime": 1, "files": [{"link": "output", "path": "/y/", "name": "f", "sizeInBytes": 2}]},
           {"name": "sum", "id": "3", "runtime": 1, "files": [{"link": "input", "path": "/y", "name": "f"}]},
           {"name": "end", "id": "4", "runtime": 1, "parents": ["sum", "1"]}"#,
    ));
    assert_eq!(outline(&file), ["1 1 () > /x/f=1", "2 1 () > /y/f=2", "3 1 (2) /y/f=2 >", "4 1 (3 1) >"]);
    assert_eq!(
        counted(&file),
        [
            "tasks that repeat a name: 1",
            "dependencies without data: 2",
            "dependencies that only the files show: 1"
        ]
    );
}

#[test]
fn a_name_comes_before_another_tasks_id_in_the_old_layout() {
    let tasks = r#"{"name": "a", "id": "b"}, {"name": "b", "id": "a"}, {"name": "c", "parents": ["a"]}"#;
    assert_eq!(outline(&parse(&legacy("Pegasus", tasks)))[2], "c 0 (a) >");
}

#[test]
fn the_keys_present_outrank_the_version_and_other_task_types_are_reported() {
    let tasks = r#"{"name": "a", "type": "compute", "runtimeInSeconds": 3, "cores": 1.5, "avgCPU": NaN},
                   {"name": "t", "type": "transfer", "parents": ["a"]}"#;
    let file = parse(&legacy("Pegasus", tasks));
    assert_eq!(outline(&file), ["a 3 () >", "t 0 (a) >"]);
    assert_eq!((file.workflow.tasks[TaskId(0)].cores, file.missing_runtimes), (2, 0));
    assert_eq!(
        counted(&file)[..2],
        ["tasks with a fractional core count: 1", "tasks of a type other than compute: 1"]
    );
}

#[test]
fn a_specification_alone_needs_a_default_runtime() {
    let text = CURRENT.replace("execution", "left-out");
    let problem = parse(&text).runnable(Path::new("w")).unwrap_err().to_string();
    assert!(problem.contains("3 of its 3 tasks") && problem.contains("default_runtime"), "{problem}");
    let options =
        ReadOptions { default_runtime: Some(Duration::from_seconds(7.0)), ..ReadOptions::default() };
    let file = parse_with(&text, &options).unwrap();
    assert_eq!((file.runnable(Path::new("w")), file.workflow.total_runtime().seconds()), (Ok(()), 21.0));
    assert_eq!(parse_with(CURRENT, &options).unwrap(), parse(CURRENT));
}

#[test]
fn faults_are_placed_and_named() {
    for (from, to, place, cause) in [
        (r#"["b"]"#, r#"["bb"]"#, ":5:43", "no task named `bb`; did you mean `b`?"),
        (r#""id": "b", "p"#, r#""id": "a", "p"#, ":4:3", "two tasks `a`: here and on line 3"),
        (r#""parents": []"#, r#""parents": ["c"]"#, ":4:3", "cycle: b -> c -> b"),
        (r#"{"id": "c""#, r#"{"id": "a""#, ":9:48", "a second runtime"),
        (r#"{"id": "c""#, r#"{"id": "z""#, ":9:12", "no task named `z`"),
        (r#""coreCount": 4.0"#, r#""runtimeInSeconds": 4"#, ":9:105", "given twice"),
        ("coreCount", "CoreCount", ":9:98", "no key `CoreCount`"),
        ("inputFiles", "InputFiles", ":3:64", "no key `InputFiles`"),
        ("1.5,", "12,5,", ":9:83", "decimal comma"),
        ("1.5,", "NaN,", ":9:80", "not a finite number"),
        ("1.5,", "\"1,5\",", ":9:80", "commas"),
        ("1.5,", "1e300,", ":9:48", "over the limit"),
        ("4.0", "-4", ":9:48", "-4.0 cores"),
        (": 20", ": 2e19", ":6:12", "size of `mid` is over the limit"),
        ("\"1.5\"", "\"2.0\"", ":1:19", "1.0 to 1.6"),
        ("[\"raw\"]", "[\"raw\",]", ":3:71", "expected a name"),
        ("}]}}}", "}]}}", ":10:104", "the file ends"),
    ] {
        assert!(CURRENT.contains(from), "{from}");
        assert_refused(&CURRENT.replacen(from, to, 1), place, cause);
    }
    let twins = r#"{"name": "a", "id": "1"}, {"name": "a", "id": "2"}, {"name": "b", "parents": ["a"]}"#;
    assert_refused(&legacy("Pegasus", twins), ":1:126", "any of several tasks");
    let mixed = [SIZED, &SIZED.replace("\"a\"", "\"b\"").replace("size", "sizeInBytes")].join(",");
    assert_refused(&legacy("Nextflow", &mixed), ":1:99", "one of the two");
    let ages =
        r#"{"name": "a", "runtime": 8e9}, {"name": "b", "runtime": 8e9}, {"name": "c", "runtime": 8e9}"#;
    assert_refused(&legacy("Pegasus", ages), ":1:110", "add up");
}
