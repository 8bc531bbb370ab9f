"""The named facts about conditional expectation.

A parameter e is a closed term `expectation`(t, w, X), written E_t X. The other terms are closed too, so none of them
depends on the outcome that e binds.
"""

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import require_true
from dgproofs.kernel.proofs.schema import Schema
from dgproofs.kernel.terms import Term, make_implication, make_node

_BOUND_OUTCOME = t.make_bound(0, t.OUTCOME)


def _split_expectation(term: Term) -> tuple[Term, ...]:
    require_true(term.op == "expectation", f"the fact got the operator {term.op!r}; expected an `expectation`")
    return term.args


def _build_same_cell(time: Term, left: Term, right: Term) -> Term:
    return make_node("==", make_node("history", time, left), make_node("history", time, right))


def build_linearity_axiom(first: Term, second: Term, factor: Term) -> Term:
    (time, outcome, x), (other_time, other_outcome, y) = _split_expectation(first), _split_expectation(second)
    require_true(
        time is other_time and outcome is other_outcome,
        "expectation-linear: the expectations differ in their time or outcome; expected the same terms",
    )
    combination = make_node("expectation", time, outcome, t.make_sum(x, t.make_product(factor, y)))
    return make_node("==", combination, t.make_sum(first, t.make_product(factor, second)))


def build_monotonicity_axiom(mean: Term, bound: Term) -> Term:
    time, outcome, x = _split_expectation(mean)

    def build_implication(relation: str) -> Term:
        on_cell = make_implication([_build_same_cell(time, _BOUND_OUTCOME, outcome)], make_node(relation, x, bound))
        return make_implication([t.make_quantifier("forall", t.OUTCOME, on_cell)], make_node(relation, mean, bound))

    return t.make_conjunction(build_implication(">="), build_implication(">"))


def build_inner_product_axiom(mean: Term, vector: Term) -> Term:
    time, outcome, x = _split_expectation(mean)
    return make_node(
        "==", make_node("dot", mean, vector), make_node("expectation", time, outcome, make_node("dot", x, vector))
    )


def build_tower_axiom(earlier_time: Term, mean: Term) -> Term:
    time, outcome, x = _split_expectation(mean)
    iterated = make_node("expectation", earlier_time, outcome, make_node("expectation", time, _BOUND_OUTCOME, x))
    equation = make_node("==", iterated, make_node("expectation", earlier_time, outcome, x))
    return make_implication([make_node("<=", earlier_time, time)], equation)


def build_measurability_axiom(mean: Term, other_outcome: Term) -> Term:
    time, outcome, x = _split_expectation(mean)
    equation = make_node("==", mean, make_node("expectation", time, other_outcome, x))
    return make_implication([_build_same_cell(time, outcome, other_outcome)], equation)


def build_filtration_axiom(earlier_time: Term, time: Term, left: Term, right: Term) -> Term:
    premises = [make_node("<=", earlier_time, time), _build_same_cell(time, left, right)]
    refinement = make_implication(premises, _build_same_cell(earlier_time, left, right))
    return t.make_conjunction(_build_same_cell(t.ZERO, left, right), refinement)


EXPECTATION_SCHEMAS = (
    Schema(
        "expectation-linear",
        ("e1", "e2", "c"),
        build_linearity_axiom,
        "E[X + cY | ℱₜ] = E[X | ℱₜ] + c·E[Y | ℱₜ], for a constant c.",
        "linearity of expectation",
    ),
    Schema(
        "expectation-monotone",
        ("e", "c"),
        build_monotonicity_axiom,
        "If X ≥ c, or X > c, on a cell of ℱₜ, then so is E[X | ℱₜ] there.",
        "monotonicity of expectation",
    ),
    Schema(
        "expectation-dot",
        ("e", "y"),
        build_inner_product_axiom,
        "⟨E[X | ℱₜ], y⟩ = E[⟨X, y⟩ | ℱₜ], for a constant y.",
        "linearity of expectation",
    ),
    Schema(
        "expectation-tower",
        ("s", "e"),
        build_tower_axiom,
        "For s ≤ t: E[E[X | ℱₜ] | ℱₛ] = E[X | ℱₛ].",
        "the tower rule",
    ),
    Schema(
        "expectation-measurable",
        ("e", "b"),
        build_measurability_axiom,
        "E[X | ℱₜ] is constant on each cell of ℱₜ.",
        "measurability of a conditional expectation",
    ),
    Schema(
        "filtration",
        ("s", "t", "a", "b"),
        build_filtration_axiom,
        "ℱ₀ has one cell, and for s ≤ t each cell of ℱₜ lies in a cell of ℱₛ.",
        "the filtration",
    ),
)
