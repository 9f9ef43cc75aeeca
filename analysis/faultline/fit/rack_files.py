"""Reads which rack and pod each node is in, from a table or from Slurm's topology.conf."""

import re
from pathlib import Path

import pandas as pd

from faultline.fit.columns import choose_rack_columns
from faultline.fit.files import read_text
from faultline.fit.formats import table_of
from faultline.fit.hosts import expand_hosts, host_names
from faultline.fit.messages import LogError, quoted
from faultline.fit.table import MOST_ROWS

_TOPOLOGY = re.compile(r"^[ \t]*(SwitchName|BlockName)[ \t]*=", re.I | re.M)
_BARE_ROW = re.compile(r"[\w.\[\]-]{0,99}\d[\w.\[\]-]{0,99}([,;\t ]) *[\w.-]+(\1 *[\w.-]+)? *\n")
_SETTING = re.compile(r'\b(\w{1,20})[ \t]*=[ \t]*"?([^\s"]*)')


def _lines(text: str) -> list[tuple[int, dict[str, str]]]:
    """The settings of each line, which a backslash continues."""
    lines, parts = [], []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = line.partition("#")[0].strip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            lines.append((number - len(parts) + 1, {
                key.lower(): value for key, value in _SETTING.findall("".join(parts))}))
            parts = []
    return lines


def _pods(children: list[list[str]]) -> dict[str, str]:
    """Maps each leaf to its pod. Leaves that share any switch above them are in one pod."""
    parent: dict[str, str] = {}

    def root(leaf: str) -> str:
        while parent.setdefault(leaf, leaf) != leaf:
            parent[leaf] = parent[parent[leaf]]
            leaf = parent[leaf]
        return leaf

    for leaves in children:
        for leaf in leaves:
            parent[root(leaf)] = root(leaves[0])
    return {leaf: root(leaf) for leaf in list(parent)}


def _from_topology(path: Path, text: str) -> pd.DataFrame:
    racks: dict[str, list[str]] = {}
    above, blocks_per_pod, room = [], 0, MOST_ROWS
    for number, settings in _lines(text):
        key = "switches" if settings.get("switches", "(null)") != "(null)" else "nodes"
        name = settings.get("switchname", settings.get("blockname"))
        if sizes := re.match(r"([1-9]\d{0,8}),(\d{1,9})", settings.get("blocksizes", "")):
            blocks_per_pod = int(sizes[2]) // int(sizes[1])
        if name is None or not settings.get(key):
            continue
        try:
            names = host_names(settings[key], room)
        except ValueError as error:
            raise LogError(f"{path}, line {number}: {quoted(settings[key])} {error}") from error
        room -= len(names)
        if key == "switches":
            above.append(names)
        else:
            racks.setdefault(name, []).extend(names)
    pods = _pods([[name for name in names if name in racks] for names in above])
    if blocks_per_pod:
        pods = {rack: str(at // blocks_per_pod) for at, rack in enumerate(racks)}
    rows = pd.DataFrame([(node, rack, pods.get(rack, "")) for rack, nodes in racks.items()
                         for node in nodes], columns=["node", "rack", "pod"])
    return rows.drop_duplicates("node")  # on rails, a node has a leaf for each of its GPUs


def _from_table(path: Path, text: str) -> pd.DataFrame:
    if bare := _BARE_ROW.match(text):
        text = bare[1].join(["node", "rack", "pod"][:3 if bare[2] else 2]) + "\n" + text
    table = table_of(path, text, choose_rack_columns)
    table.cells.index -= bool(bare)
    rows = table.cells[(table.cells["node"] != "") & (table.cells["rack"] != "")]
    rows = expand_hosts(table, rows, MOST_ROWS)
    rows = rows.assign(pod=rows.get("pod", "")).drop_duplicates()
    if (twice := rows["node"].str.casefold().duplicated()).any():
        raise table.error(rows.index[twice][0], "node", f"{quoted(rows['node'][twice].iloc[0])} "
                          "is already in another rack or pod; give each node one row")
    return rows


def read_rack_file(path: Path) -> pd.DataFrame:
    """A table of node, rack and pod. A pod is empty where the file gives none."""
    text = read_text(path)
    rows = _from_topology(path, text) if _TOPOLOGY.search(text) else _from_table(path, text)
    if rows.empty:
        raise LogError(f"{path}: puts no node in a rack; give rows of node,rack or lines such as "
                       "SwitchName=leaf1 Nodes=n[001-018]")
    return rows.reset_index(drop=True)
