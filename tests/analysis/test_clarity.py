"""Answers that a reader could take the wrong way, in the terminal and on the page."""

import re
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from bs4 import BeautifulSoup
from program import ROOT, faultline as program

import faultline
from faultline import _drawing, _markup, _values, report, sla, study_plots, tables

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning",
                                        "ignore::faultline.errors.FaultlineWarning")

CONTRACT, CHAT = ROOT / "inputs" / "nvl72-contract.toml", ROOT / "inputs" / "chat-service.toml"
# The faults bring work for 2.2 crews, and for 4.5 if they come twice as often.
FEW_CREWS = {
    "cluster.nodes": 260, "repair.crews": 3, "recovery.restart": "15 min",
    "job": {"nodes": 256, "work": "40 d", "start": date(2027, 2, 1), "deadline": date(2027, 3, 19)},
    "checkpoint": {"interval": "2 h", "cost": "90 s"},
    "failure.gpu": {"unit": "gpu", "mtbf": "5 y", "repair": {"dist": "exponential", "mean": "2 d"}},
    "cost": {"currency": "EUR", "gpu_hour": 2, "crew_hour": 400, "day_late": "50k"}}
SERVICE = {
    "cluster.nodes": 8, "run.horizon": "10 d",
    "services.a": {"slots": 8, "request": "2 s", "max_wait": "1 s", "replicas": 4, "demand": 10}}


@pytest.fixture(autouse=True)
def figures_are_not_rendered(monkeypatch):
    monkeypatch.setattr(_markup, "_svg_url", lambda figure: "")


def text_of(*results):
    return " ".join(BeautifulSoup(report.html(list(results)), "html.parser").main.text.split())


def test_a_plan_depends_most_on_what_would_swamp_its_crews():
    plan = faultline.plan(FEW_CREWS, trajectories=300)
    first = {each["key"]: each for each in plan.json["depends_on"][:2]}
    assert first.keys() == {"failure.gpu.mtbf", "failure.gpu.repair"}
    halved = first["failure.gpu.mtbf"]["low"]
    assert halved["bound"] == "at best" and halved["service_reliability"] < 0.5
    assert "2.5 y (at best)" in plan.text and "-n 5000" in plan.paragraphs[0]["text"]
    page = text_of(plan)
    assert "If this is 2.5 y, repairs never catch up" in page
    assert re.search(r"Penalty for each day late ?50,000", page) and "every 5 y on average" in page


def test_a_plan_sells_no_unpriced_crews_and_counts_all_its_spares():
    plan = faultline.plan(FEW_CREWS | {"cost": {"gpu_hour": 2}}, trajectories=100,
                          set={"cluster.nodes_per_rack": 8, "cluster.nodes": 336,
                               "locality.nodes": 7, "job.nodes": 252})
    page = text_of(plan)
    assert "repair crews and" not in page and "Crews have no price" in page
    assert "Crews have no price" in plan.paragraphs[0]["text"]
    assert re.search(r"of them spare \(\d+ whole racks? and 36 nodes\)", page)


def test_a_search_gives_a_date():
    search = faultline.optimize(FEW_CREWS, trajectories=200, objective="cost",
                                vary={"cluster.nodes": [260, 280, 290]})
    day = datetime.fromisoformat(search.json["dates"][0]["date"])
    assert f"{day:%Y-%m-%d}" in search.text and f"Done by{day.day} {day:%B %Y}" in text_of(search)


def test_a_comparison_says_what_is_worth_paying_for():
    change = faultline.compare(FEW_CREWS, set_b={"recovery.restart": "5 min"}, trajectories=50)
    assert change.paragraphs[0]["text"].startswith("B (recovery.restart = 5 min) is")


def test_the_terminal_counts_a_forecasts_losses_from_today():
    today = {"elapsed": "20 d", "work_done": "10 d", "paused": "9 d"}
    result = faultline.run(FEW_CREWS, trajectories=100, set={"today": today, "cluster.nodes": 290})
    share = tables.ledger(result, from_today=True).set_index("account").at["lost", "share"]
    assert share < 0.1 and re.search(rf"lost work .* {share:.2%}", result.text)


