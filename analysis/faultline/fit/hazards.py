"""Fits lifetimes, bad weeks and lemons in turn, since each can pass for another."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faultline.fit.estimates import Floats, penalty
from faultline.fit.exposure import Clocks, Fleet
from faultline.fit.laws import FEWEST_EVENTS, binned_log_likelihood
from faultline.fit.lemons import Lemons, fit_lemons
from faultline.fit.lifetimes import Evidence, Lifetime, fit_lifetime
from faultline.fit.weather import Weather, fit_weather

_WEATHER_ROUNDS = 3
_LEMON_ROUNDS = 8
_SETTLED = 0.2  # gain in log-likelihood
_MOST_THINNING = 1e4  # the factors multiply the engine's work for a mode that ages


@dataclass(frozen=True)
class Hazards:
    fleet: Fleet
    clocks: list[Clocks]
    burst_times: Floats
    known_age: float | None
    lifetimes: tuple[Lifetime, ...] = ()
    lemons: Lemons | None = None
    weather: Weather | None = None

    @property
    def by_node(self) -> Floats:
        return self.lemons.factors if self.lemons else np.ones_like(self.fleet.copies)

    @property
    def by_day(self) -> Floats:
        return self.weather.factors if self.weather else np.ones(len(self.fleet.days) - 1)

    @property
    def pace(self) -> float:
        return float(np.average(self.by_node, weights=self.fleet.copies) * self.by_day.mean())

    def with_lifetimes(self, plain: bool = False) -> "Hazards":
        evidence = (Evidence(self.fleet.ages, each.events,
                             each.exposure(self.by_node, self.by_day), self.pace)
                    for each in self.clocks)
        return replace(self, lifetimes=tuple(fit_lifetime(each, self.known_age, plain)
                                             for each in evidence))

    def with_weather(self) -> "Hazards":
        fleet, days = self.fleet, len(self.by_day)
        times = np.append(fleet.end[fleet.cause >= 0], self.burst_times)
        expected = np.full(days, len(self.burst_times) / self.by_day.sum())
        for clocks, lifetime in zip(self.clocks, self.lifetimes):
            expected += clocks.expected_by_day(lifetime.rates, self.by_node)
        counts = np.bincount(fleet.day_of(times), minlength=days).astype(float)
        return replace(self, weather=fit_weather(counts, expected, fleet.span))

    def with_lemons(self) -> "Hazards":
        fleet = self.fleet
        expected = np.sum([clocks.expected_by_node(lifetime.rates, self.by_day)
                           for clocks, lifetime in zip(self.clocks, self.lifetimes)], axis=0)
        counts = np.bincount(fleet.node, fleet.cause >= 0).astype(float)
        return replace(self, lemons=fit_lemons(counts, expected, fleet.copies))

    def score(self) -> float:
        """Log-likelihood less penalty, given the weather, whichever nodes the lemons are."""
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


def fit_hazards(start: Hazards, plain: bool) -> Hazards:
    fitted = start.with_lifetimes(plain)
    count = sum(clocks.count for clocks in start.clocks)
    if plain or count < FEWEST_EVENTS:
        return fitted
    for _ in range(_WEATHER_ROUNDS):
        trial = fitted.with_weather()
        if trial.weather is None and fitted.weather is None:
            break
        fitted = trial.with_lifetimes()
    # A falling hazard hides lemons, and a rising one hides them from an exponential fit.
    rival = _settle_lemons(fitted.with_lifetimes(plain=True)) or _settle_lemons(fitted)
    if rival is None or rival.score() <= fitted.score():
        return fitted
    for _ in range(_LEMON_ROUNDS):
        pace, rival = rival.pace, rival.with_weather().with_lifetimes()
        if rival.weather is None:
            break
        rival = rival.with_lemons().with_lifetimes()
        if abs(rival.pace / pace - 1) < 0.1 / math.sqrt(count):
            break
    if rival.lemons and rival.weather and (
            rival.lemons.factor.value * rival.weather.factor.value > _MOST_THINNING):
        return rival.with_lifetimes(plain=True).with_weather().with_lifetimes(plain=True)
    return rival
