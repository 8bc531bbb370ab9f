"""The numbers of the interpreter as SymPy expressions."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from dgproofs.crosscheck.arithmetic import FloatArithmetic
from dgproofs.crosscheck.source import Undefined, Unsupported


class SymbolicArithmetic(FloatArithmetic):
    """Exact expressions. Only a comparison of constants has a value, which floats decide."""

    def convert_rational(self, value: Fraction | int) -> Any:
        return sympy.Rational(value.numerator, value.denominator)

    def compute_sign(self, left: Any, right: Any) -> int:
        return super().compute_sign(self.convert_to_float(left), self.convert_to_float(right))

    def divide_numbers(self, numerator: Any, denominator: Any) -> Any:
        if denominator == 0:
            raise Undefined
        return numerator / sympy.S(denominator)

    def apply_function(self, name: str, x: Any) -> Any:
        return {"sqrt": sympy.sqrt, "log": sympy.log, "exp": sympy.exp}[name](x)

    def differentiate_function(self, function: Callable[[Any], Any], point: Any) -> Any:
        variable = sympy.Dummy(real=True)
        return sympy.diff(function(variable), variable).subs(variable, point)

    def convert_to_float(self, value: Any) -> Any:
        if isinstance(value, int):
            return value
        if value.free_symbols:
            raise Unsupported("a condition depends on a symbolic value")
        number = value.evalf(self.context.dps)
        if not (number.is_real and number.is_finite):
            raise Undefined
        return self.context.mpf(str(number))
