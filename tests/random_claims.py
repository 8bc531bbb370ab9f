"""Seeded random expressions of the claim language, with Python's evaluation of them as an oracle.

Set DGPROOFS_TEST_EFFORT above 1 to multiply the sample counts of the kernel's random tests.
"""

import os
import re
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from dgproofs.kernel.models.checker import Witness
from tests.certificates import build_sequence

SAMPLE_MULTIPLIER = int(os.environ.get("DGPROOFS_TEST_EFFORT", "1"))
DECLARATIONS = {
    "reals": ["x", "y", "a[t]", "A[i, j]"],
    "naturals": ["n", "t"],  # t is also used as a bound variable, to test for capture
    "vectors": ["u", "v[t]"],
    "functions": {"f": {}},
    "let": {"twice(s)": "sum(s*x for t in range(2))", "far": "t + n"},
}
# Leaves, then compound forms. No brackets are added around a part, so precedence is exercised too.
_GRAMMAR = {
    "I": ("n|t|0|1|2|3|far", "I + I|I - I|(I)*(I)|max(I, I)|(I if P else I)|n|t|2"),
    "R": (
        "x|y|n|t|0|1|2|0.1|2.5e-1|a[t]|a[n]",
        "R + R|R - R|R*R|R/R|-R|+R|(R)|(R)**2|-(R)**3|(R)**-1|(R)**(min(abs(I), 3))|(R - R)*(R + R)|R/(R - R)|abs(R)|"
        "min(R, R)|max(R, R, R)|(R if P else R)|a[I]|A[I, I]|dot(V, V)|sqnorm(V)|f(V)|twice(R)|"
        "sum(R for t in range(I, I))|sum(R for n in range(I) if P)|sum(R for t in range(I) for n in range(t))|"
        "max(R for t in range(I, I))|min(R for n in range(I))",
    ),
    "V": (
        "u|v[t]|v[1]",
        "V + V|V - V|(R)*(V)|(V)/(R)|-(V)|v[I]|grad(f, V)|(V if P else V)|(u + sum(V for t in range(I, I)))",
    ),
    "P": (
        "x < y|x >= 0|n == t|t != 1",
        "R < R|R <= R|R > R|R >= R|R == R|R != R|R < R <= R|V == V|V != 0|P and P|P or P|not P|(P)|"
        "all(P for t in range(I, I))|any(P for n in range(I))|all(P for t in range(I) if P)|"
        "any(P for t in range(I) if P)",
    ),
}


def generate_expression(random, kind, depth=3):
    """Return a random integer (I), real (R), vector (V) or formula (P) as text."""
    form = random.choice(_GRAMMAR[kind][depth > 0].split("|"))
    return re.sub(
        r"\b[IRVP]\b", lambda part: generate_expression(random, part[0], depth - random.choice((1, 1, 2))), form
    )


class UndefinedValue(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Vector2D:
    """A vector of the plane. The number 0 is the zero vector too."""

    p: Fraction
    q: Fraction

    def __add__(self, other):
        return Vector2D(self.p + other.p, self.q + other.q) if isinstance(other, Vector2D) else self

    def __mul__(self, scale):
        return Vector2D(self.p * scale, self.q * scale)

    def __truediv__(self, scale):
        return self * (1 / scale)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __eq__(self, other):
        return (self.p, self.q) == ((other.p, other.q) if isinstance(other, Vector2D) else (0, 0))

    __radd__, __rmul__ = __add__, __mul__


@dataclass(frozen=True)
class _Sequence:
    rule: object

    def __getitem__(self, indices):
        indices = indices if isinstance(indices, tuple) else (indices,)
        if min(indices) < 0:
            raise UndefinedValue
        return self.rule(*map(Fraction, indices))


@dataclass(frozen=True)
class Assignment:
    """Values for DECLARATIONS."""

    x: Fraction
    y: Fraction
    n: int
    t: int

    @classmethod
    def draw_assignment(cls, random):
        x, y = (Fraction(random.randint(-3, 3), random.randint(1, 2)) for _ in range(2))
        return cls(x, y, random.randint(0, 3), random.randint(0, 3))

    def to_witness(self):
        values = {name: str(value) for name, value in vars(self).items()}
        values |= {"a": build_sequence("t*t - 2", {"1": 0}), "A": build_sequence("i - 2*j"), "u": [1, "-1/2"]}
        values |= {
            "v": build_sequence(["t", "1 - t"]),
            "f": {"hessian": [[2, 1], [1, 1]], "linear": [0, 1], "constant": 3},
        }
        return {"dimension": 2, "values": values}

    def build_model(self, statement):
        return Witness(statement, self.to_witness()).model

    def evaluate_in_python(self, text):
        """Return the exact value that Python gives `text`, or None if it is undefined."""
        names = {name: Fraction(value) for name, value in vars(self).items()} | {
            "F": Fraction,
            "range": lambda *endpoints: map(Fraction, range(*map(int, endpoints))),
            "sum": lambda addends: sum(addends, Fraction(0)),
            "a": _Sequence(lambda t: Fraction(0) if t == 1 else t * t - 2),
            "A": _Sequence(lambda i, j: i - 2 * j),
            "u": Vector2D(Fraction(1), Fraction(-1, 2)),
            "v": _Sequence(lambda t: Vector2D(t, 1 - t)),
            "f": lambda z: z.p**2 + z.p * z.q + z.q**2 / 2 + z.q + 3,
            "grad": lambda _, z: Vector2D(2 * z.p + z.q, z.p + z.q + 1),
            "dot": lambda w, z: w.p * z.p + w.q * z.q,
            "sqnorm": lambda z: z.p**2 + z.q**2,
            "twice": lambda s: 2 * s * self.x,
            "far": Fraction(self.t + self.n),
        }
        exact_text = re.sub(r"\d+(\.\d+)?(e-\d)?", r'F("\g<0>")', text)
        try:
            value = eval(exact_text, names)
        except (UndefinedValue, ZeroDivisionError, ValueError):  # ValueError: an extremum over an empty range
            return None
        if isinstance(value, Vector2D):
            return tuple(fmpq(part.numerator, part.denominator) for part in (value.p, value.q))
        return value if isinstance(value, bool) else fmpq(value.numerator, value.denominator)
