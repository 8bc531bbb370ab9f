"""Hints for sums whose terms decay geometrically with their distance from the horizon."""

from collections.abc import Iterator

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term
from dgproofs.search.series.partial_sums import Hints, HintWriter, add_constant, build_partial_sum


def iter_convolution_hints(writer: HintWriter, goal: Term, sums: list[Term]) -> Iterator[Hints]:
    """Yield an induction on the horizon n, whose step first shows Σ f(i, n) = q·Σ f(i, n − 1) on the earlier terms."""
    horizons = {symbol for series in sums for symbol in series.args[1].symbols & series.args[2].symbols}
    for horizon in sorted(symbol for symbol in horizons if symbol.sort == t.INT and not symbol.signature):
        outer, inner = writer.create_index("h"), writer.create_index("m")
        step_hints: Hints = []
        for series in sums:
            powers = [
                part for part in t.list_subterms(series.args[2]) if part.op == "**" and horizon in part.args[1].symbols
            ]
            if len(powers) != 1 or powers[0].args[0].loose:
                continue
            current, previous = (t.substitute_symbols(series, {horizon: n}) for n in (outer, add_constant(outer, -1)))
            left, right = (writer.format_term(build_partial_sum(part, inner)) for part in (current, previous))
            start, end = (writer.format_term(part) for part in previous.args[:2])
            name, ratio = inner.data.name, writer.format_term(powers[0].args[0])
            invariant = f"all({left} == {ratio}*{right} for {name} in range({start}, {end} + 1))"
            step_hints += [{"induct": invariant, "by": [{"cases": f"{name} > {start}"}]}, {"at": end}]
        if step_hints:
            name, body = outer.data.name, writer.format_term(t.substitute_symbols(goal, {horizon: outer}))
            for first in (0, 1):
                invariant = f"all({body} for {name} in range({first}, {horizon.name} + 1))"
                yield [
                    {"induct": invariant, "by": [{"cases": f"{name} > {first}", "by": step_hints}]},
                    {"at": horizon.name},
                ]
