"""The results of a run, for each claim and each finding."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from flint import fmpq

from dgproofs.algebra.rationals import convert_to_fraction
from dgproofs.claims.certificate_store import Certificate
from dgproofs.claims.claims import Claim, add_error_location
from dgproofs.claims.cross_check_result import CrossCheckResult
from dgproofs.claims.findings import Finding
from dgproofs.claims.notebook_html import ResultRow, render_claim_html, render_verification_html
from dgproofs.claims.result_files import WITNESS_FILE, get_witness_path, save_certificate, write_witness
from dgproofs.claims.selection import ClaimLibrary, Selection, Target
from dgproofs.claims.statement_text import format_statement_lines
from dgproofs.claims.witness_view import WitnessView, format_decimal, serialize_value
from dgproofs.io.output import check_outputs
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import Document
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Field
from dgproofs.kernel.syntax.statement import Statement

MAX_EQUATIONS = 40
MISSING_EXAMPLE = "no example of the assumptions is checked, so they may be contradictory"


@dataclass(frozen=True, repr=False)
class ClaimResult:
    """The kernel's verdict on a claim. Without an accepted certificate it is `unknown`, and `note` says why."""

    claim: Claim
    checked: CheckedClaim | None = None
    document: Document | None = None  # the certificate that the kernel has accepted
    certificate: Path | None = None  # where that is stored
    note: str = ""
    seconds: float | None = None  # how long the search took, if there was one
    cross_check: CrossCheckResult | None = None
    failed_hint: Mapping[str, Any] | None = None  # a false hint of the search: its path, formula and counterexample
    found_hints: tuple[Any, ...] = ()  # `proof` hints for what the search found by itself, such as an invariant

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def verdict(self) -> str:
        return self.checked.verdict if self.checked else "unknown"

    @property
    def assumes(self) -> tuple[str, ...]:
        return self.checked.assumes if self.checked else ()

    @property
    def vacuous(self) -> bool | None:
        return self.checked.vacuous if self.checked else None

    @property
    def lacks_example(self) -> bool:
        return self.verdict == "proved" and self.vacuous is None

    @property
    def accepted_certificate(self) -> Certificate | None:
        return Certificate(self.document, self.checked) if self.document and self.checked else None

    @property
    def lower(self) -> Fraction | None:
        return None if self.checked is None or self.checked.lower is None else convert_to_fraction(self.checked.lower)

    @property
    def upper(self) -> Fraction | None:
        return None if self.checked is None or self.checked.upper is None else convert_to_fraction(self.checked.upper)

    @property
    def witness(self) -> dict[str, Any] | None:
        """The counterexample, the worst-case instance or the example of the assumptions, as it is stored."""
        return self.checked.witness if self.checked else None

    @property
    def ok(self) -> bool:
        return not self.problem

    def __bool__(self) -> bool:
        raise TypeError('a result has no truth value; test `.ok`, or `.verdict == "proved"`')

    @cached_property
    def problem(self) -> str:
        """Why the claim fails the run, in a line; empty if it does not."""
        if self.cross_check and self.cross_check.problem:
            return self.cross_check.problem
        if self.vacuous:
            return "vacuous: the assumptions contradict each other"
        if self.checked is None or self.verdict == "unknown":
            return (self.checked and self.checked.note) or self.note or "only one bound of the bracket is certified"
        if self.verdict != self.claim.expect:
            return f"expected {self.claim.expect}, but it is {self.verdict}"
        if self.lacks_example and self.claim.require_example:
            return (
                f"{MISSING_EXAMPLE}; run `dgproofs prove` with a longer --timeout, give an example as `witness`, "
                "or add `require_example = false` to the claim"
            )
        if self.claim.within and not _is_bracket_within(self.claim, self.checked):
            return f"the bracket is not within [{', '.join(self.claim.within)}]"
        return ""

    @property
    def witness_statement(self) -> Statement:
        """The statement that the witness is a model of. With `minimize`, it has the lower bound in `set`."""
        if self.checked is None or self.checked.witness is None:
            raise BadInput(f"{self.claim.location}: it has no witness")
        return (self.checked.at_lower or self.checked).statement

    @cached_property
    def witness_view(self) -> WitnessView:
        """The witness, as an evaluator of expressions."""
        return WitnessView(self.witness_statement, self.witness)

    def value(self, expression: str) -> Any:
        """Evaluate `expression` at the witness: a Fraction, a tuple of them, a bool, or text for an irrational."""

        def convert_value(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(convert_value, value))
            return convert_to_fraction(value) if isinstance(value, fmpq) else serialize_value(value)

        return convert_value(self.witness_view.evaluate_expression(expression))

    def format_bracket(self) -> str:
        """Format the certified bounds in decimals, rounded outwards. Return "" if there is none."""
        lower_bound, upper_bound = (self.checked.lower, self.checked.upper) if self.checked else (None, None)
        prefix = "" if lower_bound is None else f"{format_decimal(lower_bound, 8, 'ROUND_FLOOR')} <= "
        suffix = "" if upper_bound is None else f" <= {format_decimal(upper_bound, 8, 'ROUND_CEILING')}"
        quantity = f"least {self.claim.table['minimize']}" if "minimize" in self.claim.table else "supremum"
        return f"{prefix}{quantity}{suffix}" if prefix or suffix else ""

    def counterexample(self) -> list[str]:
        """Return a refuted claim's counterexample as lines: its values, then the comparison that fails."""
        if self.verdict != "refuted":
            return []
        equations, omitted_count = (
            self.witness_view.format_equations(),
            len(self.witness_view.format_equations()) - MAX_EQUATIONS,
        )
        lines = equations[:MAX_EQUATIONS] + (
            [f"{omitted_count} more values (see --witnesses)"] if omitted_count > 0 else []
        )
        comparisons = [
            f"{failure.left} {failure.relation} {failure.right}"
            + (f" ({failure.decimal_text})" if failure.decimal_text else "")
            + (f" at {failure.location}" if failure.location else "")
            for failure in self.witness_view.find_failures()
        ]
        return [
            *lines,
            f"the goal needs {' or '.join(comparisons)}, which is false" if comparisons else "the goal is false",
        ]

    def format_details(self) -> list[str]:
        """Return the lines to display besides the verdict and the counterexample."""
        lines = [self.format_bracket(), self.problem, self.note]
        if self.cross_check and self.cross_check.status == "skipped":
            lines.append(self.cross_check.format_line())
        if self.lacks_example and not any("example" in line for line in lines):
            lines.append(MISSING_EXAMPLE)
        return list(filter(None, dict.fromkeys(lines)))

    def format_found_hints(self) -> str:
        """Return `found_hints` as TOML for the claim's key `proof`, or ""."""
        import tomli_w

        return tomli_w.dumps({self.id: {"proof": list(self.found_hints)}}) if self.found_hints else ""

    def save(self, path: Target) -> Path:
        """Write the certificate to a .json file, or add the claim to a .toml file and store its certificate."""
        return save_certificate(replace(self.claim, expect=self.verdict), self.accepted_certificate, Path(path))

    def save_witness(self, path: Target) -> Path:
        """Write every value that the claim reads at its witness: points, gradients and function values."""
        return write_witness(self.id, self.witness_view, Path(path))

    def to_json(self) -> dict[str, Any]:
        claim = self.claim
        entry: dict[str, Any] = {
            "id": self.id,
            "verdict": self.verdict,
            "assumes": list(self.assumes),
            "vacuous": self.vacuous,
        }
        entry |= {"certificate": self.certificate and str(self.certificate), "expect": claim.expect, "ok": self.ok}
        entry |= {"note": self.problem or self.note, "title": claim.title, "file": claim.file and str(claim.file)}
        extra_fields: dict[str, Any] = {"set": claim.table.get("set", {}), "seconds": self.seconds}
        if claim.has_bracket:
            bounds = (self.checked.lower, self.checked.upper) if self.checked else (None, None)
            extra_fields["lower"], extra_fields["upper"] = (None if bound is None else str(bound) for bound in bounds)
        if self.cross_check is not None:
            extra_fields["cross_check"] = self.cross_check.to_json()
        if self.failed_hint is not None:
            extra_fields["failed_hint"] = dict(self.failed_hint)
        if self.found_hints:
            extra_fields["hints"] = list(self.found_hints)
        if self.witness is not None:
            extra_fields["example" if self.verdict == "proved" else "witness"] = self.witness
        if self.verdict == "refuted":
            extra_fields["fails"] = [
                {"formula": failure.formula, "left": failure.left, "relation": failure.relation, "right": failure.right}
                | ({"at": failure.location} if failure.location else {})
                for failure in self.witness_view.find_failures()
            ]
        return entry | extra_fields

    def __repr__(self) -> str:
        return "\n  ".join([f"{self.id}: {self.verdict}", *self.format_details(), *self.counterexample()])

    def _repr_html_(self) -> str:
        facts = [f"rests on: {', '.join(self.assumes)}"] if self.assumes else []
        row = ResultRow(self.id, self.verdict, self.ok, self.format_details() + facts)
        return render_claim_html(row, self.claim.title, format_statement_lines(self.claim.table), self.counterexample())


