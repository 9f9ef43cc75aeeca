"""Read, plot and report Faultline's results.

    with faultline.open("result.h5") as result:
        print(result.summary.loc["service_reliability", "mean"])

`faultline.plots`, `faultline.study_plots`, `faultline.shared`, `faultline.tables` and
`faultline.report` are imported on their own.
"""

from os import PathLike

from faultline.result import Result, ResultError

__all__ = ["Result", "ResultError", "open"]
__version__ = "0.3.0"


def open(path: str | PathLike[str]) -> Result:
    """Opens a result file. Raises ResultError if it is missing, damaged, foreign or too new."""
    return Result(path)
