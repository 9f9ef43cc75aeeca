"""A fit in words and tables, for the terminal, the scenario's head and the page."""

from typing import Callable, Iterator

import numpy as np
import pandas as pd

from faultline._text import duration, number, percent, printable
from faultline.fit.durations import Durations
from faultline.fit.estimates import Estimate
from faultline.fit.laws import FEWEST_EVENTS, KEYS, Law
from faultline.fit.log import FaultLog
from faultline.fit.messages import counted, quoted, some
from faultline.fit.model import Model
from faultline.fit.shortages import Shortages
from faultline.fit.spreading import is_coarse

Rows = list[list[str]]  # the first is the header


def _long(hours: float) -> str:
    return f"{number(hours / 8766)} y" if hours > 24_000 else duration(hours)


def _ranged(estimate: Estimate, show: Callable[[float], str] = number) -> str:
    return f"{show(estimate.value)} ({show(estimate.low)} to {show(estimate.high)})"


def _law(law: Law) -> str:
    time, shape = KEYS[law.family]
    return (f"{law.family}, {time} {_ranged(law.time, _long)}"
            + (f", {shape} {_ranged(law.shape)}" if shape else ""))


def time_taken(fitted: Durations | None) -> str:
    if fitted is None:
        return "none"
    return _law(fitted.law) if fitted.law else f"empirical, mean {duration(fitted.mean)}"


def faults_by_node(log: FaultLog) -> pd.Series:
    """Of the nodes that the log names."""
    return pd.Series(np.bincount(log.faults["node"], minlength=len(log.node_names)),
                     log.node_names)


def _spread(model: Model) -> str:
    counts, nodes = faults_by_node(model.log), model.log.nodes
    mean = counts.sum() / nodes
    spread = f"faults per node have mean {number(mean)} and variance " \
             f"{number((counts ** 2).sum() / nodes - mean ** 2)}"
    if lemons := model.hazards.lemons:
        return (f"Lemons: {_ranged(lemons.fraction, percent)} of the nodes have "
                f"{_ranged(lemons.factor)} times the hazard; {spread}.")
    return f"Lemons: none found; {spread}."


def _shortages(log: FaultLog, found: Shortages | None) -> str:
    if found is None:
        return "Shortages: none found."
    held = log.faults.loc[found.held, "category"].unique()
    planned = (f" All were {quoted(held[0])}; if that was planned work, leave it out with "
               "--ignore." if len(held) == 1 and log.faults["category"].nunique() > 1 else "")
    return (f"Shortages: {found.count:,}, which held {counted(len(found.held), 'node')}. One "
            f"catches {_ranged(found.share, percent)} of the repairs for "
            f"{_ranged(found.lasts, _long)}, after {_ranged(found.every, _long)} without.{planned}")


def sentences(model: Model) -> Iterator[str]:
    log, weather = model.log, model.hazards.weather
    yield (f"{counted(len(log.faults), 'fault')} on {log.faults['node'].nunique():,} of "
           f"{counted(log.nodes, 'node')} in {duration(log.span)}. Ranges are 95% intervals.")
    yield _spread(model)
    yield (f"Bad weeks: {_ranged(weather.factor)} times the hazard for "
           f"{_ranged(weather.lasts, duration)}, after {_ranged(weather.every, duration)} of calm."
           if weather else "Bad weeks: none found.")
    bursts = sum(mode.events for mode in model.modes if mode.burst_sizes)
    yield (f"Bursts: {bursts:,}, of faults at most {duration(model.burst_window)} apart."
           if model.burst_window else "Bursts: none found.")
    yield _shortages(log, model.shortages)
    if model.returns_by_the_clock:
        yield ("Nodes return at set times of the day. The fit ends each repair on its own, and so "
               "understates the peak of nodes out; size spares with --replay.")
    if log.resolution > 1:
        yield f"Times are rounded to {duration(log.resolution)}, which hides bursts and shortages."
    if is_coarse(log):
        yield (f"As starts are known only to {duration(log.resolution)}, the fit and the replay "
               "delay each fault by a random part of that.")
    if few := [mode.name for mode in model.modes
               if mode.events < FEWEST_EVENTS and not mode.burst_sizes]:
        yield (f"Too few faults (under {FEWEST_EVENTS}) to fit a shape, so exponential: "
               f"{some(few, 30)}.")
    if rejected := [mode.name for mode, lifetime in zip(model.modes, model.hazards.lifetimes)
                    if lifetime.rejected]:
        yield ("The best lifetime ended at a limit of its parameters, so the next best is used: "
               f"{some(rejected, 30)}.")
    if any(mode.lifetime.family != "exponential" and mode.lifetime.time.value > 100 * log.span
           for mode in model.modes):
        yield ("A mean, scale or median far beyond the log's length only sets the level of the "
               "hazard within it. It does not tell how long a node lasts.")
    if unseen := [name for name, rows in log.faults.groupby("category") if rows["open"].all()]:
        yield f"No repair was seen to end, so its time is only a lower bound: {some(unseen, 30)}."


def modes(model: Model) -> Rows:
    return [["mode", "events", "time to failure", "repair"],
            *([mode.name, f"{mode.events:,}", _law(mode.lifetime), time_taken(mode.repair)]
              for mode in model.modes)]


def parameters(model: Model) -> pd.DataFrame:
    """Times are in hours."""
    found = [(mode.name, f"{part}.{name}", law.family, estimate) for mode in model.modes
             for part, law in (("lifetime", mode.lifetime),
                               ("repair", mode.repair.law if mode.repair else None)) if law
             for name, estimate in zip(KEYS[law.family], (law.time, law.shape)) if name]
    for table, part in (("lemons", model.hazards.lemons), ("bad_weeks", model.hazards.weather),
                        ("shortages", model.shortages)):
        found += [("", f"{table}.{name}", "", value)
                  for name, value in (vars(part) if part else {}).items()
                  if isinstance(value, Estimate)]
    return pd.DataFrame([(*names, each.value, each.low, each.high) for *names, each in found],
                        columns=["mode", "parameter", "family", "value", "low", "high"])


def backtest(table: pd.DataFrame) -> Rows:
    def line(measure: str, row: pd.Series) -> list[str]:
        show = percent if measure == "goodput" else number
        return [measure, show(row["truth"]),
                *(f"{show(row[f'{name} low'])} to {show(row[f'{name} high'])}: "
                  + ("inside" if row[f"{name} holds"] else "MISSED")
                  for name in ("fitted", "plain"))]

    return [["held out", "truth", "90% band of the fit", "of a plain exponential fit"],
            *(line(measure, row) for measure, row in table.iterrows())]


def aligned(rows: Rows) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [printable("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows]
