"""Interval arithmetic on constant terms, with an explicit proof of each endpoint and so no limit from floats."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from math import factorial, inf

import mpmath
from flint import fmpq

from dgproofs.algebra.rationals import bound_sqrt, round_to_digits
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, combine_linearly, get_constant_value
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.axioms import MAX_TAYLOR_DEGREE
from dgproofs.kernel.proofs.checker import build_conclusion, list_alternatives
from dgproofs.kernel.proofs.positivstellensatz import expand_part
from dgproofs.kernel.terms import ONE, ZERO, Term, make_node, make_number
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.failures import NotApplicable, ProofSearchFailed
from dgproofs.search.theories import derived_lemmas

MAX_EXP_ARGUMENT = 10_000


class PrecisionTooLow(ProofSearchFailed):
    """An interval does not determine a sign."""


@dataclass(frozen=True)
class Bound:
    """`formula` is proved. It says that a term is at least, or at most, `value`."""

    formula: Term
    value: fmpq


Interval = dict[int, Bound]
"""The lower bound at the key 1, and the upper bound at −1: sign·(term − value) ≥ 0."""


def scale_formulas(weight: int | fmpq, *formulas: Term) -> s.Product:
    return s.Product(formulas, fmpq(weight))


def _compare_with_value(term: Term, sign: int, value: fmpq) -> Term:
    return make_node(">=" if sign > 0 else "<=", term, make_number(value))


class IntervalProver:
    """Appends to `steps` the proofs of enclosures with about `digits` significant digits."""

    def __init__(self, digits: int, deadline: Deadline) -> None:
        self.steps: list[s.Step] = []
        self._digits, self._deadline, self._ring = digits, deadline, Ring(work_limit=inf)
        self._intervals: dict[Term, Interval] = {}

    def prove_comparison(self, formula: Term) -> Term:
        """Prove the inequality or disequality `formula` from the enclosure of the difference of its sides."""
        left, right = formula.args
        interval, negation = (
            self.enclose_term(left if right is ZERO else t.make_difference(left, right)),
            t.negate_formula(formula),
        )
        sign = {"<": -1, ">": 1}.get(formula.op[0], 1 if interval[1].value > 0 else -1)
        if sign * interval[sign].value < 0 or (interval[sign].value == 0 and formula.op not in ("<=", ">=")):
            if formula.op != "!=" and sign * interval[-sign].value < 0:
                raise ProofSearchFailed("a comparison of constants is false")
            raise PrecisionTooLow("an interval contains 0")
        part = s.Multiple(negation, make_number(-sign)) if formula.op == "!=" else scale_formulas(1, negation)
        return self._refute_negation(formula, [part, scale_formulas(1, interval[sign].formula)])

    def enclose_term(self, term: Term) -> Interval:
        self._deadline.raise_if_expired()
        if term not in self._intervals:
            self._intervals[term] = self._compute_interval(term)
        return self._intervals[term]

    def _compute_interval(self, term: Term) -> Interval:
        operands = term.args
        if self._get_rational_value(term) is not None:
            return {sign: self._derive_bound(term, sign, []) for sign in (1, -1)}
        match term.op:
            case "+" | "-":
                intervals, direction = [*map(self.enclose_term, operands)], 1 if term.op == "+" else -1
                return {
                    sign: self._derive_bound(
                        term, sign, [scale_formulas(1, x[direction * sign].formula) for x in intervals]
                    )
                    for sign in (1, -1)
                }
            case "*":
                return (
                    self._enclose_product(term, t.make_product(*operands[:-1]), operands[-1])
                    if operands[1:]
                    else self.enclose_term(operands[0])
                )
            case "/":
                if operands[0] is ONE:
                    return self._enclose_reciprocal(term)
                return self._enclose_product(term, operands[0], make_node("/", ONE, operands[1]))
            case "**" if operands[1].op == "num" and operands[1].data > 0:
                half, remainder = divmod(int(operands[1].data), 2)
                if not half:
                    return self.enclose_term(operands[0])
                return self._enclose_product(
                    term, *(make_node("**", operands[0], make_number(n)) for n in (half, half + remainder))
                )
            case "exp":
                return self._enclose_exp(term)
            case "log":
                return self._enclose_log(term)
            case "sqrt":
                return self._enclose_sqrt(term)
        raise NotApplicable(f"interval arithmetic does not cover the operator {term.op!r}")

    def _enclose_product(self, term: Term, left: Term, right: Term) -> Interval:
        """Bound x·y by McCormick's inequality: sign·(x − a)(y − b) ≥ 0, and then the bounds of b·x and a·y."""
        x, y, interval = self.enclose_term(left), self.enclose_term(right), {}
        for sign in (1, -1):
            a, b = x[1].value, y[sign].value
            parts = [scale_formulas(1, x[1].formula, y[sign].formula)]
            parts += [
                scale_formulas(abs(c), bounds[sign if c > 0 else -sign].formula) for c, bounds in ((b, x), (a, y))
            ]
            interval[sign] = self._derive_bound(term, sign, parts)
        return interval

    def _enclose_reciprocal(self, term: Term) -> Interval:
        divisor = term.args[1]
        bounds, interval = self.enclose_term(divisor), {}
        divisor_sign = 1 if bounds[1].value > 0 else -1
        has_sign = (
            self.prove_comparison(make_node(">" if divisor_sign > 0 else "<", divisor, ZERO))
            if bounds[1].value * bounds[-1].value > 0
            else None
        )
        if has_sign is None:
            raise PrecisionTooLow("a divisor's interval contains 0")
        self.prove_comparison(make_node("!=", divisor, ZERO))
        for sign in (1, -1):
            bound = bounds[-sign]
            value = self._round_outward(1 / bound.value, sign)
            formula = _compare_with_value(term, sign, value)
            parts = (
                scale_formulas(1, t.negate_formula(formula), has_sign),
                scale_formulas(abs(value), bound.formula),
                scale_formulas(sign * divisor_sign * (1 - value * bound.value)),
            )
            self.steps.append(s.Have(formula, (s.Combine(parts, (divisor,)),)))
            interval[sign] = Bound(formula, value)
        return interval

    def _enclose_sqrt(self, term: Term) -> Interval:
        radicand, interval = term.args[0], {}
        bounds = self.enclose_term(radicand)
        self.prove_comparison(make_node(">=", radicand, ZERO))
        is_non_negative, square = self._apply_step(s.Fact("square-root", (radicand,)))
        for sign in (1, -1):
            value = bound_sqrt(bounds[sign].value, self._digits, up=sign < 0)
            negation = t.negate_formula(formula := _compare_with_value(term, sign, value))
            if value == 0:
                raise NotApplicable("the argument of a square root may be 0")
            parts = [
                scale_formulas(1, negation, is_non_negative),
                scale_formulas(value, negation),
                scale_formulas(1, bounds[sign].formula),
            ]
            interval[sign] = Bound(
                self._refute_negation(formula, [*parts, s.Multiple(square, make_number(sign))]), value
            )
        return interval

    def _enclose_exp(self, term: Term) -> Interval:
        argument = term.args[0]
        if (value := self._get_rational_value(argument)) is not None:
            return self._enclose_rational_exp(term, value)
        bounds, interval = self.enclose_term(argument), {}
        for sign in (1, -1):  # exp x ≥ exp y·(1 + x − y), between the argument and each endpoint
            endpoint = make_number(bounds[sign].value)
            high, low = (argument, endpoint)[::sign]
            (tangent,) = self._apply_step(derived_lemmas.derive_exp_tangent(high, low))
            (is_positive,) = self._apply_step(derived_lemmas.derive_exp_positive(low))
            premises = [
                (tangent,),
                (is_positive, bounds[sign].formula),
                (self.enclose_term(make_node("exp", endpoint))[sign].formula,),
            ]
            interval[sign] = self._derive_bound(term, sign, [scale_formulas(1, *formulas) for formulas in premises])
        return interval

    def _enclose_rational_exp(self, term: Term, value: fmpq) -> Interval:
        """Halve the argument until a Taylor polynomial has the precision."""
        if abs(value) > MAX_EXP_ARGUMENT:
            raise NotApplicable(f"the argument of an exponential exceeds {MAX_EXP_ARGUMENT}")
        argument, tolerance = term.args[0], fmpq(1, 10**self._digits)
        degree = next(n for n in count(1, 2) if n > MAX_TAYLOR_DEGREE or abs(value) ** n <= tolerance * factorial(n))
        if degree > MAX_TAYLOR_DEGREE or abs(value) > 1:
            half = make_number(value / 2)
            square = self.enclose_term(t.make_product(make_node("exp", half), make_node("exp", half)))
            is_sum = make_node("==", t.make_sum(half, half), argument)
            self.steps.append(s.Have(is_sum, (s.Combine((scale_formulas(1, t.negate_formula(is_sum)),)),)))
            (equation,) = self._apply_step(derived_lemmas.derive_exp_of_sum(half, half, argument))
            return {
                sign: self._derive_bound(
                    term, sign, [scale_formulas(1, square[sign].formula), s.Multiple(equation, make_number(-sign))]
                )
                for sign in (1, -1)
            }
        (lower,) = self._apply_step(
            s.Fact("exp-taylor", (argument, make_number(degree + 2 * (degree < MAX_TAYLOR_DEGREE))))
        )
        (upper,) = self._apply_step(derived_lemmas.derive_exp_taylor_upper_bound(argument, max(degree, 3)))
        polynomial_value = sum(((-value) ** k / factorial(k) for k in range(1, max(degree, 3) + 1)), fmpq(1))
        return {
            1: self._derive_bound(term, 1, [scale_formulas(1, lower)]),
            -1: self._derive_bound(term, -1, [scale_formulas(1 / polynomial_value, upper)]),
        }

    def _enclose_log(self, term: Term) -> Interval:
        """Bound log x by y, from the order of x and exp y and the tangent of log."""
        argument, interval = term.args[0], {}
        bounds = self.enclose_term(argument)
        is_argument_positive = self.prove_comparison(make_node(">", argument, ZERO))
        for sign in (1, -1):
            with mpmath.workdps(self._digits + 10):
                estimate = mpmath.log(mpmath.mpf(int(bounds[sign].value.p)) / int(bounds[sign].value.q))
                unit = 10 ** (self._digits - 8)  # the enclosure of exp y loses up to 5 digits
                value = fmpq(int(mpmath.nint(estimate * unit)) - sign, unit)
            power = make_node("exp", make_number(value))
            is_power_positive, inverse, *_ = self._apply_step(s.Fact("exp-log", (make_number(value),)))
            low, high = (power, argument)[::sign]
            tangent, *_ = self._apply_step(s.Fact("log-tangent", (low, high)))
            formula = _compare_with_value(term, sign, value)
            parts: list[s.Part] = [
                scale_formulas(1, t.negate_formula(formula), is_argument_positive if sign > 0 else is_power_positive),
                s.Multiple(inverse, t.make_product(make_number(sign), high)),
                *(
                    scale_formulas(1, f)
                    for f in (tangent, bounds[sign].formula, self.enclose_term(power)[-sign].formula)
                ),
            ]
            interval[sign] = Bound(self._refute_negation(formula, parts), value)
        return interval

    def _apply_step(self, step: s.Fact | s.Have) -> list[Term]:
        """Append `step`, whose premises are already proved, and return the conjuncts of its conclusion."""
        self.steps.append(step)
        formula = build_conclusion(step, {})
        if formula.op == "or":
            *cases, conclusion = list_alternatives(formula)
            self.steps.append(s.Cases(formula, (*((s.Clash(case),) for case in cases), None)))
            formula = conclusion
        return t.list_conjuncts(formula)

    def _derive_bound(self, term: Term, sign: int, parts: Sequence[s.Part]) -> Bound:
        """Prove a bound on `term`, given that sign·`term` exceeds a constant by the sum of `parts`."""
        expansions = [(-sign, expand_part(self._ring, part)) for part in parts]
        value = get_constant_value(combine_linearly([(1, self._ring.normalize_term(term)), *expansions]))
        if value is None:
            raise NotApplicable("a constant term has an unexpected normal form")
        formula = _compare_with_value(term, sign, value := self._round_outward(value, sign))
        return Bound(self._refute_negation(formula, [scale_formulas(1, t.negate_formula(formula)), *parts]), value)

    def _refute_negation(self, formula: Term, parts: Sequence[s.Part]) -> Term:
        """Prove and return `formula`, given `parts` that use its negation and sum to a constant of at most 0."""
        total = get_constant_value(combine_linearly((1, expand_part(self._ring, part)) for part in parts))
        if total is None or total > 0:
            raise PrecisionTooLow("an endpoint does not follow from its premises")
        self.steps.append(s.Have(formula, (s.Combine((*parts, scale_formulas(-total))),)))
        return formula

    def _round_outward(self, value: fmpq, sign: int) -> fmpq:
        return value if value.height_bits() <= self._digits else round_to_digits(value, self._digits, up=sign < 0)

    def _get_rational_value(self, term: Term) -> fmpq | None:
        return get_constant_value(self._ring.normalize_term(term))