def _is_bracket_within(claim: Claim, checked: CheckedClaim) -> bool:
    with add_error_location(claim.location):
        lower_endpoint, upper_endpoint = claim.parse_interval(checked.statement)
        model = Model(Field(), 0, lambda *_: None, {})
        try:
            is_above_lower = (
                lower_endpoint is None
                or model.field.compute_sign(checked.lower - model.evaluate_term(lower_endpoint)) >= 0
            )
            return is_above_lower and (
                upper_endpoint is None
                or model.field.compute_sign(model.evaluate_term(upper_endpoint) - checked.upper) >= 0
            )
        except Rejected:
            raise BadInput(f"within: an endpoint of {list(claim.within or ())} is undefined") from None


@dataclass(frozen=True)
class FindingResult:
    """A finding, which has its status only if its claims got their expected verdicts in this run."""

    finding: Finding
    claims: tuple[ClaimResult, ...] = field(repr=False)

    @property
    def id(self) -> str:
        return self.finding.id

    @property
    def problem(self) -> str:
        if not self.claims and self.finding.requires_claims:
            return "it names no claim"
        if failed_ids := [result.id for result in self.claims if not result.ok]:
            return f"not as expected: {', '.join(failed_ids)}"
        if overridden_ids := [result.id for result in self.claims if result.claim.overrides]:
            return f"--set leaves only a special case of {', '.join(overridden_ids)}"
        return ""

    @property
    def ok(self) -> bool:
        return not self.problem

    @property
    def status(self) -> str:
        return self.finding.status if self.ok else "unsupported"

    @property
    def assumes(self) -> tuple[str, ...]:
        return tuple(sorted({fact for result in self.claims for fact in result.assumes}))

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": self.status,
            "claims": list(self.finding.claims),
            "ok": self.ok,
            "note": self.problem,
            "title": self.finding.title,
            "summary": self.finding.summary,
            "informal": self.finding.informal,
            "source": self.finding.source,
            "breaks": list(self.finding.breaks),
            "assumes": list(self.assumes),
        }


