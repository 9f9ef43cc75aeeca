"""Every command samples a scenario's prior. The answers are mixtures of Poisson counts."""

import math
from pathlib import Path

import h5py
import pytest
from program import assert_same_datasets, faultline, run_json, strict_json
from scipy import integrate, stats
from studies import MTBF, POISSON, WORK, ask, assert_near, scenario

EVENTS = '[prior]\n"failure.crash.mtbf" = { events = 5 }\n'
RANGE = '[prior]\n"failure.crash.mtbf" = { low = "4 h", high = "25 h" }\n'
SIGMA = math.log(25 / 4) / (2 * stats.norm.ppf(0.975))


def run(*arguments):
    return run_json(*arguments, "--force", "--threads", 1)


def crashes(events=5, mtbf=MTBF):
    return stats.nbinom(events, events / (events + WORK / mtbf))


def on_time_under_range(most=12, median=MTBF):
    return integrate.quad(lambda z: stats.norm.pdf(z) * stats.poisson.cdf(
        most, WORK / (median * math.exp(SIGMA * z))), -8, 8)[0]


def resolved(*arguments):
    return strict_json(faultline("check", *arguments, "--json").stdout)["scenario"]


def test_events_give_a_negative_binomial_count():
    found = run(scenario(POISSON + EVENTS), "-n", 40_000)
    assert_near(found["service_reliability"], crashes().cdf(12))
    assert_near(found["interruptions"], crashes().mean())
    error = crashes().std() * math.sqrt((crashes().stats("k") + 2) / 40_000) / 2
    assert abs(found["interruptions"]["sd"] - crashes().std()) < 4 * error


def test_a_range_is_lognormal_and_point_ignores_it():
    assert_near(run(scenario(POISSON + RANGE), "-n", 40_000)["service_reliability"],
                on_time_under_range())
    assert run("s.toml", "--point") == run(scenario(POISSON))


@pytest.mark.parametrize("loading", [1, 0.6, -0.6])
def test_shared_errors_correlate_two_ranges(loading):
    def line(mode, weight):
        return (f'"failure.{mode}.mtbf" = {{ low = "4 h", high = "25 h", '
                f"shared = {{ level = {weight} }} }}\n")

    scenario(POISSON + '[failure.hang]\nunit = "job"\nmtbf = "10 h"\nidle_factor = 0\n[prior]\n'
             + line("crash", 1) + line("hang", loading))
    run("s.toml", "-n", 40_000)
    with h5py.File("s.h5") as file:
        counts = file["samples/interruptions"][()].astype(float)
    mean = WORK / MTBF * math.exp(SIGMA ** 2 / 2)
    exact = 2 * mean + 2 * mean ** 2 * (math.expm1(SIGMA ** 2) + math.expm1(loading * SIGMA ** 2))
    squares = (counts - 2 * mean) ** 2
    assert abs(squares.mean() - exact) < 4 * stats.sem(squares)


@pytest.mark.parametrize("low, warns", [(MTBF / 2, False), (2 * MTBF, True)])
def test_a_range_that_leaves_out_the_stated_value_gets_a_warning(low, warns):
    name = scenario(f'{POISSON}\n[prior]\n"failure.crash.mtbf" = '
                    f'{{ low = "{low} h", high = "{4 * MTBF} h" }}')
    assert ("outside its range" in faultline("check", name).stderr) == warns


def test_intervals_allow_for_the_draws():
    found = ask("sweep", scenario(POISSON + RANGE), "-n", 200, "--vary", "run.seed=1:400")
    exact = on_time_under_range()
    held = sum(low <= exact <= high for low, high in
               (point["service_reliability"]["ci95"] for point in found["points"]))
    assert abs(held - 380) < 4 * math.sqrt(400 * 0.95 * 0.05)


def test_bits_do_not_depend_on_ranks_shards_or_resumes():
    run(scenario(POISSON + EVENTS), "-n", 3000, "-o", "whole.h5")
    faultline("run", "s.toml", "-n", 3000, "-o", "ranks.h5", "--threads", 2, ranks=2)
    assert_same_datasets("whole.h5", "ranks.h5")
    for shard in range(3):
        faultline("run", "s.toml", "-n", 3000, "--shard", f"{shard}/3")
    faultline("merge", *sorted(Path().glob("s.shard-*.h5")), "-o", "merged.h5")
    assert_same_datasets("whole.h5", "merged.h5")
    faultline("run", "s.toml", "-n", 777)
    faultline("run", "s.toml", "-n", 3000, "--resume")
    assert_same_datasets("whole.h5", "s.h5")


def test_a_precision_is_reached():
    found = run(scenario(POISSON + RANGE), "--set",
                'run.precision={ measure = "service_reliability", half_width = 0.005 }')
    assert found["warnings"] == [] and found["trajectories"] < 50_000
    assert_near(found["service_reliability"], on_time_under_range())


def test_a_run_without_the_prior_resumes_with_point():
    run(scenario(POISSON), "-n", 500)
    scenario(POISSON + EVENTS)
    assert "add --point" in faultline("run", "s.toml", "-n", 900, "--resume", status=2).stderr
    assert run_json("s.toml", "-n", 900, "--resume", "--point") == run(scenario(POISSON), "-n", 900)


