"""Read input files with size limits and clear errors, and format JSON."""

import json
from pathlib import Path
from typing import Any

from dgproofs.io.inputs import record_input
from dgproofs.kernel.errors import BadInput


def read_bytes(path: Path, max_bytes: int, *, replaceable: bool = False) -> bytes:
    """Read a file of at most `limit` bytes. Unless it is `replaceable`, no output of this command may replace it."""
    if not replaceable:
        record_input(path)
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise BadInput(f"{path}: the file is larger than the limit of {max_bytes >> 20} MiB")
    return data


def read_text(path: Path, max_bytes: int, *, replaceable: bool = False) -> str:
    """Read `path` as UTF-8, with or without a byte order mark. The parameters are those of `read_bytes`."""
    try:
        return read_bytes(path, max_bytes, replaceable=replaceable).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def format_json(document: Any) -> str:
    """Return `document` as compact JSON with a final newline."""
    return json.dumps(document, separators=(",", ":"), allow_nan=False) + "\n"
