//! Why a run gave no results.

use std::fmt;

use cumulo_model::Problem;

/// Why a run gave no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunError {
    /// The scenario asks for something impossible.
    Input(Problem),
    /// A policy made a decision that breaks the model's rules.
    Policy(String),
    /// The audit found that the run broke the model's rules, which is a bug in Cumulo.
    Audit(String),
}

impl From<Problem> for RunError {
    fn from(problem: Problem) -> RunError {
        RunError::Input(problem)
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            RunError::Input(problem) => problem.fmt(out),
            RunError::Policy(cause) => write!(out, "a policy broke the rules: {cause}"),
            RunError::Audit(cause) => write!(out, "the audit failed: {cause}"),
        }
    }
}

impl std::error::Error for RunError {}
