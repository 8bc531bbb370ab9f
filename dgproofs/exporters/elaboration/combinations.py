"""Elaborate a Positivstellensatz combination into a proof of False by reflection."""

from collections.abc import Sequence

from dgproofs.exporters.elaboration.coercions import make_inverse
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.reflection import ReflectedStep
from dgproofs.exporters.elaboration.squares import iter_weighted_squares
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import Expression, apply
from dgproofs.exporters.library import Constructor, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import get_constant_value
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.terms import Term, make_node

_VECTOR_FACTORS = {"!=": Constructor.V_IS_NE, "==": Constructor.V_IS_EQ}
_SCALAR_FACTORS = {
    "<=": Constructor.IS_LE,
    "<": Constructor.IS_LT,
    ">=": Constructor.IS_GE,
    ">": Constructor.IS_GT,
    "!=": Constructor.IS_NE,
    "==": Constructor.IS_EQ,
}


def refute_by_combination(context: ProofContext, parts: Sequence[s.Part], divisors: Sequence[Term] = ()) -> Expression:
    """Prove False from non-negative `parts`, one of them positive, whose sum is zero once `divisors` are cleared."""
    step, ring = context.strategy.create_step(), context.ring
    representatives: dict[int, Term] = {}
    cleared = [
        representatives.setdefault(ring.get_canonical_id(divisor), divisor)
        for divisor in divisors
        if get_constant_value(ring.normalize_term(divisor)) is None
    ]
    for divisor in cleared:  # registered first, so that equivalent atoms are rewritten to these
        step.reify_variable(make_inverse(divisor))
    proofs: list[Expression] = []
    addends = [data for part in parts if (data := _reify_part(context, step, part, proofs)) is not None]
    total = step.build_tree(Constructor.PLUS, addends)
    for divisor in cleared:  # the premises for their atoms must precede every premise that clears a divisor
        step.reify_term(divisor)
    for divisor in cleared:
        value, is_nonzero = (
            context.translator.translate_as_real(divisor),
            context.get_proof(make_node("!=", divisor, t.ZERO)),
        )
        proof = apply(Lemma.INVERSE_CANCEL, value, is_nonzero)
        step.add_premise(Constructor.INVERSE, make_inverse(divisor), divisor, proof)
    return context.strategy.finish_step(step, apply(Constructor.ABSURD, total), proofs)


def _reify_part(
    context: ProofContext, step: ReflectedStep, part: s.Part, proofs: list[Expression]
) -> "Expression | None":
    """Reify `part`, or return None if its multiplier is zero. Append the proofs of its formulas to `proofs`."""

    def reify_factor(formula: Term, *multipliers: Term) -> Expression:
        proofs.append(context.get_proof(formula))
        constructors = _VECTOR_FACTORS if formula.args[0].sort == t.VECTOR else _SCALAR_FACTORS
        constructor = get_entry(constructors, formula.op, "factor of a combination")
        return step.build_node(constructor, *map(step.reify_term, (*formula.args, *multipliers)))

    if isinstance(part, s.Multiple):
        return reify_factor(part.premise, part.multiplier)
    if isinstance(part, s.Product) and part.square is None:
        multiplier = apply(Constructor.WEIGHT, part.weight.p, part.weight.q) if part.weight else None
    else:
        squares = []
        for weight, root in iter_weighted_squares(part):
            constructor = Constructor.V_SQUARE if root.sort == t.VECTOR else Constructor.SQUARE
            squares.append(apply(constructor, weight.p, weight.q, step.reify_term(root)))
        multiplier = apply(Constructor.SQUARES, step.build_tree(Constructor.MORE, squares)) if squares else None
    return (
        None
        if multiplier is None
        else step.build_tree(Constructor.TIMES, [*map(reify_factor, part.premises), multiplier])
    )
