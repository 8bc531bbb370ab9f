"""Terms and formulas: well-sorted by construction, hash-consed, and in negation normal form.

Equal terms are one object, so `is` compares them. Bound variables are de Bruijn indices, so none can be
captured. Every operator is total here; `definedness` generates the domain conditions of the partial ones.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple, NoReturn
from weakref import WeakValueDictionary

from flint import fmpq

from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.registry import CLASSES, OPERATORS
from dgproofs.kernel.resource_limits import charge_steps, compute_arithmetic_cost
from dgproofs.kernel.signature import FORMULA as FORMULA
from dgproofs.kernel.signature import FUNCTION as FUNCTION
from dgproofs.kernel.signature import INT as INT
from dgproofs.kernel.signature import LIMIT as LIMIT
from dgproofs.kernel.signature import OUTCOME as OUTCOME
from dgproofs.kernel.signature import REAL as REAL
from dgproofs.kernel.signature import SCALARS as SCALARS
from dgproofs.kernel.signature import SET as SET
from dgproofs.kernel.signature import SORT_IN_DATA
from dgproofs.kernel.signature import VALUE_SORTS as VALUE_SORTS
from dgproofs.kernel.signature import VECTOR as VECTOR
from dgproofs.kernel.signature import is_subsort as is_subsort

MAX_DEPTH = 200

ALL_BINDERS = {name: op.bound_sort for name, op in OPERATORS.items() if op.bound_sort}  # the body is the last argument
BINDERS = tuple(name for name, sort in ALL_BINDERS.items() if sort == INT)  # over a range: start, excluded end, body
QUANTIFIERS = ("forall", "exists")  # over a whole sort
BOUND_VARIABLES = {"bound": INT, "bound-real": REAL, "bound-vector": VECTOR, "bound-outcome": OUTCOME}
NEGATED_RELATIONS = {"<=": ">", ">": "<=", "<": ">=", ">=": "<", "==": "!=", "!=": "=="}
PREDICATES = ("in", *CLASSES, "subgradient")

_BOUND_OPERATORS = {sort: op for op, sort in BOUND_VARIABLES.items()}
_DUAL_OPERATORS = {"and": "or", "or": "and", "all": "any", "any": "all", "forall": "exists", "exists": "forall"}


class SortError(BadInput):
    """An operator does not take arguments of these sorts."""


class Symbol(NamedTuple):
    """A variable; with `arity` bracket indices, a sequence; with `arguments`, a map or a random variable."""

    name: str
    sort: str
    arity: int = 0
    arguments: tuple[str, ...] = ()  # the sorts in parentheses, and then OUTCOME if it is random

    @property
    def signature(self) -> tuple[str, ...]:
        """The sorts of all arguments of its "var" terms."""
        return (INT,) * self.arity + self.arguments

    @property
    def is_random(self) -> bool:
        return self.arguments[-1:] == (OUTCOME,)

    @property
    def is_map(self) -> bool:
        return len(self.arguments) > self.is_random


class Term:
    """A node. `data` is a number, a "var"'s symbol, a bound variable's index or a quantifier's sort."""

    __slots__ = ("__weakref__", "args", "data", "depth", "loose", "loose_sorts", "op", "sort", "symbols")
    op: str
    args: tuple["Term", ...]
    data: Any
    sort: str
    depth: int
    loose: int  # one more than its largest loose de Bruijn index; 0 if it is closed
    loose_sorts: tuple[str | None, ...]  # the sort of each loose index; None if it does not occur
    symbols: frozenset[Symbol]

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value")

    def __reduce__(self) -> tuple[Any, ...]:
        return make_term, (self.op, self.args, self.data)


_interned_terms: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


