"""The report's sections on the contract in [sla]."""

import re
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from faultline import _markup, _scenario, plan_plots
from faultline._drawing import colour, legend_of_results, new_axes, percentages, say_empty
from faultline._grid_plots import Panel, chosen_steps, draw_choice, draw_lines
from faultline._markup import element, table
from faultline._quantity import SHARE, quantity_of
from faultline._text import Results, as_list, labels_of
from faultline.result import Result

__all__ = ["promises", "spare_capacity", "section", "study_section"]

_FIGURES = [
    ("Chance of a breach in any window", "sla_breach", "mean"),
    ("Share of the racks' windows that breach", "sla_breached_share", "mean"),
    ("Credits as a share of the bill, mean", "sla_credit", "mean"),
    ("Credits as a share of the bill, p95", "sla_credit", "p95"),
    ("Credits as a share of the bill, p99", "sla_credit", "p99"),
    ("Credits, mean", "sla_refund", "mean"),
    ("Credits, p95", "sla_refund", "p95"),
    ("Highest promise at sla.confidence", "sla_safe_promise", "mean"),
]
_CAPACITY = re.compile(r"cluster\.(nodes|racks)|services\..*\.replicas")


def _applies(result: Result) -> bool:
    return bool(result.json.get("sla_breach"))


def _wilson(shares: Any, count: int) -> tuple[Any, Any]:
    """The ends of the 95% intervals of shares of so many trajectories."""
    weight = 1.96 ** 2 / count
    half = np.sqrt(weight * shares * (1 - shares) + weight ** 2 / 4)
    return (shares + weight / 2 - half) / (1 + weight), (shares + weight / 2 + half) / (1 + weight)


def promises(results: Results) -> Figure:
    """The chance of a breach in any window, against what is promised."""
    each = as_list(results)
    figure, axes = new_axes()
    shown = [index for index, result in enumerate(each) if _applies(result)]
    if not shown:
        return say_empty(figure, axes, "No scenario has a contract.")
    for index in shown:
        worst = each[index].distribution("sla_worst_window")
        # The very tail is one trajectory, which would squeeze the rest into a corner.
        levels = worst["level"].values
        count = each[index].json["sla_worst_window"]["count"]
        drawn = (levels >= np.clip(1 / count, 1e-3, 0.5)) & (levels <= 0.99)
        axes.fill_between(worst["quantile"].values[drawn], *_wilson(levels[drawn], count),
                          color=colour(index), alpha=0.25, linewidth=0)
        axes.plot(worst["quantile"].values[drawn], levels[drawn], color=colour(index))
    axes.set(xlabel="Promise", ylabel="Chance of a breach", yscale="log")
    axes.xaxis.set_major_formatter(percentages())
    axes.yaxis.set_major_formatter(percentages())
    legend_of_results(axes, each, shown)
    return figure


def _sells_all(result: Result) -> bool:
    """Whether the contract covers every node, so that a node that is added is not a spare."""
    is_varied = any("sla.sold" in axis for axis in result.json.get("axes", []))
    return (_scenario.value(result.scenario, "sla.level") in ("node_uptime", "rack_uptime")
            and not _scenario.value(result.scenario, "sla.sold") and not is_varied)


def _needed_nodes(study: Result) -> tuple[int, bool] | None:
    """The nodes that were sold or are in use, and whether spares count as whole racks.

    None unless the scenario states them as plain numbers that the study does not vary.
    """
    def fixed(key: str) -> int:
        value = _scenario.value(study.scenario, key)
        is_varied = any(key in axis for axis in study.json["axes"])
        return value if isinstance(value, int) and not is_varied else 0

    by_racks = _scenario.value(study.scenario, "sla.level") == "rack_uptime"
    if _scenario.value(study.scenario, "sla.sold"):
        needed = fixed("sla.sold") * (fixed("cluster.nodes_per_rack") if by_racks else 1)
        return (needed, by_racks) if needed else None
    owners = [name for name in ("job", "jobs", "services") if _scenario.value(study.scenario, name)]
    needs = [0]
    if owners == ["job"]:
        needs = [fixed("job.nodes")]
    elif owners == ["services"]:
        needs = [fixed(f"services.{name}.replicas") * fixed(f"services.{name}.replica_nodes")
                 for name in _scenario.value(study.scenario, "services")]
    return (sum(needs), False) if all(needs) else None


