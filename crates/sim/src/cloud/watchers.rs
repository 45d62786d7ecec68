//! Tells each driver, and the elastic groups, which VMs have changed since it last looked.

use cumulo_model::platform::VmId;

use super::Cloud;
use crate::Workload;

/// The elastic groups follow changes of VMs as the drivers do, under this number.
pub(crate) const FLEET: usize = Workload::COUNT;

impl Cloud {
    /// The next VM that has opened or closed, or whose free slots or memory have changed, since the calling
    /// driver last saw it here. At first that is every VM. It keeps a driver's own index of VMs up to date.
    #[inline]
    pub fn next_changed_vm(&mut self) -> Option<VmId> {
        self.next_changed_for(self.caller as usize)
    }

    #[cold]
    fn add_watcher(&mut self, bit: u8) {
        self.watchers |= bit;
        for vm in self.platform.vms().iter().rev() {
            self.mark_changed(vm);
        }
    }

    #[inline]
    pub(crate) fn next_changed_for(&mut self, watcher: usize) -> Option<VmId> {
        let bit = 1 << watcher;
        if self.watchers & bit == 0 {
            self.add_watcher(bit);
        }
        let vm = self.changed[watcher].pop()?;
        self.vms[vm].unseen_by &= !bit;
        Some(vm)
    }

    /// Tells the autoscalers that a driver has begun or ceased to [keep](crate::Driver::keeps) a VM.
    #[inline]
    pub fn note_use(&mut self, vm: VmId) {
        if self.watchers & (1 << FLEET) != 0 {
            self.changed_use.push(vm);
        }
    }

    pub(crate) fn next_changed_use(&mut self) -> Option<VmId> {
        self.changed_use.pop()
    }

    #[inline]
    pub(super) fn mark_changed(&mut self, vm: VmId) {
        self.mark_changed_for(vm, u8::MAX);
    }

    #[inline]
    pub(super) fn mark_changed_for(&mut self, vm: VmId, watchers: u8) {
        let mut untold = watchers & self.watchers & !self.vms[vm].unseen_by;
        self.vms[vm].unseen_by |= untold;
        while untold != 0 {
            self.changed[untold.trailing_zeros() as usize].push(vm);
            untold &= untold - 1;
        }
    }
}
