"""--rare against answers that the engine did not produce."""

import math
from pathlib import Path

import numpy as np
import pytest
from program import MINIMAL, ROOT, assert_same_datasets, faultline, run_json

EXACT_TAIL = ROOT / "inputs" / "exact-tail.toml"

AGEING_AND_SCARCE_SPARES = """
cluster.nodes = 68
job = { nodes = 64, work = "300 h", deadline = "382 h" }
checkpoint = { interval = "2 h", cost = "1 min" }
recovery.restart = "10 min"
repair.crews = 4
run.warmup = "40 h"
[failure.wear]
unit = "node"
lifetime = { dist = "weibull", shape = 2, scale = "2000 h" }
age = "1500 h"
idle_factor = 0.5
repair = { dist = "lognormal", median = "20 h", sigma = 0.5 }
"""

# The job takes 100 h, and what its faults cost: Poisson many, and 0.1 on average.
SHORT_JOB = """
cluster = { nodes = 4, nodes_per_rack = 4 }
job = { nodes = 1, work = "100 h", deadline = "125.5 h" }
checkpoint.interval = "continuous"
failure.x = { unit = "job", mtbf = "1000 h", idle_factor = 0 }
"""


def written(text):
    Path("scenario.toml").write_text(text)
    return "scenario.toml"


def scarce_spares(spares, crews, mtbf, work, wait):
    """A job of 100 nodes that loses time only while it waits for repairs, of 20 h on average."""
    return written(f"""
        cluster.nodes = {100 + spares}
        job = {{ nodes = 100, work = "{work} h", deadline = "{work + wait} h" }}
        checkpoint.interval = "continuous"
        repair.crews = {crews}
        [failure.node]
        unit = "node"
        mtbf = "{mtbf} h"
        repair = {{ dist = "exponential", mean = "20 h" }}
        """)


def sample(scenario, count, *settings, rare=True):
    return run_json(scenario, "-n", count, "--threads", 1, "--force", "--set=run.samples=false",
                    *(f"--set={setting}" for setting in settings), *(["--rare"] if rare else []))


def assert_finds(summary, exact, within=0.05):
    miss = summary["miss_probability"]
    assert miss["stderr"] < within * exact
    assert miss["mean"] == pytest.approx(exact, abs=4 * miss["stderr"])
    assert miss["ci95"][1] < miss["mean"] + 3 * miss["stderr"]  # an interval, and not only a bound


def poisson(mean, most):
    return np.array([math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(most)])


@pytest.mark.parametrize("outages", [151, 166])  # 8e-7 and 6e-10
def test_the_exact_tail(outages):
    summary = sample(EXACT_TAIL, 20_000, f"job.deadline={1000.5 + outages}h")
    exact = poisson(100, 400)[outages + 1:].sum()
    assert_finds(summary, exact, within=0.03)
    miss = summary["miss_probability"]
    assert summary["service_reliability"]["mean"] == pytest.approx(1 - miss["mean"], abs=1e-15)
    assert summary["plain_miss_probability"]["mean"] == 0
    relative_variance = (miss["stderr"] / miss["mean"]) ** 2
    assert summary["effective_misses"]["mean"] == pytest.approx(
        1 / (relative_variance + 1 / 20_000), rel=1e-3)


@pytest.mark.parametrize("outage", [
    ['recovery.restart={ dist = "exponential", mean = "1 h" }'],
    ["recovery.restart=0s", "failure.crash.effect=hang",  # takes the loop with every mechanism
     'failure.crash.detect={ dist = "gamma", shape = 1, mean = "1 h" }'],
])
def test_exponential_outages_give_a_poisson_mixture_of_gammas(outage):
    # N outages of mean 1 h outlast 185 h if a Poisson count of mean 185 is below N.
    exact = poisson(100, 500)[1:] @ np.cumsum(poisson(185, 499))
    assert_finds(sample(EXACT_TAIL, 20_000, "job.deadline=1185h", *outage), exact)


