"""Runs the commands of the program faultline in this process. src/cli/python is the other half."""

import atexit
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
from faultline._progress import Counter, counter
from faultline.errors import BAD_INPUT, DONE, FAILED, EngineNotFound, InputError, RunError, warn

_POLL_SECONDS = 0.1
_STOP_SECONDS = 0.5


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


def _pass_on(messages: list[tuple[str, str]]) -> None:
    while messages:
        kind, text = messages.pop(0)
        if kind == "warning":
            warn(text)
        else:
            logging.getLogger("faultline").info("%s: %s", kind, text)


def _follow(running: Any, progress: bool | Counter | None, quiet: bool) -> None:
    """Passes on what a call tells, until it ends."""
    held: list[tuple[str, str]] = []
    ended = counting = False
    with counter(progress) as count:
        while not ended:
            ended, done, total, messages = running.wait(_POLL_SECONDS)
            held += [] if quiet else messages
            if not counting:  # later ones wait, as they would break the bar's line
                _pass_on(held)
            if total:
                counting = True
                count(total if ended and running.ending()[0] == DONE else done, total)
    _pass_on(held)


def _stop(running: Any, has_output: bool) -> None:
    """Some steps, such as planning a network, cannot be cut short. They end in the background,
    unless there is work to save. A second Ctrl-C ends the wait for that."""
    running.ask_to_stop()
    if has_output:
        _follow(running, progress=False, quiet=True)
    elif not running.wait(_STOP_SECONDS)[0]:
        atexit.register(_follow, running, progress=False, quiet=True)


def call(words: Sequence[str], texts: Mapping[int, str] = {},
         progress: bool | Counter | None = False, quiet: bool = False,
         has_output: bool = False) -> Reply:
    """Runs a command line. `texts` holds TOML in place of some of its files, by their index."""
    if any("\0" in word for word in words):
        raise InputError("a file's name or an option has a null character; take that out")
    running = module().Call([os.fsencode(word) for word in words], {
        index: text.encode(errors="surrogateescape") for index, text in texts.items()})
    try:
        _follow(running, progress, quiet)
    except BaseException:
        _stop(running, has_output)
        raise
    status, error, text, json = running.ending()
    if status in (FAILED, BAD_INPUT):
        raise (InputError if status == BAD_INPUT else RunError)(error)

    def write(path: Path) -> None:
        try:
            running.write_unsaved(os.fsencode(path))
        except RuntimeError as failure:
            raise RunError(f"cannot write {path}: {failure}; make room, or set TMPDIR") from None

    return Reply(text, json, write)
