"""One set of faults, written as each source would write it, reads the same."""

import json
import random
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from faultline.fit.log import LogOptions, read_log
from faultline.fit.times import TimeOptions

MINUTE = timedelta(minutes=1)
ISO = "%Y-%m-%dT%H:%M:%SZ"
NO_END = {"columns": {"end": ""}}


def drawn(seed, year=2025):
    """Faults that never overlap on a node, to the minute."""
    chance, start, back, faults = random.Random(seed), datetime(year, 11, 20), {}, []
    while len(faults) < 40:
        start += MINUTE * chance.randrange(30, 6000)
        node = f"gpu-{chance.randrange(12):03}"
        if start > back.get(node, start - MINUTE):
            faults.append((node, start, start + MINUTE * chance.randrange(20, 3000)))
            back[node] = faults[-1][2] + 30 * MINUTE
    return faults


def read(text, nodes=48, **options):
    Path("log").write_text(text)
    return read_log(Path("log"), LogOptions(nodes, **options))


def found(log):
    def at(hours):
        return log.began.replace(tzinfo=None) + MINUTE * round(60 * hours)
    return sorted((log.node_names[row.node], at(row.start), None if row.open else at(row.end))
                  for row in log.repairs.itertuples())


def lines(header, row):
    return lambda faults: header + "\n" + "".join(row(*fault) + "\n" for fault in faults)


def spelled(spelling):
    return lines("node;start;end", lambda n, s, e: f"{n};{s:{spelling}};{e:{spelling}}")


def lasting(name, show):
    return lines(f"host,start,{name}", lambda n, s, e: f"{n},{s},{show((e - s) // MINUTE)}")


def unix(moment):
    return int(moment.replace(tzinfo=timezone.utc).timestamp())


def events(header, down, up, *between):
    def rows(node, start, end):
        said = [(start, down), *((start + (at + 1) * MINUTE, word) for at, word in
                                 enumerate(between)), (end, up)]
        return "\n".join(f"{time},{node},{word}" for time, word in said)
    return lines(header, rows)


def alert(node, start, end, status="resolved"):
    return {"status": status, "startsAt": f"{start:{ISO}}",
            "endsAt": f"{end:{ISO}}" if end else "0001-01-01T00:00:00Z",
            "labels": {"alertname": "GpuLost", "instance": f"{node}:9400"}}


def alerts(node, start, end):
    return [alert(node, start, None, "firing"), alert(node, start, start + 4 * MINUTE, "firing"),
            alert(node, start, end)]


def kubernetes(about, time):
    def event(kind, name, moment, reason):
        return {"kind": "Event", about: {"kind": kind, "name": name}, "eventTime": None,
                time: f"{moment:%FT%T}.000000Z", "reason": reason, "type": "Normal",
                "metadata": {"name": "e"}, "source": {"component": "kubelet", "host": "other"}}
    return lambda faults: json.dumps({"kind": "List", "items": [
        event(*each) for n, s, e in faults for each in (
            ("Node", n, s, "NodeNotReady"), ("Pod", "trainer-0", s, "NodeNotReady"),
            ("Node", n, e - MINUTE, "Starting"), ("Node", n, e - MINUTE, "Rebooted"),
            ("Node", n, e, "NodeReady"))]})


def prometheus(faults):
    series = [{"metric": {"alertname": "Down", "alertstate": state, "node": node}, "values": [
        [time, "1"] for n, s, e in faults if n == node
        for time in (range(unix(s), unix(e), 60) if state == "firing" else [unix(s) - 60])]}
        for node in {n for n, _, _ in faults} for state in ("firing", "pending")]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": series}})


