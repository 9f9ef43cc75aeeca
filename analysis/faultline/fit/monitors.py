"""Finds the faults in what Kubernetes, Prometheus and the kernel write."""

import re
from pathlib import Path
from typing import Any, Sequence

import numpy as np
import pandas as pd

from faultline._text import counted
from faultline.fit.messages import LogError
from faultline.fit.table import Table, check_size

Record = dict[str, Any]
Faults = tuple[Sequence[int], list[Record], list[str]]  # each record's number, the records, notes

# These match an Xid as syslog and journalctl write it, and as dmesg -T does under clush or pdsh.
_XID_LINES = [re.compile(before + r"NVRM: (?P<category>S?Xid) \([^)]{0,40}\): (?P<code>\d+)")
              for before in (r"(?P<start>[\w :.+-]{8,40}) (?P<node>[\w.-]{1,99}) kernel: .{0,40}?",
                             r"(?P<node>[\w.-]{1,99}): \[?(?P<start>[\w :.,+-]{8,40})\]? ")]


def _part(record: Record, *keys: str) -> Record:
    return next((record[key] for key in keys if isinstance(record.get(key), dict)), {})


def _first(record: Record, *keys: str) -> str:
    return next((record[key] for key in keys if record.get(key) and isinstance(record[key], str)),
                "")


def _kubernetes(path: Path, events: list[Record]) -> Faults:
    """An event that recurs is one record, with only its first and its last time."""
    numbers, rows, folded = [], [], 0
    for number, event in enumerate(events, 1):
        event = _part(event, "object") or event  # as kubectl --output-watch-events wraps it
        about, series = _part(event, "involvedObject", "regarding"), _part(event, "series")
        if about.get("kind", "Node") != "Node" or not about:
            continue
        times = [_first(event, "firstTimestamp", "deprecatedFirstTimestamp", "eventTime"),
                 _first(series, "lastObservedTime")
                 or _first(event, "lastTimestamp", "deprecatedLastTimestamp")]
        count = _first(series, "count") or _first(event, "count", "deprecatedCount")
        folded += event.get("reason") == "NodeNotReady" and count not in ("", "0", "1", "2")
        for time in dict.fromkeys(filter(None, times)) or [
                _first(_part(event, "metadata"), "creationTimestamp")]:
            numbers.append(number)
            rows.append({**event, "node": about.get("name"), "start": time,
                         "event": event.get("reason"), "category": event.get("reason")})
    if not rows:
        raise LogError(f"{path}: no event is about a node; save the output of kubectl get events "
                       "-A --field-selector involvedObject.kind=Node -o json")
    others = len(events) - len(set(numbers))
    return numbers, rows, [note for note, count_of in (
        (f"dropped {counted(others, 'event')} about other things than nodes", others),
        (f"in {counted(folded, 'record')} a node failed three times or more, and only the first "
         "and the last have a time; export more often, or with --watch", folded)) if count_of]


def _prometheus(path: Path, series: list[Record]) -> Faults:
    """A range query of ALERTS has a sample at each step for as long as an alert fires."""
    try:
        firing = {number: (each["metric"], np.sort([float(time) for time, _ in each["values"]]))
                  for number, each in enumerate(series, 1)
                  if each["metric"].get("alertstate") != "pending" and each["values"]}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise LogError(f"{path}: not all series have a metric and pairs of a time and a value; "
                       "save the answer to a range query of ALERTS as it is") from error
    gaps = np.concatenate([[], *(np.diff(times) for _, times in firing.values())])
    if not (gaps > 0).any():
        raise LogError(f"{path}: no alert fires for two samples; query ALERTS with a finer step")
    step, latest = gaps[gaps > 0].min(), max(times[-1] for _, times in firing.values())
    numbers, rows = [], []
    for number, (labels, times) in firing.items():
        for run in np.split(times, np.flatnonzero(np.diff(times) > 1.5 * step) + 1):
            numbers.append(number)
            rows.append({**labels, "alertstate": None, "start": f"{run[0]:.3f}",
                         "end": f"{run[-1] + step:.3f}" if run[-1] < latest else ""})
    return numbers, rows, []


def as_faults(path: Path, records: list[Record]) -> Faults:
    """Converts the records of Kubernetes or Prometheus to faults, and leaves others as they are."""
    first = records[0] if records else {}
    if _part(_part(first, "object") or first, "involvedObject", "regarding"):
        return _kubernetes(path, records)
    if "alertname" in _part(first, "metric") and "values" in first:
        return _prometheus(path, records)
    return range(1, len(records) + 1), records, []


def read_kernel_log(path: Path, text: str) -> Table | None:
    """The lines in which NVIDIA's driver reports an Xid, if there are any."""
    rows = [(number, found["node"], found["start"], f"{found['category']} {found['code']}")
            for number, line in enumerate(text.split("\n"), 1) if "Xid" in line
            and (found := _XID_LINES[0].match(line) or _XID_LINES[1].match(line))]
    check_size(path, len(rows))
    cells = pd.DataFrame(rows, columns=["line", "node", "start", "category"]).set_index("line")
    names = {"node": "host", "start": "time", "category": "Xid"}
    return Table(path, cells, names) if rows else None
