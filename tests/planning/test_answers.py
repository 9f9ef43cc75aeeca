"""Each command against an answer that the engine did not produce."""

import math
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from program import HEADLINE, MINIMAL, ROOT, faultline, run_json
from studies import (MTBF, OUTAGE, POISSON, SPARES, WORK, ask, assert_near, poisson_cdf,
                     poisson_goodput, poisson_pmf, scenario)

import faultline as package


def test_a_sweep_is_a_cube_of_the_exact_values():
    scenario(POISSON + """[sweep]
"recovery.restart" = { from = "30 min", to = "2 h", factor = 2 }
failure.crash.mtbf = ["10 h", "20 h"]
""")
    ask("sweep", "s.toml", "-n", 4000)
    with xr.open_dataset("s.sweep.h5", engine="netcdf4", decode_timedelta=False) as cube:
        assert cube["goodput"].dims == ("recovery.restart", "failure.crash.mtbf")
        outage, mtbf = cube["recovery.restart"], cube["failure.crash.mtbf"]
        assert (list(outage), list(mtbf)) == ([0.5, 1, 2], [10, 20])
        error = cube["completion_time"] - (WORK + outage * WORK / mtbf)
        assert (abs(error) < 4 * cube["completion_time_stderr"]).all()
        exact_error = outage * np.sqrt(WORK / mtbf / 4000)
        assert np.allclose(cube["completion_time_stderr"], exact_error, rtol=0.06)


def test_a_point_has_the_figures_of_its_own_run_and_an_invalid_one_its_reason():
    found = ask("sweep", MINIMAL, "-n", 500,
                "--vary", "cluster.nodes,job.nodes=[[100,128],[260,256]]")
    invalid, point = found["points"]
    assert "job.nodes" in invalid["reason"] and invalid["goodput"] is None
    assert "1 of 2 points are invalid" in found["warnings"][0]
    alone = run_json(MINIMAL, "-n", 500, "--set", "cluster.nodes=260", "--set", "job.nodes=256")
    for measure in ("goodput", "completion_time", "service_reliability"):
        assert "mean" in point[measure] and point[measure].items() <= alone[measure].items()
    with package.open("minimal.sweep.h5") as result:
        assert list(result.data["reason"].values) == [invalid["reason"], ""]
        assert result.data["paid_goodput"].values[1] == alone["paid_goodput"]["mean"]


def test_defaults_follow_the_key_that_is_swept():
    # The horizon is 100 times the work of the point, and not of the file.
    found = ask("sweep", scenario(POISSON), "-n", 20, "--vary", "job.work=20000h")
    assert_near(found["points"][0]["completion_time"], 22_000)


def test_a_comparison_has_the_exact_difference():
    found = ask("compare", scenario(POISSON), "--set-b", "recovery.restart=48min", "-n", 20_000)
    assert_near(found["measures"]["completion_time"]["difference"], -0.2 * WORK / MTBF)
    assert_near(found["measures"]["service_reliability"]["difference"],
                poisson_cdf(15, 10) - poisson_cdf(12, 10))


def test_a_comparison_has_the_exact_error():
    # A lower price and a later deadline leave each trajectory as it is.
    count = 20_000
    measures = ask("compare", scenario(POISSON), "-n", count, "--set", "cost.gpu_hour=1",
                   "--set-b", "cost.gpu_hour=0.8", "--set-b", "job.deadline=115.5h")["measures"]
    gained = poisson_cdf(15, 10) - poisson_cdf(12, 10)
    for name, variance in [("cost", (8 * 0.2)**2 * 10),
                           ("service_reliability", gained * (1 - gained))]:
        # An error from 400 batches is itself uncertain by 3.5%.
        assert measures[name]["difference"]["stderr"] == pytest.approx(
            math.sqrt(variance / count), rel=0.14)
    assert measures["cost"]["variance_reduction"] == pytest.approx((1 + 0.8**2) / 0.2**2, rel=0.28)
    assert measures["completed"]["difference"]["ci95"] == [-3.7 / count, 3.7 / count]


