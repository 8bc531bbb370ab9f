"""Prove that the kernel's expansion of a `diff` is the derivative, by the library's rules of differentiation."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dgproofs.exporters.elaboration import connectives
from dgproofs.exporters.elaboration.coercions import cast_to_real, is_cast, is_inverse, make_inverse
from dgproofs.exporters.elaboration.congruence import prove_equal
from dgproofs.exporters.elaboration.context import ProofContext
from dgproofs.exporters.elaboration.sorts import get_fold_arguments, get_type, has_space
from dgproofs.exporters.errors import UnsupportedExport, get_entry
from dgproofs.exporters.ir import SPACE, Binder, Expression, Proposition, Variable, apply, make_lambda
from dgproofs.exporters.library import Constant, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.differentiation import is_dependent_on
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term, make_node

_SCALAR_LEMMAS = {
    "constant": Lemma.DERIVATIVE_CONSTANT,
    "+": Lemma.DERIVATIVE_ADD,
    "-": Lemma.DERIVATIVE_NEGATE,
    "*": Lemma.DERIVATIVE_MULTIPLY,
}
_VECTOR_LEMMAS = {
    "constant": Lemma.VECTOR_DERIVATIVE_CONSTANT,
    "+": Lemma.VECTOR_DERIVATIVE_ADD,
    "-": Lemma.VECTOR_DERIVATIVE_NEGATE,
    "*": Lemma.VECTOR_DERIVATIVE_MULTIPLY,
}


class _Derivation(NamedTuple):
    """The `derivative` of a term. `prove` builds the proof of that, when `conditions` are in scope."""

    derivative: Term
    conditions: tuple[Term, ...]
    prove: Callable[[], Expression]


def build_derivative_proposition(context: ProofContext, statement: Statement, node: Term) -> Proposition:
    """State that the `diff` term `node` is the derivative, for all values of its symbols and loose indices.

    A vector is differentiated through its inner product with an arbitrary direction.
    """
    indices = [t.make_variable(Symbol(f"index'{i}", sort or t.INT)) for i, sort in enumerate(node.loose_sorts)]
    derivative, body, variable = t.instantiate_body(node, *indices).args
    if body.sort == t.VECTOR:
        direction = t.make_variable(Symbol("direction'", t.VECTOR))
        derivative, body = make_node("dot", derivative, direction), make_node("dot", body, direction)
    goal = make_node("diff", cast_to_real(derivative), cast_to_real(body), variable)
    closed = replace(statement, symbols={s.name: s for s in sorted(goal.symbols)}, hypotheses=(), goal=goal)
    conditions = _Differentiator(context, variable).derive_term(body).conditions
    return Proposition(closed, conditions, goal, has_space(closed))


def prove_derivative(context: ProofContext, goal: Term) -> Expression:
    """Prove that the first argument of the `diff` term `goal` is the derivative of its second."""
    expansion, body, variable = goal.args
    differentiator = _Differentiator(context, variable)
    derivation = differentiator.derive_term(body)
    arguments = context.translator.translate_terms(variable, derivation.derivative, expansion)
    proofs = derivation.prove(), prove_equal(context, derivation.derivative, expansion)
    return apply(Lemma.DERIVATIVE_VALUE, differentiator.abstract_variable(body), *arguments, *proofs)


class _Differentiator:
    """Differentiates with respect to `variable`. It shares no rule with the kernel."""

    def __init__(self, context: ProofContext, variable: Term) -> None:
        self._context, self._variable = context, variable
        self._derivations: dict[Term, _Derivation] = {}
        self._rules: dict[str, Callable[[Term], _Derivation]] = {
            "var": lambda _: _Derivation(
                cast_to_real(t.ONE), (), partial(self._apply_at_point, Lemma.DERIVATIVE_IDENTITY)
            ),
            "diff": lambda term: self.derive_term(term.args[0]),
            "+": self._derive_addition,
            "-": self._derive_negation,
            "*": self._derive_product,
            "dot": self._derive_product,
            "/": self._derive_quotient,
            "**": self._derive_power,
            **dict.fromkeys(("exp", "log", "sqrt"), self._derive_elementary),
            "sum": self._derive_sum,
            "if": self._derive_conditional,
        }

    def derive_term(self, term: Term) -> _Derivation:
        term = cast_to_real(term)
        if term not in self._derivations:
            if self._variable.data in term.symbols and not is_cast(term):
                self._derivations[term] = get_entry(self._rules, term.op, "rule of differentiation")(term)
            else:
                prove = partial(self._prove_constant, term)
                self._derivations[term] = _Derivation(cast_to_real(t.get_zero_like(term)), (), prove)
        return self._derivations[term]

    def abstract_variable(self, term: Term) -> Expression:
        """Translate `term` as a function of the variable."""
        argument = self._context.scopes.create_symbol(t.REAL)
        body = t.substitute_symbols(term, {self._variable.data: t.make_variable(argument)})
        return self._context.scopes.build_function(
            [argument], partial(self._context.translator.translate_as_real, body)
        )

    def _apply_at_point(self, lemma: Expression) -> Expression:
        return apply(lemma, self._context.translator.translate_term(self._variable))

    def _prove_constant(self, term: Term) -> Expression:
        return apply(self._apply_at_point(_get_lemma(term, "constant")), self._context.translator.translate_term(term))

    def _apply_rule(
        self, lemma: Expression, operands: tuple[Term, ...], derivative: Term, *premises: Term
    ) -> _Derivation:
        """Apply `lemma` to the point, each operand with its derivative, their proofs, and the proofs of `premises`."""
        derivations = list(map(self.derive_term, operands))

        def prove() -> Expression:
            proof = self._apply_at_point(lemma)
            for operand, derivation in zip(operands, derivations, strict=True):
                value = self._context.translator.translate_term(derivation.derivative)
                proof = apply(proof, self.abstract_variable(operand), value)
            return apply(proof, *[d.prove() for d in derivations], *map(self._context.get_proof, premises))

        conditions = dict.fromkeys([*[c for d in derivations for c in d.conditions], *premises])
        return _Derivation(derivative, tuple(conditions), prove)

    def _get_derivative(self, term: Term) -> Term:
        return self.derive_term(term).derivative

    def _derive_addition(self, term: Term) -> _Derivation:
        *rest, last = map(cast_to_real, term.args)
        if not rest:
            return self.derive_term(last)
        operands = t.make_sum(*rest), last
        return self._apply_rule(_get_lemma(term, "+"), operands, t.make_sum(*map(self._get_derivative, operands)))

    def _derive_negation(self, term: Term) -> _Derivation:
        return self._apply_rule(_get_lemma(term, "-"), term.args, make_node("-", self._get_derivative(term.args[0])))

    def _derive_product(self, term: Term) -> _Derivation:
        *rest, right = sorted(map(cast_to_real, term.args), key=lambda arg: arg.sort == t.VECTOR)
        if not rest:
            return self.derive_term(right)
        left = t.make_product(*rest)
        derivative = t.make_sum(
            make_node(term.op, self._get_derivative(left), right), make_node(term.op, left, self._get_derivative(right))
        )
        lemma = apply(Lemma.DERIVATIVE_DOT, SPACE) if term.op == "dot" else _get_lemma(term, "*")
        return self._apply_rule(lemma, (left, right), derivative)

    def _derive_quotient(self, term: Term) -> _Derivation:
        numerator, divisor = term.args
        if not is_inverse(term):
            return self.derive_term(t.make_product(numerator, make_inverse(divisor)))
        derivative = t.make_product(make_node("-", self._get_derivative(divisor)), term, term)
        return self._apply_rule(Lemma.DERIVATIVE_INVERSE, (divisor,), derivative, make_node("!=", divisor, t.ZERO))

    def _derive_power(self, term: Term) -> _Derivation:
        base, exponent = term.args
        reduced = make_node("**", base, t.make_number(max(exponent.data - 1, 0)))
        derivative = t.make_product(exponent, reduced, self._get_derivative(base))
        return self._apply_rule(apply(Lemma.DERIVATIVE_POWER, exponent.data.p), (base,), derivative)

    def _derive_elementary(self, term: Term) -> _Derivation:
        (x,), doubled = term.args, t.make_product(t.TWO, term)
        rules: dict[str, tuple[Lemma, Term, list[Term]]] = {
            "exp": (Lemma.DERIVATIVE_EXP, term, []),
            "log": (Lemma.DERIVATIVE_LOG, make_inverse(x), [make_node(">", x, t.ZERO)]),
            "sqrt": (
                Lemma.DERIVATIVE_SQRT,
                make_inverse(doubled),
                [make_node(">=", x, t.ZERO), make_node("!=", doubled, t.ZERO)],
            ),
        }
        lemma, factor, premises = rules[term.op]
        return self._apply_rule(lemma, (x,), t.make_product(factor, self._get_derivative(x)), *premises)

    def _get_relation(self, term: Term) -> tuple[Expression, Expression]:
        """Return the type of `term`, and the relation between a function into that type and its derivative."""
        if term.sort == t.VECTOR:
            return SPACE, self._apply_at_point(apply(Constant.VECTOR_DERIVATIVE, SPACE))
        function = Variable("function")
        relation = self._apply_at_point(apply(Constant.DERIVATIVE, function))
        return get_type(t.REAL), make_lambda([Binder(function, None)], relation)

    def _derive_sum(self, term: Term) -> _Derivation:
        context, (start, end, body) = self._context, term.args
        index = Symbol(f"summand'{term.depth}", t.INT)
        summand = t.instantiate_body(body, t.make_variable(index))
        inner = self.derive_term(summand)
        derivative = t.bind_symbols(inner.derivative, index)
        condition = t.make_conjunction(*inner.conditions)
        everywhere = make_node("all", start, end, t.bind_symbols(condition, index))

        def prove() -> Expression:
            scopes, translator = context.scopes, context.translator
            _, operation, zero = get_fold_arguments(term)
            laws = (
                self._prove_constant(cast_to_real(t.get_zero_like(term))),
                self._apply_at_point(_get_lemma(term, "+")),
            )
            holds = make_lambda([Binder(None, None)] * 2, Lemma.TRUE_INTRO)
            return apply(
                Lemma.DERIVATIVE_FOLD,
                *self._get_relation(term),
                operation,
                zero,
                *laws,
                *translator.translate_limits(term),
                translator.translate_body(everywhere.args[2]),
                scopes.build_function([index], partial(self.abstract_variable, summand)),
                translator.translate_body(derivative),
                context.get_proof(everywhere) if inner.conditions else holds,
                scopes.build_function([index], partial(connectives.assume_formulas, context, [condition], inner.prove)),
            )

        return _Derivation(make_node("sum", start, end, derivative), (everywhere,) if inner.conditions else (), prove)

    def _derive_conditional(self, term: Term) -> _Derivation:
        context, (test, *branches) = self._context, term.args
        if is_dependent_on(test, self._variable.data):
            raise UnsupportedExport("the condition of a differentiated conditional depends on the variable")
        derivations = list(map(self.derive_term, branches))
        conditions = [t.make_conjunction(*derivation.conditions) for derivation in derivations]
        guarded = [make_node("or", t.negate_formula(test), conditions[0]), make_node("or", test, conditions[1])]

        def prove() -> Expression:
            translator, (*tests, opposition) = context.translator, connectives.build_opposition(context, test)
            proof = apply(
                Lemma.DERIVATIVE_IF, *self._get_relation(term), *tests, *translator.translate_terms(*conditions)
            )
            for branch, derivation in zip(branches, derivations, strict=True):
                proof = apply(proof, self.abstract_variable(branch), translator.translate_term(derivation.derivative))
            guards = [
                connectives.prove_disjunction(context, formula, 1, Lemma.TRUE_INTRO)
                if formula.args[1] is t.TRUE
                else context.get_proof(formula)
                for formula in guarded
            ]
            proofs = map(partial(connectives.assume_formulas, context), zip(conditions), [d.prove for d in derivations])
            return apply(proof, opposition, *guards, *proofs)

        derivative = make_node("if", test, *[derivation.derivative for derivation in derivations])
        return _Derivation(derivative, tuple(formula for formula in guarded if formula.args[1] is not t.TRUE), prove)


def _get_lemma(term: Term, rule: str) -> Expression:
    return apply(_VECTOR_LEMMAS[rule], SPACE) if term.sort == t.VECTOR else _SCALAR_LEMMAS[rule]
