"""One self-contained HTML page about one or more results, of any commands."""

from collections import Counter
from typing import Iterator

import pandas as pd

from faultline import _basis, _run_findings, _run_report, _scenario, _study_report, sla, tables
from faultline._brief import Brief, Card, Topic
from faultline._markup import cards, downloads, element, folded, page, tiles
from faultline._text import Results, as_list, labels_of, with_owners
from faultline.result import Result

__all__ = ["html", "all_tables"]

# The first of these that a page has gives its answer. A card comes from the first that has one.
_PRECEDENCE = ["plan", "optimize", "run", "predict", "compare", "tornado", "sweep"]

_Part = list[Result]  # one study, or all runs


def _parts(results: list[Result]) -> list[_Part]:
    runs = [result for result in results if result.kind == "run"]
    parts = [[result] for result in results if result.kind != "run"] + ([runs] if runs else [])
    order = {kind: place for place, kind in enumerate(_PRECEDENCE)}
    return sorted(parts, key=lambda part: (not part[0].json["complete"],
                                           order.get(part[0].kind, len(order))))


def all_tables(results: Results) -> dict[str, pd.DataFrame]:
    """The tables that the report offers as CSV, by file name. A repeated name is numbered."""
    found = {}
    seen: Counter[str] = Counter()
    for part in _parts(as_list(results)):
        is_runs = part[0].kind == "run"
        own = _run_report.all_tables(part) if is_runs else _study_report.all_tables(part[0])
        for name, frame in own.items():
            seen[name] += 1
            found[name.replace(".", f"-{seen[name]}.") if seen[name] > 1 else name] = frame
    return found


def _brief(part: _Part) -> Brief:
    if part[0].kind != "run":
        return _study_report.brief(part[0])
    if len(part) == 1:
        return _run_findings.brief(part[0])
    return Brief(_run_findings.ranking(part, labels_of(part)), part[0].scenario)


def _file_names(part: _Part) -> str:
    return ", ".join(result.path.name for result in part)


def _cards(parts: list[_Part], briefs: list[Brief]) -> dict[str, Card]:
    """A card from another result says so, as it may be about another scenario than the answer."""
    found = {}
    for topic in Topic:
        for part, brief in zip(parts, briefs):
            if (card := brief.cards.get(topic)) and card.items and not (
                    topic is Topic.WORTH and brief is briefs[0]):  # it is the answer itself
                if brief is not briefs[0]:
                    same = _scenario.are_alike(brief.scenario, briefs[0].scenario)
                    source = f"From {_file_names(part)}{'' if same else ', of another scenario'}."
                    card = card._replace(note=f"{card.note} {source}".strip())
                found[topic.value] = card
                break
    return found


def _warnings(part: _Part) -> Iterator[str]:
    for owner, result in with_owners(part):
        for warning in result.json["warnings"]:
            yield element("p", f"Warning: {owner}{warning}.", "warning")


def _opening(brief: Brief) -> Iterator[str]:
    if brief.answer:
        yield element("p", brief.answer, "answer short" if brief.falls_short else "answer")
    if brief.tiles:
        yield tiles(brief.tiles)


def _body(parts: list[_Part]) -> Iterator[str]:
    briefs = [_brief(part) for part in parts]
    has_sweep = any(sla.shows_spare_capacity(part[0]) for part in parts)
    for part, brief in zip(parts, briefs):
        if brief is briefs[0]:
            yield from _opening(brief)
            if shown := _cards(parts, briefs):
                yield cards(shown)
        else:
            yield element("p", f"faultline {part[0].kind}: {_file_names(part)}", "part")
            yield from _opening(brief)
        yield from _warnings(part)
        yield from (_run_report.body(part, has_sweep) if part[0].kind == "run"
                    else _study_report.body(part[0]))
        if brief is briefs[0] and len(part) == 1:
            yield from _basis.section(brief.scenario)


def _sources(results: list[Result]) -> Iterator[str]:
    yield element("h2", "Scenario")
    for label, result in zip(labels_of(results), results):
        yield folded(label, element("pre", result.scenario))
        yield element("p", f"{result.path.name}: seed {result.json['seed']}, "
                      f"Faultline {result.attrs['program_version']}", "note")
    yield element("h2", "Data")
    yield downloads({name: tables.csv_text(frame) for name, frame in all_tables(results).items()})


def html(results: Results) -> str:
    """The page, which needs no network and runs no script."""
    each = as_list(results)
    parts = _parts(each)
    title = parts[0][0].title if len(parts[0]) == 1 else f"{len(parts[0])} results compared"
    return page(title, [*_body(parts), *_sources(each)])
