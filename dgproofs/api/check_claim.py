"""Check a claim's certificate on its own, and match it with a claim file."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dgproofs.claims.certificate_store import find_differing_key
from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import read_claim_file
from dgproofs.claims.results import MISSING_EXAMPLE, ClaimResult
from dgproofs.claims.statement_text import format_statement_lines
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import Rejected
from dgproofs.kernel.json_reader import Document


class StandaloneClaimResult(ClaimResult):
    """The result for the statement inside a certificate."""

    @cached_property
    def problem(self) -> str:
        if self.lacks_example and self.claim.file is None:
            return (
                f"{MISSING_EXAMPLE}; run `dgproofs prove` again, "
                "or check it --against a claim file in which the claim has `require_example = false`"
            )
        return super().problem

    def describe(self) -> str:
        return "\n".join([f"{self.id!r} is {self.verdict}:", *format_statement_lines(self.claim.table)])

    def to_json(self) -> dict[str, Any]:
        entry = {
            key: value for key, value in super().to_json().items() if key not in ("expect", "title", "file", "seconds")
        }
        return entry | {"statement": self.claim.table}


def check_standalone_claim(document: Document) -> StandaloneClaimResult:
    checked = check_claim(document)
    return StandaloneClaimResult(Claim(checked.id, checked.statement.table, expect=checked.verdict), checked, document)


class ClaimFileMatcher:
    """Matches certificates with the claims of one claim file, for `check --against`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.claims = {id: entry for id, entry in read_claim_file(path).items() if isinstance(entry, Claim)}

    def match_certificate(self, document: Document, result: StandaloneClaimResult) -> StandaloneClaimResult:
        """Return `result` under the `expect`, `within` and `require_example` of the file's claim with its id.

        Raise Rejected if the statements differ. The certificate of a `maximize` claim may set more names than the file
        does, since a worst case is requested with `--set`. That of a goal may not: a special case does not prove it.
        """
        claim, statement_table = self.claims.get(result.id), document["statement"]
        if claim is None:
            raise Rejected(f"{self.path} has no claim {result.id!r:.80}")
        if claim.has_bracket:
            claim = claim.apply_settings(statement_table.get("set", {}) | claim.table.get("set", {}))
        if key := find_differing_key(claim, statement_table):
            raise Rejected(f"it is not about the claim {result.id!r:.80} of {self.path}: `{key}` differs")
        return replace(result, claim=replace(claim, overrides={}))

    def find_unchecked_ids(self, certificate_ids: Iterable[str]) -> list[str]:
        """Return the ids of the file's claims that are not among `certificate_ids`."""
        checked_ids = set(certificate_ids)
        return [id for id in self.claims if id not in checked_ids]
