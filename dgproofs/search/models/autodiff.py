"""Evaluate an expression graph: in floats with forward-mode differentiation, and in exact arithmetic."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dgproofs.kernel.errors import BadInput, Rejected, require_true
from dgproofs.kernel.models.exact_reals import Field, Irrational, Number, charge_number
from dgproofs.search.models.expression_graph import ARITHMETIC, RELATIONS, Node, collect_descendants

_EPSILON = 2.0**-52
_ZERO_TOLERANCE = 1e-13  # a float this small counts as zero
_MIN_STRICT_VIOLATION = 1e-7  # the least violation of a strict relation that fails

NodeValues = dict[Node, float]
FloatArray = NDArray[np.float64]

# A condition's float is its violation: zero if it holds. Roots and logarithms are extended to the whole
# line so that a solver can re-enter their domains; the definedness constraints exclude solutions outside.
_FLOAT_OPERATIONS: dict[str, Callable[..., float]] = {
    **ARITHMETIC,
    "/": lambda a, b: a / b if b else math.nan,
    "sqrt": lambda a: math.sqrt(max(a, 0.0)),
    "log": lambda a: math.log(max(a, 1e-300)),
    "exp": lambda a: math.exp(min(a, 700.0)),
    "if": lambda test, yes, no: no if test else yes,
    ">=": lambda a: 0.0 if a >= -_ZERO_TOLERANCE else _compute_magnitude(a),
    ">": lambda a: 0.0 if a > _ZERO_TOLERANCE else _compute_magnitude(a) + _MIN_STRICT_VIOLATION,
    "==": lambda a: 0.0 if abs(a) <= _ZERO_TOLERANCE else _compute_magnitude(a),
    "!=": lambda a: 0.0 if abs(a) > _ZERO_TOLERANCE else _MIN_STRICT_VIOLATION,
    "and": lambda *parts: sum(parts),
    "or": lambda *parts: min(parts, default=math.inf),
}


def _compute_magnitude(value: float) -> float:
    return math.inf if math.isnan(value) else abs(value)


def _convert_to_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def get_active_argument(node: Node, values: NodeValues) -> Node:
    """Return the argument whose value `node`, a conditional, a maximum or a minimum, takes."""
    if node.op == "if":
        return node.args[2 if values[node.args[0]] else 1]
    return node.args[values[node] != values[node.args[0]]]


class Tape:
    """The topologically ordered operations that compute a set of nodes from the unknowns."""

    def __init__(self, roots: Iterable[Node]) -> None:
        nodes = collect_descendants(roots)
        self.node_count = len(nodes)
        self._unknowns = [node for node in nodes if node.op == "unknown"]
        self.constants: NodeValues = {}
        self._steps = [(node, _FLOAT_OPERATIONS[node.op], node.args) for node in nodes if node.support and node.args]
        for node in nodes:
            if node.op == "number":
                self.constants[node] = _convert_to_float(node.data)
            elif not node.support:
                self.constants[node] = _FLOAT_OPERATIONS[node.op](*[self.constants[arg] for arg in node.args])

    def evaluate_nodes(self, point: Sequence[float]) -> NodeValues:
        values = self.constants.copy()
        for node in self._unknowns:
            values[node] = point[node.data]
        for node, operation, args in self._steps:
            if len(args) == 2:
                values[node] = operation(values[args[0]], values[args[1]])
            else:
                values[node] = operation(*[values[arg] for arg in args])
        return values

    def bound_rounding_errors(self, values: NodeValues) -> NodeValues:
        """Return a first-order bound on the floating-point error of each of `values`."""
        errors = {node: _EPSILON * abs(value) for node, value in values.items()}
        for node, _, _ in self._steps:
            for arg, derivative in _compute_partials(node, values):
                errors[node] += abs(derivative) * errors[arg]
        return errors

    def compute_jacobian(self, roots: Sequence[Node], values: NodeValues, free_indices: Sequence[int]) -> FloatArray:
        """Return the Jacobian, with a row for each of `roots` and a column for each of `free_indices`."""
        unit_rows = dict(zip(free_indices, np.eye(len(free_indices)), strict=True))
        rows = {node: unit_rows[node.data] for node in self._unknowns if node.data in unit_rows}
        for node, _, _ in self._steps:
            row = None
            for arg, derivative in _compute_partials(node, values):
                if arg in rows:
                    part = rows[arg] if derivative == 1.0 else derivative * rows[arg]
                    row = part if row is None else row + part
            if row is not None:
                rows[node] = row
        zero_row = np.zeros(len(free_indices))
        return np.array([rows.get(root, zero_row) for root in roots]).reshape(len(roots), len(free_indices))


def _compute_partials(node: Node, values: NodeValues) -> Iterable[tuple[Node, float]]:
    op, a, b = node.op, node.args[0], node.args[-1]
    if op == "*":
        return (a, values[b]), (b, values[a])
    if op in ("+", "-"):
        return (a, 1.0), (b, 1.0 if op == "+" else -1.0)
    if op == "/":
        return ((a, 1 / values[b]), (b, -values[node] / values[b])) if values[b] else ()
    if op in ("if", "max", "min"):
        return ((get_active_argument(node, values), 1.0),)
    if op == "exp":
        return ((a, values[node]),)
    if op in ("sqrt", "log") and values[a] > 0:
        return ((a, 0.5 / values[node] if op == "sqrt" else 1 / values[a]),)
    return ()


class ExactEvaluator:
    """A caching evaluator over the kernel's exact reals. `unknowns` may grow while it is in use."""

    def __init__(self, unknowns: Mapping[int, Number]) -> None:
        self.field, self.unknowns = Field(), dict(unknowns)
        self._values: dict[Node, Any] = {}

    def evaluate_node(self, root: Node, max_products: float = math.inf) -> Number:
        """Return the value of `root`.

        Raises Rejected if it is undefined or one operation exceeds `max_products` products of irrational terms, and
        BadInput if a number exceeds the kernel's size limit.
        """
        cache, stack = self._values, [root]
        while stack:
            node = stack[-1]
            missing = (
                None
                if node in cache
                else next((arg for arg in self._iter_required_arguments(node) if arg not in cache), None)
            )
            if missing is not None:
                stack.append(missing)
            elif stack.pop() not in cache:
                args = [cache[arg] for arg in self._iter_required_arguments(node)]
                term_counts = [len(arg.poly) if isinstance(arg, Irrational) else 1 for arg in args]
                product_count = math.prod(term_counts) * (term_counts[1] if node.op == "/" else 1)
                require_true(
                    node.op not in ("*", "/") or product_count <= max_products, "exact evaluation exceeds max_products"
                )
                cache[node] = charge_number(self._apply_operator(node.op, node.data, args))
        return cache[root]

    def try_assignment(self, index: int, value: Number, constraints: list[Node], max_products: float) -> bool:
        """Assign `value` to unknown `index` if all `constraints` then hold; otherwise roll the assignment back."""
        cache_size = len(self._values)
        self.unknowns[index] = value
        with suppress(Rejected, BadInput):
            if all(self.evaluate_node(constraint, max_products) for constraint in constraints):
                return True
        del self.unknowns[index]
        added = [self._values.popitem() for _ in range(len(self._values) - cache_size)]
        self._values.update((node, result) for node, result in added if not node.support >> index & 1)
        return False

    def _iter_required_arguments(self, node: Node) -> Iterable[Node]:
        """Yield the arguments of `node` with short-circuiting; each must be evaluated before the next is requested."""
        if node.op == "if":
            yield node.args[0]
            yield node.args[1 if self._values[node.args[0]] else 2]
            return
        for arg in node.args:
            yield arg
            if node.op in ("and", "or") and self._values[arg] is (node.op == "or"):
                return

    def _apply_operator(self, op: str, data: Any, args: list[Any]) -> Any:
        match op:
            case "number":
                return data
            case "unknown":
                return self.unknowns[data]
            case "if":
                return args[1]
            case "and" | "or":
                return all(args) if op == "and" else any(args)
            case "/":
                return args[0] * self.field.compute_inverse(args[1])
            case "max" | "min":
                return args[(self.field.compute_sign(args[0] - args[1]) < 0) == (op == "max")]
            case "sqrt" | "log" | "exp":
                return self.field.apply_function(op, args[0])
        return RELATIONS[op](self.field.compute_sign(args[0]), 0) if op in RELATIONS else ARITHMETIC[op](*args)
