"""Reduce an equation's multiplier to lowest terms and factor it, since the search leaves it expanded."""

from collections import Counter
from collections.abc import Sequence
from math import inf

from flint import fmpq

from dgproofs.algebra.polynomials import convert_to_term, factor_polynomial, scale_polynomial
from dgproofs.exporters.formulas.numbers import is_ratio
from dgproofs.exporters.formulas.simplification import simplify_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import UNIT, Poly, Ring, collect_by_power
from dgproofs.kernel.terms import Term

MAX_TERMS = 300  # a longer polynomial is not factored


def reduce_multiplier(multiplier: Term, divisors: Sequence[Term]) -> Term:
    """Return a term that equals `multiplier` wherever `divisors` are non-zero."""
    ring = Ring(work_limit=inf)
    dividend, divisor_product = ring.normalize_term(multiplier), UNIT
    for divisor in divisors:
        (inverse,) = ring.build_reciprocal(divisor)
        excess = (
            len(collect_by_power(dividend, *inverse)) - len(collect_by_power(divisor_product, *inverse))
            if inverse
            else 0
        )
        dividend = ring.multiply_polynomials(
            ring.clear_denominator(dividend, divisor), ring.compute_power(ring.normalize_term(divisor), max(-excess, 0))
        )
        divisor_product = ring.multiply_polynomials(
            ring.clear_denominator(divisor_product, divisor),
            ring.compute_power(ring.normalize_term(divisor), max(excess, 0)),
        )
    if not dividend or max(len(dividend), len(divisor_product)) > MAX_TERMS:
        return simplify_term(multiplier) if dividend else t.get_zero_like(multiplier)
    (numerator_content, numerator_factors), (denominator_content, denominator_factors) = (
        _factor_polynomial(ring, dividend),
        _factor_polynomial(ring, divisor_product),
    )
    if not denominator_factors - numerator_factors and not is_ratio(numerator_content / denominator_content, 8):
        return simplify_term(convert_to_term(ring, dividend) if divisor_product == UNIT else multiplier)
    numerator, denominator = (
        t.make_product(
            t.make_number(number),
            *[factor if n == 1 else t.make_node("**", factor, t.make_number(n)) for factor, n in powers.items()],
        )
        for number, powers in (
            ((numerator_content / denominator_content).p, numerator_factors - denominator_factors),
            ((numerator_content / denominator_content).q, denominator_factors - numerator_factors),
        )
    )
    return simplify_term(t.make_node("/", numerator, denominator))


def _factor_polynomial(ring: Ring, poly: Poly) -> tuple[fmpq, Counter[Term]]:
    content, factors = factor_polynomial(poly)
    if content < 0 and factors and factors[-1][1] == 1 and min(factors[-1][0].values()) < 0:  # b − a for −(a − b)
        content, factors[-1] = -content, (scale_polynomial(factors[-1][0], -1), 1)
    powers = {convert_to_term(ring, factor): power for factor, power in factors}
    return content, Counter(dict(sorted(powers.items(), key=lambda entry: (entry[0].sort == t.VECTOR, entry[0].depth))))
