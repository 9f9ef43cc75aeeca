"""Reads a table from JSON or JSON Lines, with a column for each path of keys."""

import json
import re
from pathlib import Path
from typing import Any, Iterator

import pandas as pd

from faultline.fit.messages import LogError, some
from faultline.fit.monitors import Record, as_faults
from faultline.fit.table import SAMPLE_ROWS, Chooser, Header, Table, check_size

_BATCHES = ("alerts", "items", "issues", "result", "events", "records")
_DEEPEST = 20


def _values(path: Path, text: str) -> list[Any]:
    decoder, gap = json.JSONDecoder(parse_float=str, parse_int=str), re.compile(r"\s*")
    values, at = [], len(text) - len(text.lstrip())
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, at)
            values += value if isinstance(value, list) else [value]
            at = blank.end() if (blank := gap.match(text, at)) else at
            check_size(path, len(values))
    except json.JSONDecodeError as error:
        raise LogError(f"{path}, line {error.lineno}, column {error.colno}: not JSON "
                       f"({error.msg}); mend it there, or export the log again") from error
    except RecursionError as error:
        raise LogError(f"{path}: nested too deep; give a list of objects") from error
    return values


def _leaves(record: Record, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < _DEEPEST:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key)


def _at(value: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):  # such as nodes, or a ticket's components
        names = (each.get("name") if isinstance(each, dict) else each for each in value)
        return ", ".join(name for name in names if isinstance(name, str))
    return str(value) if isinstance(value, bool) else ""


def _records(path: Path, text: str) -> list[Record]:
    """The records of a list, of an object's longest list, or of a stream of objects or batches."""
    values = _values(path, text)
    if len(values) == 1 and isinstance(values[0], dict):
        lists = (_at(values[0], keys) for keys in _leaves(values[0]))
        values = max((each for each in lists
                      if isinstance(each, list) and each and isinstance(each[0], dict)),
                     key=len, default=values)
    for key in _BATCHES:
        if all(isinstance(_at(value, (key,)), list) for value in values) and any(
                isinstance(each, dict) for value in values for each in value[key]):
            values = [each for value in values for each in value[key]]
    check_size(path, len(values))
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise LogError(f"{path}, record {number}: not an object; give a list such as "
                           '[{"node": "n1", "start": "2025-03-01 12:00", "end": null}]')
    return values


def read_records(path: Path, text: str, choose: Chooser) -> Table:
    numbers, records, notes = as_faults(path, _records(path, text))
    check_size(path, len(records))
    keys = list(dict.fromkeys(leaf for record in records for leaf in _leaves(record)))
    sample = records[:SAMPLE_ROWS]
    header = Header([".".join(leaf) for leaf in keys],
                    lambda at: [_text(_at(record, keys[at])) for record in sample], notes)
    try:
        places = choose(header)
    except LogError as error:
        raise LogError(f"{path}: {error}. The keys are {some(header.names) or 'none'}") from error
    columns = {role: [_text(_at(record, keys[at])) for record in records]
               for role, at in places.items()}
    table = Table(path, pd.DataFrame(columns, index=numbers, dtype=object),
                  {role: header.names[at] for role, at in places.items()}, "record")
    for note in header.notes:
        table.tell(note)
    return table
