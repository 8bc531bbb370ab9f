"""Serialize the kernel's exact real numbers as expressions that its parser reads back."""

import math

from dgproofs.kernel.models.exact_reals import Irrational, Number

_MAX_FACTORED_RADICAND = 2**60  # the kernel splits the root of a smaller integer into primes again


def serialize_number(number: Number) -> str:
    """Return `number` as text such as "1/2 - 3/4*sqrt(2)"."""
    if not isinstance(number, Irrational):
        return str(number)
    addends = []
    for monomial, coefficient in sorted(number.poly.items()):
        atoms = [number.field.atoms[i] for i in monomial]
        radicands = [a for op, a in atoms if op == "sqrt" and not isinstance(a, Irrational) and a.q == 1]
        if len(radicands) == len(atoms) > 1 and math.prod(radicands) < _MAX_FACTORED_RADICAND:
            atoms = [("sqrt", math.prod(radicands))]
        factors = [
            f"(1/({serialize_number(a)}))" if op == "inverse" else f"{op}({serialize_number(a)})" for op, a in atoms
        ]
        factors = factors if abs(coefficient) == 1 and factors else [str(abs(coefficient)), *factors]
        addends.append("-" * (coefficient < 0) + "*".join(factors))
    return " + ".join(addends).replace("+ -", "- ")
