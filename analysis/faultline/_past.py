"""What a forecast from today takes as already spent."""

from typing import NamedTuple

from faultline import _scenario
from faultline.result import Result


class Past(NamedTuple):
    elapsed: float
    work: float


def is_forecast(result: Result) -> bool:
    return "remaining_time" in result.json


def learns_step_time(result: Result) -> bool:
    """Whether the work done is counted in steps, whose time the forecast has corrected."""
    def stated(key: str) -> bool:
        return bool(_scenario.value(result.scenario, key))

    return (stated("workload") and not stated("workload.step_time")
            and (stated("today.steps_done") or stated("today.tokens_done")))


def _work_done(result: Result) -> float | None:
    def stated(key: str) -> float:
        return float(_scenario.value(result.scenario, key) or 0)

    steps = stated("today.steps_done")
    if not steps and not stated("today.tokens_done"):
        return _scenario.hours(result.scenario, "today.work_done") or 0
    step = (stated("today.past_tokens_per_step")
            or stated("workload.global_batch") * stated("workload.model.sequence"))
    done = stated("today.tokens_done") or steps * step
    whole = stated("workload.tokens") or stated("cost.tokens")
    if not whole:
        return None
    # An uncertain step time gives each trajectory its own amount of work.
    mean_work = float(result.json["time"]["productive"]["mean"])
    before = done * (stated("today.past_pace") or 1)
    share = before / (before + whole - done)
    return share * (result.setting("work") or 0 if result.json["censored"] else mean_work)


def past_of(result: Result) -> Past | None:
    """None if the result is no forecast, or does not say how much of its work is past."""
    if not is_forecast(result) or not result.json["goodput"]:
        return None
    elapsed = _scenario.hours(result.scenario, "today.elapsed")
    if remaining := result.json["remaining_time"]:
        elapsed = result.json["completion_time"]["mean"] - remaining["mean"]
    work = _work_done(result)
    return None if elapsed is None or work is None else Past(elapsed, min(work, elapsed))
