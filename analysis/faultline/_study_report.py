"""The report of a sweep, a comparison, a search, a ranking or a prediction."""

from typing import Iterator

import pandas as pd
from matplotlib.figure import Figure

from faultline import study_plots
from faultline._markup import element, folded, image, table
from faultline.result import Result, ResultError

_HEADLINE = ("service_reliability", "goodput", "completion_time", "cost",
             "cluster.jobs.queue_time", "cluster.jobs.queue_time_p95", "cluster.jobs.goodput",
             "cluster.jobs.service_reliability", "cluster.utilisation")
_MOST_CELLS = 500_000  # a larger table keeps only the headline measures


def lone_study(results: list[Result]) -> Result | None:
    studies = [result for result in results if result.kind != "run"]
    if studies and len(results) > 1:
        raise ResultError(f"{studies[0].path}: is from faultline {studies[0].kind}, and needs a "
                          "page of its own; name it alone")
    return studies[0] if studies else None


def all_tables(study: Result) -> dict[str, pd.DataFrame]:
    """A table for each set of dimensions in the study's data, by file name."""
    groups: dict[tuple[object, ...], list[str]] = {}
    for name, array in study.data.data_vars.items():
        if name != "scenario":
            groups.setdefault(array.dims, []).append(str(name))
    found = {}
    for dimensions, names in groups.items():
        if len(names) * study.data[names[0]].size > _MOST_CELLS:
            names = [name for name in names if name in (*_HEADLINE, "reason", "overload")]
        frame = study.data[names].to_dataframe(dim_order=dimensions).reset_index()
        found["quantiles.csv" if dimensions == ("level",) else f"{study.kind}.csv"] = frame
    return found


def _figures(study: Result) -> Iterator[tuple[str, Figure]]:
    data = study.data
    defined = [name for name in _HEADLINE if name in data and data[name].notnull().any()]
    if study.kind == "sweep":
        for name in defined:
            yield f"{name} over the grid", study_plots.sweep(study, name)
    elif not study.json["complete"]:
        return
    elif study.kind == "compare":
        yield "The change from A to B", study_plots.differences(study)
    elif study.kind == "optimize":
        yield "The trade-off", study_plots.trade_off(study)
    elif study.kind == "tornado":
        for name in dict.fromkeys([str(study.json["by"]), *defined]):
            yield f"What moves {name}", study_plots.tornado(study, name)
    elif study.kind == "predict":
        yield "Ignorance and chance", study_plots.ignorance(study)
        for name in defined:
            if f"predictive_{name}" in data:
                yield f"The predictive distribution of {name}", study_plots.predictive(study, name)


def body(study: Result) -> Iterator[str]:
    for place, paragraph in enumerate(study.paragraphs):
        yield element("p", paragraph["text"], "" if place else "answer")
        if rows := paragraph["rows"]:
            shown = table(rows[0], rows[1:])
            yield folded("As a table", shown) if len(rows) > 20 else shown
    for warning in study.json["warnings"]:
        yield element("p", f"Warning: {warning}.", "warning")
    for heading, figure in _figures(study):
        yield element("h2", heading) + image(figure, heading)
    if study.kind == "compare" and study.json["complete"]:
        yield folded("Scenario B", element("pre", study.data["scenario"].values[1]))
