"""faultline.run and its Result, against the command line."""

import datetime
import gc
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit
import xarray as xr
from program import HEADLINE, MINIMAL, ROOT, assert_same_datasets, run_json
from program import faultline as program

import faultline
from faultline import _values, report

MARKUP = "<script>alert(1)</script> & $5"
SMALL = {"cluster": {"nodes": 10}, "job": {"nodes": 8, "work": "5 d", "deadline": "6 d"},
         "failure": {"gpu": {"unit": "node", "mtbf": "20 d"}}}


def tables_of(file):
    return tomlkit.parse(file.read_text()).unwrap()


@pytest.mark.parametrize("scenario, keywords, options", [
    (HEADLINE, {"seed": 7, "set": {"cluster.nodes": 2080}},
     ["--seed=7", "--set=cluster.nodes=2080"]),
    (MINIMAL, {"set": {"cost.gpu_hour": 2}}, ["--set=cost.gpu_hour=2"]),
    (ROOT / "inputs" / "chat-service.toml", {}, []),
    (MINIMAL, {"rare": True}, ["--rare"]),
    (MINIMAL, {"shard": "1/2"}, ["--shard=1/2"]),
    (MINIMAL, {"set": {"run.samples": False}}, ["--set=run.samples=false"]),
    (ROOT / "inputs" / "llama3-405b-workload.toml", {}, []),
    (ROOT / "inputs" / "sacct-replay.toml", {}, []),
], ids=["headline", "priced", "service", "rare", "shard", "no samples", "prior", "shared cluster"])
@pytest.mark.filterwarnings("ignore::faultline.FaultlineWarning")
def test_a_run_has_the_numbers_and_the_file_of_the_command(scenario, keywords, options):
    expected = run_json(scenario, "-n", 30, "-o", "command.h5", *options)
    result = faultline.run(scenario, trajectories=30, **keywords)
    assert result.json == expected
    result.save("saved.h5")
    assert_same_datasets("saved.h5", "command.h5")
    assert str(result) == program("summary", "saved.h5").stdout == faultline.open("saved.h5").text


def test_the_summary_is_the_table_that_the_file_holds():
    result = faultline.run(MINIMAL, trajectories=200)
    result.save("r.h5")
    stored = xr.load_dataset("r.h5", group="summary")
    for measure, values in [("goodput", stored.goodput), ("waited", stored.waited),
                            ("time.lost", stored.time.sel(account="lost"))]:
        np.testing.assert_array_equal(result.summary.loc[measure, values.statistic], values)


def test_a_large_run_keeps_its_samples_too():
    result = faultline.run(SMALL, trajectories=100_000)
    assert result.samples.goodput.mean() == pytest.approx(result.json["goodput"]["mean"], rel=1e-12)
    assert np.array_equal(result.samples.goodput[:50],
                          faultline.run(SMALL, trajectories=50).samples.goodput)


