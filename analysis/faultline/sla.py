"""The report's section on the contract in [sla]."""

from matplotlib.figure import Figure

from faultline._drawing import colour, legend_of_results, new_axes, percentages, say_empty
from faultline._markup import element, image, table
from faultline._text import Results, as_list, labels_of, percent
from faultline.result import Result

__all__ = ["promises", "section"]

_FIGURES = [
    ("Chance of a breach in any window", "sla_breach", "mean"),
    ("Credits as a share of the bill, mean", "sla_credit", "mean"),
    ("Credits as a share of the bill, p99", "sla_credit", "p99"),
    ("Highest promise at sla.confidence", "sla_safe_promise", "mean"),
]


def _applies(result: Result) -> bool:
    return bool(result.json.get("sla_breach"))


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
        drawn = (levels >= 1e-3) & (levels <= 0.99)
        axes.fill_betweenx(levels[drawn], worst["quantile_low"].values[drawn],
                           worst["quantile_high"].values[drawn], color=colour(index), alpha=0.25,
                           linewidth=0)
        axes.plot(worst["quantile"].values[drawn], levels[drawn], color=colour(index))
    axes.set(xlabel="Promise", ylabel="Chance of a breach", yscale="log")
    axes.xaxis.set_major_formatter(percentages())
    axes.yaxis.set_major_formatter(percentages())
    legend_of_results(axes, each, shown)
    return figure


def section(results: Results) -> str:
    """The section as HTML, or nothing if no result has a contract."""
    each = as_list(results)
    shown = [(label, result) for label, result in zip(labels_of(each), each) if _applies(result)]
    if not shown:
        return ""
    rows = [[text, *(percent(result.json[measure][statistic]) for _, result in shown)]
            for text, measure, statistic in _FIGURES]
    header = ["", *(label if len(each) > 1 else "" for label, _ in shown)]
    return (element("h2", "Contract")
            + element("p", "The chance that some billing window falls below a promise, with its "
                      "95% band.", "note")
            + image(promises(each), "The chance of a breach against the promise")
            + table(header, rows))
