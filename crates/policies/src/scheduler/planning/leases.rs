//! What using a VM adds to the bill, in a plan under construction.

use cumulo_model::platform::VmId;
use cumulo_model::units::{Duration, Money};
use cumulo_model::{IdVec, Time};
use cumulo_sim::workflow::PlanView;

/// The latest lease of each VM that is paid for only while it is needed.
pub struct Leases<'a> {
    view: &'a PlanView<'a>,
    spans: IdVec<VmId, Option<(Time, Time)>>,
}

impl<'a> Leases<'a> {
    pub fn new(view: &'a PlanView<'a>) -> Leases<'a> {
        let span = |vm| if view.is_on_demand(vm) { view.lease(vm) } else { None };
        Leases { view, spans: view.platform().vms().iter().map(span).collect() }
    }

    /// The lease that covers a stretch of work, and the time that it adds to the bill. It is the VM's latest lease
    /// made longer, or a new one if that costs less.
    fn cover(&self, vm: VmId, start: Time, finish: Time) -> ((Time, Time), Duration) {
        let group = self.view.platform().vm(vm);
        let billed = |(from, until)| group.billing.billed(Duration::between(from, until));
        let fresh = (start - group.boot, finish);
        let Some(span) = self.spans[vm] else { return (fresh, billed(fresh)) };
        let longer = (span.0, span.1.max(finish));
        let added = billed(longer) - billed(span);
        if added <= billed(fresh) { (longer, added) } else { (fresh, billed(fresh)) }
    }

    pub fn added_cost(&self, vm: VmId, start: Time, finish: Time) -> Money {
        if self.view.is_on_demand(vm) {
            self.view.platform().vm(vm).price * self.cover(vm, start, finish).1
        } else {
            Money::default()
        }
    }

    pub fn book(&mut self, vm: VmId, start: Time, finish: Time) {
        if self.view.is_on_demand(vm) {
            self.spans[vm] = Some(self.cover(vm, start, finish).0);
        }
    }
}
