use super::*;

/// `pair` is of the sample `A`, which its label cannot show since one of its parents is.
pub(super) const GRAPH: &str = r#"digraph snakemake_dag {
    node[shape=box];
    0[label = "all"]; 1[label = "pair"];
    2[label = "align\nlane: 1"]; 3[label = "align\nlane: 1"];
    4[label = "fetch\nsample: A"]; 5[label = "fetch\nsample: it's"];
    4 -> 2; 5 -> 3; 2 -> 1; 3 -> 1; 1 -> 0
}"#;

pub(super) const ALIGN: &str = "s\th:m:s\tmax_rss\tjobid\trule_name\twildcards\tthreads
3.0\t0:00:03\t1.5\t77\talign\t{'sample': \"it's\", 'lane': '1'}\t4
5.0\t0:00:05\tNA\t77\talign\t{'sample': \"it's\", 'lane': '1'}\t4
";

pub(super) const PAIR: &str = r#"{"h:m:s": "0:00:07", "jobid": 1, "max_rss": "NA", "rule_name": "pair", "s": 7, "threads": 1, "wildcards": {"sample": "A"}}"#;

fn joined(benchmarks: &[(&str, &str)], graph: &str) -> Result<WorkflowFile, Problem> {
    load_among(&[benchmarks, &[("dag.dot", graph)]].concat(), "w", None)
}

#[test]
fn benchmarks_find_their_jobs_by_rule_and_inherited_wildcards() {
    let stray = ALIGN.replace("'1'", "'9'");
    let files =
        [("w/align/x.txt", ALIGN), ("w/pair.jsonl", PAIR), ("w/old.tsv", &stray), ("w/job.log", "done")];
    let file = joined(&files, GRAPH).unwrap();
    assert_eq!(
        outline(&file)[1..4],
        [
            "pair (sample=A) 7 (align (lane=1, sample=A) align (lane=1, sample=it's)) >",
            "align (lane=1, sample=A) 0 (fetch (sample=A)) >",
            "align (lane=1, sample=it's) 4 (fetch (sample=it's)) >",
        ]
    );
    let align = &file.workflow.tasks[TaskId(3)];
    assert_eq!((align.cores, align.memory.0), (4, 3 << 19));
    assert_eq!(
        counted(&file)[..3],
        [
            "jobs without a benchmark: 4",
            "benchmarks that no job of the graph takes: 1",
            "files that are no benchmark: 1"
        ]
    );
    assert_eq!(file.companions.len(), 4);
}

#[test]
fn a_lone_benchmark_is_one_task() {
    assert_eq!(outline(&parse(ALIGN)), ["align (lane=1, sample=it's) 4 () >"]);
    assert_eq!(outline(&parse("s\th:m:s\n2.5\t0:00:02\n")), ["w 2.5 () >"]);
}

#[test]
fn what_cannot_be_joined_is_refused() {
    let rules = "digraph snakemake_dag { 0[label = \"align\"] }";
    assert!(joined(&[("w/a", ALIGN)], rules).unwrap_err().to_string().contains("--rulegraph"));
    let plain = [("w/a", "s\th:m:s\n2.5\t0:00:02\n"), ("g", GRAPH)];
    assert!(load_among(&plain, "w", Some("g")).unwrap_err().to_string().contains("--benchmark-extended"));
    assert!(parse(GRAPH).obstacle.unwrap().to_string().contains("folder of benchmarks"));
    assert_refused(&ALIGN.replace("5.0", "soon"), ":3:1", "`soon` is not a number of seconds");
    assert_refused(&ALIGN.replace("'1'}", "'1'"), ":2:26", "is not a dictionary");
}

#[test]
fn a_job_whose_parents_differ_takes_the_one_benchmark_that_fits_whatever_its_number() {
    let pair = PAIR.replace("\"jobid\": 1", "\"jobid\": 0");
    let file = joined(&[("w/a", ALIGN), ("w/b", &pair)], GRAPH).unwrap();
    assert!(outline(&file)[1].starts_with("pair (sample=A) 7 "));
    let rival = pair.replace("\"A\"", "\"it's\"");
    assert!(joined(&[("w/a", ALIGN), ("w/b", &pair), ("w/c", &rival)], GRAPH).is_err());
}

#[test]
fn what_the_snakefile_printed_above_the_graph_is_counted() {
    let printed = format!("['A', 'B']\nBuilding DAG of jobs...\n{GRAPH}");
    let file = joined(&[("w/a", ALIGN)], &printed).unwrap();
    assert_eq!(file.workflow, joined(&[("w/a", ALIGN)], GRAPH).unwrap().workflow);
    assert_eq!(counted(&file)[0], "lines above the graph: 2");
}
