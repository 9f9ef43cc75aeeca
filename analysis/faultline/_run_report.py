"""The part of a report that is about runs."""

from typing import Any, Callable, Iterator

import pandas as pd

from faultline import _run_findings, costs, fabric, plots, rare, services, shared, sla, tables
from faultline._markup import element, folded, image, section, table
from faultline._past import past_of
from faultline._quantity import quantity_of
from faultline._text import date, duration, labels_of, level, number, percent, with_owners
from faultline._words import ACCOUNTS
from faultline.result import Result

_KEY_FIGURES = [
    ("Service reliability", "service_reliability", "mean"),
    ("Completion time, p05", "completion_time", "p05"),
    ("Completion time, median", "completion_time", "p50"),
    ("Completion time, p95", "completion_time", "p95"),
    ("Completion time, p99", "completion_time", "p99"),
    ("Time from today, median", "remaining_time", "p50"),
    ("Time from today, p95", "remaining_time", "p95"),
    ("Cost, mean", "cost", "mean"),
    ("Cost, p95", "cost", "p95"),
    ("Cost from today, mean", "remaining_cost", "mean"),
    ("Loss so far that is unexplained", "unexplained_loss", "mean"),
    ("Goodput, mean", "goodput", "mean"),
    ("Paid goodput, mean", "paid_goodput", "mean"),
    ("Interruptions, mean", "interruptions", "mean"),
    ("Peak nodes out of service, p99", "peak_nodes_out", "p99"),
    ("Chance of ever waiting for nodes", "waited", "mean"),
    ("Wait of all jobs, mean", "cluster.jobs.queue_time", "mean"),
    ("Wait of all jobs, p95", "cluster.jobs.queue_time", "p95"),
    ("Goodput of all jobs (ETTR)", "cluster.jobs.goodput", "mean"),
    ("Jobs that meet their deadline", "cluster.jobs.service_reliability", "mean"),
    ("Utilisation", "cluster.utilisation", "mean"),
    ("Second-order pre-emption, of all that faults cost", "cluster.second_order_share", "mean"),
    ("Cost of all nodes, mean", "cluster.cost", "mean"),
]


def _has_job(results: list[Result]) -> bool:
    return any("goodput" in result.json for result in results)


def _statistic(result: Result, path: str, statistic: str) -> float | None:
    found: Any = result.json
    for part in [*path.split("."), statistic]:
        found = found.get(part) if found else None
    return None if found is None else float(found)


def all_tables(results: list[Result]) -> dict[str, pd.DataFrame]:
    found = {"summary.csv": tables.summary(results)}
    if _has_job(results):
        found |= {"ledger.csv": tables.ledger(results), "modes.csv": tables.modes(results),
                  "curves.csv": tables.curves(results)}
    for make in (tables.dates, tables.costs, tables.mechanisms, tables.jobs, tables.sizes,
                 tables.teams, tables.node_hours, tables.services, tables.error_budget):
        if len(frame := make(results)):
            found[f"{make.__name__}.csv"] = frame
    return found


def _lead(results: list[Result]) -> Iterator[str]:
    for owner, result in with_owners(results):
        if owner:
            yield element("p", owner + _run_findings.answers(result)[0])
        elif losses := _run_findings.largest_losses(result):
            yield element("p", losses)
        for finding in _run_findings.answers(result)[1:]:
            yield element("p", owner + finding)


def _date_rows(results: list[Result]) -> list[list[str]]:
    days = [{each["confidence"]: each["date"] for each in result.json.get("dates", ())}
            for result in results]
    return [[f"Done with a chance of {level(chance)} by",
             *(date(each[chance]) if each.get(chance) else "–" for each in days)]
            for chance in sorted({chance for each in days for chance in each})]


def _key_figures(results: list[Result]) -> str:
    rows = _date_rows(results)
    for label, measure, statistic in _KEY_FIGURES:
        values = [_statistic(result, measure, statistic) for result in results]
        if measure == "cluster.utilisation" and not any(values):
            continue  # a contract alone runs nothing
        if any(value is not None for value in values):
            rows.append([label, *(quantity_of(result, measure).value(value)
                                  for result, value in zip(results, values))])
    rows.append(["Trajectories", *(f"{result.json['trajectories']:,}" for result in results)])
    if any(result.json["censored"] for result in results):
        rows.append(["Of them, unfinished at the horizon",
                     *(f"{result.json['censored']:,}" for result in results)])
    return table(["", *(labels_of(results) if len(results) > 1 else [""])], rows)


