"""Studies of scenarios with contracts, rare misses, pools of spares and replayed logs."""

import re

import pytest
from program import ROOT, faultline
from studies import POISSON, ask, scenario

CONTRACT = POISSON + """
[sla]
window = "50 h"
level = "goodput"
promise = 0.9
credits = [{ below = 0.9, credit = 0.1 }]
[prior]
"failure.crash.mtbf" = { events = 20 }
"""
CORRUPTION = """
[failure.silent]
unit = "node"
mtbf = "1000 h"
effect = "corrupt"
"""
RESTARTS = ["--vary", "recovery.restart=2h,1min,1h"]


def with_log(faults):
    log = [[hour + 0.5, 0, 0] for hour in range(faults)]
    return POISSON + f"""
[replay]
nodes = 1
span = "1000 h"
[failure.logged]
unit = "node"
log = {log}
"""


@pytest.mark.parametrize("words", [
    ["sweep", *RESTARTS], ["compare", "--set-b", "sla.promise=0.95"], ["predict", "--draws", 10],
    ["compare", "--set", "recovery.restart=1s", "--set-b", "recovery.restart=2s"],
    ["optimize", *RESTARTS, "--objective", "goodput"]])
def test_a_page_shows_the_contract(words):
    printed = faultline(words[0], scenario(CONTRACT), *words[1:], "-n", 100).stdout
    assert "sla_breach" in printed and "sla_credit" in printed


def test_a_page_has_no_room_for_a_contract_that_is_not_there():
    assert "sla_" not in faultline("sweep", scenario(POISSON), *RESTARTS, "-n", 20).stdout


@pytest.mark.parametrize("objective", ["sla_breach", "sla_breached_windows", "sla_credit",
                                       "sla_credit.p90", "sla_worst_window"])
def test_the_shortest_outage_is_best_for_a_contract(objective):
    found = ask("optimize", scenario(CONTRACT), *RESTARTS, "-n", 100, "--objective", objective,
                "--require", "sla_credit.p99 <= 50%")
    assert found["met"] and found["winner"]["settings"] == {"recovery.restart": "1min"}


def test_a_study_says_that_it_samples_plainly():
    words = ["sweep", scenario(POISSON), *RESTARTS, "-n", 50, "--force"]
    plain, rare = ask(*words), ask(*words, "--set", "run.rare=true")
    assert rare["points"] == plain["points"]
    (added,) = set(rare["warnings"]) - set(plain["warnings"])
    assert "studies sample plainly" in added


def test_a_search_does_not_claim_a_risk_that_it_cannot_see():
    # The job misses with P(N > 22) = 3e-4, which 200 trajectories seldom show.
    words = ["optimize", scenario(POISSON), "-n", 200, "--set=job.deadline=122.5h", "--force",
             "--set=run.rare=true", "--vary", "run.seed=1,2", "--objective", "goodput", "--require"]
    found = ask(*words, "miss_probability <= 0.000001")
    assert found["winner"]["miss_probability"]["mean"] == 0 and not found["met"]
    assert "None can be shown to do" in faultline("summary", "s.optimize.h5").stdout
    assert ask(*words, "miss_probability <= 2%")["met"]


def test_a_cut_off_job_meets_no_limit_on_its_time():
    # One long outage in ten trajectories outlasts the horizon, and leaves 100 h as their p90.
    found = ask("optimize", scenario(POISSON), "-n", 400, "--set=run.horizon=140h", "--vary",
                'failure.crash.mtbf,recovery.restart=[["1000 h","50 h"],["10 h","1 h"]]',
                "--objective", "goodput", "--require", "completion_time.p90 <= 125 h")
    assert found["winner"]["settings"]["recovery.restart"] == "1 h"


def test_an_objective_without_a_value_recommends_nothing():
    # Only a job that finishes can be corrupt or sound.
    words = ["optimize", scenario(POISSON + CORRUPTION), "--objective", "undetected_corruption",
             "-n", 20, "--set", "job.deadline=10h"]
    refused = faultline(*words, "--vary", "run.horizon=10h,20h", status=2)
    assert "undetected_corruption has no value" in refused.stderr and not refused.stdout
    found = ask(*words, "--vary", "run.horizon=10h,1000h")
    assert found["winner"]["settings"] == {"run.horizon": "1000h"}


def test_the_extent_of_a_log_is_no_lever():
    found = ask("tornado", scenario(with_log(3)), "-n", 20)
    ranked = [each["parameter"] for each in found["ranking"]]
    assert "recovery.restart" in ranked and not any(key.startswith("replay") for key in ranked)


@pytest.mark.parametrize("factor", [2, 1.37, 1000])
def test_the_pools_are_scaled_with_the_spares(factor):
    (spares,) = ask("tornado", ROOT / "inputs" / "airesim.toml", "-n", 4, "--key", "spares",
                    "--factor", factor, "--set", "job.work=1d")["ranking"]
    assert spares["lower"]["reason"] is None and spares["higher"]["reason"] is None
    if factor == 2:
        assert spares["lower"]["setting"] == (
            "cluster.nodes=4228 spares.warm=8 spares.cold=24 spares.borrowed=100")


def test_a_comparison_shortens_long_values_and_lone_modes():
    def changes(a, b):
        printed = faultline("compare", scenario(a, "a.toml"), scenario(b, "b.toml"), "-n", 20,
                            "--force").stdout
        return [re.split(r"\s{2,}", line.strip()) for line in printed.splitlines()
                if line.startswith("  failure.")]

    assert changes(with_log(30), with_log(40)) == [
        ["failure.logged.log", "a list of 30", "a list of 40"]]
    assert changes(with_log(30), with_log(30).replace("29.5", "29.75")) == [
        ["failure.logged.log", "a list of 30", "a list of 30 (changed)"]]
    assert changes(POISSON, with_log(30)) == [["failure.logged", "not set", "a failure mode"]]
    assert changes(with_log(30), POISSON) == [["failure.logged", "a failure mode", "not set"]]


def test_a_list_of_distributions_in_brackets_is_an_axis():
    found = ask("sweep", scenario(POISSON), "-n", 50, "--vary", "recovery.restart="
                '[{dist="exponential",mean="1h"},{dist="exponential",mean="4h"}]')
    short, long = (point["goodput"]["mean"] for point in found["points"])
    assert short > long
