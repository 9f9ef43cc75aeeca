"""Tables of one or more results, and their export. Times are in hours."""

import math
import os
from pathlib import Path
from typing import Any, Callable, Iterable

import pandas as pd

from faultline._outputs import write_whole
from faultline._past import past_of
from faultline._text import Results, as_list, labels_of
from faultline._words import split_quantile
from faultline.result import Result

__all__ = ["summary", "ledger", "modes", "mechanisms", "dates", "costs", "jobs", "sizes", "teams",
           "node_hours", "services", "error_budget", "by_subgroup", "curves",
           "to_csv", "csv_text", "csv_bytes"]

# These top-level measures belong to no mechanism, or have a section of the report to themselves.
_NOT_OF_MECHANISMS = ("wall_time", "completed", "goodput", "interruptions", "peak_nodes_out",
                      "service_reliability", "miss_probability", "completion_time", "waited",
                      "paid_goodput", "plain_miss_probability", "effective_misses")

_OF_JOBS = ["submitted", "completed", "queue_time", "queue_time_p95", "turnaround",
            "turnaround_p95", "goodput", "interruptions", "preemptions", "preempted_share",
            "service_reliability"]

_OF_SERVICES = ["requests", "served", "service_reliability", "service_reliability_p05",
                "availability", "replicas_up", "node_hours"]


def _stacked(results: Results, table_of: Callable[[Result], pd.DataFrame]) -> pd.DataFrame:
    each = as_list(results)
    tables = [table_of(result) for result in each]
    for label, table in zip(labels_of(each), tables):
        table.insert(0, "result", label)
    return pd.concat(tables, ignore_index=True)


def _means(result: Result, group: str) -> list[float]:
    """The mean for each account or mode, which is NaN where the result lacks the group."""
    means = result.summary["mean"]
    names = result.json["time" if group == "time" else "failures"]
    return [means.get(f"{group}.{name}", math.nan) for name in names]


def _wall_time(result: Result, from_today: bool) -> float:
    """It is NaN for a scenario with no job of its own."""
    whole = float(result.summary["mean"].get("wall_time", math.nan))
    return whole - past.elapsed if from_today and (past := past_of(result)) else whole


def summary(results: Results) -> pd.DataFrame:
    """Every statistic of every measure."""
    return _stacked(results, lambda result: result.summary.reset_index())


def ledger(results: Results, from_today: bool = False) -> pd.DataFrame:
    """Mean hours in each account, and their share of the wall time.

    `from_today` leaves out the past of a forecast.
    """
    def table_of(result: Result) -> pd.DataFrame:
        table = pd.DataFrame({"account": list(result.json["time"]),
                              "hours": _means(result, "time")})
        if from_today and (past := past_of(result)):
            spent = {"productive": past.work, "lost": past.elapsed - past.work}
            table["hours"] = (table["hours"] - table["account"].map(spent).fillna(0)).clip(lower=0)
        return table.assign(share=table["hours"] / _wall_time(result, from_today))
    return _stacked(results, table_of)


def modes(results: Results, from_today: bool = False) -> pd.DataFrame:
    """Means for each failure mode, the costliest first.

    `hours` includes slowdown. If a mode can slow the job, `slowdown_hours` is that part of them.
    In a forecast they count from today, and with `from_today` so does the wall time of `share`.
    """
    any_slows = any(result.json.get("slowdown_by_mode") for result in as_list(results))

    def table_of(result: Result) -> pd.DataFrame:
        table = pd.DataFrame({"mode": list(result.json["failures"]),
                              "failures": _means(result, "failures"),
                              "interruptions": _means(result, "interruptions_by_mode"),
                              "hours": _means(result, "time_by_mode")})
        slows = result.json.get("slowdown_by_mode")
        slowdown = _means(result, "slowdown_by_mode") if slows else 0.0
        table["hours"] += slowdown
        table["share"] = table["hours"] / _wall_time(result, from_today)
        if any_slows:
            table["slowdown_hours"] = slowdown
        return table.sort_values("hours", ascending=False, kind="stable")
    return _stacked(results, table_of)


def mechanisms(results: Results) -> pd.DataFrame:
    """The measures that only some scenarios have: of the fleet, of recovery, of energy and cost."""
    def table_of(result: Result) -> pd.DataFrame:
        rows = [(name, result.long_name(name), result.json[name]["mean"],
                 result.json[name].get("p99"), result.json[name].get("p95"))
                for name in result.json if name in result.summary.index and result.json[name]
                and name not in _NOT_OF_MECHANISMS and not name.startswith("sla_")]
        return pd.DataFrame(rows, columns=["measure", "meaning", "mean", "p99", "p95"])
    return _stacked(results, table_of)


def dates(results: Results) -> pd.DataFrame:
    """With job.start: the time and the date by which the job is done, at each confidence."""
    return _stacked(results, lambda result: pd.DataFrame(
        [(each["confidence"], each["time"], each["date"]) for each in result.json.get("dates", ())],
        columns=["confidence", "hours", "date"]))


def costs(results: Results) -> pd.DataFrame:
    """The mean of each part of the job's cost or, with no [job], of the cluster's."""
    def table_of(result: Result) -> pd.DataFrame:
        payer = result.json if "goodput" in result.json else result.json.get("cluster", {})
        rows = [(part, cost["mean"], result.json.get("currency"))
                for part, cost in payer.get("cost_by_part", {}).items() if cost]
        return pd.DataFrame(rows, columns=["part", "mean", "currency"])
    return _stacked(results, table_of)


