"""Read the values that a witness gives to the symbols of a statement."""

import re
from functools import cached_property
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected, require_true
from dgproofs.kernel.json_reader import RATIONAL_PATTERN, parse_rational, require_index, require_list, require_table
from dgproofs.kernel.models.deferred_reals import DeferredField
from dgproofs.kernel.models.evaluator import Index, Model
from dgproofs.kernel.models.exact_reals import Field, Irrational, Number, charge_number
from dgproofs.kernel.models.interpretations import (
    ConvexHull,
    ExplicitMap,
    QuadraticFunction,
    SampledFunction,
    SampledMap,
    Vector,
)
from dgproofs.kernel.models.probability_spaces import ONE_OUTCOME, read_probability_space
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.syntax.parser import Parser
from dgproofs.kernel.syntax.source import read_source
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

MAX_DIMENSION = 2000
_INDEX_KEY_PATTERN = re.compile(r"(0|[1-9][0-9]{0,8})(,(0|[1-9][0-9]{0,8}))*")


class Assignment:
    """Reads {"dimension": d, "values": {name: value}, "outcomes": [...]} into `model`. It checks no hypothesis."""

    def __init__(self, statement: Statement, serialized: object) -> None:
        table = require_table(serialized, "a witness", ("dimension", "values"), ("let", "outcomes", "proofs"))
        dimension = require_index(table["dimension"], MAX_DIMENSION + 1, "the dimension")
        space = read_probability_space(table["outcomes"]) if "outcomes" in table else ONE_OUTCOME
        free_symbols = {name: s for name, s in statement.symbols.items() if s not in statement.definitions}
        self.uses_interpolation = False  # whether it depends on the interpolation theorem
        self.statement, self.field, self.serialized = statement, DeferredField() if "let" in table else Field(), table
        self._values = require_table(table["values"], "a witness", tuple(free_symbols))
        self._objects: dict[tuple[Symbol, tuple[Index, ...]], Any] = {}
        self._terms: dict[tuple[Symbol, str, tuple[str, ...]], Term] = {}
        self._entries = {
            (s, subscripts): entry
            for s in free_symbols.values()
            for subscripts, entry in self._read_listed_entries(s).items()
        }
        self.listed_indices = {index for _, subscripts in self._entries for index in subscripts if index is not None}
        self.model = Model(self.field, dimension, self.get_entry, statement.definitions, self.listed_indices, space)
        self._named_vectors: dict[str, Vector] = {}
        self._read_named_vectors(table.get("let", {}))
        for symbol, subscripts in self._entries:
            for outcome in space.outcomes if symbol.is_random else [0]:
                self.get_entry(symbol, (*subscripts, outcome) if symbol.is_random else subscripts)

    @cached_property
    def _reads_subdifferential(self) -> bool:
        statement = self.statement
        terms = [term for term in (*statement.hypotheses, statement.goal, statement.objective) if term is not None]
        return any(part.op in ("prox", "subgradient") for term in terms for part in t.list_subterms(term))

    def _read_named_vectors(self, table: object) -> None:
        """Read `table`, where each vector is a list, or a term in earlier names and the claim's real symbols."""
        if not isinstance(table, dict):
            raise BadInput(f'"let" of a witness must be a table, not {table!r:.40}')
        reals = {name: s for name, s in self.statement.symbols.items() if s.sort in t.SCALARS and not s.arguments}
        parser = Parser(reals)
        for name, entry in table.items():
            require_true(name not in reals, f"let: the name {name:.40} is already taken")
            symbol = Symbol(f"#{name}", t.VECTOR)
            if isinstance(entry, str):
                vector = self.model.evaluate_term(parser.parse_source(read_source(f"let.{name}", entry), t.VECTOR))
            else:
                vector = tuple(map(parse_rational, require_list(entry, f"let.{name:.40}", self.model.dimension)))
            self._named_vectors[name] = self._objects[symbol, ()] = self.field.name_value(vector)
            parser.symbols[name] = symbol

    def _read_listed_entries(self, symbol: Symbol) -> dict[tuple[Index, ...], Any]:
        if not symbol.arity:
            return {(): self._values[symbol.name]}
        keys = require_table(self._values[symbol.name], symbol.name, ("at", "else"))["at"]
        if not isinstance(keys, dict) or not all(_INDEX_KEY_PATTERN.fullmatch(key) for key in keys):
            raise BadInput(f'{symbol.name}: "at" must be a table with keys such as "3" or "1,2"')
        for key in keys:
            if (index_count := key.count(",") + 1) != symbol.arity:
                raise Rejected(f"{symbol.name}: the key {key!r:.40} has {index_count} indices; expected {symbol.arity}")
        return {tuple(map(int, key.split(","))): entry for key, entry in keys.items()}

    def get_entry(self, symbol: Symbol, key: tuple[Index, ...]) -> Any:
        """Return the value of `symbol` at `key`: its indices, and then its outcome if it is random."""
        if (symbol, key) not in self._objects:
            subscripts = key[: symbol.arity]
            is_listed = (symbol, subscripts) in self._entries
            serialized: Any = self._entries[symbol, subscripts] if is_listed else self._values[symbol.name]["else"]
            if symbol.is_random and isinstance(serialized, dict) and "by_outcome" in serialized:
                entries: Any = require_table(serialized, symbol.name, ("by_outcome",))["by_outcome"]
                entries = require_list(entries, f"{symbol.name}: by_outcome", len(self.model.space.outcomes))
                serialized = entries[key[-1]]
            self._objects[symbol, key] = self._parse_value(symbol, subscripts, serialized)
        return self._objects[symbol, key]

    def _parse_term(self, symbol: Symbol, text: object, sort: str, parameters: tuple[str, ...] = ()) -> Term:
        """Parse `text`, which may use only the index names of `symbol` and the `parameters`."""
        if not isinstance(text, str):
            raise BadInput(f"the value of {symbol.name} must be a string, not {text!r:.40}")
        if (symbol, text, parameters) not in self._terms:
            source = read_source(f"the value of {symbol.name}", text)
            names = (*self.statement.indices[symbol.name], *parameters)
            term = Parser({}).parse_body(source, names, sort, None, symbol.signature[: len(names)])
            require_true(not term.symbols, f"the value of {symbol.name} must be a closed term")
            self._terms[symbol, text, parameters] = term
        return self._terms[symbol, text, parameters]

    def _parse_map(self, symbol: Symbol, serialized: object) -> ExplicitMap:
        table = require_table(serialized, symbol.name, ("parameters", "body"))
        count = len(symbol.arguments) - symbol.is_random
        parameters = tuple(require_list(table["parameters"], f"the parameters of {symbol.name}", count))
        names = (*self.statement.indices[symbol.name], *parameters)
        if not all(isinstance(name, str) and name.isidentifier() for name in names) or len(set(names)) < len(names):
            raise BadInput(f"{symbol.name}: got the indices and parameters {names!r:.60}; expected distinct names")
        return ExplicitMap(parameters, self._parse_term(symbol, table["body"], symbol.sort, parameters))

    def _parse_value(self, symbol: Symbol, subscripts: tuple[Index, ...], serialized: Any) -> Any:
        def parse_number(text: object) -> Number:
            charge_steps(3)
            if not isinstance(text, str) or RATIONAL_PATTERN.fullmatch(text):
                return charge_number(parse_rational(text))
            return self.model.evaluate_term(self._parse_term(symbol, text, t.REAL), subscripts)

        def parse_vector(entries: object) -> Vector:
            if isinstance(entries, str) and entries in self._named_vectors:
                return self._named_vectors[entries]
            return tuple(map(parse_number, require_list(entries, f"a vector of {symbol.name}", self.model.dimension)))

        is_operator = (symbol.signature, symbol.sort) == ((t.VECTOR,), t.VECTOR)
        if is_operator and isinstance(serialized, dict) and "data" in serialized:
            self.uses_interpolation = True
            rows = require_list(require_table(serialized, symbol.name, ("data",))["data"], "data")
            rows = [require_table(row, "a sample", ("point", "value")) for row in rows]
            return SampledMap(
                self.field, tuple((parse_vector(row["point"]), parse_vector(row["value"])) for row in rows)
            )
        if symbol.is_map:
            return self._parse_map(symbol, serialized)
        if symbol.sort == t.VECTOR:
            return parse_vector(serialized)
        if symbol.sort == t.SET:
            require_true(
                self.statement.declarations[symbol].is_interpolable,
                f"points do not determine the class of {symbol.name}",
            )
            points = require_list(require_table(serialized, symbol.name, ("points",))["points"], "points")
            require_true(len(points) > 0, f"the set {symbol.name} is empty")
            return ConvexHull(self.field, tuple(map(parse_vector, points)))
        if symbol.sort == t.FUNCTION and isinstance(serialized, dict) and "data" in serialized:
            if not self.statement.declarations[symbol].is_interpolable:
                raise Rejected(
                    f"{symbol.name}: no interpolation theorem extends data to its class; expected a quadratic"
                )
            self.uses_interpolation = True
            rows = require_list(require_table(serialized, symbol.name, ("data",))["data"], "data")
            rows = [require_table(row, "a sample", ("point", "gradient", "value")) for row in rows]
            data = [
                (parse_vector(row["point"]), parse_vector(row["gradient"]), parse_number(row["value"])) for row in rows
            ]
            is_convex = all(c.is_convex for c in self.statement.declarations[symbol].classes)
            return SampledFunction(self.field, tuple(data), is_convex and self._reads_subdifferential)
        if symbol.sort == t.FUNCTION:
            table = require_table(serialized, symbol.name, ("hessian", "linear", "constant"))
            hessian = tuple(map(parse_vector, require_list(table["hessian"], "a Hessian", self.model.dimension)))
            return QuadraticFunction(
                self.field, hessian, parse_vector(table["linear"]), parse_number(table["constant"])
            )
        value = parse_number(serialized)
        is_well_sorted = symbol.sort != t.INT or (not isinstance(value, Irrational) and value.q == 1)
        require_true(
            is_well_sorted, f"the witness gives the natural {symbol.name} a fractional value; expected an integer"
        )
        return value
