"""A scenario as it is written."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from . import _native
from ._encoding import Encoder, described
from ._errors import InputError, warn
from ._policies import Policy

Path: TypeAlias = str | os.PathLike[str]
ScenarioLike: TypeAlias = "Scenario | Mapping[str, Any] | Path"

POLICY_KEYS = {"scheduler", "dispatcher", "placement", "partitioner", "policy"}


class Scenario:
    """A platform, workloads and policies, with the keys of a scenario file. It is immutable.

    `base` is the folder that the paths in `data` start from.
    """

    _source: _native.Source
    _policies: dict[str, Policy]
    _origin: tuple[str, str | None, bool]
    """The file that it stands for, any text that it was given as, and whether that has the user's lines."""
    _unchanged: _native.Source
    _changes: tuple[str, ...]

    def __init__(self, data: Mapping[str, Any], *, base: Path = ".") -> None:
        if not isinstance(data, Mapping):
            raise InputError(
                f"a scenario is a dict, not {data!r}", help="see `Scenario.load` and `Scenario.parse`"
            )
        encoder = Encoder({})
        self.__setstate__(((_within(base), encoder.encode(data), False), (), encoder.policies))

    @classmethod
    def load(cls, path: Path) -> "Scenario":
        """Reads a scenario file, or puts a WfFormat, DAX or DOT file on the built-in platform."""
        scenario = cls.__new__(cls)
        scenario.__setstate__(((os.path.abspath(path), None, True), (), {}))
        if scenario._source.is_bare():
            warn(["this assumes the built-in platform and its prices; `to_yaml()` shows them"])
        return scenario

    @classmethod
    def parse(cls, text: str, *, base: Path = ".") -> "Scenario":
        """Reads YAML."""
        scenario = cls.__new__(cls)
        scenario.__setstate__(((_within(base), text, True), (), {}))
        return scenario

    def set(self, changes: Mapping[str, Any]) -> "Scenario":
        """A new scenario with each `{PATH: value}` applied in order, as by `--set`."""
        if not isinstance(changes, Mapping):
            raise InputError(f"changes are a dict of PATHs and values, not {changes!r}")
        encoder = Encoder(self._policies)
        added = [f"{path}={encoder.encode(value)}" for path, value in changes.items()]
        changed = object.__new__(type(self))
        vars(changed).update(
            vars(self), _source=self._source.changed(added), _changes=(*self._changes, *added)
        )
        # A policy that has been replaced gives up its name.
        named = (
            {holder[key] for holder, key in _policy_places(json.loads(changed._source.json()))}
            if encoder.policies
            else ()
        )
        changed._policies = {name: policy for name, policy in encoder.policies.items() if name in named}
        return changed

    def check(self) -> None:
        """Raises `InputError` for whatever can be found wrong without running."""
        warn(self._prepare(copies=True).check())

    def to_dict(self) -> dict[str, Any]:
        """All that it says, with Python policies as they were given."""
        data: dict[str, Any] = json.loads(self._source.json())
        for holder, key in _policy_places(data):
            holder[key] = self._policies.get(holder[key], holder[key])
        return data

    def to_yaml(self) -> str:
        """All that it says, with Python policies by name."""
        return self._source.yaml() + "\n"

    def _prepare(self, *, copies: bool, control: str | None = None) -> _native.Prepared:
        return _native.Prepared(self._source, described(self._policies), copies, control)

    def __repr__(self) -> str:
        return f"<Scenario with {', '.join(self.to_dict())}>"

    def __getstate__(self) -> tuple[Any, ...]:
        path, text, has_lines = self._origin
        origin = (path, self._unchanged.yaml(), False) if text is None else (path, text, has_lines)
        return origin, self._changes, self._policies

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._origin, self._changes, self._policies = state
        path, text, has_lines = self._origin
        self._unchanged = _native.Source.open(path) if text is None else _native.Source(path, text, has_lines)
        self._source = self._unchanged.changed(list(self._changes))


def _within(base: Path) -> str:
    """The file that a scenario without one stands for, and is named after."""
    return os.path.join(os.path.abspath(base), "scenario")


def _policy_places(data: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Each dict and key at which a policy is named."""
    if isinstance(data, dict):
        for key, value in data.items():
            if key in POLICY_KEYS and isinstance(value, str):
                yield data, key
            yield from _policy_places(value)
    elif isinstance(data, list):
        for item in data:
            yield from _policy_places(item)


def as_scenario(source: ScenarioLike, changes: Mapping[str, Any] | None = None) -> Scenario:
    """A scenario, a dict or a path as a scenario."""
    if not isinstance(source, Scenario):
        source = Scenario.load(source) if isinstance(source, str | os.PathLike) else Scenario(source)
    return source if changes is None else source.set(changes)
