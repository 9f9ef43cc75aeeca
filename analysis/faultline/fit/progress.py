"""A progress bar for a terminal."""

import sys
from contextlib import contextmanager
from typing import Callable, Iterator

_WIDTH = 30

Progress = Callable[[str, float], None]  # what is being done, and the share of all that is done


def silent(what: str, share: float) -> None:
    pass


def _draw(what: str, share: float) -> None:
    bar = ("#" * round(share * _WIDTH)).ljust(_WIDTH, "-")
    print(f"\r[{bar}] {share:4.0%} {what}\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yields a function that draws the bar. It is erased at the end, and shown only on a
    terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    try:
        yield _draw
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
