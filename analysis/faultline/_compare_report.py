"""The report of a comparison of two scenarios."""

from typing import Iterator

from faultline import _words, study_plots
from faultline._brief import Brief, Card, Topic, effects, step
from faultline._markup import element, folded, section, table
from faultline._quantity import is_clear, quantity_of
from faultline._text import money
from faultline.result import Result

_HEADLINE = ("service_reliability", "completion_time", "cost", "goodput", "sla_breach",
             "cluster.requests.service_reliability", "cluster.jobs.queue_time",
             "cluster.jobs.goodput", "cluster.utilisation", "cluster.cost")
_FURTHER = ("paid_goodput", "interruptions", "sla_credit", "sla_refund")


def _held(study: Result, names: tuple[str, ...]) -> list[str]:
    measures = study.json["measures"]
    return [name for name in names
            if name in measures and (measures[name]["a"] or measures[name]["b"])]


def _changed_keys(study: Result) -> list[list[str]]:
    """Each key that differs, with its values in A and in B. Only the printed page has them."""
    return next((each["rows"][1:] for each in study.paragraphs
                 if each["rows"][:1] == [["key", "A", "B"]]), [])


def _worth(study: Result) -> str:
    if not (worth := study.json.get("worth")):
        return ""
    amount = money(abs(worth["mean"]), study.json.get("currency") or "")
    if not is_clear(worth):
        return " B is not clearly cheaper, so its cost gives no reason to pay for it."
    if worth["mean"] < 0:
        return f" B costs {amount} more."
    return f" B is worth paying {'at least' if worth['at_least'] else 'up to'} {amount} for."


def brief(study: Result) -> Brief:
    changes = {name: (study.json["measures"][name]["difference"], quantity_of(study, name))
               for name in _held(study, _HEADLINE)[:3]}
    said = effects(changes) + _worth(study)
    for side, reason in study.json.get("overload", {}).items():
        said += f" {side.upper()} is overloaded: {reason}."
    subject = f"A is {study.json['a']}, and B is {study.json['b']}"
    if len(keys := _changed_keys(study)) == 1:
        subject = step(*keys[0])
    return Brief(f"{subject}. {said}", study.scenario,
                 cards={Topic.WORTH: Card([(subject, said)])})


def body(study: Result) -> Iterator[str]:
    rows = []
    for name in _held(study, _HEADLINE + _FURTHER):
        found, quantity = study.json["measures"][name], quantity_of(study, name)
        rows.append([_words.measure(name),
                     *(quantity.value(found[side] and found[side]["mean"]) for side in "ab"),
                     quantity.estimate(found["difference"], is_change=True)])
    yield table(["", "A", "B", "B less A"], rows)
    yield element("p", f"Means over the same {study.json['trajectories']:,} trajectories, with the "
                  "margins of paired 95% intervals.", "note")
    if keys := _changed_keys(study):
        yield table(["key", "A", "B"], keys)
    yield section("The change from A to B", "", study_plots.differences(study))
    yield folded("Scenario B", element("pre", study.data["scenario"].values[1]))