@dataclass(frozen=True, repr=False)
class Verification:
    """The result of `verify` or `prove`. Index it by a claim's id."""

    claims: tuple[ClaimResult, ...]
    findings: tuple[FindingResult, ...]
    selection: Selection

    @classmethod
    def from_results(cls, selection: Selection, results: Mapping[Claim, ClaimResult]) -> "Verification":
        findings = [FindingResult(f, tuple(results[c] for c in claims)) for f, claims in selection.findings.items()]
        return cls(tuple(results[claim] for claim in selection.claims), tuple(findings), selection)

    @classmethod
    def merge_results(cls, parts: Sequence["ClaimResult | Verification"]) -> "Verification":
        """Return one run with the claims and findings of all `parts`."""
        claims = tuple(result for part in parts for result in (part if isinstance(part, Verification) else [part]))
        findings = tuple(result for part in parts if isinstance(part, Verification) for result in part.findings)
        selection = Selection(
            ClaimLibrary({}),
            tuple(result.claim for result in claims),
            {result.finding: tuple(each.claim for each in result.claims) for result in findings},
            frozenset(result.claim for result in claims),
            ", ".join(result.id for result in claims),
        )
        return cls(claims, findings, selection)

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self.claims) and all(result.ok for result in self.findings)

    def __bool__(self) -> bool:
        return self.ok

    def __iter__(self) -> Iterator[ClaimResult]:
        return iter(self.claims)

    def __getitem__(self, id: str) -> ClaimResult:
        matches = [result for result in self.claims if result.id == id]
        if len(matches) != 1:
            raise KeyError(f"{len(matches)} claims of this run have the id {id!r}")
        return matches[0]

    def finding(self, id: str) -> FindingResult:
        return {result.id: result for result in self.findings}[id]

    def save_witnesses(self, directory: Target) -> list[Path]:
        """Write each counterexample and each worst-case instance to its own file in `directory`."""
        results = [result for result in self.claims if result.witness is not None and result.verdict != "proved"]
        paths = [get_witness_path(result.claim, Path(directory)) for result in results]
        check_outputs(*((path, WITNESS_FILE) for path in paths))
        return [result.save_witness(path) for result, path in zip(results, paths, strict=True)]

    def format_summary(self) -> str:
        """Format the counts of statuses and verdicts as one line."""
        parts = [
            _format_counts("finding", [r.status for r in self.findings]),
            _format_counts("claim", [r.verdict for r in self.claims]),
            _format_counts("cross-check", [r.cross_check.status for r in self.claims if r.cross_check]),
        ]
        failure_count = sum(not result.ok for result in self.claims) + sum(not result.ok for result in self.findings)
        return " ".join(
            [*filter(None, parts), f"{failure_count} not as expected." if failure_count else "All as expected."]
        )

    def describe_scope(self) -> str:
        """Return the line that names the files and ids that the run has checked."""
        return f"Checked: {self.selection.description}."

    def to_json(self) -> dict[str, Any]:
        claims, findings = [r.to_json() for r in self.claims], [r.to_json() for r in self.findings]
        return {"ok": self.ok, "claims": claims, "findings": findings}

    def __repr__(self) -> str:
        findings = [f"{result.id}: {result.status}" for result in self.findings]
        return "\n".join([*findings, *map(repr, self.claims), self.format_summary(), self.describe_scope()])

    def _repr_html_(self) -> str:
        findings = [
            ResultRow(r.id, r.status, r.ok, [r.problem or r.finding.summary or r.finding.source]) for r in self.findings
        ]
        claims = [
            ResultRow(r.id, r.verdict, r.ok, [r.claim.title, *r.format_details(), *r.counterexample()])
            for r in self.claims
        ]
        return render_verification_html(findings, claims, f"{self.format_summary()} {self.describe_scope()}")


def _format_counts(noun: str, labels: list[str]) -> str:
    count_text = ", ".join(
        f"{labels.count(label)} {label}" for label in sorted(set(labels), key=lambda w: (-labels.count(w), w))
    )
    return f"{len(labels)} {noun}{'s' * (len(labels) > 1)}: {count_text}." if labels else ""
