"""Translate SymPy objects to the claim language, and reject those with no exact translation."""

import keyword
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import BooleanAtom

from dgproofs.kernel.errors import BadInput

_FUNCTION_NAMES = {sympy.Abs: "abs", sympy.Max: "max", sympy.Min: "min", sympy.exp: "exp", sympy.log: "log"}
_SIGN_RELATIONS = {
    "zero": "==",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
_IF, _OR, _AND, _NOT, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(9)

PrintedExpression = tuple[str, int]  # text and precedence


class SympyTranslator:
    """Prints the expressions of one claim, and collects the declarations and assumptions of their symbols."""

    def __init__(self, naturals: Iterable[str] = ()) -> None:
        self.sorts: dict[str, tuple[str, str]] = {}  # by name: "reals" or "naturals", and a pattern such as a[i]
        self.assumptions: list[str] = []
        self._naturals = set(naturals)
        self._symbol_by_name: dict[str, Any] = {}
        self._bound_indices: dict[Any, Any] = {}  # each index in scope, as its start plus an unknown natural

    def translate_expression(self, expression: Any, parameters: Iterable[str] = ()) -> str:
        """Translate `expression`. `parameters` are the names that a `let` or a `define` binds."""
        if isinstance(expression, BooleanAtom):
            raise BadInput(f"SymPy has already reduced it to {expression}; write it as a string, to have it checked")
        self._bound_indices = {symbol: symbol for symbol in expression.free_symbols if str(symbol) in parameters}
        return self._print_expression(expression)[0]

    def _print_operand(self, min_precedence: int, expression: Any) -> str:
        text, precedence = self._print_expression(expression)
        return text if precedence >= min_precedence else f"({text})"

    def _print_call(self, name: str, arguments: Iterable[Any]) -> PrintedExpression:
        return f"{name}({', '.join(self._print_operand(_IF, argument) for argument in arguments)})", _ATOM

    def _print_expression(self, e: Any) -> PrintedExpression:
        match e:
            case sympy.Float():
                if sympy.Rational(str(e)) != sympy.Rational(e):
                    raise BadInput(f'the float {e!s:.30} is not exact; write sympy.Rational("1/10") for 0.1')
                return self._print_expression(sympy.Rational(e))
            case sympy.Rational():
                return str(e), _ATOM if e.q == 1 and e.p >= 0 else _PRODUCT
            case sympy.Symbol():
                return (_get_valid_name(e) if e in self._bound_indices else self._declare_symbol(e, 0)), _ATOM
            case sympy.Indexed():
                indices = ", ".join(self._print_operand(_IF, index) for index in e.indices)
                return f"{self._declare_symbol(e.base, len(e.indices))}[{indices}]", _ATOM
            case sympy.Add():
                first, *rest = (self._print_operand(_PRODUCT, term) for term in e.as_ordered_terms())
                return first + "".join(f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in rest), _SUM
            case sympy.Mul():
                return self._print_product(e.args)
            case sympy.Pow():
                return (
                    self._print_product([e]) if e.exp.could_extract_minus_sign() else self._print_power(e.base, e.exp)
                )
            case sympy.Sum():
                return self._print_sum(e.function, e.limits)
            case sympy.Derivative():
                text = self._print_operand(_IF, e.expr)
                for variable in e.variables:
                    text = f"diff({text}, {self._print_operand(_IF, variable)})"
                return text, _ATOM
            case sympy.Piecewise() if e.args[-1].cond is sympy.true:
                cases = [
                    f"{self._print_operand(_OR, value)} if {self._print_operand(_OR, condition)} else "
                    for value, condition in e.args[:-1]
                ]
                return "".join(cases) + self._print_operand(_OR, e.args[-1].expr), _IF
            case sympy.Piecewise():
                raise BadInput("a Piecewise needs True as its last condition")
            case sympy.Rel():
                return f"{self._print_operand(_SUM, e.lhs)} {e.rel_op} {self._print_operand(_SUM, e.rhs)}", _RELATION
            case sympy.And() | sympy.Or():
                connective, precedence = (" and ", _AND) if isinstance(e, sympy.And) else (" or ", _OR)
                return connective.join(self._print_operand(_NOT, operand) for operand in e.args), precedence
            case sympy.Not():
                return f"not {self._print_operand(_NOT, e.args[0])}", _NOT
            case sympy.Implies():
                return f"not {self._print_operand(_ATOM, e.args[0])} or {self._print_operand(_NOT, e.args[1])}", _OR
            case sympy.Equivalent():
                pairs = pairwise([*e.args, e.args[0]])
                return " and ".join(
                    self._print_operand(_ATOM, sympy.Implies(*pair, evaluate=False)) for pair in pairs
                ), _AND
            case sympy.ITE() | sympy.Xor():
                return self._print_expression(e.to_nnf(simplify=False))
            case BooleanAtom():
                return f"0 == {int(not e)}", _RELATION
            case AppliedUndef():
                return self._print_call(_get_valid_name(e), e.args)
        if e is sympy.E:
            return "exp(1)", _ATOM
        if e.func in _FUNCTION_NAMES:
            return self._print_call(_FUNCTION_NAMES[e.func], e.args)
        raise BadInput(f"{e!s:.60} is not part of the claim language")

    def _print_product(self, factors: Iterable[Any]) -> PrintedExpression:
        sign, numerator_factors, denominator_factors = 1, [], []
        for factor in factors:
            if factor.is_Rational:
                sign *= -1 if factor.p < 0 else 1
                numerator_factors += [str(abs(factor.p))] * (abs(factor.p) != 1)
                denominator_factors += [str(factor.q)] * (factor.q != 1)
            elif factor.is_Pow and factor.exp.could_extract_minus_sign():
                denominator_factors.append(self._print_power(factor.base, -factor.exp)[0])
            else:
                numerator_factors.append(self._print_operand(_POWER, factor))
        divisor = (
            ""
            if not denominator_factors
            else f"/{denominator_factors[0]}"
            if len(denominator_factors) == 1
            else f"/({'*'.join(denominator_factors)})"
        )
        return "-" * (sign < 0) + ("*".join(numerator_factors) or "1") + divisor, _PRODUCT

    def _print_power(self, base: Any, exponent: Any) -> PrintedExpression:
        """Print `base**exponent`, with a precedence of at least `_POWER`."""
        if exponent.is_Float:
            self._print_expression(exponent)
            exponent = sympy.Rational(exponent)
        if exponent is sympy.S.One:
            return self._print_operand(_POWER, base), _POWER
        if exponent.is_Rational and exponent.q > 1 and exponent.q.bit_count() == 1:
            depth = exponent.q.bit_length() - 1
            root = "sqrt(" * depth + self._print_operand(_IF, base) + ")" * depth
            return (root, _ATOM) if exponent.p == 1 else (f"{root}**{exponent.p}", _POWER)
        if self._add_assumptions(exponent).is_integer:
            return f"{self._print_operand(_ATOM, base)}**{self._print_operand(_ATOM, exponent)}", _POWER
        return (
            f"exp({self._print_operand(_PRODUCT, exponent)}*log({self._print_operand(_IF, base)}))",
            _ATOM,
        )  # requires a positive base

    def _print_sum(self, body: Any, limits: tuple[Any, ...]) -> PrintedExpression:
        if not limits:
            return self._print_expression(body)
        index, first, last = limits[-1]
        if any(other.name == index.name and other != index for other in body.atoms(sympy.Symbol)):
            raise BadInput(f"two different symbols are named {index.name}")
        start, end, outer_indices = (
            self._print_operand(_IF, first),
            self._print_operand(_IF, last + 1),
            self._bound_indices,
        )
        is_ascending = self._add_assumptions(last + 1 - first).is_nonnegative
        arbitrary_integer = sympy.Dummy(integer=True)
        self._bound_indices = outer_indices | {
            index: self._add_assumptions(first) + _create_natural_symbol() if is_ascending else arbitrary_integer
        }
        term, self._bound_indices = (
            f"{self._print_sum(body, limits[:-1])[0]} for {_get_valid_name(index)} in range",
            outer_indices,
        )
        if is_ascending:
            return f"sum({term}({start}, {end}))", _ATOM
        return f"sum({term}({start}, {end})) - sum({term}({end}, {start}))", _SUM  # SymPy's sums run backwards too

    def _add_assumptions(self, expression: Any) -> Any:
        """Replace the naturals and bound indices of `expression` by symbols with SymPy assumptions."""
        untyped_naturals = [s for s in expression.atoms(sympy.Symbol) if s.name in self._naturals and not s.is_integer]
        return expression.xreplace(
            {symbol: _create_natural_symbol() for symbol in untyped_naturals} | self._bound_indices
        )

    def _declare_symbol(self, symbol: Any, arity: int) -> str:
        name = _get_valid_name(symbol)
        if self._symbol_by_name.setdefault(name, (symbol, arity)) != (symbol, arity):
            raise BadInput(f"two different symbols are named {name}")
        if name in self.sorts:
            return name
        facts = symbol.assumptions0
        sign = next((sign_name for sign_name in _SIGN_RELATIONS if facts.get(sign_name)), None)
        reference_symbol = sympy.Dummy(**{"integer" if facts.get("integer") else "real": True, sign or "real": True})
        if unsupported_assumptions := sorted(
            key for key, value in facts.items() if getattr(reference_symbol, f"is_{key}", None) != value
        ):
            raise BadInput(
                f"the claim language cannot express that {name} has "
                f"{unsupported_assumptions[0]}={facts[unsupported_assumptions[0]]}"
            )
        if facts.get("integer") and not facts.get("nonnegative") and name not in self._naturals:
            raise BadInput(f"{name} may be a negative integer; make it nonnegative, or a difference of two naturals")
        if arity and sign and (sign, facts.get("integer")) != ("nonnegative", True):
            raise BadInput(f"state the sign of {name} over a range, as in all({name}[t] > 0 for t in range(0, T))")
        indices = f"[{', '.join(f'{name}_{i}' for i in range(arity))}]" if arity else ""
        self.sorts[name] = "naturals" if facts.get("integer") else "reals", name + indices
        if sign and not (sign == "nonnegative" and facts.get("integer")):
            self.assumptions.append(f"{name} {_SIGN_RELATIONS[sign]} 0")
        return name


def _create_natural_symbol() -> Any:
    return sympy.Dummy(integer=True, nonnegative=True)


def _get_valid_name(symbol: Any) -> str:
    name = str(symbol.name)
    if not name.isidentifier() or keyword.iskeyword(name) or unicodedata.normalize("NFKC", name) != name:
        raise BadInput(f"{name!r:.40} cannot be a name in a claim; use letters, digits and _, and no Python keyword")
    return name
