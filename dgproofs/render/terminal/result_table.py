"""Print the result of `tabulate`: one table for each claim."""

from dgproofs.api.tabulate import ResultTable, TableRow
from dgproofs.claims.witness_view import format_decimal
from dgproofs.render.terminal.page import Page


def print_result_table(table: ResultTable) -> None:
    page = Page()
    for rows in table.group_rows():
        claim = rows[0].result.claim
        page.add_paragraph(claim.id + f": {claim.title}" * bool(claim.title), 0, "bold")
        header = [*rows[0].settings, "verdict", *(["lower", "upper"] if claim.has_bracket else [])]
        cells = [_format_cells(row) for row in rows]
        widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
        page.add_line((_join_cells(header, widths), "dim"))
        for row, row_cells in zip(rows, cells, strict=True):
            page.add_line((_join_cells(row_cells, widths), "" if row.result.ok else "bold red"))
            if row.result.problem:
                page.add_paragraph(row.result.problem, 4)
        page.add_blank_line()
    page.add_paragraph(table.verification.format_summary(), style="" if table.ok else "bold red")
    page.print_lines()


def _format_cells(row: TableRow) -> list[str]:
    """Return the settings, the verdict and any bracket, which is rounded outwards."""
    result = row.result
    cells = [*row.settings.values(), result.verdict if result.ok else result.verdict.upper()]
    if result.claim.has_bracket:
        bounds = (result.checked.lower, result.checked.upper) if result.checked else (None, None)
        for bound, rounding in zip(bounds, ("ROUND_FLOOR", "ROUND_CEILING"), strict=True):
            cells.append("none" if bound is None else format_decimal(bound, 8, rounding))
    return cells


def _join_cells(cells: list[str], widths: list[int]) -> str:
    return ("  " + "  ".join(map(str.ljust, cells, widths))).rstrip()
