//! The metrics of hosts and of electricity.

metrics! {
    Run {
        /// With hosts, loads or a datacenter's electricity: what hosts and VMs drew, without `pue`.
        IT_ENERGY: "it_energy_j", "IT energy", Joules, Lower;
        /// With `carbon`: the grams emitted for `energy_j`.
        CARBON: "carbon_g", "carbon (g)", Plain, Lower;
        /// With `electricity_price`: what `energy_j` cost. It is not part of `cost_usd`.
        ELECTRICITY: "electricity_usd", "electricity", Dollars, Lower;
        /// The energy that the granted work would take at the most frugal point of any host's curve, with `pue`.
        ENERGY_BOUND: "hosts.energy_bound_j", "hosts energy bound", Joules, Neither;
        /// The time that hosts were on, waking included.
        ON_HOURS: "hosts.on_hours", "host hours", Plain, Lower;
        /// How often a host went to sleep.
        SLEEPS: "hosts.sleeps", "host sleeps", Plain, Neither;
        /// How often a host's own fault took it down.
        CRASHES: "hosts.crashes", "host crashes", Plain, Lower;
        /// The live migrations that were ordered.
        MIGRATIONS: "hosts.migrations", "migrations", Plain, Lower;
        /// Those that ended with a crash of their VM or of either host.
        MIGRATIONS_FAILED: "hosts.migrations_failed", "failed migrations", Plain, Lower;
        /// The bytes that migrations sent, which `network_bytes` includes.
        MIGRATION_BYTES: "hosts.migration_bytes", "migration traffic", Bytes, Lower;
        /// Host time overloaded over host time on: SLATAH, pooled over hosts.
        OVERLOAD: "hosts.overload_share", "overload share", Share, Lower;
        /// Host time overloaded or receiving a VM, over host time on: what CloudSim prints as SLATAH.
        STRAINED: "hosts.strained_share", "strained share", Share, Lower;
        /// The work lost to `migration_slowdown`, over all demand: PDM.
        MIGRATION_LOSS: "hosts.migration_loss_share", "migration loss share", Share, Lower;
        /// The demand that was not served, for any reason, over all demand.
        UNMET: "hosts.unmet_share", "unmet share", Share, Lower;
        /// `hosts.overload_share` times `hosts.migration_loss_share`.
        SLAV: "hosts.slav", "SLAV", Plain, Lower;
        /// `hosts.slav` times `energy_j` in kWh.
        ESV: "hosts.esv", "ESV", Plain, Lower;
    }
}
