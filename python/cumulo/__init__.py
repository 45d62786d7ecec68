"""Cumulo, a deterministic discrete-event cloud simulator.

`run` simulates a `Scenario` once, `sweep` varies it, and `Simulation` steps through it. An instance of `Scheduler`,
`Dispatcher`, `Autoscaler`, `Placement`, `Partitioner`, `Allocation` or `Consolidation` stands wherever a policy's
name does. The Gymnasium environments are in `cumulo.gym`. Outputs are seconds, bytes and dollars.
"""

from ._calibration import Calibration, Replay, calibrate, replay
from ._data_policies import Partitioner, PartitionView, Placement, PlacementView
from ._errors import CumuloError, CumuloWarning, InputError, PolicyError
from ._host_policies import Allocation, Consolidation, Host, HostedVm, SiteView
from ._native import VERSION, Controls, GroupView, PlanView, Query, ReadyTask, Rehearsal, Vm, VmState, Worker
from ._policies import Autoscaler, Dispatcher, Plan, Scheduler
from ._result import Result, run
from ._scenario import Scenario
from ._simulation import Decision, Simulation
from ._sweep import Sweep, sweep
from ._table import Table

__version__ = VERSION

__all__ = [
    "Allocation",
    "Autoscaler",
    "Calibration",
    "Consolidation",
    "Controls",
    "CumuloError",
    "CumuloWarning",
    "Decision",
    "Dispatcher",
    "GroupView",
    "Host",
    "HostedVm",
    "InputError",
    "PartitionView",
    "Partitioner",
    "Placement",
    "PlacementView",
    "Plan",
    "PlanView",
    "PolicyError",
    "Query",
    "ReadyTask",
    "Rehearsal",
    "Replay",
    "Result",
    "Scenario",
    "Scheduler",
    "Simulation",
    "SiteView",
    "Sweep",
    "Table",
    "Vm",
    "VmState",
    "Worker",
    "calibrate",
    "replay",
    "run",
    "sweep",
]
