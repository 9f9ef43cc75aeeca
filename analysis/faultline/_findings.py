"""What a report says in words."""

from faultline import tables
from faultline._text import duration, percent
from faultline.result import Result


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


def answer(result: Result) -> str:
    """The answer to the scenario's question, in one sentence."""
    summary = result.json
    if not summary["trajectories"]:
        return "The run stopped before it had sampled anything."
    if "goodput" not in summary:
        return of_cluster(result)
    if chance := summary["service_reliability"]:
        goals = []
        if (deadline := result.setting("deadline")) is not None:
            goals.append(f"finish within {duration(deadline)}")
        if (least := result.setting("min_goodput")) is not None:
            goals.append(f"reach a goodput of {100 * least:.6g}%")
        low, high = map(percent, chance["ci95"])
        return (f"The chance that the job will {' and '.join(goals)} is "
                f"{percent(chance['mean'])} (95% interval {low} to {high}).")
    if result.setting("work") is None:
        return f"The job's mean goodput is {percent(summary['goodput']['mean'])}."
    if not (time := summary["completion_time"]):
        return "The job never finished before the horizon."
    subject = "When the job finishes, it" if summary["censored"] else "The job"
    return (f"{subject} takes {duration(time['mean'])} on average, and at most "
            f"{duration(time['p99'])} in 99 runs of 100.")


def largest_losses(result: Result) -> str:
    if not result.json.get("goodput"):
        return ""
    losses = tables.ledger(result).query("account != 'productive' and hours > 0")
    if losses.empty:
        return "No time is lost."
    account = losses.loc[losses["hours"].idxmax()]
    text = (f"Mean goodput is {percent(result.json['goodput']['mean'])}. The largest loss is in "
            f"“{account['account']}”, at {percent(account['share'])} of the time.")
    modes = tables.modes(result)
    if len(modes) > 1 and modes["hours"].iloc[0] > 0:
        mode = modes.iloc[0]
        text += f" The costliest failure mode is “{mode['mode']}”, at {percent(mode['share'])}"
        slowed = mode.get("slowdown_hours", 0) / mode["hours"]
        text += f"; slowdown is {100 * slowed:.0f}% of that." if slowed > 0 else "."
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
