"""A variant of a forecast changes only the future. Nothing fails, so sums give the answers."""

import re
from pathlib import Path

import faultline as package
import pytest
from faultline import tables
from program import faultline, sets
from studies import ask, scenario

# Nothing fails, so the job ends 10 h from today.
NEARLY_DONE = """
cluster = { nodes = 10, gpus_per_node = 4 }
job = { nodes = 8, work = "100 h" }
checkpoint.interval = "continuous"
repair.crews = 3
cost = { currency = "USD", gpu_hour = 2, crew_hour = 50 }
today = { elapsed = "90 h", work_done = "90 h" }
"""
CREWS = 50 * (3 * 90 + 1 * 10)


@pytest.mark.parametrize("settings, bill", [
    ([], 2 * (40 * 90 + 48 * 10) + CREWS),
    (["run.point=true"], 2 * (40 * 90 + 48 * 10) + CREWS),
    (["cost.reservation=95h", "cost.overrun_gpu_hour=5"],
     2 * (40 * 90 + 48 * 5) + 5 * 48 * 5 + CREWS),
    (["cost.reservation=80h", "cost.overrun_gpu_hour=5"],
     2 * 40 * 80 + 5 * (40 * 10 + 48 * 10) + CREWS),
], ids=["learned", "point", "reserved", "overrun"])
def test_a_variant_pays_for_its_nodes_and_crews_only_from_today(settings, bill):
    words = [scenario(NEARLY_DONE), "-n", 4, *sets(*settings)]
    measures = ask("compare", *words, "--set-b", "cluster.nodes=12",
                   "--set-b", "repair.crews=1")["measures"]
    assert measures["cost"]["b"]["mean"] == pytest.approx(bill)
    assert measures["paid_goodput"]["b"]["mean"] == pytest.approx(8 * 100 / (10 * 90 + 12 * 10))
    assert "paid_nodes" not in faultline("summary", "s.compare.h5").stdout
    swept = ask("sweep", *words, "--vary", "cluster.nodes=10,12", "--vary", "repair.crews=3,1")
    assert swept["points"][3]["cost"]["mean"] == pytest.approx(bill)


OWNED = ["cost.gpu_purchase=1000", "cost.life=1000h"]
LATE = ["job.deadline=60h", "cost.day_late=700"]
RESERVED = ["cost.reservation=80h", "cost.overrun_gpu_hour=5"]


@pytest.mark.parametrize("settings, change, added", [
    ([], "cost.gpu_hour=3", 1 * 40 * 10),
    (["run.point=true"], "cost.gpu_hour=3", 1 * 40 * 10),
    ([], "cost.gpu_hour=0", -2 * 40 * 10),
    ([], "cost.crew_hour=20", -30 * 3 * 10),
    (["cost.reservation=120h"], "cost.gpu_hour=3", 0),
    (["cost.reservation=120h"], "cost.reservation=95h", 0),
    (["cost.reservation=95h"], "cost.gpu_hour=3", 1 * 40 * 5),
    (["cost.reservation=95h"], "cluster.gpus_per_node=2", -2 * 20 * 10),
    (RESERVED + ["cost.extension=6h"], "cost.extension=50h", 5 * 40 * (50 - 12)),
    (RESERVED + ["cost.extension=50h"], "cost.extension=6h", 0),
    ([], "cluster.gpus_per_node=2", -2 * 20 * 10),
    (RESERVED, "cost.overrun_gpu_hour=9", 4 * 40 * 10),
    (RESERVED, "cost.reservation=110h", 2 * 40 * 20 - 5 * 40 * 10),
    (OWNED, "cost.life=500h", 1 * 40 * 10),
    (LATE + ["job.work=110h"], "cost.day_late=100", -600 * 1),
    ([], "cost.kwh=1", (40 * 350 + 32 * 510) * 1.2 / 1000 * 10),
])
def test_a_variant_has_its_prices_only_from_today(settings, change, added):
    words = [scenario(NEARLY_DONE), "-n", 4, *sets(*settings)]
    bill = ask("run", *words)["cost"]["mean"]
    measures = ask("compare", *words, "--set-b", change)["measures"]
    assert measures["cost"]["a"]["mean"] == pytest.approx(bill)
    assert measures["cost"]["b"]["mean"] == pytest.approx(bill + added)
    assert "today." not in faultline("summary", "s.compare.h5").stdout
    point = ask("sweep", *words, "--vary", change)["points"][0]
    assert point["cost"]["mean"] == pytest.approx(bill + added)


