"""Proof reconstruction: an identity gives a contradiction if a part is positive, and otherwise boundary equations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import gcd

from flint import fmpq, fmpq_mat

from dgproofs.algebra.polynomials import convert_to_term, is_vector, scale_polynomial
from dgproofs.algebra.psd_factorization import compute_exact_ldl
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import UNIT, Poly, combine_linearly
from dgproofs.kernel.proofs.rules import Cases, Have, Part, Proof, Step
from dgproofs.kernel.terms import Term, make_node
from dgproofs.search.arithmetic.polynomial_system import Constraint, PolynomialSystem
from dgproofs.search.sos.problem import SosBlock, SosIdentity, SosProblem

MAX_SQUARES = 6  # a larger matrix, or one whose squares exceed MAX_BITS, is stored as a Gram matrix
MAX_BITS = 24


@dataclass(frozen=True)
class WeightedSquare:
    """weight · root² · the product of the inequalities with the indices `factors`."""

    factors: tuple[int, ...]
    weight: fmpq
    root: Poly


def decompose_into_squares(block: SosBlock, matrix: fmpq_mat) -> list[WeightedSquare]:
    """Return the LDLᵀ decomposition of `matrix` on `block` as squares of primitive integer polynomials."""
    factors = compute_exact_ldl(matrix) or {}
    squares = []
    for weight, column in zip(factors["weights"], factors["columns"], strict=True):
        root = combine_linearly(zip(map(fmpq, column), block.basis[-len(column) :], strict=True))
        values = fmpq_mat([list(root.values())])
        numerators, denominator = values.numer_denom()
        scale = fmpq(gcd(*map(int, numerators.entries())), denominator) * (1 if values[0, 0] > 0 else -1)
        squares.append(WeightedSquare(block.factors, fmpq(weight) * scale**2, scale_polynomial(root, 1 / scale)))
    return squares


@dataclass(frozen=True)
class ProofReconstructor:
    """Converts identities to kernel steps. `inequalities` and `equations` are in the order of `problem`."""

    system: PolynomialSystem
    problem: SosProblem
    inequalities: Sequence[Constraint]
    equations: Sequence[Constraint]

    def reconstruct_proof(
        self, identity: SosIdentity, refute: Callable[[PolynomialSystem], Proof | None]
    ) -> Proof | None:
        """Return the steps of `identity`, calling `refute` on the system of each boundary case; None if one fails."""
        problem = self.problem
        if any(problem.is_positive(block) for block, _ in identity.squares):
            return (self.system.build_combine_step(self._build_parts(identity)),)
        goal_squares = [(block, matrix) for block, matrix in identity.squares if problem.goal_index in block.factors]
        rest = SosIdentity(
            tuple(p for p in identity.squares if problem.goal_index not in p[0].factors), identity.multipliers
        )
        if problem.goal_index not in problem.strict_indices:
            squares = [square for block, matrix in identity.squares for square in decompose_into_squares(block, matrix)]
            return self._refute_boundary_cases([], squares, None, identity.multipliers, refute)
        # A positive multiplier of the goal gives a contradiction, so each of its squares is zero.
        multiplier_squares = [
            (SosBlock(tuple(i for i in block.factors if i != problem.goal_index), block.basis), x)
            for block, x in goal_squares
        ]
        multiplier = combine_linearly((1, problem.expand_block(block, matrix)) for block, matrix in multiplier_squares)
        nonpositivity = make_node("<=", convert_to_term(problem.ring, multiplier), t.ZERO)
        factors = [
            self.inequalities[problem.goal_index],
            Constraint(multiplier, ">", (t.negate_formula(nonpositivity),)),
        ]
        step = Have(
            nonpositivity,
            (
                self.system.build_combine_step(
                    [self.system.build_product_part(factors, fmpq(1)), *self._build_parts(rest)]
                ),
            ),
        )
        squares = [square for block, matrix in multiplier_squares for square in decompose_into_squares(block, matrix)]
        return self._refute_boundary_cases(
            [step], squares, Constraint(scale_polynomial(multiplier, -1), ">=", (nonpositivity,)), (), refute
        )

    def _build_parts(self, identity: SosIdentity) -> list[Part]:
        parts: list[Part] = []
        for block, matrix in identity.squares:
            squares = decompose_into_squares(block, matrix) if len(block.basis) <= MAX_SQUARES else []
            numbers = [number for square in squares for number in (square.weight, *square.root.values())]
            if len(squares) == 1 or (squares and max(map(fmpq.height_bits, numbers)) <= MAX_BITS):
                parts += map(self._build_square_part, squares)
            elif gram := self.system.build_gram_part(
                [self.inequalities[i] for i in block.factors], block.basis, matrix
            ):
                parts.append(gram)
        return parts + self._build_equation_multiples(identity.multipliers, UNIT)

    def _build_square_part(self, square: WeightedSquare, extra_factors: tuple[int, ...] = ()) -> Part:
        return self.system.build_product_part(
            [self.inequalities[i] for i in square.factors + extra_factors], square.weight, square.root
        )

    def _build_equation_multiples(self, multipliers: Sequence[Poly], factor: Poly) -> list[Part]:
        pairs = zip(self.equations, multipliers, strict=False)
        return [
            self.system.build_multiple_part(e, self.problem.ring.multiply_polynomials(multiplier, factor))
            for e, multiplier in pairs
            if multiplier
        ]

    def _refute_boundary_cases(
        self,
        steps: list[Step],
        squares: list[WeightedSquare],
        rest: Constraint | None,
        multipliers: Sequence[Poly],
        refute: Callable[[PolynomialSystem], Proof | None],
    ) -> Proof | None:
        """Derive that a factor of each of `squares` is zero, and refute those cases with `refute`.

        `squares`, `rest` and the equations times `multipliers` must sum to zero.
        """
        ring = self.problem.ring
        vanishing: dict[Term, Step] = {}
        for square in squares:
            weak = tuple(i for i in square.factors if i not in self.problem.strict_indices)
            polys = [self.problem.inequalities[i] for i in weak] + [square.root] * (square.root != UNIT)
            zeros = [
                make_node("==", convert_to_term(ring, p), t.ZERO_VECTOR if is_vector(p) else t.ZERO) for p in polys
            ]
            claim = t.make_disjunction(*zeros)
            if claim in vanishing or claim in self.system.literals:
                continue
            # Times its weak inequalities once more, this square is positive unless one of its factors is zero.
            nonzero_squares = [
                Constraint(ring.multiply_polynomials(p, p), ">", (t.negate_formula(zero),))
                for p, zero in zip(polys, zeros, strict=True)
            ]
            strict = [self.inequalities[i] for i in square.factors if i not in weak]
            parts = [self.system.build_product_part(strict + nonzero_squares, square.weight)]
            parts += (
                [self.system.build_product_part([rest, *[self.inequalities[i] for i in weak]], fmpq(1))] if rest else []
            )
            others = [self._build_square_part(other, weak) for other in squares if other is not square]
            multiples = self._build_equation_multiples(multipliers, self.problem.multiply_inequalities(weak))
            vanishing[claim] = Have(claim, (self.system.build_combine_step([*parts, *others, *multiples]),))
        if t.FALSE in vanishing:
            return (*steps, vanishing[t.FALSE])
        if equations := [claim for claim in vanishing if claim.op == "=="]:
            proof = refute(self.system.extend_with_literals(*equations))
            return None if proof is None else (*steps, *[vanishing[claim] for claim in equations], *proof)
        if not vanishing:
            return None
        claim, proofs = min(vanishing, key=lambda claim: len(claim.args)), []
        for zero in claim.args:
            if (proof := refute(self.system.extend_with_literals(zero))) is None:
                return None
            proofs.append(proof)
        return (*steps, vanishing[claim], Cases(claim, tuple(proofs)))
