"""The report of a sweep."""

from typing import Any, Iterator

from faultline import _words, sla, study_plots
from faultline._brief import Brief
from faultline._markup import element, long_table, section
from faultline._quantity import headline, quantity_of
from faultline._text import counted
from faultline.result import Result

_PROMISES = ("service_reliability", "sla_breach", "cluster.requests.service_reliability")
_MOST_ROWS = 500


def _measures(study: Result) -> list[str]:
    """The measures that the JSON has of some point."""
    return list(dict.fromkeys(name for point in study.json["points"]
                              for name, found in point.items()
                              if name != "settings" and isinstance(found, dict)))


def _remark(point: Any) -> str:
    return str(point.get("reason") or ("overloaded" if point.get("overload") else ""))


def brief(study: Result) -> Brief:
    points = study.json["points"]
    text = f"The sweep has {counted(len(points), 'point')}"
    text += "." if study.json["complete"] else ", and is not complete."
    for name in sorted(_measures(study), key=lambda name: name not in _PROMISES)[:1]:
        valued = sorted((point for point in points if point.get(name)),
                        key=lambda point: float(point[name]["mean"]))
        show = quantity_of(study, name).value
        low, high = (f"{show(point[name]['mean'])}, with {_words.settings(point['settings'])}"
                     for point in (valued[0], valued[-1]))
        text += f" The {_words.measure(name)} goes from {low}, to {high}."
    return Brief(text, study.scenario)


def _points(study: Result) -> Iterator[str]:
    points = study.json["points"][:_MOST_ROWS]
    kinds = {name: quantity_of(study, name) for name in _measures(study)}
    keys = list(points[0]["settings"])
    remarks = any(map(_remark, points))
    rows = [[*(_words.stated(point["settings"].get(key, "")) for key in keys),
             *([_remark(point)] if remarks else []),
             *(kind.estimate(point.get(name)) for name, kind in kinds.items())] for point in points]
    texts = [*map(_words.key, keys), *([""] if remarks else [])]
    yield long_table([*texts, *map(_words.measure, kinds)], rows, len(texts))
    note = "Means, with the margins of their 95% intervals."
    if len(study.json["points"]) > _MOST_ROWS:
        note += f" These are the first {_MOST_ROWS} points, and sweep.csv has all."
    yield element("p", note, "note")


def body(study: Result) -> Iterator[str]:
    yield from _points(study)
    yield (against_spares := sla.study_section(study))
    for name in headline(study):
        if name != "sla_breach" or not against_spares:
            yield section(f"{_words.capitalised(_words.measure(name))} over the grid", "",
                          study_plots.sweep(study, name))
