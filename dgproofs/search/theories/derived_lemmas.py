"""Standard inequalities derived from the named facts. Each instance carries its own proof.

Each lemma is proved once for schematic variables, and instantiated by substitution into that proof. An instance is a
`Have` step whose formula is an implication, so the tableau treats it like a named fact.
"""

from collections.abc import Callable, Sequence
from functools import cache
from math import inf
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs.axioms import build_exp_taylor_axiom
from dgproofs.kernel.proofs.rules import Fact, Have
from dgproofs.kernel.terms import ONE, TWO, ZERO, Symbol, Term, make_difference, make_node, make_product, make_sum
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search import sos
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.direct_proofs import substitute_in_step
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau.side_conditions import build_system, discharge_premises, refute_case

LemmaInstance = Fact | Have
X, Y, Z = (t.make_variable(Symbol(name, t.REAL)) for name in ("#x", "#y", "#z"))
U, V = (t.make_variable(Symbol(name, t.VECTOR)) for name in ("#u", "#v"))
LOG_ONE = Fact("log-product", (ONE, ONE))


def _prove_implication(premises: Sequence[Term], goal: Term, *steps: LemmaInstance) -> Have:
    """Prove that `premises` imply `goal`, from `steps` and arithmetic."""
    formula = t.make_implication(premises, goal)
    branch = Branch(Ring(work_limit=inf), {}, set()).assume_formula(t.negate_formula(formula))
    for step in steps:
        process_formula_queue(branch)
        discharge_premises(branch, step, 2, NO_DEADLINE)
    process_formula_queue(branch)
    if not branch.is_closed and (refutation := refute_case(branch, t.negate_formula(goal), 2, NO_DEADLINE)):
        branch.copy_refutation(refutation)
    if not branch.is_closed:
        branch.add_steps(
            sos.refute_system(build_system(branch, branch.literals, NO_DEADLINE), NO_DEADLINE, [t.negate_formula(goal)])
            or ()
        )
    return Have(formula, branch.extract_refutation().proof)


def _make_lemma_schema(*variables: Term) -> Callable[[Callable[..., Have]], Callable[..., Have]]:
    """Return a decorator that turns a proof about `variables` into a function of the terms to substitute.

    Arguments after those terms are passed to the decorated function, whose result is cached.
    """

    def wrap_prover(prove: Callable[..., Have]) -> Callable[..., Have]:
        prove_cached = cache(prove)

        def instantiate_lemma(*arguments: Any) -> Have:
            values = {variable.data: term for variable, term in zip(variables, arguments, strict=False)}
            step: Have = substitute_in_step(prove_cached(*arguments[len(variables) :]), values)
            return step

        return instantiate_lemma

    return wrap_prover


def _build_exp(x: Term) -> Term:
    return make_node("exp", x)


def _build_log(x: Term) -> Term:
    return make_node("log", x)


def _build_positivity_premises(*reals: Term) -> list[Term]:
    return [make_node(">", real, ZERO) for real in reals]


def build_norm(u: Term) -> Term:
    return make_node("sqrt", t.make_sqnorm(u))


def build_taylor_polynomial(x: Term, degree: int) -> Term:
    """Return 1 + x + … + x^degree/degree!, for an odd `degree`."""
    return build_exp_taylor_axiom(x, t.make_number(degree)).args[1]


def _list_square_root_facts(*vectors: Term) -> list[LemmaInstance]:
    return [Fact("square-root", (t.make_sqnorm(u),)) for u in vectors]


@_make_lemma_schema(U, V)
def derive_cauchy_schwarz() -> Have:
    """Derive ⟨u, v⟩² ≤ ‖u‖²‖v‖²."""
    return _prove_implication(
        [],
        make_node("<=", make_node("**", make_node("dot", U, V), TWO), make_product(t.make_sqnorm(U), t.make_sqnorm(V))),
    )


