"""Plots of a log beside what was fitted to it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator
from scipy import stats

from faultline._drawing import colour, new_axes, percentages
from faultline._text import time_unit
from faultline.fit.backtest import months
from faultline.fit.estimates import Floats
from faultline.fit.findings import faults_by_node
from faultline.fit.model import Model

_POINTS = 60


def _survival(axes: Axes, model: Model, at: int) -> None:
    """Draws the Kaplan-Meier estimate over bins of age, with the nodes at risk that the fit saw."""
    hazards, clocks = model.hazards, model.hazards.clocks[at]
    ages = hazards.fleet.ages
    unit, length = time_unit(ages[-1])
    hours = clocks.exposure(np.ones_like(hazards.by_node), np.ones_like(hazards.by_day))
    expected = clocks.exposure(hazards.by_node, hazards.by_day) * hazards.lifetimes[at].rates
    for row, label in enumerate(["from the log's start", "from a repair"]):
        known = hours[row] > 1e-9 * np.diff(ages)
        at_risk = hours[row][known] / np.diff(ages)[known]
        for events, style, name in ((clocks.events[row], "-", label), (expected[row], "--", None)):
            left = np.exp(-np.cumsum(events[known] / at_risk))
            axes.plot(ages[1:][known] / length, left, style, color=colour(row), label=name,
                      drawstyle="steps-post" if name else "default")
    axes.set(xlabel=f"time ({unit})", ylabel="share with no fault")
    axes.legend(frameon=False, fontsize="small")


def _quantiles(axes: Axes, times: Floats, left: Floats, fitted: Floats, title: str) -> None:
    """Draws a Q-Q plot. `fitted` holds the model's time for each survival share in `left`."""
    shown = np.flatnonzero((np.diff(left, prepend=1) < 0) & (times > 0) & (fitted > 0))
    shown = shown[np.unique(np.linspace(0, len(shown) - 1, min(len(shown), _POINTS)).astype(int))]
    if not len(shown):
        axes.set_axis_off()
        return
    axes.loglog(fitted[shown], times[shown], ".", color=colour(0))
    axes.axline((1, 1), (2, 2), color=colour(7), linewidth=1)
    axes.set(xlabel=f"{title}, fitted (h)", ylabel="logged (h)")
    axes.minorticks_off()


def _lifetime_quantiles(axes: Axes, model: Model, at: int) -> None:
    hazards, clocks = model.hazards, model.hazards.clocks[at]
    ages = hazards.fleet.ages
    exposure = clocks.exposure(hazards.by_node, hazards.by_day)
    at_risk = np.maximum(exposure.sum(axis=0) / np.diff(ages), 1e-9)
    seen, fitted = (np.cumsum(events.sum(axis=0) / at_risk) for events in
                    (clocks.events, exposure * hazards.lifetimes[at].rates))
    _quantiles(axes, ages[1:], np.exp(-seen), np.interp(seen, fitted, ages[1:]), "time to failure")


def mode(model: Model, at: int) -> Figure:
    figure = Figure(figsize=(9, 2.9), layout="constrained")
    survival, lifetimes, repairs = figure.subplots(1, 3)
    _survival(survival, model, at)
    _lifetime_quantiles(lifetimes, model, at)
    if repair := model.repairs.quantiles(model.modes[at].name):
        _quantiles(repairs, *repair, "repair")
    else:
        repairs.set_axis_off()
    return figure


def per_node(model: Model) -> Figure:
    figure, axes = new_axes()
    log, counts = model.log, faults_by_node(model.log).to_numpy()
    edges = np.unique(np.linspace(0, counts.max() + 1, _POINTS).astype(int)) - 0.5
    nodes = np.histogram(np.append(counts, 0), edges, weights=model.hazards.fleet.copies)[0]
    middles = (edges[1:] + edges[:-1]) / 2
    axes.bar(middles, nodes, 0.8 * np.diff(edges), color=colour(0), label="logged")
    axes.plot(middles, log.nodes * np.diff(stats.poisson.cdf(edges, counts.sum() / log.nodes)),
              "o-", color=colour(1), label="by chance alone")
    axes.set(xlabel="faults", ylabel="nodes", yscale="log", ylim=(0.5, 2 * log.nodes))
    axes.legend(frameon=False)
    return figure


def over_time(model: Model) -> Figure:
    figure, axes = new_axes(2.6)
    days = model.hazards.fleet.days
    unit, length = time_unit(days[-1])
    counts = np.histogram(np.append(model.log.faults["start"], model.hazards.job_times), days)[0]
    axes.stairs(counts, days / length, fill=True, color=colour(0))
    if (drift := model.drift) and drift.seen:
        axes.plot((days[1:] + days[:-1]) / 2 / length,
                  drift.factors * counts.sum() / drift.factors.sum(), color=colour(1))
    axes.set(xlabel=f"time ({unit})", ylabel="faults")
    if weather := model.hazards.weather:
        axes.stairs(weather.chances * axes.get_ylim()[1], days / length, fill=True, alpha=0.2,
                    color=colour(4))
    return figure


def _draw_observed(axes: Axes, places: Floats, rows: pd.DataFrame) -> None:
    holds = rows["fitted holds"].to_numpy(bool)
    for chosen, marker, shade in ((holds, "o", colour(6)), (~holds, "X", colour(1))):
        axes.plot(places[chosen], rows["truth"].to_numpy()[chosen], marker, color=shade,
                  markersize=5, clip_on=False, in_layout=False)


def _bands(axes: Axes, places: Floats, rows: pd.DataFrame) -> None:
    for name, width, shade in (("fitted", 0.8, colour(5)), ("plain", 0.2, colour(7))):
        low, high = (rows[f"{name} {end}"].to_numpy() for end in ("low", "high"))
        axes.bar(places, high - low, width, low, color=shade, label=f"{name} model")
    axes.hlines(rows["fitted median"], places - 0.4, places + 0.4, color=colour(0))
    _draw_observed(axes, places, rows)
    axes.use_sticky_edges = False
    axes.spines[["top", "right"]].set_visible(False)


def forecast_months(table: pd.DataFrame) -> Figure:
    figure, axes = new_axes()
    rows = months(table)
    _bands(axes, np.arange(1.0, len(rows) + 1), rows)
    axes.set_yscale("function", functions=(np.arcsinh, np.sinh))
    axes.set_ylim(bottom=0.8 * rows[["truth", "fitted low", "plain low"]].to_numpy().min())
    axes.yaxis.set_major_locator(FixedLocator([0, *np.outer(10 ** np.arange(7), [1, 2, 5]).flat]))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="month of the forecast", ylabel="faults")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, fontsize="small", ncols=2)
    return figure


def forecast_totals(table: pd.DataFrame) -> Figure:
    rows = table.drop(months(table).index)
    figure = Figure(figsize=(8, 2.2), layout="constrained")
    for axes, measure in zip(figure.subplots(1, len(rows)), rows.index):
        _bands(axes, np.zeros(1), rows.loc[[measure]])
        axes.set(xlabel=measure, xticks=[], xlim=(-1, 1))
        if measure == "goodput":
            axes.yaxis.set_major_formatter(percentages())
    return figure
