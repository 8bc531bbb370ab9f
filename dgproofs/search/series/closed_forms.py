"""Hints that replace each hypergeometric sum by its closed form, which Gosper's algorithm finds."""

import sympy
from sympy.concrete.gosper import gosper_term

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term
from dgproofs.search.failures import NotApplicable
from dgproofs.search.series.partial_sums import Hints, HintWriter, add_constant, build_partial_sum
from dgproofs.search.series.symbolic import convert_to_sympy, format_expression


def build_closed_form_hints(writer: HintWriter, series: Term, *, with_signs: bool) -> Hints:
    """Return hints that prove the closed form of `series`. The horizon may occur in the summand, and stays fixed."""
    index = writer.create_index("m")
    start, end, body = series.args
    summand, k = t.instantiate_body(body, index), convert_to_sympy(index)
    powers = [part for part in t.list_subterms(summand) if _is_exponential(part, index)]
    placeholders = {power: sympy.Dummy() for power in powers}
    expression = sympy.expand(convert_to_sympy(summand, placeholders), deep=False)
    power_product = sympy.Mul(
        *(factor for factor in sympy.Mul.make_args(sympy.factor(expression)) if factor.has(*placeholders.values()))
    )
    coefficient = sympy.cancel(expression / power_product)
    originals = {placeholder: convert_to_sympy(power) for power, placeholder in placeholders.items()}
    is_monomial = all(power.is_Integer and base.is_Atom for base, power in power_product.as_powers_dict().items())
    if not (coefficient.is_rational_function(k) and is_monomial):
        raise NotApplicable("the summand is not hypergeometric")
    ratio = sympy.simplify(power_product.subs(originals).subs(k, k + 1) / power_product.subs(originals))
    if (
        ratio.has(k)
        or ratio.has(sympy.Function)
        or (multiplier := _find_gosper_multiplier(coefficient, ratio, k)) is None
    ):
        raise NotApplicable("the sum has no closed form")
    last, first = sympy.factor((multiplier + 1) * coefficient), sympy.factor(multiplier * coefficient)
    scale = sympy.Mul(
        *(factor for factor in sympy.Mul.make_args(sympy.denom(last)) if factor.free_symbols and not factor.has(k))
    )

    def format_value(factor: object, position: Term) -> str:
        """Format `factor` times the powers, at the index `position`."""
        value = sympy.factor(scale * factor).subs(k, convert_to_sympy(position))
        text = format_expression(value)
        for power, placeholder in placeholders.items():
            exponent = power_product.as_powers_dict().get(placeholder, 0)
            power_text = writer.format_term(t.substitute_symbols(power, {index.data: position}))
            text += f"{'*' if exponent > 0 else '/'}{power_text}" * abs(int(exponent))
        return text

    def format_identity(partial_sum: Term, position: Term) -> str:
        closed_form = f"{format_value(last, position)} - {format_value(first, start)}"
        return f"{format_expression(scale)}*{writer.format_term(partial_sum)} == {closed_form}"

    name, start_text, end_text = index.data.name, writer.format_term(start), writer.format_term(end)
    invariant = format_identity(build_partial_sum(series, add_constant(index, 1)), index)
    induction = {
        "induct": f"all({invariant} for {name} in range({start_text}, {end_text}))",
        "by": [{"cases": f"{name} > {start_text}"}],
    }
    last_index = add_constant(end, -1)
    conclusion = [induction, {"at": writer.format_term(last_index)}]
    for power in powers if with_signs else ():  # an inequality usually needs the sign of the remainder
        base, exponent = power.args[0], t.substitute_symbols(power.args[1], {index.data: last_index})
        exponent_text = writer.format_term(exponent)
        sign_invariant = f"all({writer.format_term(base)}**{name} >= 0 for {name} in range({exponent_text} + 1))"
        sign_hints = [{"induct": sign_invariant, "by": [{"cases": f"{name} > 0"}]}, {"at": exponent_text}]
        conclusion.append({"have": f"{writer.format_term(t.make_node('**', base, exponent))} >= 0", "by": sign_hints})
    return [{"cases": f"{start_text} < {end_text}", "by": conclusion}]


def _is_exponential(term: Term, index: Term) -> bool:
    return term.op == "**" and index.data in term.args[1].symbols


def _find_gosper_multiplier(coefficient: sympy.Expr, ratio: sympy.Expr, k: sympy.Symbol) -> sympy.Expr | None:
    """Return R such that R·f is an antidifference of f = `coefficient`·`ratio`^k, or None."""
    base = sympy.Dummy(positive=True)
    multiplier = gosper_term(coefficient if ratio == 1 else coefficient * base**k, k)
    return None if multiplier is None else sympy.cancel(multiplier.subs(base, ratio))
