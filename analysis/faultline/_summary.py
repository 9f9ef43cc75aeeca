"""The table of a run's measures, from its JSON, so that a run that has no file has one too."""

from typing import Any, Iterator, Mapping

import numpy as np
import pandas as pd

_STATISTICS = ["mean", "stderr", "ci95_low", "ci95_high", "sd", "min", "max",
               "p01", "p05", "p10", "p50", "p90", "p95", "p99"]


def _measures(group: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """A measure with no values is null. A group may have a member called "count", but that member
    is not a number."""
    for name, value in group.items():
        if value is None:
            yield prefix + name, {}
        elif isinstance(value, dict) and isinstance(value.get("count"), int):
            low, high = value["ci95"] or (None, None)
            yield prefix + name, value | {"ci95_low": low, "ci95_high": high}
        elif isinstance(value, dict):
            yield from _measures(value, f"{prefix}{name}.")


def summary_frame(summary: Mapping[str, Any]) -> pd.DataFrame:
    measures = dict(_measures(summary))
    values = np.array([[*map(each.get, _STATISTICS)] for each in measures.values()], dtype=float)
    return pd.DataFrame(values.reshape(-1, len(_STATISTICS)), columns=_STATISTICS,
                        index=pd.Index(measures, name="measure", dtype=object))
