use cumulo_model::units::Duration;

use super::*;

pub(super) const ACCOUNT: &str = "\
JobID|JobName|State|Submit|Start|Elapsed|AllocTRES|
7|sim|TIMEOUT|2025-03-01T00:00:00|2025-03-01T05:00:00|1-02:00:00|cpu=7,gres/gpu=1,node=2|
7.batch|batch|CANCELLED|2025-03-01T05:00:00|2025-03-01T05:00:00|1-02:00:03|cpu=4,node=1|
8_1|a|b|RUNNING|2025-03-01T10:00:00|2025-03-01T10:00:05|30:00|cpu=1.50K,node=1|
8_[2-9%2]|x|PENDING|2025-03-01T10:00:00|Unknown|00:00:00||
9|x|CANCELLED by 1000|2025-03-01T11:00:00|None|00:00:00||
";

fn demands(file: &WorkflowFile) -> Vec<(u32, f64)> {
    file.workflow.tasks.iter().map(|task| (task.cores, task.release.seconds())).collect()
}

#[test]
fn a_job_is_a_task_a_node_and_every_other_row_is_counted() {
    let file = parse(ACCOUNT);
    assert_eq!(outline(&file), ["7/0 93600 () >", "7/1 93600 () >", "8_1 1800 () >"]);
    assert_eq!(demands(&file), [(4, 0.0), (4, 0.0), (1536, 36_000.0)]);
    assert_eq!(file.recorded.makespan, Some(Duration::from_seconds(31.0 * 3600.0)));
    let expected = [
        "rows with more cells than the header: 1",
        "job steps: 1",
        "jobs that never started: 2",
        "jobs that were still running: 1",
        "jobs with GPUs: 1",
        "jobs on several nodes: 1",
    ];
    assert_eq!(counted(&file), expected);
}

#[test]
fn joined_accounts_count_a_job_once_and_a_requeued_one_twice() {
    let header = "JobID|Submit|Start|ElapsedRaw|NCPUS\n";
    let file = parse(&format!("{header}1|1000|1010|5|2\n{header}1|1000|1010|9|2\n1|1020|1030|4|2\n"));
    assert_eq!(outline(&file), ["1 9 () >", "1#2 4 () >"]);
    assert_eq!(demands(&file), [(2, 0.0), (2, 20.0)]);
}

#[test]
fn a_prompt_above_the_header_is_counted() {
    let file = parse(&format!("$ sacct -p\n{ACCOUNT}"));
    assert_eq!((&file.workflow, counted(&file)[0]), (&parse(ACCOUNT).workflow, "lines above the header: 1"));
}

#[test]
fn a_damaged_row_is_named_with_its_line_and_cause() {
    assert_refused(&ACCOUNT.replace("1-02:00:00", "INVALID"), ":2:55", "`Elapsed`, `INVALID` is not a time");
    assert_refused(&ACCOUNT.replace("node=2", "node=two"), ":2:66", "is not a list");
    assert_refused(&ACCOUNT.replace("node=2", "node=2000001"), ":2:1", "limit of 2000000 tasks");
    assert_refused("JobID|JobName|AllocCPUS|State\n1|a|1|FAILED", ":1:1", "run `sacct -P");
    // Either of two free texts may hold the bar, so the cell between them is unknown.
    assert_refused("JobID|JobName|Elapsed|Comment\n1|a|00:10|00:20|c", ":2:1", "5 cells");
}

#[test]
fn dates_with_offsets_are_not_shifted_by_a_change_of_the_clocks() {
    let file = parse(
        "JobID|Submit|ElapsedRaw|NCPUS\n1|2025-03-30T01:59:00+0100|5|1\n2|2025-03-30T03:01:00+0200|5|1\n\
         3|2025-03-30T01:02:00Z|5|1\n",
    );
    assert_eq!(demands(&file), [(1, 0.0), (1, 120.0), (1, 180.0)]);
}

#[test]
fn a_job_that_was_cancelled_in_the_queue_never_started_whatever_its_start() {
    let file = parse(
        "JobID|State|Submit|Start|ElapsedRaw|NCPUS|AllocTRES\n1|COMPLETED|1000|1000|600|2|cpu=2\n\
         2|CANCELLED by 5|1100|90000|0|128|\n",
    );
    assert_eq!(demands(&file), [(2, 0.0)]);
    assert_eq!(file.recorded.makespan, Some(Duration::from_seconds(600.0)));
    assert_eq!(counted(&file)[0], "jobs that never started: 1");
}
