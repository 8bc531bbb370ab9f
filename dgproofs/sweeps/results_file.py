"""Write a sweep's runs.csv."""

import csv
import io
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from dgproofs.io.files import read_bytes
from dgproofs.io.output import OutputKind, write_output
from dgproofs.sweeps.checkpoint import FORMAT_VERSION, Checkpoint
from dgproofs.sweeps.source_digest import SOURCE_DIGEST

CSV_COLUMNS = (
    *("problem", "setting", "parameters", "learner", "seed", "ratio"),
    *("status", "rounds", "regret", "bound", "bound_status", "note"),
)
RESULTS_KIND = OutputKind("a table of sweep results", ",".join([*CSV_COLUMNS, "format"]).encode())
_SOURCE_KEY = "runs.csv source"  # the checkpoint entry with the digest of the code that wrote the file


def write_results(path: Path, rows: Sequence[Mapping[str, Any]], checkpoint: Checkpoint) -> Path | None:
    """Write `rows` to `path`. Return the path of the backup, if one was made.

    Results from other code cannot be recomputed, so a different file from other code is copied first.
    """
    content, backup_path = format_csv(rows).encode(), None
    is_same_code = checkpoint.results.get(_SOURCE_KEY) == SOURCE_DIGEST
    if path.exists() and not is_same_code:
        previous = read_bytes(path, 1 << 30, replaceable=True)
        if previous not in (b"", content):
            backup_path = path.with_stem(f"{path.stem}-previous-{sha256(previous).hexdigest()[:12]}")
            write_output(backup_path, previous, RESULTS_KIND)
    write_output(path, content, RESULTS_KIND)
    if not is_same_code:
        checkpoint.append_result(_SOURCE_KEY, SOURCE_DIGEST)
    return backup_path


def format_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*CSV_COLUMNS, "format"])
    writer.writerows([*(_escape_csv_formula(row[column]) for column in CSV_COLUMNS), FORMAT_VERSION] for row in rows)
    return text.getvalue()


def _escape_csv_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
