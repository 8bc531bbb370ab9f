"""Parse a claim's table into a statement: symbols, ordered hypotheses, and a goal or an objective."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.json_reader import require_list, require_table
from dgproofs.kernel.resource_limits import limit_work
from dgproofs.kernel.syntax.binder_names import BinderNames
from dgproofs.kernel.syntax.declarations import Declaration, read_declaration
from dgproofs.kernel.syntax.definedness import (
    ConditionCollector,
    Obligation,
    build_causality_conditions,
    build_domain_conditions,
    list_guard_binders,
)
from dgproofs.kernel.syntax.parser import BUILTINS, Parser
from dgproofs.kernel.syntax.printer import CURRENT_OUTCOME_NAME, format_term
from dgproofs.kernel.syntax.recursive_definitions import read_cases, read_definitions
from dgproofs.kernel.syntax.source import Source, read_pattern, read_source, split_application
from dgproofs.kernel.terms import Symbol, Term, make_node

STATEMENT_KEYS = (
    "reals",
    "naturals",
    "vectors",
    "functions",
    "sets",
    "maps",
    "random",
    "let",
    "define",
    "assume",
    "goal",
    "maximize",
    "minimize",
    "set",
)
_SORTS = {"reals": t.REAL, "naturals": t.INT, "vectors": t.VECTOR, "functions": t.FUNCTION, "sets": t.SET}


@dataclass(frozen=True)
class Statement:
    """For all values of `symbols` that satisfy `hypotheses`, `goal` holds (or `objective` is to be bounded)."""

    table: dict[str, Any]
    symbols: dict[str, Symbol]  # declared and defined, except those that `set` fixes
    indices: dict[str, tuple[str, ...]]  # the names of each symbol's bracket indices
    declarations: dict[Symbol, Declaration]  # of the functions and sets
    definitions: dict[Symbol, Term]  # each body binds the signature of its symbol
    hypotheses: tuple[Term, ...]  # from declarations, `assume` and `define`
    recursion: range  # the indices of the definitions' equations among the hypotheses
    goal: Term | None
    objective: Term | None
    settings: dict[Symbol, Term]
    parser: Parser
    binder_names: BinderNames
    minimized: Symbol | None = None  # the real that is to be made as small as the goal allows

    def parse_expression(
        self, location: str, text: object, sort: str | None = None, local: Mapping[str, Term | Symbol] | None = None,
        indices: tuple[str, ...] = (), *, signature: tuple[str, ...] | None = None, outcome: Term | None = None,
    ) -> Term:  # fmt: skip
        """Parse `text` in this statement's scope; with `indices`, as a body that binds them, as `parse_body` does.

        Random symbols are read at `outcome`. Without it, a formula is stated for every outcome.
        """
        body = self.parser.parse_body(read_source(location, text), indices, sort, local, signature)
        body = t.substitute_symbols(body, self.settings)
        if outcome is not None:
            return t.substitute_symbols(body, {t.CURRENT_OUTCOME.data: outcome})
        return t.quantify_current_outcome(body) if body.sort == t.FORMULA else body

    def format_term(self, term: Term, limit: int = 2000) -> str:
        """Return `term` as text with the user's bound names, truncated after `limit` characters."""
        return format_term(term, limit, self.binder_names)

    def format_source_term(self, obligation: Obligation, limit: int = 2000) -> str:
        """Return the term that caused `obligation` as text, with the bound names of its formula."""
        symbol_names = [symbol.name for symbol in obligation.formula.symbols | obligation.source_term.symbols]
        bound_names: tuple[str, ...] = ()
        for binder in list_guard_binders(obligation.formula):
            name = self.binder_names.choose_name(binder, [*symbol_names, *bound_names])
            bound_names = (CURRENT_OUTCOME_NAME if binder.data == t.OUTCOME else name, *bound_names)
        return format_term(obligation.source_term, limit, self.binder_names, bound_names)

    @cached_property
    @limit_work()
    def foundation(self) -> tuple[Obligation, ...]:
        """The obligations that the definitions are well-founded and causal, without their own equations."""
        order = list(self.definitions)
        definition_conditions = [
            build_causality_conditions(symbol, self.definitions[symbol], frozenset(order[i:]))
            for i, symbol in enumerate(order)
        ]
        merged = {
            formula: source_term for conditions in definition_conditions for formula, source_term in conditions.items()
        }
        return tuple(Obligation(self.recursion.start, formula, source_term) for formula, source_term in merged.items())

    @cached_property
    @limit_work()
    def definedness(self) -> tuple[Obligation, ...]:
        """The obligations that each term is defined, from earlier hypotheses; in a definition, all equations."""
        collector = ConditionCollector(build_domain_conditions)
        obligations: dict[Term, Obligation] = {}
        for i, term in enumerate(p for p in (*self.hypotheses, self.goal, self.objective) if p is not None):
            hypothesis_count = self.recursion.stop if i in self.recursion else i
            for formula, source_term in collector.collect_conditions(term).items():
                obligations.setdefault(formula, Obligation(hypothesis_count, formula, source_term))
        return tuple(obligations.values())


