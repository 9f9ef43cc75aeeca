"""The report's sections on a shared cluster. Each plot returns a matplotlib figure."""

from typing import Callable, Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from faultline import tables
from faultline._drawing import (PALETTE, colour, legend, legend_of_results, new_axes, percentages,
                                say_empty, share_bars, time_axis)
from faultline._markup import element, folded, image, long_table
from faultline._text import (Results, as_list, duration, labels_of, money, number, percent,
                             time_unit)
from faultline._words import NODE_ACCOUNTS
from faultline.result import Result

__all__ = ["waits_by_size", "goodput_by_size", "node_hours", "history", "sections"]

_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "submitted": ("jobs", number),
    "queue_time": ("mean wait", duration),
    "queue_time_p95": ("p95 wait", duration),
    "turnaround": ("turnaround", duration),
    "goodput": ("goodput", percent),
    "interruptions": ("faults per job", lambda count: f"{count:.3g}"),
    "preempted_share": ("pre-empted", percent),
    "service_reliability": ("on time", percent),
    "node_hours": ("node-hours", number),
    "cost": ("cost", money),
}


def is_shared(result: Result) -> bool:
    return "cluster" in result.json and bool(result.json["trajectories"])


def _size_label(most_gpus: int) -> str:
    return f"{most_gpus:,}" if most_gpus <= 2 else f"{most_gpus // 2 + 1:,}–{most_gpus:,}"


def _sizes_of_all_jobs(result: Result) -> pd.DataFrame:
    sizes = tables.sizes(result)
    return sizes[(sizes["of"] == "cluster.jobs") & sizes["queue_time"].notna()]


def _by_size(results: Results) -> tuple[Figure, Axes, list[tuple[str, pd.DataFrame]]]:
    """Axes with the sizes along them, and each result's colour and table, with a column `x`."""
    each = as_list(results)
    figure, axes = new_axes(3)
    frames = {i: frame for i, frame in enumerate(map(_sizes_of_all_jobs, each)) if len(frame)}
    sizes = sorted({int(gpus) for frame in frames.values() for gpus in frame["gpus"]})
    slanted = len(sizes) > 4
    axes.set_xticks(range(len(sizes)), [_size_label(gpus) for gpus in sizes],
                    rotation=30 if slanted else 0, ha="right" if slanted else "center")
    axes.set(xlabel="GPUs of the job", xlim=(-0.5, max(1, len(sizes)) - 0.5))
    legend_of_results(axes, each, list(frames))
    return figure, axes, [(colour(i), frame.assign(x=frame["gpus"].map(sizes.index)))
                          for i, frame in frames.items()]


def waits_by_size(results: Results) -> Figure:
    """The mean and the p95 of the time in the queue, against the size of the job."""
    figure, axes, shown = _by_size(results)
    if not shown:
        return say_empty(figure, axes, "No job was submitted.")
    name, unit = time_unit(max(frame[["queue_time", "queue_time_p95"]].max().max()
                               for _, frame in shown))
    for shade, frame in shown:
        axes.plot(frame["x"], frame["queue_time"] / unit, "o-", color=shade, clip_on=False)
        axes.plot(frame["x"], frame["queue_time_p95"] / unit, "^:", color=shade, clip_on=False)
    axes.set(ylabel=f"Time in the queue ({name})", ylim=(0, None))
    axes.set_title("circles are means, and triangles p95", size="small", loc="right")
    return figure


