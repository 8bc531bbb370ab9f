"""Read recursively defined sequences: join their cases, infer their sorts, and sort them topologically."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Ring, get_constant_value
from dgproofs.kernel.resource_limits import charge_steps
from dgproofs.kernel.signature import FixedSorts
from dgproofs.kernel.syntax.builders import BUILTIN_OPERATORS
from dgproofs.kernel.syntax.operator_chains import split_chain
from dgproofs.kernel.syntax.parser import Parser
from dgproofs.kernel.syntax.source import LocatedError, Source, read_source, split_application
from dgproofs.kernel.terms import Symbol, Term

MAX_BASE_CASES = 100


@dataclass(frozen=True)
class Case:
    """One entry of `define`: the value at the index `index` + `offset`, or at `offset` if `index` is None."""

    index: str | None
    offset: int
    parameters: tuple[str, ...]  # the names in parentheses
    source: Source


@dataclass(frozen=True)
class Definition:
    step: Case
    bases: Mapping[int, Case] = field(default_factory=dict)

    @property
    def base_count(self) -> int:
        """The first index that `step` defines. An earlier one without a base case has an arbitrary value."""
        return max([self.step.offset, *[index + 1 for index in self.bases]])


def read_cases(table: Mapping[str, Any]) -> dict[str, Definition]:
    """Group the entries of the table `define` by their sequence."""
    cases: dict[str, dict[int | None, Case]] = {}
    for pattern, text in table.items():
        name, case = _read_case(pattern, text)
        if cases.setdefault(name, {}).setdefault(None if case.index else case.offset, case) is not case:
            raise LocatedError(f"define: {name} is given twice")
    for name, by_index in cases.items():
        if None not in by_index:
            raise LocatedError(f'define: {name} has only base cases; add define."{name}[t + 1]", or use let')
    definitions = {name: Definition(c[None], {i: c[i] for i in c if i is not None}) for name, c in cases.items()}
    for name, definition in definitions.items():
        for index in range(max(definition.step.offset, 1), definition.base_count):
            if index not in definition.bases:
                raise LocatedError(
                    f'define: {name} has a later base case, but none at {index}; add define."{name}[{index}]"'
                )
    return definitions


def _read_case(pattern: str, text: object) -> tuple[str, Case]:
    head, indices, arguments = split_application(read_source("define", pattern).tree)
    name = head.id if isinstance(head, ast.Name) else "x"
    index: str | None
    match indices:
        case [ast.Name(id=index)]:
            offset = 0
        case [ast.BinOp(ast.Name(id=index), ast.Add(), ast.Constant(int(offset)))]:
            pass
        case [ast.Constant(int(offset))]:
            index = None
        case _:
            raise LocatedError(
                f'define.{name:.40}: a defined sequence has one index, as in define."{name:.40}[t]",'
                f' or "{name:.40}[0]" with "{name:.40}[t + 1]"'
            )
    names = [part.id for part in (head, *arguments) if isinstance(part, ast.Name)]
    if len(set(names) - {index}) != len(arguments) + 1 or type(offset) is not int or offset > MAX_BASE_CASES:
        raise LocatedError(
            f"define: {pattern!r:.60} is not a name such as x[t], x[0] or w[t + 1](i),"
            f" with an offset of at most {MAX_BASE_CASES}"
        )
    return name, Case(index, offset, tuple(names[1:]), read_source(f"define.{name}", text))


def read_definitions(
    parser: Parser, definitions: dict[str, Definition], random_names: frozenset[str]
) -> dict[Symbol, Term]:
    """Return each sequence with its body, which binds its signature, and declare it in `parser`.

    A sequence that is not a map gets the narrowest sort that its body allows. It follows those that it reads at t.
    """
    parser.defined = frozenset(definitions)
    for name, definition in definitions.items():
        parser.symbols[name] = _declare_sequence(name, definition, parser, name in random_names)
    while vectors := [
        name
        for name, definition in definitions.items()
        if parser.symbols[name].sort != t.VECTOR
        and not parser.symbols[name].is_map
        and any(
            _is_vector(c.source.tree, {c.index or "": False}, parser)
            for c in (definition.step, *definition.bases.values())
        )
    ]:
        parser.symbols |= {name: parser.symbols[name]._replace(sort=t.VECTOR) for name in vectors}
    initial_values = _declare_initial_values(parser, definitions)
    while True:
        parser.clear_expansions()
        bodies = _parse_bodies(parser, definitions, initial_values)
        widened = [symbol for symbol, body in bodies.items() if not t.is_subsort(body.sort, symbol.sort)]
        if not widened:
            return _sort_topologically(bodies, definitions)
        parser.symbols |= {symbol.name: symbol._replace(sort=t.REAL) for symbol in widened}


def _declare_sequence(name: str, definition: Definition, parser: Parser, is_random: bool) -> Symbol:
    location = definition.step.source.location
    declared = parser.symbols.get(name, Symbol(name, t.REAL, 1, (t.OUTCOME,) * is_random))
    for case in (definition.step, *definition.bases.values()):
        if len(case.parameters) != len(declared.arguments) - is_random:
            raise LocatedError(
                f"{location} has {len(case.parameters)} arguments in parentheses; their sorts must be declared,"
                f' as in maps."{name}[t](integer)" = "real"'
            )
    if declared.arity != 1 or (declared.sort == t.INT and not declared.is_map):
        raise LocatedError(f"{location}: a defined sequence needs no declaration, and {name} has another one")
    is_inferred = declared.sort == t.REAL and not declared.is_map and len(definition.bases) == definition.base_count
    return declared._replace(sort=t.INT) if is_inferred else declared


def _declare_initial_values(parser: Parser, definitions: dict[str, Definition]) -> dict[tuple[str, int], Term]:
    """Declare a free symbol, such as x_0, for each missing base case. Return each as a body over the signature."""
    values = {}
    for name, definition in definitions.items():
        for index in sorted(set(range(definition.base_count)) - set(definition.bases)):
            symbol = parser.symbols[name]._replace(name=f"{name}_{index}", arity=0)
            while symbol.name in parser.symbols or symbol.name in parser.lets:
                symbol = symbol._replace(name=f"{symbol.name}_")
            parser.symbols[symbol.name] = symbol
            values[name, index] = t.make_variable(
                symbol, *[t.make_bound(*pair) for pair in enumerate(symbol.arguments, 1)]
            )
    return values


def _parse_bodies(
    parser: Parser, definitions: dict[str, Definition], initial_values: dict[tuple[str, int], Term]
) -> dict[Symbol, Term]:
    bases = initial_values | {
        (name, index): _parse_case(parser, parser.symbols[name], case)
        for name, definition in definitions.items()
        for index, case in definition.bases.items()
    }
    for name, index in bases:
        bases[name, index] = _inline_base_cases(bases[name, index], index, bases)
    bodies = {}
    for name, definition in definitions.items():
        body = _parse_case(parser, parser.symbols[name], definition.step)
        for index in reversed(range(definition.base_count)):
            body = t.make_node("if", t.make_node("==", t.make_bound(0), t.make_number(index)), bases[name, index], body)
        bodies[parser.symbols[name]] = body
    return bodies


def _parse_case(parser: Parser, symbol: Symbol, case: Case) -> Term:
    sort = t.REAL if symbol.sort == t.INT and not symbol.is_map else symbol.sort
    body = parser.parse_body(case.source, (case.index or "", *case.parameters), sort, signature=symbol.signature)
    if t.CURRENT_OUTCOME.data in body.symbols:
        raise LocatedError(
            f"{case.source.location} reads a random symbol outside E(…), so it is random too;"
            f' add "{symbol.name}" to random'
        )
    if case.index is None or not case.offset:
        return body
    time_index, *arguments = [t.make_bound(*pair) for pair in enumerate(symbol.signature)]
    return t.instantiate_body(body, t.make_difference(time_index, t.make_number(case.offset)), *arguments)


def _inline_base_cases(body: Term, index: int, bases: dict[tuple[str, int], Term]) -> Term:
    """Replace reads of base cases up to `index`, so that y[0] = x[0] does not force y to follow x at every t."""

    def replace_read(term: Term, _: int) -> Term:
        is_literal = (
            term.op == "var" and term.data.arity == 1 and term.args[0].op == "num" and term.args[0].data <= index
        )
        base = bases.get((term.data.name, int(term.args[0].data))) if is_literal else None
        return term if base is None else t.instantiate_body(base, *term.args)

    return t.map_variables(body, lambda term, _: bool(term.symbols), replace_read)


def _is_vector(tree: ast.expr, local: dict[str, bool], parser: Parser, expanding: tuple[str, ...] = ()) -> bool:
    """Infer from the syntax whether `tree` is a vector. The parser then checks the sort."""
    charge_steps(4)
    match tree:
        case ast.BinOp():
            first, operations = split_chain(tree, ast.operator)
            operands = [first, *[operand for _, operand in operations]]
            return any(_is_vector(operand, local, parser, expanding) for operand in operands)
        case ast.GeneratorExp() | ast.ListComp():
            loop_names = [loop.target.id for loop in tree.generators if isinstance(loop.target, ast.Name)]
            return _is_vector(tree.elt, local | dict.fromkeys(loop_names, False), parser, expanding)
        case ast.UnaryOp() | ast.IfExp() | ast.Lambda():
            parts = [part for part in ast.iter_child_nodes(tree) if isinstance(part, ast.expr)]
            return any(_is_vector(part, local, parser, expanding) for part in parts)
    head, indices, arguments = split_application(tree)
    if not isinstance(head, ast.Name):
        return False
    if (name := head.id) in local:
        return local[name]
    if name in parser.symbols:
        return parser.symbols[name].sort == t.VECTOR
    if name in parser.lets and name not in expanding:
        parameters, source = parser.lets[name]
        parameter_is_vector = {
            p: _is_vector(arg, local, parser, expanding)
            for p, arg in zip(parameters, indices + arguments, strict=False)
        }
        return _is_vector(source.tree, parameter_is_vector, parser, (*expanding, name))
    if name in ("sum", "diff", "E") and arguments:
        return _is_vector(arguments[0], local, parser, expanding)
    rule = BUILTIN_OPERATORS[name].sort_rule if name in BUILTIN_OPERATORS else None
    return isinstance(rule, FixedSorts) and rule.result == t.VECTOR


def _sort_topologically(bodies: dict[Symbol, Term], definitions: dict[str, Definition]) -> dict[Symbol, Term]:
    ordered: dict[Symbol, Term] = {}

    def visit_symbol(symbol: Symbol, ancestors: tuple[Symbol, ...]) -> None:
        location = definitions[symbol.name].step.source.location
        if symbol in ancestors:
            raise LocatedError(f"{location} is not well-founded: its value at t depends on its own value at t")
        if symbol not in ordered:
            for other, offset in _iter_constant_offsets(symbol, bodies[symbol]):
                if offset > 0:
                    raise LocatedError(f"{location} reads {other.name} at a later index; it may read only up to t")
                if offset == 0 and other in bodies:
                    visit_symbol(other, (*ancestors, symbol))
            ordered[symbol] = bodies[symbol]

    for symbol in bodies:
        visit_symbol(symbol, ())
    return ordered


def _iter_constant_offsets(symbol: Symbol, body: Term) -> Iterator[tuple[Symbol, int]]:
    """Yield each sequence that `body` reads at t plus a constant, with that offset. Other indices need proofs."""
    placeholders, ring = t.create_placeholders(symbol.signature), Ring()
    for subterm in t.list_subterms(t.instantiate_body(body, *placeholders)):
        for index in subterm.args[: subterm.data.arity] if subterm.op == "var" else ():
            if (
                offset := get_constant_value(ring.normalize_term(t.make_difference(index, placeholders[0])))
            ) is not None:
                yield subterm.data, int(offset)
