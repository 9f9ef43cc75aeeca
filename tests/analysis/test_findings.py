"""What a page says, against figures that are worked out here from the scenario or the JSON."""

import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from program import MINIMAL, ROOT, faultline as program, sets

import faultline
from faultline import _markup, _scenario, _text, plots, report, study_plots, tables

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

IN_RACKS = """
cluster = { nodes = 110, nodes_per_rack = 10 }
job = { nodes = 80, work = "20 d" }
locality = { nodes = 8 }
checkpoint.interval = "continuous"
failure.node = { unit = "node", mtbf = "30 d", repair = "3 d" }
"""
# Nothing fails from today on, and 3 d of work take 72 checkpoints of 5 min less the last.
FORECAST = """
cluster.nodes = 1
job = { nodes = 1, work = "4 d" }
checkpoint = { interval = "1 h", cost = "5 min" }
cost = { gpu_hour = 1, tokens = 4e9 }
run.point = true
"""


@pytest.fixture(autouse=True)
def figures_are_not_rendered(monkeypatch):
    """Rendering is most of a page's time, and test_report.py looks at it in a browser."""
    monkeypatch.setattr(_markup, "_svg_url", lambda figure: "")


def result_of(command, scenario, *options):
    if isinstance(scenario, str):
        Path("s.toml").write_text(scenario)
        scenario = "s.toml"
    name = f"{command}-{len(list(Path().glob('*.h5')))}.h5"
    program(command, scenario, *options, "-o", name)
    return faultline.open(name)


def page_of(*results):
    return BeautifulSoup(report.html(list(results)), "html.parser")


def tiles(page):
    return {tile.dt.text: tile.dd.text for tile in page.find(class_="tiles")("div")}


def cards(page):
    return {card.h3.text: card for card in page.select(".cards section")}


@pytest.mark.parametrize("amount, currency, text", [
    (247_733_741, "USD", "USD 248 million"), (999_600_000, "$", "$1 billion"),
    (999_999, "", "1 million"), (-6728, "€", "−€6,730"), (0.6193, "USD", "USD 0.619")])
def test_money_has_three_digits(amount, currency, text):
    assert _text.money(amount, currency) == text


def test_spares_in_other_racks_are_not_set_against_the_nodes_out():
    result = result_of("run", IN_RACKS, "-n", 200)
    waited = result.json["waited"]["mean"]
    assert result.json["peak_nodes_out"]["max"] < result.setting("spares") == 30 and waited > 0.3
    axes = plots.spares(result).axes[0]
    assert "waits for nodes" in axes.get_xlabel() and axes.lines[0].get_ydata()[0] == waited
    assert "Whole spare racks are what counts, and this cluster has 1." in page_of(result).text


@pytest.mark.parametrize("progress", ["work_done = '1 d'", "tokens_done = 1e9"])
def test_a_forecast_does_not_headline_its_past(progress):
    result = result_of("run", f"{FORECAST}today = {{ elapsed = '9 d', {progress} }}", "-n", 2)
    writing = 71 * 5 / 60
    ahead = tables.ledger(result, from_today=True).set_index("account")
    assert dict(ahead["hours"][ahead["hours"] > 1e-9]) == pytest.approx(
        {"productive": 72, "checkpoint": writing})
    assert tables.ledger(result).set_index("account").at["lost", "hours"] == pytest.approx(8 * 24)
    assert (f"The largest loss is writing checkpoints, at {writing / (72 + writing):.2%} of the "
            "time from today.") in page_of(result).text


def test_the_time_that_holds_counts_unfinished_runs_as_late():
    for horizon, holds in [("32 d", True), ("31 d", False)]:
        result = result_of("run", MINIMAL, "-n", 4000, "--set", f"run.horizon={horizon}")
        assert result.json["censored"] > 0
        shown = tiles(page_of(result))
        if holds:
            days = float(shown["Done within"].removesuffix(" d"))
            on_time = (result.samples.wall_time <= 24 * days).mean()
            assert on_time == pytest.approx(0.95, abs=0.003)
        else:
            assert shown["Done by"] == "no date"


def test_a_search_shows_its_real_choices():
    search = result_of("optimize", MINIMAL, "-n", 400, "--set", "cost.gpu_hour=300",
                       "--vary", "cluster.nodes=128:135:1", "--objective", "cost",
                       "--require", "service_reliability >= 60%")
    nodes = search.json["winner"]["settings"]["cluster.nodes"]
    page = page_of(search)
    assert page.find(class_="answer").text.startswith(f"Choose {nodes} nodes.")
    assert cards(page)["What was chosen"].li.span.text == f"{nodes} (the scenario has 130)"
    for fold in page("details"):
        fold.decompose()
    assert re.fullmatch(r"2\d\d million", tiles(page)["Cost"])
    assert not re.search(r"\d,\d{3},\d{3}|\+-", page.main.text)

    costs = search.data["cost"].values / 1e6
    low, high = study_plots.trade_off(search).axes[1].get_ylim()
    assert costs[0] > high and (low < costs[2:]).all() and (costs[2:] < high).all()
    assert np.ptp(costs[2:]) > (high - low) / 2