JIRA = "%d/%b/%y %I:%M %p"
SOURCES = {
    **{spelling: spelled(spelling) for spelling in (
        "%F %T +0000 UTC", "%d/%b/%Y:%T +0000", "%d.%m.%Y %H.%M", "%F %H.%M", "%F-%H.%M.%S.%f",
        "%y%m%d%H%M", "%d%m%y%H%M", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%F_%H-%M-%S",
        "%a %b %e %T UTC %Y", "%B %d, %Y, %I:%M %p", "%m/%d/%y %H:%M", "%FT%T.000000000Z",
        "%a %b %d %Y %T GMT+0000 (Coordinated Universal Time)", "%F %T,000", "%d/%m/%Y %Hh%M",
        "%b %d, %Y @ %T.000", "%Y%m%d %H%M", "%y%m%d%H%M.0", "%d-%b-%Y %I.%M.%S %p")},
    "nanoseconds": lines("node,start,end", lambda n, s, e: f"{n},{unix(s)}{0:09},{unix(e)}{0:09}"),
    "minutes": lasting("DowntimeMinutes", str),
    "hours": lasting("duration (h)", lambda minutes: minutes / 60),
    "words": lasting("ttr", lambda minutes: f"{minutes // 60} hrs {minutes % 60}m"),
    "Slurm's days": lasting("Duration", lambda m: f"{m // 1440}-{m // 60 % 24}:{m % 60:02}:00"),
    "long clock": lasting("repair_time", lambda m: f"{m // 60}:{m % 60:02}:00"),
    "ISO durations": lasting("outage", lambda m: f"PT{m // 60}H{m % 60}M"),
    "day and clock": lines("Server,Start Date,Start Time,End Date,End Time",
                           lambda n, s, e: f"{n},{s:%F,%R},{e:%F,%R}"),
    "remark as header": lines("# node seen start end closed", lambda n, s, e: (
        f"{n} {unix(s) - 600} {unix(s)} {unix(e)} {unix(e) + 86400}")),
    "spaces over tabs": lines("# id node_name start_time end_time",
                              lambda n, s, e: f"   7\t{n}\t  {unix(s)}\t  {unix(e)}"),
    "numbered rows": lines("#,node,start,end", lambda n, s, e: f"#7,{n},{s},{e}"),
    "remark above": lines("# node, start and end\n# node start end\nid,node,start,end",
                          lambda n, s, e: f"7,{n},{s},{e}\n# 7,x,y,z"),
    "aligned": lines(f"{'NODE':10}{'START':22}END", lambda n, s, e: f"{n:10}{s!s:22}{e}"),
    "Markdown": lines("| node | start | end |\n|:--|---|---|",
                      lambda n, s, e: f"| {n} | {s} | {e} |"),
    "psql": lines(" node | start | end\n------+-------+----", lambda n, s, e: f" {n} | {s} | {e}"),
    "spells": lines("node,state,start,end", lambda n, s, e: (
        f"{n},down,{s},{e}\n{n},up,{e},{e + 30 * MINUTE}")),
    "sacctmgr": lines("Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User", lambda n, s, e: (
        f"c|{n}|{s:%FT%T}|{e:%FT%T}|DOWN~|ResumeTimeout reached|slurm(1)\n"
        f"c|{n}|{e:%FT%T}|{e + 9 * MINUTE:%FT%T}|IDLE~|Powered down|\n"
        f"c|new|{s:%FT%T}|Unknown|FUTR|Future|\nc||{s:%FT%T}|{e:%FT%T}||Cluster Registered TRES|")),
    "sacctmgr's table": lines(
        f"NodeName {'TimeStart':>19} {'TimeEnd':>19}  State     Reason\n"
        + " ".join("-" * width for width in (8, 19, 19, 6, 10)),
        lambda n, s, e: f"{n:8} {s:%FT%T} {e:%FT%T}  DRAIN  fan is o+"),
    "Jira": lines(
        "Summary,Issue key,Status,Resolution,Created,Updated,Resolved,Labels,Labels,"
        "Custom field (Hostname),Custom field (Start date),Component/s", lambda n, s, e: (
            f'"Down,\nagain",A-1,Done,Fixed,{s:{JIRA}},{s:{JIRA}},{e:{JIRA}},a,b,{n},,GPU\n'
            f"Same,A-2,Done,Duplicate,{s - MINUTE:{JIRA}},{s:{JIRA}},{s:{JIRA}},,,{n},,GPU")),
    "Jira's JSON": lambda faults: json.dumps({"total": 40, "issues": [{"key": "A-1", "fields": {
        "created": f"{s:%FT%T}.000+0000", "resolutiondate": f"{e:%FT%T}.000+0000", "host": n,
        "status": {"name": "Done", "statusCategory": {"name": "Done"}},
        "components": [{"name": "GPU"}]}} for n, s, e in faults]}),
    "ServiceNow": lines("number,cmdb_ci,state,opened_at,resolved_at,closed_at,category",
                        lambda n, s, e: f"INC1,{n},Closed,{s},{e},{e + 9999 * MINUTE},Hardware\n"
                                        f"INC1,{n},In Progress,{s},,,Hardware\n"
                                        f"INC2,spare,Canceled,{s},,,Hardware"),
    "pending": events("time,node,status", "down", "up", "pending", "acknowledged", "repair"),
    "fail and repair": events("time,node,event", "fail", "repair"),
    "reminders": events("time,node,state", "FIRING", "RESOLVED", "FIRING", "FIRING"),
    "tickets' history": events("time,node,status", "Open", "Closed", "In Progress", "Waiting"),
    "resolved, then closed": lines("time,node,status", lambda n, s, e: (
        f"{s},{n},Open\n{e},{n},Resolved\n{e + 9 * MINUTE},{n},Closed")),
    "Grafana": events("time,node,newState", "Alerting", "Normal", "NoData"),
    "reasons": events("time,node,reason",
                      "NodeNotReady", "NodeReady", "RegisteredNode"),
    "ends of another category": events("time,node,event,reason", "drain,Xid", "resume,by admin"),
    "alerts": lambda faults: "\n".join(json.dumps(each) for f in faults for each in alerts(*f)),
    "labels that differ": lambda faults: json.dumps([
        {"labels": {"Hostname" if s.minute % 2 else "node": n}, "start": str(s),
         "resolved_at" if e.minute % 2 else "closed_at": str(e)} for n, s, e in faults]),
    "webhooks": lambda faults: "\n".join(json.dumps({"status": "firing", "alerts": alerts(*fault)})
                                         for fault in faults),
    "Kubernetes": kubernetes("involvedObject", "firstTimestamp"),
    "events.k8s.io": kubernetes("regarding", "eventTime"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("seed, year", [(1, 2025), (2, 2031)])
def test_every_source_reads_alike(source, seed, year):
    faults = drawn(seed, year)
    log = read(SOURCES[source](faults))
    assert found(log) == sorted(faults) and log.job_faults.empty


def test_a_range_query_of_alerts_has_its_last_still_firing():
    faults = drawn(3)
    last = max(end for _, _, end in faults)
    assert found(read(prometheus(faults))) == sorted(
        (node, start, None if end == last else end) for node, start, end in faults)


def test_two_digit_years_cross_the_century():
    faults = drawn(4, 1999)
    for spelling, times in (("%d/%m/%y %R", TimeOptions(day_first=True)),
                            ("%y-%m-%d %R", TimeOptions(year_first=True)),
                            ("%j of %y, %R", TimeOptions(format="%j of %y, %H:%M"))):
        assert found(read(spelled(spelling)(faults), times=times)) == sorted(faults)


def test_a_zone_s_name_tells_the_two_last_hours_of_summer_apart():
    log = read("node,start,end\na,2025-10-26 02:30 CEST,2025-10-26 02:30 CET",
               times=TimeOptions(zone=ZoneInfo("Europe/Paris")))
    assert log.span == pytest.approx(1) and f"{log.began:%R%z}" == "02:30+0200"


@pytest.mark.parametrize("write, options", [
    (lines("time,host,category", lambda n, s, e: "\n".join(
        f"{s + timedelta(seconds=17 * at)},{n},Xid {48 + at % 2}" for at in range(70))), NO_END),
    (lines("time,host", lambda n, s, e: "\n".join(
        f"{s + 15 * at * MINUTE},{n}" for at in range(min(4, (e - s) // (15 * MINUTE))))), NO_END),
    (lines("-- Boot 1 --", lambda n, s, e: "\n".join(
        f"{s + at * MINUTE:%FT%T%z} {n} kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, name=x"
        for at in range(3))), {}),
    (lines("", lambda n, s, e: f"{n}: [{s:%c}] NVRM: Xid (PCI:0000:3b:00): 79, GPU fell"), {}),
], ids=["a storm", "a check every quarter", "journalctl", "dmesg"])
def test_a_fault_that_is_logged_many_times_is_one(write, options):
    faults = drawn(5)
    assert found(read(write(faults), **options)) == sorted((n, s, s) for n, s, _ in faults)


def test_a_node_that_returned_and_failed_again_has_two_faults():
    text = "node,start_min,end_min\na,0,5\na,6,7\nb,50,50\nb,58,58\nb,90,90\n"
    assert [len(read(text, repeats_within=window).faults) for window in (None, 0, 1)] == [4, 5, 2]


def test_a_start_after_a_long_silence_is_a_new_fault():
    log = read("node,time_h,event\na,0,down\na,2,up\na,10,down\na,500,down\na,501,down\na,503,up")
    assert log.faults[["start", "end", "open"]].values.tolist() == [
        [0, 2, False], [10, 10, True], [500, 503, False]]


def test_the_user_says_what_a_word_means():
    text = "node,time_h,ok\na,0,0\na,2,1\na,5,0\na,6,1\n"
    log = read(text, columns={"event": "ok"}, events={"0": "start", "1": "end"})
    assert log.faults["end"].tolist() == [2, 6]


def test_a_ticket_closed_at_no_stated_time_is_not_in_repair():
    log = read("node,start_h,closed_at,status\na,0,,Closed\nb,1,,Open\nc,2,4,Closed\n")
    assert log.faults[["end", "open"]].values.tolist() == [[0, True], [4, True], [4, False]]


@pytest.mark.parametrize("nodes", ['"n1, n2,n3"', "n1; n2; n3", "n1 n2 n3", '"n[1-2, 3]"',
                                   "n1/n2/n3", '"n1, n2 and n3"'])
def test_a_list_of_nodes_may_be_typed_loosely(nodes):
    log = read(f"node,start_h,end_h\n{nodes},0,1\nn1.example.org,2,3\nrack1 slot2,2,3")
    assert log.node_names == ["n1", "n2", "n3", "rack1 slot2"] and len(log.faults) == 5


def test_a_fault_with_no_node_is_the_job_s():
    text = "node,start_h,end_h,category\na,0,1,GPU\n,2,3,NCCL\nN/A,5,,bug\n,Total,,\nb,7,8,GPU\n"
    log = read(text, effects=[("nccl", "hang")])
    assert log.job_faults.values.tolist() == [[2, 3, "NCCL"], [5, 5, "bug"]]
    assert log.node_names == ["a", "b"] and log.effects["NCCL"] == "hang"
    assert log.between(4, 8).job_faults["start"].tolist() == [1]
    log = read(text, columns={"node": ""})
    assert log.faults.empty and len(log.job_faults) == 4 and log.resolution == 1


def test_the_period_is_that_in_which_faults_were_opened():
    text = "node,start_h,end_h\n" + "".join(f"n{at},{at},{2 * at}\n" for at in range(41))
    log = read(text)
    assert log.span == 40 and log.faults["open"].sum() == 20 and log.faults["end"].max() == 40
    assert sorted(log.repairs["end"] - log.repairs["start"]) == list(range(41))
    assert not log.repairs["open"].any() and log.between(0, 30).repairs["end"].max() == 30
    assert read(text, until="80").span == 80


@pytest.mark.parametrize("loses_ends", [True, False])
def test_a_ticket_left_open_is_a_long_repair_only_if_the_log_loses_no_ends(loses_ends):
    rows = [f"n{at % 30},{20 * at},{20 * at + 5 + at % 3}" for at in range(100)]
    rows += ["forgotten,7,", "fresh,1984,"] + ["n3,9,"] * loses_ends
    log = read("node,start_h,end_h\n" + "\n".join(rows))
    out = log.outages[log.outages["open"] & (log.outages["end"] == log.span)]
    assert sorted(log.node_names[node] for node in out["node"]) == (
        ["fresh"] if loses_ends else ["forgotten", "fresh"])


def test_a_storm_of_messages_is_one_fault():
    chance, rows = random.Random(5), []
    for fault in range(60):
        time = 31.0 * fault
        for _ in range(6):
            time += chance.expovariate(5)
            rows.append(f"n{fault % 20},{time}")
    log = read("node,start_h\n" + "\n".join(rows), **NO_END)
    assert 60 <= len(log.faults) <= 62
