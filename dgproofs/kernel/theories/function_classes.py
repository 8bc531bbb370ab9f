"""Functions, each a pair of maps to its values and its gradients, and their classes."""

from dgproofs.kernel.signature import (
    FUNCTION,
    REAL,
    TOTAL,
    VECTOR,
    Axiom,
    ClassParameter,
    FixedSorts,
    ObjectClass,
    Operator,
    Theory,
)

_TWO_POINTS = {"x": VECTOR, "y": VECTOR}
_ABBREVIATIONS = {
    "divergence": "f(y) - (f(x) + dot(grad(f, x), y - x))",
    "d": "y - x",
    "e": "grad(f, y) - grad(f, x)",
}
_MU = ClassParameter("mu", "mu", "0", ">=", "decrease")

CONVEX = ObjectClass(
    "convex",
    ("f", FUNCTION),
    (_MU,),
    is_convex=True,
    conditions=(),
    excluded_options={},
    axioms=(
        Axiom(
            "convexity",
            _TWO_POINTS,
            (),
            "divergence >= mu*sqnorm(d)/2",
            "For μ-strongly convex f: f(y) ≥ f(x) + ⟨∇f(x), y − x⟩ + μ‖y − x‖²/2.",
            "convexity of {f}, from {x} to {y}",
            _ABBREVIATIONS,
        ),
    ),
    hessian_bounds=("mu", None),
    interpolable_with=frozenset({"smooth", "lipschitz"}),
    adjective="{mu}-strongly convex",
    is_differentiable=False,
)

SMOOTH = ObjectClass(
    "smooth",
    ("f", FUNCTION),
    (_MU, ClassParameter("L", "L", None, ">", "increase")),
    is_convex=True,
    conditions=("mu <= L",),
    excluded_options={},
    axioms=(
        Axiom(
            "smoothness",
            _TWO_POINTS,
            (),
            "divergence <= L*sqnorm(d)/2",
            "For L-smooth f: f(y) ≤ f(x) + ⟨∇f(x), y − x⟩ + L‖y − x‖²/2.",
            "smoothness of {f}, from {x} to {y}",
            _ABBREVIATIONS,
        ),
        Axiom(
            "cocoercivity",
            _TWO_POINTS,
            (),
            "(L - mu)*divergence >= squares - mu*dot(e, d)",
            "For μ-strongly convex, L-smooth f, with d = y − x and e = ∇f(y) − ∇f(x):"
            " (L − μ)(f(y) − f(x) − ⟨∇f(x), d⟩) ≥ ‖e‖²/2 + μL‖d‖²/2 − μ⟨e, d⟩.",
            "cocoercivity of {f}, from {x} to {y}",
            _ABBREVIATIONS | {"squares": "sqnorm(e)/2 + mu*L*sqnorm(d)/2"},
        ),
    ),
    hessian_bounds=("mu", "L"),
    interpolable_with=frozenset({"convex", "lipschitz"}),
    adjective="{L}-smooth",
    is_differentiable=True,
)

LIPSCHITZ = ObjectClass(
    "lipschitz",
    ("f", FUNCTION),
    (ClassParameter("G", "lipschitz", None, ">=", "radius"),),
    is_convex=True,
    conditions=(),
    excluded_options={"mu": "assume bounds on the gradients that you use instead"},
    axioms=(
        Axiom(
            "lipschitz",
            {"x": VECTOR},
            (),
            "sqnorm(grad(f, x)) <= G**2",
            "For convex, G-Lipschitz f: ‖∇f(x)‖² ≤ G².",
            "the Lipschitz bound on {f}",
        ),
    ),
    hessian_bounds=("0", "0"),
    interpolable_with=frozenset({"convex", "smooth"}),
    adjective="{G}-Lipschitz",
    is_differentiable=False,
)

SMOOTH_NONCONVEX = ObjectClass(
    "smooth-nonconvex",
    ("f", FUNCTION),
    (ClassParameter("L", "L", None, ">", "none"),),
    is_convex=False,
    conditions=(),
    excluded_options={},
    axioms=(
        Axiom(
            "nonconvex-upper",
            _TWO_POINTS,
            (),
            "divergence <= L*sqnorm(d)/2",
            "For f with an L-Lipschitz gradient: f(y) ≤ f(x) + ⟨∇f(x), y − x⟩ + L‖y − x‖²/2.",
            "smoothness of {f}, from {x} to {y}",
            _ABBREVIATIONS,
        ),
        Axiom(
            "nonconvex-lower",
            _TWO_POINTS,
            (),
            "divergence + L*sqnorm(d)/2 >= 0",
            "For f with an L-Lipschitz gradient: f(y) ≥ f(x) + ⟨∇f(x), y − x⟩ − L‖y − x‖²/2.",
            "the lower smoothness bound on {f}, from {x} to {y}",
            _ABBREVIATIONS,
        ),
        Axiom(
            "nonconvex-interpolation",
            _TWO_POINTS,
            (),
            "4*L*divergence >= sqnorm(e) + 2*L*dot(e, d) - L**2*sqnorm(d)",
            "For f with an L-Lipschitz gradient, with d = y − x and e = ∇f(y) − ∇f(x):"
            " 4L(f(y) − f(x) − ⟨∇f(x), d⟩) ≥ ‖e‖² + 2L⟨e, d⟩ − L²‖d‖².",
            "the interpolation inequality of {f}, from {x} to {y}",
            _ABBREVIATIONS,
        ),
    ),
    hessian_bounds=("-L", "L"),
    interpolable_with=frozenset(),
    adjective="{L}-smooth, not necessarily convex",
    is_differentiable=True,
    implied_axioms=frozenset({"nonconvex-upper", "nonconvex-lower"}),
)

THEORY = Theory(
    operators=(
        Operator(
            "value",
            FixedSorts((FUNCTION, VECTOR), REAL),
            TOTAL,
            bound_sort=None,
            evaluate=lambda _, function, x: function.evaluate_at(x)[1],
            differentiate=None,
        ),
        Operator(
            "grad",
            FixedSorts((FUNCTION, VECTOR), VECTOR),
            TOTAL,
            bound_sort=None,
            evaluate=lambda _, function, x: function.evaluate_at(x)[0],
            differentiate=None,
            is_builtin=True,
        ),
    ),
    classes=(CONVEX, SMOOTH, LIPSCHITZ, SMOOTH_NONCONVEX),
)
