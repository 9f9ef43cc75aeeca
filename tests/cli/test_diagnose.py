import csv
import gzip
import json
import random
from pathlib import Path

import pytest
from program import faultline, strict_json

HEADER = "rank,node,communicator,sequence,start,end\n"
FAULTS = ["--fault", "non_communication_hang,rank=9,at=80s",
          "--fault", "slow_communication,connection=2-4,by=60%"]


def diagnose(*arguments):
    return strict_json(faultline("diagnose", *arguments, "--json").stdout)


def refusal(*arguments):
    return faultline("diagnose", *arguments, status=2).stderr


def generate(folder, *arguments):
    faultline("diagnose", "--generate", "-o", folder, "--layout", "2x2x4", "--ranks-per-node", 2,
              *FAULTS, *arguments)


def test_both_formats_give_the_injected_faults():
    generate("c")
    generate("j", "--format", "jsonl")
    found = diagnose("c")
    assert [(each["syndrome"], each["suspect"]) for each in found["findings"]] == [
        ("non_communication_hang", {"kind": "rank", "ranks": [9], "nodes": ["node-4"]}),
        ("slow_communication",
         {"kind": "connection", "ranks": [2, 4], "nodes": ["node-1", "node-2"]})]
    assert diagnose("j") == diagnose("c/collectives.csv", "j/transfers.jsonl") == found
    assert faultline("diagnose", "c").stdout.startswith(
        "Non-communication hang: rank 9 on node-4\n  rank 9 never entered collective")


