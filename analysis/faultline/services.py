"""The report's sections on inference services. Each plot returns a matplotlib figure."""

from typing import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from faultline import _scenario, tables
from faultline._drawing import colour, legend, say_empty, share_bars, stacked_axes
from faultline._markup import element, folded, long_table, section, table
from faultline._quantity import SHARE
from faultline._text import Results, as_list, counted, level, number, percent, with_owners
from faultline.result import Result

__all__ = ["bad_day", "error_budget", "sections"]

_MOST_DRAWN = 6
_CAUSES = {"demand": "demand, with all replicas up", "scaling": "autoscaling and cold starts",
           "no_nodes": "waiting for nodes, or pre-empted", "faults": "faults"}
_SYMPTOMS = {"failed": "sent to a dead replica", "shed": "turned away above capacity",
             "backlog": "late behind a backlog", "late": "late otherwise",
             "corrupt": "answered by a corrupting node"}


def bad_day(result: Result, service: str) -> Figure:
    """Demand against capacity through a service's worst stored day, and its replicas."""
    figure, (rates, replicas) = stacked_axes(2, 4.8)
    day = result.bad_day(service)
    if day.empty:
        replicas.remove()
        return say_empty(figure, rates, "The file holds no day of this service.")
    rates.get_gridspec().set_height_ratios([2.4, 1])
    hours = np.append(day["start"], day["end"].iloc[-1]) - day["start"].iloc[0]
    missed = rates.stairs(day["demand"], hours, baseline=day["on_time"], fill=True,
                          color=colour(1), alpha=0.45, linewidth=0)
    demand = rates.stairs(day["demand"], hours, baseline=None, color="black")
    capacity = rates.stairs(day["capacity"], hours, baseline=None, color=colour(0), linewidth=1.5)
    rates.set(ylabel="Requests a second",
              ylim=(0, 1.08 * max(day["demand"].max(), day["capacity"].max()) or 1))
    legend(rates, [capacity, demand, missed], ["capacity", "demand", "missed"], "above")
    wanted = replicas.stairs(day["replicas_wanted"], hours, baseline=None, color="#444444",
                             linestyle="--")
    up = replicas.stairs(day["replicas_up"], hours, baseline=None, color=colour(0), linewidth=1.5)
    legend(replicas, [wanted, up], ["wanted", "up"], "above")
    replicas.set(ylabel="Replicas", xlabel="Hour of the day", xlim=(0, hours[-1]))
    replicas.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 3, 6, 10]))
    replicas.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    figure.align_ylabels()
    return figure


def _causes(result: Result, service: str) -> dict[str, float]:
    """The share of the requests that each cause makes miss, with the faults split by mode."""
    budget = tables.error_budget(result).query("service == @service")
    budget = budget[budget["share"] > 1e-4 * budget["share"].max()]
    modes, causes = (budget[budget["by"] == by] for by in ("mode", "cause"))
    return ({_CAUSES.get(name, name): share for name, share in zip(causes["name"], causes["share"])
             if name != "faults" or modes.empty}
            | {f"“{name}” faults": share for name, share in zip(modes["name"], modes["share"])})


def error_budget(results: Results, service: str) -> Figure:
    """The share of a service's requests that miss the objective, by cause."""
    each = as_list(results)
    shares = {index: found for index, result in enumerate(each)
              if (found := _causes(result, service))}
    return share_bars(each, shares, "all requests", percent)[0]


def _budget_text(result: Result, service: str) -> str:
    missed = 1 - result.json["services"][service]["service_reliability"]["mean"]
    if missed <= 0:
        return "No request misses the objective."
    text = f"{percent(missed)} of the requests miss the objective."
    promise = _scenario.value(result.scenario, "sla.promise")
    is_promised = (_scenario.value(result.scenario, "sla.level") == "service"
                   and _scenario.value(result.scenario, "sla.service") in (None, service))
    if is_promised and promise < 1:
        text += (f" The promise of {level(promise)} allows {percent(1 - promise)}, so the mean "
                 f"uses {missed / (1 - promise):,.0%} of the budget.")
    return text


def _overview(results: list[Result]) -> str:
    frame = tables.services(results).dropna(subset="service_reliability")
    names = ["result", "service"] if len(results) > 1 else ["service"]
    rows = [[*(row[name] for name in names),
             *(SHARE.value(row[name]) for name in (
                 "service_reliability", "service_reliability_p05", "served", "availability")),
             number(row["replicas_up"])] for row in frame.to_dict("records")]
    return (section("Services", "Shares of the requests, and of the time in which capacity is at "
                    "least demand. One trajectory in twenty is worse than the p05.")
            + long_table([*names, "within the objective", "p05", "answered", "enough capacity",
                          "replicas up"], rows, len(names)))


def _days_searched(result: Result, days: int) -> str:
    """Only the first trajectories are replayed to find the day."""
    text = f"The worst of {counted(days, 'simulated day')}"
    in_all = result.json["trajectories"] * (_scenario.hours(result.scenario, "run.horizon") or 0)
    if in_all and days + 1 >= in_all / 24:
        return f"{text}."
    return (f"{text}, from only the first few of {result.json['trajectories']:,} trajectories, so "
            "the run probably has worse ones.")


def _of_service(results: list[Result], service: str) -> Iterator[str]:
    owners = [(owner, result) for owner, result in with_owners(results)
              if result.json.get("services", {}).get(service, {}).get("service_reliability")]
    for owner, result in owners:
        if not (day := result.bad_day(service)).empty:
            on_time, demand = ((day[name] * (day["end"] - day["start"])).sum()
                               for name in ("on_time", "demand"))
            met = f" {percent(on_time / demand)} of its requests were on time." if demand else ""
            yield section(f"{owner}A bad day of “{service}”",
                          f"{_days_searched(result, day.attrs['days'])}{met} The "
                          "shaded demand missed the objective. For every event, run: faultline "
                          f"trace RESULT.h5 --trajectory {day.attrs['trajectory']}",
                          bad_day(result, service))
    yield section(f"The error budget of “{service}”",
                  " ".join(owner + _budget_text(result, service) for owner, result in owners),
                  error_budget(results, service))
    symptoms = tables.error_budget(results).query("service == @service and by == 'symptom'")
    yield folded("What became of those requests", table(["", "share of all requests"], (
        [(f"{row.result}: " if len(results) > 1 else "") + _SYMPTOMS.get(row.name, row.name),
         percent(row.share)] for row in symptoms.itertuples())))


def sections(results: Results) -> Iterator[str]:
    """The sections as HTML. There are none if no result has a service."""
    each = as_list(results)
    frame = tables.services(each).dropna(subset="service_reliability")
    if frame.empty:
        return
    yield _overview(each)
    worst_first = list(frame.sort_values("service_reliability", kind="stable")["service"].unique())
    for service in worst_first[:_MOST_DRAWN]:
        yield from _of_service(each, service)
    if len(worst_first) > _MOST_DRAWN:
        yield element("p", f"Only the {_MOST_DRAWN} least reliable services are drawn.", "note")
