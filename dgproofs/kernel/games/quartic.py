"""The constants of Theorem 2's game, β² and β⁴ + β²/(2α) on [−R, R], which have closed forms."""

from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq, fmpq_mat

from dgproofs.kernel.errors import require_true
from dgproofs.kernel.games.constants import GameConstants, OneShotGame, build_enclosure
from dgproofs.kernel.games.quadratics import SaddleBounds
from dgproofs.kernel.json_reader import Document, parse_rational, require_table


@dataclass(frozen=True)
class QuarticStatement:
    alpha: fmpq
    domain: fmpq
    dimension = 1
    environments = ("β²", "β⁴ + β²/(2α)")

    def evaluate_risks(self, beta: fmpq) -> list[fmpq]:
        return [beta**2, beta**4 + beta**2 / (2 * self.alpha)]


def read_quartic_statement(value: object) -> QuarticStatement:
    table = require_table(value, "the statement", ("loss", "alpha", "radius"))
    alpha, radius = parse_rational(table["alpha"]), parse_rational(table["radius"])
    require_true(alpha > 0 and radius > 0, "Theorem 2's game needs alpha > 0 and radius > 0")
    return QuarticStatement(alpha, radius)


def check_quartic_constants(document: Document) -> GameConstants:
    """Derive the constants on B. The second derivatives are 2, and 12β² + 1/α, which covers [low, high].

    Both risks are non-negative and vanish at 0, so g, the one-round value and Group DRO's value are 0.
    (1 + a)·p − a·q ≥ 0 for second derivatives p < q exactly when a ≤ p/(q − p).
    """
    require_table(document, "the certificate", ("format", "version", "kind", "statement"))
    game, zero, two = read_quartic_statement(document["statement"]), fmpq(0), fmpq(2)
    low, high = 1 / game.alpha, 1 / game.alpha + 12 * game.domain**2
    critical_alpha = min(p / (q - p) for p, q in ((two, high), (low, two)) if p < q)
    exact_zero = build_enclosure([zero, zero])
    saddle = SaddleBounds(zero, zero, fmpq_mat(1, 1), [fmpq(1), zero], zero)
    return GameConstants(
        statement=game,
        sigma_min=build_enclosure([min(two, low)] * 2),
        sigma_max=build_enclosure([max(two, high)] * 2),
        g=exact_zero,
        theorem1_constant=exact_zero,
        critical_alpha=build_enclosure([critical_alpha] * 2),
        g_squared=exact_zero,
        theorem1_applies=True,
        one_shot=(OneShotGame(Fraction(0), exact_zero, saddle),),
        one_round_value=exact_zero,
    )
