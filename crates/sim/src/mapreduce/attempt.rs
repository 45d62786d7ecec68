//! One attempt at a task: what it has fetched, and what it has written.

use cumulo_model::Time;
use cumulo_model::mapreduce::{Job, MapReduce};
use cumulo_model::units::{Bytes, Duration};

use super::fetcher::{Fetcher, Segment};
use super::file_system::FileSystem;
use super::output_writer::OutputWriter;
use super::policy::Locality;
use super::replica_placement::Replicas;
use super::running_job::RunningJob;
use super::shuffle::Shuffle;
use super::tags::{Phase, TaskId};
use super::tasks::TaskState;
use super::workers::{WorkerId, Workers};
use crate::{Cloud, TransferId};

/// What an attempt's transfer carries.
#[derive(Clone, Copy, Debug)]
pub(super) enum Payload {
    Block(Bytes),
    Shuffle(Segment),
    Output(Bytes),
}

impl Payload {
    pub fn bytes(self) -> Bytes {
        match self {
            Payload::Block(bytes) | Payload::Shuffle(Segment { bytes, .. }) | Payload::Output(bytes) => bytes,
        }
    }

    fn input(self) -> Bytes {
        if matches!(self, Payload::Output(_)) { Bytes::ZERO } else { self.bytes() }
    }
}

/// An attempt's next step towards having its input.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fetch {
    From(WorkerId, Payload),
    Wait,
    Done,
}

#[derive(Clone, Debug)]
pub(super) struct Attempt {
    task: TaskId,
    worker: WorkerId,
    began: Time,
    number: u32,
    is_backup: bool,
    locality: Locality,
    /// Some may have ended; `in_flight` counts the others. An arrival does not look here, as that would wait on memory.
    transfers: Vec<(TransferId, Payload)>,
    in_flight: u32,
    /// Input that counts as fetched once no transfer is in flight.
    requested: Bytes,
    received: Bytes,
    fetched: Bytes,
    fetcher: Fetcher,
    output: OutputWriter,
}

impl Attempt {
    /// If the task is running, this is its backup.
    pub fn new(task: TaskId, state: &TaskState, worker: WorkerId, now: Time) -> Attempt {
        Attempt {
            task,
            worker,
            began: now,
            number: state.attempts_started,
            is_backup: !state.attempts.is_empty(),
            locality: Locality::Node,
            transfers: Vec::new(),
            in_flight: 0,
            requested: Bytes::ZERO,
            received: Bytes::ZERO,
            fetched: Bytes::ZERO,
            fetcher: Fetcher::default(),
            output: OutputWriter::default(),
        }
    }

    pub fn task(&self) -> TaskId {
        self.task
    }

    pub fn worker(&self) -> WorkerId {
        self.worker
    }

    pub fn began(&self) -> Time {
        self.began
    }

    /// How many attempts at its task came before.
    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn is_backup(&self) -> bool {
        self.is_backup
    }

    pub fn locality(&self) -> Locality {
        self.locality
    }

    /// The input that has reached it or was there.
    pub fn received(&self) -> Bytes {
        self.received
    }

    /// The input that has crossed the network.
    pub fn fetched(&self) -> Bytes {
        self.fetched
    }

    pub fn output(&self) -> &OutputWriter {
        &self.output
    }

    pub fn is_transferring(&self) -> bool {
        self.in_flight > 0
    }

    pub fn fetched_before_loss(&self, map: u32, shuffle: &Shuffle) -> bool {
        self.fetcher.fetched_before_loss(map, shuffle)
    }

    /// How long it computes for at speed 1, without noise.
    pub fn nominal_time(&self, job: &Job, cluster: &MapReduce) -> Duration {
        let profile = &cluster.profiles[job.profile];
        let rate = if self.task.phase == Phase::Map { profile.map_rate } else { profile.reduce_rate };
        cluster.overhead + self.received / rate
    }

    /// Without a live replica, a map waits until the master detects the loss.
    pub fn fetch_block(&mut self, files: &FileSystem, workers: &Workers, cloud: &Cloud) -> Fetch {
        let Some(block) = files.input(self.task.job, self.task.number) else { return Fetch::Done };
        let Some((locality, source)) = files.nearest(block, self.worker, workers, cloud) else {
            return Fetch::Wait;
        };
        self.locality = locality;
        if source != self.worker {
            return Fetch::From(source, Payload::Block(files.bytes(block)));
        }
        self.received = files.bytes(block);
        Fetch::Done
    }

    /// Takes the map output on offer that needs no transfer, up to the next segment that does.
    pub fn fetch_shuffle(
        &mut self,
        job: &RunningJob,
        max_fetches: u32,
        workers: &Workers,
        cloud: &Cloud,
    ) -> Fetch {
        self.fetcher.catch_up(job.shuffle(), self.task.number);
        if self.in_flight == max_fetches {
            return Fetch::Wait;
        }
        let partition = job.partitions().input(self.task.number);
        let is_up = |holder| workers.is_up(holder, cloud);
        while let Some((holder, segment)) = self.fetcher.take(job.shuffle(), job.job(), partition, is_up) {
            if holder != self.worker && segment.bytes != Bytes::ZERO {
                return Fetch::From(holder, Payload::Shuffle(segment));
            }
            self.received += segment.bytes;
        }
        if self.in_flight == 0 && self.fetcher.is_complete(job.job()) { Fetch::Done } else { Fetch::Wait }
    }

    /// It has all its input, and will write `output` to the file system after its work.
    pub fn begin_work(&mut self, output: Bytes) {
        self.transfers = Vec::new();
        self.output = OutputWriter::new(output);
    }

    /// The size and the pipeline of its next block of output. No transfer may be in flight.
    pub fn next_block(
        &mut self,
        files: &mut FileSystem,
        workers: &Workers,
        cloud: &Cloud,
    ) -> Option<(Bytes, Replicas)> {
        self.transfers.clear();
        self.output.next_block(self.worker, files, workers, cloud)
    }

    /// What a transfer carries, if it is one of this attempt's.
    pub fn payload(&self, transfer: TransferId) -> Option<Payload> {
        self.transfers.iter().rev().find(|&&(own, _)| own == transfer).map(|&(_, payload)| payload)
    }

    pub fn transfer_began(&mut self, transfer: TransferId, payload: Payload) {
        self.transfers.push((transfer, payload));
        self.in_flight += 1;
        self.requested += payload.input();
    }

    pub fn transfer_ended(&mut self) {
        self.in_flight -= 1;
        if self.in_flight == 0 {
            self.received += self.requested;
            self.fetched += std::mem::take(&mut self.requested);
        }
    }

    /// Another worker has crashed. What was in transit must be fetched or written again.
    pub fn transfer_failed(
        &mut self,
        transfer: TransferId,
        job: &RunningJob,
        workers: &Workers,
        cloud: &mut Cloud,
    ) {
        let payload = self.payload(transfer).expect("the transfer is the attempt's");
        self.requested -= payload.input();
        self.transfer_ended();
        match payload {
            Payload::Block(_) => {}
            Payload::Shuffle(segment) => self.fetcher.fetch_failed(segment, job.shuffle(), job.job()),
            Payload::Output(_) => {
                self.cancel_transfers(cloud);
                self.output.abandon_block(workers, cloud);
            }
        }
    }

    pub fn cancel_transfers(&mut self, cloud: &mut Cloud) {
        for (transfer, _) in self.transfers.drain(..) {
            cloud.cancel_transfer(transfer);
        }
        self.in_flight = 0;
    }
}
