"""One self-contained HTML page that shows a fit."""

from typing import Iterator

import pandas as pd

from faultline._markup import downloads, element, image, page, table
from faultline._text import duration, number
from faultline.fit import figures, findings
from faultline.fit.backtest import months
from faultline.fit.laws import FEWEST_EVENTS
from faultline.fit.model import Model
from faultline.tables import csv_text

_WORST_NODES = 10


def _modes(model: Model) -> Iterator[str]:
    yield element("p", "Left: survival by Kaplan and Meier (solid) and as fitted (dashed). Middle "
                  "and right: Q-Q plots. Points follow the line where the fit is good.", "note")
    for at, (mode, lifetime) in enumerate(zip(model.modes, model.hazards.lifetimes)):
        if mode.events < FEWEST_EVENTS and at > 0:
            continue
        yield element("h2", mode.name)
        yield image(figures.mode(model, at), f"The fit of {mode.name}")
        criteria = ", ".join(f"{name} {number(value)}" for name, value in lifetime.criteria.items())
        ages = "a steady mix" if lifetime.age is None else duration(lifetime.age)
        yield element("p", f"BIC above the best: {criteria}." + (
            f" Age when the log began: {ages}." if lifetime.parameters > 1 else ""), "note")


def _nodes(model: Model) -> pd.DataFrame:
    nodes = findings.faults_by_node(model.log).rename_axis("node").to_frame("faults")
    if lemons := model.hazards.lemons:
        nodes["chance of being a lemon"] = lemons.chances[:-1]
    return nodes.sort_values("faults", ascending=False, kind="stable")


def _backtest(tested: pd.DataFrame) -> Iterator[str]:
    header, *rows = findings.backtest(tested)
    yield element("h2", "Backtest")
    yield element("p", "The 90% bands of a fit to the first part of the log, and what happened in "
                       "the rest. Crosses are misses.", "note")
    if len(months(tested)):
        yield image(figures.forecast_months(tested), "Each month's bands against what came")
    yield image(figures.forecast_totals(tested), "The whole period's bands against what came")
    yield from (element("p", line) for line in findings.verdict(tested))
    yield table(header, rows)


def html(title: str, model: Model, notes: list[str], backtest: pd.DataFrame | None) -> str:
    header, *modes = findings.modes(model)
    data = {"parameters.csv": findings.parameters(model)}
    parts: list[str] = [*(element("p", line) for line in findings.sentences(model)),
                        *(element("p", note, "warning") for note in notes),
                        table(header, modes, 4)]
    if backtest is not None:
        parts += _backtest(backtest)
        data["backtest.csv"] = backtest
    parts += [element("h2", "Faults over time"),
              element("p", "A line is the drifting level. The height of any shading is the chance "
                           "of a bad week.", "note"),
              image(figures.over_time(model), "Faults over time")]
    if len(model.log.faults):
        nodes = data["nodes.csv"] = _nodes(model)
        worst = ([name, number(faults), *(f"{chance:.0%}" for chance in chances)]
                 for name, faults, *chances in nodes.head(_WORST_NODES).itertuples())
        parts += [element("h2", "Faults per node"),
                  image(figures.per_node(model), "Faults per node"), table(["node", *nodes], worst),
                  element("h2", "Lifetimes and repairs"), *_modes(model)]
    links = downloads({name: csv_text(each) for name, each in data.items()})
    return page(title, [*parts, element("h2", "Data"), links])
