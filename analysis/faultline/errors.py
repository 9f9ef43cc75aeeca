"""What the engine raises and warns of. The messages are those of the command line."""

import inspect
import warnings

# The exit statuses of every command.
DONE, FAILED, BAD_INPUT = 0, 1, 2


class InputError(ValueError):
    """Bad input. Each line of the message names a place, a key and a remedy."""


class RunError(RuntimeError):
    """The input was good, but the work failed, as on a full disk."""


class EngineNotFound(ImportError):
    """The engine is not built or installed for this Python. Results can be read without it."""


class FaultlineWarning(UserWarning):
    """There is an answer, but something in the input or the sample may make it mislead."""


def warn(text: str) -> None:
    """Warns at the line that called into this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, FaultlineWarning, stacklevel=level)
