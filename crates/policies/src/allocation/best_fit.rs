//! Leaves the least room over.

use cumulo_model::Stream;
use cumulo_sim::hosts::{Allocation, Fitting, HostIndex, SiteView, VmView};

#[derive(Clone, Copy)]
pub(super) struct BestFit;

impl Allocation for BestFit {
    fn choose(&mut self, _: &VmView, fitting: Fitting, site: &SiteView, _: &mut Stream) -> Option<HostIndex> {
        super::least(fitting, |host| site.hosts[host].size - site.hosts[host].reserved.size)
    }
}
