"""All that a log tells about how long its nodes stay away."""

from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np
import pandas as pd

from faultline._text import percent
from faultline.fit.durations import Durations, fit_durations
from faultline.fit.estimates import Estimate, Floats
from faultline.fit.keys import Prior, law_priors
from faultline.fit.laws import KEYS, kaplan_meier
from faultline.fit.log import FaultLog
from faultline.fit.messages import counted, quoted, some
from faultline.fit.rounding import return_by_the_clock
from faultline.fit.shortages import Shortages, find_shortages
from faultline.fit.toml import Tables, duration, rounded
from faultline.fit.wording import long_time, ranged

Categories = dict[str, str]  # of each mode, by its name


@dataclass(frozen=True)
class Repairs:
    log: FaultLog
    times: dict[str, Durations | None]  # by category; None if its faults need no repair
    shortages: Shortages | None
    by_the_clock: bool

    @property
    def warmup(self) -> float:
        """Long enough to fill the repair shop."""
        return 4 * max([self.shortages.lasts.value if self.shortages else 0,
                        *(each.mean for each in self.times.values() if each)])

    def keys(self, category: str) -> dict[str, Any]:
        """For the table of a mode."""
        return {"repair": fitted.written()} if (fitted := self.times[category]) else {}

    def tables(self) -> Tables:
        if not (found := self.shortages):
            return {}
        return {("shortages",): {"share": rounded(found.share.value),
                                 "every": duration(found.every.value),
                                 "lasts": duration(found.lasts.value)}}

    def priors(self, modes: Categories) -> Iterator[Prior]:
        for name, category in modes.items():
            if (fitted := self.times[category]) and fitted.law:
                yield from law_priors(("failure", name, "repair"), fitted.law)

    def parameters(self, modes: Categories) -> Iterator[tuple[str, str, str, Estimate]]:
        """Mode, parameter, family and estimate."""
        for mode, category in modes.items():
            if (fitted := self.times[category]) and (law := fitted.law):
                yield from ((mode, f"repair.{name}", law.family, estimate) for name, estimate
                            in zip(KEYS[law.family], (law.time, law.shape)) if name)
        if found := self.shortages:
            yield from (("", f"shortages.{name}", "", getattr(found, name))
                        for name in ("share", "every", "lasts"))

    def in_words(self, category: str) -> str:
        return fitted.in_words() if (fitted := self.times[category]) else "none"

    def sentences(self) -> Iterator[str]:
        yield _shortages_in_words(self.log, self.shortages)
        if self.by_the_clock:
            yield ("Nodes return at set times of the day. The fit ends each repair on its own, and "
                   "so understates the peak of nodes out; size spares with --replay.")
        if unseen := [name for name, rows in self.log.faults.groupby("category")
                      if rows["open"].all()]:
            yield ("No repair was seen to end, so its time is only a lower bound: "
                   f"{some(unseen, 30)}.")

    def quantiles(self, category: str) -> tuple[Floats, Floats, Floats] | None:
        """Each logged time, the share that lasts beyond it, and the fitted time for that share."""
        if not (repair := self.times[category]):
            return None
        rows = _own_repairs(self.log, self.shortages, category)
        times, left = kaplan_meier(rows["hours"].to_numpy(),
                                   1 - rows["open"].to_numpy(float), np.ones(len(rows)))
        shares = 1 - (left + np.append(1, left[:-1])) / 2
        return times, left, (repair.law.quantiles(shares) if repair.law
                             else np.quantile(repair.values, shares))


def _shortages_in_words(log: FaultLog, found: Shortages | None) -> str:
    if found is None:
        return "Shortages: none found."
    held = log.faults.loc[found.held, "category"].unique()
    planned = (f" All were {quoted(held[0])}; if that was planned work, leave it out with "
               "--ignore." if len(held) == 1 and log.faults["category"].nunique() > 1 else "")
    return (f"Shortages: {found.count:,}, which held {counted(len(found.held), 'node')}. One "
            f"catches {ranged(found.share, percent)} of the repairs for "
            f"{ranged(found.lasts, long_time)}, after {ranged(found.every, long_time)} "
            f"without.{planned}")


def _own_repairs(log: FaultLog, shortages: Shortages | None, category: str) -> pd.DataFrame:
    """The faults that tell a category's time in repair: its own, or those of all categories if a
    shortage held each of its own that ended."""
    faults = log.faults.drop(shortages.held) if shortages else log.faults
    rows = faults[faults["category"] == category]
    if _was_held(log, shortages, category) and rows["open"].all():
        rows = faults
    return rows.assign(hours=rows["end"] - rows["start"])


def _was_held(log: FaultLog, shortages: Shortages | None, category: str) -> bool:
    return bool(shortages and (log.faults.loc[shortages.held, "category"] == category).any())


def _repair(log: FaultLog, shortages: Shortages | None, category: str,
            plain: bool) -> Durations | None:
    rows = _own_repairs(log, shortages, category)
    fitted = fit_durations(rows["hours"].to_numpy(), 1 - rows["open"].to_numpy(float),
                           log.resolution, plain)
    if fitted is None and _was_held(log, shortages, category):
        return Durations(None, np.zeros(1))  # a shortage can hold only what goes to repair
    return fitted


def fit_repairs(logged: FaultLog, log: FaultLog, burst_window: float | None,
                plain: bool) -> Repairs:
    """`log` is `logged` with its rounded times spread out."""
    shortages = None if plain else find_shortages(logged, burst_window)
    times = {name: _repair(log, shortages, name, plain) for name in log.faults["category"].unique()}
    return Repairs(log, times, shortages,
                   logged.resolution <= 1 and return_by_the_clock(logged.faults))
