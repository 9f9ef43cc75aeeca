import math
from pathlib import Path

import numpy as np
import pytest
from generated import BAD_WEEKS, CASES, CONSTANT, NODES, engine_faults, write_log
from repair_logs import log_of, repairs_of
from scipy import stats

from faultline.fit import findings, scenario
from faultline.fit.bursts import find_bursts
from faultline.fit.durations import fit_durations
from faultline.fit.log import LogOptions, read_log
from faultline.fit.model import fit_model
from faultline.fit.replay import replay_tables
from faultline.fit.shortages import find_shortages

RARE = 1e-3


def model_of(rows, nodes, hours, **options):
    log = read_log(write_log(rows), LogOptions(nodes, since="0", until=str(hours)))
    return fit_model(log, **options)


def test_intervals_of_censored_times_cover_neither_too_seldom_nor_too_often():
    random, scores = np.random.default_rng(1), []
    for _ in range(150):
        hours, limits = 20 * random.weibull(0.6, 600), random.uniform(0, 200, 600)
        law = fit_durations(np.minimum(hours, limits), 1.0 * (hours < limits), 1e-6).law
        if law and law.family == "weibull":
            scores.append([math.log(each.value / truth) / each.log_error
                           for each, truth in ((law.time, 20), (law.shape, 0.6))])
    assert len(scores) > 120
    assert np.abs(np.mean(scores, axis=0)).max() < 3.5 / math.sqrt(len(scores))
    assert np.abs(np.std(scores, axis=0) - 1).max() < 3.5 / math.sqrt(2 * len(scores))


def test_repairs_that_no_family_fits_are_empirical():
    hours = np.repeat([0, 1, 100.0], [20, 48, 32])
    repair = fit_durations(hours, np.ones(100), 1 / 3600)
    assert repair.law is None and repair.values == pytest.approx(hours[::4])


