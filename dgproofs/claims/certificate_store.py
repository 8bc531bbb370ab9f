"""Locate and load each claim's certificate, and detect stale ones."""

import hashlib
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import PAPERS_DIRECTORY, is_bundled
from dgproofs.io.files import read_bytes
from dgproofs.kernel.claim_checker import CheckedClaim, ReplayCache, check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import MAX_BYTES, Document, read_document, require_table
from dgproofs.kernel.syntax.statement import STATEMENT_KEYS

DEFAULT_DIRECTORY = Path("certificates")
# A wheel holds them inside the package; a checkout, editable or not, beside it.
BUNDLED_DIRECTORY = (
    PAPERS_DIRECTORY.parent / DEFAULT_DIRECTORY
    if (PAPERS_DIRECTORY.parent / DEFAULT_DIRECTORY).is_dir()
    else PAPERS_DIRECTORY.parents[1] / DEFAULT_DIRECTORY
)

_PORTABLE_ID = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9][a-z0-9._-]{0,99}")  # no Windows device


@dataclass(frozen=True)
class Certificate:
    """A certificate document and the kernel's result for it."""

    document: Document = field(repr=False)
    checked: CheckedClaim


def get_certificate_file_name(claim: Claim) -> str:
    """Return the id of `claim` if it is a portable file name; otherwise a slug of id and settings, plus a hash."""
    if _PORTABLE_ID.fullmatch(claim.id) and not claim.overrides:
        return f"{claim.id}.json"
    slug = "_".join([claim.id, *(f"{name}={value}" for name, value in claim.overrides.items())])
    digest = hashlib.sha256(json.dumps([claim.id, claim.overrides], sort_keys=True).encode()).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9=_-]+', '-', slug).lstrip('-')[:60]}+{digest[:20]}.json"


def get_certificate_path(claim: Claim, directory: Path | None = None, *, for_writing: bool = False) -> Path:
    """Return the certificate path of `claim` under `directory`; by default, `certificates` beside its file.

    Bundled certificates are read from the package, and written under the working directory.
    """
    if claim.file is None:
        raise ValueError("a claim that has no file has no stored certificate")
    if directory is None and is_bundled(claim.file):
        directory = DEFAULT_DIRECTORY if for_writing or claim.overrides else BUNDLED_DIRECTORY
    return (directory or claim.file.parent / DEFAULT_DIRECTORY) / claim.file.stem / get_certificate_file_name(claim)


def find_differing_key(claim: Claim, statement_table: dict[str, Any]) -> str | None:
    """Return the first key at which `statement_table` differs from the statement of `claim`, or None."""
    return next((key for key in STATEMENT_KEYS if claim.table.get(key, ()) != statement_table.get(key, ())), None)


def check_certificate(claim: Claim, data: bytes, replay_cache: ReplayCache | None = None) -> Certificate:
    """Replay the certificate `data`. Raise Rejected if it is invalid or its statement is not that of `claim`."""
    try:
        document = read_document(data)
        statement_table = require_table(document.get("statement"), "its statement", (), STATEMENT_KEYS)
        if (key := find_differing_key(claim, statement_table)) is None:
            return Certificate(document, check_claim(document, replay_cache))
    except (BadInput, Rejected) as error:
        raise Rejected(f"the certificate is rejected: {error}") from None
    raise Rejected(f"the certificate is stale, since `{key}` has changed")


def load_certificate(claim: Claim, path: Path, replay_cache: ReplayCache | None = None) -> Certificate:
    """Replay the certificate at `path`. Raise Rejected if it is missing, stale, malformed or invalid."""
    if not os.path.exists(path):
        raise Rejected("the certificate is missing")
    try:
        data = read_bytes(path, MAX_BYTES, replaceable=True)
    except BadInput as error:
        raise Rejected(str(error)) from None
    return check_certificate(claim, data, replay_cache)
