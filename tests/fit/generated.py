"""Fault logs that the engine generates from known parameters, and how often a fit covers those.

    python3 tests/fit/generated.py 50    # prints the table in docs/validation.md
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path[:0] = [str(Path(__file__).resolve().parents[2] / folder)
                for folder in ("tests/support", "analysis")]

from program import faultline  # noqa: E402

from faultline.fit import findings  # noqa: E402
from faultline.fit.log import LogOptions, read_log  # noqa: E402
from faultline.fit.model import fit_model  # noqa: E402

NODES, HOURS = 400, 8760
DAY_OF_REPAIR = 'repair = { dist = "exponential", mean = "24 h" }'


def mode(keys, name="gpu", unit="node"):
    return f"[failure.{name}]\nunit = '{unit}'\n{keys}\n"


def ageing(family, keys, age=0):
    return mode(f"lifetime = {{ dist = '{family}', {keys} }}\nage = '{age} h'\n{DAY_OF_REPAIR}")


STEADY = "run.warmup = '10 y'\n"
CONSTANT = mode(f"mtbf = '4000 h'\n{DAY_OF_REPAIR}")
LEMONS = "lemons = { fraction = 0.1, factor = 8, cure = 0 }\n"
BAD_WEEKS = "bad_weeks = { factor = 5, every = '600 h', lasts = '150 h' }\n"
WEIBULL = "shape = 0.6, scale = '3000 h'"
WEIBULL_TRUTH = {"gpu lifetime.shape": 0.6, "gpu lifetime.scale": 3000}
LEMON_TRUTH = {"lemons.fraction": 0.1, "lemons.factor": 8}
WEATHER_TRUTH = {"bad_weeks.factor": 5, "bad_weeks.every": 600, "bad_weeks.lasts": 150}

# The scenario, the family of the mode gpu, and the true values of what a fit should find.
CASES = {
    "exponential, long repairs": (
        "run.warmup = '1 y'\n"
        + mode("mtbf = '4000 h'\nrepair = { dist = 'lognormal', median = '300 h', sigma = 1.2 }"),
        "exponential", {"gpu lifetime.mean": 4000, "gpu repair.median": 300,
                        "gpu repair.sigma": 1.2}),
    "Weibull, new nodes": (ageing("weibull", WEIBULL), "weibull", WEIBULL_TRUTH),
    "Weibull, all 90 d old": (ageing("weibull", WEIBULL, 2160), "weibull", WEIBULL_TRUTH),
    "Weibull, steady": (STEADY + ageing("weibull", WEIBULL), "weibull", WEIBULL_TRUTH),
    "lognormal, steady": (STEADY + ageing("lognormal", "sigma = 1, median = '2000 h'"), "lognormal",
                          {"gpu lifetime.sigma": 1, "gpu lifetime.median": 2000}),
    "gamma, steady": (STEADY + ageing("gamma", "shape = 4, mean = '3000 h'"), "gamma",
                      {"gpu lifetime.shape": 4, "gpu lifetime.mean": 3000}),
    "lemons": (LEMONS + CONSTANT, "exponential", {"gpu lifetime.mean": 4000} | LEMON_TRUTH),
    "bad weeks": (BAD_WEEKS + CONSTANT, "exponential", {"gpu lifetime.mean": 4000} | WEATHER_TRUTH),
    "bursts": (CONSTANT + mode(f"mtbf = '300 h'\nburst = [3, 9]\n{DAY_OF_REPAIR}", "power",
                               "cluster"),
               "exponential", {"gpu lifetime.mean": 4000, "power bursts lifetime.mean": 300}),
    "shortages": (
        "run.warmup = '1500 h'\nshortages = { share = 0.4, every = '900 h', lasts = '400 h' }\n"
        + CONSTANT, "exponential", {"gpu repair.mean": 24, "shortages.share": 0.4,
                                    "shortages.every": 900, "shortages.lasts": 400}),
    "Weibull, lemons and bad weeks": (LEMONS + BAD_WEEKS + ageing("weibull", WEIBULL), "weibull",
                                      WEIBULL_TRUTH | LEMON_TRUTH | WEATHER_TRUTH),
}


def engine_faults(scenario, trajectory=0, nodes=NODES, hours=HOURS):
    """Rows of node, start, end or None, and mode."""
    if "run.warmup" not in scenario:
        scenario = "run.warmup = '0 h'\n" + scenario
    Path("truth.toml").write_text(f"cluster.nodes = {nodes}\njob.nodes = 1\nspares = {{}}\n"
                                  f"run.horizon = '{hours} h'\n{scenario}")
    trace = faultline("trace", "truth.toml", "--trajectory", trajectory, "--json").stdout
    rows, latest = [], {}
    for event in json.loads(trace)["events"]:
        if event["event"] == "fault":
            rows.append([event["unit"], event["time"], None, event["mode"]])
            latest[event["unit"]] = rows[-1]
        elif event["event"] == "repaired":
            latest[event["unit"]][2] = event["time"]
    return [row for row in rows if row[2] is None or row[2] > 0]


def write_log(rows, path="log.csv"):
    Path(path).write_text("node,start_hours,end_hours,category\n" + "".join(
        f"n{node},{start},{'' if end is None else end},{name}\n"
        for node, start, end, name in rows))
    return Path(path)


def fitted(scenario, trajectory=0, nodes=NODES, hours=HOURS):
    path = write_log(engine_faults(scenario, trajectory, nodes, hours))
    return fit_model(read_log(path, LogOptions(nodes, since="0", until=str(hours))))


def outcome(case, trajectory):
    """Whether the fit has the true structure, and whether each of its intervals has the truth."""
    scenario, family, truth = CASES[case]
    model = fitted(scenario, trajectory)
    table = findings.parameters(model)
    table.index = (table["mode"] + " " + table["parameter"]).str.strip()
    is_right = (model.modes[0].lifetime.family == family and table.index.isin(truth).sum()
                == len(truth) and all(
                    bool(found) == any(word in name for name in truth) for word, found in
                    [("lemons", model.hazards.lemons), ("bad_weeks", model.hazards.weather),
                     ("bursts", model.bursts.count), ("shortages", model.repairs.shortages)]))
    return is_right, {name: table.at[name, "low"] <= value <= table.at[name, "high"]
                      for name, value in truth.items() if is_right}


def coverage(case, logs):
    """The count of fits with the true structure, and of those that cover each parameter."""
    right = [covers for is_right, covers in (outcome(case, at) for at in range(logs)) if is_right]
    return len(right), {name: sum(covers[name] for covers in right) for name in CASES[case][2]}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for case in sys.argv[2:] or CASES:
            right, covered = coverage(case, int(sys.argv[1]))
            shares = (f"{name.split('.')[-1]} {count / max(right, 1):.0%}"
                      for name, count in covered.items())
            print(f"| {case} | {right / int(sys.argv[1]):.0%} | {', '.join(shares)} |", flush=True)
