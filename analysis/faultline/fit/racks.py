"""Works out which rack and pod each node of a log is in."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from faultline._text import counted
from faultline.fit.messages import LogError, quoted, some
from faultline.fit.node_order import Numbers, Series, positions_of, series_of
from faultline.fit.table import MOST_ROWS, Table, by_text

_TOGETHER = 1 / 6  # hours between faults that may have one cause
_MOST_ORIGINS = 200
_GIVE_FILE = "give --racks FILE, with rows of node,rack"


@dataclass(frozen=True)
class RackOptions:
    file: Path | None = None
    nodes_per_rack: int | None = None
    racks_per_pod: int | None = None


@dataclass(frozen=True)
class RackMap:
    """`rack` and `pod` have a number from 0 for each node that the log names."""

    rack: Numbers
    nodes_per_rack: int  # the commonest count, where racks differ
    pod: Numbers | None = None
    racks_per_pod: int | None = None


def _commonest(counts: pd.Series) -> int:
    return int(counts.mode().max())


def _moments(outages: pd.DataFrame) -> pd.Series:
    """Numbers the faults so that those that began together share a number."""
    return (outages["start"].sort_values().diff() > _TOGETHER).cumsum()


def _origin(series: Series, room: int, size: int, outages: pd.DataFrame) -> tuple[int, bool]:
    """What the first number of a name counts from, and whether the names leave no other choice.

    The best is that which puts faults that began together into the fewest groups of `size`.
    """
    numbers = series.numbers[:, 0]
    least = int(numbers.min())
    origins = range(max(0, int(numbers.max()) - room + 1), least + 1)
    if len(origins) > 1 and origins[0] <= 1:
        origins = range(origins[0], min(least, 1) + 1)
    round_ones = [least // 10 ** digits * 10 ** digits + first
                  for digits in range(9, 0, -1) for first in (1, 0)]
    tried = [*(each for each in round_ones if each in origins), *origins[::-1][:_MOST_ORIGINS]]
    faults = pd.DataFrame({"moment": _moments(outages), "number": outages["node"].map(
        pd.Series(numbers, series.members))}).dropna()
    faults = faults[faults.duplicated("moment", keep=False)]
    return min(dict.fromkeys(tried), key=lambda origin: len(faults.assign(
        number=(faults["number"] - origin) // size).drop_duplicates())), len(origins) == 1


def _rack_columns(series: Series, nodes: int, size: int) -> int | None:
    """How many leading numbers of a name give its rack, as one does in r012-t07."""
    widths = series.widths
    for columns in range(1, len(widths)):
        inside = math.prod(widths[columns:])
        if inside <= size and (2 * inside > size or math.prod(widths[:columns]) * size <= nodes):
            return columns
    return None


def _by_order(table: Table, names: list[str], outages: pd.DataFrame, nodes: int,
              size: int, per_pod: int | None) -> Numbers:
    if len(names) == nodes:
        return np.asarray(positions_of(names).argsort().argsort() // size)
    all_series, racks, used = series_of(names), np.zeros(len(names), np.int64), 0
    spare = nodes - sum(math.prod(series.widths) for series in all_series)
    for series in all_series:
        columns = _rack_columns(series, nodes, size)
        if not columns and (spare < 0 or len(all_series) > math.ceil(nodes / size) + 1):
            raise LogError(f"--nodes-per-rack: names such as {some(names, 3)} do not number "
                           f"{nodes:,} nodes in a row, so their racks are unknown; {_GIVE_FILE}")
        # A rank counts racks if the names give them, and nodes otherwise.
        inner, in_rack = math.prod(series.widths[1:columns]), 1 if columns else size
        room = series.widths[0] + max(0, spare) * in_rack // (size * inner)
        origin, is_sure = _origin(series, room, max(1, (
            per_pod or 1 if columns else size) // inner), outages)
        if not is_sure and (per_pod or not columns):
            table.notes.append(f"{table.path}: took names like {quoted(names[series.members[0]])} "
                               f"to count from {origin}; if they do not, {_GIVE_FILE}")
        found = [(rank + (series.firsts[0] - origin) * inner) // in_rack
                 for rank in series.ranks(columns)]
        if max(found) > nodes:  # the numbers are labels, too far apart to count racks by
            found = pd.factorize(np.array(found, object), sort=True)[0].tolist()
        racks[series.members] = used + np.array(found)
        used += max(found) + 1
    return racks


def _placed(table: Table, source: str, names: list[str], places: pd.DataFrame) -> pd.DataFrame:
    """The row of `places` for each name, which may have a domain on one side only."""
    def short(each: pd.Series) -> pd.Series:
        return each.str.replace(r"\.[a-z].*", "", regex=True)

    known, wanted = places["node"].str.casefold(), pd.Series(names, dtype=object).str.casefold()
    rows = pd.Series(places.index, known)
    by_host = pd.Series(places.index, short(known))
    found = wanted.map(rows[~rows.index.duplicated()]).fillna(
        short(wanted).map(by_host[~by_host.index.duplicated(keep=False)]))
    if missing := [name for name, is_missing in zip(names, found.isna()) if is_missing]:
        if 2 * len(missing) > len(names) and source != str(table.path):
            raise LogError(f"{source}: has no rack for {some(missing, 3)}; name nodes as the log "
                           f"does, not like {quoted(places['node'].iloc[0])}")
        table.notes.append(f"{source}: has no rack for {counted(len(missing), 'node')}, so each "
                           f"is taken to stand alone: {some(missing, 3)}")
    return places.reindex(found.fillna(-1).astype(int)).reset_index(drop=True)


def _numbered(places: pd.DataFrame) -> pd.DataFrame:
    """Replaces names with numbers. Racks of one name in different pods are different racks."""
    def numbers(labels: pd.Series) -> pd.Series:
        folded = labels.str.casefold()
        names = list(folded.unique())
        return folded.map(pd.Series(positions_of(names).argsort().argsort(), names))

    places = places.assign(rack=numbers(places["rack"]), pod=numbers(places["pod"]))
    return places.assign(rack=places.groupby(["pod", "rack"]).ngroup())


def _own_numbers(numbers: pd.Series, first_free: int) -> Numbers:
    return np.asarray(numbers.fillna(first_free - 1 + numbers.isna().cumsum()), np.int64)


def _size_seen(table: Table, racks: Numbers, count: int, outages: pd.DataFrame, nodes: int) -> int:
    """A log names only the nodes that failed, so it shows a rack's size only if one fails whole."""
    most = int(np.bincount(racks).max())
    at_once = outages["node"].groupby([_moments(outages), outages["node"].map(
        pd.Series(racks))]).nunique().max()
    size = most if at_once == most > 2 else max(most, round(nodes / count))
    if most * count != nodes:
        table.notes.append(f"{table.path}: took a rack to hold {counted(size, 'node')}; if it "
                           "does not, give --nodes-per-rack")
    return size