# A cap of 164 W leaves an eighth of the 512 W above idle, which halves the clock.
HALVED_BY_CAP = "peak=612, idle=100, utilisation=1, compute_share=1, host=0, pue=2"


def test_a_power_cap_saves_energy_only_from_today():
    power = sets("cost.kwh=0.5", f"power={{{HALVED_BY_CAP}}}")
    before = 2 * (40 * 100 + 32 * 512) * 90 / 1000
    after = 2 * (40 * 100 + 32 * 64) * 20 / 1000
    words = [scenario(NEARLY_DONE), "-n", 4, *power]
    capped = ask("compare", *words, "--set-b", "power.cap=164")["measures"]
    assert capped["energy"]["b"]["mean"] == pytest.approx(before + after)
    assert capped["wasted_energy"]["b"]["mean"] == pytest.approx(2 * 8 * 100 * 110 / 1000)
    bill = (2 * 40 + 50 * 3) * 110 + 0.5 * (before + after)
    assert capped["cost"]["b"]["mean"] == pytest.approx(bill)
    assert ask("sweep", *words, "--vary", "power.cap=164,900")["points"][0]["cost"]["mean"] == (
        pytest.approx(bill))


def test_a_slow_clock_draws_its_power_once_before_today():
    summary = ask("run", scenario(NEARLY_DONE), "-n", 4, "--point", *sets(
        "today.work_done=45h", f"power={{{HALVED_BY_CAP}, cap=164}}"))
    hours = 90 + 2 * 55
    assert summary["energy"]["mean"] == pytest.approx(2 * (40 * 100 + 32 * 64) * hours / 1000)
    assert summary["wasted_energy"]["mean"] == pytest.approx(2 * 8 * 100 * hours / 1000)


def test_a_run_takes_the_bill_of_the_past():
    summary = ask("run", scenario(NEARLY_DONE), "-n", 4, *sets(
        "power={idle=0, host=0, pue=1, peak=1000, utilisation=1}", "cost.kwh=0.5",
        'today.spent={gpus="3.5k", energy=450, kwh=1800}'))
    before, after = 1800, 32 * 1 * 10
    assert summary["energy"]["mean"] == pytest.approx(before + after)
    parts = {"gpus": 3500 + 40 * 2 * 10, "energy": 450 + 0.5 * after,
             "crews": 50 * 3 * 100}
    assert {name: part["mean"] for name, part in summary["cost_by_part"].items()} == (
        pytest.approx(parts))
    assert summary["cost"]["mean"] == pytest.approx(sum(parts.values()))
    assert summary["remaining_cost"]["mean"] == pytest.approx((2 * 40 + 50 * 3) * 10 + 0.5 * after)


def test_a_pause_before_today_draws_idle_power():
    summary = ask("run", scenario(NEARLY_DONE), "-n", 4, *sets(
        "today.work_done=60h", "today.paused=30h", f"power={{{HALVED_BY_CAP}}}"))
    assert summary["energy"]["mean"] == pytest.approx(2 * (40 * 100 * 130 + 32 * 512 * 100) / 1000)


def test_a_smaller_job_keeps_the_energy_of_the_past():
    measures = ask("compare", scenario(NEARLY_DONE), "-n", 4, *sets(f"power={{{HALVED_BY_CAP}}}"),
                   "--set-b", "job.nodes=4", "--set-b", "cluster.nodes=4")["measures"]
    kwh = 2 * ((40 * 100 + 32 * 512) * 90 + 16 * 612 * 10) / 1000
    assert measures["energy"]["b"]["mean"] == pytest.approx(kwh)
    assert measures["wasted_energy"]["b"]["mean"] == pytest.approx(2 * 8 * 100 * 90 / 1000)


@pytest.mark.parametrize("price", [2, 5])
def test_reserved_nodes_are_refunded_at_the_price_that_was_paid(price):
    words = [scenario(NEARLY_DONE), "-n", 4, *sets("cost.reservation=200h", "cost.crew_hour=0")]
    bill = 2 * (40 * 90 + 32 * 110)
    changes = ["cluster.nodes=8", f"cost.gpu_hour={price}"]
    compared = ask("compare", *words, "--set-b", changes[0], "--set-b", changes[1])
    assert compared["measures"]["cost"]["b"]["mean"] == pytest.approx(bill)
    swept = ask("sweep", *words, "--vary", changes[0], "--vary", changes[1])
    assert swept["points"][0]["cost"]["mean"] == pytest.approx(bill)


