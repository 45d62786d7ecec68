//! The lines on workflows.

use cumulo_model::metric::{cloud, workflows as metric};
use cumulo_model::units::{percent, significant};

use super::Summary;

pub(super) fn write(summary: &mut Summary) {
    summary.add("tasks", tasks(summary));
    summary.add("workflows", workflows(summary));
    summary.add("deadlines", deadlines(summary));
    summary
        .add("budgets", summary.value(&metric::BUDGETS_MET).map(|share| format!("{} kept", percent(share))));
    summary.add("real run", real_run(summary));
    summary.add("interval", interval(summary));
}

fn real_run(summary: &Summary) -> Option<String> {
    let recorded = summary.time(&metric::RECORDED_MAKESPAN)?;
    let error = summary.value(&cloud::MAKESPAN)? / summary.positive(&metric::RECORDED_MAKESPAN)? - 1.0;
    let gap = match error {
        _ if error.abs() < 0.0005 => "the same".to_owned(),
        ..0.0 => format!("{} shorter", percent(-error)),
        _ => format!("{} longer", percent(error)),
    };
    Some(format!("{recorded} recorded; the simulated makespan is {gap}"))
}

fn interval(summary: &Summary) -> Option<String> {
    let low = summary.time(&metric::MAKESPAN_LOW)?;
    let high = summary.time(&metric::MAKESPAN_HIGH)?;
    Some(format!("a makespan of {low} to {high}, going by the calibration's errors"))
}

fn tasks(summary: &Summary) -> Option<String> {
    let completed = summary.value(&metric::TASKS_COMPLETED)?;
    let others =
        [&metric::TASKS_FAILED, &metric::TASKS_UNFINISHED, &metric::TASKS_REJECTED, &metric::TASKS_ABORTED];
    let total = completed + others.into_iter().filter_map(|count| summary.value(count)).sum::<f64>();
    let mut text = format!("{completed} of {total} completed");
    if let Some(retries) = summary.positive(&metric::TASK_RETRIES) {
        text += &format!(", with {retries} retries and {} of work lost", summary.time(&metric::WASTED)?);
    }
    Some(text)
}

/// A lone workflow that completes needs no line.
fn workflows(summary: &Summary) -> Option<String> {
    let completed = summary.value(&metric::WORKFLOWS_COMPLETED)?;
    let mut parts = vec![format!("{completed} completed")];
    for (count, word) in [(&metric::WORKFLOWS_REJECTED, "rejected"), (&metric::WORKFLOWS_ABORTED, "aborted")]
    {
        parts.extend(summary.positive(count).map(|count| format!("{count} {word}")));
    }
    if let Some(mean) = summary.time(&metric::WORKFLOW_TIME_MEAN).filter(|_| completed > 1.0) {
        parts.push(format!("mean time {mean}, p95 {}", summary.time(&metric::WORKFLOW_TIME_P95)?));
    }
    (parts.len() > 1).then(|| parts.join(", "))
}

fn deadlines(summary: &Summary) -> Option<String> {
    let mut text = format!("{} met", percent(summary.value(&metric::DEADLINES_MET)?));
    if summary.positive(&metric::TARDINESS_MEAN).is_some() {
        text += &format!(", mean tardiness {}", summary.time(&metric::TARDINESS_MEAN)?);
    }
    if let Some(ratio) = summary.value(&metric::NORMALIZED_COST) {
        text += &format!(", at {} times the cheapest cost", significant(ratio, 3));
    }
    Some(text)
}
