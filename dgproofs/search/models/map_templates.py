"""Templates of maps: a closed term with unknown coefficients, or a table of values at the arguments that are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations_with_replacement, count
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.models.residuals import convert_to_term
from dgproofs.kernel.syntax.parser import Parser
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.syntax.source import read_source
from dgproofs.kernel.terms import Symbol, Term

# By the sort of the result, simplest first.
MAP_FAMILIES = {
    t.REAL: ("homogeneous", "quadratic", "norm", "kink", "huber", "step"),
    t.VECTOR: ("homogeneous", "affine", "step", "clip"),
    t.INT: ("constant", "step"),
}
_PARAMETER_NAMES = {t.INT: "ijk", t.REAL: "xyz", t.VECTOR: "vwu"}

NodeEvaluator = Callable[[Any], Any]  # the exact value of a node, or of a tuple of nodes


@dataclass(frozen=True)
class MapFormula:
    """The bound variables of `body` are the map's arguments in `positions`, and then the coefficients."""

    positions: tuple[int, ...]
    body: Term
    coefficient_sorts: tuple[str, ...]


@dataclass
class MapTemplate:
    """One entry of a map. The arguments outside `formula.positions` select a row of coefficients."""

    symbol: Symbol
    formula: MapFormula
    rows: dict[tuple[Any, ...], tuple[Any, ...]] = field(default_factory=dict)

    def serialize_map(self, index_names: tuple[str, ...], evaluate: NodeEvaluator) -> dict[str, Any]:
        """Return the map as a term. The last row is the value at every other argument."""
        names = choose_parameter_names(self.symbol, index_names)
        parameters = [
            t.make_variable(Symbol(name, sort)) for name, sort in zip(names, self.symbol.arguments, strict=False)
        ]
        selectors = [parameter for i, parameter in enumerate(parameters) if i not in self.formula.positions]
        arguments = [parameters[i] for i in self.formula.positions]
        cases: dict[str, str] = {}
        for key, coefficients in self.rows.items():
            equations = [t.make_node("==", p, _build_literal(evaluate(k))) for p, k in zip(selectors, key, strict=True)]
            body = t.instantiate_body(self.formula.body, *arguments, *map(_build_literal, evaluate(coefficients)))
            cases.setdefault(_format_fully(t.make_conjunction(*equations)), _format_fully(_simplify_term(body)))
        default = list(cases.values())[-1]
        branches = [
            f"{f'({body})' if ' if ' in body else body} if {condition} else "
            for condition, body in cases.items()
            if body != default
        ]
        return {"parameters": list(names), "body": "".join(branches) + default}


def list_argument_sorts(symbol: Symbol) -> tuple[str, ...]:
    return symbol.arguments[:-1] if symbol.is_random else symbol.arguments


def choose_parameter_names(symbol: Symbol, index_names: tuple[str, ...]) -> tuple[str, ...]:
    names: list[str] = []
    for sort in list_argument_sorts(symbol):
        candidates = (letter + str(n or "") for n in count() for letter in _PARAMETER_NAMES[sort])
        names.append(next(name for name in candidates if name not in (*index_names, *names)))
    return tuple(names)


@cache
def build_map_formula(symbol: Symbol, family: str, dimension: int) -> MapFormula:
    """Return the formula of `family` in the reals and vectors among the arguments; for "table", one coefficient."""
    sorts = list_argument_sorts(symbol)
    positions = () if family == "table" else tuple(i for i, sort in enumerate(sorts) if sort != t.INT)
    parameters = {f"p{i}": sorts[i] for i in positions}
    coefficients: dict[str, str] = {}

    def add_coefficient(sort: str = symbol.sort) -> str:
        coefficients[name := f"c{len(coefficients)}"] = sort
        return name

    text = " + ".join(
        _iter_addends(family if positions else "constant", symbol.sort, parameters, dimension, add_coefficient)
    )
    variables = parameters | coefficients
    body = Parser({}).parse_body(
        read_source("a template", text), tuple(variables), symbol.sort, None, tuple(variables.values())
    )
    return MapFormula(positions, body, tuple(coefficients.values()))