def as_csv(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def in_milliseconds(rows):
    times = [name in ("start", "end", "observed", "duration") for name in rows[0]]
    return as_csv([[name + " (ms)" * time for name, time in zip(rows[0], times)]] + [
        [cell + "e3" * (time and cell != "") for cell, time in zip(row, times)]
        for row in rows[1:]])


SAVED_OTHERWISE = {
    "Windows": lambda rows: "\ufeff" + as_csv(rows, end="\r\n"),
    "old Mac": lambda rows: as_csv(rows, end="\r"),
    "tabs": lambda rows: as_csv(rows, "\t").rstrip("\n"),
    "decimal commas": lambda rows: "sep=;\n" + as_csv(rows, ";").replace(".", ","),
    "title and capitals": lambda rows: "Job 7\n\n" + as_csv([[n.upper() for n in rows[0]]])
    + as_csv(rows[1:], ", ", "\n,,,\n\n"),
    "quotes": lambda rows: as_csv([[f'"{c}"' for c in [*row[::-1], 'a,""b""\nc']] for row in rows]),
    "nulls": lambda rows: as_csv([[cell or "NaN" for cell in row] for row in rows]),
    "shuffled": lambda rows: as_csv(rows[:1] + random.Random(1).sample(rows[1:], len(rows) - 1)),
    "joined": lambda rows: as_csv(rows[:99] + rows[:1] + rows[99:]),
    "milliseconds": in_milliseconds,
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_file_saved_another_way_reads_alike(way):
    generate("t")
    clean = faultline("diagnose", "t").stdout
    for path in Path("t").iterdir():
        rows = list(csv.reader(path.read_text().splitlines()))
        path.write_bytes(SAVED_OTHERWISE[way](rows).encode())
    assert faultline("diagnose", "t").stdout == clean


@pytest.mark.parametrize("form, encoding", [("csv", "utf-16-le"), ("jsonl", "utf-16-be")])
def test_utf_16_with_a_byte_order_mark_reads_alike(form, encoding):
    generate("t", "--format", form)
    clean = faultline("diagnose", "t").stdout
    for path in Path("t").iterdir():
        path.write_bytes(("\ufeff" + path.read_text()).encode(encoding))
    assert faultline("diagnose", "t").stdout == clean


@pytest.mark.parametrize("form, name", [("csv", "size_bytes"), ("csv", "Message size"),
                                        ("jsonl", "nbytes")])
def test_the_size_of_a_transfer_may_have_another_name(form, name):
    generate("t", "--format", form)
    clean = diagnose("t")
    path = Path(f"t/transfers.{form}")
    path.write_text(path.read_text().replace("bytes", name))
    assert diagnose("t") == clean


@pytest.mark.parametrize("word", ["NaN", "Infinity", "-Infinity"])
def test_what_python_writes_for_no_value_reads(word):
    generate("t", "--format", "jsonl")
    clean = faultline("diagnose", "t").stdout
    assert "null" in Path("t/collectives.jsonl").read_text()
    for path in Path("t").iterdir():
        path.write_text(path.read_text().replace("null", word).replace("node-", word + "-"))
    assert faultline("diagnose", "t").stdout == clean.replace("node-", word + "-")


RECORD = '{"rank": 0, "communicator": "a", "sequence": 1, "start": 0, "end": 1}\n'


@pytest.mark.parametrize("content, message", [
    (HEADER + "0,n,a,1,0,1\n1,n,a,x,0,1\n", 'f:3: sequence: "x" is not a number; write'),
    (HEADER + "-1,n,a,1,0,1\n", 'f:2: rank: "-1" is not allowed; use a whole number'),
    (HEADER + "0,n,a,1,5,4\n", 'f:2: end: "4" is before the start'),
    (HEADER + "0,n,a,1,0,inf\n", 'f:2: end: "inf" is not a number'),
    (HEADER + "0,n,,1,0,1\n", "f:2: communicator: it has no value"),
    (HEADER + "0,n,a,1,0", "f:2: the row has 5 fields, and the header 6"),
    (HEADER + "0,n,a,1,0,5,1,5\n", "f:2: the row has 8 fields"),
    (HEADER + '0,"n,a,1,0,1\n1,n,a,1,0,1\n', "f:2: a quote is never closed"),
    (HEADER + "0,n,a,1,0,1\n0,m,a,2,2,3\n", 'f:3: node: "m" is not where this rank was'),
    (HEADER.replace("sequence", "sequense"), 'f:1: sequence: it is missing; rename "sequense"'),
    (HEADER.replace("node", "start_ms"), "f:1: start: it is given twice"),
    ("source,destination,duration\n0,1,-2\n", 'f:2: duration: "-2" is negative'),
    ("0,n,a,1,0,1\n", "f:1: no header names the columns"),
    (RECORD + RECORD[:30], "f:2: the JSON is broken at column"),
    (RECORD.replace("end", "end_time"), 'f:1: end: it is missing; rename "end_time"'),
    (RECORD + RECORD.replace("end", "stop"), 'f:2: end: it is missing; rename "stop"'),
    (RECORD.replace("end", "t1"), "f:1: end: no record of the file has it"),
    (RECORD.replace("end", "duration"), "f:1: end: no record of the file has it"),
    ('{"src": 0, "dst": 1, "elapsed": 2}', "f:1: duration: no record of the file has it"),
    ("src,dst,duration,sent_bytes,bytes_left\n", '"sent_bytes" or "bytes_left" could be it'),
    (RECORD.replace('"a"', "[1]"), "f:1: communicator: it is a list"),
    (f"[{RECORD.strip()}]", "f:1: this is a JSON array"),
    ("", "f: the file is empty"),
    (HEADER.encode("utf-16-le"), "f: the file is binary, or UTF-16 with no byte order mark; save"),
    (gzip.compress(HEADER.encode(), mtime=0), "f: the file is compressed"),
])
def test_malformed_telemetry_gets_file_line_and_remedy(content, message):
    Path("f").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert message in refusal("f")


def test_a_restart_is_not_taken_for_a_fault():
    Path("f").write_text(HEADER + "0,n,a,7,0,1\n1,n,a,7,0,1\n0,n,a,1,50,\n")
    found = diagnose("f")
    assert found["verdict"] == "not_enough_evidence" and "go back to 1" in found["notes"][0]


def test_names_cannot_drive_the_terminal():
    Path("f").write_bytes(HEADER.encode() + b"0,n,a,1,0,1\n1,\x1b[2J\xff,a,1,0,1\n0,n,a,2,2,\n")
    assert "rank 1 on \\u001b[2J\\xff\n" in faultline("diagnose", "f").stdout
    assert diagnose("f")["findings"][0]["suspect"]["nodes"] == ["\x1b[2J\ufffd"]


def test_outputs_are_replaced_only_by_force():
    generate("t")
    assert "--force" in refusal("--generate", "-o", "t")
    Path("d.json").write_text("mine")
    assert "--force" in refusal("t", "-o", "d.json")
    assert "--force" in refusal("--calibrate", "-o", "d.json")
    assert "also an input" in refusal("t/transfers.csv", "-o", "t/transfers.csv", "--force")
    assert "create its folder" in refusal("t", "-o", "absent/d.json")
    assert Path("d.json").read_text() == "mine"
    faultline("diagnose", "t", "-o", "d.json", "--force")
    assert json.loads(Path("d.json").read_text()) == diagnose("t")
    assert sorted(path.name for path in Path().iterdir()) == ["d.json", "t"]


@pytest.mark.parametrize("arguments, message", [
    ([], "no telemetry is named"),
    (["absent.csv"], "absent.csv: cannot be read: No such file"),
    (["f", "--jitter", "1%"], "--jitter: it has no use with telemetry files"),
    (["f", "--hang-after", "30"], "--hang-after: "),
    (["--generate"], "add -o FOLDER"),
    (["--generate", "-o", "t", "--fault", "slow_communication,connection=0-9"], "use 0-8 or 0-32"),
    (["--calibrate", "--layout", "8x0x2"], "write it as in 8x4x4"),
    (["--calibrate", "--layout", "8x1x1"], "fits on one node"),
])
def test_bad_usage_gets_a_remedy(arguments, message):
    assert message in refusal(*arguments)


def test_the_fragment_says_what_was_measured_and_how_to_make_it_again():
    tomllib = pytest.importorskip("tomllib")
    arguments = ["--calibrate", "--trials", 5, "--windows", 18, "--seed", 4]
    measured = diagnose(*arguments, "-o", "c4d.toml")
    text = Path("c4d.toml").read_text()
    assert "SYNTHETIC" in text
    assert faultline(*text.splitlines()[1].split()[4:]).stdout == text
    fragment = tomllib.loads(text)["diagnosis"]
    assert fragment["policy"] == "c4d" and measured["false_alarms"] == 0
    assert fragment["c4d"].pop("false_alarm_every") == f"{18 * 120 / 86400 / 3:.3g} d"
    assert fragment["c4d"].keys() == measured["syndromes"].keys()
    for name, score in measured["syndromes"].items():
        named = score["right"] + score["wrong"]
        assert fragment["c4d"][name] == {
            "detect": {"dist": "empirical",
                       "values": [f"{seconds:.0f} s" for seconds in score["detect_seconds"]]},
            "localise": round((named + 0.5) / 6, 6),
            "wrong_node": round((score["wrong"] + 0.5) / (named + 1), 6)}
