//! What the leases and hosts of a service's steady state would cost over a month.

use std::ops::Range;

use cumulo_model::Time;
use cumulo_model::platform::GroupId;
use cumulo_model::units::{Duration, MONTH_SECONDS, Money};

use crate::{Cloud, Leasing};

/// The cost of the leases and hosts in `window`, which the cloud has metered, scaled to a month.
pub(super) fn monthly_cost(window: Range<Time>, cloud: &Cloud) -> Option<Money> {
    if window.is_empty() {
        return None;
    }
    let bill = cloud.bill();
    let platform = cloud.platform();
    // A run ends with its last query, which may be long before arrivals stop. The service would stay up.
    let quiet = bill.until.clamp(window.start, window.end)..window.end;
    let hours = Duration::between(window.start, window.end).seconds() / 3600.0;
    let mut dollars_an_hour = cloud.metered_host_cost(Duration::between(quiet.start, quiet.end)) / hours;
    for (id, group) in platform.groups().entries() {
        let mut nanos = 0;
        let mut paid_ahead = 0;
        for vm in platform.members(id).iter() {
            let account = &bill.vms[vm];
            nanos += u128::from(account.metered.0);
            paid_ahead += u128::from(Duration::between(quiet.start, account.paid_until.min(quiet.end)).0);
        }
        nanos += leased_without_work(id, &quiet, cloud).saturating_sub(paid_ahead);
        let mean_size = nanos as f64 / Duration::between(window.start, window.end).0 as f64;
        dollars_an_hour += group.price.0 * mean_size;
    }
    Some(Money(dollars_an_hour * (MONTH_SECONDS / 3600.0)))
}

/// The nanoseconds for which a group's VMs are leased during a time in which there is no work.
fn leased_without_work(group: GroupId, time: &Range<Time>, cloud: &Cloud) -> u128 {
    let terms = cloud.terms(group);
    let of_nth_vm = |nth: u32| match &terms.timetable {
        _ if terms.leasing == Leasing::Always || nth <= terms.min => Duration::between(time.start, time.end),
        Some(timetable) if !time.is_empty() => {
            let hours = timetable.hours(nth, Duration::ZERO);
            hours.leased_by(time.end) - hours.leased_by(time.start)
        }
        _ => Duration::ZERO,
    };
    (1..=cloud.platform().groups()[group].count).map(|nth| u128::from(of_nth_vm(nth).0)).sum()
}
