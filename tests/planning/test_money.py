"""Bills, against closed forms and against sums that are worked from the samples."""

import math
import re

import h5py
import numpy as np
import pytest
from program import assert_same_datasets, faultline, sets
from studies import POISSON, WORK, ask, assert_near, poisson_pmf, scenario

# 40 GPUs. Only the mode `node` has a repair.
FLEET = """
cluster = { nodes = 10, gpus_per_node = 4 }
job = { nodes = 8, work = "10 d", deadline = "10.5 d" }
checkpoint.interval = "continuous"
recovery.restart = "1 h"
repair.crews = 3
failure.node = { unit = "node", mtbf = "200 h", repair = "20 h" }
failure.software = { unit = "job", mtbf = "50 h" }
cost = { currency = "USD", gpu_hour = 2 }
"""
GPUS, DEADLINE = 40, 252
CONTRACT = ('sla={ window = "100 h", level = "node_uptime", promise = 0.9999, '
            'credits = [{ below = 0.9999, credit = 0.25 }] }')


def run(*settings, text=FLEET, trajectories=300):
    summary = ask("run", scenario(text), "-n", trajectories, "--force", *sets(*settings))
    with h5py.File("s.h5") as file:
        return summary, {name: values[:] for name, values in file.get("samples", {}).items()}


def late_days(hours):
    return np.ceil(np.maximum(hours - DEADLINE, 0) / 24)


@pytest.mark.parametrize("settings, bill", [
    ([], lambda t: 2 * GPUS * t),
    (["cost.reservation=11d"], lambda t: 2 * GPUS * np.maximum(t, 264)),
    (["job.start=2027-01-01", "cost.reservation=2027-01-11", "cost.overrun_gpu_hour=5"],
     lambda t: GPUS * (2 * 264 + 5 * np.maximum(t - 264, 0))),
    (["cost.reservation=11d", "cost.extension=7d"],
     lambda t: 2 * GPUS * (264 + 168 * np.ceil(np.maximum(t - 264, 0) / 168))),
    (["cost.gpu_hour=0", "cost.gpu_purchase=30000", "cost.life=5y"],
     lambda t: 30_000 * GPUS * t / (5 * 8766)),
    (["cost.crew_hour=50"], lambda t: (2 * GPUS + 3 * 50) * t),
    (["cost.day_late=1000"], lambda t: 2 * GPUS * t + 1000 * late_days(t)),
], ids=["rent", "reservation", "overrun", "extension", "purchase", "crews", "penalty"])
def test_each_trajectory_is_billed_by_its_time(settings, bill):
    summary, samples = run(*settings)
    hours = samples["wall_time"]
    assert hours.min() < DEADLINE and 264 < np.quantile(hours, 0.9)
    assert len(set(late_days(hours))) > 2
    assert samples["cost"] == pytest.approx(bill(hours))
    assert summary["cost"]["mean"] == pytest.approx(samples["cost"].mean())
    assert summary["cost"]["p95"] == pytest.approx(
        np.quantile(samples["cost"], 0.95, method="inverted_cdf"), rel=1e-3)
    assert sum(part["mean"] for part in summary["cost_by_part"].values()) == pytest.approx(
        summary["cost"]["mean"])


def test_only_repairs_are_charged_unless_a_mode_has_its_own_price():
    summary, _ = run("cost.repair=700")
    failures = {mode: each["mean"] for mode, each in summary["failures"].items()}
    assert summary["cost_by_part"]["repairs"]["mean"] == pytest.approx(700 * failures["node"])
    summary, _ = run("cost.repair=700", "failure.software.repair_cost=30")
    assert summary["cost_by_part"]["repairs"]["mean"] == pytest.approx(
        700 * failures["node"] + 30 * failures["software"])


def test_the_mean_bill_has_its_closed_form():
    summary, _ = run("cost={ gpu_hour = 1, reservation = '110 h', overrun_gpu_hour = 3, "
                     "day_late = 500 }", text=POISSON, trajectories=20_000)
    assert_near(summary["cost"], sum(
        poisson_pmf(n, 10) * (8 * 110 + 24 * max(n - 10, 0)
                              + 500 * math.ceil(max(n - 12.5, 0) / 24))
        for n in range(99)))


