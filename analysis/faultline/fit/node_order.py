"""Places nodes in the natural order of their names, with room for those that a log never names."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
_DIGITS = re.compile(r"([0-9]{1,9})")
_FARTHEST = 10 ** 9  # between one named node and the next, so that positions fit 64 bits


@dataclass(frozen=True)
class Series:
    """Names that differ only in their numbers, such as r01-t07 and r12-t00."""

    members: list[int]  # places in the list of names
    numbers: Numbers  # a row for each member, and a column for each number that varies

    @property
    def firsts(self) -> list[int]:
        """An inner number is taken to count from 0 or 1, and the outermost from its least."""
        least = self.numbers.min(axis=0).tolist()
        return [least[0], *(min(1, each) for each in least[1:])]

    @property
    def widths(self) -> list[int]:
        return [last - first + 1
                for first, last in zip(self.firsts, self.numbers.max(axis=0).tolist())]

    def ranks(self, columns: int | None = None) -> list[int]:
        """Each member's rank among all names that the first `columns` numbers could make."""
        widths = self.widths[:columns]
        steps = [math.prod(widths[at + 1:]) for at in range(len(widths))]
        return [sum(number * step for number, step in zip(row, steps))
                for row in (self.numbers - self.firsts).tolist()]


def series_of(names: list[str]) -> list[Series]:
    found: dict[tuple[str, ...], tuple[list[int], list[list[int]]]] = {}
    for at, name in enumerate(names):
        parts = _DIGITS.split(name.casefold())
        members, numbers = found.setdefault(tuple(parts[::2]), ([], []))
        members.append(at)
        numbers.append([0, *map(int, parts[1::2])])
    series = []
    for _, (members, numbers) in sorted(found.items()):
        table = np.array(numbers, np.int64)
        varies = (table != table[0]).any(axis=0)
        series.append(Series(members, table[:, varies] if varies.any() else table[:, -1:]))
    return series


def positions_of(names: list[str]) -> Numbers:
    """Neighbours by name differ by one. Names of different series are never neighbours."""
    positions, position = np.zeros(len(names), np.int64), -_FARTHEST
    for series in series_of(names):
        last = -_FARTHEST
        for rank, member in sorted(zip(series.ranks(), series.members)):
            position += min(max(rank - last, 1), _FARTHEST)
            positions[member], last = position, rank
    return positions
