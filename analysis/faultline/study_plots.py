"""Plots of studies. Each returns a matplotlib figure, whose bands and bars are 95% intervals."""

import re
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from faultline._drawing import PALETTE, colour, legend, literal, new_axes, percentages
from faultline._text import duration, time_unit
from faultline.result import Result

__all__ = ["sweep", "differences", "trade_off", "tornado", "predictive", "ignorance"]


def _array_name(result: Result, path: str) -> str:
    """The name of a measure's array, which has only plain characters and is not that of an axis."""
    name = re.sub(rb"[^A-Za-z0-9_.+-]", b"_", path.encode())[:240].decode()
    return f"{name}_" if name in result.data.coords else name


def _is_share(name: str) -> bool:
    shares = ("reliability", "goodput", "probability", "utilisation", "_share")
    return name.startswith("cluster.time.") or re.sub(r"\.p\d\d$", "", name).endswith(shares)


def _label(axis: Any, values: xr.DataArray, name: str) -> float:
    """Labels a matplotlib axis, and returns what to divide the values by."""
    unit, length = "", 1.0
    if values.attrs["units"] == "h":
        unit, length = time_unit(float(np.nanmax(np.abs(values.values))))
    elif _is_share(name):
        axis.set_major_formatter(percentages())
    axis.set_label_text(literal(name, 80) + (f" ({unit})" if unit else ""))
    return length


def _positions(axes: Axes, coordinate: xr.DataArray) -> Any:
    """Lays a dimension of the grid along the x axis."""
    name = coordinate.attrs["long_name"]
    if coordinate.dtype.kind != "f":
        places = np.arange(coordinate.size)
        every = coordinate.size // 24 + 1
        axes.set_xticks(places[::every], [literal(text, 24) for text in coordinate.values[::every]],
                        rotation=30, ha="right")
        axes.set_xlabel(literal(name, 80))
        return places
    if 0 < 30 * coordinate.min() < coordinate.max():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    return coordinate.values / _label(axes.xaxis, coordinate, name)


def _step_name(coordinate: xr.DataArray, step: int) -> str:
    value = coordinate.values[step]
    if coordinate.dtype.kind == "f":
        value = duration(value) if coordinate.attrs["units"] == "h" else f"{value:.10g}"
    return f"{coordinate.attrs['long_name']} = {value}"


