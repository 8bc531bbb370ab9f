"""Print the reports of `constants` and `play` in the terminal."""

from collections.abc import Iterable, Sequence
from decimal import Context
from fractions import Fraction
from typing import TYPE_CHECKING

from rich.table import Table

from dgproofs.algebra.rationals import convert_to_fmpq
from dgproofs.games.loaders.grouped_csv import RowCounts
from dgproofs.games.protocol import Bound
from dgproofs.io.csv_reader import MISSING_VALUE_MARKERS, format_line_numbers, normalize_label
from dgproofs.io.escaping import escape_control_characters
from dgproofs.kernel.games.constants import Enclosure, round_to_decimal
from dgproofs.render.terminal.console import create_console

if TYPE_CHECKING:  # `play` must not import cvxpy
    from dgproofs.api.constants import ConstantsResult
    from dgproofs.api.play import PlayResult
    from dgproofs.games.constants.one_shot_solution import OneShotSolution
    from dgproofs.games.constants.value_bounds import ValueBound

STATUS_LABELS = {"proved": "proved here", "cited": "cited, not proved here", "unproved": "not proved: on paper only"}
_CONSTANT_LABELS = {
    "sigma_min": "σmin",
    "sigma_max": "σmax",
    "g": "g",
    "theorem1_constant": "c = g²σmin/(16σmax²)",
    "critical_alpha": "critical α",
}
_MAX_LISTED_ENTRIES = 24


def show_constants(result: "ConstantsResult") -> None:
    terminal, digits = create_console(), result.digits
    dimension = len(result.group_dro.parameters)
    terminal.print(
        f"{len(result.environment_names)} environments in dimension {dimension}{_format_row_counts(result.rows)}"
    )
    terminal.print(f"\nConstants, checked by the kernel to {digits:,} digits", style="bold")
    rows = ((label, _format_enclosure(result.enclosures[key], digits)) for key, label in _CONSTANT_LABELS.items())
    terminal.print(_build_grid(rows))
    for title, game in (("Group DRO", result.group_dro), ("Extrapolated", result.extrapolated)):
        if game:
            reference = f"α = {_format_decimal(game.alpha, 12)}, Proposition 2" if game.alpha else "Proposition 1"
            terminal.print(f"\n{title} ({reference})", style="bold")
            terminal.print(_build_one_shot_grid(game, result.environment_names, digits))
    if result.theorem1_applies:
        terminal.print(f"\nValue of the interpolation game at T = {result.rounds:,}", style="bold")
        terminal.print(f"  V_T {result.value.describe()}, by the proved bounds")
        terminal.print(_build_grid(_format_value_bound(bound, digits) for bound in result.value_bounds.values()))
    for note in result.notes:
        terminal.print(f"\n{note}")
    if result.certificate:
        terminal.print(f"\nCertificate: {escape_control_characters(result.certificate)}", soft_wrap=True)


def show_play(result: "PlayResult") -> None:
    terminal = create_console()
    terminal.print(format_play_title(result) + _format_row_counts(result.rows))
    if result.is_regret_exact:
        terminal.print(f"\nRegret {result.regret:.6g}", style="bold")
    else:
        terminal.print(f"\nRegret between {result.regret:.6g} and {result.regret_upper:.6g}", style="bold")
        terminal.print("  This is a bracket, as the best fixed β is not known exactly.")
    terminal.print(f"  The player's total loss is {result.loss:.6g}.")
    if result.bounds:
        terminal.print("\nBounds", style="bold")
        terminal.print(_build_grid(_format_regret_bound(bound, result.check_bound(bound)) for bound in result.bounds))
    else:
        terminal.print("\nNo bound applies to this learner and this adversary.")
    if forced := [bound for bound in result.bounds if bound.side == "lower" and bound.status == "proved"]:
        best = max(forced, key=lambda bound: bound.value)
        terminal.print(f"\nThis adversary forces a regret of {best.value:.6g} on every learner: {best.name}.")
    for note in result.notes:
        terminal.print(f"Note: {escape_control_characters(note)}.")


