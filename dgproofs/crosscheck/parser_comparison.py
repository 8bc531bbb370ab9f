"""Compare the kernel's parsed formulas with their source text, by the gaps of their comparisons in random models."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from flint import fmpq

from dgproofs.crosscheck.interpreter import Environment, Interpreter, is_range
from dgproofs.crosscheck.models import RandomModel
from dgproofs.crosscheck.source import Undefined, Unsupported, parse_text
from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Field
from dgproofs.kernel.models.interpretations import QuadraticFunction
from dgproofs.kernel.resource_limits import limit_work
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

_COMPARED_DIGITS = 30
_RELATIONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


@dataclass(frozen=True)
class _ExactCube:
    field: Field
    side: fmpq

    def project_point(self, x: tuple[Any, ...]) -> tuple[Any, ...]:
        sign = self.field.compute_sign
        return tuple(fmpq(0) if sign(z) < 0 else self.side if sign(z - self.side) > 0 else z for z in x)

    def contains_point(self, x: tuple[Any, ...]) -> bool:
        return all(self.field.compute_sign(a - b) == 0 for a, b in zip(x, self.project_point(x), strict=True))


def create_kernel_model(statement: Statement, values: RandomModel) -> Model:
    """Return the kernel's form of `values`, which must not respect classes."""
    field, size = Field(), values.dimension

    def get_value(symbol: Symbol, indices: tuple[Any, ...]) -> Any:
        drawn = [fmpq(*value.as_integer_ratio()) for value in values.draw_values(symbol.name, indices)]
        if symbol.sort == t.SET:
            return _ExactCube(field, abs(drawn[0]))
        if symbol.sort == t.FUNCTION:
            hessian = tuple(tuple(abs(drawn[0]) * int(i == j) for j in range(size)) for i in range(size))
            return QuadraticFunction(field, hessian, tuple(drawn[2:]), drawn[1])
        return tuple(drawn[2:]) if symbol.sort == t.VECTOR else drawn[0]

    return Model(field, size, get_value, statement.definitions)


def compare_formula(text: str, term: Term, interpreter: Interpreter, kernel_model: Model) -> tuple[int, str]:
    """Return how many values of `text` and `term` were compared, and a description of their disagreement, if any."""
    context = interpreter.arithmetic.context
    try:
        with limit_work():
            parsed_gaps = [_approximate(kernel_model, gap, context) for gap in _iter_term_gaps(term, kernel_model)]
    except BadInput:
        raise Unsupported("the kernel's evaluation exceeds its work limit") from None
    source_gaps = [
        context.fsum(
            interpreter.arithmetic.convert_to_float(x) ** 2 for x in (gap if isinstance(gap, tuple) else [gap])
        )
        for gap in _iter_source_gaps(parse_text(text), Environment(), interpreter)
    ]
    tolerance = context.mpf(10) ** -_COMPARED_DIGITS
    # The kernel decides the order of irrationals exactly or not at all, so a gap of the text may have no counterpart.
    for gaps, others in ((parsed_gaps, source_gaps), (source_gaps, parsed_gaps))[: 1 + (None not in parsed_gaps)]:
        interpreter.charge_work(len(gaps) * len(others) // 8)
        for gap in (gap for gap in gaps if gap is not None and gap > tolerance):
            if not any(other is not None and abs(gap - other) <= tolerance * max(1, gap) for other in others):
                side = "its parsed form" if gaps is parsed_gaps else "its text"
                distance = context.nstr(context.sqrt(gap), 8)
                return len(gaps), f"in a random model, only {side} compares two values at distance {distance}"
    if term.sort == t.FORMULA:
        with suppress(Undefined, Rejected, BadInput), limit_work():
            if all(gap is not None and gap > tolerance for gap in parsed_gaps):
                truth = interpreter.evaluate_text(text)
                if truth is not None and truth != kernel_model.evaluate_term(term):
                    return len(parsed_gaps), f"in a random model its text is {truth}, but its parsed form is not"
    return len([gap for gap in parsed_gaps if gap is not None]), ""


def _approximate(model: Model, value: Any, context: Any) -> Any:
    """Return the squared norm of the kernel's `value` as a float, or None if it has none."""
    with suppress(Rejected):
        if value is not None:
            entries = value if isinstance(value, tuple) else [value]
            lower_bounds = [model.field.compute_enclosure(entry, 400)[0] for entry in entries]
            return context.fsum((context.mpf(int(x.p)) / int(x.q)) ** 2 for x in lower_bounds)
    return None


def _iter_term_gaps(term: Term, model: Model) -> Iterator[Any]:
    """Yield the difference of the sides of each comparison in `term`, or None where the kernel cannot evaluate it."""
    if term.op in ("and", "or"):
        for member in term.args:
            yield from _iter_term_gaps(member, model)
        return
    try:
        if term.op in ("all", "any"):
            for index in range(*[int(model.evaluate_term(limit)) for limit in term.args[:2]]):
                yield from _iter_term_gaps(t.instantiate_body(term.args[2], t.make_number(index)), model)
        elif term.op in t.NEGATED_RELATIONS:
            yield model.evaluate_term(t.make_difference(*term.args))
        elif term.sort != t.FORMULA:
            yield model.evaluate_term(term)
        elif term.op in t.BINDERS:
            raise Unsupported("it quantifies over the reals, the vectors or the outcomes")
    except Rejected:
        yield None


def _iter_source_gaps(tree: ast.expr, scope: Environment, interpreter: Interpreter) -> Iterator[Any]:
    with suppress(Undefined):
        match tree:
            case ast.BoolOp(values=members):
                for member in members:
                    yield from _iter_source_gaps(member, scope, interpreter)
            case ast.UnaryOp(op=ast.Not()):
                yield from _iter_source_gaps(tree.operand, scope, interpreter)
            case ast.Compare():
                for op, (left, right) in zip(tree.ops, pairwise([tree.left, *tree.comparators]), strict=True):
                    if type(op) in _RELATIONS:
                        yield from _iter_source_gaps(ast.BinOp(left, ast.Sub(), right), scope, interpreter)
            case ast.Call(ast.Name("all" | "any"), [ast.GeneratorExp(body, loops) | ast.ListComp(body, loops)]):
                if not all(is_range(loop.iter) for loop in loops):
                    raise Unsupported("it quantifies over the reals or the vectors")
                for inner in interpreter.iter_loop_scopes(loops[:1], scope, apply_filters=False):
                    rest = ast.Call(ast.Name("all"), [ast.GeneratorExp(body, loops[1:])], []) if loops[1:] else body
                    for member in (*loops[0].ifs, rest):
                        yield from _iter_source_gaps(member, inner, interpreter)
            case _ if (expansion := interpreter.expand_let(tree, scope)) is not None:
                yield from _iter_source_gaps(*expansion, interpreter)
            case _:
                if not isinstance(value := interpreter.evaluate_tree(tree, scope), bool):
                    yield value
