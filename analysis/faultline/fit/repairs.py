"""Fits how long nodes stay in repair, with repair hours and shortages."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Iterable, Iterator

import numpy as np
import pandas as pd

from faultline._text import counted, percent
from faultline.fit.burst_modes import Bursts
from faultline.fit.durations import Durations, fit_durations, fit_ranges
from faultline.fit.estimates import Estimate, Floats
from faultline.fit.keys import Prior, correlated
from faultline.fit.laws import FEWEST_EVENTS, KEYS, TIMES, kaplan_meier
from faultline.fit.log import FaultLog
from faultline.fit.messages import quoted, some
from faultline.fit.office_hours import Week, find_hours, minute_of_week, week_time
from faultline.fit.repair_level import FACTORS, Level, fit_level
from faultline.fit.rounding import return_by_the_clock
from faultline.fit.shortages import Shortages, find_shortages
from faultline.fit.toml import Tables, duration, rounded
from faultline.fit.uncertainty import Errors, prior_around
from faultline.fit.wording import long_time, ranged

_FEW_BURSTS = 5  # a mode with fewer bursts takes the repair times of its category
_ERRORS = 2.5  # standard errors by which the mean wait for office hours may differ from the model's


@dataclass(frozen=True)
class _RepairGroup:
    """Repairs that share a distribution."""

    rows: pd.DataFrame  # with the hours of work, which leave out any wait for office hours
    times: Durations | None  # None if the faults need no repair
    keeps_hours: bool
    weight: float  # the share of an independent repair that each row counts as


@dataclass(frozen=True)
class Repairs:
    log: FaultLog
    groups: dict[str, _RepairGroup]  # by mode; modes may share one
    shortages: Shortages | None
    week: Week | None
    by_the_clock: bool
    level: Level | None
    bursts: Bursts
    rate_errors: Errors = field(default_factory=dict)

    def at_todays_rate(self, days: Floats, rates: Floats, errors: Errors) -> "Repairs":
        """These repairs at today's fault rate, whose logarithm has `errors`. `rates` has the rate
        between the edges `days`, relative to today's."""
        level = _level(self.groups.values(), self.bursts, self.log.span, days, rates)
        return replace(self, level=level, rate_errors=errors)

    @property
    def times(self) -> dict[str, Durations | None]:
        return {mode: group.times for mode, group in self.groups.items()}

    @property
    def warmup(self) -> float:
        """A warm-up in which the nodes in repair reach a steady count."""
        return 4 * max([self.shortages.lasts.value if self.shortages else 0,
                        float(self.week.waits.max()) if self.week else 0,
                        *(each.mean for each in self.times.values() if each)])

    def keys(self, mode: str) -> dict[str, Any]:
        if not (group := self.groups.get(mode)) or not group.times:
            return {}
        return {"repair": group.times.written()} | (
            {"any_hour": True} if self.week and not group.keeps_hours else {})

    def tables(self) -> Tables:
        keys: dict[str, Any] = {"factor": rounded(self.level.factor)} if self.level else {}
        keys |= {"hours": self.week.written()} if self.week else {}
        tables: Tables = {("repair",): keys} if keys else {}
        if found := self.shortages:
            tables["shortages",] = {"share": rounded(found.share.value),
                                    "every": duration(found.every.value),
                                    "lasts": duration(found.lasts.value)}
        return tables

    def tables_of_today(self) -> Tables:
        """The tables that a forecast from the log's end also needs."""
        return {("repair",): {"time_zero": week_time(self.log, self.log.span)}} if self.week else {}

    def priors(self, modes: Iterable[str]) -> Iterator[Prior]:
        numbers = {id(group): at for at, group in enumerate(self.groups.values())}
        for mode in modes:
            if (group := self.groups.get(mode)) and group.times and (law := group.times.law):
                keys = [("failure", mode, "repair", name) for name in KEYS[law.family] if name]
                yield from correlated(keys, [_range(law.time, *TIMES), law.shape],
                                      _pair(group.times.correlation)[:len(keys), :len(keys)],
                                      f"repair_{numbers[id(group)]}")
        if self.level:
            coming = self.level.coming
            errors = {name: self.level.power * each for name, each in self.rate_errors.items()}
            prior = prior_around(("repair", "factor"), coming.value, errors, coming.log_error ** 2)
            yield replace(prior, estimate=prior.estimate.within(*FACTORS))
        if found := self.shortages:
            yield Prior(("shortages", "share"), _range(found.share, 0, 1))
            # Longer shortages are seldom missed, so then they are fewer.
            yield from correlated([("shortages", "lasts"), ("shortages", "every")],
                                  [_range(found.lasts, *TIMES), _range(found.every, *TIMES)],
                                  _pair(found.lasts.log_error / found.every.log_error), "shortage")

    def parameters(self, modes: Iterable[str]) -> Iterator[tuple[str, str, str, Estimate]]:
        """Yields the mode, name, family and estimate of each parameter."""
        times = self.times
        for mode in modes:
            if (fitted := times.get(mode)) and (law := fitted.law):
                yield from ((mode, f"repair.{name}", law.family, estimate) for name, estimate
                            in zip(KEYS[law.family], (law.time, law.shape)) if name)
        if self.level:
            yield "", "repair.factor", "", self.level.coming
        if found := self.shortages:
            yield from (("", f"shortages.{name}", "", getattr(found, name))
                        for name in ("share", "every", "lasts"))

    def in_words(self, mode: str) -> str:
        if not (group := self.groups.get(mode)) or not group.times:
            return "none"
        return group.times.in_words() + (", then the wait for hours" if group.keeps_hours else "")

    def sentences(self) -> Iterator[str]:
        yield _shortages_in_words(self.log, self.shortages)
        if self.week:
            yield (f"Repair hours: nodes return only {'; '.join(self.week.written())}"
                   + ("" if self.log.began else ", if the log began on a Monday at 00:00")
                   + f". That adds {long_time(float(self.week.waits.mean()))} to a repair.")
        elif self.by_the_clock:
            yield ("Most nodes return at set times of the day, but too many at others for "
                   "repair.hours. The fit may understate the peak of nodes out; check it with "
                   "--replay.")
        if self.level:
            yield (f"Repairs in a month to come take {ranged(self.level.coming)} times as long as "
                   "in the log.")
        if unseen := [name for name, rows in self.log.repairs.groupby("category")
                      if rows["open"].all()]:
            yield ("No repair was seen to end, so its time is only a lower bound: "
                   f"{some(unseen, 30)}.")

    def quantiles(self, mode: str) -> tuple[Floats, Floats, Floats] | None:
        """Each logged time, the share that lasts beyond it, and the fitted time for that share."""
        if not (group := self.groups.get(mode)) or not (repair := group.times):
            return None
        times, left = kaplan_meier(group.rows["hours"].to_numpy(), _seen(group.rows),
                                   np.ones(len(group.rows)))
        shares = 1 - (left + np.append(1, left[:-1])) / 2
        return times, left, (repair.law.quantiles(shares) if repair.law
                             else np.quantile(repair.values, shares))


