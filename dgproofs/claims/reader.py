"""Read claim files: TOML with one table for each claim or finding. The bundled papers are claim files too."""

from functools import cache
from pathlib import Path

from dgproofs.claims.claims import Claim, add_error_location, read_claim
from dgproofs.claims.definitions import LIBRARY_DIRECTORY
from dgproofs.claims.discovery import CLAIM_FILE_SUFFIX
from dgproofs.claims.findings import Finding, read_finding
from dgproofs.io.files import read_text
from dgproofs.io.toml import parse_toml
from dgproofs.kernel.errors import BadInput

MAX_CLAIM_FILE_BYTES = 2**20
PAPERS_DIRECTORY = Path(__file__).resolve().parents[1] / "papers"

Entries = dict[str, Claim | Finding]


def read_claim_file(path: Path) -> Entries:
    return parse_claim_file(read_text(path, MAX_CLAIM_FILE_BYTES), path)


def parse_claim_file(text: str, path: Path) -> Entries:
    """Return the claims and findings in `text`, in file order. `path` is used in error messages."""
    with add_error_location(path):
        tables = _parse_tables(text)
    return {id: (read_finding if "status" in table else read_claim)(id, table, path) for id, table in tables.items()}


def _parse_tables(text: str) -> dict[str, dict[str, object]]:
    if text.lstrip().startswith("{"):
        raise BadInput("this is JSON, but a claim file is TOML; a certificate is for `dgproofs check`")
    tables = parse_toml(text, parse_float=str)  # as text, 0.1 stays exact
    for id, table in tables.items():
        if not isinstance(table, dict):
            raise BadInput(f"the key {id!r:.40} is outside any claim; start each claim with a line such as [my-id]")
    if not tables:
        raise BadInput("the file holds no claim; start each claim with a line such as [my-id]")
    return tables


def is_bundled(path: Path) -> bool:
    return path.resolve().parent in (PAPERS_DIRECTORY, LIBRARY_DIRECTORY)


def load_entries(path: Path) -> Entries:
    """Return the entries of `path`. A bundled file is cached, so its claims are always the same objects."""
    return _load_bundled_file(path.resolve()) if is_bundled(path) else read_claim_file(path)


@cache
def _load_bundled_file(path: Path) -> Entries:
    return read_claim_file(path)


@cache
def load_bundled_files() -> dict[Path, Entries]:
    """Return the files of the two papers, which are the default targets."""
    return {path: _load_bundled_file(path) for path in sorted(PAPERS_DIRECTORY.glob("*.toml"))}


def load_library_claims() -> list[Claim]:
    """Return the claims of the standard library. Any claim can use one by its id."""
    paths = sorted(LIBRARY_DIRECTORY.glob(f"*{CLAIM_FILE_SUFFIX}"))
    return [entry for path in paths for entry in _load_bundled_file(path).values() if isinstance(entry, Claim)]


@cache
def load_bundled_entries() -> Entries:
    entry_by_id: Entries = {}
    paper_entries = [entry for entries in load_bundled_files().values() for entry in entries.values()]
    for entry in [*paper_entries, *load_library_claims()]:
        if entry_by_id.setdefault(entry.id, entry) is not entry:
            raise BadInput(f"{entry.location}: the id is also in {entry_by_id[entry.id].file}")
    return entry_by_id
