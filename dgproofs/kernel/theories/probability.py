"""A finite probability space with positive probabilities, and a filtration whose time 0 is trivial.

`history`(t, w) is a real that labels the cell of the outcome w at time t, and `expectation`(t, w, X) is the mean of X
on that cell. A negative t acts as 0. The facts take whole binders as terms, so `proofs/expectation` builds them.
"""

from collections.abc import Sequence

from dgproofs.kernel.signature import INT, OUTCOME, REAL, TOTAL, VECTOR, DomainCondition, FixedSorts, Operator, Theory

_NATURAL_TIME = (DomainCondition(0, ">="),)


def _infer_expectation_sort(sorts: Sequence[str]) -> str | None:
    """The mean of integers is a real."""
    is_valid = len(sorts) == 3 and tuple(sorts[:2]) == (INT, OUTCOME)
    return {INT: REAL, REAL: REAL, VECTOR: VECTOR}.get(sorts[2]) if is_valid else None


THEORY = Theory(
    operators=(
        Operator("origin", FixedSorts((), OUTCOME), TOTAL, bound_sort=None, evaluate=None, differentiate=None),
        Operator(
            "history",
            FixedSorts((INT, OUTCOME), REAL),
            _NATURAL_TIME,
            bound_sort=None,
            evaluate=None,
            differentiate=None,
        ),
        Operator(
            "expectation", _infer_expectation_sort, _NATURAL_TIME, bound_sort=OUTCOME, evaluate=None, differentiate=None
        ),
    )
)
