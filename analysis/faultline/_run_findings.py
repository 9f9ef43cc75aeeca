"""What a report says in words about runs."""

from typing import Any

import numpy as np

from faultline import _scenario, tables
from faultline._brief import (CONFIDENCE, Brief, Tile, cost_tile, estimate_tile, finish_tile,
                              promised_tile)
from faultline._past import is_forecast, learns_step_time, past_of
from faultline._quantity import SHARE, quantity_of
from faultline._text import counted, duration, goal_text, level, percent
from faultline._words import ACCOUNTS
from faultline.result import Result


def has_locality(result: Result) -> bool:
    """Whether a spare can replace only a node of its own rack, as stated or as NVLink demands."""
    return "stranded_gpus" in result.json


def _of_jobs(result: Result) -> str:
    """How long the jobs of a shared cluster wait, and how much of it they use."""
    cluster = result.json.get("cluster", {})
    if "jobs" not in cluster or not cluster["utilisation"]:
        return ""
    sentences = []
    if any(text.startswith("the cluster cannot carry") for text in result.json["warnings"]):
        sentences.append("The cluster cannot carry this load, so waits grow with the horizon.")
    if wait := cluster["jobs"]["queue_time"]:
        subject = "The other jobs" if "goodput" in result.json else "Jobs"
        sentences.append(f"{subject} wait {duration(wait['mean'])} on average, and 95% of them at "
                         f"most {duration(wait['p95'])}.")
    serving = cluster["time"]["serving"]["mean"]
    held = f"Jobs hold {percent(cluster['utilisation']['mean'] - serving)} of the node-hours"
    sentences.append(f"{held}, and {percent(cluster['time']['productive']['mean'])} go into work "
                     "that is kept.")
    if serving:
        sentences.append(f"Services hold {percent(serving)}.")
    return " ".join(sentences)


def _with_interval(found: Any, of_what: str = "") -> str:
    text = percent(found["mean"]) + of_what
    if found["ci95"]:
        text += " (95% interval {} to {})".format(*map(percent, found["ci95"]))
    return text


def _least_reliable(result: Result) -> list[tuple[str, Any]]:
    """The name and the JSON of each service that had requests, the least reliable first."""
    return sorted(((name, service) for name, service in result.json.get("services", {}).items()
                   if service["service_reliability"]),
                  key=lambda pair: float(pair[1]["service_reliability"]["mean"]))


def _of_services(result: Result) -> str:
    if not (services := _least_reliable(result)):
        return ""
    name, service = services[0]
    which = f", the least reliable of {len(services):,} services," if len(services) > 1 else ""
    return (f"“{name}”{which} meets its objective for "
            f"{_with_interval(service['service_reliability'], ' of its requests')}.")


def _of_contract(result: Result) -> str:
    if not (breach := result.json.get("sla_breach")):
        return ""
    promise = _scenario.value(result.scenario, "sla.promise")
    return (f"The chance that some billing window falls below the promise of {level(promise)} is "
            f"{_with_interval(breach)}.")


def _of_job(result: Result) -> str:
    summary = result.json
    if "goodput" not in summary:
        return ""
    if chance := summary["service_reliability"]:
        goal = goal_text(summary.get("start"), result.setting("deadline"),
                         result.setting("min_goodput"))
        return f"The chance that the job will {goal} is {_with_interval(chance)}."
    if result.setting("work") is None:
        return f"The job's mean goodput is {percent(summary['goodput']['mean'])}."
    if not (time := summary["completion_time"]):
        return "The job never finished before the horizon."
    subject = "When the job finishes, it" if summary["censored"] else "The job"
    return (f"{subject} takes {duration(time['mean'])} on average, and at most "
            f"{duration(time['p99'])} in 99 runs of 100.")


def answers(result: Result) -> list[str]:
    """The answer to each of the scenario's questions, the main one first."""
    if not result.json["trajectories"]:
        return ["The run stopped before it had sampled anything."]
    found = [say(result) for say in (_of_job, _of_services, _of_contract, _of_jobs)]
    return list(filter(None, found)) or ["Nothing ran on the cluster."]


def _finish(result: Result) -> Tile:
    if tile := promised_tile(result.json):
        return tile
    # The distribution has only the trajectories that finished.
    finished = result.json["completed"]["mean"]
    if finished < CONFIDENCE:
        return finish_tile(CONFIDENCE, None)
    times = result.distribution("completion_time")
    hours = np.interp(CONFIDENCE / finished, times["level"], times["quantile"])
    return finish_tile(CONFIDENCE, float(hours))


def _job_tiles(result: Result) -> list[Tile]:
    summary = result.json
    tiles = [_finish(result)] if result.setting("work") is not None else []
    if summary.get("cost"):
        all_finish = not tiles or not summary["censored"]
        tiles.append(cost_tile(summary["cost"], quantity_of(result, "cost"), all_finish))
    if summary["service_reliability"]:
        only_deadline = result.setting("min_goodput") is None
        label = "Chance of meeting the deadline" if only_deadline else "Chance of success"
        tiles.append(estimate_tile(label, summary["service_reliability"], SHARE))
    return [*tiles, Tile("Goodput", percent(summary["goodput"]["mean"]),
                         "of the time goes into work that is kept")]


