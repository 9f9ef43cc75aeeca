"""The JSON of `faultline diagnose`, its delay matrix as a heat map, and a page about it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from faultline import tables
from faultline._drawing import new_axes, say_empty
from faultline._markup import bullets, downloads, element, folded, image, page, table
from faultline.result import ResultError

__all__ = ["Diagnosis", "Finding", "heat_map", "html", "is_json", "read"]

_MOST_CELLS = 128  # along one side of a heat map
_MOST_NEAR = 32  # ranks in a close view


@dataclass(frozen=True)
class Finding:
    summary: str
    evidence: list[str]
    ranks: list[int]


@dataclass(frozen=True)
class Diagnosis:
    name: str
    verdict: str
    findings: list[Finding]
    notes: list[str]
    delays: pd.DataFrame  # source, destination, ratio
    drain: tuple[str, ...] = ()
    advice: str = ""


def is_json(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(re.match(rb"\W*\{", file.read(64)))
    except OSError:
        return False


def _finding(entry: Any) -> Finding:
    ranks = entry["suspect"]["ranks"] if entry["suspect"] else []
    return Finding(str(entry["summary"]), [str(line) for line in entry["evidence"]],
                   [int(rank) for rank in ranks])


def read(path: Path) -> Diagnosis:
    """Raises ResultError if the file is damaged, foreign or too new."""
    remedy = "write one with faultline diagnose TELEMETRY -o diagnosis.json"
    try:
        document = json.loads(path.read_bytes())
        if document.get("format") != "faultline-diagnosis":
            raise KeyError("format")
        version = int(document["format_version"])
        if version == 1:
            columns = {"source": "int64", "destination": "int64", "ratio": "float64"}
            delays = pd.DataFrame(document["delay_matrix"])[list(columns)].astype(columns)
            return Diagnosis(path.name, str(document["verdict"]),
                             [_finding(entry) for entry in document["findings"]],
                             [str(note) for note in document["notes"]], delays.dropna(),
                             tuple(str(node) for node in document.get("drain", [])),
                             str(document.get("advice", "")))
    except json.JSONDecodeError as error:
        raise ResultError(f"{path}:{error.lineno}: the JSON is broken; {remedy}") from error
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ResultError(f"{path}: not a Faultline result or diagnosis; {remedy}") from error
    raise ResultError(f"{path}: its format is version {version}; upgrade Faultline")


def heat_map(delays: pd.DataFrame, only: Sequence[int] | None = None) -> Figure:
    """The delay matrix, of all ranks or only some. Where cells share a pixel, the slowest shows."""
    figure, axes = new_axes(6.5)
    if only is not None:
        delays = delays[delays["source"].isin(only) & delays["destination"].isin(only)]
    if delays.empty:
        return say_empty(figure, axes, "The telemetry has no transfer times to compare.")
    ranks = np.unique(delays[["source", "destination"]])
    per_cell = -(-len(ranks) // _MOST_CELLS)
    labels = ranks[::per_cell]
    rows, columns = (np.searchsorted(ranks, delays[end]) // per_cell
                     for end in ("source", "destination"))
    grid = np.full((len(labels), len(labels)), np.nan)
    np.fmax.at(grid, (rows, columns), delays["ratio"].to_numpy())

    # The scale does not shrink to fit, or a healthy job's jitter would look like a fault.
    drawn = axes.imshow(grid, cmap=colormaps["viridis_r"], vmin=0.95,
                        vmax=max(1.25, delays["ratio"].max()), interpolation="none")
    figure.colorbar(drawn, ax=axes, shrink=0.8, label="time against like connections")
    ticks = range(0, len(labels), 1 if len(labels) <= _MOST_NEAR else -(-len(labels) // 16))
    axes.set_xticks(ticks, [str(labels[tick]) for tick in ticks], rotation=90)
    axes.set_yticks(ticks, [str(labels[tick]) for tick in ticks])
    blocks = f", in blocks of {per_cell}" if per_cell > 1 else ""
    axes.set(xlabel=f"destination rank{blocks}", ylabel=f"source rank{blocks}")
    axes.grid(False)
    return figure


def _near_suspects(found: Diagnosis) -> list[int]:
    """The suspects, then their peers with the slowest first, and then the peers of those."""
    near = [rank for finding in found.findings for rank in finding.ranks]
    delays = found.delays.sort_values("ratio", ascending=False)[["source", "destination"]]
    for _ in range(2):
        near += delays[delays.isin(near).any(axis=1)].to_numpy().ravel().tolist()
    return list(dict.fromkeys(near))[:_MOST_NEAR]


def _answer(found: Diagnosis) -> Iterator[str]:
    if not found.findings:
        yield element("p", found.verdict.replace("_", " ").capitalize(), "answer")
    for finding in found.findings:
        yield element("p", finding.summary, "answer")
        yield bullets(finding.evidence)
    if found.advice:
        yield element("p", found.advice, "answer")
    for note in found.notes:
        yield element("p", f"Note: {note}.", "note")


def _matrix(found: Diagnosis) -> Iterator[str]:
    yield element("h2", "Delay matrix")
    yield element("p", "Each connection's time per byte, against that of like connections. One "
                  "dark cell is a slow connection, a dark row a sender, and a dark column a "
                  "receiver. White cells carried no traffic.", "note")
    yield image(heat_map(found.delays), "The delay matrix, by source and destination")
    if found.delays.empty:
        return
    near = _near_suspects(found)
    if near and found.delays["source"].nunique() > _MOST_NEAR:
        yield element("h2", "Around the suspects")
        yield image(heat_map(found.delays, near), "The delay matrix around the suspects")
    rows = ([str(source), str(destination), f"{ratio:.2f}"] for source, destination, ratio
            in found.delays.nlargest(20, "ratio").itertuples(index=False))
    yield folded("The slowest connections", table(list(found.delays), rows, 0))
    yield downloads({"delays.csv": tables.csv_text(found.delays)})


def html(found: Diagnosis) -> str:
    """The page, which needs no network and runs no script."""
    title = f"Diagnosis: {found.name}"
    return page(title, [*_answer(found), *_matrix(found)])
