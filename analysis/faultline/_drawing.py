"""What all plots share: colours, labels that stay text, and axes of time."""

from typing import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from faultline._text import labels_of, printable, time_unit
from faultline.result import Result

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def literal(text: str, longest: int = 48) -> str:
    """Shortens text and escapes its dollar signs, between which matplotlib would see a formula."""
    shown = printable(text)
    if len(shown) > longest:
        shown = f"{shown[:longest // 2]}…{shown[-(longest // 2):]}"
    return shown.replace("$", r"\$")


def new_axes(height: float = 3.3) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    return figure, axes


def legend(axes: Axes, handles: Sequence[Artist], labels: Sequence[str],
           below: bool = False) -> None:
    # The labels are set afterwards, because one that begins with _ would be left out.
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.12), "ncols": 4} if below else {}
    box = axes.legend(handles, ["x"] * len(labels), frameon=False, fontsize="small", **place)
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


def percentages() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{100 * value:.6g}%")


def say_empty(figure: Figure, axes: Axes, why: str) -> Figure:
    axes.set_axis_off()
    axes.text(0.5, 0.5, why, ha="center", va="center", color="#555555")
    figure.set_figheight(0.6)
    return figure
