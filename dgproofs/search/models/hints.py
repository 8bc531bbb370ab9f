"""Parse the `witness` hint of a claim, a partial assignment, into terms."""

import ast
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import require_list, require_table
from dgproofs.kernel.models.assignments import MAX_DIMENSION
from dgproofs.kernel.models.probability_spaces import ProbabilitySpace, read_probability_space
from dgproofs.kernel.syntax.parser import Parser
from dgproofs.kernel.syntax.source import list_subscripts, read_source
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term
from dgproofs.search.models.map_templates import MapFormula, choose_parameter_names, list_argument_sorts

IndexPattern = tuple[int | None, ...]  # the literal value of each index, or None for a name

# The list nesting depth of each field of a function.
_NESTING_DEPTHS = {"hessian": 2, "linear": 1, "constant": 0, "point": 1, "gradient": 1, "value": 0}


@dataclass(frozen=True)
class MapHint:
    """The term of a map. Each coefficient is a subterm that does not depend on the map's arguments."""

    formula: MapFormula
    coefficients: tuple[Term, ...]


@dataclass
class WitnessHint:
    """A partial assignment in the witness layout: a number is a term, and a vector is a term or a tuple."""

    values: dict[Symbol, dict[IndexPattern, Any]] = field(default_factory=dict)
    dimension: int | None = None
    space: ProbabilitySpace | None = None

    def find_entry(self, symbol: Symbol, indices: tuple[int, ...]) -> tuple[Any, tuple[int, ...]] | None:
        """Return the value of the most specific key that matches `indices`, and the values of its bound variables.

        For a random `symbol`, the last of `indices` is an outcome.
        """
        entries, indices, outcome = self.values.get(symbol, {}), indices[: symbol.arity], indices[symbol.arity :]
        matching_keys = [key for key in entries if all(k in (None, i) for k, i in zip(key, indices, strict=True))]
        if not matching_keys:
            return None
        key = min(matching_keys, key=lambda key: key.count(None))
        value = entries[key]
        if isinstance(value, dict) and "by_outcome" in value:
            value = value["by_outcome"][outcome[0] % len(value["by_outcome"])]
        return value, (*[i for k, i in zip(key, indices, strict=True) if k is None], *outcome)


def read_hint(statement: Statement, raw_value: object) -> WitnessHint:
    if not isinstance(raw_value, dict):
        raise BadInput('witness must be a table such as { T = 2, x = ["1/2"] }')
    hint = WitnessHint()
    options = {
        key: raw_value[key] for key in ("outcomes", "dimension") if key in raw_value and key not in statement.symbols
    }
    if "outcomes" in options:
        hint.space = _read_outcomes(options["outcomes"])
    if "dimension" in options:
        hint.dimension = options["dimension"]
        if type(hint.dimension) is not int or not 1 <= hint.dimension <= MAX_DIMENSION:
            raise BadInput(
                f"witness.dimension is {hint.dimension!r:.20}; expected an integer from 1 to {MAX_DIMENSION}"
            )
    for key, value in raw_value.items():
        if key in options:
            continue
        location = f"witness.{key!s:.40}"
        name, pattern, index_names, parameters = _read_key(location, key)
        if name in statement.table.get("set", {}):
            continue
        symbol = _resolve_symbol(statement, location, name, len(pattern), len(parameters))
        if pattern in hint.values.setdefault(symbol, {}):
            raise BadInput(f"{location} is given twice")
        hint.values[symbol][pattern] = _HintValueParser(statement, hint, symbol, index_names, parameters).parse_entry(
            location, value
        )
    return hint


def _read_outcomes(raw_value: object) -> ProbabilitySpace:
    rows = [
        require_table(row, "witness.outcomes", ("probability", "path"))
        for row in require_list(raw_value, "witness.outcomes")
    ]
    probabilities = [
        Parser({}).parse_source(read_source("witness.outcomes", _get_text(row["probability"]))) for row in rows
    ]
    if any(probability.op != "num" for probability in probabilities):
        raise BadInput('witness.outcomes: a probability must be a rational number such as "1/2"')
    try:
        return read_probability_space(
            [row | {"probability": str(p.data)} for row, p in zip(rows, probabilities, strict=True)]
        )
    except (Rejected, BadInput) as error:
        raise BadInput(f"witness.outcomes: {error}") from None


