"""Prove quantifiers over a range of numerals or over the outcomes of a witness, from their instances."""

from collections.abc import Callable

from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.models.values import WitnessValues
from dgproofs.exporters.elaboration.sorts import get_type
from dgproofs.exporters.ir import PROBABILITY, Expression, apply
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term


def list_bound_values(values: WitnessValues, binder: Term) -> dict[int, Term]:
    """Return each value of the variable of `binder`, with its term."""
    if binder.op in t.QUANTIFIERS:
        return dict(enumerate(values.outcomes))
    start, end = (int(values.model.evaluate_term(limit)) for limit in binder.args[:2])
    return {index: t.make_number(index) for index in range(start, end)}


def _bind_predicate(context: ProofContext, formula: Term) -> Expression:
    scopes, body = context.scopes, formula.args[-1]
    predicate = context.translator.translate_body(body, [str(t.get_bound_sort(formula))])
    return scopes.add_binding(predicate, scope=scopes.find_scope(body), hint="e")


def prove_each_instance(
    context: ProofContext, values: WitnessValues, prove_instance: Callable[[int, Term], Expression], formula: Term
) -> Expression:
    """Prove the universal `formula` by calling `prove_instance` on each value of its variable and its term."""
    predicate, bound_values = _bind_predicate(context, formula), list_bound_values(values, formula)
    if formula.op == "all":
        start, end = (limit.data.p for limit in formula.args[:2])
        proof = apply(Lemma.ALL_EMPTY, start, min(start, end), predicate, Lemma.BY_COMPUTATION)
        for index, term in bound_values.items():
            proof = apply(Lemma.ALL_EXTEND, start, index, predicate, proof, prove_instance(index, term))
        return proof
    rest: Expression = Constant.TRUE
    proof = Lemma.TRUE_INTRO
    for index, term in reversed(bound_values.items()):
        first = apply(predicate, context.translator.translate_term(term))
        proof = apply(Lemma.AND_INTRO, first, rest, prove_instance(index, term), proof)
        rest = context.scopes.add_binding(
            apply(Constant.AND, first, rest), scope=context.scopes.find_scope(formula), hint="e"
        )
    return apply(Lemma.ALL_OUTCOMES, PROBABILITY, predicate, proof)


def prove_from_instance(context: ProofContext, value: Term, proof: Expression, formula: Term) -> Expression:
    """Prove the existential `formula` from `proof` of its instance at `value`, which for a range is a numeral."""
    predicate, witness = _bind_predicate(context, formula), context.translator.translate_term(value)
    if formula.op == "exists":
        return apply(Lemma.EXISTS_INTRO, get_type(formula.data), predicate, witness, proof)
    limits = context.translator.translate_limits(formula)
    return apply(Lemma.ANY_INTRO, *limits, predicate, witness, Lemma.BY_COMPUTATION, Lemma.BY_COMPUTATION, proof)
