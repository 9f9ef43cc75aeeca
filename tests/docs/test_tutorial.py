"""The tutorial's page and notebook run, and agree. tutorial_files.py brings both up to date."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from program import ROOT
from tutorial_files import (FENCED, FOLDER, PAGE, STEP, copy_inputs, fault_log, notebook,
                            page_as_printed)


def test_the_generated_files_are_up_to_date():
    assert (FOLDER / "faults.csv").read_text() == fault_log()
    assert (FOLDER / "tutorial.ipynb").read_text() == notebook()


def test_the_page_quotes_its_files():
    blocks = dict(FENCED.findall(PAGE.read_text()))
    for language, name in [("toml", "job.toml"), ("text", "faults.csv")]:
        assert set(blocks[language].splitlines()) <= set((FOLDER / name).read_text().splitlines())


def test_the_commands_print_what_the_page_shows():
    assert page_as_printed(".") == PAGE.read_text()
    assert "cheapest plan" in Path("report.html").read_text()


def test_the_notebook_prints_what_the_commands_do(monkeypatch):
    copy_inputs(".")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "analysis"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for folder in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(folder, str(Path(folder).resolve()))
    book = nbformat.read(FOLDER / "tutorial.ipynb", as_version=4)
    nbformat.validate(book)
    NotebookClient(book, timeout=300).execute()
    cells = [cell for cell in book.cells if cell.cell_type == "code"]
    steps = STEP.findall(PAGE.read_text())
    assert len(cells) == len(steps) == 7
    for cell, (command, shown) in zip(cells, steps):
        printed = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
        assert set(shown.splitlines()) - {"..."} <= set(printed.splitlines()), command
    assert "cheapest plan" in Path("report.html").read_text()
