//! Checks a run's record against the model's rules, from the scenario and the record alone.
//!
//! It shares no state and no shortcut with the simulator: progress is added up the slow way, job by job.

mod bill;
mod hosts;
mod machines;
mod traffic;
mod workflows;

use cumulo_model::Time;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::Platform;
use cumulo_model::workflow::Submission;

use crate::RunError;
use crate::record::{Cause, Ending, Entry, Event, Labels, Observer};

/// `Err` says which rule was broken.
type Verdict = Result<(), String>;

fn require(holds: bool, breach: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(breach()) }
}

/// Fails unless the outcome's metric is `recorded`, but for rounding.
fn require_metric(outcome: &Outcome, name: &str, recorded: f64) -> Verdict {
    let reported = outcome.metrics.get(name).unwrap_or(0.0);
    require((reported - recorded).abs() <= 1e-9 * recorded.abs() + 1e-12, || {
        format!("`{name}` is reported as {reported}, but the record adds up to {recorded}")
    })
}

/// An observer that remembers the first rule that a record breaks.
pub struct Audit<'a> {
    accounts: bill::Accounts<'a>,
    hosts: Option<hosts::Hosts<'a>>,
    machines: machines::Machines<'a>,
    traffic: traffic::Traffic<'a>,
    workflows: workflows::Workflows<'a>,
    latest: (Cause, Time),
    last_completion: Time,
    has_ended: bool,
    verdict: Verdict,
}

impl<'a> Audit<'a> {
    /// For a run of these workflows, and of any other workloads. With checkpoints, attempts vary in length.
    pub fn new(platform: &'a Platform, submissions: &'a [Submission], has_checkpoints: bool) -> Audit<'a> {
        Audit {
            accounts: bill::Accounts::new(platform),
            hosts: hosts::Hosts::new(platform),
            machines: machines::Machines::new(platform),
            traffic: traffic::Traffic::new(platform),
            workflows: workflows::Workflows::new(platform, submissions, has_checkpoints),
            latest: (Cause::START, Time::ZERO),
            last_completion: Time::ZERO,
            has_ended: false,
            verdict: Ok(()),
        }
    }

    /// Reads the next entry.
    pub fn read(&mut self, entry: &Entry) {
        if self.verdict.is_ok() {
            self.verdict =
                self.check(entry).map_err(|breach| format!("at {} s, {breach}", entry.time.seconds()));
        }
    }

    fn check(&mut self, entry: &Entry) -> Verdict {
        let (previous, time) = std::mem::replace(&mut self.latest, (entry.id, entry.time));
        require(entry.id.0 == previous.0 + 1 && !self.has_ended, || "an entry is out of order".to_owned())?;
        require(entry.time >= time, || "the clock goes back".to_owned())?;
        require(entry.cause < entry.id, || "an entry comes before its cause".to_owned())?;
        match entry.event {
            Event::WorkEnded { .. }
            | Event::LoadsEnded
            | Event::TransferEnded { ending: Ending::Done, .. } => {
                self.last_completion = entry.time;
            }
            Event::End { .. } => self.has_ended = true,
            _ => {}
        }
        self.accounts.read(entry);
        if let Some(hosts) = &mut self.hosts {
            hosts.check(entry, &mut self.machines)?;
        }
        self.machines.check(entry)?;
        self.traffic.check(entry, &self.machines)?;
        self.workflows.check(entry, &self.machines)
    }

    /// Whether the record kept every rule, and the outcome's totals are the record's.
    pub fn verdict(self, outcome: &Outcome) -> Result<(), RunError> {
        let totals = || {
            require(self.has_ended, || "the record has no end".to_owned())?;
            require_metric(outcome, "makespan_s", self.last_completion.seconds())?;
            let host_joules = self.hosts.map_or(Ok(Some(0.0)), |hosts| hosts.check_totals(outcome))?;
            self.accounts.check_totals(outcome, &self.machines, host_joules, self.latest.1)?;
            self.traffic.check_totals(outcome)?;
            self.workflows.check_totals(outcome)
        };
        self.verdict.and_then(|()| totals()).map_err(RunError::Audit)
    }
}

impl Observer for Audit<'_> {
    fn observe(&mut self, entry: &Entry, _: &dyn Labels) {
        self.read(entry);
    }
}
