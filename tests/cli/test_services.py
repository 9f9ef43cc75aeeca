"""Services through the command line: bad input, files of demand, results and planning."""

import math
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import ROOT, assert_same_datasets, faultline, run_json, strict_json

SERVICE = """
[cluster]
nodes = 6
nodes_per_rack = 2

[services.chat]
replicas = 4
slots = 8
request = { dist = "exponential", mean = "2 s" }
demand = 13
max_wait = "10 s"

[failure.node]
unit = "node"
mtbf = "90 h"
repair = { dist = "exponential", mean = "10 h" }

[run]
horizon = "10 d"
"""
TOKENS = SERVICE.replace('request = { dist = "exponential", mean = "2 s" }', """
tokens = { input = 1000, output = 100 }
prefill = 10000
token_time = { alone = "10 ms", full = "19 ms" }""").replace(
    'max_wait = "10 s"', 'objective = { first_token = "2 s", per_token = "20 ms" }')


@pytest.fixture(autouse=True)
def scenarios():
    Path("plain.toml").write_text(SERVICE)
    Path("tokens.toml").write_text(TOKENS)


def settings(*assignments):
    return [f"--set={each.replace('@', 'services.chat.')}" for each in assignments]


def checked(file, *assignments):
    return strict_json(faultline("check", file, "--json", *settings(*assignments)).stdout)


@pytest.mark.parametrize("file, assignments, parts", [
    ("plain", ["@replica_nodes=7"], ["services.chat.replica_nodes", "can never start"]),
    ("plain", ["@slot=7"], ["unknown key", "did you mean slots?"]),
    ("plain", ["services.chta.slots=7"], ["did you mean services.chat?"]),
    ("plain", ["@request=0s"], ["takes no time"]),
    ("plain", ["@prefill=100"], ["keep either request", "services.chat.tokens: missing"]),
    ("plain", ["@objective.per_token=1s"], ["use max_wait"]),
    ("plain", ["@autoscale={ min = 5, max = 4 }"], ["autoscale.min", "above max"]),
    ("plain", ["@demand={ daily = [1, 2] }"], ["demand.peak: missing"]),
    ("plain", ["@demand={ peak = 1, daily = [0, 0] }"], ["0 at all times"]),
    ("plain", ["@demand={ trace = 'absent.csv' }"], ["demand.trace", "no file"]),
    ("plain", ["@demand={ peak = 1, daily = [1, 2] }", "run.horizon=1e6 y", "failure.node.fit=0"],
     ["services.chat.demand", "past the limit"]),
    ("plain", ["@locality.nodes=3"], ["services.chat.locality.nodes", "a rack has 2 nodes"]),
    ("plain", ["sla={ level = 'service', service = 'chta', window = '1 d', promise = 0.9 }"],
     ["sla.service", "chat"]),
    ("tokens", ["@token_time.full=5ms"], ["token_time.full", "swap them"]),
    ("tokens", ["@max_wait=1s"], ["first_token limits the wait too"]),
    ("tokens", ["@tokens.input={ dist = 'lognormal', mean = 9 }"], ["tokens.input", "add sigma"]),
])
def test_bad_input_names_the_key_and_the_remedy(file, assignments, parts):
    message = faultline("check", f"{file}.toml", *settings(*assignments), status=2).stderr
    assert [part for part in parts if part not in message] == [], message


def test_a_service_needs_a_horizon_and_an_objective():
    Path("s.toml").write_text(SERVICE.partition("max_wait")[0])
    message = faultline("check", "s.toml", status=2).stderr
    assert "s.toml:6: services.chat: a service never ends; add run.horizon" in message
    assert "services.chat.max_wait: missing" in message


@pytest.mark.parametrize("file, assignments, part", [
    ("plain", ["@demand=17"], "the capacity of 4 replicas is 16; raise replicas to above 4"),
    ("plain", ["@replica_nodes=2"], "need 8 nodes at the peak, and it has 6"),
    ("plain", ["jobs.t={ nodes = 3, work = '1 h' }"], "the services leave at most 2"),
    ("tokens", ["@objective.per_token=9ms"], "even an empty replica misses the objective"),
    ("tokens", ["@prefill=400"], "even an empty replica misses the objective for 100%"),
    ("tokens", ["@objective.per_token=11ms"], "cannot carry the demand within the objective"),
])
def test_what_cannot_work_is_named_before_sampling(file, assignments, part):
    assert checked(f"{file}.toml")["warnings"] == []
    assert part in " ".join(checked(f"{file}.toml", *assignments)["warnings"])


