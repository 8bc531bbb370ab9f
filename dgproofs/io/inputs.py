"""Record the files that a command reads, so that none of its outputs replaces one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

# Keyed by device and inode, which every symbolic link, hard link and relative path to a file shares.
_INPUTS: ContextVar[dict[tuple[int, int], Path] | None] = ContextVar("inputs", default=None)


@contextmanager
def track_inputs() -> Iterator[None]:
    """Delimit one command, as a `with` block or a decorator. A nested scope shares the outer one's record."""
    outer_inputs = _INPUTS.get()
    token = _INPUTS.set({} if outer_inputs is None else outer_inputs)
    try:
        yield
    finally:
        _INPUTS.reset(token)


def record_input(path: Path) -> None:
    """Protect `path` from being replaced until the current `track_inputs` scope ends."""
    if (inputs := _INPUTS.get()) is not None:
        with suppress(OSError):  # the reader reports a missing file
            status = path.stat()
            inputs.setdefault((status.st_dev, status.st_ino), path)


def find_input(status: os.stat_result) -> Path | None:
    """Return the path by which the current command read the file with `status`, if it did."""
    return (_INPUTS.get() or {}).get((status.st_dev, status.st_ino))
