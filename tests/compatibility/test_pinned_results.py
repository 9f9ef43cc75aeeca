"""Each mechanism gives the very numbers that it gave when it was pinned.

A change that is meant to alter them also needs a line in src/engine/sampler_version.cpp, so that
stored runs are not resumed with another sampler. Then put the hash from the failure in its place.
"""

import hashlib
import json
from pathlib import Path

import pytest
from program import ROOT, datasets, run_json, without_p05_and_p95

PINS_FILE = Path(__file__).with_name("pinned_results.json")

BASE = """
cluster = { nodes = 40, gpus_per_node = 4, nodes_per_rack = 5, racks_per_pod = 2 }
job = { nodes = 32, work = "300 h", deadline = "420 h" }
checkpoint = { interval = "2 h", cost = "3 min" }
recovery.detect = "4 min"
recovery.diagnose = { dist = "exponential", mean = "15 min" }
recovery.restart = "9 min"
failure.gpu = { unit = "gpu", mtbf = "100 d", repair = { dist = "exponential", mean = "30 h" } }
failure.software = { unit = "job", mtbf = "60 h" }
"""
RACKS = 'failure.rack={ unit = "rack", mtbf = "40 d", repair = "5 h" }'
STRAGGLERS = ('failure.slow={ unit = "node", effect = "slow", slowdown = 1.4, mtbf = "50 d", '
              'detect = "3 h", found = 0.8, duration = "20 h", repair = "9 h" }')
HANGS = 'failure.hang={ unit = "node", effect = "hang", mtbf = "40 d", repair = "6 h" }'
STAGES = ['repair.automatic={ time = "2 h", miss = 0.3 }', 'repair.relapse="20 h"',
          'repair.manual={ time = "20 h", chance = 0.5, crews = 2 }',
          'repair.burn_in={ time = "3 h", miss = 0.5 }',
          'failure.host={ unit = "node", mtbf = "40 d", repair = "staged" }']
LADDER = ('ladder={ in_process = { time = "1 min", success = 0.7 }, '
          'requeue = { time = "20 min", success = 0.9 } }')
SHRINK = 'elastic={ policy = "shrink", replica_nodes = 4, grow_after = "1 h" }'
REPLICAS = 'elastic={ policy = "replica_local", replica_nodes = 4, stall = "1 min" }'
FEW_SPARES = "cluster.nodes=35"

