"""Studies are reproducible, resumable and reported, and bad input loses nothing."""

import html
import shlex
import signal
from pathlib import Path

import pytest
from program import (MINIMAL, assert_same_datasets, attribute, command, faultline, in_background,
                     strict_json, wait_until, with_failing_io)
from studies import POISSON, ask, scenario

from faultline import cli

HOSTILE = "<b>$x$/=1"
QUESTIONS = f"""title = "<script>alert(1)</script>"
include = ["{MINIMAL}"]
[failure."{HOSTILE}"]
unit = "node"
mtbf = "1 y"
[sweep]
'failure."{HOSTILE}".mtbf' = ["1 y", "2 y"]
"checkpoint.interval" = ["1 h", "optimal", "never"]
[optimize]
objective = "completion_time.p99"
require = "service_reliability >= 0.1"
vary = {{ "checkpoint.interval" = ["50 min", "1 h", "70 min", "9 h"] }}
[prior]
'failure."{HOSTILE}".mtbf' = {{ events = 9 }}
"""
COMMANDS = {"sweep": [], "compare": ["--set-b", f'failure."{HOSTILE}".mtbf=2y'], "optimize": [],
            "tornado": [], "predict": ["--draws", 50]}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_study_is_the_same_on_any_ranks_and_is_reported(name):
    words = [name, scenario(QUESTIONS), *COMMANDS[name], "-n", 900]
    printed = faultline(*words, "-o", "one.h5", "--threads", 1).stdout
    found = ask(*words, "-o", "many.h5", "--threads", 2, ranks=3)
    assert_same_datasets("one.h5", "many.h5")
    assert found["kind"] == name and found["complete"]
    assert faultline("summary", "many.h5").stdout == printed

    assert cli.main(["one.h5", "--csv", "tables"]) == 0
    page = Path("report.html").read_text()
    assert "<img" in page and "<script" not in page and "<b>" not in page
    assert html.escape(printed.split("\n")[0]) in page
    assert len(Path(f"tables/{name}.csv").read_text().splitlines()) > 4


@pytest.mark.parametrize("name, count", [("sweep", 6000), ("optimize", 20_000),
                                         ("predict", 30_000)])
def test_a_study_that_is_stopped_or_killed_goes_on_to_the_same_result(name, count):
    words = [name, scenario(QUESTIONS), *COMMANDS[name], "-n", count, "--threads", 1,
             "--set", "run.snapshot_every=1ms"]
    faultline(*words, "-o", "whole.h5")
    faultline(*words, "-o", "r.h5", "--max-wall-time", "0s", status=75)
    assert not attribute("r.h5", "complete") and cli.main(["r.h5"]) == 0
    journal = Path("r.h5.resume/journal")
    with in_background(command(*words, "-o", "r.h5", "--resume")) as process:
        wait_until(lambda: journal.exists() and journal.stat().st_size > 30_000)
        process.send_signal(signal.SIGKILL)
    assert "cannot go on" in faultline(*words, "-o", "r.h5", "--resume", "--seed", 5,
                                       status=2).stderr
    assert "going on" in faultline(*words, "-o", "r.h5", "--resume", ranks=2).stderr
    assert_same_datasets("whole.h5", "r.h5")
    assert not journal.parent.exists()


def test_a_full_disk_ends_all_ranks_and_the_study_goes_on_later():
    words = ["sweep", scenario(QUESTIONS), "-n", 3000, "--threads", 1,
             "--set", "run.snapshot_every=1ms"]
    faultline(*words, "-o", "whole.h5")
    failed = faultline(*words, "-o", "r.h5", ranks=2, status=1,
                       env=with_failing_io(FAIL_WRITES_FROM=7))
    assert "No space left" in failed.stderr and "--resume" in failed.stderr
    assert "going on" in faultline(*words, "-o", "r.h5", "--resume").stderr
    assert_same_datasets("whole.h5", "r.h5")


def test_no_snapshot_is_spent_while_the_first_point_holds_up_the_later_ones():
    words = ["sweep", scenario(POISSON), "--vary", "failure.crash.mtbf=2s,1h,2h,3h,4h,5h,6h,7h",
             "--set", "recovery.restart=0s", "--set", "run.snapshot_every=1ms", "-n", 32,
             "--threads", 1, "-o", "r.h5"]
    room_for_one_snapshot = with_failing_io(FAIL_WRITES_FROM=5)
    faultline(*words, ranks=2, status=1, env=room_for_one_snapshot)
    assert "going on" in faultline(*words, "--resume").stderr


def test_a_signal_leaves_the_points_that_are_done():
    words = command("sweep", scenario(POISSON), "--vary", "cluster.nodes=1:3000", "-n", 2000,
                    "--set", "run.snapshot_every=1ms", "--threads", 1)
    journal = Path("s.sweep.h5.resume/journal")
    with in_background(words) as process:
        wait_until(lambda: journal.exists() and journal.stat().st_size > 30_000)
        process.send_signal(signal.SIGTERM)
        process.communicate()
        assert process.returncode == 75
    points = strict_json(faultline("summary", "s.sweep.h5", "--json").stdout)["points"]
    assert points[0]["goodput"] and points[-1]["reason"] == "not sampled yet"


