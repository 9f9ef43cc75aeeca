"""Writes the tables of a scenario as TOML."""

import json
from typing import Any

import tomlkit
from tomlkit.items import Item, Trivia

from faultline._text import printable, time_unit

Key = tuple[str, ...]
Tables = dict[Key, dict[str, Any]]  # the entries of each table, by its path; () is the top level

_VALUES_PER_LINE = 8


def duration(hours: float) -> str:
    name, length = time_unit(hours)
    return f"{hours / length:.6g} {name}"


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def merged(*parts: Tables) -> Tables:
    """Merges the parts key by key. A later part wins."""
    tables: Tables = {}
    for part in parts:
        for key, entries in part.items():
            tables[key] = tables.get(key, {}) | entries
    return tables


def dotted(key: Key) -> str:
    return tomlkit.key(map(printable, key)).as_string()


class _NumberRows(Item):
    """The faults of a replay. As tomlkit arrays, 300,000 of them would take 18 s and 900 MB."""

    def __init__(self, rows: list[list[float]]) -> None:
        super().__init__(Trivia())
        self.rows = rows

    def as_string(self) -> str:
        # An array of finite numbers is written alike in JSON and in TOML.
        numbers = [list(map(_number, row)) for row in self.rows]
        return json.dumps(numbers).replace("[[", "[\n  [").replace("], ", "],\n  ")


def _number(value: float) -> float:
    """Ten digits, and no decimal point after a whole number, which may be a count."""
    number = float(f"{value:.10g}")
    return int(number) if number.is_integer() and abs(number) < 1e10 else number


def _item(value: Any) -> Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table().add(tomlkit.ws(" "))
        table.update({name: _item(each) for name, each in value.items()})
        return table.add(tomlkit.ws(" "))
    if isinstance(value, list) and isinstance(value[0], list):
        return _NumberRows(value)
    if isinstance(value, list) and len(value) > _VALUES_PER_LINE:
        array = tomlkit.array()
        for at in range(0, len(value), _VALUES_PER_LINE):
            array.add_line(*map(_item, value[at:at + _VALUES_PER_LINE]), indent="  ")
        return array
    if isinstance(value, list):
        return tomlkit.item(list(map(_item, value)))
    if isinstance(value, bool):
        return tomlkit.item(value)
    if isinstance(value, str):
        return tomlkit.item(printable(value))
    return tomlkit.item(_number(value))


def text(remarks: list[str], tables: Tables) -> str:
    document = tomlkit.document()
    for remark in remarks:
        document.add(tomlkit.comment(printable(remark)))
    document.add(tomlkit.nl())
    for key, entries in sorted(tables.items(), key=lambda table: len(table[0]) > 0):
        table: Any = document
        for depth, name in enumerate(map(printable, key), 1):
            table = table.setdefault(name, tomlkit.table(is_super_table=depth < len(key)))
        table.update({name: _item(value) for name, value in entries.items()})
    return tomlkit.dumps(document)