def goodput_by_size(results: Results) -> Figure:
    """Work over turnaround (ETTR), against the size of the job."""
    figure, axes, shown = _by_size(results)
    if not shown:
        return say_empty(figure, axes, "No job was submitted.")
    for shade, frame in shown:
        axes.plot(frame["x"], frame["goodput"], "o-", color=shade)
    axes.set(ylabel="Goodput (ETTR)", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(percentages())
    return figure


def node_hours(results: Results) -> Figure:
    """The share of all node-hours in each account of the ledger."""
    each = as_list(results)
    ledgers = {i: tables.node_hours(result) for i, result in enumerate(each) if is_shared(result)}
    shares = {i: {NODE_ACCOUNTS.get(account, account): share
                  for account, share in zip(ledger["account"], ledger["share"]) if share > 1e-12}
              for i, ledger in ledgers.items()}
    return share_bars(each, shares, "node-hours")[0]


def history(result: Result) -> Figure:
    """The jobs of one trajectory, over nodes and time, coloured by their group."""
    figure, axes = new_axes(5)
    blocks = result.history()
    until = blocks.attrs["until"]
    if blocks.empty or until == 0:
        return say_empty(figure, axes, "The file holds no runs of jobs.")
    unit = time_axis(axes, "Time", until)
    left, right = (blocks[edge].clip(0, until) / unit for edge in ("start", "end"))
    low, high = blocks["first_node"], blocks["first_node"] + blocks["nodes"]
    held = ((right - left) * blocks["nodes"]).groupby(blocks["group"]).sum()
    largest = list(held.sort_values(ascending=False, kind="stable").index)
    shades = dict(zip(largest, PALETTE[:-2]))
    corners = np.transpose([(left, low), (right, low), (right, high), (left, high)], (2, 0, 1))
    # Edges tell neighbouring jobs apart, but would hide jobs that are only a pixel wide.
    edge = min(0.5, 100 / len(blocks) ** 0.5 / 8)
    axes.add_collection(PolyCollection(
        corners, facecolors=[shades.get(group, PALETTE[-1]) for group in blocks["group"]],
        edgecolors="white", linewidths=edge, rasterized=True))
    handles: list[Line2D | Patch] = [Patch(color=shade) for shade in shades.values()]
    labels = list(shades)
    if len(largest) > len(shades):
        handles.append(Patch(color=PALETTE[-1]))
        labels.append("other groups")
    widest = blocks.sort_values("nodes", kind="stable").drop_duplicates("run", keep="last")
    for ending, marker, label in (("fault", "x", "a fault"), ("preempted", "|", "pre-emption")):
        ends = widest[(widest["ended"] == ending) & (widest["end"] <= until)]
        if len(ends):
            handles += axes.plot(ends["end"] / unit, ends["first_node"] + ends["nodes"] / 2, marker,
                                 color="black", markersize=4, markeredgewidth=0.7, rasterized=True)
            labels.append(f"ended by {label}")
    axes.set(ylabel="Node", xlim=(0, until / unit), ylim=(0, blocks.attrs["nodes"]))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(False)
    legend(axes, handles, labels, "below")
    figure.set_dpi(200)
    return figure


def _table(frame: pd.DataFrame, names: list[str], several: bool) -> Markup:
    """Leaves out the columns with no value. A long table is folded."""
    names = ["result", *names] if several else names
    columns = [name for name in _COLUMNS if name in frame and frame[name].notna().any()]
    rows = [[*(str(row[name]) for name in names),
             *("–" if pd.isna(row[name]) else _COLUMNS[name][1](row[name]) for name in columns)]
            for row in frame.to_dict("records")]
    return long_table([*names, *(_COLUMNS[name][0] for name in columns)], rows, len(names))


def _job_sections(results: list[Result]) -> Iterator[str]:
    several = len(results) > 1
    if len(jobs := tables.jobs(results)):
        yield element("h2", "Jobs")
        yield element("p", "Jobs are counted per trajectory. Goodput is work over turnaround, each "
                      "weighted by GPUs (ETTR).", "note")
        yield _table(jobs, ["group"], several)
        yield element("h2", "Waits and goodput by size")
        for draw in (waits_by_size, goodput_by_size):
            yield image(draw(results), draw.__doc__ or "")
        sizes = tables.sizes(results).query("of == 'cluster.jobs'")
        sizes = sizes.assign(GPUs=sizes["gpus"].map(_size_label))
        yield folded("As a table", _table(sizes, ["GPUs"], several))
    if len(teams := tables.teams(results)):
        yield element("h2", "Teams")
        yield _table(teams.drop(columns=["turnaround", "interruptions"]), ["team"], several)


def _history_section(result: Result, owner: str) -> Iterator[str]:
    runs = result.history()
    facts = runs.attrs
    if facts["until"] == 0 or runs.empty:
        return
    cut = "" if facts["whole"] else f" The file holds only its first {duration(facts['until'])}."
    yield element("h2", f"One history{owner}")
    yield element("p", "Each block is a run of a job or a replica, and white is idle or in repair. "
                  f"Jobs that share a node hide each other.{cut} For every event, run: faultline "
                  f"trace RESULT.h5 --trajectory {facts['trajectory']}", "note")
    yield image(history(result), history.__doc__ or "")


def sections(results: Results) -> Iterator[str]:
    """The sections as HTML. There are none if no result is of a shared cluster."""
    each = as_list(results)
    if not any(map(is_shared, each)):
        return
    yield from _job_sections(each)
    yield element("h2", "Where the node-hours go")
    yield image(node_hours(each), node_hours.__doc__ or "")
    for label, result in zip(labels_of(each), each):
        if is_shared(result):
            yield from _history_section(result, f": {label}" if len(each) > 1 else "")
