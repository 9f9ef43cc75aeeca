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
_MOST_NAMED = 3
_FURTHER = ("paid_goodput", "interruptions", "sla_credit", "sla_refund")


def _held(study: Result, names: tuple[str, ...]) -> list[str]:
    measures = study.json["measures"]
    return [name for name in names
            if name in measures and (measures[name]["a"] or measures[name]["b"])]


def _changed_keys(study: Result) -> list[list[str]]:
    """Each key that differs, with its values in A and in B. Only the printed page has them."""
    return next((each["rows"][1:] for each in study.paragraphs
                 if each["rows"][:1] == [["key", "A", "B"]]), [])


def _is_b_unfinished(study: Result) -> bool:
    """B's cost is then only a lower bound."""
    return "worth" in study.json and study.json["worth"] is None


def _to_cluster(study: Result) -> str:
    """What the worth to [job] leaves out on a shared cluster."""
    change = study.json["measures"].get("cluster.cost", {}).get("difference")
    if study.json["worth"]["measure"] != "cost" or not change:
        return ""
    effect = effects({"cluster.cost": (change, quantity_of(study, "cluster.cost"))})
    return " That is to the job alone." + (f" {effect}" if is_clear(change) else "")


def _worth(study: Result, subject: str) -> str:
    """`subject` is what the sentence before has called B."""
    if _is_b_unfinished(study):
        return f" {study.paragraphs[0]['text']}"
    if not (worth := study.json.get("worth")):
        return ""
    amount = money(abs(worth["mean"]), study.json.get("currency") or "")
    if is_clear(worth) and worth["mean"] > 0:
        limit = "at least" if worth["at_least"] else "up to"
        said = f" {subject} is worth paying {limit} {amount} for."
    elif worth["at_least"]:
        most = f"at most {amount}" if is_clear(worth) else "not clearly"
        said = (f" {subject} costs {most} more, and may cost less, as work can be left undone "
                "without it.")
    elif is_clear(worth):
        said = f" {subject} costs {amount} more."
    else:
        said = f" {subject} is not clearly cheaper, so its cost gives no reason to pay for it."
    return said + _to_cluster(study)


def brief(study: Result) -> Brief:
    # The cost of an unfinished job is a lower bound, so its change would mislead.
    is_bound = _is_b_unfinished(study) or study.json.get("worth", {}).get("at_least")
    names = [name for name in _held(study, _HEADLINE) if name != "cost" or not is_bound]
    changes = {name: (study.json["measures"][name]["difference"], quantity_of(study, name))
               for name in names[:3]}
    keys = _changed_keys(study)
    is_few = 0 < len(keys) <= _MOST_NAMED
    said = effects(changes) + _worth(study, "This change" if is_few else "B")
    for side, reason in study.json.get("overload", {}).items():
        said += f" {side.upper()} is overloaded: {reason}."
    subject = f"A is {study.json['a']}, and B is {study.json['b']}"
    if is_few:
        subject = "; ".join(step(*each) for each in keys)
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