def test_nothing_is_left_behind_printed_or_held_open(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    faultline.run(SMALL, trajectories=5)
    gc.collect()
    descriptors = len(os.listdir("/proc/self/fd"))
    results = [faultline.run(SMALL, trajectories=5, seed=seed) for seed in range(10)]
    assert len(os.listdir("/proc/self/fd")) == descriptors
    assert results[0].title in report.html(results[0])
    assert faultline.tornado(SMALL, trajectories=20).data
    assert list(tmp_path.iterdir()) == [] and capfd.readouterr() == ("", "")


def test_the_command_line_resumes_what_python_saved_and_the_other_way_round():
    program("run", MINIMAL, "-n", 300, "-o", "whole.h5")
    faultline.run(MINIMAL, trajectories=100).save("r.h5")
    resumed = program("run", MINIMAL, "-n", 200, "-o", "r.h5", "--resume")
    assert "going on after 100" in resumed.stderr
    with faultline.open("r.h5"):  # as a notebook keeps it open
        faultline.run(MINIMAL, trajectories=300, output="r.h5", resume=True)
    assert_same_datasets("r.h5", "whole.h5")


def test_a_file_is_replaced_only_by_force():
    Path("r.h5").write_text("precious")
    result = faultline.run(SMALL, trajectories=5)
    for write in (lambda: result.save("r.h5"), lambda: faultline.run(SMALL, output="r.h5")):
        with pytest.raises(faultline.InputError, match="r.h5: .*exists"):
            write()
    assert Path("r.h5").read_text() == "precious"
    result.save("r.h5", force=True)
    assert faultline.open("r.h5").json == result.json
    with pytest.raises(faultline.RunError, match="cannot write absent/r.h5"):
        result.save("absent/r.h5")


def test_a_closed_result_keeps_what_a_closed_file_does():
    with faultline.run(SMALL, trajectories=5) as result:
        pass
    assert result.setting("deadline") == 144 and "goodput" in result.summary.index
    with pytest.raises(faultline.ResultError, match="is closed"):
        result.curves


def test_a_dict_is_read_as_its_file_with_paths_from_the_working_folder(monkeypatch):
    expected = faultline.run(HEADLINE, trajectories=20).json
    monkeypatch.chdir(HEADLINE.parent)
    assert "include" in tables_of(HEADLINE)
    assert faultline.run(tables_of(HEADLINE), trajectories=20).json == expected


@pytest.mark.parametrize("key, value, typed", [
    ("cluster.nodes", np.int32(133), "133"),
    ("cluster.nodes", np.array(133.0), "133"),
    ("job.min_goodput", np.float32(0.9), "0.9"),
    ("run.samples", np.False_, "false"),
    ("checkpoint.interval", "10 min", "10min"),
    ("checkpoint.interval", datetime.timedelta(minutes=10), "10min"),
    ("checkpoint.interval", np.timedelta64(600_500, "ms"), "600.5s"),
    ("job.deadline", pd.Timedelta(days=40, hours=1), "961h"),
    ("recovery.restart", {"dist": "exponential", "mean": datetime.timedelta(hours=1)},
     '{ dist = "exponential", mean = "1 h" }'),
    ("cluster", {"nodes": 133}, "{ nodes = 133 }"),
    ("failure.'a.b'", {"unit": "job", "afr": 3}, '{ unit = "job", afr = 3 }'),
    ("title", "a \"b\" \\ é 😀 = 12", "'a \"b\" \\ é 😀 = 12'"),
], ids=repr)
def test_values_of_python_mean_what_they_would_when_typed(key, value, typed):
    expected = program("check", MINIMAL, "--pilot=0s", f"--set={key}={typed}").stdout
    assert expected != program("check", MINIMAL, "--pilot=0s").stdout
    assert faultline.check(MINIMAL, set={key: value}).text == expected


def test_any_dict_is_written_as_toml_that_says_the_same():
    tomllib = pytest.importorskip("tomllib")
    dice = np.random.default_rng(3)

    def text():
        return "".join(dice.choice(list("ab.\"'\\\n\t\x1b\x7f =#[é😀"), dice.integers(0, 6)))

    def value(depth):
        kind = dice.integers(6 if depth else 4)
        if kind == 4:
            return [value(depth - 1) for _ in range(dice.integers(3))]
        if kind == 5:
            return {text(): value(depth - 1) for _ in range(dice.integers(4))}
        return [text(), int(dice.integers(-2**62, 2**62)), bool(dice.integers(2)),
                float(dice.normal() * 10.0 ** dice.integers(-30, 30))][kind]

    for _ in range(300):
        scenario = {"one": value(3), "other": value(3)}
        assert tomllib.loads(_values.scenario_text(scenario)) == scenario


@pytest.mark.parametrize("date, text", [
    (datetime.date(2027, 3, 1), "2027-03-01"), (np.datetime64("2027-03-01"), "2027-03-01"),
    (np.datetime64("2027-03-01T17:00", "ns"), "2027-03-01T17:00:00"),
    (pd.Timestamp("2027-03-01 17:00+01:00"), "2027-03-01T17:00:00+01:00")])
def test_dates_are_passed_in_iso_form(date, text):
    assert _values.assignments({"job.start": date}) == [f'job.start="{text}"']


def test_an_error_has_the_message_of_the_command():
    printed = program("run", MINIMAL, "--set=cluster.nodez=3", "--set=job.work=3", status=2).stderr
    with pytest.raises(faultline.InputError) as refusal:
        faultline.run(MINIMAL, set={"cluster.nodez": 3, "job.work": 3})
    assert [f"error: {line}" for line in str(refusal.value).splitlines()] == printed.splitlines()


@pytest.mark.parametrize("scenario, keywords, message", [
    (SMALL | {"job": {"nodes": "many"}}, {}, "^scenario: job.nodes: "),
    (SMALL | {"job": {"nodes": None}}, {}, "^job.nodes: None cannot be used"),
    (SMALL | {"include": "absent.toml"}, {}, "^scenario: include: absent.toml"),
    (SMALL, {"set": {"job.work": pd.NaT}}, "^job.work: NaT"),
    (SMALL, {"set": {"job.work": np.timedelta64(1, "M")}}, "^job.work: .* no fixed length"),
    (SMALL, {"set": {"job.work": datetime.timedelta(days=-1)}}, "job.work: .* is negative"),
    (SMALL, {"set": {"job.work": range(10**12)}}, "^job.work: has over 1,000,000 values"),
    (SMALL, {"trajectores": 5}, "did you mean --trajectories"),
    (SMALL, {"trajectories": 2.5}, "run.trajectories"),
    (SMALL, {"threads": 0}, "--threads"),
    (SMALL, {"resume": True}, "name it with output="),
    ("-absent.toml", {}, "^-absent.toml: "),
    (b"\xff".decode(errors="surrogateescape"), {}, "No such file"),
    (f"{MINIMAL}\0", {}, "null character"),
    (3, {}, "^scenario: 3 is no path"),
])
def test_bad_input_is_named(scenario, keywords, message):
    with pytest.raises(faultline.InputError, match=message):
        faultline.run(scenario, **keywords)


def test_the_engine_s_warnings_are_python_s_at_the_caller_s_line():
    unfinished = {"run.horizon": "6 d", "job.work": "5.99 d"}
    with pytest.warns(faultline.FaultlineWarning) as caught:
        result = faultline.run(SMALL, trajectories=5, set=unfinished)
    assert [str(each.message) for each in caught] == result.json["warnings"] != []
    assert {each.filename for each in caught} == {__file__}
    with warnings.catch_warnings(), pytest.raises(faultline.FaultlineWarning):
        warnings.simplefilter("error")
        faultline.run(SMALL, trajectories=5, set=unfinished)


def test_a_notebook_gets_tables_and_never_a_user_s_markup():
    scenario = SMALL | {"title": MARKUP, "failure": {"<b>": SMALL["failure"]["gpu"]}}
    run = faultline.run(scenario, trajectories=20, output="r.h5")
    for shown in (run, faultline.open("r.h5"), faultline.tornado(scenario, trajectories=20),
                  faultline.check(scenario)):
        html = shown._repr_html_()
        assert "<script" not in html and "<b>" not in html
        assert "&lt;script&gt;" in html and "&lt;b&gt;" in html
        assert ("<table" in html) == isinstance(shown, faultline.Result)
