"""Exact reals for nested square roots, whose expansion would grow exponentially with the depth.

A *named* number is an atom that stands for a polynomial in earlier atoms. Balls decide inequalities. A name is replaced
by its polynomial only while a ball contains zero, so the equation that defines a value is checked in one step.
"""

from collections.abc import Sequence
from typing import Any

from flint import arb, arb_mat, ctx, fmpq

from dgproofs.kernel.errors import require_true
from dgproofs.kernel.models.exact_reals import NAME, Field, Irrational, Number
from dgproofs.kernel.polynomials import collect_by_power
from dgproofs.kernel.resource_limits import charge_steps

PRECISION = 512  # a recurrence loses a few bits at each step


class DeferredField(Field):
    def name_value(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self.name_value, value))
        return self._intern_atom(NAME, value) if isinstance(value, Irrational) else value

    def compute_sign(self, number: Number) -> int:
        if isinstance(number, arb):
            require_true(number > 0 or number < 0, "the witness has an inequality that its balls do not decide")
            return 1 if number > 0 else -1
        while isinstance(number, Irrational):
            if (ball := self.compute_ball(number, PRECISION)) > 0 or ball < 0:
                return 1 if ball > 0 else -1
            names = [atom for monomial in number.poly for atom in monomial if self.atoms[atom][0] == NAME]
            if not names:
                break
            coefficients, number = collect_by_power(number.poly, max(names)), fmpq(0)
            for coefficient in reversed(coefficients):
                number = number * self.atoms[max(names)][1] + self.make_number(coefficient)
        return super().compute_sign(number)

    def compute_inverse(self, number: Number) -> Number:
        if not isinstance(number, Irrational):
            return super().compute_inverse(number)
        require_true(self.compute_sign(number) != 0, "the witness divides by zero")
        return self._intern_atom("inverse", number)

    def compute_enclosure(self, number: Number, precision: int = PRECISION) -> tuple[fmpq, fmpq]:
        return super().compute_enclosure(number, precision)

    def approximate_number(self, number: Number) -> arb:
        return self.compute_ball(number, PRECISION)

    def enclose_inner_products(self, vectors: Sequence[tuple[Number, ...]]) -> list[list[arb]]:
        """Return a ball for the inner product of each pair of `vectors`."""
        charge_steps(len(vectors) ** 2 * (1 + max(map(len, vectors), default=0) // 8))
        with ctx.workprec(128):
            rows = arb_mat([list(map(self.approximate_number, vector)) for vector in vectors])
            gram: list[list[arb]] = (rows * rows.transpose()).tolist()
        return gram
