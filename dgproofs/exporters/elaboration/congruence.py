"""Prove equations between terms that have the same kernel normal form, by reflection and congruence."""

from collections.abc import Callable
from functools import partial

from dgproofs.exporters.elaboration.coercions import is_body_argument, is_integer_argument, lift_to_reals
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.reflection import Rewrite
from dgproofs.exporters.elaboration.sorts import (
    FOLDED_OPERATORS,
    get_equality_type,
    get_fold_arguments,
    get_symbol_type,
    get_type,
)
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import SPACE, Binder, Expression, Variable, apply, make_lambda, make_list
from dgproofs.exporters.library import Constant, Constructor, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term, make_node

_PROPOSITION_IDENTITY = make_lambda([Binder(Variable("P"), Constant.PROP_TYPE)], Variable("P"))
_EXTENSIONALITY_LEMMAS = {
    "sum": Lemma.BIG_EXT,
    "prod": Lemma.BIG_EXT,
    "maxof": Lemma.EXTREMUM_EXT,
    "minof": Lemma.EXTREMUM_EXT,
}
_CAST_HOMOMORPHISMS = {  # the integer operation, the real operation, and the proof that the cast commutes with them
    "max": (Constant.INT_MAX, Constant.MAX, Lemma.MAX_CAST),
    "min": (Constant.INT_MIN, Constant.MIN, Lemma.MIN_CAST),
}


def replace_argument(term: Term, index: int, argument: Term) -> Term:
    return t.make_term(term.op, (*term.args[:index], argument, *term.args[index + 1 :]), term.data)


def prove_equal(context: ProofContext, left: Term, right: Term) -> Expression:
    """Prove `left` = `right`, for terms or formulas with equal normal forms. Integers are compared as reals."""
    if context.translator.translate_as_real(left) == context.translator.translate_as_real(right):
        return prove_reflexivity(context, left)
    prove = _prove_identity if left.sort in (*t.SCALARS, t.VECTOR) else prove_congruent
    return context.scopes.share_proof("equal", [left, right], partial(prove, context, left, right))


def prove_reflexivity(context: ProofContext, term: Term) -> Expression:
    """Prove that `term` equals itself, and so any term that is definitionally equal to it."""
    return apply(Lemma.REFLEXIVITY, get_equality_type(term), context.translator.translate_as_real(term))


def chain_equations(context: ProofContext, first: Term, *rewrites: Rewrite) -> Expression:
    """Prove by transitivity that `first` equals the last term of `rewrites`."""
    equality_type, start = get_equality_type(first), context.translator.translate_as_real(first)
    proof, previous = None, start
    for term, equation in rewrites:
        current = context.translator.translate_as_real(term)
        if current != previous and proof is not None:
            proof = apply(Lemma.TRANSITIVITY, equality_type, start, previous, current, proof, equation)
        elif current != previous:
            proof = equation
        previous = current
    return proof or prove_reflexivity(context, first)


def convert_proof(context: ProofContext, source: Term, target: Term, proof: Expression) -> Expression:
    """Prove `target` from `proof` of `source`, which has the same normal form."""
    if context.translator.translate_term(source) == context.translator.translate_term(target):
        return proof
    return transport_proof(context, source, target, proof, prove_equal(context, source, target))


def transport_proof(
    context: ProofContext, source: Term, target: Term, proof: Expression, equation: Expression
) -> Expression:
    """Prove `target` from `proof` of `source`, and `equation` between the two formulas."""
    before, after = context.translator.translate_terms(source, target)
    return apply(Lemma.SUBSTITUTION, Constant.PROP_TYPE, before, _PROPOSITION_IDENTITY, proof, after, equation)


def prove_congruent(context: ProofContext, left: Term, right: Term, use_assumptions: bool = False) -> Expression:
    """Prove `left` = `right`, which have the same operator, one argument at a time.

    With `use_assumptions`, the equations between arguments are in scope; otherwise their normal forms are equal.
    """
    current, target = lift_to_reals(left), lift_to_reals(right)
    rewrites = [(current, prove_cast_commutes(context, left))]
    for index in reversed(range(len(left.args))):  # a body comes first, while the range is still that of `left`
        old, new = left.args[index], right.args[index]
        if old is new:
            continue
        if is_body_argument(left, index):
            pointwise = None
            if use_assumptions:
                agreement = make_node("==", old, new)
                pointwise = context.get_proof(
                    make_node("all", *left.args[:2], agreement)
                    if left.op in t.BINDERS
                    else t.make_quantifier("forall", t.OUTCOME, agreement)
                )
            proof = _rewrite_body(context, current, target.args[index], pointwise)
        elif old.sort in (t.FUNCTION, t.SET):
            proof = _rewrite_argument(context, current, index, new, prove_congruent(context, old, new, use_assumptions))
        else:
            equation = (
                context.get_proof(make_node("==", old, new)) if use_assumptions else prove_equal(context, old, new)
            )
            proof = _rewrite_argument(context, current, index, target.args[index], equation)
        current = replace_argument(current, index, target.args[index])
        rewrites.append((current, proof))
    sides = [context.translator.translate_as_real(term) for term in (right, target)]
    last = apply(Lemma.SYMMETRY, get_equality_type(right), *sides, prove_cast_commutes(context, right))
    return chain_equations(context, left, *rewrites, (right, last))


