"""Pairs the rows of a log in which a fault's start and its end are separate events."""

import numpy as np
import pandas as pd

from faultline.fit.event_words import closes_a_ticket, kinds_of
from faultline.fit.messages import quoted, some
from faultline.fit.table import Table, by_text

_LONGEST_REMINDER = 25  # hours; monitors repeat themselves at least daily
_NEARLY_ALL = 0.9


def _starts_and_ends(table: Table, rows: pd.DataFrame, words: dict[str, str]) -> pd.DataFrame:
    firsts = rows["event"].drop_duplicates()
    kinds = kinds_of(firsts.tolist(), words)
    for row, word in firsts.items():
        if kinds[word] is None:
            raise table.error(row, "event", (
                f"{quoted(word)} is neither a start nor an end; say which with --event WORD=start, "
                "WORD=end or WORD=skip, or, if each row is a fault, add --column end= or end=NAME"))
    kind = rows["event"].map(kinds)
    skipped = [word for word in kinds if kinds[word] == "skip"]
    return table.drop(rows.assign(opens=kind == "start"), kind == "skip",
                      f"that neither start nor end a fault, which --event changes: "
                      f"{some(skipped, 3)}")


def _fault_numbers(rows: pd.DataFrame) -> pd.Series:
    """Numbers the rows by node and category, or by node if ends do not repeat the category."""
    nodes, faults = (rows.groupby(keys, sort=False).ngroup()
                     for keys in (["node"], ["node", "category"]))
    by_node, by_category = (each[~rows["opens"]].isin(each[rows["opens"]]).sum()
                            for each in (nodes, faults))
    return faults if by_category >= _NEARLY_ALL * by_node else nodes


def _nested(rows: pd.DataFrame) -> pd.Series:
    """Marks the rows of nodes whose faults overlap, in a log that has one end for each start."""
    depth = (2 * rows["opens"] - 1).groupby(rows["fault"]).cumsum().groupby(rows["fault"])
    is_ordered = depth.transform("min") >= 0
    is_whole = is_ordered & (depth.transform("last") == 0)
    ends_low = is_ordered & (depth.transform("last") <= 1)  # a last fault may still be open
    return is_whole & (ends_low[~rows["fault"].duplicated()].mean() >= _NEARLY_ALL)


def _runs(rows: pd.DataFrame) -> pd.Series:
    """Numbers each start with its reminders and the ends that follow them.

    After a silence longer than any repair, a start is a new fault, and the one before lost its end.
    """
    same = rows["fault"].diff() == 0
    opens, gap = rows["opens"], rows["start"].diff()
    was_open = same & opens.shift(fill_value=False)
    is_clean = ~opens & was_open & ~was_open.shift(fill_value=False)
    longest_silence = max([_LONGEST_REMINDER, *gap[is_clean].nlargest(1)]) if not opens.all() else 0
    return (~same | opens & (~was_open | (gap > longest_silence))).cumsum()


def pair_events(table: Table, rows: pd.DataFrame, words: dict[str, str]) -> pd.DataFrame:
    """The starts, each with its end or NaN."""
    rows = _starts_and_ends(table, rows, words)
    rows = rows.assign(fault=_fault_numbers(rows)).sort_values(["fault", "start", "opens"],
                                                               ascending=[True, True, False])
    # A node that returns and fails again in the same instant stays down.
    flaps = (~rows["opens"] & rows["opens"].shift(fill_value=False) & (rows["start"].diff() == 0)
             & rows["opens"].shift(2, fill_value=False) & (rows["fault"].diff(2) == 0)
             & (rows["fault"].diff(-1) == 0) & ~rows["opens"].shift(-1, fill_value=True))
    rows = rows[~(flaps | flaps.shift(-1, fill_value=False))]
    nested = _nested(rows)
    rows = rows.assign(run=_runs(rows).mask(nested, 0))
    rows = rows.assign(turn=rows.groupby(["fault", "run", "opens"]).cumcount())
    rows = table.drop(rows, rows["opens"] & ~nested & (rows["turn"] > 0),
                      "with the start of a fault that was already on")
    rows = rows.assign(pair=rows.groupby(["fault", "run", "turn"]).ngroup())
    starts, ends = rows[rows["opens"]], rows[~rows["opens"]]
    alone = ~ends["pair"].isin(starts["pair"])
    closed = by_text(ends["event"], closes_a_ticket)
    follows = (ends["turn"] > 0) & (ends["event"] != ends["event"].shift())  # Resolved, then Closed
    if (lone := alone & closed & ~follows).sum() > max(2, closed.sum() / 2):
        raise table.error(ends.index[lone].min(), "event", (
            f"most rows that say {quoted(ends['event'][lone].iloc[0])} follow no start, so this "
            "looks like a ticket's status; name the time of its end with --column end=NAME, or "
            "add --column end= --column event="))
    ends = table.drop(ends, alone, "with an end that has no start")
    return starts.assign(end=starts["pair"].map(ends.set_index("pair")["start"]).astype(np.float64))
