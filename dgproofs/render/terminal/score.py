"""Print the result of `score` on a terminal."""

from fractions import Fraction

from dgproofs.api.score import ScoreResult
from dgproofs.kernel.games.constants import Enclosure, round_to_decimal
from dgproofs.render.terminal.graphs import print_rows


def print_score_result(result: ScoreResult) -> None:
    lower, upper = result.optimum.lower, result.optimum.upper
    optimum = _format_number(lower) if lower == upper else Enclosure(lower, upper).describe(9)
    rows = [
        ("Objective", f"{_format_number(result.objective)}: {result.formula}"),
        ("Optimum", f"{optimum}, certified"),
        ("Gap", _format_number(result.gap)),
        ("Baselines", ", ".join(f"{name} {_format_number(value)}" for name, value in result.baselines.items())),
    ]
    if result.adjustment:
        rows.append(("Adjusted", f"to be feasible, by at most {float(result.adjustment):.2g} in a coordinate"))
    print_rows(rows)


def _format_number(value: Fraction) -> str:
    """Format `value` exactly if it is short, and otherwise to six digits."""
    if max(abs(value.numerator), value.denominator) < 1000:
        return str(value)
    return f"{round_to_decimal(value, 6, up=True):g}"
