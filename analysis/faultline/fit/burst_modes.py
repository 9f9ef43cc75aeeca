"""The modes whose faults take several nodes at once."""

import math
from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np
import pandas as pd
from scipy import stats

from faultline._text import duration
from faultline.fit import toml
from faultline.fit.bursts import find_bursts
from faultline.fit.estimates import Floats
from faultline.fit.log import FaultLog
from faultline.fit.spreading import is_coarse

_MOST_SIZES = 1000
_WHOLE = 0.85  # this share counts as a whole rack or pod, as a few nodes may go unreported
_TOGETHER = 0.25  # the most by which a burst's repair times may differ on average, as a share
_HOLES = 1.25  # positions in name order that a burst of neighbours may span for each node
_SIGNIFICANCE = 0.01
# The end of a mode's name, and its unit.
_KINDS = {"bursts": "cluster", "bursts of neighbours": "cluster", "bursts in a rack": "rack",
          "bursts in a pod": "pod", "racks": "rack", "pods": "pod"}


@dataclass(frozen=True)
class BurstMode:
    name: str
    category: str
    starts: Floats
    unit: str
    units: float  # how many such units the log covers
    more_keys: dict[str, Any]
    rows: pd.Index  # its rows among the log's faults
    together: bool  # whether the nodes of a burst come back at once
    weight: float  # the share of an independent observation that one node's repair counts as

    def keys(self) -> dict[str, Any]:
        return {"unit": self.unit} | self.more_keys

    def pace(self, growth: float) -> float:
        """The factor on a unit's rate in a cluster that has `growth` times the log's nodes."""
        return growth if self.unit == "cluster" else 1


@dataclass(frozen=True)
class Bursts:
    log: FaultLog
    modes: list[BurstMode]
    numbers: pd.Series  # the burst's number, for each fault that is in one
    window: float | None

    @property
    def rows(self) -> pd.Index:
        return self.numbers.index

    @property
    def starts(self) -> Floats:
        return np.concatenate([np.zeros(0), *(mode.starts for mode in self.modes)])

    @property
    def count(self) -> int:
        return len(self.starts)

    def sentences(self) -> Iterator[str]:
        step = duration(self.log.resolution)
        counts = {unit: sum(len(each.starts) for each in self.modes if each.unit == unit)
                  for unit in ("rack", "pod")}
        yield (f"Bursts: {self.count:,}, of faults at most {duration(self.window)} apart"
               + "".join(f"; {count:,} in one {unit}" for unit, count in counts.items() if count)
               + "." if self.window else "Bursts: none found.")
        if any("adjacent" in mode.more_keys for mode in self.modes) and not self.log.racks:
            yield ("Some bursts take nodes that are neighbours by name, and do so in the model. If "
                   "those are racks, give --nodes-per-rack or --racks.")
        if self.log.resolution > 1:
            yield (f"Times are rounded to {step}, which hides shortages, and bursts but for those "
                   "of neighbours.")
        if is_coarse(self.log):
            yield (f"As starts are known only to {step}, the fit and the replay delay each fault "
                   "by a random part of that.")


def rack_tables(log: FaultLog) -> toml.Tables:
    if not (racks := log.racks):
        return {}
    return {("cluster",): {"nodes_per_rack": racks.nodes_per_rack} | (
        {"racks_per_pod": racks.racks_per_pod} if racks.racks_per_pod else {})}


def _nodes_in(log: FaultLog, unit: str) -> int:
    if unit == "cluster" or not (racks := log.racks):
        return log.nodes
    return racks.nodes_per_rack * (racks.racks_per_pod or 1 if unit == "pod" else 1)


def _beyond_chance(found: pd.Series, chances: pd.Series) -> pd.Series:
    """Keeps the bursts `found`, unless bursts of random nodes would pass the test as often."""
    return found & (stats.poisson.sf(found.sum() - 1, chances.sum()) < _SIGNIFICANCE or (
        chances < _SIGNIFICANCE / len(chances)))


def _kinds(log: FaultLog, faults: pd.DataFrame) -> pd.Series:
    """Classifies each burst of one category by the smallest part of the fleet that holds it."""
    def each(values: Any) -> Any:
        return pd.Series(values[faults["node"]], faults.index).groupby(faults["burst"])

    sizes = faults.groupby("burst")["node"].nunique()
    places, kinds = each(log.positions), pd.Series("bursts", sizes.index)
    room = np.floor(_HOLES * sizes)
    # A burst of nearly all nodes is as dense as one of neighbours.
    near = (places.max() - places.min() < room) & (room < log.nodes)
    kinds[_beyond_chance(near, (sizes * (room / log.nodes).clip(upper=1) ** (sizes - 1)).clip(
        upper=1))] = "bursts of neighbours"
    for unit, numbers in (("pod", log.racks.pod), ("rack", log.racks.rack)) if log.racks else ():
        if numbers is not None and (nodes := _nodes_in(log, unit)) < log.nodes:
            inside = _beyond_chance(each(numbers).nunique() == 1,
                                    (nodes / log.nodes) ** (sizes - 1.0))
            if unit == "pod":
                inside &= (kinds == "bursts") | (sizes >= _WHOLE * nodes)
            kinds[inside] = f"bursts in a {unit}"
            kinds[inside & (sizes >= _WHOLE * nodes)] = f"{unit}s"
    return kinds


def _mode(log: FaultLog, name: str, kind: str, faults: pd.DataFrame) -> BurstMode:
    bursts, unit = faults.groupby("burst"), _KINDS[kind]
    hours = faults["end"] - faults["start"]
    apart = (hours - hours.groupby(faults["burst"]).transform("median")).abs()
    together = bool(apart.sum() < _TOGETHER * hours.sum())
    sizes = np.sort(bursts["node"].nunique()).clip(max=_nodes_in(log, unit))
    kept = np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_SIZES)).round().astype(int)
    keys: dict[str, Any] = {"burst": sizes[kept if np.ptp(sizes) else [0]].tolist()}
    keys |= {"adjacent": True} if kind == "bursts of neighbours" else {}
    keys |= {"together": True} if together else {}
    is_one_unit = together and kind in ("racks", "pods")
    return BurstMode(name, faults["category"].iloc[0], bursts["start"].min().to_numpy(float), unit,
                     math.ceil(log.nodes / _nodes_in(log, unit)), {} if is_one_unit else keys,
                     faults.index, together,
                     float(sizes.sum() / (sizes ** 2).sum()) if together else 1)


def fit_bursts(logged: FaultLog, log: FaultLog, plain: bool) -> Bursts:
    """`log` is `logged` with its rounded times spread out."""
    numbers, window = (pd.Series([], dtype=np.int64), None) if plain else find_bursts(logged)
    modes, taken = [], {name.casefold() for name in log.effects}
    in_bursts = log.repairs.loc[numbers.index].assign(burst=numbers)
    commonest = in_bursts.value_counts(["burst", "category"]).reset_index().drop_duplicates("burst")
    in_bursts["category"] = numbers.map(commonest.set_index("burst")["category"])
    for category, faults in in_bursts.groupby("category"):
        for kind, rows in faults.groupby(faults["burst"].map(_kinds(log, faults))):
            name = f"{category} {kind}"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            modes.append(_mode(log, name, str(kind), rows))
    return Bursts(log, modes, numbers, window)