def test_the_result_holds_the_prior_and_trace_shows_the_draw():
    run(scenario(POISSON + RANGE), "-n", 200)
    with h5py.File("s.h5") as file:
        stored = file["scenario"][()].decode()
        wall_times = file["samples/wall_time"][()]
        worst = int(file["traces/worst"].attrs["trajectory"])
        assert file["traces/worst/end"][-1] == pytest.approx(wall_times[worst])
    assert run(scenario(stored, "again.toml")) == run("s.toml", "-n", 200)
    traced = strict_json(faultline("trace", "s.h5", "--trajectory", worst, "--json").stdout)
    drawn = traced["draw"]["failure.crash.mtbf"]
    alone = strict_json(faultline("trace", "s.toml", "--trajectory", worst, "--json", "--point",
                                  "--set", f"failure.crash.mtbf={drawn!r}h").stdout)
    assert traced["wall_time"] == wall_times[worst] == alone["wall_time"] and drawn < 6
    assert "failure.crash.mtbf" in faultline("trace", "s.h5", "--trajectory", worst).stdout


def test_the_interval_is_chosen_once():
    scenario(POISSON + RANGE)
    options = ["--set", "checkpoint.cost=6min", "-n", 2000]
    chosen = run("s.toml", "--set", "checkpoint.interval=optimal", *options)
    interval = chosen["checkpoints"][0]["interval"]
    stated = run("s.toml", "--set", f"checkpoint.interval={interval!r}h", *options)
    assert chosen["completion_time"] == stated["completion_time"]


def test_prices_deadlines_and_contracts_follow_their_own_draws():
    scenario(POISSON + '[cost]\ngpu_hour = 1\n[sla]\nwindow = "1000 h"\nlevel = "goodput"\n'
             'promise = 0.5\n[prior]\n"cost.gpu_hour" = { low = 4, high = 25 }\n'
             '"job.deadline" = { low = "40 h", high = "250 h" }\n'
             '"recovery.restart" = { low = "4 h", high = "25 h" }\n')
    found = run("s.toml", "-n", 5000, "--set", "failure.crash.mtbf=1e12h")
    assert_near(found["cost"], 8 * WORK * 10 * math.exp(SIGMA ** 2 / 2))
    assert_near(found["service_reliability"], 0.5)
    assert_near(run("s.toml", "-n", 5000)["sla_breach"], sum(
        stats.poisson.pmf(count, 10) * stats.norm.sf(math.log(WORK / count / 10) / SIGMA)
        for count in range(1, 60)))


def test_studies_sample_the_prior_with_paired_draws():
    scenario(POISSON + RANGE)
    points = ask("sweep", "s.toml", "-n", 5000, "--vary", "failure.crash.mtbf=10h,20h")["points"]
    for point, median in zip(points, (10, 20)):
        assert_near(point["service_reliability"], on_time_under_range(median=median))
        alone = run("s.toml", "-n", 5000, "--set", f"failure.crash.mtbf={median}h")
        assert point["goodput"]["mean"] == alone["goodput"]["mean"]
    pair = ask("compare", "s.toml", "-n", 4000, "--set-b", "recovery.restart=59min")
    wall_time = pair["measures"]["wall_time"]
    assert_near(wall_time["difference"], -WORK / MTBF * math.exp(SIGMA ** 2 / 2) / 60)
    assert wall_time["difference"]["stderr"] < wall_time["a"]["stderr"] / 10


def test_optimize_keeps_its_promise_under_the_prior():
    options = ["-n", 4000, "--objective", "goodput", "--require", "service_reliability >= 95%",
               "--vary", "recovery.restart=40min,45min", "--force"]
    assert on_time_under_range(most=18) < 0.93 and stats.poisson.cdf(18, 10) > 0.99
    assert not ask("optimize", scenario(POISSON + RANGE), *options)["met"]
    assert ask("optimize", "s.toml", "--point", *options)["met"]


def test_rare_gives_a_bound_that_holds():
    scenario(POISSON + EVENTS)
    found = run("s.toml", "-n", 3000, "--rare", "--set", "job.deadline=150.5h")
    low, high = found["miss_probability"]["ci95"]
    assert low <= crashes().sf(50) < high and "--point" in found["warnings"][0]
    exact = run("s.toml", "-n", 3000, "--rare", "--set", "job.deadline=130.5h", "--point")
    assert_near(exact["miss_probability"], stats.poisson.sf(30, 10))


def test_a_later_layer_moves_replaces_or_drops_a_prior():
    scenario(POISSON + RANGE, "plan.toml")

    def over(text):
        return resolved(scenario('include = ["plan.toml"]\n' + text)).partition("[prior]\n")[2]

    assert over('[failure.Crash]\nmtbf = "20 h"') == (
        '"failure.crash.mtbf" = { low = "8 h", high = "50 h" }\n')
    assert over('[failure.Crash]\nmtbf = "20 h"\n[prior]\nfailure.Crash.mtbf = { events = 3 }') == (
        '"failure.crash.mtbf" = { events = 3 }\n')
    assert over("[failure.crash]\nafr = 100") == ""


@pytest.mark.parametrize("line, message", [
    ('"failure.crash.mtfb" = { low = "1 h", high = "2 h" }', "did you mean"),
    ('"failure.crash.mtbf" = { low = 1, high = 2 }', "give low and high a unit"),
    ('"failure.crash.afr" = { events = 4 }', "no value that the events"),
    ('"job.min_goodput" = { low = 0.5, high = 1.5 }', "from 0 to 1"),
    ('"job.nodes" = { low = 1, high = 3 }', "the cluster has 1"),
    ('"run.seed" = { low = 1, high = 3 }', "cannot be uncertain"),
    ('"recovery.restart" = { low = "1 h", high = "2 h", shared = { a = 0.9, b = 0.9 } }',
     "squares"),
])
def test_a_bad_prior_names_its_line(line, message):
    error = faultline("run", scenario(f"[prior]\n{line}\n" + POISSON), status=2).stderr
    assert message in error and ("s.toml:2" in error or "nodes" in line)
