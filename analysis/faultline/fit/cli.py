"""The command faultline-fit."""

import json
import sys
from typing import Sequence

from faultline._outputs import print_result
from faultline._text import printable
from faultline.cli import report_errors
from faultline.errors import BAD_INPUT, FAILED
from faultline.errors import RunError
from faultline.fit.command import failure_text, fit_log, outputs_of
from faultline.fit.messages import LogError
from faultline.fit.options import parse


def _tell(kind: str, text: str) -> None:
    print(f"{kind}: {printable(text)}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    outputs = outputs_of(options)
    try:
        fitted = fit_log(options, outputs, lambda note: _tell("note", note))
        print_result(json.dumps(fitted, indent=2) if options.json else fitted.text)
    except LogError as error:
        return report_errors(BAD_INPUT, str(error))
    except RunError as error:
        return report_errors(FAILED, str(error))
    except OSError as error:
        return report_errors(FAILED, failure_text(error, options))
    for name, path in outputs.items():
        _tell(name, str(path))
    return 0
