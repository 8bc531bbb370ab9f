"""The input and the output of the SOS search: a polynomial problem and a Positivstellensatz identity."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

from flint import fmpq_mat

from dgproofs.algebra.polynomials import collect_atoms
from dgproofs.kernel.polynomials import UNIT, Poly, Ring, combine_linearly


@dataclass(frozen=True)
class SosBlock:
    """A sum of squares of combinations of `basis` (all reals, or all vectors), times some inequalities."""

    factors: tuple[int, ...]  # indices into the problem's inequalities
    basis: tuple[Poly, ...]


@dataclass(frozen=True)
class SosIdentity:
    """Blocks with positive definite matrices, and multiples of the equations, that sum to zero."""

    squares: tuple[tuple[SosBlock, fmpq_mat], ...]
    multipliers: tuple[Poly, ...]  # one for each equation


@dataclass(frozen=True)
class SosProblem:
    """Inequalities p ≥ 0, or p > 0 at `strict_indices`, and equations p = 0. `goal_index` is the negated goal."""

    ring: Ring
    inequalities: tuple[Poly, ...]
    strict_indices: frozenset[int]
    equations: tuple[Poly, ...]
    goal_index: int

    @cached_property
    def polys(self) -> tuple[Poly, ...]:
        return (*self.inequalities, *self.equations)

    @cached_property
    def atoms(self) -> list[int]:
        """All atoms: vectors, reals and the inner products that occur."""
        return sorted({atom for poly in self.polys for atom in collect_atoms(self.ring, poly)})

    @cached_property
    def unknowns(self) -> list[int]:
        """The vectors and the reals, without inner products."""
        return [atom for atom in self.atoms if atom not in self.ring.pairs]

    def multiply_inequalities(self, factors: Iterable[int]) -> Poly:
        return reduce(self.ring.multiply_polynomials, [self.inequalities[i] for i in factors], UNIT)

    def is_positive(self, block: SosBlock) -> bool:
        return block.basis == (UNIT,) and self.strict_indices.issuperset(block.factors)

    def expand_block(self, block: SosBlock, matrix: fmpq_mat) -> Poly:
        rows = [combine_linearly(zip(row, block.basis, strict=True)) for row in matrix.tolist()]
        form = combine_linearly(
            (1, self.ring.multiply_polynomials(b, row)) for b, row in zip(block.basis, rows, strict=True)
        )
        return self.ring.multiply_polynomials(form, self.multiply_inequalities(block.factors))
