"""Reads a file as a table, in whichever format it is."""

import re
from pathlib import Path

from faultline.fit.delimited import read_delimited
from faultline.fit.files import read_text
from faultline.fit.messages import LogError
from faultline.fit.records import read_records
from faultline.fit.table import Chooser, Table

_JSON = (".json", ".jsonl", ".ndjson")


def table_of(path: Path, text: str, choose: Chooser) -> Table:
    if not text or text.isspace():
        raise LogError(f"{path}: empty; give a table with a header and rows")
    is_json = re.match(r"\s*(\{|\[\s*[\[{\]])", text) or path.suffix.lower() in _JSON
    return (read_records if is_json else read_delimited)(path, text, choose)


def read_table(path: Path, choose: Chooser) -> Table:
    return table_of(path, read_text(path), choose)
