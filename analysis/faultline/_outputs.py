"""Writes files without losing any: an output is never an input, and appears whole or not at all."""

import errno
import os
import secrets
import sys
from contextlib import contextmanager, suppress
from mmap import mmap
from pathlib import Path
from typing import Iterator, Mapping, Sequence


def target_of(path: Path) -> Path:
    """The file that a path leads to, because we write through a symbolic link and keep it."""
    return Path(os.path.realpath(path))


def _identity(path: Path) -> tuple[object, ...]:
    """A file's device and inode. A file that does not exist yet is known by its folder and name."""
    try:
        status = path.stat()
    except OSError:
        target = target_of(path)
        return (*_identity(target.parent), target.name) if target.name else ()
    return status.st_dev, status.st_ino


def clashes(outputs: Sequence[tuple[str, Path]], inputs: Sequence[Path]) -> dict[Path, str]:
    """A message for each output that is also an input or an earlier output, under any name.

    Each output is paired with the option that names it.
    """
    taken = {_identity(path): f"an input, {path}" for path in inputs}
    found = {}
    for option, path in outputs:
        if other := taken.get(_identity(path)):
            found[path] = f"{path}: the output is also {other}; choose another with {option}"
        taken.setdefault(_identity(path), f"another output, {path}")
    return found


@contextmanager
def _errors_about(name: object) -> Iterator[None]:
    """Reports an OSError under the output's name, as the user does not know its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(name)) from error


def _write_draft(draft: Path, content: bytes | mmap) -> None:
    # NFS, Lustre and quotas may report a lost write only when its descriptor is synced or closed.
    with draft.open("xb") as file:
        file.write(content)
        file.flush()
        try:
            os.fsync(file.fileno())
        except OSError as error:
            if error.errno != errno.EINVAL:  # EINVAL says that the file system cannot sync
                raise


def _put_in_place(draft: Path, target: Path) -> None:
    own = _identity(draft)
    try:
        draft.replace(target)
    except OSError:
        if _identity(target) != own:  # NFS can report a rename that worked as failed
            raise


def write_whole(contents: Mapping[Path, bytes | mmap]) -> None:
    """No file is replaced until all are on disk, so a failed write leaves the earlier set."""
    drafts = {path: target_of(path).parent / f".{secrets.token_hex(6)}.draft" for path in contents}
    try:
        for path, draft in drafts.items():
            with _errors_about(path):
                _write_draft(draft, contents[path])
        for path, draft in drafts.items():
            with _errors_about(path):
                _put_in_place(draft, target_of(path))
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def print_result(text: str) -> None:
    """Prints to stdout, and raises OSError now if that fails, rather than when Python exits."""
    encoding = sys.stdout.encoding or "utf-8"
    with _errors_about("standard output"):
        try:
            print(text.encode(encoding, "replace").decode(encoding), flush=True)
        except OSError:
            sys.stdout.close()  # or Python would try the rest again at its exit
            raise
        os.close(os.dup(1))  # a shared file system may report a lost write only at a close
