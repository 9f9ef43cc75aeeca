import gzip
import json
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from faultline.fit import files, table
from faultline.fit.log import LogOptions, read_log
from faultline.fit.messages import LogError
from faultline.fit.restarts import fit_restarts
from faultline.fit.times import TimeOptions

ORIGIN = datetime(2025, 3, 1, 10, tzinfo=timezone.utc)
FAULTS = [("a", 0, 24.5, "GPU"), ("a", 340, 350, "Réseau"), ("b", 70, 70.25, "GPU"),
          ("c", 700, 800, "GPU")]
HEADER = "node,start,end,category\n"


def read(content, name="log.csv", nodes=9, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(Path(name), LogOptions(nodes, **options))


def faults(log):
    return [(log.node_names[node], round(start, 3), round(end, 3), name)
            for node, start, end, name, _ in log.outages.itertuples(index=False)]


def spelled(spelling="%Y-%m-%d %H:%M:%S", separator=",", zone=timezone.utc, header=HEADER):
    def at(hours):
        return (ORIGIN + timedelta(hours=hours)).astimezone(zone).strftime(spelling)
    return header.replace(",", separator) + "".join(
        separator.join([node, at(start), at(end), name]) + "\n"
        for node, start, end, name in reversed(FAULTS))


def numbered(show):
    return HEADER.replace(",", ";") + "".join(
        f"{node};{show(start)};{show(end)};{name}\n" for node, start, end, name in FAULTS)


EVENTS = [{"node_id": node, "event_time": hours / 24, "event_type": f"fault_{event}",
           "fault_type": {"Level": "Hardware", "Class": name}} for node, start, end, name in FAULTS
          for event, hours in (("end", end), ("start", start))]
PARIS = ZoneInfo("Europe/Paris")  # whose clocks go forward within the log
IN_DAYS = {"times": TimeOptions("d")}
FORMS = {
    "title and blanks": ("Faults, by node\n\n" + spelled().replace("\n", "\r\n,,,\r\n\r\n"), {}),
    "semicolons": (spelled("%d.%m.%Y %H:%M", ";").encode("cp1252"), {}),
    "tabs": (spelled("%m/%d/%Y %I:%M %p", "\t").encode("utf-16"), {}),
    "a terminal's": (spelled().replace("node", "\x1b[1mnode\x1b[0m").replace(" ", "\xa0")
                     + "\0\0", {}),
    "short years": (spelled("%d/%m/%y %H:%M"), {"times": TimeOptions(day_first=True)}),
    "month names": (spelled("%a %d %b %Y %H:%M:%S GMT").encode("utf-8-sig"), {}),
    "offsets": (spelled("%Y-%m-%dT%H:%M:%S%z", zone=PARIS), {}),
    "UTC+2": (spelled("%Y-%m-%d %H:%M UTC%z", zone=PARIS), {}),
    "local": (spelled(zone=PARIS), {"times": TimeOptions(zone=PARIS)}),
    "CEST": (spelled("%Y/%m/%d %H:%M %Z", zone=PARIS), {"times": TimeOptions(zone=PARIS)}),
    "Unix time": (numbered(lambda hours: 1.7e9 + 3600 * hours), {}),
    "decimal commas": (numbered(lambda hours: str(hours / 24).replace(".", ",")), IN_DAYS),
    "other names": (spelled(header="Box,Von,Bis,Art\n"),
                    {"columns": {"node": "box", "start": "Von", "end": "Bis", "category": "Art"}}),
    "events": (json.dumps(EVENTS, indent=1), IN_DAYS),
    "wrapped events": (json.dumps({"version": 1, "events": EVENTS}), IN_DAYS),
    "lines of events": ("\n".join(map(json.dumps, EVENTS * 2)), IN_DAYS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form):
    log = read(FORMS[form][0], **FORMS[form][1])
    assert faults(log) == FAULTS and log.span == pytest.approx(800)


def test_a_compressed_log_reads_alike():
    assert faults(read(gzip.compress(spelled().encode()), "log.csv.gz")) == FAULTS


def test_a_messy_log_is_cleaned_and_each_change_is_told():
    log = read("node,start (h),end (h),category\n"
               "a,10,20,GPU\na,10,20,GPU\nA ,15,30,NIC\n"  # a repeat, and an overlap
               "b,40,40,gpu\nb,50,45,GPU\n,1,2,GPU\n"
               "c,5,,NIC\nc,60,61,NIC\nd,70,,GPU\ne,0,100,stress test\n", ignore=["Stress*"])
    assert faults(log) == [("a", 10, 30, "GPU"), ("b", 40, 40, "GPU"), ("c", 5, 5, "NIC"),
                           ("c", 60, 61, "NIC"), ("d", 70, 100, "GPU")]
    assert log.outages["open"].tolist() == [False, False, True, False, True]
    for words, line in [("repeats", 3), ("joined", 4), ("no length", 5), ("before its start", 6),
                        ("no node", 7), ("failed again", 8), ("still in repair", 10),
                        ("ignored", 11)]:
        assert any(words in note and note.endswith(f"(line {line})") for note in log.notes), words


def test_a_missing_event_does_not_shift_later_pairs():
    events = [(1, "up"), (2, "down"), (3, "down"), (4, "up"), (10, "down"), (11, "up"), (12, "up"),
              (20, "down"), (22, "up")]
    log = read("host,time_h,event\n" + "".join(f"a,{at},{word}\n" for at, word in events))
    assert [fault[1:3] for fault in faults(log)] == [(1, 3), (9, 10), (19, 21)]
    assert any("dropped 2 rows with an end that has no start" in note for note in log.notes)


def test_slurm_events_are_joined_and_reasons_keep_their_bars():
    log = read("Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n"
               "c||2025-02-01T00:00:00|Unknown||Cluster Registered TRES|\n"
               'c|n1|2025-03-01T00:00:00|2025-03-01T02:00:00|DRAIN|"xid|79|root(0)\n'
               "c|n1|2025-03-01T02:00:00|2025-03-01T09:00:00|DOWN*|Not responding|slurm(1)\n"
               "c|n3|2025-03-01T03:00:00|2025-03-01T04:00:00|IDLE+POWERED_DOWN|Powered down|\n"
               "c|n2|2025-03-02T00:00:00|Unknown|DOWN|fan [root@2025-03-02T00:00:00]|root(0)\n",
               until="2025-03-03")
    assert faults(log) == [("n1", 0, 9, '"xid|79'), ("n2", 24, 48, "fan")]


def test_restarts_are_the_gaps_after_failed_runs():
    Path("sacct.txt").write_text(
        "JobID|JobName|State|Start|End\n"
        "7|train|NODE_FAIL|2025-03-01T00:00:00|2025-03-01T05:00:00\n"
        "7.batch|batch|FAILED|2025-03-01T00:00:00|2025-03-01T05:00:00\n"
        "8|other|COMPLETED|2025-03-01T05:01:00|2025-03-01T05:02:00\n"
        "7|train|FAILED|2025-03-01T05:10:00|2025-03-01T09:00:00\n"
        "9|train|TIMEOUT|2025-03-01T09:30:00|2025-03-02T09:30:00\n"
        "10|train|RUNNING|2025-03-03T00:00:00|Unknown\n")
    fitted, _ = fit_restarts(Path("sacct.txt"), TimeOptions())
    assert fitted.mean * 60 == pytest.approx((10 + 30) / 2, 1e-3)


def test_a_preempted_job_restarts():
    Path("sacct.txt").write_text(
        "JobID|JobName|State|Start|End\n"
        "35|pre|PREEMPTED|2025-03-01T04:11:42|2025-03-01T04:11:49\n"
        "35|pre|NODE_FAIL|2025-03-01T04:12:03|2025-03-01T04:12:22\n"
        "35|pre|COMPLETED|2025-03-01T04:12:36|2025-03-01T04:12:46\n")
    assert "2 restarts" in fit_restarts(Path("sacct.txt"), TimeOptions())[1][-1]


def test_rare_categories_are_pooled_by_effect():
    log = read(HEADER + "".join(f"a,{at},{at + 0.5},c{at // 2 if at < 60 else at}\n"
                                for at in range(63)), effects=[("c62", "hang")], **IN_DAYS)
    counts = log.faults["category"].value_counts()
    assert (len(counts), counts["other (crash)"], log.effects["other (hang)"]) == (32, 2, "hang")


YEAR = HEADER + "".join(f"a,2025-{month:02}-{day},2025-{month:02}-{day + 1},x\n"
                        for month in range(1, 13) for day in (10, 20))


@pytest.mark.parametrize("rows, message, period", [
    ("b,2025-06-01,2099-12-31,x", '"end": "2099-12-31".*--until', {"until": "2099-12-31"}),
    ("b,2015-06-01,2015-06-02,x", '"start": "2015-06-01".*--since', {"since": "2015-06-01"}),
    ("b,2015-06-01,,x\nc,2035-06-01,,x", '"start": "2015-06-01".*--since',
     {"since": "2015-06-01", "until": "2035-06-01"}),
])
def test_a_stray_time_is_refused_unless_the_period_is_given(rows, message, period):
    with pytest.raises(LogError, match=f"^log.csv, line 26, column {message}"):
        read(YEAR + rows)
    assert read(YEAR + rows, **period).span > 10 * 8766
    assert read(YEAR + rows, since="2025-01-01", until="2026-01-01").span == 8760


def test_a_host_list_is_a_fault_of_each_node():
    log = read(HEADER + '"n[08-10,7],m",0,1,x\nr[1-2]n[1-2],1,2,x\nN09,0.5,3,x\nn09,4,5,x\n',
               times=TimeOptions("h"))
    assert [name.lower() for name in log.node_names] == [
        "m", "n08", "n09", "n10", "n7", "r1n1", "r1n2", "r2n1", "r2n2"]
    assert len(log.faults) == 10 and ("n09", 0, 3, "x") in faults(log)
    assert log.outages.index.is_unique and "took 2 rows with a host list" in log.notes[0]
    log = read("host,time_h,event\nn[1-3],0,down\nn2,1,up\n\"n[1,3]\",2,up\n")
    assert [fault[:3] for fault in faults(log)] == [("n1", 0, 2), ("n2", 0, 1), ("n3", 0, 2)]


@pytest.mark.parametrize("host_list, names", [
    ("n[098-101]", "n098 n099 n100 n101"), ("n[8-10]", "n8 n9 n10"), ("n[8-010]", "n8 n9 n10"),
    ("n1[9-10]", "n19 n110"), ("n[08-100]", " ".join(f"n{at:02}" for at in range(8, 101)))])
def test_a_range_of_hosts_has_the_width_of_its_first_number(host_list, names):
    log = read(f"{HEADER}{host_list},0,1,x\n", times=TimeOptions("h"), nodes=99)
    assert log.node_names == sorted(names.split())


def test_host_lists_count_towards_the_limit_on_rows():
    with pytest.raises(LogError, match="line 2.*limit of 2,000,000 rows"):
        read(HEADER + "n[1-1000000],1,2,x\n" * 3, nodes=10 ** 6)


def test_free_text_is_pointed_out_and_can_be_grouped():
    text = HEADER + "".join(f"a,{at},{at + 0.5},xid=79 pid {at}\n" for at in range(6)) + "b,1,2,fan"
    assert any("7 categories" in note and "--group" in note for note in read(text, **IN_DAYS).notes)
    log = read(text, groups=[("XID=*", "GPU"), ("*", "rest")], effects=[("gpu", "hang")],
               ignore=["*pid 5"], **IN_DAYS)
    assert log.faults["category"].value_counts().to_dict() == {"GPU": 5, "rest": 1}
    assert log.effects["GPU"] == "hang" and not any("--group" in note for note in log.notes)


@pytest.mark.parametrize("rows, message", [
    ("n[1-999999999],1,2,x", 'line 2, column "node".*999,999,999 nodes, but --nodes is 9'),
    ("n[5-2],1,2,x", "line 2.*backwards"),
    ("n[1-,1,2,x", "line 2.*give each node a row"),
    ("a,01/02/2025,03/04/2025,x", 'line 2, column "start".*--day-first'),
    ("a,13/02/2025,02/14/2025,x", "--day-first"),
    ("a,Sat 01/02/2025,,x", "--day-first"),
    ("a,2025-13-02,,x", "is not a time"),
    ("a,2025-01-02,soon,x", 'line 2, column "end": "soon" is not a time'),
    ("a,Mar 3 10:00,,x", "lacks its year"),
    ("a,9999-12-31,,x", "placeholder"),
    ("a,2025-01-02,2502-01-03,x", "the year 2502"),
    ("a,25-01-03 10:00,,x", "--day-first, --month-first or --year-first"),
    ("a,2025-01-03 9.5,,x", "is not a time"),
    ("a,2025-01-03 09.75,,x", "is not a time"),
    ("a,2501030922,2501031044,x", "may be a date, as .*%y%m%d%H%M.*--time-format or --time-unit"),
    ("a,2025-01-02 10:00 IST,,x", "IST.*--timezone"),
    ("a,2025-01-02 10:00,2025-01-03 10:00+01:00,x", "with and without a zone.*--timezone"),
    ("a,1,2,x", "--time-unit"),
    ("\na,1,2,x,y", "line 3: 5 fields"),
    ('a,1,2,"x\nb,3,4,y\n', "line 2: a quote is not closed"),
    ("\n".join(f"n{n},2025-01-01,2025-01-02,x" for n in range(10)), "10 nodes, but --nodes is 9"),
    ("", "no row has"),
])
def test_what_is_unclear_is_refused_with_its_place_and_remedy(rows, message):
    with pytest.raises(LogError, match=f"^log.csv.*{message}"):
        read(HEADER + rows)


@pytest.mark.parametrize("content, message", [
    ("title\nbox,start,end\n", 'line 2: .*--column node=NAME.*The columns are "box"'),
    ("node,start,category\n", "--column end="),
    ('[{"node": "a",\n "start": }]', "line 2, column 11: not JSON"),
    ("node;start_h;end_h\na;1,234;2,345", "decimal comma"),
    (",When,Slot\n0,2025-01-11,10\n1,2025-01-20,11\n", 'line 1: .*are "", "When", "Slot"'),
    ("node,start,downtime\na,2025-01-02,90", '"90" has no unit; give --duration-unit'),
    ("node,start,downtime\na,2025-01-02,1:30", "hours and minutes, or minutes and seconds"),
    ("node,time,status\na,2025-01-02,down\na,2025-01-03,up\na,2025-01-04,odd", "odd.*--event"),
    ("node,start,wrapped,status\n" + "a,2025-01-02,2025-01-03,Closed\n" * 5, "--column end=NAME"),
    ("REASON   USER  TIMESTAMP   NODELIST\nNo fan   root  2025-01-02  n1", "sinfo.*sacctmgr show"),
    ("JobID|State|Start|End\n1|FAILED|2025-01-02|2025-01-03", "--sacct"),
    ("NodeName TimeStart  TimeEnd\n-------- ---------- ----------\ngpu-nod+ 2025-01-02 2025-01-03",
     "cut short.*sacctmgr show events -P"),
    (b"SQLite format 3\0\x10\0\x01\x01", "not text"),
    ("node rack start end\na 1736571123 1736578323", "line 1: .*rows have fewer fields"),
    ("node,time,event\na,2025-01-02,GPU failure", "no column gives a fault's end"),
    (b"PK\x03\x04", "save the log as CSV"),
])
def test_a_file_of_another_shape_is_refused(content, message):
    with pytest.raises(LogError, match=message):
        read(content)


@pytest.mark.parametrize("module, limit", [(table, "MOST_ROWS"), (files, "MOST_BYTES")])
def test_a_log_past_a_limit_is_refused_before_its_rows_are_read(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(LogError, match="limit"):
        read(HEADER + "a,b,c,d,e\n" * 4)


def test_a_remark_with_fewer_fields_than_the_header_is_skipped():
    assert faults(read(spelled() + "# exported on Monday\n")) == FAULTS


@pytest.mark.parametrize("text", ["2025-03-01 " + "9" * 40 + "m", "1" * 100_000 + "x"],
                         ids=["past decimal's precision", "endless"])
def test_an_absurd_time_is_refused(text):
    with pytest.raises(LogError, match="is not a time"):
        read(spelled() + f"a,{text},,GPU\n")


def test_long_runs_of_one_character_take_no_time():
    started = time.process_time()
    for reason in " " * 100_000 + "x", "[" + "@" * 100_000:
        read(f"NodeName|Start|End|State|Reason|{'(' * 90_000}\n"
             f"a|2025-03-01|2025-03-02|DOWN|x{reason}|\n")
    assert time.process_time() - started < 5


@pytest.mark.parametrize("spelling", ["2025-03-0{}", "{} Mar 2025"])
def test_an_end_that_is_only_a_date_lies_within_that_day(spelling):
    log = read(HEADER + "".join(f"{node},2025-03-02 18:00,{spelling.format(day)},GPU\n"
                                for node, day in zip("abc", (2, 3, 1))))
    same_day, next_day = log.faults["end"]
    assert 0 < same_day < 6 < next_day < 30
    assert "2 rows whose end is only a date" in log.notes[0]
    assert "1 row whose end is before its start" in log.notes[1]
