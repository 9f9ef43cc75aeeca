"""One self-contained HTML page about one or more results."""

from typing import Any, Callable, Iterator

import pandas as pd
from matplotlib.figure import Figure

from faultline import _findings, _study_report, fabric, plots, rare, shared, sla, tables
from faultline._markup import downloads, element, folded, image, joined, page, table
from faultline._text import Results, as_list, duration, labels_of, number, percent
from faultline.result import Result

__all__ = ["html", "all_tables"]

_KEY_FIGURES: list[tuple[str, str, str, Callable[[float], str]]] = [
    ("Service reliability", "service_reliability", "mean", percent),
    ("Completion time, median", "completion_time", "p50", duration),
    ("Completion time, p99", "completion_time", "p99", duration),
    ("Time from today, median", "remaining_time", "p50", duration),
    ("Cost from today, mean", "remaining_cost", "mean", number),
    ("Loss so far that is unexplained", "unexplained_loss", "mean", duration),
    ("Goodput, mean", "goodput", "mean", percent),
    ("Paid goodput, mean", "paid_goodput", "mean", percent),
    ("Interruptions, mean", "interruptions", "mean", number),
    ("Peak nodes out of service, p99", "peak_nodes_out", "p99", number),
    ("Chance of ever waiting for nodes", "waited", "mean", percent),
    ("Wait of all jobs, mean", "cluster.jobs.queue_time", "mean", duration),
    ("Wait of all jobs, p95", "cluster.jobs.queue_time", "p95", duration),
    ("Goodput of all jobs (ETTR)", "cluster.jobs.goodput", "mean", percent),
    ("Jobs that meet their deadline", "cluster.jobs.service_reliability", "mean", percent),
    ("Utilisation", "cluster.utilisation", "mean", percent),
    ("Second-order pre-emption, of all that faults cost", "cluster.second_order_share", "mean",
     percent),
    ("Cost of all nodes, mean", "cluster.cost", "mean", number),
]


def _has_job(results: list[Result]) -> bool:
    return any("goodput" in result.json for result in results)


def _measure(result: Result, path: str) -> Any:
    """The JSON of a measure, or None if the result lacks it."""
    found: Any = result.json
    for part in path.split("."):
        found = found and found.get(part)
    return found


def all_tables(results: Results) -> dict[str, pd.DataFrame]:
    """The tables that the report offers as CSV, by file name."""
    if study := _study_report.lone_study(as_list(results)):
        return _study_report.all_tables(study)
    of_job = [tables.ledger, tables.modes, tables.curves] if _has_job(as_list(results)) else []
    found = {f"{make.__name__}.csv": make(results) for make in (tables.summary, *of_job)}
    for make in (tables.mechanisms, tables.jobs, tables.sizes, tables.teams, tables.node_hours):
        if len(frame := make(results)):
            found[f"{make.__name__}.csv"] = frame
    return found


def _lead(results: list[Result], labels: list[str]) -> Iterator[str]:
    several = len(results) > 1
    if several and (ranking := _findings.ranking(results, labels)):
        yield element("p", ranking, "answer")
    for label, result in zip(labels, results):
        owner = f"{label}: " if several else ""
        yield element("p", owner + _findings.answer(result), "" if several else "answer")
        if not several and "goodput" in result.json:
            yield element("p", _findings.largest_losses(result))
        if "goodput" in result.json and (cluster := _findings.of_cluster(result)):
            yield element("p", owner + cluster)
        for warning in result.json["warnings"]:
            yield element("p", f"Warning: {owner}{warning}.", "warning")


def _key_figures(results: list[Result], labels: list[str]) -> str:
    rows = [[label, *(show(found[statistic]) if (found := _measure(result, measure)) else "–"
                      for result in results)]
            for label, measure, statistic, show in _KEY_FIGURES
            if any(measure in result.json or _measure(result, measure) for result in results)]
    rows += [[name.capitalize(), *(f"{result.json[name]:,}" for result in results)]
             for name in ("trajectories", "censored") if name != "censored" or _has_job(results)]
    return table(["", *(labels if len(results) > 1 else [""])], rows)


