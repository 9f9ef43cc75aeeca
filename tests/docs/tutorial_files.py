"""Writes the tutorial's fault log, the output on its page, and its notebook.

    python3 tests/docs/tutorial_files.py

Each line of output that is out of date gets the most similar line that is printed now. Read the
difference, as the page's sentences may need to follow.
"""

import difflib
import json
import math
import random
import re
import shlex
import shutil
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from program import BUILD, ROOT, call  # noqa: E402

FOLDER = ROOT / "docs" / "tutorial"
INPUTS = ["faults.csv", "config.json", "job.toml"]
PAGE = FOLDER.with_suffix(".md")
FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)

NODES, DAYS, BEGINS = 256, 365, datetime(2026, 1, 1)
# All assumed: the days between two faults of one node, and the median hours of a repair.
OF_NODES = {"GPU": (400, 40), "NIC": (1500, 10), "host": (1200, 60)}
DAYS_BETWEEN_TIMEOUTS = 6


def fault_log():
    # Only random() is promised to give the same numbers in every version of Python.
    uniform = random.Random(1).random

    def exponential(mean):
        return -mean * math.log(1 - uniform())

    def lognormal(median, sigma=0.8):
        return median * math.exp(sigma * math.sqrt(exponential(2)) * math.cos(math.tau * uniform()))

    def clock(day):
        return f"{BEGINS + timedelta(days=day):%Y-%m-%d %H:%M}" if day < DAYS else ""

    rows = []
    for node in range(NODES):
        day = 0
        while True:
            wait, cause = min((exponential(mean), cause) for cause, (mean, _) in OF_NODES.items())
            if (start := day + wait) >= DAYS:
                break
            day = start + lognormal(OF_NODES[cause][1]) / 24
            rows.append((clock(start), f"gpu-{node:03}", clock(day), cause))
    day = 0
    while (day := day + exponential(DAYS_BETWEEN_TIMEOUTS)) < DAYS:
        rows.append((clock(day), "", "", "NCCL timeout"))
    return "node,start,end,category\n" + "".join(
        f"{node},{start},{end},{cause}\n" for start, node, end, cause in sorted(rows))


def notebook():
    """The page's Python blocks are the cells, and its commands are left out."""
    text = FENCED.sub(lambda block: "" if block[1] in ("console", "sh") else block[0],
                      PAGE.read_text())
    text = re.sub(r"\]\((?![a-z]+:|#)", "](../", text)  # the notebook lies one folder deeper
    cells = []
    for place, part in enumerate(re.split(r"^```python\n(.*?)^```\n", text, flags=re.M | re.S)):
        cell = {"cell_type": "markdown", "metadata": {},
                "source": re.sub(r"\n{3,}", "\n\n", part).strip().splitlines(keepends=True)}
        if place % 2:
            cell |= {"cell_type": "code", "execution_count": None, "outputs": []}
        if cell["source"]:
            cells.append(cell)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4,
                       "nbformat_minor": 4}, indent=1, ensure_ascii=False) + "\n"


def copy_inputs(folder):
    for name in INPUTS:
        shutil.copy(FOLDER / name, folder)


def page_as_printed(folder):
    """Runs the page's commands in a folder, and returns the page with their output of today."""
    def updated(step):
        program, *words = shlex.split(step[1].replace("\\\n", " "))
        printed = call([BUILD / "bin" / program, *words], cwd=folder).stdout.splitlines()
        return f"$ {step[1]}\n" + "".join(
            f"{line if line == '...' else difflib.get_close_matches(line, printed, 1, 0)[0]}\n"
            for line in step[2].splitlines())

    copy_inputs(folder)
    return STEP.sub(updated, PAGE.read_text())


if __name__ == "__main__":
    (FOLDER / "faults.csv").write_text(fault_log())
    with TemporaryDirectory() as scratch:
        PAGE.write_text(page_as_printed(scratch))
    (FOLDER / "tutorial.ipynb").write_text(notebook())
