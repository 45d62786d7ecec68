//! Policies that are written in Python, behind the simulator's traits.

mod dispatcher;
mod hosted;
mod hosts;
mod others;
mod scheduler;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use cumulo_policies::{Fingerprint, NoParameters, PolicyKind, Program, Registry};
use cumulo_sim::elasticity::Autoscaler;
use cumulo_sim::hosts::{Allocation, Consolidation};
use cumulo_sim::hybrid::Partitioner;
use cumulo_sim::placement::Placement;
use cumulo_sim::tenancy::Dispatcher;
use cumulo_sim::workflow::Scheduler;
use pyo3::prelude::*;

pub(crate) use dispatcher::{free_workers, least_loaded};
pub(crate) use hosted::forking;
use hosted::{Hosted, Template};

/// A policy's name, its kind, the instance, and the methods that it overrides.
pub(crate) type Described = (String, String, Py<PyAny>, BTreeSet<String>);

/// Under an interpreter, the simulator's code is this module.
pub(crate) fn program(py: Python) -> PyResult<Program> {
    let interpreter = py.import("sys")?.getattr("executable")?.extract::<Option<String>>()?;
    Ok(Program {
        file: py.import("cumulo._native")?.getattr("__file__")?.extract()?,
        command: vec![interpreter.unwrap_or_default(), "-m".to_owned(), "cumulo".to_owned()],
    })
}

/// The shipped policies and these. With `copies`, each run gets its own; a rehearsal or a baseline always does.
pub(crate) fn registry(py: Python, policies: Vec<Described>, copies: bool) -> PyResult<Registry> {
    let mut registry = Registry::standard();
    if !policies.is_empty() {
        registry.before_building = Some(Box::new(move |occasion| hosted::announce(occasion, copies)));
    }
    for (name, kind, instance, overridden) in policies {
        let name = interned(name);
        let template = Arc::new(Template { name, instance, overridden });
        let registry = &mut registry;
        match kind.as_str() {
            "scheduler" => add::<dyn Scheduler>(registry, template, |hosted| Box::new(hosted)),
            "placement" => add::<dyn Placement>(registry, template, |hosted| Box::new(hosted)),
            "partitioner" => add::<dyn Partitioner>(registry, template, |hosted| Box::new(hosted)),
            "allocation" => add::<dyn Allocation>(registry, template, |hosted| Box::new(hosted)),
            "consolidation" => {
                let checks = hosts::checks_of(template.instance.bind(py))?;
                add::<dyn Consolidation>(registry, template, move |hosted| {
                    Box::new(hosts::Mover { hosted, checks })
                });
            }
            "dispatcher" => {
                add::<dyn Dispatcher>(registry, template, |hosted| Box::new(dispatcher::Queue::new(hosted)))
            }
            _ => {
                let periods = others::Periods::of(template.instance.bind(py))?;
                add::<dyn Autoscaler>(registry, template, move |hosted| {
                    Box::new(others::Scaler { hosted, periods })
                });
            }
        }
    }
    Ok(registry)
}

fn add<K: PolicyKind + ?Sized>(
    registry: &mut Registry,
    template: Arc<Template>,
    wrap: impl Fn(Hosted) -> Box<K> + Send + Sync + 'static,
) {
    let name = template.name;
    registry
        .register::<K, _>(name, "Written in Python", move |_: NoParameters| Ok(wrap(Hosted::new(&template))));
    // Its source would not tell of what it imports, or of its weights.
    registry.set_fingerprint::<K>(name, Fingerprint::Unknown);
}

/// A registry's names are static, so each distinct one is kept for good.
fn interned(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
    names.insert(kept);
    kept
}
