"""The wanted columns of a file as text, with each row's place in that file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import pandas as pd

from faultline._text import counted
from faultline.fit.files import SHORTEN
from faultline.fit.messages import LogError, more, quoted

MOST_ROWS = 2_000_000
SAMPLE_ROWS = 1000
LONGEST_NAME = 200  # the search for brackets is quadratic in a name's length


@dataclass
class Header:
    names: list[str]
    sample: Callable[[int], list[str]]  # a column's cells in the first rows
    notes: list[str] = field(default_factory=list)  # on the choice of columns


# Gives the place of each role's column. Raises LogError if one is missing.
Chooser = Callable[[Header], dict[str, int]]


@dataclass
class Table:
    path: Path
    cells: pd.DataFrame  # text, with a column for each role and each row's place as the index
    names: dict[str, str]  # the name of each role's column in the file
    place: str = "line"
    notes: list[str] = field(default_factory=list)

    def error(self, row: int, role: str, problem: str) -> LogError:
        return LogError(f"{self.path}, {self.place} {row}, column {quoted(self.names[role])}: "
                        f"{problem}")

    def tell(self, what: str) -> None:
        self.notes.append(f"{self.path}: {what}")

    def note(self, rows: pd.Index, what: str) -> None:
        """`what` has {} where the count of rows belongs."""
        rows = rows.unique()
        if len(rows):
            first = ", ".join(map(str, rows.sort_values()[:3]))
            self.tell(f"{what.replace('{}', counted(len(rows), 'row'), 1)} "
                      f"({self.place} {first}{more(rows, 3)})")

    def drop(self, rows: pd.DataFrame, unwanted: pd.Series, why: str) -> pd.DataFrame:
        if not unwanted.any():
            return rows
        self.note(rows.index[unwanted], f"dropped {{}} {why}")
        return rows[~unwanted]


def plain_name(name: str) -> str:
    """The name without case, punctuation, or a remark in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name[:LONGEST_NAME].casefold())


def words_of(text: str) -> list[str]:
    """Splits text into words, alike for NodeNotReady, node_not_ready and "Node not ready"."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:LONGEST_NAME]).lower())


def by_text(cells: pd.Series, test: Callable[[str], object]) -> pd.Series:
    """Whether each cell passes, with one test for each different text."""
    return cells.isin([text for text in cells.unique() if test(text)])


def check_size(path: Path, rows: int) -> None:
    if rows > MOST_ROWS:
        raise LogError(f"{path}: {rows:,} rows, and the limit is {MOST_ROWS:,}; {SHORTEN}")
