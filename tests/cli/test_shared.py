"""A shared cluster through the command line: its results, and all that `run` promises."""

import json
import math
import signal
from collections import defaultdict
from pathlib import Path

import h5py
import pytest
from bs4 import BeautifulSoup
from program import (assert_same_datasets, command, faultline, in_background, run_json,
                     strict_json)

import faultline as package
from faultline import report, tables

ODD_NAME = "=big/$x$ <b>"

BUSY = f"""
[cluster]
nodes = 32
gpus_per_node = 8

[scheduler]
preempt = true

[teams.research]
quota = 24

[failure.node]
unit = "node"
mtbf = "30 d"
repair = "6 h"

[checkpoint]
interval = "1 h"
cost = "10 s"

[recovery]
restart = "10 min"

[cost]
gpu_hour = 2

[jobs.small]
every = "20 min"
nodes = {{ values = [1, 2, 4], weights = [6, 3, 1] }}
work = {{ dist = "exponential", mean = "2 h" }}
team = "research"
deadline = "8 h"

[jobs."{ODD_NAME}"]
every = "12 h"
nodes = 16
work = "6 h"
priority = 5

[run]
horizon = "5 d"
trajectories = 40
"""

WITH_JOB = BUSY + """
[job]
nodes = 4
work = "2 d"
deadline = "3 d"
"""

PRIOR = """
[prior]
"failure.node.mtbf" = { events = 10 }
"""

# An M/M/c queue with an offered load of 4 nodes.
ERLANG = """
[cluster]
nodes = 6

[jobs.small]
every = "1 h"
nodes = 1
work = { dist = "exponential", mean = "4 h" }

[run]
horizon = "20 d"
trajectories = 100
"""

# With no faults, `first` runs from hour 0 to 2, [job] from 2 to 5, and `last` from 5 to 6.
BY_HAND = """
[cluster]
nodes = 4
gpus_per_node = 8

[scheduler]
policy = "fifo"

[cost]
gpu_hour = 2

[job]
nodes = 3
work = "3 h"

[jobs.first]
nodes = 2
work = "2 h"
priority = 1
team = "a"
deadline = "3 h"

[jobs.last]
submit = "1 h"
nodes = 4
work = "1 h"
team = "a"
deadline = "3 h"
"""


def scenario(text, name="s.toml"):
    Path(name).write_text(text)
    return name


def study(*arguments):
    return strict_json(faultline(*arguments, "--json", "--force").stdout)


def page_of(*paths):
    return BeautifulSoup(report.html([package.open(path) for path in paths]), "html.parser")


def erlang_wait(nodes, level):
    """A quantile of the wait in ERLANG, in hours."""
    last = 4 ** nodes / math.factorial(nodes) / (1 - 4 / nodes)
    waits = last / (last + sum(4 ** k / math.factorial(k) for k in range(nodes)))
    return max(0, math.log(waits / (1 - level)) / (nodes / 4 - 1))


def test_the_measures_are_those_of_a_schedule_worked_by_hand():
    summary = run_json(scenario(BY_HAND), "-n", 3)

    def mean(path):
        found = summary
        for part in path.split("."):
            found = found[part]
        return found["mean"]

    expected = {
        "time.wait": 2, "goodput": 3 / 5, "paid_goodput": 1, "cost": 3 * 3 * 8 * 2,
        "jobs.first.queue_time": 0, "jobs.last.queue_time": 4, "jobs.last.turnaround": 5,
        "jobs.last.goodput": 1 / 5, "jobs.last.service_reliability": 0,
        "teams.a.submitted": 2, "teams.a.queue_time": 2, "teams.a.service_reliability": 1 / 2,
        "teams.a.goodput": (2 * 2 + 4 * 1) / (2 * 2 + 4 * 5), "teams.a.node_hours": 8,
        "teams.a.cost": 8 * 8 * 2, "teams.a.by_size.32.queue_time": 4,
        "cluster.jobs.completed": 2, "cluster.jobs.by_size.16.turnaround": 2,
        "cluster.utilisation": 17 / 24, "cluster.time.idle": 7 / 24, "cluster.cost": 24 * 8 * 2}
    assert {path: mean(path) for path in expected} == pytest.approx(expected)
    assert list(summary["jobs"]) == ["first", "last"]
    assert summary["warnings"] == []
    assert "spare" not in faultline("summary", "s.h5").stdout + faultline("check", "s.toml").stdout


