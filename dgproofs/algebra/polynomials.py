"""Untrusted operations on the kernel's polynomials."""

from collections import Counter
from collections.abc import Iterable, Mapping

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Monomial, Poly, Ring
from dgproofs.kernel.terms import Term

Weights = dict[int, int]  # the weight of each unknown


def is_vector(poly: Poly) -> bool:
    return any(monomial[0] < 0 for monomial in poly if monomial)


def get_total_degree(poly: Poly) -> int:
    return max(map(len, poly), default=0)


def scale_polynomial(poly: Poly, weight: int | fmpq) -> Poly:
    return {monomial: weight * coefficient for monomial, coefficient in poly.items()} if weight else {}


def make_monomial(*atoms: int) -> Poly:
    return {tuple(sorted(atoms)): fmpq(1)}


def count_unknown_powers(ring: Ring, monomial: Monomial) -> Counter[int]:
    """Return the exponent of each unknown in `monomial`; an inner product counts both of its vectors."""
    return Counter(unknown for atom in monomial for unknown in ring.pairs.get(atom, (atom,)))


def compute_weighted_degree(ring: Ring, weights: Mapping[int, int], monomial: Monomial) -> int:
    return sum(weights.get(unknown, 0) for atom in monomial for unknown in ring.pairs.get(atom, (atom,)))


def compute_max_weighted_degree(ring: Ring, weights: Mapping[int, int], polys: Iterable[Poly]) -> int:
    return max((compute_weighted_degree(ring, weights, monomial) for poly in polys for monomial in poly), default=0)


def collect_atoms(ring: Ring, poly: Poly) -> set[int]:
    """Return the atoms of `poly`, including the vectors inside its inner products."""
    atoms = {atom for monomial in poly for atom in monomial}
    return atoms.union(*[ring.pairs[atom] for atom in atoms if atom in ring.pairs])


def convert_to_term(ring: Ring, poly: Poly) -> Term:
    """Return a term whose normal form is `poly`; for the zero polynomial, the real 0."""
    order = sorted(poly, key=lambda monomial: poly[monomial] < 0)
    return t.make_sum(*[_build_addend(ring, monomial, poly[monomial]) for monomial in order]) if poly else t.ZERO


def _build_addend(ring: Ring, monomial: Monomial, coefficient: fmpq) -> Term:
    powers = sorted(Counter(monomial).items(), key=lambda item: item[0] < 0)
    factors = [
        ring.get_atom_term(a) if k == 1 else t.make_node("**", ring.get_atom_term(a), t.make_number(k))
        for a, k in powers
    ]
    unsigned_term = t.make_product(
        *([t.make_number(abs(coefficient))] if abs(coefficient) != 1 or not factors else []), *factors
    )
    return unsigned_term if coefficient > 0 else t.make_node("-", unsigned_term)


def _convert_to_flint(*polys: Poly) -> tuple[list[int], list[fmpq_mpoly]]:
    atoms = sorted({atom for poly in polys for monomial in poly for atom in monomial})
    context = fmpq_mpoly_ctx.get(("x", max(len(atoms), 1)))
    powers = [{tuple(map(monomial.count, atoms or [0])): c for monomial, c in poly.items()} for poly in polys]
    return atoms, [context.from_dict(table) for table in powers]


def _convert_from_flint(atoms: list[int], poly: fmpq_mpoly) -> Poly:
    return {
        tuple(atom for atom, power in zip(atoms, powers, strict=False) for _ in range(power)): coefficient
        for powers, coefficient in poly.terms()
    }


def factor_polynomial(poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """Return the content of `poly` and its irreducible factors with their multiplicities."""
    atoms, (converted,) = _convert_to_flint(poly)
    content, factors = converted.factor()
    return content, [(_convert_from_flint(atoms, factor), int(power)) for factor, power in factors]


def divide_exactly(poly: Poly, divisor: Poly) -> Poly | None:
    """Return `poly` / `divisor`, or None if the division leaves a remainder."""
    atoms, (flint_dividend, flint_divisor) = _convert_to_flint(poly, divisor)
    quotient, remainder = divmod(flint_dividend, flint_divisor)
    return _convert_from_flint(atoms, quotient) if remainder == 0 else None
