//! Whether the master is up, and when it last wrote a checkpoint.

use cumulo_model::Time;
use cumulo_model::mapreduce::Master;
use cumulo_model::platform::VmId;

use crate::Cloud;
use crate::record::Cause;

#[derive(Clone, Debug)]
pub(super) struct MasterState {
    /// Without it the master is outside the cloud, and never fails.
    config: Option<Master>,
    up_since: Option<Time>,
}

impl MasterState {
    pub fn new(config: Option<Master>) -> MasterState {
        MasterState { config, up_since: None }
    }

    pub fn vm(&self) -> Option<VmId> {
        self.config.map(|config| config.vm)
    }

    pub fn runs_on(&self, vm: VmId) -> bool {
        self.vm() == Some(vm)
    }

    pub fn is_up(&self) -> bool {
        self.up_since.is_some()
    }

    /// Leases its VM. It is up at once unless that has to boot.
    pub fn start(&mut self, cause: Cause, cloud: &mut Cloud) {
        if let Some(vm) = self.vm()
            && !(cloud.require_vm(vm, cause) && cloud.vm(vm).is_up())
        {
            return;
        }
        self.come_up(Time::ZERO);
    }

    pub fn come_up(&mut self, now: Time) {
        self.up_since = Some(now);
    }

    /// Returns the time of its last checkpoint, if it writes any.
    pub fn crash(&mut self, now: Time) -> Option<Time> {
        let up_since = self.up_since.take()?;
        let period = self.config?.checkpoint?;
        Some(up_since.plus_nanos(now.nanos_since(up_since) / period.0 * period.0))
    }
}
