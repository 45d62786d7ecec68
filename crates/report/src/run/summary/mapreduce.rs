//! The lines on MapReduce jobs.

use cumulo_model::metric::{lookup, mapreduce as metric};
use cumulo_model::units::{Bytes, Duration, percent};

use super::Summary;

pub(super) fn write(summary: &mut Summary) {
    summary.add("MapReduce jobs", jobs(summary));
    summary.add("mean job time", times_by_size(summary));
    summary.add("maps", maps(summary));
    summary.add("shuffle", shuffle(summary));
    summary.add("attempts repeated", repeated(summary));
    summary.add("backup attempts", backups(summary));
}

fn jobs(summary: &Summary) -> Option<String> {
    let submitted = summary.value(&metric::JOBS_SUBMITTED)?;
    let completed = summary.value(&metric::JOBS_COMPLETED)?;
    let mut text = format!("{completed} of {submitted} completed");
    if let Some(mean) = summary.time(&metric::JOB_TIME_MEAN) {
        text += &format!(", in {mean} on average (p95 {})", summary.time(&metric::JOB_TIME_P95)?);
    }
    if let Some(failed) = summary.positive(&metric::JOBS_FAILED) {
        text += &format!("; {failed} failed");
    }
    Some(text)
}

fn times_by_size(summary: &Summary) -> Option<String> {
    let mut means = Vec::new();
    for (name, seconds) in summary.outcome.metrics.iter() {
        if let Some((found, Some(size))) = lookup(name)
            && *found == metric::JOB_TIME_MEAN
        {
            means.push(format!("{size} {}", Duration::from_seconds(seconds)));
        }
    }
    if means.len() > 1 { Some(means.join(", ")) } else { None }
}

fn maps(summary: &Summary) -> Option<String> {
    let maps = summary.positive(&metric::MAPS)?;
    let node = percent(summary.value(&metric::NODE_LOCAL_SHARE)?);
    let rack = percent(summary.value(&metric::RACK_LOCAL_SHARE)?);
    Some(format!("{maps} ({node} node-local, {rack} rack-local)"))
}

fn shuffle(summary: &Summary) -> Option<String> {
    let all = Bytes(summary.positive(&metric::SHUFFLE_BYTES)? as u64);
    let remote = summary.bytes(&metric::REMOTE_SHUFFLE_BYTES)?;
    Some(format!("{all} ({remote} between VMs)"))
}

fn repeated(summary: &Summary) -> Option<String> {
    let all = summary.positive(&metric::ATTEMPTS_REPEATED)?;
    let maps = summary.value(&metric::MAPS_REPEATED)?;
    let reduces = summary.value(&metric::REDUCES_REPEATED)?;
    Some(format!("{all} (maps {maps}, reduces {reduces})"))
}

fn backups(summary: &Summary) -> Option<String> {
    let backups = summary.positive(&metric::BACKUPS)?;
    let won = summary.value(&metric::BACKUPS_WON)?;
    Some(format!("{backups} ({won} finished first)"))
}
