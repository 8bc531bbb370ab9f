"""The records that define the claim language: operators, axioms, and classes of functions and sets.

They are plain data, so a theory needs no knowledge of terms. No field that affects soundness has a default.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

INT, REAL, VECTOR, FUNCTION, SET, FORMULA, LIMIT, OUTCOME = (
    "integer", "real", "vector", "function", "set", "formula", "limit", "outcome",
)  # fmt: skip
SCALARS = (INT, REAL)
VALUE_SORTS = (INT, REAL, VECTOR)
SORT_IN_DATA = "data"  # as a `bound_sort`: each term's data is the sort of its variable

SortRule = Callable[[Sequence[str]], str | None]  # the result's sort, or None if the arguments' sorts are invalid


def is_subsort(sort: str, expected: str) -> bool:
    return sort == expected or (sort, expected) == (INT, REAL)


@dataclass(frozen=True)
class FixedSorts:
    """The sort rule of an operator with a fixed number of arguments."""

    arguments: tuple[str, ...]
    result: str

    def __call__(self, sorts: Sequence[str]) -> str | None:
        is_valid = len(sorts) == len(self.arguments) and all(map(is_subsort, sorts, self.arguments))
        return self.result if is_valid else None


@dataclass(frozen=True)
class DomainCondition:
    """The argument at `index` (each bracket index of a variable, if None) has `relation` to `other`."""

    index: int | None
    relation: str
    other: int | str | None = None  # the index of another argument, the name of a nullary operator, or None for 0


TOTAL: tuple[DomainCondition, ...] = ()


@dataclass(frozen=True)
class Operator:
    name: str  # stored in certificates, so it must not change
    sort_rule: SortRule
    domain: tuple[DomainCondition, ...]
    bound_sort: str | None  # the sort of the variable that it binds in its last argument
    evaluate: Callable[..., Any] | None  # (algebra, *argument values); None if the evaluator has a rule for it
    # The derivative of a unary operator, as (build_node, argument, argument's derivative). None: `diff` has a rule
    # for it, or rejects it.
    differentiate: Callable[..., Any] | None
    is_builtin: bool = False  # whether a claim calls it as name(arguments)


@dataclass(frozen=True)
class Axiom:
    """A named fact: for all `variables`, the `premises` imply the `conclusion`. Formulas are in the claim language."""

    name: str  # stored in certificates and written in hints, so it must not change
    variables: Mapping[str, str]  # the sort of each, in the order of a `fact` step's terms
    premises: tuple[str, ...]
    conclusion: str
    description: str
    citation: str  # how a proof text invokes it; {name} stands for a variable's term
    abbreviations: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ClassParameter:
    name: str
    option: str  # its key in a declaration
    default: str | None  # None if the class applies only where the option is given
    relation_to_zero: str  # what a declaration with this option assumes
    # How it may change while every member stays in the class. A "radius" may increase from a non-negative value.
    weakening: Literal["decrease", "increase", "radius", "none"]


@dataclass(frozen=True)
class ObjectClass:
    """A class of functions or sets. Its predicate name(subject, *parameters) means the conjunction of its axioms.

    An axiom's variables are the subject, the parameters and then its own points. The predicate is its first premise.
    """

    name: str  # stored in certificates, so it must not change
    subject: tuple[str, str]  # its name in the axioms, and its sort
    parameters: tuple[ClassParameter, ...]
    is_convex: bool  # it applies to a declaration whose option `convex`, true by default, has this value
    conditions: tuple[str, ...]  # what a declaration with all its options assumes besides
    excluded_options: Mapping[str, str]  # each option that would make the class empty, with the advice to give
    axioms: tuple[Axiom, ...]  # inequalities, linear in the values and inner products at their points
    # A quadratic is a member if its Hessian is within these bounds and the one-point axioms hold at the origin.
    hessian_bounds: tuple[str | None, str | None]
    # Finite data that satisfy the axioms extend to a member, also jointly with these classes. None: data never do.
    interpolable_with: frozenset[str] | None
    adjective: str  # {name} stands for a parameter's value
    is_differentiable: bool  # whether a member has only one subgradient at each point
    implied_axioms: frozenset[str] = frozenset()  # those that follow from the others, so that a search may skip them


@dataclass(frozen=True)
class Theory:
    operators: tuple[Operator, ...] = ()
    axioms: tuple[Axiom, ...] = ()
    classes: tuple[ObjectClass, ...] = ()
