//! Scenarios with hosts that are refused.

use crate::support::{Sandbox, assert_says};

const SCENARIO: &str = "
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2, cores: 2, power: {idle: 100 W, full: 200 W}}]
      vms: [{name: v, count: 2, memory: 1 GB}]
    - {name: far, hosts: [{name: remote}]}
loads: [{name: hum, values: [0.5]}]
migrations: [{vm: v-0, to: h-1, at: 1 s}]
";

#[test]
fn check_names_each_mistake() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SCENARIO).call(&["check", "s.yaml"]).expect(0);
    for (changes, words) in [
        (&["DC.vms.v.cores=3"][..], "`v-0` fits no host: none has 3 cores"),
        (&["DC.vms.v.speed=2"], "has a speed of 2"),
        (&["DC.vms.v.count=5"], "`v-4` fits no host: none has a size of 1"),
        (&["DC.vms.v.count=3", "DC.vms.v.host=h-1"], "`v-2` fits no host"),
        (&["DC.vms.v.host=remote"], "`remote` is not in `dc`"),
        (&["DC.vms.v.host=h-2"], "the group `h` has 2"),
        (&["DC.vms.v.power={idle: 1 W, full: 2 W}"], "give `power` to the hosts"),
        (&["DC.hosts.h.name=v"], "duplicate"),
        (&["DC.hosts.h.name=v-1"], "already the name"),
        (&["DC.hosts.h.count=100001"], "over the limit"),
        (&["DC.hosts.h.power={table: [1 W, 2 W]}"], "the table has 2 values"),
        (&["DC.hosts.h.power.full=50 W"], "cannot draw less"),
        (&["DC.overcommit.cpu=0"], "not a number above 0"),
        (&["DC.migration_slowdown=10"], "from 0 to 0.99"),
        (&["DC.pue=0.5"], "from 1 to"),
        (&["DC.carbon=300"], "needs a unit, as in `300 g/kWh`"),
        (&["DC.carbon=-3 g/kWh"], "cannot be negative"),
        (&["DC.carbon={values: [1 g/kWh]}"], "their `step`"),
        (&["loads.hum.values=[50]"], "write 50% as 0.5"),
        (&["loads.hum.step=0"], "above 0"),
        (&["loads.hum.csv=a.csv"], "exactly one of"),
        (
            &["loads=[{name: a, values: [1]}, {name: b, vms: v-1, values: [1]}]"],
            "`v-1` already has the load `a`",
        ),
        (&["migrations.0.to=remote"], "different datacenters"),
        (&["migrations.0.to=h"], "a group of 2 hosts"),
        (&["DC.vms.v.memory=unlimited"], "`v-0` has no `memory`"),
        (
            &["DC.vms.v.memory=unlimited", "migrations=[]", "policies.consolidation=headroom"],
            "`v` has no `memory`",
        ),
        (&["policies.consolidation={classic: {parameter: 80}}"], "write 80% as 0.8"),
        (&["faults=[{host: v, at: 1 s}]"], "no host or host group named `v`"),
    ] {
        let changes: Vec<String> =
            changes.iter().map(|change| change.replace("DC", "platform.datacenters.dc")).collect();
        let mut arguments = vec!["check", "s.yaml"];
        arguments.extend(changes.iter().flat_map(|change| ["--set", change]));
        assert_says(&sandbox.call(&arguments).expect(2).stderr, words);
    }
}
