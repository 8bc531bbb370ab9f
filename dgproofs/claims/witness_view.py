"""Display a checked witness: the values that the claim reads, and the comparisons at which its goal fails."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, localcontext
from functools import cached_property
from itertools import chain, combinations_with_replacement, groupby, islice, product
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import build_negated_goal
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.models.deferred_reals import DeferredField
from dgproofs.kernel.models.evaluator import Environment, Index, Model
from dgproofs.kernel.models.exact_reals import Irrational, Number
from dgproofs.kernel.models.interpretations import (
    ConvexHull,
    ExplicitMap,
    QuadraticFunction,
    SampledFunction,
    SampledMap,
)
from dgproofs.kernel.models.residuals import PartialEvaluator, list_quantified_sorts
from dgproofs.kernel.proofs.checker import list_subproofs
from dgproofs.kernel.proofs.rules import Instance
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

MAX_FAILURES = 4
_MAX_INSTANCE_VECTORS = 64
_DEFERRED_DIGITS = 20


@dataclass(frozen=True)
class FailedComparison:
    """A part of the goal that is false at the counterexample."""

    formula: str
    left: str
    relation: str
    right: str
    decimal_text: str  # the same comparison in decimals, if that helps
    location: str = ""  # the outcome and the values of the quantified variables, such as "outcome 0, y = 1/2"


@dataclass(frozen=True)
class MapValue:
    """A map of a witness. The free variables of `body` are the `parameters`."""

    parameters: tuple[Term, ...]
    body: Term


@dataclass(frozen=True)
class RandomValue:
    by_outcome: tuple[Any, ...]  # None at an outcome where a defined sequence is never read


class WitnessView:
    """Evaluates terms exactly at a witness."""

    def __init__(self, statement: Statement, serialized_witness: object) -> None:
        self.statement, self._serialized = statement, serialized_witness
        self._witness = Witness(statement, serialized_witness)
        self._model = _RecordingModel(self._witness)
        self.dimension, self.space = self._model.dimension, self._model.space
        for term in (statement.goal, statement.objective, *statement.hypotheses):
            if term is not None and list_quantified_sorts(term) and not _is_declaration(term):
                with suppress(Rejected):  # the goal at an example may have no residual
                    PartialEvaluator(self._model).expand_term(term)
            elif term is not None and not _is_declaration(term):
                self._model.evaluate_term(term)
        keys = {(symbol, key[: symbol.arity]) for symbol, key in self._model.accessed_values}
        keys |= {(symbol, ()) for symbol in statement.symbols.values() if not symbol.arity}
        order = {symbol: i for i, symbol in enumerate(statement.symbols.values())}
        self.values: dict[str, Any] = {
            symbol.name + (str(list(indices)) if indices else ""): self._get_value(symbol, indices)
            for symbol, indices in sorted(keys, key=lambda key: (order[key[0]], key[1]))
        }

    def _get_value(self, symbol: Symbol, indices: tuple[Any, ...]) -> Any:
        values = []
        for key in [(*indices, outcome) for outcome in self.space.outcomes] if symbol.is_random else [indices]:
            is_defined = symbol in self.statement.definitions
            value = (
                self._model.accessed_values.get((symbol, key)) if is_defined else self._witness.get_entry(symbol, key)
            )
            if isinstance(value, ExplicitMap):
                parameters = tuple(map(t.make_variable, map(Symbol, value.parameters, symbol.arguments)))
                value = MapValue(parameters, t.instantiate_body(value.body, *map(t.make_number, indices), *parameters))
            values.append(value)
        return _merge_outcomes(values)

    def evaluate_term(self, term: Term) -> Any:
        """Evaluate `term`, which may come from `iter_false_instances`. Raises Rejected if it has no value."""
        return self._model.evaluate_term(term)

    def evaluate_expression(self, expression: str) -> Any:
        """Evaluate `expression`, written in the claim's names, with the kernel. A formula is read at every outcome."""
        term = self.statement.parse_expression("the expression", expression)
        body = t.bind_symbols(term, t.CURRENT_OUTCOME.data)
        try:
            return _merge_outcomes([self._model.evaluate_term(body, (outcome,)) for outcome in self.space.outcomes])
        except Rejected as error:
            raise BadInput(f"`{expression:.60}` has no value here: {error}") from None

    def format_equations(self) -> list[str]:
        """Return each value as a line such as `x = 1/2` or `f(x) = x**2/2 - x`."""
        lines = [f"{name} = {value}" for name, value in self.statement.table.get("set", {}).items()]
        terms = [term for term in (self.statement.goal, *self.statement.hypotheses) if term is not None]
        if any(part.op == "dimension" for term in terms for part in t.list_subterms(term)):
            lines.append(f"dimension = {self.dimension}")
        if len(self.space.paths) > 1:
            lines += [
                f"outcome {i} has probability {probability} and path {list(path)}"
                for i, (probability, path) in enumerate(zip(self.space.probabilities, self.space.paths, strict=True))
            ]
        return lines + [line for name, value in self.values.items() for line in _format_equations(name, value)]

    def find_failures(self) -> list[FailedComparison]:
        return [self._build_failure(*instance) for instance in islice(self.iter_false_instances(), MAX_FAILURES)]

    def iter_false_instances(self) -> Iterator[tuple[Term, str]]:
        """Yield the atoms that make the goal false, each with the values of the quantifiers around it, as text."""
        if (goal := self.statement.goal) is not None:
            yield from _iter_false_instances(goal, self.evaluate_term, self._list_quantifier_values, ())

    def _list_quantifier_values(self, quantifier: Term) -> list[tuple[Term, str]]:
        """Return every outcome; for a real or a vector, the numbers at which the witness's proofs instantiate."""
        if quantifier.data == t.OUTCOME:
            return [(t.make_variable(Symbol(str(i), t.OUTCOME)), f"outcome {i}") for i in self.space.outcomes]
        name = self.statement.binder_names.choose_name(quantifier, list(self.statement.symbols))
        if quantifier.data != t.VECTOR:
            return [(x, f"{name} = {x.data}") for x in self._instance_numbers if t.is_subsort(x.sort, quantifier.data)]
        units = [t.make_node("basis", t.make_number(i)) for i in range(self.dimension)]
        vectors = [
            t.make_sum(*map(t.make_product, coordinates, units))
            for coordinates in islice(product(self._instance_numbers, repeat=self.dimension), _MAX_INSTANCE_VECTORS)
        ]
        return [(vector, f"{name} = {format_value(self.evaluate_term(vector))}") for vector in vectors]

    @cached_property
    def _instance_numbers(self) -> list[Term]:
        try:
            residuals = Witness(self.statement, self._serialized, build_negated_goal(self.statement)).residuals
        except Rejected:  # an example, not a counterexample
            return []
        steps = [step for residual in residuals for step in residual.proof]
        for step in steps:
            steps += [inner_step for _, proof in list_subproofs(step) for inner_step in proof]
        numbers = [step.index for step in steps if isinstance(step, Instance) and step.index.op == "num"]
        return list(dict.fromkeys([t.ZERO, *numbers]))

    def _build_failure(self, formula: Term, location: str) -> FailedComparison:
        evaluate, formula_text = self._model.evaluate_term, self.statement.format_term(formula, 400)
        if formula.op in t.NEGATED_RELATIONS:
            left, right = map(evaluate, formula.args)
            decimal_text = _format_decimal_comparison(left, formula.op, right)
            return FailedComparison(
                formula_text, format_value(left), formula.op, format_value(right), decimal_text, location
            )
        point, *others = (formula.args[0] if formula.op == "not" else formula).args
        texts = ", ".join(map(self.statement.format_term, others))
        relation, container = "not in" if formula.op == "not" else "in", f"subdiff({texts})" if others[1:] else texts
        return FailedComparison(formula_text, format_value(evaluate(point)), relation, container, "", location)