def test_an_outlier_does_not_stretch_a_histogram():
    counts, edges = np.histogram([*np.linspace(50, 60, 498), 100, 110], 600)
    table = xr.Dataset({"count": ("bin", counts), "bin_low": ("bin", edges[:-1]),
                        "bin_high": ("bin", edges[1:])})
    axes = _drawing.new_axes()[1]
    _drawing.histogram(axes, table, 1, "black")
    assert 60 <= axes.dataLim.x1 < 70


def test_a_search_over_nodes_and_replicas_is_drawn_along_the_nodes():
    search = faultline.optimize(
        CHAT, trajectories=30, objective="cluster.nodes",
        vary={"services.chat.replicas": range(39, 45), "cluster.nodes": [88, 90, 92]},
        require="services.chat.service_reliability >= 99.9%")
    assert search.paragraphs[-1]["rows"][0].count("cluster.nodes") == 1
    assert not re.search(r"\+-0\s", search.text)
    assert sla.spare_capacity(search).axes[0].get_xlabel() == "Nodes"
    for key in search.json["axes"]:
        figure = study_plots.trade_off(search, key)
        figure.draw_without_rendering()
        assert all(axes.get_position().height > 0.3 for axes in figure.axes)


def test_a_contract_alone_shows_nothing_of_jobs():
    run = faultline.run(CONTRACT, trajectories=50)
    faultline.sweep(CONTRACT, trajectories=10, output="sweep.h5")
    sweep = faultline.open("sweep.h5")
    assert "report a sweep" in text_of(run)
    assert not re.search("Utilisation|One history|report a sweep", text_of(run, sweep))
    axes = sla.promises(run).axes[0]
    band = axes.collections[0].get_paths()[0].vertices
    for promise, chance in axes.lines[0].get_xydata():
        ends = band[band[:, 0] == promise, 1]
        assert ends.min() < chance < ends.max()


def test_a_tie_in_a_tornado_is_listed_the_natural_way():
    ranking = faultline.tornado(CONTRACT, trajectories=10).json["ranking"]
    sides = {each["parameter"]: each["better_side"] for each in ranking}
    assert (sides["failure.grid.mtbf"], sides["failure.grid.repair"]) == ("higher", "lower")


def test_a_service_has_replicas_and_a_bad_day_among_few():
    trace = program("trace", CHAT, "--trajectory", 0).stdout
    assert "interrupts a replica" in trace and not re.search("job|submission", trace, re.I)
    assert "only the first few of 200" in text_of(faultline.run(CHAT, trajectories=200))


def test_a_job_that_can_never_start_gets_one_remedy():
    crowded = faultline.run(SERVICE | {"job": {"nodes": 6, "work": "5 d"}}, trajectories=5)
    assert "can never start" in crowded.json["warnings"][0]
    assert "preempt" not in " ".join(crowded.json["warnings"])


def test_the_hint_for_a_token_time_is_in_milliseconds():
    with pytest.raises(faultline.InputError, match='"15 ms"'):
        faultline.check(SERVICE, set={"services.a.token_time": {"alone": 15, "full": "50 ms"}})


@pytest.mark.parametrize("day", [pd.Timestamp("2027-03-19"), datetime(2027, 3, 19),
                                 np.datetime64("2027-03-19T00:00:00.000000000")])
def test_midnight_is_a_date(day):
    assert _values.assignments({"job.deadline": day}) == ['job.deadline="2027-03-19"']


def test_midnight_among_other_times_of_day_is_a_moment():
    moments = pd.date_range("2027-03-19", periods=2, freq="720min")
    assert _values.axes({"job.deadline": moments}) == [
        'job.deadline=["2027-03-19T00:00:00", "2027-03-19T12:00:00"]']


def test_a_sweep_over_dates_is_selected_by_date():
    days = [date(2027, 3, 19), date(2027, 6, 1)]
    data = faultline.sweep(FEW_CREWS, vary={"job.deadline": days}, trajectories=50)
    chances = data["service_reliability"]
    for label in (days[1], pd.Timestamp(days[1]), "2027-06-01"):
        assert chances.sel({"job.deadline": label}) == chances[1] > chances[0]
    assert chances.sel({"job.deadline": slice(days[1], None)}).size == 1