def _details(frame: pd.DataFrame, several: bool) -> str:
    shows: dict[str, Callable[[float], str]] = {
        "hours": duration, "share": lambda share: f"{100 * share:.2f}%",
        "failures": number, "interruptions": number, "slowdown_hours": duration}
    frame = frame.dropna() if several else frame.dropna().drop(columns="result")
    rows = ([shows[name](cell) if name in shows else cell for name, cell in zip(frame, row)]
            for row in frame.itertuples(index=False))
    titles = {"hours": "mean time", "slowdown_hours": "of it slowdown"}
    header = [titles.get(name, name) for name in frame]
    return folded("As a table", table(header, rows, 2 if several else 1))


def _mechanisms(results: list[Result]) -> str:
    frame = tables.mechanisms(results)
    if frame.empty:
        return ""

    def row(label: str, measure: str, meaning: str, mean: float, p99: float | None) -> list[str]:
        owner = [label] if len(results) > 1 else []
        if pd.isna(p99) or p99 is None:
            return [*owner, f"chance that {meaning}", percent(mean), ""]
        show = duration if measure.endswith("_time") else number
        return [*owner, meaning, show(mean), show(p99)]

    text_columns = ["result", ""] if len(results) > 1 else [""]
    rows = (row(*cells) for cells in frame.itertuples(index=False))
    return (element("h2", "Fleet, recovery and cost") + element("p", "In one trajectory.", "note")
            + table([*text_columns, "mean", "p99"], rows, len(text_columns)))


def _sections(results: list[Result]) -> Iterator[str]:
    def section(heading: str, note: str, *drawings: Callable[[Results], Figure]) -> str:
        images = (image(draw(results), (draw.__doc__ or heading)) for draw in drawings)
        return element("h2", heading) + element("p", note, "note") + joined(images)

    several = len(results) > 1
    yield section("Service reliability", "The chance of finishing by any deadline, with the minimum"
                  " goodput if one is set. The band is the 95% interval of sampling error, and may"
                  " be thinner than the line.", plots.service_reliability)
    yield rare.section(results)
    yield sla.section(results)
    yield section("Completion time and goodput", "Completion time covers completed trajectories "
                  "only. The outer 0.1% at each end is not drawn.",
                  plots.completion_time, plots.goodput)
    yield section("Where the time goes", "All that is not productive.", plots.ledger)
    yield _details(tables.ledger(results), several)
    yield section("Cost by failure mode", "Lost work and outage time of the interruptions that "
                  "each mode began, and any slowdown that it caused, for up to 12 modes.",
                  plots.mode_costs)
    yield _details(tables.modes(results), several)
    yield section("Reliability and availability", "R(t) is the chance of no interruption up to t. "
                  "A(t) is the chance of not being in an outage at t.",
                  plots.reliability, plots.availability)
    if any("cluster" not in result.json for result in results):
        yield section("Spares", "The chance that more than so many nodes are out at once, at some "
                      "time in the run. Beyond the spares the job lacks nodes, and with locality "
                      "sooner.", plots.spares)
    yield _mechanisms(results)
    yield fabric.section(results)
    yield section("The median and the worst trajectory", "By goodput, with their numbers. For every"
                  " event of one, run: faultline trace RESULT.h5 --trajectory NUMBER",
                  plots.trajectories)


def _sources(results: list[Result], labels: list[str]) -> Iterator[str]:
    yield element("h2", "Scenario")
    for label, result in zip(labels, results):
        yield folded(label, element("pre", result.scenario))
        yield element("p", f"{result.path.name}: seed {result.json['seed']}, "
                      f"Faultline {result.attrs['program_version']}", "note")
    yield element("h2", "Data")
    yield downloads({name: tables.csv_text(frame) for name, frame in all_tables(results).items()})


def html(results: Results) -> str:
    """The page, which needs no network and runs no script."""
    each = as_list(results)
    labels = labels_of(each)
    title = labels[0] if len(each) == 1 else f"{len(each)} results compared"
    if study := _study_report.lone_study(each):
        body = list(_study_report.body(study))
    else:
        of_job = _sections(each) if _has_job(each) else [sla.section(each)]
        body = [*_lead(each, labels), _key_figures(each, labels), *of_job, *shared.sections(each)]
    return page(title, [*body, *_sources(each, labels)])
