"""Hints for B² ≤ A·C between sums: the form u²A − 2uvB + v²C is non-negative term by term."""

from collections.abc import Iterator

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term
from dgproofs.search.series.partial_sums import Hints, HintWriter, add_constant


def iter_discriminant_hints(writer: HintWriter, goal: Term, sums: list[Term]) -> Iterator[Hints]:
    """Yield hints if `goal` is B² ≤ A·C. A factor that is no sum, such as n, grows with the horizon too."""
    if goal.op not in ("<=", ">=") or len(horizons := sums[0].args[1].symbols) != 1:
        return
    square, product = goal.args if goal.op == "<=" else goal.args[::-1]
    if not (square.op == "**" and square.args[1] is t.TWO and product.op == "*" and len(product.args) >= 2):
        return
    (horizon,), index = horizons, writer.create_index("m")
    totals = t.make_product(*product.args[:-1]), square.args[0], product.args[-1]
    A, B, C = map(writer.format_term, totals)
    current, previous = (
        [t.substitute_symbols(total, {horizon: n}) for total in totals] for n in (index, add_constant(index, -1))
    )
    increments = [
        t.instantiate_body(new.args[2], add_constant(new.args[1], -1))
        if new.op == "sum"
        else t.make_difference(new, old)
        for new, old in zip(current, previous, strict=True)
    ]
    unfoldings = [
        "{} == {} + {}".format(*map(writer.format_term, parts))
        for parts in zip(current, previous, increments, strict=True)
    ]
    premises = [
        writer.format_term(h) for h in writer.statement.hypotheses if h.op == "all" and h.args[1] is not t.INFINITY
    ]
    name, hints, values = index.data.name, [], []
    for u, v in (("1", "0"), ("0", "1"), (B, A), (C, B), ("1", B)):
        final, new_form, old_form, increment = (
            f"{u}**2*{a} - 2*{u}*{v}*{b} + {v}**2*{c} >= 0"
            for a, b, c in (map(writer.format_term, terms) for terms in (totals, current, previous, increments))
        )
        step_hints = [
            {"have": increment, "from": premises},
            {"have": new_form, "from": [old_form, increment, *unfoldings]},
        ]
        invariant = f"all({new_form} for {name} in range({horizon.name} + 1))"
        induction = {"induct": invariant, "by": [{"cases": f"{name} > 0", "by": step_hints}]}
        hints.append({"have": final, "from": premises, "by": [induction, {"at": horizon.name}]})
        values.append(final)
    violation = f"{B}**2 > {A}*{C}"
    yield [
        *hints,
        {"have": f"{A} <= 0", "from": [values[2], violation]},
        {"have": f"{C} <= 0", "from": [values[3], violation]},
        {"have": f"{B}**2 <= {A}*{C}", "from": [f"{A} == 0", f"{C} == 0", values[4]]},
    ]
