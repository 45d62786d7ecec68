//! The metrics of the cloud, whatever its workloads.

metrics! {
    Run {
        /// From time 0 to the last completion of work or of a transfer.
        MAKESPAN: "makespan_s", "makespan", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The sum of `compute_usd`, `egress_usd` and `storage_usd`, and also of the `cost.` metrics.
        COST: "cost_usd", "cost", Dollars, Lower, Omitted { allowed: 1.0 };
        /// The part of the bill for leases of VMs, and for hosts while they are on.
        COMPUTE: "compute_usd", "compute", Dollars, Lower;
        /// The part of the bill for bytes that left their datacenter.
        EGRESS: "egress_usd", "egress", Dollars, Lower;
        /// The part of the bill for room in stores.
        STORAGE: "storage_usd", "storage", Dollars, Lower;
        /// The part of `cost_usd` that a hybrid workload's own prices add, if any.
        FEES: "fees_usd", "fees", Dollars, Lower;
        /// The workflows' share of the bill.
        COST_WORKFLOWS: "cost.workflows_usd", "cost workflows", Dollars, Lower;
        /// The tenants' share of the bill.
        COST_TENANTS: "cost.tenants_usd", "cost tenants", Dollars, Lower;
        /// The hybrid workload's share of the bill.
        COST_HYBRID: "cost.hybrid_usd", "cost hybrid", Dollars, Lower;
        /// The MapReduce jobs' share of the bill.
        COST_MAPREDUCE: "cost.mapreduce_usd", "cost mapreduce", Dollars, Lower;
        /// The index's share of the bill.
        COST_INDEX: "cost.index_usd", "cost index", Dollars, Lower;
        /// The leases of VMs on which nothing held a slot, and the hosts of a datacenter with only such VMs.
        COST_UNUSED: "cost.unused_usd", "cost unused", Dollars, Lower;
        /// All bytes sent, each transfer once, and interrupted ones as far as they got.
        NETWORK_BYTES: "network_bytes", "network traffic", Bytes, Lower;
        /// The bytes sent between datacenters, once however many links they crossed.
        WAN_BYTES: "wan_bytes", "WAN traffic", Bytes, Lower;
        /// Busy over leased core-seconds. Work that a fault undid counts as busy.
        UTILIZATION: "utilization", "utilization", Share, Higher;
        /// The part of the leases' cost that paid for cores which were not busy.
        IDLE: "idle_usd", "idle", Dollars, Lower;
        /// The leases' length, before rounding.
        VM_HOURS: "vm_hours", "vm hours", Plain, Lower;
        /// The energy of the hosts and VMs that have `power`, if any has, times each datacenter's `pue`.
        ENERGY: "energy_j", "energy", Joules, Lower;
        /// The events that the engine applied. It measures effort, and may differ between releases.
        EVENTS: "events", "events", Plain, Neither;
        /// With `faults`: crashes of leased VMs.
        VM_CRASHES: "vm_crashes", "vm crashes", Plain, Lower;
        /// With a spot group: VMs taken back.
        SPOT_RECLAIMS: "spot_reclaims", "spot reclaims", Plain, Lower;
        /// With an elastic or spot group: `vm_hours` of fixed groups.
        VM_HOURS_RESERVED: "vm_hours_reserved", "vm hours reserved", Plain, Neither;
        /// With an elastic or spot group: `vm_hours` of autoscaled groups.
        VM_HOURS_ON_DEMAND: "vm_hours_on_demand", "vm hours on demand", Plain, Neither;
        /// With an elastic or spot group: `vm_hours` of spot groups, fixed or autoscaled.
        VM_HOURS_SPOT: "vm_hours_spot", "vm hours spot", Plain, Neither;
        /// With an elastic or spot group: how many leases began.
        LEASES: "leases", "leases", Plain, Neither;
        /// With an elastic group: the time in which work waited that such a group could serve.
        UNDER_PROVISIONED: "under_provisioned_s", "under provisioned", Seconds, Lower;
        /// With an elastic group: the time in which no such work waited, and such a group had more VMs open
        /// than its held slots fill.
        OVER_PROVISIONED: "over_provisioned_s", "over provisioned", Seconds, Lower;
    }
}
