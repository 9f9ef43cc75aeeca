"""Puts estimates and distributions into words."""

from typing import Callable

from faultline._text import YEAR, duration, number
from faultline.fit.estimates import Estimate
from faultline.fit.laws import KEYS, Law


def long_time(hours: float) -> str:
    return f"{number(hours / YEAR)} y" if hours > 24_000 else duration(hours)


def ranged(estimate: Estimate, show: Callable[[float], str] = number) -> str:
    return f"{show(estimate.value)} ({show(estimate.low)} to {show(estimate.high)})"


def law_in_words(law: Law) -> str:
    time, shape = KEYS[law.family]
    return (f"{law.family}, {time} {ranged(law.time, long_time)}"
            + (f", {shape} {ranged(law.shape)}" if shape else ""))
