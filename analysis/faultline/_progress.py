"""A progress bar for a terminal or a notebook."""

import shutil
import sys
import threading
import time
from contextlib import contextmanager
from datetime import timedelta
from typing import Callable, Iterator

_WIDTH = 24

Progress = Callable[[str, float], None]  # what is being done, and the share of all that is done
Counter = Callable[[int, int], None]  # the trajectories that are done, and their total


def silent(what: str, share: float) -> None:
    pass


def _is_watched() -> bool:
    """Only the main thread counts, as the bars of several threads would overwrite one another."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return (threading.current_thread() is threading.main_thread()
            and (in_notebook or bool(sys.stderr and sys.stderr.isatty())))


@contextmanager
def progress_bar(shown: bool | None = None) -> Iterator[Progress]:
    """Yields a function that draws the bar, which is erased at the end. By default it is shown only
    on a terminal or in a notebook."""
    drawn = 0  # a notebook knows no code that erases a line, so we write spaces over it

    def draw(what: str, share: float) -> None:
        nonlocal drawn
        bar = ("#" * round(share * _WIDTH)).ljust(_WIDTH, "-")
        line = f"[{bar}] {share:4.0%} {what}"[:shutil.get_terminal_size().columns - 1].ljust(drawn)
        drawn = len(line)
        print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield draw if (_is_watched() if shown is None else shown) else silent
    finally:
        if drawn:
            print(f"\r{' ' * drawn}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def counter(progress: bool | Counter | None) -> Iterator[Counter]:
    """The user's function, or else one that draws a bar with the time that is left."""
    if callable(progress):
        yield progress
        return
    began = time.monotonic()
    start = (began, 0, 0)  # the time, count and total at which this pass of a study was first seen

    def count(done: int, total: int) -> None:
        nonlocal start
        now = time.monotonic()
        if total != start[2] or done < start[1]:
            start = (now, done, total)
        text = f"{done:,} of {total:,}"
        if done > start[1]:
            seconds = min((now - start[0]) * (total - done) / (done - start[1]), 1e10)
            text += f", {timedelta(seconds=round(seconds))} left"
        if progress or now - began > 0.2:  # a loop of quick runs should not flicker
            draw(text, done / total)

    with progress_bar(progress) as draw:
        yield count