MECHANISMS = {
    "plain": [],
    "plain-warm-up": ['run.warmup="50 h"'],
    "few-crews": ["repair.crews=2"],
    "continuous": ['checkpoint.interval="continuous"'],
    "optimal": ['checkpoint.interval="optimal"'],
    "unfinished": ['run.horizon="330 h"', 'job.deadline="330 h"'],
    "racks": [RACKS],
    "ageing": ['failure.wear={ unit = "node", age = "20 d", idle_factor = 0, repair = "8 h", '
               'lifetime = { dist = "weibull", shape = 2, mean = "60 d" } }'],
    "lemons": ['lemons={ fraction = 0.1, factor = 5, onset = "200 d", cure = 0.5 }'],
    "bad-weeks": ['bad_weeks={ factor = 4, every = "100 h", lasts = "30 h" }'],
    "drift": ['drift={ sigma = 0.5, per = "200 h" }'],
    "bursts": ['failure.power={ unit = "rack", mtbf = "50 d", burst = [2, 3], repair = "7 h" }'],
    "spread": ["failure.gpu.spread=0.1"],
    "replay": ['replay={ nodes = 6, span = "450 h" }',
               'failure.logged={ unit = "node", log = [[31, 0, 22], [39, 4, 0], [273, 0, 7]] }'],
    "planned": ['failure.patch={ unit = "rack", effect = "drain", every = "30 d", '
                'repair = "2 h" }'],
    "stages": STAGES,
    "shortages": ['shortages={ share = 0.6, every = "100 h", lasts = "60 h" }'],
    "repair-hours": ['repair.hours="Mon-Fri 09:00-17:00"'],
    "retirement": ['retirement={ faults = 2, window = "20 d", replace = "4 d" }'],
    "pools": ['spares={ cold = 3, cold_delay = "1 h", borrowed = 3, borrow_delay = "20 min" }'],
    "locality": ["locality.nodes=4", "job.nodes=28", RACKS],
    "stragglers": [STRAGGLERS],
    "corruption": ['failure.sdc={ unit = "node", effect = "corrupt", mtbf = "200 d", '
                   'detect = "10 h", found = 0.9, repair = "9 h" }', "checkpoint.keep=8"],
    "misdiagnosis": [HANGS, "diagnosis={ wrong_node = 0.2, no_node = 0.1 }",
                     'diagnosis.group={ nodes = 2, diagnose = "5 min", hold = "2 h" }'],
    "c4d": [HANGS, 'diagnosis={ policy = "c4d", c4d = { false_alarm_every = "90 h", '
            'communication_hang = { detect = "1 min", localise = 0.8, wrong_node = 0.1 } } }'],
    "ladder": [LADDER],
    "tiers": [RACKS, 'checkpoint.persist="20 min"', 'checkpoint.load="4 min"',
              'checkpoint.memory={ interval = "10 min", cost = "2 s", copy = "same_rack" }'],
    "shrink": [SHRINK, FEW_SPARES, STRAGGLERS],
    "replicas": [REPLICAS, FEW_SPARES],
    "replicas-in-racks": [REPLICAS, RACKS],
    "replicas-in-segments": [REPLICAS, "locality.nodes=4", "job.nodes=28"],
    "heat": ["heat.inlet=[25, 40]", "cost={ gpu_hour = 2, kwh = 0.1 }",
             'failure.pump={ unit = "rack", effect = "heat", heats = 20, mtbf = "30 d", '
             'repair = "9 h" }', 'failure.solder={ unit = "gpu", cycles = 900, repair = "9 h" }'],
    "network": ["network={ ports = 16, communication = 0.3 }", "run.trajectories=8",
                'failure.link={ unit = "link", mtbf = "400 d", repair = "9 h" }'],
    "today": ['today={ work_done = "90 h", elapsed = "110 h", in_repair = 3 }'],
    "prior": ['prior={ "failure.gpu.mtbf" = { events = 10 } }'],
    "rare-miss": ["run.rare=true", 'job.deadline="400 h"'],
    "rare-miss-with-ladder": ["run.rare=true", LADDER],
    "contract": ['sla={ window = "100 h", level = "node_uptime", promise = 0.95 }'],
    "contract-on-goodput": ['sla={ window = "100 h", level = "goodput", promise = 0.7 }',
                            STRAGGLERS],
    "service": ['services.s={ autoscale = { max = 3, delay = "1 h" }, replica_nodes = 2, '
                'start = "8 min", slots = 8, request = "2 s", max_wait = "1 s", '
                'patience = "1 min", '
                'demand = { peak = 8, daily = [1, 3] } }', RACKS, STRAGGLERS],
}
INPUTS = ["inputs/llama3-405b.toml", "inputs/131k-gpus.toml", "inputs/gb200-nvl72.toml",
          "inputs/c4-after.toml", "inputs/llama3-405b-workload.toml", "bench/everything.toml"]


def hash_of_run(*arguments):
    summary = without_p05_and_p95(run_json(*arguments, "-o", "result.h5", "--threads", 1))
    del summary["warnings"]
    digest = hashlib.sha256(json.dumps(summary, sort_keys=True).encode())
    samples = {name: values for name, values in datasets("result.h5").items()
               if name.startswith("samples/") and name != "samples/cost"}  # the summary pins that
    assert "samples/goodput" in samples
    digest.update(repr(sorted(samples.items())).encode())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_mechanism_keeps_its_numbers(name):
    Path("base.toml").write_text(BASE)
    settings = ["run.trajectories=40", *MECHANISMS[name]]
    found = hash_of_run("base.toml", *(word for each in settings for word in ("--set", each)))
    assert found == json.loads(PINS_FILE.read_text()).get(name)


@pytest.mark.parametrize("name", INPUTS)
def test_an_input_keeps_its_numbers(name):
    assert hash_of_run(ROOT / name, "-n", 6) == json.loads(PINS_FILE.read_text()).get(name)
