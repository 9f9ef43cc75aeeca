"""Backtests real fault logs, and derives the prior on drift from them.

    FAULTLINE_PROGRAM=build/bin/faultline python3 bench/forecasts.py logs.txt

Each line of the list has the arguments of faultline-fit for one log, with a path from the list's
folder, such as `lanl-03.csv.gz --nodes 128`. A log is scored under the prior that the others give.
"""

import argparse
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "analysis"))

from faultline.fit import options  # noqa: E402
from faultline.fit.backtest import BacktestOptions, backtest, interval_scores, months  # noqa: E402
from faultline.fit.drift import Drift, DriftPrior  # noqa: E402
from faultline.fit.estimates import Floats  # noqa: E402
from faultline.fit.log import FaultLog, read_log  # noqa: E402
from faultline.fit.log_options import log_options  # noqa: E402
from faultline.fit.model import fit_model  # noqa: E402

FEWEST_LOGS = 5  # to derive a prior from; fewer are scored under the shipped one
SUMMARIES = ["faults per 30 d", "nodes down, mean", "nodes down, peak", "goodput"]


def read_logs(listing: Path) -> dict[str, FaultLog]:
    lines = (shlex.split(line, comments=True) for line in listing.read_text().splitlines())
    return {given.log.name.split(".")[0]: read_log(listing.parent / given.log, log_options(given))
            for given in map(options.parse, filter(None, lines))}


def likeliest_prior(drifts: list[Drift]) -> DriftPrior:
    """Empirical Bayes: the median and spread of sigma under which the logs are most likely."""
    def prior(logs: Floats) -> DriftPrior:
        sigma, spread = np.exp(logs)
        return replace(DriftPrior(), sigma=sigma, sigma_spread=spread)

    return prior(optimize.minimize(lambda logs: -sum(each.score(prior(logs)) for each in drifts),
                                   np.log([0.3, 1]), method="Nelder-Mead").x)


def scores(table: pd.DataFrame, model: str, has_repairs: bool) -> dict[str, float]:
    monthly = months(table)
    return {"months": len(monthly), "held": monthly[f"{model} holds"].mean(),
            "score": interval_scores(monthly, model).mean(),
            **{name: float(table.at[name, f"{model} holds"])
               if has_repairs or "down" not in name else np.nan for name in SUMMARIES}}


def row(name: str, table: pd.DataFrame, found: dict[str, float]) -> str:
    def cell(measure: str) -> str:
        if np.isnan(found[measure]):
            return "no repairs"
        truth, low, high = (f"{100 * x:.1f}%" if measure == "goodput" else
                            f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in
                            table.loc[measure, ["truth", "fitted low", "fitted high"]])
        return f"{truth} in {low} to {high}" if found[measure] else f"**{truth}**, {low} to {high}"

    return (f"| {name} | {round(found['held'] * found['months'])} of {found['months']} | "
            f"{found['score']:.1f} | {' | '.join(map(cell, SUMMARIES))} |")


def total(title: str, found: list[dict[str, float]]) -> str:
    """Months and scores are averaged within a log, and then over the logs."""
    table = pd.DataFrame(found)
    counts = (f"{table[name].sum():.0f} of {table[name].count()}" for name in SUMMARIES)
    return (f"| {title} | {table['held'].mean():.0%} | {table['score'].mean():.1f} | "
            f"{' | '.join(counts)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("list", type=Path)
    parser.add_argument("shares", type=float, nargs="*", default=[0.5],
                        help="of each log to fit; by default 0.5")
    parser.add_argument("--no-plain", action="store_true", help="skip the plain model")
    given = parser.parse_args()
    models = ("fitted",) if given.no_plain else ("fitted", "plain")
    logs = read_logs(given.list)
    priors = dict.fromkeys(logs, DriftPrior())
    if len(logs) > FEWEST_LOGS:
        drifts = {name: drift for name, log in logs.items()
                  if (drift := fit_model(log).hazards.drift)}
        print("From all logs:", likeliest_prior(list(drifts.values())))
        priors = {name: likeliest_prior([each for other, each in drifts.items() if other != name])
                  for name in logs}
    for share in given.shares:
        print(f"\n| Log | Months held | Interval score | {' | '.join(SUMMARIES)} |")
        found: dict[str, list[dict[str, float]]] = {model: [] for model in models}
        for name, log in logs.items():
            start = time.perf_counter()
            table = backtest(log, BacktestOptions(share, drift_prior=priors[name], models=models))
            for model, rows in found.items():
                rows.append(scores(table, model, (log.faults["end"] > log.faults["start"]).any()))
            print(row(name, table, found["fitted"][-1]), f"{time.perf_counter() - start:.0f} s",
                  flush=True)
        for model, rows in found.items():
            print(total(f"{model}, from {share:g}", rows), flush=True)


if __name__ == "__main__":
    main()
