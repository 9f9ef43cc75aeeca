"""One placement on racks sets both the speed of a workload and where its spares come from."""

import math
import random
from pathlib import Path

import pytest
from program import MINIMAL, ROOT, faultline, run_json, sets, strict_json
from scipy import stats

# Eight expert groups of 64 GPUs. A rack has 72.
EXPERTS = """
cluster = { racks = 9, gpus_per_node = 4 }
checkpoint.interval = "continuous"
failure.tray = { unit = "node", mtbf = "190 h", repair = "10 h" }
run = { horizon = "500 h", point = true }
[workload]
gpu = "GB200"
global_batch = 1024
parallel = { data = 512, expert = 64, zero = 1 }
[workload.model]
layers = 24
hidden = 4096
heads = 32
sequence = 4096
vocabulary = 128000
experts = 128
active_experts = 8
expert_ffn = 1536
"""


def checked(*changes, file="s.toml"):
    return strict_json(faultline("check", file, "--json", *sets(*changes)).stdout)


def step(*changes):
    return checked(*changes)["workload"]["step_seconds"]


def refusal(*changes, file="s.toml"):
    return faultline("check", file, *sets(*changes), status=2).stderr


@pytest.fixture(autouse=True)
def experts():
    Path("s.toml").write_text(EXPERTS)


def test_a_group_on_nvlink_takes_its_spares_from_its_own_rack():
    found = run_json("s.toml", "-n", 400)["goodput"]
    enough_racks = stats.binom.sf(7, 9, stats.binom.sf(15, 18, 0.95))
    assert abs(found["mean"] - enough_racks) < 4 * found["stderr"]
    assert checked()["locality"] == {"nodes": 16, "of": 18}


@pytest.mark.parametrize("changes", [["cluster.nodes=140", "cluster.nodes_per_rack=18"],
                                     ["cluster.racks=8", "workload.parallel.data=576",
                                      "workload.global_batch=1152"]])
def test_a_layout_that_needs_more_racks_than_there_are_is_refused(changes):
    assert "racks of 18 nodes, but the cluster has" in refusal(*changes)
    assert checked(*changes, "workload.hardware.nvlink_gpus=4")["locality"] is None


def test_a_locality_sets_the_speed():
    def with_nvlink_of(gpus):
        return step(f"workload.hardware.nvlink_gpus={gpus}", "cluster.nodes=1000")

    assert step("locality.nodes=16") == step() < with_nvlink_of(32) < with_nvlink_of(4)
    assert step("locality.nodes=8", "cluster.racks=16") == with_nvlink_of(32)
    assert step("locality.unit=pod", "locality.nodes=32", "cluster.racks_per_pod=2") == (
        with_nvlink_of(4))


def test_groups_that_straddle_racks_are_slower():
    nine_groups = ["workload.parallel.data=576", "workload.global_batch=1152"]
    assert step(*nine_groups, "locality.nodes=18") > 1.05 * step(*nine_groups, "locality.nodes=16")


def test_data_parallel_ranks_keep_nvlink_only_where_it_pays():
    def locality(batch):
        return checked("cluster.racks=1", "workload.parallel={ data = 64, expert = 1, zero = 1 }",
                       f"workload.global_batch={batch}", "workload.model.experts=16")["locality"]

    assert locality(64) == {"nodes": 16, "of": 18}
    assert locality(64_000) is None


def test_a_faster_placement_is_not_taken_until_there_are_spares_for_it():
    found = strict_json(faultline(
        "sweep", ROOT / "inputs" / "gb200-moe.toml", "-n", 20, "--point", "--json",
        *sets("workload.parallel.expert=8", "checkpoint.interval=10min"),
        "--vary", "cluster.racks=91,92,94,96,97").stdout)
    assert min(point["goodput"]["mean"] for point in found["points"]) > 0.75


def test_a_group_that_is_larger_than_a_rack_has_nvlink_within_each():
    half_racks = ["cluster.nodes_per_rack=9", "cluster.racks=40"]
    assert step(*half_racks) == step(*half_racks, "locality.nodes=8")


def test_a_step_that_no_gpu_can_reach_gets_a_warning():
    assert any("whole global batch" in text
               for text in checked("workload.step_time=1ms")["warnings"])


