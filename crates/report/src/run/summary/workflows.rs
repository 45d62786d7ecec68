//! The lines on workflows.

use cumulo_model::metric::{cloud, workflows as metric};
use cumulo_model::units::percent;

use super::Summary;

pub(super) fn write(summary: &mut Summary) {
    summary.add("tasks", tasks(summary));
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
    let total =
        completed + summary.value(&metric::TASKS_FAILED)? + summary.value(&metric::TASKS_UNFINISHED)?;
    let mut text = format!("{completed} of {total} completed");
    if let Some(retries) = summary.positive(&metric::TASK_RETRIES) {
        text += &format!(", with {retries} retries and {} of work lost", summary.time(&metric::WASTED)?);
    }
    Some(text)
}