def _in_log(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The place that most rows give each node."""
    rows = rows[(rows["node"] != "") & (rows["rack"] != "")]
    rows = rows.assign(pod=rows.get("pod", ""))
    if (rows.groupby("node")["pod"].nunique() > rows.groupby("node")["rack"].nunique()).any():
        table.notes.append(f"{table.path}: left out the column {quoted(table.names['pod'])}, "
                           "which changes while a node stays in its rack")
        rows = rows.assign(pod="")
    places = rows.value_counts(["node", "rack", "pod"]).index.to_frame(index=False)
    if moved := list(places["node"][places.duplicated("node")].unique()):
        table.notes.append(f"{table.path}: gives more than one rack for {some(moved, 3)}; "
                           "took the commonest")
    return places.drop_duplicates("node").reset_index(drop=True)


def expand_racks(table: Table, rows: pd.DataFrame, places: pd.DataFrame | None) -> pd.DataFrame:
    """Expands a row that names a rack, in place of a node, into a row for each of its nodes."""
    named = rows["node"].mask(rows["node"] == "", rows.get("rack", ""))
    if places is None:
        table.note(rows.index[named != rows["node"]],
                   f"found {{}} with a rack and no node; to take its nodes out, {_GIVE_FILE}")
        return rows
    nodes = set(places["node"].str.casefold())
    members = {rack: group["node"].tolist()
               for rack, group in places.groupby(places["rack"].str.casefold())
               if rack not in nodes and group["pod"].nunique() == 1}
    if not (is_rack := by_text(named, lambda name: name.casefold() in members)).any():
        return rows
    if sum(len(members[name.casefold()]) for name in named[is_rack]) > MOST_ROWS:
        raise LogError(f"{table.path}: with a row for each node of a rack, it passes the limit of "
                       f"{MOST_ROWS:,} rows; fit a part of the log")
    table.note(rows.index[is_rack], "took {} with a rack for a node as a fault of each node in it")
    return rows.assign(node=[members.get(name.casefold(), node) for name, node
                             in zip(named, rows["node"])]).explode("node")


def map_racks(table: Table, rows: pd.DataFrame, places: pd.DataFrame | None, names: list[str],
              outages: pd.DataFrame, nodes: int, options: RackOptions) -> RackMap | None:
    """Takes the racks from `places`, else from a column of the log, else from the order of
    names."""
    size, pods, per_pod = options.nodes_per_rack, None, options.racks_per_pod
    if (size or 0) > nodes:
        raise LogError(f"--nodes-per-rack: give at most the {nodes:,} of --nodes")
    if not names:
        return None
    if places is None and "rack" in rows:
        places = _in_log(table, rows)
    if places is not None and (options.file or places["rack"].nunique() > 1):
        places = _numbered(places)
        placed = _placed(table, str(options.file or table.path), names, places)
        count = places["rack"].nunique()
        racks = _own_numbers(placed["rack"], count)
        size = size or (_commonest(places["rack"].value_counts()) if options.file
                        else _size_seen(table, racks, count, outages, nodes))
        if (pod_count := places["pod"].nunique()) > 1:
            pods = _own_numbers(placed["pod"], pod_count)
            per_pod = per_pod or (_commonest(places.groupby("pod")["rack"].nunique())
                                  if options.file else math.ceil(nodes / size / pod_count))
        elif per_pod and not options.file and count * size < nodes:
            raise LogError(f"--racks-per-pod: the log names only {counted(count, 'rack')}, so "
                           f"their pods are unknown; {_GIVE_FILE},pod")
    elif size:
        racks = _by_order(table, names, outages, nodes, size, per_pod)
    elif per_pod:
        raise LogError("--racks-per-pod: needs racks; give --nodes-per-rack or --racks too")
    else:
        return None
    return RackMap(racks, size, racks // per_pod if per_pod and pods is None else pods, per_pod)
