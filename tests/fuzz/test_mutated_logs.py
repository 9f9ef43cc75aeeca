import json
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from mutations import dice, mutated_text

from faultline.fit.log import LogOptions, read_log
from faultline.fit.messages import LogError
from faultline.fit.racks import RackOptions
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
    "compact": rows("# node start end cause", " ", lambda h: at(h, "%y%m%d%H%M")),
    "durations": "host,date,time,downtime,rack\n" + "".join(
        f"{node},{at(start, '%d.%m.%Y,%H.%M')},5h 30m,r{start % 2}\n"
        for node, start, _, _ in FAULTS),
    "table": f"NodeName {'TimeStart':19} TimeEnd\n{'-' * 8} {'-' * 19} {'-' * 19}\n" + "".join(
        f"{node:8} {at(start)} {at(end)}\n" for node, start, end, _ in FAULTS),
    "alerts": "\n".join(json.dumps({"alerts": [
        {"status": "resolved", "labels": {"node": node, "alertname": name},
         "startsAt": at(start, "%FT%TZ"), "endsAt": at(end, "%FT%TZ")}]})
        for node, start, end, name in FAULTS),
    "Kubernetes": json.dumps({"items": [
        {"involvedObject": {"kind": "Node", "name": node}, "count": 1, "reason": reason,
         "firstTimestamp": at(hours, "%FT%TZ")} for node, start, end, _ in FAULTS
        for reason, hours in (("NodeNotReady", start), ("NodeReady", end))]}),
    "Prometheus": json.dumps({"data": {"result": [
        {"metric": {"alertname": name, "node": node},
         "values": [[1.7e9 + 3600 * start + 60 * step, "1"] for step in range(3)]}
        for node, start, _, name in FAULTS]}}),
    "kernel": "".join(f"{at(start, '%FT%T')} {node} kernel: NVRM: Xid (PCI:0:1): 79, fell\n" * 2
                      for node, start, _, _ in FAULTS),
}


def read(text, zone=None):
    Path("log").write_text(text)
    return read_log(Path("log"), LogOptions(20, times=TimeOptions(zone=zone)))


def check_read_or_refused(attempt):
    accepted = []
    for number, die in dice(30):
        try:
            attempt(die)
            accepted.append(number)
        except LogError:
            pass
        except Exception as error:
            raise AssertionError(f"mutation {number}") from error
    assert accepted


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", LOGS)
def test_a_mutated_log_is_read_or_refused(form):
    def attempt(die):
        log = read(mutated_text(LOGS[form], die), die.choice([None, ZoneInfo("Europe/Paris")]))
        assert 0 < log.resolution <= 24 and len(log.faults) + len(log.job_faults) > 0
        assert (log.outages["start"] <= log.outages["end"]).all()
        "".join([*log.node_names, *log.effects]).encode()

    check_read_or_refused(attempt)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("racks", [
    "node,rack,pod\nn[0-1],a,p\nn2,b,q\nn3,b,q\n",
    "SwitchName=a Nodes=n[0-1]\nSwitchName=b Nodes=n2,n3\nSwitchName=c Switches=a,b\n", ""])
def test_a_mutated_map_of_racks_is_read_or_refused(racks):
    def attempt(die):
        Path("log").write_text(LOGS["dates"] if racks else mutated_text(LOGS["slurm"], die))
        Path("racks").write_text(mutated_text(racks, die) if racks else "")
        log = read_log(Path("log"), LogOptions(
            400, racks=RackOptions(Path("racks")) if racks else RackOptions(None, 4, 2)))
        assert len(log.racks.rack) == len(log.node_names) and log.racks.rack.min() >= 0

    check_read_or_refused(attempt)
