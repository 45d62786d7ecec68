//! The lines that every run has, and those on faults and elasticity.

use cumulo_model::metric::{cloud as metric, workflows};
use cumulo_model::units::{Money, percent, significant};

use super::Summary;

const JOULES_PER_KWH: f64 = 3.6e6;

pub(super) fn write(summary: &mut Summary) {
    summary.add("makespan", makespan(summary));
    summary.add("cost", cost(summary));
    summary.add("shared as", bill_shares(summary));
    summary.add("data moved", data_moved(summary));
    summary.add("utilization", utilization(summary));
    if let Some(joules) = summary.value(&metric::ENERGY) {
        summary.add("energy", format!("{} kWh", significant(joules / JOULES_PER_KWH, 3)));
    }
    summary.add("VMs lost", vms_lost(summary));
    summary.add("elasticity", elasticity(summary));
}

fn makespan(summary: &Summary) -> Option<String> {
    let makespan = summary.time(&metric::MAKESPAN)?;
    let Some(bound) = summary.time(&workflows::LOWER_BOUND) else { return Some(makespan.to_string()) };
    Some(match summary.time(&workflows::PLANNED_MAKESPAN) {
        Some(planned) => format!("{makespan} (lower bound {bound}, planned {planned})"),
        None => format!("{makespan} (lower bound {bound})"),
    })
}

fn cost(summary: &Summary) -> Option<String> {
    let total = summary.money(&metric::COST)?;
    let mut paid = Vec::new();
    for part in [&metric::COMPUTE, &metric::EGRESS, &metric::STORAGE] {
        if let Some(dollars) = summary.positive(part) {
            paid.push(format!("{} {}", part.label, Money(dollars)));
        }
    }
    Some(if paid.len() > 1 { format!("{total} ({})", paid.join(", ")) } else { total.to_string() })
}

fn bill_shares(summary: &Summary) -> Option<String> {
    let workloads = &summary.outcome.summary.bill_shares;
    if workloads.is_empty() || summary.positive(&metric::COST).is_none() {
        return None;
    }
    let mut shares: Vec<String> = workloads.iter().map(|(name, share)| format!("{name} {share}")).collect();
    if let Some(dollars) = summary.positive(&metric::COST_UNUSED) {
        shares.push(format!("unused {}", Money(dollars)));
    }
    Some(shares.join(", "))
}

fn data_moved(summary: &Summary) -> Option<String> {
    let all = summary.bytes(&metric::NETWORK_BYTES)?;
    let wan = summary.bytes(&metric::WAN_BYTES)?;
    Some(format!("{all} ({wan} between datacenters)"))
}

fn utilization(summary: &Summary) -> Option<String> {
    let share = percent(summary.value(&metric::UTILIZATION)?);
    let hours = significant(summary.value(&metric::VM_HOURS)?, 3);
    Some(format!("{share} of {hours} VM-hours"))
}

fn vms_lost(summary: &Summary) -> Option<String> {
    match (summary.value(&metric::VM_CRASHES), summary.value(&metric::SPOT_RECLAIMS)) {
        (Some(crashes), Some(reclaims)) => Some(format!("{crashes} crashed, {reclaims} taken back")),
        (Some(crashes), None) => Some(format!("{crashes} crashed")),
        (None, Some(reclaims)) => Some(format!("{reclaims} taken back")),
        (None, None) => None,
    }
}

fn elasticity(summary: &Summary) -> Option<String> {
    let under = summary.time(&metric::UNDER_PROVISIONED)?;
    let over = summary.time(&metric::OVER_PROVISIONED)?;
    Some(format!("too few VMs for {under}, too many for {over}"))
}
