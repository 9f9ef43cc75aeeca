"""What the user is told about a log."""

from typing import Sized


class LogError(Exception):
    """Bad input. The message names the place and the remedy."""


class WrongFile(LogError):
    """The output of another command than the one that is needed."""


def quoted(text: str) -> str:
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'


def some(names: list[str], most: int = 12) -> str:
    return ", ".join(map(quoted, names[:most])) + more(names, most)


def more(items: Sized, shown: int) -> str:
    return f" and {len(items) - shown:,} more" if len(items) > shown else ""
