"""What all plots share: colours, labels that stay text, and axes of time."""

import textwrap
from datetime import datetime
from typing import Any, Callable, Mapping, Sequence

import numpy as np
import xarray as xr
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from faultline._quantity import Quantity
from faultline._text import YEAR, labels_of, money_unit, printable, time_unit
from faultline.result import Result

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
_LEGEND_PLACES: dict[str, dict[str, Any]] = {
    "inside": {},
    "above": {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 3, "borderaxespad": 0},
    "below": {"loc": "upper center", "bbox_to_anchor": (0.5, -0.14), "ncols": 2}}


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def literal(text: str, longest: int = 48) -> str:
    """Shortens text and escapes its dollar signs, between which matplotlib would see a formula."""
    shown = printable(text)
    if len(shown) > longest:
        shown = f"{shown[:longest // 2]}…{shown[-(longest // 2):]}"
    return shown.replace("$", r"\$")


def wrapped(text: str, width: int = 24) -> str:
    """A literal label on up to three lines, which leaves room for the plot on a phone."""
    lines = textwrap.wrap(printable(text), width, max_lines=3, placeholder="…")
    return "\n".join(literal(line, width) for line in lines)


def stacked_axes(count: int, height: float) -> tuple[Figure, list[Axes]]:
    """Axes above one another, which share their x axis."""
    figure = Figure(figsize=(8, height), layout="constrained")
    stack = list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])
    for axes in stack:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure, stack


def new_axes(height: float = 3.3) -> tuple[Figure, Axes]:
    figure, (axes,) = stacked_axes(1, height)
    return figure, axes


def legend(axes: Axes, handles: Sequence[Artist], labels: Sequence[str],
           where: str = "inside") -> None:
    # The labels are set afterwards, because one that begins with _ would be left out.
    box = axes.legend(handles, ["x"] * len(labels), frameon=False, fontsize="small",
                      **_LEGEND_PLACES[where])
    for text, label in zip(box.get_texts(), labels):
        text.set_text(literal(label))


def legend_of_results(axes: Axes, results: Sequence[Result], shown: Sequence[int]) -> None:
    """Adds a legend with the colour of each result shown, if there are several results."""
    if len(results) > 1 and shown:
        labels = labels_of(results)
        legend(axes, [Patch(color=colour(i)) for i in shown], [labels[i] for i in shown])


def time_axis(axes: Axes, label: str, longest_hours: float) -> float:
    """Labels the x axis, and returns the hours in one of its units."""
    name, length = time_unit(longest_hours)
    axes.set_xlabel(f"{label} ({name})")
    axes.ticklabel_format(axis="x", useOffset=False)
    return length


def add_dates(axes: Axes, results: Sequence[Result], unit: float) -> None:
    """Adds a calendar above an axis of time, if all the results have the same job.start."""
    start, *others = {result.json.get("start") for result in results}
    if not start or others or axes.get_xlim()[1] * unit > 100 * YEAR:
        return
    origin = dates.date2num(datetime.fromisoformat(start).replace(tzinfo=None))
    calendar = axes.secondary_xaxis("top", functions=(lambda x: origin + x * unit / 24,
                                                      lambda day: (day - origin) * 24 / unit))
    locator = dates.AutoDateLocator(minticks=2, maxticks=6)
    calendar.xaxis.set_major_locator(locator)
    within_days = np.ptp(axes.get_xlim()) * unit < 72
    calendar.xaxis.set_major_formatter(
        dates.DateFormatter("%d %b\n%H:%M" if within_days else "%d %b\n%Y"))
    calendar.tick_params(labelsize="small")


def mark(axes: Axes, position: float, label: str, ink: str = "#444444") -> None:
    """Draws a dashed upright line with a label."""
    axes.axvline(position, color=ink, linestyle="--", linewidth=1)
    axes.annotate(label, (position, 0.04), xycoords=("data", "axes fraction"), color=ink,
                  xytext=(-2, 0), textcoords="offset points", ha="right", rotation=90, size="small",
                  bbox={"color": "white", "alpha": 0.8, "pad": 0.5})


