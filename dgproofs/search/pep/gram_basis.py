"""The basis of the Gram matrix: a claim's vectors in coordinates, and its scalars as forms in their inner products.

A coordinate is a vector atom (negative key) or an auxiliary vector (positive key): the difference of an equation's
sides, which is zero; an error term (c − r)·v, where the rational r approximates an irrational coefficient c; or an
iterate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

from flint import fmpq

from dgproofs.algebra.polynomials import convert_to_term, make_monomial, scale_polynomial
from dgproofs.algebra.sparse_elimination import SparseEchelonForm, SparseVector, add_scaled
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import UNIT, Monomial, Poly, combine_linearly, make_polynomial_key
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.proofs.rules import Multiple
from dgproofs.kernel.terms import Term
from dgproofs.search.pep.derivations import UnsupportedProblem
from dgproofs.search.pep.interval_bounds import ONE, ConstantBounds, Enclosure

MAX_SUPPORT_SIZE = 4  # a point with a larger support becomes a coordinate, which keeps the matrices banded
DENSE_BASIS_PREFERENCE = 0.9  # the atoms are the best conditioned basis, so another must be clearly sparser


@dataclass(frozen=True)
class GramForm:
    """Σ products[a, b] · ⟨vector a, vector b⟩ + scalars, a polynomial in the unknown and the fixed scalars."""

    products: dict[tuple[int, int], fmpq] = field(default_factory=dict)
    scalars: Poly = field(default_factory=dict)


@dataclass(frozen=True)
class ErrorTerm:
    """(coefficient − approximation) · vector."""

    coefficient: Poly
    enclosure: Enclosure  # of the coefficient; its lower end is the approximation
    vector: SparseVector


class GramBasis:
    def __init__(self, constants: ConstantBounds) -> None:
        self.constants, self.ring, self.echelon_form = constants, constants.ring, SparseEchelonForm()
        self.vectors: list[SparseVector] = []  # those that forms refer to, in atoms and errors
        self.equations: dict[int, Term] = {}
        self.defining_equations: dict[int, Term] = {}  # by the atom for which each is solved
        self.errors: dict[int, ErrorTerm] = {}
        self._terms: list[Term] = [t.ZERO_VECTOR]
        self._indices_by_key: dict[object, int] = {}
        self._indices_by_term: dict[Term, int] = {}

    def build_term(self, combination: Mapping[int, fmpq]) -> Term:
        """Return the term for `combination`, a linear combination of coordinates."""
        addends = []
        for key, weight in sorted(combination.items(), key=lambda item: item[1] < 0):
            vector = self.ring.get_atom_term(key) if key < 0 else self._terms[key]
            scaled_vector = vector if abs(weight) == 1 else t.make_product(t.make_number(abs(weight)), vector)
            addends.append(scaled_vector if weight > 0 else t.make_node("-", scaled_vector))
        return t.make_sum(*addends) if addends else t.ZERO_VECTOR

    def linearize_vector(self, poly: Poly) -> SparseVector:
        """Return the vector `poly` as a linear combination of atoms and error terms."""
        groups: dict[Monomial, SparseVector] = {}
        for monomial, coefficient in self.constants.substitute_rationals(poly).items():
            groups.setdefault(monomial[1:], {})[monomial[0]] = coefficient
        total = groups.pop((), {})
        directions: dict[object, tuple[SparseVector, Poly]] = {}  # monomials of parallel vectors share an error term
        for monomial, vector in groups.items():
            if not self.constants.are_constant([monomial]):
                raise UnsupportedProblem("a vector has a coefficient without a fixed value")
            direction = {atom: weight / vector[min(vector)] for atom, weight in vector.items()}
            directions.setdefault(_freeze_vector(direction), (direction, {}))[1][monomial] = vector[min(vector)]
        for direction, coefficient in directions.values():
            factor = coefficient[min(coefficient)]
            error = self._intern_error_term(scale_polynomial(coefficient, 1 / factor), direction)
            add_scaled(total, factor * self.errors[error].enclosure.low, direction)
            total[error] = factor
        return total

    def get_vector_index(self, vector: Term) -> int:
        """Return the index of `vector` in `vectors`, adding it if it is new."""
        if vector not in self._indices_by_term:
            self._indices_by_term[vector] = self._intern_vector(self.linearize_vector(self.ring.normalize_term(vector)))
        return self._indices_by_term[vector]

    def get_canonical_key(self, vector: Term) -> frozenset[tuple[int, str]]:
        """Return a key of `vector` that is equal for vectors that the equations make equal."""
        reduced = self.echelon_form.reduce_vector(self.vectors[self.get_vector_index(vector)])
        return _freeze_vector({key: weight for key, weight in reduced.items() if key not in self.equations})

    def is_free(self, key: int) -> bool:
        return key not in self.equations and key not in self.errors

    def add_equation(self, equation: Term) -> None:
        """Solve `equation`, a known vector equation, for the atom on its left side or else for its latest atom."""
        unreduced = self.linearize_vector(normalize_comparison(self.ring, equation))
        relation, left = self.echelon_form.reduce_vector(unreduced), self.ring.normalize_term(equation.args[0])
        errors = [self.errors[key] for key in unreduced if key in self.errors]
        # Solving proj(K, x − c·g) == x − c·g for g keeps the points rational, however many irrational steps they take.
        steps = (
            self.echelon_form.reduce_vector(errors[0].vector)
            if len(errors) == 1 and equation.args[0].op == "proj"
            else {}
        )

        def rank_pivot(atom: int) -> tuple[bool, bool, bool, int]:
            term = self.ring.get_atom_term(atom)
            op, is_map = term.op, term.op == "var" and term.data.is_map
            return (
                op == "grad" and atom in steps,
                left == make_monomial(atom),
                op not in ("grad", "proj", "prox") and not is_map,
                -atom,
            )

        pivot = max(filter(self.is_free, relation), key=rank_pivot, default=None)
        if pivot is not None:
            key = self._add_coordinate(t.make_difference(*equation.args))
            self.equations[key] = self.defining_equations[pivot] = equation
            self.echelon_form.eliminate_pivot(relation | {key: -ONE}, pivot)

    def build_equation_multiples(self, vector: Term, cofactor: Term) -> list[Multiple]:
        """Return parts that sum to −⟨vector, cofactor⟩, for a `vector` that the equations make zero."""
        weights = self.echelon_form.reduce_vector(self.vectors[self.get_vector_index(vector)])
        return [
            Multiple(self.equations[key], t.make_product(t.make_number(-weight), cofactor))
            for key, weight in weights.items()
        ]

    def build_banded_basis(self, points: list[Term]) -> SparseEchelonForm:
        """Return the sparsest of three echelon forms: with `points`, the solved atoms, or neither as coordinates."""
        solved_atoms = [self.ring.get_atom_term(atom) for atom in self.echelon_form.solved]
        candidates = [self._change_coordinates(points), self._change_coordinates(solved_atoms), self.echelon_form]
        entry_counts: list[float] = [
            sum(self.is_free(key) for vector in self.vectors for key in candidate.reduce_vector(vector))
            for candidate in candidates
        ]
        entry_counts[-1] *= DENSE_BASIS_PREFERENCE
        return candidates[entry_counts.index(min(entry_counts))]

    def _change_coordinates(self, points: list[Term]) -> SparseEchelonForm:
        """Return an echelon form in which each of `points`, in order, has a small support."""
        echelon_form = self.echelon_form.copy_rows()
        used: set[int] = set()
        for point in points:
            relation = echelon_form.reduce_vector(self.vectors[self.get_vector_index(point)])
            support = set(filter(self.is_free, relation))
            if len(support) > MAX_SUPPORT_SIZE and (unused_atoms := [key for key in support - used if key < 0]):
                echelon_form.eliminate_pivot(
                    relation | {self._add_coordinate(point): -ONE},
                    max(unused_atoms, key=lambda k: (abs(relation[k]), -k)),
                )
            used |= support
        return echelon_form

    def build_form(self, comparison: Term) -> GramForm:
        """Return the larger side of `comparison` minus the smaller side."""
        products: dict[tuple[int, int], fmpq] = {}
        scalars: list[tuple[int, Poly]] = []
        sign = -1 if comparison.op in ("<", "<=") else 1
        worklist = [
            (comparison.args[0], scale_polynomial(UNIT, sign)),
            (comparison.args[1], scale_polynomial(UNIT, -sign)),
        ]
        while worklist:
            term, weight = worklist.pop()
            varying = (
                [a for a in term.args if not self.constants.are_constant(self.ring.normalize_term(a))]
                if term.op == "*"
                else []
            )
            if term.op in ("+", "-"):
                worklist += [(arg, scale_polynomial(weight, -1) if term.op == "-" else weight) for arg in term.args]
            elif len(varying) == 1:
                factors = [self.ring.normalize_term(arg) for arg in term.args if arg is not varying[0]]
                worklist.append((varying[0], reduce(self.ring.multiply_polynomials, factors, weight)))
            elif term.op == "/":
                worklist.append(
                    (term.args[0], self.ring.multiply_polynomials(weight, self.ring.build_reciprocal(term.args[1])))
                )
            elif term.op == "dot":
                self._add_product(products, weight, *term.args)
            else:
                scalars.append(
                    (
                        1,
                        self.constants.substitute_rationals(
                            self.ring.multiply_polynomials(weight, self.ring.normalize_term(term))
                        ),
                    )
                )
        return GramForm(products, combine_linearly(scalars))

    def _add_product(self, products: dict[tuple[int, int], fmpq], weight: Poly, left: Term, right: Term) -> None:
        for monomial, coefficient in self.constants.substitute_rationals(weight).items():
            scaled_left = (
                t.make_product(convert_to_term(self.ring, make_monomial(*monomial)), left) if monomial else left
            )
            pair = self.get_vector_index(scaled_left), self.get_vector_index(right)
            products[pair] = products.get(pair, 0) + coefficient

    def _add_coordinate(self, term: Term) -> int:
        self._terms.append(term)
        return len(self._terms) - 1

    def _intern_vector(self, vector: SparseVector) -> int:
        if (canonical_key := _freeze_vector(vector)) not in self._indices_by_key:
            self._indices_by_key[canonical_key] = len(self.vectors)
            self.vectors.append(vector)
        return self._indices_by_key[canonical_key]

    def _intern_error_term(self, coefficient: Poly, vector: SparseVector) -> int:
        if (canonical_key := (make_polynomial_key(coefficient), _freeze_vector(vector))) not in self._indices_by_key:
            enclosure = self.constants.enclose_polynomial(coefficient)
            difference = t.make_difference(*enclosure.lower_bound_formula.args)
            key = self._add_coordinate(t.make_product(difference, self.build_term(vector)))
            self._indices_by_key[canonical_key], self.errors[key] = key, ErrorTerm(coefficient, enclosure, vector)
        return self._indices_by_key[canonical_key]


def _freeze_vector(vector: SparseVector) -> frozenset[tuple[int, str]]:
    return frozenset((key, str(weight)) for key, weight in vector.items())