def test_with_no_job_nothing_of_it_is_reported():
    contract = '[sla]\nlevel = "node_uptime"\npromise = 0.99\nwindow = "1 d"\n'
    summary = run_json(scenario(BUSY + contract))
    assert not {"goodput", "wall_time", "cost", "checkpoints"} & set(summary)
    assert summary["warnings"] == []
    assert summary["jobs"][ODD_NAME]["service_reliability"] is None
    assert 0 < summary["sla_breach"]["mean"] <= 1
    shares = {name: share["mean"] for name, share in summary["cluster"]["time"].items()}
    assert sum(shares.values()) == pytest.approx(1)
    assert summary["cluster"]["utilisation"]["mean"] == pytest.approx(
        1 - shares["idle"] - shares["repair"])
    second_order = summary["cluster"]["second_order_preemption"]["mean"]
    own = sum(shares[name] for name in ("lost", "detect", "diagnose", "wait"))
    least, most = (second_order / (own + second_order + part) for part in (shares["restart"], 0))
    assert least < summary["cluster"]["second_order_share"]["mean"] < most
    text = faultline("summary", "s.h5").stdout
    assert all(part in text for part in [ODD_NAME, "17 to 32 GPUs", "research", "in repair"])


def test_check_gives_the_load():
    checked = strict_json(faultline("check", scenario(BUSY), "--json").stdout)
    assert checked["jobs"]["small"]["load"] == pytest.approx(3 * 1.6 * 2 / 32)
    assert checked["offered_load"] == pytest.approx((9.6 + 8) / 32, rel=0.01)
    assert checked["lead"] > 0 and "closed_form" not in checked
    again = scenario(faultline("check", "s.toml").stdout, "again.toml")
    assert strict_json(faultline("check", again, "--json").stdout) == checked


