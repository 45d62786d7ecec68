//! Fixed, equal shares of the workers: the baseline of the MTDRSM paper.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::platform::VmId;
use cumulo_model::tenancy::{Tenancy, TenantId};
use cumulo_model::{IdVec, Problem};
use cumulo_sim::tenancy::Homes;

/// Deals the workers like cards: in each round every tenant takes the first of its VMs that is left.
pub(super) fn deal(tenancy: &Tenancy, homes: &mut Homes) -> Result<(), Problem> {
    let mut hands: IdVec<TenantId, Vec<VmId>> = IdVec::filled(homes.len(), Vec::new());
    let mut taken = BTreeSet::new();
    let mut unseen = BTreeMap::new();
    // Those with the least choice pick first.
    let mut players: Vec<TenantId> = homes.ids().collect();
    players.sort_by_key(|&tenant| homes[tenant].len());
    while !players.is_empty() {
        players.retain(|&tenant| {
            let deck = unseen.entry(homes[tenant].as_ptr()).or_insert_with(|| homes[tenant].iter());
            deck.find(|&&vm| taken.insert(vm)).inspect(|&&vm| hands[tenant].push(vm)).is_some()
        });
    }
    if let Some((tenant, _)) = hands.entries().find(|(_, hand)| hand.is_empty()) {
        let name = &tenancy.tenants[tenant].name;
        let tenants = homes.len();
        let workers = taken.len();
        let message = format!(
            "`static` gives each tenant workers of its own, but none is left for `{name}`: \
             there are {tenants} tenants and {workers} workers"
        );
        return Err(Problem::new(message).help("add workers, or choose a dispatcher that shares them"));
    }
    *homes = hands.into_vec().into_iter().map(Into::into).collect();
    Ok(())
}
