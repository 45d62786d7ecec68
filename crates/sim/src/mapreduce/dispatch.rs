//! Giving out free slots.

use std::cmp::Reverse;

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;

use super::MapReduceDriver;
use super::tags::{Phase, Subject};
use crate::{Cloud, HoldId};

impl MapReduceDriver<'_> {
    /// Serves jobs in the scheduler's order, and then stragglers. Against other workloads, the cluster's claim
    /// is as old as its oldest waiting job.
    pub(super) fn give_out_slots(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.follow_vms(cloud);
        if self.master_up.is_none() || !self.booting.is_empty() {
            return None;
        }
        if self.may_start {
            let held_back = self.serve_jobs(horizon, cloud).or_else(|| self.start_backups(horizon, cloud));
            self.may_start = held_back.is_some();
            if held_back.is_some() {
                return held_back;
            }
        }
        while self.workers.vacancies.is_empty()
            && let Some(job) = self.deadlocked.pop_first()
        {
            self.make_room_for_maps(job, cloud);
        }
        // Making room can fail a job, whose slots are then free.
        if self.may_start { self.give_out_slots(horizon, cloud) } else { None }
    }

    pub(super) fn follow_vms(&mut self, cloud: &mut Cloud) {
        while let Some(vm) = cloud.next_changed_vm() {
            // A crash ends the lease of a VM in an elastic group.
            if !cloud.vm(vm).is_leased() && self.depends_on(vm) {
                cloud.require_vm(vm);
            }
            if let Some(worker) = self.workers.find(vm) {
                self.may_start |= self.workers.update(worker, cloud);
            }
        }
    }

    fn serve_jobs(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        let (mut passing, mut held_back) = (Vec::new(), None);
        while !self.workers.vacancies.is_empty()
            && let Some((job, oldest)) = self.queue.front()
        {
            if oldest >= horizon {
                held_back = Some(oldest);
                break;
            }
            if !self.serve(job, cloud) {
                passing.extend(self.queue.remove(job).map(|ticket| (job, ticket)));
            }
        }
        passing.into_iter().for_each(|(job, ticket)| self.queue.insert(job, ticket));
        held_back
    }

    /// Starts one of a job's tasks, unless it would rather wait for a nearer slot.
    fn serve(&mut self, id: JobId, cloud: &mut Cloud) -> bool {
        let run = &mut self.runs[id];
        if run.startable_reducers() > 0
            && let Some((&reducer, vacancy)) =
                run.pending_reducers.first().zip(self.workers.vacancies.first())
        {
            self.start_attempt(Phase::Reduce.task(id, reducer), vacancy.worker, cloud);
            return true;
        }
        let Some(best) = run.pending_maps.best(&self.files, &self.workers) else { return false };
        let wait = self.scheduler.wait(&run.view(id, &self.jobs[id]), best.locality);
        let until = *run.passed.get_or_insert(cloud.now()) + wait;
        if until <= cloud.now() {
            run.last_locality = best.locality;
            self.stop_waiting(id, cloud);
            self.start_attempt(Phase::Map.task(id, best.map), best.worker, cloud);
            return true;
        }
        if run.patience.is_none_or(|(at, _)| at != until) {
            let timer = cloud.set_timer(until, Subject::Patience.tag());
            run.patience.replace((until, timer)).into_iter().for_each(|(_, old)| cloud.cancel_timer(old));
        }
        false
    }

    pub(super) fn stop_waiting(&mut self, job: JobId, cloud: &mut Cloud) {
        self.runs[job].passed = None;
        if let Some((_, timer)) = self.runs[job].patience.take() {
            cloud.cancel_timer(timer);
        }
    }

    /// Of the reducers that wait for maps which have no slot, up to half hand theirs over, the latest first.
    fn make_room_for_maps(&mut self, id: JobId, cloud: &mut Cloud) {
        let run = &self.runs[id];
        let waits = |hold: &HoldId| {
            let intake = &self.attempts[*hold].intake;
            run.pending_maps.all.iter().any(|&map| !intake.has_saved(map, &run.shuffle))
        };
        let mut waiting: Vec<HoldId> = run.fetching.iter().copied().filter(waits).collect();
        waiting.sort_by_key(|&hold| Reverse((self.attempts[hold].began, self.attempts[hold].task.number)));
        waiting.truncate(waiting.len().div_ceil(2).min(run.pending_maps.all.len()));
        for hold in waiting {
            let Some((task, worker)) = self.attempts.get(hold).map(|attempt| (attempt.task, attempt.worker))
            else {
                continue;
            };
            self.stop_attempt(task, hold, cloud);
            if self.runs.task(task).attempts.is_empty() {
                self.requeue(task, cloud);
            }
            self.rerun_needed_maps(id, cloud);
            self.follow_vms(cloud);
            match self.runs[id].pending_maps.best_for(worker, &self.files, &self.workers) {
                Some(map) if self.workers.all[worker].vacancy.is_some() => {
                    self.start_attempt(Phase::Map.task(id, map), worker, cloud);
                }
                _ => self.review(id, cloud),
            }
        }
        self.follow_vms(cloud);
    }
}
