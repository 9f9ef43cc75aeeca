"""Runs a copy of ./bootstrap, with stand-ins for the slow programs that it starts."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from program import BUILD, ROOT, call

# It records its arguments, and fails if FAILING holds the start of its command line.
STAND_IN = """#!/bin/sh
line="$(basename "$0") $*"
echo "$line" >>calls
echo "output of $line"
case $line in "${FAILING:-nothing}"*) exit 1 ;; esac
"""


@pytest.fixture(autouse=True)
def checkout():
    for name in ["stand-ins/cmake", "stand-ins/ctest", ".ci/lint"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(STAND_IN)
        Path(name).chmod(0o755)
    for name in ["bootstrap", ".ci/run"]:
        shutil.copy(ROOT / name, name)


def run(*words, failing=""):
    path = f"{Path('stand-ins').resolve()}:{os.environ['PATH']}"
    return subprocess.run(words, capture_output=True, text=True, timeout=60, env=os.environ | {
        "PATH": path, "FAULTLINE_NO_APT": "1", "FAILING": failing})


@pytest.mark.skipif(not (BUILD / "build.ninja").exists(), reason="only Ninja lists what it builds")
def test_build_makes_every_binary_that_is_installed():
    assert run("./bootstrap", "build").returncode == 0
    [build] = [line for line in Path("calls").read_text().splitlines() if "--build" in line]
    targets = build.partition("--target")[2].split()
    words = call(["ninja", "-C", BUILD, "-t", "commands", *targets]).stdout.split()
    built = {Path(output).name for option, output in zip(words, words[1:]) if option == "-o"}

    call(["cmake", "--install", BUILD, "--prefix", "prefix"])
    installed = {path.resolve().name for path in Path("prefix").rglob("*")
                 if path.is_file() and path.read_bytes().startswith(b"\x7fELF")}
    assert "faultline" in installed and len(installed) > 1
    assert installed <= built
    assert "faultline-tests" not in built


@pytest.mark.parametrize("failing", ["", "cmake --build", "ctest", "lint"])
def test_ci_fails_with_any_of_its_steps_and_always_shows_the_linters(failing):
    done = run(".ci/run", failing=failing)
    assert (done.returncode != 0) == bool(failing), done
    assert "output of lint" in done.stdout
    assert ("output of ctest" in done.stdout) == (failing != "cmake --build")