def _get_text(raw_value: object) -> object:
    return repr(raw_value) if type(raw_value) in (int, float) else raw_value


def _read_key(location: str, key: object) -> tuple[str, IndexPattern, tuple[str, ...], tuple[str, ...]]:
    tree = read_source(location, key).tree
    tree, arguments = (tree.func, tree.args) if isinstance(tree, ast.Call) else (tree, [])
    parameters = [argument.id for argument in arguments if isinstance(argument, ast.Name)]
    head, indices = (tree.value, list_subscripts(tree)) if isinstance(tree, ast.Subscript) else (tree, [])
    index_names = [index.id for index in indices if isinstance(index, ast.Name)]
    pattern = [i.value if isinstance(i, ast.Constant) and type(i.value) is int else None for i in indices]
    if not isinstance(head, ast.Name) or len({*index_names, *parameters}) != pattern.count(None) + len(arguments):
        raise BadInput(f'{location}: a key is a name such as x, "x[t]" or "x[1]", or for a map "F(v)"')
    return head.id, tuple(pattern), tuple(index_names), tuple(parameters)


def _resolve_symbol(statement: Statement, location: str, name: str, arity: int, parameter_count: int) -> Symbol:
    symbol = statement.symbols.get(name)
    if symbol in statement.definitions or name in statement.parser.lets:
        raise BadInput(f"{location}: the claim defines {name}, so a witness cannot choose it")
    if symbol is None:
        suggestions = get_close_matches(name, statement.symbols, 1)
        raise BadInput(
            f"{location}: the claim declares no {name:.40}"
            + (f"; did you mean {suggestions[0]}?" if suggestions else "")
        )
    parameters = choose_parameter_names(symbol, statement.indices[name])
    if (symbol.arity, len(parameters)) != (arity, parameter_count):
        indices = f"[{', '.join(statement.indices[name])}]" if symbol.arity else ""
        arguments = f"({', '.join(parameters)})" if parameters else ""
        raise BadInput(f'{location}: write this key as "{name}{indices}{arguments}"')
    return symbol


