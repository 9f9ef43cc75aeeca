"""The report's plots. Each takes one result or several, and returns a matplotlib figure."""

from typing import Callable

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from faultline import tables
from faultline._drawing import (colour, legend, legend_of_results, literal, new_axes, percentages,
                                say_empty, time_axis)
from faultline._text import Results, as_list, labels_of, time_unit
from faultline.result import Result

__all__ = ["service_reliability", "completion_time", "goodput", "ledger", "mode_costs",
           "reliability", "availability", "spares", "trajectories"]

_Shown = list[tuple[str, Result]]  # each result with its colour
_Shares = Callable[[Result], dict[str, float]]  # gives shares of the wall time, by name


def _has_job(result: Result) -> bool:
    """These plots are of [job], which a shared cluster need not have."""
    return bool(result.json.get("goodput"))


def _start(results: Results, has_data: Callable[[Result], bool],
           height: float = 3.3) -> tuple[Figure, Axes, _Shown]:
    """New axes, with a legend if there are several results."""
    each = as_list(results)
    figure, axes = new_axes(height)
    kept = [i for i, result in enumerate(each) if _has_job(result) and has_data(result)]
    legend_of_results(axes, each, kept)
    return figure, axes, [(colour(i), each[i]) for i in kept]


def _mark(axes: Axes, shown: _Shown, setting: str, label: str, unit: float = 1) -> None:
    """Draws a dashed line at a scenario's setting, in each result's colour if they differ."""
    values = {result.setting(setting): shade for shade, result in shown}
    for value, shade in values.items():
        if value is not None:
            ink = shade if len(values) > 1 else "#444444"
            axes.axvline(value / unit, color=ink, linestyle="--", linewidth=1)
            axes.annotate(label, (value / unit, 1), xycoords=("data", "axes fraction"), color=ink,
                          xytext=(0, 2), textcoords="offset points", ha="center", size="small")


def _draw_curves(axes: Axes, shown: _Shown, name: str, label: str,
                 span: tuple[float, float]) -> float:
    unit = time_axis(axes, label, span[1])
    for shade, result in shown:
        curves = result.curves
        times = curves[curves[name].dims[0]].values / unit
        axes.fill_between(times, curves[f"{name}_low"], curves[f"{name}_high"], color=shade,
                          alpha=0.25, linewidth=0)
        axes.plot(times, curves[name], color=shade)
    margin = 0.03 * ((span[1] - span[0]) or span[1])
    axes.set_xlim(max(0, span[0] - margin) / unit, (span[1] + margin) / unit)
    axes.yaxis.set_major_formatter(percentages())
    return unit


def _moving_part(curve: xr.DataArray) -> tuple[float, float]:
    """The times between which a monotone curve makes all but 1% of its change."""
    times = curve[curve.dims[0]].values
    moved = np.abs(curve.values - curve.values[0])
    if moved[-1] == 0:
        return times[0], times[-1]
    first = int(np.argmax(moved > 0.001 * moved[-1]))
    return times[max(1, first - 1)], times[np.argmax(moved >= 0.991 * moved[-1])]


def service_reliability(results: Results) -> Figure:
    """The chance of success against the deadline, with its 95% band."""
    figure, axes, shown = _start(results, lambda result: "service_reliability" in result.curves)
    if not shown:
        return say_empty(figure, axes, "No job has work to finish.")
    ends = [end for _, result in shown
            for end in (*_moving_part(result.curves["service_reliability"]),
                        result.setting("deadline")) if end is not None]
    unit = _draw_curves(axes, shown, "service_reliability", "Deadline", (min(ends), max(ends)))
    _mark(axes, shown, "deadline", "deadline", unit)
    axes.set(ylabel="Service reliability", ylim=(-0.02, 1.02))
    return figure


