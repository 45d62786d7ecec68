"""What the package raises, and warns of."""

import operator
import warnings
from collections.abc import Iterable
from typing import Any


class CumuloError(Exception):
    """The base of all of Cumulo's errors."""


class InputError(CumuloError, ValueError):
    """Bad input, for which the command's exit code is 2. `path` is the PATH at fault, and `help` says what to do."""

    def __init__(self, message: str, path: str | None = None, help: str | None = None) -> None:
        super().__init__(message)
        self.path = path
        self.help = help


class PolicyError(CumuloError):
    """A policy's decision, or an answer, breaks a rule."""


class CumuloWarning(UserWarning):
    """A reason to read the numbers with care."""


def warn(messages: Iterable[str]) -> None:
    """For a public function to call, so that each warning points at its caller."""
    for message in messages:
        warnings.warn(message, CumuloWarning, stacklevel=3)


def whole(name: str, value: Any, least: int, most: int = 2**64 - 1) -> int:
    """An argument that must be a whole number within bounds."""
    if not hasattr(value, "__index__") or not least <= operator.index(value) <= most:
        raise InputError(f"`{name}` must be a whole number from {least} to {most}, not {value!r}", name)
    return operator.index(value)


def checked_seed(seed: int | None) -> int | None:
    return None if seed is None else whole("seed", seed, 0)
