"""Subdifferentials and proximal maps of convex functions. `subgradient`(g, f, x) is written `g in subdiff(f, x)`."""

from dgproofs.kernel.signature import (
    FORMULA,
    FUNCTION,
    REAL,
    TOTAL,
    VECTOR,
    Axiom,
    DomainCondition,
    FixedSorts,
    Operator,
    Theory,
)

_IS_CONVEX = ("convex(f, mu)", "mu >= 0")

THEORY = Theory(
    operators=(
        Operator(
            "subgradient",
            FixedSorts((VECTOR, FUNCTION, VECTOR), FORMULA),
            TOTAL,
            bound_sort=None,
            evaluate=None,
            differentiate=None,
        ),
        Operator(
            "prox",
            FixedSorts((FUNCTION, REAL, VECTOR), VECTOR),
            (DomainCondition(1, ">"),),
            bound_sort=None,
            evaluate=None,
            differentiate=None,
            is_builtin=True,
        ),
    ),
    axioms=(
        Axiom(
            "subgradient-inequality",
            {"f": FUNCTION, "mu": REAL, "g": VECTOR, "x": VECTOR, "y": VECTOR},
            ("convex(f, mu)", "g in subdiff(f, x)"),
            "f(y) - (f(x) + dot(g, y - x)) >= mu*sqnorm(y - x)/2",
            "For μ-strongly convex f and g in ∂f(x): f(y) ≥ f(x) + ⟨g, y − x⟩ + μ‖y − x‖²/2.",
            "the subgradient inequality of {f}, from {x} to {y}",
        ),
        Axiom(
            "gradient-subgradient",
            {"f": FUNCTION, "mu": REAL, "x": VECTOR},
            _IS_CONVEX,
            "grad(f, x) in subdiff(f, x)",
            "For convex f: ∇f(x) lies in ∂f(x).",
            "the gradient of {f} at {x} being a subgradient",
        ),
        Axiom(
            "subgradient-introduction",
            {"f": FUNCTION, "g": VECTOR, "x": VECTOR},
            ("all(f(y) >= f(x) + dot(g, y - x) for y in Vectors)",),
            "g in subdiff(f, x)",
            "g lies in ∂f(x) if f(y) ≥ f(x) + ⟨g, y − x⟩ for all y.",
            "the definition of a subgradient of {f} at {x}",
        ),
        Axiom(
            "subgradient-smooth",
            {"f": FUNCTION, "mu": REAL, "L": REAL, "g": VECTOR, "x": VECTOR},
            ("smooth(f, mu, L)", "g in subdiff(f, x)"),
            "g == grad(f, x)",
            "For smooth f: ∇f(x) is the only member of ∂f(x).",
            "differentiability of {f} at {x}",
        ),
        Axiom(
            "subgradient-lipschitz",
            {"f": FUNCTION, "mu": REAL, "G": REAL, "g": VECTOR, "x": VECTOR},
            (*_IS_CONVEX, "lipschitz(f, G)", "g in subdiff(f, x)"),
            "sqnorm(g) <= G**2",
            "For convex, G-Lipschitz f and g in ∂f(x): ‖g‖² ≤ G².",
            "the Lipschitz bound on {f}",
        ),
        Axiom(
            "proximal",
            {"f": FUNCTION, "mu": REAL, "step": REAL, "x": VECTOR},
            (*_IS_CONVEX, "step > 0"),
            "(x - prox(f, step, x))/step in subdiff(f, prox(f, step, x))",
            "For convex f, s > 0 and p = prox(f, s, x): (x − p)/s lies in ∂f(p).",
            "the optimality condition of the proximal map of {f} at {x}",
        ),
    ),
)
