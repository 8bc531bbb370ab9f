"""Prove a formula about constants, such as sqrt(7) != 0 or a schedule up to a fixed horizon, by interval arithmetic."""

from collections.abc import Sequence
from contextlib import suppress

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.proofs.rules import Cases, Clash, Fact, Have, Obtain, Product, Proof, Rewrite, Step
from dgproofs.kernel.terms import Term, make_node, make_number
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.grounding import Grounding
from dgproofs.search.pep.interval_bounds import ONE

MAX_RANGE_LENGTH = 500


def prove_constant_comparison(formula: Term, definitions: Sequence[Term] = ()) -> Proof | None:
    """Refute the negation of `formula`: a comparison or `and` and `or` of them, or `all` of these over a fixed range.

    Its terms have only numbers, square roots, and the sequences that the hypotheses `definitions` define.
    """
    with suppress(UnsupportedProblem):
        if formula.op == "all":
            return _prove_range(formula, definitions)
        grounding = Grounding(definitions, formula, is_proving=True)
        return grounding.derivations.extract_proof(_refute_negation(grounding, formula))
    return None


def _refute_negation(grounding: Grounding, formula: Term) -> Step:
    if formula.op == "and":
        return Cases(t.negate_formula(formula), tuple((_refute_negation(grounding, part),) for part in formula.args))
    for case in formula.args if formula.op == "or" else (formula,):
        if grounding.constants.decide_comparison(case):
            return grounding.constants.refute_comparison(t.negate_formula(case))
    raise UnsupportedProblem("interval arithmetic does not decide the formula")


def _prove_range(formula: Term, definitions: Sequence[Term]) -> Proof:
    """Obtain an index at which `formula` fails, and exclude each value of it in turn."""
    if formula.args[1] is t.INFINITY:
        raise UnsupportedProblem("the range is infinite")
    start, end = map(Grounding([], t.ZERO, is_proving=True).evaluate_integer, formula.args[:2])
    if end - start > MAX_RANGE_LENGTH or formula.args[2].op not in ("or", *t.NEGATED_RELATIONS):
        raise UnsupportedProblem("the range is too long, or its body is not a disjunction of comparisons")
    instances = {i: t.instantiate_body(formula.args[2], make_number(i)) for i in range(start, end)}
    grounding = Grounding(definitions, t.make_term("and", instances.values()), is_proving=True)
    add_step, refute = grounding.derivations.add_step, grounding.constants.complete_refutation
    obtain = Obtain(t.negate_formula(formula), "unrolled_index")
    lower_bound, upper_bound, violation, _ = add_step(obtain).args
    index = lower_bound.args[0]
    for i, instance in instances.items():
        add_step(Have(instance, (_refute_negation(grounding, instance),)))
        split, equation = add_step(Fact("integrality", (index, make_number(i)))), make_node("==", index, make_number(i))
        sides = tuple(
            (refute([Product((make_node(op, *equation.args),), ONE), Product((bound,), ONE)]),)
            for op, bound in (("<", lower_bound), (">", split.args[0]))
        )
        rewrite = Rewrite(equation, violation)
        if build_conclusion(rewrite, {}) is not t.negate_formula(instance):
            raise UnsupportedProblem("the instance of the range's body has another form")
        exclusion = Have(equation, (Cases(t.negate_formula(equation), sides),)), rewrite, Clash(instance)
        lower_bound = add_step(Cases(split, (exclusion, None)))
    return grounding.derivations.extract_proof(refute([Product((lower_bound,), ONE), Product((upper_bound,), ONE)]))
