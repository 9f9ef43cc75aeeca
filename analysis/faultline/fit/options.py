"""The command line of faultline-fit."""

import argparse
import re
from pathlib import Path
from typing import Sequence

from faultline import __version__
from faultline.fit.log_options import MOST_NODES, add_log_options, whole_number


def _share(text: str) -> float:
    if not (re.fullmatch(r"0?\.\d+", text) and float(text) > 0):
        raise argparse.ArgumentTypeError("give the share of the log to fit, such as 0.5")
    return float(text)


def parse(arguments: Sequence[str] | None,
          parser_class: type[argparse.ArgumentParser] = argparse.ArgumentParser
          ) -> argparse.Namespace:
    parser = parser_class(
        prog="faultline-fit", allow_abbrev=False, usage="%(prog)s LOG --nodes N [options]",
        description="Fit failure modes to a log of faults, for a scenario to include.")
    nodes = whole_number(1, MOST_NODES)
    parser.add_argument("log", metavar="LOG", type=Path,
                        help="CSV, JSON, or the output of sacctmgr show events -P")
    parser.add_argument("--nodes", metavar="N", type=nodes, required=True,
                        help="all nodes that the log covers, those that never failed included")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    add_log_options(parser)
    add = parser.add_argument_group("what is written").add_argument
    add("-o", "--output", metavar="FITTED.toml", type=Path, default=Path("fitted.toml"),
        help="the modes and their priors; FITTED.priors.toml and FITTED.html go beside it")
    add("--json", action="store_true", help="print the summary as JSON")
    add("--today", action="store_true", help="also write [today], as the log's end finds the fleet")
    add("--no-page", action="store_true", help="do not write the page")
    add("--force", action="store_true", help="replace files that exist")
    add("--scenario", action="store_true", help="write whole scenarios, with an example job")
    add("--cluster-nodes", metavar="M", type=nodes,
        help="size of the cluster to simulate, which sets the rate of bursts; by default N")
    add("--job-nodes", metavar="J", type=nodes, help="the example job's size; by default 95%%")
    add("--replay", metavar="REPLAY.toml", type=Path, help="also write modes that replay the log")
    add("--backtest", metavar="SHARE", type=_share, nargs="?", const=0.5,
        help="also fit this share of the log, by default 0.5, and forecast the rest")
    add("--draws", metavar="D", type=whole_number(20, 100_000), default=200,
        help="forecasts behind each band of the backtest; by default 200")
    options = parser.parse_args(arguments)
    options.cluster_nodes = options.cluster_nodes or options.nodes
    most = min(options.nodes, options.cluster_nodes) if options.backtest else options.cluster_nodes
    if (options.job_nodes or 0) > most:
        parser.error(f"--job-nodes: give at most the cluster's {most}")
    if options.output.name in ("", ".."):
        parser.error("-o: name a file, such as fitted.toml")
    return options