def test_one_huge_diagnosis_causes_the_miss():
    faults, median, sigma, room, steps = 20, 0.1, 1.5, 400, 40_000
    edges = (np.arange(steps) + 0.5) * room / steps
    beyond = [math.erfc(math.log(x / median) / sigma / math.sqrt(2)) / 2 for x in edges]
    outage = -np.diff([1, *beyond])
    in_time = np.fft.irfft(np.exp(faults * (np.fft.rfft(outage, 8 * steps) - 1)))[:steps].sum()
    assert 1e-7 < 1 - in_time < 1e-6
    summary = sample(EXACT_TAIL, 20_000, "failure.crash.mtbf=50h", "job.deadline=1400h",
                     "recovery.restart=0s",
                     'recovery.diagnose={ dist = "lognormal", median = "6 min", sigma = 1.5 }')
    assert_finds(summary, 1 - in_time)


# In the steady state, a flood of the last 200 h or so leaves too little time as well.
@pytest.mark.parametrize("start, hours", [(["run.warmup=0h"], 1000), ([], 1200)])
def test_one_fault_of_a_mode_that_hardly_ever_fails_causes_the_miss(start, hours):
    summary = sample(EXACT_TAIL, 20_000, "job.deadline=1300h", "failure.flood.unit=cluster",
                     "failure.flood.mtbf=1e11h", "failure.flood.idle_factor=0",
                     "failure.flood.repair=400h", *start)
    assert_finds(summary, hours / 1e11)


def test_renewals_of_an_ageing_mode():
    # A gamma lifetime of shape 2 ends at every second event of a Poisson stream.
    of_unit = poisson(10, 120).reshape(-1, 2).sum(axis=1)
    of_two = np.convolve(of_unit, of_unit)
    exact = np.convolve(of_two, of_two)[37:].sum()
    assert exact < 1e-6
    scenario = written(f"""
        cluster.nodes = 4
        job = {{ nodes = 4, min_goodput = {1 - 36.5 / 360_000} }}
        checkpoint.interval = "continuous"
        recovery.restart = "10 s"
        run.horizon = "1000 h"
        [failure.wear]
        unit = "node"
        lifetime = {{ dist = "gamma", shape = 2, mean = "200 h" }}
        """)
    assert_finds(sample(scenario, 20_000), exact)


@pytest.mark.parametrize("steady, spares, hours", [(False, 13, 600), (True, 10, 10)])
def test_running_out_of_spares_follows_the_birth_death_chain(steady, spares, hours):
    nodes, crews, mtbf, repair = 100 + spares, 20, 1000, 20
    out = np.arange(spares + 1)
    up, down = (nodes - out) / mtbf, np.minimum(out, crews) / repair
    rates = np.diag([*-(up + down), 0]) + np.diag(up, 1) + np.diag([*down[1:], 0], -1)
    short = np.linalg.matrix_power(np.eye(spares + 2) + rates * hours / 2**20, 2**20)[:, -1]
    more = np.arange(nodes)
    usual = np.cumprod([1, *((nodes - more) / mtbf * repair / np.minimum(more + 1, crews))])
    start = usual / usual.sum() if steady else np.eye(nodes + 1)[0]
    exact = start @ short[np.minimum(range(nodes + 1), spares + 1)]
    assert exact < 1e-4
    summary = sample(scarce_spares(spares, crews, mtbf, hours, 0), 10_000,
                     *([] if steady else ["run.warmup=0h"]))
    assert_finds(summary, exact, 0.1)