def _details(frame: pd.DataFrame, several: bool) -> str:
    shows: dict[str, Callable[[Any], str]] = {
        "account": lambda account: ACCOUNTS.get(account, account),
        "hours": duration, "share": lambda share: f"{100 * share:.2f}%",
        "failures": number, "interruptions": number, "slowdown_hours": duration}
    frame = frame.dropna() if several else frame.dropna().drop(columns="result")
    rows = ([shows[name](cell) if name in shows else cell for name, cell in zip(frame, row)]
            for row in frame.itertuples(index=False))
    titles = {"hours": "mean time", "slowdown_hours": "of it slowdown"}
    header = [titles.get(name, name) for name in frame]
    return folded("As a table", table(header, rows, 2 if several else 1))


def _mechanisms(results: list[Result]) -> str:
    rows = []
    for owner, result in with_owners(results):
        for row in tables.mechanisms(result).itertuples():
            if pd.isna(row.p99):
                rows.append([f"{owner}chance that {row.meaning}", percent(row.mean), "", ""])
            else:
                show = quantity_of(result, row.measure).value
                rows.append([owner + row.meaning, *map(show, (row.mean, row.p95, row.p99))])
    if not rows:
        return ""
    return (section("Fleet, recovery and cost", "In one trajectory.")
            + table(["", "mean", "p95", "p99"], rows))


def _spares(results: list[Result]) -> Iterator[str]:
    yield element("h2", "Spares")
    for owner, result in with_owners(results):
        if text := _run_findings.of_spares(result):
            yield element("p", owner + text)
    note = "The chance that more than so many nodes are out at once, at some time in the run."
    if any(map(_run_findings.has_locality, results)):
        note = ("The chance that the job waits for nodes for more than so long. The dot is the "
                "chance that it waits at all.")
    yield element("p", note, "note") + image(plots.spares(results), note)


def _job_sections(results: list[Result]) -> Iterator[str]:
    several = len(results) > 1
    from_today = " from today" if any(map(past_of, results)) else ""
    yield section("Service reliability", "The chance of finishing by any deadline, with the minimum"
                  " goodput if one is set. The band is the 95% interval of sampling error, and may"
                  " be thinner than the line.", plots.service_reliability(results))
    yield rare.section(results)
    yield section("Completion time and goodput", "Completion time covers completed trajectories "
                  "only. Outliers, at most 1% at each end, are not drawn.",
                  plots.completion_time(results), plots.goodput(results))
    yield costs.section(results)
    yield section(f"Where the time goes{from_today}", "All that is not productive.",
                  plots.ledger(results))
    yield _details(tables.ledger(results, from_today=True), several)
    yield section(f"Time lost{from_today} by failure mode", "Lost work and outage time of the "
                  "interruptions that each mode began, and any slowdown that it caused, for up to "
                  "12 modes.", plots.mode_costs(results))
    yield _details(tables.modes(results, from_today=True), several)
    if any("cluster" not in result.json for result in results):
        yield from _spares(results)
    yield section("Reliability and availability", "R(t) is the chance of no interruption up to t. "
                  "A(t) is the chance of not being in an outage at t.",
                  plots.reliability(results), plots.availability(results))
    yield _mechanisms(results)
    yield fabric.section(results)
    yield section("The median and the worst trajectory", "By goodput, with their numbers. For every"
                  " event of one, run: faultline trace RESULT.h5 --trajectory NUMBER",
                  plots.trajectories(results))


def body(results: list[Result], has_sweep: bool = False) -> Iterator[str]:
    yield from _lead(results)
    yield _key_figures(results)
    yield sla.section(results, has_sweep)
    yield from services.sections(results)
    yield from _job_sections(results) if _has_job(results) else [costs.section(results)]
    yield from shared.sections(results)
