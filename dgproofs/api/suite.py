"""Run claim files under a test runner, which requests one claim or finding at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dgproofs.api.prove import decide_claims
from dgproofs.api.verify import replay_claim
from dgproofs.claims.claims import Claim
from dgproofs.claims.findings import Finding
from dgproofs.claims.reader import load_entries
from dgproofs.claims.results import ClaimResult, FindingResult
from dgproofs.claims.selection import ClaimLibrary


@dataclass(frozen=True)
class ClaimSuite:
    """Caches results, so that each claim is replayed or searched for at most once."""

    directory: Path | None
    timeout: float | None  # None never searches
    force: bool
    library: ClaimLibrary = field(default_factory=lambda: ClaimLibrary({}))
    results: dict[Claim, ClaimResult] = field(default_factory=dict)

    def add_file(self, path: Path) -> list[Claim | Finding]:
        if path not in self.library.files:
            self.library.files[path] = load_entries(path)
        return list(self.library.files[path].values())

    def search_entries(self, entries: Iterable[Claim | Finding]) -> None:
        if self.timeout is not None:
            claims = [claim for entry in entries for claim in self.library.get_claims(entry)]
            results = decide_claims(
                claims, self.library, self.directory, self.timeout, force=self.force, known_results=self.results
            )
            self.results.update({claim: results[claim] for claim in claims})

    def get_result(self, entry: Claim | Finding) -> ClaimResult | FindingResult:
        claims = self.library.get_claims(entry)
        if any(claim not in self.results for claim in claims):
            self.search_entries([entry])
        for claim in claims:
            if claim not in self.results:
                self.results[claim] = replay_claim(claim, self.directory)
        claim_results = tuple(self.results[claim] for claim in claims)
        return FindingResult(entry, claim_results) if isinstance(entry, Finding) else claim_results[0]
