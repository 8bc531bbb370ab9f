"""Hints that bound a sum by an antiderivative of its monotone summand."""

from collections.abc import Iterator
from typing import Any

import sympy

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term
from dgproofs.search.failures import NotApplicable
from dgproofs.search.series.partial_sums import Hints, HintWriter, add_constant, build_partial_sum
from dgproofs.search.series.symbolic import convert_to_sympy, format_expression

MAX_EXACT_TERMS = 12
_SHIFTS = (0, 1, sympy.Rational(1, 2))
_SAMPLE_OFFSETS = (*range(20), 50, 100, 10**3, 10**4, 10**6, 10**9)


def iter_integral_hints(writer: HintWriter, goal: Term, series: Term) -> Iterator[Hints]:
    """Yield hints for bounds S(m) ≶ S(j) + F(m + s) − F(j + s) that imply `goal` at sample horizons.

    S(m) includes the term m, F is an antiderivative, and the terms up to j are added exactly.
    """
    index, (start, end, body) = writer.create_index("m"), series.args
    k, total, last_index = convert_to_sympy(index), sympy.Dummy(), convert_to_sympy(end) - 1
    summand = convert_to_sympy(t.instantiate_body(body, index))
    if goal.op not in ("<", "<=", ">", ">=") or start.op != "num" or summand.free_symbols != {k}:
        raise NotApplicable("the integral test needs an inequality, a literal start and a summand without parameters")
    left, right = (convert_to_sympy(side, {series: total}) for side in goal.args)
    slack = right - left if "<" in goal.op else left - right
    horizons = sorted(last_index.free_symbols, key=str)
    if len(horizons) != 1 or (last_index - horizons[0]).free_symbols or slack.free_symbols - {total, *horizons}:
        raise NotApplicable("the goal has a parameter other than its horizon")
    slack = slack.subs(horizons[0], k - (last_index - horizons[0]))
    antiderivative, first_index = sympy.integrate(summand, k, meijerg=False, heurisch=False), int(start.data)
    format_expression(antiderivative)
    for j in range(first_index, first_index + MAX_EXACT_TERMS):
        head = sum(summand.subs(k, i) for i in range(first_index, j + 1))
        for shift in _SHIFTS:
            bound = head + antiderivative.subs(k, k + shift) - antiderivative.subs(k, j + shift)
            excesses = _evaluate_samples(bound.subs(k, k + 1) - bound - summand.subs(k, k + 1), k, j)
            slacks = _evaluate_samples(slack.subs(total, bound), k, j)
            slopes = _evaluate_samples(slack.diff(total).subs(total, bound), k, j)
            if excesses and slacks and slopes and min(slacks) >= 0:
                for relation, sign in (("<=", 1), (">=", -1)):
                    if all(sign * x >= 0 for x in excesses) and all(sign * x <= 0 for x in slopes):
                        yield _build_hints(writer, series, index, j, relation, bound)


def _evaluate_samples(expression: Any, k: Any, start: int) -> list[Any]:
    """Return the values of `expression` at samples from `start`, with rounding error as 0, or [] if one is not real."""
    values = [expression.evalf(50, subs={k: start + offset}) for offset in _SAMPLE_OFFSETS]
    return [value if abs(value) > 1e-45 else 0 for value in values] if all(value.is_real for value in values) else []


def _build_hints(writer: HintWriter, series: Term, index: Term, j: int, relation: str, bound: Any) -> Hints:
    name, first_index, end_text = index.data.name, int(series.args[0].data), writer.format_term(series.args[1])
    partial_sum = writer.format_term(build_partial_sum(series, add_constant(index, 1)))
    invariant = f"all({partial_sum} {relation} {format_expression(bound)} for {name} in range({j}, {end_text}))"
    induction = {"induct": invariant, "by": [{"cases": f"{name} > {j}", "else": [f"{name} == {j}"]}]}
    hints: Hints = [{"cases": f"{end_text} > {j}", "by": [induction, {"at": f"{end_text} - 1"}]}]
    return hints + [{"cases": f"{end_text} == {i}"} for i in range(j, first_index, -1)]
