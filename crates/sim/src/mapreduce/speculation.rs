//! Backups of attempts that work for much longer than their peers did.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::Time;
use cumulo_model::mapreduce::MapReduce;
use cumulo_model::platform::Platform;
use cumulo_model::units::Duration;

use super::MapReduceDriver;
use super::attempts::Attempt;
use super::tags::{Phase, Subject, TaskId};
use super::workers::{Vacancy, WorkerId};
use crate::{Cloud, HoldId};

/// How long finished work took, against what its bytes and rate alone would give.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pace {
    took: f64,
    nominal: f64,
}

impl Pace {
    fn ratio(self) -> Option<f64> {
        (self.nominal > 0.0).then(|| self.took / self.nominal)
    }
}

#[derive(Debug)]
pub(super) struct Speculation {
    /// Of all jobs together. It stands in until a phase has a pace of its own.
    pace: Pace,
    median_speed: f64,
    /// Stragglers that have no backup yet, and since when.
    stragglers: BTreeSet<(Time, HoldId)>,
    found_at: BTreeMap<HoldId, Time>,
}

impl Speculation {
    pub fn new(cluster: &MapReduce, platform: &Platform) -> Speculation {
        let mut speeds: Vec<f64> = cluster.vms.iter().map(|&vm| platform.vm(vm).speed).collect();
        speeds.sort_by(f64::total_cmp);
        let median_speed = speeds[speeds.len() / 2];
        Speculation {
            pace: Pace::default(),
            median_speed,
            stragglers: BTreeSet::new(),
            found_at: BTreeMap::new(),
        }
    }
}

impl MapReduceDriver<'_> {
    /// When an attempt that is working becomes a straggler, by what is known now.
    fn overdue_at(&mut self, hold: HoldId) -> Option<Time> {
        let (slowness, attempt) = (self.cluster.straggler?, &self.attempts[hold]);
        let nominal = Some(self.nominal_time(attempt)).filter(|&nominal| nominal > Duration::ZERO)?;
        let own = self.runs[attempt.task.job].phase(attempt.task.phase).pace;
        let pace =
            own.ratio().or(self.speculation.pace.ratio()).unwrap_or(1.0 / self.speculation.median_speed);
        Some(attempt.working_since? + nominal * (slowness * pace))
    }

    pub(super) fn watch_for_straggler(&mut self, hold: HoldId, cloud: &mut Cloud) {
        let tag = Subject::Overdue(self.attempts[hold].task).tag();
        self.attempts[hold].overdue = self.overdue_at(hold).map(|at| cloud.set_monitor(at, tag));
    }

    pub(super) fn stop_watching(&mut self, hold: HoldId, cloud: &mut Cloud) {
        if let Some(timer) = self.attempts.get(hold).and_then(|attempt| attempt.overdue) {
            cloud.cancel_timer(timer);
        }
        if let Some(since) = self.speculation.found_at.remove(&hold) {
            self.speculation.stragglers.remove(&(since, hold));
        }
    }

    pub(super) fn note_pace(&mut self, hold: HoldId, cloud: &mut Cloud) {
        self.stop_watching(hold, cloud);
        let Some(since) = self.attempts[hold].working_since.take() else { return };
        let (task, nominal) = (self.attempts[hold].task, self.nominal_time(&self.attempts[hold]));
        for pace in [&mut self.speculation.pace, &mut self.runs[task.job].phase(task.phase).pace] {
            pace.took += Duration::between(since, cloud.now()).seconds();
            pace.nominal += nominal.seconds();
        }
    }

    pub(super) fn check_for_straggler(&mut self, task: TaskId, cloud: &mut Cloud) {
        let [hold] = self.runs.task(task).attempts[..] else { return };
        self.stop_watching(hold, cloud);
        if self.overdue_at(hold).is_some_and(|at| at <= cloud.now()) {
            self.speculation.stragglers.insert((cloud.now(), hold));
            self.speculation.found_at.insert(hold, cloud.now());
            self.may_start = true;
        } else {
            self.watch_for_straggler(hold, cloud);
        }
    }

    /// Gives stragglers the slots that no job wants. Returns the age of one that the horizon held back.
    pub(super) fn start_backups(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        while !self.workers.vacancies.is_empty() {
            let mut stragglers = self.speculation.stragglers.iter();
            let (since, hold, worker) =
                stragglers.find_map(|&(since, hold)| Some((since, hold, self.place_for_backup(hold)?)))?;
            if since >= horizon {
                return Some(since);
            }
            self.stop_watching(hold, cloud);
            self.start_attempt(self.attempts[hold].task, worker, cloud);
        }
        None
    }

    /// Another worker than the straggler's, as near to its block as can be. None if its input is gone.
    fn place_for_backup(&self, straggler: HoldId) -> Option<WorkerId> {
        let Attempt { task, worker, .. } = self.attempts[straggler];
        let (run, workers) = (&self.runs[task.job], &self.workers);
        let copies = match task.phase {
            Phase::Map
                if self.files.input(task.job, task.number).is_some_and(|at| self.files.is_lost(at)) =>
            {
                return None;
            }
            Phase::Map => self.files.input_copies(task.job, task.number),
            Phase::Reduce if !run.without_output.is_empty() || !run.pending_maps.all.is_empty() => {
                return None;
            }
            Phase::Reduce => &[],
        };
        let other = |set: &BTreeSet<Vacancy>| set.iter().copied().find(|vacancy| vacancy.worker != worker);
        let beside =
            copies.iter().filter(|&&copy| copy != worker).filter_map(|&copy| workers.all[copy].vacancy).min();
        let in_rack =
            || copies.iter().filter_map(|&copy| other(workers.vacancies_in(workers.rack(copy)))).min();
        beside.or_else(in_rack).or_else(|| other(&workers.vacancies)).map(|vacancy| vacancy.worker)
    }
}
