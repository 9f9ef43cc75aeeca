"""The options of faultline-fit that say how a log is read."""

import argparse
import re
from datetime import tzinfo
from pathlib import Path
from typing import Callable
from zoneinfo import ZoneInfo

from faultline._text import YEAR
from faultline.fit.columns import USUAL_NAMES
from faultline.fit.event_words import KINDS
from faultline.fit.log import LogOptions
from faultline.fit.racks import RackOptions
from faultline.fit.times import HOURS_IN, TimeOptions

MOST_NODES = 20_000_000


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,9}", text) and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)
    return read


def _column(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals or role not in USUAL_NAMES:
        raise argparse.ArgumentTypeError(f"give ROLE=NAME, with one of {', '.join(USUAL_NAMES)}")
    return role, name


def _effect(text: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.+)=(crash|hang|drain|corrupt|slow:[1-9]\d{0,4}(\.\d+)?)", text, re.I)
    if not found:
        raise argparse.ArgumentTypeError("give CATEGORY=EFFECT, with crash, hang, drain, corrupt, "
                                         "or slow:1.3 for steps that take 30% longer")
    return found[1], found[2].lower()


def _group(text: str) -> tuple[str, str]:
    pattern, _, name = text.rpartition("=")
    if not (pattern and name.strip() and name.isprintable()):
        raise argparse.ArgumentTypeError("give PATTERN=NAME, such as '*xid*=GPU'")
    return pattern, name


def _event(text: str) -> tuple[str, str]:
    word, _, kind = text.rpartition("=")
    if not (word and kind in KINDS):
        raise argparse.ArgumentTypeError("give WORD=start, WORD=end or WORD=skip")
    return word, kind


def _window(text: str) -> float:
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(s|min|h|d)|0", text)):
        raise argparse.ArgumentTypeError("give 0, or a number and one of s, min, h and d")
    return float(found[1]) * HOURS_IN[found[2]] if found[1] else 0.0


def _age(text: str) -> float:
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([hdwy])", text)):
        raise argparse.ArgumentTypeError("give a number and one of h, d, w and y, such as 90d")
    return float(found[1]) * {"h": 1, "d": 24, "w": 168, "y": YEAR}[found[2]]


def _zone(text: str) -> tzinfo:
    try:
        return ZoneInfo(text)
    except (LookupError, ValueError, OSError) as error:
        raise argparse.ArgumentTypeError("give a name such as UTC or Europe/Paris") from error


def add_log_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the log").add_argument
    add("--column", metavar="ROLE=NAME", type=_column, action="append", default=[],
        help="the column of node, start, end, duration, event, category, state, rack or pod; "
             "repeatable")
    add("--event", metavar="WORD=KIND", type=_event, action="append", default=[],
        help="take this word of the event column as start, end or skip; repeatable")
    add("--repeats-within", metavar="TIME", type=_window,
        help="a node's faults this close are one; by default 10min, for rows with no end only")
    add("--time-unit", choices=HOURS_IN, help="the unit of times that are plain numbers")
    add("--duration-unit", choices=HOURS_IN, help="the unit of durations that are plain numbers")
    add("--time-format", metavar="FORMAT", help="as for strptime, such as %%y%%m%%d%%H%%M")
    add("--timezone", metavar="ZONE", type=_zone, help="the zone of times that give none")
    add("--day-first", action="store_const", const=True, help="01/02/2025 is in February")
    add("--month-first", action="store_const", const=False, dest="day_first",
        help="01/02/2025 is in January")
    add("--year-first", action="store_true", help="25/01/02 is in 2025")
    add("--since", metavar="TIME", help="when the log begins; by default its first time")
    add("--until", metavar="TIME", help="when it ends; by default with its last fault")
    add("--group", metavar="PATTERN=NAME", type=_group, action="append", default=[],
        help="make one category of all that match; * matches any text; repeatable")
    add("--ignore", metavar="CATEGORY", action="append", default=[],
        help="leave it out; * matches any text; repeatable")
    add("--effect", metavar="CATEGORY=EFFECT", type=_effect, action="append", default=[],
        help="what it does to a job, if not crash; repeatable")
    add("--age", type=_age, help="the nodes' age when the log began, if known, such as 0d")
    add("--sacct", metavar="FILE", type=Path, help="also fit recovery.restart, from sacct's output")
    add = parser.add_argument_group("racks, to fit faults of a whole rack or pod").add_argument
    add("--racks", metavar="FILE", type=Path, help="rows of node,rack[,pod], or topology.conf")
    add("--nodes-per-rack", metavar="N", type=whole_number(1, MOST_NODES),
        help="without a file or a column, nodes fill racks in the order of their names")
    add("--racks-per-pod", metavar="R", type=whole_number(1, MOST_NODES),
        help="racks fill pods in their order")


def log_options(parsed: argparse.Namespace) -> LogOptions:
    times = TimeOptions(parsed.time_unit, parsed.day_first, parsed.timezone, parsed.year_first,
                        parsed.time_format, parsed.duration_unit)
    return LogOptions(parsed.nodes, dict(parsed.column), times, parsed.since, parsed.until,
                      parsed.ignore, parsed.effect, parsed.group,
                      RackOptions(parsed.racks, parsed.nodes_per_rack, parsed.racks_per_pod),
                      dict(parsed.event), parsed.repeats_within)


def log_files(parsed: argparse.Namespace) -> list[Path]:
    """All files that are read, so that no output replaces one."""
    return [path for path in (parsed.log, parsed.sacct, parsed.racks) if path]
