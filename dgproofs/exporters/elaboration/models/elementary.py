"""Prove exact values of reciprocals, square roots, exponentials and logarithms at numeric arguments."""

from collections.abc import Callable, Sequence

from flint import fmpq

from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.models.numbers import build_number_term
from dgproofs.exporters.elaboration.reflection import Rewrite
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.exporters.ir import Expression, apply
from dgproofs.exporters.library import Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.exact_reals import Irrational, Number
from dgproofs.kernel.terms import Term, make_node


def _apply_lemma(context: ProofContext, lemma: Lemma, terms: Sequence[Term], *premises: Term) -> Expression:
    return apply(lemma, *context.translator.translate_terms(*terms), *map(context.strategy.prove_formula, premises))


def _rewrite_inverse(context: ProofContext, argument: Number, result: Number) -> Rewrite:
    x, y = build_number_term(argument), build_number_term(result)
    return y, _apply_lemma(context, Lemma.INVERSE_VALUE, (x, y), make_node("==", t.make_product(y, x), t.ONE))


def _rewrite_sqrt(context: ProofContext, argument: Number, result: Number) -> Rewrite:
    x, y = build_number_term(argument), build_number_term(result)
    return y, _apply_lemma(
        context, Lemma.SQRT_VALUE, (x, y), make_node("<=", t.ZERO, y), make_node("==", t.make_product(y, y), x)
    )


def _rewrite_exp(context: ProofContext, argument: Number, result: Number) -> Rewrite:
    """Cancel one logarithm in `argument`, which is an integer combination of logarithms."""
    if argument == 0:
        return build_number_term(result), Lemma.EXP_ZERO
    x, ((index,), coefficient) = build_number_term(argument), next(iter(argument.poly.items()))
    logarithm = Irrational(argument.field, {(index,): fmpq(1)})
    if len(argument.poly) == 1 and coefficient == 1:
        y = build_number_term(argument.field.atoms[index][1])
        premises = make_node("<", t.ZERO, y), make_node("==", make_node("log", y), x)
        return y, _apply_lemma(context, Lemma.EXP_VALUE, (x, y), *premises)
    y, z = build_number_term(argument - logarithm * (1 if coefficient > 0 else -1)), build_number_term(logarithm)
    if coefficient > 0:
        proof = _apply_lemma(context, Lemma.EXP_TIMES, (x, y, z), make_node("==", x, t.make_sum(y, z)))
        return t.make_product(make_node("exp", y), make_node("exp", z)), proof
    proof = _apply_lemma(context, Lemma.EXP_QUOTIENT, (x, y, z), make_node("==", x, t.make_difference(y, z)))
    return make_node("/", make_node("exp", y), make_node("exp", z)), proof


def _rewrite_log(context: ProofContext, argument: Number, result: Number) -> Rewrite:
    """Cancel an exponential, or split one prime factor off the numerator or the denominator of a rational."""
    if isinstance(argument, Irrational):
        x, y = build_number_term(argument), build_number_term(result)
        if x.op != "exp":
            raise UnsupportedExport("its witness requires an exact value of log at an irrational argument")
        return y, _apply_lemma(context, Lemma.LOG_VALUE, (x, y), make_node("==", make_node("exp", y), x))
    x = build_number_term(argument)
    if argument == 1:
        return build_number_term(result), Lemma.LOG_ONE
    is_integer = argument.q == 1
    prime = int((argument.p if is_integer else argument.q).factor()[0][0])
    y, z = build_number_term(argument / prime if is_integer else argument * prime), build_number_term(prime)
    if is_integer:
        premises = make_node("<", t.ZERO, y), make_node("<", t.ZERO, z), make_node("==", x, t.make_product(y, z))
        return t.make_sum(make_node("log", y), make_node("log", z)), _apply_lemma(
            context, Lemma.LN_TIMES, (x, y, z), *premises
        )
    premises = make_node("<", t.ZERO, x), make_node("<", t.ZERO, z), make_node("==", t.make_product(x, z), y)
    return t.make_difference(make_node("log", y), make_node("log", z)), _apply_lemma(
        context, Lemma.LN_QUOTIENT, (x, y, z), *premises
    )


# By operator. Given its argument and its value, a rule rewrites the application one step towards that value.
ELEMENTARY_RULES: dict[str, Callable[[ProofContext, Number, Number], Rewrite]] = {
    "/": _rewrite_inverse,
    "sqrt": _rewrite_sqrt,
    "exp": _rewrite_exp,
    "log": _rewrite_log,
}