def _is_declaration(term: Term) -> bool:
    return term.op == "all" and term.args[1] is t.INFINITY


def _merge_outcomes(values: list[Any]) -> Any:
    distinct_values = [serialize_value(value) for value in values if value is not None]
    if distinct_values.count(distinct_values[0]) < len(distinct_values):
        return RandomValue(tuple(values))
    return next(value for value in values if value is not None)


def _iter_false_instances(
    formula: Term,
    evaluate: Callable[[Term], Any],
    list_values: Callable[[Term], list[tuple[Term, str]]],
    location: tuple[str, ...],
) -> Iterator[tuple[Term, str]]:
    """Yield the atoms that show `formula` to be false, or nothing if evaluation does not show it.

    A conjunction contributes its first false operand, and a disjunction all its operands.
    """
    op, is_evaluable = formula.op, not list_quantified_sorts(formula)
    if (is_evaluable and evaluate(formula)) or (op == "exists" and formula.data != t.OUTCOME):
        return
    operands: Iterable[tuple[Term, tuple[str, ...]]] = [(arg, location) for arg in formula.args]
    if op in t.QUANTIFIERS:
        operands = ((t.instantiate_body(formula.args[0], x), (*location, text)) for x, text in list_values(formula))
    elif op in t.BINDERS:
        start, end, body = formula.args
        indices = range(int(evaluate(start)), int(evaluate(end)))
        operands = ((t.instantiate_body(body, t.make_number(i)), location) for i in indices)
    elif op not in ("and", "or"):
        yield from [(formula, ", ".join(location))] * is_evaluable
        return
    explanations = (
        list(islice(_iter_false_instances(operand, evaluate, list_values, inner_location), MAX_FAILURES))
        for operand, inner_location in operands
    )
    if op in ("and", "all", "forall"):
        yield from next(filter(None, explanations), [])
    elif is_evaluable:
        yield from chain.from_iterable(explanations)
    elif all(groups := list(explanations)):
        yield from chain.from_iterable(groups)


