"""Handelman certificates: refutations from products of constraints and monomials, by linear programming.

A product becomes a column only if one of its leading monomials cancels a monomial of another column. Level 1 uses
single constraints; level 2 adds pairs, and multiplies the goal by one factor; level 3 adds one more factor.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, combinations_with_replacement, islice

from flint import fmpq

from dgproofs.algebra.polynomials import collect_atoms, get_total_degree, is_vector, make_monomial, scale_polynomial
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import UNIT, Monomial, Poly, Ring
from dgproofs.kernel.proofs.positivstellensatz import STRICT_RELATIONS, normalize_comparison
from dgproofs.kernel.proofs.rules import Combine, Multiple, Part, Product
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search import sos
from dgproofs.search.arithmetic.farkas import Column, find_farkas_multipliers
from dgproofs.search.arithmetic.polynomial_system import Constraint, PolynomialSystem

MAX_NONZEROS_BY_LEVEL = (0, 100_000, 200_000, 500_000)  # of the LP
FEASIBILITY_CHECK_MIN_CONSTRAINTS = 8  # above this, a feasibility check costs less than the products
MAX_MULTIPLIER_TERMS = 6  # in a constraint that multiplies other constraints


def refute_linearly(ring: Ring, literals: Sequence[Term], deadline: Deadline) -> Combine | None:
    """Return a refutation of `literals` with constant weights, treating each monomial as a variable, or None."""
    scalar_literals = [f for f in literals if f.op != "!=" and f.args[0].sort != t.VECTOR]
    columns = [
        (normalize_comparison(ring, f), "==" if f.op == "==" else ">" if f.op in STRICT_RELATIONS else ">=")
        for f in scalar_literals
    ]
    for literal, (poly, relation) in zip(scalar_literals, columns, strict=True):
        if relation != "==" and set(poly) == {()} and poly[()] < 0:  # exact: the LP misses a tiny violation
            return Combine((Product((literal,), fmpq(1)), Product((), -poly[()])))
    weights = find_farkas_multipliers([(UNIT, ">"), *columns], deadline)
    if weights is None:
        return None
    parts: list[Part] = []
    for i, weight in weights.items():
        factors = tuple(scalar_literals[i - 1 : i]) if i else ()
        parts.append(
            Multiple(factors[0], t.make_number(weight))
            if factors and factors[0].op == "=="
            else Product(factors, weight)
        )
    return Combine(tuple(parts))


@dataclass(frozen=True)
class _Generator:
    """A product of inequalities, or an equation; a vector equation is multiplied by `vector`."""

    poly: Poly
    constraints: tuple[Constraint, ...]
    vector: Monomial = ()

    @property
    def is_equation(self) -> bool:
        return bool(self.constraints) and self.constraints[0].relation == "=="


def refute_with_products(
    system: PolynomialSystem,
    goal_formulas: Collection[Term],
    level: int,
    deadline: Deadline,
    may_multiply: Callable[[Constraint, Monomial], bool] | None = None,
) -> Combine | None:
    """Return a refutation of `system` at `level`, or None. `goal_formulas` are the goal-derived literals.

    `may_multiply` restricts the monomials by which an equation is multiplied.
    """
    if (
        level > 1
        and len(system.constraints) > FEASIBILITY_CHECK_MIN_CONSTRAINTS
        and sos.is_numerically_feasible(system)
    ):
        return None
    ring = system.ring
    signs = system.derive_atom_signs()
    inequalities = [c for c in system.constraints if c.relation != "==" and any(c.poly)]
    factors = [c for c in inequalities if not any(c.poly == s.poly for s in signs.values())]
    small_factors = sorted(
        (c for c in factors if len(c.poly) <= MAX_MULTIPLIER_TERMS),
        key=lambda c: _estimate_multiplier_cost(ring, c.poly),
    )
    generators = list(_iter_generators(system, factors, small_factors, level))
    generators_by_leading_monomial: dict[Monomial, list[int]] = defaultdict(list)
    for i, generator in enumerate(generators):
        for monomial in _list_leading_monomials(generator.poly):
            generators_by_leading_monomial[monomial].append(i)

    goals = [c for c in system.constraints if c.source_literals[0] in goal_formulas and not is_vector(c.poly)]
    seeds = [c.poly for c in (*goals, *system.constraints) if not is_vector(c.poly)]
    multipliers = [c.poly for c in (*signs.values(), *small_factors[:8])]
    for factor_count in range(1, level):
        multiplier_tuples = combinations_with_replacement(multipliers, factor_count)
        seeds += [
            reduce(ring.multiply_polynomials, polys, goal.poly)
            for polys in islice(multiplier_tuples, 120)
            for goal in goals[-3:]
        ]
    seeds += [generator.poly for generator in generators[:300] if generator.is_equation and level > 1]
    frontier = list(dict.fromkeys(monomial for poly in [UNIT, *seeds] for monomial in poly))
    max_degree = max(map(len, frontier)) + 1
    seen, columns_by_key, nonzero_count = set(frontier), {}, 0
    for _ in range(3):
        new_monomials = []
        for monomial in frontier:
            if deadline.is_expired():
                return None
            for leading_monomial, cofactor in _list_factorizations(monomial):
                for i in generators_by_leading_monomial.get(leading_monomial, ()):
                    generator = generators[i]
                    is_within_limit = nonzero_count < MAX_NONZEROS_BY_LEVEL[level] or not generator.constraints
                    if (
                        is_within_limit
                        and (i, cofactor) not in columns_by_key
                        and (
                            may_multiply is None
                            or not generator.is_equation
                            or may_multiply(generator.constraints[0], cofactor)
                        )
                        and get_total_degree(generator.poly) + len(cofactor) <= max_degree
                    ):
                        columns_by_key[i, cofactor] = column = _build_column(generator, cofactor, signs)
                        nonzero_count += len(column[0]) if column else 0
                        new_monomials += [m for m in (column[0] if column else ()) if m not in seen]
        frontier = list(dict.fromkeys(new_monomials))
        seen.update(frontier)
    columns_by_key |= {(0, monomial): _build_column(generators[0], monomial, signs) for monomial in frontier}
    keys, columns = zip(*[(key, column) for key, column in columns_by_key.items() if column], strict=True)
    weights = find_farkas_multipliers(columns, deadline)
    if weights is None:
        return None
    return system.build_combine_step(
        _build_certificate_part(system, generators[keys[j][0]], keys[j][1], w, signs) for j, w in weights.items()
    )


def _estimate_multiplier_cost(ring: Ring, poly: Poly) -> tuple[bool, int]:
    return any(atom < 0 for atom in collect_atoms(ring, poly)), len(poly) + get_total_degree(poly)


def _iter_generators(
    system: PolynomialSystem, factors: list[Constraint], small_factors: list[Constraint], level: int
) -> Iterator[_Generator]:
    ring = system.ring
    yield _Generator(UNIT, ())
    vectors = sorted({atom for c in system.constraints for atom in collect_atoms(ring, c.poly) if atom < 0})
    for c in system.constraints:
        if is_vector(c.poly):
            yield from (_Generator(ring.multiply_polynomials(c.poly, make_monomial(v)), (c,), (v,)) for v in vectors)
        else:
            yield _Generator(c.poly, (c,))
    groups: list[tuple[Constraint, ...]] = []
    if level >= 2:
        groups += [(a, b) for a in small_factors[:16] for b in factors]
    if level >= 3:
        groups += [(a, b, c) for a, b in combinations_with_replacement(small_factors[:8], 2) for c in factors]
        groups += combinations_with_replacement(small_factors[:6], 4)
    for group in {tuple(sorted(map(id, group))): group for group in groups}.values():
        yield _Generator(reduce(ring.multiply_polynomials, [c.poly for c in group]), group)


def _list_factorizations(monomial: Monomial) -> list[tuple[Monomial, Monomial]]:
    factorizations: list[tuple[Monomial, Monomial]] = [((), ())]
    for atom, power in Counter(monomial).items():
        factorizations = [
            (a + (atom,) * k, b + (atom,) * (power - k)) for a, b in factorizations for k in range(power + 1)
        ]
    return factorizations


def _list_leading_monomials(poly: Poly) -> list[Monomial]:
    """Return the monomials of `poly` that no other equals times one atom; for the zero polynomial, 1."""
    divisors = {part for monomial in poly if monomial for part in combinations(monomial, len(monomial) - 1)}
    return [monomial for monomial in poly or UNIT if monomial not in divisors]


def _factor_by_known_signs(
    monomial: Monomial, signs: dict[int, Constraint]
) -> tuple[list[Constraint], Monomial] | None:
    """Factor ±`monomial` into constraints of `signs` and the root of a square, or return None."""
    sign_factors, root = [], ()
    for atom, power in Counter(monomial).items():
        if atom in signs:
            sign_factors += [signs[atom]] * power
        elif power % 2 == 0:
            root += (atom,) * (power // 2)  # type: ignore[assignment]
        else:
            return None
    return sign_factors, root


def _build_column(generator: _Generator, monomial: Monomial, signs: dict[int, Constraint]) -> Column | None:
    factored = ([], ()) if generator.is_equation else _factor_by_known_signs(monomial, signs)
    if factored is None:
        return None
    sign_factors, root = factored
    is_negated = sum(next(iter(c.poly.values())) < 0 for c in sign_factors) % 2
    poly = {tuple(sorted(m + monomial)): -c if is_negated else c for m, c in generator.poly.items()}
    strict = not root and all(c.relation == ">" for c in (*generator.constraints, *sign_factors))
    return poly, "==" if generator.is_equation else ">" if strict else ">="


def _build_certificate_part(
    system: PolynomialSystem, generator: _Generator, monomial: Monomial, weight: fmpq, signs: dict[int, Constraint]
) -> Part:
    factored = _factor_by_known_signs(monomial, signs)
    if generator.is_equation or factored is None:
        return system.build_multiple_part(
            generator.constraints[0], scale_polynomial(make_monomial(*generator.vector, *monomial), weight)
        )
    return system.build_product_part([*generator.constraints, *factored[0]], weight, make_monomial(*factored[1]))
