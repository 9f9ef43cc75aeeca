"""Fits the time from a job's failure to its next start, from the output of sacct."""

from pathlib import Path

import numpy as np

from faultline._text import counted
from faultline.fit.durations import Durations, fit_durations
from faultline.fit.formats import read_table
from faultline.fit.messages import LogError
from faultline.fit.table import Header, plain_name
from faultline.fit.times import TimeOptions, Times

_COMMAND = "sacct --duplicates -X -P -S START -o JobID,JobName,State,Start,End"
_FAILED = "NODE_FAIL|FAILED|REQUEUED|PREEMPTED|BOOT_FAIL|OUT_OF_ME"


def _choose_columns(header: Header) -> dict[str, int]:
    names = [plain_name(name).removesuffix("raw") for name in header.names]
    for role in ("jobid", "state", "start", "end"):
        if role not in names:
            raise LogError(f"no column is named {role}; save the output of {_COMMAND}")
    return {role: names.index(role) for role in ("jobid", "jobname", "state", "start", "end")
            if role in names}


def fit_restarts(path: Path, options: TimeOptions) -> tuple[Durations, list[str]]:
    """Returns the restart times and notes. A run's successor has its job id, or else its name."""
    table = read_table(path, _choose_columns)
    runs = table.drop(table.cells, table.cells["jobid"].str.contains(".", regex=False),
                      "of job steps")
    times = Times(table, runs, options)
    runs = runs.assign(start=times.column("start"), end=times.column("end"))
    runs = table.drop(runs, runs["start"].isna(), "of jobs that never started")
    runs = table.drop(runs, runs.duplicated(), "that an earlier row repeats").sort_values("start")
    following = runs.groupby("jobid")["start"].shift(-1)
    if "jobname" in runs:
        following = following.fillna(runs.groupby("jobname")["start"].shift(-1))
    runs = runs.assign(gap=following - runs["end"])
    failed = runs[runs["state"].str.match(_FAILED, case=False).astype(bool)]
    gaps = table.drop(failed, ~(failed["gap"] >= 0), "of failed runs that no other follows")["gap"]
    if gaps.empty:
        raise LogError(f"{path}: no failed run is followed by another of the same job id or name; "
                       f"save the output of {_COMMAND}")
    fitted = fit_durations(gaps.to_numpy(), np.ones(len(gaps)), 1 / 3600)
    return fitted or Durations(None, np.zeros(1)), [
        *table.notes, f"{path}: recovery.restart is from {counted(len(gaps), 'restart')}, and "
                      "includes time in the queue"]