def _rows(axes: Axes, names: Any) -> Any:
    """Lists the names down the y axis, the first on top, and returns their positions."""
    places = np.arange(len(names))
    axes.set_yticks(places, [literal(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.axvline(0, color="#444444", linewidth=1)
    return places


def sweep(result: Result, measure: str = "goodput") -> Figure:
    """A measure against the first key, with a line for each of up to eight settings of the rest."""
    first, *others = result.json["axes"]
    title, measure = measure, _array_name(result, measure)
    overloaded = result.data["overload"] != "" if "overload" in result.data else False
    data = result.data[[measure, f"{measure}_low", f"{measure}_high"]].assign(overloaded=overloaded)
    if data[first].dtype.kind == "f":
        data = data.sortby(first)
    figure, axes = new_axes(3.8)
    across = _positions(axes, data[first])
    unit = _label(axes.yaxis, data[measure], title)
    lines = list(np.ndindex(*(data.sizes[name] for name in others)))
    picked = np.unique(np.linspace(0, len(lines) - 1, len(PALETTE)).round().astype(int))
    names = []
    for index, steps in enumerate(lines[i] for i in picked):
        line = data.isel(dict(zip(others, steps)))
        axes.fill_between(across, line[f"{measure}_low"] / unit, line[f"{measure}_high"] / unit,
                          color=colour(index), alpha=0.25, linewidth=0)
        axes.plot(across, line[measure] / unit, ".-", color=colour(index))
        if (marked := np.broadcast_to(line["overloaded"], across.shape)).any():
            axes.plot(across[marked], line[measure].values[marked] / unit, "x", color="black",
                      markersize=9)
            axes.set_title("a cross is an overloaded cluster", size="small", loc="left")
        names.append(", ".join(_step_name(data[name], at) for name, at in zip(others, steps)))
    if others:
        legend(axes, [Line2D([], [], color=colour(i)) for i in range(len(names))], names)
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
    change = data["difference"].assign_attrs(units="h" if has_job else "1")
    unit = _label(axes.xaxis, change, "B less A")
    if not has_job:
        axes.xaxis.set_major_formatter(percentages())
    axes.barh(_rows(axes, names), change / unit, xerr=(data["difference_high"] - change) / unit,
              color=[colour(int(value > 0)) for value in change.values])
    return figure


def trade_off(result: Result) -> Figure:
    """Each candidate's objective against the first requirement, or else against the first key."""
    data = result.data

    def array(statistic: str, suffix: str = "") -> xr.DataArray:
        name = _array_name(result, statistic)
        return data[(name if name in data else "_".join(name.rsplit(".", 1))) + suffix]

    def along(axis: Any, statistic: str) -> tuple[Any, Any, float]:
        unit = _label(axis, array(statistic), statistic)
        value, low, high = (array(statistic, end).values.ravel() / unit
                            for end in ("", "_low", "_high"))
        return value, np.abs([value - low, high - value]), unit

    figure, axes = new_axes(4)
    up, up_error, _ = along(axes.yaxis, result.json["objective"])
    if result.json["requirements"]:
        wanted = result.json["requirements"][0]
        across, across_error, unit = along(axes.xaxis, wanted["measure"])
        axes.axvline(wanted["bound"] / unit, color="#444444", linestyle="--", linewidth=1)
    else:
        places = _positions(axes, data[result.json["axes"][0]])
        across, across_error = np.repeat(places, up.size // places.size), (0, 0)
    axes.plot(across, up, ".", color=colour(0))
    # Each bar is a stretch of one line, which a NaN ends.
    gap = np.full(up.size, np.nan)
    bars = [(across, up - up_error[0]), (across, up + up_error[1]), (gap, gap),
            (across - across_error[0], up), (across + across_error[1], up), (gap, gap)]
    axes.plot(*np.transpose(bars, (1, 2, 0)).reshape(2, -1), color=colour(0), linewidth=0.6)
    chosen = data["chosen"].values.ravel() == 1
    axes.plot(across[chosen], up[chosen], "*", color=colour(1), markersize=14, zorder=3)
    axes.set_title("the star is the chosen candidate", size="small", loc="right")
    return figure


def tornado(result: Result, measure: str = "goodput", most: int = 15) -> Figure:
    """The change that a lower and a higher value make, for the parameters that gain most."""
    title, measure = measure, _array_name(result, measure)
    order = np.argsort(-result.data[measure].fillna(-np.inf).max("side").values, kind="stable")
    if title == result.json["by"]:
        order = np.sort(order)  # the study has ranked them, and knows which way is better
    is_share = _is_share(title)
    scale, unit = (100, "percentage points") if is_share else (1, result.data[measure].units)
    data = result.data.isel(parameter=order[:most])
    figure, axes = new_axes(1.2 + 0.32 * data.sizes["parameter"])
    places = _rows(axes, data["parameter"].values)
    for side in (0, 1):
        change = scale * data[measure].values[:, side]
        axes.barh(places + 0.2 * (2 * side - 1), change, height=0.4, color=colour(side),
                  xerr=scale * data[f"{measure}_high"].values[:, side] - change)
    axes.set_xlabel(f"change in {literal(title, 80)}" + ("" if unit == "1" else f" ({unit})"))
    factor = result.json["factor"]
    legend(axes, [Patch(color=colour(0)), Patch(color=colour(1))],
           [f"divided by {factor:g}", f"multiplied by {factor:g}"])
    return figure


def predictive(result: Result, measure: str = "completion_time") -> Figure:
    """The predictive CDF of a measure, beside the CDF of its mean under each draw of the inputs."""
    quantiles = result.data[_array_name(result, f"predictive_{measure}")]
    figure, axes = new_axes()
    unit = _label(axes.xaxis, quantiles, measure)
    levels = quantiles["level"].values
    whole, = axes.plot(quantiles / unit, levels, color=colour(0))
    means, = axes.plot(np.nanquantile(result.data[_array_name(result, measure)], levels) / unit,
                       levels, "--", color=colour(1))
    axes.set_ylabel("chance of at most this")
    axes.yaxis.set_major_formatter(percentages())
    legend(axes, [whole, means], ["one run: ignorance and chance", "the mean of a draw"])
    return figure


def ignorance(result: Result) -> Figure:
    """The share of each measure's variance that is due to the uncertain inputs."""
    parts = {name: value["ignorance"] for name, value in result.json.items()
             if isinstance(value, dict) and value.get("ignorance")}
    shares = np.array([part["mean"] for part in parts.values()])
    ends = np.array([part["ci95"] or [part["mean"]] * 2 for part in parts.values()]).reshape(-1, 2)
    figure, axes = new_axes(1.2 + 0.35 * len(parts))
    places = _rows(axes, list(parts) or ["nothing varies"])[:len(parts)]
    axes.barh(places, 1 - shares, left=shares, color=colour(5))
    axes.barh(places, shares, xerr=np.abs(ends.T - shares) if parts else None, color=colour(1))
    axes.xaxis.set_major_formatter(percentages())
    axes.set_xlim(0, 1.2)
    axes.set_xticks(np.linspace(0, 1, 5))
    axes.set_xlabel("share of the variance")
    legend(axes, [Patch(color=colour(1)), Patch(color=colour(5))], ["ignorance", "chance"])
    return figure
