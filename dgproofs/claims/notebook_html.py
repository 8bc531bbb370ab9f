"""Render results as HTML for a notebook. All text passes through `_render_element`, which escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

# Notebooks typeset text between dollar signs, except inside these classes.
_CONTAINER_TEMPLATE = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'
_COLOURS = {"false": "#d9382c", "corrected": "#b8860b", "refuted": "#a64ca6", "cited": "gray", "open": "gray"}
_CELL_STYLE = "text-align:left;vertical-align:top;white-space:pre-wrap"


@dataclass(frozen=True)
class ResultRow:
    """The displayed text of one claim or finding."""

    id: str
    label: str  # the verdict or status
    ok: bool
    lines: Sequence[str]


def render_claim_html(row: ResultRow, title: str, statement: Sequence[str], counterexample: Sequence[str]) -> str:
    """Render one claim. `statement` and `counterexample` are lines of text."""
    blocks = [f"<p>{_render_element('code', row.id)} {_render_label(row)} {_render_element('i', title)}</p>"]
    blocks += [_render_element("pre", "\n".join(statement)), *(_render_element("p", line) for line in row.lines)]
    if counterexample:
        blocks += [_render_element("p", "Counterexample:"), _render_element("pre", "\n".join(counterexample))]
    return _CONTAINER_TEMPLATE.format("".join(blocks))


def render_verification_html(findings: Sequence[ResultRow], claims: Sequence[ResultRow], summary: str) -> str:
    """Render a run. The table of `claims` is collapsed if there are `findings`."""
    claim_table = _render_table(claims)
    if findings:
        claim_table = f"<details><summary>Claims</summary>{claim_table}</details>"
    return _CONTAINER_TEMPLATE.format(_render_table(findings) + claim_table + _render_element("p", summary))


def _render_table(rows: Sequence[ResultRow]) -> str:
    return f"<table>{''.join(map(_render_row, rows))}</table>" if rows else ""


def _render_row(row: ResultRow) -> str:
    text = "\n".join(filter(None, row.lines))
    cells = [_render_element("code", row.id), _render_label(row), _render_element("span", text)]
    return "<tr>" + "".join(f'<td style="{_CELL_STYLE}">{cell}</td>' for cell in cells) + "</tr>"


def _render_label(row: ResultRow) -> str:
    colour = _COLOURS.get(row.label, "#2e8b57") if row.ok else "#d9382c"
    return f'<span style="color:{colour}">{_render_element("b", row.label)}</span>'


def _render_element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"
