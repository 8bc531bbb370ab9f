"""Write every output file: atomically, and never over an input, a file of another kind or a stronger certificate."""

import mmap
import os
import re
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from dgproofs.io.inputs import find_input
from dgproofs.kernel.errors import BadInput

_TEMPORARY_PATHS: set[Path] = set()


@dataclass(frozen=True)
class OutputKind:
    """A file format that dgproofs writes."""

    description: str  # with its article, as in "a Coq export"
    signature: bytes  # a regular expression (DOTALL) that matches at the start of each such file, of any release
    # Given the new and the existing content: do both certify one statement, and is the new one weaker?
    is_weaker: Callable[[bytes, bytes], bool] | None = None


def build_json_signature(**patterns: str) -> bytes:
    """Return the signature of a JSON object whose keys have string values that match `patterns`.

    The object need not parse, so that a truncated file, or one with merge conflict markers, can be regenerated.
    """
    members = "".join(rf'(?=.*?"{key}"\s*:\s*"(?:{pattern})")' for key, pattern in patterns.items())
    return rb"(?:\xef\xbb\xbf)?(?:<{7}[^\n]*\n)?\s*\{" + members.encode()


def check_outputs(*outputs: tuple[Path | None, OutputKind]) -> None:
    """Raise BadInput unless each of `outputs` may be written and their paths are distinct. Skip a path of None."""
    kinds: dict[str, OutputKind] = {}
    for path, kind in outputs:
        if path is None:
            continue
        with _convert_os_errors(path):
            _check_output(path, kind)
        real_path = os.path.normcase(os.path.realpath(path))
        if real_path in kinds:
            raise BadInput(
                f"{path}: both {kinds[real_path].description} and {kind.description} would be written to this path; "
                "give each output its own path"
            )
        kinds[real_path] = kind


def write_output(path: Path, content: str | bytes, kind: OutputKind) -> bool:
    """Write `content` to `path`, text as UTF-8. Return False if a stronger certificate there is kept instead."""
    data = content.encode() if isinstance(content, str) else content
    check_outputs((path, kind))
    with _convert_os_errors(path):
        if kind.is_weaker and path.exists() and kind.is_weaker(data, path.read_bytes()):
            return False
    with open_output(path, kind) as temporary_path:
        temporary_path.write_bytes(data)
    return True


@contextmanager
def open_output(path: Path, kind: OutputKind) -> Iterator[Path]:
    """Yield a temporary path with the suffix of `path`, which replaces `path` only if the block completes.

    This is for streamed content. Certificates go through `write_output`, which compares them.
    """
    check_outputs((path, kind))
    target = Path(os.path.realpath(path))  # a symbolic link stays one
    temporary_path = target.parent / f".{secrets.token_hex(8)}.part{path.suffix}"
    with _convert_os_errors(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        with _remove_on_exit(temporary_path):
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            _check_output(path, kind)  # the block may have run for long, and read further inputs
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary_path)
            temporary_path.replace(target)


def _check_output(path: Path, kind: OutputKind) -> None:
    target = Path(os.path.realpath(path))  # `missing/../file` does not exist until its directories are made
    ancestor = next(parent for parent in (*target.parents, target) if parent.exists())
    if not ancestor.is_dir():
        raise BadInput(f"{path}: cannot be written: {ancestor} is not a directory")
    if not target.exists():
        return
    status = target.stat()
    if not stat.S_ISREG(status.st_mode):
        file_type = "a directory" if target.is_dir() else "not a regular file"
        raise BadInput(f"{path}: cannot be written: it is {file_type}; give a file name for {kind.description}")
    if (input_path := find_input(status)) is not None:
        alias = "" if input_path == path else f" as {input_path}"
        raise BadInput(f"{path}: refusing to replace a file that this command reads{alias}; choose another output path")
    if status.st_size and not _has_signature(target, kind):
        raise BadInput(
            f"{path}: refusing to replace an existing file that is not {kind.description} written by dgproofs; "
            "choose another output path, or delete the file"
        )


def _has_signature(path: Path, kind: OutputKind) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(re.match(kind.signature, content, re.DOTALL))


@contextmanager
def _convert_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def _remove_on_exit(temporary_path: Path) -> Iterator[None]:
    """Remove `temporary_path` when the block ends, or when SIGTERM ends the process without unwinding the stack."""
    # Python sets handlers from the main thread only, and a program's own handler takes precedence.
    installs_handler = (
        threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    )
    if installs_handler:
        signal.signal(signal.SIGTERM, _handle_sigterm)
    _TEMPORARY_PATHS.add(temporary_path)
    try:
        yield
    finally:
        temporary_path.unlink(missing_ok=True)
        _TEMPORARY_PATHS.discard(temporary_path)
        if installs_handler:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _handle_sigterm(signal_number: int, _frame: object) -> None:
    for temporary_path in list(_TEMPORARY_PATHS):
        with suppress(OSError):
            temporary_path.unlink()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
