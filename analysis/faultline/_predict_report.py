"""The report of faultline predict, which tells doubt about the inputs from chance."""

from typing import Iterator

import numpy as np
import pandas as pd

from faultline import _words, study_plots
from faultline._brief import (OVER_FIFTHS, Brief, Card, Topic, cost_tile, estimate_tile,
                              promised_tile, sensitivity)
from faultline._markup import element, section, table
from faultline._quantity import Quantity, headline, quantity_of
from faultline._text import YEAR, duration, number
from faultline.result import Result

_QUANTILES = {"p05": "p05", "p50": "median", "p95": "p95", "p99": "p99"}


def _measures(study: Result) -> list[str]:
    return [name for name, found in study.json.items()
            if isinstance(found, dict) and "ignorance" in found]


def _main_measure(study: Result) -> str | None:
    names = _measures(study)
    return next((name for name in ("completion_time", "goodput", *names) if name in names), None)


def _inputs(study: Result) -> list[str]:
    """The drawn inputs are the numbers along `draw` that are no part of an estimate."""
    data = study.data
    estimates = {name.removesuffix("_stderr") + end for name in map(str, data.data_vars)
                 if name.endswith("_stderr") for end in ("", "_stderr", "_low", "_high")}
    return [str(name) for name, array in data.data_vars.items()
            if array.dims == ("draw",) and array.dtype.kind == "f" and name not in estimates]


def _input_text(value: float, units: str) -> str:
    if units != "h":
        return number(value, 3)
    return f"{number(value / YEAR, 3)} y" if value > 2 * YEAR else duration(value, 3)


def _dependences(study: Result, measure: str) -> list[tuple[str, str]]:
    """The inputs whose draws go most with the measure, if that is beyond three standard errors."""
    outcome = study.data[measure].to_series().dropna()
    found = []
    for name in _inputs(study):
        array = study.data[name]
        pairs = pd.DataFrame({"input": array.to_series(), "outcome": outcome}).dropna()
        if pairs.nunique().min() < 2:
            continue
        strength = float(np.corrcoef(pairs.rank().T)[0, 1])**2
        if strength * (len(pairs) - 1) > 9:
            ranked, fifth = pairs.sort_values("input"), len(pairs) // 5
            ends = [(_input_text(part["input"].median(), array.units), part["outcome"].mean())
                    for part in (ranked.head(fifth), ranked.tail(fifth))]
            found.append((strength, sensitivity(array.long_name, measure,
                                                quantity_of(study, measure), ends)))
    return [item for _, item in sorted(found, reverse=True)[:3]]


def brief(study: Result) -> Brief:
    found = study.json
    if not (measure := _main_measure(study)):
        return Brief("No measure has a value.", study.scenario)
    answer = f"The {_words.measure(measure)} does not vary."
    if ignorance := found[measure]["ignorance"]:
        answer = (f"Doubt about the inputs causes {ignorance['mean']:.0%} of the variance of the "
                  f"{_words.measure(measure)}, and better data would remove that part. The rest is "
                  "chance.")
    tiles = [tile] if (tile := promised_tile(found)) else []
    if found.get("cost"):
        all_finish = not found.get("completion_time") or bool(study.data["completed"].min() == 1)
        tiles.append(cost_tile(found["cost"], quantity_of(study, "cost"), all_finish))
    if found.get("service_reliability"):
        tiles.append(estimate_tile("Chance of success", found["service_reliability"],
                                   Quantity("share")))
    depends = Card(_dependences(study, measure), OVER_FIFTHS)
    return Brief(answer, study.scenario, tiles, {Topic.DEPENDS: depends})


def body(study: Result) -> Iterator[str]:
    measures = {name: study.json[name] for name in _measures(study)}
    levels = [name for name in _QUANTILES if any(name in found for found in measures.values())]
    rows = []
    for name, found in measures.items():
        quantity = quantity_of(study, name)
        rows.append([_words.measure(name), quantity.estimate(found),
                     *(quantity.value(found.get(level)) for level in levels),
                     Quantity("share").estimate(found["ignorance"])])
    yield table(["", "mean", *(_QUANTILES[level] for level in levels), "ignorance"], rows)
    yield element("p", f"Over {study.json['draws']:,} draws of the uncertain inputs.", "note")
    yield section("Ignorance and chance", "Ignorance is the share of the variance that knowing the "
                  "inputs would remove.", study_plots.ignorance(study))
    for name in headline(study):
        if f"predictive_{name}" in study.data:
            yield section(f"The distribution of the {_words.measure(name)}", "",
                          study_plots.predictive(study, name))
