"""A fit in words and tables, for the terminal, the scenario's head and the page."""

from typing import Iterator

import numpy as np
import pandas as pd

from faultline._quantity import Quantity
from faultline._text import counted, duration, number, percent, printable
from faultline.fit.backtest import interval_scores, months
from faultline.fit.estimates import Estimate
from faultline.fit.laws import FEWEST_EVENTS, KEYS
from faultline.fit.log import FaultLog
from faultline.fit.messages import some
from faultline.fit.model import Mode, Model
from faultline.fit.wording import law_in_words, long_time, ranged

Rows = list[list[str]]  # the first is the header


def faults_by_node(log: FaultLog) -> pd.Series:
    """The count of faults of each node that the log names."""
    return pd.Series(np.bincount(log.faults["node"].astype(int),
                                 minlength=len(log.node_names)),
                     log.node_names)


def _spread(model: Model) -> str:
    counts, nodes = faults_by_node(model.log), model.log.nodes
    mean = counts.sum() / nodes
    spread = f"faults per node have mean {number(mean)} and variance " \
             f"{number((counts ** 2).sum() / nodes - mean ** 2)}"
    if lemons := model.hazards.lemons:
        return (f"Lemons: {ranged(lemons.fraction, percent)} of the nodes have "
                f"{ranged(lemons.factor)} times the hazard; {spread}.")
    return f"Lemons: none found; {spread}."


def _drift(model: Model) -> str:
    if not (drift := model.drift):
        return "Drift: none; the rate is steady."
    pace = f"The log rate moves by about {ranged(drift.sigma)} in 30 d"
    if not drift.seen:
        return f"Drift: none seen, but the log cannot rule it out, and real fleets have it. {pace}."
    return (f"Drift: rates are today's, {number(1 / drift.factors.mean())} times the log's mean. "
            f"{pace}, and reverts toward {number(drift.toward)} times today's with a time constant "
            f"of {ranged(drift.reverts, long_time)}.")


def sentences(model: Model) -> Iterator[str]:
    log, weather = model.log, model.hazards.weather
    yield (f"{counted(len(log.faults), 'fault')} on {log.faults['node'].nunique():,} of "
           f"{counted(log.nodes, 'node')} in {duration(log.span)}. Ranges are 95% intervals.")
    if len(log.job_faults):
        yield f"With no node, and so the job's: {counted(len(log.job_faults), 'more fault')}."
    yield _drift(model)
    if len(log.faults):
        yield _spread(model)
    yield (f"Bad weeks: {ranged(weather.factor)} times the hazard for "
           f"{ranged(weather.lasts, duration)}, after {ranged(weather.every, duration)} of calm."
           if weather else "Bad weeks: none found.")
    yield from model.bursts.sentences()
    yield from model.repairs.sentences()
    if not model.hazards.may_age:
        yield "Ageing cannot be told from a drift without --age, so lifetimes are exponential."
    elif few := [mode.name for mode in model.modes
                 if mode.events < FEWEST_EVENTS and not (mode.burst or mode.of_job)]:
        yield (f"Too few faults (under {FEWEST_EVENTS}) to fit a shape, so exponential: "
               f"{some(few, 30)}.")
    if rejected := [mode.name for mode, lifetime in zip(model.modes, model.hazards.lifetimes)
                    if lifetime.rejected]:
        yield ("The best shape ended at a limit, or rests on the few nodes that failed again, so "
               f"the next best is used: {some(rejected, 30)}.")


def _time_to_failure(mode: Mode, span: float) -> str:
    law = mode.lifetime
    if law.family == "exponential" or not law.outlasts(span):
        return law_in_words(law)
    failed = -np.expm1(-law.hazard_by(np.array([span]))[0])
    return (f"{law.family}, {KEYS[law.family][1]} {ranged(law.shape)}; {percent(failed)} of new "
            f"nodes fail in {duration(span)}")


def modes(model: Model) -> Rows:
    return [["mode", "events", "time to failure", "repair"],
            *([mode.name, f"{mode.events:,}", _time_to_failure(mode, model.log.span),
               "none" if mode.of_job else model.repairs.in_words(mode.name)]
              for mode in model.modes)]


def parameters(model: Model) -> pd.DataFrame:
    """A table of all fitted parameters, with times in hours."""
    found = [(mode.name, f"lifetime.{name}", mode.lifetime.family, estimate)
             for mode in model.modes for name, estimate
             in zip(KEYS[mode.lifetime.family], (mode.lifetime.time, mode.lifetime.shape)) if name]
    found += model.repairs.parameters(model.categories)
    for table, part in (("lemons", model.hazards.lemons), ("bad_weeks", model.hazards.weather)):
        found += [("", f"{table}.{name}", "", value)
                  for name, value in (vars(part) if part else {}).items()
                  if isinstance(value, Estimate)]
    if model.drift:
        found += [("", ".".join(each.key), "", each.estimate)
                  for each in model.uncertainty["drift"].priors]
    return pd.DataFrame([(*names, each.value, each.low, each.high) for *names, each in found],
                        columns=["mode", "parameter", "family", "value", "low", "high"])


def backtest(table: pd.DataFrame) -> Rows:
    def line(measure: str, row: pd.Series) -> list[str]:
        show = Quantity("share" if measure == "goodput" else "number").value
        return [measure, show(row["truth"]),
                *(f"{show(row[f'{name} low'])} to {show(row[f'{name} high'])}: "
                  + ("inside" if row[f"{name} holds"] else "MISSED")
                  for name in ("fitted", "plain"))]

    return [["held out", "truth", "90% band of the fit", "of a plain exponential fit"],
            *(line(measure, row) for measure, row in table.iterrows())]


def verdict(table: pd.DataFrame) -> Iterator[str]:
    if len(rows := months(table)):
        fitted, plain = (f"{rows[f'{name} holds'].sum()} of {counted(len(rows), 'month')}, with an "
                         f"interval score of {interval_scores(rows, name).mean():.1f}"
                         for name in ("fitted", "plain"))
        yield f"The fit's bands hold {fitted}; the plain ones {plain}."


def aligned(rows: Rows) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [printable("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows]
