"""The report of a search with faultline optimize."""

from typing import Any, Iterator

from faultline import _scenario, _words, sla, study_plots
from faultline._brief import (Brief, Card, Tile, Topic, cost_tile, estimate_tile, finish_tile,
                              promised_tile)
from faultline._grid_plots import chosen_steps
from faultline._markup import element, long_table, section
from faultline._quantity import quantity_of
from faultline._text import day_after, level, listed
from faultline.result import Result

_MOST_FIGURES = 4
_MOST_ROWS = 200


def _requirement(study: Result, wanted: Any) -> str:
    quantity = quantity_of(study, wanted["measure"])
    bound = (level if quantity.kind == "share" else quantity.value)(wanted["bound"])
    return (f"the {_words.measure(wanted['measure'])} at "
            f"{'least' if wanted['at_least'] else 'most'} {bound}")


def _misses(winner: Any, wanted: Any) -> bool:
    found = winner.get(wanted["measure"])
    return not found or (found["mean"] - wanted["bound"]) * (1 if wanted["at_least"] else -1) < 0


def _answer(study: Result) -> str:
    search, winner = study.json, study.json["winner"]
    choice = _words.settings(winner["settings"])
    count = f"{study.data['chosen'].size:,} candidates"
    goal = listed([_requirement(study, each) for each in search["requirements"]])
    if search["met"]:
        best = f"the best for {_words.measure(search['objective'])}"
        return f"Choose {choice}. Of {count}, it is {best}{f' that keeps {goal}' if goal else ''}."
    if any(_misses(winner, each) for each in search["requirements"]):
        return f"None of {count} was shown to keep {goal}. The nearest has {choice}."
    # An overload or too few trajectories kept it from being confirmed, and the command said which.
    return f"{study.paragraphs[0]['text']} {choice}."


def _tiles(study: Result) -> Iterator[Tile]:
    """The confirmation keeps only means, so the quantiles are those of the search."""
    data = study.data.isel(chosen_steps(study))
    all_finish = "completion_time" not in study.json["winner"] or bool(data["completed"] == 1)
    for name, found in study.json["winner"].items():
        if name == "settings" or not found:
            continue
        label, quantity = _words.capitalised(_words.measure(name)), quantity_of(study, name)
        if name == "completion_time" and (promised := promised_tile(study.json)):
            yield promised
        elif name == "completion_time" and all_finish and "completion_time_p95" in data:
            p95 = float(data["completion_time_p95"])
            start = study.json["winner"]["settings"].get("job.start") or study.json.get("start")
            yield finish_tile(0.95, p95, day_after(start, p95))
        elif name == "cost":
            yield cost_tile(found, quantity, all_finish)
        elif quantity.kind == "share":
            yield estimate_tile(label, found, quantity)
        else:
            # The interval of a mean would be taken for the range of what may happen.
            is_mean = not _words.split_quantile(name)[1] and name not in study.json["axes"]
            yield Tile(label, quantity.value(found["mean"]), "on average" if is_mean else "")


def brief(study: Result) -> Brief:
    winner = study.json["winner"]
    chosen = []
    for key, value in winner["settings"].items():
        before = _scenario.value(study.scenario, key)
        was = "" if before in (None, value) else f" (the scenario has {_words.stated(before)})"
        chosen.append((_words.capitalised(_words.key(key)), _words.stated(value) + was))
    note = f"It was tried again on {study.json['trajectories']:,} fresh trajectories."
    tiles = sorted(_tiles(study), key=lambda tile: not tile.label.startswith("Done "))
    return Brief(_answer(study), study.json["scenario"], tiles[:5],
                 {Topic.CHOSEN: Card(chosen, note)}, falls_short=not study.json["met"])


def _candidates(study: Result) -> str:
    """The objective is set against the choice, as rivals differ in digits that are not shown."""
    search = study.json
    objective, settings = search["objective"], search["winner"]["settings"]
    kinds = {name: quantity_of(study, name)
             for name in [*(each["measure"] for each in search["requirements"]), objective]}
    columns = {name: kind for name, kind in kinds.items() if name not in settings}
    chosen = next(each for each in search["trade_off"] if each["settings"] == settings)

    def row(candidate: Any) -> list[str]:
        against = "chosen" if candidate is chosen else "–"
        if candidate is not chosen and candidate[objective] and chosen[objective]:
            against = kinds[objective].change(
                candidate[objective]["mean"] - chosen[objective]["mean"])
        return [*map(_words.stated, candidate["settings"].values()),
                *(kind.estimate(candidate[name]) for name, kind in columns.items()), against]

    stride = len(search["trade_off"]) // _MOST_ROWS + 1
    rows = [row(each) for place, each in enumerate(search["trade_off"])
            if place % stride == 0 or each is chosen]
    header = [*map(_words.key, settings), *map(_words.measure, columns), "against the choice"]
    return long_table(header, rows, len(settings))


def body(study: Result) -> Iterator[str]:
    axes = study.json["axes"]
    varied = [axis for axis in axes if study.data.sizes[axis] > 1] or axes
    others = " The other keys keep their chosen values." if len(varied) > 1 else ""
    yield section("The trade-off", "The star is the choice, and a dashed line a requirement. Bars "
                  f"are 95% intervals.{others}",
                  *(study_plots.trade_off(study, axis) for axis in varied[:_MOST_FIGURES]))
    yield sla.study_section(study)
    yield element("h2", "The best candidates")
    yield element("p", "These figures are from the search, which spent fewer trajectories on the "
                  "candidates that it ruled out early.", "note")
    yield _candidates(study)
