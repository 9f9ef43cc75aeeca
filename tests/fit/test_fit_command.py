import base64
import csv
import io
import json
import re
import sys
from pathlib import Path

import pytest
from generated import CONSTANT, NODES, engine_faults, write_log
from program import BUILD, FAULTLINE, MINIMAL, ROOT, call, faultline, run_json, strict_json

from faultline.fit.cli import main

HOSTILE = '=1+1 <script>"$x^$ ]\\ #é'
SMALL = [(1, 0, 5, "gpu"), (2, 30, 31, "gpu"), (1, 50, 100, "fan")]


def fit(*arguments, status=0):
    assert main(["log.csv", *map(str, arguments)]) == status


def checked(path, *options):
    return json.loads(faultline("check", path, "--json", *options).stdout)


def mtbfs(path):
    """As stated, without what a drift adds to the mean rate."""
    return checked(path, "--point", "--set", "drift.sigma=0")["mtbf_by_mode"]


def test_the_command_writes_a_scenario_that_runs_and_a_page_where_names_stay_text():
    with open("log.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["node", "start_h", "end_h", "category"], *(
            [f"{HOSTILE}{node}", start, end, HOSTILE]
            for node, start, end, _ in engine_faults(CONSTANT, nodes=40))])
    done = call([BUILD / "bin" / "faultline-fit", "log.csv", "--nodes", "40", "--scenario"])
    assert HOSTILE in done.stdout
    assert list(run_json("fitted.toml", "-n", 10)["failures"]) == [HOSTILE]
    page = Path("fitted.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and page.count("<img") == 3
    tables = re.findall(r"text/csv;base64,([^\"]*)", page)
    assert len(tables) == 2
    for table in tables:
        _, first, *_ = csv.reader(io.StringIO(base64.b64decode(table).decode()))
        assert first[0].startswith(f"'{HOSTILE}")


def test_a_scenario_includes_the_modes_with_their_effects_and_restarts():
    write_log(SMALL)
    Path("sacct.txt").write_text("JobID|State|Start|End\n1|NODE_FAIL|1700000000|1700001000\n"
                                 "1|COMPLETED|1700001900|1700009000\n")
    fit("--nodes", 10, "--effect", "F*=slow:1.5", "--sacct", "sacct.txt", "--no-page")
    Path("mine.toml").write_text("include = ['fitted.toml']\ncluster.nodes = 20\n"
                                 "job = { nodes = 10, work = '1 d' }")
    result = checked("mine.toml")
    assert re.search(r'failure.fan][^[]*effect = "slow"[^[]*slowdown = 1.5', result["scenario"])
    assert 'restart = { dist = "exponential", mean = "15 min" }' in result["scenario"]
    assert mtbfs("mine.toml")["gpu"] == pytest.approx((1000 - 56) / 2 / 10, 1e-4)


@pytest.mark.parametrize("name", ["fitted.toml", "fitted.priors.toml"])
def test_a_plan_s_bad_weeks_and_lemons_are_not_counted_on_top_of_a_fit(name):
    write_log(SMALL)
    fit("--nodes", 10, "--no-page")
    job = "cluster.nodes = 20\njob = { nodes = 10, work = '1 d' }\n"
    Path("plan.toml").write_text(job + "bad_weeks = { factor = 5, every = '7 w', lasts = '1 w' }\n"
                                 "lemons = { fraction = 0.1, factor = 8 }\n"
                                 "prior = { 'lemons.factor' = { low = 4, high = 16 } }")
    Path("both.toml").write_text(f"include = ['plan.toml', '{name}']")
    Path("alone.toml").write_text(f"include = ['{name}']\n{job}")
    assert checked("both.toml") == checked("alone.toml")


def test_bursts_come_more_often_in_a_larger_cluster():
    write_log([(node, 100 * burst, 100 * burst + 1, "power")
               for burst in range(10) for node in range(burst, burst + 3)])
    fit("--nodes", 20, "--cluster-nodes", 80, "--until", 1000, "--scenario", "--no-page")
    result = checked("fitted.toml")
    assert list(mtbfs("fitted.toml").values()) == [pytest.approx(1000 / 10 / 4, 1e-4)]
    assert re.search(r"burst = \[?3\b", result["scenario"]) and "nodes = 80" in result["scenario"]


def test_the_fit_writes_its_priors_under_both_file_names():
    write_log([(node, start, end, "a.b") for node, start, end, _ in SMALL])
    fit("--nodes", 10, "--scenario", "--no-page")
    priors = dict(re.findall(r'\n(".*") = \{ (.*) \}', Path("fitted.toml").read_text()))
    assert {r'"failure.\"a.b\".mtbf"', r'"failure.\"a.b\".repair.mean"', '"drift.sigma"',
            '"drift.reverts"', '"drift.toward"'} <= priors.keys()
    assert checked("fitted.priors.toml")["scenario"] == checked("fitted.toml")["scenario"]
    faultline("predict", "fitted.priors.toml", "-n", 40, "--draws", 20)


def test_json_is_all_that_is_printed(capsys, monkeypatch):
    monkeypatch.setenv("FAULTLINE_PROGRAM", str(FAULTLINE))
    write_log([(at % 7, 50 * at, 50 * at + 1 + at % 2, "gpu") for at in range(60)]
              + [(8, 2990, None, "fan")])
    options = ("--nodes", 10, "--until", 3000, "--json", "--force")
    fit(*options, "--no-page")
    printed = strict_json(capsys.readouterr().out)
    assert [(mode["name"], mode["events"]) for mode in printed.pop("modes")] == [("gpu", 60),
                                                                                 ("fan", 1)]
    assert printed == {"log": {"faults": 61, "nodes_with_faults": 8, "days": 125,
                               "mean_repair_hours": 1.5}, "bursts": 0, "backtest": []}
    fit(*options, "--backtest", "--draws", 20)
    rows = strict_json(capsys.readouterr().out)["backtest"]
    assert [row["what"] for row in rows] == [
        "faults in month 1", "faults in month 2", "faults per 30 d", "nodes down, mean",
        "nodes down, peak", "goodput"]
    assert rows[0]["truth"] == 15 and all(list(row) == ["what", "truth", "low", "high"]
                                          and row["low"] <= row["high"] for row in rows)
    assert "bands against what came" in Path("fitted.html").read_text(encoding="utf-8")


def test_a_backtest_shows_its_progress_on_a_terminal_only(capsys, monkeypatch):
    monkeypatch.setenv("FAULTLINE_PROGRAM", str(FAULTLINE))
    write_log(SMALL)
    for on_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
        fit("--nodes", 10, "--backtest", 0.4, "--draws", 20, "--no-page", "--force")
        assert ("] 100% backtest" in capsys.readouterr().err) == on_terminal


@pytest.mark.parametrize("options", [[], ["--column", "node="]], ids=["some", "all"])
def test_faults_with_no_node_are_the_job_s(options, capsys, monkeypatch):
    monkeypatch.setenv("FAULTLINE_PROGRAM", str(FAULTLINE))
    Path("log.csv").write_text("node,start_hours,end_hours,category\n" + "".join(
        f"{'' if at % 2 else f'n{at}'},{100 * at},{100 * at + 1},nccl\n" for at in range(10)))
    fit("--nodes", 20, "--until", 1000, "--scenario", "--backtest", "--draws", 20, "--json",
        *options)
    printed = strict_json(capsys.readouterr().out)
    [mode] = [each for each in printed["modes"] if each["unit"] == "job"]
    assert printed["log"]["faults"] == 10 and printed["backtest"][0]["truth"] == 5 * 720 / 500
    assert printed["backtest"][0]["high"] > 5
    assert mtbfs("fitted.toml")[mode["name"]] == pytest.approx(100 if options else 200, 1e-4)


def test_today_has_the_nodes_that_are_out_when_the_log_ends():
    write_log([*SMALL, (3, 60, None, "gpu"), (4, 70, None, "fan"), (2, 10, None, "gpu")])
    fit("--nodes", 10, "--cluster-nodes", 30, "--scenario", "--today", "--no-page")
    assert "[today]\nin_repair = 6\n\n" in Path("fitted.toml").read_text()
    assert run_json("fitted.toml", "-n", 20)["peak_nodes_out"]["min"] >= 6


def test_categories_that_the_engine_takes_for_one_are_one_mode():
    write_log([(0, 1, 2, "GPU-mem"), (1, 9, 11, "GPU-mem"), (2, 30, 35, "gpu mem"),
               (3, 50, 51, "gpu_mem")])
    fit("--nodes", 10, "--scenario", "--no-page")
    assert list(mtbfs("fitted.toml")) == ["GPU-mem"]


def test_a_replay_has_each_fault_once_in_the_log_s_span():
    write_log(SMALL)
    fit("--nodes", 10, "--scenario", "--job-nodes", 1, "--replay", "replay.toml", "--no-page")
    failures = run_json("replay.toml", "-n", 20, "--set", "run.horizon=100h",
                        "--set", "job.deadline=100h")["failures"]
    assert (failures["gpu"]["mean"], failures["fan"]["mean"]) == (2, 1)


@pytest.mark.parametrize("later, verdict", [(CONSTANT, "inside"),
                                            (CONSTANT.replace("4000", "1000"), "MISSED")],
                         ids=["the same fleet", "a worse one"])
def test_a_backtest_sees_only_the_first_part(later, verdict, capsys, monkeypatch):
    monkeypatch.setenv("FAULTLINE_PROGRAM", str(FAULTLINE))
    first = [row for row in engine_faults(CONSTANT, 0, hours=1500) if row[2]]
    rest = [(node, start + 1500, end + 1500, name)
            for node, start, end, name in engine_faults(later, 1, hours=1500) if end]
    write_log(first + rest)
    fit("--nodes", NODES, "--since", 0, "--until", 3000, "--backtest", "--draws", 40, "--no-page")
    rows = {line[:18].strip(): line[18:].split() for line in capsys.readouterr().out.splitlines()}
    assert float(rows["faults per 30 d"][0]) == pytest.approx(len(rest) * 720 / 1500, 0.01)
    down = sum(end - start for _, start, end, _ in rest) / 1500
    assert float(rows["nodes down, mean"][0]) == pytest.approx(down, 0.01)
    for measure in ("faults per 30 d", "nodes down, mean", "goodput"):
        assert rows[measure][4] == verdict


@pytest.mark.parametrize("rows", [
    [(0, 0, 1, "x")], [(0, 0, 0, "x"), (1, 9, None, "y")], [(0, 0, 9, "x"), (1, 0, 9, "x")],
    [(0, at ** 2, at ** 2, "x") for at in range(30)],
    [(at % 2, at, at + 1, "x") for at in range(30)],
], ids=["one fault", "no repair", "never at risk", "one bad node", "constant repairs"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_logs_give_scenarios_that_run(rows):
    write_log(rows)
    fit("--nodes", 2, "--scenario")
    assert checked("fitted.toml")["mtbf_by_mode"].keys() == {row[3] for row in rows}


@pytest.mark.parametrize("arguments, message", [
    (["-o", "kept.toml"], "kept.html: exists; add --force"),
    (["-o", "log.csv", "--force"], "also an input"),
    (["-o", "absent/fitted.toml"], "folder is missing"),
    (["--ignore", "gpus"], 'no category matches "gpus"'),
    (["--group", "xid*=GPU"], '--group: no category matches "xid*"'),
    (["--ignore", "*"], "no fault is left"),
    (["--sacct", "log.csv"], "save the output of sacct"),
])
def test_bad_input_changes_no_file(arguments, message, capsys):
    write_log(SMALL)
    Path("kept.html").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    fit("--nodes", 10, *arguments, status=2)
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_shipped_fit_can_be_included():
    shipped = ROOT / "inputs" / "infinitehbd.toml"
    Path("mine.toml").write_text(f"include = ['{MINIMAL}', '{shipped}']")
    assert run_json("mine.toml", "-n", 100)["failures"]["gpu"]["mean"] > 0