def test_results_of_different_commands_share_a_page():
    doubt = ["--set", 'prior={ "failure.gpu.mtbf" = { events = 20 }, '
                      '"recovery.detect" = { low = "4.9 min", high = "5.1 min" } }']
    run = result_of("run", MINIMAL, "-n", 300)
    ranking = result_of("tornado", MINIMAL, "-n", 300, "--by", "completion_time")
    results = [ranking, result_of("predict", MINIMAL, "-n", 2000, "--draws", 100, *doubt), run,
               result_of("compare", MINIMAL, "-n", 300, "--set-b", "recovery.restart=4min"),
               result_of("tornado", MINIMAL, "-n", 20, "--key", "spares")]
    page = page_of(*results)
    assert page.find(class_="answer").text.startswith("The chance that the job will finish")
    worth, changes, depends = cards(page).values()
    # Each of some 18 interruptions is 6 min shorter.
    saved = float(re.search(r"time to finish falls by ([\d.]+) min", worth.text)[1])
    assert saved == pytest.approx(6 * run.json["interruptions"]["mean"], rel=0.1)
    assert [item.strong.text for item in changes("li")][:2] == [
        "Time between “gpu” faults: 6 y → 12 y", "Spare nodes → 4"]
    assert changes.p.text.endswith(f"From {ranking.path.name}.")
    assert [item.strong.text for item in depends("li")] == ["Time between “gpu” faults"]
    assert depends.p.text.endswith("of another scenario.")
    assert {"summary.csv", "compare.csv", "predict.csv", "tornado.csv", "tornado-2.csv"} <= set(
        report.all_tables(results))


# With no fault, 10 d of work and 239 checkpoints of 30 s end at 01:59:30 on 11 March.
DATED = """
cluster.nodes = 1
job = { nodes = 1, work = "10 d", start = 2027-03-01, deadline = 2027-03-11 }
checkpoint = { interval = "1 h", cost = "30 s" }
cost = { currency = "EUR", gpu_hour = 1000 }
"""


def test_a_run_has_its_date_and_its_money():
    page = page_of(result_of("run", DATED, "-n", 100))
    assert "finish by the end of 11 March 2027 is 100%" in page.find(class_="answer").text
    assert tiles(page)["Done by"] == "11 March 2027"
    assert tiles(page)["Cost"] == "EUR 1.94 million"  # 8 GPUs for 241.99 h


@pytest.mark.parametrize("deadline, met", [("2027-03-31", True), ("2027-03-29", False)])
def test_the_first_screen_of_a_plan(deadline, met):
    result = result_of("plan", MINIMAL, "-n", 500, "--set", "job.start=2027-03-01",
                       "--set", f"job.deadline={deadline}",
                       "--set", "cost={ currency = 'USD', gpu_hour = 2 }")
    plan, page = result.json, page_of(result)
    assert plan["met"] == met
    answer = page.find(class_="answer")
    nodes = result.winner["cluster"]["nodes"]
    assert f"old {nodes} nodes, {nodes - 128} of them spare" in answer.text
    assert answer.text.startswith("No plan was found") == ("short" in answer["class"]) != met
    promised = date(2027, 2, 28) + timedelta(days=np.ceil(plan["promise"]["time"] / 24))
    promised = date.fromisoformat(deadline) if met else promised
    assert tiles(page)["Date to promise"] == f"{promised.day} {promised:%B} 2027"
    assert tiles(page)["Date to promise"] in answer.text and "only 500 trajectories" in answer.text
    assert ("Chance of meeting the old deadline" in tiles(page)) != met
    rent = 2 * 8 * nodes * plan["winner"]["completion_time"]["mean"]
    assert tiles(page)["Cost"] == f"USD {rent / 1e6:.3g} million"
    chosen, changes, depends = cards(page).values()
    assert chosen.li.text == f"Spare nodes {nodes - 128} (was 2)"
    assert len(changes("li")) == 3 and all("Cost falls by USD" in li.text for li in changes("li"))
    assert depends.strong.text == "Time between “gpu” faults"


def test_a_plan_with_no_prices_shows_no_money():
    shown = tiles(page_of(result_of("plan", MINIMAL, "-n", 200, "--set", "job.deadline=40d")))
    assert "Cost" not in shown
    assert float(shown["GPU-hours"].replace(",", "")) == pytest.approx(1040 * 30 * 24, rel=0.03)