def reliability(results: Results) -> Figure:
    """R(t): the chance of no interruption up to t."""
    figure, axes, shown = _start(results, lambda _: True, 2.6)
    if not shown:
        return say_empty(figure, axes, "Nothing was sampled.")
    end = max(min(_moving_part(result.curves["reliability"])[1], _usual_end(result))
              for _, result in shown)
    _draw_curves(axes, shown, "reliability", "Time", (0, end))
    axes.set(ylabel="R(t)", ylim=(-0.02, 1.02))
    return figure


def _usual_end(result: Result) -> float:
    ends = result.summary.at["completion_time", "p99"], result.summary.at["wall_time", "mean"]
    return min(float(np.nanmax(ends)), float(result.curves["availability_time"][-1]))


def availability(results: Results) -> Figure:
    """A(t): the chance that the job is computing, checkpointing or finished at t."""
    figure, axes, shown = _start(results, lambda _: True, 2.6)
    if not shown:
        return say_empty(figure, axes, "Nothing was sampled.")
    _draw_curves(axes, shown, "availability", "Time", (0, max(_usual_end(r) for _, r in shown)))
    axes.set_ylabel("A(t)")
    return figure


def _draw_histograms(axes: Axes, shown: _Shown, measure: str, unit: float) -> None:
    """Draws densities without the outer 0.1% at each end, which would squeeze the rest."""
    for shade, result in shown:
        table = result.distribution(measure)
        edges = np.append(table["bin_low"][0], table["bin_high"])
        below = np.append(0, table["count"].cumsum()) / int(table["count"].sum())
        first, last = int(np.argmax(below > 0.001)) - 1, int(np.argmax(below >= 0.999))
        step = max(1, (last - first) // 60)
        kept = np.unique(np.minimum(np.arange(first, last + step, step), len(edges) - 1))
        density = np.diff(below[kept]) / np.diff(edges[kept] / unit)
        axes.stairs(density, edges[kept] / unit, color=shade, fill=True, alpha=0.3)
        axes.stairs(density, edges[kept] / unit, color=shade)
    axes.set(ylabel="Density", yticks=[])


def completion_time(results: Results) -> Figure:
    """The distribution of the completion time, over completed trajectories."""
    figure, axes, shown = _start(results, lambda result: bool(result.json["completion_time"]), 2.8)
    if not shown:
        return say_empty(figure, axes, "No trajectory completed.")
    unit = time_axis(axes, "Completion time",
                     max(result.json["completion_time"]["p90"] for _, result in shown))
    _draw_histograms(axes, shown, "completion_time", unit)
    _mark(axes, shown, "deadline", "deadline", unit)
    return figure


def goodput(results: Results) -> Figure:
    """The distribution of productive time over wall time."""
    figure, axes, shown = _start(results, lambda _: True, 2.4)
    if not shown:
        return say_empty(figure, axes, "Nothing was sampled.")
    _draw_histograms(axes, shown, "goodput", 1)
    _mark(axes, shown, "min_goodput", "minimum")
    axes.set_xlabel("Goodput")
    axes.xaxis.set_major_formatter(percentages())
    return figure


def _share_bars(results: Results, shares_of: _Shares,
                slowdown_of: _Shares = lambda _: {}) -> Figure:
    """Draws a bar for each share, and hatches the part of it that is slowdown."""
    most_shown = 12
    figure, axes, shown = _start(results, lambda result: bool(shares_of(result)))
    shares = [shares_of(result) for _, result in shown]
    names = sorted({name for each in shares for name in each},
                   key=lambda name: (-max(each.get(name, 0) for each in shares), name))[:most_shown]
    if not names:
        return say_empty(figure, axes, "Nothing to show.")
    thickness = 0.8 / len(shown)
    any_slowed = False
    for place, ((shade, result), each) in enumerate(zip(shown, shares)):
        values = np.array([each.get(name, 0) for name in names])
        places = np.arange(len(names)) - 0.4 + (place + 0.5) * thickness
        bars = axes.barh(places, values, thickness, color=shade)
        axes.bar_label(bars, [f"{100 * value:.2f}%" for value in values], padding=3, size="small")
        slowdown = slowdown_of(result)
        if (slowed := np.array([slowdown.get(name, 0) for name in names])).any():
            axes.barh(places, slowed, thickness, left=values - slowed, fill=False, hatch="////",
                      edgecolor="white", linewidth=0)
            any_slowed = True
    if any_slowed:
        figure.legend([Patch(facecolor="#777777", hatch="////", edgecolor="white")], ["slowdown"],
                      loc="lower right", frameon=False, fontsize="small")
    axes.set_yticks(range(len(names)), [literal(name, 32) for name in names])
    axes.set(xlabel="Share of wall time", xlim=(0, 1.15 * axes.get_xlim()[1]))
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.xaxis.set_major_formatter(percentages())
    figure.set_figheight(0.8 + len(names) * (0.1 + 0.16 * len(shown)))
    return figure


def ledger(results: Results) -> Figure:
    """Where the time goes that is not productive."""
    def shares_of(result: Result) -> dict[str, float]:
        table = tables.ledger(result)
        return {account: share for account, share in zip(table["account"], table["share"])
                if account != "productive" and share > 0}
    return _share_bars(results, shares_of)


def mode_costs(results: Results) -> Figure:
    """Lost work, outage time and slowdown of the costliest failure modes."""
    def shares_of(result: Result) -> dict[str, float]:
        table = tables.modes(result)
        return dict(zip(table["mode"], table["share"]))

    def slowdown_of(result: Result) -> dict[str, float]:
        table = tables.modes(result)
        wall_time = result.summary.at["wall_time", "mean"]
        return dict(zip(table["mode"], table.get("slowdown_hours", 0 * table["hours"]) / wall_time))
    return _share_bars(results, shares_of, slowdown_of)


def spares(results: Results) -> Figure:
    """The chance that more than so many nodes are ever out of service at once."""
    figure, axes, shown = _start(results, lambda result: "cluster" not in result.json, 2.8)
    if not shown:
        return say_empty(figure, axes, "Nothing was sampled.")
    for shade, result in shown:
        table = result.distribution("peak_nodes_out")
        above = 1 - np.append(0, table["count"].cumsum()) / int(table["count"].sum())
        axes.step(np.append(table["bin_low"][0], table["bin_high"]), above, where="post",
                  color=shade)
    _mark(axes, shown, "spares", "spares")
    axes.set(xlabel="Nodes out of service at once", ylabel="Chance of more", ylim=(-0.02, 1.02))
    axes.set_xlim(left=max(-0.2, axes.get_xlim()[0]))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(percentages())
    return figure


def trajectories(results: Results) -> Figure:
    """How lost work and outages add up in the trajectories of median and of worst goodput."""
    each = as_list(results)
    figure, axes = new_axes()
    traces = [(index, which, result.trace(which)) for index, result in enumerate(each)
              if _has_job(result) for which in ("median", "worst")]
    traces = [trace for trace in traces if len(trace[2])]
    if not traces:
        return say_empty(figure, axes, "Nothing was sampled.")
    lines = [(np.append(0, spans["end"]), np.append(0, np.cumsum(
        (spans["end"] - spans["start"]) * (spans["account"] != "productive"))))
        for _, _, spans in traces]
    unit = time_axis(axes, "Time", max(times[-1] for times, _ in lines))
    lost_name, lost_unit = time_unit(max(lost[-1] for _, lost in lines))
    handles: list[Line2D] = []
    labels = []
    for (index, which, spans), (times, lost) in zip(traces, lines):
        handles += axes.plot(times / unit, lost / lost_unit, color=colour(index),
                             linestyle="-" if which == "median" else ":")
        owner = f"{labels_of(each)[index]}: " if len(each) > 1 else ""
        part = "" if spans.attrs["whole"] else ", first part"
        labels.append(f"{owner}{which} ({spans.attrs['trajectory']}{part})")
    legend(axes, handles, labels)
    axes.set_ylabel(f"Lost work and outages ({lost_name})")
    return figure
