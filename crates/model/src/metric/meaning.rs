//! What a name in a run's results means, whether or not the table has it.

use super::{Better, Loss, Scope, TENANT, Unit, index, lookup, tenants, unlisted};

/// A set of queries whose losses are counted together, by the prefix of the metrics that count them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Queries<'a>(pub(super) &'a str);

impl Queries<'_> {
    /// Those of all tenants.
    pub const TENANTS: Queries<'static> = Queries("");
    /// The index's operations.
    pub const INDEX: Queries<'static> = Queries("index.");

    /// The names of the metrics that count how many were submitted and how many completed.
    pub fn counts(self) -> [String; 2] {
        if self == Queries::INDEX {
            [&index::OPERATIONS_SUBMITTED, &index::OPERATIONS_COMPLETED].map(|count| count.name.to_owned())
        } else {
            [&tenants::QUERIES_SUBMITTED, &tenants::QUERIES_COMPLETED]
                .map(|count| [self.0, count.name].concat())
        }
    }
}

/// How to read the values under a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meaning<'a> {
    /// The name.
    pub name: &'a str,
    /// What they are counted in.
    pub unit: Unit,
    /// The direction in which they improve.
    pub better: Better,
    /// How they treat lost queries.
    pub loss: Loss,
    /// Whose queries those are.
    pub queries: Queries<'a>,
}

impl<'a> Meaning<'a> {
    /// From the table, or by the naming conventions for a name that it lacks.
    pub fn of(name: &'a str) -> Meaning<'a> {
        let Some((metric, owner)) = lookup(name) else { return unlisted::meaning(name) };
        let queries = match (metric.scope, owner) {
            (Scope::Tenant, Some(owner)) => Queries(&name[..=TENANT.len() + owner.len()]),
            (Scope::Index, _) => Queries::INDEX,
            _ => Queries::TENANTS,
        };
        Meaning { name, unit: metric.unit, better: metric.better, loss: metric.loss, queries }
    }

    /// The name in words: "tenant acme latency p99".
    pub fn label(&self) -> String {
        match lookup(self.name) {
            Some((metric, owner)) => metric.label_for(owner),
            None => unlisted::label(self.name),
        }
    }
}