def test_bursts_keep_their_sizes_and_rounded_times_make_none():
    rows = engine_faults(CASES["bursts"][0])
    log = read_log(write_log(rows), LogOptions(NODES))
    starts = np.unique([start for _, start, _, name in rows if name == "power"], return_counts=True)
    assert (starts[1] > 1).sum() > 10
    assert sorted(find_bursts(log)[0].value_counts()) == sorted(starts[1][starts[1] > 1])
    for step in (1, 24):
        rounded = [(node, start // step * step, end and end // step * step, name)
                   for node, start, end, name in engine_faults(BAD_WEEKS + CONSTANT, nodes=100)]
        assert find_bursts(read_log(write_log(rounded), LogOptions(100)))[1] is None


def independent_faults(count, nodes, hours):
    random = np.random.default_rng(2)
    return [(random.integers(nodes), start, start + random.exponential(30), "x")
            for start in np.sort(random.uniform(0, hours, count))]


@pytest.mark.parametrize("summer_time", [0, 1])
def test_a_busy_log_of_dates_fits_and_replays_as_one_of_exact_times(summer_time):
    count, nodes, hours = 1500, 5000, 2400

    def date(time):
        return time // 24 * 24 - (summer_time if time >= 1200 else 0)

    model = model_of([(node, date(start), date(end), name) for node, start, end, name
                      in independent_faults(count, nodes, hours)], nodes, hours)
    [mode] = model.modes
    assert model.log.resolution == 24 and model.hazards.weather is None
    assert mode.lifetime.family == "exponential"
    assert abs(math.log(mode.lifetime.time.value * count / nodes / hours)) < 3.5 / count ** 0.5
    log = read_log(Path("log.csv"), LogOptions(nodes))
    replayed = np.array(replay_tables(log, 0)["failure", "x"]["log"])
    gaps = np.diff(replayed[:, 0])
    assert stats.kstest(gaps, "expon", (0, hours / len(replayed))).pvalue > RARE
    assert abs(replayed[:, 2].mean() - 30) < 3.5 * stats.sem(replayed[:, 2])


def test_a_burst_in_a_log_of_whole_hours_stays_together_in_the_replay():
    rows = [(node, start // 1, end // 1, name)
            for node, start, end, name in independent_faults(100, 200, 8000)]
    rows += [(200 + node, 777 * (node // 5), 777 * (node // 5) + 3, "power") for node in range(50)]
    log = read_log(write_log(rows), LogOptions(250))
    starts = np.array(replay_tables(log, 0)["failure", "power"]["log"])[:, 0]
    assert len(set(starts)) == 10 and any(starts % 1)


def test_one_planned_drain_does_not_become_a_standing_shortage():
    drained = [(500 + at, 2000 + 1.1 * at, 2048, "firmware") for at in range(12)]
    model = model_of(independent_faults(200, 500, 4000) + drained, 512, 4000)
    found = model.repairs.shortages
    assert 4000 / (found.every.value + found.lasts.value) < 5.01
    assert any('"firmware"' in line and "--ignore" in line for line in findings.sentences(model))


@pytest.mark.parametrize("usual", [0, 2])
def test_a_category_that_a_shortage_held_goes_to_repair(usual):
    rows = [(node, start, start + usual, name)
            for node, start, _, name in independent_faults(200, 500, 4000)]
    held = [(500 + at, 2000.3 + 40 * at, 2500, "part") for at in range(12)]
    unknown = [(512, 100, None, "part"), (512, 300, 300 + usual, "x")]
    model = model_of(rows + held + unknown, 513, 4000)
    assert (model.repairs.shortages.share.value > 0.9) == (usual == 0)  # of those needing repair
    assert model.repairs.times["part"].mean == pytest.approx(usual)


def test_a_wait_that_all_repairs_share_is_counted_once():
    model = model_of([(node, 20.1 * node, 1000, "x") for node in range(40)], 40, 1000)
    assert model.repairs.shortages is None and not model.log.faults["open"].any()


def test_a_shortage_is_told_from_the_repairs_that_it_did_not_hold():
    rows = [(node, 10 * node + 0.01, 10 * node + 2.5 + node % 7 / 9, "x") for node in range(300)]
    held = [(node, start, 2000.5, "part") for node, start, _, _ in rows[100:180:4]]
    model = model_of([row for row in rows if row[0] not in range(100, 180, 4)] + held, 300, 3000)
    assert (model.repairs.shortages.count, len(model.repairs.shortages.held)) == (1, 20)
    assert all(model.repairs.times[mode.category].mean < 4 for mode in model.modes)
    assert model.warmup >= min(3000, 4 * model.repairs.shortages.lasts.value)
    written = scenario.fitted_tables(model, 300)["shortages",]
    assert written["share"] == pytest.approx(20 / 100, abs=0.02)


def test_nodes_that_are_put_back_once_a_day_or_as_a_burst_make_no_shortage():
    daily = [(node, start, end and 24 * math.ceil(end / 24), name)
             for node, start, end, name in engine_faults(BAD_WEEKS + CONSTANT)]
    bursts = [(node, 500.01 * (node // 12), 500.01 * (node // 12) + 400, "power")
              for node in range(200)]
    short = [(node, 40.0 * (node - 200), 40.0 * (node - 200) + 1, "x") for node in range(200, 400)]
    for rows in (daily, bursts + short):
        log = read_log(write_log(rows), LogOptions(NODES))
        assert find_shortages(log, find_bursts(log)[1]) is None


@pytest.mark.parametrize("spread", [0, 0.6])
def test_the_level_of_repair_times_varies_as_much_as_from_month_to_month(spread):
    months, random = 60, np.random.default_rng(1)
    levels = random.lognormal(0, spread, months)
    starts = random.uniform(0, 720 * months, 6000)
    ends = starts + random.exponential(10 * levels[(starts // 720).astype(int)])
    repairs = repairs_of(log_of([(*row, "x") for row in zip(range(6000), starts, ends)], 6000,
                                720 * months))
    [prior] = [each.estimate for each in repairs.priors(["x"]) if each.key == ("repair", "factor")]
    # A quarter more variance stands for the uncertainty of the mean level.
    assert abs(prior.log_error / 1.25 ** 0.5 - spread) < 3.5 * spread / math.sqrt(2 * months) + 0.06
    assert prior.value * math.exp(prior.log_error ** 2 / 2) == pytest.approx(1, abs=0.1)


def test_the_uncertainty_of_empirical_times_is_that_of_their_mean():
    hours = np.tile(np.repeat([1, 100.0], [9, 1]), 40)
    repairs = repairs_of(log_of([(at, 10 * at + at % 7 / 3, 10 * at + at % 7 / 3 + each, "x")
                                 for at, each in enumerate(hours)], 400, 4200))
    assert repairs.times["x"].law is None
    # The level adds a little.
    assert 1 < repairs.level.coming.log_error / (stats.sem(hours) / hours.mean()) < 2.5


@pytest.mark.parametrize("power", [0, -1])
def test_repair_times_follow_the_fault_rate_to_today_s(power):
    random, days = np.random.default_rng(1), 720.0 * np.arange(25)
    rates = np.repeat([4.0, 2, 1], 8)
    month = random.choice(24, 3000, p=rates / rates.sum())
    starts = 720 * (month + random.random(3000))
    ends = starts + random.exponential(10 * rates[month] ** power)
    repairs = repairs_of(log_of([(*row, "x") for row in zip(range(3000), starts, ends)], 3000,
                                days[-1])).at_todays_rate(days, rates, {"level": 0.3})
    today = repairs.tables()["repair",]["factor"] * repairs.times["x"].mean
    assert abs(math.log(today / 10)) < 3.5 / math.sqrt((month >= 16).sum())
    [prior] = [each for each in repairs.priors(["x"]) if each.key == ("repair", "factor")]
    assert prior.shared["level"] * prior.estimate.log_error == pytest.approx(0.3 * power, abs=0.05)


def test_the_prior_of_a_shortage_that_held_every_repair_stays_within_0_and_1():
    rows = [(node, 40.0 * node + node % 7, 40.0 * node + 9, "x") for node in range(100)
            if not 50 <= node < 62] + [(node, 40.1 * node, 2490, "x") for node in range(50, 62)]
    priors = {each.key: each.estimate for each in repairs_of(log_of(rows, 100, 4000)).priors([])}
    assert 0.3 < priors["shortages", "share"].low < priors["shortages", "share"].high <= 1
