//! The commands on the records of other tools.

use crate::support::{Sandbox, assert_says};

const TRACE: &str = "task_id\tname\tstatus\tsubmit\tduration\trealtime\tcpus
1\tA (x)\tCOMPLETED\t1000000\t30000\t20000\t1
2\tB (x)\tCOMPLETED\t1030000\t70000\t60000\t6
";
const GRAPH: &str = "flowchart TB\nv0([A])\nv1([B])\nv0 --> v1\n";

#[test]
fn a_trace_runs_only_with_a_graph_and_shows_its_recorded_makespan() {
    let sandbox = Sandbox::new();
    sandbox.write("trace.txt", TRACE).write("order.mmd", GRAPH);
    assert_says(&sandbox.call(&["run", "trace.txt"]).expect(2).stderr, "--graph FILE");
    assert_eq!(
        sandbox.call(&["inspect", "trace.txt", "--json"]).expect(0).json()["recorded_makespan_s"],
        100
    );
    // The fastest VMs have a speed of 2.
    let run = sandbox.call(&["run", "trace.txt", "--graph", "order.mmd"]).expect(0);
    assert_says(&run.stdout, "100 s recorded; the simulated makespan is 60% shorter");
    assert_says(&run.stderr, "cumulo calibrate");
    assert_says(&run.stderr, "cumulo init trace.txt --graph order.mmd");
    assert_eq!(sandbox.call(&["run", "trace.txt", "--graph", "none", "--json"]).metric("makespan_s"), 30.0);
}

#[test]
fn init_writes_a_scenario_that_runs_as_the_record_does_from_any_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .write("trace.txt", TRACE)
        .write("order.mmd", GRAPH)
        .write("jobs.csv", "JobID|Elapsed|NCPUS\n1|01:20|2\n")
        .write("bench/a.tsv", "s\th:m:s\trule_name\twildcards\tthreads\n80\t0:01:20\ta\t{}\t1\n")
        .write("dag.dot", "digraph snakemake_dag { 0[label = \"a\"] }")
        .write("other/.keep", "");
    for record in [&["trace.txt", "--graph", "order.mmd"][..], &["jobs.csv"], &["bench"]] {
        let out = format!("other/{}.yaml", record[0]);
        sandbox.call(&[&["check"], record].concat()).expect(0);
        sandbox.call(&[&["init", "--out", &out], record].concat()).expect(0);
        assert_eq!(sandbox.call(&["run", &out, "--json", "--audit"]).expect(0).metric("makespan_s"), 40.0);
    }
}

#[test]
fn a_sweep_runs_again_when_only_the_graph_has_changed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("trace.txt", TRACE)
        .write("sweep.yaml", "scenario: trace.txt\nvary: {policies.scheduler: [fifo]}");
    for (graph, makespan) in [(GRAPH, "40"), ("flowchart TB\nv0([A])\nv1([B])\n", "30")] {
        sandbox.write("dag.mmd", graph).call(&["sweep", "sweep.yaml", "--out", "out"]).expect(0);
        assert_eq!(sandbox.table("out/runs.csv")[0]["makespan_s"], makespan);
    }
}

#[test]
fn a_known_format_is_named_whatever_the_file_is_called() {
    for name in ["workflow.yml", "workflow", "workflow.csv"] {
        let sandbox = Sandbox::new();
        sandbox.write(name, "pegasus: '5.0'\nname: w\njobs: []\n");
        assert_says(&sandbox.call(&["run", name]).expect(2).stderr, "Pegasus workflow in YAML");
    }
}

#[test]
fn the_page_of_a_record_on_its_own_says_that_its_prices_are_made_up() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.txt", "JobID|Elapsed|NCPUS\n1|01:20|2\n");
    sandbox.call(&["run", "jobs.txt", "--out", "out"]).expect(0);
    assert_says(&sandbox.read("out/report.html"), "prices are made up");
}

#[test]
fn the_page_of_an_account_says_that_submissions_set_its_length() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.txt", "JobID|Submit|ElapsedRaw|NCPUS\n1|1000|1|1\n2|901000|1|1\n");
    sandbox.call(&["run", "jobs.txt", "--out", "out"]).expect(0);
    assert_says(&sandbox.read("out/report.html"), "that time is waiting for work to be due");
}
