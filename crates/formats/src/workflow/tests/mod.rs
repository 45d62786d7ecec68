mod dax;
mod dot;
mod mangled;
mod nextflow;
mod pieces;
mod slurm;
mod snakemake;
mod wfformat;

use cumulo_model::workflow::{DatasetId, TaskId};

use super::*;

fn parse_with(text: &str, options: &ReadOptions) -> Result<WorkflowFile, Problem> {
    read(Path::new("data/w"), text, options)
}

#[track_caller]
fn parse(text: &str) -> WorkflowFile {
    parse_with(text, &ReadOptions::default()).unwrap()
}

/// Loads `record` from a folder of these files.
fn load_among(files: &[(&str, &str)], record: &str, graph: Option<&str>) -> Result<WorkflowFile, Problem> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let graph = graph.map_or(GraphChoice::Beside, |name| GraphChoice::File(folder.path().join(name)));
    let options = ReadOptions { graph, ..ReadOptions::default() };
    Ok((*load(&folder.path().join(record), &options, &Files::default())?.0).clone())
}

/// Each task as `NAME SECONDS (PARENTS) INPUT=BYTES > OUTPUT=BYTES`.
fn outline(file: &WorkflowFile) -> Vec<String> {
    let Workflow { dag, tasks, datasets, .. } = &file.workflow;
    let line = |task| {
        let listed = |ids: &[_]| -> String {
            ids.iter().map(|&id| format!(" {}={}", &dag.dataset_names()[id], datasets[id].size.0)).collect()
        };
        let parents: Vec<&str> = dag.parents(task).iter().map(|&parent| &dag.task_names()[parent]).collect();
        let name = &dag.task_names()[task];
        let seconds = tasks[task].runtime.seconds();
        format!(
            "{name} {seconds} ({}){} >{}",
            parents.join(" "),
            listed(dag.inputs(task)),
            listed(dag.outputs(task))
        )
    };
    tasks.ids().map(line).collect()
}

/// What each warning counts, and the count.
fn counted(file: &WorkflowFile) -> Vec<&str> {
    file.warnings
        .iter()
        .map(|warning| warning.strip_prefix("w: ").unwrap().split(" (").next().unwrap())
        .collect()
}

#[track_caller]
fn assert_refused(text: &str, place: &str, cause: &str) {
    let message = parse_with(text, &ReadOptions::default()).unwrap_err().to_string();
    assert!(message.starts_with(&format!("data/w{place}: ")) && message.contains(cause), "{message}");
}

#[test]
fn other_files_are_refused() {
    assert_refused(" \n", "", "empty");
    assert_refused("jobs: []", ":1:1", "not a workflow file");
    assert_refused("<html/>", ":1:1", "<adag>");
    assert_refused(r#"{"platform": {}}"#, "", "not WfFormat");
    for text in ["<adag/>", "digraph {}", r#"{"workflow": {}}"#] {
        assert_refused(text, "", "no tasks");
    }
}

#[test]
fn known_formats_that_are_not_read_are_named() {
    for (text, name) in [
        ("x-pegasus: {apiLang: python}\npegasus: '5.0'\njobs: []", "Pegasus workflow in YAML"),
        (r#"{"Event":"SparkListenerLogStart","Spark Version":"3.5.1"}"#, "Spark event log"),
        ("0 1 2890 0 1700000000 389609\n", "pgbench --log"),
        ("JobID    State \n------ ------- \n7    COMPLETED \n", "`sacct` without `-P`"),
        ("7|ada|COMPLETED|00:10:00\n", "`sacct` without its header"),
        ("7      job   COMPLETED   0:0\n", "`sacct` without its header"),
        ("<!DOCTYPE html><title>Nextflow Workflow Report</title>", "page that Nextflow wrote"),
        ("May-01 10:00:00.000 [main] DEBUG nextflow.cli.Launcher - $> nextflow run", "Nextflow's log"),
        (r#"{"timestamp":"2024-05-01 12:00:00.020 UTC","session_id":"66322ec0.1f"}"#, "log of PostgreSQL"),
        ("2024-05-01 12:00:00.020 UTC,ada,shop,31,,66322ec0.1f,1,SELECT\n", "log of PostgreSQL"),
        (nextflow::DOT, "give the trace"),
        (nextflow::MERMAID, "give the trace"),
        (nextflow::CYTOSCAPE, "give the trace"),
    ] {
        assert_refused(text, "", name);
    }
}

#[test]
fn names_have_a_limit() {
    let long = "é".repeat(1001);
    assert_eq!(parse(&format!("digraph {{ {} }}", &long[2..])).workflow.tasks.len(), 1);
    assert_refused(&format!("digraph {{ {long} }}"), ":1:11", "1000 characters");
    assert_refused(
        &format!("<adag><job id='a'>\n<uses file='{long}' link='input'/></job></adag>"),
        ":2:1",
        "1000 characters",
    );
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    for (start, opener) in
        [("{\"x\":", "["), ("", "{\"x\":"), ("<adag>", "<a>"), ("digraph{", "{"), ("digraph{", "a->{")]
    {
        let problem = parse_with(&format!("{start}{}", opener.repeat(200_000)), &ReadOptions::default());
        assert!(problem.unwrap_err().message.contains("limit of 100 levels"), "{opener}");
    }
}

#[test]
fn options_read_the_usual_spellings() {
    for text in ["2 Gflop/s", "2GFLOPS", "2e9 flop/s", "2000 Mflops"] {
        assert_eq!(text.parse::<FlopRate>().unwrap().seconds_for(6e9), 3.0, "{text}");
    }
    for text in ["2", "0 flops", "-1 Gflop/s", "inf flops", "2,5 Gflops", "2 Gflop"] {
        assert!(text.parse::<FlopRate>().is_err(), "{text}");
    }
    let bytes = |text: &str| text.parse::<SizeUnit>().map(SizeUnit::bytes).ok();
    assert_eq!(["B", "bytes", "kB", "KiB"].map(bytes), [1.0, 1.0, 1000.0, 1024.0].map(Some));
    assert_eq!(["kb", "bit", "", "s"].map(bytes), [None; 4]);
}
