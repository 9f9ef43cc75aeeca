"""A log's replay, as tables of a scenario."""

import numpy as np

from faultline.fit.keys import effect_keys
from faultline.fit.log import FaultLog
from faultline.fit.spreading import spread_out
from faultline.fit.toml import Tables, duration


def replay_tables(log: FaultLog, warmup: float) -> Tables:
    log = spread_out(log)
    tables: Tables = {("run",): {"warmup": duration(warmup)},
                      ("replay",): {"nodes": log.nodes, "span": f"{log.span:.4f} h"}}
    for category, rows in log.faults.sort_values("start").groupby("category"):
        # The span wraps around, so a fault at its very end would be one at its start.
        starts = np.minimum(rows["start"], log.span - 2e-4).round(4)
        columns = (starts, rows["node"], (rows["end"] - rows["start"]).round(4))
        tables["failure", category] = {"unit": "node", **effect_keys(log.effects[category]),
                                       "log": [list(row) for row in zip(*columns)]}
    return tables
