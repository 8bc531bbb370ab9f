"""Translate kernel terms to expressions. Every argument is explicit, so the target has nothing to infer."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import repeat

from dgproofs.exporters.elaboration.coercions import cast_to_real, is_cast, is_integer_argument, is_inverse
from dgproofs.exporters.elaboration.scopes import Scope, ScopeStack
from dgproofs.exporters.elaboration.sorts import (
    find_structure,
    get_equality_type,
    get_fold_arguments,
    get_operation,
    get_type,
)
from dgproofs.exporters.errors import UnsupportedExport, get_entry
from dgproofs.exporters.ir import (
    COORDINATES,
    PROBABILITY,
    PROXIMAL,
    SPACE,
    Binder,
    Expression,
    RecordName,
    Variable,
    apply,
    get_size,
    make_forall,
    make_lambda,
)
from dgproofs.exporters.library import Constant
from dgproofs.kernel import terms as t
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.terms import Term

MAX_TERM_SIZE = 400_000  # leaves; only a term under a binder can grow this large, since it cannot be shared
_MAX_INLINE_SIZE = 6  # leaves; a larger closed term is bound to a variable

BoundVariables = tuple[Variable, ...]  # innermost first


def create_index_variables(count: int, depth: int = 0) -> BoundVariables:
    """Return the variables of `count` binders that lie under `depth` others."""
    return tuple(Variable("i", depth + offset) for offset in range(count))


def bind_indices(indices: Sequence[Variable], sorts: Iterable[str] = repeat(t.INT)) -> list[Binder]:
    return list(map(Binder, indices, map(get_type, sorts)))


def drop_first_member(formula: Term) -> Term:
    """Return the conjunction or disjunction `formula` without its first member."""
    return formula.args[1] if len(formula.args) == 2 else t.make_term(formula.op, formula.args[1:])


class TermTranslator:
    """Translates terms in `scopes`, and binds each large closed subterm to a variable."""

    def __init__(self, scopes: ScopeStack) -> None:
        self.scopes = scopes
        self.structures: set[Variable | None] = set()  # those that a translated term refers to
        self._cache: dict[tuple[Term, BoundVariables] | Term, tuple[Expression, Scope]] = {}

    def translate_term(self, term: Term, bound: BoundVariables = ()) -> Expression:
        """Translate `term`, whose loose de Bruijn index i is the variable `bound[i]`."""
        key = (term, bound) if term.loose else term
        cached = self._cache.get(key)
        if cached is not None and cached[1].is_open:
            return cached[0]
        expression = get_entry(_RULES, term.op, "translation")(self, term, bound if term.loose else ())
        self.structures.add(find_structure(term))
        scope, size = self.scopes.find_scope(term), get_size(expression)
        if size > MAX_TERM_SIZE:
            raise UnsupportedExport(f"a term expands to {size:,} nodes; the limit is {MAX_TERM_SIZE:,}")
        if size > _MAX_INLINE_SIZE and not term.loose:
            if expression not in scope.memo:
                scope.memo[expression] = self.scopes.add_binding(expression, scope=scope, hint="e")
            expression = scope.memo[expression]
        self._cache[key] = expression, scope
        return expression

    def translate_terms(self, *terms: Term) -> list[Expression]:
        return [self.translate_term(term) for term in terms]

    def translate_as_real(self, term: Term, bound: BoundVariables = ()) -> Expression:
        """Translate `term`, and cast it if it is an integer."""
        expression = self.translate_term(term, bound)
        return apply(Constant.CAST, expression) if term.sort == t.INT else expression

    def translate_body(self, body: Term, sorts: Sequence[str] = (t.INT,), bound: BoundVariables = ()) -> Expression:
        """Translate `body` to a function of arguments of `sorts`, whose argument i is the de Bruijn index i."""
        indices = create_index_variables(len(sorts), len(bound))
        return make_lambda(bind_indices(indices, sorts), self.translate_term(body, (*indices, *bound)))

    def translate_limits(self, binder: Term, bound: BoundVariables = ()) -> list[Expression]:
        """Translate the start of the range of `binder`, and its end if that is finite."""
        return [self.translate_term(limit, bound) for limit in binder.args[:2] if limit is not t.INFINITY]

    def translate_arguments(self, term: Term, bound: BoundVariables) -> list[Expression]:
        """Translate the arguments of `term`, casting each integer that stands for a real."""
        return [
            self.translate_term(arg, bound)
            if arg.sort != t.INT or (term.sort == t.INT and term.op != "var") or is_integer_argument(term, index)
            else self.translate_as_real(arg, bound)
            for index, arg in enumerate(term.args)
        ]


def _fold_left(operation: Expression, operands: Sequence[Expression]) -> Expression:
    return reduce(partial(apply, operation), operands)


def _translate_call(
    head: Sequence[Expression], translator: TermTranslator, term: Term, bound: BoundVariables
) -> Expression:
    return apply(*head, *translator.translate_arguments(term, bound))


def _translate_number(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    numerator: int = term.data.p
    if term.sort == t.INT:
        return numerator
    return apply(Constant.DIVIDE, apply(Constant.CAST, numerator), apply(Constant.CAST, term.data.q))


def _translate_symbol(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    return _translate_call([translator.scopes.symbol_values[term.data]], translator, term, bound)


def _translate_overloaded(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    return _translate_call([get_operation(term.sort, term.op)], translator, term, bound)


def _translate_variadic(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    return _fold_left(get_operation(term.sort, term.op), translator.translate_arguments(term, bound))


def _translate_product(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    if term.sort != t.VECTOR:
        return _translate_variadic(translator, term, bound)
    factors = translator.translate_arguments(term, bound)
    vector = factors.pop([arg.sort for arg in term.args].index(t.VECTOR))
    return apply(Constant.VSCALE, SPACE, _fold_left(Constant.MULTIPLY, factors), vector) if factors else vector


def _translate_quotient(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    if is_cast(term):
        return translator.translate_as_real(term.args[0], bound)
    numerator, denominator = translator.translate_arguments(term, bound)
    if term.sort == t.VECTOR:
        return apply(Constant.VSCALE, SPACE, apply(Constant.INVERSE, denominator), numerator)
    return apply(Constant.INVERSE, denominator) if is_inverse(term) else apply(Constant.DIVIDE, numerator, denominator)


def _translate_conditional(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    return _translate_call([Constant.ITE, get_type(term.sort)], translator, term, bound)


def _translate_membership(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    return apply(Constant.MEMBER, SPACE, *reversed(translator.translate_arguments(term, bound)))


def _translate_equation(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    equation = _translate_call([Constant.EQUAL, get_equality_type(term.args[0])], translator, term, bound)
    return equation if term.op == "==" else apply(Constant.NOT, equation)


def _translate_connective(
    connective: Constant, unit: Constant, translator: TermTranslator, term: Term, bound: BoundVariables
) -> Expression:
    if not term.args:
        return unit
    first = translator.translate_term(term.args[0], bound)
    if len(term.args) == 1:
        return first
    return apply(connective, first, translator.translate_term(drop_first_member(term), bound))


def _translate_big_operator(
    head: Constant, translator: TermTranslator, term: Term, bound: BoundVariables
) -> Expression:
    limits = translator.translate_limits(term, bound)
    return apply(head, *get_fold_arguments(term), *limits, translator.translate_body(term.args[2], bound=bound))


def _translate_quantifier(
    bounded: Constant, unbounded: Constant, translator: TermTranslator, term: Term, bound: BoundVariables
) -> Expression:
    limits = translator.translate_limits(term, bound)
    head = bounded if len(limits) == 2 else unbounded
    return apply(head, *limits, translator.translate_body(term.args[2], bound=bound))


def _translate_universal(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    variables = create_index_variables(1, len(bound))
    body = translator.translate_term(term.args[0], (*variables, *bound))
    return make_forall(bind_indices(variables, [term.data]), body)


def _translate_existential(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    return apply(Constant.EXISTS, get_type(term.data), translator.translate_body(term.args[0], [term.data], bound))


def _translate_expectation(translator: TermTranslator, term: Term, bound: BoundVariables) -> Expression:
    head = apply(Constant.VEXPECTATION, SPACE) if term.sort == t.VECTOR else Constant.EXPECTATION
    time, outcome = (translator.translate_term(arg, bound) for arg in term.args[:2])
    body = translator.translate_body(cast_to_real(term.args[2]), [t.OUTCOME], bound)
    return apply(head, PROBABILITY, time, outcome, body)


# Operators that apply a fixed function to their arguments, in order.
_CALL_HEADS: dict[str, tuple[Expression, ...]] = {
    "sqrt": (Constant.SQRT,),
    "log": (Constant.LOG,),
    "exp": (Constant.EXP,),
    "not": (Constant.NOT,),
    "<": (Constant.LT,),
    "<=": (Constant.LE,),
    ">": (Constant.GT,),
    ">=": (Constant.GE,),
    "dot": (Constant.DOT, SPACE),
    "value": (Constant.VALUE, SPACE),
    "grad": (Constant.GRAD, SPACE),
    "proj": (Constant.PROJ, SPACE),
    "subgradient": (Constant.SUBGRADIENT, SPACE),
    "prox": (Constant.PROX_OF, SPACE, PROXIMAL),
    "dimension": (Constant.DIMENSION, SPACE, COORDINATES),
    "basis": (Constant.BASIS_VECTOR, SPACE, COORDINATES),
    "origin": (Constant.FIRST_OUTCOME, PROBABILITY),
    "history": (Constant.HISTORY, PROBABILITY),
    **{name: (RecordName("class", name), SPACE) for name in CLASSES},
}
_RULES: dict[str, Callable[[TermTranslator, Term, BoundVariables], Expression]] = {
    **{op: partial(_translate_call, head) for op, head in _CALL_HEADS.items()},
    "num": _translate_number,
    "var": _translate_symbol,
    **dict.fromkeys(t.BOUND_VARIABLES, lambda translator, term, bound: bound[int(term.data)]),
    "diff": lambda translator, term, bound: translator.translate_term(term.args[0], bound),
    "zero": _translate_overloaded,
    "-": _translate_overloaded,
    "**": _translate_overloaded,
    "+": _translate_variadic,
    "max": _translate_variadic,
    "min": _translate_variadic,
    "*": _translate_product,
    "/": _translate_quotient,
    "if": _translate_conditional,
    "in": _translate_membership,
    "==": _translate_equation,
    "!=": _translate_equation,
    "and": partial(_translate_connective, Constant.AND, Constant.TRUE),
    "or": partial(_translate_connective, Constant.OR, Constant.FALSE),
    "sum": partial(_translate_big_operator, Constant.BIG),
    "prod": partial(_translate_big_operator, Constant.BIG),
    "forall": _translate_universal,
    "exists": _translate_existential,
    "expectation": _translate_expectation,
    "maxof": partial(_translate_big_operator, Constant.EXTREMUM),
    "minof": partial(_translate_big_operator, Constant.EXTREMUM),
    "all": partial(_translate_quantifier, Constant.ALL_IN, Constant.ALL_FROM),
    "any": partial(_translate_quantifier, Constant.ANY_IN, Constant.ANY_FROM),
}


def apply_operator(op: str, *arguments: Expression) -> Expression:
    """Apply the function or predicate `op` to translated `arguments`."""
    return apply(*get_entry(_CALL_HEADS, op, "function"), *arguments)
