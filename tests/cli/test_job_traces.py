"""A trace's jobs travel with the results, and its file is treated as an input."""

import gzip
import re
import shlex
from pathlib import Path

import h5py
import pytest

from program import ROOT, assert_same_datasets, datasets, faultline, run_json, strict_json

JOBS = "submit,duration,nodes,team\n" + "".join(
    f"{900 * job},{1000 + 700 * (job % 7)},{1 + job % 3},t{job % 2}\n" for job in range(40))
SCENARIO = "site/s.toml"


@pytest.fixture(autouse=True)
def trace(in_scratch_folder):
    Path("site").mkdir()
    Path(SCENARIO).write_text("""
cluster.nodes = 8
jobs.past.trace = "jobs.csv"
failure.node = { unit = "node", mtbf = "2 d", repair = "1 h" }
""")
    Path("site/jobs.csv").write_text(JOBS)
    return Path("site/jobs.csv")


def test_results_need_no_trace_file(trace):
    faultline("run", SCENARIO, "-n", 8, "-o", "whole.h5")
    faultline("run", SCENARIO, "-n", 8, "-o", "ranks.h5", ranks=2)
    faultline("run", SCENARIO, "-n", 4, "-o", "resumed.h5")
    for shard in range(2):
        faultline("run", SCENARIO, "-n", 8, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    replay = faultline("trace", SCENARIO, "--trajectory", 3).stdout
    trace.unlink()

    faultline("run", SCENARIO, "-n", 8, "-o", "resumed.h5", "--resume")
    faultline("merge", "0.h5", "1.h5", "-o", "merged.h5")
    assert_same_datasets("whole.h5", "ranks.h5")
    assert_same_datasets("whole.h5", "resumed.h5")
    assert datasets("whole.h5")["summary/json"] == datasets("merged.h5")["summary/json"]
    assert faultline("trace", "whole.h5", "--trajectory", 3).stdout == replay
    assert "already hold the real cluster's faults" in faultline("summary", "whole.h5").stderr
    with h5py.File("whole.h5") as file:
        assert len(file["scenario"][()]) < 1000
    assert "there is no file" in faultline("run", SCENARIO, "-o", "new.h5", status=2).stderr


def test_a_study_resumes_and_merges_without_the_file(trace):
    def sweep(*more, **options):
        arguments = ["--vary", "cluster.nodes=6,8", "--vary", "failure.node.repair=1h,2h", "--json"]
        return strict_json(faultline("sweep", SCENARIO, *arguments, *more, **options).stdout)

    whole = sweep("-n", 8, "-o", "whole.h5", ranks=2)
    sweep("-n", 4, "-o", "resumed.h5")
    for shard in range(2):
        sweep("-n", 8, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    trace.unlink()
    assert sweep("-n", 8, "-o", "resumed.h5", "--resume") == whole
    assert strict_json(faultline("merge", "0.h5", "1.h5", "-o", "m.h5", "--json").stdout) == whole


def test_resume_follows_the_jobs_and_not_the_file(trace):
    faultline("run", SCENARIO, "-n", 4, "-o", "r.h5")
    trace.write_bytes(gzip.compress(("# packed\n" + JOBS).encode()))
    Path("site").rename("moved")
    assert run_json("moved/s.toml", "-n", 6, "-o", "r.h5", "--resume")["trajectories"] == 6
    Path("moved/jobs.csv").write_text(JOBS + "50000,10,1,t0\n")
    refusal = faultline("run", "moved/s.toml", "-n", 8, "-o", "r.h5", "--resume", status=2).stderr
    assert "jobs.past.checksum" in refusal


def test_no_output_replaces_the_trace(trace):
    faultline("run", SCENARIO, "-n", 2, "-o", trace, "--force", status=2)
    assert trace.read_text() == JOBS


def test_learning_from_today_leaves_the_other_jobs_out():
    Path("alone.toml").write_text("""
cluster.nodes = 8
job = { nodes = 4, work = "9 d" }
today = { elapsed = "4 d", failures = { node = 3 } }
failure.node = { unit = "node", mtbf = "2 d", repair = "1 h" }
""")

    def learned(*settings):
        text = faultline("check", "alone.toml", *settings).stdout
        return re.findall(r"^mtbf = .*", text, re.MULTILINE)

    assert learned("--set", "jobs.past.trace=site/jobs.csv") == learned() != ['mtbf = "2 d"']


def test_the_commands_of_the_how_to_run():
    Path("inputs").symlink_to(ROOT / "inputs")
    page = (ROOT / "docs" / "how-to" / "shared.md").read_text().replace("\\\n", " ")
    for line in re.findall(r"^faultline (.*)", page, re.MULTILINE):
        words = shlex.split(line.replace("-n 200", "-n 20"))
        answer = strict_json(faultline(*words, "--json").stdout)
    assert answer["kind"] == "optimize" and answer["met"]


def test_settings_and_columns_with_no_effect_are_named(trace):
    trace.write_text("submit,duration,nodes,Priority,GPUs per node\n0,4000,1,5,4\n900,4000,2,1,8\n")
    said = faultline("run", SCENARIO, "-n", 2, "--set", "scheduler.grace=1min").stderr
    said = " ".join(said.split())
    assert '"Priority" is not used' in said and '"GPUs per node" is not used' in said
    assert "set scheduler.preempt = true" in said
