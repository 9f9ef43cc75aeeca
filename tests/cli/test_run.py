import os
import pty
import subprocess
from pathlib import Path

import pytest
from program import (HEADLINE, LARGE, MINIMAL, assert_same_datasets, attribute, command, faultline,
                     run_json, strict_json)

ACCOUNTS = ["productive", "slowdown", "checkpoint", "lost", "detect", "diagnose", "wait", "restart"]


def test_json_has_the_promised_fields():
    summary = run_json(MINIMAL, "-n", "2e3", "--seed", 7)
    assert (summary["trajectories"], summary["seed"], summary["censored"]) == (2000, 7, 0)
    assert summary["complete"] is True
    assert list(summary["time"]) == ACCOUNTS
    assert list(summary["failures"]) == ["gpu", "software"]
    for name in ["completion_time", "goodput", "interruptions"]:
        measure = summary[name]
        assert measure["ci95"][0] < measure["mean"] < measure["ci95"][1]
        assert measure["stderr"] == pytest.approx(measure["sd"] / 2000**0.5)
        assert measure["p01"] < measure["p10"] < measure["p50"] < measure["p90"] < measure["p99"]
    chances = [summary[name]["mean"] for name in ["service_reliability", "miss_probability"]]
    assert sum(chances) == pytest.approx(1)
    assert strict_json(faultline("summary", "minimal.h5", "--json").stdout) == summary


def test_what_is_undefined_is_null():
    Path("window.toml").write_text("cluster.nodes = 1\njob.nodes = 1\nrun.horizon = '1 d'")
    summary = run_json("window.toml", "-n", 1)
    assert summary["service_reliability"] is summary["completion_time"] is None
    assert summary["goodput"]["mean"] == 1
    assert summary["goodput"]["stderr"] is summary["goodput"]["ci95"] is None
    assert (summary["censored"], summary["failures"]) == (0, {})
    assert "Mean goodput is 100.00%" in faultline("summary", "window.h5").stdout


def test_the_summary_leads_with_the_answer_and_can_be_printed_again():
    printed = faultline("run", HEADLINE, "-n", 2000).stdout
    places = [printed.index(part) for part in ["Service reliability", "Where the", "faulty_gpu"]]
    assert places == sorted(places)
    assert faultline("summary", "llama3-405b.h5").stdout == printed


def test_the_headline_input_is_calibrated_and_its_deadline_is_at_risk():
    summary = run_json(HEADLINE, "-n", 5000)
    in_54_days = summary["interruptions"]["mean"] * 54 * 24 / summary["wall_time"]["mean"]
    assert in_54_days == pytest.approx(419, rel=0.01)
    assert 0.2 < summary["service_reliability"]["mean"] < 0.9


@pytest.mark.parametrize("scenario, count", [(MINIMAL, 60_001), (LARGE, 101), (MINIMAL, 3)])
def test_any_count_of_ranks_and_threads_gives_the_same_bits(scenario, count):
    faultline("run", scenario, "-n", count, "-o", "alone.h5", "--threads", 1)
    for ranks, threads in [(1, 3), (2, 2), (5, 1)]:
        output = f"{ranks}.h5"
        done = faultline("run", scenario, "-n", count, "-o", output, "--threads", threads,
                         ranks=ranks)
        assert done.stdout.count("Service reliability") == 1
        assert (attribute(output, "ranks"), attribute(output, "threads")) == (ranks, threads)
        assert_same_datasets("alone.h5", output)


def test_the_math_library_of_another_cpu_gives_the_same_bits():
    older_cpu = os.environ | {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F"}
    faultline("run", LARGE, "-n", 200, "-o", "a.h5")
    faultline("run", LARGE, "-n", 200, "-o", "b.h5", env=older_cpu)
    assert_same_datasets("a.h5", "b.h5")


def test_ranks_share_the_cores_that_they_may_use():
    cores = sorted(os.sched_getaffinity(0))[:2]

    def threads(allowed, ranks=None, **variables):
        faultline("run", MINIMAL, "-n", 10, "--force", ranks=ranks, env=os.environ | variables,
                  preexec_fn=lambda: os.sched_setaffinity(0, allowed))
        return attribute("minimal.h5", "threads")

    assert threads(cores, ranks=2) == 1
    assert threads(cores[:1]) == 1
    assert threads(cores, SLURM_CPUS_PER_TASK="1") == 1
    quotas = [Path("/sys/fs/cgroup", name) for name in ("cpu.max", "cpu/cpu.cfs_quota_us")]
    if all(quota.read_text().startswith(("max", "-1")) for quota in quotas if quota.exists()):
        assert threads(cores, SLURM_CPUS_PER_TASK="2") == len(cores)


def test_progress_is_a_bar_only_on_a_terminal():
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(command("run", HEADLINE, "-n", 10**9), stderr=theirs) as process:
        os.close(theirs)
        while b"ETA" not in shown:
            shown += os.read(ours, 1000)
        process.kill()
    assert b"\r[" in shown
    assert "\r" not in faultline("run", MINIMAL).stderr
    assert faultline("run", MINIMAL, "-n", 10, "--quiet", "--force").stderr == ""


def test_a_job_that_cannot_progress_ends_as_censored_and_says_why():
    done = faultline("run", HEADLINE, "-n", 2000, "--set", "checkpoint.interval=none", "--json")
    summary = strict_json(done.stdout)
    assert (summary["censored"], summary["completion_time"]) == (2000, None)
    assert summary["service_reliability"]["mean"] == 0
    assert "can never make progress" in done.stderr


@pytest.mark.parametrize("scenario", [MINIMAL, HEADLINE, LARGE])
def test_check_prints_a_scenario_and_a_fair_estimate(scenario):
    done = faultline("check", scenario)
    assert done.stderr == "" and "Job MTBF" in done.stdout
    Path("resolved.toml").write_text(done.stdout)
    estimate = strict_json(faultline("check", "resolved.toml", "--json").stdout)["closed_form"]
    sampled = run_json(scenario, "-n", 500)
    assert estimate["goodput"] == pytest.approx(sampled["goodput"]["mean"], rel=0.03)


def test_help_and_version():
    assert all(word in faultline("--help").stdout for word in ["run", "check", "summary"])
    assert "--threads" in faultline("run", "--help").stdout
    assert faultline("--version", ranks=2).stdout.count("faultline") == 1