def label_axis(axis: Any, text: str, quantity: Quantity, values: Any) -> float:
    """Labels a matplotlib axis in a unit that suits the values, and returns that unit's size."""
    largest = float(np.abs(np.nan_to_num(np.asarray(values, float))).max(initial=0))
    unit, size = "", 1.0
    if quantity.kind == "time":
        unit, size = time_unit(largest)
    elif quantity.kind == "money":
        name, size = money_unit(largest)
        unit = f"{quantity.currency} {name}".strip()
    axis.set_major_formatter(percentages() if quantity.kind == "share" else "{x:,.8g}")
    text += f" ({unit})" if unit else ""
    axis.set_label_text(wrapped(text, 34 if axis.axis_name == "x" else 26))
    return size


def histogram(axes: Axes, table: xr.Dataset, unit: float, shade: str) -> None:
    """Draws a density without its outliers, which would squeeze the rest.

    It leaves out 0.1% at each end, or up to 1% where those lie far from the middle 90%.
    """
    edges = np.append(table["bin_low"][0], table["bin_high"])
    below = np.append(0, table["count"].cumsum()) / int(table["count"].sum())
    starts = np.searchsorted(below, [0.001, 0.01, 0.05], "right") - 1
    ends = np.searchsorted(below, [0.999, 0.99, 0.95])
    reach = edges[ends[2]] - edges[starts[2]]
    first = np.clip(np.searchsorted(edges, edges[starts[2]] - reach), starts[0], starts[1])
    last = np.clip(np.searchsorted(edges, edges[ends[2]] + reach), ends[1], ends[0])
    step = max(1, (last - first) // 60)
    kept = np.unique(np.minimum(np.arange(first, last + step, step), last))
    density = np.diff(below[kept]) / np.diff(edges[kept] / unit)
    axes.stairs(density, edges[kept] / unit, color=shade, fill=True, alpha=0.3)
    axes.stairs(density, edges[kept] / unit, color=shade)
    axes.set(ylabel="Density", yticks=[])


def bars(axes: Axes, names: Sequence[str], series: Mapping[int, Sequence[float]],
         show: Callable[[float], str]) -> list[Any]:
    """A row of bars for each name, and a bar in it for each series, by the index of its colour.

    Sets the figure's height to suit, and returns each series' bars.
    """
    thickness = 0.8 / len(series)
    drawn = []
    for place, (index, values) in enumerate(series.items()):
        places = np.arange(len(names)) - 0.4 + (place + 0.5) * thickness
        drawn.append(axes.barh(places, values, thickness, color=colour(index)))
        axes.bar_label(drawn[-1], [literal(show(each)) for each in values], padding=3,
                       size="small")
    labels = [wrapped(name) for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlim=(0, 1.3 * axes.get_xlim()[1]), ylim=(len(names) - 0.5, -0.5))
    axes.grid(False, axis="y")
    lines = max(len(series), 1 + max(label.count("\n") for label in labels))
    axes.figure.set_figheight(0.8 + len(names) * (0.1 + 0.16 * lines))
    return drawn


def share_bars(results: Sequence[Result], shares: Mapping[int, Mapping[str, float]], of_what: str,
               show: Callable[[float], str] = lambda share: f"{100 * share:.2f}%",
               most: int = 12) -> tuple[Figure, list[str], list[Any]]:
    """Bars of named shares, the largest first, for the results at those indices.

    Returns the figure, the names in it and each result's bars.
    """
    figure, axes = new_axes()
    names = sorted({name for each in shares.values() for name in each},
                   key=lambda name: (-max(each.get(name, 0) for each in shares.values()), name))
    if not (names := names[:most]):
        return say_empty(figure, axes, "Nothing to show."), [], []
    drawn = bars(axes, names, {index: [each.get(name, 0) for name in names]
                               for index, each in shares.items()}, show)
    axes.set_xlabel(f"Share of {of_what}")
    axes.xaxis.set_major_formatter(percentages())
    axes.locator_params(axis="x", nbins=4)
    legend_of_results(axes, results, list(shares))
    return figure, names, drawn


def percentages() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{100 * value:.6g}%")


def say_empty(figure: Figure, axes: Axes, why: str) -> Figure:
    axes.set_axis_off()
    axes.text(0.5, 0.5, why, ha="center", va="center", color="#555555")
    figure.set_figheight(0.6)
    return figure
