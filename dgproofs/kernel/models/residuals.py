"""Partial evaluation: reduce a formula that quantifies over reals or vectors to a closed formula of real arithmetic.

A bound vector becomes one bound real for each coordinate. What depends on no such variable is evaluated exactly.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import count
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import Rejected, require_true
from dgproofs.kernel.models.evaluator import Environment, Model, convert_argument
from dgproofs.kernel.models.exact_reals import Irrational
from dgproofs.kernel.models.interpretations import QuadraticFunction, subtract_vectors
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.terms import Symbol, Term, make_node

Coordinates = tuple[Term, ...]

_FINITE_OPERATORS = {
    "sum": "+", "prod": "*", "maxof": "max", "minof": "min", "all": "and", "any": "or", "forall": "and", "exists": "or",
}  # fmt: skip
_SCALAR_OPERATORS = frozenset({"max", "min", "**", "sqrt", "log", "exp", *t.NEGATED_RELATIONS})
_COORDINATEWISE_OPERATORS = frozenset({"+", "-", "*", "/", "if"})


def list_quantified_sorts(term: Term) -> set[str]:
    """Return the sorts of the quantifiers in `term` that have infinitely many values."""
    return {part.data for part in t.list_subterms(term) if part.op in t.QUANTIFIERS} - {t.OUTCOME}


def convert_to_term(value: Any) -> Any:
    """Return a number or a truth value as a term, and a vector as a tuple of terms."""
    if isinstance(value, tuple):
        return tuple(map(convert_to_term, value))
    if isinstance(value, bool):
        return t.TRUE if value else t.FALSE
    if not isinstance(value, Irrational):
        return value if isinstance(value, Term) else t.make_number(value)
    addends = []
    for monomial, coefficient in sorted(value.poly.items()):
        atoms = [(op, convert_to_term(argument)) for op, argument in (value.field.atoms[i] for i in monomial)]
        factors = [make_node("/", t.ONE, x) if op == "inverse" else make_node(op, x) for op, x in atoms]
        addends.append(t.make_product(t.make_number(coefficient), *factors))
    return t.make_sum(*addends)


class PartialEvaluator:
    """Evaluates in `model`, in environments where a real may be a term and a vector a tuple of terms."""

    def __init__(self, model: Model) -> None:
        self._model, self._variable_numbers = model, count()
        self._cache: dict[tuple[Term, Environment], Any] = {}
        self._is_quantified: dict[Term, bool] = {}

    def expand_term(self, term: Term, environment: Environment = ()) -> Any:
        """Return the value of `term` as a term without symbols of the statement; for a vector, as a tuple of those."""
        key = (term, environment[: term.loose])
        charge_steps(4)
        if key not in self._cache:
            is_ground = self._is_ground(*key)
            self._cache[key] = convert_to_term(self._model.evaluate_term(*key)) if is_ground else self._expand(*key)
        return self._cache[key]

    def _is_ground(self, term: Term, environment: Environment) -> bool:
        used_values = [value for value, sort in zip(environment, term.loose_sorts, strict=False) if sort is not None]
        entries = [entry for value in used_values for entry in (value[:1] if isinstance(value, tuple) else [value])]
        return not self._has_quantifier(term) and not any(isinstance(entry, Term) for entry in entries)

    def _has_quantifier(self, term: Term) -> bool:
        if term not in self._is_quantified:
            is_infinite = term.op in t.QUANTIFIERS and term.data != t.OUTCOME
            self._is_quantified[term] = is_infinite or any(map(self._has_quantifier, term.args))
        return self._is_quantified[term]

    def _evaluate_ground_term(self, term: Term, environment: Environment) -> Any:
        require_true(
            self._is_ground(term, environment),
            "an index, a range, a step, a function or a set of the witness depends on a quantified variable",
        )
        return self._model.evaluate_term(term, environment)

    def _expand(self, term: Term, environment: Environment) -> Any:
        op, args, model = term.op, term.args, self._model
        if op in t.BOUND_VARIABLES:
            return environment[term.data]
        if op in t.QUANTIFIERS and term.data != t.OUTCOME:
            symbols = self._make_symbols(model.dimension if term.data == t.VECTOR else 1, term.data)
            variables = tuple(map(t.make_variable, symbols))
            value = variables if term.data == t.VECTOR else variables[0]
            return _quantify_symbols(op, symbols, self.expand_term(args[0], (value, *environment)))
        if op in _FINITE_OPERATORS:
            for endpoint in args[:-1]:
                self._evaluate_ground_term(endpoint, environment)
            members = (self.expand_term(args[-1], (i, *environment)) for i in model.evaluate_range(term, environment))
            return self._join_members(_FINITE_OPERATORS[op], term, members)
        if op in ("and", "or"):
            return _join_formulas(op, (self.expand_term(arg, environment) for arg in args))
        if op == "not":
            return t.negate_formula(self.expand_term(args[0], environment))
        if op == "if" and (condition := self.expand_term(args[0], environment)) in (t.TRUE, t.FALSE):
            return self.expand_term(args[1 if condition is t.TRUE else 2], environment)
        if op == "expectation":
            time, outcome = (int(self._evaluate_ground_term(arg, environment)) for arg in args[:2])
            addends = (
                _apply_coordinatewise("*", [t.make_number(p), self.expand_term(args[2], (other, *environment))])
                for other, p in model.space.compute_conditional_probabilities(time, outcome).items()
            )
            return self._join_members("+", term, addends)
        if op == "var":
            return self._expand_application(term, environment)
        operands = [
            self._evaluate_ground_term(arg, environment)
            if arg.sort in (t.FUNCTION, t.SET) or (op, i) == ("prox", 1)
            else self.expand_term(arg, environment)
            for i, arg in enumerate(args)
        ]
        return self._apply_operator(op, operands)

    def _expand_application(self, term: Term, environment: Environment) -> Any:
        symbol = term.data
        arguments = tuple(
            convert_argument(sort, self._evaluate_ground_term(arg, environment))
            if i < symbol.arity or self._is_ground(arg, environment)
            else self.expand_term(arg, environment)
            for i, (sort, arg) in enumerate(zip(symbol.signature, term.args, strict=True))
        )
        require_true(
            min(arguments[: symbol.arity], default=0) >= 0, f"the witness reads {symbol.name} at a negative index"
        )
        return self.expand_term(self._model.get_body(symbol, arguments), arguments)

    def _join_members(self, op: str, binder: Term, members: Iterable[Any]) -> Any:
        if op in ("and", "or"):
            return _join_formulas(op, members)
        operands = list(members)
        require_true(len(operands) > 0 or op in ("+", "*"), f"the witness evaluates {op} over an empty range")
        identity = t.ONE if op == "*" else t.get_zero_like(binder)
        return _apply_coordinatewise(op, operands) if operands else self.expand_term(identity)

    def _apply_operator(self, op: str, operands: list[Any]) -> Any:
        match op, operands:
            case "dot", [u, v]:
                return _build_inner_product(u, v)
            case "==", [tuple() as u, v]:
                return _join_formulas("and", (make_node("==", a, b) for a, b in zip(u, v, strict=True)))
            case "!=", [tuple(), _]:
                return t.negate_formula(self._apply_operator("==", operands))
            case _ if op in _SCALAR_OPERATORS or op in _COORDINATEWISE_OPERATORS:
                return _apply_coordinatewise(op, operands)
            case "grad", [QuadraticFunction() as f, x]:
                return _apply_affine_map(f.hessian, f.linear, x)
            case "value", [QuadraticFunction() as f, x]:
                halved_hessian = [tuple(entry * fmpq(1, 2) for entry in row) for row in f.hessian]
                slope = _apply_affine_map(halved_hessian, f.linear, x)
                return t.make_sum(_build_inner_product(slope, x), convert_to_term(f.constant))
            case "subgradient", [gradient, QuadraticFunction() as f, x] if f.has_hessian_within(fmpq(0), None):
                return self._apply_operator("==", [gradient, self._apply_operator("grad", [f, x])])
            case "prox", [QuadraticFunction() as f, step, x] if f.field.compute_sign(step) > 0:
                offset = f.compute_proximal_point(step, (fmpq(0),) * len(x))
                units = [tuple(fmpq(i == j) for j in range(len(x))) for i in range(len(x))]
                # The matrix of this affine map is symmetric, so its columns are its rows.
                columns = [subtract_vectors(f.compute_proximal_point(step, unit), offset) for unit in units]
                return _apply_affine_map(columns, offset, x)
            case "proj", [hull, (x,)]:
                low, high = self._find_endpoints(hull.points)
                return (make_node("min", make_node("max", x, low), high),)
            case "in", [(x,), hull]:
                low, high = self._find_endpoints(hull.points)
                return t.make_conjunction(make_node(">=", x, low), make_node("<=", x, high))
            case "in", [x, hull]:
                return self._build_hull_membership(x, convert_to_term(hull.points))
        raise Rejected(
            f"the witness cannot evaluate {op!r} at a quantified variable; there a function must be a quadratic,"
            " and a projection needs dimension 1"
        )

    def _find_endpoints(self, points: Iterable[tuple[Any, ...]]) -> Any:
        low, *others = (x for (x,) in points)
        high, compute_sign = low, self._model.field.compute_sign
        for x in others:
            low, high = x if compute_sign(x - low) < 0 else low, x if compute_sign(x - high) > 0 else high
        return convert_to_term((low, high))

    def _build_hull_membership(self, x: Coordinates, points: tuple[Coordinates, ...]) -> Term:
        """Return the formula that `x` is a convex combination of `points`."""
        symbols = self._make_symbols(len(points), t.REAL)
        weights = tuple(map(t.make_variable, symbols))
        combination = tuple(_build_inner_product(weights, column) for column in zip(*points, strict=True))
        conditions = [make_node(">=", weight, t.ZERO) for weight in weights]
        conditions += [make_node("==", t.make_sum(*weights), t.ONE), self._apply_operator("==", [x, combination])]
        return _quantify_symbols("exists", symbols, _join_formulas("and", conditions))

    def _make_symbols(self, symbol_count: int, sort: str) -> list[Symbol]:
        sort = t.REAL if sort == t.VECTOR else sort
        return [Symbol(f"#residual{next(self._variable_numbers)}", sort) for _ in range(symbol_count)]


def _quantify_symbols(op: str, symbols: list[Symbol], formula: Term) -> Term:
    """Bind those of `symbols` that occur in `formula`. No sort is empty, so the others need no quantifier."""
    used_symbols = [symbol for symbol in symbols[::-1] if symbol in formula.symbols]
    return reduce(lambda body, symbol: t.quantify_symbol(op, symbol, body), used_symbols, formula)


def _join_formulas(op: str, formulas: Iterable[Term]) -> Term:
    """Combine `formulas` by `op`, "and" or "or", and stop at the first constant that decides it."""
    identity, absorbing_element = (t.TRUE, t.FALSE) if op == "and" else (t.FALSE, t.TRUE)
    members: dict[Term, None] = {}
    for formula in formulas:
        if formula is absorbing_element:
            return formula
        members.update({} if formula is identity else {formula: None})
    return next(iter(members)) if len(members) == 1 else t.make_term(op, members)


def _apply_coordinatewise(op: str, operands: list[Any]) -> Any:
    """Apply `op` in each coordinate of the vectors among `operands`, with the other operands the same in each."""
    vector = next((operand for operand in operands if isinstance(operand, tuple)), None)
    if vector is None:
        return operands[0] if len(operands) == 1 and op in _FINITE_OPERATORS.values() else make_node(op, *operands)
    return tuple(
        _apply_coordinatewise(op, [operand[i] if isinstance(operand, tuple) else operand for operand in operands])
        for i in range(len(vector))
    )


def _build_inner_product(u: Coordinates, v: Coordinates) -> Term:
    products = [t.make_product(a, b) for a, b in zip(u, v, strict=True)]
    return t.make_sum(*products) if products else t.ZERO


def _apply_affine_map(rows: Iterable[tuple[Any, ...]], offset: tuple[Any, ...], x: Coordinates) -> Coordinates:
    return tuple(
        t.make_sum(_build_inner_product(convert_to_term(row), x), convert_to_term(entry))
        for row, entry in zip(rows, offset, strict=True)
    )