def _rewrite_argument(context: ProofContext, term: Term, index: int, new: Term, equation: Expression) -> Expression:
    """Prove that `term` is unchanged when argument `index` is replaced by `new`, given their `equation`."""
    hole = context.scopes.create_symbol(new.sort)
    sides = context.translator.translate_terms(term.args[index], new)
    motive: Expression = Constant.NOT  # the kernel cannot build the negation of a formula variable
    if term.op != "not":
        motive = context.scopes.build_function(
            [hole], lambda: context.translator.translate_as_real(replace_argument(term, index, t.make_variable(hole)))
        )
    if is_integer_argument(term, index):
        equation = apply(Lemma.CAST_INJECTIVE, *sides, equation)
    return apply(Lemma.CONGRUENCE, get_type(new.sort), get_equality_type(term), motive, *sides, equation)


def _rewrite_body(context: ProofContext, term: Term, new: Term, pointwise: "Expression | None") -> Expression:
    """Prove that the binder `term` is unchanged when its body is replaced by `new`.

    `pointwise` proves that the bodies agree on the range. If it is None, they have equal normal forms.
    """
    scopes, translator, old, sort = context.scopes, context.translator, term.args[-1], str(t.get_bound_sort(term))
    bodies = translator.translate_body(old, [sort]), translator.translate_body(new, [sort])
    equation = pointwise or scopes.build_abstraction(
        sort, lambda x: prove_equal(context, t.instantiate_body(old, x), t.instantiate_body(new, x))
    )
    if term.sort == t.FORMULA or term.op not in t.BINDERS:
        hole = scopes.create_symbol(old.sort, (sort,))
        template = replace_argument(term, len(term.args) - 1, t.make_variable(hole, t.make_bound(0, sort)))
        motive = scopes.build_function([hole], lambda: translator.translate_term(template))
        equation = apply(Lemma.FUNCTION_EXTENSIONALITY, get_type(sort), get_type(old.sort), *bodies, equation)
        return apply(Lemma.CONGRUENCE, get_symbol_type(hole), get_type(term.sort), motive, *bodies, equation)
    if pointwise is None:
        (start, end), index = translator.translate_limits(term), Variable("index")
        in_range = apply(Constant.AND, apply(Constant.INT_LE, start, index), apply(Constant.INT_LT, index, end))
        pointwise = make_lambda([Binder(index, Constant.INT_TYPE), Binder(None, in_range)], apply(equation, index))
    lemma = get_entry(_EXTENSIONALITY_LEMMAS, term.op, "extensionality lemma")
    return apply(lemma, *get_fold_arguments(term), *translator.translate_limits(term), *bodies, pointwise)


def _prove_identity(context: ProofContext, left: Term, right: Term) -> Expression:
    """Prove a polynomial identity by reflection. Two vectors are equal if their squared distance is zero."""
    step = context.strategy.create_step()
    sides = (t.make_sqnorm(t.make_difference(left, right)), t.ZERO) if left.sort == t.VECTOR else (left, right)
    proof = context.strategy.finish_step(step, apply(Constructor.EQUAL, *map(step.reify_term, sides)))
    if left.sort != t.VECTOR:
        return proof
    return apply(Lemma.ZERO_DISTANCE_EQ, SPACE, *context.translator.translate_terms(left, right), proof)


def prove_cast_commutes(context: ProofContext, term: Term) -> Expression:
    """Prove that `term`, as a real, equals `lift_to_reals(term)`."""
    if term.sort != t.INT:
        return prove_reflexivity(context, term)
    return get_entry(_CAST_RULES, term.op, "cast rule")(context, term)


def _cast_polynomial(context: ProofContext, term: Term) -> Expression:
    return prove_equal(context, term, lift_to_reals(term))


def _cast_by_lemma(lemma: Lemma, context: ProofContext, term: Term) -> Expression:
    return apply(lemma, *context.translator.translate_terms(*term.args))


def _cast_extremum(context: ProofContext, term: Term) -> Expression:
    first, *rest = context.translator.translate_terms(*term.args)
    return apply(Lemma.EXTREME_CAST, *_CAST_HOMOMORPHISMS[term.op], make_list(Constant.INT_TYPE, rest), first)


def _cast_big_operator(context: ProofContext, term: Term) -> Expression:
    arguments = *context.translator.translate_limits(term), context.translator.translate_body(term.args[2])
    if term.op in ("sum", "prod"):
        return apply(Lemma.SUM_CAST if term.op == "sum" else Lemma.PROD_CAST, *arguments)
    return apply(Lemma.EXTREMUM_CAST, *_CAST_HOMOMORPHISMS[FOLDED_OPERATORS[term.op]], *arguments)


_CAST_RULES: dict[str, Callable[[ProofContext, Term], Expression]] = {
    **dict.fromkeys(("var", "num", "dimension"), prove_reflexivity),
    **dict.fromkeys(("+", "-", "*", "diff"), _cast_polynomial),
    **dict.fromkeys(("max", "min"), _cast_extremum),
    **dict.fromkeys(FOLDED_OPERATORS, _cast_big_operator),
    "if": partial(_cast_by_lemma, Lemma.ITE_CAST),
    "**": partial(_cast_by_lemma, Lemma.ZPOW_CAST),
}
