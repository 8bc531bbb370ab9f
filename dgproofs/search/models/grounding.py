"""Ground a statement's terms into an expression graph, for fixed ranges, dimension and templates."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import reduce
from itertools import compress, product
from random import Random
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.models.evaluator import get_entry_key
from dgproofs.kernel.models.interpretations import compute_inner_product
from dgproofs.kernel.models.probability_spaces import ONE_OUTCOME, ProbabilitySpace
from dgproofs.kernel.registry import get_operator
from dgproofs.kernel.signature import ObjectClass
from dgproofs.kernel.syntax.printer import match_sqnorm
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.syntax.templates import Template, parse_axiom_conclusion, parse_class_term
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.expression_graph import (
    ARITHMETIC,
    ExpressionGraph,
    Node,
    UnsupportedConfiguration,
    Vector,
    collect_descendants,
)
from dgproofs.search.models.hints import MapHint, WitnessHint
from dgproofs.search.models.map_templates import MapTemplate, build_map_formula
from dgproofs.search.models.quantifier_samples import (
    INTEGER_SAMPLES,
    list_member_samples,
    list_samples,
    offset_from_outer_value,
)
from dgproofs.search.models.templates import (
    BoxTemplate,
    HuberTemplate,
    PolytopeTemplate,
    QuadraticTemplate,
    SampledFunction,
    SampledSet,
    constrain_norm,
)

MAX_INDEX = 20_000
_MAX_INDEX_VALUES = 200
_UNKNOWN_INDEX_VALUES = range(5)  # of an integer map whose value is an index
_MAX_ENTRY_INDEX = 10**9 - 1  # the largest index that the witness format can list
# The seeds at which a sequence of structural naturals is increasing. Other seeds give random entries.
_INCREASING_SEQUENCES: dict[int, Callable[[int], int]] = {
    6: lambda i: i,
    7: lambda i: i + 1,
    8: lambda i: 2 ** min(i, 64),
}
# The seeds at which entry t of a random natural is offset + the result of round t - delay, with that delay and offset.
_SAMPLED_SEQUENCES = {1: (0, 0), 2: (0, 0), 0: (1, 0), 3: (1, 0), 4: (0, 1), 5: (1, 1)}

Indices = tuple[Any, ...]  # an integer or an outcome; for a bound real or vector, its nodes


@dataclass(frozen=True)
class ModelConfiguration:
    """The discrete choices of a model."""

    sizes: tuple[tuple[Symbol, int], ...]  # the naturals in ranges, indices and exponents; for a sequence, a seed
    dimension: int = 1
    function_template: str = "quadratic"  # or "huber", or "sampled"
    set_template: str = "box"  # or "sampled"
    sequence_mode: str = "free"  # "shared": entries that no equation binds are equal; "constant": all entries are equal
    map_families: tuple[tuple[Symbol, str], ...] = ()  # of the maps at quantified arguments; another map is a table
    space: ProbabilitySpace = ONE_OUTCOME


class TermGrounder:
    """Maps a real to a node, a vector to a tuple of nodes and a formula to a condition. Entries are created lazily."""

    def __init__(
        self, statement: Statement, hint: WitnessHint, configuration: ModelConfiguration, deadline: Deadline
    ) -> None:
        self.statement, self.hint, self.configuration, self.deadline = statement, hint, configuration, deadline
        self.graph = ExpressionGraph()
        self.has_samples = False  # whether a quantified formula is imposed only at samples
        self.entries: dict[Symbol, dict[Indices, Any]] = {symbol: {} for symbol in statement.symbols.values()}
        self._sizes = dict(configuration.sizes)
        self._defined_values: dict[tuple[Symbol, Indices], list[Any]] = {}  # by the arguments after the index
        self._values: dict[tuple[Term, Indices], Any] = {}
        self._shared_entries: dict[Symbol, Any] = {}
        self._entries_in_progress: set[tuple[Symbol, Indices]] = set()

    def ground_term(self, term: Term, indices: Indices = ()) -> Any:
        key = (term, indices[: term.loose])
        if key not in self._values:
            if len(self._values) % 512 == 511 and self.deadline.is_expired():
                raise UnsupportedConfiguration("the deadline expired")
            self._values[key] = self._evaluate_term(term, key[1])
        return self._values[key]

    def list_grounded_terms(self) -> list[tuple[Term, Indices]]:
        """Return each grounded term with the values of its bound variables."""
        return list(self._values)

    def evaluate_range(self, term: Term, indices: Indices) -> range:
        if term.op in t.QUANTIFIERS:
            return self.configuration.space.outcomes
        if term.args[1] is t.INFINITY:
            raise UnsupportedConfiguration("a range is infinite")
        start, end = (self._require_integer(self.ground_term(arg, indices)) for arg in term.args[:2])
        if end - start > MAX_INDEX:
            raise UnsupportedConfiguration(f"a range has more than {MAX_INDEX:,} terms")
        return range(start, end)

    def bind_variable(self, variable: Term, definition: Term, indices: Indices) -> None:
        """Make `variable == definition` true by construction, if `variable` is an unassigned entry."""
        symbol = variable.data
        if (
            variable.op != "var"
            or symbol in self.statement.definitions
            or symbol.is_map
            or not t.is_subsort(definition.sort, variable.sort)
        ):
            return
        if symbol.arity and self.configuration.sequence_mode == "constant":
            return
        value, index_nodes = (
            self.ground_term(definition, indices),
            [self.ground_term(arg, indices) for arg in variable.args],
        )
        if symbol not in self._sizes and all(index.op == "number" for index in index_nodes):
            key = tuple(map(self._require_integer, index_nodes))
            if self.hint.find_entry(symbol, key) is None:
                self.entries[symbol].setdefault(key, value)

    def get_entry(self, symbol: Symbol, entry_indices: Indices) -> Any:
        entries = self.entries[symbol]
        if entry_indices in entries:
            return entries[entry_indices]
        if min(entry_indices, default=0) < 0:  # harmless on a branch that is not taken; otherwise the kernel rejects it
            return self._make_entry(symbol, entry_indices)
        if (definition := self.hint.find_entry(symbol, entry_indices)) is not None:
            entries[entry_indices] = self._ground_definition(symbol, entry_indices, *definition)
        elif self.configuration.sequence_mode == "free" or symbol in self._sizes:
            entries[entry_indices] = self._make_entry(symbol, entry_indices)
        else:
            if symbol not in self._shared_entries:
                self._shared_entries[symbol] = self._make_entry(symbol, entry_indices)
            entries[entry_indices] = self._shared_entries[symbol]
        return entries[entry_indices]

    def _get_defined_value(self, symbol: Symbol, index: int, arguments: Indices) -> Any:
        if index > MAX_INDEX:
            raise UnsupportedConfiguration(f"{symbol.name} is read at an index above {MAX_INDEX:,}")
        if index < 0:  # harmless on a branch that is not taken; otherwise the kernel rejects it
            return self._make_value(symbol.sort)
        values = self._defined_values.setdefault((symbol, arguments), [])
        while len(values) <= index:
            key = (len(values), *arguments)
            values.append(self._ground_definition(symbol, key, self.statement.definitions[symbol], key))
            self.entries[symbol][key[:1]] = values[-1]
        return values[index]

    def _ground_application(self, symbol: Symbol, values: list[Any]) -> Any:
        """Return the value of `symbol` at `values`. Its integers and outcomes select an entry."""
        is_discrete = [sort in (t.INT, t.OUTCOME) for sort in symbol.signature]

        def read_entry(key: Indices) -> Any:
            integers = iter(key)
            arguments = tuple(next(integers) if flag else v for flag, v in zip(is_discrete, values, strict=True))
            if symbol in self.statement.definitions:
                return self._get_defined_value(symbol, arguments[0], arguments[1:])
            entry = self.get_entry(symbol, get_entry_key(symbol, arguments))
            return (
                self.apply_map(entry, arguments[symbol.arity : len(arguments) - symbol.is_random])
                if symbol.is_map
                else entry
            )

        return self._select_by_index(list(compress(values, is_discrete)), read_entry)

    def apply_map(self, template: MapTemplate, arguments: Indices) -> Any:
        """Return `template` at `arguments`. A table is serialized with its first value at arguments that are equal."""
        graph, formula = self.graph, template.formula
        key = tuple(
            graph.make_constant(a) if isinstance(a, int) else a
            for i, a in enumerate(arguments)
            if i not in formula.positions
        )
        if key not in template.rows:
            template.rows[key] = tuple(map(self._make_value, formula.coefficient_sorts))
        return self.ground_term(formula.body, (*[arguments[i] for i in formula.positions], *template.rows[key]))

    def _make_value(self, sort: str) -> Any:
        graph = self.graph
        return (
            graph.make_unknown_vector(self.configuration.dimension)
            if sort == t.VECTOR
            else graph.make_unknown(sort == t.INT)
        )

    def _ground_definition(self, symbol: Symbol, entry_indices: Indices, definition: Any, indices: Indices) -> Any:
        if (symbol, entry_indices) in self._entries_in_progress:
            if not any(other in self.hint.values for other, _ in self._entries_in_progress):
                raise UnsupportedConfiguration(f"the value of {symbol.name} depends on itself")
            raise BadInput(f"witness: the value of {symbol.name}{list(entry_indices) or ''} depends on itself")
        self._entries_in_progress.add((symbol, entry_indices))
        if isinstance(definition, MapHint):
            coefficients = self._ground_nested_value(definition.coefficients, indices)
            value: Any = MapTemplate(symbol, definition.formula, {(): coefficients})
        else:
            value = self._ground_nested_value(definition, indices)
        self._entries_in_progress.remove((symbol, entry_indices))
        if symbol.sort == t.SET:
            return self._make_convex_hull(value["points"])
        return self._make_function(symbol, value) if symbol.sort == t.FUNCTION else value

    def _ground_nested_value(self, definition: Any, indices: Indices) -> Any:
        if isinstance(definition, dict):
            return {key: self._ground_nested_value(part, indices) for key, part in definition.items()}
        return (
            self.ground_term(definition, indices)
            if isinstance(definition, Term)
            else tuple(self._ground_nested_value(g, indices) for g in definition)
        )

    def _make_entry(self, symbol: Symbol, entry_indices: Indices) -> Any:
        graph, configuration = self.graph, self.configuration
        if symbol in self._sizes:
            size = self._sizes[symbol]
            if symbol.is_random and size in _SAMPLED_SEQUENCES:
                delay, offset = _SAMPLED_SEQUENCES[size]
                path, time = configuration.space.paths[entry_indices[-1]], sum(entry_indices[:-1]) - delay
                return graph.make_constant(offset + (path[time] if 0 <= time < len(path) else 0))
            if entry_indices and size in _INCREASING_SEQUENCES:
                return graph.make_constant(_INCREASING_SEQUENCES[size](max(sum(entry_indices), 0)))
            return graph.make_constant(
                Random(f"{size}{entry_indices}").randint(size % 2, (size + 1) // 2) if entry_indices else size
            )
        if symbol.is_map:
            family = dict(configuration.map_families).get(symbol, "table")
            return MapTemplate(symbol, build_map_formula(symbol, family, configuration.dimension))
        if symbol.sort == t.SET:
            lower_corner = graph.make_unknown_vector(configuration.dimension)
            return (
                BoxTemplate(graph, (lower_corner, graph.make_unknown_vector(len(lower_corner))))
                if configuration.set_template == "box"
                else SampledSet(graph, ())
            )
        if symbol.sort != t.FUNCTION:
            return self._make_value(symbol.sort)
        if configuration.function_template == "quadratic":
            return self._make_function(symbol, {})
        return HuberTemplate(graph) if configuration.function_template == "huber" else SampledFunction(graph)

    def _make_function(self, symbol: Symbol, hinted_fields: dict[str, Any]) -> QuadraticTemplate | SampledFunction:
        graph, size = self.graph, self.configuration.dimension
        if "data" in hinted_fields:
            function = SampledFunction(graph)
            function.samples = {row["point"]: (row["gradient"], row["value"]) for row in hinted_fields["data"]}
            return function
        has_curvature = all(c.hessian_bounds != ("0", "0") for c in self.statement.declarations[symbol].classes)
        hessian = hinted_fields.get("hessian") or tuple(
            tuple(graph.make_unknown() if i == j and has_curvature else graph.zero for j in range(size))
            for i in range(size)
        )
        linear = hinted_fields.get("linear") or graph.make_unknown_vector(size)
        return QuadraticTemplate(hessian, linear, hinted_fields.get("constant") or graph.make_unknown())

    def _make_convex_hull(self, points: tuple[Vector, ...]) -> SampledSet:
        if self.configuration.dimension > 1:
            return PolytopeTemplate(self.graph, points)
        return BoxTemplate(
            self.graph, tuple((self._fold_nodes(op, [point[0] for point in points]),) for op in ("min", "max"))
        )

    def _evaluate_term(self, term: Term, indices: Indices) -> Any:
        op, args, graph = term.op, term.args, self.graph
        if op in t.BINDERS or op in ("and", "or", "+", "max", "min"):
            if op in t.BINDERS:
                parts = (self.ground_term(args[2], (i, *indices)) for i in self.evaluate_range(term, indices))
            else:
                parts = (self.ground_term(arg, indices) for arg in args)
            return self._reduce_operands(
                {"all": "and", "any": "or", "sum": "+", "prod": "*"}.get(op, op[:3]), term, parts
            )
        if op in t.QUANTIFIERS:
            return graph.join_conditions("and" if op == "forall" else "or", self._iter_instances(term, indices))
        if op == "expectation":
            time, outcome = (self._require_integer(self.ground_term(arg, indices)) for arg in args[:2])
            probabilities = self.configuration.space.compute_conditional_probabilities(max(time, 0), outcome)
            addends = (_multiply_values(p, self.ground_term(args[2], (i, *indices))) for i, p in probabilities.items())
            return self._reduce_operands("+", term, addends)
        if op == "if":
            condition = self.ground_term(args[0], indices)
            if condition in (graph.true, graph.false):
                return self.ground_term(args[1 if condition is graph.true else 2], indices)
            return self._make_conditional(
                condition, self.ground_term(args[1], indices), self.ground_term(args[2], indices)
            )
        if op in t.BOUND_VARIABLES:
            value = indices[term.data]
            return graph.make_constant(value) if isinstance(value, int) else value
        if op == "not" and args[0].op == "subgradient":
            gradient, function, x = (self.ground_term(arg, indices) for arg in args[0].args)
            return function.constrain_non_subgradient(gradient, x)
        if op == "not":
            x, hull = (self.ground_term(arg, indices) for arg in args[0].args)
            return graph.compare_vectors("!=", x, hull.project_point(x))
        if op in ("grad", "value") and args[0].args:
            x, symbol = self.ground_term(args[1], indices), args[0].data
            index_nodes = [self.ground_term(arg, indices) for arg in args[0].args]
            return self._select_by_index(
                index_nodes, lambda key: self._apply_operator(term, [self.get_entry(symbol, key), x])
            )
        return self._apply_operator(term, [self.ground_term(arg, indices) for arg in args])

    def _iter_instances(self, term: Term, indices: Indices) -> Iterator[Node]:
        """Yield the body of a quantifier at each outcome, at new unknowns for `exists`, or at samples for `forall`."""
        (body,), sort = term.args, term.data
        values: Iterable[Any]
        self.has_samples |= sort != t.OUTCOME and term.op == "forall"
        if sort == t.OUTCOME:
            values = self.evaluate_range(term, indices)
        elif sort == t.INT:
            values = INTEGER_SAMPLES
        elif term.op == "exists":
            values = [offset_from_outer_value(self._make_value(sort), indices)]
        elif (convex_set := _match_set_guard(body)) is not None:
            hull = self.ground_term(convex_set, (None, *indices))
            values = list_member_samples(
                hull.vertices or tuple(hull.list_points()) or (self.ground_term(t.ZERO_VECTOR),)
            )
            body = t.make_disjunction(*body.args[1:])
        else:
            values = list_samples(self.graph, sort, self.configuration.dimension, indices)
        return (self.ground_term(body, (value, *indices)) for value in values)

    def _reduce_operands(self, op: str, term: Term, operands: Iterator[Any]) -> Any:
        if op in ("and", "or"):
            return self.graph.join_conditions(op, operands)
        members = [self.ground_term(t.get_zero_like(term)), *operands] if op == "+" else list(operands)
        if not members:
            return self.graph.one if op == "*" else self.graph.one / 0
        if term.sort == t.VECTOR:
            return tuple(self._fold_nodes(op, list(column)) for column in zip(*members, strict=True))
        return self._fold_nodes(op, members)

    def _fold_nodes(self, op: str, nodes: list[Node]) -> Node:
        return reduce(lambda a, b: self.graph.apply_operator(op, a, b), nodes)

    def _apply_operator(self, term: Term, values: list[Any]) -> Any:
        graph = self.graph
        match term.op, values:
            case "num", _:
                return graph.make_constant(term.data)
            case "zero", _:
                return (graph.zero,) * self.configuration.dimension
            case "var", _:
                return self._ground_application(term.data, values)
            case "dimension", _:
                return graph.make_constant(self.configuration.dimension)
            case "basis", _:
                axes = range(self.configuration.dimension)
                return self._select_by_index(
                    values, lambda key: tuple(graph.make_constant(int((i,) == key)) for i in axes)
                )
            case "origin", _:
                return graph.zero
            case "history", _:
                list_cell = self.configuration.space.list_cell
                return self._select_by_index(
                    values, lambda key: graph.make_constant(list_cell(max(key[0], 0), key[1])[0])
                )
            case "prox", [function, step, x]:
                return function.compute_proximal_point(step, x)
            case "subgradient", [gradient, function, x]:
                return function.constrain_subgradient(gradient, x)
            case "-", [a]:
                return tuple(-x for x in a) if isinstance(a, tuple) else -a
            case "*", _:
                return reduce(_multiply_values, values)
            case "/", [a, b]:
                return tuple(x / b for x in a) if isinstance(a, tuple) else a / b
            case "**", [base, exponent]:
                return self._select_by_index([exponent], lambda key: _raise_to_power(base, key[0]))
            case "dot", [u, v]:
                return compute_inner_product(u, v)
            case "diff", [derivative, _, _]:
                return derivative
            case "==" | "!=", [tuple() as u, v]:
                return graph.compare_vectors(term.op, u, v)
            case op, _ if op in t.NEGATED_RELATIONS:
                left, right = values[::-1] if "<" in op else values
                return graph.apply_operator(op.replace("<", ">"), left - right)
        if (evaluate := get_operator(term.op).evaluate) is None:
            raise UnsupportedConfiguration(f"the operator {term.op!r} has no grounding rule")
        return evaluate(self, *values)

    def apply_function(self, name: str, argument: Node) -> Node:
        return self.graph.apply_operator(name, argument)

    def check_membership(self, object_class: ObjectClass, subject: Any, parameters: tuple[Node, ...]) -> Node:
        """Build the constraint that the template `subject` is in `object_class` with these `parameters`."""
        conditions, is_bounded_by_hessian = [], isinstance(subject, QuadraticTemplate | HuberTemplate)
        is_second_order = any(len(axiom.variables) > 1 for axiom in object_class.axioms)
        if isinstance(subject, QuadraticTemplate) or (is_bounded_by_hessian and is_second_order):
            templates = [None if b is None else parse_class_term(object_class, b) for b in object_class.hessian_bounds]
            bounds = [b and self._bind_placeholders(b, (subject, *parameters)).ground_term(b.term) for b in templates]
            conditions.append(subject.constrain_hessian(*bounds))
        for axiom in object_class.axioms:
            template, point_count = parse_axiom_conclusion(object_class, axiom), len(axiom.variables)
            for points in [] if is_bounded_by_hessian and point_count > 1 else subject.list_point_tuples(point_count):
                grounder = self._bind_placeholders(template, (subject, *parameters, *points))
                conditions.append(grounder._ground_inequality(template.term))
        return self.graph.join_conditions("and", conditions)

    def _bind_placeholders(self, template: Template, values: tuple[Any, ...]) -> "TermGrounder":
        grounder = copy(self)
        grounder._values = {}
        grounder.entries = {symbol: {(): value} for symbol, value in zip(template.placeholders, values, strict=True)}
        return grounder

    def _ground_inequality(self, formula: Term) -> Node:
        left, right = formula.args
        if (
            formula.op == "<="
            and (vector := match_sqnorm(left)) is not None
            and right.op == "**"
            and right.args[1] is t.TWO
        ):
            return constrain_norm(self.ground_term(vector), self.ground_term(right.args[0]))
        condition: Node = self.ground_term(formula)
        return condition

    def _make_conditional(self, condition: Node, then_value: Any, else_value: Any) -> Any:
        if isinstance(then_value, tuple):
            return tuple(self._make_conditional(condition, a, b) for a, b in zip(then_value, else_value, strict=True))
        if not isinstance(then_value, Node):
            raise UnsupportedConfiguration("a condition on unknowns selects a function or a set")
        return self.graph.apply_operator("if", condition, then_value, else_value)

    def _select_by_index(self, index_nodes: list[Node], read_entry: Callable[[Indices], Any]) -> Any:
        """Return `read_entry` at `index_nodes`. An index that depends on unknowns gives a chain of conditionals."""
        first, *others = product(*map(self._list_index_values, index_nodes))
        result = read_entry(first)
        for key in others:
            condition = self.graph.compare_vectors("==", tuple(index_nodes), tuple(map(self.graph.make_constant, key)))
            result = self._make_conditional(condition, read_entry(key), result)
        return result

    def _list_index_values(self, index: Node) -> list[int]:
        if index.op == "number":
            return [self._require_integer(index)]
        value_sets: dict[Node, set[Any]] = {}
        for node in collect_descendants([index], lambda node: node.op == "if" or node.op in ARITHMETIC):
            if node.op == "number":
                value_sets[node] = {node.data}
            elif node.op == "if":
                value_sets[node] = value_sets[node.args[1]] | value_sets[node.args[2]]
            elif node.op in ARITHMETIC and node.op != "/":
                value_sets[node] = {
                    ARITHMETIC[node.op](a, b) for a in value_sets[node.args[0]] for b in value_sets[node.args[1]]
                }
            else:  # an unknown that leaves these values gives a witness that the kernel rejects
                value_sets[node] = set(map(fmpq, _UNKNOWN_INDEX_VALUES if node.op == "unknown" else ()))
            if len(value_sets[node]) > _MAX_INDEX_VALUES:
                raise UnsupportedConfiguration(f"an index has more than {_MAX_INDEX_VALUES} possible values")
        if not value_sets[index]:
            raise UnsupportedConfiguration("an index depends on an unknown integer")
        return sorted(map(int, value_sets[index]))

    def _require_integer(self, node: Node) -> int:
        if node.op != "number" or abs(node.data) > _MAX_ENTRY_INDEX:
            raise UnsupportedConfiguration("a range or an index is too large or not constant")
        return int(node.data)


def _match_set_guard(body: Term) -> Term | None:
    """Return K if `body` is "the innermost bound variable is not in K, or …"."""
    membership = t.negate_formula(body.args[0]) if body.op == "or" and len(body.args) > 1 else t.TRUE
    is_guard = membership.op == "in" and membership.args[0] is t.make_bound(0, t.VECTOR)
    return membership.args[1] if is_guard and t.VECTOR not in membership.args[1].loose_sorts else None


def _raise_to_power(base: Node, exponent: int) -> Node:
    if exponent > MAX_INDEX:
        raise UnsupportedConfiguration(f"an exponent exceeds {MAX_INDEX:,}")
    return base.graph.make_power(base, exponent) if exponent >= 0 else base / 0


def _multiply_values(a: Any, b: Any) -> Any:
    a, b = (b, a) if isinstance(a, tuple) else (a, b)
    return tuple(a * x for x in b) if isinstance(b, tuple) else a * b
