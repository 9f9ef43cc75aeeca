"""Expands Slurm's host lists, such as n[010-019,025],login1, and gives each node one name."""

import itertools
import math
import re

import pandas as pd
from ClusterShell.RangeSet import RangeSet

from faultline.fit.messages import quoted
from faultline.fit.table import MOST_ROWS, Table

_RANGE = r"[0-9]{1,9}(?:-[0-9]{1,9})?"
_HOSTS = re.compile(rf"[A-Za-z][\w.-]{{0,99}}(?:\[{_RANGE}(?:,{_RANGE})*\][\w.-]{{0,40}}){{0,4}}")
_LIST = re.compile(rf"{_HOSTS.pattern}(?:,{_HOSTS.pattern})*")
_BRACKETS = re.compile(r"\[(.*?)\]")
_MEANT_AS_LIST = re.compile(r"\[\s*\d+\s*[-,]")
_DIVIDER = re.compile(r"[\[,;|/+\s]")
_REMEDY = "write it like n[010-019,025], or give each node a row"


def _count(host_list: str) -> int:
    """Counts the names without making them, as a mistyped range can have a billion."""
    def size(ranges: str) -> int:
        bounds = [each.split("-") for each in ranges.split(",")]
        if any(int(each[-1]) < int(each[0]) for each in bounds):
            raise ValueError(f"has a range that runs backwards; {_REMEDY}")
        return sum(int(each[-1]) - int(each[0]) + 1 for each in bounds)

    if not _LIST.fullmatch(host_list):
        raise ValueError(f"is not a host list that can be read; {_REMEDY}")
    return sum(math.prod(map(size, _BRACKETS.findall(item))) for item in _HOSTS.findall(host_list))


def _split_at_width(found: re.Match[str]) -> str:
    """Slurm writes 01-100, which ClusterShell takes only as 01-99,100-100."""
    first, last = found.groups()
    if len(last) <= len(first) or int(last) < 10 ** len(first):
        return f"{first}-{int(last):0{len(first)}}"
    return f"{first}-{'9' * len(first)},{10 ** len(first)}-{int(last)}"


def _names(host_list: str) -> list[str]:
    """ClusterShell's NodeSet would take n1[0-10] for n[10-110], so it gets only the brackets."""
    names: list[str] = []
    for item in _HOSTS.findall(host_list):
        parts = [RangeSet(re.sub(r"(\d+)-(\d+)", _split_at_width, part)).striter() if at % 2
                 else [part] for at, part in enumerate(_BRACKETS.split(item))]
        names += map("".join, itertools.product(*parts))
    return names


def _as_list(text: str) -> str | None:
    """The text in Slurm's spelling, if it is meant as a list of nodes.

    Spaces alone separate names only if the names differ in nothing but their numbers.
    """
    tight = re.sub(r" ?[,;] ?(and )?| and | & ", ",", " ".join(text.split())).rstrip(",")
    if "[" in tight or "," in tight:
        return tight if _MEANT_AS_LIST.search(tight) or _LIST.fullmatch(tight) else None
    names = re.split(r" ?[|/+] ?| ", tight)
    is_list = len(names) > 1 and all(map(_HOSTS.fullmatch, names)) and len(
        {re.sub(r"\d+", "0", name) for name in names}) == 1 and len(set(names)) > 1
    return ",".join(names) if is_list else None


def one_name_each(names: pd.Series) -> pd.Series:
    """Drops an exporter's port from names, and a domain if the log also has the bare name."""
    bare = {name: re.sub(r"^([\w.-]+):\d{4,5}$", r"\1", name) for name in names.unique()}
    known = set(bare.values())
    for name, host in bare.items():
        if (short := re.sub(r"\.[A-Za-z].*", "", host)) in known:
            bare[name] = short
    return names.map(bare) if any(name != host for name, host in bare.items()) else names


def host_names(text: str, most: int) -> list[str]:
    """Raises ValueError, before any name is made, if there would be more than `most`."""
    if (count := _count(text)) > most:
        raise ValueError(f"lists {count:,} names, which is past the limit; correct its ranges")
    return _names(text)


def expand_hosts(table: Table, rows: pd.DataFrame, nodes: int) -> pd.DataFrame:
    """Gives each node of a host list a row of its own. Such rows share their index."""
    lists: dict[str, str] = {}
    total, uses = len(rows), rows["node"].value_counts()
    for row, name in rows["node"].drop_duplicates().items():
        if not (_DIVIDER.search(name) and (hosts := _as_list(name))):
            continue
        try:
            lists[name], count = hosts, _count(hosts)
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
    names = {name: _names(hosts) for name, hosts in lists.items()}
    return rows.assign(node=[names.get(name, name) for name in rows["node"]]).explode("node")
