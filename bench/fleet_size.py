"""Ten times the fleet has ten times the faults, and should take at most twelve times as long."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator

from measure import Row, least_of, run

BASE = """
cluster = { nodes_per_rack = 18, racks_per_pod = 8 }
checkpoint = { interval = "2 s", cost = "1 ms" }
recovery.restart = "0.5 s"
run = { horizon = "30 d", samples = false }
failure.node = { unit = "node", mtbf = "1 y", repair = { dist = "exponential", mean = "2 d" } }
"""

SILENT = 'unit = "node", mtbf = "1 y", detect = "3 d", repair = "1 d"'
AGEING = 'lifetime = { dist = "weibull", shape = 0.8, scale = "1 y" }, age = "30 d"'
SHRINK = 'elastic = { policy = "shrink", replica_nodes = 16 }'
REPLICAS = 'elastic = { policy = "replica_local", replica_nodes = 16 }'
RACKS = 'failure.rack = { unit = "rack", mtbf = "5 y", repair = "1 d" }'

# The lines of each mechanism, and the cluster's nodes for each 16 of the job.
MECHANISMS = {
    "stragglers": (f'failure.x = {{ {SILENT}, effect = "slow", slowdown = 1.1 }}', 18),
    "corruption": (f'failure.x = {{ {SILENT}, effect = "corrupt" }}', 18),
    "wrong diagnoses": ('diagnosis = { no_node = 0.3, relapse = "3 d" }', 18),
    "cooling faults": ('heat = {}\nfailure.x = { unit = "rack", effect = "heat", heats = 25, '
                       'mtbf = "90 d", repair = "4 d" }', 18),
    "ageing with idle spares": (f'failure.x = {{ unit = "node", {AGEING}, idle_factor = 0 }}', 18),
    "replicas with no spares": (REPLICAS, 16),
    "replicas in racks": (f"{REPLICAS}\n{RACKS}", 16),
    "shrinking": (SHRINK, 16),
    "four replicas that shrink": (SHRINK.replace("16", "QUARTER"), 16),
    "four replicas in racks": (f"{REPLICAS.replace('16', 'QUARTER')}\n{RACKS}", 16),
    "shrinking by racks": (f"{SHRINK}\nlocality.nodes = 16\n{RACKS}", 18),
    "retirement and shortages": ('retirement = { faults = 2, window = "30 d", replace = "20 d" }\n'
                                 'shortages = { share = 0.2, every = "30 d", lasts = "5 d" }', 18),
    "lemons and bad weeks": ('lemons = { fraction = 0.05, factor = 5 }\n'
                             'bad_weeks = { factor = 2, every = "30 d", lasts = "5 d" }', 18),
    "a contract": ('sla = { window = "10 d", level = "rack_uptime", promise = 0.9 }', 18),
}


def fleet_size(rounds: int) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        scenario = Path(folder, "scenario.toml")
        for name, (lines, nodes) in MECHANISMS.items():
            def seconds(groups: int, lines: str = lines, nodes: int = nodes) -> float:
                scenario.write_text(BASE + lines.replace("QUARTER", str(4 * groups)))
                return run(scenario, 60, f"cluster.nodes={nodes * groups}",
                           f"job.nodes={16 * groups}").seconds

            small, large = least_of(rounds, [lambda: seconds(800), lambda: seconds(8000)])
            yield (f"Ten times the fleet, with {name}", f"{large / small:.1f}", "at most 12",
                   f"{small:.2f} and {large:.2f} s")
