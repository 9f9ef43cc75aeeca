"""Fits lifetimes, drift, bad weeks and lemons in turn, since each can pass for another."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faultline.fit.drift import Drift, DriftPrior, fit_drift
from faultline.fit.estimates import Floats, penalty
from faultline.fit.exposure import Clocks, Fleet
from faultline.fit.laws import FEWEST_EVENTS, binned_log_likelihood
from faultline.fit.lemons import Lemons, fit_lemons
from faultline.fit.lifetimes import LifeTable, Lifetime, fit_lifetime
from faultline.fit.weather import Weather, fit_weather

_CALENDAR_ROUNDS = 2
_LEMON_ROUNDS = 8
_SETTLED = 0.2  # gain in log-likelihood


@dataclass(frozen=True)
class Hazards:
    fleet: Fleet
    clocks: list[Clocks]
    burst_times: Floats
    job_times: Floats
    known_age: float | None
    drift_prior: DriftPrior
    lifetimes: tuple[Lifetime, ...] = ()
    lemons: Lemons | None = None
    weather: Weather | None = None
    drift: Drift | None = None
    may_age: bool = True

    @property
    def by_node(self) -> Floats:
        return self.lemons.factors if self.lemons else np.ones_like(self.fleet.copies)

    @property
    def by_drift(self) -> Floats:
        return self.fleet.logged * self.drift.factors if self.drift else self.fleet.logged

    @property
    def by_day(self) -> Floats:
        return self.by_drift * self.weather.factors if self.weather else self.by_drift

    @property
    def pace(self) -> float:
        return float(np.average(self.by_node, weights=self.fleet.copies) * self.by_day.mean())

    def with_lifetimes(self, plain: bool = False) -> "Hazards":
        tables = (LifeTable(self.fleet.ages, each.events, each.exposure(self.by_node, self.by_day),
                            self.pace, self.fleet.copies.sum())
                  for each in self.clocks)
        return replace(self, lifetimes=tuple(fit_lifetime(each, self.known_age,
                                                          plain or not self.may_age)
                                             for each in tables))

    def _calendar(self) -> tuple[Floats, Floats]:
        """The times of faults and bursts, and the count expected on each calm day at today's
        level."""
        expected = np.full_like(self.by_day, len(self.burst_times) / self.by_day.sum())
        for clocks, lifetime in zip(self.clocks, self.lifetimes):
            due = clocks.expected_by_day(lifetime.rates, self.by_node)
            expected += due * clocks.count / max(float(due @ self.by_day), 1e-300)
        return np.append(self.fleet.end[self.fleet.cause >= 0], self.burst_times), expected

    def with_weather(self) -> "Hazards":
        times, expected = self._calendar()
        if len(times) < FEWEST_EVENTS:
            return self
        counts = np.bincount(self.fleet.day_of(times), minlength=len(expected)).astype(float)
        return replace(self, weather=fit_weather(counts, expected * self.by_drift, self.fleet.span))

    def with_drift(self) -> "Hazards":
        """Bad weeks count as noise here, since a forecast will not know when they come."""
        times, expected = self._calendar()
        expected = (expected * self.by_day.sum() + len(self.job_times)) / self.by_drift.sum()
        rate_variance = self.weather.rate_variance(self.fleet.span) if self.weather else 0
        return replace(self, drift=fit_drift(np.append(times, self.job_times), self.fleet.days,
                                             expected * self.fleet.logged, rate_variance,
                                             self.drift_prior))

    def with_lemons(self) -> "Hazards":
        fleet = self.fleet
        expected = np.sum([clocks.expected_by_node(lifetime.rates, self.by_day)
                           for clocks, lifetime in zip(self.clocks, self.lifetimes)], axis=0)
        counts = np.bincount(fleet.node, fleet.cause >= 0).astype(float)
        return replace(self, lemons=fit_lemons(counts, expected, fleet.copies))

    def score(self) -> float:
        """The penalised log-likelihood, given the bad weeks and marginal over which nodes are
        lemons."""
        total = self.lemons.score if self.lemons else 0.0
        for clocks, lifetime in zip(self.clocks, self.lifetimes):
            exposure = (np.zeros_like(clocks.events) if self.lemons
                        else clocks.exposure(self.by_node, self.by_day))
            total += (binned_log_likelihood(clocks.events, exposure, lifetime.rates)
                      - penalty(lifetime.parameters, clocks.count))
        return total


def _settle_lemons(start: Hazards) -> Hazards | None:
    trial, score = start.with_lemons(), -math.inf
    for _ in range(_LEMON_ROUNDS):
        if trial.lemons is None or trial.score() < score + _SETTLED:
            break
        score, trial = trial.score(), trial.with_lifetimes().with_lemons()
    return trial if trial.lemons else None


def _trend_score(hazards: Hazards) -> float:
    """The penalised log-likelihood of the lifetimes, marginal over the drift."""
    steady = replace(hazards, drift=None)
    count = sum(clocks.count for clocks in hazards.clocks)
    due = sum(float(np.sum(clocks.exposure(steady.by_node, steady.by_day) * lifetime.rates))
              for clocks, lifetime in zip(hazards.clocks, hazards.lifetimes))
    drift = hazards.with_drift().drift
    assert drift
    return (steady.score() + count * math.log(count / due) + due - count
            + drift.score(hazards.drift_prior))


def _ageing_or_drift(start: Hazards) -> Hazards:
    """Ageing and drift can both explain a trend, and whichever is fitted first would absorb it. So
    both orders are tried."""
    ageing = start.with_lifetimes()
    if all(each.law.family == "exponential" for each in ageing.lifetimes):
        return ageing
    drifting = start.with_lifetimes(plain=True).with_drift().with_lifetimes()
    return max(ageing, drifting, key=_trend_score)


def _with_calendar(start: Hazards) -> Hazards:
    """Fits drift and bad weeks in turn, each to the other's residual. The likelier goes first."""
    start = replace(start, drift=None)
    fitted, bad_weeks = start.with_drift(), start.with_weather()
    if bad_weeks.weather and fitted.drift and (
            bad_weeks.weather.score > fitted.drift.score(start.drift_prior)):
        fitted = bad_weeks.with_drift()
    for _ in range(_CALENDAR_ROUNDS):
        last, fitted = fitted, fitted.with_weather()
        if last.weather is None and fitted.weather is None:
            break
        fitted = fitted.with_drift()
    return fitted


