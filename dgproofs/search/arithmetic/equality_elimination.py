"""Equality elimination: solve equations for atoms, and track the cofactors of each substitution."""

from collections.abc import Iterable
from dataclasses import dataclass

from flint import fmpq

from dgproofs.algebra.polynomials import collect_atoms, convert_to_term, make_monomial, scale_polynomial
from dgproofs.kernel.polynomials import Poly, Ring, combine_linearly
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.proofs.rules import Multiple
from dgproofs.kernel.terms import Term


@dataclass(frozen=True)
class SolvedEquation:
    """An equation that equals pivot · (atom − value) = 0 after the earlier solutions are substituted."""

    equation: Term
    atom: int
    pivot: fmpq
    value: Poly


class EqualityElimination:
    """Solves each equation for an atom that has a constant coefficient and is not in `protected_atoms`."""

    def __init__(self, ring: Ring, equations: Iterable[Term], protected_atoms: frozenset[int] = frozenset()) -> None:
        self.ring = ring
        self.solved: list[SolvedEquation] = []
        self.unsolved: list[Term] = []
        for equation in equations:
            poly = self.reduce_polynomial(normalize_comparison(ring, equation))
            atom = self._choose_pivot(poly, protected_atoms, ring.normalize_term(equation.args[0]))
            if atom is None:
                self.unsolved.append(equation)
            else:
                rest = {monomial: c for monomial, c in poly.items() if monomial != (atom,)}
                self.solved.append(
                    SolvedEquation(equation, atom, poly[atom,], scale_polynomial(rest, -1 / poly[atom,]))
                )

    def _choose_pivot(self, poly: Poly, protected_atoms: frozenset[int], left_side: Poly) -> int | None:
        """Return the atom to solve `poly` for: `left_side` if it is eligible, otherwise the deepest term."""
        nonlinear_atoms = collect_atoms(self.ring, {monomial: c for monomial, c in poly.items() if len(monomial) > 1})
        candidates = [
            m[0]
            for m in poly
            if len(m) == 1 and m[0] not in nonlinear_atoms | protected_atoms and m[0] not in self.ring.pairs
        ]
        return max(
            candidates,
            key=lambda atom: (left_side == make_monomial(atom), self.ring.get_atom_term(atom).depth, abs(atom)),
            default=None,
        )

    def reduce_polynomial(self, poly: Poly) -> Poly:
        """Return `poly` with all solutions substituted."""
        return self._divide_by_solutions(poly, len(self.solved), None)

    def compute_equation_multiples(self, poly: Poly) -> list[Multiple]:
        """Return multiples of the equations that sum to reduce_polynomial(poly) − `poly`, for a scalar `poly`."""
        quotients: dict[int, Poly] = {}
        self._divide_by_solutions(poly, len(self.solved), quotients)
        parts = []
        for i, solved in reversed(list(enumerate(self.solved))):
            if multiplier := scale_polynomial(quotients.get(i, {}), 1 / solved.pivot):
                parts.append(Multiple(solved.equation, convert_to_term(self.ring, scale_polynomial(multiplier, -1))))
                original = normalize_comparison(self.ring, solved.equation)
                residual = combine_linearly(
                    [(solved.pivot, make_monomial(solved.atom)), (-solved.pivot, solved.value), (-1, original)]
                )
                self._divide_by_solutions(self.ring.multiply_polynomials(residual, multiplier), i, quotients)
        return parts

    def _divide_by_solutions(self, poly: Poly, solution_count: int, quotients: dict[int, Poly] | None) -> Poly:
        """Return `poly` modulo the first `solution_count` solutions, and add their cofactors to `quotients`."""
        present_atoms = collect_atoms(self.ring, poly) if solution_count else set()
        for i, solved in enumerate(self.solved[:solution_count]):
            if solved.atom in present_atoms:
                poly, quotient = self._substitute_solution(poly, solved, quotients is not None)
                present_atoms |= collect_atoms(self.ring, solved.value)
                if quotients is not None:
                    quotients[i] = combine_linearly([(1, quotients.get(i, {})), (1, quotient)])
        return poly

    def _substitute_solution(self, poly: Poly, solved: SolvedEquation, compute_quotient: bool) -> tuple[Poly, Poly]:
        product = self.ring.multiply_polynomials
        images = {atom: self._compute_atom_image(atom, solved) for monomial in poly for atom in monomial}
        remainder, quotient = [], []
        for monomial, coefficient in poly.items():
            substituted_atoms = [(atom, image) for atom in monomial if (image := images[atom]) is not None]
            partial_product = {tuple(atom for atom in monomial if images[atom] is None): coefficient}
            for i, (_, (replacement, cofactor)) in enumerate(substituted_atoms):
                if compute_quotient:
                    quotient.append(
                        (
                            1,
                            product(
                                product(partial_product, make_monomial(*[a for a, _ in substituted_atoms[i + 1 :]])),
                                cofactor,
                            ),
                        )
                    )
                partial_product = product(partial_product, replacement)
            remainder.append((1, partial_product))
        return combine_linearly(remainder), combine_linearly(quotient)

    def _compute_atom_image(self, atom: int, solved: SolvedEquation) -> tuple[Poly, Poly] | None:
        """Return the image of `atom` under `solved`, and c with atom − image = c · (solved.atom − solved.value)."""
        if atom == solved.atom:
            return solved.value, make_monomial()
        if solved.atom not in self.ring.pairs.get(atom, ()):
            return None
        other = sum(self.ring.pairs[atom]) - solved.atom
        if other != solved.atom:
            return self.ring.multiply_polynomials(solved.value, make_monomial(other)), make_monomial(other)
        return self.ring.multiply_polynomials(solved.value, solved.value), combine_linearly(
            [(1, make_monomial(other)), (1, solved.value)]
        )
