//! From Rust's errors and unwinding to Python's exceptions.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use cumulo_model::interrupt::{self, Unwind};
use cumulo_model::{KeyPath, Problem};
use cumulo_report::OutputError;
use pyo3::prelude::*;

pyo3::import_exception!(cumulo._errors, CumuloError);
pyo3::import_exception!(cumulo._errors, InputError);
pyo3::import_exception!(cumulo._errors, PolicyError);

/// How often a long computation looks for Ctrl-C. Each look waits for the GIL.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

thread_local! {
    /// The exception that this thread is unwinding for.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

pub(crate) fn input_error(problem: &Problem, path: Option<KeyPath>) -> PyErr {
    InputError::new_err((problem.to_string(), path.map(|path| path.to_string()), problem.help.clone()))
}

pub(crate) fn output_error(error: OutputError) -> PyErr {
    match error {
        OutputError::Refused(problem) => input_error(&problem, None),
        other => CumuloError::new_err(other.to_string()),
    }
}

/// Leaves the simulation in which a policy has raised this.
pub(crate) fn unwind_with(error: PyErr) -> ! {
    let cause = error.to_string();
    RAISED.set(Some(error));
    Unwind::Failed(cause).raise()
}

/// The exception for what a thread has unwound with.
pub(crate) fn of_unwinding(payload: Box<dyn Any + Send>) -> PyErr {
    if let Some(error) = RAISED.take().filter(|_| payload.is::<Unwind>()) {
        return error;
    }
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    CumuloError::new_err(format!("this is a bug in Cumulo: {}", message.unwrap_or("no message")))
}

/// Runs Rust code without the GIL, until it ends, a policy raises or a signal's handler does.
pub(crate) fn detached<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    py.detach(|| {
        let last_look = Cell::new(Instant::now());
        let should_stop = move || {
            if last_look.get().elapsed() < SIGNAL_INTERVAL {
                return false;
            }
            let raised = Python::attach(|py| py.check_signals()).err();
            last_look.set(Instant::now());
            raised.map(|error| RAISED.set(Some(error))).is_some()
        };
        let outer = interrupt::set_check(Some(Box::new(should_stop)));
        let result = catch_unwind(AssertUnwindSafe(work));
        interrupt::set_check(outer);
        result.unwrap_or_else(|payload| Err(of_unwinding(payload)))
    })
}
