"""Plots of studies. Each returns a matplotlib figure, whose bands and bars are 95% intervals."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullFormatter

from faultline import _words
from faultline._drawing import (PALETTE, add_dates, colour, label_axis, legend, literal, new_axes,
                                percentages, say_empty, stacked_axes, wrapped)
from faultline._quantity import Quantity, array_name, quantity_of
from faultline._text import duration
from faultline.result import Result

__all__ = ["sweep", "differences", "trade_off", "tornado", "predictive", "ignorance"]


def _label(axis: Any, result: Result, measure: str, values: Any) -> float:
    """Labels a matplotlib axis, and returns what to divide the values by."""
    return label_axis(axis, _words.capitalised(_words.measure(measure)),
                      quantity_of(result, measure), values)


def _positions(axes: Axes, coordinate: xr.DataArray) -> Any:
    """Lays a dimension of the grid along the x axis."""
    name = _words.capitalised(_words.key(coordinate.attrs["long_name"]))
    if coordinate.dtype.kind != "f":
        places = np.arange(coordinate.size)
        every = coordinate.size // 12 + 1
        axes.set_xticks(places[::every], [literal(text, 24) for text in coordinate.values[::every]],
                        rotation=30, ha="right")
        axes.set_xlabel(wrapped(name, 34))
        return places
    is_time = coordinate.attrs["units"] == "h"
    if 0 < 30 * coordinate.min() < coordinate.max():
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif not is_time and (coordinate % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return coordinate.values / label_axis(axes.xaxis, name,
                                          Quantity("time" if is_time else "number"), coordinate)


def _step_name(coordinate: xr.DataArray, step: int) -> str:
    value = coordinate.values[step]
    if coordinate.dtype.kind == "f":
        value = duration(value) if coordinate.attrs["units"] == "h" else _words.stated(value)
    return f"{_words.key(coordinate.attrs['long_name'])} {value}"


def _in_order(data: xr.Dataset, axis: str) -> xr.Dataset:
    return data.sortby(axis) if data[axis].dtype.kind == "f" else data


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
    first, *others = result.json["axes"]
    names = [array_name(result, measure) + end for end in ("", "_low", "_high")]
    overloaded = result.data["overload"] != "" if "overload" in result.data else False
    data = _in_order(result.data[names].assign(overloaded=overloaded), first)
    figure, axes = new_axes(3.4)
    across = _positions(axes, data[first])
    unit = _label(axes.yaxis, result, measure, data[names[0]])
    lines = list(np.ndindex(*(data.sizes[name] for name in others)))
    picked = np.unique(np.linspace(0, len(lines) - 1, len(PALETTE)).round().astype(int))
    labels = []
    for index, steps in enumerate(lines[i] for i in picked):
        line = data.isel(dict(zip(others, steps)))
        values, low, high = (line[name].values / unit for name in names)
        axes.fill_between(across, low, high, color=colour(index), alpha=0.25, linewidth=0)
        axes.plot(across, values, ".-", color=colour(index))
        if (marked := np.broadcast_to(line["overloaded"], across.shape)).any():
            axes.plot(across[marked], values[marked], "x", color="black", markersize=9)
            axes.set_title("a cross is an overloaded cluster", size="small", loc="left")
        labels.append(", ".join(_step_name(data[name], at) for name, at in zip(others, steps)))
    if others:
        legend(axes, [Line2D([], [], color=colour(i)) for i in range(len(labels))], labels)
    if len(picked) < len(lines):
        axes.set_title(f"{len(picked)} of {len(lines):,} lines", size="small", loc="right")
    return figure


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


def _focus(axes: Axes, across: Any, values: Any, anchors: list[float]) -> float | None:
    """Limits the y axis to the rivals of the chosen value, and marks the others at its edge.

    A candidate that is several times as bad would flatten the ones that are worth weighing.
    `anchors` are the chosen value and any bound. Returns the farthest value that is left out.
    """
    distances = np.abs(values - anchors[0])
    least_reach = 4 * np.ptp(anchors) or 0.01 * abs(anchors[0])
    near = distances <= max(4 * np.nanquantile(distances, 0.35), least_reach)
    if not (far := ~near & np.isfinite(values)).any():
        return None
    low, high = min(*values[near], *anchors), max(*values[near], *anchors)
    if low == high:
        return None
    bottom, top = low - 0.2 * (high - low), high + 0.2 * (high - low)
    for beyond, edge, marker in ((values > high, top, "^"), (values < low, bottom, "v")):
        places = across[far & beyond]
        axes.plot(places, np.full(places.size, edge), marker, color=colour(0), clip_on=False)
    axes.set_ylim(bottom, top)
    return float(values[np.nanargmax(distances)])


def _draw_choice(result: Result, data: xr.Dataset, axis: str,
                 panels: dict[str, float | None]) -> Figure:
    """A panel for each measure, with its bound if it has one, along the one dimension of `data`."""
    figure, stack = stacked_axes(len(panels), 0.6 + 2.1 * len(panels))
    across = _positions(stack[-1], data[axis])
    chosen = data["chosen"].values == 1
    for axes, (measure, bound) in zip(stack, panels.items()):
        name, quantity = array_name(result, measure), quantity_of(result, measure)
        unit = _label(axes.yaxis, result, measure, [*data[name].values[chosen], bound or 0])
        values, low, high = (data[name + end].values / unit for end in ("", "_low", "_high"))
        axes.plot(across, values, ".-", color=colour(0))
        axes.vlines(across, low, high, color=colour(0), alpha=0.35)
        axes.plot(across[chosen], values[chosen], "*", color=colour(1), markersize=14, zorder=3)
        anchors = list(values[chosen])
        if bound is not None:
            axes.axhline(bound / unit, color="#444444", linestyle="--", linewidth=1)
            anchors.append(bound / unit)
        if np.isfinite(values[chosen]).any() and (
                farthest := _focus(axes, across, values, anchors)) is not None:
            axes.set_title(literal("triangles are off the scale, as far as "
                                   f"{quantity.value(farthest * unit)}", 60),
                           size="small", loc="right", pad=8)
        if quantity.kind == "share":
            axes.set_yticks([tick for tick in axes.get_yticks()
                             if max(0, axes.get_ylim()[0]) <= tick <= min(1, axes.get_ylim()[1])])
    figure.align_ylabels()
    return figure


def chosen_steps(result: Result) -> dict[str, int]:
    """Where the winner of a search lies along each dimension."""
    chosen = result.data["chosen"]
    steps = np.unravel_index(np.argmax(chosen.values), chosen.shape)
    return {str(name): int(step) for name, step in zip(chosen.dims, steps)}


def trade_off(result: Result, key: str | None = None) -> Figure:
    """The requirements and the objective along one key of a search, by default the first.

    The other keys keep their chosen values. A star is the choice, and a dashed line a requirement.
    """
    key = key or result.json["axes"][0]
    steps = chosen_steps(result)
    del steps[key]
    panels: dict[str, float | None] = {
        each["measure"]: each["bound"] for each in result.json["requirements"][:3]}
    if result.json["objective"] != key or not panels:
        panels.setdefault(result.json["objective"], None)
    return _draw_choice(result, _in_order(result.data.isel(steps), key), key, panels)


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
    unit = _label(axes.xaxis, result, measure, quantiles)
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
