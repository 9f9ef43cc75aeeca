"""The report's plots. Each takes one result or several, and returns a matplotlib figure."""

from typing import Any, Callable

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from faultline import tables
from faultline._drawing import (add_dates, colour, histogram, legend, legend_of_results, mark,
                                new_axes, percentages, say_empty, share_bars, time_axis)
from faultline._past import past_of
from faultline._run_findings import has_locality
from faultline._text import Results, as_list, labels_of, time_unit
from faultline._words import ACCOUNTS
from faultline.result import Result

__all__ = ["service_reliability", "completion_time", "goodput", "ledger", "mode_costs",
           "reliability", "availability", "spares", "trajectories"]

_Shown = list[tuple[str, Result]]  # each result with its colour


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
            mark(axes, value / unit, label, shade if len(values) > 1 else "#444444")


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
    add_dates(axes, [result for _, result in shown], unit)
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


def completion_time(results: Results) -> Figure:
    """The distribution of the completion time, over completed trajectories."""
    figure, axes, shown = _start(results, lambda result: bool(result.json["completion_time"]), 2.8)
    if not shown:
        return say_empty(figure, axes, "No trajectory completed.")
    unit = time_axis(axes, "Completion time",
                     max(result.json["completion_time"]["p90"] for _, result in shown))
    for shade, result in shown:
        histogram(axes, result.distribution("completion_time"), unit, shade)
    _mark(axes, shown, "deadline", "deadline", unit)
    add_dates(axes, [result for _, result in shown], unit)
    return figure


def goodput(results: Results) -> Figure:
    """The distribution of productive time over wall time."""
    figure, axes, shown = _start(results, lambda _: True, 2.4)
    if not shown:
        return say_empty(figure, axes, "Nothing was sampled.")
    for shade, result in shown:
        histogram(axes, result.distribution("goodput"), 1, shade)
    _mark(axes, shown, "min_goodput", "minimum")
    axes.set_xlabel("Goodput")
    axes.xaxis.set_major_formatter(percentages())
    return figure


def _shares_of_time(results: Results, shares_of: Callable[[Result], dict[str, float]],
                    ) -> tuple[Figure, list[str], list[tuple[Result, Any]]]:
    """The figure, the names in it, and each result that is shown with its bars."""
    each = as_list(results)
    shares = {i: found for i, result in enumerate(each)
              if _has_job(result) and (found := shares_of(result))}
    whole = "the time from today" if any(map(past_of, each)) else "wall time"
    figure, names, bars = share_bars(each, shares, whole)
    return figure, names, list(zip((each[i] for i in shares), bars))


def ledger(results: Results) -> Figure:
    """Where the time goes that is not productive; in a forecast, from today."""
    def shares_of(result: Result) -> dict[str, float]:
        table = tables.ledger(result, from_today=True)
        return {ACCOUNTS.get(account, account): share
                for account, share in zip(table["account"], table["share"])
                if account != "productive" and share > 0}
    return _shares_of_time(results, shares_of)[0]


def mode_costs(results: Results) -> Figure:
    """The time that the worst failure modes take: lost work, outages, and slowdown hatched."""
    def modes_of(result: Result) -> pd.DataFrame:
        return tables.modes(result, from_today=True).set_index("mode")

    figure, names, shown = _shares_of_time(results, lambda result: dict(modes_of(result)["share"]))
    for result, bars in shown:
        table = modes_of(result).reindex(names)
        slowed = (table["share"] * table.get("slowdown_hours", 0) / table["hours"]).fillna(0)
        if slowed.any():
            figure.axes[0].barh([bar.get_y() for bar in bars], slowed, bars[0].get_height(),
                                left=table["share"].fillna(0) - slowed, align="edge", fill=False,
                                hatch="////", edgecolor="white", linewidth=0)
            figure.axes[0].set_title("slowdown is hatched", size="small", loc="right")
    return figure


def _chance_of_more(table: xr.Dataset) -> tuple[Any, Any]:
    """The edges of a histogram's bins, and the share of the values above each."""
    above = 1 - np.append(0, table["count"].cumsum()) / int(table["count"].sum())
    return np.append(table["bin_low"][0], table["bin_high"]), above


def _draw_waits(axes: Axes, shown: _Shown) -> None:
    longest = max(result.json["time"]["wait"]["p99"] for _, result in shown) or 1
    unit = time_axis(axes, "Time that the job waits for nodes in all", longest)
    for shade, result in shown:
        edges, above = _chance_of_more(result.distribution("time.wait"))
        above[0] = result.json["waited"]["mean"]  # the first bin also holds those that never wait
        axes.plot([0, *edges / unit], [above[0], *above], color=shade)
        axes.plot(0, above[0], "o", color=shade, clip_on=False)
    axes.set_xlim(0, longest / unit)


def _draw_nodes_out(axes: Axes, shown: _Shown) -> None:
    for shade, result in shown:
        axes.step(*_chance_of_more(result.distribution("peak_nodes_out")), where="post",
                  color=shade)
    _mark(axes, shown, "spares", "spares")
    axes.set_xlabel("Nodes out of service at once")
    axes.set_xlim(left=max(-0.2, axes.get_xlim()[0]))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))


def spares(results: Results) -> Figure:
    """The chance that more than so many nodes are ever out of service at once.

    Where a spare serves only its own rack that count decides nothing, so the figure then has the
    chance that the job waits for nodes for more than so long.
    """
    figure, axes, shown = _start(results, lambda result: "cluster" not in result.json, 2.8)
    if not shown:
        return say_empty(figure, axes, "Nothing was sampled.")
    if any(has_locality(result) for _, result in shown):
        _draw_waits(axes, shown)
    else:
        _draw_nodes_out(axes, shown)
    axes.set(ylabel="Chance of more", ylim=(-0.02, 1.02))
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
