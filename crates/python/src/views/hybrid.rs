//! What a partitioner sees.

use cumulo_model::Id;
use cumulo_model::hybrid::{Instance, Plan, QueryId, Spend};
use pyo3::prelude::*;

use super::{amount, checked};

/// A hybrid workload, from which `cumulo.PartitionView` is made.
#[pyclass(frozen, module = "cumulo._native")]
pub(crate) struct HybridPlans(pub Instance);

/// Dollars and sensitive cells.
fn figures(spend: Spend) -> (f64, f64) {
    (amount(spend.micro_dollars) / 1e6, amount(spend.cells))
}

/// Its name, frequency, private and public seconds, whether it may go public, and the items that it needs.
type QueryRow = (String, u64, f64, f64, bool, Vec<u32>);

#[pymethods]
impl HybridPlans {
    fn limits(&self) -> (f64, f64) {
        figures(self.0.limits)
    }

    /// Each one's name, size, dollars and sensitive cells, and whether it is `never_public`.
    fn items(&self) -> Vec<(String, u64, f64, u64, bool)> {
        let items = self.0.items.iter();
        items
            .map(|item| {
                (item.name.clone(), item.size.0, figures(item.spend).0, item.spend.cells, item.never_public)
            })
            .collect()
    }

    fn queries(&self) -> Vec<QueryRow> {
        let mut rows = Vec::new();
        for (id, query) in self.0.queries.entries() {
            let needs = query.needs.iter().map(|item| item.0).collect();
            let [private, public] = [query.private_time, query.public_time].map(|time| time.seconds());
            rows.push((query.name.clone(), query.frequency, private, public, self.0.is_movable(id), needs));
        }
        rows
    }

    /// The planned seconds, dollars and sensitive cells with these queries public, and whether that is allowed.
    fn evaluate(&self, public: Vec<i64>) -> PyResult<(f64, f64, u64, bool)> {
        let ids =
            public.into_iter().map(|query| checked(query, self.0.queries.len(), "query").map(QueryId::new));
        let ids = ids.collect::<PyResult<Vec<_>>>()?;
        let may_move = ids.iter().all(|&query| self.0.is_movable(query));
        let plan = Plan::with_public(&self.0, ids);
        let spend = plan.spend();
        Ok((
            plan.loads().longest_ms() as f64 / 1e3,
            figures(spend).0,
            spend.cells,
            may_move && spend.fits(self.0.limits),
        ))
    }
}