def demand_of(text, *assignments):
    Path("d.csv").write_text(text)
    resolved = checked("plain.toml", "@demand={ trace = 'd.csv' }", *assignments)["scenario"]
    return tomllib.loads(resolved)["services"]["chat"]["demand"]


@pytest.mark.parametrize("text", [
    "time,rate\n2026-03-01 23:00,2\n2026-03-02 00:00,0.5\n2026-03-02 01:00,3\n",
    "Requests, exported 2026-03-09\n\nDate;Time;Requests / s\n2026/03/01;23:00;2\n;;\n"
    "2026/03/02;01:00;3\n2026/03/02;00:00;0,5\n",
    "HOUR\tCount\n0\t7200\n1\t1800\n2\t10800\n",
    "timestamp,region,rpm\n1772355600000,eu,120\n1772359200000,eu,30\n1772362800000,eu,180\n",
    "time,rps\n1772355600000000,2\n1772359200000000,0.5\n1772362800000000,3\n",
    "time,rps\n1772355600000000000,2\n1772359200000000000,0.5\n1772362800000000000,3\n",
    "time,count\n12/03/2026 23:00,\"7,200.0\"\n13/03/2026 00:00,1 800\n13/03/2026 01:00,10800\n",
    "time,rate\n3/12/2026 11:00 PM,2\n3/13/2026 12:00 AM,0.5\n3/13/2026 1:00 AM,3\n",
    "time;rate\n1 Mar 2026 23:00;2\n2 Mar 2026 00:00;0,5\n2 Mar 2026 01:00;3\n",
    "milliseconds,rps\n0,2\n3600000,0.5\n7200000,3\n",
])
def test_a_file_of_demand_reads_however_it_was_saved(text):
    assert demand_of(text) == {"rates": [2, 0.5, 3], "seconds": 3600}


def test_single_requests_are_counted_and_rates_are_averaged():
    times = [0, 7, 31, 59, 61.5, 180]
    requests = "TIMESTAMP,ContextTokens\n" + "".join(f"{time},9\n" for time in times)
    assert demand_of(requests)["rates"] == pytest.approx([4 / 60, 1 / 60, 1 / 60], rel=1e-5)
    rates = "minutes,rate\n0,1\n10,4\n40,2\n50,8\n"
    assert demand_of(rates)["seconds"] == [600, 1800, 600, 600]
    assert demand_of(rates, "@demand.step=30min") == pytest.approx(
        {"rates": pytest.approx([3, 14 / 3], rel=1e-5), "seconds": 1800})


@pytest.mark.parametrize("text, part", [
    ("time,requests\n00:00,5\n01:00,6\n", "name the column rate or count"),
    ("time,rate\n0,5\n1,6\n2,7\n", "may be seconds, minutes or hours"),
    ("time,traffic\n00:00,5\n01:00,6\n02:00,7\n", "no column of requests"),
    ("time,rate\n01/03/2026,5\n02/03/2026,6\n", "the day or the month first"),
    ("time,rate\n14/03/2026,5\n15/03/2026,x\n", "d.csv:3"),
    ("time\n00:00\n01:00\n02:00\n", "no column of requests"),
    ("time,rate\n00:00,5\n01:00,-6\n", "d.csv:3"),
    ("time,rate\n00:00,5\n01:00,1,200\n", "more cells"),
    ("time,rate\n00:00,5\n01:00,6\n01:00,7\n", "line 3 has the same time"),
    ("time,rate\n0,5\n60000,6\n120000,7\n", "may be seconds or milliseconds"),
    ("timestamp,input_length\n0,5\n27482,6\n30535,7\n", "may be seconds or milliseconds"),
    ("date,rate\n2026-03-01,5\n1970-01-01,6\n2026-03-02,7\n2026-03-03,7\n", "d.csv:3"),
    ("5,6\n7,8\n", "no header"),
])
def test_an_unclear_file_of_demand_is_refused(text, part):
    Path("d.csv").write_text(text)
    done = faultline("check", "plain.toml", *settings("@demand={ trace = 'd.csv' }"), status=2)
    assert part in done.stderr and "services.chat.demand.trace" in done.stderr