def _range(estimate: Estimate, least: float, most: float) -> Estimate:
    """The lognormal with this mean and relative error. The interval from a few events has a long
    tail, and draws from it would keep more nodes away than the log did."""
    variance = math.log1p(estimate.log_error ** 2)
    median = min(max(estimate.value * math.exp(-variance / 2), least), most)
    return Estimate.around(median, math.sqrt(variance)).centred_within(least, most).within(
        least, most)


def _pair(correlation: float) -> Floats:
    return np.array([[1, correlation], [correlation, 1]])


def _seen(rows: pd.DataFrame) -> Floats:
    return np.asarray(1 - rows["open"].to_numpy(float))


def _shortages_in_words(log: FaultLog, found: Shortages | None) -> str:
    if found is None:
        return "Shortages: none found."
    held = log.faults.loc[found.held, "category"].unique()
    planned = (f" All were {quoted(held[0])}; if that was planned work, leave it out with "
               "--ignore." if len(held) == 1 and log.faults["category"].nunique() > 1 else "")
    return (f"Shortages: {found.count:,}, which held {counted(len(found.held), 'node')}. One "
            f"catches {ranged(found.share, percent)} of the repairs for "
            f"{ranged(found.lasts, long_time)}, after {ranged(found.every, long_time)} "
            f"without.{planned}")


def _with_waits(log: FaultLog, week: Week | None, categories: set[str]) -> pd.DataFrame:
    """The repairs, with bounds: the work on each ended at most `before` hours before the node
    returned, or `after` hours after."""
    rows = log.repairs.assign(hours=lambda rows: rows["end"] - rows["start"], before=0.0, after=0.0,
                              waits=lambda rows: rows["category"].isin(categories))
    if week:
        ended = rows["waits"] & ~rows["open"] & (rows["hours"] > 0)
        rows.loc[ended, ["before", "after"]] = np.transpose(week.finished_within(
            minute_of_week(log, rows["end"][ended].to_numpy(float))))
        # A node that was still away may have been waiting since the last closing.
        rows.loc[rows["waits"] & rows["open"], "before"] = Week(week.is_open[::-1]).waits[
            -1 - minute_of_week(log, np.array([log.span]))[0]]
    return rows