def chance_of_long_wait(spares, crews, mtbf, idle_factor, work, wait):
    """The job of scarce_spares() starts with no node out, and waits for longer than it may.

    The chain is uniformised. If it lacks nodes in k of the n + 1 intervals between n jumps, the
    share of the time in those is the kth least of n uniform variates.
    """
    out = np.arange(spares + 30)
    short = out > spares
    busy = np.where(short, 0, 100)
    up = (busy + idle_factor * (100 + spares - out - busy)) / mtbf * (out < out[-1])
    down = np.minimum(out, crews) / 20
    rate = (up + down).max()
    jump = (np.diag(rate - up - down) + np.diag(up[:-1], 1) + np.diag(down[1:], -1)) / rate
    most = int(1.5 * rate * (work + wait)) + 50
    by_count = np.zeros((most + 1, len(out)))  # by k, then by the nodes that are out
    by_count[0, 0] = 1
    within_wait, share, chance = np.eye(most + 1)[0], wait / (work + wait), 0
    for of_n_jumps in poisson(rate * (work + wait), most):
        chance += of_n_jumps * by_count.sum(axis=1)[1:] @ np.cumsum(within_wait)[:-1]
        by_count = by_count @ jump
        by_count[:, short] = np.roll(by_count[:, short], 1, axis=0)
        within_wait = (1 - share) * within_wait + share * np.roll(within_wait, 1)
    return chance


@pytest.mark.parametrize("crews, idle_factor, wait, settings", [
    (50, 1, 110, []),
    (4, 1, 400, []),
    (50, 0, 70, []),
    (50, 1, 110, ["failure.node.effect=hang", "failure.node.detect=0s"]),  # the general loop
])
def test_a_long_wait_for_spares_follows_the_birth_death_chain(crews, idle_factor, wait, settings):
    exact = chance_of_long_wait(5, crews, 1000, idle_factor, 150, wait)
    assert 1e-8 < exact < 1e-5
    summary = sample(scarce_spares(5, crews, 1000, 150, wait), 10_000, "run.warmup=0h",
                     f"failure.node.idle_factor={idle_factor}", *settings)
    assert_finds(summary, exact, within=0.03)


def test_intervals_cover_the_exact_chance_of_a_long_wait():
    exact = chance_of_long_wait(2, 50, 10_000, 1, 100, 70)
    assert exact < 1e-5
    scenario = scarce_spares(2, 50, 10_000, 100, 70)
    misses = [sample(scenario, 4000, "run.warmup=0h", f"run.seed={seed}")["miss_probability"]
              for seed in range(20)]
    # With true 95% intervals, each of these fails less than once in 300 sets of seeds.
    assert sum(miss["ci95"][0] < exact < miss["ci95"][1] for miss in misses) >= 16
    scores = np.array([(miss["mean"] - exact) / miss["stderr"] for miss in misses])
    assert abs(scores.mean()) < 3 / math.sqrt(20)
    assert 0.5 < scores.std(ddof=1) < 1.55


def tail_of_ladder(faults, rungs, room):
    """By Panjer's recursion. Each rung is a whole number of hours, and a chance of success."""
    climb = np.zeros(room + 200)
    time, left = 0, 1.0
    for hours, success in rungs + rungs[-1:] * len(climb):
        time += hours
        climb[min(time, len(climb) - 1)] += left * success
        left *= 1 - success
    total = [math.exp(-faults * (1 - climb[0]))]
    for k in range(1, 4 * room):
        sizes = np.arange(1, min(k, len(climb) - 1) + 1)
        total.append(faults / k * (sizes * climb[sizes]) @ np.array(total)[k - sizes])
    return sum(total[room + 1:])


@pytest.mark.parametrize("faults, rungs, room", [
    (0.1, [(1, 0.5)], 25),  # one restart fails again and again: 8.0e-9
    (20, [(1, 0.8)], 65),  # many fail a little more often
    (10, [(1, 0.9999), (1, 0.9999), (50, 1)], 32),  # one falls through to a person, or many faults
])
def test_restarts_that_fail(faults, rungs, room):
    ladder = [f'ladder.{name}={{ time = "{hours} h", success = {success} }}'
              for name, (hours, success) in zip(("in_job", "requeue", "person"), rungs)]
    summary = sample(written(SHORT_JOB), 20_000, f"failure.x.mtbf={100 / faults}h",
                     f"job.deadline={100.5 + room}h", *ladder)
    exact = tail_of_ladder(faults, rungs, room)
    assert exact < 1e-6
    assert_finds(summary, exact, within=0.1)


