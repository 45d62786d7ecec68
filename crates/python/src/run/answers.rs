//! The answers that a run has been given, from which it can be played again.

use std::sync::Arc;

use cumulo_model::platform::VmId;
use cumulo_sim::Answer;
use cumulo_sim::tenancy::WorkerId;

struct Link {
    answer: Answer,
    earlier: Answers,
}

/// A list that clones share, so that a fork costs the same however long the run has been.
#[derive(Clone, Default)]
pub(super) struct Answers(Option<Arc<Link>>);

impl Answers {
    pub fn push(&mut self, answer: Answer) {
        let earlier = std::mem::take(self);
        self.0 = Some(Arc::new(Link { answer, earlier }));
    }

    pub fn to_vec(&self) -> Vec<Answer> {
        let links = std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref());
        let mut answers: Vec<Answer> = links.map(|link| link.answer).collect();
        answers.reverse();
        answers
    }
}

/// One link at a time, since recursion would overflow the stack.
impl Drop for Answers {
    fn drop(&mut self) {
        while let Some(mut link) = self.0.take().and_then(Arc::into_inner) {
            self.0 = link.earlier.0.take();
        }
    }
}

/// An answer as a pickle holds it: its kind, a position and a number.
pub(super) type Pickled = (u8, usize, u32);

pub(super) fn pickled(answer: Answer) -> Pickled {
    match answer {
        Answer::Vm(vm) => (1, 0, vm.0),
        Answer::Task(position, vm) => (1, position, vm.0),
        Answer::Worker(worker) => (2, 0, worker.0),
        Answer::Size(size) => (3, 0, size),
        _ => (0, 0, 0),
    }
}

pub(super) fn unpickled((kind, position, number): Pickled) -> Answer {
    match kind {
        1 => Answer::Task(position, VmId(number)),
        2 => Answer::Worker(WorkerId(number)),
        3 => Answer::Size(number),
        _ => Answer::Wait,
    }
}
