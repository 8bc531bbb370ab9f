"""The columns of a template: each feature times the simplest coefficients that make it homogeneous with the goal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from flint import fmpq
from scipy.linalg import null_space

from dgproofs.algebra.polynomials import convert_to_term, factor_polynomial
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Monomial, Poly, Ring
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.terms import Term, make_node
from dgproofs.numerics.conic_solver import FloatArray
from dgproofs.search.parametric.parameters import ParameterField
from dgproofs.search.synthesis.horizon import HorizonProblem, simplify_indices
from dgproofs.search.synthesis.induction_schema import INDEX, add_offset, evaluate_at
from dgproofs.search.synthesis.potentials import Excess
from dgproofs.search.synthesis.scope import Scope
from dgproofs.search.synthesis.subterms import Addend, deduplicate_terms, is_accumulation

MAX_MONOMIAL_DEGREE = 4
MAX_MONOMIALS_BY_DEGREE = {1: 4, 2: 3}  # for one feature and one function of the round
MAX_STATIC_FACTORS, MAX_COLUMNS = 7, 200


@dataclass(frozen=True)
class Column:
    addend: Addend
    time_factor: Term
    cost: float  # its weight in the norm that selects a sparse combination

    def build_term(self, coefficient: fmpq) -> Term:
        numbers = [t.make_number(-1)] * (coefficient < 0) + [t.make_number(abs(coefficient.p))]
        divisors = [t.make_number(coefficient.q)] * (coefficient.q != 1)
        addend = self.addend
        return Addend(addend.feature, (*numbers, *addend.factors), (*divisors, *addend.divisors)).build_term()


class _Grading:
    """The scalings of the atoms under which each of `polys` is homogeneous. A sequence scales alike at all indices."""

    def __init__(self, ring: Ring, polys: Iterable[Poly]) -> None:
        self._ring = ring
        self._rows: list[Counter[object]] = []
        for poly in polys:
            self._add_homogeneity(poly)
        self._keys = list(dict.fromkeys(key for row in self._rows for key in row))
        matrix = np.array([[row[key] for key in self._keys] for row in self._rows], dtype=float)
        self._basis = null_space(matrix) if matrix.size else np.zeros((len(self._keys), 0))

    def compute_degree(self, term: Term) -> FloatArray | None:
        """Return the degree of `term` under each scaling, or None if it is not homogeneous."""
        rows = [self._count_powers(monomial) for monomial in self._ring.normalize_term(term)]
        degrees = [np.array([row[key] for key in self._keys], dtype=float) @ self._basis for row in rows]
        return degrees[0] if degrees and np.allclose(degrees, degrees[0], atol=1e-7) else None

    def _add_homogeneity(self, poly: Poly) -> Counter[object]:
        first, *others = [self._count_powers(monomial) for monomial in poly] or [Counter()]
        for other in others:
            other.subtract(first)
            self._rows.append(other)
        return first

    def _count_powers(self, monomial: Monomial) -> Counter[object]:
        """Return four times the exponent of each unknown in `monomial`."""
        powers: Counter[object] = Counter()
        for atom in [unknown for a in monomial for unknown in self._ring.pairs.get(a, (a,))]:
            term = self._ring.get_atom_term(atom)
            if term.op in ("/", "sqrt", "log", "exp"):
                inner = self._add_homogeneity(self._ring.normalize_term(term.args[-1]))
                if term.op in ("log", "exp"):
                    self._rows.append(inner)
                else:
                    powers.update({key: -power if term.op == "/" else power // 2 for key, power in inner.items()})
            elif term.op in ("var", "value", "grad"):
                powers[term.op, term.data or term.args[0].data] += 4 * (term.sort != t.INT)
            else:
                powers[(term.op, *term.args[::2]) if is_accumulation(term) else atom] += 4
        return powers


def build_columns(
    problem: HorizonProblem, step: Scope, excess: Excess, features: list[Term], degree: int
) -> list[Column]:
    """Return the columns for `features`, whose coefficients have up to `degree` factors that depend on the round."""
    ring, potential = problem.ring, excess.build_term()
    polys = [normalize_comparison(ring, formula) for formula in step.comparisons]
    decrease = t.make_difference(
        potential, t.make_product(excess.rate, evaluate_at(potential, add_offset(ring, INDEX, -1)))
    )
    polys += [ring.normalize_term(potential), ring.normalize_term(decrease)]
    grading = _Grading(ring, polys)
    field = ParameterField(ring, polys, [])
    factors = [ring.get_atom_term(atom) for atom in field.generators]
    for atom in filter(field.is_reciprocal, field.arguments):
        factors += [convert_to_term(ring, poly) for poly, _ in factor_polynomial(field.arguments[atom])[1]]
    factors = deduplicate_terms(ring, [x for x in factors if x.op != "log" and ring.normalize_term(x)])
    static = [x for x in factors if INDEX.data not in x.symbols and not is_accumulation(x)]
    static = [x for x in static if excess.has_fixed_horizon or problem.horizons.isdisjoint(x.symbols)]
    static = [x for x in static if all(symbol.sort in t.SCALARS for symbol in x.symbols)]
    roots = {x.args[0] for x in static if x.op == "sqrt"}
    static = [x for x in static if x not in roots][:MAX_STATIC_FACTORS]
    time_factors = list(_iter_time_factors(problem, step, factors, degree))
    monomials = list(_iter_monomials(step, static, grading))
    target = grading.compute_degree(potential)
    columns = []
    for feature in features:
        if (feature_degree := grading.compute_degree(feature)) is None or target is None:
            continue
        for time_factor in time_factors:
            if (time_degree := grading.compute_degree(time_factor.build_term())) is None:
                continue
            needed = target - feature_degree - time_degree
            matches = [m for m, value in monomials if np.abs(value - needed).max(initial=0) < 1e-7]
            for rank, monomial in enumerate(matches[: MAX_MONOMIALS_BY_DEGREE[degree]]):
                addend = Addend(
                    feature, monomial.factors + time_factor.factors, monomial.divisors + time_factor.divisors
                )
                cost = (1 + rank) * (1 + len(time_factor.factors + time_factor.divisors))
                columns.append(Column(addend, time_factor.build_term(), cost))
    return sorted(columns, key=lambda column: column.cost)[:MAX_COLUMNS]


def _iter_time_factors(problem: HorizonProblem, step: Scope, factors: list[Term], degree: int) -> Iterator[Addend]:
    """Yield 1, the powers of the round, and the step's other varying parameters with their reciprocals and squares."""
    ring = problem.ring
    yield from (Addend(t.ONE, (INDEX,) * power) for power in range(degree + 1))
    varying = [simplify_indices(ring, x) for x in factors if INDEX.data in x.symbols and x.sort != t.INT]
    successors = {ring.get_canonical_id(evaluate_at(x, add_offset(ring, INDEX, -1))) for x in varying}
    for factor in [x for x in varying if ring.get_canonical_id(x) not in successors or x.op == "var"]:
        yield Addend(t.ONE, (factor,))
        if factor.op == "var" and step.prove_condition(make_node("!=", factor, t.ZERO)):
            yield Addend(t.ONE, (), (factor,))
        if factor.op == "var" and degree > 1:
            yield Addend(t.ONE, (factor, factor))


def _iter_monomials(step: Scope, factors: list[Term], grading: _Grading) -> Iterator[tuple[Addend, FloatArray]]:
    """Yield the monomials in `factors` and in the reciprocals of the non-zero ones, by size, each with its degree."""
    degrees = {x: value for x in factors if (value := grading.compute_degree(x)) is not None}
    letters = [(x, 1) for x in degrees] + [(x, -1) for x in degrees if step.prove_condition(make_node("!=", x, t.ZERO))]
    zero = grading.compute_degree(t.ONE)
    for size in range(MAX_MONOMIAL_DEGREE + 1):
        for chosen in combinations_with_replacement(letters, size):
            if zero is not None and not any((x, -sign) in chosen for x, sign in chosen):
                numerator, denominator = (tuple(x for x, sign in chosen if sign == side) for side in (1, -1))
                yield Addend(t.ONE, numerator, denominator), sum((sign * degrees[x] for x, sign in chosen), zero)