def _statistic(measures: dict[str, Any], column: str) -> float:
    """A column such as "queue_time" is a mean, and one such as "queue_time_p95" a quantile."""
    name, quantile = split_quantile(column)
    value = (measures[name] or {}).get(quantile or "mean")
    return math.nan if value is None else float(value)


def _table_of_sets(labels: list[str], sets: Iterable[tuple[Any, ...]],
                   columns: list[str]) -> pd.DataFrame:
    """Each set of jobs or service has a value for each label, and then the JSON of its measures."""
    rows = [[*names, *(_statistic(measures, column) for column in columns)]
            for *names, measures in sets]
    return pd.DataFrame(rows, columns=[*labels, *columns]).astype(dict.fromkeys(columns, float))


def jobs(results: Results) -> pd.DataFrame:
    """A row for each [jobs.NAME] of a shared cluster, with its means and two quantiles."""
    return _stacked(results, lambda result: _table_of_sets(
        ["group"], result.json.get("jobs", {}).items(), _OF_JOBS))


def teams(results: Results) -> pd.DataFrame:
    """The same for each team, with the node-hours that it held and their cost."""
    return _stacked(results, lambda result: _table_of_sets(
        ["team"], result.json.get("teams", {}).items(), [*_OF_JOBS, "node_hours", "cost"]))


def sizes(results: Results) -> pd.DataFrame:
    """The same by size: a row has the jobs of over half its `gpus`, and up to that many.

    `of` says whose they are: "cluster.jobs" for all jobs, or a path such as "jobs.small".
    """
    def table_of(result: Result) -> pd.DataFrame:
        sets = {"cluster.jobs": result.json.get("cluster", {}).get("jobs", {})}
        sets |= {f"{top}.{name}": measures for top in ("jobs", "teams")
                 for name, measures in result.json.get(top, {}).items()}
        rows = ((path, int(gpus), measures) for path, whole in sets.items()
                for gpus, measures in whole.get("by_size", {}).items())
        return _table_of_sets(["of", "gpus"], rows, _OF_JOBS).astype({"gpus": int})
    return _stacked(results, table_of)


def node_hours(results: Results) -> pd.DataFrame:
    """The ledger of a shared cluster: each account's share, and its node-hours per trajectory."""
    def table_of(result: Result) -> pd.DataFrame:
        if (cluster := result.json.get("cluster")) is None:
            return pd.DataFrame(columns=["account", "share", "node_hours"])
        table = pd.DataFrame([(name, _statistic(cluster["time"], name))
                              for name in cluster["time"]], columns=["account", "share"])
        whole = _statistic(cluster, "nodes") * _statistic(cluster, "measured_time")
        return table.assign(node_hours=table["share"] * whole)
    return _stacked(results, table_of)


def services(results: Results) -> pd.DataFrame:
    """A row for each [services.NAME], with its means and one quantile."""
    return _stacked(results, lambda result: _table_of_sets(
        ["service"], result.json.get("services", {}).items(), _OF_SERVICES))


def error_budget(results: Results) -> pd.DataFrame:
    """The share of each service's requests that miss the objective, split in three ways.

    `by` is "cause", "symptom" or "mode". The modes split the cause "faults".
    """
    splits = {"cause": "missed_by_cause", "symptom": "missed", "mode": "missed_by_mode"}

    def table_of(result: Result) -> pd.DataFrame:
        rows = [(service, by, name, share["mean"])
                for service, measures in result.json.get("services", {}).items()
                for by, group in splits.items()
                for name, share in measures.get(group, {}).items() if share]
        return pd.DataFrame(rows, columns=["service", "by", "name", "share"])
    return _stacked(results, table_of)


def by_subgroup(results: Results, group: str, statistic: str = "mean") -> pd.DataFrame:
    """A row for each group under `group`, and a column for each measure directly in it.

    With "jobs.small.by_size" and "p95", a row is a size and a column the p95 of a measure.
    """
    def table_of(result: Result) -> pd.DataFrame:
        rows = [{"name": name, **{measure: value for measure, value
                                  in result.group(f"{group}.{name}")[statistic].items()
                                  if "." not in measure}}
                for name in result.subgroups(group)]
        return pd.DataFrame(rows, columns=None if rows else ["name"])
    return _stacked(results, table_of)


def curves(results: Results) -> pd.DataFrame:
    """Service reliability, R(t) and A(t) with their 95% bands, one point to a row."""
    def table_of(result: Result) -> pd.DataFrame:
        data = result.curves
        rows = [(name, *point)
                for name in ("service_reliability", "reliability", "availability") if name in data
                for point in zip(data[data[name].dims[0]].values, data[name].values,
                                 data[f"{name}_low"].values, data[f"{name}_high"].values)]
        return pd.DataFrame(rows, columns=["curve", "hours", "probability", "low", "high"])
    return _stacked(results, table_of)


def _inert(cell: object) -> object:
    starts_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if starts_formula else cell


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    inert = table.apply(lambda column: column.map(_inert)) if len(table) else table
    named = any(name is not None for name in table.index.names)
    inert = inert.rename(index=_inert, columns=_inert)
    return str(inert.to_csv(index=named, lineterminator="\r\n"))


def csv_bytes(table: pd.DataFrame) -> bytes:
    return csv_text(table).encode(errors="replace")


def to_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """A file appears whole or not at all."""
    file = Path(path)
    if file.exists() and not file.is_file():
        file.write_bytes(csv_bytes(table))  # a pipe or a device must not be replaced
    else:
        write_whole({file: csv_bytes(table)})
