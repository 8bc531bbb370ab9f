"""Evaluate a statement's source text directly in a model, with environments in place of substitution.

A formula's value is True, False, or None where sampling cannot decide a quantifier over the reals or the vectors.
"""

import ast
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial, reduce
from itertools import pairwise
from typing import Any, Protocol

from dgproofs.crosscheck.arithmetic import FloatArithmetic
from dgproofs.crosscheck.source import Pattern, Undefined, Unsupported, index_by_name, parse_text

Truth = bool | None
Indices = tuple[int, ...]

_SIGNS = {ast.Eq: (0,), ast.NotEq: (-1, 1), ast.Lt: (-1,), ast.LtE: (-1, 0), ast.Gt: (1,), ast.GtE: (0, 1)}
_DECLARATION_KEYS = ("reals", "naturals", "vectors", "functions", "sets", "maps")


class Model(Protocol):
    dimension: int

    def get_value(self, name: str, indices: Indices, outcome: int, interpreter: "Interpreter") -> Any:
        """Return a declared name's value: a number, a tuple, a callable map, or an object for a function or a set."""

    def list_samples(self, sort: str, interpreter: "Interpreter") -> list[Any]:
        """Return the values at which to test a quantifier over "Reals" or "Vectors"."""

    def list_outcomes(self) -> list[tuple[Fraction, tuple[Any, ...]]]:
        """Return the probability and the path of each outcome."""


@dataclass(frozen=True)
class Environment:
    local: Mapping[str, Callable[["Environment"], Any]] = field(default_factory=dict)  # each is evaluated on use
    overrides: tuple[tuple[str, Any], ...] = ()  # the declared reals that an enclosing `diff` varies
    outcome: int = 0

    def bind_values(self, values: Mapping[str, Any]) -> "Environment":
        return replace(self, local={**self.local, **{name: partial(_get_constant, v) for name, v in values.items()}})


def _get_constant(value: Any, _: Environment) -> Any:
    return value


def _map_coordinates(function: Callable[..., Any], *values: Any) -> Any:
    """Apply `function` to scalars, or to each coordinate, with a scalar standing for every coordinate."""
    size = next((len(value) for value in values if isinstance(value, tuple)), None)
    if size is None:
        return function(*values)
    return tuple(map(function, *[value if isinstance(value, tuple) else [value] * size for value in values]))


def _join_truths(truths: Iterable[Truth], absorbing: bool) -> Truth:
    """Return the Kleene conjunction (`absorbing` False) or disjunction of `truths`, reading no more than needed."""
    result: Truth = not absorbing
    for truth in truths:
        if truth is absorbing:
            return absorbing
        result = None if truth is None else result
    return result


