import os
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
sys.path[:0] = [str(TESTS / "support"), str(TESTS.parent / "analysis")]

# MPI would scan the PCI bus at each start of the program, which takes a third of a short run.
os.environ.setdefault("HWLOC_COMPONENTS", "-linuxio,-pci")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
