"""Print the result of `check`: what each certificate proves."""

from dgproofs.api.check import CheckResult
from dgproofs.claims.results import ClaimResult
from dgproofs.render.terminal.claims import add_claim_details
from dgproofs.render.terminal.page import Page


def print_check_result(result: CheckResult) -> None:
    page = Page()
    for entry in result.claims:
        page.add_blank_line()
        page.add_line((str(entry.path), "bold" if entry.ok else "bold red"))
        if entry.established is None:
            page.add_paragraph(entry.problem, 2, "red")
            continue
        first_line, *other_lines = entry.established.describe().split("\n")
        page.add_paragraph(first_line, 2)
        for line in other_lines:
            page.add_paragraph(line, 4, hanging_indent=4, untruncated=True)
        if isinstance(entry.established, ClaimResult):
            add_claim_details(page, entry.established, 2, show_facts=True)
        if entry.cross_check is not None:
            page.add_paragraph(entry.cross_check.format_line(), 2, "red" if entry.cross_check.problem else "dim")
    if result.note:
        page.add_blank_line()
        page.add_paragraph(result.note)
    page.print_lines()
