"""The command faultline-report."""

import argparse
import os
import sys
from pathlib import Path
from typing import Sequence

import pandas as pd

from faultline import __version__, diagnosis, report, tables
from faultline._outputs import clashes, target_of, write_whole
from faultline._text import printable
from faultline.errors import BAD_INPUT, FAILED
from faultline.result import Result, ResultError


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="faultline-report", allow_abbrev=False,
        description="Write one self-contained HTML page about a result, one comparing several, or "
                    "one about the JSON of faultline diagnose.")
    parser.add_argument("results", metavar="RESULT.h5|DIAGNOSIS.json", type=Path, nargs="+")
    parser.add_argument("-o", "--output", metavar="REPORT.html", type=Path,
                        default=Path("report.html"), help="the page; by default report.html")
    parser.add_argument("--csv", metavar="FOLDER", type=Path, help="also write the tables there")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    return parser.parse_args(arguments)


def _page_problem(page: Path) -> str | None:
    if not os.access(target_of(page).parent, os.W_OK | os.X_OK):
        return f"{page}: its folder is missing or cannot be written; choose another with -o"
    # A page is cheap to make again, so an earlier one is replaced, but nothing else is.
    if os.path.exists(page) and not (page.is_file() and page.suffix.lower() in (".html", ".htm")):
        return f"{page}: exists and is not a page; name the output as in -o report.html"
    return None


def _csv_problems(folder: Path, files: Sequence[Path]) -> dict[Path, str]:
    if os.path.exists(folder) and not folder.is_dir():
        return {folder: f"{folder}: exists and is not a folder; choose another with --csv"}
    return {file: f"{file}: exists and is not a file; choose another folder with --csv"
            for file in files if os.path.exists(file) and not file.is_file()}


def _output_problems(options: argparse.Namespace, csv_files: Sequence[Path]) -> list[str]:
    """At most one problem for each output. A clash with another file takes precedence."""
    outputs = [("-o", options.output)]
    problems = {options.output: problem} if (problem := _page_problem(options.output)) else {}
    if options.csv:
        outputs += [("--csv", path) for path in (options.csv, *csv_files)]
        problems |= _csv_problems(options.csv, csv_files)
    return list((problems | clashes(outputs, options.results)).values())


def report_errors(status: int, *problems: str) -> int:
    for problem in problems:
        print(f"error: {printable(problem)}", file=sys.stderr)
    return status


def _open(path: Path, alone: bool) -> Result | diagnosis.Diagnosis:
    if not diagnosis.is_json(path):
        return Result(path)
    found = diagnosis.read(path)
    if not alone:
        raise ResultError(f"{path}: a diagnosis has a page of its own; give no other file")
    return found


def _tables_of(opened: Sequence[Result | diagnosis.Diagnosis]) -> dict[str, pd.DataFrame]:
    if isinstance(opened[0], diagnosis.Diagnosis):
        return {"delays.csv": opened[0].delays}
    return report.all_tables([each for each in opened if isinstance(each, Result)])


def _page_of(opened: Sequence[Result | diagnosis.Diagnosis]) -> str:
    if isinstance(opened[0], diagnosis.Diagnosis):
        return diagnosis.html(opened[0])
    return report.html([each for each in opened if isinstance(each, Result)])


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    opened = []
    problems = []
    for path in options.results:
        try:
            opened.append(_open(path, len(options.results) == 1))
        except ResultError as error:
            problems.append(str(error))
    try:
        frames = _tables_of(opened) if options.csv and not problems else {}
        csv = {options.csv / name: table for name, table in frames.items()}
        if problems := _output_problems(options, list(csv)) + problems:
            return report_errors(BAD_INPUT, *problems)
        contents = {options.output: _page_of(opened).encode()}
        contents |= {path: tables.csv_bytes(table) for path, table in csv.items()}
        if options.csv:
            options.csv.mkdir(parents=True, exist_ok=True)
        write_whole(contents)
    except ResultError as error:
        return report_errors(BAD_INPUT, str(error))
    except OSError as error:
        return report_errors(FAILED, f"cannot write {error.filename or options.output}: "
                                     f"{error.strerror}; mend that and run again")
    print(f"report: {printable(str(options.output))}", file=sys.stderr)
    return 0
