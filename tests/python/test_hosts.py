"""Allocation and consolidation that are written in Python."""

import pytest

import cumulo

HOSTS = {
    "platform": {
        "datacenters": [
            {
                "name": "dc",
                "hosts": [
                    {
                        "name": "h",
                        "count": 3,
                        "cores": 2,
                        "power": {"idle": "100 W", "full": "100 W", "sleep": 0},
                    }
                ],
                "vms": [{"name": "v", "count": 2, "memory": "1 GB"}],
            }
        ]
    },
    "loads": [{"name": "hum", "values": [0.5, 0.25], "step": "5 s"}],
}


def run(**policies):
    return cumulo.run(cumulo.Scenario({**HOSTS, "policies": policies}))


class Emptiest(cumulo.Allocation):
    def choose(self, vm, hosts):
        return min(range(len(hosts)), key=lambda at: hosts[at].size_reserved / hosts[at].size)


class Gather(cumulo.Consolidation):
    first = 2
    every = 4

    def __init__(self, to=0):
        self.to = to
        self.seen = []

    def moves(self, site):
        self.seen.append(site)
        return ((at, self.to) for at, vm in enumerate(site.vms) if vm.host != self.to)


def test_an_allocation_does_what_the_shipped_one_does():
    assert run(allocation=Emptiest()).metrics == run(allocation="spread").metrics
    assert run(allocation=Emptiest()).metrics["energy_j"] == 2000


def test_a_consolidation_sees_demands_and_its_moves_are_made():
    policy = Gather()
    assert run(allocation="spread", consolidation=policy).metrics["energy_j"] == 1200
    assert [site.now for site in policy.seen] == [2, 6]
    last = policy.seen[-1]
    assert last.vms[1] == cumulo.HostedVm("v-1", 1, 1, 1e9, 0, True, [0.25, 0.5])
    assert [host.is_asleep for host in last.hosts] == [False, True, True]


def test_a_decision_that_breaks_a_rule_is_a_policy_error():
    class Far(cumulo.Allocation):
        def choose(self, vm, hosts):
            return len(hosts)

    with pytest.raises(cumulo.PolicyError, match="did not choose one of the hosts"):
        run(allocation=Far())
    with pytest.raises(cumulo.PolicyError, match="no such pair"):
        run(consolidation=Gather(to=7))
