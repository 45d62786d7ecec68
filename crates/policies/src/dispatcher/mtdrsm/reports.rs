//! What the dispatcher believes each worker's load to be.

use cumulo_model::tenancy::Demand;
use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Time};
use cumulo_sim::tenancy::{Capacity, Worker, WorkerId};

/// One query in fixed point, so that taking it off a load leaves exactly what was there before.
const ONE: u64 = 1 << 20;

/// The summed estimates of some running queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Load {
    /// On each resource.
    pub demand: [u128; 3],
    /// How many of them can be expected to be reading at a given moment, and how many cores computing.
    reading: u64,
    computing: u64,
    slots: u32,
}

impl Load {
    /// Of one query with this mean demand, on a worker of this capacity.
    #[inline]
    pub fn of(demand: [u64; 3], mean: Demand, capacity: &Capacity) -> Load {
        let (reads, computes) = capacity.seconds_alone(mean);
        let reading = if reads > 0.0 { (ONE as f64 * reads / (reads + computes)) as u64 } else { 0 };
        Load {
            demand: demand.map(u128::from),
            reading,
            computing: (ONE - reading) * u64::from(mean.cores),
            slots: mean.cores,
        }
    }

    #[inline]
    fn add(&mut self, other: &Load) {
        for (total, demand) in self.demand.iter_mut().zip(other.demand) {
            *total += demand;
        }
        self.reading += other.reading;
        self.computing += other.computing;
        self.slots += other.slots;
    }

    #[inline]
    fn subtract(&mut self, other: &Load) {
        for (total, demand) in self.demand.iter_mut().zip(other.demand) {
            *total -= demand;
        }
        self.reading -= other.reading;
        self.computing -= other.computing;
        self.slots -= other.slots;
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    actual: Load,
    /// The last report, and what has been sent since.
    believed: Load,
    /// Whether a query has stopped since the last periodic report.
    due: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reports {
    /// 0 means that reports are always fresh.
    every: Duration,
    next: Time,
    records: IdVec<WorkerId, Record>,
    due: Vec<WorkerId>,
}

impl Reports {
    pub fn new(every: Duration, workers: usize) -> Reports {
        Reports { every, records: IdVec::filled(workers, Record::default()), ..Reports::default() }
    }

    #[inline]
    pub fn believed(&self, worker: WorkerId) -> &Load {
        &self.records[worker].believed
    }

    /// The seconds that a query with this mean demand would take if it joined the worker now.
    #[inline]
    pub fn predict(&self, mean: Demand, id: WorkerId, worker: &Worker) -> f64 {
        let (reads, computes) = worker.capacity.seconds_alone(mean);
        if worker.busy_slots == 0 {
            return reads + computes;
        }
        // Slots that other workloads hold are taken to be computing.
        let Record { actual, believed, .. } = &self.records[id];
        let others = u64::from(worker.busy_slots.saturating_sub(actual.slots)) * ONE;
        let width = f64::from(mean.cores);
        let readers = 1.0 + believed.reading as f64 / ONE as f64;
        let computers = width + (believed.computing + others) as f64 / ONE as f64;
        reads * readers + computes * (computers / worker.capacity.cores.max(width)).max(1.0)
    }

    #[inline]
    pub fn start(&mut self, worker: WorkerId, load: &Load) {
        self.records[worker].actual.add(load);
        self.records[worker].believed.add(load);
    }

    /// Call [`Reports::catch_up`] to the instant before first.
    #[inline]
    pub fn stop(&mut self, worker: WorkerId, load: &Load) {
        let record = &mut self.records[worker];
        record.actual.subtract(load);
        if self.every == Duration::ZERO {
            record.believed = record.actual;
        } else if !std::mem::replace(&mut record.due, true) {
            self.due.push(worker);
        }
    }

    /// The worker reports now.
    pub fn report(&mut self, worker: WorkerId) {
        self.records[worker].believed = self.records[worker].actual;
    }

    /// Takes in the periodic reports up to `time`, and returns the workers whose report may bring news.
    ///
    /// A load changes only in calls to the dispatcher, so what a worker said then is what it would say now,
    /// and reports need no events.
    #[inline]
    pub fn catch_up(&mut self, time: Time) -> Vec<WorkerId> {
        if self.every == Duration::ZERO || time < self.next {
            return Vec::new();
        }
        self.next = Time::from_nanos(time.nanos() - time.nanos() % self.every.0) + self.every;
        let due = std::mem::take(&mut self.due);
        for &worker in &due {
            self.records[worker].due = false;
            self.report(worker);
        }
        due
    }
}
