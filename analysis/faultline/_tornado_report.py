"""The report of a ranking with faultline tornado."""

import math
from typing import Any, Iterator, NamedTuple

from faultline import _scenario, _words, study_plots
from faultline._brief import Brief, Card, Topic, effects, step
from faultline._markup import element, long_table, section
from faultline._quantity import Quantity, headline, is_clear, quantity_of
from faultline._text import listed
from faultline.result import Result


class _Variant(NamedTuple):
    key: str
    value: str
    changes: Any  # the JSON of each measure's change
    gain: float   # in the measure of the ranking; minus infinity if it has no value

    @property
    def is_at_best(self) -> bool:
        """It has no steady state and starts new, so it looks better than it is."""
        return bool(self.changes.get("bound") == "at best")


def _measures(study: Result) -> dict[str, Quantity]:
    """The measure of the ranking comes first."""
    return {name: quantity_of(study, name)
            for name in [study.json["by"], *headline(study)]}


def _swings(study: Result) -> list[tuple[_Variant, _Variant]]:
    """The better and the worse variant of each parameter, the greatest gain first."""
    by = study.json["by"]
    # Release 0.3 does not say, and ranked only by measures of which more is better.
    sign = 1 if study.json.get("better", "more") == "more" else -1
    swings = []
    for each, values in zip(study.json["ranking"], study.data["value"].values):
        lower, higher = (_Variant(each["parameter"], value, side,
                                  sign * side[by]["mean"] if side[by] else -math.inf)
                         for value, side in zip(values, (each["lower"], each["higher"])))
        better = each.get("better_side", "higher" if higher.gain > lower.gain else "lower")
        swings.append((higher, lower) if better == "higher" else (lower, higher))
    return swings


def _said(study: Result, variant: _Variant) -> tuple[str, str]:
    before = _scenario.value(study.scenario, variant.key)
    changes = {name: (variant.changes.get(name), quantity)
               for name, quantity in list(_measures(study).items())[:3]}
    overloaded = " The cluster is then overloaded." if variant.changes.get("overload") else ""
    text = effects(changes)
    if variant.is_at_best:
        text = f"Repairs never catch up. At best: {text[0].lower()}{text[1:]}"
    return (step(variant.key, None if before is None else _words.stated(before), variant.value),
            text + overloaded)


def brief(study: Result) -> Brief:
    by, swings = study.json["by"], _swings(study)
    gains = [each for each, _ in swings
             if each.gain > 0 and is_clear(each.changes[by]) and not each.is_at_best]
    losses = sorted((each for _, each in swings
                     if each.is_at_best or (each.gain < 0 and is_clear(each.changes[by]))),
                    key=lambda each: (not each.is_at_best, each.gain))
    answer = f"No one change clearly improves the {_words.measure(by)}."
    if gains:
        answer = (f"To improve the {_words.measure(by)}, change the {_words.key(gains[0].key)} "
                  f"first. It gains {quantity_of(study, by).size(gains[0].gain)}.")
    factor = f"a factor of {study.json['factor']:g}"
    return Brief(answer, study.scenario, cards={
        Topic.CHANGES: Card([_said(study, each) for each in gains[:3]],
                            f"Each input alone, made better by {factor}."),
        Topic.DEPENDS: Card([_said(study, each) for each in losses[:3]],
                            f"Each input alone, made worse by {factor}.")})


def _ranking(study: Result) -> Iterator[str]:
    by, kinds = study.json["by"], _measures(study)

    def value(variant: _Variant) -> str:
        remark = "overloaded" if variant.changes.get("overload") else variant.changes.get("bound")
        return variant.value + (f" ({remark})" if remark else "")

    rows = [[_words.key(better.key), better.key, value(better),
             *(kind.estimate(better.changes.get(name), True) for name, kind in kinds.items()),
             value(worse), kinds[by].estimate(worse.changes[by], True)]
            for better, worse in _swings(study)]
    now = [f"the {_words.measure(name)} is {kind.value(found['mean'])}"
           for name, kind in kinds.items() if (found := study.json["base"].get(name))]
    yield element("h2", "The ranking")
    yield element("p", "Each figure is a change, with the margin of its 95% interval." +
                  (f" Now {listed(now)}." if now else ""), "note")
    yield long_table(["", "key", "better at", *map(_words.measure, kinds), "worse at",
                      _words.measure(by)], rows, 2)


def body(study: Result) -> Iterator[str]:
    for name in _measures(study):
        yield section(f"What moves the {_words.measure(name)}", "",
                      study_plots.tornado(study, name))
    yield from _ranking(study)
