"""Cleans a fault log, and says what it changed."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from faultline._text import duration, printable
from faultline.fit.columns import choose_columns
from faultline.fit.events import pair_events
from faultline.fit.hosts import expand_hosts
from faultline.fit.messages import LogError, quoted, some
from faultline.fit.node_order import Numbers, positions_of
from faultline.fit.racks import RackMap, RackOptions, map_racks
from faultline.fit.rounding import step_of
from faultline.fit.table import Table, read_table
from faultline.fit.times import TimeOptions, Times

MOST_CATEGORIES = 30
_RARE = 3  # a category has fewer rows
_MANY_RARE = 5
_NAME_BYTES = 180  # the engine allows 200, and a suffix may follow
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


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
    job_faults: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(
        {"start": np.zeros(0), "end": np.zeros(0), "category": np.zeros(0, object)}))
    began: datetime | None = None  # by the log's own clock, if its times are dates
    # The ends, past `span`, of outages that the log saw close after its period, by their index.
    late_ends: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))

    @cached_property
    def repairs(self) -> pd.DataFrame:
        """`faults`, with the true end of those that closed after the period."""
        late = self.late_ends.reindex(self.faults.index)
        return self.faults.assign(end=late.fillna(self.faults["end"]),
                                  open=self.faults["open"] & late.isna())

    @cached_property
    def positions(self) -> Numbers:
        """Of each named node, in the natural order of names: n017 and n018 differ by one."""
        return positions_of(self.node_names)

    @cached_property
    def faults(self) -> pd.DataFrame:
        return self.outages[self.outages["start"] >= 0]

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


def _one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in case, spacing or a full stop take their commonest spelling."""
    spellings: dict[str, str] = {}
    chosen = {}
    for name, _ in sorted(names.value_counts().items(), key=lambda item: (-item[1], item[0])):
        tidy = " ".join(printable(_COLOUR.sub("", name)).split())
        tidy = tidy.encode()[:_NAME_BYTES].decode(errors="ignore")
        chosen[name] = spellings.setdefault(
            unicodedata.normalize("NFKC", tidy).casefold().rstrip("."), tidy)
    return names.map(chosen)


def _rows(table: Table, nodes: int) -> pd.DataFrame:
    rows = table.drop(table.cells, table.cells["node"] == "", "with no node")
    if "state" in rows:
        rows = table.drop(rows, rows["state"].str.contains("POWER|FUTURE", case=False),
                          "of nodes that were switched off or not yet there")
        stamp = re.compile(r"\[[^\[\]@]*@[^\[\]]*\]$")  # Slurm's [user@time]
        if "category" in rows:
            rows = rows.assign(category=[stamp.sub("", text).rstrip() for text in rows["category"]])
    if "category" not in rows:
        table.notes.append(f"{table.path}: no column gives a category, so all faults are of one; "
                           "to name it, add --column category=NAME")
        rows = rows.assign(category="node")
    rows = expand_hosts(table, rows, nodes)
    return rows.assign(node=_one_spelling(rows["node"]), category=_one_spelling(rows["category"]))


def _matching(categories: list[str], option: str, pattern: str) -> list[str]:
    found = [name for name in categories if name.casefold() == pattern.casefold()] or [
        name for name in categories if fnmatchcase(name.casefold(), pattern.casefold())]
    if not found:
        raise LogError(f"{option}: no category matches {quoted(pattern)}; use a name, or a "
                       f"pattern with *, for some of {some(categories, 30)}")
    return found


def _grouped(table: Table, rows: pd.DataFrame, options: LogOptions) -> pd.DataFrame:
    """With the first group that matches as the category, and the log's own as `reason`."""
    reasons = rows["category"].mask(rows["category"] == "", "unknown")
    known = sorted(reasons.unique())
    groups = {reason: name for pattern, name in reversed(options.groups)
              for reason in _matching(known, "--group", pattern)}
    table.note(rows.index[reasons.isin(list(groups))], "put {} in groups")
    return rows.assign(reason=reasons, category=_one_spelling(reasons.map(groups).fillna(reasons))
                       if groups else reasons)


def _sorted_out(table: Table, rows: pd.DataFrame,
                options: LogOptions) -> tuple[pd.DataFrame, dict[str, str]]:
    """Without ignored categories, and with the rarest pooled; and the effect of each."""
    rows = _grouped(table, rows, options)
    categories = sorted(rows["category"].unique())
    effects = dict.fromkeys(categories, "crash")
    for pattern, effect in options.effects:
        effects |= dict.fromkeys(_matching(categories, "--effect", pattern), effect)
    known = sorted({*categories, *rows["reason"].unique()})
    ignored = [name for each in options.ignore for name in _matching(known, "--ignore", each)]
    rows = table.drop(rows, rows["category"].isin(ignored) | rows["reason"].isin(ignored),
                      "of ignored categories")
    counts = rows.groupby("category").size().sort_values(ascending=False, kind="stable")
    if len(rare := list(counts.index[counts < _RARE])) >= _MANY_RARE:
        table.notes.append(f"{table.path}: {len(rare):,} categories have under {_RARE} faults "
                           f"each, too few for a rate: {some(rare, 3)}; join those of one cause "
                           "with --group 'PATTERN=NAME', where * matches any text")
    pools = {name: f"other ({effects[name]})" for name in counts.index[MOST_CATEGORIES:]}
    table.note(rows.index[rows["category"].isin(list(pools))],
               f"pooled {{}} outside the {MOST_CATEGORIES} commonest categories")
    effects |= {pool: effects[name] for name, pool in pools.items()}
    return rows.assign(category=rows["category"].map(pools).fillna(rows["category"])), effects


