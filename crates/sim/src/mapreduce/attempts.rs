//! The attempts that really run, with their slots and their transfers.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use cumulo_model::IdVec;
use rustc_hash::FxHashMap;

use super::attempt::{Attempt, Fetch, Payload};
use super::file_system::FileSystem;
use super::running_job::RunningJob;
use super::tags::Subject;
use super::workers::{WorkerId, Workers};
use crate::record::Cause;
use crate::{Claim, Cloud, HoldId, TransferId};

/// An attempt is here for exactly as long as it holds a slot, and none of its transfers outlasts it.
#[derive(Clone, Debug)]
pub(super) struct Attempts {
    /// Nothing goes through them in the map's order.
    by_hold: FxHashMap<HoldId, Attempt>,
    by_worker: IdVec<WorkerId, BTreeSet<HoldId>>,
}

impl Attempts {
    pub fn new(workers: usize) -> Attempts {
        Attempts { by_hold: FxHashMap::default(), by_worker: IdVec::filled(workers, BTreeSet::new()) }
    }

    pub fn get(&self, hold: HoldId) -> Option<&Attempt> {
        self.by_hold.get(&hold)
    }

    pub fn on(&self, worker: WorkerId) -> Vec<HoldId> {
        self.by_worker[worker].iter().copied().collect()
    }

    /// Which of a task's `attempts` a transfer belongs to. Only the latest can be fetching, with many to search.
    pub fn owner(&self, transfer: TransferId, attempts: &[HoldId]) -> HoldId {
        let (latest, earlier) = attempts.split_last().expect("a transfer ends with its attempt");
        let owns =
            |&&hold: &&HoldId| self.get(hold).is_some_and(|attempt| attempt.payload(transfer).is_some());
        *earlier.iter().find(owns).unwrap_or(latest)
    }

    /// Takes a free slot of the attempt's worker. Returns the hold, and the entry that records it.
    pub fn start(
        &mut self,
        attempt: Attempt,
        workers: &Workers,
        since: Cause,
        cloud: &mut Cloud,
    ) -> (HoldId, Cause) {
        let task = attempt.task();
        let subject = if attempt.is_backup() { Subject::Backup(task) } else { Subject::Attempt(task) };
        let vm = workers.vm(attempt.worker());
        let hold = cloud.hold(vm, Claim::SLOT, subject.tag(), since).expect("the worker has a free slot");
        self.by_worker[attempt.worker()].insert(hold);
        self.by_hold.insert(hold, attempt);
        (hold, cloud.cause())
    }

    /// Frees all that an attempt has in the cloud, if it runs.
    pub fn remove(&mut self, hold: HoldId, cloud: &mut Cloud) -> Option<Attempt> {
        let mut attempt = self.by_hold.remove(&hold)?;
        attempt.cancel_transfers(cloud);
        cloud.release(hold);
        self.by_worker[attempt.worker()].remove(&hold);
        Some(attempt)
    }

    /// Asks for a map's block. Returns whether the map has its input already.
    pub fn fetch_block(
        &mut self,
        hold: HoldId,
        files: &FileSystem,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) -> bool {
        let fetch = self[hold].fetch_block(files, workers, cloud);
        if let Fetch::From(source, payload) = fetch {
            self.send(hold, (source, self[hold].worker()), payload, workers, cause, cloud);
        }
        matches!(fetch, Fetch::Done)
    }

    /// Asks for as much of a reducer's input as is on offer. Returns whether the reducer has all of it.
    pub fn fetch_shuffle(
        &mut self,
        hold: HoldId,
        job: &RunningJob,
        max_fetches: u32,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) -> bool {
        loop {
            let attempt = &mut self[hold];
            let reducer = attempt.worker();
            match attempt.fetch_shuffle(job, max_fetches, workers, cloud) {
                Fetch::From(holder, payload) => {
                    self.send(hold, (holder, reducer), payload, workers, cause, cloud)
                }
                Fetch::Wait => return false,
                Fetch::Done => return true,
            }
        }
    }

    /// Once the block before has arrived, sends the next down its pipeline, over all hops at once.
    /// Returns whether all the output is written.
    pub fn write_output(
        &mut self,
        hold: HoldId,
        files: &mut FileSystem,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) -> bool {
        loop {
            let attempt = &mut self[hold];
            if attempt.is_transferring() {
                return false;
            }
            let Some((bytes, pipeline)) = attempt.next_block(files, workers, cloud) else { return true };
            let mut from = attempt.worker();
            for to in pipeline {
                if from != to {
                    self.send(hold, (from, to), Payload::Output(bytes), workers, cause, cloud);
                }
                from = to;
            }
        }
    }

    fn send(
        &mut self,
        hold: HoldId,
        (from, to): (WorkerId, WorkerId),
        payload: Payload,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        let attempt = &mut self[hold];
        let subject = match payload {
            Payload::Block(_) | Payload::Shuffle(_) => Subject::Input(attempt.task()),
            Payload::Output(_) => Subject::Output(attempt.task()),
        };
        let transfer =
            cloud.transfer(workers.node(from), workers.node(to), payload.bytes(), subject.tag(), cause);
        attempt.transfer_began(transfer, payload);
    }
}

impl Index<HoldId> for Attempts {
    type Output = Attempt;

    fn index(&self, hold: HoldId) -> &Attempt {
        &self.by_hold[&hold]
    }
}

impl IndexMut<HoldId> for Attempts {
    fn index_mut(&mut self, hold: HoldId) -> &mut Attempt {
        self.by_hold.get_mut(&hold).expect("the attempt is running")
    }
}
