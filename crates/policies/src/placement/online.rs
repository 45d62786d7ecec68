//! The online stage: an output goes towards the other inputs of the tasks that will read it.

use std::cmp::Reverse;

use cumulo_model::IdVec;
use cumulo_model::placement::datacenters_for;
use cumulo_model::platform::DatacenterId;
use cumulo_sim::placement::{Choice, Output};

use super::bea::Method;
use super::cost::Tariff;
use super::packing::computes;

/// Of a reader with more inputs, an even sample of this many stands for all. Otherwise a task that
/// gathers n outputs would cost n² steps.
const WIDEST: usize = 512;

/// The store with the best score under a paper's method.
pub(super) fn best_scoring(output: &Output, choice: &Choice, method: Method) -> DatacenterId {
    let pull = pull(output, method);
    let relocation = if method == Method::Zhao { output.size().0 as f64 } else { 0.0 };
    least(output, choice, |store| if store == output.written_in { 0.0 } else { relocation } - pull[store])
}

/// As [`best_scoring`] under Zhao's method, with each byte priced on the route that it would take.
pub(super) fn cheapest(output: &Output, choice: &Choice, tariff: &Tariff) -> DatacenterId {
    let pull = pull(output, Method::Zhao);
    let size = output.size().0 as f64;
    let pulling: Vec<_> = pull.entries().filter(|&(_, &bytes)| bytes > 0.0).collect();
    least(output, choice, |store| {
        let reads = pulling.iter().map(|&(site, &bytes)| tariff.cost(store, site, bytes, bytes / size));
        tariff.cost(output.written_in, store, size, 1.0) + reads.sum::<f64>()
    })
}

/// Ties go to the datacenter of the writer, then to one with VMs, then to the freest.
fn least(output: &Output, choice: &Choice, cost: impl Fn(DatacenterId) -> f64) -> DatacenterId {
    let costs: Vec<_> = choice.stores.iter().map(|&store| (store, cost(store))).collect();
    let lowest = costs.iter().map(|&(_, cost)| cost).fold(f64::INFINITY, f64::min);
    let tied = costs.iter().filter(|&&(_, cost)| cost == lowest).map(|&(store, _)| store);
    if tied.clone().any(|store| store == output.written_in) {
        return output.written_in;
    }
    let best = tied.min_by_key(|&store| (!computes(output.platform, store), Reverse(choice.free[store])));
    best.unwrap_or(choice.stores[0])
}

/// How strongly the future readers of an output draw it to each datacenter.
fn pull(output: &Output, method: Method) -> IdVec<DatacenterId, f64> {
    let workflow = &output.submission.workflow;
    let size = output.size();
    let mut pull = IdVec::<DatacenterId, _>::filled(output.platform.datacenters().len(), 0.0);
    let mut can_run = IdVec::<DatacenterId, _>::filled(pull.len(), false);
    let readers = workflow.dag.readers(output.dataset).iter();
    for &reader in readers.filter(|&&reader| !output.progress.is_finished(reader)) {
        can_run.fill(false);
        for site in datacenters_for(output.platform, &workflow.tasks[reader]) {
            can_run[site] = workflow.whereabouts.allows(output.dataset, site);
        }
        let inputs = workflow.dag.inputs(reader);
        let stride = inputs.len().div_ceil(WIDEST);
        let mut is_bound = false;
        for &other in inputs.iter().step_by(stride).filter(|&&other| other != output.dataset) {
            let Some(site) = output.progress.datacenter_of(other).filter(|&site| can_run[site]) else {
                continue;
            };
            let other = &workflow.datasets[other];
            pull[site] += match method {
                Method::Yuan => stride as f64,
                Method::Zhao if !other.fixed => stride as f64 * size.min(other.size).0 as f64,
                Method::Zhao if std::mem::replace(&mut is_bound, true) => 0.0,
                Method::Zhao => size.0 as f64,
            };
        }
    }
    pull
}
