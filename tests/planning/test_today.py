"""A forecast learns from [today]. Each posterior here is known in closed form or by quadrature."""

import math
import re

import h5py
import numpy as np
import pytest
from program import ROOT, assert_same_datasets, faultline, run_json, strict_json
from scipy import stats
from studies import ask, assert_near, scenario

# Crashes come only while the job computes, and each costs one restart and no work.
JOB = """
[cluster]
nodes = 100
[job]
nodes = 100
work = "2000 h"
deadline = "2300 h"
[checkpoint]
interval = "continuous"
[recovery]
restart = "{restart}"
[failure.gpu]
unit = "node"
mtbf = "1000 h"
idle_factor = 0
[cost]
gpu_hour = 2
"""
MODELLED = ROOT / "inputs" / "gpt3-175b.toml"


def job(today, prior="", restart="0 h", more=""):
    return scenario(f"{JOB.format(restart=restart)}{more}\n[today]\n{today}\n[prior]\n{prior}\n")


def run(*arguments):
    return run_json(*arguments, "--force", "--threads", 1)


def resolved(*arguments):
    return strict_json(faultline("check", *arguments, "--json").stdout)["scenario"]


@pytest.mark.parametrize("count", ["failures = { GPU = 148 }", "interruptions = 148",
                                   "failures = { gpu = 148 }\ninterruptions = 148"])
def test_counts_give_the_gamma_poisson_posterior(count):
    name = job(f'elapsed = "1000 h"\nwork_done = "1000 h"\n{count}',
               '"failure.gpu.mtbf" = { events = 20 }')
    shape, hours = 20 + 148, 20 * 10 + 1000
    assert '"failure.gpu.mtbf" = { events = 168 }' in resolved(name)
    found = run(name, "-n", 20_000)
    future = stats.nbinom(shape, hours / (hours + 1000))
    assert_near(found["interruptions"], future.mean())
    assert abs(found["interruptions"]["sd"] / future.std() - 1) < 4 / math.sqrt(2 * 20_000)
    assert found["warnings"] == []


@pytest.mark.parametrize("seen", [0, 3, 40])
def test_counts_update_a_range_as_quadrature_does(seen):
    name = job(f'elapsed = "100 h"\nwork_done = "100 h"\nfailures = {{ gpu = {seen} }}',
               '"failure.gpu.mtbf" = { low = "250 h", high = "4000 h" }')
    z = np.linspace(-8, 8, 4001)
    rates = 0.1 * np.exp(z * math.log(4) / stats.norm.ppf(0.975))
    weights = stats.norm.pdf(z) * stats.poisson.pmf(seen, 100 * rates)
    exact = 1900 * np.average(rates, weights=weights)
    found = run(name, "-n", 20_000)["interruptions"]
    # The posterior is taken to be lognormal, which it is only nearly.
    assert abs(found["mean"] - exact) < 4 * found["stderr"] + 0.015 * exact


def test_counts_allow_for_idle_time_and_leave_pauses_out():
    name = job('elapsed = "1500 h"\npaused = "500 h"\nwork_done = "500 h"\nfailures = { gpu = 50 }',
               '"failure.gpu.mtbf" = { events = 20 }', restart="10 h")
    found = run(name)
    assert found["interruptions"]["mean"] == pytest.approx(150, rel=0.03)
    assert "unexplained_loss" not in found


def test_the_loss_alone_gives_the_posterior_of_the_count_behind_it():
    name = job('elapsed = "1000 h"\nwork_done = "500 h"',
               '"failure.gpu.mtbf" = { low = "250 h", high = "4000 h" }', restart="5 h")
    z = np.linspace(-8, 8, 4001)
    rates = 0.1 * np.exp(z * math.log(4) / stats.norm.ppf(0.975))
    weights = stats.norm.pdf(z) * stats.poisson.pmf(100, 500 * rates)
    mean = np.average(rates, weights=weights)
    deviation = math.sqrt(np.average((rates - mean) ** 2, weights=weights))
    found = run(name)
    # The posterior rests on the few hundred histories that come near the job's.
    assert abs(found["interruptions"]["mean"] - 1500 * mean) < 0.3 * 1500 * deviation
    assert found["interruptions"]["sd"] == pytest.approx(
        math.hypot(1500 * deviation, math.sqrt(1500 * mean)), rel=0.15)
    assert re.search("check failure.gpu.mtbf.*within .prior", found["warnings"][0])