def test_scenarios_with_different_hardware_and_seeds_are_compared():
    other = POISSON.replace("nodes = 1", "nodes = 4").replace('"job"', '"node"')
    scenario(other.replace("crash", "host") + "[run]\nseed = 9\ntrajectories = 5", "b.toml")
    measures = ask("compare", scenario(POISSON), "b.toml", "-n", 4001)["measures"]
    assert_near(measures["interruptions"]["difference"], 30)
    assert measures["failures.host"]["a"] is None
    assert_near(measures["failures.host"]["b"], 40)


def test_pairing_cuts_the_variance_tenfold_on_the_headline_input():
    found = ask("compare", HEADLINE, "--set-b", "recovery.restart=3.2min", "-n", 4000)
    assert found["measures"]["goodput"]["variance_reduction"] > 10


def test_the_search_finds_the_best_checkpoint_interval():
    def exact(hours):
        piece = math.exp(1 / MTBF) * MTBF
        return piece * ((WORK / hours - 1) * math.expm1((hours + 0.25) / MTBF)
                        + math.expm1(hours / MTBF))

    intervals = [0.5, 1, 1.25, 2, 2.5, 4, 5, 10]
    scenario(POISSON.replace("idle_factor = 0", "").replace('"continuous"', '"1 h"\ncost="15 min"'))
    found = ask("optimize", "s.toml", "-n", 12_800, "--objective", "completion_time", "--vary",
                "checkpoint.interval=" + ",".join(f"{hours}h" for hours in intervals))
    assert min(intervals, key=exact) == 2
    assert found["winner"]["settings"] == {"checkpoint.interval": "2h"}
    assert_near(found["winner"]["completion_time"], exact(2))
    with package.open("s.optimize.h5") as result:
        spent = dict(zip(intervals, result.data["trajectories"].values))
        in_race = result.data["completion_time"].values[3]
    assert spent[10] == spent[0.5] == 200 and spent[2] == spent[2.5] > 200
    confirmed = found["winner"]["completion_time"]["mean"]
    assert confirmed != in_race
    assert run_json("s.optimize.best.toml")["completion_time"]["mean"] == confirmed


def test_the_search_finds_the_fewest_spares_that_will_do():
    def availability(nodes):
        return sum(math.comb(nodes, down) * 10**(nodes - down) / 11**nodes
                   for down in range(nodes - 19))

    scenario(SPARES + """[optimize]
objective = "cost"
require = ["goodput >= 97%"]
[optimize.vary]
"cluster.nodes" = { from = 19, to = 30, step = 1 }
""")
    found = ask("optimize", "s.toml", "-n", 3200)
    fewest = next(nodes for nodes in range(20, 31) if availability(nodes) >= 0.97)
    assert found["met"] and found["winner"]["settings"] == {"cluster.nodes": fewest}
    assert_near(found["winner"]["goodput"], availability(fewest))
    curve = [each["goodput"]["mean"] for each in found["trade_off"]]
    assert len(curve) > 5 and curve == sorted(curve)

    none = ask("optimize", "s.toml", "-n", 400, "--vary", "cluster.nodes=20:22", "--force")
    assert not none["met"] and none["winner"]["settings"] == {"cluster.nodes": 22}


def test_a_quantile_can_be_the_objective_and_a_cut_off_job_cannot_win():
    # Rare long outages have the lower mean, 105 h, and the higher p99: 150 h against 118 h.
    arguments = ["optimize", scenario(POISSON), "-n", 3200, "--force", "--vary",
                 'failure.crash.mtbf,recovery.restart=[["1000 h","50 h"],["10 h","1 h"]]']

    def chosen(*more):
        return ask(*arguments, *more)["winner"]["settings"]["recovery.restart"]

    assert chosen("--objective", "completion_time") == "50 h"
    assert chosen("--objective", "completion_time.p99") == "1 h"
    assert chosen("--objective", "completion_time", "--set", "run.horizon=140h") == "1 h"


def test_all_layouts_keep_the_number_of_gpus():
    found = ask("optimize", ROOT / "inputs" / "gpt3-175b.toml", "-n", 50, "--objective",
                "completion_time", "--vary", "workload.parallel=all")
    layouts = [each["settings"].values() for each in found["trade_off"]]
    assert len(layouts) > 3 and len({math.prod(layout) for layout in layouts}) == 1
    assert "[workload.parallel]" in Path("gpt3-175b.optimize.best.toml").read_text()


