"""All that a log tells about how long its nodes stay away."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Iterable, Iterator

import numpy as np
import pandas as pd

from faultline._text import percent
from faultline.fit.burst_modes import Bursts
from faultline.fit.doubt import Errors, prior_around
from faultline.fit.durations import Durations, fit_durations, fit_ranges
from faultline.fit.estimates import Estimate, Floats
from faultline.fit.keys import Prior, correlated
from faultline.fit.laws import FEWEST_EVENTS, KEYS, TIMES, kaplan_meier
from faultline.fit.log import FaultLog
from faultline.fit.messages import counted, quoted, some
from faultline.fit.office_hours import Week, find_hours, minute_of_week, week_time
from faultline.fit.repair_level import FACTORS, Level, fit_level
from faultline.fit.rounding import return_by_the_clock
from faultline.fit.shortages import Shortages, find_shortages
from faultline.fit.toml import Tables, duration, rounded
from faultline.fit.wording import long_time, ranged

_FEW_BURSTS = 5  # fewer tell less about their repairs than their category does
_ERRORS = 2.5  # by which the log's mean wait for office hours may differ from the engine's


@dataclass(frozen=True)
class _Shop:
    """Repairs that share a distribution."""

    rows: pd.DataFrame  # with the hours of work, which leave out any wait for office hours
    times: Durations | None  # None if the faults need no repair
    keeps_hours: bool
    worth: float  # of a row, in independent repairs


@dataclass(frozen=True)
class Repairs:
    log: FaultLog
    shops: dict[str, _Shop]  # by mode; modes may share one
    shortages: Shortages | None
    week: Week | None
    by_the_clock: bool
    level: Level | None
    bursts: Bursts
    rate_errors: Errors = field(default_factory=dict)

    def following(self, days: Floats, rates: Floats, errors: Errors) -> "Repairs":
        """At today's fault rate, whose logarithm has `errors`. `rates` has the rate between the
        edges `days`, against today's."""
        level = _level(self.shops.values(), self.bursts, self.log.span, days, rates)
        return replace(self, level=level, rate_errors=errors)

    @property
    def times(self) -> dict[str, Durations | None]:
        return {mode: shop.times for mode, shop in self.shops.items()}

    @property
    def warmup(self) -> float:
        """Long enough to fill the repair shop."""
        return 4 * max([self.shortages.lasts.value if self.shortages else 0,
                        float(self.week.waits.max()) if self.week else 0,
                        *(each.mean for each in self.times.values() if each)])

    def keys(self, mode: str) -> dict[str, Any]:
        if not (shop := self.shops.get(mode)) or not shop.times:
            return {}
        return {"repair": shop.times.written()} | (
            {"any_hour": True} if self.week and not shop.keeps_hours else {})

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
        """For a forecast from the log's end."""
        return {("repair",): {"time_zero": week_time(self.log, self.log.span)}} if self.week else {}

    def priors(self, modes: Iterable[str]) -> Iterator[Prior]:
        numbers = {id(shop): at for at, shop in enumerate(self.shops.values())}
        for mode in modes:
            if (shop := self.shops.get(mode)) and shop.times and (law := shop.times.law):
                keys = [("failure", mode, "repair", name) for name in KEYS[law.family] if name]
                yield from correlated(keys, [_range(law.time, *TIMES), law.shape],
                                      _pair(shop.times.correlation)[:len(keys), :len(keys)],
                                      f"repair_{numbers[id(shop)]}")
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
        """Mode, parameter, family and estimate."""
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
        if not (shop := self.shops.get(mode)) or not shop.times:
            return "none"
        return shop.times.in_words() + (", then the wait for hours" if shop.keeps_hours else "")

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
        if not (shop := self.shops.get(mode)) or not (repair := shop.times):
            return None
        times, left = kaplan_meier(shop.rows["hours"].to_numpy(), _seen(shop.rows),
                                   np.ones(len(shop.rows)))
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
    """The repairs. The work on each ended at most `before` hours before its end, or `after` it."""
    rows = log.repairs.assign(hours=lambda rows: rows["end"] - rows["start"], before=0.0, after=0.0,
                              waits=lambda rows: rows["category"].isin(categories))
    if week:
        ended = rows["waits"] & ~rows["open"] & (rows["hours"] > 0)
        rows.loc[ended, ["before", "after"]] = np.transpose(week.finished_within(
            minute_of_week(log, rows["end"][ended].to_numpy(float))))
        # One that was still away may have been waiting since the last closing.
        rows.loc[rows["waits"] & rows["open"], "before"] = Week(week.is_open[::-1]).waits[
            -1 - minute_of_week(log, np.array([log.span]))[0]]
    return rows


