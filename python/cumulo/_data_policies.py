"""The policies that decide where data goes, before a run begins."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._native import HybridPlans
from ._policies import Policy


class Store(NamedTuple):
    """A datacenter's store. `room` leaves out the datasets that have a `home` or a `start` there."""

    name: str
    room: float


class Dataset(NamedTuple):
    """An initial dataset. It must stay at its `home` if it has one, and takes room at its `start` too."""

    workflow: str
    name: str
    size: int
    home: int | None
    start: int | None
    fixed: bool
    readers: list[int]
    """Tasks are numbered through all workflows."""


@dataclass(frozen=True)
class PlacementView:
    """The initial data of all workflows, and the stores that they share."""

    datacenters: list[Store]
    datasets: list[Dataset]
    allowed: list[list[int]]
    """For each dataset, the datacenters that its residency lets it be in and that it can reach."""


class Placement(Policy):
    """Gives initial datasets their stores. Outputs stay on the VMs that write them."""

    _kind = "placement"
    _required = "place"

    def place(self, view: PlacementView) -> Sequence[int] | None:
        """A datacenter for each dataset, or None if it finds no packing."""
        raise NotImplementedError

    def _place(
        self, stores: list[Any], datasets: list[Any], allowed: list[list[int]]
    ) -> Sequence[int] | None:
        view = PlacementView(list(map(Store._make, stores)), list(map(Dataset._make, datasets)), allowed)
        return self.place(view)


class Item(NamedTuple):
    """Data that queries need, with what sending it public costs and discloses."""

    name: str
    size: int
    money_usd: float
    sensitive_cells: int
    never_public: bool


class HybridQuery(NamedTuple):
    """A query that runs `frequency` times, for so many seconds each. Only a `movable` one may go public."""

    name: str
    frequency: int
    private_s: float
    public_s: float
    movable: bool
    needs: list[int]


class Estimate(NamedTuple):
    """A partition by the paper's objective. It `fits` if its queries are movable and it keeps the limits."""

    time_s: float
    money_usd: float
    disclosure_cells: int
    fits: bool


class PartitionView:
    """A hybrid workload: its `items`, its `queries`, and the limits `money_usd` and `disclosure_cells`."""

    def __init__(self, plans: HybridPlans) -> None:
        self._plans = plans
        self.items = list(map(Item._make, plans.items()))
        self.queries = list(map(HybridQuery._make, plans.queries()))
        self.money_usd, self.disclosure_cells = plans.limits()

    def estimate(self, public: Iterable[int]) -> Estimate:
        """The planned time, money and disclosure with these queries public."""
        return Estimate._make(self._plans.evaluate(list(public)))


class Partitioner(Policy):
    """Splits a hybrid workload. With `arrivals` it is not asked: a query goes public if it fits and gains."""

    _kind = "partitioner"
    _required = "partition"

    def partition(self, view: PartitionView) -> Iterable[int]:
        """The numbers of the queries that go public."""
        raise NotImplementedError

    def _partition(self, plans: HybridPlans) -> Any:
        public: Any = self.partition(PartitionView(plans))
        return list(public) if isinstance(public, Iterable) else public