def _along_spares(study: Result) -> tuple[xr.Dataset, str] | None:
    """The study's data and its dimension of capacity, which counts only spares if it can."""
    if _sells_all(study):
        return None
    if study.kind == "plan":
        return plan_plots.candidates(study), "spares"
    data = study.data
    # On fixed nodes, a further replica takes spares away. So the cluster's size comes first.
    axis = min((axis for axis in study.json.get("axes", []) if data[axis].size > 1
                and _CAPACITY.fullmatch(data[axis].long_name)),
               key=lambda axis: not axis.startswith("cluster."), default=None)
    if axis is None or "sla_breach" not in data:
        return None
    if not axis.startswith("cluster.") or not (needed := _needed_nodes(study)):
        return data, axis
    rack = _scenario.value(study.scenario, "cluster.nodes_per_rack")
    if axis == "cluster.racks" and not rack:
        return data, axis  # the GPU's preset gave the size of a rack, which is not stored
    spare = data[axis].values * (rack if axis == "cluster.racks" else 1) - needed[0]
    labels = {"long_name": "spare racks" if needed[1] else "spare nodes", "units": "1"}
    return data.assign_coords({axis: (axis, spare / rack if needed[1] else spare, labels)}), axis


def _has_breaches(found: tuple[xr.Dataset, str] | None) -> bool:
    return bool(found and found[0][found[1]].size > 1 and found[0]["sla_breach"].notnull().any())


def spare_capacity(study: Result) -> Figure:
    """The chance of a breach against spare capacity, from a sweep, a search or a plan.

    The study must vary the nodes, the racks or a service's replicas. A contract on uptime must
    state sla.sold.
    """
    found = _along_spares(study)
    if not found or not _has_breaches(found):
        return say_empty(*new_axes(), "The study does not vary the spares of a contract.")
    data, axis = found
    panel = Panel("sla_breach", "chance of a breach", SHARE, None)
    if study.kind == "plan":
        return draw_choice(data, axis, [panel], focus=False)
    if study.kind == "optimize":
        steps = {name: step for name, step in chosen_steps(study).items() if name != axis}
        return draw_choice(data.isel(steps), axis, [panel], focus=False)
    return draw_lines(data, [axis, *(name for name in study.json["axes"] if name != axis)], panel)


def study_section(study: Result) -> str:
    """The section as HTML, or nothing if the study cannot give that figure."""
    if not (found := _along_spares(study)) or not _has_breaches(found):
        return ""
    against = "spare capacity"
    note = "The chance that some billing window falls below the promise, with its 95% interval."
    if found[1].startswith("services."):
        against = "the replicas"
        note += " The nodes are fixed, so each further replica leaves fewer of them spare."
    elif study.kind == "optimize" and len(study.json["axes"]) > 1:
        note += " The other keys keep their chosen values."
    return _markup.section(f"The chance of a breach against {against}", note, spare_capacity(study))


def shows_spare_capacity(study: Result) -> bool:
    """Whether a finished study's part of the page has that figure."""
    return (study.kind in ("sweep", "optimize", "plan") and study.json["complete"]
            and _has_breaches(_along_spares(study)))


def _how_to_sweep(result: Result) -> str:
    """A command that gives the chance of a breach against spare capacity."""
    key = "cluster.racks" if _scenario.value(result.scenario, "cluster.racks") else "cluster.nodes"
    now, step = _scenario.value(result.scenario, key), 1
    if key == "cluster.nodes":
        step = _scenario.value(result.scenario, "cluster.nodes_per_rack") or max(1, now // 100)
    of_service = _scenario.value(result.scenario, "sla.level") == "service"
    first = "state sla.sold, or what you add is sold too. Then " if _sells_all(result) else ""
    return (f"For the chance of a breach against spare capacity, {first}report a sweep over the "
            f"cluster's size{' or the replicas' if of_service else ''}, such as: faultline sweep "
            f"SCENARIO --vary {key}={now}:{now + 5 * step}:{step}")


def section(results: Results, has_sweep: bool = False) -> str:
    """The section as HTML, or nothing if no result has a contract.

    It advises a sweep over the spares, unless the page has one.
    """
    each = as_list(results)
    shown = [(label, result) for label, result in zip(labels_of(each), each) if _applies(result)]
    if not shown:
        return ""
    rows = []
    for text, measure, statistic in _FIGURES:
        values = [(result.json.get(measure) or {}).get(statistic) for _, result in shown]
        if any(value is not None for value in values):
            rows.append([text, *(quantity_of(result, measure).value(value)
                                 for (_, result), value in zip(shown, values))])
    header = ["", *(label if len(each) > 1 else "" for label, _ in shown)]
    return (_markup.section("Contract", "The chance that some billing window falls below a "
                            "promise, with its 95% band.", promises(each))
            + table(header, rows)
            + ("" if has_sweep else element("p", _how_to_sweep(shown[0][1]), "note")))
