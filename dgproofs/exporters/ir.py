"""The intermediate representation of proof terms: a small typed lambda calculus over the names in `library`.

Elaboration produces these nodes, and a target prints them. Nodes are immutable and compare by structure.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from dgproofs.exporters.library import LibraryName
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

# An int (or fmpz) is a numeral of the integer type that its position expects.
Expression: TypeAlias = """(
    int | LibraryName | RecordName | Variable | Application | Lambda | Let | Forall | ListLiteral | Proposition
    | CausalityProof
)"""


class RecordName(NamedTuple):
    """A global name that a target generates from the class or the axiom `record` of the kernel's registry."""

    kind: str  # "class" for a predicate, "data" for its interpolation conditions, "inclusion" or "fact" for a lemma
    record: str


class Variable(NamedTuple):
    """A local or file-level name. A target prints distinct variables as distinct identifiers.

    A fresh variable's `number` is unique in its proof, and its `hint` may be user text. Any other variable has a
    fixed ASCII `hint`, and may be shadowed.
    """

    hint: str
    number: int = 0
    is_fresh: bool = False


SPACE = Variable("E")  # the inner-product space, which is bound around every proof
# The structures that a theorem quantifies over only if it uses them: an orthonormal basis of the space, the proximal
# maps of its convex functions, and a finite filtered probability space, which is also the type of its outcomes.
STRUCTURES = COORDINATES, PROXIMAL, PROBABILITY = Variable("axes"), Variable("proximal"), Variable("Omega")


class Application(NamedTuple):
    """`head` applied to `arguments`. `size` is the number of leaves."""

    head: Expression
    arguments: tuple[Expression, ...]
    size: int


class Binder(NamedTuple):
    """A parameter. It is anonymous if `variable` is None, and its type is inferred if `type` is None."""

    variable: Variable | None
    type: "Expression | None"


class Binding(NamedTuple):
    """A local definition, with an optional type annotation."""

    variable: Variable
    value: Expression
    type: "Expression | None" = None


@dataclass(frozen=True)
class Lambda:
    binders: tuple[Binder, ...]
    body: Expression


@dataclass(frozen=True)
class Let:
    """`body` under `bindings`, each of which may use the earlier ones."""

    bindings: tuple[Binding, ...]
    body: Expression


@dataclass(frozen=True)
class Forall:
    """A dependent function type. With anonymous binders, it is an ordinary function type."""

    binders: tuple[Binder, ...]
    body: Expression


@dataclass(frozen=True)
class ListLiteral:
    item_type: Expression
    items: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Proposition:
    """For all values of the symbols of `statement`, `hypotheses` imply `goal`. It is printed in readable notation.

    The order of quantification is: the space if `has_space`, the `structures`, the symbols, the closed convexity of
    each set, and `hypotheses`. If `goal` is a `diff` term, it states that its expansion is the derivative of its body.
    """

    statement: Statement
    hypotheses: tuple[Term, ...]
    goal: Term
    has_space: bool
    structures: tuple[Variable, ...] = ()  # in the order of STRUCTURES


@dataclass(frozen=True)
class CausalityProof:
    """A proof, found by the target's automation, that `step_function` reads only earlier values of its sequences."""

    step_function: Variable
    sequence_count: int


class Definition(NamedTuple):
    """A file-level constant. With `is_unfolded_last`, conversion should compare it by name first."""

    variable: Variable
    value: Expression
    is_unfolded_last: bool = False


class CheckedStep(NamedTuple):
    """A file-level input of the arithmetic checker. `proof` names the theorem that the checker accepts it."""

    variable: Variable
    value: Expression
    proof: Variable


class SampledFunction(NamedTuple):
    """A function given by `samples` (point, gradient, value), and its `classes` (predicate, parameters).

    `repeats` are samples with further subgradients at the same points.
    """

    samples: tuple[tuple[Term, ...], ...]
    repeats: tuple[tuple[Term, ...], ...]
    classes: tuple[tuple[str, tuple[Term, ...]], ...]


@dataclass(frozen=True)
class Negation:
    """`proposition` is false.

    With `sampled_functions` this is the finite statement: their samples, in the span of `basis`, satisfy the
    interpolation conditions, and `proposition` is false if functions of their classes interpolate them. If
    `proposition` uses prox, it is false provided that the space of `basis` has proximal maps.
    """

    proposition: Proposition
    basis: tuple[Symbol, ...]
    sampled_functions: tuple[SampledFunction, ...]


def get_size(expression: Expression) -> int:
    """Return the number of leaves of `expression`, counting any node but an application or a lambda as one."""
    if type(expression) is Application:
        return expression.size
    return len(expression.binders) + get_size(expression.body) if type(expression) is Lambda else 1


def apply(head: Expression, *arguments: Expression) -> Expression:
    """Apply `head` to `arguments`. With no arguments, return `head`."""
    if not arguments:
        return head
    size = head.size if type(head) is Application else 1
    for argument in arguments:
        if type(argument) is Application:
            size += argument.size
        else:
            size += get_size(argument) if type(argument) is Lambda else 1
    return tuple.__new__(Application, (head, arguments, size))  # skips the generated constructor, on the hottest path


def make_lambda(binders: Sequence[Binder], body: Expression) -> Expression:
    """Abstract `body` over `binders`. With no binders, return `body`."""
    return Lambda(tuple(binders), body) if binders else body


def make_forall(binders: Sequence[Binder], body: Expression) -> Expression:
    """Quantify `body` over `binders`. With no binders, return `body`."""
    return Forall(tuple(binders), body) if binders else body


def make_let(bindings: Sequence[Binding], body: Expression) -> Expression:
    """Put `body` under `bindings`. With no bindings, return `body`."""
    return Let(tuple(bindings), body) if bindings else body


def make_list(item_type: Expression, items: Iterable[Expression]) -> Expression:
    """Build the list of `items`, which have type `item_type`."""
    return ListLiteral(item_type, tuple(items))
