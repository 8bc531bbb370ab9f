"""Prove instances of the named facts, and of the built-in rules, from the library's lemmas."""

from collections.abc import Callable
from functools import partial
from math import factorial

from dgproofs.exporters.elaboration.classes import list_assumed_axioms
from dgproofs.exporters.elaboration.coercions import cast_to_real, lift_to_reals, make_inverse
from dgproofs.exporters.elaboration.congruence import convert_proof, prove_congruent, transport_proof
from dgproofs.exporters.elaboration.connectives import build_opposition, derive_contradiction, prove_by_contradiction
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.sorts import FOLDED_OPERATORS, get_equality_type, get_fold_arguments
from dgproofs.exporters.elaboration.translation import BoundVariables
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import COORDINATES, PROBABILITY, PROXIMAL, SPACE, Expression, RecordName, apply, make_list
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Term, make_node

_EXPECTATION_LEMMAS = {  # for the expectation of a real, and of a vector; some facts accept only one of them
    "expectation-linear": (Lemma.MEAN_LINEAR, Lemma.VECTOR_MEAN_LINEAR),
    "expectation-monotone": (Lemma.MEAN_MONOTONE, Lemma.MEAN_MONOTONE),
    "expectation-dot": (Lemma.MEAN_DOT, Lemma.MEAN_DOT),
    "expectation-tower": (Lemma.MEAN_TOWER, Lemma.VECTOR_MEAN_TOWER),
    "expectation-measurable": (Lemma.MEAN_ON_CELL, Lemma.VECTOR_MEAN_ON_CELL),
}
_SELECTIONS = {  # the operation, the order in which its result dominates its arguments, and the proof of that
    "max": (Constant.MAX, Constant.GE, Lemma.SELECTS_MAX),
    "min": (Constant.MIN, Constant.LE, Lemma.SELECTS_MIN),
}


def prove_fact(context: ProofContext, fact: s.Fact, formula: Term) -> Expression:
    """Prove `formula`, the conclusion of `fact`."""
    return get_entry(_FACT_RULES, fact.name, "proof of the fact")(context, fact, formula)


def prove_closed_convex(context: ProofContext, region: Term, bound: BoundVariables = ()) -> Expression:
    """Instantiate the hypothesis that the set `region` is closed and convex."""
    indices = [context.translator.translate_term(index, bound) for index in region.args]
    return apply(context.set_hypotheses[region.data], *indices)


def build_taylor_polynomial(degree: int, x: Term) -> Term:
    """Build the Taylor polynomial of exp at 0, in the form to which the library's definition unfolds."""
    x = cast_to_real(x)
    monomials = [
        t.make_product(make_inverse(t.make_number(factorial(k))), make_node("**", x, t.make_number(k)))
        for k in range(1, degree + 1)
    ]
    return t.make_sum(t.ONE, *monomials)


def _instantiate_lemma(
    lemma: Expression, context: ProofContext, fact: s.Fact, formula: Term, needs_closed_convex: bool = False
) -> Expression:
    """Apply `lemma` to the terms of `fact`; with `needs_closed_convex`, also to the hypothesis on the first term."""
    instance = build_conclusion(s.Fact(fact.name, tuple(map(cast_to_real, fact.terms))), {})
    hypotheses = [prove_closed_convex(context, fact.terms[0])] if needs_closed_convex else []
    proof = apply(lemma, *map(context.translator.translate_as_real, fact.terms), *hypotheses)
    return convert_proof(context, instance, formula, proof)


def _instantiate_at_integers(lemma: Expression, context: ProofContext, fact: s.Fact, formula: Term) -> Expression:
    """Apply `lemma` to the terms of `fact`, of which none is a real."""
    return apply(lemma, *context.translator.translate_terms(*fact.terms))


def _prove_expectation_fact(context: ProofContext, fact: s.Fact, formula: Term) -> Expression:
    """Apply the lemma for `fact` to the time, outcome and body of its expectation, and to its other terms."""
    translator, is_tower = context.translator, fact.name == "expectation-tower"
    mean, *others = fact.terms[::-1] if is_tower else fact.terms
    mean = lift_to_reals(mean)
    time, outcome = translator.translate_terms(*mean.args[:2])
    body = translator.translate_body(mean.args[2], [t.OUTCOME])
    others = others if is_tower else list(map(cast_to_real, others))
    if fact.name == "expectation-linear":
        others[0] = lift_to_reals(others[0])
        addend = translator.translate_body(others[0].args[2], [t.OUTCOME])
        arguments = [time, outcome, body, translator.translate_term(others[1]), addend]
    else:
        other = translator.translate_term(others[0])
        arguments = [time, outcome, body]
        arguments.insert({"expectation-tower": 0, "expectation-measurable": 2}.get(fact.name, 3), other)
    scalar_lemma, vector_lemma = _EXPECTATION_LEMMAS[fact.name]
    lemma = apply(vector_lemma, SPACE) if mean.sort == t.VECTOR else scalar_lemma
    instance = build_conclusion(s.Fact(fact.name, (*others, mean) if is_tower else (mean, *others)), {})
    return convert_proof(context, instance, formula, apply(lemma, PROBABILITY, *arguments))