@pytest.mark.parametrize("text", [BUSY, WITH_JOB + PRIOR], ids=["no job", "job and prior"])
def test_the_bits_do_not_depend_on_how_a_run_is_split(text):
    scenario(text)
    faultline("run", "s.toml", "--threads", 1, "-o", "whole.h5")
    faultline("run", "s.toml", "--threads", 2, "-o", "ranks.h5", ranks=2)
    faultline("run", "s.toml", "-n", 7, "-o", "resumed.h5")
    faultline("run", "s.toml", "--resume", "-o", "resumed.h5")
    for shard in (0, 1):
        faultline("run", "s.toml", "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    faultline("merge", "1.h5", "0.h5", "-o", "merged.h5")
    for other in ("ranks.h5", "resumed.h5", "merged.h5"):
        assert_same_datasets("whole.h5", other)


def test_a_precision_can_be_that_of_a_group():
    goal = 'run.precision={ measure = "jobs.small.queue_time", half_width = "10 min" }'
    summary = run_json(scenario(ERLANG), "-n", 50_000, "--set", goal, "--set", "run.horizon=2 d")
    low, high = summary["jobs"]["small"]["queue_time"]["ci95"]
    assert summary["trajectories"] < 50_000 and high - low <= 1 / 3


def test_a_stop_does_not_wait_for_a_long_trajectory():
    words = command("run", scenario(ERLANG), "-n", 10_000, "--set", "run.horizon=5000000 h")
    with in_background(words) as process:
        assert "try -n 200" in process.stderr.readline()
        assert "sampling" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        assert "--resume" in process.communicate(timeout=60)[1]
    assert not page_of("s.h5").find("h2", string="Teams")


def test_an_overload_is_said():
    assert "cannot carry" in faultline("check", scenario(ERLANG), "--set", "cluster.nodes=3").stderr
    # Only one job of 4 nodes fits at a time, so 71% of the node-hours are already too many.
    packed = ["--set", "jobs.small.nodes=4", "--set", "cluster.nodes=7", "--set",
              "jobs.small.every=3.2 h", "-n", 20]
    done = faultline("run", "s.toml", *packed)
    assert "cannot carry" in done.stdout and "queue grows by" in done.stderr


def test_jobs_that_are_cut_off_are_said():
    done = faultline("run", scenario(ERLANG), "-n", 2, "--set", "jobs.small.every=5 min",
                     "--set", "run.horizon=5 d")
    assert "never ended" in done.stdout and "too low" in done.stderr


def test_a_rush_hour_at_the_horizon_is_no_overload():
    summary = run_json(scenario(ERLANG), "--set", "jobs.small.daily=[1, 0]", "--set",
                       "run.horizon=36 h")
    assert summary["cluster"]["backlog_growth"]["ci95"][0] > 0.01
    assert summary["warnings"] == []


def test_the_notes_of_a_trace_are_warnings():
    Path("jobs.csv").write_text("submit,duration,nodes\n0,3600,2\n60,1800,1\n")
    past = '[cluster]\nnodes = 2\n[jobs.past]\ntrace = "jobs.csv"\n'
    summary = run_json(scenario(past + '[failure.x]\nunit = "job"\nmtbf = "100 y"\n'), "-n", 2)
    warning, = summary["warnings"]
    assert warning.startswith("jobs.past: ") and "already hold" in warning
    assert summary["jobs"]["past"]["queue_time"]["max"] == pytest.approx(59 / 60)


def test_a_history_is_the_same_in_all_formats():
    summary = run_json(scenario(WITH_JOB), "-n", 1)
    replay = ["--trajectory", 0]
    trace = strict_json(faultline("trace", "s.h5", *replay, "--json").stdout)
    assert trace == strict_json(faultline("trace", "s.toml", *replay, "--json").stdout)
    assert trace["goodput"] == summary["goodput"]["mean"]
    measured = {run["job"] for run in trace["runs"]
                if run["group"] == "small" and 0 <= run["submitted"] < 120}
    assert len(measured) == summary["jobs"]["small"]["submitted"]["mean"]

    with package.open("s.h5") as result:
        stored = result.history()
        unused = tables.node_hours(result).query("account in ('idle', 'repair')")["node_hours"]
    assert stored.attrs == {"trajectory": 0, "nodes": 32, "until": 120, "whole": True}
    columns = ["group", "job", "start", "end", "ended"]
    assert (sorted(stored[[*columns, "first_node", "nodes"]].itertuples(index=False, name=None))
            == sorted((*(run[name] for name in columns), *nodes) for run in trace["runs"]
                      for nodes in run["nodes"] if run["start"] <= 120))
    held = stored["nodes"] * (stored["end"].clip(0, 120) - stored["start"].clip(0, 120))
    assert held.sum() + unused.sum() == pytest.approx(32 * 120)

    text = faultline("trace", "s.h5", *replay, "-o", "t.json").stdout
    assert text.count("  starts  ") == text.count("  ends  ") == len(trace["runs"])
    tracks = defaultdict(list)
    for event in json.loads(Path("t.json").read_text())["traceEvents"]:
        if event["ph"] == "X" and "gpus" in event["args"]:
            assert isinstance(event["ts"], int) and isinstance(event["dur"], int)
            tracks[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert sum(map(len, tracks.values())) == len(trace["runs"])
    assert all(0 <= earlier[1] <= later[0] for slices in tracks.values()
               for earlier, later in zip(slices, slices[1:]))


def test_a_long_history_is_cut_and_keeps_the_jobs_that_still_run():
    endless = '[jobs.long]\nnodes = 1\nwork = "30000 h"\n'
    faultline("run", scenario(ERLANG + endless), "-n", 1, "--set", "run.horizon=40000 h",
              "--set", "cluster.nodes=8")
    with package.open("s.h5") as result:
        stored = result.history()
    assert not stored.attrs["whole"] and 19_000 < stored.attrs["until"] < 21_000
    assert list(stored.query("group == 'long'")["ended"]) == ["cut_off"]


def test_the_report_and_the_tables_keep_names_as_text():
    faultline("run", scenario(BUSY), "-o", "busy.h5")
    faultline("run", scenario(WITH_JOB), "-o", "job.h5")
    with package.open("busy.h5") as result:
        jobs = tables.jobs(result).set_index("group")
        p95 = result.summary.at["jobs.small.queue_time", "p95"]
        assert jobs.at["small", "queue_time_p95"] == p95
        assert list(tables.sizes(result).query("of == 'cluster.jobs'")["gpus"]) == [8, 16, 32, 128]
        assert f"'{ODD_NAME}" in tables.csv_text(tables.jobs(result))
    alone, both = page_of("busy.h5"), page_of("busy.h5", "job.h5")
    assert [heading.text for heading in alone("h2")] == [
        "Jobs", "Waits and goodput by size", "Teams", "Where the node-hours go", "One history",
        "The prices and failure rates behind this answer", "Scenario", "Data"]
    assert ODD_NAME in alone.table.find_next("table").text and not alone("b")
    assert both.find("h2", string="Service reliability") and not both.find("h2", string="Spares")


def test_optimize_finds_the_fewest_nodes_that_keep_the_wait():
    assert erlang_wait(6, 0.95) < 4 < erlang_wait(5, 0.95)
    search = ["optimize", scenario(ERLANG), "--vary", "cluster.nodes=3:8:1", "--objective",
              "cluster.nodes"]
    found = study(*search, "--require", "cluster.jobs.queue_time.p95 <= 4 h", "-n", 200)
    assert found["met"] and found["winner"]["settings"] == {"cluster.nodes": 6}
    assert page_of("s.optimize.h5").find("h2", string="The trade-off")
    # With no requirement, only the overload rules out 3 and 4 nodes.
    assert study(*search, "-n", 20)["winner"]["settings"] == {"cluster.nodes": 5}


def test_a_sweep_and_a_comparison_mark_an_overload():
    arguments = ["sweep", scenario(BUSY), "--vary", "cluster.nodes=16,32", "-n", 8]
    low, high = study(*arguments)["points"]
    assert "overload" in low and "overload" not in high
    assert high[f"jobs.{ODD_NAME}.queue_time"]["p95"] is not None
    assert faultline("summary", "s.sweep.h5").stdout.count("overloaded") == 1
    with h5py.File("s.sweep.h5") as file:
        assert [bool(text) for text in file["overload"]] == [True, False]
    assert page_of("s.sweep.h5").find("h2", string="Wait of all jobs (p95) over the grid")

    compared = study("compare", "s.toml", "--set-b", "cluster.nodes=16", "-n", 8)
    assert list(compared["overload"]) == ["b"]
    assert compared["measures"]["jobs.small.queue_time"]["difference"]["ci95"][0] > 0
    assert page_of("s.compare.h5").find("h2", string="The change from A to B")


def test_a_tornado_with_no_job_ranks_what_can_be_improved():
    ranked = study("tornado", scenario(BUSY), "-n", 8)
    assert ranked["by"] == "cluster.jobs.goodput"
    levers = {each["parameter"] for each in ranked["ranking"]}
    assert {"failure.node.mtbf", "recovery.restart"} <= levers
    assert not [name for name in levers if name.startswith(("jobs.", "spares"))]
    assert page_of("s.tornado.h5").find("h2", string="What moves the goodput of all jobs")


def test_predict_covers_the_job_and_the_others():
    predicted = study("predict", scenario(WITH_JOB + PRIOR), "--draws", 10)
    assert predicted["completion_time"]["mean"] > 48
    assert predicted["jobs.small.queue_time"]["p99"] > predicted["jobs.small.queue_time"]["mean"]
    assert page_of("s.predict.h5").find("h2", string="Ignorance and chance")
