"""Find the claim files in a directory."""

import os
from collections.abc import Iterator
from pathlib import Path

from dgproofs.io.file_names import is_sidecar_file
from dgproofs.kernel.errors import BadInput

CLAIM_FILE_SUFFIX = ".claims.toml"


def find_claim_files(directory: Path, *, recursive: bool) -> list[Path]:
    """Return the `*.claims.toml` files in `directory`, in any letter case. An unreadable directory is bad input."""
    return sorted(_iter_claim_files(directory, recursive, set()))


def _iter_claim_files(directory: Path, recursive: bool, visited: set[Path]) -> Iterator[Path]:
    visited.add(directory.resolve())
    try:
        paths = sorted(directory.iterdir())
    except OSError as error:
        raise BadInput(f"{directory}: cannot be searched for claim files: {error.strerror}") from None
    for path in paths:
        if not os.path.isdir(path):
            if path.name.lower().endswith(CLAIM_FILE_SUFFIX) and not is_sidecar_file(path):
                yield path
        elif recursive and path.resolve() not in visited:  # symbolic links can form a cycle
            yield from _iter_claim_files(path, recursive, visited)
