"""The first screen of a page: the answer, a few large figures, and cards that explain it."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Mapping, NamedTuple, Sequence

from faultline import _words
from faultline._quantity import Quantity, is_clear
from faultline._text import date, duration, level, listed

CONFIDENCE = 0.95
OVER_FIFTHS = "Means over the lowest and the highest fifth of an uncertain input's values."


class Tile(NamedTuple):
    label: str
    value: str
    note: str = ""


class Topic(Enum):
    """The heading of a card. Cards are shown in this order."""

    CHOSEN = "What was chosen"
    WORTH = "What the change is worth"
    CHANGES = "The changes that buy the most"
    DEPENDS = "What the answer most depends on"


class Card(NamedTuple):
    items: list[tuple[str, str]]  # each has a subject, and what there is to say of it
    note: str = ""


@dataclass
class Brief:
    """What one result has to say, about the scenario in `scenario`."""

    answer: str
    scenario: str
    tiles: list[Tile] = field(default_factory=list)
    cards: dict[Topic, Card] = field(default_factory=dict)
    falls_short: bool = False


def finish_tile(confidence: float, hours: float | None, day: str | None = None) -> Tile:
    """When the job is done with that confidence. `day` is an ISO date."""
    sure = f"with a chance of {level(confidence)}"
    if hours is None:
        return Tile("Done by", "no date", f"none holds {sure}")
    if day:
        return Tile("Done by", date(day), f"{sure}; {duration(hours, 3)} from the start")
    return Tile("Done within", duration(hours), sure)


def promised_tile(summary: Any) -> Tile | None:
    """When the job is done with the usual confidence, if the JSON has dates."""
    for each in summary.get("dates", ()):
        if each["confidence"] == CONFIDENCE:
            return finish_tile(CONFIDENCE, each["time"], each["date"])
    return None


def cost_tile(cost: Any, quantity: Quantity, all_finish: bool, label: str = "Cost") -> Tile:
    """A trajectory that was cut off at the horizon would have cost more."""
    if not all_finish:
        return Tile(label, f"at least {quantity.value(cost['mean'])}", "the job may never finish")
    note = "on average"
    if cost.get("p95") is not None and quantity.value(cost["p95"]) != quantity.value(cost["mean"]):
        note += f"; 95% of runs are under {quantity.value(cost['p95'])}"
    return Tile(label, quantity.value(cost["mean"]), note)


def estimate_tile(label: str, found: Any, quantity: Quantity) -> Tile:
    ends = [quantity.value(end) for end in found["ci95"] or () if end is not None]
    note = "95% interval {} to {}".format(*ends) if len(set(ends)) == 2 else ""
    return Tile(label, quantity.value(found["mean"]), note)


def step(key: str, before: str | None, after: str) -> str:
    """A change of one key, as in "Time to restart: 10 min → 5 min"."""
    # A distribution is scaled as a whole, and its new value is then a factor such as "x 0.5".
    if after.startswith("x "):
        return f"{_words.capitalised(_words.key(key))} ×\u00a0{after[2:]}"
    return f"{_words.capitalised(_words.key(key))}{f': {before}' if before else ''} → {after}"


def effects(changes: Mapping[str, tuple[Any, Quantity]]) -> str:
    """The changes of measures that are not just sampling error, as in "Cost falls by 3 million"."""
    said = [f"{_words.measure(name)} {'rises' if change['mean'] > 0 else 'falls'} by "
            f"{quantity.size(change['mean'])}"
            for name, (change, quantity) in changes.items() if is_clear(change)]
    return f"{_words.capitalised(listed(said))}." if said else "Nothing clearly changes."


def setting_text(key: str, value: str) -> str:
    """A value that is a factor becomes "50% lower" or the like."""
    if _words.is_factor(key) or value.startswith("x "):
        change = float(value.removeprefix("x ").replace(",", "")) - 1
        return f"{abs(change):.0%} {'lower' if change < 0 else 'higher'}"
    return value


def sensitivity(key: str, measure: str, quantity: Quantity,
                ends: Sequence[tuple[str, float]]) -> tuple[str, str]:
    """An item of a card: an input, and what its low and its high value lead to."""
    (low, at_low), (high, at_high) = ((setting_text(key, value), quantity.value(outcome))
                                      for value, outcome in ends)
    return (_words.capitalised(_words.key(key)),
            f"The {_words.measure(measure)} is {at_low} if this is {low}, and {at_high} if it is "
            f"{high}.")
