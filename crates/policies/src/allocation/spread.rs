//! Keeps the hosts evenly filled.

use cumulo_model::Stream;
use cumulo_sim::hosts::{Allocation, Fitting, HostIndex, SiteView, VmView};

#[derive(Clone, Copy)]
pub(super) struct Spread;

impl Allocation for Spread {
    fn choose(&mut self, _: &VmView, fitting: Fitting, site: &SiteView, _: &mut Stream) -> Option<HostIndex> {
        super::least(fitting, |host| site.hosts[host].reserved.size / site.hosts[host].size)
    }
}
