"""The results that the engine has just given."""

import json
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, Iterator

from faultline._engine import Reply
from faultline.result import Contents, Result


@contextmanager
def temporary_file(name: str) -> Iterator[Path]:
    """A path that is removed afterwards. A file that was opened meanwhile stays readable."""
    with TemporaryDirectory(prefix="faultline-", ignore_cleanup_errors=True) as folder:
        yield Path(folder, name)


class ComputedResult(Result):
    """With a `file`, it opens that now. Without one it is an unsaved run, whose file is written
    only when more than its summary is asked for, as that takes longer than a small run."""

    def __init__(self, path: Path, reply: Reply, file: Path | None = None) -> None:
        self.path = path
        self.text = reply.text
        self.json = json.loads(reply.json)
        self.kind = self.json.get("kind", "run")
        self._closed = False
        self._write: Callable[[Path], None] | None = None if file else reply.write
        if file:
            self._contents = self._read(file)

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        from faultline._notebook import result_html
        return result_html(self, self.text)

    def close(self) -> None:
        self._closed = True
        if not self._write:
            super().close()

    @cached_property
    def _contents(self) -> Contents:  # type: ignore[override]
        assert self._write
        with temporary_file(self.path.name) as file:
            self._write(file)
            contents = self._read(file)
        self._write = None  # which frees the run
        if self._closed:
            contents.file.close()
        return contents
