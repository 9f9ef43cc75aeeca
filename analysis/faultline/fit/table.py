"""Finds the wanted columns in CSV, JSON or Slurm's output, and keeps each row's place."""

import csv
import io
import itertools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterator

import pandas as pd

from faultline.fit.files import SHORTEN, read_text
from faultline.fit.messages import LogError, counted, more, quoted, some

MOST_ROWS = 2_000_000
_SEPARATORS = ",;\t| "
_TITLE_LINES = 50
_LONGEST_NAME = 1000  # a search for brackets takes its square in time

# From a header to the place of each role's column. Raises LogError if one is missing.
Chooser = Callable[[list[str]], dict[str, int]]


@dataclass
class Table:
    path: Path
    cells: pd.DataFrame  # text, with a column for each role and each row's place as the index
    names: dict[str, str]  # of each role's column in the file
    place: str = "line"
    notes: list[str] = field(default_factory=list)

    def error(self, row: int, role: str, problem: str) -> LogError:
        return LogError(f"{self.path}, {self.place} {row}, column {quoted(self.names[role])}: "
                        f"{problem}")

    def note(self, rows: pd.Index, what: str) -> None:
        """`what` has {} where the count of rows belongs."""
        rows = rows.unique()
        if len(rows):
            first = ", ".join(map(str, rows.sort_values()[:3]))
            self.notes.append(f"{self.path}: {what.format(counted(len(rows), 'row'))} "
                              f"({self.place} {first}{more(rows, 3)})")

    def drop(self, rows: pd.DataFrame, unwanted: pd.Series, why: str) -> pd.DataFrame:
        self.note(rows.index[unwanted], f"dropped {{}} {why}")
        return rows[~unwanted]


def plain_name(name: str) -> str:
    """Without case, punctuation, or a remark in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name[:_LONGEST_NAME].casefold())


def _check_size(path: Path, rows: int) -> None:
    if rows > MOST_ROWS:
        raise LogError(f"{path}: {rows:,} rows, and the limit is {MOST_ROWS:,}; {SHORTEN}")


def _header(path: Path, text: str, choose: Chooser) -> tuple[int, str, list[str]]:
    """The first line that names the columns: its number, its separator and the names."""
    misses = []
    for number, line in enumerate(text[:100_000].split("\n")[:_TITLE_LINES], 1):
        for separator in _SEPARATORS:
            [row] = csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)
            names = [name.strip() for name in row]
            try:
                choose(names)
                return number, separator, names
            except LogError as error:
                misses.append((separator != " " and sum(map(bool, names)), -number, error, names))
    _, line_from_end, problem, names = max(misses, key=lambda miss: miss[:2])
    raise LogError(f"{path}, line {-line_from_end}: {problem}. The columns are {some(names)}")


def _from_csv(path: Path, text: str, choose: Chooser) -> Table:
    _check_size(path, text.count("\n") - 1)
    top, separator, names = _header(path, text, choose)
    places = choose(names)
    # Slurm quotes nothing, not even a | inside free text.
    free = [at for at, name in enumerate(names) if name in ("Reason", "JobName")]
    slurm = separator == "|" and bool(free) and f'"{names[free[0]]}"' not in text[:100_000]
    reader = csv.reader(itertools.islice(io.StringIO(text), top, None), delimiter=separator,
                        skipinitialspace=True,
                        quoting=csv.QUOTE_NONE if slurm else csv.QUOTE_MINIMAL)
    columns: dict[str, list[str]] = {role: [] for role in places}
    lines, line = [], top + 1
    try:
        for row in reader:
            extra = len(row) - len(names)
            if extra > 0 and slurm:
                row[free[0]:free[0] + extra + 1] = ["|".join(row[free[0]:free[0] + extra + 1])]
            elif row and row[0].startswith("#") and extra:
                row = []
            elif extra > 0 and any(cell.strip() for cell in row[len(names):]):
                raise csv.Error(f"{len(row)} fields under a header of {len(names)}")
            elif top + reader.line_num > line and any(
                    cell.count(separator) >= len(names) - 1 for cell in row if "\n" in cell):
                raise csv.Error("a quote is not closed")
            row += [""] * (len(names) - len(row))
            if row:
                lines.append(line)
                for role, at in places.items():
                    columns[role].append(row[at].strip())
            line = top + reader.line_num + 1
    except csv.Error as error:
        raise LogError(f"{path}, line {line}: {error}; put text that holds "
                       f"{quoted(separator)} between a pair of double quotes") from error
    cells = pd.DataFrame(columns, index=lines, dtype=object)
    named = {role: names[at] for role, at in places.items()}
    return Table(path, cells[(cells != "").any(axis=1) & (cells != pd.Series(named)).any(axis=1)],
                 named)


def _records(path: Path, text: str) -> list[Any]:
    """Of a list, of the longest list in an object, or of one object after another."""
    decoder, gap = json.JSONDecoder(parse_float=str, parse_int=str), re.compile(r"\s*")
    values, at = [], len(text) - len(text.lstrip())
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, at)
            values += value if isinstance(value, list) else [value]
            at = blank.end() if (blank := gap.match(text, at)) else at
            _check_size(path, len(values))
    except json.JSONDecodeError as error:
        raise LogError(f"{path}, line {error.lineno}, column {error.colno}: not JSON "
                       f"({error.msg}); mend it there, or export the log again") from error
    except RecursionError as error:
        raise LogError(f"{path}: nested too deep; give a list of objects") from error
    if len(values) == 1 and isinstance(values[0], dict):
        lists = (each for each in values[0].values() if isinstance(each, list))
        values = max(lists, key=len, default=values)
        _check_size(path, len(values))
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise LogError(f"{path}, record {number}: not an object; give a list such as "
                           '[{"node": "n1", "start": "2025-03-01 12:00", "end": null}]')
    return values


def _leaves(record: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key)


def _leaf(value: Any, keys: tuple[str, ...]) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return "" if value is None else str(value).strip()


def _from_json(path: Path, text: str, choose: Chooser) -> Table:
    records = _records(path, text)
    keys = list(dict.fromkeys(leaf for record in records for leaf in _leaves(record)))
    names = [".".join(leaf) for leaf in keys]
    try:
        places = choose(names)
    except LogError as error:
        raise LogError(f"{path}: {error}. The keys are {some(names) or 'none'}") from error
    columns = {role: [_leaf(record, keys[at]) for record in records] for role, at in places.items()}
    return Table(path, pd.DataFrame(columns, index=range(1, len(records) + 1), dtype=object),
                 {role: names[at] for role, at in places.items()}, "record")


def read_table(path: Path, choose: Chooser) -> Table:
    text = read_text(path)
    if not text or text.isspace():
        raise LogError(f"{path}: empty; give a log with a header and a row for each fault")
    is_json = re.match(r"\s*(\{|\[\s*[\[{\]])", text) or path.suffix.lower() == ".json"
    return (_from_json if is_json else _from_csv)(path, text, choose)
