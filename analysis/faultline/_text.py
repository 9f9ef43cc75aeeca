"""Numbers and names as people read them."""

import math
import unicodedata
from collections import Counter
from typing import Sequence

from faultline.result import Result

Results = Result | Sequence[Result]


def as_list(results: Results) -> list[Result]:
    return [results] if isinstance(results, Result) else list(results)


def labels_of(results: Sequence[Result]) -> list[str]:
    """Labels that tell the results apart: their titles, or else file names, or else paths."""
    for labels in ([result.title for result in results], [result.path.name for result in results]):
        if max(Counter(labels).values()) == 1:
            return labels
    return [f"{number}: {result.path}" for number, result in enumerate(results, 1)]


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


def duration(hours: float) -> str:
    name, length = time_unit(hours)
    return f"{number(hours / length)} {name}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def percent(fraction: float) -> str:
    """A percentage, with enough digits to tell it from 0% and from 100%."""
    margin = 100 * min(fraction, 1 - fraction)
    decimals = max(2, 1 - math.floor(math.log10(margin))) if margin > 1e-11 else 0
    return f"{100 * fraction:.{decimals}f}%"
