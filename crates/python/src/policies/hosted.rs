//! A Python object that serves one simulation.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use cumulo_model::{Stream, interrupt};
use cumulo_policies::Occasion;
use pyo3::prelude::*;

use crate::errors::{PolicyError, unwind_with};
use crate::views::Names;

thread_local! {
    /// The simulation whose policies this thread is building.
    static BUILDING: RefCell<Option<Arc<Context>>> = const { RefCell::new(None) };
    static IS_FORKING: Cell<bool> = const { Cell::new(false) };
}

/// A policy as the user gave it.
pub(super) struct Template {
    pub name: &'static str,
    pub instance: Py<PyAny>,
    pub overridden: BTreeSet<String>,
}

/// What the policies of one simulation share.
pub(super) struct Context {
    pub names: Names,
    seed: u64,
    copies: bool,
    /// A policy that is built twice, as for two groups, is still one object.
    instances: Mutex<BTreeMap<&'static str, Weak<Py<PyAny>>>>,
}

pub(super) fn announce(occasion: Occasion, copies: bool) {
    BUILDING.set(Some(Arc::new(Context {
        names: Names::new(occasion.scenario),
        seed: occasion.seed,
        copies: copies || occasion.is_trial,
        instances: Mutex::default(),
    })));
}

/// Within `clone`, every policy that is cloned gets an object of its own, even if it has yet to be called.
pub(crate) fn forking<T>(clone: impl FnOnce() -> T) -> T {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            IS_FORKING.set(false);
        }
    }
    let _reset = Reset;
    IS_FORKING.set(true);
    clone()
}

/// Its object is made at the first call, since a policy is also built just to be checked.
pub(super) struct Hosted {
    template: Arc<Template>,
    context: Option<Arc<Context>>,
    instance: Option<Arc<Py<PyAny>>>,
}

impl Hosted {
    pub fn new(template: &Arc<Template>) -> Hosted {
        Hosted { template: template.clone(), context: BUILDING.with_borrow(Clone::clone), instance: None }
    }

    pub fn overrides(&self, method: &str) -> bool {
        self.template.overridden.contains(method)
    }

    /// Whether an attribute of the policy as the user gave it is true.
    pub fn class_flag(&self, name: &str) -> bool {
        let read = |py: Python| self.template.instance.bind(py).getattr(name)?.is_truthy();
        Python::attach(read).unwrap_or_else(|error| unwind_with(error))
    }

    fn context(&self) -> &Context {
        self.context.as_ref().expect("a policy that is called was built for a simulation")
    }

    fn instance(&self, py: Python) -> PyResult<Arc<Py<PyAny>>> {
        let context = self.context();
        let instances = || context.instances.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(instance) =
            self.instance.clone().or_else(|| instances().get(self.template.name)?.upgrade())
        {
            return Ok(instance);
        }
        // This is a draw, so a sweep does not take the run for one that no seed can change.
        let seed = Stream::new(context.seed, "python").bits();
        let begun = self.template.instance.call_method1(py, "_begin", (seed, context.copies))?;
        let instance = Arc::new(begun);
        instances().insert(self.template.name, Arc::downgrade(&instance));
        Ok(instance)
    }

    /// Calls into the object. If that raises, the simulation is left.
    pub fn call<T>(&mut self, call: impl FnOnce(&Bound<PyAny>, &Names) -> PyResult<T>) -> T {
        interrupt::poll();
        let result = Python::attach(|py| {
            if self.instance.is_none() {
                self.instance = Some(self.instance(py)?);
            }
            let instance = self.instance.as_ref().expect("it has just been set");
            call(instance.bind(py), &self.context().names)
        });
        result.unwrap_or_else(|error| unwind_with(error))
    }
}

impl Clone for Hosted {
    fn clone(&self) -> Hosted {
        let copy = |py: Python| {
            let copy = py.import("copy")?.call_method1("deepcopy", (self.instance(py)?.bind(py),))?;
            Ok(Arc::new(copy.unbind()))
        };
        let mut instance = None;
        if self.instance.is_some() || IS_FORKING.get() {
            instance = Some(Python::attach(copy).unwrap_or_else(|error| unwind_with(error)));
        }
        Hosted { template: self.template.clone(), context: self.context.clone(), instance }
    }
}

/// What a policy's `method` has returned, which must be `wanted`.
pub(super) fn returned<'py, T: FromPyObjectOwned<'py>>(
    value: &Bound<'py, PyAny>,
    method: &str,
    wanted: &str,
) -> PyResult<T> {
    value
        .extract()
        .map_err(|_| PolicyError::new_err(format!("`{method}` returned {value:?}, and must return {wanted}")))
}