@pytest.mark.parametrize("table, words, complaint", [
    ('[sweep]\n"recovery.restrat" = ["1 h"]', "sweep",
     "s.toml:2: recovery.restrat: unknown key; did you mean restart?"),
    ("", "sweep --vary failure.crsh.mtbf=1h", "did you mean failure.crash?"),
    ("", "sweep --vary cluster.nodes=1:1000 --vary repair.crews=1:1000", "1,000,000 points"),
    ("", "sweep --vary recovery.restart=1,2", "has no unit"),
    ("", "sweep --vary recovery.restart=1h:2h:5", "is not a range"),
    ("", "sweep --vary run.trajectories=1,2", "cannot be varied"),
    ("", "sweep --vary repair.crews=1,1", "twice"),
    ("", "sweep --vary recovery.restart=60min,1h", "recovery.restart: has 60min twice, once as 1h"),
    ("", "sweep --vary failure.crash.idle_factor=[1,1.0]", "twice"),
    ('[sweep]\n"recovery.restart" = [{ dist = "exponential", mean = "1 h" }, '
     '{ mean = "60 min", dist = "exponential" }]', "sweep", "twice"),
    ("", "sweep --vary recovery.restart=1h,2h --vary recovery.restart.mean=1h,2h",
     "recovery.restart.mean: overlaps recovery.restart,"),
    ("", "sweep --vary recovery.restart.mean=1h,2h --vary recovery.restart=1h,2h",
     "recovery.restart: overlaps recovery.restart.mean,"),
    ("", """sweep --vary 'recovery.restart={dist="exponential",mean="1h"},{dist="exponential"}'""",
     "wrap the list in [...]"),
    ("", """sweep --vary 'recovery.restart=1h,{dist="exponential",mean="1h"}'""",
     "wrap the list in [...]"),
    ("", """sweep --vary 'recovery.restart={dist="exponential",mean="1h"}'""",
     "wrap the list in [...]"),
    ("", "compare --set-b run.seed=5", "run.seed: cannot differ"),
    ("", "compare --set-b run={seed=5}", "set it for both with --seed"),
    ("", "compare --set-b run.trajectories=5", "set it for both with -n"),
    ("", "optimize --vary repair.crews=1,2 --objective sla_credit.p99", "add [sla]"),
    ("", "optimize --vary repair.crews=1,2 --objective wall_time.p99", "is not a measure"),
    ("", "tornado --by godput", "did you mean goodput?"),
    ("", "sweep", "nothing is varied"),
    ('[sweep]\n"repair.crews" = 3', "sweep", "s.toml:2: sweep.repair.crews: has no list"),
    ("", "compare", "takes two scenarios"),
    ('[optimize]\nobjective = "godput"', "optimize", "s.toml:2: optimize.objective"),
    ("", "optimize --vary repair.crews=1,2 --objective cost", "add [cost]"),
    ("", "optimize --objective goodput --require 'goodput>=99'", "give a share"),
    ("", "tornado --key recovery.restrat", "did you mean restart?"),
    ("", "tornado --factor 1", "above 1"),
    ("", "predict", "no input is uncertain"),
    ('[prior]\n"failure.crash.fit" = { events = 4 }', "predict", "s.toml:2: failure.crash.fit"),
    ('[prior]\n"job.work" = { low = "2 h" }', "predict", "s.toml:2: prior.job.work"),
    ('[prior]\n"job.work" = { low = 1, high = 2 }', "predict", "s.toml:2: job.work: is a duration"),
])
def test_bad_input_is_refused_and_replaces_nothing(table, words, complaint):
    name, *options = shlex.split(words)
    Path("r.h5").write_text("precious")
    refused = faultline(name, scenario(table + POISSON), *options, "-o", "r.h5", "--force",
                        status=2)
    assert complaint in refused.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["r.h5", "s.toml"]
    assert Path("r.h5").read_text() == "precious"


def test_no_result_and_no_edited_winner_is_replaced_unasked():
    words = ["optimize", scenario(POISSON), "--objective", "goodput", "-n", 50, "-o", "r.h5",
             "--vary", "recovery.restart=1h,2h"]
    faultline(*words)
    before = Path("r.h5").read_bytes()
    assert "exists" in faultline(*words, status=2, ranks=2).stderr
    assert "cannot go on" in faultline(*words, "-n", 60, "--resume", status=2).stderr
    assert "of a study" in faultline("run", "s.toml", "-o", "r.h5", "--resume", status=2).stderr
    assert Path("r.h5").read_bytes() == before
    Path("r.best.toml").write_text("edited")
    assert "is kept" in faultline(*words, "--resume").stderr
    assert Path("r.best.toml").read_text() == "edited"


@pytest.mark.parametrize("winner", ["s.toml", "./s.toml", "list.toml", "base.toml", "link.toml"])
def test_the_winner_never_replaces_the_scenario_or_its_includes(winner):
    texts = {"s.toml": 'include = ["list.toml"]', "list.toml": 'include = "base.toml"',
             "base.toml": POISSON}
    for name, text in texts.items():
        scenario(text, name)
    Path("link.toml").symlink_to("base.toml")
    refused = faultline("optimize", "s.toml", "--objective", "goodput", "-n", 50, "--force",
                        "--vary", "recovery.restart=1h,2h", "--winner", winner, status=2)
    assert "the output is also an input" in refused.stderr
    assert {name: Path(name).read_text() for name in texts} == texts
