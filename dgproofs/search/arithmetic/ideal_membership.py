"""Ideal membership by SymPy's multivariate division: prove an identity from the known equations."""

from flint import fmpq
from sympy import QQ, ring
from sympy.polys.orderings import grevlex, lex

from dgproofs.algebra.polynomials import is_vector, scale_polynomial
from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Poly
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_alternatives
from dgproofs.kernel.terms import Term
from dgproofs.search.arithmetic.polynomial_system import Constraint, PolynomialSystem


def refute_disequality(system: PolynomialSystem, disequality: Term) -> s.Step | None:
    """Return a step that refutes `disequality`, a != b, if a − b reduces to 0 by the equations of `system`."""
    if disequality.args[0].sort == t.VECTOR:
        difference = system.build_constraint(t.make_node("==", *disequality.args)).poly
        return _cancel_by_equations(system, system.build_constraint(disequality), difference)
    steps = [
        _cancel_by_equations(system, system.build_constraint(case), None) for case in list_alternatives(disequality)
    ]
    return None if None in steps else s.Cases(disequality, tuple((step,) for step in steps if step))


def _cancel_by_equations(system: PolynomialSystem, positive: Constraint, root: Poly | None) -> s.Combine | None:
    """Refute `positive` by reducing it to 0; or, if it is the square of the vector `root`, by reducing `root`."""
    target = positive.poly if root is None else root
    if root and system.ring.multiply_polynomials(root, root) != positive.poly:
        return None
    equations = [c for c in system.constraints if c.relation == "==" and (root or not is_vector(c.poly))]
    cofactors = _compute_cofactors(target, [c.poly for c in equations])
    if cofactors is None:
        return None
    multipliers = [system.ring.multiply_polynomials(cofactor, root) if root else cofactor for cofactor in cofactors]
    multiples = [
        system.build_multiple_part(c, scale_polynomial(poly, -1))
        for c, poly in zip(equations, multipliers, strict=True)
        if poly
    ]
    return system.build_combine_step([system.build_product_part([positive], fmpq(1)), *multiples])


def _compute_cofactors(poly: Poly, divisors: list[Poly]) -> list[Poly] | None:
    """Return cofactors with Σ cofactor · divisor = `poly`, or None if three monomial orders leave a remainder."""
    atoms = sorted({atom for p in (poly, *divisors) for monomial in p for atom in monomial}, key=abs) or [1]
    for order, variables in ((grevlex, atoms), (lex, atoms), (lex, atoms[::-1])):
        sympy_ring = ring([f"x{i}" for i in range(len(variables))], QQ, order)[0]
        dividend, *sympy_divisors = (
            sympy_ring({tuple(map(m.count, variables)): QQ(int(c.p), int(c.q)) for m, c in p.items()})
            for p in (poly, *divisors)
        )
        quotients, remainder = (
            dividend.div(sympy_divisors)
            if dividend and sympy_divisors
            else ([sympy_ring.zero] * len(sympy_divisors), dividend)
        )
        if not remainder:
            return [
                {
                    tuple(sorted(a for a, k in zip(variables, exponents, strict=True) for _ in range(k))): fmpq(
                        int(c.numerator), int(c.denominator)
                    )
                    for exponents, c in quotient.items()
                }
                for quotient in quotients
            ]
    return None
