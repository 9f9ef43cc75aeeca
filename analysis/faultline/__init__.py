"""Run Faultline, and read, plot and report its results.

    result = faultline.run("scenario.toml", set={"cluster.nodes": 132})
    print(result.summary.loc["service_reliability", "mean"])

`faultline.open` reads a result file, and needs no engine. `faultline.plots`,
`faultline.study_plots`, `faultline.shared`, `faultline.tables` and `faultline.report` are imported
on their own.
"""

from os import PathLike
from typing import TYPE_CHECKING

from faultline.answers import Answer, Fit
from faultline.commands import (check, compare, diagnose, optimize, plan, predict, run, sweep,
                                tornado)
from faultline.errors import EngineNotFound, FaultlineWarning, InputError, RunError
from faultline.result import Result, ResultError

if TYPE_CHECKING:
    from faultline.fit.function import fit
else:
    from faultline import fit  # the subpackage, which can be called as that function

__all__ = ["Answer", "EngineNotFound", "FaultlineWarning", "Fit", "InputError", "Result",
           "ResultError", "RunError", "check", "compare", "diagnose", "fit", "open", "optimize",
           "plan", "predict", "run", "sweep", "tornado"]
__version__ = "0.4.0"


def open(path: str | PathLike[str]) -> Result:
    """Opens a result file. Raises ResultError if it is missing, damaged, foreign or too new."""
    return Result(path)