def test_an_allocation_with_no_stated_racks_takes_a_part_of_each():
    assert checked("cluster.nodes=128")["locality"] == {"nodes": 16, "of": 16}
    assert step("cluster.nodes=128") == step()


@pytest.mark.parametrize("seed", range(12))
def test_a_derived_placement_fits_and_is_the_same_when_stated(seed):
    dice = random.Random(seed)
    expert, tensor = dice.choice([1, 8, 16, 64]), dice.choice([1, 4, 8])
    data = 64 * dice.randint(1, 9)
    nodes = data * tensor // 4
    changes = [f"workload.parallel={{ data={data}, expert={expert}, tensor={tensor} }}",
               f"workload.global_batch={2 * data}", "workload.parallel.zero=3",
               f"cluster.racks={math.ceil(nodes / 16) + dice.randint(0, 3)}"]
    found = checked(*changes)
    used, size = (found["locality"] or {"nodes": 1, "of": 1}).values()
    assert 18 % size == 0 and 4 * used % tensor == 0
    assert step(*changes, f"locality={{ nodes={used}, block={size} }}") == (
        found["workload"]["step_seconds"])


def test_racks_and_nodes_replace_each_other():
    racks = ["cluster.nodes_per_rack=10", "cluster.racks=15"]
    found = checked(*racks, file=MINIMAL)
    assert (found["spares"], found["spare_racks"]) == (22, 2)
    assert "22 spares (2 whole racks and 2 nodes)" in faultline(
        "run", MINIMAL, "-n", 10, *sets(*racks)).stdout
    assert checked(*racks, "cluster.nodes=131", file=MINIMAL)["spares"] == 3
    assert "add cluster.nodes_per_rack" in refusal("cluster.racks=15", file=MINIMAL)
    assert "keep one of the two" in refusal("cluster={ racks = 9, nodes = 160 }")


def test_a_tornado_varies_whole_spare_racks():
    text = faultline("tornado", "s.toml", "--set=cluster.racks=12", "--key=spares", "-n", 200,
                     "--by=goodput").stdout
    assert f"{16 + 2 * 18}" in text and f"{16 + 8 * 18}" in text


def test_a_background_save_stalls_the_job_for_the_copy_to_the_host():
    changes = ["checkpoint={ interval = '1 h', background = true }", "failure.tray.fit=0",
               "job.work=100h", "workload.hardware.host_gb_s=0.01"]
    size = checked(*changes)["workload"]["checkpoint_bytes"]
    stalls = run_json("s.toml", "-n", 1, *sets(*changes))["time"]["checkpoint"]["mean"]
    assert 3600 * stalls == pytest.approx(99 * (0.5 + size / 512 / 1e7))


@pytest.mark.parametrize("routing", ["ecmp", "spray"])
def test_a_measured_step_already_includes_the_healthy_network(routing):
    def slowdown(*changes):
        return run_json(ROOT / "inputs" / "gpt3-175b.toml", "-n", 5, "--force", "--point", *sets(
            f"network={{ routing = '{routing}', oversubscription = 7, placement = 'scattered' }}",
            "workload.tokens=1e10", *changes))["time"]["slowdown"]["mean"]

    assert slowdown() > 0.01
    assert slowdown("workload.step_time=15s") == pytest.approx(0, abs=1e-9)
    assert slowdown("workload.step_time=15s", "failure.x={ unit = 'nic', fails = 'degrade', "
                    "bandwidth = 0.01, mtbf = '100 d', repair = '1 d' }") > 0.01


def test_spares_keep_the_size_of_rack_that_the_gpu_gives():
    # With no expert group on NVLink, only cluster.racks asks for that size.
    terms = sets("workload.parallel.expert=1", "workload.model.experts=8", "job.min_goodput=0.5",
                 'sla={ level = "rack_uptime", window = "100 h", promise = 0.5 }',
                 "failure.tray.mtbf=1e6 y", "run.horizon=100 h")
    plan = strict_json(faultline("plan", "s.toml", *terms, "-n", 100, "--json").stdout)
    assert plan["met"] and plan["winner"]["nodes"] == 8 * 18  # the job needs 128
    ranked = strict_json(faultline("tornado", "s.toml", *terms, "--key", "spares", "-n", 10,
                                   "--json").stdout)
    assert not any(ranked["ranking"][0][side].get("reason") for side in ("lower", "higher"))