# Each adds a way to miss, of about 1e-7 or more, to many short outages that miss in 1e-12.
@pytest.mark.parametrize("least, settings", [
    (1e-7, ['failure.y={ unit = "rack", mtbf = "1e9 h", repair = "99 h", burst = [4] }']),
    (1e-7, ['failure.y={ unit = "node", mtbf = "1e9 h", restart = "99 h" }',
            "lemons={ fraction = 0.5, factor = 2 }"]),
    (1e-7, ['failure.y={ unit = "node", mtbf = "1e9 h", restart = "99 h" }',
            'bad_weeks={ factor = 2, every = "10 d", lasts = "1 d" }']),
    (9e-8, ['failure.y={ unit = "node", mtbf = "1e6 h", repair = "staged" }', "cluster.nodes=1",
            "run.warmup=0h", "repair.automatic.time=10h",
            'repair.manual={ time = "99 h", chance = 1e-3 }']),
    # Most of this is a repair that is in progress at the start.
    (1e-7, ['failure.y={ unit = "rack", mtbf = "1e10 h", '
            'repair = { dist = "lognormal", mean = "1000 h", sigma = 1.5 } }']),
    (9e-8, ['failure.y={ unit = "job", mtbf = "100 h", effect = "slow", slowdown = 1000, '
            'detect = "1 s", found = 0.9999999 }']),
])
def test_what_is_not_tilted_gives_a_bound(least, settings):
    miss = sample(written(SHORT_JOB), 3000, "failure.x.mtbf=20h", "recovery.restart=55min",
                  *settings)["miss_probability"]
    assert miss["ci95"][0] < 20 * least and least < miss["ci95"][1] < 4 / 3000
    assert "Chance of a miss: at most" in faultline("summary", "scenario.h5").stdout


def test_corruption_that_is_never_found_is_a_rare_miss():
    summary = sample(written(SHORT_JOB), 5000,
                     'failure.y={ unit = "job", mtbf = "1e10 h", effect = "corrupt", found = 0 }')
    assert_finds(summary, 100 / 1e10)


def assert_agree(ours, plain):
    assert ours["mean"] == pytest.approx(plain["mean"],
                                         abs=4 * math.hypot(ours["stderr"], plain["stderr"]))


def test_ageing_and_scarce_spares_agree_with_plain_sampling_at_one_in_ten_thousand():
    scenario = written(AGEING_AND_SCARCE_SPARES)
    plain = sample(scenario, 1_200_000, rare=False)["miss_probability"]
    assert 5e-5 < plain["mean"] < 2e-4
    ours = sample(scenario, 20_000)["miss_probability"]
    assert ours["stderr"] < plain["stderr"]
    assert_agree(ours, plain)


@pytest.mark.parametrize("wait, settings", [
    (32, ["failure.node.repair=20h"]),
    (45, ['failure.node.repair={ dist = "uniform", min = "5 h", max = "35 h" }', "repair.crews=4"]),
    (50, ['failure.node.repair={ dist = "empirical", values = ["1 h", "10 h", "50 h"] }']),
    (70, ['failure.node.repair={ dist = "lognormal", mean = "20 h", sigma = 1.2 }']),
    (90, ["cluster.nodes_per_rack=4", 'failure.rack={ unit = "rack", mtbf = "30000 h", '
          'repair = { dist = "weibull", shape = 0.8, mean = "20 h" } }']),
    (55, ["failure.node.repair=staged", "repair.automatic.time=2h",
          'repair.manual={ time = { dist = "gamma", shape = 2, mean = "30 h" }, chance = 0.6 }']),
    (11, ['elastic={ policy = "shrink", replica_nodes = 25 }']),
])
def test_steered_repairs_of_any_kind_agree_with_plain_sampling(wait, settings):
    scenario = scarce_spares(4, 50, 1300, 80, wait)
    plain = sample(scenario, 300_000, "run.warmup=40h", *settings, rare=False)["miss_probability"]
    assert 3e-4 < plain["mean"] < 5e-3
    ours = sample(scenario, 10_000, "run.warmup=40h", *settings)["miss_probability"]
    assert ours["stderr"] < plain["stderr"]
    assert_agree(ours, plain)