def _fit_waiting_group(rows: pd.DataFrame, week: Week, resolution: float,
                       weight: float) -> _RepairGroup:
    """Fits repairs that wait for office hours. Where the site's practice differs from the engine's
    rule, the times are scaled to keep the mean."""
    most = (rows["hours"] + rows["after"]).mask(rows["open"], np.inf).to_numpy()
    times, work = fit_ranges((rows["hours"] - rows["before"]).clip(lower=0).to_numpy(), most,
                             resolution, weight)
    waits = (rows["hours"] - work)[~rows["open"]]
    excess = float(waits.mean() - week.waits.mean())
    if abs(excess) > _ERRORS * week.waits.std() / math.sqrt(weight * len(waits)):
        factor = max(1 + excess / times.mean, 0.01)
        times, work = times.scaled(factor), factor * work
    return _RepairGroup(rows.assign(hours=work), times, True, weight)


def _fit_group(own: pd.DataFrame, free: pd.DataFrame, week: Week | None, resolution: float,
               plain: bool, weight: float = 1) -> _RepairGroup:
    """Fits the rows of `own` that no shortage held, or all `free` rows if none of those ended."""
    rows = own[own.index.isin(free.index)]
    was_held = len(rows) < len(own)
    if was_held and rows["open"].all():
        rows = free
    if week and rows["waits"].all() and (rows["hours"][~rows["open"]] > 0).any():
        return _fit_waiting_group(rows, week, resolution, weight)
    times = fit_durations(rows["hours"].to_numpy(), _seen(rows), resolution, plain, weight)
    if times is None and was_held:
        times = Durations(None, np.zeros(1))  # a shortage can hold only what goes to repair
    return _RepairGroup(rows, times, False, weight)


def _level(groups: Iterable[_RepairGroup], bursts: Bursts, span: float,
           days: Floats, rates: Floats) -> Level | None:
    """Fits repair.factor. It also carries the uncertainty in the mean of empirical repair times,
    which have no key of their own for it."""
    parts, uncertainty = [], 0.0
    for at, group in enumerate({id(each): each for each in groups}.values()):
        if not group.times:
            continue
        rows, values = group.rows, group.times.values
        tails = np.cumsum(values[::-1])[::-1] / np.arange(len(values), 0, -1)
        expected = tails[np.searchsorted(values, rows["hours"]).clip(max=len(values) - 1)]
        rows = rows.assign(mode=at, hours=rows["hours"].mask(
            rows["open"], np.maximum(expected, rows["hours"])))
        if not group.times.law:
            uncertainty += float(rows["hours"].var(ddof=0)) * len(rows) / group.weight
        parts.append(rows)
    if not parts or not (total := sum(float(each["hours"].sum()) for each in parts)):
        return None
    rows = pd.concat(parts)
    rows = rows[~rows.index.isin(bursts.numbers.index[bursts.numbers.duplicated()])]
    then = np.interp(rows["start"], (days[1:] + days[:-1]) / 2, rates)
    level = fit_level(rows.reset_index(), then, span, uncertainty / total ** 2)
    return level if level.coming.log_error > 0.01 else None


def fit_repairs(logged: FaultLog, log: FaultLog, bursts: Bursts, plain: bool) -> Repairs:
    """`log` is `logged` with its rounded times spread out."""
    week, waiting = (None if plain else find_hours(logged)) or (None, set())
    rows = _with_waits(log if logged.resolution >= 24 else logged, week, waiting)
    shortages = None if plain else find_shortages(logged, bursts.window, rows["before"])
    free = rows.drop(shortages.held) if shortages else rows
    groups, rest = {}, rows
    for mode in bursts.modes:
        if len(mode.rows) >= FEWEST_EVENTS or (mode.together and len(mode.starts) >= _FEW_BURSTS):
            groups[mode.name] = _fit_group(rows.loc[mode.rows], free, week, log.resolution, plain,
                                           mode.weight)
            rest = rest.drop(mode.rows)
    groups |= {str(name): _fit_group(own, free, week, log.resolution, plain)
               for name, own in rest.groupby("category")}
    groups |= {mode.name: groups[mode.category] for mode in bursts.modes if mode.name not in groups}
    level = None if plain else _level(groups.values(), bursts, log.span, np.zeros(2), np.ones(1))
    return Repairs(log, groups, shortages, week,
                   logged.resolution <= 1 and return_by_the_clock(logged.faults), level, bursts)
