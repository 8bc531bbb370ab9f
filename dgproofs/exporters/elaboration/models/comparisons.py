"""Prove comparisons between terms whose values at the witness are known."""

from collections.abc import Callable
from functools import partial, reduce

from flint import fmpq

from dgproofs.exporters.elaboration.axioms import build_taylor_polynomial
from dgproofs.exporters.elaboration.combinations import refute_by_combination
from dgproofs.exporters.elaboration.congruence import prove_equal
from dgproofs.exporters.elaboration.connectives import prove_by_contradiction
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.models import numbers
from dgproofs.exporters.elaboration.models.numbers import Enclosure, build_number_term
from dgproofs.exporters.elaboration.reflection import ReflectedStep
from dgproofs.exporters.elaboration.scopes import Thunk
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import Expression, apply
from dgproofs.exporters.library import Constructor, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Field
from dgproofs.kernel.models.interpretations import compute_inner_product, subtract_vectors
from dgproofs.kernel.proofs.rules import Multiple, Part, Product
from dgproofs.kernel.terms import Term, make_node

_TESTS = {"<=": Constructor.TEST_LE, "<": Constructor.TEST_LT, ">=": Constructor.TEST_GE, ">": Constructor.TEST_GT}
_ENCLOSURE_LEMMAS = {  # for the lower bound, and for the upper bound
    "sqrt": (Lemma.SQRT_ABOVE, Lemma.SQRT_BELOW),
    "inverse": (Lemma.INVERSE_ABOVE, Lemma.INVERSE_BELOW),
    "log": (Lemma.LN_ABOVE, Lemma.LN_BELOW),
    "exp": (Lemma.EXP_ABOVE, Lemma.EXP_BELOW),
}
_ALGEBRAIC_RELATIONS: dict[str, tuple[Constructor, Lemma, Callable[[Term], Term]]] = {  # premise, lemma, condition
    "sqrt": (Constructor.ROOT, Lemma.SQRT_CANCEL, lambda x: make_node("<=", t.ZERO, x)),
    "inverse": (Constructor.INVERSE, Lemma.INVERSE_CANCEL, lambda x: make_node("!=", x, t.ZERO)),
}


def share_formula_proof(context: ProofContext, formula: Term, build_proof: Thunk) -> Expression:
    """Return the shared proof of `formula`, calling `build_proof` if there is none yet."""
    return context.scopes.share_proof("holds", [formula], build_proof)


def add_algebraic_relations(context: ProofContext, field: Field, step: ReflectedStep) -> None:
    """Add to `step` the defining equation of each square root and reciprocal of `field` that it contains."""
    for index, (op, argument) in reversed(list(enumerate(field.atoms))):
        if op in _ALGEBRAIC_RELATIONS and (atom := numbers.build_atom_term(field, index)) in step.atoms:
            (constructor, lemma, build_condition), x = _ALGEBRAIC_RELATIONS[op], build_number_term(argument)
            condition = context.strategy.prove_formula(build_condition(x))
            step.add_premise(constructor, atom, x, apply(lemma, context.translator.translate_term(x), condition))


def prove_rational_inequalities(context: ProofContext, model: Model, formula: Term) -> "Expression | None":
    """Prove `formula` in one step if it is a conjunction of inequalities and `model` is rational; else return None."""
    is_inequalities = all(conjunct.op in _TESTS for conjunct in t.list_conjuncts(formula))
    if not is_inequalities or not model.evaluate_term(formula) or model.field.atoms:
        return None
    step = context.strategy.create_step()

    def reify_test(conjunct: Term) -> Expression:
        if conjunct.op != "and":
            return apply(_TESTS[conjunct.op], *map(step.reify_term, conjunct.args))
        tests = [reify_test(member) for member in conjunct.args] or [Constructor.ALWAYS]
        return reduce(lambda rest, first: step.build_node(Constructor.BOTH, first, rest), reversed(tests))

    return context.strategy.finish_step(step, apply(Constructor.PASSES, reify_test(formula)))