@pytest.mark.parametrize("done, restart, doubted", [
    (500, "1 h", "failure.gpu.mtbf"), (980, "4 h", "failure.gpu.mtbf"),
    (500, "0 h", "today.slowdown")])
def test_the_headline_follows_a_past_that_the_inputs_cannot_explain(done, restart, doubted):
    name = job(f'elapsed = "1000 h"\nwork_done = "{done} h"', restart=restart)
    found = run(name, "-n", 2000)
    assert found["completion_time"]["p50"] == pytest.approx(2000 * 1000 / done, rel=0.02)
    assert doubted in found["warnings"][0] and "assumed prior" in found["warnings"][0]
    exact = run(name, "--point", "-n", 2000)
    assert_near(exact["interruptions"], (2000 - done) / 10)


@pytest.mark.parametrize("restart", ["0 h", "1 min"])
@pytest.mark.parametrize("prior", [
    "", '"failure.gpu.mtbf" = { low = "150 h", high = "6000 h" }',
    '"failure.gpu.mtbf" = { low = "300 h", high = "3000 h" }\n'
    '"failure.gpu.repair" = { low = "10 h", high = "90 h" }'])
def test_a_past_that_only_a_lack_of_spares_explains_is_found(prior, restart):
    name = job('elapsed = "1000 h"\nwork_done = "500 h"', prior, restart)
    found = run(name, "-n", 500, "--set", "cluster.nodes=125", "--set", "failure.gpu.repair=30h",
                "--set", "failure.gpu.idle_factor=1")
    assert found["completion_time"]["p50"] == pytest.approx(4000, rel=0.1)
    assert found["completion_time"]["p01"] > 2500 and "unexplained_loss" not in found


def test_a_tight_prior_gives_way_to_counts_that_refute_it():
    found = run(job('elapsed = "1000 h"\nwork_done = "1000 h"\nfailures = { gpu = 500 }',
                    '"failure.gpu.mtbf" = { events = 2000 }'), "-n", 2000)
    assert found["interruptions"]["mean"] == pytest.approx(500, rel=0.01)
    assert re.search("500 failures.*check failure.gpu.mtbf.*assumed prior", found["warnings"][0])


def test_a_loss_that_the_counts_do_not_explain_is_reported_apart():
    name = job('elapsed = "1000 h"\nwork_done = "550 h"\nfailures = { gpu = 90 }', restart="1 h")
    found = run(name, "-n", 4000)
    assert found["unexplained_loss"]["mean"] == pytest.approx(1000 - 550 - 90, rel=0.03)
    assert found["completion_time"]["p50"] == pytest.approx(2000 / 0.55, rel=0.02)
    assert found["interruptions"]["mean"] == pytest.approx(90 * 1450 / 550, rel=0.04)
    assert "unexplained" in faultline("summary", "s.h5").stdout


def test_a_past_that_exact_inputs_explain_changes_nothing():
    name = job('elapsed = "1000 h"\nwork_done = "905 h"', restart="1 h")
    assert run(name) == run(name, "--point")
    faultline("run", name, "-n", 11_000, "--resume")


def test_steps_and_tokens_correct_a_modelled_step_time():
    check = strict_json(faultline("check", MODELLED, "--json").stdout)
    step = check["workload"]["step_seconds"] / 3600
    whole = run(MODELLED, "-n", 200, "--point")
    goodput, hours = whole["goodput"]["mean"], whole["completion_time"]["mean"]
    for factor in (0.8, 1.25):
        steps = round(hours / 2 * goodput / step / factor)
        today = ["--set", f"today.elapsed={hours / 2}h", "-n", 500]
        found = run(MODELLED, *today, "--set", f"today.steps_done={steps}")
        assert found["completion_time"]["mean"] == pytest.approx(hours * factor, rel=0.02)
        assert "workload.step_factor" in found["warnings"][0]
        tokens = steps * 1536 * 2048
        assert run(MODELLED, *today, "--set", f"today.tokens_done={tokens}") == found


