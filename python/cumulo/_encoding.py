"""From Python's values to the text that the simulator reads."""

import functools
import itertools
import json
import math
import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from . import _native
from ._errors import InputError
from ._policies import Policy

MAX_ITEMS = 10_000_000
"""An iterable may have no end."""


@functools.cache
def _shipped() -> frozenset[str]:
    return frozenset(_native.shipped_policies())


class Encoder:
    """Writes values as JSON, in which a name stands for each of its `policies`."""

    def __init__(self, policies: Mapping[str, Policy]) -> None:
        self.policies = dict(policies)

    def encode(self, value: object) -> str:
        try:
            return json.dumps(self._plain(value), ensure_ascii=False)
        except RecursionError:
            raise InputError("a value holds itself, or is nested too deeply") from None

    def _plain(self, value: Any) -> Any:
        if isinstance(value, np.timedelta64):
            value = value.astype("timedelta64[us]")
        if isinstance(value, np.floating):
            # As it prints, so that float32(0.1) is 0.1.
            value = float(str(value))
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{value} is not a value: for no limit, write `unlimited`")
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, Mapping):
            return {str(key): self._plain(item) for key, item in value.items()}
        if isinstance(value, Policy):
            return self._name(value)
        if isinstance(value, timedelta):
            return f"{Decimal(value // timedelta(microseconds=1)) / 10**6:f} s"
        if isinstance(value, os.PathLike):
            return os.path.abspath(value)
        if isinstance(value, type) and issubclass(value, Policy):
            raise InputError(f"`{value.__name__}` is a class: write `{value.__name__}()`")
        if isinstance(value, set | frozenset):
            raise InputError("a set has no order, so results would not repeat: write a list")
        if not isinstance(value, Iterable) or isinstance(value, bytes):
            raise InputError(f"a scenario cannot hold {value!r}")
        items = list(itertools.islice(value, MAX_ITEMS + 1))
        if len(items) > MAX_ITEMS:
            raise InputError(f"a list is over the limit of {MAX_ITEMS} items")
        return [self._plain(item) for item in items]

    def _name(self, policy: Policy) -> str:
        """Its own name, with a number if another policy has that."""
        for name, known in self.policies.items():
            if known is policy:
                return name
        name = own = str(getattr(policy, "name", type(policy).__name__))
        for number in itertools.count(2):
            if name not in self.policies and name not in _shipped():
                break
            name = f"{own}-{number}"
        self.policies[name] = policy
        return name


def described(policies: Mapping[str, Policy]) -> list[tuple[str, str, Any, set[str]]]:
    """Policies as the simulator takes them."""
    return [(name, policy._kind, policy, policy._overridden()) for name, policy in policies.items()]
