"""Real dumps, of a real PyTorch job. It runs only where FAULTLINE_TORCH names a Python with it."""

import os
from pathlib import Path

import pytest
from program import call, faultline, strict_json

PYTHON = os.environ.get("FAULTLINE_TORCH")


@pytest.mark.skipif(not PYTHON, reason="FAULTLINE_TORCH is not set")
@pytest.mark.parametrize("fault, rank, syndrome", [
    ("none", 0, None), ("frozen", 2, "non_communication_hang"),
    ("late", 1, "non_communication_hang"), ("dead", 1, "non_communication_hang"),
    ("dead", 3, "non_communication_hang"), ("slow", 3, "slow_computation"),
    ("call", 1, "mismatch"), ("size", 2, "mismatch"), ("type", 0, "mismatch")])
def test_a_fault_of_a_real_job_is_named(fault, rank, syndrome):
    call([PYTHON, Path(__file__).with_name("gloo_job.py"), "job", fault, str(rank)])
    Path("hosts").write_text("n0\nn1\nn2\nn3\n")
    folders = sorted(Path("job").glob("*/*"))
    assert len(folders) == 4
    for folder in folders:
        found = strict_json(faultline("diagnose", folder, "--hosts", "hosts", "--ranks-per-node", 1,
                                      "--json").stdout)
        assert [(each["syndrome"], each["suspect"]["ranks"]) for each in found["findings"]] == (
            [(syndrome, [rank])] if syndrome else []), folder
        assert found["verdict"] == ("faulty" if syndrome else "healthy")
        assert found["drain"] == ([] if syndrome in (None, "mismatch") else [f"n{rank}"])
        if syndrome == "mismatch" and folder.name == "pickle":  # JSON has no frames
            assert "in last_step" in found["findings"][0]["evidence"][1]
