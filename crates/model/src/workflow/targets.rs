//! What a workflow is judged by.

use crate::Stream;
use crate::units::{Duration, Factor, Money, Varying};

/// How long a workflow may take from its start. `F` is a number, or what it is drawn from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deadline<F = Factor> {
    /// This long.
    Within(Duration),
    /// This many times its fastest time.
    Factor(F),
    /// This share of the way from its fastest time to the time of its cheapest run.
    Between(F),
}

/// What a workflow may spend. `F` is a number, or what it is drawn from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget<F = Factor> {
    /// This much.
    Within(Money),
    /// This many times its cheapest cost.
    Factor(F),
}

/// A workflow's deadline, budget and priority, as the scenario words them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Targets<F = Factor> {
    /// Without one it is never late.
    pub deadline: Option<Deadline<F>>,
    /// Without one it is never too dear.
    pub budget: Option<Budget<F>>,
    /// 0 comes first.
    pub priority: u32,
}

impl<F> Default for Targets<F> {
    fn default() -> Self {
        Targets { deadline: None, budget: None, priority: 0 }
    }
}

impl Targets<Varying<Factor>> {
    /// Those of the submission of this name.
    pub(super) fn draw(&self, seed: u64, submission: &str) -> Targets {
        let draw = |factor: &Varying<Factor>, key: &str| match factor {
            Varying::Constant(factor) => *factor,
            drawn => drawn.sample(&mut Stream::new(seed, &format!("workflow/{submission}/{key}"))),
        };
        Targets {
            deadline: self.deadline.as_ref().map(|deadline| match deadline {
                Deadline::Within(time) => Deadline::Within(*time),
                Deadline::Factor(factor) => Deadline::Factor(draw(factor, "deadline")),
                Deadline::Between(share) => Deadline::Between(draw(share, "deadline")),
            }),
            budget: self.budget.as_ref().map(|budget| match budget {
                Budget::Within(money) => Budget::Within(*money),
                Budget::Factor(factor) => Budget::Factor(draw(factor, "budget")),
            }),
            priority: self.priority,
        }
    }
}
