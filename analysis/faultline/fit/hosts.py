"""Expands host lists, such as n[010-019,025],login1, and gives each node one name.

ClusterShell is not used: it makes every name of n[1-999999999] before it can count them.
"""

import itertools
import math
import re

import pandas as pd

from faultline.fit.messages import quoted
from faultline.fit.table import MOST_ROWS, Table

_RANGE = r"[0-9]{1,9}(?:-[0-9]{1,9})?"
_HOSTS = re.compile(rf"[A-Za-z][\w.-]{{0,99}}(?:\[{_RANGE}(?:,{_RANGE})*\][\w.-]{{0,40}}){{0,4}}")
_LIST = re.compile(rf"{_HOSTS.pattern}(?:,{_HOSTS.pattern})*")
_MEANT_AS_LIST = re.compile(r"\[\s*\d+\s*[-,]")
_DIVIDER = re.compile(r"[\[,;|/+\s]")
_REMEDY = "write it like n[010-019,025], or give each node a row"

_Pattern = list[list[tuple[str, range]]]  # for each part of a name, its formats and their numbers


def _numbers(text: str) -> tuple[str, range]:
    first, _, last = text.partition("-")
    if int(last or first) < int(first):
        raise ValueError(f"has a range that runs backwards; {_REMEDY}")
    return f"{{:0{len(first)}}}", range(int(first), int(last or first) + 1)


def _patterns(name: str) -> list[_Pattern]:
    if not _LIST.fullmatch(name):
        raise ValueError(f"is not a host list that can be read; {_REMEDY}")
    return [[[_numbers(each) for each in part.split(",")] if at % 2 else [(part, range(1))]
             for at, part in enumerate(re.split(r"[\[\]]", hosts))]
            for hosts in _HOSTS.findall(name)]


def _count(pattern: _Pattern) -> int:
    return math.prod(sum(len(numbers) for _, numbers in part) for part in pattern)


def _names(pattern: _Pattern) -> list[str]:
    parts = ([form.format(at) for form, numbers in part for at in numbers] for part in pattern)
    return list(map("".join, itertools.product(*parts)))


def _as_list(text: str) -> str | None:
    """In Slurm's spelling, if it is meant as a list. Spaces alone divide only names of one kind."""
    tight = re.sub(r" ?[,;] ?(and )?| and | & ", ",", " ".join(text.split())).rstrip(",")
    if "[" in tight or "," in tight:
        return tight if _MEANT_AS_LIST.search(tight) or _LIST.fullmatch(tight) else None
    names = re.split(r" ?[|/+] ?| ", tight)
    is_list = len(names) > 1 and all(map(_HOSTS.fullmatch, names)) and len(
        {re.sub(r"\d+", "0", name) for name in names}) == 1 and len(set(names)) > 1
    return ",".join(names) if is_list else None


def one_name_each(names: pd.Series) -> pd.Series:
    """Without an exporter's port, and without a domain where the log also has the bare name."""
    bare = {name: re.sub(r"^([\w.-]+):\d{4,5}$", r"\1", name) for name in names.unique()}
    known = set(bare.values())
    for name, host in bare.items():
        if (short := re.sub(r"\.[A-Za-z].*", "", host)) in known:
            bare[name] = short
    return names.map(bare) if any(name != host for name, host in bare.items()) else names


def host_names(text: str, most: int) -> list[str]:
    """Raises ValueError, before any name is made, if there would be more than `most`."""
    patterns = _patterns(text)
    if (count := sum(map(_count, patterns))) > most:
        raise ValueError(f"lists {count:,} names, which is past the limit; correct its ranges")
    return [name for pattern in patterns for name in _names(pattern)]


def expand_hosts(table: Table, rows: pd.DataFrame, nodes: int) -> pd.DataFrame:
    """With a row for each node of a list. Such rows share their place in the index."""
    lists: dict[str, list[_Pattern]] = {}
    total, uses = len(rows), rows["node"].value_counts()
    for row, name in rows["node"].drop_duplicates().items():
        if not (_DIVIDER.search(name) and (hosts := _as_list(name))):
            continue
        try:
            lists[name] = _patterns(hosts)
            count = sum(map(_count, lists[name]))
            if count > nodes:
                raise ValueError(f"lists {count:,} nodes, but --nodes is {nodes:,}; correct either")
            total += (count - 1) * int(uses[name])
            if total > MOST_ROWS:
                raise ValueError(f"takes the log past its limit of {MOST_ROWS:,} rows, with one "
                                 "for each node of a list; fit a part of the log")
        except ValueError as error:
            raise table.error(row, "node", f"{quoted(name)} {error}") from error
    if not lists:
        return rows
    table.note(rows.index[rows["node"].isin(list(lists))],
               "took {} with a host list as a fault of each node in it")
    names = {name: [each for pattern in patterns for each in _names(pattern)]
             for name, patterns in lists.items()}
    return rows.assign(node=[names.get(name, name) for name in rows["node"]]).explode("node")
