"""The modes whose faults take several nodes at once."""

from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np
import pandas as pd

from faultline._text import duration
from faultline.fit import toml
from faultline.fit.bursts import find_bursts
from faultline.fit.estimates import Floats
from faultline.fit.keys import Prior
from faultline.fit.log import FaultLog
from faultline.fit.spreading import is_coarse

_MOST_SIZES = 1000


@dataclass(frozen=True)
class BurstMode:
    name: str
    category: str
    starts: Floats
    unit: str
    units: float  # how many of them the log covers, each with a clock of its own
    more_keys: dict[str, Any]

    def keys(self) -> dict[str, Any]:
        return {"unit": self.unit} | self.more_keys

    def pace(self, growth: float) -> float:
        """The factor on a unit's rate in a cluster that has `growth` times the log's nodes."""
        return growth if self.unit == "cluster" else 1


@dataclass(frozen=True)
class Bursts:
    log: FaultLog
    modes: list[BurstMode]
    rows: pd.Index  # the faults that these modes explain
    window: float | None

    @property
    def starts(self) -> Floats:
        return np.concatenate([np.zeros(0), *(mode.starts for mode in self.modes)])

    @property
    def count(self) -> int:
        return len(self.starts)

    def tables(self, cluster_nodes: int) -> toml.Tables:
        """What the modes need of the rest of a scenario."""
        return {}

    def priors(self) -> Iterator[Prior]:
        """Of all but the modes' rates."""
        yield from ()

    def sentences(self) -> Iterator[str]:
        step = duration(self.log.resolution)
        yield (f"Bursts: {self.count:,}, of faults at most {duration(self.window)} apart."
               if self.window else "Bursts: none found.")
        if self.log.resolution > 1:
            yield f"Times are rounded to {step}, which hides bursts and shortages."
        if is_coarse(self.log):
            yield (f"As starts are known only to {step}, the fit and the replay delay each fault "
                   "by a random part of that.")


def fit_bursts(logged: FaultLog, log: FaultLog, plain: bool) -> Bursts:
    """`log` is `logged` with its rounded times spread out."""
    numbers, window = (pd.Series([], dtype=np.int64), None) if plain else find_bursts(logged)
    bursts = log.faults.loc[numbers.index].groupby(numbers).agg(
        category=("category", "first"), start=("start", "min"), size=("node", "size"))
    modes, taken = [], set(log.faults["category"])
    for category, rows in bursts.groupby("category"):
        name = f"{category} bursts"
        while name in taken:
            name += "_"
        kept = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_SIZES)).round().astype(int)
        modes.append(BurstMode(name, category, rows["start"].to_numpy(float), "cluster", 1,
                               {"burst": np.sort(rows["size"])[kept].tolist()}))
    return Bursts(log, modes, numbers.index, window)