def test_a_step_time_within_the_models_error_needs_no_assumed_prior():
    step = strict_json(faultline("check", MODELLED, "--json").stdout)["workload"]["step_seconds"]
    goodput = run(MODELLED, "-n", 200, "--point")["goodput"]["mean"]
    steps = round(360 * 3600 * goodput / step / 1.03)
    text = faultline("check", MODELLED, "--set", "today.elapsed=360h",
                     "--set", f"today.steps_done={steps}").stdout
    assert float(re.search(r"^step_factor = (.*)", text, re.M)[1]) == pytest.approx(1.03, abs=0.01)
    assert "assumed prior" not in text


def test_the_time_and_cost_that_remain():
    found = run(job('elapsed = "1100 h"\nwork_done = "1000 h"', restart="1 h"))
    assert_near(found["remaining_time"], 1100)
    assert_near(found["remaining_cost"], 1100 * 800 * 2)
    assert re.search("(?s)time from today.*cost from today", faultline("summary", "s.h5").stdout)
    with h5py.File("s.h5") as file:
        assert file["summary/remaining_time"][0] == found["remaining_time"]["mean"]


def test_what_was_learned_is_stored_and_not_learned_twice():
    name = job('elapsed = "1000 h"\nwork_done = "500 h"\nfailures = { gpu = 60 }', restart="1 h")
    run(name, "-n", 600)
    faultline("run", name, "-n", 600, "-o", "ranks.h5", ranks=2)
    assert_same_datasets("s.h5", "ranks.h5")
    assert run(scenario(resolved(name), "again.toml"), "-n", 600) == run(name, "-n", 600)


def test_a_resolved_scenario_refuses_another_past():
    name = job('elapsed = "1000 h"\nwork_done = "1000 h"\nfailures = { gpu = 148 }')
    learned = scenario(resolved(name), "learned.toml")
    refused = faultline("check", learned, "--set", "today.failures.gpu=600", status=2)
    assert "learned from another past" in refused.stderr


def test_interruptions_that_no_mode_can_have_caused_are_reported():
    name = job('elapsed = "1000 h"\nwork_done = "1000 h"\nfailures = { gpu = 100 }\n'
               "interruptions = 247")
    assert "147 more interruptions than failures" in faultline("check", name).stderr


def test_a_change_is_not_made_to_explain_the_past():
    name = job('elapsed = "1000 h"\nwork_done = "500 h"', restart="1 h")
    points = ask("sweep", name, "-n", 1000, "--vary", "recovery.restart=1h,30min")["points"]
    assert points[0]["goodput"]["mean"] == run(name, "-n", 1000)["goodput"]["mean"]
    assert points[1]["completion_time"]["mean"] == pytest.approx(1000 + 1500 * 1.5, rel=0.02)
    pair = ask("compare", name, "-n", 1000, "--set-b", "recovery.restart=30min")
    assert pair["measures"]["goodput"]["b"]["mean"] == points[1]["goodput"]["mean"]
    pasts = ask("sweep", name, "-n", 500, "--vary", "today.work_done=400h,800h", "--force")
    for point, done in zip(pasts["points"], (400, 800)):
        assert point["completion_time"]["mean"] == pytest.approx(2e6 / done, rel=0.02)


@pytest.mark.parametrize("today, message", [
    ('elapsed = "9 h"\nfailures = { gpus = 3 }', 'did you mean "gpu"'),
    ('elapsed = "9 h"\nfailures = 3', "today.interruptions"),
    ("interruptions = 3", "has not run yet"),
    ('elapsed = "9 h"\nwork_done = "8 h"\npaused = "2 h"', "more than the time that gave no work"),
    ('elapsed = "9 h"\nsteps_done = 100', "add [workload]"),
    ('elapsed = "9 h"\nwork_done = "1 h"\ntokens_done = 100', "given twice"),
])
def test_a_past_that_cannot_be_is_refused(today, message):
    error = faultline("run", job(today), status=2).stderr
    assert message in error and re.search(r"s\.toml:\d+", error)
