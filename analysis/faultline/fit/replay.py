"""Writes the tables of a scenario that replays a log."""

import math

import numpy as np
import pandas as pd

from faultline.fit.burst_modes import Bursts, fit_bursts, rack_tables
from faultline.fit.keys import effect_keys
from faultline.fit.log import FaultLog
from faultline.fit.node_order import Numbers
from faultline.fit.spreading import spread_out
from faultline.fit.toml import Tables, duration


def _slots(items: Numbers, groups: Numbers, size: int) -> Numbers:
    """Random places for `items` in groups of `size`, in order. Any that do not fit run over."""
    random, slots = np.random.default_rng(1), np.zeros(len(items), np.int64)
    for members in pd.Series(items).groupby(groups).indices.values():
        distinct, at = np.unique(items[members], return_inverse=True)
        slots[members] = np.sort(random.permutation(max(size, len(distinct)))[:len(distinct)])[at]
    return slots


def _nearest_free_places(wanted: Numbers, nodes: int) -> Numbers:
    """The places nearest to those wanted that keep their order and hold one node each."""
    order, ranks = np.argsort(wanted, kind="stable"), np.arange(len(wanted))
    places = np.empty_like(wanted)
    places[order] = ranks + np.maximum.accumulate(wanted[order] - ranks).clip(
        0, nodes - len(wanted))
    return places


def _places(log: FaultLog, bursts: Bursts) -> Numbers | None:
    """The named nodes' places in the cluster, or None if neighbours do not matter."""
    everywhere = np.zeros(len(log.node_names), np.int64)
    if racks := log.racks:
        size, count = racks.nodes_per_rack, math.ceil(log.nodes / racks.nodes_per_rack)
        pods, per_pod = ((racks.pod, racks.racks_per_pod) if racks.pod is not None
                         and racks.racks_per_pod else (everywhere, count))
        rack = (_slots(pods, everywhere, count // per_pod) * per_pod
                + _slots(racks.rack, pods, per_pod))
        return _nearest_free_places(rack * size + _slots(log.positions, racks.rack, size),
                                    log.nodes)
    rows = [row for mode in bursts.modes if "adjacent" in mode.more_keys for row in mode.rows]
    if not rows:
        return None
    order, places = np.argsort(log.positions), everywhere.copy()
    gaps = np.diff(log.positions[order], prepend=log.positions.min())
    places[order] = np.cumsum(np.where(gaps > log.nodes, 1, gaps))  # names of another stem
    places = _nearest_free_places(places, log.nodes)
    # The commonest burst may be a rack, so it is put where a scenario would have one.
    each = pd.Series(places[log.faults["node"][rows]], rows).groupby(bursts.numbers[rows])
    size = each.size().mode().max()
    return np.asarray((places - (each.min()[each.size() == size] % size).mode().min()) % log.nodes)


def replay_tables(log: FaultLog, warmup: float) -> Tables:
    logged, log = log, spread_out(log)
    places = _places(log, fit_bursts(logged, log, plain=False))
    tables: Tables = {("run",): {"warmup": duration(warmup)}, **rack_tables(log),
                      ("replay",): {"nodes": log.nodes, "span": f"{log.span:.4f} h"}}
    if places is not None:
        tables["replay",]["neighbours"] = True
    for category, rows in log.faults.sort_values("start").groupby("category"):
        # The span wraps around, so a fault at its very end would be one at its start.
        starts = np.minimum(rows["start"], log.span - 2e-4).round(4)
        nodes = rows["node"] if places is None else places[rows["node"]]
        columns = (starts, nodes, (rows["end"] - rows["start"]).round(4))
        tables["failure", category] = {"unit": "node", **effect_keys(log.effects[category]),
                                       "log": [list(row) for row in zip(*columns)]}
    return tables