def test_a_price_can_be_uncertain():
    summary, samples = run("cost.gpu_hour=0", "cost.crew_hour=50", "cost.repair=0",
                           'prior={ "cost.crew_hour" = { low = 25, high = 100 } }',
                           trajectories=2000)
    logs = np.log(samples["cost"] / (3 * samples["wall_time"]))
    sd = math.log(2) / 1.96
    assert logs.mean() == pytest.approx(math.log(50), abs=4 * sd / math.sqrt(2000))
    assert logs.std() == pytest.approx(sd, abs=4 * sd / math.sqrt(4000))


@pytest.mark.parametrize("side, sign", [(None, 0), ("paid", 1), ("received", -1)])
def test_credits_are_a_share_of_the_bill(side, sign):
    # Some node is nearly always out, so every window pays the one tier.
    summary, samples = run(CONTRACT, "failure.node.mtbf=30h", "failure.node.repair=5h",
                           'sla.window="1000 d"', *([f"cost.credits={side}"] if side else []))
    rent = 2 * GPUS * samples["wall_time"]
    assert summary["sla_refund"]["mean"] == pytest.approx(0.25 * rent.mean())
    assert samples["cost"] == pytest.approx(rent * (1 + sign * 0.25))


@pytest.mark.parametrize("setting, hourly", [("sla.sold=9", 2 * 36), ("cost.bill_hour=500", 500)])
def test_the_bill_is_for_what_was_sold(setting, hourly):
    summary, samples = run(CONTRACT, "failure.node.mtbf=30h", "failure.node.repair=5h",
                           'sla.window="1000 d"', setting)
    assert summary["sla_refund"]["mean"] == pytest.approx(
        0.25 * hourly * samples["wall_time"].mean())


def test_a_shared_cluster_pays_for_its_nodes_crews_and_repairs():
    summary, _ = run("cost.crew_hour=50", "cost.repair=700", text=FLEET.replace(
        'job = { nodes = 8, work = "10 d", deadline = "10.5 d" }',
        'jobs.small = { nodes = 1, work = "2 h", every = "1 h" }\nrun.horizon = "100 h"'),
        trajectories=20)
    cluster = summary["cluster"]
    assert cluster["cost"]["mean"] == pytest.approx(
        100 * (2 * GPUS + 3 * 50) + 700 * cluster["failures"]["node"]["mean"])
    assert list(cluster["cost_by_part"]) == ["gpus", "repairs", "crews"]


def test_what_is_reserved_is_not_still_to_pay():
    summary, _ = run("cost.reservation=30d", "cost.day_late=1", "job.deadline=29d",
                     "run.point=true", 'today={ elapsed = "5 d", work_done = "4 d" }')
    assert summary["cost"]["max"] == 2 * GPUS * 720 and summary["remaining_cost"]["max"] == 0


def test_money_is_readable():
    run("cost.gpu_hour=4291.67", "cost.reservation=10d", "cost.overrun_gpu_hour=0")
    assert "USD 41.2 M" in faultline("summary", "s.h5").stdout


def test_an_unfinished_job_does_not_look_cheap():
    stuck = ["run.horizon=10.5d", "cost.day_late=1000", "recovery.restart=20h"]
    summary, samples = run(*stuck)
    assert summary["censored"] == 300
    earliest_end = DEADLINE + 240 - samples["productive"]
    assert samples["cost"] == pytest.approx(2 * GPUS * DEADLINE + 1000 * late_days(earliest_end))
    assert "total cost, at least" in faultline("summary", "s.h5").stdout
    assert "at least" in faultline("sweep", "s.toml", "-n", 20, *sets(*stuck),
                                   "--vary", "repair.crews=2,3").stdout
    assert ask("compare", "s.toml", "-n", 50, "--set-b", "run.horizon=10.5d")["worth"] is None


