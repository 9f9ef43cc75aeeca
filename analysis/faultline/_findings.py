"""What a report says in words about runs."""

import numpy as np

from faultline import _scenario, tables
from faultline._brief import (CONFIDENCE, Brief, Tile, cost_tile, estimate_tile, finish_tile,
                              promised_tile)
from faultline._past import is_forecast, past_of
from faultline._quantity import Quantity, quantity_of
from faultline._text import duration, level, percent
from faultline._words import ACCOUNTS
from faultline.result import Result

_SHARE = Quantity("share")


def has_locality(result: Result) -> bool:
    """Whether a spare can replace only a node of its own rack, as stated or as NVLink demands."""
    return "stranded_gpus" in result.json


def of_cluster(result: Result) -> str:
    """How long the jobs of a shared cluster wait, and how much of it they use."""
    cluster = result.json.get("cluster")
    if not cluster or not cluster["utilisation"]:
        return ""
    sentences = []
    if any(text.startswith("the cluster cannot carry") for text in result.json["warnings"]):
        sentences.append("The cluster cannot carry this load, so waits grow with the horizon.")
    if wait := cluster.get("jobs", {}).get("queue_time"):
        subject = "The other jobs" if "goodput" in result.json else "Jobs"
        sentences.append(f"{subject} wait {duration(wait['mean'])} on average, and 95% of them at "
                         f"most {duration(wait['p95'])}.")
    sentences.append(f"Jobs hold {percent(cluster['utilisation']['mean'])} of the node-hours, and "
                     f"{percent(cluster['time']['productive']['mean'])} go into work that is kept.")
    return " ".join(sentences)


def goals(deadline: float | None, min_goodput: float | None) -> str:
    """What a job must do to succeed, as in "finish within 54 d"."""
    parts = [f"finish within {duration(deadline)}"] if deadline is not None else []
    if min_goodput is not None:
        parts.append(f"reach a goodput of {level(min_goodput)}")
    return " and ".join(parts)


def answer(result: Result) -> str:
    """The answer to the scenario's question, in one sentence."""
    summary = result.json
    if not summary["trajectories"]:
        return "The run stopped before it had sampled anything."
    if "goodput" not in summary:
        return of_cluster(result)
    if chance := summary["service_reliability"]:
        low, high = map(percent, chance["ci95"])
        return ("The chance that the job will "
                f"{goals(result.setting('deadline'), result.setting('min_goodput'))} is "
                f"{percent(chance['mean'])} (95% interval {low} to {high}).")
    if result.setting("work") is None:
        return f"The job's mean goodput is {percent(summary['goodput']['mean'])}."
    if not (time := summary["completion_time"]):
        return "The job never finished before the horizon."
    subject = "When the job finishes, it" if summary["censored"] else "The job"
    return (f"{subject} takes {duration(time['mean'])} on average, and at most "
            f"{duration(time['p99'])} in 99 runs of 100.")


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
        tiles.append(estimate_tile("Chance of success", summary["service_reliability"], _SHARE))
    return [*tiles, Tile("Goodput", percent(summary["goodput"]["mean"]),
                         "of the time goes into work that is kept")]


def _cluster_tiles(result: Result) -> list[Tile]:
    cluster = result.json["cluster"]
    tiles = []
    if wait := cluster.get("jobs", {}).get("queue_time"):
        tiles.append(Tile("Wait of a job", duration(wait["mean"]),
                          f"on average; at most {duration(wait['p95'])} for 95% of jobs"))
    if cluster.get("cost"):
        tiles.append(cost_tile(cluster["cost"], quantity_of(result, "cluster.cost"), True,
                               "Cost of all nodes"))
    return [*tiles, estimate_tile("Utilisation", cluster["utilisation"], _SHARE)]


def brief(result: Result) -> Brief:
    tiles = []
    if result.json.get("goodput"):
        tiles = _job_tiles(result)
    elif result.json.get("cluster", {}).get("utilisation"):
        tiles = _cluster_tiles(result)
    if breach := result.json.get("sla_breach"):
        tiles.append(estimate_tile("Chance of a breach", breach, _SHARE))
    return Brief(answer(result), result.scenario, tiles)


def largest_losses(result: Result) -> str:
    """A forecast is about what can still be changed, so its past is said apart."""
    if not result.json.get("goodput"):
        return ""
    ledger = tables.ledger(result, from_today=True).set_index("account")
    losses = ledger.drop("productive").query("hours > 0")
    text, of_what = "", "the time"
    if past := past_of(result):
        text = (f"In the {duration(past.elapsed)} up to today the job did {duration(past.work)} "
                "of work. ")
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
    """None unless the scenario states that the job is placed by racks."""
    def stated(key: str) -> int:
        return int(_scenario.value(result.scenario, key) or 0)

    if _scenario.value(result.scenario, "locality.unit") != "rack" or stated("locality.block"):
        return None
    size = stated("cluster.nodes_per_rack")
    nodes = stated("cluster.nodes") or stated("cluster.racks") * size
    job_nodes = nodes - int(result.setting("spares") or 0)
    return nodes // size - job_nodes // stated("locality.nodes")


def of_spares(result: Result) -> str:
    """How often the spares were too few, and with locality why so many can be."""
    if (spares := result.setting("spares")) is None or not result.json.get("waited"):
        return ""
    text = (f"With {spares:,.0f} spare{'' if spares == 1 else 's'}, the job waits for nodes in "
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
    aims = {(result.setting("deadline"), result.setting("min_goodput")) for result in results}
    by_service = len(aims) == 1 and results[0].json["service_reliability"]
    measure = "service_reliability" if by_service else "goodput"
    ranked = sorted(zip(labels, (result.json[measure] for result in results)),
                    key=lambda pair: -float(pair[1]["mean"]))
    (best, first), (next_best, second) = ranked[:2]
    text = (f"“{best}” has the highest {measure.replace('_', ' ')}: {percent(first['mean'])}, "
            f"against {percent(second['mean'])} for “{next_best}”.")
    clear = first["ci95"] and second["ci95"] and first["ci95"][0] > second["ci95"][1]
    return text if clear else f"{text} Their 95% intervals overlap."
