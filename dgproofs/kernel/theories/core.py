"""Logic, arithmetic, inner products and finite ranges. The kernel's fixed core implements these operators itself."""

from collections.abc import Sequence

from dgproofs.kernel.signature import (
    FORMULA,
    INT,
    LIMIT,
    REAL,
    SCALARS,
    SORT_IN_DATA,
    TOTAL,
    VECTOR,
    DomainCondition,
    FixedSorts,
    Operator,
    SortRule,
    Theory,
)


def _find_common_sort(sorts: Sequence[str]) -> str | None:
    distinct_sorts = set(sorts)
    return REAL if distinct_sorts == {INT, REAL} else sorts[0] if distinct_sorts in ({INT}, {REAL}, {VECTOR}) else None


def _find_scalar_sort(sorts: Sequence[str]) -> str | None:
    return None if VECTOR in sorts else _find_common_sort(sorts)


def _infer_product_sort(sorts: Sequence[str]) -> str | None:
    scalar_sorts = [sort for sort in sorts if sort in SCALARS]
    return VECTOR if VECTOR in sorts and len(scalar_sorts) == len(sorts) - 1 else _find_scalar_sort(sorts)


def _infer_quotient_sort(sorts: Sequence[str]) -> str | None:
    is_valid = len(sorts) == 2 and sorts[1] in SCALARS
    return {INT: REAL, REAL: REAL, VECTOR: VECTOR}.get(sorts[0]) if is_valid else None


def _infer_power_sort(sorts: Sequence[str]) -> str | None:
    return sorts[0] if tuple(sorts) in ((INT, INT), (REAL, INT)) else None


def _infer_equation_sort(sorts: Sequence[str]) -> str | None:
    return FORMULA if len(sorts) == 2 and _find_common_sort(sorts) else None


def _infer_connective_sort(sorts: Sequence[str]) -> str | None:
    return FORMULA if set(sorts) <= {FORMULA} else None


def _infer_quantifier_sort(sorts: Sequence[str]) -> str | None:
    return FORMULA if tuple(sorts) in ((INT, INT, FORMULA), (INT, LIMIT, FORMULA)) else None


def _apply_after(prefix: tuple[str, ...], count: int, rule: SortRule) -> SortRule:
    """Return the rule for arguments of the sorts `prefix`, followed by `count` arguments that `rule` accepts."""
    size = len(prefix)
    return lambda sorts: rule(sorts[size:]) if len(sorts) == size + count and tuple(sorts[:size]) == prefix else None


def _define_operator(
    name: str, sort_rule: SortRule, domain: tuple[DomainCondition, ...], bound_sort: str | None = None
) -> Operator:
    return Operator(name, sort_rule, domain, bound_sort, evaluate=None, differentiate=None, is_builtin=name == "dot")


_NON_EMPTY_RANGE = (DomainCondition(0, "<", 1),)

THEORY = Theory(
    operators=(
        # The sort of a leaf depends on its data, and `terms` determines it.
        _define_operator("num", lambda _: None, TOTAL),
        *(
            _define_operator(name, lambda _: None, TOTAL)
            for name in ("bound", "bound-real", "bound-vector", "bound-outcome")
        ),
        _define_operator("var", lambda _: None, (DomainCondition(None, ">="),)),
        _define_operator("zero", FixedSorts((), VECTOR), TOTAL),
        _define_operator("infinity", FixedSorts((), LIMIT), TOTAL),
        _define_operator("+", _find_common_sort, TOTAL),
        _define_operator("-", _apply_after((), 1, _find_common_sort), TOTAL),
        _define_operator("*", _infer_product_sort, TOTAL),
        _define_operator("/", _infer_quotient_sort, (DomainCondition(1, "!="),)),
        _define_operator("**", _infer_power_sort, (DomainCondition(1, ">="),)),
        _define_operator("dot", FixedSorts((VECTOR, VECTOR), REAL), TOTAL),
        *(_define_operator(name, _find_scalar_sort, TOTAL) for name in ("max", "min")),
        _define_operator("if", _apply_after((FORMULA,), 2, _find_common_sort), TOTAL),
        # Its arguments are the derivative and then, for definedness, the term and the variable.
        _define_operator("diff", lambda sorts: _find_common_sort(sorts[:1]) if len(sorts) == 3 else None, TOTAL),
        *(_define_operator(name, FixedSorts((REAL, REAL), FORMULA), TOTAL) for name in ("<", "<=", ">", ">=")),
        *(_define_operator(name, _infer_equation_sort, TOTAL) for name in ("==", "!=")),
        *(_define_operator(name, _infer_connective_sort, TOTAL) for name in ("and", "or")),
        _define_operator("not", FixedSorts((FORMULA,), FORMULA), TOTAL),
        # The arguments of a range's binder are its start, its excluded end and its body.
        *(_define_operator(name, _infer_quantifier_sort, TOTAL, INT) for name in ("all", "any")),
        _define_operator("sum", _apply_after((INT, INT), 1, _find_common_sort), TOTAL, INT),
        _define_operator("prod", _apply_after((INT, INT), 1, _find_scalar_sort), TOTAL, INT),
        *(
            _define_operator(name, FixedSorts((FORMULA,), FORMULA), TOTAL, SORT_IN_DATA)
            for name in ("forall", "exists")
        ),
        *(
            _define_operator(name, _apply_after((INT, INT), 1, _find_scalar_sort), _NON_EMPTY_RANGE, INT)
            for name in ("maxof", "minof")
        ),
    )
)
