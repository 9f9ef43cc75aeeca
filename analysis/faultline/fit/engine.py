"""Runs the program faultline on the tables of a scenario."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Protocol

from faultline.fit import toml
from faultline.fit.messages import LogError


class EngineError(Exception):
    pass


class Engine(Protocol):
    def __call__(self, command: str, *options: str) -> Any:
        """What the command prints as JSON."""


def program() -> str:
    if found := shutil.which(os.environ.get("FAULTLINE_PROGRAM", "faultline")):
        return os.path.abspath(found)
    raise LogError("--backtest needs the program faultline; put it on PATH, or name it in "
                   "FAULTLINE_PROGRAM")


@contextmanager
def engine_on(tables: toml.Tables) -> Iterator[Engine]:
    def call(command: str, *options: str) -> Any:
        done = subprocess.run([path, command, "backtest.toml", "--json", *options], cwd=folder,
                              capture_output=True, encoding="utf-8")
        if done.returncode:
            raise EngineError(f"faultline {command} failed in the backtest: {done.stderr.strip()}")
        return json.loads(done.stdout)

    path = program()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "backtest.toml").write_text(toml.text([], tables), encoding="utf-8")
        yield call