def _iter_addends(
    family: str, sort: str, parameters: dict[str, str], dimension: int, add_coefficient: Callable[..., str]
) -> Iterator[str]:
    reals, vectors = ([name for name in parameters if parameters[name] == s] for s in (t.REAL, t.VECTOR))
    vector_coordinates = [(f"dot({v}, basis({i}))", f"basis({i})") for v in vectors for i in range(dimension)]
    coordinates = [*reals, *[coordinate for coordinate, _ in vector_coordinates]]

    def build_affine_form() -> str:
        return " + ".join([*[f"{add_coefficient()}*{z}" for z in coordinates], add_coefficient()])

    match family:
        case "homogeneous":
            yield from (f"{add_coefficient()}*{x}" for x in reals)
            yield from (f"{add_coefficient(t.REAL)}*{v if sort == t.VECTOR else f'sqnorm({v})'}" for v in vectors)
            if sort == t.VECTOR and dimension > 1:  # a rotation of the first two coordinates
                rotations = (f"dot({v}, basis(0))*basis(1) - dot({v}, basis(1))*basis(0)" for v in vectors)
                yield from (f"{add_coefficient(t.REAL)}*({rotation})" for rotation in rotations)
        case "affine":
            yield from (f"{z}*{add_coefficient()}" for z in coordinates)
            yield add_coefficient()
        case "quadratic":
            yield from (f"{add_coefficient()}*{y}*{z}" for y, z in combinations_with_replacement(coordinates, 2))
            yield build_affine_form()
        case "norm":
            yield from (f"{add_coefficient()}*abs({z})" for z in coordinates)
        case "kink":
            yield f"{add_coefficient()}*max({build_affine_form()}, {build_affine_form()})"
        case "huber":
            clipped = [f"max(-1, min(1, {z}))" for z in coordinates]
            yield from (f"{add_coefficient()}*{c}*({z} - {c}/2)" for z, c in zip(coordinates, clipped, strict=True))
        case "clip":
            low, high, scale, slope = (add_coefficient(t.REAL) for _ in range(4))
            pairs = vector_coordinates or [(x, "basis(0)") for x in reals]
            yield from (f"({scale}*max({low}, min({high}, {z})) + {slope}*{z})*{unit}" for z, unit in pairs)
        case "step":
            yield f"({add_coefficient()} if {coordinates[0]} > {add_coefficient(t.REAL)} else {add_coefficient()})"
        case _:
            yield add_coefficient()


def _build_literal(value: Any) -> Term:
    if not isinstance(value, tuple):
        number: Term = convert_to_term(value)
        return _simplify_term(number)
    units = [t.make_node("basis", t.make_number(i)) for i in range(len(value))]
    return _simplify_term(t.make_sum(*map(t.make_product, convert_to_term(value), units)))


def _simplify_term(term: Term) -> Term:
    """Remove the addends that are 0 and the factors that are 1, and merge the literals of each product."""
    args = [_simplify_term(arg) for arg in term.args]
    zeros = (t.ZERO, t.ZERO_VECTOR)
    if term.op == "+":
        addends = [part for arg in args for part in (arg.args if arg.op == "+" else [arg]) if part not in zeros]
        return t.make_sum(*addends) if addends else t.get_zero_like(term)
    if term.op == "if" and args[1] is args[2]:
        return args[1]
    if term.op != "*":
        return t.make_term(term.op, args, term.data)
    if any(arg in zeros for arg in args):
        return t.get_zero_like(term)
    coefficient, factors = fmpq(1), []
    for arg in args:
        coefficient, arg = (-coefficient, arg.args[0]) if arg.op == "-" else (coefficient, arg)
        for factor in arg.args if arg.op == "*" else [arg]:
            coefficient *= factor.data if factor.op == "num" else 1
            factors += [] if factor.op == "num" else [factor]
    if not factors:
        return t.make_number(coefficient)
    if len(factors) == 2 and factors[0] is factors[1]:
        factors = [t.make_node("**", factors[0], t.TWO)]
    product = t.make_product(*([] if abs(coefficient) == 1 else [t.make_number(abs(coefficient))]), *factors)
    return product if coefficient > 0 else t.make_node("-", product)


def _format_fully(term: Term) -> str:
    return format_term(term, 10**9)