class _RecordingModel(Model):
    """A model that records each entry that is read, except those of defined maps."""

    def __init__(self, witness: Witness) -> None:
        def get_entry(symbol: Symbol, key: tuple[Index, ...]) -> Any:
            if symbol.sort == t.OUTCOME:  # named by its index
                return fmpq(int(symbol.name))
            value = self.accessed_values[symbol, key] = witness.get_entry(symbol, key)
            return value

        model = witness.model
        super().__init__(model.field, model.dimension, get_entry, witness.statement.definitions, (), model.space)
        self.accessed_values: dict[tuple[Symbol, tuple[Any, ...]], Any] = {}

    def _evaluate_symbol(self, symbol: Symbol, arguments: Environment) -> Any:
        value = super()._evaluate_symbol(symbol, arguments)
        if symbol in self._definitions and not symbol.is_map:
            self.accessed_values[symbol, arguments] = value
        return value


def format_value(value: Any) -> str:
    """Format a number or a vector in the claim language. A one-dimensional vector is its coordinate."""
    if isinstance(value, tuple):
        return format_value(value[0]) if len(value) == 1 else f"({', '.join(map(format_value, value))})"
    if not isinstance(value, Irrational):
        return str(value)
    if isinstance(value.field, DeferredField):  # its exact text would grow exponentially with the horizon
        return format_decimal(value, _DEFERRED_DIGITS)

    def format_power(atom: int, exponent: int) -> str:
        op, argument = value.field.atoms[atom]
        base = f"(1/({format_value(argument)}))" if op == "inverse" else f"{op}({format_value(argument)})"
        return base if exponent == 1 else f"{base}**{exponent}"

    products = {m: "*".join(format_power(atom, len(list(repeats))) for atom, repeats in groupby(m)) for m in value.poly}
    return _format_sum([(value.poly[monomial], products[monomial]) for monomial in sorted(products)])


