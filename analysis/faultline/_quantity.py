"""Shows a measure as what it is: a time, a share, money or a plain number."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

from faultline._text import duration, money, number, percent
from faultline._words import split_quantile
from faultline.result import Result

_SHARE_NAMES = re.compile(
    r"(.*(reliability|goodput|probability|utilisation|_share)|completed|waited"
    r"|sla_(breach|credit|worst_window|safe_promise)|cluster\.time\..*"
    r"|(services\..*|cluster\.requests)\.(served|availability|missed.*))")
# Files of release 0.3 give money the unit "1".
_MONEY_NAMES = re.compile(r"(remaining_|cluster\.|teams\..*\.)?cost")
_HEADLINE = ("service_reliability", "goodput", "completion_time", "cost", "sla_breach",
             "sla_credit", "cluster.requests.service_reliability", "cluster.cost",
             "cluster.jobs.queue_time", "cluster.jobs.queue_time_p95", "cluster.jobs.goodput",
             "cluster.jobs.service_reliability", "cluster.utilisation")


@dataclass(frozen=True)
class Quantity:
    kind: Literal["time", "share", "money", "number"]
    currency: str = ""

    def value(self, value: float | None) -> str:
        if value is None or math.isnan(value):
            return "–"
        if self.kind == "money" or (self.kind == "number" and abs(value) >= 1e7):
            return money(value, self.currency)
        if self.kind == "time":
            return duration(value)
        return percent(value) if self.kind == "share" else number(value)

    def size(self, difference: float) -> str:
        """How large a difference is. Shares differ by percentage points."""
        if self.kind == "share":
            return f"{number(100 * abs(difference), 3)} points"
        return duration(abs(difference), 3) if self.kind == "time" else self.value(abs(difference))

    def change(self, difference: float) -> str:
        return f"{'−' if difference < 0 else '+'}{self.size(difference)}" if difference else "0"

    def estimate(self, found: Any, is_change: bool = False) -> str:
        """An estimate from the JSON, with the margin of its 95% interval."""
        if not found:
            return "–"
        mean = found["mean"]
        text = self.change(mean) if is_change else self.value(mean)
        if not found["ci95"] or None in found["ci95"]:
            return text
        below, above = mean - found["ci95"][0], found["ci95"][1] - mean
        if max(below, above) <= 1e-9 * max(1, abs(mean)):
            return text
        if min(below, above) > max(below, above) / 2:
            return f"{text} ± {self._margin(max(below, above))}"
        return f"{text} (+{self._margin(above)} −{self._margin(below)})"

    def _margin(self, width: float) -> str:
        if self.kind == "time":
            return duration(width, 2)
        if self.kind == "money":
            return money(width, digits=2)
        return number(100 * width if self.kind == "share" else width, 2)


SHARE = Quantity("share")


def headline(study: Result) -> list[str]:
    """The main measures that have a value somewhere in a study's arrays."""
    data = study.data
    return [name for name in _HEADLINE if name in data and data[name].notnull().any()
            and (name != "cluster.utilisation" or data[name].fillna(0).any())]


def is_clear(change: Any) -> bool:
    """Whether the 95% interval of a change, as the JSON has it, leaves out 0."""
    ends = change and change["ci95"]
    return bool(ends and None not in ends and ends[0] * ends[1] > 0)


def array_name(study: Result, path: str) -> str:
    """The name of a measure's array, which has only plain characters and is not that of an axis.

    The path may end in a quantile, as "cost.p95" does.
    """
    name = "_".join(filter(None, split_quantile(path)))
    name = re.sub(rb"[^A-Za-z0-9_.+-]", b"_", name.encode())[:240].decode()
    return f"{name}_" if name in study.data.coords else name


def _units(result: Result, path: str) -> str:
    if result.kind == "run":
        return result.units(path) if path in result.summary.index else "1"
    if result.kind == "compare":
        return str(result.data["unit"].sel(measure=path).item())
    name = array_name(result, path)
    return str(result.data[name].units) if name in result.data else "1"


def quantity_of(result: Result, path: str) -> Quantity:
    name = split_quantile(path)[0]
    units = _units(result, name if result.kind in ("run", "compare") else path)
    if units == "h" or name == "completion_time":
        return Quantity("time")
    if units == "money" or _MONEY_NAMES.fullmatch(name):
        return Quantity("money", result.json.get("currency") or "")
    return Quantity("share" if _SHARE_NAMES.fullmatch(name) else "number")