class Interpreter:
    def __init__(self, table: Mapping[str, Any], model: Model, arithmetic: FloatArithmetic, work_limit: int) -> None:
        self.model, self.arithmetic, self._remaining_work = model, arithmetic, work_limit
        self._lets, self._settings = index_by_name(table, "let"), table.get("set", {})
        self._declared = {name for key in _DECLARATION_KEYS for name in index_by_name(table, key)}
        self._definitions: dict[str, list[tuple[Pattern, str]]] = {}
        for text, body in table.get("define", {}).items():
            ((name, (pattern, _)),) = index_by_name({"define": [text]}, "define").items()
            self._definitions.setdefault(name, []).append((pattern, body))
        self._cache: dict[Any, Any] = {}

    def charge_work(self, amount: int) -> None:
        self._remaining_work -= amount
        if self._remaining_work < 0:
            raise Unsupported("evaluating it exceeds the work limit")

    def evaluate_text(self, text: str, values: Mapping[str, Any] | None = None, outcome: int = 0) -> Any:
        return self.evaluate_tree(parse_text(str(text)), Environment(outcome=outcome).bind_values(values or {}))

    def evaluate_formula(self, text: str) -> Truth:
        """Return whether `text` holds at every outcome."""
        outcomes = range(len(self.model.list_outcomes()))
        return _join_truths((self.evaluate_text(text, outcome=outcome) for outcome in outcomes), False)

    def evaluate_tree(self, tree: ast.expr, scope: Environment) -> Any:
        self.charge_work(1 + self.model.dimension // 4)
        match tree:
            case ast.Constant(value=value):
                return value if isinstance(value, int) else self.arithmetic.convert_rational(value)  # type: ignore[arg-type]
            case ast.Name(id=name):
                return self._read_name(name, [], scope)
            case ast.Subscript(value=ast.Name(id=name), slice=indices):
                return self._read_name(name, indices.elts if isinstance(indices, ast.Tuple) else [indices], scope)
            case ast.UnaryOp(op=ast.Not()):
                truth = self.evaluate_tree(tree.operand, scope)
                return None if truth is None else not truth
            case ast.UnaryOp():
                sign = operator.neg if isinstance(tree.op, ast.USub) else operator.pos
                return _map_coordinates(sign, self.evaluate_tree(tree.operand, scope))
            case ast.BinOp():
                left, right = self.evaluate_tree(tree.left, scope), self.evaluate_tree(tree.right, scope)
                return self._apply_binary(tree.op, left, right)
            case ast.BoolOp():
                truths = (self.evaluate_tree(value, scope) for value in tree.values)
                return _join_truths(truths, isinstance(tree.op, ast.Or))
            case ast.Compare():
                sides = pairwise(self.evaluate_tree(side, scope) for side in (tree.left, *tree.comparators))
                return all(self._compare_values(op, *pair) for op, pair in zip(tree.ops, sides, strict=True))
            case ast.IfExp():
                return self.evaluate_tree(tree.body if self._decide_condition(tree.test, scope) else tree.orelse, scope)
            case ast.Lambda():
                names = [argument.arg for argument in tree.args.args]
                return _Closure(self, tree.body, names, scope)
            case ast.Call(func=ast.Name(id=name)) if self.is_builtin(name, scope):
                return self._call_builtin(name, tree.args, scope)
            case ast.Call(func=ast.Name(id=name)) if self.takes_arguments(name, scope):
                return self._read_name(name, tree.args, scope)
            case ast.Call():
                function = self.evaluate_tree(tree.func, scope)
                arguments = [self.evaluate_tree(argument, scope) for argument in tree.args]
                return (
                    function.call_at(scope.outcome, arguments)
                    if isinstance(function, _Closure)
                    else function(*arguments)
                )
        raise Unsupported(f"the construct {type(tree).__name__} has no rule")

    def is_builtin(self, name: str, scope: Environment) -> bool:
        return all(name not in names for names in (scope.local, self._lets, self._declared, self._definitions))

    def takes_arguments(self, name: str, scope: Environment) -> bool:
        return name not in scope.local and name in self._lets and bool(self._lets[name][0].parameters)

    def expand_let(self, tree: ast.expr, scope: Environment) -> tuple[ast.expr, Environment] | None:
        """Return the body and the environment of `tree`, if it is the use of a `let`."""
        match tree:
            case ast.Call(func=ast.Name(id=name), args=arguments) if self.takes_arguments(name, scope):
                return self._bind_let(name, arguments, scope)
            case ast.Name(id=name) if name in self._lets and name not in scope.local:
                return self._bind_let(name, [], scope)
        return None

    def _bind_let(self, name: str, arguments: list[ast.expr], scope: Environment) -> tuple[ast.expr, Environment]:
        pattern, body = self._lets[name]
        names = (*pattern.indices, *pattern.parameters)
        local = {n: partial(self._force_argument, a, scope, {}) for n, a in zip(names, arguments, strict=True)}
        return parse_text(body), replace(scope, local=local)

    def _force_argument(self, tree: ast.expr, origin: Environment, cache: dict[Any, Any], scope: Environment) -> Any:
        """Evaluate an argument where it was written, at the values that `diff` gives to declared reals in `scope`."""
        if scope.overrides not in cache:
            cache[scope.overrides] = self.evaluate_tree(tree, replace(origin, overrides=scope.overrides))
        return cache[scope.overrides]

    def _read_name(self, name: str, arguments: list[ast.expr], scope: Environment) -> Any:
        if name in scope.local:
            return self._read_argument_entry(name, arguments, scope) if arguments else scope.local[name](scope)
        if name in self._lets:
            pattern, body = self._lets[name]
            if pattern.parameters and not arguments:
                return _Closure(self, parse_text(body), list(pattern.parameters), replace(scope, local={}))
            if arguments:
                return self.evaluate_tree(*self._bind_let(name, arguments, scope))
            if (key := (name, scope.overrides, scope.outcome)) not in self._cache:
                self._cache[key] = self.evaluate_tree(parse_text(body), replace(scope, local={}))
            return self._cache[key]
        if name in (overrides := dict(scope.overrides)):
            return overrides[name]
        if name in self._settings:
            return self.evaluate_text(self._settings[name])
        if self.is_builtin(name, scope):
            constants = {"dimension": self.model.dimension, "e": self.arithmetic.apply_function("exp", 1)}
            if name not in constants:
                raise Unsupported(f"the name {name} has no rule")
            return constants[name]
        indices = tuple(self._evaluate_integer(argument, scope) for argument in arguments)
        if min(indices, default=0) < 0:
            raise Undefined
        return self._read_entry(name, indices, scope.outcome)

    def _read_argument_entry(self, parameter: str, indices: list[ast.expr], scope: Environment) -> Any:
        """Evaluate `parameter[indices]`, where the argument for `parameter` is a sequence, a `let` or a lambda."""
        values = [self._evaluate_integer(index, scope) for index in indices]
        match getattr(scope.local[parameter], "args", ()):
            case ast.Name(id=name), origin, _:
                origin = replace(origin, overrides=scope.overrides, outcome=scope.outcome)
                return self._read_name(name, [ast.Constant(value) for value in values], origin)
        return scope.local[parameter](scope).call_at(scope.outcome, values)

    def _read_entry(self, name: str, indices: Indices, outcome: int) -> Any:
        if (name, indices, outcome) not in self._cache:
            if name in self._definitions and (name, (indices[0] - 1,), outcome) not in self._cache:
                for index in range(indices[0]):  # in order, to keep the recursion shallow
                    self.charge_work(1)
                    self._cache.setdefault((name, (index,), outcome), self._compute_entry(name, (index,), outcome))
            self._cache[name, indices, outcome] = self._compute_entry(name, indices, outcome)
        return self._cache[name, indices, outcome]

    def _compute_entry(self, name: str, indices: Indices, outcome: int) -> Any:
        if (name, indices, outcome) in self._cache:
            return self._cache[name, indices, outcome]
        for pattern, body in sorted(self._definitions.get(name, []), key=lambda case: not case[0].indices[0].isdigit()):
            variable, _, offset = pattern.indices[0].replace(" ", "").partition("+")
            index = indices[0] - int(offset or 0)
            if index == int(variable) if variable.isdigit() else index >= 0:
                scope = Environment(outcome=outcome).bind_values({variable: index})
                if pattern.parameters:
                    return _Closure(self, parse_text(body), list(pattern.parameters), scope)
                return self.evaluate_tree(parse_text(body), scope)
        return self.model.get_value(name, indices, outcome, self)

    def _evaluate_integer(self, tree: ast.expr, scope: Environment) -> int:
        return int(self.arithmetic.context.nint(self.arithmetic.convert_to_float(self.evaluate_tree(tree, scope))))

    def _decide_condition(self, tree: ast.expr, scope: Environment) -> bool:
        if (truth := self.evaluate_tree(tree, scope)) is None:
            raise Unsupported("a condition has a quantifier that sampling cannot decide")
        return bool(truth)

    def _apply_binary(self, op: ast.operator, left: Any, right: Any) -> Any:
        arithmetic = self.arithmetic
        if not isinstance(op, ast.Pow):
            functions = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
            return _map_coordinates(functions.get(type(op), arithmetic.divide_numbers), left, right)
        exponent = arithmetic.convert_to_float(right)
        if abs(exponent) > 10**6:
            raise Unsupported("an exponent is too large")
        if exponent == int(exponent):
            power = (arithmetic.convert_rational(left) if isinstance(left, int) else left) ** abs(int(exponent))
            return power if exponent >= 0 else arithmetic.divide_numbers(1, power)
        if arithmetic.compute_sign(left, 0) == 0 and exponent > 0:
            return 0
        return arithmetic.apply_function("exp", right * arithmetic.apply_function("log", left))

    def _compare_values(self, op: ast.cmpop, left: Any, right: Any) -> bool:
        if isinstance(op, ast.In | ast.NotIn):
            return bool(right.contains_point(self.convert_to_vector(left))) == isinstance(op, ast.In)
        if isinstance(left, tuple) or isinstance(right, tuple):
            return self.is_equal_vector(left, right) == isinstance(op, ast.Eq)
        return self.arithmetic.compute_sign(left, right) in _SIGNS[type(op)]

    def is_equal_vector(self, left: Any, right: Any) -> bool:
        pairs = zip(self.convert_to_vector(left), self.convert_to_vector(right), strict=True)
        return all(self.arithmetic.compute_sign(a, b) == 0 for a, b in pairs)

    def convert_to_vector(self, value: Any) -> tuple[Any, ...]:
        return value if isinstance(value, tuple) else (value,) * self.model.dimension

    def compute_dot(self, left: Any, right: Any) -> Any:
        self.charge_work(self.model.dimension // 2)
        return sum(map(operator.mul, self.convert_to_vector(left), self.convert_to_vector(right)))

    def iter_loop_scopes(
        self, loops: list[ast.comprehension], scope: Environment, apply_filters: bool = True
    ) -> Iterator[Environment]:
        """Yield the environment of each iteration of the nested `loops`."""
        if not loops:
            yield scope
            return
        for value in self._list_loop_values(loops[0].iter, scope):
            inner = scope.bind_values({ast.unparse(loops[0].target): value})
            if not apply_filters or all(self._decide_condition(condition, inner) for condition in loops[0].ifs):
                yield from self.iter_loop_scopes(loops[1:], inner, apply_filters)

    def _list_loop_values(self, tree: ast.expr, scope: Environment) -> Iterable[Any]:
        if is_range(tree):
            return range(*[self._evaluate_integer(argument, scope) for argument in tree.args])  # type: ignore[attr-defined]
        if isinstance(tree, ast.Name) and tree.id in ("Reals", "Vectors") and self.is_builtin(tree.id, scope):
            return self.model.list_samples(tree.id, self)
        return self.evaluate_tree(tree, scope).list_members()  # type: ignore[no-any-return]

    def _reduce_comprehension(self, name: str, tree: ast.GeneratorExp | ast.ListComp, scope: Environment) -> Any:
        values = (self.evaluate_tree(tree.elt, inner) for inner in self.iter_loop_scopes(tree.generators, scope))
        if name in ("all", "any"):
            truth = _join_truths(values, name == "any")
            is_sampled = not all(is_range(loop.iter) for loop in tree.generators)
            return None if is_sampled and truth is not (name == "any") else truth
        if name in ("sum", "prod"):
            function, unit = (operator.add, 0) if name == "sum" else (operator.mul, 1)
            return reduce(partial(_map_coordinates, function), values, unit)
        return self._select_extremum(name, list(values))

    def _select_extremum(self, name: str, values: list[Any]) -> Any:
        if not values:
            raise Undefined
        sign = 1 if name == "max" else -1
        return reduce(lambda best, value: value if self.arithmetic.compute_sign(value, best) == sign else best, values)

    def _differentiate_tree(self, body: ast.expr, name: str, scope: Environment) -> Any:
        def evaluate_at(value: Any) -> Any:
            if name in scope.local:
                return self.evaluate_tree(body, scope.bind_values({name: value}))
            return self.evaluate_tree(body, replace(scope, overrides=(*scope.overrides, (name, value))))

        point, differentiate = self._read_name(name, [], scope), self.arithmetic.differentiate_function
        if not isinstance(value := evaluate_at(point), tuple):
            return differentiate(evaluate_at, point)
        return tuple(differentiate(lambda x, i=i: evaluate_at(x)[i], point) for i in range(len(value)))  # type: ignore[misc]

    def _list_cell_values(self, body: ast.expr, time: int, scope: Environment) -> list[tuple[Any, Any]]:
        """Return the probability and the value of `body` at each outcome with the current history up to `time`."""
        if time < 0:
            raise Undefined
        outcomes = self.model.list_outcomes()
        return [
            (self.arithmetic.convert_rational(probability), self.evaluate_tree(body, replace(scope, outcome=i)))
            for i, (probability, path) in enumerate(outcomes)
            if path[:time] == outcomes[scope.outcome][1][:time]
        ]

    def _call_builtin(self, name: str, trees: list[ast.expr], scope: Environment) -> Any:
        arithmetic = self.arithmetic
        match name, trees:
            case _, [ast.GeneratorExp() | ast.ListComp() as comprehension]:
                return self._reduce_comprehension(name, comprehension, scope)
            case "diff", [body, ast.Name(id=variable)]:
                return self._differentiate_tree(body, variable, scope)
            case "E", [body, *time]:
                cell = self._list_cell_values(body, self._evaluate_integer(time[0], scope) if time else 0, scope)
                addends = [_map_coordinates(operator.mul, weight, value) for weight, value in cell]
                total = reduce(partial(_map_coordinates, operator.add), addends)
                return _map_coordinates(arithmetic.divide_numbers, total, sum(weight for weight, _ in cell))
            case "measurable", [body, limit]:
                horizon, outcomes = self._evaluate_integer(limit, scope), range(len(self.model.list_outcomes()))
                cells = [self._list_cell_values(body, horizon, replace(scope, outcome=i)) for i in outcomes]
                return all(self._compare_values(ast.Eq(), cell[0][1], value) for cell in cells for _, value in cell)
        match name, [self.evaluate_tree(tree, scope) for tree in trees]:
            case "sqrt" | "log" | "exp" | "ln", [x]:
                return arithmetic.apply_function("log" if name == "ln" else name, x)
            case "abs" | "sign", [x]:
                return arithmetic.compute_sign(x, 0) * (x if name == "abs" else 1)
            case "max" | "min", values:
                return self._select_extremum(name, values)
            case "dot", [u, v]:
                return self.compute_dot(u, v)
            case "sqnorm", [v]:
                return self.compute_dot(v, v)
            case "norm", [v]:
                return arithmetic.apply_function("sqrt", self.compute_dot(v, v))
            case "basis", [index]:
                if not 0 <= index < self.model.dimension:
                    raise Undefined
                return tuple(int(i == index) for i in range(self.model.dimension))
            case "grad", [function, x]:
                return function.compute_gradient(self.convert_to_vector(x))
            case "proj", [convex_set, x]:
                return convex_set.project_point(self.convert_to_vector(x))
            case "prox", [function, step, x]:
                return function.compute_prox(step, self.convert_to_vector(x))
            case "subdiff", [function, x]:
                return function.get_subdifferential(self.convert_to_vector(x))
        raise Unsupported(f"the function {name} has no rule")


def is_range(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Call) and ast.unparse(tree.func) == "range"


@dataclass(frozen=True)
class _Closure:
    """A `lambda`, a `let` that is passed as a function, or one entry of a defined sequence of maps."""

    interpreter: Interpreter
    body: ast.expr
    parameters: list[str]
    scope: Environment
    cache: dict[Any, Any] = field(default_factory=dict)

    def call_at(self, outcome: int, arguments: list[Any]) -> Any:
        if (key := (outcome, *arguments)) not in self.cache:
            scope = replace(self.scope, outcome=outcome).bind_values(dict(zip(self.parameters, arguments, strict=True)))
            self.cache[key] = self.interpreter.evaluate_tree(self.body, scope)
        return self.cache[key]
