"""Check Positivstellensatz refutations: a sum of non-negative parts, one of them positive, cannot be zero."""

from functools import reduce

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import Rejected, require_true
from dgproofs.kernel.polynomials import UNIT, Poly, Ring, combine_linearly
from dgproofs.kernel.proofs.rules import Combine, Gram, Multiple, Part, Product
from dgproofs.kernel.psd import require_psd
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.terms import Term

STRICT_RELATIONS = ("<", ">", "!=")


def normalize_comparison(ring: Ring, comparison: Term) -> Poly:
    """Return the larger side of `comparison` minus the smaller; for == and !=, the left minus the right."""
    sign = -1 if comparison.op in ("<", "<=") else 1
    return combine_linearly(
        [(sign, ring.normalize_term(comparison.args[0])), (-sign, ring.normalize_term(comparison.args[1]))]
    )


def build_non_negative_factor(ring: Ring, inequality: Term) -> Poly:
    """Return the polynomial that `inequality` makes ≥ 0, or > 0 if strict. For !=, it is the squared difference."""
    require_true(
        inequality.op in (*STRICT_RELATIONS, "<=", ">="),
        f"combine: a factor has the operator {inequality.op!r}; expected an inequality",
    )
    poly = normalize_comparison(ring, inequality)
    return ring.multiply_polynomials(poly, poly) if inequality.op == "!=" else poly


def _normalize_like_terms(ring: Ring, terms: tuple[Term, ...]) -> list[Poly]:
    sorts = {term.sort for term in terms}
    require_true(
        sorts <= set(t.SCALARS) or sorts == {t.VECTOR},
        f"combine: a part has the sorts {sorted(sorts)}; expected all reals or all vectors",
    )
    return [ring.normalize_term(term) for term in terms]


def expand_part(ring: Ring, part: Part) -> Poly:
    """Expand `part` to a polynomial, after checking that it is non-negative wherever its premises hold."""
    if isinstance(part, Multiple):
        require_true(
            part.premise.op == "==", f"combine: a multiple has the operator {part.premise.op!r}; expected an equation"
        )
        _, multiplier = _normalize_like_terms(ring, (part.premise.args[0], part.multiplier))
        return ring.multiply_polynomials(normalize_comparison(ring, part.premise), multiplier)
    if isinstance(part, Gram):
        require_psd(part.matrix, part.psd)
        basis = _normalize_like_terms(ring, part.basis)
        rows = [combine_linearly((e, b) for e, b in zip(row, basis, strict=True) if e) for row in part.matrix.tolist()]
        total = combine_linearly((1, ring.multiply_polynomials(b, row)) for b, row in zip(basis, rows, strict=True))
    else:
        if part.weight < 0:
            raise Rejected(f"combine: a part has the negative weight {part.weight!s:.40}; expected weight >= 0")
        (root,) = [UNIT] if part.square is None else _normalize_like_terms(ring, (part.square,))
        total = combine_linearly([(part.weight, ring.multiply_polynomials(root, root))])
    return reduce(
        ring.multiply_polynomials, [build_non_negative_factor(ring, inequality) for inequality in part.premises], total
    )


def is_positive(part: Part) -> bool:
    if not isinstance(part, Product) or part.square is not None:
        return False
    return part.weight > 0 and all(inequality.op in STRICT_RELATIONS for inequality in part.premises)


def require_contradiction(ring: Ring, step: Combine) -> None:
    total = combine_linearly((1, expand_part(ring, part)) for part in step.parts)
    require_true(
        any(map(is_positive, step.parts)), f"combine: none of the {len(step.parts)} parts is strictly positive"
    )
    for divisor in step.divisors:
        total = ring.clear_denominator(total, divisor)
    for monomial, coefficient in total.items():
        residual = t.make_product(t.make_number(coefficient), *map(ring.get_atom_term, monomial))
        raise Rejected(f"combine: expected the parts to sum to 0, but {format_term(residual, 80)} is left")
