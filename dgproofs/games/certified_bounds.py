"""Evaluate the paper's bounds from the bundled claims that prove them.

A function returns None where its claim's hypotheses fail.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

import numpy as np

from dgproofs.claims.bound_evaluation import evaluate_proved_bound, load_proved_statement
from dgproofs.games.protocol import Bound, ClaimBound
from dgproofs.kernel.errors import Rejected, require_true
from dgproofs.kernel.terms import Term
from dgproofs.numerics.domains import Vector

Real = Fraction | float

ERM_REGRET_CLAIM = "dg.erm.regret"


@dataclass(frozen=True)
class BoundEnclosure:
    """An enclosure of one claim's bound."""

    name: str
    claim: str
    lower: Fraction
    upper: Fraction

    def to_lower_bound(self) -> Bound:
        return ClaimBound(self.name, float(self.lower), "proved", self.claim, "lower")

    def to_upper_bound(self) -> Bound:
        return ClaimBound(self.name, float(self.upper), "proved", self.claim)


def evaluate_claim_bound(name: str, claim: str, **values: Real) -> BoundEnclosure:
    """Enclose `let.bound` of the bundled `claim` at `values`, after replaying its certificate."""
    return BoundEnclosure(name, claim, *evaluate_proved_bound(claim, **{key: Fraction(x) for key, x in values.items()}))


def count_warm_up_rounds(mu: Real, L: Real) -> int:
    """Return N = ⌈4κ⌉ − 1, the number of rounds in which the adversary of Theorem 1 plays a fixed mixture."""
    return math.ceil(4 * Fraction(L) / Fraction(mu)) - 1


def is_long_horizon(mu: Real, L: Real, rounds: int) -> bool:
    """Return whether Theorem 1 follows from the potential argument at `rounds`, rather than from the first move."""
    return rounds >= (count_warm_up_rounds(mu, L) + 1) ** 3


def evaluate_theorem1_bound(g: Real, mu: Real, L: Real, rounds: int) -> BoundEnclosure | None:
    claim = "dg.theorem1.long" if is_long_horizon(mu, L, rounds) else "dg.theorem1.short"
    return (
        evaluate_claim_bound("Theorem 1, c·log T", claim, g=g, mu=mu, L=L, N=count_warm_up_rounds(mu, L), T=rounds)
        if g
        else None
    )


def evaluate_first_move_bound(g: Real, L: Real) -> BoundEnclosure:
    return evaluate_claim_bound("first move, g²/(2σmax)", "dg.theorem1.first-move", g=g, L=L)


def evaluate_potential_bound(g: Real, mu: Real, L: Real, rounds: int) -> BoundEnclosure | None:
    warm_up_rounds = count_warm_up_rounds(mu, L)
    if not g or rounds < warm_up_rounds:
        return None
    return evaluate_claim_bound(
        "potential argument", "dg.theorem1.potential", g=g, mu=mu, L=L, N=warm_up_rounds, T=rounds
    )


def evaluate_erm_value_bound(g: Real, mu: Real, L: Real, rounds: int) -> BoundEnclosure:
    return evaluate_claim_bound("ERM's worst case", "dg.erm-value-bound", g=g, mu=mu, L=L, T=rounds)


def evaluate_one_round_lower_bound(value: Real) -> BoundEnclosure:
    return evaluate_claim_bound("one round's value V₁", "dg.value.lower", V=value)


def evaluate_one_round_upper_bound(value: Real, rounds: int) -> BoundEnclosure:
    return evaluate_claim_bound("T·V₁", "dg.value.upper", V=value, T=rounds)


def evaluate_sharp_bound(variance: Real, mu: Real, L: Real, s: Real, rounds: int) -> BoundEnclosure:
    return evaluate_claim_bound("sharp bound, Pólya urn", "dg.value.sharp", G2=variance, mu=mu, L=L, s=s, T=rounds)


def evaluate_erm_summands(gradients: Vector, first_round: int, mu: float) -> float:
    """Sum the terms of ERM's regret bound for the rounds from `first_round`, whose ∇f_t(β_t) are `gradients`.

    The bound is a sum over the run, of up to 10⁹ terms, so the claim's summand is evaluated in floats.
    """
    goal = cast(Term, load_proved_statement(ERM_REGRET_CLAIM).goal)  # a proved claim has a goal
    require_true(
        goal.op == "<=" and goal.args[1].op == "sum", f"claim {ERM_REGRET_CLAIM}: expected the goal `regret <= sum`"
    )
    rounds = first_round + np.arange(len(gradients), dtype=float)
    return float(np.sum(_evaluate_erm_term(goal.args[1].args[2], rounds, gradients, mu)))


def _evaluate_erm_term(term: Term, rounds: Vector, gradients: Vector, mu: float) -> Any:
    # Not a closure: a recursive one is a reference cycle, which keeps each block's arrays until a collection.
    operands = (_evaluate_erm_term(operand, rounds, gradients, mu) for operand in term.args)
    match term.op:
        case "num":
            return float(term.data)
        case "bound":
            return rounds
        case "var" if term.data.name == "mu":
            return mu
        case "grad" if all(part.op == "var" and part.args[0].op == "bound" for part in term.args):
            return gradients
        case "dot":
            return np.einsum("td,td->t", *operands)
        case "*":
            return math.prod(operands)
        case "/":
            return next(operands) / next(operands)
    raise Rejected(f"claim {ERM_REGRET_CLAIM}: cannot evaluate the operator {term.op!r} of its bound on a run")


def evaluate_theorem2_bound(rounds: int) -> BoundEnclosure:
    return evaluate_claim_bound("Theorem 2, T/2", "dg.theorem2.regret", T=rounds)


def evaluate_theorem4_bound(rounds: int) -> BoundEnclosure:
    return evaluate_claim_bound("Theorem 4, √(T/3)", "dg.theorem4.regret", T=rounds)
