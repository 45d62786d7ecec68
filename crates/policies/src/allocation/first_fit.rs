//! Fills the hosts in the order listed.

use cumulo_model::Stream;
use cumulo_sim::hosts::{Allocation, Fitting, HostIndex, SiteView, VmView};

#[derive(Clone, Copy)]
pub(super) struct FirstFit;

impl Allocation for FirstFit {
    fn choose(
        &mut self,
        _: &VmView,
        mut fitting: Fitting,
        _: &SiteView,
        _: &mut Stream,
    ) -> Option<HostIndex> {
        fitting.next()
    }
}
