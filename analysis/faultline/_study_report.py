"""The part of a report that is about one study, whichever command wrote it."""

from typing import Iterator, Protocol

import pandas as pd

from faultline import (_compare_report, _optimize_report, _plan_report, _predict_report,
                       _sweep_report, _tornado_report)
from faultline._brief import Brief
from faultline._markup import element, folded, joined, table
from faultline._quantity import headline
from faultline.result import Result

_MOST_CELLS = 500_000  # a larger table keeps only the headline measures


class _Reporter(Protocol):
    """What the module of each command has."""

    def brief(self, study: Result) -> Brief: ...

    def body(self, study: Result) -> Iterator[str]: ...


_REPORTERS: dict[str, _Reporter] = {
    "sweep": _sweep_report, "compare": _compare_report, "optimize": _optimize_report,
    "tornado": _tornado_report, "predict": _predict_report, "plan": _plan_report}


def _reporter(study: Result) -> _Reporter | None:
    """None for a shard or a stopped study, except that a sweep has its finished points."""
    has_findings = (study.json["complete"] and study.paragraphs) or study.json.get("points")
    return _REPORTERS.get(study.kind) if has_findings else None


def all_tables(study: Result) -> dict[str, pd.DataFrame]:
    """A table for each set of dimensions in the study's data, by file name."""
    groups: dict[tuple[object, ...], list[str]] = {}
    for name, array in study.data.data_vars.items():
        if name != "scenario":
            groups.setdefault(array.dims, []).append(str(name))
    found = {}
    for dimensions, names in groups.items():
        if len(names) * study.data[names[0]].size > _MOST_CELLS:
            kept = (*headline(study), "reason", "overload")
            names = [name for name in names if name in kept]
        frame = study.data[names].to_dataframe(dim_order=dimensions).reset_index()
        found["quantiles.csv" if dimensions == ("level",) else f"{study.kind}.csv"] = frame
    return found


def brief(study: Result) -> Brief:
    if reporter := _reporter(study):
        return reporter.brief(study)
    return Brief(" ".join(each["text"] for each in study.paragraphs[:1]), study.scenario)


def body(study: Result) -> Iterator[str]:
    if reporter := _reporter(study):
        yield from reporter.body(study)
    yield folded("What the command printed", joined(
        element("p", each["text"]) + (table(rows[0], rows[1:]) if (rows := each["rows"]) else "")
        for each in study.paragraphs))
