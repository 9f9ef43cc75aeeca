"""Finds faults of neighbours that begin at about one time, as when a rack loses its power.

Chance seldom picks neighbours, so these stand out where their times alone would not: when they are
logged over some minutes, in a busy log, or by date.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from faultline.fit.log import FaultLog

_WINDOW = 0.5
_BACKGROUND = 5  # neighbours up to this many windows apart give the background rate of pairs
_FEWEST = 4
_ONE_CAUSE = 1 / 6  # hours between the starts of groups that make one burst
_SIGNIFICANCE = 1e-3


def joined(count: int, firsts: NDArray[np.intp], seconds: NDArray[np.intp]) -> NDArray[np.intp]:
    """Labels the connected components of `count` things that are linked in pairs."""
    links = sparse.coo_matrix((np.ones(len(firsts)), (firsts, seconds)), (count, count))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1], np.intp)


def _pairs(log: FaultLog, faults: pd.DataFrame) -> pd.DataFrame:
    """Pairs each fault with the next in its rack, or with the nearest on the next two nodes."""
    rows = pd.DataFrame({
        "at": np.arange(len(faults)), "start": faults["start"].to_numpy(float),
        "node": faults["node"].to_numpy(),
        "place": (log.racks.rack if log.racks else log.positions)[faults["node"]]})
    rows = rows.sort_values("start", kind="stable")
    if log.racks:
        others = rows.groupby("place")[["at", "start", "node"]].shift(-1).add_suffix("_other")
        pairs = rows.join(others)
    else:
        pairs = pd.concat([pd.merge_asof(
            rows.assign(place=rows["place"] + ahead), rows.assign(start_other=rows["start"]),
            on="start", by="place", direction="nearest", suffixes=("", "_other"))
            for ahead in (1, 2)])
    pairs = pairs[pairs["node"] != pairs["node_other"]].dropna()
    return pairs.assign(apart=(pairs["start_other"] - pairs["start"]).abs()).astype(
        {"at_other": np.intp})


def find_neighbours(log: FaultLog, faults: pd.DataFrame) -> pd.Series:
    """The number of its group for each fault that is in one. `faults` have their `step`."""
    windows = np.maximum(_WINDOW, 1.01 * faults["step"].to_numpy())
    pairs, effects = _pairs(log, faults), pd.factorize(faults["category"].map(log.effects))[0]
    pairs = pairs[effects[pairs["at"]] == effects[pairs["at_other"]]]
    apart = pairs["apart"] / windows[pairs["at"]]
    near = pairs[apart <= 1]
    numbers = pd.Series(joined(len(faults), near["at"].to_numpy(), near["at_other"].to_numpy()),
                        faults.index)
    rows = faults.assign(window=windows, ended=~faults["open"] & (faults["end"] > faults["start"]))
    rows = rows[numbers.map(numbers.value_counts()) >= _FEWEST]
    groups = rows.groupby(numbers).agg(
        size=("node", "nunique"), rows=("node", "size"), first=("start", "min"),
        last=("start", "max"), window=("window", "min"), ended=("ended", "mean"))
    reach = log.racks.nodes_per_rack if log.racks else 4
    # The racks of a pod that fails are no background to one another, unless only dates are known.
    dense = (groups["size"] >= max(reach / 2, 2 * _FEWEST)) & (groups["window"] < 2)
    starts = np.sort(faults["start"][~numbers.isin(groups.index[dense])])
    others = (np.searchsorted(starts, groups["last"] + groups["window"], side="right")
              - np.searchsorted(starts, groups["first"] - groups["window"])
              - groups["rows"] * ~dense)
    # This is how many others a fault joins by chance, which is more in a bad hour, or if names
    # follow the order of faults.
    usual = np.maximum((others + 1) * reach / log.nodes,
                       2 * apart.between(1, 1 + _BACKGROUND, "right").sum() / _BACKGROUND
                       / len(faults))
    # Nodes of a test that never come back may well be numbered in the order in which they failed.
    found = groups[
        (groups["size"] >= _FEWEST) & (groups["last"] - groups["first"] <= 2 * groups["window"])
        & (usual.clip(upper=1) ** (groups["size"] - 1) < _SIGNIFICANCE / len(faults))
        & (groups["ended"] > 0.5)].sort_values("first")
    bursts = (~(found["first"].diff() <= _ONE_CAUSE) | (found["window"] > 2)).cumsum()
    return numbers[numbers.isin(found.index)].map(bursts)
