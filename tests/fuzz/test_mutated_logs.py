import json
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from mutations import dice, mutated_text

from faultline.fit.log import LogOptions, read_log
from faultline.fit.messages import LogError
from faultline.fit.times import TimeOptions

FAULTS = [(f"n{number % 4}", 37 * number, 37 * number + 5.5, "GPU" if number % 3 else "Link")
          for number in range(7)]


def at(hours, spelling="%Y-%m-%d %H:%M:%S"):
    return (datetime(2025, 3, 20) + timedelta(hours=hours)).strftime(spelling)


def rows(header, separator, show):
    return header + "\n" + "".join(separator.join([node, show(start), show(end), name]) + "\n"
                                   for node, start, end, name in FAULTS)


LOGS = {
    "dates": rows("Faults\nnode,start,end,category", ",", at),
    "spelled": rows("host;begin;resolved;cause", ";", lambda h: at(h, "%d.%m.%Y %I:%M %p UTC+02")),
    "numbers": rows("node\tstart (h)\tend (h)\tmode", "\t", str),
    "slurm": "NodeName|TimeStart|TimeEnd|State|Reason\n" + "".join(
        f"{node}[01-02,07]|{at(start, '%FT%T')}|{at(end, '%FT%T')}|DOWN|{name} [root@2025]\n"
        for node, start, end, name in FAULTS),
    "events": json.dumps({"events": [
        {"node_id": node, "event_time": 1.7e9 + 3600 * hours, "event_type": event,
         "fault": {"class": name}}
        for node, start, end, name in FAULTS for event, hours in (("down", start), ("up", end))]}),
}


def read(text, zone=None):
    Path("log").write_text(text)
    return read_log(Path("log"), LogOptions(20, times=TimeOptions(zone=zone)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", LOGS)
def test_a_mutated_log_is_read_or_refused(form):
    accepted = []
    for number, die in dice(30):
        try:
            log = read(mutated_text(LOGS[form], die), die.choice([None, ZoneInfo("Europe/Paris")]))
            assert 0 < log.resolution <= 24 and len(log.faults) > 0
            assert (log.outages["start"] <= log.outages["end"]).all()
            "".join([*log.node_names, *log.effects]).encode()
            accepted.append(number)
        except LogError:
            pass
        except Exception as error:
            raise AssertionError(f"mutation {number}") from error
    assert accepted