def prove_comparison(context: ProofContext, model: Model, formula: Term) -> Expression:
    """Prove the equation, disequation or inequality `formula`, which is true in `model`."""
    left, right = formula.args
    a, b = model.evaluate_term(left), model.evaluate_term(right)
    difference = (
        compute_inner_product(subtract_vectors(a, b), subtract_vectors(a, b)) if left.sort == t.VECTOR else a - b
    )
    sign, negation = numbers.get_provable_sign(model.field, difference), t.negate_formula(formula)
    if formula.op == "==":
        return prove_equal(context, left, right)
    parts: list[Part] = [Product((negation,), fmpq(1))]
    if formula.op == "!=":
        parts = [Multiple(negation, t.make_difference(right, left) if left.sort == t.VECTOR else t.make_number(-sign))]
    if sign:
        products, enclosures = numbers.certify_positive(difference * sign)
        parts += products
        for enclosure in enclosures:
            prove_bound = partial(_prove_enclosure_bound, context, model.field, enclosure)
            share_formula_proof(context, enclosure.lower_bound_formula, partial(prove_bound, is_lower=True))
            share_formula_proof(context, enclosure.upper_bound_formula, partial(prove_bound, is_lower=False))
    return prove_by_contradiction(context, formula, partial(refute_by_combination, context, parts))


def _prove_enclosure_bound(context: ProofContext, field: Field, enclosure: Enclosure, is_lower: bool) -> Expression:
    """Prove the lower bound of `enclosure` if `is_lower`, and otherwise its upper bound."""
    lemma: Expression = get_entry(_ENCLOSURE_LEMMAS, enclosure.op, "enclosure lemma")[0 if is_lower else 1]
    x, q = build_number_term(enclosure.argument), build_number_term(enclosure.lower if is_lower else enclosure.upper)

    def build_inequality(a: Term, b: Term, relation: str = "<=") -> Term:
        return make_node(relation, a, b) if is_lower else make_node(relation, b, a)

    if enclosure.op == "sqrt":
        premises = [make_node("<=", t.ZERO, q), build_inequality(t.make_product(q, q), x)]
    elif enclosure.op == "inverse":
        premises = [make_node("!=", x, t.ZERO), build_inequality(t.make_product(q, x, x), x)]
    elif enclosure.op == "log":
        premises = [*([] if is_lower else [make_node("<", t.ZERO, x)]), build_inequality(make_node("exp", q), x, "<")]
    else:
        degree, p = _choose_taylor_expansion(field, enclosure, is_lower)
        lemma = apply(lemma, degree // 2, context.translator.translate_term(p))
        polynomial = build_taylor_polynomial(degree, p)
        if is_lower:
            premises = [make_node("<=", p, x), make_node("<=", q, polynomial)]
        else:
            premises = [
                make_node("<=", x, make_node("-", p)),
                make_node("<", t.ZERO, q),
                make_node("<=", t.ONE, t.make_product(q, polynomial)),
            ]
    return apply(lemma, *context.translator.translate_terms(x, q), *map(context.strategy.prove_formula, premises))


def _choose_taylor_expansion(field: Field, enclosure: Enclosure, is_lower: bool) -> tuple[int, Term]:
    """Choose a degree and a rational point that bound exp(x) from below if `is_lower`, and otherwise exp(−x)."""
    lower = upper = enclosure.argument
    if not isinstance(enclosure.argument, fmpq):
        precision_bits = enclosure.precision_bits + int(enclosure.upper.ceil()).bit_length() + 4
        lower, upper = numbers.round_outwards(field, enclosure.argument, precision_bits)
    point, target = (lower, enclosure.lower) if is_lower else (-upper, 1 / enclosure.upper)
    return numbers.find_taylor_degree(point, target), build_number_term(point)