def _waiting_shop(rows: pd.DataFrame, week: Week, resolution: float, worth: float) -> _Shop:
    """Where a site's habits are not the engine's rule, the times are scaled to keep the mean."""
    most = (rows["hours"] + rows["after"]).mask(rows["open"], np.inf).to_numpy()
    times, work = fit_ranges((rows["hours"] - rows["before"]).clip(lower=0).to_numpy(), most,
                             resolution, worth)
    waits = (rows["hours"] - work)[~rows["open"]]
    excess = float(waits.mean() - week.waits.mean())
    if abs(excess) > _ERRORS * week.waits.std() / math.sqrt(worth * len(waits)):
        factor = max(1 + excess / times.mean, 0.01)
        times, work = times.scaled(factor), factor * work
    return _Shop(rows.assign(hours=work), times, True, worth)


def _shop(own: pd.DataFrame, free: pd.DataFrame, week: Week | None, resolution: float,
          plain: bool, worth: float = 1) -> _Shop:
    """From those of `own` that are among the repairs `free` of shortages, or else from all such."""
    rows = own[own.index.isin(free.index)]
    was_held = len(rows) < len(own)
    if was_held and rows["open"].all():
        rows = free
    if week and rows["waits"].all() and (rows["hours"][~rows["open"]] > 0).any():
        return _waiting_shop(rows, week, resolution, worth)
    times = fit_durations(rows["hours"].to_numpy(), _seen(rows), resolution, plain, worth)
    if times is None and was_held:
        times = Durations(None, np.zeros(1))  # a shortage can hold only what goes to repair
    return _Shop(rows, times, False, worth)


def _level(shops: Iterable[_Shop], bursts: Bursts, span: float,
           days: Floats, rates: Floats) -> Level | None:
    """It also carries the doubt about the mean of empirical times, which have no key for it."""
    parts, doubt = [], 0.0
    for at, shop in enumerate({id(each): each for each in shops}.values()):
        if not shop.times:
            continue
        rows, values = shop.rows, shop.times.values
        tails = np.cumsum(values[::-1])[::-1] / np.arange(len(values), 0, -1)
        expected = tails[np.searchsorted(values, rows["hours"]).clip(max=len(values) - 1)]
        rows = rows.assign(mode=at, hours=rows["hours"].mask(
            rows["open"], np.maximum(expected, rows["hours"])))
        if not shop.times.law:
            doubt += float(rows["hours"].var(ddof=0)) * len(rows) / shop.worth
        parts.append(rows)
    if not parts or not (total := sum(float(each["hours"].sum()) for each in parts)):
        return None
    rows = pd.concat(parts)
    rows = rows[~rows.index.isin(bursts.numbers.index[bursts.numbers.duplicated()])]
    then = np.interp(rows["start"], (days[1:] + days[:-1]) / 2, rates)
    level = fit_level(rows.reset_index(), then, span, doubt / total ** 2)
    return level if level.coming.log_error > 0.01 else None


def fit_repairs(logged: FaultLog, log: FaultLog, bursts: Bursts, plain: bool) -> Repairs:
    """`log` is `logged` with its rounded times spread out."""
    week, waiting = (None if plain else find_hours(logged)) or (None, set())
    rows = _with_waits(log if logged.resolution >= 24 else logged, week, waiting)
    shortages = None if plain else find_shortages(logged, bursts.window, rows["before"])
    free = rows.drop(shortages.held) if shortages else rows
    shops, rest = {}, rows
    for mode in bursts.modes:
        if len(mode.rows) >= FEWEST_EVENTS or (mode.together and len(mode.starts) >= _FEW_BURSTS):
            shops[mode.name] = _shop(rows.loc[mode.rows], free, week, log.resolution, plain,
                                     mode.worth)
            rest = rest.drop(mode.rows)
    shops |= {str(name): _shop(own, free, week, log.resolution, plain)
              for name, own in rest.groupby("category")}
    shops |= {mode.name: shops[mode.category] for mode in bursts.modes if mode.name not in shops}
    level = None if plain else _level(shops.values(), bursts, log.span, np.zeros(2), np.ones(1))
    return Repairs(log, shops, shortages, week,
                   logged.resolution <= 1 and return_by_the_clock(logged.faults), level, bursts)
