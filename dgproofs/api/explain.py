"""`explain`: describe claims and findings in words, from the certificates that this run has checked."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from dgproofs.api.verify import replay_claim, verify
from dgproofs.claims.claims import Claim
from dgproofs.claims.findings import Finding
from dgproofs.claims.reader import is_bundled, load_bundled_entries
from dgproofs.claims.results import ClaimResult, FindingResult, Verification
from dgproofs.claims.selection import Settings, Target
from dgproofs.exporters.prose.document_model import Article
from dgproofs.exporters.prose.latex import format_articles_latex
from dgproofs.exporters.prose.sections import ClaimDescription, build_finding_article
from dgproofs.exporters.prose.text import format_articles_text
from dgproofs.kernel.errors import BadInput


@dataclass(frozen=True, repr=False)
class Explanation:
    run: Verification
    findings: tuple[Article, ...] = field(repr=False)
    claims: tuple[Article, ...] = field(repr=False)

    @property
    def ok(self) -> bool:
        return self.run.ok

    def text(self, width: int = 80) -> str:
        return format_articles_text((*self.findings, *self.claims), width)

    def latex(self) -> str:
        """Return a LaTeX fragment for the body of a document."""
        return format_articles_latex((*self.findings, *self.claims))

    def to_json(self) -> dict[str, Any]:
        """Return the JSON of `verify`, with `text` and `latex` for each claim and finding."""
        result = self.run.to_json()
        for key, articles in (("findings", self.findings), ("claims", self.claims)):
            for entry, article in zip(result[key], articles, strict=True):
                entry |= {"text": format_articles_text([article]), "latex": format_articles_latex([article])}
        return result

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from dgproofs.exporters.report.page import render_articles  # it loads Jinja and networkx

        return render_articles(self.run, (*self.findings, *self.claims))


def explain(
    *targets: Target | ClaimResult | Verification, certificates: Target | None = None, settings: Settings | None = None
) -> Explanation:
    """Explain the statement, and the proof or counterexample, of each claim that `verify` replays for `targets`.

    The targets may instead be results of `prove`, `verify` or `prove_claim`, whose certificates are already checked.
    """
    if not targets:
        raise BadInput("name a claim, a finding or a claim file, as in `dgproofs explain dg.lemma4`")
    names = [target for target in targets if not isinstance(target, ClaimResult | Verification)]
    if names and len(names) < len(targets):
        raise BadInput("explain takes either results, or ids and claim files, but not both in one call")
    results = [target for target in targets if isinstance(target, ClaimResult | Verification)]
    run = verify(*names, certificates=certificates, settings=settings) if names else Verification.merge_results(results)
    supported_findings = _find_supported_findings(run, None if certificates is None else Path(certificates))
    descriptions = [
        ClaimDescription(result, findings) for result, findings in zip(run.claims, supported_findings, strict=True)
    ]
    return Explanation(
        run, tuple(map(build_finding_article, run.findings)), tuple(description.article for description in descriptions)
    )


def _find_supported_findings(run: Verification, directory: Path | None) -> list[list[FindingResult]]:
    """Return, for each claim of `run`, the unselected findings that it supports. Replay their other claims."""
    library, result_by_claim = run.selection.library, {result.claim: result for result in run.claims}
    entries = [entry for file in library.files.values() for entry in file.values()]
    entries += load_bundled_entries().values() if any(c.file and is_bundled(c.file) for c in result_by_claim) else []
    findings = [e for e in dict.fromkeys(entries) if isinstance(e, Finding) and e not in run.selection.findings]

    @cache
    def get_result(claim: Claim) -> ClaimResult:
        return result_by_claim[claim] if claim in result_by_claim else replay_claim(claim, directory)

    def is_supported_by(finding: Finding, claim: Claim) -> bool:
        return claim.id in finding.claims and library.resolve_claim(claim.id, finding).file == claim.file

    return [
        [
            FindingResult(f, tuple(map(get_result, library.get_claims(f))))
            for f in findings
            if is_supported_by(f, result.claim)
        ]
        for result in run.claims
    ]
