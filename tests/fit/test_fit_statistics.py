import math
import re
from dataclasses import replace

import numpy as np
import pytest
from generated import CASES, CONSTANT, HOURS, LEMONS, coverage, engine_faults, fitted, write_log
from scipy import stats

from faultline.fit import findings, scenario, toml
from faultline.fit.estimates import Estimate
from faultline.fit.laws import TIMES, Law, at_bound
from faultline.fit.log import LogOptions, read_log
from faultline.fit.model import fit_model
from faultline.fit.priors import priors

RARE = 1e-3


def model_of(rows, nodes, hours, **options):
    log = read_log(write_log(rows), LogOptions(nodes, since="0", until=str(hours)))
    return fit_model(log, **options)


def test_the_true_model_is_chosen_and_its_intervals_cover_the_true_parameters():
    """Four logs can show only a gross fault in one case, so all cases are also judged together."""
    def check(successes, trials, what):
        assert successes >= stats.binom.ppf(RARE, trials, 0.95), what

    logs, counts = 4, []
    for case in [case for case in CASES if "lemons and" not in case]:
        right, covered = coverage(case, logs)
        counts.append([(right, logs), (sum(covered.values()), right * len(covered))])
        check(*counts[-1][0], f"the model of {case}")
        check(*counts[-1][1], f"the intervals of {case}")
    models, intervals = np.sum(counts, axis=0)
    check(*models, "all models")
    check(*intervals, "all intervals")


def test_ageing_lemons_and_bad_weeks_are_told_apart():
    text, _, truth = CASES["Weibull, lemons and bad weeks"]
    table = findings.parameters(fitted(text, nodes=150))
    table.index = (table["mode"] + " " + table["parameter"]).str.strip()
    for name, value in truth.items():
        error = math.log(table.at[name, "high"] / table.at[name, "low"]) / 3.92
        assert abs(math.log(table.at[name, "value"] / value)) < 3.5 * error, name


def test_few_faults_give_an_exponential_over_the_time_that_nodes_worked():
    model = model_of([(0, -5, 10, "x"), (0, 20, 50, "x"), (1, 90, None, "x")], 3, 100)
    [mode] = model.modes
    assert mode.lifetime.family == "exponential"
    assert mode.lifetime.time.value == pytest.approx((300 - 10 - 30 - 10) / 2)
    assert model.repairs.times[mode.category].mean == pytest.approx(30 + 10, 1e-3)  # one has ended
    assert any("Too few faults" in line for line in findings.sentences(model))


@pytest.mark.parametrize("text, hours", [
    (CASES["Weibull, steady"][0], HOURS), (CASES["Weibull, new nodes"][0], 1500),
    (LEMONS + CONSTANT, HOURS)], ids=["steady", "young", "lemons"])
def test_the_fitted_modes_forecast_the_fleet_s_next_month(text, hours):
    nodes = 1000
    future = engine_faults(text, nodes=nodes, hours=hours + 720)
    model = model_of([row for row in future if row[1] < hours], nodes, hours)
    tables = scenario.fitted_tables(model, nodes)
    warmup = tables.pop(("run",), {"warmup": "30 d"})["warmup"]
    exact = {key: each for key, each in tables.items() if {"prior", "drift"}.isdisjoint(key)}
    written = f"run.warmup = '{warmup}'\n" + toml.text([], exact)
    forecast = [sum(row[1] >= 0 for row in engine_faults(written, each, nodes, 720))
                for each in range(12)]
    truth = [sum(row[1] >= hours for row in engine_faults(text, each, nodes, hours + 720))
             for each in range(1, 7)]
    error = math.sqrt(stats.sem(forecast) ** 2 + stats.sem(truth) ** 2
                      + 2 * np.mean(truth) ** 2 / len(model.log.faults))
    assert abs(np.mean(forecast) - np.mean(truth)) < 3.5 * error


def relapsing(**options):
    starts = np.random.default_rng(0).uniform(0, 8000, 30)
    rows = [(node, start, start + 1, "x") for node, start in enumerate(starts)]
    relapses = [(node, end + 0.02 * 3 ** node, end + 1 + 0.02 * 3 ** node, "x")
                for node, _, end, _ in rows[:10]]
    return model_of(rows + relapses, 2000, 9000, **options)


def test_relapses_are_not_fitted_as_a_falling_hazard():
    model = relapsing()
    assert model.modes[0].lifetime.family == "exponential"
    assert any("failed again" in line and '"x"' in line for line in findings.sentences(model))


def test_a_lifetime_far_beyond_the_log_is_reported_as_the_share_that_fails():
    lives = 1e9 * np.random.default_rng(0).weibull(0.3, 3000)
    rows = [(node, life, None, "x") for node, life in enumerate(lives) if life < 1000]
    model = model_of(rows, 3000, 1000, known_age=0)
    law = model.modes[0].lifetime
    assert law.shape.low < 0.3 < law.shape.high or law.family == "lognormal"
    assert not at_bound(law.family, law.time.value, law.shape.value)
    share = float(re.search(r"([\d.]+)% of new nodes", findings.modes(model)[1][2])[1])
    assert share == pytest.approx(100 * len(rows) / 3000, 0.05)


def test_a_prior_near_the_longest_time_stays_centred_on_its_estimate():
    model = model_of([(0, 1, 2, "x")], 10, 100)
    law = Law("weibull", Estimate(5e11, 1e9, 1e12), Estimate(0.2, 0.1, 0.3))
    lifetimes = (replace(model.hazards.lifetimes[0], law=law),)
    prior = next(priors(replace(model, modes=[replace(model.modes[0], lifetime=law)],
                                hazards=replace(model.hazards, lifetimes=lifetimes)), 1))
    assert (prior.estimate.low, prior.estimate.high) == pytest.approx((2.5e11, TIMES[1]))


def test_one_storm_of_faults_does_not_give_bad_weeks_a_huge_factor():
    random = np.random.default_rng(0)
    starts = np.append(random.uniform(0, 8000, 60), random.uniform(4000, 4100, 600))
    model = model_of([(at, start, start, "x") for at, start in enumerate(starts)], 9000, 8000)
    assert model.hazards.weather is None or model.hazards.weather.factor.value < 31


def test_quiet_weekends_are_no_bad_weeks():
    starts = np.random.default_rng(0).uniform(0, 8400, 3000)
    starts = starts[(starts % 168 < 120) | (np.arange(3000) % 5 == 0)]
    model = model_of([(at, start, start, "x") for at, start in enumerate(starts)], 90_000, 8400)
    assert model.hazards.weather is None
