"""Plots of the result of faultline plan. Each returns a matplotlib figure."""

import xarray as xr
from matplotlib.figure import Figure

from faultline import _words
from faultline._drawing import add_dates, colour, mark, new_axes, percentages, say_empty, time_axis
from faultline._grid_plots import Panel, draw_choice
from faultline._quantity import Quantity, quantity_of
from faultline._text import level
from faultline.result import Result

__all__ = ["finish", "spares", "candidates"]


def promised_time(result: Result) -> float | None:
    """The one time to promise: the deadline if the plan meets it, or else what it can meet."""
    plan = result.json
    if plan["met"] and plan["deadline"] is not None:
        return float(plan["deadline"])
    return float(plan["promise"]["time"]) if plan["promise"] else None


def finish(result: Result) -> Figure:
    """The chance that the job is done by any time, with the deadline and the confidence."""
    figure, axes = new_axes(2.9)
    if "time_at_level" not in result.data or result.data["time_at_level"].isnull().all():
        return say_empty(figure, axes, "No trajectory completed.")
    times = result.data["time_at_level"]
    unit = time_axis(axes, "Time from the start", float(times.max()))
    axes.plot(times / unit, times["level"], color=colour(0))
    confidence = result.json["confidence"]
    axes.axhline(confidence, color="#999999", linestyle=":", linewidth=1)
    axes.annotate(level(confidence), (0.01, confidence), xycoords=("axes fraction", "data"),
                  va="top", xytext=(0, -2), textcoords="offset points", size="small")
    if (promise := promised_time(result)) is not None:
        axes.plot(promise / unit, confidence, "*", color=colour(1), markersize=14)
    if (deadline := result.json["deadline"]) is not None:
        mark(axes, deadline / unit, "deadline")
    add_dates(axes, [result], unit)
    axes.set(ylabel="Chance of being done", ylim=(0, 1.04))
    axes.yaxis.set_major_formatter(percentages())
    return figure


def candidates(result: Result) -> xr.Dataset:
    """The plan's candidates along `spares`, which counts whole racks if that is what differs."""
    found = result.json["candidates"]
    racks = [each["spare_racks"] for each in found]
    in_racks = None not in racks and len(set(racks)) == len(found)
    counts = [float(each["spare_racks" if in_racks else "spares"]) for each in found]
    labels = {"long_name": "spare racks" if in_racks else "spare nodes", "units": "1"}
    data = xr.Dataset({"chosen": ("spares", [each["chosen"] for each in found])},
                      coords={"spares": ("spares", counts, labels)})
    for name in ("service_reliability", "time_at_confidence", "cost", "sla_breach"):
        estimates = [each.get(name) or {"mean": None, "ci95": None} for each in found]
        rows = [(each["mean"], *(each["ci95"] or (None, None))) for each in estimates]
        for end, values in zip(("", "_low", "_high"), zip(*rows)):
            data[name + end] = xr.DataArray(list(values), dims="spares").astype(float)
    return data


def spares(result: Result) -> Figure:
    """What the candidates achieve and cost, against their spares."""
    plan, data = result.json, candidates(result)
    panels = []
    if plan["met"] and data["service_reliability"].notnull().any():
        panels.append(Panel("service_reliability", "chance of success", Quantity("share"),
                            plan["confidence"]))
    elif data["time_at_confidence"].notnull().any():
        panels.append(Panel("time_at_confidence", f"time that holds at {level(plan['confidence'])}",
                            Quantity("time"), plan["deadline"]))
    panels.append(Panel("cost", _words.measure(plan["objective"]),
                        quantity_of(result, plan["objective"]), None))
    return draw_choice(data, "spares", panels)
