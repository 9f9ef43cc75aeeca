"""Cleans a fault log, and says what it changed."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from faultline._text import duration
from faultline.fit.categories import one_category, one_spelling, apply_categories
from faultline.fit.columns import choose_columns
from faultline.fit.events import pair_events
from faultline.fit.files import read_text
from faultline.fit.formats import table_of
from faultline.fit.hosts import expand_hosts, one_name_each
from faultline.fit.messages import LogError, quoted
from faultline.fit.monitors import read_kernel_log
from faultline.fit.node_order import Numbers, positions_of
from faultline.fit.period import holes_in, last_opening, period_of
from faultline.fit.rack_files import read_rack_file
from faultline.fit.racks import RackMap, RackOptions, expand_racks, map_racks
from faultline.fit.repeats import without_overlaps, without_repeats
from faultline.fit.rounding import step_of
from faultline.fit.states import only_faults, with_true_ends
from faultline.fit.table import Table, by_text
from faultline.fit.times import NOTHING, TimeOptions, Times

_JOB = -1  # in place of a node's number


@dataclass(frozen=True)
class LogOptions:
    nodes: int
    columns: dict[str, str] = field(default_factory=dict)
    times: TimeOptions = TimeOptions()
    since: str | None = None
    until: str | None = None
    ignore: list[str] = field(default_factory=list)
    effects: list[tuple[str, str]] = field(default_factory=list)  # a pattern and its effect
    groups: list[tuple[str, str]] = field(default_factory=list)  # a pattern and its category
    racks: RackOptions = RackOptions()
    events: dict[str, str] = field(default_factory=dict)  # a word, and start, end or skip
    repeats_within: float | None = None  # hours


@dataclass(frozen=True)
class FaultLog:
    """`outages` has node (from 0), start, end, category, and open if the end was not seen.

    They are in order of node and start, and do not overlap. Times are hours from the start of the
    log, so an outage that was on by then has a negative start.
    """

    outages: pd.DataFrame
    nodes: int
    span: float
    node_names: list[str]
    effects: dict[str, str]  # by category
    notes: list[str]
    resolution: float = 1 / 3600  # the step to which times were rounded
    racks: RackMap | None = None
    # Faults that name no node: start, end and category, in order of start.
    job_faults: pd.DataFrame = field(default_factory=partial(
        pd.DataFrame, {"start": np.zeros(0), "end": np.zeros(0), "category": np.zeros(0, object)}))
    began: datetime | None = None  # by the log's own clock, if its times are dates
    # The ends, past `span`, of outages that the log saw close after its period, by their index.
    late_ends: pd.Series = field(default_factory=partial(pd.Series, dtype=float))

    @cached_property
    def repairs(self) -> pd.DataFrame:
        """`faults`, with the true end of those that closed after the period."""
        late = self.late_ends.reindex(self.faults.index)
        return self.faults.assign(end=late.fillna(self.faults["end"]),
                                  open=self.faults["open"] & late.isna())

    @cached_property
    def positions(self) -> Numbers:
        """Each named node's position in the natural order of names, where n017 follows n016."""
        return positions_of(self.node_names)

    @cached_property
    def faults(self) -> pd.DataFrame:
        return self.outages[self.outages["start"] >= 0]

    @cached_property
    def holes(self) -> list[tuple[float, float]]:
        """The gaps in which nothing seems to have been logged."""
        return holes_in(np.append(self.faults["start"], self.job_faults["start"]))

    def between(self, since: float, until: float) -> "FaultLog":
        """What a log of that period alone would hold."""
        rows = self.outages
        rows = rows[((rows["end"] > since) | (rows["start"] >= since)) & (rows["start"] <= until)]
        rows = rows.assign(start=rows["start"] - since, end=rows["end"].clip(upper=until) - since,
                           open=rows["open"] | (rows["end"] > until))
        jobs = self.job_faults[self.job_faults["start"].between(since, until)]
        jobs = jobs.assign(start=jobs["start"] - since, end=jobs["end"].clip(upper=until) - since)
        return replace(self, outages=rows, span=until - since, job_faults=jobs,
                       began=self.began and _later(self.began, since),
                       late_ends=self.late_ends.iloc[:0])


def _later(moment: datetime, hours: float) -> datetime:
    if moment.tzinfo is None:
        return moment + timedelta(hours=hours)
    return (moment.astimezone(timezone.utc) + timedelta(hours=hours)).astimezone(moment.tzinfo)


def _table(path: Path, options: LogOptions) -> Table:
    text = read_text(path)
    try:
        return table_of(path, text, lambda header: choose_columns(header, options.columns,
                                                                  options.events))
    except LogError:
        if table := read_kernel_log(path, text):
            return table
        raise