def test_a_variant_of_the_nodes_that_were_paid_for_has_its_own_past():
    words = [scenario(NEARLY_DONE), "-n", 4, *sets("cost.crew_hour=0")]
    bill = 2 * (80 * 90 + 40 * 10)
    compared = ask("compare", *words, "--set-b", "today.paid_nodes=20")
    assert compared["measures"]["cost"]["b"]["mean"] == pytest.approx(bill)
    swept = ask("sweep", *words, "--vary", "today.paid_nodes=20")
    assert swept["points"][0]["cost"]["mean"] == pytest.approx(bill)


def test_a_price_that_its_range_overrides_changes_nothing():
    text = NEARLY_DONE + 'prior."cost.gpu_hour" = { low = 1, high = 4 }'
    Path("dearer.toml").write_text(text.replace("gpu_hour = 2", "gpu_hour = 3"))
    cost = ask("compare", scenario(text), "dearer.toml", "-n", 20)["measures"]["cost"]
    assert cost["b"]["mean"] == pytest.approx(cost["a"]["mean"])


def test_both_sides_of_a_pair_draw_the_same_past():
    prior = sets('prior={"cost.gpu_hour"={low=1, high=4}}', "cost.crew_hour=0")
    cost = ask("compare", scenario(NEARLY_DONE), "-n", 200, *prior,
               "--set-b", "cost.gpu_hour=4")["measures"]["cost"]
    assert cost["b"]["mean"] == pytest.approx(cost["a"]["mean"] * (90 + 2 * 10) / 100)


def test_without_prices_a_variant_pays_from_the_start():
    unpriced = sets("cost.gpu_hour=0", "cost.crew_hour=0")
    swept = ask("sweep", scenario(NEARLY_DONE), "-n", 4, *unpriced, "--vary", "cost.gpu_hour=3")
    assert swept["points"][0]["cost"]["mean"] == pytest.approx(3 * 40 * 100)


@pytest.mark.parametrize("change, bill", [("today.paused=0h", 2 * 40 * 90 + 3 * 40 * 10),
                                          ("today.elapsed=95h", 3 * 40 * 105)])
def test_only_a_variant_that_has_come_as_far_inherits_the_bill(change, bill):
    words = [scenario(NEARLY_DONE), "-n", 4, "--point", *sets("cost.crew_hour=0")]
    compared = ask("compare", *words, "--set-b", change, "--set-b", "cost.gpu_hour=3")
    assert compared["measures"]["cost"]["b"]["mean"] == pytest.approx(bill)
    swept = ask("sweep", *words, "--vary", change, "--vary", "cost.gpu_hour=3")
    assert swept["points"][0]["cost"]["mean"] == pytest.approx(bill)


# 100,000 steps of 3.6 s take 100 h, and 40 h are done.
TRAINING = """
cluster = { nodes = 8, gpus_per_node = 8 }
checkpoint.interval = "continuous"
today.elapsed = "40 h"
[workload]
gpu = "H100"
model = { layers = 8, hidden = 1024, heads = 16, vocabulary = 1000, sequence = 1000 }
parallel = { tensor = 1, pipeline = 1, data = 64 }
global_batch = 1024
tokens = 1024e8
"""
MEASURED = "workload.step_time=3.6s"
PROGRESS = ["today.work_done=40h", "today.steps_done=40000", "today.tokens_done=409.6e8"]


@pytest.mark.parametrize("progress", PROGRESS)
@pytest.mark.parametrize("change, left", [
    ("workload.step_time=1.8s", 30), ("workload.step_time=7.2s", 120),
    ("workload.global_batch=2048", 30), ("workload.tokens=2048e8", 160),
])
def test_a_variant_has_its_speed_only_from_today(progress, change, left):
    words = [scenario(TRAINING), "-n", 4, *sets(MEASURED, progress)]
    measures = ask("compare", *words, "--set-b", change)["measures"]
    assert measures["completion_time"]["a"]["mean"] == pytest.approx(100)
    assert measures["completion_time"]["b"]["mean"] == pytest.approx(40 + left)
    assert measures["goodput"]["b"]["mean"] == pytest.approx(1)
    assert "today." not in faultline("summary", "s.compare.h5").stdout
    point = ask("sweep", *words, "--vary", change)["points"][0]
    assert point["completion_time"]["mean"] == pytest.approx(40 + left)


