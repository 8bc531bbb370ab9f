"""The square root, the logarithm and the exponential. `proofs/axioms` adds the Taylor bounds of each degree."""

from collections.abc import Callable
from typing import Any

from dgproofs.kernel.signature import REAL, TOTAL, Axiom, DomainCondition, FixedSorts, Operator, Theory


def _define_function(name: str, domain: tuple[DomainCondition, ...], differentiate: Callable[..., Any]) -> Operator:
    return Operator(
        name,
        FixedSorts((REAL,), REAL),
        domain,
        bound_sort=None,
        evaluate=lambda algebra, x: algebra.apply_function(name, x),
        differentiate=differentiate,
        is_builtin=True,
    )


THEORY = Theory(
    operators=(
        _define_function(
            "sqrt", (DomainCondition(0, ">="),), lambda node, x, dx: node("/", dx, node("*", 2, node("sqrt", x)))
        ),
        _define_function("log", (DomainCondition(0, ">"),), lambda node, x, dx: node("/", dx, x)),
        _define_function("exp", TOTAL, lambda node, x, dx: node("*", node("exp", x), dx)),
    ),
    axioms=(
        Axiom(
            "square-root",
            {"x": REAL},
            ("x >= 0",),
            "sqrt(x) >= 0 and sqrt(x)**2 == x",
            "For x ≥ 0: √x ≥ 0 and (√x)² = x.",
            "the definition of the square root",
        ),
        Axiom(
            "log-tangent",
            {"x": REAL, "y": REAL},
            ("x > 0", "y > 0"),
            "y*(log(x) - log(y)) <= x - y and (x == y or y*(log(x) - log(y)) < x - y)",
            "For x, y > 0: log x − log y ≤ (x − y)/y, with equality only at x = y.",
            "concavity of log, with its tangent at {y}",
        ),
        Axiom(
            "log-product",
            {"x": REAL, "y": REAL},
            ("x > 0", "y > 0"),
            "log(x*y) == log(x) + log(y)",
            "For x, y > 0: log(xy) = log x + log y.",
            "the logarithm of a product",
        ),
        Axiom(
            "exp-log",
            {"x": REAL},
            (),
            "exp(x) > 0 and log(exp(x)) == x and (x <= 0 or exp(log(x)) == x)",
            "exp x > 0 and log(exp x) = x; for x > 0, exp(log x) = x.",
            "the basic properties of exp and log",
        ),
        Axiom(
            "exp-sum",
            {"x": REAL, "y": REAL},
            (),
            "exp(x + y) == exp(x)*exp(y)",
            "exp(x + y) = exp x · exp y.",
            "the exponential of a sum",
        ),
    ),
)
