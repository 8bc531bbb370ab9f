"""Convert explicit summands to SymPy, and SymPy's results to the claim language. Nothing here is trusted."""

from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term
from dgproofs.search.failures import NotApplicable

_OPERATIONS: dict[str, Any] = {
    "+": sympy.Add, "*": sympy.Mul, "-": lambda x: -x, "/": lambda x, y: x / y, "**": sympy.Pow,
    "sqrt": sympy.sqrt, "log": sympy.log, "exp": sympy.exp,
}  # fmt: skip


def convert_to_sympy(term: Term, replacements: dict[Term, Any] | None = None) -> Any:
    """Return `term` as an expression in positive symbols, or raise NotApplicable if it is not elementary."""
    if replacements and term in replacements:
        return replacements[term]
    if term.op == "num":
        return sympy.Rational(int(term.data.p), int(term.data.q))
    if term.op == "var" and not term.args and term.sort in t.SCALARS:
        return sympy.Symbol(term.data.name, positive=True)
    if term.op not in _OPERATIONS:
        raise NotApplicable("a summand is not an explicit function of its index")
    return _OPERATIONS[term.op](*(convert_to_sympy(operand, replacements) for operand in term.args))


def format_expression(expression: Any) -> str:
    """Return `expression` in the claim language, or raise NotApplicable if it has no such form."""
    functions = {type(call) for call in expression.atoms(sympy.Function)}
    has_constant = expression.has(sympy.pi, sympy.I, sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.Integral)
    if functions - {sympy.log, sympy.exp} or has_constant:
        raise NotApplicable("the closed form is not elementary")
    return f"({_ClaimPrinter().doprint(expression)})"


class _ClaimPrinter(StrPrinter):  # type: ignore[misc]
    def _print_Exp1(self, _: Any) -> str:
        return "exp(1)"

    def _print_Pow(self, power: Any, rational: bool = False) -> str:
        base, exponent = f"({self._print(power.base)})", power.exp
        if not exponent.is_Rational:
            return f"{base}**({self._print(exponent)})"
        if exponent.q > 2:
            raise NotApplicable("the closed form has a root other than a square root")
        whole, half = divmod(abs(exponent.p), exponent.q)
        factors = [base if whole == 1 else f"{base}**{whole}"] * (whole > 0) + [f"sqrt{base}"] * half
        return f"({'1/' * bool(exponent < 0)}({'*'.join(factors)}))"
