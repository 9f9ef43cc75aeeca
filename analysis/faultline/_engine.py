"""Runs the commands of the program faultline in this process. src/cli/python is the other half."""

import logging
import os
import sys
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import faultline
from faultline.errors import EngineNotFound, InputError, RunError, warn

Counter = Callable[[int, int], None]  # gets the trajectories that are done, and their total

_POLL_SECONDS = 0.1
_DONE, _FAILED, _BAD_INPUT = 0, 1, 2


@dataclass(frozen=True)
class Reply:
    text: str
    json: str
    write: Callable[[Path], None]  # writes the file of a run that had no output


@cache
def module() -> Any:
    """The engine that is installed beside this package, or else the one that its checkout built.
    sys.path is not searched, as it may lead to the engine of another installation."""
    beside = Path(__file__).absolute().parents[1]
    build = Path(os.environ.get("FAULTLINE_BUILD") or beside.resolve().parent / "build")
    folders = [str(beside), str(build / "lib/python3/dist-packages")]
    remedy = ("in a checkout, run `./bootstrap build`, or `pip install .` for this Python; for a "
              "build elsewhere, set FAULTLINE_BUILD to its folder")
    spec = PathFinder.find_spec("_faultline", folders)
    if spec is None or spec.loader is None:
        raise EngineNotFound(
            f"Faultline's engine is not built for Python {sys.version.split()[0]} "
            f"({sys.executable}), so only results can be read; {remedy}")
    try:
        found = module_from_spec(spec)
        spec.loader.exec_module(found)
    except ImportError as error:
        raise EngineNotFound(f"{spec.origin} cannot be loaded ({error}); {remedy}") from error
    if found.version != faultline.__version__:
        raise EngineNotFound(f"{spec.origin} is the engine of Faultline {found.version}, and this "
                             f"package is {faultline.__version__}; {remedy}")
    os.register_at_fork(before=found.join_idle_threads)
    return found


def _pass_on(kind: str, text: str) -> None:
    if kind == "warning":
        warn(text)
    else:
        logging.getLogger("faultline").info("%s: %s", kind, text)


def _follow(running: Any, count: Counter | None, quiet: bool) -> int:
    """Passes on what a call tells until it ends, and returns the total of its last count."""
    while True:
        ended, done, total, messages = running.wait(_POLL_SECONDS)
        for kind, text in [] if quiet else messages:
            _pass_on(kind, text)
        if ended:
            return int(total)
        if count and total:
            count(done, total)


def call(words: Sequence[str], texts: Mapping[int, str] = {}, count: Counter | None = None,
         quiet: bool = False) -> Reply:
    """Runs a command line. `texts` holds TOML in place of some of its files, by their index."""
    if any("\0" in word for word in words):
        raise InputError("a file's name or an option has a null character; take that out")
    running = module().Call([os.fsencode(word) for word in words], {
        index: text.encode(errors="surrogateescape") for index, text in texts.items()})
    try:
        total = _follow(running, count, quiet)
    except BaseException:
        # The command saves what it has, if it has an output. A second Ctrl-C ends this wait.
        running.ask_to_stop()
        _follow(running, None, quiet=True)
        raise
    status, error, text, json = running.ending()
    if status in (_FAILED, _BAD_INPUT):
        raise (InputError if status == _BAD_INPUT else RunError)(error)
    if count and total and status == _DONE:
        count(total, total)

    def write(path: Path) -> None:
        try:
            running.write_unsaved(os.fsencode(path))
        except RuntimeError as failure:
            raise RunError(f"cannot write {path}: {failure}; make room, or set TMPDIR") from None

    return Reply(text, json, write)