def test_the_ranking_has_the_exact_effects_in_order():
    found = ask("tornado", scenario(POISSON), "-n", 5000, "--set", "recovery.restart=45min",
                "--set", 'recovery.detect={dist="uniform",min="15 min",max="15 min"}')
    ranking = {each["parameter"]: each for each in found["ranking"]}
    assert list(ranking) == ["failure.crash.mtbf", "recovery.restart", "recovery.detect", "spares"]
    for name, side, changed in [("failure.crash.mtbf", "higher", {"mtbf": 20}),
                                ("failure.crash.mtbf", "lower", {"mtbf": 5}),
                                ("recovery.restart", "lower", {"outage": 0.625}),
                                ("recovery.detect", "higher", {"outage": 1.25})]:
        assert_near(ranking[name][side]["goodput"], poisson_goodput(**changed) - poisson_goodput())
    assert_near(ranking["failure.crash.mtbf"]["higher"]["service_reliability"],
                poisson_cdf(12, 5) - poisson_cdf(12, 10))


@pytest.mark.parametrize("rate, key", [
    ('mtbf = "10 h"', "mtbf"), ("fit = 1e8", "fit"),
    ('lifetime = { dist = "exponential", mean = "10 h" }', "lifetime.mean")])
def test_a_count_of_events_gives_a_negative_binomial(rate, key):
    events, mean = 5, WORK / MTBF
    scenario(POISSON.replace('mtbf = "10 h"', rate)
             + f'[prior]\n"failure.crash.{key}" = {{ events = {events} }}')
    found = ask("predict", "s.toml", "-n", 6000, "--draws", 1500)
    odds = mean / (mean + events)
    cdf = np.cumsum([math.comb(n + events - 1, n) * odds**n * (1 - odds)**events
                     for n in range(99)])
    assert_near(found["service_reliability"], cdf[12])
    time = found["completion_time"]
    assert_near(time, WORK + OUTAGE * mean)
    assert_near(time["ignorance"], odds)
    assert time["ignorance"]["stderr"] < 0.02
    assert time["sd_if_known"] == pytest.approx(math.sqrt(mean), rel=0.05)
    assert abs(time["p90"] - WORK - np.searchsorted(cdf, 0.9)) <= 1


def test_a_range_holds_95_percent_of_the_draws():
    scenario(POISSON + """[failure.worn]
unit = "node"
lifetime = { dist = "weibull", shape = 2, scale = "1000 y" }
[prior]
"recovery.restart" = { low = "30 min", high = "2 h" }
"failure.worn.lifetime.scale" = { events = 9 }
"cluster.nodes" = { low = 10, high = 20 }
""")
    found = ask("predict", "s.toml", "-n", 4000, "--draws", 2000)
    with package.open("s.predict.h5") as result:
        draws = result.data
    for share in ((draws["recovery.restart"] < 0.5).mean(), (draws["recovery.restart"] > 2).mean()):
        assert abs(share - 0.025) < 4 * math.sqrt(0.025 * 0.975 / 2000)
    sigma = math.log(2) / 1.959964
    assert_near(found["completion_time"], WORK + 10 * math.exp(sigma**2 / 2))
    # The events tell the cumulative hazard, to one part in three.
    hazard = (draws["failure.worn.lifetime.scale"] / (1000 * 8766))**-2
    assert float(hazard.std()) == pytest.approx(1 / 3, rel=0.08)
    assert (draws["cluster.nodes"] % 1 == 0).all()
    assert ["outside its range" in text for text in found["warnings"]] == [True]


def test_inputs_that_are_known_leave_only_chance():
    scenario(POISSON + '[prior]\nfailure.crash.mtbf = { low = "10 h", high = "10 h" }')
    found = ask("predict", "s.toml", "-n", 2000, "--draws", 500)["interruptions"]
    assert found["ignorance"]["mean"] < 4 * found["ignorance"]["stderr"]
    assert_near(found, sum(n * poisson_pmf(n, 10) for n in range(99)))
