"""The report of faultline plan, whose first screen is for the person who signs."""

from typing import Any, Iterator

from faultline import _scenario, _words, costs, plan_plots, sla
from faultline._brief import (OVER_FIFTHS, Brief, Card, Tile, Topic, cost_tile, effects,
                              estimate_tile, finish_tile, sensitivity, setting_text, step)
from faultline._markup import element, section, table
from faultline._quantity import SHARE, Quantity, quantity_of
from faultline._text import by_when, counted, date, day_after, duration, goal_text, level
from faultline.result import Result

_TIERS = {"memory": "Checkpoints in memory", "disk": "Checkpoints on local disks"}


def _cost_name(study: Result) -> str:
    """A scenario with no prices is planned for the fewest GPU-hours."""
    return str(study.json["objective"])


def _held(study: Result) -> str:
    winner = study.json["winner"]
    held = f"{counted(winner['nodes'], 'node')}, {winner['spares']:,} of them spare"
    if not (racks := winner["spare_racks"]):
        return held
    # Only the printed table has the size of a rack that a GPU's preset gave.
    printed = next((row[-1] for row in study.paragraphs[0]["rows"] if row[0] == "spares"), "")
    return f"{held} ({printed.partition('(')[2].rstrip(')') or counted(racks, 'whole rack')})"


def _crews(study: Result) -> int:
    return sum(count for count in study.json["winner"]["crews"].values() if count != "unlimited")


def _crews_have_price(study: Result) -> bool:
    return _scenario.value(study.scenario, "cost.crew_hour") is not None


def _recommendation(study: Result) -> str:
    plan, winner = study.json, study.json["winner"]
    sure = f"with a chance of at least {level(plan['confidence'])}"
    steps = [f"hold {_held(study)}"]
    if _crews(study) and _crews_have_price(study):
        steps.append(f"keep {counted(_crews(study), 'repair crew')}")
    if intervals := [tier["interval"] for tier in winner["checkpoints"]
                     if tier["rule"] == "interval"]:
        steps.append(f"checkpoint every {duration(min(intervals), 3)}")
    advice = (", and " if len(steps) > 1 else "").join([", ".join(steps[:-1]), steps[-1]])
    goal = goal_text(plan.get("start"), plan["deadline"], plan["min_goodput"])
    if plan["met"]:
        purpose = f"to {goal} {sure}" if goal else "for a job with no deadline"
        return f"{_words.capitalised(advice)}. That is the cheapest plan found {purpose}."
    missed = f"No plan was found to {goal} {sure}. " if goal else ""
    if not plan["promise"]:
        return f"{missed}No date holds with that chance. To come near the best goodput, {advice}."
    later = by_when(plan.get("start"), plan["promise"]["time"])
    return f"{missed}With that chance the job can finish {later}, if you {advice}."


def _haste(study: Result) -> str:
    """A plan must clear its goal by the sampling error, so a short search buys too much."""
    used, advised = study.json["trajectories"], study.json.get("advised_trajectories", 0)
    if used >= advised:
        return ""
    return (f" It rests on only {used:,} trajectories and so buys a wide margin: {advised:,} may "
            "find a cheaper plan.")


def _promise_tile(study: Result) -> Tile:
    plan, hours = study.json, plan_plots.promised_time(study)
    if hours is None:
        return finish_tile(plan["confidence"], None)
    is_deadline = plan["met"] and plan["deadline"] is not None
    note = (f"{'the deadline; it ' if is_deadline else ''}holds with a chance of at least "
            f"{level(plan['confidence'])}")
    # A deadline at midnight belongs to the day that it ends.
    if day := day_after(plan.get("start"), hours - 1e-6):
        return Tile("Date to promise", date(day), note)
    return Tile("Time to promise", duration(hours), note)


def _tiles(study: Result) -> Iterator[Tile]:
    plan, winner = study.json, study.json["winner"]
    is_late = not plan["met"] and plan["deadline"] is not None
    if plan.get("dates"):
        yield _promise_tile(study)
    if winner["cost"]:
        all_finish = not plan.get("dates") or winner["completed"]["mean"] == 1
        cost = quantity_of(study, _cost_name(study))
        tile = cost_tile(winner["cost"], cost, all_finish,
                         _words.capitalised(_words.measure(_cost_name(study))))
        penalty = (winner.get("cost_by_part") or {}).get("penalty")
        if is_late and penalty and penalty["mean"] > 0:
            tile = tile._replace(note=f"{tile.note}; it includes a penalty of "
                                 f"{cost.value(penalty['mean'])} for missing the old deadline")
        yield tile
    if chance := winner["service_reliability"]:
        label = "Chance of success"
        if plan["deadline"] is not None and plan["min_goodput"] is None:
            label = f"Chance of meeting the {'old deadline' if is_late else 'deadline'}"
        elif is_late:
            label = "Chance of meeting the old goal"
        tile = estimate_tile(label, chance, SHARE)
        if before := plan["given"]["service_reliability"]:
            tile = tile._replace(
                note=f"as estimated, against {SHARE.value(before['mean'])} without this plan")
        yield tile
    elif winner["goodput"]:
        yield estimate_tile("Goodput", winner["goodput"], SHARE)
    if winner.get("sla_breach"):
        yield estimate_tile("Chance of a breach", winner["sla_breach"], SHARE)