def format_decimal(number: Number, digits: int = 6, rounding: str = "ROUND_HALF_EVEN") -> str:
    """Format `number` with `digits` significant digits."""
    approximation = number.field.compute_enclosure(number)[0] if isinstance(number, Irrational) else fmpq(number)
    with localcontext(prec=digits, rounding=rounding):
        return f"{Decimal(int(approximation.p)) / Decimal(int(approximation.q)):g}"


def _format_decimal_comparison(left: Any, relation: str, right: Any) -> str:
    """Format the comparison in decimals. Return "" for vectors, short exact values, and sides that round alike."""
    if isinstance(left, tuple) or all(
        format_value(side) == format_decimal(side) or len(format_value(side)) < 5 for side in (left, right)
    ):
        return ""
    return (
        ""
        if format_decimal(left) == format_decimal(right)
        else f"{format_decimal(left)} {relation} {format_decimal(right)}"
    )


def serialize_value(value: Any) -> Any:
    """Serialize `value` of any sort as JSON, with numbers as exact strings."""
    match value:
        case None | bool():
            return value
        case RandomValue():
            return {"by_outcome": serialize_value(value.by_outcome)}
        case MapValue():
            return {"parameters": list(map(format_term, value.parameters)), "body": format_term(value.body, 10**9)}
        case tuple():
            return [serialize_value(entry) for entry in value]
        case QuadraticFunction():
            return {
                "hessian": serialize_value(value.hessian),
                "linear": serialize_value(value.linear),
                "constant": serialize_value(value.constant),
            }
        case SampledFunction():
            return {
                "data": [
                    dict(zip(("point", "gradient", "value"), serialize_value(row), strict=True)) for row in value.data
                ]
            }
        case SampledMap():
            return {"data": [{"point": serialize_value(x), "value": serialize_value(y)} for x, y in value.data]}
        case ConvexHull():
            return {"points": serialize_value(value.points)}
    return format_value(value)


def _format_equations(name: str, value: Any) -> list[str]:
    match value:
        case RandomValue(by_outcome=entries):
            known = [(i, entry) for i, entry in enumerate(entries) if entry is not None]
            return [f"{line} at outcome {i}" for i, entry in known for line in _format_equations(name, entry)]
        case MapValue(parameters=parameters, body=body):
            return [f"{name}({', '.join(map(format_term, parameters))}) = {format_term(body)}"]
        case QuadraticFunction(hessian=hessian, linear=linear):
            variables = ["x"] if len(linear) == 1 else [f"x{i + 1}" for i in range(len(linear))]
            quadratic_terms = [
                (hessian[i][i] * fmpq(1, 2), f"{variables[i]}**2")
                if i == j
                else (hessian[i][j], f"{variables[i]}*{variables[j]}")
                for i, j in combinations_with_replacement(range(len(variables)), 2)
            ]
            formula = _format_sum([*quadratic_terms, *zip(linear, variables, strict=True), (value.constant, "")])
            return [f"{name}({', '.join(variables)}) = {formula}"]
        case SampledFunction(data=data):
            return [
                f"{name}({format_value(x)}) = {format_value(function_value)} with gradient {format_value(gradient)}"
                for x, gradient, function_value in data
            ]
        case SampledMap(data=pairs):
            return [f"{name}({format_value(x)}) = {format_value(y)}" for x, y in pairs]
        case ConvexHull(points=points):
            return [f"{name} = the hull of {{{', '.join(map(format_value, points))}}}"]
    return [f"{name} = {format_value(value)}"]


def _format_sum(terms: list[tuple[Number, str]]) -> str:
    addends = []
    for coefficient, monomial in terms:
        if isinstance(coefficient, Irrational):
            addends.append(f"({format_value(coefficient)})*{monomial}" if monomial else format_value(coefficient))
        elif coefficient != 0:
            numerator = (
                {"1": "", "-1": "-"}.get(str(coefficient.p), f"{coefficient.p}*") + monomial
                if monomial
                else coefficient.p
            )
            addends.append(f"{numerator}" if coefficient.q == 1 else f"{numerator}/{coefficient.q}")
    return " + ".join(addends).replace("+ -", "- ") or "0"
