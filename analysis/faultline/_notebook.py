"""How results and answers show in a notebook."""

import math
from typing import Iterable, Iterator

import pandas as pd
from markupsafe import Markup

from faultline._markup import element, folded, joined, table
from faultline._text import number
from faultline.answers import Answer
from faultline.result import Result

_STATISTICS = {"mean": "mean", "ci95_low": "95% from", "ci95_high": "to", "p05": "p05",
               "p50": "p50", "p95": "p95"}
_MOST_ROWS = 300


def _cell(parts: Iterable[str]) -> str:
    # Jupyter would typeset what lies between two dollar signs.
    return str(Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(joined(parts)))


def _measures(result: Result, rows: pd.DataFrame) -> Markup:
    def row(name: str, values: Iterable[float]) -> list[str]:
        unit = result.units(name)
        return [name, "" if unit == "1" else unit,
                *("" if math.isnan(value) else number(value) for value in values)]

    shown = rows[list(_STATISTICS)].head(_MOST_ROWS)
    return table(["measure", "unit", *_STATISTICS.values()], map(row, shown.index, shown.values), 2)


def _run(result: Result, text: str) -> Iterator[str]:
    summary = result.summary
    if text:
        yield element("pre", text.removeprefix(f"{result.json['title']}\n\n"))
    else:
        yield element("p", f"{result.json['trajectories']:,} trajectories")
        yield _measures(result, summary[["." not in name for name in summary.index]])
    label = "All" if len(summary) <= _MOST_ROWS else f"The first {_MOST_ROWS} of"
    yield folded(f"{label} {len(summary):,} measures", _measures(result, summary))


def _study(result: Result) -> Iterator[str]:
    for paragraph in result.paragraphs:
        yield element("p", paragraph["text"])
        if rows := paragraph["rows"]:
            yield table(rows[0], rows[1:])


def result_html(result: Result, text: str = "") -> str:
    """`text` is what the command printed, if that is known."""
    return _cell([element("h4", result.title),
                  *(_run(result, text) if result.kind == "run" else _study(result)),
                  *(element("p", f"Warning: {each}") for each in result.json.get("warnings", []))])


def answer_html(answer: Answer) -> str:
    return _cell([element("pre", answer.text)])
