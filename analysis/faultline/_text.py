"""Numbers and names as people read them."""

import math
import unicodedata
from collections import Counter
from datetime import datetime, timedelta
from typing import Sequence

from faultline.result import Result

Results = Result | Sequence[Result]

YEAR = 8766  # hours


def as_list(results: Results) -> list[Result]:
    return [results] if isinstance(results, Result) else list(results)


def labels_of(results: Sequence[Result]) -> list[str]:
    """Labels that tell the results apart: their titles, or else file names, or else paths."""
    for labels in ([result.title for result in results], [result.path.name for result in results]):
        if max(Counter(labels).values()) == 1:
            return labels
    return [f"{number}: {result.path}" for number, result in enumerate(results, 1)]


def with_owners(results: Sequence[Result]) -> list[tuple[str, Result]]:
    """Each result with the words that begin a sentence about it, if there are several."""
    return [(f"{label}: " if len(results) > 1 else "", result)
            for label, result in zip(labels_of(results), results)]


def printable(text: str) -> str:
    """Control characters become spaces, and bytes of a file name that are not UTF-8 do too."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c
                   for c in text)


def time_unit(hours: float) -> tuple[str, float]:
    """A unit that suits a time, and its length in hours."""
    for name, length in (("d", 24.0), ("h", 1.0), ("min", 1 / 60)):
        if hours >= 2 * length:
            return name, length
    return "s", 1 / 3600


def duration(hours: float, digits: int = 4) -> str:
    name, length = time_unit(hours)
    return f"{number(hours / length, digits)} {name}"


def number(value: float, digits: int = 4) -> str:
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.0f}" if abs(rounded) >= 1000 else f"{rounded:g}"


def money_unit(amount: float) -> tuple[str, float]:
    """A word that suits an amount, and what it stands for."""
    for name, size in (("trillion", 1e12), ("billion", 1e9), ("million", 1e6)):
        if abs(amount) >= size:
            return name, size
    return "", 1


def money(amount: float, currency: str = "", digits: int = 3) -> str:
    """As in "USD 248 million" or "$6,730". A forecast has no use for more digits."""
    rounded = float(f"{abs(amount):.{digits}g}")
    name, size = money_unit(rounded)
    gap = " " if currency[-1:].isalnum() else ""
    return f"{'−' if amount < 0 else ''}{currency}{gap}{number(rounded / size)} {name}".strip()


def date(iso: str) -> str:
    day = datetime.fromisoformat(iso)
    return f"{day.day} {day:%B %Y}"


def day_after(start: str | None, hours: float) -> str | None:
    """The ISO date so many hours after an ISO time, if there is one."""
    if start is None or hours > 100 * YEAR:
        return None
    return (datetime.fromisoformat(start) + timedelta(hours=hours)).date().isoformat()


def by_when(start: str | None, hours: float) -> str:
    """A deadline, as in "within 54 d" or "by the end of 1 March 2027"."""
    if start is None or hours > 100 * YEAR:
        return f"within {duration(hours)}"
    moment = datetime.fromisoformat(start) + timedelta(minutes=round(60 * hours))
    if (moment.hour, moment.minute) == (0, 0):
        return f"by the end of {date((moment - timedelta(days=1)).isoformat())}"
    return f"by {moment:%H:%M} on {date(moment.isoformat())}"


def goal_text(start: str | None, deadline: float | None, min_goodput: float | None) -> str:
    """What a job must do to succeed, as in "finish within 54 d"."""
    goals = [] if deadline is None else [f"finish {by_when(start, deadline)}"]
    if min_goodput is not None:
        goals.append(f"reach a goodput of {level(min_goodput)}")
    return listed(goals)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def level(fraction: float) -> str:
    """A percentage that someone stated, such as a confidence or a promise."""
    return f"{100 * fraction:.8g}%"


def percent(fraction: float) -> str:
    """A percentage, with enough digits to tell it from 0% and from 100%."""
    margin = 100 * min(fraction, 1 - fraction)
    decimals = max(2, 1 - math.floor(math.log10(margin))) if margin > 1e-11 else 0
    return f"{100 * fraction:.{decimals}f}%"