@limit_work()
def read_statement(raw_table: object) -> Statement:
    try:
        return _parse_statement(require_table(raw_table, "the statement", (), STATEMENT_KEYS))
    except RecursionError:
        raise BadInput("the statement is nested too deeply") from None


def fix_minimized(table: dict[str, Any], value: fmpq) -> dict[str, Any]:
    """Return the statement that `table`, which has `minimize`, makes about `value`."""
    settings = {**table.get("set", {}), table["minimize"]: str(value)}
    return {key: entry for key, entry in table.items() if key != "minimize"} | {"set": settings}


def _parse_statement(table: dict[str, Any]) -> Statement:
    if ("goal" in table) == ("maximize" in table):
        raise BadInput("a claim needs either `goal` or `maximize`")
    random_names = frozenset(
        read_pattern("random", name)[0] for name in require_list(table.get("random", []), "random")
    )
    parser, indices, options = _declare_symbols(table, random_names)
    defines = read_cases(_get_subtable(table, "define"))
    for name in defines:
        if name in BUILTINS or name in parser.lets or name in options:
            raise BadInput(f"define: the name {name} is already taken")
    if undeclared := sorted(random_names - parser.symbols.keys() - defines.keys()):
        raise BadInput(f"random: {undeclared[0]:.40} is not declared or defined")
    indices |= {name: (str(definition.step.index),) for name, definition in defines.items()}
    settings = _read_settings(table, parser, frozenset(defines))
    bodies = {
        s: t.substitute_symbols(body, settings) for s, body in read_definitions(parser, defines, random_names).items()
    }
    indices |= {name: () for name in parser.symbols if name not in indices}
    if any(symbol in settings or symbol.name in defines for value in settings.values() for symbol in value.symbols):
        raise BadInput("set: a value may not use a real or a vector that is itself set, or a defined sequence")
    for parameters, source in parser.lets.values():
        if not parameters:
            parser.parse_source(source)

    def parse_text(location: str, text: object, sort: str) -> Term:
        term = t.substitute_symbols(parser.parse_source(read_source(location, text), sort), settings)
        if sort != t.FORMULA and t.CURRENT_OUTCOME.data in term.symbols:
            raise BadInput(f"{location} depends on the outcome; expected a deterministic term, such as E(…)")
        return t.quantify_current_outcome(term)

    declarations = {
        symbol: _apply_settings(read_declaration(symbol, indices[name], options[name], parser), settings)
        for name, symbol in parser.symbols.items()
        if name in options
    }
    declared = {
        symbol: list(_iter_declaration_hypotheses(symbol, declarations.get(symbol)))
        for name, symbol in parser.symbols.items()
        if symbol not in bodies and name not in parser.values
    }
    assumed = [
        conjunct
        for i, text in enumerate(require_list(table.get("assume", []), "assume"), 1)
        for conjunct in t.list_conjuncts(parse_text(f"assumption {i}", text, t.FORMULA))
    ]
    hypotheses, recursion = _order_hypotheses(declared, assumed, bodies)
    goal = parse_text("goal", table["goal"], t.FORMULA) if "goal" in table else None
    objective = parse_text("maximize", table["maximize"], t.REAL) if "maximize" in table else None
    symbols = {s.name: s for s in (*declared, *bodies) if s not in settings}
    equations = dict(zip(hypotheses[recursion.start :], (indices[symbol.name][0] for symbol in bodies), strict=False))
    names = BinderNames(parser.loop_names | equations, indices, BUILTINS)
    parser.requires_random_means, parser.allows_unbounded_ranges = False, True  # for hints
    statement = Statement(
        table, symbols, indices, declarations, bodies, hypotheses, recursion, goal, objective, settings, parser, names
    )
    return replace(statement, minimized=_read_minimized(statement)) if "minimize" in table else statement


