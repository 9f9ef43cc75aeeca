"""Reads values from the resolved scenario that a result holds as text."""

import re
from functools import lru_cache
from typing import Any

from tomlkit.exceptions import TOMLKitError

from faultline._text import YEAR
from faultline._values import scenario_of

_HOURS = {"ms": 1 / 3_600_000, "s": 1 / 3600, "min": 1 / 60, "h": 1, "d": 24, "w": 168, "y": YEAR}
_LONG_LIST = re.compile(r"^(\w+) = \[(\n.*?^|[^\n]{2000,})\]$", re.MULTILINE | re.DOTALL)
_NOT_SIMULATED = ("title", "run", "sweep", "optimize")


@lru_cache(maxsize=8)
def _parsed(scenario: str) -> dict[str, Any]:
    # A fault log or a trace of demand would take minutes to parse. Its hash still tells two apart.
    short = _LONG_LIST.sub(lambda found: f"{found[1]} = {hash(found[0])}", scenario)
    try:
        return scenario_of(short)
    except TOMLKitError:
        return {}


def value(scenario: str, key: str) -> Any:
    """The value of a key such as "job.nodes", or None if the scenario does not state it."""
    found: Any = _parsed(scenario)
    path: Any = _parsed(f"{key} = 0")
    while isinstance(path, dict):
        name, path = next(iter(path.items()), ("", None))
        found = found.get(name) if isinstance(found, dict) else None
    return found


def hours(scenario: str, key: str) -> float | None:
    """The value of a key in hours, if it is a duration."""
    found = re.fullmatch(rf"([\d.e+-]+) ({'|'.join(_HOURS)})", str(value(scenario, key)))
    return float(found[1]) * _HOURS[found[2]] if found else None


def are_alike(first: str, second: str) -> bool:
    """Whether two scenarios differ at most in their titles and in how they are sampled."""
    ours, theirs = _parsed(first), _parsed(second)
    return all(ours.get(name) == theirs.get(name) for name in {*ours, *theirs}
               if name not in _NOT_SIMULATED)
