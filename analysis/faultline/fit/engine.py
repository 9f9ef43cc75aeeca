"""Runs the engine on the tables of a scenario."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator, Protocol

from faultline import _engine
from faultline.errors import EngineNotFound, InputError, RunError
from faultline.fit import toml
from faultline.fit.messages import LogError


class Engine(Protocol):
    def __call__(self, command: str, *options: str) -> Any:
        """What the command prints as JSON."""


def program() -> str | None:
    """The program to start; None if none is named and the engine can run in this process."""
    if "FAULTLINE_PROGRAM" not in os.environ:
        with suppress(EngineNotFound):
            _engine.module()
            return None
    if found := shutil.which(os.environ.get("FAULTLINE_PROGRAM", "faultline")):
        return os.path.abspath(found)
    raise LogError("--backtest needs the program faultline; put it on PATH, or name it in "
                   "FAULTLINE_PROGRAM")


def _json_of(path: str | None, words: list[str], folder: str) -> str:
    if path is None:
        return _engine.call(words, quiet=True).json
    done = subprocess.run([path, *words], cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RunError(done.stderr.strip())
    return done.stdout


@contextmanager
def engine_on(tables: toml.Tables) -> Iterator[Engine]:
    def call(command: str, *options: str) -> Any:
        try:
            return json.loads(_json_of(path, [command, str(file), "--json", *options], folder))
        except (InputError, RunError) as error:
            raise RunError(f"faultline {command} failed in the backtest: {error}") from None

    path = program()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "backtest.toml")
        file.write_text(toml.text([], tables), encoding="utf-8")
        yield call
