"""`faultline plan`, against exact answers and against a grid."""

import math
from pathlib import Path

import pytest
from program import assert_same_datasets, faultline, sets
from studies import POISSON, ask, poisson_cdf, scenario

# Spares do not fail and nothing is repaired in time. So the job, which meets Poisson(10) faults,
# is on time just if it has a spare for each.
NO_REPAIR = """
cluster = { nodes = 101, gpus_per_node = 1 }
job = { nodes = 100, work = "100 h", deadline = "100.01 h" }
checkpoint.interval = "continuous"
failure.node = { unit = "node", mtbf = "1000 h", idle_factor = 0, repair = "102 h" }
cost = { gpu_hour = 1, reservation = "1000 h" }
run.warmup = "0 h"
"""

FLEET = """
cluster = { nodes = 33, gpus_per_node = 1 }
job = { nodes = 32, work = "200 h", deadline = "250 h" }
checkpoint = { interval = "10 h", cost = "3 min" }
recovery.restart = "10 min"
repair.crews = 9
failure.node = { unit = "node", mtbf = "320 h", repair = { dist = "exponential", mean = "20 h" } }
cost = { currency = "USD", gpu_hour = 1, crew_hour = 0.7 }
"""


def plan(text, *arguments):
    return ask("plan", scenario(text), "--force", *arguments)


@pytest.mark.parametrize("confidence, spares", [("89%", 14), ("0.75", 12), ("82", 13)])
def test_the_spares_are_a_poisson_quantile(confidence, spares):
    answer = plan(NO_REPAIR, "--confidence", confidence, "-n", 4000)
    assert poisson_cdf(spares - 1, 10) < answer["confidence"] < poisson_cdf(spares, 10)
    assert answer["met"] and answer["winner"]["spares"] == spares
    assert answer["winner"]["service_reliability"]["ci95"][0] >= answer["confidence"]
    assert answer["winner"]["cost"]["mean"] == 1000 * (100 + spares)


def test_the_interval_is_young_dalys_and_no_prices_mean_gpu_hours():
    text = POISSON.replace('"continuous"', '"9 h"\ncost = "3 min"').replace("112.5 h", "200 h")
    answer = plan(text, "-n", 2000)
    winner = answer["winner"]
    assert winner["checkpoints"][0]["interval"] == pytest.approx(math.sqrt(2 * 0.05 * 10), rel=0.4)
    assert answer["given"]["checkpoints"][0]["interval"] == 9 and winner["spares"] == 0
    assert answer["objective"] == "gpu_hours" and "[cost]" not in answer["scenario"]
    assert winner["cost"]["mean"] == pytest.approx(8 * winner["completion_time"]["mean"])
    assert "no prices" in faultline("summary", "s.plan.h5").stdout


@pytest.mark.parametrize("deadline", ["300 h", "236 h"])
def test_no_point_of_a_grid_is_clearly_cheaper(deadline):
    settings = sets(f"job.deadline={deadline}")
    answer = plan(FLEET, "-n", 2000, *settings)
    grid = ask("sweep", "s.toml", "-n", 1000, "--seed", 2, *settings,
               *sets("checkpoint.interval=optimal"),
               "--vary", "cluster.nodes=36:42", "--vary", "repair.crews=3:7")
    cheapest = min(point["cost"]["mean"] for point in grid["points"]
                   if point["service_reliability"]["ci95"][0] >= 0.95)
    # One spare is 2.4% of the bill, and one crew 1.7%.
    assert answer["met"] and answer["winner"]["cost"]["mean"] == pytest.approx(cheapest, rel=0.02)
    rerun = ask("run", "s.plan.best.toml")
    for name in ["service_reliability", "cost"]:
        assert rerun[name]["mean"] == answer["winner"][name]["mean"]
    check = ask("run", "s.plan.best.toml", "-n", 5000, "--seed", 3, "--force")
    assert check["service_reliability"]["ci95"][1] >= 0.95


def test_a_goal_out_of_reach_gives_the_date_that_holds():
    # 112.5 h hold in 79% of runs, 113 h in 86% and 114 h in 92%.
    answer = plan(POISSON, "--confidence", "88%", *sets("job.start=2027-01-04"))
    assert not answer["met"]
    assert answer["promise"]["time"] == pytest.approx(114)
    assert answer["promise"]["date"] == "2027-01-08"
    assert "No plan was found" in faultline("summary", "s.plan.h5").stdout