def _cluster_tiles(result: Result) -> list[Tile]:
    cluster = result.json["cluster"]
    tiles = [estimate_tile(f"Requests of “{name}” within the objective",
                           service["service_reliability"], SHARE)
             for name, service in _least_reliable(result)[:2]]
    if wait := cluster.get("jobs", {}).get("queue_time"):
        tiles.append(Tile("Wait of a job", duration(wait["mean"]),
                          f"on average; at most {duration(wait['p95'])} for 95% of jobs"))
    if cluster.get("cost"):
        tiles.append(cost_tile(cluster["cost"], quantity_of(result, "cluster.cost"), True,
                               "Cost of all nodes"))
    if cluster.get("utilisation") and cluster["utilisation"]["mean"] > 0:
        tiles.append(estimate_tile("Utilisation", cluster["utilisation"], SHARE))
    return tiles


def brief(result: Result) -> Brief:
    tiles = []
    if result.json.get("goodput"):
        tiles = _job_tiles(result)
    elif "cluster" in result.json and result.json["trajectories"]:
        tiles = _cluster_tiles(result)
    if breach := result.json.get("sla_breach"):
        tiles.append(estimate_tile("Chance of a breach", breach, SHARE))
        if refund := result.json.get("sla_refund"):
            tiles.append(cost_tile(refund, quantity_of(result, "sla_refund"), True, "Credits"))
    return Brief(answers(result)[0], result.scenario, tiles)


def largest_losses(result: Result) -> str:
    """A forecast is about what can still be changed, so its past is said apart."""
    if not result.json.get("goodput"):
        return ""
    ledger = tables.ledger(result, from_today=True).set_index("account")
    losses = ledger.drop("productive").query("hours > 0")
    text, of_what = "", "the time"
    if past := past_of(result):
        text = (f"In the {duration(past.elapsed)} up to today the job did {duration(past.work)} "
                "of work")
        if learns_step_time(result):
            text += ", counted at the step time that the forecast expects, and not the stated one"
        text += ". "
        of_what = "the time from today"
    elif is_forecast(result):
        text = "The time before today that gave no work counts as lost work. "
        losses = losses.drop("lost", errors="ignore")
    if losses.empty:
        return f"{text}No {'more ' if text else ''}time is lost."
    account = losses["hours"].idxmax()
    text += (f"The largest loss is {ACCOUNTS.get(account, account)}, at "
             f"{percent(losses.at[account, 'share'])} of {of_what}.")
    modes = tables.modes(result, from_today=True)
    if len(modes) > 1 and modes["hours"].iloc[0] > 0:
        mode = modes.iloc[0]
        text += f" The worst failure mode is “{mode['mode']}”, at {percent(mode['share'])}"
        slowed = mode.get("slowdown_hours", 0) / mode["hours"]
        text += f"; slowdown is {100 * slowed:.0f}% of that." if slowed > 0 else "."
    return text


def _whole_spare_racks(result: Result) -> int | None:
    """None unless the scenario states that the job is placed by racks, and their size."""
    def stated(key: str) -> int:
        return int(_scenario.value(result.scenario, key) or 0)

    if _scenario.value(result.scenario, "locality.unit") != "rack" or stated("locality.block"):
        return None
    if not (size := stated("cluster.nodes_per_rack")):
        return None
    nodes = stated("cluster.nodes") or stated("cluster.racks") * size
    job_nodes = nodes - int(result.setting("spares") or 0)
    return nodes // size - job_nodes // stated("locality.nodes")


def of_spares(result: Result) -> str:
    """How often the spares were too few, and with locality why so many can be."""
    if (spares := result.setting("spares")) is None or not result.json.get("waited"):
        return ""
    text = (f"With {counted(spares, 'spare')}, the job waits for nodes in "
            f"{percent(result.json['waited']['mean'])} of runs.")
    if not has_locality(result):
        return text
    unit = _scenario.value(result.scenario, "locality.unit") or "rack"
    if _scenario.value(result.scenario, "locality.block"):
        unit = "block"
    text += (f" A spare can replace only a node of its own {unit}. When a {unit} runs short the "
             f"job needs a whole free one, however many nodes are idle in the other {unit}s.")
    if (racks := _whole_spare_racks(result)) is not None:
        text += f" Whole spare racks are what counts, and this cluster has {racks:,}."
    return text


def ranking(results: list[Result], labels: list[str]) -> str:
    """Says which result is best, and whether sampling error leaves that open."""
    if not all(result.json.get("goodput") for result in results):
        return ""
    goals = {(result.setting("deadline"), result.setting("min_goodput")) for result in results}
    by_service = len(goals) == 1 and results[0].json["service_reliability"]
    measure = "service_reliability" if by_service else "goodput"
    ranked = sorted(zip(labels, (result.json[measure] for result in results)),
                    key=lambda pair: -float(pair[1]["mean"]))
    (best, first), (next_best, second) = ranked[:2]
    text = (f"“{best}” has the highest {measure.replace('_', ' ')}: {percent(first['mean'])}, "
            f"against {percent(second['mean'])} for “{next_best}”.")
    clear = first["ci95"] and second["ci95"] and first["ci95"][0] > second["ci95"][1]
    return text if clear else f"{text} Their 95% intervals overlap."