def _with_lemons_if_any(start: Hazards) -> Hazards:
    fitted = start.with_lifetimes()
    count = sum(clocks.count for clocks in start.clocks)
    if count < FEWEST_EVENTS:
        return fitted
    if fitted.weather:
        fitted = fitted.with_weather().with_drift().with_lifetimes()
    # A falling hazard hides lemons, and a rising one hides them from an exponential fit.
    trial = _settle_lemons(fitted.with_lifetimes(plain=True)) or _settle_lemons(fitted)
    if trial is None or trial.score() <= fitted.score():
        return fitted
    for _ in range(_LEMON_ROUNDS):
        pace, trial = trial.pace, trial.with_weather().with_drift().with_lifetimes()
        if trial.weather is None:
            break
        trial = trial.with_lemons().with_lifetimes()
        if abs(trial.pace / pace - 1) < 0.1 / math.sqrt(count):
            break
    return trial


def _ages_under_drift(fitted: Hazards) -> bool:
    """Whether ageing is fitted beside a visible drift, with no known age. A shape then only mimics
    relapses and magnifies each move of the rate, which makes forecasts worse."""
    return bool(fitted.may_age and fitted.known_age is None and fitted.drift and fitted.drift.seen)


def fit_hazards(start: Hazards, plain: bool) -> Hazards:
    if plain:
        return start.with_lifetimes(plain)
    fitted = _with_calendar(_ageing_or_drift(start))
    if not _ages_under_drift(fitted):
        fitted = _with_lemons_if_any(fitted)
    if _ages_under_drift(fitted):
        return fit_hazards(replace(start, may_age=False), plain)
    return fitted
