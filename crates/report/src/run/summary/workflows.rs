//! The line on workflows.

use cumulo_model::metric::workflows as metric;

use super::Summary;

pub(super) fn write(summary: &mut Summary) {
    summary.add("tasks", tasks(summary));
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