def test_a_very_rare_fault_with_a_harmless_repair_is_not_sampled_by_the_million():
    summary = sample(written(SHORT_JOB), 8000, "run.warmup=0h",
                     'failure.y={ unit = "node", mtbf = "1e11 h", restart = "99 h", '
                     'repair = { dist = "exponential", mean = "10 h" } }')
    assert_finds(summary, 100 / 1e11)


def test_mechanisms_that_are_not_tilted_leave_the_estimate_unbiased():
    summary = sample(written(AGEING_AND_SCARCE_SPARES), 15_000, "job.deadline=390h",
                     "cluster.nodes_per_rack=4", "lemons.fraction=0.05", "lemons.factor=3",
                     "failure.rack.unit=rack", "failure.rack.repair=5h",
                     "failure.rack.idle_factor=0",
                     'failure.rack.lifetime={ dist = "weibull", shape = 0.7, scale = "9000 h" }',
                     "diagnosis.wrong_node=0.1",
                     'recovery.diagnose={ dist = "empirical", values = ["5 min", "9 min", "1 h"] }',
                     'recovery.restart={ dist = "uniform", min = "5 min", max = "30 min" }')
    assert 0.005 < summary["plain_miss_probability"]["mean"] < 0.07
    assert summary["miss_probability"]["mean"] != summary["plain_miss_probability"]["mean"]
    assert_agree(summary["miss_probability"], summary["plain_miss_probability"])


def test_a_warning_says_why_there_is_only_a_bound():
    few = sample(EXACT_TAIL, 100)
    assert "effective sample size is" in few["warnings"][0]
    assert few["miss_probability"]["ci95"][1] == few["plain_miss_probability"]["ci95"][1]
    assert few["service_reliability"]["ci95"][0] == 1 - few["miss_probability"]["ci95"][1]
    unable = sample(EXACT_TAIL, 100, "recovery.restart=0s", "failure.crash.mtbf=500h")
    assert "no trajectory missed" in unable["warnings"][0]
    assert unable["miss_probability"]["ci95"][1] > 3 / 100
    lemons = sample(MINIMAL, 100, "job.deadline=45d", "lemons.fraction=0.01", "lemons.factor=2")
    assert any("does not tilt" in warning for warning in lemons["warnings"])


def test_all_other_measures_are_those_of_plain_sampling():
    plain, rare = (sample(EXACT_TAIL, 2000, "job.deadline=1120h", rare=on) for on in (False, True))
    assert rare["plain_miss_probability"] == plain["miss_probability"]
    assert [name for name in plain if plain[name] != rare[name]] == [
        "service_reliability", "miss_probability"]


@pytest.mark.parametrize("steered", [False, True])
def test_ranks_shards_and_resuming_give_the_same_bits(steered):
    scenario = ([scarce_spares(2, 50, 10_000, 100, 30)] if steered
                else [EXACT_TAIL, "--set=job.deadline=1125h"])
    words = ["run", *scenario, "--rare", "--threads", 1]
    whole = faultline(*words, "-n", 2000, "-o", "whole.h5")
    assert "Importance sampling gives" in whole.stdout
    faultline(*words, "-n", 700, "-o", "resumed.h5")
    faultline(*words, "-n", 2000, "-o", "resumed.h5", "--resume", ranks=2)
    for shard in (0, 1):
        faultline(*words, "-n", 2000, "-o", f"{shard}.h5", "--shard", f"{shard}/2")
    faultline("merge", "0.h5", "1.h5", "-o", "merged.h5")
    for other in ("resumed.h5", "merged.h5"):
        assert_same_datasets("whole.h5", other)


def test_a_job_with_nothing_to_miss_is_refused():
    scenario = written('cluster.nodes = 1\njob = { nodes = 1, work = "1 h" }')
    refusal = faultline("run", scenario, "--rare", status=2).stderr
    assert "--rare" in refusal and "add job.deadline" in refusal
