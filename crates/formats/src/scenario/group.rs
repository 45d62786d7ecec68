//! A group of VMs in the `platform` section.

use cumulo_model::elasticity::{Autoscale, Spot};
use cumulo_model::platform::{Billing, DatacenterId, PowerDraw, VmGroup};
use cumulo_model::units::{Bandwidth, Bytes, Duration, Millicores, Power, TimePrice, Varying};
use cumulo_model::{KeyPath, PolicyChoice, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::catalogue::{Cell, VmType};
use super::checks::check_range;
use super::limit::Limit;
use crate::faults::exponential;

/// The most cores or slots of a VM, and so of a task.
pub(super) const MAX_CORES: f64 = 1e6;

/// Identical VMs, named `NAME-0`, `NAME-1` and so on.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GroupSection {
    /// Unique in the platform.
    pub name: String,
    /// A type of the platform's `catalogue`, which gives the defaults for `cores`, `memory`, `price`, `speed` and
    /// `bandwidth`. A glob such as "*" makes a group of each type that it matches, named `NAME-TYPE`.
    #[serde(rename = "type")]
    pub vm_type: Option<String>,
    /// How many VMs there are. Default: 1.
    count: Option<u32>,
    /// Each VM's cores, perhaps a fraction. Default: 1.
    cores: Option<f64>,
    /// How much work a VM holds at once. Above `cores` it is time sharing. Default: `cores`, rounded up.
    slots: Option<u32>,
    /// Work of 1 s takes 1 / `speed` seconds. Default: 1.
    speed: Option<f64>,
    /// Each VM's memory. Default: unlimited.
    memory: Option<Limit<Bytes>>,
    /// Each VM's uplink, and its downlink. Default: unlimited.
    bandwidth: Option<Limit<Bandwidth>>,
    /// Shared equally by a VM's concurrent reads and writes. Default: unlimited.
    #[serde(default)]
    disk_bandwidth: Limit<Bandwidth>,
    /// From the start of a lease until the VM takes work.
    #[serde(default)]
    boot: Duration,
    /// For each VM. Default: free.
    price: Option<TimePrice>,
    /// How a lease is rounded. Default: exact.
    #[serde(default)]
    billing: BillingSection,
    /// A VM's draw, linear in its busy cores. Without it the group's energy is not counted.
    power: Option<PowerSection>,
    /// Leases VMs as they are needed. Without it every VM is leased for the whole run.
    autoscale: Option<AutoscaleSection>,
    /// Lets the provider take these VMs back.
    spot: Option<SpotSection>,
    /// The host, or the group of hosts, on which its leases begin. Default: any of the datacenter's.
    pub host: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct BillingSection {
    /// A lease is rounded up to a multiple of this.
    increment: Duration,
    /// The shortest lease that is billed.
    minimum: Duration,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PowerSection {
    /// With no core busy.
    idle: Power,
    /// With all cores busy.
    full: Power,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AutoscaleSection {
    /// The fewest VMs that stay leased.
    #[serde(default)]
    min: u32,
    /// The most VMs that can be leased. Default: the group's `count`, or a timetable's largest step if that is more.
    max: Option<u32>,
    /// The autoscaler. Default: `on-demand`.
    policy: Option<PolicyChoice>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SpotSection {
    /// From the end of a VM's boot until its notice. A plain time is the mean of an exponential.
    lifetime: Varying<Duration>,
    /// From the notice until the VM is gone. It takes no new work meanwhile.
    #[serde(default)]
    notice: Duration,
    /// How long until a VM that was taken back can be leased again. Default: 0.
    #[serde(default)]
    unavailable: Varying<Duration>,
}

impl GroupSection {
    /// How many VMs there can be, and the key that says so.
    pub fn size(&self, path: &KeyPath) -> (u32, KeyPath) {
        match self.autoscale.as_ref().and_then(|autoscale| autoscale.max) {
            Some(max) => (max, path.key("autoscale").key("max")),
            None => match self.autoscale.as_ref().and_then(AutoscaleSection::largest_step) {
                Some(step) if step > self.count.unwrap_or(1) => (step, path.key("autoscale").key("policy")),
                _ => (self.count.unwrap_or(1), path.key("count")),
            },
        }
    }

    /// Says so if `count` is written but has no effect, as it might be taken for the size at the start.
    pub fn warning(&self) -> Option<String> {
        let count = self.count?;
        let max = self.autoscale.as_ref()?.max?;
        (count != max).then(|| {
            format!(
                "the `count` of the group `{}` is not used: it scales from `autoscale.min` to {max} VMs",
                self.name
            )
        })
    }

    pub fn resolve(
        self,
        datacenter: DatacenterId,
        vm_type: Option<VmType>,
        path: &KeyPath,
    ) -> Result<VmGroup, Problem> {
        let (count, _) = self.size(path);
        let listed = vm_type.as_ref();
        let cores = own_or_listed(self.cores, listed.map(|listed| &listed.cores))?.unwrap_or(1.0);
        let memory = own_or_listed(self.memory.map(Limit::bytes), listed.map(|listed| &listed.memory))?;
        let bandwidth = match self.bandwidth {
            Some(own) => own,
            None => Limit::of(own_or_listed(None, listed.and_then(|listed| listed.bandwidth.as_ref()))?),
        };
        check_range(cores, 0.001..=MAX_CORES, path, "cores")?;
        let cores = Millicores::from_cores(cores);
        let slots = self.slots.unwrap_or(cores.cores().ceil() as u32);
        check_range(slots, 1.0..=MAX_CORES, path, "slots")?;
        let speed =
            own_or_listed(self.speed, listed.and_then(|listed| listed.speed.as_ref()))?.unwrap_or(1.0);
        check_range(speed, 1e-6..=1e9, path, "speed")?;
        Ok(VmGroup {
            price: self.price(listed, path)?,
            name: self.name,
            vm_type: self.vm_type,
            datacenter,
            count,
            cores,
            slots,
            speed,
            memory: memory.unwrap_or(Bytes::UNLIMITED),
            bandwidth: bandwidth.positive(path, "bandwidth")?,
            disk_bandwidth: self.disk_bandwidth.positive(path, "disk_bandwidth")?,
            boot: self.boot,
            billing: Billing { increment: self.billing.increment, minimum: self.billing.minimum },
            power: self.power.map(|power| power.resolve(&path.key("power"))).transpose()?,
            autoscale: self
                .autoscale
                .map(|section| section.resolve(count, &path.key("autoscale")))
                .transpose()?,
            spot: self.spot.map(|spot| spot.resolve(&path.key("spot"))).transpose()?,
            hosts: None,
        })
    }

    fn price(&self, vm_type: Option<&VmType>, path: &KeyPath) -> Result<TimePrice, Problem> {
        match (self.price, vm_type) {
            (None, Some(listed)) if self.spot.is_some() => listed.spot_price.ok_or_else(|| {
                Problem::at(path.key("type"), "the catalogue has no spot price for this type")
                    .help("give the group a `price`, or fill in `usd_per_hour_spot`")
            }),
            (price, listed) => {
                Ok(own_or_listed(price, listed.map(|listed| &listed.price))?.unwrap_or_default())
            }
        }
    }
}

/// A gap in the catalogue is an error only if the group has no value of its own.
fn own_or_listed<T: Clone>(own: Option<T>, listed: Option<&Cell<T>>) -> Result<Option<T>, Problem> {
    own.map(Ok).or_else(|| listed.cloned()).transpose().map_err(|gap| *gap)
}

impl PowerSection {
    fn resolve(self, path: &KeyPath) -> Result<PowerDraw, Problem> {
        let PowerSection { idle, full } = self;
        if full < idle {
            return Err(Problem::at(
                path.key("full"),
                format!("a busy VM cannot draw less than the {idle} of an idle one"),
            )
            .help("`full` is the whole draw, with the idle part in it"));
        }
        Ok(PowerDraw { idle, full })
    }
}

impl AutoscaleSection {
    /// Steps that are not well formed are left for the policy to refuse.
    fn largest_step(&self) -> Option<u32> {
        let policy = self.policy.as_ref().filter(|policy| policy.name.eq_ignore_ascii_case("schedule"))?;
        let steps = policy.parameters.get("steps")?.as_array()?;
        steps.iter().filter_map(|step| step["vms"].as_f64()).map(|vms| vms as u32).max()
    }

    fn resolve(self, max: u32, path: &KeyPath) -> Result<Autoscale, Problem> {
        if self.min > max {
            return Err(Problem::at(path.key("min"), format!("`min` is above the group's maximum of {max}"))
                .help("raise `max`, which defaults to the group's `count`"));
        }
        Ok(Autoscale {
            min: self.min,
            policy: self.policy.unwrap_or_else(|| PolicyChoice::named("on-demand")),
        })
    }
}

impl SpotSection {
    fn resolve(self, path: &KeyPath) -> Result<Spot, Problem> {
        if self.lifetime.mean() == Duration::ZERO {
            return Err(Problem::at(path.key("lifetime"), "a VM with a lifetime of 0 could never take work"));
        }
        Ok(Spot { lifetime: exponential(self.lifetime), notice: self.notice, unavailable: self.unavailable })
    }
}
