"""From a diagnosis to the hosts to drain."""

import json
import os
import pickle
import subprocess
from pathlib import Path

import pytest
from program import FAULTLINE, faultline, strict_json
from recorded_job import Job

HOSTS = ["gpu08", "gpu09", "gpu10", "gpu17"]
BY_RANK = [host for host in HOSTS for _ in range(4)]


def hang(*ranks, folder="dumps", **options):
    job = Job(tensor=4, data=4, stages=1)
    for rank in ranks:
        job.freeze(rank, 12)
    return job.run().write(folder, **options)


def drain(*arguments, hosts=None, **options):
    if hosts is not None:
        Path("hosts").write_bytes(hosts.encode())
    return faultline("diagnose", "dumps", "--drain", *["--hosts", "hosts"] * (hosts is not None),
                     *arguments, **options)


def lines(words):
    return "".join(f"{word}\n" for word in words)


@pytest.mark.parametrize("hosts", [
    lines(HOSTS), lines(BY_RANK), "gpu[08-10,17]", " ".join(HOSTS), ",".join(HOSTS),
    "\ufeff# job 7\r\n\r\n" + "\r\n".join(HOSTS), "Host\n" + lines(HOSTS),
    lines(f"{host} slots=4 max_slots=8" for host in HOSTS), lines(f"{host}:4" for host in HOSTS),
    lines(reversed([f"{rank:2}: {host}" for rank, host in enumerate(BY_RANK)])),
    "rank;host\n" + lines(f'{rank};"{host}"' for rank, host in enumerate(BY_RANK)),
    "host,rank\n" + lines(f"{host},{rank}" for rank, host in enumerate(BY_RANK))])
def test_each_form_of_host_file_names_the_same_hosts(hosts):
    hang(5, 10)
    assert drain(hosts=hosts).stdout == "gpu[09-10]\n"


def test_text_and_json_end_with_the_same_advice():
    hang(1, 14)
    assert drain("-o", "d.json", hosts=lines(HOSTS)).stdout == "gpu[08,17]\n"
    found = strict_json(Path("d.json").read_text())
    assert found["drain"] == ["gpu08", "gpu17"]
    assert found["advice"] == "Drain gpu08 and gpu17, and restart without them."
    text = faultline("diagnose", "dumps", "--hosts", "hosts").stdout
    assert text.splitlines()[-1] == found["advice"]


@pytest.mark.parametrize("names, listed", [
    ("n9 n10", "n[9-10]"), ("n09 n9", "n[9,09]"), ("007 1e5", "007,1e5"),
    ("b.lab a1.lab", "a1.lab,b.lab"), ("r1n1 r2n1", "r1n1,r2n1")])
def test_a_host_list_keeps_each_name(names, listed):
    hang(1, 14)
    assert drain(hosts=lines(names.split())).stdout == listed + "\n"


@pytest.mark.parametrize("name", ["a;reboot", "$(reboot)", "--all", "n[x]", "`id`"])
def test_a_name_that_could_act_is_shown_but_never_listed(name):
    hang(1)
    refused = drain(hosts=lines([name, "b"]), status=2)
    assert refused.stdout == "" and "a Slurm host list cannot hold" in refused.stderr
    printed = faultline("diagnose", "dumps", "--hosts", "hosts", "--json").stdout
    assert json.loads(printed)["drain"] == [name]


@pytest.mark.parametrize("hosts, message", [
    (None, "nothing gives its host's name; add --hosts"),
    ("", "hosts: it names no host"),
    (lines(HOSTS[:3]), "16 ranks cannot be shared evenly among its 3 hosts"),
    (lines(BY_RANK[:9]), "it has no host for rank 9"),
    ("Hosts of my job\n" + lines(HOSTS), "hosts:1: the line has several words"),
    ("rank,host,rack\n0,a,r1\n1,b,r1\n", "hosts:1: the line has several words"),
    ("rank,host\n0,\n1,\n", "hosts:2: the line lacks its host"),
    ("0 a\n0 b\n", "hosts:2: rank 0 is on another host"),
    ("a slots=4\nb\n", "hosts:2: the line is not of the form of line 1"),
    ("n[9-1]", "is no range of hosts"),
    ("n[1-999999][1-999999]", "is no range of hosts")])
def test_hosts_that_do_not_fit_get_a_remedy(hosts, message):
    hang(5)
    assert message in drain(hosts=hosts, status=2).stderr


def test_hosts_in_the_dumps_also_place_a_rank_that_left_none():
    for path in Path(hang(5, without=[5])).iterdir():
        host = BY_RANK[int(path.name.rpartition("_")[2])]
        path.write_bytes(pickle.dumps(pickle.loads(path.read_bytes()) | {"host": host}))
    assert drain().stdout == "gpu09\n"


def test_nothing_is_drained_of_a_healthy_job():
    hang()
    assert drain().stdout == "\n"


@pytest.mark.parametrize("kind", ["dumps", "telemetry"])
def test_a_folder_with_our_earlier_outputs_still_reads(kind):
    if kind == "dumps":
        hang(5)
        Path("dumps/slurm-42.out").write_text("Watchdog caught collective operation timeout\n")
        os.mkfifo("dumps/nccl_trace_rank_0.pipe")
    else:
        faultline("diagnose", "--generate", "-o", "dumps", "--layout", "4x1x4",
                  "--fault", "non_communication_hang,rank=5")
    Path("dumps/hosts").write_text(lines(HOSTS))
    command = ["diagnose", "dumps", "--hosts", "dumps/hosts"]
    first = faultline(*command, "-o", "dumps/rank_5_diagnosis.json").stdout
    for name, options in [("said.txt", []), ("drain", ["--drain"]), ("d2.json", ["--json"])]:
        with Path("dumps", name).open("w") as output:
            subprocess.run([FAULTLINE, *command, *options], stdout=output, check=True)
    Path("dumps/report.html").write_text("<!DOCTYPE html>\n")
    assert faultline(*command, "-o", "dumps/d2.json", "--force").stdout == first
    assert "also an input" in faultline(*command, "-o", "dumps/hosts", "--force", status=2).stderr
