"""Exact real arithmetic: the rationals with square roots, logarithms and exponentials adjoined.

A sign is decided by an Arb ball that excludes zero, or exactly, by eliminating the last square root.
An undecided sign rejects the witness.
"""

from dataclasses import dataclass
from typing import Any, NoReturn

from flint import arb, ctx, fmpq

from dgproofs.kernel.errors import Rejected, require_true
from dgproofs.kernel.polynomials import (
    Poly,
    Ring,
    collect_by_power,
    combine_linearly,
    get_constant_value,
    make_polynomial_key,
)
from dgproofs.kernel.resource_limits import charge_rational, charge_steps

_FACTORED_BITS = 64
NAME = "name"  # the kind of atom that equals its argument; only a DeferredField has them
_MAX_CANCELLED_POWER = 64

Number = Any  # fmpq or Irrational


@dataclass(frozen=True, eq=False)
class Irrational:
    """A polynomial in the atoms of its field, of degree at most one in each root."""

    field: "Field"
    poly: Poly

    def __add__(self, other: Number) -> Number:
        return self.field.make_number(combine_linearly([(1, self.poly), (1, _to_polynomial(other))]))

    def __mul__(self, other: Number) -> Number:
        if not isinstance(other, Irrational):
            return self.field.make_number(combine_linearly([(other, self.poly)]))
        return self.field.make_number(self.field.multiply_polynomials(self.poly, other.poly))

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __bool__(self) -> NoReturn:
        raise TypeError("an irrational number has no truth value; compute its sign with its field")

    __radd__, __rmul__ = __add__, __mul__


def _to_polynomial(number: Number) -> Poly:
    return number.poly if isinstance(number, Irrational) else {(): fmpq(number)} if number else {}


def charge_number(number: Number) -> Number:
    """Charge for the bit length of `number` and return it. An irrational was charged as a polynomial."""
    return charge_rational(number) if isinstance(number, fmpq) else number