def _decisions(variant: Any) -> dict[str, str]:
    """What a plan can choose, in words."""
    decisions = {"Nodes": f"{variant['nodes']:,}", "Spare nodes": f"{variant['spares']:,}"}
    if variant["spare_racks"] is not None:
        decisions["Whole spare racks"] = f"{variant['spare_racks']:,}"
    for tier in variant["checkpoints"]:
        rule = f"every {duration(tier['interval'], 3)}" if tier["rule"] == "interval" else None
        decisions[_TIERS.get(tier["tier"], "Checkpoints")] = rule or tier["rule"]
    for key, crews in variant["crews"].items():
        decisions[_words.capitalised(_words.key(key))] = _words.stated(crews)
    return decisions


def _chosen(study: Result) -> Card:
    before = _decisions(study.json["given"])
    return Card([(subject, text + ("" if before.get(subject, text) == text else
                                   f" (was {before[subject]})"))
                 for subject, text in _decisions(study.json["winner"]).items()
                 if subject != "Nodes"],
                "" if _crews_have_price(study) or not _crews(study) else
                "Crews have no price here, so their number is nothing to buy. It is merely enough "
                "that repairs seldom wait.")


def _changes(study: Result) -> Card:
    time = "completion_time" if study.json["winner"]["completion_time"] else "goodput"
    fields = {_cost_name(study): "cost", time: time}
    return Card([(step(change["key"], change["from"], change["to"]),
                  effects({name: (change[field], quantity_of(study, name))
                           for name, field in fields.items()}))
                 for change in study.json["changes"]],
                "Each alone, on top of the plan. Its own price is not counted.")


def _swamping(study: Result, key: str, end: Any) -> tuple[str, str]:
    """An input with a value at which the cluster has no steady state, and so starts new."""
    name = "goodput"
    if study.json["met"] and end["service_reliability"] is not None:
        name = "service_reliability"
    return (_words.capitalised(_words.key(key)),
            f"If this is {setting_text(key, end['value'])}, repairs never catch up, and the "
            f"{_words.measure(name)} is at best {SHARE.value(end[name])}.")


def _depends(study: Result) -> Card:
    inputs = study.json["depends_on"]
    items = []
    for each in inputs:
        ends = each["low"], each["high"]
        if swamped := [end for end in ends if end.get("bound") == "at best"]:
            items.append(_swamping(study, each["key"], swamped[0]))
            continue
        name = next((name for name in ("completion_time", "goodput")
                     if all(end[name] is not None for end in ends)), "goodput")
        subject, text = sensitivity(each["key"], name, quantity_of(study, name),
                                    [(end["value"], end[name]) for end in ends])
        if each["share"] is not None:
            text += f" This input explains {each['share']:.0%} of the variance."
        items.append((subject, text))
    from_prior = all(each["basis"] == "prior" for each in inputs)
    return Card(items, OVER_FIFTHS if from_prior else "The scenario states no doubt about its "
                "inputs, so each is halved and doubled.")


def brief(study: Result) -> Brief:
    return Brief(_recommendation(study) + _haste(study), study.json["scenario"],
                 list(_tiles(study)),
                 {Topic.CHOSEN: _chosen(study), Topic.CHANGES: _changes(study),
                  Topic.DEPENDS: _depends(study)}, falls_short=not study.json["met"])


def _dates(study: Result) -> Iterator[str]:
    yield section("When the job is done", "The chance of being done by any time, under this plan. "
                  "The star is the promise. The curve and the table are estimates with no margin "
                  "for sampling error, so they are not for promising.",
                  plan_plots.finish(study))
    has_start = bool(study.json.get("start"))
    yield table(["Share of simulated runs", "that end within", *(["on or before"] * has_start)], (
        [level(each["confidence"]), Quantity("time").value(each["time"]),
         *([date(each["date"]) if each["date"] else "no date"] if has_start else [])]
        for each in study.json["dates"]))


def _against_the_scenario(study: Result) -> Iterator[str]:
    variants = study.json["given"], study.json["winner"]
    decisions = [_decisions(variant) for variant in variants]
    rows = [[subject, *(each.get(subject, "–") for each in decisions)] for subject in decisions[1]]
    names = {"service_reliability": "service_reliability", "completion_time": "completion_time",
             "goodput": "goodput", "cost": _cost_name(study), "sla_breach": "sla_breach"}
    rows += [[_words.capitalised(_words.measure(name)),
              *(quantity_of(study, name).estimate(variant.get(field)) for variant in variants)]
             for field, name in names.items() if variants[1].get(field)]
    parts = [variant.get("cost_by_part") or {} for variant in variants]
    rows += [[f"– {costs.PARTS.get(part, part)}",
              *(quantity_of(study, "cost").estimate(each.get(part)) for each in parts)]
             for part in parts[1] if len(parts[1]) > 1]
    yield element("h2", "What the plan changes")
    yield element("p", f"Means over {study.json['trajectories']:,} fresh trajectories, with the "
                  "margins of their 95% intervals.", "note")
    yield table(["", "the scenario", "the plan"], rows)


def body(study: Result) -> Iterator[str]:
    if study.json.get("dates"):
        yield from _dates(study)
    yield from _against_the_scenario(study)
    if len(study.json["candidates"]) > 1:
        yield section("Why so many spares", "The star is the plan, and a dashed line its goal. "
                      "Bars are 95% intervals.", plan_plots.spares(study))
    yield sla.study_section(study)