def test_a_learned_speed_is_that_of_the_past_and_the_winner_keeps_it():
    longer = ["workload.tokens=1024e10", "today.tokens_done=409.6e10"]  # 10,000,000 steps
    modelled = ask("run", scenario(TRAINING), "-n", 4, "--point", *sets(longer[0]))
    elapsed = 1.1 * 0.4 * modelled["time"]["productive"]["mean"]
    words = [scenario(TRAINING), "-n", 50, *sets(*longer, f"today.elapsed={elapsed}h")]
    measures = ask("compare", *words, "--set-b", "workload.step_time=0.018s")["measures"]
    assert measures["completion_time"]["b"]["mean"] == pytest.approx(elapsed + 30)
    assert measures["time.productive"]["b"]["mean"] == pytest.approx(elapsed + 30, rel=0.01)
    faster = "workload.step_factor=0.9"
    measures = ask("compare", *words, "--set-b", faster, "--force")["measures"]
    point = ask("sweep", *words, "--vary", faster)["points"][0]["completion_time"]
    assert measures["completion_time"]["b"]["mean"] == pytest.approx(point["mean"])
    assert "run.horizon" not in faultline("summary", "s.compare.h5").stdout
    ask("optimize", *words, "--vary", "workload.step_time=0.018s,0.072s", "--objective",
        "completion_time", "--winner", "best.toml")
    assert ask("run", "best.toml", "-n", 4)["remaining_time"]["mean"] == pytest.approx(30)


@pytest.mark.parametrize("progress", PROGRESS)
def test_the_tables_of_a_faster_job_count_from_today(progress):
    words = [scenario(TRAINING), "-n", 4, *sets("workload.step_time=1.8s", progress,
                                                "today.past_pace=2")]
    printed = faultline("run", *words, "-o", "fast.h5").stdout
    assert re.search(r"productive.* 30 h ", printed)
    with package.open("fast.h5") as result:
        ahead = tables.ledger(result, from_today=True).set_index("account")
    assert ahead.at["productive", "hours"] == pytest.approx(30)


@pytest.mark.parametrize("change, is_listed", [("run.horizon=900d", True),
                                               ("job.work=200h", False)])
def test_merged_shards_list_a_horizon_only_if_it_was_stated(change, is_listed):
    words = ["compare", scenario(NEARLY_DONE), "-n", 200, "--set-b", change]
    for shard in (0, 1):
        faultline(*words, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    for printed in faultline(*words), faultline("merge", "0.h5", "1.h5", "-o", "merged.h5"):
        assert ("run.horizon" in printed.stdout) == is_listed


def test_a_shorter_work_for_the_same_tokens_is_a_faster_job():
    text = NEARLY_DONE.replace('work_done = "90 h"', "tokens_done = 9e8")
    measures = ask("compare", scenario(text), "-n", 4, *sets("cost.tokens=1e9"),
                   "--set-b", "job.work=50h")["measures"]
    assert measures["completion_time"]["b"]["mean"] == pytest.approx(95)


@pytest.mark.parametrize("setting, message", [
    ("today.past_tokens_per_second=100", "use today.past_pace"),
    ("today.past_pace=0.5", "not less than job.work"),
    ("today.spent.gpu=100", "did you mean gpus"),
])
def test_a_past_that_cannot_apply_is_refused(setting, message):
    assert message in faultline("check", scenario(NEARLY_DONE), *sets(setting), status=2).stderr


def test_a_plan_saves_nothing_on_the_past_and_its_winner_runs_to_the_same_bill():
    planned = ask("plan", scenario(NEARLY_DONE), "-n", 100, "--winner", "best.toml")
    bill = 2 * (40 * 90 + 32 * 10) + 50 * 3 * 100
    assert planned["winner"]["spares"] == 0
    assert planned["winner"]["cost"]["mean"] == pytest.approx(bill)
    summary = ask("run", "best.toml", "-n", 4)
    assert summary["cost"]["mean"] == pytest.approx(bill)
    assert summary["remaining_cost"]["mean"] == pytest.approx((2 * 32 + 50 * 3) * 10)
