"""Parse the hints that name one proof step: `use` and `define`."""

from collections.abc import Callable, Mapping
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.syntax.source import read_pattern
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

# (location, text, the symbol that it is a value of, the names of its indices and arguments) -> a body
ParseBody = Callable[[str, object, Symbol, tuple[str, ...]], Term]


def _format_pattern(symbol: Symbol, names: tuple[str, ...]) -> str:
    indices, arguments = ", ".join(names[: symbol.arity]), ", ".join(names[symbol.arity :])
    return symbol.name + (f"[{indices}]" if indices else "") + (f"({arguments})" if arguments else "")


def build_lemma_step(
    lemmas: Mapping[str, Statement], location: str, name: object, substitution: object, parse_body: ParseBody
) -> s.Lemma:
    """Return the instance of the lemma `name`. A symbol absent from `substitution` maps to its own name."""
    if not isinstance(name, str) or name not in lemmas or not isinstance(substitution, dict):
        raise BadInput(
            f"{location}: `use` takes the id of a proved claim and `with` a table;"
            f" got {name!r:.40}, {substitution!r:.40}"
        )
    lemma, source_texts = lemmas[name], {}
    for symbol in lemma.symbols.values():
        names = tuple(f"_{i}" for i in range(len(symbol.signature) - symbol.is_random))
        source_texts[symbol.name] = names, _format_pattern(symbol, names)
    patterns = ", ".join(pattern for _, pattern in source_texts.values())
    for pattern, text in substitution.items():
        key, names = read_pattern(f"{location}: with", pattern)
        if key not in source_texts or len(names) != len(source_texts[key][0]):
            raise BadInput(f"{location}: {name} has no {pattern:.40}; it has {patterns}")
        source_texts[key] = names, text
    values = {
        key: parse_body(f"{location}, {key} of {name}", text, lemma.symbols[key], names)
        for key, (names, text) in source_texts.items()
    }
    return s.Lemma(name, tuple(values.items()))


def build_define_step(
    statement: Statement, location: str, hint: dict[str, Any], scope: Mapping[str, Term | Symbol]
) -> s.Define:
    """Return the recursion of a `define` hint. It is random if its base or its step reads a random symbol."""
    name, names = read_pattern(f"{location}: define", hint["define"])
    sorts = hint.get("sorts", [t.REAL] if len(names) == 1 else [])
    has_valid_sorts = isinstance(sorts, list) and len(sorts) == len(names) and all(x in t.VALUE_SORTS for x in sorts)
    if not (has_valid_sorts and "[" in hint["define"] and "base" in hint and "step" in hint):
        raise BadInput(
            f"{location}: `define` takes a pattern with one index, such as r[t] or r[t](i), with `base`, `step`, and"
            f" `sorts`: one of {', '.join(t.VALUE_SORTS)} for each argument in parentheses, and then for the result"
        )
    for outcomes in ((), (t.OUTCOME,)):
        symbol = Symbol(name, sorts[-1], 1, (*sorts[:-1], *outcomes))
        base, step = (
            statement.parse_expression(
                f"{location}: {key}", hint[key], symbol.sort, {**scope, name: symbol}, names, signature=symbol.signature
            )
            for key in ("base", "step")
        )
        if t.CURRENT_OUTCOME.data not in base.symbols | step.symbols:
            break
    return s.Define(symbol, base, step)
