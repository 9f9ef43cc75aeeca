"""The report's section on money. Each plot takes one result or several."""

from matplotlib.figure import Figure

from faultline import _markup, tables
from faultline._drawing import (bars, colour, histogram, label_axis, legend_of_results, new_axes,
                                say_empty)
from faultline._quantity import Quantity, quantity_of
from faultline._text import Results, as_list, money
from faultline.result import Result

__all__ = ["spread", "parts", "section"]

PARTS = {"gpus": "rent of the GPUs", "overrun": "rent after the reservation",
         "purchase": "purchase", "crews": "repair crews", "penalty": "penalty for being late"}


def _priced(results: list[Result]) -> tuple[list[int], Quantity]:
    """The indices of the results whose job has a cost in the same currency as the first such."""
    kinds = {index: quantity_of(result, "cost") for index, result in enumerate(results)
             if result.json.get("cost") or len(tables.costs(result))}
    first = next(iter(kinds.values()), Quantity("money"))
    return [index for index, kind in kinds.items() if kind == first], first


def spread(results: Results) -> Figure:
    """The distribution of the job's cost."""
    each = as_list(results)
    figure, axes = new_axes(2.4)
    priced, quantity = _priced(each)
    if not (shown := [index for index in priced if each[index].json.get("cost")]):
        return say_empty(figure, axes, "No job has a cost.")
    unit = label_axis(axes.xaxis, "Cost", quantity, [each[i].json["cost"]["mean"] for i in shown])
    for index in shown:
        histogram(axes, each[index].distribution("cost"), unit, colour(index))
    legend_of_results(axes, each, shown)
    return figure


def parts(results: Results) -> Figure:
    """The mean of each part of the cost."""
    each = as_list(results)
    figure, axes = new_axes()
    priced, quantity = _priced(each)
    means = {index: frame.set_index("part")["mean"] for index in priced
             if len(frame := tables.costs(each[index]))}
    if not means:
        return say_empty(figure, axes, "No cost has parts.")
    names = list(dict.fromkeys(name for own in means.values() for name in own.index))
    unit = label_axis(axes.xaxis, "Mean cost", quantity, [own.max() for own in means.values()])
    bars(axes, [PARTS.get(name, name) for name in names],
         {index: list(own.reindex(names, fill_value=0) / unit) for index, own in means.items()},
         lambda amount: money(amount * unit))
    legend_of_results(axes, each, list(means))
    return figure


def section(results: Results) -> str:
    """The section as HTML, or nothing if there is only a fixed sum or none."""
    each = as_list(results)
    figures = []
    if any(cost["max"] > cost["min"] for result in each if (cost := result.json.get("cost"))):
        figures.append(spread(each))
    if tables.costs(each)["part"].nunique() > 1:
        figures.append(parts(each))
    notes = []
    if any(result.json["censored"] and result.setting("work") for result in each):
        notes.append("A trajectory that did not finish is counted only up to the horizon.")
    if len({result.json.get("currency") for result in each if result.json.get("cost")}) > 1:
        notes.append("Only the results in the first currency are drawn.")
    return _markup.section("Cost", " ".join(notes), *figures) if figures else ""