def test_a_result_needs_its_file_of_demand_no_more_and_resumes_to_the_same_bits():
    Path("d.csv").write_text("hour,rate\n0,5\n12,13\n")
    traced = settings("@demand={ trace = 'd.csv' }", "@patience=1min")
    faultline("run", "plain.toml", *traced, "-n", 60, "-o", "whole.h5", ranks=2)
    faultline("run", "plain.toml", *traced, "-n", 40, "-o", "parts.h5", "--threads", 1)
    Path("d.csv").unlink()
    with h5py.File("parts.h5") as file:
        Path("resolved.toml").write_bytes(file["scenario"][()])
    faultline("run", "resolved.toml", "-n", 60, "-o", "parts.h5", "--resume")
    assert_same_datasets("whole.h5", "parts.h5")


def test_the_error_budget_adds_up_and_the_bad_day_is_the_worst_of_its_trajectory():
    chat = run_json("plain.toml", "-n", 20, *settings("recovery.detect=5min", "@patience=1min"),
                    "-o", "r.h5")["services"]["chat"]
    missed = 1 - chat["service_reliability"]["mean"]
    for group in ("missed", "missed_by_cause"):
        assert sum(part["mean"] for part in chat[group].values()) == pytest.approx(missed)
    assert chat["missed_by_mode"]["node"]["mean"] > 0.5 * missed > 0
    with h5py.File("r.h5") as file:
        day = file["bad_days/0"]
        hours = np.diff([*day["time"], day.attrs["end"]])
        on_that_day = 3600 * hours @ (day["demand"][:] - day["on_time"][:])
        assert hours.sum() == pytest.approx(24) and day.attrs["days"] == 200
        assert min(day["capacity"]) < 13
        index = day.attrs["trajectory"]
    replay = strict_json(faultline("trace", "r.h5", "--trajectory", index, "--json").stdout)
    whole = replay["cluster"]["services"]["chat"]["missed"]
    assert whole / 10 < on_that_day <= whole
    assert "The error budget of chat" in faultline("summary", "r.h5").stdout


def test_optimize_finds_the_fewest_nodes_that_a_binomial_says():
    """Four replicas are needed, and each node works for nine tenths of the time."""
    def reliability(nodes):
        return sum(math.comb(nodes, up) * 0.9**up * 0.1**(nodes - up) for up in range(4, nodes + 1))

    assert reliability(7) < 0.999 < reliability(8)
    answer = strict_json(faultline(
        "optimize", "plain.toml", "-n", 3000, "--vary", "cluster.nodes=4:10:1", "--json",
        "--objective", "cluster.nodes", "--require", "services.chat.service_reliability >= 99.9%",
    ).stdout)
    assert tomllib.loads(answer["scenario"])["cluster"]["nodes"] == 8


def test_the_other_planning_commands_work_with_no_job():
    def text(*words):
        return faultline(words[0], "plain.toml", "-n", 200, *words[1:]).stdout

    name = "services.chat.service_reliability"
    assert name in text("sweep", "--vary", "services.chat.demand=9:13:2")
    assert name in text("compare", "--set-b", "cluster.nodes=7")
    assert "Fix failure.node" in text("tornado")
    assert name in text("predict", "--draws", 10,
                        "--set", 'prior={ "services.chat.demand" = { low = 9, high = 15 } }')


def test_the_shipped_service_has_the_size_that_it_was_calibrated_to():
    chat = checked(ROOT / "inputs" / "deepseek-service.toml")["services"]["chat"]
    assert chat["peak_nodes"] == 278
    assert chat["mean_nodes"] == pytest.approx(226.75, rel=0.06)
    assert 86400 * chat["mean_demand"] == pytest.approx(168e6, rel=0.01)


@pytest.mark.parametrize("axis", ["step=1min,5min", "trace=d.csv,e.csv"])
def test_a_study_refuses_to_vary_how_its_file_of_demand_was_read(axis):
    for name in "de":
        Path(f"{name}.csv").write_text("hour,rate\n0,5\n12,13\n")
    done = faultline("sweep", "plain.toml", *settings("@demand={ trace = 'd.csv', step = '1 h' }"),
                     "-n", 2, "--vary", f"services.chat.demand.{axis}", status=2)
    assert "cannot be varied if the scenario names a trace" in done.stderr


def test_a_study_does_not_write_over_a_file_of_demand_that_a_point_names():
    text = "hour,rate\n0,5\n12,13\n"
    Path("d.h5").write_text(text)
    faultline("sweep", "plain.toml", "-n", 2, "-o", "d.h5", "--force",
              "--vary", "services.chat.demand=[{ trace = 'd.h5' }, 5]", status=2)
    assert Path("d.h5").read_text() == text
