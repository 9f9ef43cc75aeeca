"""Runs the built program as a user would."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FAULTLINE_BUILD", ROOT / "build"))
FAULTLINE = BUILD / "bin" / "faultline"
MPIEXEC = os.environ.get("FAULTLINE_MPIEXEC", "mpiexec")
MINIMAL = ROOT / "inputs" / "minimal.toml"
HEADLINE = ROOT / "inputs" / "llama3-405b.toml"
LARGE = ROOT / "inputs" / "131k-gpus.toml"


def command(*arguments, ranks=None):
    launcher = [MPIEXEC, "-n", ranks] if ranks else []
    return [str(word) for word in [*launcher, FAULTLINE, *arguments]]


def sets(*settings):
    return [word for each in settings for word in ("--set", each)]


def call(words, status=0, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def faultline(*arguments, ranks=None, **options):
    return call(command(*arguments, ranks=ranks), **options)


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")
    return json.loads(text, parse_constant=refuse)


def run_json(*arguments, **options):
    return strict_json(faultline("run", *arguments, "--json", **options).stdout)


def without_p05_and_p95(fields):
    """A summary as earlier releases gave it."""
    if not isinstance(fields, dict):
        return fields
    return {name: without_p05_and_p95(value) for name, value in fields.items()
            if name not in ("p05", "p95")}


def datasets(path):
    """Every dataset of a result file, as bytes."""
    found = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset):
            values = np.asarray(item[()])
            found[name] = repr(values.tolist()) if values.dtype == object else values.tobytes()

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def assert_same_datasets(path, other):
    ours, theirs = datasets(path), datasets(other)
    assert ours and ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []


def attribute(path, name):
    with h5py.File(path) as file:
        return file.attrs[name]


def unreadable_files(result):
    """Files that no reader may take for a result, each with a part of the expected message."""
    whole = Path(result).read_bytes()
    Path("cut.h5").write_bytes(whole[:len(whole) // 2])
    Path("newer.h5").write_bytes(whole)
    with h5py.File("newer.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with h5py.File("foreign.h5", "w") as file:
        file.attrs["format"] = 3
    return [("cut.h5", "truncated"), ("foreign.h5", "not a Faultline result"),
            (MINIMAL, "not a Faultline result"), ("newer.h5", "upgrade Faultline"),
            ("absent.h5", "No such file")]


def with_failing_io(**settings):
    """An environment for tests/support/failing_io.cpp."""
    return os.environ | {"LD_PRELOAD": str(BUILD / "tests" / "libfailing_io.so"),
                         **{name: str(value) for name, value in settings.items()}}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def in_background(words, **options):
    """A process that is killed, with all that it started, if the block leaves it running."""
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                send(signal.SIGKILL, [process.pid, *descendants(process.pid)])


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found += [child, *descendants(child)]
    return found


def ranks_under(pid):
    """The ids of the program's processes under `pid`, in the order of their ranks."""
    found = []
    for each in [pid, *descendants(pid)]:
        with suppress(OSError):
            if Path(f"/proc/{each}/exe").resolve() == FAULTLINE.resolve():
                found.append(each)
    return found


def send(number, pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
