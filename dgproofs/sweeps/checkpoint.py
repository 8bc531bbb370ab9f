"""Store a sweep's checkpoint: a header line, then one JSON line [key, result] appended for each task.

A kill can truncate only the last line. That line is then invalid JSON, and its task is repeated.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dgproofs.io.files import read_bytes
from dgproofs.io.output import OutputKind, write_output
from dgproofs.kernel.errors import BadInput
from dgproofs.sweeps.source_digest import SOURCE_DIGEST

FORMAT_VERSION = 1
_HEADER = json.dumps({"dgproofs-sweep": FORMAT_VERSION})
CHECKPOINT_KIND = OutputKind("a sweep checkpoint", rb'\{"dgproofs-sweep": ')
_RELEASE = version("dgproofs")


def compute_task_key(*identity: object) -> str:
    """Return a digest of `identity` and the code, so that no result is reused after an edit or an upgrade."""
    return sha256(json.dumps([_RELEASE, SOURCE_DIGEST, identity], sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    results: dict[str, Any]

    def append_result(self, key: str, result: Any) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(f"\n{json.dumps([key, result])}".encode())  # the leading newline ends a truncated line
        except OSError as error:
            raise BadInput(f"{self.path}: cannot be written: {error.strerror}") from None
        self.results[key] = result


def open_checkpoint(path: Path) -> Checkpoint:
    if not path.exists() or path.stat().st_size == 0:
        write_output(path, _HEADER, CHECKPOINT_KIND)
    header, *lines = read_bytes(path, 1 << 30, replaceable=True).splitlines()
    if header != _HEADER.encode():
        raise BadInput(
            f"{path}: not a sweep checkpoint of format {FORMAT_VERSION}; upgrade dgproofs, or use another --output"
        )
    results = {}
    for line in lines:
        with suppress(ValueError, TypeError):
            key, result = json.loads(line)
            results[key] = result
    return Checkpoint(path, results)