def test_a_search_over_the_start_dates_its_winner_from_that_start():
    search = result_of("optimize", DATED, "-n", 100, "--set", "job.deadline=2027-04-30",
                       "--vary", "job.start=2027-04-01,2027-04-29",
                       "--objective", "service_reliability")
    assert "11 April 2027" in page_of(search).find(class_="tiles").text


# 8 GB200 racks of 18 nodes, a size that only the preset knows.
PRESET_RACKS = """
cluster = { racks = 8, gpus_per_node = 4 }
checkpoint.interval = "continuous"
failure.tray = { unit = "node", mtbf = "900 h", repair = "10 h" }
run = { horizon = "100 h", point = true }
[workload]
gpu = "GB200"
global_batch = 1024
parallel = { data = 512 }
model = { layers = 8, hidden = 1024, heads = 8, sequence = 1024, vocabulary = 32000 }
"""


def test_a_page_needs_no_stated_size_of_rack():
    placed = result_of("run", PRESET_RACKS, "-n", 20, "--set", "locality.nodes=16")
    assert "A spare can replace only a node of its own rack" in page_of(placed).text
    sweep = result_of("sweep", PRESET_RACKS, "-n", 20, "--vary", "cluster.racks=8,9", "--set",
                      'sla={ level = "node_uptime", window = "50 h", promise = 0.99, sold = 140 }')
    assert "against spare capacity" in page_of(sweep).text


def test_nodes_that_are_all_sold_are_not_drawn_as_spares():
    contract, grid = ROOT / "inputs" / "sla.toml", ["--vary", "cluster.nodes=576,594"]
    words = ["-n", 10, "--set", "run.horizon=30d"]
    assert "against spare capacity" not in page_of(result_of("sweep", contract, *words, *grid)).text
    assert "state sla.sold" in page_of(result_of("run", contract, *words)).text
    sold = result_of("sweep", contract, *words, *grid, "--set", "sla.sold=30")
    assert "against spare capacity" in page_of(sold).text


def test_a_comparison_does_not_take_the_cost_of_an_unfinished_job_at_its_word():
    def answer(*options):
        study = result_of("compare", DATED, "-n", 4, "--set", "job.deadline=4d", *options)
        return page_of(study).find(class_="answer").text

    said = answer("--set-b", "run.horizon=5d")
    assert "What B is worth is unknown" in said and "cost falls" not in said.lower()
    # 8 GPUs are held for 242 h in B, and 120 h in A.
    said = answer("--set", "run.horizon=5d", "--set-b", "run.horizon=20d")
    assert "This change costs at most EUR 976,000 more" in said


# One replica serves at most a tenth of the requests.
SERVICE = """
cluster = { nodes = 4, gpus_per_node = 1 }
services.chat = { replicas = 1, slots = 1, request = "1 s", demand = 10, max_wait = "1 s" }
run = { horizon = "100 h", warmup = "0 h" }
"""


def test_a_comparison_on_a_shared_cluster_says_what_the_cluster_pays():
    study = result_of("compare", SERVICE, "-n", 4, "--set-b", "cluster.nodes=7",
                      *sets('job={ nodes = 2, work = "10 h" }', "cost.gpu_hour=2"))
    assert re.search("to the job alone.*rises by 600", page_of(study).find(class_="answer").text)


def test_the_only_service_is_the_one_that_was_promised():
    run = result_of("run", SERVICE, "-n", 4,
                    "--set", 'sla={ level = "service", window = "10 h", promise = 0.9 }')
    assert "The promise of 90% allows 10.00%" in page_of(run).text


def test_a_tornado_takes_the_direction_of_its_measure_from_the_engine():
    ranking = result_of("tornado", SERVICE, "-n", 50, "--by", "cluster.time.serving",
                        "--key", "failure.node.mtbf", *sets(
                            "services.chat.replicas=4",
                            'failure.node={ unit = "node", mtbf = "10 h", repair = "10 h" }'))
    assert cards(page_of(ranking)).popitem()[1].strong.text.endswith("→ 5 h")  # the worse value


def test_a_long_trace_of_demand_is_not_parsed():
    scenario = f"[sla]\npromise = 0.9\n[demand]\nrates = [{', '.join(['1.5'] * 1000)}]\nx = [1]\n"
    assert _scenario.value(scenario, "sla.promise") == 0.9
    assert _scenario.value(scenario, "demand.x") == [1]
    assert isinstance(_scenario.value(scenario, "demand.rates"), int)  # its hash


def test_a_header_is_not_run_as_a_formula():
    assert tables.csv_text(pd.DataFrame({"=mode": [1]})) == "'=mode\r\n1\r\n"
