"""Reads a table whose columns are separated by a character, or aligned with spaces."""

import contextlib
import csv
import io
import itertools
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Iterable, Iterator

import pandas as pd

from faultline.fit.messages import LogError, WrongFile, quoted, some
from faultline.fit.table import SAMPLE_ROWS, Chooser, Header, Table, check_size

_SEPARATORS = ",;\t| "
_TITLE_LINES = 50
_HEAD = 1_000_000  # characters in which the header and a sample of rows are sought
_RULE = re.compile(r"[-=+|: ]*---[-=+|: ]*")
_COMMENT = re.compile(r"(#+|//|%)[ \t]*")


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip(" ")
    [row] = csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in row]


@dataclass
class _Layout:
    """One guess at which line is the header, and at how the lines below it divide."""

    head: list[str]
    top: int  # the header's line, from 1
    separator: str

    @cached_property
    def _below(self) -> list[str]:
        return [line for line in self.head[self.top:self.top + 50]
                if line.strip() and not _RULE.fullmatch(line[:999]) and not _COMMENT.match(line)]

    @cached_property
    def names(self) -> list[str]:
        """The header's names. A leading # marks a comment, unless the rows have a column for it."""
        line = self.head[self.top - 1]
        names = _split(line, self.separator)
        if mark := _COMMENT.match(line):
            bare = _split(line[mark.end():], self.separator)
            widest = max((len(_split(row, self.separator)) for row in self._below), default=0)
            if not len(bare) < len(names) == widest:
                return bare
        return names

    @cached_property
    def delimiter(self) -> str:
        """The rows' separator, which may differ from that of a header typed with spaces."""
        if self.separator == " " and len(self.names) > 1 and self._below:
            for other in _SEPARATORS:
                counts = [line.count(other) for line in self._below]
                if min(counts) > 0 and max(counts) + 1 == len(self.names):
                    return other
        return self.separator

    @cached_property
    def edges(self) -> list[int] | None:
        """Where each column begins if they are aligned, going by a line of dashes or the names."""
        if self.delimiter != " ":
            return None
        line = self.head[self.top - 1]
        rule = "".join(self.head[self.top:self.top + 1])[:9999]
        is_ruled = bool(_RULE.fullmatch(rule))
        edges = [word.start() for word in re.finditer(r"\S+", rule if is_ruled else line)]
        edges = [0, *edges[max(0, len(edges) - len(self.names)) + 1:]]
        is_aligned = is_ruled or "  " in line.strip() and not any(
            '"' in row or "\t" in row or row[edge - 1:edge].strip()
            for row in self._below for edge in edges[1:])
        return edges if is_aligned and len(edges) == len(self.names) else None

    @cached_property
    def free_text(self) -> int | None:
        """The column in which Slurm, which quotes nothing, may have written a |."""
        return next((at for at, name in enumerate(self.names) if name in ("Reason", "JobName")
                     and self.separator == "|" and f'"{name}"' not in self.head[self.top - 1]),
                    None)

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the count of lines read so far."""
        if edges := self.edges:
            spans = list(map(slice, edges, [*edges[1:], None]))
            return enumerate(([line[span] for span in spans] for line in lines), 1)
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip(" ") for line in lines)
        quotes = self.free_text is None
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=quotes,
                            quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE)
        return ((reader.line_num, row) for row in reader)

    @cached_property
    def _first_rows(self) -> list[list[str]]:
        rows = []
        with contextlib.suppress(csv.Error):  # reading the whole file reports it
            for _, row in self.rows(line for line in self.head[self.top:self.top + SAMPLE_ROWS]
                                    if not _RULE.fullmatch(line[:999])):
                if row and not row[0].startswith("# "):
                    rows.append(row)
        return rows

    def sample(self, at: int) -> list[str]:
        return [row[at].strip() for row in self._first_rows
                if at < len(row) and row[at].strip() != self.names[at]]

    @property
    def header_score(self) -> tuple[bool, int, int]:
        """Ranks how much the line looks like a header, whose cells are words."""
        words = sum(name[:1].isalpha() and not name[-1].isdigit() for name in self.names)
        fits = len(self.names) > 1 and (self.separator != " " or any(
            len(_split(line, " ")) == len(self.names) for line in self._below[:1]))
        return fits and words > 0, words if fits else 0, -self.top


def _layout(path: Path, text: str, choose: Chooser) -> tuple[_Layout, Header, dict[str, int]]:
    """Finds the first line that names the columns. A comment counts only if no other line does."""
    head, misses = text[:_HEAD].split("\n"), []
    tops = range(1, min(len(head), _TITLE_LINES) + 1)
    for top in sorted(tops, key=lambda top: bool(_COMMENT.match(head[top - 1]))):
        for separator in _SEPARATORS:
            layout = _Layout(head, top, separator)
            header = Header(layout.names, layout.sample)
            try:
                return layout, header, choose(header)
            except WrongFile as error:
                raise LogError(f"{path}: {error}") from error
            except LogError as error:
                misses.append((layout, error))
    layout, problem = max(misses, key=lambda miss: (
        miss[0].separator != " " and miss[0].header_score[1] > 1, miss[0].header_score))
    raise LogError(f"{path}, line {layout.top}: {problem}. The columns are {some(layout.names)}")


def _matched_to_header(row: list[str], layout: _Layout) -> list[str]:
    """Pads or joins the fields of a row that has fewer or more of them than the header."""
    count, free = len(layout.names), layout.free_text
    extra = len(row) - count
    if extra > 0 and free is not None:
        row[free:free + extra + 1] = ["|".join(row[free:free + extra + 1])]
    elif row and row[0].startswith("#"):
        return [""] * count
    elif extra > 0 and any(cell.strip() for cell in row[count:]):
        raise csv.Error(f"{len(row)} fields under a header of {count}")
    return row + [""] * -extra


def read_delimited(path: Path, text: str, choose: Chooser) -> Table:
    check_size(path, text.count("\n") - 1)
    layout, header, places = _layout(path, text, choose)
    count, separator, top = len(header.names), layout.delimiter, layout.top
    if separator == " " and not layout.edges and layout.sample(0) and not layout.sample(count - 1):
        raise LogError(f"{path}, line {top}: the header has {count} names, and the rows have fewer "
                       "fields; write - for an empty one, or divide them with commas")
    columns: dict[str, list[str]] = {role: [] for role in places}
    adders = [(columns[role].append, at) for role, at in places.items()]
    # Where a row begins with a ticket's number, #12 is not a comment.
    comment = "#" if 0 in places.values() else "# "
    lines, line = [], top + 1
    try:
        for read, row in layout.rows(itertools.islice(io.StringIO(text), top, None)):
            if top + read > line and any(sum(part.count(separator) >= count - 1 for part in
                                             cell.split("\n")[1:]) for cell in row):
                raise csv.Error("a quote is not closed")
            if len(row) != count:
                row = _matched_to_header(row, layout)
            if not row[0].startswith(comment):
                lines.append(line)
                for add, at in adders:
                    add(row[at].strip())
            line = top + read + 1
    except csv.Error as error:
        raise LogError(f"{path}, line {line}: {error}; put text that holds "
                       f"{quoted(separator)} between a pair of double quotes") from error
    cells = pd.DataFrame(columns, index=lines, dtype=object)
    named = {role: header.names[at] for role, at in places.items()}
    # Empty rows, rules and repeated headers are few, and the first cell gives them away.
    role, name = next(iter(named.items()))
    odd = cells.loc[[not cell or cell == name or cell[0] in "-:=" for cell in columns[role]]]
    blank = [row for row, *texts in odd.itertuples(name=None)
             if texts == list(named.values()) or not "".join(texts).strip("-=+: ")]
    table = Table(path, cells.drop(index=blank), named)
    for note in header.notes:
        table.tell(note)
    return table
