"""Drift and its forecasts, on logs that NumPy generates, independently of the engine."""

import math
from pathlib import Path

import numpy as np
import pytest
from generated import write_log
from program import FAULTLINE, run_json
from scipy import special, stats

from faultline.fit import scenario, toml
from faultline.fit.backtest import BacktestOptions, backtest, months
from faultline.fit.drift import DriftPrior, fit_drift
from faultline.fit.levels import fit_levels
from faultline.fit.log import LogOptions, read_log
from faultline.fit.model import fit_model

RARE = 1e-3


@pytest.fixture(autouse=True)
def with_the_engine(monkeypatch):
    monkeypatch.setenv("FAULTLINE_PROGRAM", str(FAULTLINE))


def wandering(random, days, sigma, reverts=180):
    """Each day's factor, from a stationary Ornstein-Uhlenbeck process."""
    kept, spread = math.exp(-1 / reverts), sigma * math.sqrt(reverts / 30 / 2)
    logs = [spread * random.normal()]
    for noise in random.normal(size=days - 1):
        logs.append(kept * logs[-1] + spread * math.sqrt(1 - kept ** 2) * noise)
    return np.exp(logs)


def arrivals(random, daily):
    days = np.repeat(np.arange(len(daily)), random.poisson(daily))
    return np.sort(24 * (days + random.random(len(days))))


def log_of(random, daily, nodes=2000, weights=None):
    times = arrivals(random, daily)
    rows = zip(random.choice(nodes, len(times), p=weights), times, times, ["x"] * len(times))
    return read_log(write_log(rows), LogOptions(nodes, since="0", until=str(24 * len(daily))))


def drift_of(random, daily):
    return fit_drift(arrivals(random, daily), 24.0 * np.arange(len(daily) + 1),
                     np.ones(len(daily)), 0, DriftPrior())


@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_hidden_level_agrees_with_a_sum_over_a_grid(noise):
    counts, expected = np.array([20.0, 45, 90]), np.array([1.0, 2, 1.5])
    spreads, memories = np.array([0.3, 1.0]), np.array([2.0, 6.0])
    found = fit_levels(counts, expected, noise, spreads, memories)
    evidence, grid = [], np.linspace(-2, 9, 441)
    due = expected[:, None] * np.exp(grid)
    seen = (stats.nbinom.pmf(counts[:, None], 1 / noise, 1 / (1 + noise * due)) if noise
            else stats.poisson.pmf(counts[:, None], due))
    for at, (spread, memory) in enumerate(zip(spreads, memories)):
        def moved(chances, usual, bins):
            kept = math.exp(-bins / memory)
            return chances @ stats.norm.pdf(grid, usual + kept * (grid[:, None] - usual),
                                            spread * math.sqrt(1 - kept ** 2))

        def today(usual):
            chances = stats.norm.pdf(grid, usual, spread) * seen[0]
            return moved(moved(moved(chances, usual, 1) * seen[1], usual, 1) * seen[2], usual, 0.5)

        joint = np.array([today(usual) for usual in grid[::8]])
        pairs = np.stack(np.meshgrid(grid, grid[::8])).reshape(2, -1)
        evidence.append(math.log(joint.sum()))
        assert [found.today[at], found.usual[at]] == pytest.approx(
            np.average(pairs, 1, joint.ravel()), abs=0.03)
        assert found.covariance[at] == pytest.approx(np.cov(pairs, aweights=joint.ravel(), ddof=0),
                                                     rel=0.05)
    assert np.diff(found.evidence) == pytest.approx(np.diff(evidence), abs=0.03)


@pytest.mark.parametrize("sigma", [0.3, 0.8])
def test_the_pace_of_a_drift_and_today_s_level_are_covered(sigma):
    random, logs, paces, misses = np.random.default_rng(1), 30, 0, []
    for _ in range(logs):
        daily = 3 * wandering(random, 720, sigma)
        drift = drift_of(random, daily)
        paces += drift.sigma.low < sigma < drift.sigma.high
        misses.append(math.log(daily.mean() / drift.factors.mean() / daily[-1])
                      / math.sqrt(drift.covariance[0, 0]))
    assert paces >= stats.binom.ppf(RARE, logs, 0.95)
    assert RARE < stats.chi2.cdf(np.sum(np.square(misses)), logs) < 1 - RARE