def _prove_taylor_bound(context: ProofContext, fact: s.Fact, formula: Term) -> Expression:
    x, degree = cast_to_real(fact.terms[0]), int(fact.terms[1].data)
    proof = apply(Lemma.EXP_TAYLOR, degree // 2, context.translator.translate_term(x))
    return convert_proof(
        context, make_node(">=", make_node("exp", x), build_taylor_polynomial(degree, x)), formula, proof
    )


def _prove_class_inclusion(context: ProofContext, fact: s.Fact, formula: Term) -> Expression:
    subclass, superclass = map(lift_to_reals, fact.terms)
    lemma = RecordName("inclusion", subclass.op)
    proof = apply(lemma, SPACE, *context.translator.translate_terms(*subclass.args, *superclass.args[1:]))
    return convert_proof(context, build_conclusion(s.Fact(fact.name, (subclass, superclass)), {}), formula, proof)


def _prove_congruence(context: ProofContext, fact: s.Fact, formula: Term) -> Expression:
    """Prove the congruence clause by contradiction: its negation gives the equations between the arguments."""
    left, right = fact.terms

    def refute_negation() -> Expression:
        equation = prove_congruent(context, left, right, use_assumptions=True)
        if left.sort != t.FORMULA:
            return derive_contradiction(context, make_node("==", left, right), equation)
        proof = transport_proof(context, left, right, context.get_proof(left), equation)
        return derive_contradiction(context, right, proof)

    return prove_by_contradiction(context, formula, refute_negation)


def _prove_unfolding(context: ProofContext, fact: s.Fact, formula: Term) -> Expression:
    term = lift_to_reals(fact.terms[0])
    proof = get_entry(_UNFOLDING_RULES, term.op, "unfolding lemma")(context, term)
    return convert_proof(context, build_conclusion(s.Fact(fact.name, (term,)), {}), formula, proof)


def _unfold_conditional(context: ProofContext, term: Term) -> Expression:
    branches = context.translator.translate_terms(*term.args)[1:]
    condition, negation, opposition = build_opposition(context, term.args[0])
    return apply(Lemma.UNFOLD_IF, get_equality_type(term), condition, negation, *branches, opposition)


def _unfold_power(context: ProofContext, term: Term) -> Expression:
    return apply(Lemma.UNFOLD_POWER, *context.translator.translate_terms(*term.args))


def _unfold_extremum(context: ProofContext, term: Term) -> Expression:
    operation, order, selection = _SELECTIONS[term.op]
    first, *rest = context.translator.translate_terms(*term.args)
    return apply(Lemma.UNFOLD_EXTREME, operation, order, first, make_list(Constant.REAL_TYPE, rest), selection)


def _unfold_big_operator(context: ProofContext, term: Term) -> Expression:
    arguments = *context.translator.translate_limits(term), context.translator.translate_body(term.args[2])
    if term.op in ("sum", "prod"):
        return apply(Lemma.UNFOLD_SUM, *get_fold_arguments(term), *arguments)
    operation, order, selection = _SELECTIONS[FOLDED_OPERATORS[term.op]]
    return apply(Lemma.UNFOLD_EXTREMUM, operation, order, *arguments, selection)


_UNFOLDING_RULES: dict[str, Callable[[ProofContext, Term], Expression]] = {
    "if": _unfold_conditional,
    "**": _unfold_power,
    **dict.fromkeys(("max", "min"), _unfold_extremum),
    **dict.fromkeys(FOLDED_OPERATORS, _unfold_big_operator),
}
_FACT_RULES: dict[str, Callable[[ProofContext, s.Fact, Term], Expression]] = {
    **{
        axiom.name: partial(_instantiate_lemma, apply(RecordName("fact", axiom.name), SPACE))
        for object_class in CLASSES.values()
        for axiom in list_assumed_axioms(object_class)
    },
    "cocoercivity": partial(_instantiate_lemma, apply(Lemma.COCOERCIVITY, SPACE)),
    "projection": partial(_instantiate_lemma, apply(Lemma.PROJECTION, SPACE), needs_closed_convex=True),
    "convex-set": partial(_instantiate_lemma, apply(Lemma.CONVEX_SET, SPACE), needs_closed_convex=True),
    "square-root": partial(_instantiate_lemma, Lemma.SQUARE_ROOT),
    "log-tangent": partial(_instantiate_lemma, Lemma.LOG_TANGENT),
    "log-product": partial(_instantiate_lemma, Lemma.LOG_PRODUCT),
    "exp-log": partial(_instantiate_lemma, Lemma.EXP_LOG),
    "exp-sum": partial(_instantiate_lemma, Lemma.EXP_SUM),
    "exp-taylor": _prove_taylor_bound,
    "class-inclusion": _prove_class_inclusion,
    "subgradient-inequality": partial(_instantiate_lemma, apply(Lemma.SUBGRADIENT_INEQUALITY, SPACE)),
    "gradient-subgradient": partial(_instantiate_lemma, apply(Lemma.GRADIENT_SUBGRADIENT, SPACE)),
    "subgradient-introduction": partial(_instantiate_lemma, apply(Lemma.SUBGRADIENT_INTRODUCTION, SPACE)),
    "subgradient-smooth": partial(_instantiate_lemma, apply(Lemma.SUBGRADIENT_SMOOTH, SPACE)),
    "subgradient-lipschitz": partial(_instantiate_lemma, apply(Lemma.SUBGRADIENT_LIPSCHITZ, SPACE)),
    "proximal": partial(_instantiate_lemma, apply(Lemma.PROXIMAL_FACT, SPACE, PROXIMAL)),
    "orthonormal": partial(_instantiate_at_integers, apply(Lemma.COORDINATES_ORTHONORMAL, SPACE, COORDINATES)),
    "parseval": partial(_instantiate_lemma, apply(Lemma.COORDINATES_PARSEVAL, SPACE, COORDINATES)),
    **dict.fromkeys(_EXPECTATION_LEMMAS, _prove_expectation_fact),
    "filtration": partial(_instantiate_at_integers, apply(Lemma.FILTRATION_FACT, PROBABILITY)),
    "integrality": partial(_instantiate_at_integers, Lemma.INTEGRALITY),
    "congruence": _prove_congruence,
    "unfold": _prove_unfolding,
}
