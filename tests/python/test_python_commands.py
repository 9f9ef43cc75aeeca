"""The other functions, against the command line."""

import inspect
import json
import os
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from program import BUILD, MINIMAL, ROOT, call
from program import faultline as program

import faultline

pytestmark = pytest.mark.filterwarnings("ignore::faultline.FaultlineWarning")

LOG = "host,start_hours,end_hours,category\n" + "".join(
    f"n{at % 7},{50 * at},{50 * at + 3 + at % 5},{'gpu' if at % 3 else 'nic'}\n"
    for at in range(30))


def printed_json(*words):
    return json.loads(program(*words, "--json").stdout)


@pytest.mark.parametrize("vary, typed", [
    ({"repair.crews": range(2, 7, 2), "checkpoint.interval": [timedelta(hours=2), "optimal"]},
     ["repair.crews=2:6:2", "checkpoint.interval=2 h,optimal"]),
    ({"cluster": {"nodes": np.linspace(130, 132, 2)}, "repair.crews": 3},
     ["cluster.nodes=130,132", "repair.crews=3"]),
    ({"checkpoint.interval": np.array([30, 60], "timedelta64[m]"), "repair.crews": "1:4:x2"},
     ["checkpoint.interval=30min,1h", "repair.crews=1,2,4"]),
    ({("cluster.nodes", "job.nodes"): np.array([[130, 128], [66, 64]]),
      "repair.crews": {"from": 1, "to": 3, "step": 2}},
     ["cluster.nodes,job.nodes=[[130,128],[66,64]]", "repair.crews=1,3"]),
], ids=["range and list", "nested", "times and shorthand", "together"])
def test_a_sweep_is_the_dataset_of_the_command(vary, typed):
    program("sweep", MINIMAL, "-n", 20, *(f"--vary={each}" for each in typed))
    swept = faultline.sweep(MINIMAL, vary=vary, trajectories=20)
    xr.testing.assert_equal(swept, faultline.open("minimal.sweep.h5").data)
    assert swept["goodput"].ndim == 2 and swept["goodput"].notnull().all()


def test_the_axes_of_a_dict_s_own_sweep_keep_their_order():
    grid = {"repair.crews": {"from": 1, "to": 2, "step": 1}, "cluster.nodes": [130, 131]}
    swept = faultline.sweep({"include": MINIMAL, "sweep": grid}, trajectories=5)
    assert swept["goodput"].dims == tuple(grid)


STUDIES = {
    "compare": ({"set_b": {"recovery.restart": "3 min"}}, ["--set-b=recovery.restart=3min"]),
    "optimize": ({"vary": {"cluster.nodes": [129, 132]}, "objective": "paid_goodput",
                  "require": ["service_reliability >= 30%"]},
                 ["--vary=cluster.nodes=129,132", "--objective=paid_goodput",
                  "--require=service_reliability >= 30%"]),
    "plan": ({"confidence": 0.8, "set": {"job.start": date(2027, 1, 4),
                                         "job.deadline": np.datetime64("2027-02-04")}},
             ["--confidence=80%", "--set=job.start=2027-01-04", "--set=job.deadline=2027-02-04"]),
    "tornado": ({"key": ["recovery.restart", "failure.gpu.mtbf"], "factor": 1.5, "by": "goodput"},
                ["--key=recovery.restart", "--key=failure.gpu.mtbf", "--factor=1.5",
                 "--by=goodput"]),
    "predict": ({"draws": 10, "set": {"prior": {"failure.gpu.mtbf": {"events": 30}}}},
                ["--draws=10", '--set=prior={ "failure.gpu.mtbf" = { events = 30 } }']),
}


@pytest.mark.parametrize("command", STUDIES)
def test_a_study_has_the_answer_of_the_command(command):
    keywords, options = STUDIES[command]
    result = getattr(faultline, command)(MINIMAL, trajectories=100, seed=4, **keywords)
    assert os.listdir() == []
    assert result.json == printed_json(command, MINIMAL, "-n", 100, "--seed", 4, *options)
    assert result.kind == command
    xr.testing.assert_equal(result.data, faultline.open(f"minimal.{command}.h5").data)
    result.save("saved.h5")
    assert program("summary", "saved.h5").stdout == str(result)