def test_a_chance_that_the_sample_cannot_show_is_not_claimed():
    # The true chance is 95.13%.
    answer = plan(POISSON, "-n", 500, *sets("job.deadline=115.5h"))
    assert not answer["met"] and "larger -n" in answer["warnings"][0]


def test_a_short_horizon_does_not_make_waiting_cheap():
    answer = plan(FLEET, "-n", 400, "--confidence", "50%", *sets("run.horizon=250h"))
    assert answer["winner"]["completed"]["mean"] == answer["given"]["completed"]["mean"] == 1


def test_spares_come_in_racks_and_every_tier_gets_an_interval():
    answer = plan(FLEET, "-n", 200, *sets(
        "cluster={ nodes = 45, nodes_per_rack = 5 }", "locality.nodes=4", "job.deadline=300h",
        'checkpoint.memory={ interval = "5 h", cost = "5 s", copy = "same_rack" }'))
    winner = answer["winner"]
    assert winner["nodes"] == 40 + 5 * winner["spare_racks"]
    assert all(each["nodes"] % 5 == 0 for each in answer["candidates"])
    assert winner["checkpoints"][0]["interval"] < 0.5
    assert {"checkpoint.memory.interval", "checkpoint.interval"} <= winner["settings"].keys()


def test_doubt_buys_spares_and_is_named():
    prior = sets('prior={ "failure.node.mtbf" = { low = "500 h", high = "2000 h" }, '
                 '"recovery.detect" = { low = "1 ms", high = "2 ms" } }')
    answer = plan(NO_REPAIR, "-n", 1000, *prior)
    assert answer["winner"]["spares"] >= 19  # 16 would do for exact inputs


def test_the_advice_names_what_matters_most():
    answer = plan(POISSON, "-n", 2000, *sets(
        "job.deadline=200h", "recovery.detect=6min", "recovery.diagnose=1s",
        'prior={ "recovery.restart" = { low = "0.5 h", high = "2 h" }, '
        '"recovery.diagnose" = { low = "0.5 s", high = "2 s" } }'))
    assert {each["key"] for each in answer["changes"][:2]} == {"failure.crash.mtbf",
                                                               "recovery.restart"}
    saved = answer["changes"][2]["completion_time"]
    assert answer["changes"][2]["key"] == "recovery.detect"
    assert saved["mean"] == pytest.approx(-0.5, abs=4 * saved["stderr"])
    (doubt,) = answer["depends_on"]
    assert doubt["key"] == "recovery.restart" and doubt["share"] > 0.5
    assert doubt["low"]["completion_time"] < 109 < 114 < doubt["high"]["completion_time"]


def test_ranks_threads_and_stops_change_nothing():
    words = ["plan", scenario(FLEET), "-n", 400]
    faultline(*words, "-o", "whole.h5", "--threads", 1)
    faultline(*words, "--max-wall-time", "1ms", status=75)
    faultline(*words, "--resume", "--threads", 2, ranks=2)
    assert_same_datasets("whole.h5", "s.plan.h5")
    assert Path("whole.best.toml").read_text() == Path("s.plan.best.toml").read_text()


@pytest.mark.parametrize("arguments, message", [
    (["--confidence", "100%"], "from 50% to 99.99%"),
    (["-n", 50], "give -n 73"),
    (sets('jobs.b={ nodes = 1, work = "1 h" }'), "use faultline optimize"),
])
def test_what_cannot_be_planned_is_refused(arguments, message):
    assert message in faultline("plan", scenario(FLEET), *arguments, status=2).stderr


def test_the_three_inputs_that_would_hurt_most_are_named_though_they_have_nothing_to_gain():
    # Each worn part outlasts the job. At half its life it stops the job for 50 h, while twice the
    # crashes of one kind cost 5 h.
    worn = '{ unit = "job", lifetime = { dist = "lognormal", median = "200 h", sigma = 0.01 } }'
    modes = [f"failure.crash{each}={{ unit = 'job', mtbf = '20 h', restart = '1 h' }}"
             for each in range(3)] + [f"failure.worn{each}={worn}" for each in range(3)]
    answer = plan(POISSON.partition("[failure")[0], "-n", 400,
                  *sets("job.deadline=500h", "recovery.restart=50h", *modes))
    assert sorted(each["key"] for each in answer["depends_on"]) == [
        f"failure.worn{each}.lifetime" for each in range(3)]
