"""The function faultline.fit."""

import argparse
from os import PathLike
from typing import Any, NoReturn

from faultline._values import option_words, path_text
from faultline.answers import Fit
from faultline.errors import InputError, RunError, warn


class _RaisingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def fit(log: str | PathLike[str], *, nodes: int, output: str | PathLike[str] | None = None,
        progress: bool | None = None, **options: Any) -> Fit:
    """Fits failure modes to a log of the faults of `nodes` nodes.

    Each long option of faultline-fit is a keyword, with _ for -. With an `output` it writes the
    files that the command writes. What the command notes about the log becomes warnings.
    """
    # These take a second to import, and need packages that reading results does not.
    from faultline.fit import command
    from faultline.fit.messages import LogError
    from faultline.fit.options import parse

    file = None if output is None else path_text(output, "output")
    words = option_words(options | {"nodes": nodes, "output": file})
    parsed = parse([*words, "--", path_text(log, "log")], _RaisingParser)
    outputs = {name: path for name, path in command.outputs_of(parsed).items()
               if file is not None or name == "replay"}
    try:
        return command.fit_log(parsed, outputs, warn, progress)
    except LogError as error:
        raise InputError(str(error)) from None
    except OSError as error:
        raise RunError(command.failure_text(error, parsed)) from error
