"""A hash-consed graph of scalar expressions and conditions in indexed unknowns, with constant folding."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from flint import fmpq

from dgproofs.kernel.resource_limits import MAX_BITS

MAX_NODES = 400_000
ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "max": max, "min": min,
}  # fmt: skip
RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge, ">": operator.gt, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


class UnsupportedConfiguration(Exception):
    """The model configuration has no witness, or exceeds a size limit. The message gives the reason."""


class Node:
    """An operation. A relation compares its one argument with zero. Equal nodes are identical objects."""

    __slots__ = ("args", "data", "graph", "index", "op", "support")

    def __init__(self, graph: "ExpressionGraph", op: str, args: tuple["Node", ...], data: Any) -> None:
        self.graph, self.op, self.args, self.data, self.index = graph, op, args, data, graph.node_count
        self.support: int = 1 << data if op == "unknown" else 0  # bit mask of the unknowns that it uses
        for arg in args:
            self.support |= arg.support
        graph.node_count += 1

    def __add__(self, other: Any) -> "Node":
        return self.graph.apply_operator("+", self, other)

    def __sub__(self, other: Any) -> "Node":
        return self.graph.apply_operator("-", self, other)

    def __mul__(self, other: Any) -> "Node":
        return self.graph.apply_operator("*", self, other)

    def __truediv__(self, other: Any) -> "Node":
        return self.graph.apply_operator("/", self, other)

    def __neg__(self) -> "Node":
        return self.graph.zero - self

    __radd__, __rmul__ = __add__, __mul__


Vector = tuple[Node, ...]


class ExpressionGraph:
    """The node factory. A node's index is larger than those of its arguments."""

    def __init__(self) -> None:
        self.node_count = 0
        self.unknowns: list[Node] = []
        self.integer_indices: set[int] = set()
        self._interned_nodes: dict[tuple[Any, ...], Node] = {}
        self.zero, self.one = self.make_constant(0), self.make_constant(1)
        self.true, self.false = self._intern_node("and", ()), self._intern_node("or", ())

    def _intern_node(self, op: str, args: tuple[Node, ...], data: Any = None) -> Node:
        key = (op, args) if data is None else (op, str(data))
        if key not in self._interned_nodes:
            if self.node_count > MAX_NODES:
                raise UnsupportedConfiguration(f"the grounded claim has more than {MAX_NODES:,} operations")
            self._interned_nodes[key] = Node(self, op, args, data)
        return self._interned_nodes[key]

    def make_constant(self, value: Any) -> Node:
        value = fmpq(value)
        if value.height_bits() > MAX_BITS:
            raise UnsupportedConfiguration(f"a number has more than {MAX_BITS:,} bits")
        return self._intern_node("number", (), value)

    def make_unknown(self, is_integer: bool = False) -> Node:
        if is_integer:
            self.integer_indices.add(len(self.unknowns))
        self.unknowns.append(self._intern_node("unknown", (), len(self.unknowns)))
        return self.unknowns[-1]

    def make_unknown_vector(self, dimension: int) -> Vector:
        return tuple(self.make_unknown() for _ in range(dimension))

    def apply_operator(self, op: str, *operands: Any) -> Node:
        args = tuple([arg if isinstance(arg, Node) else self.make_constant(arg) for arg in operands])
        if op in ARITHMETIC:
            return self._simplify_arithmetic(op, *args)
        if op in ("and", "or"):
            return self.join_conditions(op, args)
        first = args[0]
        if op in RELATIONS and first.op == "number":
            return self.true if RELATIONS[op](first.data, 0) else self.false
        if op == "if" and (first in (self.true, self.false) or args[1] is args[2]):
            return args[1 if first is self.true else 2]
        if op == "sqrt" and first.op == "number" and (first.data.p * first.data.q).is_square():
            return self.make_constant(fmpq((first.data.p * first.data.q).isqrt(), first.data.q))
        if op == "sqrt" and first.op == "*" and first.args[0] is first.args[1]:
            return self.apply_operator("max", first.args[0], -first.args[0])
        return self._intern_node(op, args)

    def _simplify_arithmetic(self, op: str, a: Node, b: Node) -> Node:
        if op == "/" and b is self.zero:
            return self._intern_node(op, (a, b))
        if a.op == b.op == "number":
            return self.make_constant(ARITHMETIC[op](a.data, b.data))
        if op in ("+", "*") and a.index < b.index:
            a, b = b, a
        if b is (self.zero if op in ("+", "-") else self.one if op in ("*", "/") else a):
            return a
        if (op == "*" and b is self.zero) or (op == "-" and a is b):
            return self.zero
        return self._intern_node(op, (a, b))

    def join_conditions(self, op: str, conditions: Iterable[Node]) -> Node:
        """Combine `conditions` by `op`, "and" or "or", and stop at the first absorbing constant."""
        absorbing_element = self.false if op == "and" else self.true
        parts: dict[Node, None] = {}
        for condition in conditions:
            if condition is absorbing_element:
                return absorbing_element
            parts.update(dict.fromkeys(condition.args if condition.op == op else [condition]))
        return next(iter(parts)) if len(parts) == 1 else self._intern_node(op, tuple(parts))

    def constrain_nonnegative(self, slacks: Iterable[Node]) -> Node:
        return self.join_conditions("and", (self.apply_operator(">=", slack) for slack in slacks))

    def compare_vectors(self, op: str, left: Vector, right: Vector) -> Node:
        """Build the condition `left == right` or `left != right`, as `op` selects."""
        relations = (self.apply_operator(op, a - b) for a, b in zip(left, right, strict=True))
        return self.join_conditions("and" if op == "==" else "or", relations)

    def clip_value(self, x: Node, low: Node, high: Node) -> Node:
        return self.apply_operator("min", self.apply_operator("max", x, low), high)

    def make_power(self, base: Node, exponent: int) -> Node:
        result = self.one
        for bit in f"{exponent:b}":
            result = result * result * (base if bit == "1" else self.one)
        return result


def collect_descendants(roots: Iterable[Node], should_expand: Callable[[Node], object] = lambda _: True) -> list[Node]:
    """Return `roots` and their descendants in topological order, expanding the nodes that `should_expand` accepts."""
    visited = set(roots)
    stack = list(visited)
    while stack:
        node = stack.pop()
        for arg in node.args if should_expand(node) else ():
            if arg not in visited:
                visited.add(arg)
                stack.append(arg)
    return sorted(visited, key=operator.attrgetter("index"))


def get_conjuncts(condition: Node) -> tuple[Node, ...]:
    return condition.args if condition.op == "and" else (condition,)
