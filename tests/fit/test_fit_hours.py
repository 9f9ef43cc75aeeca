import math
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from repair_logs import CALENDARS, WEEKDAYS, engine, faults, log_of, next_open, repairs_of

from faultline.fit import toml
from faultline.fit.dates import TimeOptions
from faultline.fit.log import LogOptions, read_log
from faultline.fit.replay import replay_tables

NODES, HOURS, COUNT = 5000, 26 * 168, 1500


@pytest.mark.parametrize("calendar", list(CALENDARS)[:6])
def test_a_calendar_and_the_repair_time_under_it_are_found_and_make_no_shortage(calendar):
    repairs = repairs_of(log_of(faults(calendar, COUNT, NODES, HOURS), NODES, HOURS))
    assert "; ".join(repairs.tables()["repair",]["hours"]) == calendar
    assert repairs.shortages is None
    law = repairs.times["x"].law
    assert law.family == "exponential"
    assert abs(math.log(law.time.value / 12)) < 3.5 * law.time.log_error < 0.3


def test_no_hours_are_found_where_no_node_waits():
    for seed, count in enumerate([25, 40, 100, 600]):
        rows = faults("any hour", count, NODES, HOURS, seed=seed)
        for step in (1e-6, 1, 24):
            rounded = [(node, start // step * step, end // step * step, name)
                       for node, start, end, name in rows]
            assert repairs_of(log_of(rounded, NODES, HOURS)).week is None
    by_day = [(node, start, start + 0.2 + node % 7 / 20, name) for node, start, _, name in rows
              if next_open(start, WEEKDAYS, 9, 17) == start]
    assert repairs_of(log_of(by_day, NODES, HOURS)).week is None


def test_reboots_beside_repairs_in_office_hours_end_at_any_hour():
    rows = (faults("Mon-Fri 09:00-17:00", 300, NODES, HOURS, category="part")
            + faults("any hour", 900, NODES, HOURS, mean=0.3, seed=2, category="reboot"))
    repairs = repairs_of(log_of(rows, NODES, HOURS))
    assert repairs.week.written() == ["Mon-Fri 09:00-17:00"]
    assert repairs.keys("reboot")["any_hour"] and "any_hour" not in repairs.keys("part")


def test_hours_are_those_of_the_site_s_clock_across_summer_time():
    monday = datetime(2025, 1, 6)
    rows = faults("Mon-Fri 09:00-17:00", 600, NODES, HOURS)
    Path("log.csv").write_text("node,start,end\n" + "".join(
        f"n{node},{monday + timedelta(hours=start):%F %T},{monday + timedelta(hours=end):%F %T}\n"
        for node, start, end, _ in rows if start > 80 and start // 24 != 83))
    log = read_log(Path("log.csv"), LogOptions(
        NODES, times=TimeOptions(zone=ZoneInfo("Europe/Paris")), until="2025-07-04 17:30"))
    repairs = repairs_of(log)
    assert repairs.week.written() == ["Mon-Fri 09:00-17:00"]
    assert repairs.tables_of_today()["repair",] == {"time_zero": "Fri 17:30"}


def test_a_shortage_is_found_among_weekly_sweeps():
    rows = [(node, start, 12 * 168 + 34 if 1000 < start < 2000 and node % 4 == 0 else end, name)
            for node, start, end, name in faults("Tue 10:00", 600, NODES, HOURS)]
    found = repairs_of(log_of(rows, NODES, HOURS)).shortages
    assert found.count == 1 and found.lasts.low < 1050 < found.lasts.high


@pytest.mark.parametrize("calendar", ["Mon-Fri 09:00-17:00", "Tue 10:00", "work stops at night"])
def test_the_engine_has_as_many_nodes_out_at_the_peak_as_the_replay(calendar):
    log = log_of(faults(calendar, COUNT, NODES, HOURS, mean=4), NODES, HOURS)
    repairs = repairs_of(log)
    job = {("cluster",): {"nodes": NODES}, ("job",): {"nodes": 1},
           ("run",): {"horizon": "336 h", "warmup": "336 h"}}
    fitted = {("failure", "x"): {"unit": "node", "mtbf": f"{NODES * HOURS / len(log.faults)} h",
                                 **repairs.keys("x")}}
    peak, truth = (engine("run", toml.merged(job, *tables), "-n", 200, "--force")["peak_nodes_out"]
                   for tables in ([repairs.tables(), fitted], [replay_tables(log, 336)]))
    assert abs(peak["mean"] - truth["mean"]) < 3.5 * peak["sd"] / np.sqrt(HOURS / 336)