@_make_lemma_schema(U, V)
def derive_cauchy_schwarz_for_norms(sign: int) -> Have:
    """Derive `sign` · ⟨u, v⟩ ≤ ‖u‖‖v‖, for `sign` = ±1."""
    inner = make_node("dot", U, V) if sign > 0 else make_node("-", make_node("dot", U, V))
    return _prove_implication(
        [],
        make_node("<=", inner, make_product(build_norm(U), build_norm(V))),
        *_list_square_root_facts(U, V),
        derive_cauchy_schwarz(U, V),
    )


@_make_lemma_schema()
def derive_exp_zero() -> Have:
    """Derive exp 0 = 1."""
    steps = derive_exp_positive(ZERO), Fact("exp-sum", (ZERO, ZERO))
    return _prove_implication([], make_node("==", _build_exp(ZERO), ONE), *steps)


@_make_lemma_schema(X)
def derive_exp_positive() -> Have:
    """Derive exp x > 0."""
    return _prove_implication([], make_node(">", _build_exp(X), ZERO), Fact("exp-log", (X,)))


@_make_lemma_schema(X, Y)
def derive_exp_tangent() -> Have:
    """Derive exp x ≥ exp y · (1 + x − y)."""
    steps = Fact("exp-log", (X,)), Fact("exp-log", (Y,)), Fact("log-tangent", (_build_exp(X), _build_exp(Y)))
    return _prove_implication(
        [], make_node(">=", _build_exp(X), make_product(_build_exp(Y), make_sum(ONE, make_difference(X, Y)))), *steps
    )


@_make_lemma_schema(X, Y, Z)
def derive_exp_of_sum() -> Have:
    """Derive that x + y = z implies exp x · exp y = exp z."""
    steps = Fact("exp-sum", (X, Y)), Fact("congruence", (_build_exp(make_sum(X, Y)), _build_exp(Z)))
    return _prove_implication(
        [make_node("==", make_sum(X, Y), Z)],
        make_node("==", make_product(_build_exp(X), _build_exp(Y)), _build_exp(Z)),
        *steps,
    )


@_make_lemma_schema(X, Y)
def _derive_exp_product_bound() -> Have:
    """Derive that y ≤ exp(−x) implies y · exp x ≤ 1."""
    negated = make_node("-", X)
    steps = derive_exp_positive(X), derive_exp_zero(), Fact("exp-sum", (X, negated))
    return _prove_implication(
        [make_node(">=", _build_exp(negated), Y)], make_node("<=", make_product(Y, _build_exp(X)), ONE), *steps
    )


def derive_exp_taylor_upper_bound(x: Term, degree: int) -> Have:
    """Derive p(−x) · exp x ≤ 1, where p is the Taylor polynomial of exp of `degree`."""
    lower_bound = build_taylor_polynomial(make_node("-", x), degree)
    steps = Fact("exp-taylor", (make_node("-", x), t.make_number(degree))), _derive_exp_product_bound(x, lower_bound)
    return _prove_implication([], make_node("<=", make_product(lower_bound, _build_exp(x)), ONE), *steps)


@_make_lemma_schema(X, Y, Z)
def _derive_transitivity() -> Have:
    return _prove_implication([make_node(">=", X, Y), make_node(">=", Y, Z)], make_node(">=", X, Z))


@_make_lemma_schema(X, Y, Z)
def _derive_reciprocal_bound() -> Have:
    return _prove_implication(
        [
            *_build_positivity_premises(Y),
            make_node("<=", make_product(Y, X), ONE),
            make_node(">=", make_product(Y, Z), ONE),
        ],
        make_node("<=", X, Z),
    )


def derive_numeric_exp_lower_bound(x: Term, bound: Term, degree: int) -> Have:
    """Derive exp `x` ≥ `bound`, for constants that the Taylor polynomial of `degree` separates."""
    steps = (
        Fact("exp-taylor", (x, t.make_number(degree))),
        _derive_transitivity(_build_exp(x), build_taylor_polynomial(x, degree), bound),
    )
    return _prove_implication([], make_node(">=", _build_exp(x), bound), *steps)


