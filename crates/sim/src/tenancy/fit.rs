//! Refuses queries that fit no worker of their tenant, or only in too many parts.

use cumulo_model::arrivals::Arrivals;
use cumulo_model::tenancy::{ClassId, Cohort, Demand, Isolation, MAX_QUERIES, Tenancy, TenantId};
use cumulo_model::units::Bytes;
use cumulo_model::{KeyPath, Problem};

use super::Cluster;
use super::queries::MAX_UNDER_WAY;

pub(super) fn check_fit(
    tenancy: &Tenancy,
    cohort: &Cohort,
    isolation: &Isolation,
    cluster: &Cluster,
) -> Result<(), Problem> {
    let parts_of = |tenant: TenantId, class: &str, demand: Demand, path: &dyn Fn() -> KeyPath| {
        let pool = &cluster.pools[cluster.tenants[tenant].pool];
        pool.parts_for(demand).ok_or_else(|| {
            let name = &tenancy.tenants[tenant].name;
            let after = if isolation.memory > Bytes::ZERO {
                format!(" under `{}`", isolation.name())
            } else {
                String::new()
            };
            let message = format!(
                "the query `{class}` of `{name}` fits no worker: it needs {} of memory, \
                 and the largest that the tenant may use, or has been dealt, has {} for queries{after}",
                demand.memory, pool.most_memory
            );
            Problem::at(path(), message).help("give the workers more `memory`, or the query less")
        })
    };
    let mut total = 0.0;
    let mut most = 1;
    if let Some(log) = cohort.log.as_ref().filter(|log| log.iter().any(|row| row.demand.is_some())) {
        for row in log.iter() {
            let class = &tenancy.classes[ClassId(cohort.classes.start + row.class.unwrap_or(0))];
            let tenant = TenantId(cohort.tenants.start + row.tenant);
            let parts = parts_of(tenant, &class.name, row.demand.unwrap_or_default(), &|| {
                cohort.path().key("arrivals")
            })?;
            total += f64::from(parts);
        }
    } else {
        let classes = || cohort.class_ids().map(|class| &tenancy.classes[class]);
        let largest = classes().filter(|class| class.cores == 1).max_by_key(|class| class.memory.mean());
        let queries = cohort.arrivals.expected_count(cohort.until);
        let tenants = if cohort.log.is_some() { 1.0 } else { cohort.tenants.len() as f64 };
        for class in largest.into_iter().chain(classes().filter(|class| class.cores > 1)) {
            let path = || cohort.path().key("queries").key(&class.name).key("memory");
            let mut parts = 1;
            for tenant in cohort.tenant_ids() {
                parts = parts.max(parts_of(tenant, &class.name, class.mean(), &path)?);
            }
            total += queries * tenants * class.share * f64::from(parts - 1);
            most = most.max(parts);
        }
    }
    check_parts(cohort, total, most)
}

/// The cohort's queries come to about `total` parts, and to at `most` so many each.
fn check_parts(cohort: &Cohort, total: f64, most: u32) -> Result<(), Problem> {
    let clients = match &cohort.arrivals {
        Arrivals::Clients { count, .. } => count.values().copied().max().unwrap_or(0),
        _ => 0,
    };
    let limit = if total > MAX_QUERIES {
        "2 billion parts".to_owned()
    } else if f64::from(clients) * cohort.tenants.len() as f64 * f64::from(most) > MAX_UNDER_WAY as f64 {
        format!("{MAX_UNDER_WAY} parts under way")
    } else {
        return Ok(());
    };
    let message =
        format!("cut to fit the workers, the queries of `{}` are over the limit of {limit}", cohort.name);
    Err(Problem::at(cohort.path(), message).help("give the workers more `cores`"))
}
