"""Plots of studies. Each returns a matplotlib figure, whose bands and bars are 95% intervals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from faultline import _words
from faultline._drawing import (add_dates, colour, label_axis, legend, new_axes, percentages,
                                say_empty, wrapped)
from faultline._grid_plots import Panel, chosen_steps, draw_choice, draw_lines
from faultline._quantity import Quantity, array_name, quantity_of
from faultline.result import Result

__all__ = ["sweep", "differences", "trade_off", "tornado", "predictive", "ignorance"]


def _panel(result: Result, measure: str, bound: float | None = None) -> Panel:
    return Panel(array_name(result, measure), _words.measure(measure), quantity_of(result, measure),
                 bound)


def _rows(axes: Axes, names: list[str]) -> Any:
    """Lists the names down the y axis, the first on top, and returns their positions."""
    places = np.arange(len(names))
    axes.set_yticks(places, [wrapped(name) for name in names], size="small")
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.axvline(0, color="#444444", linewidth=1)
    axes.locator_params(axis="x", nbins=5)
    return places


def sweep(result: Result, measure: str = "goodput") -> Figure:
    """A measure against the first key, with a line for each of up to eight settings of the rest."""
    return draw_lines(result.data, result.json["axes"], _panel(result, measure))


def differences(result: Result) -> Figure:
    """B minus A for the wall time, and for each part of it that changed.

    With no [job] it is for the utilisation, and for each share of the node-hours that changed.
    """
    data = result.data
    has_job = "wall_time" in data["measure"].values
    whole, parts = ("wall_time", "time.") if has_job else ("cluster.utilisation", "cluster.time.")
    names = [whole, *(name for name in data["measure"].values if name.startswith(parts)
                      and abs(data["difference"].sel(measure=name)) > 1e-9)]
    data = data.sel(measure=names)
    figure, axes = new_axes(1 + 0.35 * len(names))
    change = data["difference"]
    unit = label_axis(axes.xaxis, "B less A", quantity_of(result, whole), change)
    axes.barh(_rows(axes, [_words.measure(name) for name in names]), change / unit,
              xerr=(data["difference_high"] - change) / unit,
              color=[colour(int(value > 0)) for value in change.values])
    return figure


def trade_off(result: Result, key: str | None = None) -> Figure:
    """The requirements and the objective along one key of a search, by default the first.

    The other keys keep their chosen values. A star is the choice, and a dashed line a requirement.
    """
    key = key or result.json["axes"][0]
    steps = chosen_steps(result)
    del steps[key]
    bounds: dict[str, float | None] = {
        each["measure"]: each["bound"] for each in result.json["requirements"][:3]}
    if result.json["objective"] not in result.json["axes"] or not bounds:
        bounds.setdefault(result.json["objective"], None)
    return draw_choice(result.data.isel(steps), key,
                       [_panel(result, measure, bound) for measure, bound in bounds.items()])


def tornado(result: Result, measure: str = "goodput", most: int = 15) -> Figure:
    """The change that a lower and a higher value make, for the parameters that gain most."""
    name = array_name(result, measure)
    order = np.argsort(-result.data[name].fillna(-np.inf).max("side").values, kind="stable")
    if measure == result.json["by"]:
        order = np.sort(order)  # the study has ranked them, and knows which way is better
    data = result.data.isel(parameter=order[:most])
    figure, axes = new_axes(1.4 + 0.36 * data.sizes["parameter"])
    text, quantity = f"Change in {_words.measure(measure)}", quantity_of(result, measure)
    if quantity.kind == "share":
        unit = label_axis(axes.xaxis, f"{text} (points)", Quantity("number"), []) / 100
    else:
        unit = label_axis(axes.xaxis, text, quantity, data[name])
    places = _rows(axes, [_words.key(key) for key in data["parameter"].values])
    for side in (0, 1):
        change = data[name].values[:, side] / unit
        axes.barh(places + 0.2 * (2 * side - 1), change, height=0.4, color=colour(side),
                  xerr=data[f"{name}_high"].values[:, side] / unit - change)
    factor = result.json["factor"]
    legend(axes, [Patch(color=colour(0)), Patch(color=colour(1))],
           [f"divided by {factor:g}", f"multiplied by {factor:g}"])
    return figure


def predictive(result: Result, measure: str = "completion_time") -> Figure:
    """The predictive CDF of a measure, beside the CDF of its mean under each draw of the inputs."""
    quantiles = result.data[array_name(result, f"predictive_{measure}")]
    figure, axes = new_axes()
    unit = _panel(result, measure).label_axis(axes.xaxis, quantiles)
    levels = quantiles["level"].values
    whole, = axes.plot(quantiles / unit, levels, color=colour(0))
    means, = axes.plot(np.nanquantile(result.data[array_name(result, measure)], levels) / unit,
                       levels, "--", color=colour(1))
    if measure == "completion_time":
        add_dates(axes, [result], unit)
    axes.set_ylabel("Chance of at most this")
    axes.yaxis.set_major_formatter(percentages())
    legend(axes, [whole, means], ["one run: ignorance and chance", "the mean of a draw"])
    return figure


def ignorance(result: Result) -> Figure:
    """The share of each measure's variance that is due to the uncertain inputs."""
    parts = {name: value["ignorance"] for name, value in result.json.items()
             if isinstance(value, dict) and value.get("ignorance")}
    figure, axes = new_axes(1.2 + 0.35 * len(parts))
    if not parts:
        return say_empty(figure, axes, "Nothing varies.")
    shares = np.array([part["mean"] for part in parts.values()])
    ends = np.array([part["ci95"] or [part["mean"]] * 2 for part in parts.values()])
    places = _rows(axes, [_words.measure(name) for name in parts])
    axes.barh(places, 1 - shares, left=shares, color=colour(5))
    axes.barh(places, shares, xerr=np.abs(ends.T - shares), color=colour(1))
    axes.xaxis.set_major_formatter(percentages())
    axes.set(xlim=(0, 1), xticks=np.linspace(0, 1, 5), xlabel="Share of the variance")
    axes.set_title("orange is ignorance, and blue is chance", size="small", loc="right")
    return figure