def _filled(table: Table) -> pd.DataFrame:
    """Fills empty nodes and ends from a second column. Alerts name their node in different labels,
    and a ticket may be closed but not resolved."""
    rows = table.cells.assign(node=table.cells.get("node", ""))
    for role, other in (("node", "other node"), ("end", "other end")):
        if other in rows:
            gaps = (rows[role] == "") & (rows[other] != "")
            table.note(rows.index[gaps], f"took the {role} of {{}} from "
                                         f"{quoted(table.names[other])}, for want of another")
            rows = rows.assign(**{role: rows[role].mask(gaps, rows[other])}).drop(columns=other)
    return rows


def _named_rows(table: Table, nodes: int, places: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each node of each fault. The node is empty where the log names none."""
    rows = only_faults(table, _filled(table))
    if "category" not in rows:
        table.tell("no column gives a category, so all faults are of one; to name it, add "
                   "--column category=NAME")
        rows = rows.assign(category="node" if "node" in table.names else "job")
    for role in {"node", "rack", "pod"} & set(rows):
        rows = rows.assign(**{role: rows[role].mask(
            by_text(rows[role], lambda text: text.lower() in NOTHING), "")})
    nameless = rows["start"].where(rows["node"] == "", "0")
    rows = table.drop(rows, by_text(nameless, lambda text: not any(map(str.isdigit, text))),
                      "with no node and no time")
    rows = expand_racks(table, expand_hosts(table, rows, nodes), places)
    return rows.assign(node=one_name_each(one_spelling(rows["node"])),
                       category=one_category(rows["category"]))


def _timed_rows(table: Table, rows: pd.DataFrame, times: Times) -> pd.DataFrame:
    start = times.column("start")
    rows = rows.assign(start=start, end=times.ends(start))
    rows = table.drop(rows, rows["start"].isna(), "with no time")
    rows = table.drop(rows, rows.duplicated(), "that an earlier row repeats")
    if rows.empty:
        raise LogError(f"{table.path}: no row has a fault and its time; give a log with faults in "
                       "it" + "".join(f". {note}" for note in table.notes))
    return with_true_ends(table, rows)


def _job_faults(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    table.note(rows.index, "took {} with no node as faults of the job, which take no node out")
    rows = rows.assign(end=rows["end"].fillna(rows["start"])).sort_values(["start", "category"])
    return rows[["start", "end", "category"]].reset_index(drop=True)


def read_log(path: Path, options: LogOptions) -> FaultLog:
    table = _table(path, options)
    places = read_rack_file(options.racks.file) if options.racks.file else None
    named = _named_rows(table, options.nodes, places)
    times = Times(table, named, options.times)
    rows = _timed_rows(table, named, times)
    since, until = period_of(table, rows, times.option("--since", options.since),
                             times.option("--until", options.until))
    if "event" in rows:
        rows = pair_events(table, rows, options.events)
    rows = table.drop(rows, rows["end"] < rows["start"], "whose end is before its start")
    last_seen, until = until, until if options.until else last_opening(table, rows, since, until)
    rows, effects = apply_categories(table, rows, options.groups, options.effects, options.ignore)
    rows = table.drop(rows, (rows["end"] < since) | (rows["start"] > until), "outside the period")
    numbers, names = pd.factorize(rows["node"].mask(rows["node"] == ""), sort=True)
    if len(names) > options.nodes:
        raise LogError(f"{path}: names {len(names):,} nodes, but --nodes is {options.nodes:,}; "
                       "give the count of all nodes, those that never failed included")
    rows = rows[["start", "end", "category", "untimed"]].assign(node=numbers)
    rows = without_repeats(table, rows, options.repeats_within)
    jobs = _job_faults(table, rows[rows["node"] == _JOB])
    outages = without_overlaps(table, rows[rows["node"] != _JOB], last_seen)
    late = outages["end"][(until < outages["end"]) & (outages["end"] <= last_seen)]
    log = FaultLog(outages, options.nodes, until, list(names), effects, table.notes,
                   job_faults=jobs).between(since, until)
    if log.faults.empty and log.job_faults.empty:
        raise LogError(f"{path}: no fault is left to fit; check --ignore, --since and --until. "
                       + ". ".join(table.notes))
    for first, last in log.holes:
        table.tell(f"no fault began in the {duration(last - first)} from day {first / 24:.0f}, "
                   "which chance cannot explain; that time is left out of the rates")
    racks = map_racks(table, named, places, log.node_names, log.faults, log.nodes, options.racks)
    timed = log.job_faults.assign(open=False) if log.faults.empty else log.faults
    return replace(log, resolution=step_of(timed), began=times.clock(since),
                   late_ends=late - since, racks=racks)
