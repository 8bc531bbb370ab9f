"""Describe a statement, from the terms that the kernel has parsed."""

from collections.abc import Iterator
from itertools import groupby

from dgproofs.exporters.formulas.layout import Notation, is_chain
from dgproofs.exporters.formulas.layout_tree import Box, make_equation
from dgproofs.exporters.prose.document_model import Block, Display, Label, Span, join_items, make_paragraph
from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.parser import COMPARISON_FUNCTIONS
from dgproofs.kernel.terms import Symbol, Term

_NOUNS = {t.REAL: "real number", t.INT: "natural number", t.VECTOR: "vector"}


def build_statement_blocks(notation: Notation) -> tuple[list[Block], dict[Term, Label]]:
    """Return the blocks of the statement, and the label of each assumption."""
    statement = notation.statement
    blocks: list[Block] = []
    if declared := list(_describe_declarations(notation)):
        blocks.append(make_paragraph("Take any ", *[span for kind in declared for span in ("; ", *kind)][1:], "."))
    if random := [symbol for symbol in statement.symbols.values() if symbol.is_random]:
        names = join_items([_typeset_generic_entry(notation, symbol)] for symbol in random)
        verb = "are" if len(random) > 1 else "is"
        blocks.append(make_paragraph("Here ", *names, f" {verb} random. A formula is stated for every outcome."))
    fixed = statement.parser.values | {symbol.name: value for symbol, value in statement.settings.items()}
    if fixed:
        blocks.append(
            make_paragraph(
                "Fix ",
                *join_items([make_equation(notation.typeset_name(n), notation(v))] for n, v in fixed.items()),
                ".",
            )
        )
    if notation.lets:
        blocks += [make_paragraph("Write"), *(Display(notation.typeset_definition(let)) for let in notation.lets)]
    if statement.definitions:
        blocks += [
            make_paragraph("Define, by recursion,"),
            *(Display(_typeset_recursion(notation, *definition)) for definition in statement.definitions.items()),
        ]
    assumptions = [statement.parse_expression("assume", text, t.FORMULA) for text in statement.table.get("assume", [])]
    labels = {part: Label() for formula in assumptions for part in _split_conjunction(formula)}
    if implied := _collect_implicit_assumptions(notation, assumptions):
        blocks.insert(
            1,
            make_paragraph("These declarations assume ", *join_items([notation(formula)] for formula in implied), "."),
        )
    if labels:
        blocks += [make_paragraph("Assume"), *(Display(notation(formula), label) for formula, label in labels.items())]
    if statement.goal is not None:
        minimized = statement.minimized and notation.typeset_name(statement.minimized.name)
        blocks += [
            make_paragraph("Find the least ", minimized, " such that")
            if minimized
            else make_paragraph("The claim is that"),
            *(Display(notation(part)) for part in _split_conjunction(statement.goal) or [t.TRUE]),
        ]
    if statement.objective is not None:
        blocks += [make_paragraph("The objective is the supremum of"), Display(notation(statement.objective))]
    return blocks, labels


def _collect_implicit_assumptions(notation: Notation, assumptions: list[Term]) -> list[Term]:
    """Return what function and set declarations assume about their constants, except trivial formulas."""
    statement, assumed = notation.statement, set(t.list_conjuncts(t.make_term("and", assumptions)))

    def is_nontrivial(formula: Term) -> bool:
        if formula.op in ("all", "forall"):
            return is_nontrivial(formula.args[-1])
        if formula.op not in t.NEGATED_RELATIONS:
            return False
        left, right = formula.args
        if left.op == right.op == "num":
            return not COMPARISON_FUNCTIONS[formula.op](left.data, right.data)
        return (formula.op, left.op, left.sort) != (">=", "var", t.INT)

    declared = [f for i, f in enumerate(statement.hypotheses) if i not in statement.recursion and f not in assumed]
    return list(filter(is_nontrivial, declared))


def _split_conjunction(formula: Term) -> list[Term]:
    if formula.op != "and" or is_chain(formula):
        return [formula]
    return [part for arg in formula.args for part in _split_conjunction(arg)]


def _describe_declarations(notation: Notation) -> Iterator[list[Span]]:
    statement = notation.statement
    free = [symbol for symbol in statement.symbols.values() if symbol not in statement.definitions]
    for sort, noun in _NOUNS.items():
        if symbols := [symbol for symbol in free if symbol.sort == sort and not symbol.is_map]:
            yield _describe_symbols(notation, noun, symbols)
    for symbol in free:
        if symbol.is_map:
            domain = " × ".join(f"{sort}s" for sort in symbol.arguments if sort != t.OUTCOME)
            yield [*_describe_symbols(notation, "map", [symbol]), f" from {domain} to {symbol.sort}s"]
    for _, group in groupby(statement.declarations.values(), key=lambda d: (d.symbol.sort, d.options, d.classes)):
        first, *others = group
        indices = [t.make_variable(Symbol(name, t.INT)) for name in statement.indices[first.symbol.name]]
        indices += [t.CURRENT_OUTCOME] * first.symbol.is_random
        adjectives = [
            notation.describe_class(t.instantiate_body(first.build_predicate(c), *indices)) for c in first.classes
        ]
        symbols = [declaration.symbol for declaration in (first, *others)]
        if first.symbol.sort == t.SET:
            suffixes = [span for adjective in adjectives for span in (" ", *adjective)]
            yield [*_describe_symbols(notation, "non-empty closed convex set", symbols), *suffixes]
        else:
            adjectives.sort(key=lambda adjective: adjective == ["convex"])
            yield [*join_items(adjectives, ", "), " ", *_describe_symbols(notation, "function", symbols)]


def _describe_symbols(notation: Notation, noun: str, symbols: list[Symbol]) -> list[Span]:
    plural = "s" * (len(symbols) > 1 or symbols[0].arity > 0)
    return [f"{noun}{plural} ", *join_items(([_typeset_generic_entry(notation, symbol)] for symbol in symbols), ", ")]


def _typeset_generic_entry(notation: Notation, symbol: Symbol) -> Box:
    return notation.typeset_entry(
        symbol.name, [notation.typeset_name(index) for index in notation.statement.indices[symbol.name]]
    )


def _typeset_recursion(notation: Notation, symbol: Symbol, body: Term) -> Box:
    arguments = notation.create_arguments(symbol, notation.statement.indices[symbol.name], body)
    return notation(t.make_node("==", t.make_variable(symbol, *arguments), t.instantiate_body(body, *arguments)))
