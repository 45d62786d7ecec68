"""Gymnasium environments. Importing this registers `cumulo/Schedule-v0`, `cumulo/Dispatch-v0` and `cumulo/Autoscale-v0`."""

import gymnasium

from ._single import AutoscaleEnv, DispatchEnv, ScheduleEnv
from ._vector import AutoscaleVectorEnv, DispatchVectorEnv, ScheduleVectorEnv

__all__ = [
    "AutoscaleEnv",
    "AutoscaleVectorEnv",
    "DispatchEnv",
    "DispatchVectorEnv",
    "ScheduleEnv",
    "ScheduleVectorEnv",
]

for _name in ("Schedule", "Dispatch", "Autoscale"):
    gymnasium.register(
        f"cumulo/{_name}-v0",
        entry_point=f"cumulo.gym:{_name}Env",
        vector_entry_point=f"cumulo.gym:{_name}VectorEnv",
    )