class Field:
    """The atoms of one witness. Each is "sqrt", "log", "exp" or "inverse" of a number in earlier atoms."""

    def __init__(self) -> None:
        self.atoms: list[tuple[str, Number]] = []
        self._atom_ids: dict[Any, int] = {}
        self._balls: dict[tuple[int, int], arb] = {}
        self._ring = Ring()

    def make_number(self, poly: Poly) -> Number:
        charge_steps(3)
        value = get_constant_value(poly)
        return Irrational(self, poly) if value is None else value

    def name_value(self, value: Any) -> Any:
        """Return a number or a vector equal to `value`, in the form that later terms should use."""
        return value

    def approximate_number(self, number: Number) -> Any:
        """Return `number` in the arithmetic of the tests of sampled functions."""
        return number

    def multiply_polynomials(self, left: Poly, right: Poly) -> Poly:
        parts = []
        for monomial, coefficient in self._ring.multiply_polynomials(left, right).items():
            charge_steps(4 + len(monomial) // 4)
            repeated_indices = (i for i in range(1, len(monomial)) if monomial[i - 1] == monomial[i])
            i = next((i for i in repeated_indices if self.atoms[monomial[i]][0] == "sqrt"), 0)
            reduced = {monomial[: i - 1] + monomial[i + 1 :] if i else monomial: coefficient}
            parts.append(
                (1, self.multiply_polynomials(reduced, _to_polynomial(self.atoms[monomial[i]][1])) if i else reduced)
            )
        return combine_linearly(parts)

    def compute_sign(self, number: Number) -> int:
        charge_steps(1)
        if not isinstance(number, Irrational):
            return int(number > 0) - int(number < 0)
        split = self._split_last_root(number)
        for precision in (128,) if split else (128, 1024, 16384):
            ball = self.compute_ball(number, precision)
            if ball > 0 or ball < 0:
                return 1 if ball > 0 else -1
        if split is None:
            raise Rejected("the witness compares two numbers whose order is undecided at 16,384 bits")
        a, b, _, radicand = split
        left, right = self.compute_sign(a), self.compute_sign(b)
        return left or right if left * right >= 0 else left * self.compute_sign(a * a - b * b * radicand)

    def compute_inverse(self, number: Number) -> Number:
        require_true(self.compute_sign(number) != 0, "the witness divides by zero")
        if not isinstance(number, Irrational):
            return 1 / fmpq(number)
        if (split := self._split_last_root(number)) is None:
            return self._intern_atom("inverse", number)
        a, b, root, radicand = split
        norm = a * a - b * b * radicand
        return (a - b * root) * self.compute_inverse(norm) if self.compute_sign(norm) else self.compute_inverse(2 * a)

    def apply_function(self, op: str, number: Number) -> Number:
        """Apply sqrt, log or exp to `number`. Small rationals are factored, so √8 is 2√2 and log 4 is 2 log 2."""
        sign = self.compute_sign(number)
        require_true(
            op == "exp" or sign > 0 or (op, sign) == ("sqrt", 0),
            f"the witness evaluates {op} outside its domain, at a number of sign {sign}",
        )
        if sign == 0:
            return fmpq(op == "exp")
        if isinstance(number, Irrational) and (inverse := self._cancel_inverse_function(op, number)) is not None:
            return inverse
        if op == "exp" or isinstance(number, Irrational):
            return self._intern_atom(op, number)
        if op == "sqrt" and (number.p * number.q).is_square():
            return fmpq((number.p * number.q).isqrt(), number.q)
        if number.height_bits() > _FACTORED_BITS:
            return self._intern_atom(op, number)
        charge_steps(number.height_bits() ** 3 // 64)
        total = fmpq(op == "sqrt")
        for prime, power in [*number.p.factor(), *[(p, -k) for p, k in number.q.factor()]]:
            if op == "log":
                total += power * self._intern_atom(op, fmpq(prime))
            else:
                total *= fmpq(prime) ** (power // 2) * (self._intern_atom(op, fmpq(prime)) if power % 2 else 1)
        return total

    def _cancel_inverse_function(self, op: str, number: Irrational) -> Number | None:
        """Return a for log(exp a), and Π aᵏ for exp(Σ k·log a) with small integers k; otherwise None."""
        if any(len(monomial) != 1 for monomial in number.poly):
            return None
        addends = [(*self.atoms[monomial[0]], coefficient) for monomial, coefficient in number.poly.items()]
        if op == "log" and len(addends) == 1 and (addends[0][0], addends[0][2]) == ("exp", 1):
            return addends[0][1]
        if op != "exp" or any(name != "log" or k.q != 1 or abs(k) > _MAX_CANCELLED_POWER for name, _, k in addends):
            return None
        result = fmpq(1)
        for _, argument, power in addends:
            for _ in range(abs(int(power))):
                result = charge_number(result * (argument if power > 0 else self.compute_inverse(argument)))
        return result

    def compute_ball(self, number: Number, precision: int) -> arb:
        with ctx.workprec(precision):
            total = arb(0)
            for monomial, coefficient in _to_polynomial(number).items():
                charge_steps((1 + len(monomial)) * (2 + precision // 512))
                part = arb(charge_rational(coefficient))
                for atom in monomial:
                    if (atom, precision) not in self._balls:
                        charge_steps(precision // 8)
                        op, argument = self.atoms[atom]
                        argument_ball = self.compute_ball(argument, precision)
                        if op != NAME:
                            argument_ball = 1 / argument_ball if op == "inverse" else getattr(argument_ball, op)()
                        self._balls[atom, precision] = argument_ball
                    part *= self._balls[atom, precision]
                total += part
            return total

    def compute_enclosure(self, number: Number, precision: int = 128) -> tuple[fmpq, fmpq]:
        """Return a rational lower bound and upper bound of `number`."""
        if not isinstance(number, Irrational):
            return number, number
        ball = self.compute_ball(number, precision)
        require_true(
            ball.is_finite() and ball.abs_upper() < 2**100_000,
            "a number cannot be enclosed: its ball is not finite or exceeds 2**100000",
        )
        midpoint, radius = (m * fmpq(2) ** int(e) for m, e in (ball.mid().man_exp(), ball.rad().man_exp()))
        return midpoint - radius, midpoint + radius

    def _intern_atom(self, op: str, argument: Number) -> Number:
        key = (op, make_polynomial_key(_to_polynomial(argument)))
        if key not in self._atom_ids:
            self._atom_ids[key] = len(self.atoms)
            self.atoms.append((op, argument))
        return Irrational(self, {(self._atom_ids[key],): fmpq(1)})

    def _split_last_root(self, number: Irrational) -> tuple[Number, Number, Number, Number] | None:
        """Return (a, b, √r, r) with `number` = a + b√r, if its last atom is a square root."""
        last_atom = max(monomial[-1] for monomial in number.poly if monomial)
        op, radicand = self.atoms[last_atom]
        if op != "sqrt":
            return None
        a, b = map(self.make_number, collect_by_power(number.poly, last_atom))
        return a, b, Irrational(self, {(last_atom,): fmpq(1)}), radicand