def format_play_title(result: "PlayResult") -> str:
    weights = f"weights ≥ −{result.game.alpha:g}" if result.game.alpha else "convex weights"
    title = f"{result.learner} against {result.adversary}, {result.rounds:,} rounds, {weights}"
    return escape_control_characters(title)


def _build_grid(rows: Iterable[Sequence[str]]) -> Table:
    """Lay out `rows` in indented columns, in which a long number is wrapped and never truncated."""
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    for row in rows:
        while len(table.columns) < len(row):
            table.add_column(overflow="fold")
        table.add_row(*row)
    return table


def _format_row_counts(rows: RowCounts | None) -> str:
    if rows is None:
        return ""
    text = f"; {sum(rows.groups.values()):,} rows used, {rows.dropped:,} dropped for a missing value"
    if rows.dropped_lines:
        text += f" ({format_line_numbers(rows.dropped_lines)})"
    for name, categories in rows.categories.items():
        description = f"{name} is one-hot encoded, against {categories[0]}: {_format_list(categories[1:])}"
        text += f"\nThe feature {escape_control_characters(description)}."
    for name, row_count in rows.groups.items():
        if normalize_label(name) in MISSING_VALUE_MARKERS:
            text += f"\nThe label {name!r} is read as a group of {row_count:,} rows, not as a missing value."
    return text


def _build_one_shot_grid(game: "OneShotSolution", names: Iterable[str], digits: int) -> Table:
    weights = [
        f"{escape_control_characters(name)}: {float(weight):.6g}"
        for name, weight in zip(names, game.weights, strict=True)
    ]
    parameters = [
        _format_enclosure(entry, min(digits, 6)).lstrip("=≈ ").removeprefix("in ") for entry in game.parameters
    ]
    value = _format_enclosure(game.value, digits)
    return _build_grid([("value", value), ("β", _format_list(parameters)), ("weights", _format_list(weights))])


def _format_list(entries: list[str]) -> str:
    omitted_count = len(entries) - _MAX_LISTED_ENTRIES
    suffix = f", and {omitted_count:,} more in --json" if omitted_count > 0 else ""
    return ", ".join(entries[:_MAX_LISTED_ENTRIES]) + suffix


def _format_value_bound(bound: "ValueBound", digits: int) -> tuple[str, ...]:
    enclosure, up = bound.enclosure, bound.side == "upper"
    endpoint = (enclosure.upper if up else enclosure.lower) or Fraction(0)
    inequality = f"{'≤' if up else '≥'} {round_to_decimal(endpoint, 6, up=up):g}"
    text = _format_enclosure(enclosure, digits) if bound.side == "exact" else inequality
    return text, bound.name, STATUS_LABELS[bound.status]


def _format_regret_bound(bound: Bound, holds: bool | None) -> tuple[str, ...]:
    verdict = {True: "holds", False: "BROKEN", None: "on average"}[holds]
    sign = "≤" if bound.side == "upper" else "≥"
    return f"{sign} {bound.value:.6g}", verdict, escape_control_characters(bound.name), STATUS_LABELS[bound.status]


def _format_enclosure(enclosure: Enclosure, digits: int) -> str:
    """Format a point `enclosure` as = and a fraction, a narrow one as ≈ and `digits` digits, and others in full."""
    lower, upper = enclosure.lower, enclosure.upper
    if lower is None or upper is None:
        return enclosure.describe()
    if upper - lower > max(abs(lower), abs(upper), Fraction(lower <= 0 <= upper)) / 10 ** (digits - 1):
        relative_width = (upper - lower) / max(abs(lower), abs(upper))
        return enclosure.describe(min(digits, 3 + len(str(int(1 / relative_width)))))
    if lower == upper:
        return f"= {convert_to_fmpq(lower)}"
    return "≈ 0" if lower <= 0 <= upper else f"≈ {_format_decimal((lower + upper) / 2, digits)}"


def _format_decimal(value: Fraction, digits: int) -> str:
    return f"{Context(prec=digits).divide(value.numerator, value.denominator):g}"
