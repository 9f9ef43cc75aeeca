"""Uses the state of a node, an alert or a ticket to decide what its row means."""

import re

import numpy as np
import pandas as pd

from faultline.fit.columns import SACCTMGR
from faultline.fit.event_words import closes_a_ticket
from faultline.fit.messages import quoted
from faultline.fit.table import Table, by_text, plain_name

_SLURM_FAULT = re.compile(r"(?<![A-Z_])(DOWN|DRAIN|DRNG|FAIL|ERR|INVAL)", re.I)
_SLURM_OFF = re.compile(r"POWER(ED|ING)?_(DOWN|UP|SAVE)|POW_(DN|UP)|FUTURE|FUTR|^[A-Z]{3,9}[~%#!]$",
                        re.I)
_SLURM_WORKING = re.compile(r"(IDLE|ALLOC|ALLOCATED|MIX|MIXED|COMP|PLND|RESV)(\+CLOUD)?[-+]?", re.I)
_STAMP = re.compile(r"\[[^\[\]@]*@[^\[\]]*\]$")  # Slurm's [user@time]
_NO_FAULT = re.compile(r"(closed)?(duplicated?|cancell?ed|invalid|rejected|withdrawn|skipped"
                       r"|wontdo|declined|falsepositive|falsealarm|notabug|notanissue)")
_UP = {"up", "available", "ready", "healthy", "online"}
_DOWN = {"down", "unavailable", "notready", "unhealthy", "offline"}


def _is_slurm(table: Table) -> bool:
    return plain_name(table.names.get("node", "")) == "nodename" and (
        "state" in table.names or plain_name(table.names["start"]) == "timestart")


def _is_switched_off(state: str) -> bool:
    """Whether a Slurm state means powered off, as IDLE~ does. DOWN~ is a fault."""
    state = state.replace(" ", "_")
    return bool(_SLURM_OFF.search(state)) and not _SLURM_FAULT.search(state)


def _without_slurm_noise(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    if (cut := by_text(rows["node"], lambda name: name.endswith("+"))).any():
        raise table.error(rows.index[cut][0], "node", f"{quoted(rows['node'][cut].iloc[0])} was "
                          f"cut short to fit its column; save the output of {SACCTMGR}")
    if table.names["node"] == "NodeName":
        rows = table.drop(rows, rows["node"] == "", "about the cluster, not a node")
    if "state" in rows:
        rows = table.drop(rows, by_text(rows["state"], _SLURM_WORKING.fullmatch),
                          "of nodes in service")
    if "category" in rows:
        rows = rows.assign(category=rows["category"].map(
            {text: _STAMP.sub("", text).rstrip() for text in rows["category"].unique()}))
    return rows


def only_faults(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Drops the rows whose state says that nothing failed."""
    if _is_slurm(table):
        rows = _without_slurm_noise(table, rows)
    if "state" in rows:
        rows = table.drop(rows, by_text(rows["state"], _is_switched_off),
                          "of nodes that were switched off or not yet there")
    for role in ("state", "resolution"):
        if role in rows:
            rows = table.drop(
                rows, by_text(rows[role], lambda text: _NO_FAULT.fullmatch(plain_name(text))),
                "of tickets that were duplicates, cancelled or false alarms")
    return rows


def with_true_ends(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Corrects the ends by the state, and marks as `untimed` the faults closed at no stated
    time."""
    if "state" not in rows:
        return rows.assign(untimed=False)

    def says(words: set[str]) -> pd.Series:
        return by_text(rows["state"], lambda text: plain_name(text) in words)

    lasted = rows["end"] > rows["start"]
    if 4 * (says(_DOWN) & lasted).sum() > says(_UP).sum():  # a row for each period, up or down
        rows = table.drop(rows, says(_UP), "of times when the node was up")
    # Until an alert resolves, its end is only when it would expire.
    is_alert = "endsat" in plain_name(table.names.get("end", ""))
    firing = says({"firing", "alerting", *(("active", "suppressed") if is_alert else ())})
    if "end" in table.names:
        table.note(rows.index[firing & rows["end"].notna()],
                   "ignored the end in {} whose alert was still firing")
        rows = rows.assign(end=rows["end"].mask(firing, np.nan))
    return rows.assign(untimed=rows["end"].isna() & by_text(rows["state"], closes_a_ticket))