def _read_minimized(statement: Statement) -> Symbol:
    name = statement.table["minimize"]
    if statement.goal is None:
        raise BadInput("minimize belongs beside a `goal`, not beside `maximize`")
    if (
        not isinstance(name, str)
        or name not in statement.table.get("reals", ())
        or statement.symbols.get(name) != Symbol(name, t.REAL)
    ):
        raise BadInput(f"minimize: got {name!r:.40}; expected the name of a declared real that is not set or random")
    if any(statement.symbols[name] in value.symbols for value in statement.settings.values()):
        raise BadInput(f"minimize: {name} occurs in a value of `set`; write that value as a `let`")
    return statement.symbols[name]


def _get_subtable(table: dict[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(subtable := table.get(key, {}), dict):
        raise BadInput(f"{key} must be a table, as in {key}.name = …")
    return subtable


def _read_lets(table: dict[str, Any]) -> dict[str, tuple[tuple[str, ...], Source]]:
    lets = {}
    for pattern, text in _get_subtable(table, "let").items():
        name, parameters = read_pattern("let", pattern)
        if name in lets:
            raise BadInput(f"let: {name} is given twice")
        if name in BUILTINS:
            raise BadInput(f"let: the name {name} is already taken")
        lets[name] = parameters, read_source(f"let.{name}", text)
    return lets


def _declare_symbols(
    table: dict[str, Any], random_names: frozenset[str]
) -> tuple[Parser, dict[str, tuple[str, ...]], dict[str, Any]]:
    parser, indices, options = Parser({}, _read_lets(table), requires_random_means=True), {}, {}

    def declare_symbol(
        key: str, name: str, sort: str, index_names: tuple[str, ...], arguments: tuple[str, ...]
    ) -> None:
        if name in parser.symbols or name in parser.lets or name in BUILTINS:
            raise BadInput(f"{key}: the name {name} is already taken")
        parser.symbols[name] = Symbol(name, sort, len(index_names), arguments + (t.OUTCOME,) * (name in random_names))
        indices[name] = index_names

    for key, sort in _SORTS.items():
        is_list = key not in ("functions", "sets")
        for pattern in require_list(table.get(key, []), key) if is_list else _get_subtable(table, key):
            name, parameters = read_pattern(key, pattern)
            if re.search(r"\]\s*\(", pattern):
                raise BadInput(
                    f'{key}: {pattern!r:.60} has arguments; declare it as in maps."{name}[t](real)" = "real"'
                )
            declare_symbol(key, name, sort, parameters, ())
            if not is_list:
                options[name] = table[key][pattern]
    for pattern, sort in _get_subtable(table, "maps").items():
        name, index_names, arguments = _read_map_pattern(pattern, sort)
        declare_symbol("maps", name, sort, index_names, arguments)
    parser.nonconvex_functions = frozenset(
        name for name, entry in options.items() if isinstance(entry, dict) and entry.get("convex") is False
    )
    return parser, indices, options


def _read_map_pattern(pattern: str, result_sort: object) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """Return the name, the index names and the argument sorts of a pattern such as `loss[t](integer)`."""
    head, indices, arguments = split_application(read_source("maps", pattern).tree)
    names = [part.id for part in (head, *indices) if isinstance(part, ast.Name)]
    sorts = tuple(part.id if isinstance(part, ast.Name) else "" for part in arguments)
    if len(set(names)) != len(indices) + 1 or not sorts or any(s not in t.VALUE_SORTS for s in (*sorts, result_sort)):
        raise BadInput(
            f'maps: got {pattern!r:.60} = {result_sort!r:.20}; expected an entry such as "f(vector)" = "real" or'
            ' "loss[t](integer)" = "real", whose sorts are integer, real or vector'
        )
    return names[0], tuple(names[1:]), sorts


def _read_settings(table: dict[str, Any], parser: Parser, defines: frozenset[str]) -> dict[Symbol, Term]:
    """Fix the naturals of `set` in `parser`, so that their ranges unroll, and return the other values."""
    sources, naturals = {}, {}
    for name, text in _get_subtable(table, "set").items():
        symbol = parser.symbols.get(name)
        if symbol is None or symbol.signature or name in defines or symbol.sort in (t.FUNCTION, t.SET):
            raise BadInput(
                f"set: {name!r:.40} is not a declared real, natural or vector"
                + " that is not random" * bool(symbol and symbol.is_random)
            )
        source = read_source(f"set.{name}", text)
        if symbol.sort != t.INT:
            sources[symbol] = source
            continue
        naturals[name] = value = Parser({}).parse_source(source)
        if value.op != "num" or value.sort != t.INT or value.data < 0:
            raise source.build_error(source.tree, f"{name} is a natural, so its value must be 0, 1, 2, …")
    parser.values = naturals
    settings = {symbol: parser.parse_source(source, symbol.sort) for symbol, source in sources.items()}
    if any(t.CURRENT_OUTCOME.data in value.symbols for value in settings.values()):
        raise BadInput("set: a value may not depend on the outcome; write a random value as a `let`")
    return settings


def _apply_settings(declaration: Declaration, settings: dict[Symbol, Term]) -> Declaration:
    options = {key: t.substitute_symbols(value, settings) for key, value in declaration.options.items()}
    return replace(declaration, options=options)


def _iter_declaration_hypotheses(symbol: Symbol, declaration: Declaration | None) -> Iterator[Term]:
    """Yield the hypotheses that declaring `symbol` adds; for a sequence, at all natural indices."""
    facts = list(declaration.iter_hypotheses()) if declaration else []
    variables = [t.make_bound(*pair) for pair in enumerate(symbol.signature)]
    if symbol.sort == t.INT and not symbol.is_map:
        facts.append(make_node(">=", t.make_variable(symbol, *variables), t.ZERO))
    for fact in facts:
        if symbol.is_random:
            fact = t.quantify_current_outcome(t.instantiate_body(fact, *variables[:-1], t.CURRENT_OUTCOME))
        for _ in range(symbol.arity if fact.loose else 0):
            fact = make_node("all", t.ZERO, t.INFINITY, fact)
        yield fact


def _order_hypotheses(
    declared: dict[Symbol, list[Term]], assumed: list[Term], bodies: dict[Symbol, Term]
) -> tuple[tuple[Term, ...], range]:
    """Order the hypotheses, and return them with the index range of the definitions' equations.

    Declarations come first. Definitions, and declarations that use them or a partial operation, are deferred until
    the first assumption that mentions one of them, so that earlier assumptions can make them defined.
    """
    defined = frozenset(bodies)
    collector = ConditionCollector(lambda term: [] if term.op == "var" else build_domain_conditions(term))
    deferred_symbols = {
        s for s, facts in declared.items() for f in facts if collector.collect_conditions(f) or f.symbols & defined
    }
    trigger_symbols = deferred_symbols | defined
    split_index = next(
        (i for i, formula in enumerate(assumed) if not formula.symbols.isdisjoint(trigger_symbols)), len(assumed)
    )
    immediate = [fact for symbol, facts in declared.items() if symbol not in deferred_symbols for fact in facts]
    deferred = [fact for symbol, facts in declared.items() if symbol in deferred_symbols for fact in facts]
    before = [*immediate, *assumed[:split_index], *[fact for fact in deferred if fact.symbols.isdisjoint(defined)]]
    equations = [t.build_definition_equation(symbol, body) for symbol, body in bodies.items()]
    before = list(dict.fromkeys(before))
    hypotheses = tuple(dict.fromkeys([*before, *equations, *deferred, *assumed[split_index:]]))
    return hypotheses, range(len(before), len(before) + len(equations))
