"""The type of each kernel sort, and the operations that are overloaded on sorts."""

from collections.abc import Iterable

from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import (
    COORDINATES,
    PROBABILITY,
    PROXIMAL,
    SPACE,
    STRUCTURES,
    Binder,
    Expression,
    Variable,
    apply,
    make_forall,
)
from dgproofs.exporters.library import Constant
from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

_TYPES: dict[str, Expression] = {
    t.INT: Constant.INT_TYPE,
    t.REAL: Constant.REAL_TYPE,
    t.VECTOR: SPACE,
    t.FUNCTION: apply(Constant.FUNCTION_TYPE, SPACE),
    t.SET: apply(Constant.SET_TYPE, SPACE),
    t.FORMULA: Constant.PROP_TYPE,
    t.OUTCOME: PROBABILITY,
}
STRUCTURE_TYPES: dict[Variable, Expression] = {
    COORDINATES: apply(Constant.COORDINATES_TYPE, SPACE),
    PROXIMAL: apply(Constant.PROXIMAL_TYPE, SPACE),
    PROBABILITY: Constant.PROBABILITY_TYPE,
}
_OPERATOR_STRUCTURES = {"dimension": COORDINATES, "basis": COORDINATES, "prox": PROXIMAL}
_OPERATIONS: dict[tuple[str, str], Expression] = {
    (t.INT, "zero"): 0,
    (t.INT, "one"): 1,
    (t.INT, "+"): Constant.INT_ADD,
    (t.INT, "-"): Constant.INT_NEGATE,
    (t.INT, "*"): Constant.INT_MULTIPLY,
    (t.INT, "**"): Constant.INT_POWER,
    (t.INT, "max"): Constant.INT_MAX,
    (t.INT, "min"): Constant.INT_MIN,
    (t.REAL, "zero"): apply(Constant.CAST, 0),
    (t.REAL, "one"): apply(Constant.CAST, 1),
    (t.REAL, "+"): Constant.ADD,
    (t.REAL, "-"): Constant.NEGATE,
    (t.REAL, "*"): Constant.MULTIPLY,
    (t.REAL, "**"): Constant.POWER,
    (t.REAL, "max"): Constant.MAX,
    (t.REAL, "min"): Constant.MIN,
    (t.VECTOR, "zero"): apply(Constant.VZERO, SPACE),
    (t.VECTOR, "+"): apply(Constant.VADD, SPACE),
    (t.VECTOR, "-"): apply(Constant.VOPP, SPACE),
}
FOLDED_OPERATORS = {"sum": "+", "prod": "*", "maxof": "max", "minof": "min"}  # the binary operator of each big operator


def get_type(sort: str) -> Expression:
    return get_entry(_TYPES, sort, "type")


def get_symbol_type(symbol: Symbol) -> Expression:
    """Return the type of `symbol`: a function of its indices and arguments, if it has any."""
    return make_forall([Binder(None, get_type(sort)) for sort in symbol.signature], get_type(symbol.sort))


def get_equality_type(term: Term) -> Expression:
    """Return the type at which `term` is compared. Integers are compared as reals."""
    return get_type(t.REAL if term.sort == t.INT else term.sort)


def get_operation(sort: str, op: str) -> Expression:
    """Return the instance of the overloaded operator `op` at `sort`."""
    return get_entry(_OPERATIONS, (sort, op), "operation")


def get_fold_arguments(term: Term) -> tuple[Expression, ...]:
    """Return the type, the binary operation and the empty-range value of the big operator `term`."""
    operation = get_operation(term.sort, get_entry(FOLDED_OPERATORS, term.op, "fold"))
    return get_type(term.sort), operation, get_operation(term.sort, "one" if term.op == "prod" else "zero")


def list_subterms(statement: Statement) -> list[Term]:
    """List the subterms of the hypotheses, goal and objective of `statement`."""
    roots = (*statement.hypotheses, statement.goal, statement.objective)
    return [subterm for root in roots if root is not None for subterm in t.list_subterms(root)]


def has_space(statement: Statement) -> bool:
    """Return whether `statement` mentions the inner-product space."""
    terms = list_subterms(statement)
    sorts = {sort for term in terms for sort in (term.sort, t.get_bound_sort(term))}
    sorts.update(sort for symbol in statement.symbols.values() for sort in (symbol.sort, *symbol.signature))
    return t.DIMENSION in terms or not sorts.isdisjoint((t.VECTOR, t.FUNCTION, t.SET))


def find_structure(term: Term) -> Variable | None:
    """Return the structure that the outermost operator of `term` refers to, if there is one."""
    return PROBABILITY if t.OUTCOME in (term.sort, t.get_bound_sort(term)) else _OPERATOR_STRUCTURES.get(term.op)


def list_structures(statement: Statement, others: Iterable[Variable | None] = ()) -> tuple[Variable, ...]:
    """List the structures that `statement` mentions, together with `others`."""
    used = {*others, *map(find_structure, list_subterms(statement))}
    used.update(PROBABILITY for symbol in statement.symbols.values() if symbol.is_random)
    return tuple(structure for structure in STRUCTURES if structure in used)