def test_a_short_log_keeps_its_mean_and_takes_the_drift_of_real_fleets():
    log = read_log(write_log([(0, 10, 10, "x"), (1, 50, 50, "x"), (2, 70, 70, "x")]),
                   LogOptions(10, since="0", until="100"))
    model, prior = fit_model(log), DriftPrior()
    assert model.modes[0].lifetime.time.value == pytest.approx(1000 / 3, 1e-4)
    assert model.drift.toward == 1 and model.drift.steady == pytest.approx(prior.steady, abs=0.02)
    assert model.drift.sigma.value == pytest.approx(prior.sigma, rel=0.25)


def test_a_long_steady_log_gets_the_band_of_a_poisson_process():
    table = months(backtest(log_of(np.random.default_rng(2), np.full(1440, 3.0)),
                            BacktestOptions(draws=60, models=("fitted",))))
    low, high = stats.poisson.ppf([0.05, 0.95], 90)
    assert (table["fitted high"] - table["fitted low"]).mean() == pytest.approx(high - low, 0.25)


def test_a_forecast_starts_from_the_recent_level():
    daily = np.repeat([10.0, 2.0], [300, 420])
    first = months(backtest(log_of(np.random.default_rng(3), daily),
                            BacktestOptions(0.9, 60))).iloc[0]
    assert 40 < first["fitted median"] < 90 and first["fitted holds"]
    assert first["plain low"] > 120


@pytest.mark.parametrize("before, after", [(2.0, 8.0), (8.0, 2.0)])
def test_a_lasting_change_is_not_fitted_as_bad_weeks(before, after):
    model = fit_model(log_of(np.random.default_rng(21), np.repeat([before, after], [240, 120])))
    assert model.hazards.weather is None
    today = model.modes[0].lifetime.time
    assert after / 2 < 24 * 2000 / today.high < after < 24 * 2000 / today.low


def test_a_hole_in_the_log_is_neither_a_drift_nor_time_at_risk():
    log = log_of(np.random.default_rng(22), np.repeat([3.0, 0, 3.0], 90))
    model = fit_model(log)
    assert "left out of the rates" in log.notes[-1] and not model.hazards.drift.seen
    assert 24 * 2000 / model.modes[0].lifetime.time.value == pytest.approx(3, 4 / math.sqrt(540))


def test_the_bands_hold_the_months_of_drifting_fleets():
    random = np.random.default_rng(4)
    tables = [months(backtest(log_of(random, wandering(random, 540, 0.5)),
                              BacktestOptions(2 / 3, 40, models=("fitted",)))) for _ in range(6)]
    held = [table["fitted holds"].mean() for table in tables]
    # A fleet's months hold or miss together, so the fleets are the trials.
    assert np.mean(held) > 0.9 - special.ndtri(1 - RARE) * 0.2 / math.sqrt(len(held))


def test_uncertain_lemons_do_not_widen_the_prior_of_the_fleet_s_total_rate():
    random, weights = np.random.default_rng(5), np.repeat([6.0, 1.0], [400, 1600])
    log = log_of(random, np.full(720, 2.0), weights=weights / weights.sum())
    model = fit_model(log)
    assert model.hazards.lemons
    tables = scenario.with_job(scenario.fitted_tables(model, 20_000), 20_000, None)
    tables["run",] = {"horizon": "720 d"}
    tables["job",] = {"nodes": 20_000}
    tables = {key: each for key, each in tables.items() if key != ("drift",)}
    tables["prior",] = {key: each for key, each in tables["prior",].items() if "drift" not in key}

    def spread():
        Path("fitted.toml").write_text(toml.text([], tables))
        return run_json("fitted.toml", "-n", 100, "--force")["failures"]["x"]

    together = spread()
    assert together["mean"] == pytest.approx(10 * len(log.faults), 0.03)
    assert together["sd"] / together["mean"] < 2 / math.sqrt(len(log.faults))
    for prior in tables["prior",].values():
        prior.pop("shared", None)
    assert spread()["sd"] > 2 * together["sd"]
