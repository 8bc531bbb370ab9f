"""Match a claim's `let` abbreviations, which the parser expands, against terms."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from dgproofs.exporters.formulas.simplification import simplify_term
from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.syntax.source import read_pattern
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

PARAMETER_PREFIX = "?"  # keeps a parameter distinct from every declared name
_SORTS = (t.REAL, t.INT, t.VECTOR, t.FUNCTION)
_MAX_SORT_ASSIGNMENTS = 256


@dataclass(frozen=True)
class Abbreviation:
    name: str
    parameters: tuple[Symbol, ...]
    body: Term  # simplified
    is_indexed: bool  # written g[t] and not g(t)
    fixed_argument: tuple[int, Term] | None = None  # a further argument, with its position

    @property
    def is_distinctive(self) -> bool:
        """False for a number, a single name or a pattern such as x², which would match by accident."""
        return self.body.depth > 2 or (self.body.depth == 2 and not self.body.symbols <= set(self.parameters))

    def iter_specializations(self) -> Iterator["Abbreviation"]:
        """Yield the patterns with 0 or 1 for one parameter, since simplification changes their structure."""
        for (i, placeholder), value in product(enumerate(self.parameters), (t.ZERO, t.ONE)):
            if (
                placeholder.sort in t.SCALARS
                and (body := simplify_term(t.substitute_symbols(self.body, {placeholder: value}))).depth > 5
            ):
                yield replace(
                    self,
                    parameters=self.parameters[:i] + self.parameters[i + 1 :],
                    body=body,
                    fixed_argument=(i, value),
                )

    def match_arguments(self, term: Term) -> list[Term] | None:
        """Return the arguments at which the body equals `term`, which is simplified and closed."""
        if not self.body.symbols - set(self.parameters) <= term.symbols or term.depth < self.body.depth - 2:
            return None
        values: dict[Symbol, Term] = {}
        for placeholder, value in sorted(self._iter_candidate_bindings(term), key=lambda binding: binding[1].depth):
            if not value.loose and t.is_subsort(value.sort, placeholder.sort):
                values.setdefault(placeholder, value)
        if len(values) < len(self.parameters) or simplify_term(t.substitute_symbols(self.body, values)) is not term:
            return None
        arguments = [values[placeholder] for placeholder in self.parameters]
        if self.fixed_argument:
            arguments.insert(*self.fixed_argument)
        return arguments

    def _iter_candidate_bindings(self, term: Term) -> Iterator[tuple[Symbol, Term]]:
        worklist, visited = [(self.body, term)], set()
        while worklist:
            pattern, subterm = pair = worklist.pop()
            if pair in visited or pattern.symbols.isdisjoint(self.parameters):
                continue
            visited.add(pair)
            match pattern.op, pattern.args:
                case "var", ():
                    yield pattern.data, subterm
                case "+", (first, offset) if offset.op == "num" and first.op == "var" and subterm.sort in t.SCALARS:
                    worklist.append((first, simplify_term(t.make_difference(subterm, offset))))
                case "*", (first, *rest) if subterm.op == "*" and len(subterm.args) > len(pattern.args):
                    worklist.append((first, t.make_product(*subterm.args[: -len(rest)])))
                    worklist += zip(rest, subterm.args[-len(rest) :], strict=True)
                case _ if pattern.op == subterm.op:
                    worklist += zip(reversed(pattern.args), reversed(subterm.args), strict=False)


def collect_conditional_definitions(statement: Statement) -> list[Abbreviation]:
    """Return an abbreviation for each sequence that `statement` defines by cases."""
    placeholder = Symbol(f"{PARAMETER_PREFIX}t", t.INT)
    bodies = {
        symbol.name: simplify_term(t.instantiate_body(body, t.make_variable(placeholder), t.CURRENT_OUTCOME))
        for symbol, body in statement.definitions.items()
        if not symbol.is_map
    }
    return [Abbreviation(name, (placeholder,), body, True) for name, body in bodies.items() if body.op == "if"]


def collect_abbreviations(statement: Statement) -> list[Abbreviation]:
    """Return the `let`s of `statement` in order, without those that are unused and do not parse."""
    argument_sorts = {name: tuple(arg.sort for arg in args) for name, args in statement.parser.expansions}
    abbreviations = []
    for pattern, text in statement.table.get("let", {}).items():
        name, parameters = read_pattern("let", pattern)
        choices: list[tuple[str, ...]] = [
            (t.REAL, t.INT) if sort in t.SCALARS else (sort,) for sort in argument_sorts.get(name, ())
        ]
        for sorts in islice(product(*choices or [_SORTS] * len(parameters)), _MAX_SORT_ASSIGNMENTS):
            symbols = tuple(
                Symbol(PARAMETER_PREFIX + parameter, sort) for parameter, sort in zip(parameters, sorts, strict=True)
            )
            with suppress(BadInput):
                local = dict(zip(parameters, map(t.make_variable, symbols), strict=True))
                body = statement.parse_expression("let", text, None, local, outcome=t.CURRENT_OUTCOME)
                abbreviations.append(Abbreviation(name, symbols, simplify_term(body), "[" in pattern))
                break
    return abbreviations
