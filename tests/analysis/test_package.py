import csv
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
from matplotlib.figure import Figure
from program import MINIMAL, faultline as program, run_json, unreadable_files

import faultline
from faultline import plots, report, tables

FORMULA = "=SUM(1) $x^$ _a/b"


def test_a_result_opens_as_pandas_and_xarray():
    summary = run_json(MINIMAL, "-n", 2001, "--set", f"failure.'{FORMULA}'.unit=job",
                       "--set", f"failure.'{FORMULA}'.afr=20")
    assert faultline.__version__ in program("--version").stdout
    with faultline.open("minimal.h5") as result:
        assert result.json == summary and "[failure.gpu]" in result.scenario
        assert result.summary.loc["time.wait", "p90"] == summary["time"]["wait"]["p90"]
        assert result.curves.service_reliability.sel(deadline=result.setting("deadline")) == (
            summary["service_reliability"]["mean"])
        assert result.distribution(f"failures.{FORMULA}")["count"].sum() == 2001
        frame = result.samples.to_dataframe()
        assert frame["goodput"].mean() == pytest.approx(summary["goodput"]["mean"])
        for which, expected in [("median", frame["goodput"].median()),
                                ("worst", frame["goodput"].min())]:
            spans = result.trace(which)
            row = frame.loc[spans.attrs["trajectory"]]
            assert (row["goodput"], row["wall_time"]) == (expected, spans["end"].iloc[-1])
            assert set(spans["mode"].dropna()) <= set(summary["failures"])


def test_samples_are_read_only_where_they_are_used():
    program("run", MINIMAL, "-n", 600_000, "--shard", "1/2", "-o", "r.h5")
    with faultline.open("r.h5") as result, h5py.File("r.h5", locking=False) as file:
        tracemalloc.start()
        some = result.samples.goodput.sel(trajectory=slice(400_000, 400_009)).values
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert np.array_equal(some, file["samples/goodput"][100_000:100_010])
    assert peak < 300_000 * 8 / 2


def test_what_cannot_be_read_gets_a_clear_message():
    program("run", MINIMAL, "-n", 10, "--set", "run.samples=false")
    with faultline.open("minimal.h5") as result:
        with pytest.raises(faultline.ResultError, match="run.samples = true"):
            result.samples
    for path, message in unreadable_files("minimal.h5"):
        with pytest.raises(faultline.ResultError, match=message):
            faultline.open(path)


@pytest.mark.parametrize("scenario, options, status", [
    ("run.horizon = '1 d'", [], 0),
    ("job.work = '1 d'", ["-n", 1], 0),
    ("job.work = '9 d'\nfailure.a = { unit = 'node', mtbf = '1 h' }", ["-n", 9], 0),
    ("job.work = '1 d'", ["--max-wall-time", "0s"], 75),
], ids=["window", "one trajectory", "all censored", "no trajectory"])
@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_every_plot_and_the_page_cope_with_odd_results(scenario, options, status):
    Path("odd.toml").write_text(f"cluster.nodes = 1\njob.nodes = 1\n{scenario}")
    program("run", "odd.toml", *options, status=status)
    program("run", MINIMAL, "-n", 100)
    odd, usual = faultline.open("odd.h5"), faultline.open("minimal.h5")
    for name in plots.__all__:
        assert isinstance(getattr(plots, name)(odd), Figure)
    for results in [odd, [odd, usual]]:
        assert report.html(results).count("<img") == len(plots.__all__)


def test_modes_are_ranked_with_their_slowdown():
    program("run", MINIMAL, "-n", 200)
    slow = faultline.open("minimal.h5")
    assert tables.modes(slow)["mode"].iloc[0] == "gpu"
    slow.json["slowdown_by_mode"] = {"gpu": {"mean": 0}, "software": {"mean": 90}}
    for mode, figures in slow.json["slowdown_by_mode"].items():
        slow.summary.loc[f"slowdown_by_mode.{mode}", "mean"] = figures["mean"]
    first = tables.modes(slow).iloc[0]
    assert (first["mode"], first["slowdown_hours"]) == ("software", 90)
    assert first["hours"] == pytest.approx(90 + slow.json["time_by_mode"]["software"]["mean"])
    hatched = [bar.get_width() for bar in plots.mode_costs(slow).axes[0].patches if bar.get_hatch()]
    assert hatched == pytest.approx([90 / slow.json["wall_time"]["mean"], 0])
    page = report.html(slow)
    assert "mode is “software”" in page and "of it slowdown" in page

    plain = faultline.open("minimal.h5")
    assert "slowdown_hours" not in tables.modes(plain)
    assert tables.modes([slow, plain])["slowdown_hours"].iloc[-1] == 0


def test_names_stay_text_in_csv():
    program("run", MINIMAL, "-n", 10, "--set", f"title={FORMULA}",
            "--set", "failure.'@a,\"b'={ unit = 'job', afr = 1e4, restart = '0 s' }")
    tables.to_csv(tables.modes(faultline.open("minimal.h5")), "modes.csv")
    with open("modes.csv", newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["result"], first["mode"]) == (f"'{FORMULA}", "'@a,\"b")
    assert float(first["failures"]) > 100
