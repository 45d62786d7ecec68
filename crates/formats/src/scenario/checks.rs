//! Checks that several sections share.

use std::ops::RangeInclusive;

use cumulo_model::{KeyPath, Problem};

/// Refuses a name that is blank, or that was not `new` among those of its `kind`.
pub(super) fn check_name(
    kind: &str,
    name: &str,
    new: bool,
    item: impl FnOnce() -> KeyPath,
) -> Result<(), Problem> {
    let problem = if name.trim().is_empty() {
        Problem::new(format!("a {kind} needs a name"))
    } else if !new {
        Problem::new(format!("the {kind} name `{name}` is a duplicate"))
            .help(format!("give each {kind} a name of its own"))
    } else {
        return Ok(());
    };
    Err(problem.or_at(item().key("name")))
}

/// Refuses a value of `parent`'s `key` that is out of range.
pub(super) fn check_range(
    value: impl Into<f64>,
    range: RangeInclusive<f64>,
    parent: &KeyPath,
    key: &str,
) -> Result<(), Problem> {
    if range.contains(&value.into()) {
        return Ok(());
    }
    Err(Problem::at(parent.key(key), format!("`{key}` must be from {} to {}", range.start(), range.end())))
}

/// Refuses more `things` than the limit allows.
pub(super) fn check_limit(count: f64, limit: usize, things: &str, path: &KeyPath) -> Result<(), Problem> {
    if count <= limit as f64 {
        return Ok(());
    }
    Err(Problem::at(
        path.clone(),
        format!("this makes {count:.0} {things}, which is over the limit of {limit}"),
    ))
}