@pytest.mark.parametrize("command", ["optimize", "plan"])
def test_the_winner_runs_to_the_figures_that_were_confirmed(command):
    result = getattr(faultline, command)(MINIMAL, trajectories=100, **STUDIES[command][0])
    confirmed = result.json["winner"]["goodput"]["mean"]
    assert faultline.run(result.winner).json["goodput"]["mean"] == confirmed
    with pytest.raises(faultline.ResultError, match="has no winner"):
        faultline.run(MINIMAL, trajectories=1).winner


def test_two_dicts_are_compared_and_an_error_says_which_is_wrong():
    a = {"include": MINIMAL}
    two = faultline.compare(a, a | {"recovery.restart": "3 min"}, trajectories=20)
    changed = faultline.compare(MINIMAL, set_b={"recovery.restart": "3 min"}, trajectories=20)
    xr.testing.assert_equal(two.data, changed.data)
    with pytest.raises(faultline.InputError, match="^scenario B: recovery.restart: "):
        faultline.compare(a, a | {"recovery.restart": 3})


def test_check_and_diagnose_give_the_json_and_print_the_text():
    assert faultline.check(MINIMAL) == printed_json("check", MINIMAL)
    assert "resources" in faultline.check(MINIMAL, pilot=timedelta(milliseconds=10))
    faultline.diagnose(generate=True, output="job", layout="8x2x2", iterations=5,
                       fault=["slow_computation,rank=5,by=50%"])
    found = faultline.diagnose(Path("job"), slower_by="20%")
    assert found == printed_json("diagnose", "job", "--slower-by=20%")
    assert str(found) == program("diagnose", "job", "--slower-by=20%").stdout
    assert 5 in found["findings"][0]["suspect"]["ranks"]
    assert faultline.diagnose(sorted(Path("job").iterdir()), slower_by="20%") == found


def test_a_fit_is_that_of_the_command_and_can_be_run(monkeypatch):
    monkeypatch.delenv("FAULTLINE_PROGRAM", raising=False)
    Path("log.csv").write_text(LOG)
    fitted = faultline.fit("log.csv", nodes=np.int64(20), column={"node": "host"}, backtest=True,
                           draws=20, age=timedelta(days=90))
    assert os.listdir() == ["log.csv"]
    printed = call([BUILD / "bin" / "faultline-fit", "log.csv", "--nodes=20", "--column=node=host",
                    "--backtest", "--draws=20", "--age=90d", "--no-page", "--json"]).stdout
    assert fitted == json.loads(printed) and fitted["backtest"]
    assert fitted.toml == Path("fitted.toml").read_text()
    job = {"cluster.nodes": 20, "job.nodes": 18, "job.work": "9 d"}
    assert (faultline.run(fitted.scenario, set=job, trajectories=20).json
            == faultline.run("fitted.toml", set=job, trajectories=20).json)


def test_a_fit_writes_only_where_it_is_asked_to_and_raises_its_errors():
    Path("log.csv").write_text(LOG)
    faultline.fit("log.csv", nodes=20, output="f.toml", no_page=True)
    assert sorted(os.listdir()) == ["f.priors.toml", "f.toml", "log.csv"]
    for keywords, message in [({"output": "f.toml"}, "f.toml: exists"),
                              ({"timezone": "Mars"}, "--timezone")]:
        with pytest.raises(faultline.InputError, match=message):
            faultline.fit("log.csv", nodes=20, **keywords)


def test_fit_is_a_function_and_still_a_package():
    import faultline.fit.cli
    assert callable(faultline.fit.cli.main)
    assert list(inspect.signature(faultline.fit).parameters)[:2] == ["log", "nodes"]


def test_the_page_about_python_runs():
    Path("inputs").symlink_to(ROOT / "inputs")
    Path("faults.csv").write_text(LOG)
    page = (ROOT / "docs" / "how-to" / "python.md").read_text()
    names = {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), names)
    assert names["grid"]["goodput"].shape == (3, 2)
