"""Reads text as people save it, and checks where files are to be written."""

import gzip
import os
import re
import zlib
from pathlib import Path
from typing import Sequence

from bs4.dammit import UnicodeDammit

from faultline._outputs import clashes, target_of
from faultline.fit.messages import LogError

MOST_BYTES = 512 << 20
COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
SHORTEN = "keep a shorter period, or only the columns that are needed"


def _bytes_of(path: Path) -> bytes:
    too_large = LogError(f"{path}: larger than the limit of {MOST_BYTES >> 20} MiB; {SHORTEN}")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise LogError(f"{path}: {getattr(error, 'strerror', None) or error}; "
                       "name a file that can be read") from error
    if len(content) > MOST_BYTES:
        raise too_large
    return content


def read_text(path: Path) -> str:
    content = _bytes_of(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise LogError(f"{path}: a workbook or an archive; save the log as CSV")
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if re.search("[\x01-\x06]", text[:4096]):
        raise LogError(f"{path}: not text; save the log as CSV or JSON, in UTF-8")
    # A crash leaves nulls in a log, and a page or a terminal leaves odd spaces and colours.
    for odd, plain in (("\0", ""), ("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\u202f", " ")):
        text = text.replace(odd, plain)
    return COLOUR.sub("", text).rstrip("\x1a")


def check_outputs(outputs: Sequence[tuple[str, Path]], inputs: Sequence[Path], force: bool) -> None:
    """Raises LogError for an output that may not be written. Each comes with its option's name."""
    if found := clashes(outputs, inputs):
        raise LogError(next(iter(found.values())))
    for _, path in outputs:
        if not os.access(target_of(path).parent, os.W_OK | os.X_OK):
            raise LogError(f"{path}: its folder is missing or cannot be written; choose another")
        if path.exists() and not path.is_file():
            raise LogError(f"{path}: exists and is not a file; choose another name")
        if path.exists() and not force:
            raise LogError(f"{path}: exists; add --force to replace it, or choose another name")
