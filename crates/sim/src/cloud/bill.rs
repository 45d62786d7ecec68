//! The itemised bill.

use cumulo_model::platform::GroupId;
use cumulo_model::units::Money;

use super::Cloud;

/// The three parts of the bill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChargeKind {
    /// Leases of VMs.
    Compute,
    /// Bytes that left their datacenter.
    Egress,
    /// Room in stores.
    Storage,
}

impl ChargeKind {
    /// Its name in tables, and before `_usd` in the metrics.
    pub fn name(self) -> &'static str {
        ["compute", "egress", "storage"][self as usize]
    }
}

/// One line of the bill.
#[derive(Clone, Debug, PartialEq)]
pub struct Charge {
    /// The part that it counts towards.
    pub kind: ChargeKind,
    /// What it is for: a VM group, a datacenter or a fee.
    pub item: String,
    /// How much.
    pub amount: Money,
}

impl Cloud {
    /// Adds a fee that no lease, transfer or store accounts for. Fees for the same item share a line.
    pub fn charge(&mut self, kind: ChargeKind, item: &str, amount: Money) {
        match self.fees.iter_mut().find(|fee| fee.kind == kind && fee.item == item) {
            Some(fee) => fee.amount += amount,
            None => self.fees.push(Charge { kind, item: item.to_owned(), amount }),
        }
    }

    /// What a group's leases that have ended cost. In `Driver::finish` that is all of them.
    pub fn lease_cost(&self, group: GroupId) -> Money {
        Money(self.platform.groups()[group].price.0 * (self.billed_nanos(group) as f64 / 3.6e12))
    }

    pub(super) fn billed_nanos(&self, group: GroupId) -> u128 {
        self.platform.members(group).iter().map(|vm| u128::from(self.vms[vm].billed.0)).sum()
    }

    /// The lines of the bill that are not 0. It is complete in `Driver::finish`.
    pub fn bill(&self) -> Vec<Charge> {
        let groups = self.platform.groups().entries();
        let leases = groups.map(|(id, group)| (ChargeKind::Compute, &group.name, self.lease_cost(id)));
        let sites = self.platform.datacenters().entries();
        let egress =
            sites.clone().map(|(id, site)| (ChargeKind::Egress, &site.name, self.network.egress[id]));
        let storage = sites.map(|(id, site)| (ChargeKind::Storage, &site.name, self.storage_cost(id)));
        let fees = self.fees.iter().map(|fee| (fee.kind, &fee.item, fee.amount));
        let lines = leases.chain(egress).chain(storage).chain(fees).filter(|line| line.2.0 != 0.0);
        lines.map(|(kind, item, amount)| Charge { kind, item: item.clone(), amount }).collect()
    }
}
