"""The HTML anchor of each claim and finding. Anchors are numbered, since an id may be any text."""

from collections import defaultdict
from pathlib import Path

from dgproofs.claims.results import ClaimResult, FindingResult, Verification
from dgproofs.kernel.syntax.statement import Statement


class Links:
    def __init__(self, run: Verification) -> None:
        self._anchors: dict[object, str] = {result.claim: f"claim-{i}" for i, result in enumerate(run.claims, 1)}
        self._anchors |= {result.finding: f"finding-{i}" for i, result in enumerate(run.findings, 1)}
        self._claims: dict[str, list[ClaimResult]] = defaultdict(list)
        self._findings: dict[str, list[FindingResult]] = defaultdict(list)
        for claim in run.claims:
            self._claims[claim.id].append(claim)
        for finding in run.findings:
            self._findings[finding.id].append(finding)

    def get_anchor(self, result: ClaimResult | FindingResult) -> str:
        return self._anchors[result.claim if isinstance(result, ClaimResult) else result.finding]

    def get_finding(self, id: str, preferred_file: Path | None) -> FindingResult | None:
        return min(self._findings[id], key=lambda result: result.finding.file != preferred_file, default=None)

    def get_claim(self, id: str, statement: Statement) -> ClaimResult | None:
        """Return the run's claim that has both `id` and `statement`."""
        return next((result for result in self._claims[id] if result.claim.table == statement.table), None)

    def resolve_id(self, id: str, preferred_file: Path | None) -> str:
        """Return the anchor of `id`, looked up in `preferred_file` first, or "" if it is not on the page."""
        claim = min(self._claims[id], key=lambda result: result.claim.file != preferred_file, default=None)
        result_for_id = self.get_finding(id, preferred_file) if claim is None else claim
        return "" if result_for_id is None else self.get_anchor(result_for_id)
