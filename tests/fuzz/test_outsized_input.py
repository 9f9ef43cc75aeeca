"""Inputs within the limits on size that once cost the stack, or the square of their size."""

import json
import resource
from pathlib import Path

import h5py
import pytest
from program import MINIMAL, faultline


def briefly(*arguments, status):
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    return faultline(*arguments, status=status, preexec_fn=limit).stderr


def keys(count, suffix=""):
    return "".join(f"k{number}{suffix}=1\n" for number in range(count))


def test_many_keys_under_a_long_name():
    Path("long.toml").write_text(f"[{'a' * 100_000}]\n{keys(2000)}")
    assert "too long a name" in briefly("check", "long.toml", status=2)


def test_many_keys_over_as_many_included_ones():
    Path("below.toml").write_text(keys(150_000, "b"))
    Path("above.toml").write_text(f'include = "below.toml"\n{keys(150_000, "a")}')
    assert "unknown key" in briefly("check", "above.toml", status=2)


def test_a_batch_in_a_dump_ends_at_the_one_before_whatever_its_name():
    def entry(name, state):
        return {"process_group": ["0", "default_pg"], "collective_seq_id": 1, "state": state,
                "profiling_name": f"{name}:coalesced"}
    Path("rank_0").write_text(json.dumps({"entries": [entry("a", "completed"),
                                                      entry("b", "started")]}))
    assert json.loads(faultline("diagnose", "rank_0", "--json").stdout)["findings"] == []


@pytest.mark.parametrize("shape", ["deep", "wide"])
@pytest.mark.parametrize("command, text", [("run", "json"), ("sweep", "page")])
def test_a_stored_summary_of_absurd_shape(command, text, shape):
    faultline(command, MINIMAL, "-n", 2, "--set", 'sweep."cluster.nodes"=[129]', "-o", "out.h5")
    inner = ("[" * 300_000 + "]" * 300_000 if shape == "deep"
             else json.dumps(dict.fromkeys(range(50_000), {})))
    with h5py.File("out.h5", "r+") as file:
        file["summary"][text][()] = f'{{"a": {inner}, "warnings": [], "paragraphs": []}}'
    cause = "nested more than 16 deep" if shape == "deep" else "over 20,000 names"
    assert cause in briefly("summary", "out.h5", status=2)
