"""Logs with a known calendar of returns or known racks, which no code of the product makes."""

import json
from pathlib import Path

import numpy as np
from program import faultline

from faultline.fit import toml
from faultline.fit.burst_modes import fit_bursts
from faultline.fit.log import LogOptions, read_log
from faultline.fit.repairs import fit_repairs
from faultline.fit.spreading import spread_out

WEEKDAYS = range(5)


def log_of(rows, nodes, hours, **options):
    """From rows of node, start, end or None, and category."""
    Path("log.csv").write_text("node,start_hours,end_hours,category\n" + "".join(
        f"n{node},{start:.10g},{'' if end is None or end > hours else f'{end:.10g}'},{name}\n"
        for node, start, end, name in rows))
    return read_log(Path("log.csv"), LogOptions(nodes, since="0", until=str(hours), **options))


def bursts_of(log):
    return fit_bursts(log, spread_out(log), False)


def repairs_of(log):
    return fit_repairs(log, spread_out(log), bursts_of(log), False)


def next_open(times, days, opens, closes):
    openings = np.array([24 * day + opens for day in range(2000) if day % 7 in days])
    return np.maximum(times, openings[np.searchsorted(openings + closes - opens, times)])


def worked_off(starts, work, days, opens, closes):
    """When the work is done, if it goes on only in office hours."""
    openings = np.array([24 * day + opens for day in range(2000) if day % 7 in days])
    length = closes - opens
    done = work + np.interp(starts, np.c_[openings, openings + length].ravel(),
                            np.repeat(np.arange(len(openings) + 1) * length, 2)[1:-1])
    return openings[(done // length).astype(int)] + done % length


# When a node is back, from its start and its time in repair.
CALENDARS = {
    "Mon-Fri 09:00-17:00": lambda start, work: next_open(start + work, WEEKDAYS, 9, 17),
    "Mon-Fri 22:00-06:00": lambda start, work: next_open(start + work, WEEKDAYS, 22, 30),
    "Mon-Fri": lambda start, work: next_open(start + work, WEEKDAYS, 0, 24),
    "09:00": lambda start, work: next_open(start + work, range(7), 9, 9),
    "Tue 10:00": lambda start, work: next_open(start + work, [1], 10, 10),
    "Mon 09:00; Thu 15:00": lambda start, work: np.minimum(next_open(start + work, [0], 9, 9),
                                                           next_open(start + work, [3], 15, 15)),
    "work stops at night": lambda start, work: worked_off(start, work / 3, WEEKDAYS, 9, 17),
    "any hour": lambda start, work: start + work,
}


def faults(calendar, count, nodes, hours, mean=12.0, seed=1, category="x"):
    """Independent, with exponential times in repair."""
    random = np.random.default_rng(seed)
    starts = random.uniform(0, hours, count)
    ends = CALENDARS[calendar](starts, random.exponential(mean, count))
    return [(*row, category) for row in zip(random.integers(nodes, size=count), starts, ends)]


def engine(command, tables, *options):
    Path("made.toml").write_text(toml.text([], tables))
    return json.loads(faultline(command, "made.toml", "--json", *options).stdout)
