"""Draws measures along a dimension of a grid, for sweeps, searches and plans."""

from typing import Any, NamedTuple, Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter

from faultline import _words
from faultline._drawing import (PALETTE, colour, label_axis, legend, literal, new_axes,
                                stacked_axes, wrapped)
from faultline._quantity import Quantity
from faultline._text import duration
from faultline.result import Result


class Panel(NamedTuple):
    """A measure to draw. Its array has companions that end in _low and _high."""

    array: str
    label: str
    quantity: Quantity
    bound: float | None

    def label_axis(self, axis: Any, values: Any) -> float:
        return label_axis(axis, _words.capitalised(self.label), self.quantity, values)

    def estimates(self, data: xr.Dataset, unit: float) -> list[Any]:
        return [data[self.array + end].values / unit for end in ("", "_low", "_high")]

    def draw_bound(self, axes: Axes, unit: float) -> None:
        if self.bound is not None:
            axes.axhline(self.bound / unit, color="#444444", linestyle="--", linewidth=1)


def chosen_steps(result: Result) -> dict[str, int]:
    """Where the winner of a search lies along each dimension."""
    chosen = result.data["chosen"]
    steps = np.unravel_index(np.argmax(chosen.values), chosen.shape)
    return {str(name): int(step) for name, step in zip(chosen.dims, steps)}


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
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 4, 5, 10]))
    return coordinate.values / label_axis(axes.xaxis, name,
                                          Quantity("time" if is_time else "number"), coordinate)


def _step_name(coordinate: xr.DataArray, step: int) -> str:
    value = coordinate.values[step]
    if coordinate.dtype.kind == "f":
        value = duration(value) if coordinate.attrs["units"] == "h" else _words.stated(value)
    return f"{_words.key(coordinate.attrs['long_name'])} {value}"


def _in_order(data: xr.Dataset, axis: str) -> xr.Dataset:
    return data.sortby(axis) if data[axis].dtype.kind == "f" else data


def draw_lines(data: xr.Dataset, dimensions: Sequence[str], panel: Panel) -> Figure:
    """A measure along the first dimension, with a line for up to eight settings of the others."""
    first, *others = dimensions
    overloaded = data["overload"] != "" if "overload" in data else False
    arrays = [panel.array + end for end in ("", "_low", "_high")]
    data = _in_order(data[arrays].assign(overloaded=overloaded), first)
    figure, axes = new_axes(3.4)
    across = _positions(axes, data[first])
    unit = panel.label_axis(axes.yaxis, data[panel.array])
    lines = list(np.ndindex(*(data.sizes[name] for name in others)))
    picked = np.unique(np.linspace(0, len(lines) - 1, len(PALETTE)).round().astype(int))
    labels = []
    for index, steps in enumerate(lines[i] for i in picked):
        line = data.isel(dict(zip(others, steps)))
        values, low, high = panel.estimates(line, unit)
        axes.fill_between(across, low, high, color=colour(index), alpha=0.25, linewidth=0)
        axes.plot(across, values, ".-", color=colour(index))
        if (marked := np.broadcast_to(line["overloaded"], across.shape)).any():
            axes.plot(across[marked], values[marked], "x", color="black", markersize=9)
            axes.set_title("a cross is an overloaded cluster", size="small", loc="left")
        labels.append(", ".join(_step_name(data[name], at) for name, at in zip(others, steps)))
    panel.draw_bound(axes, unit)
    if others:
        legend(axes, [Line2D([], [], color=colour(i)) for i in range(len(labels))], labels)
    if len(picked) < len(lines):
        axes.set_title(f"{len(picked)} of {len(lines):,} lines", size="small", loc="right")
    return figure


def _focus(axes: Axes, across: Any, values: Any, anchors: Any) -> float | None:
    """Limits the y axis to the rivals of the chosen value, and marks the others at its edge.

    A candidate that is several times as bad would flatten the ones that are worth weighing.
    `anchors` are the chosen value, the ends of its interval, and any bound. Returns the farthest
    value that is left out.
    """
    distances = np.abs(values - anchors[0])
    least_reach = 4 * np.ptp(anchors)
    near = distances <= max(4 * np.nanquantile(distances, 0.35), least_reach)
    if not (far := ~near & np.isfinite(values)).any():
        return None
    low, high = min(*values[near], *anchors), max(*values[near], *anchors)
    if low == high:
        return None
    bottom, top = low - 0.2 * (high - low), high + 0.2 * (high - low)
    for beyond, edge, marker in ((values > high, top, "^"), (values < low, bottom, "v")):
        places = across[far & beyond]
        # The layout would make room for an unclipped line with no points, at the figure's corner.
        axes.plot(places, np.full(places.size, edge), marker, color=colour(0), clip_on=False,
                  in_layout=False)
    axes.set_ylim(bottom, top)
    return float(values[np.nanargmax(distances)])


def draw_choice(data: xr.Dataset, dimension: str, panels: Sequence[Panel],
                focus: bool = True) -> Figure:
    """The panels above one another, along the data's one dimension, with a star at `chosen`."""
    data = _in_order(data, dimension)
    figure, stack = stacked_axes(len(panels), 0.6 + 2.1 * len(panels))
    across = _positions(stack[-1], data[dimension])
    chosen = data["chosen"].values == 1
    for axes, panel in zip(stack, panels):
        bounds = [] if panel.bound is None else [panel.bound]
        anchors = np.concatenate([*(each[chosen] for each in panel.estimates(data, 1)), bounds])
        anchors = anchors[np.isfinite(anchors)]
        unit = panel.label_axis(axes.yaxis, anchors)
        values, low, high = panel.estimates(data, unit)
        axes.plot(across, values, ".-", color=colour(0))
        axes.vlines(across, low, high, color=colour(0), alpha=0.35)
        axes.plot(across[chosen], values[chosen], "*", color=colour(1), markersize=14, zorder=3)
        panel.draw_bound(axes, unit)
        if focus and np.isfinite(values[chosen]).any() and (
                farthest := _focus(axes, across, values, anchors / unit)) is not None:
            note = f"triangles are off the scale, to {panel.quantity.value(farthest * unit)}"
            axes.set_title(literal(note, 60), size="small", loc="right", pad=8)
        if panel.quantity.kind == "share":
            bottom, top = axes.get_ylim()
            axes.set_yticks([tick for tick in axes.get_yticks()
                             if max(0, bottom) <= tick <= min(1, top)])
    figure.align_ylabels()
    return figure
