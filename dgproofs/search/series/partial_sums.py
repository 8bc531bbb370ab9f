"""The sums of a goal, and the source text of their partial sums."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

MAX_TEXT_LENGTH = 100_000
Hints = list[Any]


@dataclass(frozen=True)
class HintWriter:
    """Formats terms of `statement`, with integer variables whose names it does not use."""

    statement: Statement

    def format_term(self, term: Term) -> str:
        return f"({self.statement.format_term(term, MAX_TEXT_LENGTH)})"

    def create_index(self, prefix: str) -> Term:
        names = (f"{prefix}{number or ''}" for number in count())
        name = next(
            name for name in names if name not in self.statement.symbols and name not in self.statement.parser.lets
        )
        return t.make_variable(Symbol(name, t.INT))


def list_open_sums(goal: Term) -> list[Term]:
    """Return the outermost scalar sums of `goal` whose number of terms is not a literal."""
    parts = t.list_subterms(goal, lambda part: part.op not in t.ALL_BINDERS)
    return [part for part in parts if part.op == "sum" and part.sort != t.VECTOR and part.args[1].symbols]


def build_partial_sum(series: Term, end: Term) -> Term:
    """Return the sum `series` up to the excluded index `end`."""
    return t.make_node("sum", series.args[0], end, series.args[2])


def add_constant(term: Term, constant: int) -> Term:
    return (
        t.make_sum(term, t.make_number(constant)) if constant > 0 else t.make_difference(term, t.make_number(-constant))
    )
