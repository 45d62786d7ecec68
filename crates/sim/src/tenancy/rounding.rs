//! Keeps the rounding of queries' times to nanoseconds from adding up to a missed SLA or timeout.
//!
//! Computing time is rounded here, in a way that never builds a backlog. What the cloud rounds as it shares
//! a disk or a processor is allowed for when a query is judged.

use cumulo_model::platform::Platform;
use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Time};

use super::{Cluster, Worker, WorkerId};

/// However long a worker has been busy, rounding excuses no more than this part of a bound.
const MAX_EXCUSED_SHARE: f64 = 1e-5;
/// A query has up to three steps, and the cloud rounds the end of each by half a nanosecond.
const NANOS_PER_QUERY: u64 = 2;

#[derive(Clone, Debug)]
struct WorkerRounding {
    speed: f64,
    is_time_shared: bool,
    has_limited_disk: bool,
    /// The part of a slice that is lost because the cloud counts it in whole billionths.
    slice_loss: f64,
    /// The fraction of a nanosecond that the last query in each free slot was not given.
    remainders: Vec<f64>,
    running: u32,
    last_stop: Time,
    /// The queries started since it was last idle for any length of time.
    started: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Rounding(IdVec<WorkerId, WorkerRounding>);

impl Rounding {
    pub fn new(cluster: &Cluster, platform: &Platform) -> Rounding {
        let of_worker = |Worker { vm, capacity, .. }: &Worker| {
            let share = capacity.cores / platform.vm(*vm).cores.cores();
            WorkerRounding {
                speed: capacity.speed,
                is_time_shared: f64::from(capacity.slots) > capacity.cores,
                has_limited_disk: capacity.disk.is_limited(),
                slice_loss: if share < 1.0 { 1e-9 / share.min(capacity.cores) } else { 0.0 },
                remainders: Vec::new(),
                running: 0,
                last_stop: Time::ZERO,
                started: 0,
            }
        };
        Rounding(cluster.workers.iter().map(of_worker).collect())
    }

    /// A query starts. Returns its computing time there, and a remainder to hand to [`Rounding::stop`].
    #[inline]
    pub fn start(&mut self, worker: WorkerId, cpu: Duration, now: Time) -> (Duration, Option<f64>) {
        let worker = &mut self.0[worker];
        if worker.running == 0 && worker.last_stop < now {
            worker.started = 0;
        }
        worker.running += 1;
        worker.started += 1;
        if worker.speed == 1.0 {
            return (cpu, None);
        }
        let exact = cpu.0 as f64 / worker.speed;
        if worker.is_time_shared {
            // Time sharing would multiply any excess, so it is rounded down, but not for a float's own error.
            return (Duration((exact * (1.0 + 4.0 * f64::EPSILON)) as u64), None);
        }
        // Queries that follow each other in a slot then take their exact total, to the nanosecond.
        let owed = exact + worker.remainders.pop().unwrap_or(0.5);
        let nanos = owed as u64;
        (Duration(nanos), Some((owed - nanos as f64).min(1.0)))
    }

    #[inline]
    pub fn stop(&mut self, worker: WorkerId, remainder: Option<f64>, now: Time) {
        let worker = &mut self.0[worker];
        worker.running -= 1;
        worker.last_stop = now;
        worker.remainders.extend(remainder);
    }

    /// How much of the latency of a query on this worker may be the cloud's rounding, when it is held to `bound`.
    #[inline]
    pub fn excused(&self, worker: WorkerId, bound: Duration) -> Duration {
        let worker = &self.0[worker];
        if !(worker.is_time_shared || worker.has_limited_disk) {
            return Duration::ZERO;
        }
        let possible = Duration(worker.started * NANOS_PER_QUERY) + bound * worker.slice_loss;
        possible.min(bound * MAX_EXCUSED_SHARE)
    }
}
