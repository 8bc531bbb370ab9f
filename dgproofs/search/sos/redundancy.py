"""Heuristic removal of implied inequalities. It shrinks the SDPs; an error can lose a proof but is never unsound."""

from itertools import permutations

from dgproofs.algebra.polynomials import factor_polynomial, get_total_degree, make_monomial, scale_polynomial
from dgproofs.kernel.polynomials import Monomial, Poly, Ring, collect_by_power, combine_linearly
from dgproofs.search.arithmetic.polynomial_system import Constraint

MAX_COMPARED_CONSTRAINTS = 6


def remove_redundant_inequalities(ring: Ring, inequalities: list[Constraint]) -> list[Constraint]:
    signs = [c for c in inequalities if len(c.poly) == get_total_degree(c.poly) == 1 and min(c.poly.values()) > 0]
    strict_polys = [c.poly for c in inequalities if c.relation == ">"]
    kept = [c for c in inequalities if c.relation == ">" or c.poly not in strict_polys]
    kept = [c for c in kept if c in signs or not _is_implied_by_signs(c, signs)]
    polys = [c.poly for c in inequalities]
    comparable_groups: dict[frozenset[tuple[int, int]], list[tuple[Constraint, Poly]]] = {}
    for constraint in kept:
        values = sorted({atom for m in constraint.poly for atom in m if ring.get_atom_term(atom).op == "value"})
        coefficients = [collect_by_power(constraint.poly, atom)[1] for atom in values]
        sign_pattern = [_estimate_sign(ring, coefficient, polys) for coefficient in coefficients]
        if values and all(sign_pattern) and constraint.relation == ">=":
            key = frozenset(zip(values, sign_pattern, strict=True))
            comparable_groups.setdefault(key, []).append(
                (constraint, scale_polynomial(coefficients[0], sign_pattern[0]))
            )
    for group in comparable_groups.values():
        for (weak, a), (strong, b) in permutations(group[-MAX_COMPARED_CONSTRAINTS:], 2):
            # For example, smoothness and convexity each exceed the interpolation inequality by a square.
            excess = combine_linearly(
                [(1, ring.multiply_polynomials(b, weak.poly)), (-1, ring.multiply_polynomials(a, strong.poly))]
            )
            if weak in kept and strong in kept and _estimate_sign(ring, excess, polys) > 0:
                kept.remove(weak)
    return kept


def _is_implied_by_signs(constraint: Constraint, signs: list[Constraint]) -> bool:
    weak, strict = ({min(c.poly)[0] for c in signs if c.relation in kinds} for kinds in ((">", ">="), (">",)))
    has_nonnegative_terms = all(
        coefficient > 0 and weak.issuperset(monomial) for monomial, coefficient in constraint.poly.items()
    )
    return has_nonnegative_terms and (constraint.relation == ">=" or any(map(strict.issuperset, constraint.poly)))


def _estimate_sign(ring: Ring, poly: Poly, non_negative: list[Poly]) -> int:
    """Return the sign of `poly` in dimension 1 if its factors are squares or in ±`non_negative`; otherwise 0."""

    def specialize_to_dimension_one(monomial: Monomial) -> Monomial:
        return tuple(sorted(unknown for atom in monomial for unknown in ring.pairs.get(atom, (atom,))))

    content, factors = factor_polynomial(
        combine_linearly((c, make_monomial(*specialize_to_dimension_one(m))) for m, c in poly.items())
    )
    sign = (content > 0) - (content < 0)
    for factor, power in factors:
        if power % 2:
            sign *= 1 if factor in non_negative else -1 if scale_polynomial(factor, -1) in non_negative else 0
    return int(sign)
