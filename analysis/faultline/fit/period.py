"""The period that a log covers."""

import numpy as np
import pandas as pd

from faultline._text import YEAR, duration
from faultline.fit.estimates import Floats
from faultline.fit.messages import LogError, quoted
from faultline.fit.table import Table

_UNLIKELY = 0.05
_LONGEST = 1e7  # hours
_SHORTEST_HOLE = 14  # days
_NO_CHANCE = 1e-9


def _refuse(table: Table, rows: pd.DataFrame, role: str, outlier: float, problem: str,
            option: str) -> LogError:
    row = rows.index[rows[role] == outlier][0]
    role = next(each for each in (role, "duration", "start") if each in table.names)
    return table.error(row, role, (
        f"{quoted(table.cells.loc[[row], role].iloc[0])} {problem}; correct it"
        + (", leave an open end empty" if role != "start" else "")
        + f", or give the log's period with {option}, which may take this time in"))


def _refuse_outliers(table: Table, rows: pd.DataFrame, since: float | None,
                     until: float | None) -> None:
    """Refuses a few outlying times that would stretch the period, unless the user set that end."""
    times = np.unique(rows["start"])
    times = times[(since is None or since <= times) & (until is None or times <= until)
                  & np.isfinite(times)]
    if len(times) < 5:
        return
    gaps = np.diff(times)
    few = min(max(4, len(times) // 20), len(times) // 3)
    first, last = int(gaps[:few].argmax()), len(gaps) - 1 - int(gaps[::-1][:few].argmax())
    rest = times[last] - times[first + 1]
    far = rest * (1 if len(times) >= 20 else 10)  # few faults leave wide gaps
    latest = rows["end"].max()
    for option, given, role, outlier, gap, limit, side in (
            ("--since", since, "start", times[first], gaps[first], far, "before"),
            ("--until", until, "start", times[last + 1], gaps[last], far, "after"),
            ("--until", until, "end", latest, latest - times[-1], max(far, 5 * YEAR), "after")):
        if given is None and gap > limit:
            raise _refuse(table, rows, role, outlier, f"lies {duration(gap)} {side} the bulk of "
                          f"the log, which covers {duration(rest)}", option)


def period_of(table: Table, rows: pd.DataFrame, since: float | None,
              until: float | None) -> tuple[float, float]:
    """The period runs from the rows' first time to their last, unless the user has set it."""
    _refuse_outliers(table, rows, since, until)
    since = rows["start"].min() if since is None else since
    until = rows[["start", "end"]].max().max() if until is None else until
    if not 0 < until - since < _LONGEST:
        raise LogError(f"{table.path}: the log covers {until - since:.4g} h; give its period with "
                       "--since and --until, and check --time-unit")
    return since, until


def last_opening(table: Table, faults: pd.DataFrame, since: float, until: float) -> float:
    """An export of a period's faults has ends after that period, when no new fault was listed.

    So a quiet tail in which repairs end is cut off, if it is too long for chance.
    """
    starts = np.unique(faults["start"][faults["start"] > since])
    if not len(starts) or faults["end"].max() < until:
        return until
    last = float(starts[-1])
    if ((last - since) / (until - since)) ** len(starts) >= _UNLIKELY:
        return until
    table.note(faults.index[faults["end"] > last], (
        f"ended the period with the last new fault, as the {duration(until - last)} after it hold "
        "only the ends of {}; if faults were still logged then, give --until"))
    return last


def holes_in(starts: Floats) -> list[tuple[float, float]]:
    """Finds gaps with no fault, though most days before and after have one. It counts days rather
    than faults, which come in bursts."""
    days = np.unique(starts // 24)
    holes = []
    for at in np.flatnonzero(np.diff(days) > _SHORTEST_HOLE):
        first, last = days[at] + 1, days[at + 1]
        length = last - first
        busy = min(((first - length <= days) & (days < first)).sum(),
                   ((last <= days) & (days < last + length)).sum())
        if (1 - busy / (length + 1)) ** length < _NO_CHANCE:
            holes.append((24 * float(first), 24 * float(last)))
    return holes
