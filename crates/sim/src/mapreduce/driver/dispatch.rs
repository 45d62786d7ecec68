//! Giving out free slots.
//!
//! No notice is being handled here, so a lease or a timer takes the cloud's latest cause.

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;

use super::MapReduceDriver;
use crate::Cloud;
use crate::mapreduce::speculator::worker_for_backup;
use crate::record::Cause;

impl MapReduceDriver {
    /// Serves jobs in the scheduler's order, and then stragglers. Against other workloads, the cluster's claim
    /// is as old as its oldest waiting job.
    pub(super) fn assign_slots(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.update_workers(cloud.cause(), cloud);
        if !self.master.is_up() || !self.booting.is_empty() {
            return None;
        }
        if self.may_start {
            let held_back = self.start_tasks(horizon, cloud).or_else(|| self.start_backups(horizon, cloud));
            self.may_start = held_back.is_some();
            if held_back.is_some() {
                return held_back;
            }
        }
        while self.workers.free().is_empty()
            && let Some(job) = self.deadlocked.pop_first()
        {
            self.preempt_reducers(job, cloud);
        }
        // Preemption can fail a job, whose slots are then free.
        if self.may_start { self.assign_slots(horizon, cloud) } else { None }
    }

    pub(super) fn update_workers(&mut self, cause: Cause, cloud: &mut Cloud) {
        while let Some(vm) = cloud.next_changed_vm() {
            // A crash ends the lease of a VM in an elastic group.
            if !cloud.vm(vm).is_leased() && self.depends_on(vm) {
                cloud.require_vm(vm, cause);
            }
            if let Some(worker) = self.workers.find(vm)
                && self.workers.update(worker, cloud)
            {
                self.may_start = true;
                for location in self.workers.locations(worker) {
                    self.queue.slot_freed(location);
                }
            }
        }
    }

    /// Returns the age of a job that the horizon held back.
    fn start_tasks(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        // Backups come after the last job's turn, which other workloads may hold back even if that job is parked.
        if horizon < Time::NEVER && self.speculator.stragglers().next().is_some() {
            self.queue.wake_last();
        }
        let mut skipped = Vec::new();
        let mut held_back = None;
        while !self.workers.free().is_empty()
            && let Some(front) = self.queue.front(|location| self.workers.is_free(location))
        {
            held_back = self.queue.held_back(front, horizon);
            if held_back.is_some() {
                break;
            }
            let id = front.job;
            let job = &mut self.running[id];
            let next = job.next_task(&mut *self.scheduler, &self.files, &self.workers, cloud.cause(), cloud);
            if let Some((task, worker)) = next {
                self.start_attempt(task, worker, cloud);
            } else if let Some(mut entry) = self.queue.remove(id) {
                entry.declined += 1;
                // Parking takes a step for each map, so it waits until offers have cost as many.
                if entry.declined > entry.tasks {
                    self.queue.insert_parked(id, entry, job.nearer_locations(&self.files, &self.workers));
                } else {
                    skipped.push((id, entry));
                }
            }
        }
        for (id, entry) in skipped {
            self.queue.insert(id, entry);
        }
        held_back
    }

    /// Gives stragglers the slots that no job wants. Returns the age of one that the horizon held back.
    fn start_backups(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        while !self.workers.free().is_empty() {
            let (since, hold, worker) = self.speculator.stragglers().find_map(|(since, hold)| {
                let straggler = &self.attempts[hold];
                let job = &self.running[straggler.task().job];
                Some((since, hold, worker_for_backup(straggler, job, &self.files, &self.workers)?))
            })?;
            if since >= horizon {
                return Some(since);
            }
            self.speculator.stop_watching(hold, cloud);
            self.start_attempt(self.attempts[hold].task(), worker, cloud);
        }
        None
    }

    /// Gives the slots of some of a job's reducers to the maps that they wait for.
    fn preempt_reducers(&mut self, id: JobId, cloud: &mut Cloud) {
        for hold in self.running[id].reducers_to_preempt(&self.attempts) {
            let Some(attempt) = self.attempts.get(hold) else { continue };
            let reducer = attempt.task();
            let worker = attempt.worker();
            self.kill_attempt(reducer, hold, cloud);
            if self.running.task(reducer).attempts.is_empty() {
                self.running[id].requeue(reducer, &self.files, &self.workers, cloud);
            }
            self.rerun_needed_maps(id, cloud);
            self.update_workers(cloud.cause(), cloud);
            match self.running[id].map_for(worker, &self.files, &self.workers) {
                Some(map) if self.workers.if_free(worker).is_some() => self.start_attempt(map, worker, cloud),
                _ => self.update_job(id, cloud),
            }
        }
        self.update_workers(cloud.cause(), cloud);
    }
}
