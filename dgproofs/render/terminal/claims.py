"""Print the result of `verify` or `prove`: findings, claims, counterexamples and counts."""

from dgproofs.claims.results import ClaimResult, FindingResult, Verification
from dgproofs.claims.statement_text import format_statement_lines
from dgproofs.render.terminal.page import Page

INDENT = 13
_STYLES = {"holds": "green", "proved": "green", "bounded": "green", "corrected": "yellow", "false": "bold red",
           "refuted": "magenta", "cited": "dim", "open": "dim"}  # fmt: skip


def print_verification(run: Verification, verbose: bool = False, shows_hints: bool = False) -> None:
    page, requested_claims = Page(), run.selection.requested_claims
    supporting_claims = {result.claim for finding in run.findings for result in finding.claims}
    refuting_claims = {r.claim for finding in run.findings if finding.status == "false" for r in finding.claims}
    listed_results = [
        r
        for r in run.claims
        if verbose
        or r.claim in requested_claims
        or not r.ok
        or not supporting_claims
        or (r.cross_check and r.cross_check.status == "skipped")
    ]

    id_width = min(max((len(finding.id) for finding in run.findings), default=0), 32)
    for finding in run.findings:
        _add_finding(
            page, finding, id_width, verbose or any(result.claim in requested_claims for result in finding.claims)
        )
    if any(result.finding.informal for result in run.findings):
        page.add_paragraph(
            "† Part of the statement is left to prose" + "; -v says which" * (not verbose) + ".", 0, "dim"
        )
    page.add_blank_line()
    id_width = min(max((len(result.id) for result in listed_results), default=0), 32)
    for result in listed_results:
        _add_row(page, result.verdict, result.ok, result.id, id_width, result.claim.title)
        _add_goal(page, result, INDENT)
        add_claim_details(page, result, INDENT, verbose)
    for result in run.claims:
        if result.claim in refuting_claims and result.verdict == "refuted" and result not in listed_results:
            page.add_blank_line()
            page.add_paragraph(
                f"Counterexample to {result.id}" + f": {result.claim.title}" * bool(result.claim.title), 0, "bold", 2
            )
            _add_goal(page, result, 2)
            _add_counterexample(page, result, 2)
    for result in run.claims if shows_hints else ():
        page.add_blank_line()
        for line in result.format_found_hints().splitlines():
            page.add_line((line, ""))
    page.add_blank_line()
    summary = run.format_summary()
    for line in summary.replace(". ", ".\n").splitlines() if len(summary) > page.width else [summary]:
        page.add_paragraph(line, style="" if run.ok else "bold red")
    page.add_line((run.describe_scope(), ""))
    page.print_lines()


def _add_row(page: Page, outcome: str, ok: bool, id: str, id_width: int, title: str) -> None:
    style, title_fits = (
        _STYLES[outcome] if ok else "bold red",
        INDENT + max(id_width, len(id)) + 2 + len(title) <= page.width,
    )
    label = f"{outcome if ok else outcome.upper():<{INDENT}}"
    page.add_line(
        (label, style),
        (id, "bold"),
        (" " * (max(id_width - len(id), 0) + 2) + title if title and title_fits else "", ""),
    )
    if not title_fits:
        page.add_paragraph(title, INDENT)


def _add_finding(page: Page, result: FindingResult, id_width: int, verbose: bool) -> None:
    finding = result.finding
    _add_row(
        page,
        result.status,
        result.ok,
        result.id,
        id_width,
        f"{finding.title} †".strip() if finding.informal else finding.title,
    )
    if not result.ok:
        page.add_paragraph(result.problem, INDENT)
    elif verbose or result.status in ("false", "corrected"):
        page.add_paragraph(finding.summary, INDENT)
    if verbose:
        page.add_paragraph(finding.informal and f"left to prose: {finding.informal}", INDENT, "dim")
        page.add_paragraph(finding.source and f"source: {finding.source}", INDENT, "dim")


def add_claim_details(page: Page, result: ClaimResult, indent: int, show_facts: bool) -> None:
    if result.claim.overrides and result.verdict != "refuted":
        page.add_items([f"{name} = {value}" for name, value in result.claim.overrides.items()], indent)
    for line in result.format_details():
        page.add_paragraph(line, indent)
    if result.verdict == "refuted":
        _add_counterexample(page, result, indent)
    if show_facts and result.cross_check and result.cross_check.status == "passed":
        page.add_paragraph(result.cross_check.format_line(), indent, "dim")
    if show_facts and result.assumes:
        page.add_paragraph(f"rests on: {', '.join(result.assumes)}", indent, "dim")


def _add_goal(page: Page, result: ClaimResult, indent: int) -> None:
    """Add the goal of a refuted claim, to which the counterexample's values refer."""
    if result.verdict == "refuted":
        page.add_paragraph(f"goal: {result.claim.table['goal']}", indent, hanging_indent=2)


def _add_counterexample(page: Page, result: ClaimResult, indent: int) -> None:
    *values, conclusion = result.counterexample()
    page.add_items(values, indent)
    page.add_paragraph(conclusion, indent, hanging_indent=2)


def format_failure_lines(result: ClaimResult | FindingResult) -> list[str]:
    """Format a failing `result` for pytest: the cause, then the statement and any counterexample."""
    if isinstance(result, FindingResult):
        causes = [f"  {claim.id}: {claim.problem}" for claim in result.claims if not claim.ok]
        return [f"the finding is unsupported: {result.problem}", *causes]
    detail_lines = [line for line in result.format_details() if line != result.problem]
    lines = [result.problem, *detail_lines, "", *(f"  {line}" for line in format_statement_lines(result.claim.table))]
    counterexample_lines = [f"  {line}" for line in result.counterexample()]
    return lines + (["", "counterexample:", *counterexample_lines] if counterexample_lines else [])
