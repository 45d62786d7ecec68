//! The decisions that a run can leave to its caller.

use std::collections::BTreeSet;
use std::fmt;
use std::task::Poll;

use cumulo_model::Time;
use cumulo_model::platform::{GroupId, VmId};
use cumulo_model::units::Money;

use crate::Cloud;
use crate::elasticity::GroupView;
use crate::tenancy::{Cluster, QueryId, WorkerId};
use crate::workflow::{FreeVms, ReadyTask};

/// A kind of decision that the caller makes in place of the scenario's policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// Each ready task's VM. Tasks come in the order of `fifo`.
    Scheduler,
    /// Each query's worker. The oldest query that can start comes first.
    Dispatcher,
    /// The size of a group. Its own autoscaler still says when to ask, and how long VMs linger.
    Autoscaler(GroupId),
}

/// What a run waits to hear. It holds the views that a policy would get.
#[non_exhaustive]
pub enum Question<'a> {
    /// Which of these VMs a task takes.
    Task(ReadyTask<'a>, FreeVms<'a>),
    /// Which worker a query takes. At least one of its pool [fits](crate::tenancy::Worker::fits) it.
    Query(QueryId, &'a Cluster),
    /// How many VMs a group should have.
    Scale(GroupId, GroupView),
}

/// The caller's decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// For [`Question::Task`].
    Vm(VmId),
    /// For [`Question::Task`], to start another of the [ready tasks](super::Simulation::ready_tasks), by its position.
    Task(usize, VmId),
    /// For [`Question::Query`].
    Worker(WorkerId),
    /// For [`Question::Scale`]. It is kept within the group's bounds.
    Size(u32),
    /// The task or query waits until the next instant, or the group keeps the size last asked for.
    Wait,
}

/// Why an answer was refused. The run is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BadAnswer {
    /// No question is open.
    NotAsked,
    /// It answers another kind of question.
    WrongKind,
    /// The VM or worker may not take that work, or has no room for it.
    NotFree,
}

impl fmt::Display for BadAnswer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            BadAnswer::NotAsked => "the run has no question open",
            BadAnswer::WrongKind => "the answer is of another kind than the question",
            BadAnswer::NotFree => "that VM or worker cannot take the work now",
        })
    }
}

impl std::error::Error for BadAnswer {}

/// How a run stands, for rewards. The counts are of tasks and of tenants' queries, a warm-up's left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The bill, if every lease ended now.
    pub cost: Money,
    /// The penalties of SLAs.
    pub penalty: Money,
    /// Tasks that have been completed.
    pub tasks_completed: u64,
    /// Queries that have been completed.
    pub queries_completed: u64,
    /// The seconds that workflows have taken, summed, with those that are under way.
    pub workflow_seconds: f64,
    /// The seconds that queries have spent in the system, summed, with those that are still in it.
    pub query_seconds: f64,
    /// Queries that have breached their SLA, lost ones included.
    pub late: u64,
    /// Work that has been rejected or aborted, or has failed.
    pub lost: u64,
    /// Work that is ready and has no slot, in a warm-up too.
    pub waiting: u64,
}

/// A driver's side of an exchange with the caller, about requests of type `R` that take a place of type `P`.
#[derive(Clone, Debug)]
pub(crate) struct Exchange<R, P> {
    asked: Option<R>,
    answer: Option<Option<P>>,
    /// The requests that were told to wait, and the instant for which that holds.
    waiting: BTreeSet<R>,
    instant: Time,
}

impl<R: Copy + Ord, P> Exchange<R, P> {
    pub fn new() -> Exchange<R, P> {
        Exchange { asked: None, answer: None, waiting: BTreeSet::new(), instant: Time::ZERO }
    }

    /// The request that the open question is about.
    pub fn asked(&self) -> Option<R> {
        self.asked.filter(|_| self.answer.is_none())
    }

    /// Gives that request a place, or has it wait.
    pub fn answer(&mut self, place: Option<P>) {
        self.answer = Some(place);
    }

    /// The caller's choice for a request. If there is none yet, the run pauses for it.
    pub fn choice(&mut self, request: R, cloud: &mut Cloud) -> Poll<Option<P>> {
        if std::mem::replace(&mut self.instant, cloud.now()) != cloud.now() {
            self.waiting.clear();
        }
        if self.waiting.contains(&request) {
            return Poll::Ready(None);
        }
        match (self.asked.replace(request), self.answer.take()) {
            (Some(asked), Some(place)) if asked == request => {
                self.asked = None;
                if place.is_none() {
                    self.waiting.insert(request);
                }
                Poll::Ready(place)
            }
            _ => {
                cloud.ask();
                Poll::Pending
            }
        }
    }
}
