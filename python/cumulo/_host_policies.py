"""The policies that give VMs their hosts."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from ._errors import PolicyError
from ._policies import Policy, period, seconds


class Host(NamedTuple):
    """A host. Sizes are cores times speed, and a limit, which includes `overcommit`, may be infinite."""

    name: str
    cores: float
    speed: float
    size_limit: float
    memory_limit: float
    size_reserved: float
    memory_reserved: float
    watts: list[float]
    """Its draw at evenly spaced points from idle to full, if it has `power`."""
    is_down: bool
    is_asleep: bool
    is_receiving: bool

    @property
    def size(self) -> float:
        """The work that it can do in a second."""
        return self.cores * self.speed


class HostedVm(NamedTuple):
    """A VM. It counts on the `host` that it is going to, and has none without a lease."""

    name: str
    cores: float
    speed: float
    memory: float
    host: int | None
    is_movable: bool
    demands: list[float]
    """At up to 30 checks, the newest first: its load then, plus its work's mean since the check before."""

    @property
    def size(self) -> float:
        """The work that it can do in a second."""
        return self.cores * self.speed


@dataclass(frozen=True)
class SiteView:
    """One datacenter at a check. Its hosts and VMs go by their positions in these lists."""

    now: float
    datacenter: str
    hosts: list[Host]
    vms: list[HostedVm]


class Allocation(Policy):
    """Gives a VM its host, as its lease begins or after its host has failed."""

    _kind = "allocation"
    _required = "choose"

    def choose(self, vm: HostedVm, hosts: list[Host]) -> int:
        """A position in `hosts`, which are those that the VM fits. There is at least one."""
        raise NotImplementedError

    def _choose(self, vm: Any, hosts: list[Any]) -> int:
        return self.choose(HostedVm._make(vm), list(map(Host._make, hosts)))


class Consolidation(Policy):
    """Moves VMs between hosts. One object serves every datacenter."""

    _kind = "consolidation"
    _required = "moves"
    first: float | timedelta = 0
    """The time of the first check."""
    every: float | timedelta = 300
    """The seconds between checks."""

    def moves(self, site: SiteView) -> Iterable[tuple[int, int]]:
        """`(vm, host)` pairs. Each VM must fit beside those before it, and stays reserved on its source meanwhile."""
        raise NotImplementedError

    def _moves(self, now: float, datacenter: str, hosts: list[Any], vms: list[Any]) -> list[tuple[int, int]]:
        site = SiteView(now, datacenter, list(map(Host._make, hosts)), list(map(HostedVm._make, vms)))
        moves = self.moves(site)
        if not isinstance(moves, Iterable):
            raise PolicyError(f"`moves` returned {moves!r}, and must return `(vm, host)` pairs")
        return list(moves)

    def _periods(self) -> tuple[float, float]:
        return period(self.every), seconds("first", self.first)