def test_a_change_is_worth_what_it_saves():
    words = ["compare", scenario(POISSON), "-n", 4000, "--force",
             *sets("cost={ currency = 'EUR', gpu_hour = 1000 }")]
    worth = ask(*words, "--set-b", "recovery.restart=15min")["worth"]
    assert_near(worth, 8 * 1000 * 10 * 0.75)
    assert worth["ci95"][0] < worth["mean"] < worth["ci95"][1]
    assert "worth paying up to EUR" in faultline("summary", "s.compare.h5").stdout
    assert "not worth paying for" in faultline(*words, "--set-b", "recovery.restart=2h").stdout
    assert "one currency" in faultline(*words, "--set-b", "cost.currency=USD", status=2).stderr


def test_a_side_that_hurts_is_not_the_better_one_though_the_other_is_invalid():
    ranked = ask("tornado", scenario(FLEET), "-n", 20, *sets("cost.kwh=0.1", "power.pue=1.2"),
                 "--key", "power.pue", "--by", "cost")
    assert ranked["ranking"][0]["better_side"] == "lower"


def test_a_tornado_ranks_by_cost():
    answer = ask("tornado", scenario(POISSON), "-n", 2000, "--by", "cost",
                 *sets("cost.gpu_hour=1", "failure.crash.repair_cost=100"))
    changes = {each["parameter"]: each for each in answer["ranking"]}
    assert answer["ranking"][0]["parameter"] == "failure.crash.mtbf"
    assert_near(changes["failure.crash.mtbf"]["higher"]["cost"], -5 * (8 + 100))
    assert_near(changes["recovery.restart"]["lower"]["cost"], -5 * 8)


def test_a_budget_can_be_written_in_thousands():
    answer = ask("optimize", scenario(POISSON), "-n", 400, *sets("cost.gpu_hour=1000"),
                 "--vary", "recovery.restart=1h,2h", "--objective", "goodput",
                 "--require", "cost.p95 <= 1.5 M", "--require", "cost >= 900k")
    assert [each["bound"] for each in answer["requirements"]] == [1.5e6, 9e5]
    assert answer["winner"]["cost"]["mean"] > 8000 * (WORK + 15)


def test_the_samples_of_cost_survive_ranks_and_resuming():
    words = ["run", scenario(FLEET), *sets("cost.day_late=1000")]
    faultline(*words, "-n", 300, "-o", "whole.h5")
    faultline(*words, "-n", 100)
    faultline(*words, "-n", 300, "--resume", ranks=2)
    assert_same_datasets("whole.h5", "s.h5")


@pytest.mark.parametrize("settings, message", [
    (["cost.gpu_purchase=1"], "add cost.life"),
    (["cost.extension=1d"], "add cost.reservation"),
    (["cost.crew_hour=1", "repair.crews=unlimited"], "set repair.crews"),
    (["cost.credits=paid"], "add [sla]"),
    (["cost.currency=''"], "USD"),
])
def test_a_price_that_cannot_apply_is_refused(settings, message):
    assert message in faultline("check", scenario(FLEET), *sets(*settings), status=2).stderr


# The service has a tenth of the capacity that it needs, so each window earns the credit.
BESIDE_A_SERVICE = """
cluster = { nodes = 4, gpus_per_node = 1 }
job = { nodes = 2, work = "10 h" }
checkpoint.interval = "continuous"
services.chat = { replicas = 1, slots = 1, request = "1 s", demand = 10, max_wait = "1 s" }
cost = { currency = "USD", gpu_hour = 2 }
run = { horizon = "100 h", warmup = "0 h" }
"""


def test_a_service_earns_credits_for_the_measured_time_though_the_job_ends_early():
    summary, _ = run('sla={ window = "10 h", level = "service", promise = 0.9, '
                     'credits = [{ below = 0.9, credit = 0.25 }] }', "cost.bill_hour=500",
                     "cost.credits=paid", text=BESIDE_A_SERVICE, trajectories=4)
    assert summary["sla_refund"]["mean"] == pytest.approx(0.25 * 500 * 100)
    assert summary["cluster"]["cost"]["mean"] == pytest.approx((2 * 4 + 0.25 * 500) * 100)


def test_the_worth_to_a_job_names_what_the_cluster_pays():
    printed = faultline("compare", scenario(BESIDE_A_SERVICE), "-n", 4,
                        "--set-b", "cluster.nodes=7").stdout
    assert re.search("to .job. alone: cluster.cost.* rises by USD 600", " ".join(printed.split()))