@dataclass(frozen=True)
class _HintValueParser:
    statement: Statement
    hint: WitnessHint
    symbol: Symbol
    index_names: tuple[str, ...]
    parameters: tuple[str, ...]

    def parse_entry(self, location: str, raw_value: Any) -> Any:
        if not (isinstance(raw_value, dict) and "by_outcome" in raw_value):
            return self._parse_value(location, self.symbol.sort, raw_value)
        if not self.symbol.is_random:
            raise BadInput(f"{location}: by_outcome needs {self.symbol.name} to be listed under `random`")
        if self.hint.space is None:
            raise BadInput(f'{location}: by_outcome needs `outcomes`, a list of {{ probability = "1/2", path = [0] }}')
        entries = require_table(raw_value, location, ("by_outcome",))["by_outcome"]
        entries = require_list(entries, f"{location}.by_outcome", len(self.hint.space.outcomes))
        return {"by_outcome": [self._parse_value(location, self.symbol.sort, entry) for entry in entries]}

    def _parse_map(self, location: str, raw_value: Any) -> MapHint:
        sorts = list_argument_sorts(self.symbol)
        variables = [t.make_variable(Symbol(f"#parameter {i}", sort)) for i, sort in enumerate(sorts)]
        parameters = [variable.data for variable in variables]
        term = self._parse_term(
            location, self.symbol.sort, raw_value, dict(zip(self.parameters, variables, strict=True))
        )
        coefficients: dict[Term, Symbol] = {}

        def extract_coefficients(part: Term, depth: int) -> Term:
            is_constant = part.symbols.isdisjoint(parameters) and not any(part.loose_sorts[:depth])
            if is_constant and (part.symbols or part.loose) and part.sort in (*t.SCALARS, t.VECTOR):
                coefficient = t.instantiate_body(
                    part,
                    *[t.create_placeholders([s or t.INT])[0] for s in (*part.loose_sorts, *[None] * depth)[:depth]],
                )
                return t.make_variable(
                    coefficients.setdefault(coefficient, Symbol(f"#coefficient {len(coefficients)}", part.sort))
                )
            if part.op == "var" and part.data not in parameters:
                raise BadInput(
                    f"{location}: write out {part.data.name}; here it depends on a parameter or a loop variable"
                )
            last = len(part.args) - 1 if part.op in t.ALL_BINDERS else None
            return t.make_term(
                part.op, [extract_coefficients(a, depth + (i == last)) for i, a in enumerate(part.args)], part.data
            )

        body = extract_coefficients(term, 0)
        body = t.bind_symbols(body, *parameters, *coefficients.values())
        return MapHint(
            MapFormula(tuple(range(len(sorts))), body, tuple(c.sort for c in coefficients)), tuple(coefficients)
        )

    def _parse_value(self, location: str, sort: str, raw_value: Any) -> Any:
        if self.symbol.is_map:
            return self._parse_map(location, raw_value)
        if sort == t.VECTOR:
            return self._parse_vector(location, raw_value)
        if sort == t.SET:
            points = require_list(require_table(raw_value, location, ("points",))["points"], f"{location}.points")
            if not points:
                raise BadInput(f"{location}.points must list at least one point")
            return {"points": tuple(self._parse_vector(f"{location}.points", point) for point in points)}
        if sort != t.FUNCTION:
            return self._parse_term(location, sort, raw_value)
        if isinstance(raw_value, dict) and "data" in raw_value:
            rows = require_list(require_table(raw_value, location, ("data",))["data"], f"{location}.data")
            samples = [require_table(row, f"{location}.data", ("point", "gradient", "value")) for row in rows]
            return {"data": tuple(self._parse_fields(f"{location}.data", sample) for sample in samples)}
        return self._parse_fields(location, require_table(raw_value, location, (), ("hessian", "linear", "constant")))

    def _parse_fields(self, location: str, table: dict[str, Any]) -> dict[str, Any]:
        return {
            key: self._parse_field(f"{location}.{key}", _NESTING_DEPTHS[key], raw_field)
            for key, raw_field in table.items()
        }

    def _parse_field(self, location: str, depth: int, raw_value: Any) -> Any:
        if depth == 2:
            return self._parse_symmetric_matrix(location, raw_value)
        return self._parse_vector(location, raw_value) if depth else self._parse_term(location, t.REAL, raw_value)

    def _parse_symmetric_matrix(self, location: str, raw_value: Any) -> tuple[Any, ...]:
        rows = tuple(
            self._parse_vector(location, require_list(row, f"a row of {location}"))
            for row in self._validate_coordinates(location, raw_value)
        )
        if rows != tuple(zip(*rows, strict=True)):
            raise BadInput(f"{location} must be symmetric")
        return rows

    def _parse_vector(self, location: str, raw_value: Any) -> Any:
        if isinstance(raw_value, list):
            return tuple(
                self._parse_term(location, t.REAL, entry) for entry in self._validate_coordinates(location, raw_value)
            )
        term = self._parse_term(location, None, raw_value)
        if term.sort != t.VECTOR and term is not t.ZERO:
            raise BadInput(f'{location} is a vector: write a list of coordinates such as [1, "1/2"]')
        return t.ZERO_VECTOR if term is t.ZERO else term

    def _validate_coordinates(self, location: str, raw_value: Any) -> list[Any]:
        if not require_list(raw_value, location):
            raise BadInput(f"{location} needs at least one coordinate")
        if self.hint.dimension not in (None, len(raw_value)):
            raise BadInput(
                f"{location} has dimension {len(raw_value)}, but an earlier vector has {self.hint.dimension}"
            )
        self.hint.dimension = len(raw_value)
        return list(raw_value)

    def _parse_term(
        self, location: str, sort: str | None, raw_value: Any, local: dict[str, Term] | None = None
    ) -> Term:
        signature = (t.INT,) * len(self.index_names) + (t.OUTCOME,) * self.symbol.is_random
        term = self.statement.parse_expression(
            location, _get_text(raw_value), sort, local, self.index_names, signature=signature
        )
        if t.CURRENT_OUTCOME.data in term.symbols:
            raise BadInput(f"{location}: the value is random, but {self.symbol.name} is not listed under `random`")
        return term
