//! Refuses arrivals that would never end, or not in any useful time.

use cumulo_model::arrivals::{Arrivals, MAX_CLIENTS};
use cumulo_model::platform::Platform;
use cumulo_model::tenancy::{Cohort, MAX_QUERIES, Tenancy};
use cumulo_model::units::{Bandwidth, Duration, significant};
use cumulo_model::{Problem, Steps, Time};

/// Shorter gaps would be lost in rounding to the clock's nanoseconds.
const MIN_GAP: Duration = Duration(10);

pub(super) fn check(tenancy: &Tenancy, platform: &Platform) -> Result<(), Problem> {
    let mut queries = 0.0;
    let mut clients = 0.0;
    for cohort in tenancy.cohorts.iter() {
        let path = || cohort.path().key("arrivals");
        let tenants = cohort.tenants.len() as f64;
        let paced = |per_second: f64, pace: &Steps<f64>| {
            let fastest = per_second * tenants * pace.values().copied().fold(0.0, f64::max);
            if fastest * MIN_GAP.seconds() > 1.0 {
                return Err(Problem::at(path(), format!("arrivals must be {MIN_GAP} apart on average")));
            }
            Ok(per_second * tenants * pace.integral(cohort.until))
        };
        queries += match &cohort.arrivals {
            Arrivals::Poisson { rate, profile, pace } => paced(rate.0 * profile.peak(), pace)?,
            Arrivals::Bursts { size, gap, pace } => {
                f64::from(*size) * (tenants + paced(1.0 / gap.mean().seconds(), pace)?)
            }
            Arrivals::Listed(times) => match &cohort.log {
                Some(log) => log.iter().map(|row| f64::from(row.copies)).sum(),
                None => tenants * times.len() as f64,
            },
            Arrivals::Clients { count, think } => {
                let most = tenants * f64::from(count.values().copied().max().unwrap_or(0));
                clients += most;
                if clients > f64::from(MAX_CLIENTS) {
                    return Err(Problem::at(
                        path(),
                        format!("this is over the limit of {MAX_CLIENTS} clients"),
                    ));
                }
                let seconds = Duration::between(Time::ZERO, cohort.until).seconds();
                seconds * closed_rate(tenancy, cohort, most, think.mean(), platform)?
            }
        };
        if queries > MAX_QUERIES {
            let count = significant(queries / 1e9, 3);
            let message = format!("up to {count} billion queries would arrive, over the limit of 2 billion");
            return Err(Problem::at(path(), message).help("shorten the `duration`, or lower the rate"));
        }
    }
    Ok(())
}

/// The most queries that `clients` can submit in a second.
fn closed_rate(
    tenancy: &Tenancy,
    cohort: &Cohort,
    clients: f64,
    think: Duration,
    platform: &Platform,
) -> Result<f64, Problem> {
    let workers = || cohort.vms.iter().map(|&vm| platform.vm(vm));
    let speed = workers().map(|vm| vm.speed).fold(0.0, f64::max);
    let disk = Bandwidth(workers().map(|vm| vm.disk_bandwidth.0).fold(0.0, f64::max));
    let classes = cohort.class_ids().map(|class| &tenancy.classes[class]);
    let service: Duration =
        classes.map(|class| (class.cpu.mean() / speed + class.io.mean() / disk) * class.share).sum();
    let path = cohort.path().key("arrivals").key("clients");
    let busiest = cohort.tenant_ids().map(|tenant| tenancy.tenants[tenant].load).fold(0.0, f64::max);
    let per_tenant = (clients / cohort.tenants.len() as f64 * busiest).ceil();
    if cohort.queue_limit.is_some_and(|limit| f64::from(limit) < per_tenant) {
        if think < MIN_GAP {
            let problem = Problem::at(path, "a rejected client would submit again at once, for ever");
            return Err(problem.help("give the clients a `think` time, or raise the `queue_limit`"));
        }
        return Ok(clients / think.seconds());
    }
    if think + service < MIN_GAP {
        let problem =
            Problem::at(path, "these closed clients would loop for ever: their queries take no time");
        return Err(problem.help("give the queries some `cpu`, or the clients a `think` time"));
    }
    let slots: f64 = workers().map(|vm| f64::from(vm.slots)).sum();
    let completed = (clients / (think + service).seconds()).min(slots / service.seconds());
    Ok(completed + cohort.timeout.map_or(0.0, |timeout| clients / (think + timeout).seconds()))
}