def derive_numeric_exp_upper_bound(x: Term, bound: Term, degree: int) -> Have:
    """Derive exp `x` ≤ `bound`, for constants that the Taylor polynomial of exp(−x) of `degree` separates."""
    steps = (
        derive_exp_taylor_upper_bound(x, degree),
        _derive_reciprocal_bound(_build_exp(x), build_taylor_polynomial(make_node("-", x), degree), bound),
    )
    return _prove_implication([], make_node("<=", _build_exp(x), bound), *steps)


@_make_lemma_schema(X, Y)
def _derive_log_upper_bound() -> Have:
    steps = Fact("exp-log", (Y,)), Fact("log-tangent", (X, _build_exp(Y)))
    return _prove_implication(
        [*_build_positivity_premises(X), make_node(">=", _build_exp(Y), X)], make_node("<=", _build_log(X), Y), *steps
    )


@_make_lemma_schema(X, Y)
def _derive_log_lower_bound() -> Have:
    steps = Fact("exp-log", (Y,)), Fact("log-tangent", (_build_exp(Y), X))
    return _prove_implication(
        [*_build_positivity_premises(X), make_node("<=", _build_exp(Y), X)], make_node(">=", _build_log(X), Y), *steps
    )


def derive_numeric_log_upper_bound(x: Term, bound: Term, degree: int) -> Have:
    """Derive log `x` ≤ `bound`, for constants."""
    return _prove_implication(
        [],
        make_node("<=", _build_log(x), bound),
        derive_numeric_exp_lower_bound(bound, x, degree),
        _derive_log_upper_bound(x, bound),
    )


def derive_numeric_log_lower_bound(x: Term, bound: Term, degree: int) -> Have:
    """Derive log `x` ≥ `bound`, for constants."""
    return _prove_implication(
        [],
        make_node(">=", _build_log(x), bound),
        derive_numeric_exp_upper_bound(bound, x, degree),
        _derive_log_lower_bound(x, bound),
    )


@_make_lemma_schema(X, Y, Z)
def derive_log_of_product() -> Have:
    """Derive that x, y > 0 and xy = z imply log z = log x + log y."""
    steps = Fact("log-product", (X, Y)), Fact("congruence", (_build_log(make_product(X, Y)), _build_log(Z)))
    return _prove_implication(
        [*_build_positivity_premises(X, Y), make_node("==", make_product(X, Y), Z)],
        make_node("==", _build_log(Z), make_sum(_build_log(X), _build_log(Y))),
        *steps,
    )


def _build_pade_fraction(x: Term, y: Term) -> tuple[Term, Term]:
    return make_product(make_difference(x, y), make_sum(x, make_product(t.make_number(5), y))), make_product(
        TWO, y, make_sum(make_product(TWO, x), y)
    )


@_make_lemma_schema(X)
def _derive_pade_bound_at_one() -> Have:
    """Derive log x ≤ q for the Padé approximant q, from x ≤ 1 + q + … + q⁷/7! ≤ exp q."""
    bound = make_node("/", *_build_pade_fraction(X, ONE))
    steps: list[LemmaInstance] = [
        Fact("exp-taylor", (bound, t.make_number(7))),
        _prove_implication(_build_positivity_premises(X), make_node(">=", build_taylor_polynomial(bound, 7), X)),
        _derive_transitivity(_build_exp(bound), build_taylor_polynomial(bound, 7), X),
        _derive_log_upper_bound(X, bound),
    ]
    return _prove_implication(_build_positivity_premises(X), make_node("<=", _build_log(X), bound), *steps)


@_make_lemma_schema(X, Y)
def derive_log_pade_bound() -> Have:
    """Derive log x − log y ≤ (x − y)(x + 5y)/(2y(2x + y)) for x, y > 0, which is exact to third order at x = y."""
    (numerator, denominator), ratio = _build_pade_fraction(X, Y), make_node("/", X, Y)
    goal = make_node("<=", make_product(denominator, make_difference(_build_log(X), _build_log(Y))), numerator)
    return _prove_implication(
        _build_positivity_premises(X, Y), goal, _derive_pade_bound_at_one(ratio), derive_log_of_product(ratio, Y, X)
    )
