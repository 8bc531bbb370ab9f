"""Parse one expression into a syntax tree of allowed constructs. The expression is never executed."""

import ast
import keyword
import re
import warnings
from dataclasses import dataclass
from decimal import Decimal

from flint import fmpq

from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.resource_limits import charge_rational, charge_steps
from dgproofs.kernel.syntax.operator_chains import list_children, list_inner_nodes, parse_expression

MAX_CHARACTERS = 100_000
MAX_EXPONENT = 10_000

_ALLOWED_NODE_TYPES = (
    ast.Name, ast.Constant, ast.Subscript, ast.Tuple, ast.Call, ast.IfExp, ast.GeneratorExp, ast.ListComp,
    ast.comprehension, ast.Load, ast.Store, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow,
    ast.UnaryOp, ast.USub, ast.UAdd, ast.Not, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.Eq, ast.NotEq,
    ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn, ast.Lambda, ast.arguments, ast.arg,
)  # fmt: skip
_SYNTAX_SUGGESTIONS = {
    r"(?<![=<>!])=(?!=)": "write == for equality, and <= or >= for a weak inequality",
    r"@": "write dot(a, b) for an inner product",
    r"\|": "write abs(x), norm(x) or `or` in place of |",
    r"&": "write `and` in place of &",
    r"[⁰¹²³⁴-⁹] ?(\^|\*\*)": "write a power of a power with parentheses",
    r"#": "a comment belongs outside the quotes",
}
_ASCII_OPERATORS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "^": "**"})
_ASCII_EXPONENT = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_LAMBDA_AS_NAME = re.compile(r"\blambda\b(?! ?(\w+ ?(, ?\w+ ?)*+)?:)")


class LocatedError(BadInput):
    """Bad input whose message already names its location."""


@dataclass(frozen=True)
class Source:
    location: str  # such as "goal" or "assume[2]"
    text: bytes  # the tree's offsets count UTF-8 bytes
    tree: ast.expr

    def build_error(self, tree: ast.expr, cause: object) -> LocatedError:
        column = len(self.text[: tree.col_offset].decode()) + 1
        return LocatedError(f"{self.location}, column {column}, at `{self.get_segment(tree):.60}`: {cause}")

    def get_segment(self, tree: ast.expr) -> str:
        return self.text[tree.col_offset : tree.end_col_offset].decode()

    def parse_number(self, tree: ast.Constant) -> fmpq:
        """Return the exact value of the literal `tree`, so that 0.1 is 1/10."""
        if type(tree.value) is int:
            return fmpq(tree.value)
        digits = self.get_segment(tree)
        if type(tree.value) is not float:
            raise self.build_error(tree, "only numbers may be written as constants")
        if len(digits) > MAX_EXPONENT:
            raise self.build_error(tree, f"a decimal exceeds the limit of {MAX_EXPONENT:,} digits")
        if len(digits.lower().partition("e")[2]) > 6 or abs(Decimal(digits).adjusted()) > MAX_EXPONENT:
            raise self.build_error(tree, f"the exponent exceeds the limit of {MAX_EXPONENT:,}")
        return charge_rational(fmpq(*Decimal(digits).as_integer_ratio()))


def read_source(location: str, source_text: object) -> Source:
    if not isinstance(source_text, str):
        raise LocatedError(f"{location} must be an expression in quotes")
    if len(source_text) > MAX_CHARACTERS:
        raise LocatedError(f"{location} is longer than the limit of {MAX_CHARACTERS:,} characters")
    charge_steps(30 + 3 * len(source_text))
    text = " ".join(source_text.split())
    if text.isascii() and text.isidentifier() and not keyword.iskeyword(text):  # most declarations
        name = ast.Name(text, ast.Load(), lineno=1, col_offset=0, end_lineno=1, end_col_offset=len(text))
        return Source(location, text.encode(), name)
    for pattern, suggestion in _SYNTAX_SUGGESTIONS.items():
        if match := re.search(pattern, text):
            raise LocatedError(f"{location}, column {match.start() + 1}, at `{match[0]}`: {suggestion}")
    text = _convert_notation(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            source = Source(location, text.encode(), parse_expression(_LAMBDA_AS_NAME.sub("lambd_", text)))
    except SyntaxError as error:
        suggestion = " (write products with *, as in 2*x)" if re.search(r"\b\d+ ?[^\W\d]|\w \w", text) else ""
        raise LocatedError(f"{location}, column {error.offset or 1}: {error.msg:.100}{suggestion}") from None
    except (RecursionError, MemoryError):
        raise LocatedError(f"{location} is nested too deeply") from None
    except ValueError as error:
        raise LocatedError(f"{location}: {error}") from None
    for parent in list_inner_nodes(ast.Expression(source.tree)):
        for child in list_children(parent):
            if not isinstance(child, _ALLOWED_NODE_TYPES):
                offending_node = next((part for part in (child, parent) if isinstance(part, ast.expr)), source.tree)
                raise source.build_error(offending_node, f"{type(child).__name__} is not part of the claim language")
            if isinstance(child, ast.Name):
                child.id = source.get_segment(child)  # undo the mask of `lambda`, and NFKC, which maps ℓ to l
            elif isinstance(child, ast.arg):
                child.arg = source.get_segment(child)  # type: ignore[arg-type]
    return source


def _convert_notation(text: str) -> str:
    """Return `text` with Python's operators for ^ and for the mathematical characters."""
    if text.isascii():
        return text.replace("^", "**")
    text = re.sub(r"⁻?[⁰¹²³⁴-⁹]+", lambda match: f"**({match[0].translate(_ASCII_EXPONENT)})", text)
    return re.sub(r"(?<![*·×])[·×](?![*·×])", "*", text).translate(_ASCII_OPERATORS)


def split_application(tree: ast.expr) -> tuple[ast.expr, list[ast.expr], list[ast.expr]]:
    """Return the head of `tree`, its indices in brackets and its arguments in parentheses, as in `w[t](i)`."""
    head, arguments = (tree.func, tree.args) if isinstance(tree, ast.Call) else (tree, [])
    return (head.value, list_subscripts(head), arguments) if isinstance(head, ast.Subscript) else (head, [], arguments)


def read_pattern(location: str, source_text: object) -> tuple[str, tuple[str, ...]]:
    """Return the name and the parameters of a pattern such as `x`, `A[i, j]`, `psi(t, p)` or `w[t](i)`."""
    head, indices, arguments = split_application(read_source(location, source_text).tree)
    names = [part.id for part in (head, *indices, *arguments) if isinstance(part, ast.Name)]
    if len(set(names)) != len(indices) + len(arguments) + 1:
        raise LocatedError(f"{location}: {source_text!r:.60} is not a name such as x, x[t] or A[i, j]")
    return names[0], tuple(names[1:])


def list_subscripts(tree: ast.Subscript) -> list[ast.expr]:
    return tree.slice.elts if isinstance(tree.slice, ast.Tuple) else [tree.slice]
