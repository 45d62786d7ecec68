//! Notices a group that releases VMs only to boot them again.

use cumulo_model::Time;
use cumulo_model::platform::{VmGroup, VmId};
use cumulo_model::units::Duration;

use crate::Cloud;

/// Fewer hasty boots than this are no habit.
const MIN_HASTY: u64 = 10;

#[derive(Clone, Default)]
pub(super) struct Churn {
    last_release: Option<Time>,
    boots: u64,
    /// The boots that began so soon after a release that keeping the VM would have cost less.
    hasty: u64,
}

impl Churn {
    /// Releases a VM, and remembers when.
    pub fn release(&mut self, vm: VmId, cloud: &mut Cloud) {
        self.last_release = Some(cloud.now());
        cloud.release_vm(vm);
    }

    pub fn note_boot(&mut self, now: Time, boot: Duration) {
        self.boots += 1;
        self.hasty +=
            u64::from(self.last_release.is_some_and(|release| Duration::between(release, now) < boot));
    }

    /// It has no counts, so that a sweep says it once for all its runs.
    pub fn warning(&self, group: &VmGroup, linger: Duration) -> Option<String> {
        let is_habit = self.hasty >= MIN_HASTY && 2 * self.hasty > self.boots;
        (is_habit && linger < group.boot).then(|| {
            format!(
                "the group `{}` keeps releasing VMs and booting them again; keep them for longer with the \
                 autoscaler's `idle` or `cooldown`, as in `policy: {{on-demand: {{idle: {}}}}}`",
                group.name, group.boot
            )
        })
    }
}
