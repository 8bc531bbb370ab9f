"""Evaluate terms exactly in a model. An undefined term raises Rejected."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, reduce
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected, require_true
from dgproofs.kernel.models.exact_reals import Field, Number, charge_number
from dgproofs.kernel.models.gram_templates import compile_class_axioms
from dgproofs.kernel.models.interpretations import (
    ExplicitMap,
    QuadraticFunction,
    SampledMap,
    compute_inner_product,
    is_equal_vector,
    make_vector,
    scale_vector,
)
from dgproofs.kernel.models.probability_spaces import ONE_OUTCOME, ProbabilitySpace
from dgproofs.kernel.registry import get_operator
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.signature import ObjectClass
from dgproofs.kernel.syntax.parser import COMPARISON_FUNCTIONS
from dgproofs.kernel.syntax.templates import parse_class_term
from dgproofs.kernel.terms import Symbol, Term

MAX_EVALUATIONS = 1_000_000
_NON_CONSTANT_DEFAULT = "the witness must be constant beyond its listed indices, but a declaration depends on the index"

Index = int | None  # None stands for every index that the witness does not list
Environment = tuple[Any, ...]  # of bound variables: an Index for an integer or an outcome, a number, or a vector
Lookup = Callable[[Symbol, tuple[Index, ...]], Any]  # by the key of `get_entry_key`


def get_entry_key(symbol: Symbol, arguments: Environment) -> tuple[Index, ...]:
    """Return the indices among the `arguments` of `symbol`, and then its outcome if it is random."""
    return arguments[: symbol.arity] + (arguments[-1:] if symbol.is_random else ())


def convert_argument(sort: str, value: Any) -> Any:
    """Return `value` as an entry of an environment."""
    return int(value) if sort in (t.INT, t.OUTCOME) else value


class Model:
    """An interpretation of the symbols, given by `lookup`. Reals are numbers, vectors tuples, and formulas bools."""

    def __init__(
        self,
        field: Field,
        dimension: int,
        lookup: Lookup,
        definitions: dict[Symbol, Term],
        listed_indices: Iterable[int] = (),
        space: ProbabilitySpace = ONE_OUTCOME,
    ) -> None:
        self.field, self.dimension, self.space = field, dimension, space
        self._lookup, self._definitions, self._listed_indices = lookup, definitions, sorted(listed_indices)
        self._defined_values: dict[tuple[Symbol, Environment], list[Any]] = {}
        self._cache: dict[tuple[Term, Environment], Any] = {}

    def evaluate_term(self, term: Term, indices: Environment = ()) -> Any:
        """Return the value of `term`, with `indices[i]` for the bound variable i."""
        charge_steps(2)
        key = (term, indices[: term.loose])
        if key not in self._cache:
            charge_steps(4)
            if len(self._cache) > MAX_EVALUATIONS:
                raise BadInput(f"the witness needs more than {MAX_EVALUATIONS:,} evaluations")
            self._cache[key] = self._evaluate_uncached(term, key[1])
        return self._cache[key]

    def _evaluate_uncached(self, term: Term, indices: Environment) -> Any:
        op, args = term.op, term.args
        if op in t.BINDERS or op in t.QUANTIFIERS:
            body = args[-1]
            return self._reduce_values(
                op, term, (self.evaluate_term(body, (i, *indices)) for i in self.evaluate_range(term, indices))
            )
        if op in ("and", "or", "+", "max", "min"):
            return self._reduce_values(op, term, (self.evaluate_term(arg, indices) for arg in args))
        if op == "if":
            return self.evaluate_term(args[1 if self.evaluate_term(args[0], indices) else 2], indices)
        if op == "var":
            arguments = [
                indices[arg.data] if arg.op == "bound" else convert_argument(sort, self.evaluate_term(arg, indices))
                for sort, arg in zip(term.data.signature, args, strict=True)
            ]
            return self._evaluate_symbol(term.data, tuple(arguments))
        if op in t.BOUND_VARIABLES:
            require_true(indices[term.data] is not None, _NON_CONSTANT_DEFAULT)
            return fmpq(indices[term.data]) if isinstance(indices[term.data], int) else indices[term.data]
        if op == "expectation":
            time, outcome = (int(self.evaluate_term(arg, indices)) for arg in args[:2])
            values = [self.evaluate_term(args[2], (other, *indices)) for other in self.space.outcomes]
            probabilities = self.space.compute_conditional_probabilities(time, outcome)
            return self._reduce_values("+", term, (_multiply_values(p, values[i]) for i, p in probabilities.items()))
        return self._apply_operator(term, [self.evaluate_term(arg, indices) for arg in args])

    def evaluate_range(self, binder: Term, indices: Environment) -> Iterable[Index]:
        """Return the values of the variable of `binder`, which must have finitely many."""
        if binder.op in t.QUANTIFIERS:
            require_true(binder.data == t.OUTCOME, f"a witness cannot evaluate a quantifier over every {binder.data}")
            return self.space.outcomes
        start, end, _ = binder.args
        if end is t.INFINITY:  # only declarations range over all naturals
            return [*self._listed_indices, None]
        first, last = int(self.evaluate_term(start, indices)), int(self.evaluate_term(end, indices))
        if last - first > MAX_EVALUATIONS:
            raise BadInput(f"the witness needs more than {MAX_EVALUATIONS:,} evaluations")
        return range(first, last)

    def get_body(self, symbol: Symbol, arguments: Environment) -> Term:
        """Return the term of a map or a defined symbol. Its bound variable i stands for `arguments[i]`."""
        if symbol in self._definitions:
            return self._definitions[symbol]
        entry = self._lookup(symbol, get_entry_key(symbol, arguments))
        if not isinstance(entry, ExplicitMap):
            raise Rejected(f"{symbol.name} is given as data, but is read at a quantified variable; expected a term")
        return entry.body

    def _evaluate_symbol(self, symbol: Symbol, arguments: Environment) -> Any:
        require_true(
            all(i is None or i >= 0 for i in arguments[: symbol.arity]),
            f"the witness reads {symbol.name} at a negative index",
        )
        if symbol not in self._definitions:
            if symbol.is_map:
                if isinstance(entry := self._lookup(symbol, get_entry_key(symbol, arguments)), SampledMap):
                    return entry.evaluate_at(*arguments)
                return self.evaluate_term(self.get_body(symbol, arguments), arguments)
            return self._lookup(symbol, arguments)
        index, values = arguments[0], self._defined_values.setdefault((symbol, arguments[1:]), [])
        if index is None:
            raise Rejected(_NON_CONSTANT_DEFAULT)
        while len(values) <= index:
            require_true(
                index <= MAX_EVALUATIONS, f"the witness reads {symbol.name} at an index above {MAX_EVALUATIONS:,}"
            )
            value = self.evaluate_term(self._definitions[symbol], (len(values), *arguments[1:]))
            values.append(self.field.name_value(value))
        return values[index]

    def _reduce_values(self, op: str, term: Term, values: Iterable[Any]) -> Any:
        if term.sort == t.FORMULA:
            return all(values) if op in ("and", "all", "forall") else any(values)
        if op == "prod":
            return reduce(_multiply_values, values, fmpq(1))
        if op in ("+", "sum"):
            return reduce(_add_values, values, self.evaluate_term(t.get_zero_like(term)))
        operands = list(values)
        require_true(len(operands) > 0, f"the witness evaluates {op[:3]} over an empty range")
        sort_key = cmp_to_key(lambda a, b: self.field.compute_sign(a - b))  # type: ignore[operator]
        return max(operands, key=sort_key) if op.startswith("max") else min(operands, key=sort_key)

    def _apply_operator(self, term: Term, values: list[Any]) -> Any:
        match term.op, values:
            case "num", _:
                return term.data
            case "zero", _:
                return (fmpq(0),) * self.dimension
            case "dimension", _:
                return fmpq(self.dimension)
            case "basis", [index]:
                require_true(0 <= index < self.dimension, f"the witness has no basis({index!s:.20})")
                return make_vector(fmpq(i == index) for i in range(self.dimension))
            case "origin", _:
                return fmpq(0)
            case "history", [time, outcome]:
                return fmpq(self.space.list_cell(int(time), int(outcome))[0])
            case "prox", [f, step, x]:
                require_true(self.field.compute_sign(step) > 0, "the witness takes prox with a step that is not > 0")
                return f.compute_proximal_point(step, x)
            case "subgradient", [gradient, f, x]:
                return f.has_subgradient(gradient, x)
            case "-", [a]:
                return _multiply_values(fmpq(-1), a)
            case "*", _:
                return reduce(_multiply_values, values)
            case "/", [a, b]:
                return _multiply_values(a, self.field.compute_inverse(b))
            case "**", [base, exponent]:
                if exponent < 0:
                    raise Rejected(f"the witness evaluates a power with the negative exponent {exponent!s:.40}")
                return _compute_power(base, int(exponent))
            case "dot", [u, v]:
                return compute_inner_product(u, v)
            case "diff", [derivative_value, _, _]:
                return derivative_value
            case "not", [truth_value]:
                return not truth_value
            case "==" | "!=", [tuple() as u, v]:
                return is_equal_vector(self.field, u, v) == (term.op == "==")
            case op, [left, right] if op in COMPARISON_FUNCTIONS:
                return COMPARISON_FUNCTIONS[op](self.field.compute_sign(left - right), 0)
        if (evaluate := get_operator(term.op).evaluate) is None:
            raise Rejected(f"a witness cannot evaluate the operator {term.op!r}")
        return evaluate(self, *values)

    def apply_function(self, name: str, argument: Number) -> Number:
        return self.field.apply_function(name, argument)

    def check_membership(self, object_class: ObjectClass, subject: Any, parameters: tuple[Number, ...]) -> bool:
        """Return whether `subject`, a function or a set, is in `object_class` with these `parameters`."""
        if isinstance(subject, QuadraticFunction):
            bounds = (self._evaluate_parameter_term(object_class, b, parameters) for b in object_class.hessian_bounds)
            if not subject.has_hessian_within(*bounds):
                return False
        return all(subject.samples.satisfies_axiom(a, parameters) for a in compile_class_axioms(object_class.name))

    def _evaluate_parameter_term(self, object_class: ObjectClass, text: str | None, values: tuple[Number, ...]) -> Any:
        if text is None:
            return None
        template = parse_class_term(object_class, text)
        bindings = dict(zip(template.placeholders[1:], values, strict=True))
        return Model(self.field, 0, lambda symbol, _: bindings[symbol], {}).evaluate_term(template.term)


def _add_values(a: Any, b: Any) -> Any:
    return make_vector(x + y for x, y in zip(a, b, strict=True)) if isinstance(a, tuple) else charge_number(a + b)


def _multiply_values(a: Any, b: Any) -> Any:
    a, b = (b, a) if isinstance(a, tuple) else (a, b)
    return scale_vector(a, b) if isinstance(b, tuple) else charge_number(a * b)


def _compute_power(base: Number, exponent: int) -> Number:
    result = fmpq(1)
    for bit in bin(exponent)[2:]:
        charge_steps(2)
        result = charge_number(result * result * (base if bit == "1" else 1))
    return result