def make_term(op: str, args: Iterable[Term] = (), data: Any = None) -> Term:
    """Return the unique term with `op`, `args` and `data`."""
    args = tuple(args)
    charge_steps(3 + (compute_arithmetic_cost(data.height_bits()) if op == "num" else len(args) // 4))
    key = (op, args, str(data) if op == "num" else data)
    term = _interned_terms.get(key)
    if term is not None:
        return term
    term = Term()
    term.op, term.args, term.data, term.sort = op, args, data, _infer_sort(op, args, data)
    depth, is_open = 0, op in BOUND_VARIABLES
    symbols, other_symbol_sets = frozenset([data] if op == "var" else ()), []
    charge_steps(sum([4 + len(arg.symbols) // 4 for arg in args]))
    for arg in args:
        depth = arg.depth if arg.depth > depth else depth
        is_open = is_open or arg.loose > 0
        if symbols <= arg.symbols:
            symbols = arg.symbols  # reuse the set to save memory
        elif not arg.symbols <= symbols:
            other_symbol_sets.append(arg.symbols)
    if depth >= MAX_DEPTH:
        raise BadInput(f"a term is nested more than {MAX_DEPTH} deep")
    if other_symbol_sets:
        symbols = symbols.union(*other_symbol_sets)
        charge_steps(len(symbols))
    term.loose_sorts = _infer_loose_sorts(term) if is_open else ()
    term.depth, term.loose, term.symbols = depth + 1, len(term.loose_sorts), symbols
    _interned_terms[key] = term
    return term


def _infer_sort(op: str, args: tuple[Term, ...], data: Any) -> str:
    sorts, sort = [arg.sort for arg in args], None
    if (op == "num" or op in BOUND_VARIABLES) and not args:
        sort = BOUND_VARIABLES.get(op) or (INT if data.q == 1 else REAL)
    elif op == "var":
        sort = data.sort if len(sorts) == len(data.signature) and all(map(is_subsort, sorts, data.signature)) else None
    elif op in QUANTIFIERS and data not in _BOUND_OPERATORS:
        raise SortError(f"{op} cannot range over the sort {data!r:.20}")
    elif op in OPERATORS and (op != "not" or (args and args[0].op in PREDICATES)):
        sort = OPERATORS[op].sort_rule(sorts)
    if sort is None:
        raise SortError(f"{op!r:.20} does not apply to ({', '.join(sorts[:6])})")
    return sort


def _infer_loose_sorts(term: Term) -> tuple[str | None, ...]:
    """Return the sorts of the loose variables, after checking that each has one sort, which is that of its binder."""
    if term.op in BOUND_VARIABLES:
        return (*[None] * term.data, term.sort)
    parts = [arg.loose_sorts for arg in term.args]
    if (bound_sort := get_bound_sort(term)) and parts[-1]:
        if parts[-1][0] not in (None, bound_sort):
            raise SortError(
                f"{term.op!r} binds a variable of sort {bound_sort}, but its body uses it as {parts[-1][0]}"
            )
        parts[-1] = parts[-1][1:]
    merged: tuple[str | None, ...] = ()
    for part in parts:
        if part and merged and part != merged:
            pairs = list(zip_longest(merged, part))
            charge_steps(len(pairs) // 2)
            if any(a and b and a != b for a, b in pairs):
                raise SortError(f"the arguments of {term.op!r} use one bound variable at two sorts")
            merged = tuple([a or b for a, b in pairs])
        merged = merged or part
    return merged


def get_bound_sort(term: Term) -> str | None:
    """Return the sort of the variable that `term` binds in its last argument, or None if it is no binder."""
    sort = ALL_BINDERS.get(term.op)
    return term.data if sort == SORT_IN_DATA else sort


def make_node(op: str, *args: Term) -> Term:
    return make_term(op, args)


def make_number(value: int | fmpq) -> Term:
    return make_term("num", (), fmpq(value))


def make_variable(symbol: Symbol, *indices: Term) -> Term:
    return make_term("var", indices, symbol)


def make_bound(index: int, sort: str = INT) -> Term:
    return make_term(_BOUND_OPERATORS[sort], (), index)


def make_quantifier(op: str, sort: str, body: Term) -> Term:
    return make_term(op, (body,), sort)


ZERO, ONE, TWO = make_number(0), make_number(1), make_number(2)
ZERO_VECTOR, INFINITY, TRUE, FALSE = make_node("zero"), make_node("infinity"), make_node("and"), make_node("or")
DIMENSION, ORIGIN = make_node("dimension"), make_node("origin")
CURRENT_OUTCOME = make_variable(Symbol("#current outcome", OUTCOME))  # at which the parser reads random symbols


def make_sum(*terms: Term) -> Term:
    return terms[0] if len(terms) == 1 else make_term("+", terms)


def make_product(*terms: Term) -> Term:
    return terms[0] if len(terms) == 1 else make_term("*", terms)


def make_difference(left: Term, right: Term) -> Term:
    return make_node("+", left, make_node("-", right))


def make_sqnorm(vector: Term) -> Term:
    return make_node("dot", vector, vector)


def get_zero_like(term: Term) -> Term:
    return ZERO_VECTOR if term.sort == VECTOR else ZERO


def make_conjunction(*formulas: Term) -> Term:
    return formulas[0] if len(formulas) == 1 else make_term("and", formulas)


def make_disjunction(*formulas: Term) -> Term:
    return formulas[0] if len(formulas) == 1 else make_term("or", formulas)


def make_implication(premises: Iterable[Term], conclusion: Term) -> Term:
    return make_disjunction(*map(negate_formula, premises), conclusion)


def list_subterms(term: Term, should_descend: Callable[[Term], bool] = lambda _: True) -> list[Term]:
    """Return the distinct subterms of `term` in preorder, descending only where `should_descend` is true."""
    seen: dict[Term, None] = {}
    stack = [term]
    while stack:
        subterm = stack.pop()
        if subterm not in seen and should_descend(subterm):
            charge_steps(1 + len(subterm.args) // 2)
            stack.extend(reversed(subterm.args))
        seen[subterm] = None
    return list(seen)


def list_conjuncts(formula: Term) -> list[Term]:
    """Return the distinct operands of the nested conjunctions in `formula`, from left to right."""
    if formula.op != "and":
        return [formula]
    return [subterm for subterm in list_subterms(formula, lambda subterm: subterm.op == "and") if subterm.op != "and"]


def negate_formula(formula: Term, cache: dict[Term, Term] | None = None) -> Term:
    op, args = formula.op, formula.args
    if op in NEGATED_RELATIONS:
        return make_term(NEGATED_RELATIONS[op], args)
    if op not in _DUAL_OPERATORS:
        return args[0] if op == "not" else make_node("not", formula)
    cache = {} if cache is None else cache
    if formula not in cache:
        negated_args = [negate_formula(arg, cache) if arg.sort == FORMULA else arg for arg in args]
        cache[formula] = make_term(_DUAL_OPERATORS[op], negated_args, formula.data)
    return cache[formula]


def build_range_conditions(index: Term, start: Term, end: Term) -> list[Term]:
    return [make_node(">=", index, start)] + ([] if end is INFINITY else [make_node("<", index, end)])


def map_variables(
    term: Term, is_affected: Callable[[Term, int], bool], map_variable: Callable[[Term, int], Term]
) -> Term:
    """Map `map_variable` over the variables, bottom up. Both callbacks get the number of enclosing binders."""
    cache: dict[tuple[Term, int], Term] = {}

    def visit_subterm(subterm: Term, binder_count: int) -> Term:
        if not is_affected(subterm, binder_count):
            return subterm
        if (subterm, binder_count) not in cache:
            op = subterm.op
            charge_steps(2 + len(subterm.args))
            body_index = len(subterm.args) - 1 if op in ALL_BINDERS else None
            args = [visit_subterm(arg, binder_count + (i == body_index)) for i, arg in enumerate(subterm.args)]
            rebuilt = make_term(op, args, subterm.data)
            is_variable = op == "var" or op in BOUND_VARIABLES
            cache[subterm, binder_count] = map_variable(rebuilt, binder_count) if is_variable else rebuilt
        return cache[subterm, binder_count]

    return visit_subterm(term, 0)


def shift_indices(term: Term, offset: int) -> Term:
    """Return `term` with its loose de Bruijn indices increased by `offset`."""
    return map_variables(
        term,
        lambda subterm, binder_count: offset > 0 and subterm.loose > binder_count,
        lambda subterm, _: subterm if subterm.op == "var" else make_bound(subterm.data + offset, subterm.sort),
    )


def instantiate_body(body: Term, *values: Term) -> Term:
    """Remove binders from around `body`, substituting `values[i]` for the bound variable i."""
    for value, sort in zip(values, body.loose_sorts, strict=False):
        if sort is not None and not is_subsort(value.sort, sort):
            raise SortError(f"a bound variable of sort {sort} cannot take a term of sort {value.sort}")

    def replace_variable(subterm: Term, binder_count: int) -> Term:
        if subterm.op == "var":
            return subterm
        if (index := subterm.data - binder_count) < len(values):
            return shift_indices(values[index], binder_count)
        return make_bound(subterm.data - len(values), subterm.sort)

    return map_variables(body, lambda subterm, binder_count: subterm.loose > binder_count, replace_variable)


def bind_symbols(term: Term, *symbols: Symbol) -> Term:
    """Return the closed `term` as a body, with the bound variable i in place of `symbols[i]`."""
    return map_variables(
        term,
        lambda subterm, _: not subterm.symbols.isdisjoint(symbols),
        lambda subterm, binder_count: (
            make_bound(binder_count + symbols.index(subterm.data), subterm.sort) if subterm.data in symbols else subterm
        ),
    )


def substitute_symbols(term: Term, values: Mapping[Symbol, Term]) -> Term:
    """Substitute `values` simultaneously. A value is a body whose bound variable i is its symbol's argument i."""
    return map_variables(
        term,
        lambda subterm, _: not values.keys().isdisjoint(subterm.symbols),
        lambda subterm, _: instantiate_body(values[subterm.data], *subterm.args) if subterm.data in values else subterm,
    )


def quantify_symbol(op: str, symbol: Symbol, formula: Term) -> Term:
    """Return `formula`, which may have loose variables, with `symbol` bound by the quantifier `op`."""
    return make_quantifier(op, symbol.sort, bind_symbols(shift_indices(formula, 1), symbol))


def create_placeholders(signature: Iterable[str]) -> list[Term]:
    """Return one variable for each sort of `signature`. No claim or certificate can name them."""
    return [make_variable(Symbol(f"#argument {i}", sort)) for i, sort in enumerate(signature)]


def build_definition_equation(symbol: Symbol, body: Term) -> Term:
    """Return the formula that the sequence `symbol` equals `body` at every natural index and all arguments."""
    time_index, *arguments = placeholders = create_placeholders(symbol.signature)
    if not arguments:
        return make_node("all", ZERO, INFINITY, make_node("==", make_variable(symbol, make_bound(0)), body))
    equation = make_node("==", make_variable(symbol, *placeholders), instantiate_body(body, *placeholders))
    for argument in reversed(arguments):
        equation = quantify_symbol("forall", argument.data, equation)
    return make_node("all", ZERO, INFINITY, bind_symbols(equation, time_index.data))


def quantify_current_outcome(formula: Term) -> Term:
    """Return the formula that `formula` holds at every outcome.

    The quantifier moves inside conjunctions and universal quantifiers, so an induction hypothesis covers all outcomes.
    """
    outcome, args = CURRENT_OUTCOME.data, formula.args
    if outcome not in formula.symbols:
        return formula
    if formula.op in ("and", "forall") or (formula.op == "all" and outcome not in args[0].symbols | args[1].symbols):
        return make_term(formula.op, map(quantify_current_outcome, args), formula.data)
    return quantify_symbol("forall", outcome, formula)


_FIRST_OUTCOME, _SECOND_OUTCOME = (make_variable(Symbol(f"#outcome {i}", OUTCOME)) for i in (1, 2))


def build_measurability(time: Term, body: Term) -> Term:
    """Return the formula that `body`, which binds one outcome, is constant on each cell at `time`."""
    labels = [make_node("history", time, outcome) for outcome in (_FIRST_OUTCOME, _SECOND_OUTCOME)]
    values = [instantiate_body(body, outcome) for outcome in (_FIRST_OUTCOME, _SECOND_OUTCOME)]
    formula = make_disjunction(make_node("!=", *labels), make_node("==", *values))
    return quantify_symbol("forall", _FIRST_OUTCOME.data, quantify_symbol("forall", _SECOND_OUTCOME.data, formula))


def match_measurable(formula: Term) -> tuple[Term, Term] | None:
    """Return the time and the body from which `build_measurability` builds `formula`, if it does."""
    if not all((part.op, part.data) == ("forall", OUTCOME) for part in (formula, *formula.args[:1])):
        return None
    clause = instantiate_body(formula.args[0].args[0], _SECOND_OUTCOME, _FIRST_OUTCOME)
    if [part.op for part in clause.args] != ["!=", "=="] or clause.args[0].args[0].op != "history":
        return None
    time = clause.args[0].args[0].args[0]
    body = bind_symbols(shift_indices(clause.args[1].args[0], 1), _FIRST_OUTCOME.data)
    is_separated = (time.symbols | body.symbols).isdisjoint((_FIRST_OUTCOME.data, _SECOND_OUTCOME.data))
    return (time, body) if is_separated and build_measurability(time, body) is formula else None