def _without_overlaps(table: Table, rows: pd.DataFrame, until: float) -> pd.DataFrame:
    rows = rows.sort_values(["node", "start", "end", "category"])
    is_open = rows["end"].isna()
    lost = is_open & (rows["start"] < rows.groupby("node")["start"].transform("max"))
    table.note(rows.index[lost], "counted {} with no end though the node failed again, as faults "
                                 "whose repair time is unknown")
    table.note(rows.index[is_open & ~lost], "took {} with no end as still in repair")
    rows = rows.assign(end=rows["end"].mask(lost, rows["start"]).fillna(np.inf))
    reach = rows.groupby("node")["end"].cummax().groupby(rows["node"]).shift()
    joins = rows["start"] <= reach
    table.note(rows.index[joins], "joined {} to a fault that the node already had")
    end = rows["end"].groupby((~joins).cumsum()).transform("max")
    unknown = lost & (end == rows["start"])
    rows = rows.assign(end=end.clip(upper=until), open=unknown | (end > until))[~joins]
    table.note(rows.index[(rows["start"] == rows["end"]) & ~rows["open"]],
               "kept {} of no length, as faults that needed no repair")
    return rows[["node", "start", "end", "category", "open"]].reset_index(drop=True)


def _refuse_strays(table: Table, rows: pd.DataFrame, since: float, until: float,
                   options: LogOptions) -> None:
    """A few times far from the rest would stretch the period, unless the user has set that end."""
    times = np.unique(rows[["start", "end"]].to_numpy(float))
    times = times[(since <= times) & (times <= until)]
    starts = rows["start"].nunique()
    if starts < 5 or len(times) < 5:
        return
    gaps = np.diff(times)
    few = min(max(4, len(times) // 20), len(times) // 3)
    first, last = int(gaps[:few].argmax()), len(gaps) - 1 - int(gaps[::-1][:few].argmax())
    rest = times[last] - times[first + 1]
    for option, given, gap, stray, side in (
            ("--since", options.since, gaps[first], times[first], "before"),
            ("--until", options.until, gaps[last], times[last + 1], "after")):
        if not given and gap > rest * (1 if starts >= 20 else 10):  # few faults leave wide gaps
            role = "start" if (rows["start"] == stray).any() else "end"
            row = rows.index[rows[role] == stray][0]
            raise table.error(row, role, (
                f"{quoted(table.cells.at[row, role])} lies {duration(gap)} {side} the bulk of the "
                f"log, which covers {duration(rest)}; correct it"
                + (", leave an open end empty" if role == "end" else "")
                + f", or give the log's period with {option}, which may take this time in"))


def read_log(path: Path, options: LogOptions) -> FaultLog:
    table = read_table(path, lambda header: choose_columns(header, options.columns))
    rows = _rows(table, options.nodes)
    times = Times(table, rows, options.times)
    start = times.column("start")
    rows = rows.assign(start=start, end=times.ends(start) if "end" in rows else start)
    rows = table.drop(rows, rows["start"].isna(), "with no time")
    rows = table.drop(rows, rows.duplicated(), "that an earlier row repeats")
    if rows.empty:
        raise LogError(f"{path}: no row has a node and a time; give a log with faults in it")
    since = times.option("--since", options.since) if options.since else rows["start"].min()
    until = (times.option("--until", options.until) if options.until
             else rows[["start", "end"]].max().max())
    if not 0 < until - since < 1e7:
        raise LogError(f"{path}: the log covers {until - since:.4g} h; give its period with "
                       "--since and --until, and check --time-unit")
    _refuse_strays(table, rows, since, until, options)
    if "event" in rows:
        rows = pair_events(table, rows)
    rows = table.drop(rows, rows["end"] < rows["start"], "whose end is before its start")
    rows, effects = _sorted_out(table, rows, options)
    rows = table.drop(rows, (rows["end"] < since) | (rows["start"] > until), "outside the period")
    numbers, names = pd.factorize(rows["node"], sort=True)
    if len(names) > options.nodes:
        raise LogError(f"{path}: names {len(names):,} nodes, but --nodes is {options.nodes:,}; "
                       "give the count of all nodes, those that never failed included")
    outages = _without_overlaps(table, rows.assign(node=numbers), until)
    log = FaultLog(outages, options.nodes, until, list(names), effects, table.notes)
    log = log.between(since, until)
    if log.faults.empty:
        raise LogError(f"{path}: no fault is left to fit; check --ignore, --since and --until. "
                       + ". ".join(table.notes))
    return replace(log, resolution=step_of(log.faults), racks=map_racks(
        table, rows, log.node_names, log.faults, options.nodes, options.racks))
