"""The report's section on misses that were estimated with --rare."""

from matplotlib.figure import Figure

from faultline._drawing import colour, legend_of_results, new_axes, say_empty, time_axis
from faultline._markup import element, image, table
from faultline._text import Results, as_list, labels_of, number
from faultline.result import Result

__all__ = ["tail", "section"]


def _applies(result: Result) -> bool:
    return bool(result.json.get("effective_misses"))


def tail(results: Results) -> Figure:
    """The chance of a miss against the deadline: plain sampling, and the rare estimate as a dot."""
    each = as_list(results)
    figure, axes = new_axes()
    shown = [(index, result, deadline) for index, result in enumerate(each)
             if _applies(result) and (deadline := result.setting("deadline")) is not None]
    if not shown:
        return say_empty(figure, axes, "No job has a deadline and a rare estimate.")
    unit = time_axis(axes, "Deadline", max(deadline for _, _, deadline in shown))
    axes.set(yscale="log", ylabel="Chance of a miss")
    for index, result, deadline in shown:
        met = result.curves["service_reliability"]
        times, missed = met["deadline"].values, 1 - met.values
        seen = (missed > 0) & (missed < 1) & (times <= 1.5 * deadline)
        axes.plot(times[seen] / unit, missed[seen], color=colour(index))
        miss = result.json["miss_probability"]
        low, high = miss["ci95"]
        if miss["mean"] > 0:
            axes.errorbar([deadline / unit], [miss["mean"]], fmt="o", color=colour(index),
                          yerr=[[miss["mean"] - low], [high - miss["mean"]]])
        else:
            axes.plot([deadline / unit], [high], "v", color=colour(index))
    legend_of_results(axes, each, [index for index, _, _ in shown])
    return figure


def _row(label: str, result: Result) -> list[str]:
    summary = result.json
    miss = summary["miss_probability"]
    plain = summary["plain_miss_probability"]["mean"] * summary["trajectories"]
    return [label, f"{miss['mean']:.3g}", "{:.3g} to {:.3g}".format(*miss["ci95"]),
            number(summary["effective_misses"]["mean"]), f"{plain:,.0f}"]


def section(results: Results) -> str:
    """The section as HTML, or nothing if no result was run with --rare."""
    each = as_list(results)
    rows = [_row(label, result) for label, result in zip(labels_of(each), each) if _applies(result)]
    if not rows:
        return ""
    header = ["", "chance of a miss", "95% interval", "effective sample size", "plain misses"]
    return (element("h2", "Rare misses")
            + element("p", "The line is what plain sampling saw. The dot is the estimate by "
                      "importance sampling; a triangle is only an upper bound.", "note")
            + image(tail(each), "The chance of a miss against the deadline") + table(header, rows))
