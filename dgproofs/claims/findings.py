"""Parse a finding: the status of one item of a paper, and the claims that support it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dgproofs.claims.claims import add_error_location, read_text_field, require_known_keys
from dgproofs.kernel.errors import BadInput

STATUSES = ("holds", "corrected", "false", "cited", "open")
_TEXT_KEYS = ("title", "summary", "informal", "source")


@dataclass(frozen=True)
class Finding:
    id: str
    file: Path
    status: str  # as written; a run shows it only if the claims get their verdicts
    title: str
    summary: str
    informal: str  # the part that is not formalised
    source: str
    claims: tuple[str, ...]
    breaks: tuple[str, ...]  # the findings whose printed proof uses this one

    @property
    def requires_claims(self) -> bool:
        return self.status not in ("cited", "open")

    @property
    def location(self) -> str:
        return f"{self.file}: finding {self.id:.80}"


def read_finding(id: str, table: Mapping[str, Any], file: Path) -> Finding:
    with add_error_location(f"{file}: finding {id:.80}"):
        if "goal" in table or "maximize" in table:
            raise BadInput("`status` makes this table a finding; for a claim, write `expect`")
        require_known_keys(id, table, ("status", *_TEXT_KEYS, "claims", "breaks"))
        status = "false" if table["status"] is False else read_text_field(table, "status").lower()
        if status not in STATUSES:
            raise BadInput(f"status must be one of {', '.join(STATUSES)}, not {status!r:.40}")
        title, summary, informal, source = (read_text_field(table, key) for key in _TEXT_KEYS)
        if status == "cited" and not source:
            raise BadInput('a cited finding needs source = "…"')
        return Finding(
            id, file, status, title, summary, informal, source, _read_ids(table, "claims"), _read_ids(table, "breaks")
        )


def _read_ids(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    ids = table.get(key, [])
    if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
        raise BadInput(f"{key} must be a list of ids in quotes")
    return tuple(dict.fromkeys(ids))
