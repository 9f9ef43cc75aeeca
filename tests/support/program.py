"""Runs the built program as a user would."""

import json
import os
import subprocess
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
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []


def attribute(path, name):
    with h5py.File(path) as file:
        return file.attrs[name]
