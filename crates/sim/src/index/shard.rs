//! The records that the partitioning gives to one worker, with their cubes and what is measured for maintenance.

use std::sync::Arc;

use cumulo_model::Time;
use cumulo_model::units::{Duration, Rate};
use cumulo_spatial::{Cube, KdTree, Space};

use super::cubes::{Cutter, Summary, widen};
use super::{Maintenance, Update};

#[derive(Clone)]
enum MaintenanceState {
    Unchanged,
    /// It has changed, and any check that will see that is set or queued.
    Changed,
    Cutting(Recut),
}

/// New cubes that take effect when the work of cutting them ends. The worker serves on meanwhile.
#[derive(Clone)]
struct Recut {
    cubes: Vec<Cube>,
    volume_before: f64,
    volume_after: f64,
    changed_since: bool,
}

#[derive(Clone)]
pub(super) struct Shard {
    pub records: KdTree,
    pub summary: Summary,
    pub recuts: u64,
    /// The time between checks, if there are any.
    pub wait: Option<Duration>,
    maintenance_state: MaintenanceState,
    last_update: Time,
    /// The number and total duration of the queries since then.
    recent_queries: (u64, Duration),
}

impl Shard {
    pub fn new(records: KdTree, cubes: Vec<Cube>, wait: Option<Duration>) -> Shard {
        Shard {
            records,
            summary: Summary { version: 0, cubes: Arc::new(cubes) },
            recuts: 0,
            wait,
            maintenance_state: MaintenanceState::Unchanged,
            last_update: Time::ZERO,
            recent_queries: (0, Duration::ZERO),
        }
    }

    /// Widens a cube unless one holds `point`. Returns whether it did.
    pub fn cover(&mut self, point: &Cube, space: &Space) -> bool {
        let is_outside = |cubes: &[Cube]| !cubes.iter().any(|cube| cube.encloses(point));
        if let MaintenanceState::Cutting(recut) = &mut self.maintenance_state
            && is_outside(&recut.cubes)
        {
            widen(&mut recut.cubes, point, space);
        }
        let outside = is_outside(&self.summary.cubes);
        if outside {
            widen(Arc::make_mut(&mut self.summary.cubes), point, space);
            self.summary.version += 1;
        }
        outside
    }

    pub fn note_query(&mut self, took: Duration) {
        self.recent_queries.0 += 1;
        self.recent_queries.1 += took;
    }

    /// Notes that a record has come or gone. Returns the time of a check that must now be set.
    ///
    /// Checks fall every `wait` after an update, but one that would find no change is never set.
    pub fn note_change(&mut self, now: Time) -> Option<Time> {
        match &mut self.maintenance_state {
            MaintenanceState::Changed => None,
            MaintenanceState::Cutting(recut) => {
                recut.changed_since = true;
                None
            }
            MaintenanceState::Unchanged => {
                self.maintenance_state = MaintenanceState::Changed;
                let wait = self.wait?.0.max(1);
                let checks = now.nanos_since(self.last_update) / wait + 1;
                Some(self.last_update.plus_nanos(checks.saturating_mul(wait)))
            }
        }
    }

    /// Returns the values visited.
    pub fn begin_recut(&mut self, cutter: &mut Cutter, space: &Space) -> Result<u64, String> {
        let (cubes, visited) = cutter.cut(&self.records.values(), space)?;
        let volume_before = volume(&self.summary.cubes, space);
        let volume_after = volume(&cubes, space);
        self.maintenance_state =
            MaintenanceState::Cutting(Recut { cubes, volume_before, volume_after, changed_since: false });
        Ok(visited)
    }

    /// Takes the new cubes and asks `rule` for the next wait. Returns the time of a check that must now be set.
    pub fn end_recut(&mut self, took: Duration, now: Time, rule: &mut dyn Maintenance) -> Option<Time> {
        let MaintenanceState::Cutting(recut) =
            std::mem::replace(&mut self.maintenance_state, MaintenanceState::Unchanged)
        else {
            return None;
        };
        let (queries, query_time) = std::mem::take(&mut self.recent_queries);
        let elapsed = Duration::between(self.last_update, now).max(Duration(1));
        self.wait = rule.wait(&Update {
            volume: recut.volume_before,
            shrinkage: (recut.volume_before - recut.volume_after).max(0.0),
            duration: took,
            query_time: query_time / queries.max(1) as f64,
            query_rate: Rate(queries as f64 / elapsed.seconds()),
        });
        self.summary = Summary { version: self.summary.version + 1, cubes: Arc::new(recut.cubes) };
        self.last_update = now;
        self.recuts += 1;
        if recut.changed_since { self.note_change(now) } else { None }
    }
}

/// The total volume of `cubes`.
pub(super) fn volume(cubes: &[Cube], space: &Space) -> f64 {
    cubes.iter().fold(0.0, |total, cube| total + space.volume(cube))
}
