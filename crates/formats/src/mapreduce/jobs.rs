//! The jobs that a scenario lists.

use std::collections::BTreeSet;

use cumulo_model::arrivals::Series;
use cumulo_model::index::require_within;
use cumulo_model::mapreduce::{JobSeries, MAX_JOBS, MAX_TASKS, Profile};
use cumulo_model::units::{Bandwidth, Bytes, Duration, Varying};
use cumulo_model::{KeyPath, PolicyChoice, Problem, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;
use crate::arrivals::WrittenArrivals;

/// A job, or a series of like jobs.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JobEntry {
    /// Unique among the jobs.
    name: String,
    /// When it is submitted, or the first of a series. The default is 0.
    submit: Option<Duration>,
    /// How many such jobs there are. Without `arrivals`, the default is 1.
    count: Option<u32>,
    /// When they are submitted, counted from `submit`. By default, all at once.
    arrivals: Option<WrittenArrivals>,
    /// Short for `arrivals: {every: GAP}`.
    every: Option<Varying<Duration>>,
    /// Arrivals stop before this long after `submit`.
    duration: Option<Duration>,
    /// What its maps read. The default is 0.
    input: Option<Varying<Bytes>>,
    /// What its maps produce, before the combiner. The default is 0: a map-only job.
    shuffle: Option<Varying<Bytes>>,
    /// What it writes, counting one copy. The default is 0.
    output: Option<Varying<Bytes>>,
    /// Its own number of reducers.
    reducers: Option<u32>,
    /// Its own map rate.
    map_rate: Option<Bandwidth>,
    /// Its own reduce rate.
    reduce_rate: Option<Bandwidth>,
    /// The share of the maps' output that its own combiner leaves.
    combiner: Option<f64>,
    /// Its own partitioner.
    partitioner: Option<PolicyChoice>,
}

impl JobEntry {
    fn arrivals(&self, path: &KeyPath, context: &mut Context) -> Result<Series, Problem> {
        let start = Time::ZERO + self.submit.unwrap_or_default();
        let refuse = |key, message: &str| Err(Problem::at(path.key(key), message));
        match (&self.arrivals, &self.every) {
            (Some(_), Some(_)) => refuse("every", "give `arrivals` or `every`, not both"),
            (Some(WrittenArrivals::Clients { .. }), _) if self.count.is_none() || self.duration.is_some() => {
                refuse(
                    "arrivals",
                    "closed clients need a `count` of jobs and no `duration`, since every job's input is in place at time 0",
                )
            }
            (Some(written), None) => written.series(start, self.count, self.duration, path, context),
            (None, Some(_)) if self.count.is_none() && self.duration.is_none() => {
                refuse("every", "`every` needs `count`, the number of jobs, or a `duration`")
            }
            (None, Some(gap)) => {
                WrittenArrivals::Every(gap.clone()).series(start, self.count, self.duration, path, context)
            }
            (None, None) if self.duration.is_some() => {
                refuse("duration", "`duration` ends a series, but there are no `arrivals`")
            }
            (None, None) => Ok(Series { start, ..Series::at_once(self.count.unwrap_or(1) as usize) }),
        }
    }
}

/// Adds a profile for each entry to `profiles`, whose first is the cluster's.
pub(super) fn resolve(
    entries: Vec<JobEntry>,
    profiles: &mut Vec<Profile>,
    path: &KeyPath,
    context: &mut Context,
) -> Result<Vec<JobSeries>, Problem> {
    let mut list = Vec::new();
    let mut names = BTreeSet::new();
    let mut total = 0;
    for (position, entry) in entries.into_iter().enumerate() {
        let path = path.item(position);
        let defaults = &profiles[0];
        if !names.insert(entry.name.clone()) {
            let problem = Problem::at(path.key("name"), format!("two jobs are named `{}`", entry.name));
            return Err(problem.help("rename one, or repeat a job with `count`"));
        }
        let arrivals = entry.arrivals(&path, context)?;
        total = (arrivals.expected_count().ceil() as usize).saturating_add(total);
        if total > MAX_JOBS {
            return Err(Problem::at(path.key("count"), format!("the jobs are over the limit of {MAX_JOBS}")));
        }
        let profile = Profile {
            map_rate: entry.map_rate.unwrap_or(defaults.map_rate),
            reduce_rate: entry.reduce_rate.unwrap_or(defaults.reduce_rate),
            combiner: entry.combiner.unwrap_or(defaults.combiner),
            reducers: entry.reducers.or(defaults.reducers),
            partitioner: entry.partitioner.unwrap_or_else(|| defaults.partitioner.clone()),
        };
        check_profile(&profile, &path)?;
        list.push(JobSeries {
            name: entry.name,
            arrivals,
            input: entry.input.unwrap_or_default(),
            shuffle: entry.shuffle.unwrap_or_default(),
            output: entry.output.unwrap_or_default(),
            profile: profiles.len(),
        });
        profiles.push(profile);
    }
    if total == 0 { Err(Problem::at(path.clone(), "there are no jobs")) } else { Ok(list) }
}

pub(super) fn check_profile(profile: &Profile, path: &KeyPath) -> Result<(), Problem> {
    for (key, rate) in [("map_rate", profile.map_rate), ("reduce_rate", profile.reduce_rate)] {
        if rate.0 <= 0.0 {
            return Err(Problem::at(path.key(key), format!("`{key}` must be above 0")));
        }
    }
    if !(profile.combiner > 0.0 && profile.combiner <= 1.0) {
        let message = format!("`combiner` is {}, but must be above 0 and at most 1", profile.combiner);
        return Err(Problem::at(path.key("combiner"), message)
            .help("it is the share that is left: 0.25 shrinks the shuffle to a quarter"));
    }
    require_within(path, "reducers", profile.reducers.map_or(0, u64::from), 0..=MAX_TASKS)
}
