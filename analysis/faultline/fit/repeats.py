"""Merges the rows that report the same fault."""

import numpy as np
import pandas as pd

from faultline._text import duration
from faultline.fit.table import Table

_WINDOW = 1 / 6  # hours; a job can hardly restart and fail again within it
_SLOWEST_CHECK = 4.5
_FEWEST_PERIODIC = 10
_FEWEST_REPAIRS = 20  # needed to say how long a repair can take
_STALE_FOR_EACH_LOST = 5  # a lost end shows only if its node fails again


def _without_notices(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Drops the row that an alert or ticket logs while it is open, if a later row has its end."""
    if not rows["end"].isna().any():
        return rows
    rows = rows.sort_values(["node", "category", "start", "end"])
    keys = [rows["node"], rows["category"]]
    reach = rows["end"].fillna(-np.inf).groupby(keys, sort=False).cummax()
    last_closed = rows["start"].where(rows["end"].notna()).groupby(keys, sort=False).ffill()
    return table.drop(rows, rows["end"].isna() & (
        (rows["start"] < reach) | (rows["start"] == last_closed)),
        "with no end, where another row ends the same fault")


def _usual_window(gaps: pd.Series) -> float:
    """The window within which rows are repeats. It is longer where most gaps are alike, as when a
    check reports a fault at each run, and where most are short, as in a storm of messages."""
    gaps = gaps[gaps > _WINDOW]
    period = gaps.median()
    periodic = gaps.between(0.95 * period, 1.05 * period).sum()
    is_regular = period <= _SLOWEST_CHECK and periodic >= max(_FEWEST_PERIODIC, len(gaps) / 2)
    if is_regular:
        return float(1.5 * period)
    window, is_storm = _WINDOW, (gaps <= 1).sum() >= max(_FEWEST_PERIODIC, len(gaps) / 2)
    while is_storm and window < _SLOWEST_CHECK / 2 and (
            gaps[gaps > window] <= 2 * window).mean() > 0.05:
        window *= 2
    return window


def without_repeats(table: Table, rows: pd.DataFrame, window: float | None) -> pd.DataFrame:
    """A node that was seen to return and then failed has two faults, unless `window` is given.

    Where a log has no ends, a fault's rows may differ in category, as one Xid brings on others.
    """
    rows = _without_notices(table, rows)
    is_instant = ~(rows["end"] > rows["start"])
    if window == 0 or (window is None and not is_instant.any()):
        return rows
    has_ends = not {"end", "duration", "event"}.isdisjoint(table.names)
    keys = ["node", "category"] if has_ends and window is None else ["node"]
    rows = rows.assign(row=np.arange(len(rows))).sort_values([*keys, "start", "row"])
    group = rows.groupby(keys, sort=False).ngroup()
    reach = rows["end"].fillna(rows["start"]).groupby(group).cummax()
    gaps = (rows["start"] - reach.shift()).where(group.diff() == 0)
    if window is None:
        gaps = gaps.where(~(rows["end"] > rows["start"]).shift(fill_value=False))
        window = _usual_window(gaps)
    repeats = gaps <= window + 1e-6
    fault = (~repeats).cumsum()
    end = rows["end"].where(rows["end"] > rows["start"]).groupby(fault).transform("max")
    is_open = rows["end"].isna().groupby(fault).transform("last")
    table.note(rows.index[repeats], f"took {{}} within {duration(window)} of the node's last as "
                                    "the same fault, which --repeats-within changes")
    return rows.assign(end=end.fillna(rows["start"]).mask(
        is_open & ~(end > rows["start"].groupby(fault).transform("max"))))[~repeats]


def _never_closed(table: Table, rows: pd.DataFrame, lost: pd.Series, until: float) -> pd.Series:
    """Marks the rows open for longer than any repair took, in a log that is known to lose ends."""
    times = (rows["end"] - rows["start"])[rows["end"] > rows["start"]]
    stale = rows["end"].isna() & ~lost & (until - rows["start"] > times.max())
    stale &= len(times) >= _FEWEST_REPAIRS
    if (lost & ~rows["untimed"]).sum() * _STALE_FOR_EACH_LOST >= stale.sum():
        table.note(rows.index[stale], "counted {} with no end, and older than the longest repair "
                   f"of {duration(times.max())}, as further faults whose end was not logged")
        return stale
    table.note(rows.index[stale], "found {} open for longer than any repair took, which lengthens "
               "the fitted repairs; if those nodes are back, give their ends")
    return stale & False


def without_overlaps(table: Table, rows: pd.DataFrame, until: float) -> pd.DataFrame:
    """Joins a node's overlapping outages, and sorts them by node and start. An outage that is still
    on is open, and ends at infinity."""
    rows = rows.sort_values(["node", "start", "end", "category"])
    is_open = rows["end"].isna()
    table.note(rows.index[is_open & rows["untimed"]],
               "counted {} closed at no stated time, as faults whose repair time is unknown")
    lost = is_open & (rows["start"] < rows.groupby("node")["start"].transform("max"))
    table.note(rows.index[lost & ~rows["untimed"]], "counted {} with no end though the node failed "
               "again, as faults whose repair time is unknown")
    lost |= is_open & rows["untimed"]
    lost |= _never_closed(table, rows, lost, until)
    table.note(rows.index[is_open & ~lost], "took {} with no end as still in repair")
    rows = rows.assign(end=rows["end"].mask(lost, rows["start"]).fillna(np.inf))
    reach = rows.groupby("node")["end"].cummax().groupby(rows["node"]).shift()
    joins = rows["start"] <= reach
    table.note(rows.index[joins], "joined {} to a fault that the node already had")
    end = rows["end"].groupby((~joins).cumsum()).transform("max")
    rows = rows.assign(end=end, open=lost & (end == rows["start"]) | (end == np.inf))[~joins]
    table.note(rows.index[(rows["start"] == rows["end"]) & ~rows["open"]],
               "kept {} of no length, as faults that needed no repair")
    return rows[["node", "start", "end", "category", "open"]].reset_index(drop=True)
