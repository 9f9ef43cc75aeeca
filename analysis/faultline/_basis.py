"""The prices and failure rates that an answer rests on, which a printed page must carry."""

from typing import Any, Iterator

from faultline import _scenario, _words
from faultline._markup import element, table

_MOST_MODES = 20
_RATES = {"mtbf": "every {} on average", "lifetime": "after {}", "every": "planned every {}",
          "afr": "{} a year", "fit": "{} FIT"}


def _rate(mode: Any) -> str:
    return next((text.format(_stated(mode[key])) for key, text in _RATES.items() if key in mode),
                "–")


def _stated(value: Any) -> str:
    """A distribution is given by its family and its parameters."""
    if not isinstance(value, dict):
        return _words.stated(value)
    parameters = {name: each for name, each in value.items()
                  if name != "dist" and not isinstance(each, list)}
    return ", ".join(filter(None, [value.get("dist"), _words.stated(parameters)]))


def section(scenario: str) -> Iterator[str]:
    prices = dict(_scenario.value(scenario, "cost") or {})
    currency = prices.pop("currency", "")
    modes = _scenario.value(scenario, "failure") or {}
    if not prices and not modes:
        return
    yield element("h2", "The prices and failure rates behind this answer")
    if _scenario.value(scenario, "prior"):
        yield element("p", "These are the central values. The figures above also allow for the "
                      "doubt that the scenario states.", "note")
    if rows := [[_words.capitalised(_words.key(f"cost.{name}")), _words.stated(value)]
                for name, value in prices.items() if value]:
        yield table([f"Prices, in {currency}" if currency else "Prices", ""], rows)
    if modes:
        yield table(["Failure mode", "each", "fails", "repair"],
                    [[name, mode.get("unit", "–"), _rate(mode), _stated(mode.get("repair", "–"))]
                     for name, mode in list(modes.items())[:_MOST_MODES]], 4)
    if len(modes) > _MOST_MODES:
        yield element("p", f"The scenario has {len(modes) - _MOST_MODES:,} more modes.", "note")
