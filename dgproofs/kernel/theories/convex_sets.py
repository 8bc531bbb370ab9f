"""Non-empty closed convex sets: membership, projection and diameter."""

from dgproofs.kernel.signature import (
    FORMULA,
    REAL,
    SET,
    TOTAL,
    VECTOR,
    Axiom,
    ClassParameter,
    FixedSorts,
    ObjectClass,
    Operator,
    Theory,
)

THEORY = Theory(
    operators=(
        Operator(
            "proj",
            FixedSorts((SET, VECTOR), VECTOR),
            TOTAL,
            bound_sort=None,
            evaluate=lambda _, convex_set, x: convex_set.project_point(x),
            differentiate=None,
            is_builtin=True,
        ),
        Operator(
            "in",
            FixedSorts((VECTOR, SET), FORMULA),
            TOTAL,
            bound_sort=None,
            evaluate=lambda _, x, convex_set: convex_set.contains_point(x),
            differentiate=None,
        ),
    ),
    axioms=(
        Axiom(
            "projection",
            {"K": SET, "x": VECTOR, "u": VECTOR},
            (),
            "proj(K, x) in K and (u not in K or dot(x - proj(K, x), u - proj(K, x)) <= 0)",
            "p = proj(K, x) lies in K, and ⟨x − p, u − p⟩ ≤ 0 for u in K.",
            "the property of the projection onto {K}",
        ),
        Axiom(
            "convex-set",
            {"K": SET, "x": VECTOR, "y": VECTOR, "theta": REAL},
            ("x in K", "y in K", "theta >= 0", "theta <= 1"),
            "(1 - theta)*x + theta*y in K",
            "(1 − θ)x + θy lies in K, for x and y in K and 0 ≤ θ ≤ 1.",
            "convexity of {K}",
        ),
    ),
    classes=(
        ObjectClass(
            "diameter",
            ("K", SET),
            (ClassParameter("D", "diameter", None, ">=", "radius"),),
            is_convex=True,
            conditions=(),
            excluded_options={},
            axioms=(
                Axiom(
                    "diameter",
                    {"x": VECTOR, "y": VECTOR},
                    ("x in K", "y in K"),
                    "sqnorm(x - y) <= D**2",
                    "‖x − y‖² ≤ D², for x and y in a set of diameter at most D.",
                    "the diameter of {K}",
                ),
            ),
            hessian_bounds=(None, None),
            interpolable_with=frozenset(),  # a convex hull has the diameter of its points
            adjective="of diameter at most {D}",
            is_differentiable=False,
        ),
    ),
)
