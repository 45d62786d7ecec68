use cumulo_model::units::Duration;

use super::*;

/// `ALIGN (a)` fails once, and `ALIGN (b)` ends only after `SORT (a)` was submitted.
pub(super) const TRACE: &str = "\
task_id\tname\tstatus\tsubmit\tduration\trealtime\t%cpu\tpeak_rss
1\tM:INDEX\tCOMPLETED\t2025-03-02 10:00:00.000\t10s\t219ms\t40.0%\t1.5 KB
2\tM:ALIGN (a)\tFAILED\t2025-03-02 10:00:10.000\t5s\t4s\t-\t-
4\tM:ALIGN (a)\tCOMPLETED\t2025-03-02 10:00:16.000\t1m 4s\t1m\t250.0%\t2 GB
5\tM:SORT (a)\tCOMPLETED\t2025-03-02 10:01:19.600\t9s\t8.5s\t149.9%\t0
3\tM:ALIGN (b)\tCOMPLETED\t2025-03-02 10:00:10.000\t1h 2m 3s\t1h 2m\t99.0%\t-
6\tM:SORT (b)\tCOMPLETED\t2025-03-02 11:02:14.000\t3s\t2s\t-\t-
7\tREPORT\tCOMPLETED\t2025-03-02 11:02:17.000\t1s\t1s\t-\t-
";

pub(super) const DOT: &str = r#"digraph "dag" {
p0 [shape=point,label="",xlabel="Channel.from"];
p1 [label="M:INDEX"]; p2 [label="M:ALIGN"]; p3 [label="M:SORT"]; p5 [label="REPORT"];
p4 [shape=circle,label="",xlabel="collect"];
p0 -> p1 [label="genome"]; p1 -> p2; p2 -> p3; p3 -> p4; p4 -> p5;
}"#;

pub(super) const MERMAID: &str = r#"<html><body><pre class="mermaid">
%%{ init: {} }%%
flowchart TB
    subgraph " "
    v0["REPORT"]
    end
    subgraph "M [M]"
    v1(["INDEX"])
    v2([ALIGN])
    v3(["SORT"])
    end
    v4([collect])
    v5(["REPORT"])
    v0 -->|genome| v1
    v1 --> v2
    v2 --> v3
    v3 --> v4
    v4 --> v5
</pre></body></html>"#;

const OLD_MERMAID: &str = "flowchart TD
    p0((Channel.from))
    p1[M:INDEX]
    p2[M:ALIGN]
    p3[M:SORT]
    p4([gather])
    p5[REPORT]
    p0 -->|genome| p1 --> p2
    p2 --> p3
    p3 --> p4
    p4 --> p5";

pub(super) const CYTOSCAPE: &str = "<!DOCTYPE html><script src='cytoscape.min.js'></script><script>
{ data: { id: 'p1', label: 'M:INDEX'}, classes: 'PROCESS' },
{ data: { id: 'p2', label: 'M:ALIGN'}, classes: 'PROCESS' },
{ data: { id: 'p3', label: 'M:SORT'}, classes: 'PROCESS' },
{ data: { id: 'p4', label: 'collect'}, classes: 'OPERATOR' },
{ data: { id: 'p5', label: 'REPORT'}, classes: 'PROCESS' },
{ data: { source: 'p1', target: 'p2', label: 'index' } },
{ data: { source: 'p2', target: 'p3'} },
{ data: { source: 'p3', target: 'p4'} },
{ data: { source: 'p4', target: 'p5'} },
</script>";

const TASKS: [&str; 6] = [
    "M:INDEX 0.219 () >",
    "M:ALIGN (a) 60 (M:INDEX) >",
    "M:ALIGN (b) 3720 (M:INDEX) >",
    "M:SORT (a) 8.5 (M:ALIGN (a)) >",
    "M:SORT (b) 2 (M:ALIGN (b)) >",
    "REPORT 1 (M:SORT (a) M:SORT (b)) >",
];

fn joined(trace: &str, graph: &str) -> WorkflowFile {
    load_among(&[("w", trace), ("g", graph)], "w", Some("g")).unwrap()
}

#[test]
fn every_kind_of_graph_gives_each_sample_its_own_chain() {
    for graph in [DOT, MERMAID, OLD_MERMAID, CYTOSCAPE] {
        assert_eq!(outline(&joined(TRACE, graph)), TASKS, "{graph}");
    }
}

#[test]
fn demands_and_what_is_left_out() {
    let file = joined(TRACE, DOT);
    let demands = file.workflow.tasks.iter().map(|task| (task.cores, task.memory.0));
    assert_eq!(Vec::from_iter(demands)[..4], [(1, 1536), (3, 1 << 31), (1, 0), (1, 0)]);
    assert_eq!(file.recorded.makespan, Some(Duration::from_seconds(3738.0)));
    assert_eq!(counted(&file)[..2], ["attempts that failed or were aborted: 1", "tasks without `cpus`: 6"]);
    assert!(file.warnings[0].ends_with("their 4 s of run time"), "{}", file.warnings[0]);
}

#[test]
fn other_ways_to_save_a_trace_read_alike() {
    let quoted: String = TRACE.lines().map(|line| format!("\"{}\"\n", line.replace('\t', "\",\""))).collect();
    let commas = TRACE.replace("8.5s", "8,5s").replace("1.5 KB", "1,5 KB");
    for trace in [TRACE.replace('\t', ";"), TRACE.replace('\n', "\r\n\r\n"), quoted, commas] {
        assert_eq!(joined(&trace, DOT).workflow, joined(TRACE, DOT).workflow, "{trace}");
    }
}

