"""The dimension of the space, and an orthonormal basis. Outside range(dimension), basis(i) is an arbitrary vector."""

from dgproofs.kernel.signature import INT, TOTAL, VECTOR, Axiom, DomainCondition, FixedSorts, Operator, Theory

THEORY = Theory(
    operators=(
        Operator("dimension", FixedSorts((), INT), TOTAL, bound_sort=None, evaluate=None, differentiate=None),
        Operator(
            "basis",
            FixedSorts((INT,), VECTOR),
            (DomainCondition(0, ">="), DomainCondition(0, "<", "dimension")),
            bound_sort=None,
            evaluate=None,
            differentiate=None,
            is_builtin=True,
        ),
    ),
    axioms=(
        Axiom(
            "orthonormal",
            {"i": INT, "j": INT},
            ("i >= 0", "i < dimension", "j >= 0", "j < dimension"),
            "dot(basis(i), basis(j)) == (1 if i == j else 0)",
            "For i and j below the dimension: ⟨eᵢ, eⱼ⟩ is 1 if i = j, and 0 otherwise.",
            "orthonormality of the basis",
        ),
        Axiom(
            "parseval",
            {"v": VECTOR},
            (),
            "dimension >= 0 and sum(dot(basis(i), v)**2 for i in range(dimension)) == sqnorm(v)",
            "In finite dimension: Σᵢ ⟨eᵢ, v⟩² = ‖v‖².",
            "Parseval's identity for {v}",
        ),
    ),
)