#[test]
fn raw_numbers_are_milliseconds_and_bytes_and_a_tag_may_hold_the_separator() {
    let file = parse(
        "task_id,name,status,submit,duration,realtime,cpus,%cpu,memory,peak_rss\n\
         1,A (x,\"y),COMPLETED,1700000000000,2500,1500,4,95.0,4096,100\n",
    );
    assert_eq!(outline(&file), ["A (x,\"y) 1.5 () >"]);
    assert_eq!((file.workflow.tasks[TaskId(0)].cores, file.workflow.tasks[TaskId(0)].memory.0), (4, 4096));
    assert_eq!(file.recorded.makespan, Some(Duration::from_seconds(2.5)));
}

#[test]
fn without_tags_a_task_waits_for_those_that_had_ended() {
    let untagged = TRACE.replace("(a)", "(1)").replace("(b)", "(2)");
    let tasks = outline(&joined(&untagged, DOT));
    assert_eq!(tasks[3..5], ["M:SORT (1) 8.5 (M:ALIGN (1)) >", "M:SORT (2) 2 (M:ALIGN (1) M:ALIGN (2)) >"]);
    // A duration of `1m 4s` may be 63.5 s, and no less.
    let sooner = untagged.replace("10:01:19.600", "10:01:19.400");
    assert_eq!(outline(&joined(&sooner, DOT))[3], "M:SORT (1) 8.5 () >");
}

#[test]
fn a_cached_task_is_a_parent_whatever_its_times_and_no_part_of_the_makespan() {
    let file = joined(&TRACE.replace("COMPLETED\t2025-03-02 10:00:00", "CACHED\t2026-01-01 00:00:00"), DOT);
    assert_eq!(outline(&file), TASKS);
    assert_eq!(
        (file.recorded.makespan, file.recorded.cached_tasks),
        (Some(Duration::from_seconds(3728.0)), 1)
    );
}

#[test]
fn operators_that_mermaid_merges_make_no_process_feed_itself() {
    let graph = "flowchart TB\nv1([A])\nv2(( ))\nv3([B])\nv1 --> v2\nv2 --> v3\nv3 --> v2";
    let trace = "task_id,name,status,realtime\n1,A,COMPLETED,1s\n2,B,COMPLETED,1s\n3,B,COMPLETED,1s\n4,C,COMPLETED,1s";
    let file = joined(trace, graph);
    assert_eq!(outline(&file), ["A 1 () >", "B#2 1 (A) >", "B#3 1 (A) >", "C 1 () >"]);
    assert!(counted(&file).contains(&"tasks whose process is not in the graph: 1"));
}

#[test]
fn the_graph_beside_a_trace_has_its_date_and_its_processes() {
    let obstacle = |others: &[(&str, &str)]| {
        let files = [&[("trace_2025-03-02.txt", TRACE)], others].concat();
        load_among(&files, files[0].0, None)
            .unwrap()
            .obstacle
            .map_or(String::new(), |problem| problem.message)
    };
    let own = ("dag_2025-03-02.dot", DOT);
    assert_eq!(obstacle(&[own, ("dag_2025-03-01.dot", DOT), ("dag_2025-03-02.svg", "")]), "");
    assert!(obstacle(&[("dag_2025-03-01.dot", DOT)]).contains("no graph lies beside it"));
    assert!(obstacle(&[own, ("dag_2025-03-02.html", MERMAID)]).contains("both"));
    assert!(obstacle(&[(own.0, "digraph { p1 [label=OTHER] }")]).contains("another workflow"));
}

#[test]
fn a_damaged_row_is_named_with_its_line_and_cause() {
    assert_refused(&TRACE.replace("8.5s", "8.5x"), ":5:51", "`realtime`, `8.5x` is not a time");
    assert_refused(&TRACE.replace("FAILED", "FAILD"), ":3:15", "`FAILD` is not a status");
    assert_refused(&TRACE.replace("10:00:16.000", "10:00"), ":4:25", "is not a date");
    assert_refused(&TRACE[..TRACE.len() - 8], ":8:1", "5 cells, and the header has 8");
    assert_refused(&TRACE.replace("realtime", "time"), ":1:1", "no column `realtime`");
    assert_refused(&TRACE.replace("COMPLETED", "ABORTED"), ":1:1", "none of the trace's 7 rows");
}

#[test]
fn rows_and_graphs_have_limits() {
    assert_refused(
        &format!("task_id,name,status,realtime\n{}", "1\n".repeat(4_000_001)),
        ":4000002:1",
        "limit",
    );
    let nodes: String = (0..20_001).map(|node| format!("v{node}([P])\n")).collect();
    let problem = load_among(&[("w", TRACE), ("g", &format!("flowchart TB\n{nodes}"))], "w", Some("g"));
    assert!(problem.unwrap_err().message.contains("limit of 20000 nodes"));
}

#[test]
fn traces_of_two_runs_in_one_file_get_a_warning() {
    let file = joined(&TRACE.repeat(2), DOT);
    assert_eq!(counted(&file)[0], "rows that repeat a `task_id`: 7");
}
