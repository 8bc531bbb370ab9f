"""Describe a checked witness: its values, and both sides of each comparison that fails."""

from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import combinations_with_replacement, groupby, islice
from typing import Any

from flint import fmpq

from dgproofs.claims.witness_view import MAX_FAILURES, MapValue, RandomValue, WitnessView, format_decimal
from dgproofs.exporters.formulas.layout import RELATIONS, Notation
from dgproofs.exporters.formulas.layout_tree import (
    DOTS,
    Box,
    join_boxes,
    make_call,
    make_equation,
    make_fence,
    make_operator,
    make_row,
    make_word,
    truncate_box,
)
from dgproofs.exporters.formulas.numbers import is_exact_decimal, is_ratio, typeset_decimal
from dgproofs.exporters.formulas.simplification import simplify_term
from dgproofs.exporters.prose.document_model import Block, Display, Items, Span, join_items, make_paragraph
from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.deferred_reals import DeferredField
from dgproofs.kernel.models.exact_reals import Irrational
from dgproofs.kernel.models.interpretations import ConvexHull, QuadraticFunction, SampledFunction
from dgproofs.kernel.models.residuals import convert_to_term
from dgproofs.kernel.terms import Symbol, Term

MAX_VALUES = 80
_MAX_VECTOR_SYMBOLS = 100  # symbols in a vector
_MAX_INLINE_SYMBOLS = 14  # a value of more symbols than this gets a line of its own


class WitnessTypesetter:
    """Typesets the values of a witness in the notation of its claim."""

    def __init__(self, notation: Notation, view: WitnessView) -> None:
        self.notation, self.view = notation, view
        self.unabbreviated_notation = Notation(
            notation.statement, (), notation.max_symbols, notation.max_digits
        )  # for values
        self.evaluate_term = view.evaluate_term

    def list_entries(self) -> list[tuple[Box, Any]]:
        """Return each entry that the claim reads, with its value."""
        entries = []
        for key, value in self.view.values.items():
            name, _, indices = key.rstrip("]").partition("[")
            entries.append(
                (self.notation.typeset_entry(name, [Box("number", i) for i in indices.split(", ") if i]), value)
            )
        return entries

    def list_abbreviation_values(self, terms: Container[Term] | None = None) -> list[tuple[Box, Any]]:
        """Return each parameterless abbreviation that has a value, restricted to `terms` if given."""
        entries = []
        for let in self.notation.lets:
            with suppress(BadInput, Rejected):
                if (
                    not let.parameters
                    and t.CURRENT_OUTCOME.data not in let.body.symbols
                    and let.body.sort in (*t.SCALARS, t.VECTOR)
                    and (terms is None or let.body in terms)
                ):
                    entries.append((self.notation.typeset_name(let.name), self.evaluate_term(let.body)))
        return entries

    def typeset_value(self, value: Any) -> Box:
        """Typeset a number or a vector. A vector of dimension 1 is printed as its coordinate."""
        if isinstance(value, Irrational) and isinstance(value.field, DeferredField):  # its exact form is too long
            return typeset_decimal(format_decimal(value), "…")
        if not isinstance(value, tuple):
            return self.unabbreviated_notation(convert_to_term(value))
        return (
            self.typeset_value(value[0])
            if len(value) == 1
            else make_fence(truncate_box(join_boxes(map(self.typeset_value, value)), _MAX_VECTOR_SYMBOLS))
        )

    def typeset_evaluation(self, term: Term) -> Box:
        """Typeset "term = value ≈ decimal", without the redundant parts."""
        value = self.evaluate_term(term)
        definitions = (
            self.notation.typeset_definition(let) for let in self.notation.lets if let.body is simplify_term(term)
        )
        expression = next(definitions, self.notation(term))
        exact = (
            make_equation(expression, self.typeset_value(value))
            if term.symbols or not isinstance(value, Irrational)
            else expression
        )
        exact = self.typeset_value(value) if term.op in ("num", "zero") else exact
        if isinstance(value, tuple) or (
            isinstance(value, fmpq) and (value.q == 1 or not is_ratio(value, self.unabbreviated_notation.max_digits))
        ):
            return exact
        is_exact = isinstance(value, fmpq) and is_exact_decimal(value, 6)
        return make_row(exact, make_operator("=" if is_exact else "≈"), typeset_decimal(format_decimal(value)))


def build_value_blocks(typesetter: WitnessTypesetter) -> list[Block]:
    statement = typesetter.notation.statement
    has_vectors = any(symbol.sort not in t.SCALARS for symbol in statement.symbols.values())
    lead = f"In dimension {typesetter.view.dimension}, take" if has_vectors else "Take"
    blocks = _build_space_blocks(typesetter) + _build_equation_blocks(
        lead,
        [
            box
            for name, value in _merge_equal_entries(typesetter.list_entries())
            for box in _typeset_entry(typesetter, name, value)
        ],
    )
    return blocks + _build_equation_blocks(
        "Then",
        [make_equation(name, typesetter.typeset_value(value)) for name, value in typesetter.list_abbreviation_values()],
    )


def _build_space_blocks(typesetter: WitnessTypesetter) -> list[Block]:
    space = typesetter.view.space
    if len(space.paths) < 2:
        return []
    items = tuple(
        (f"Outcome {i} has probability ", typesetter.typeset_value(probability), f" and path {list(path)}.")
        for i, (probability, path) in enumerate(zip(space.probabilities, space.paths, strict=True))
    )
    return [make_paragraph("The history before round t is the first t entries of a path."), Items(items[:MAX_VALUES])]


def build_failure_blocks(typesetter: WitnessTypesetter) -> list[Block]:
    blocks: list[Block] = []
    prefix = "Every assumption holds there. " * bool(typesetter.notation.statement.hypotheses)
    for part, location in islice(typesetter.view.iter_false_instances(), MAX_FAILURES):
        lead = "The claim would also hold with" if blocks else f"{prefix}The claim needs"
        blocks += [make_paragraph(lead, f", at {location}," * bool(location)), Display(typesetter.notation(part))]
        if part.op in t.QUANTIFIERS:
            blocks.append(make_paragraph("which the certificate refutes for these values."))
            continue
        if part.op not in RELATIONS:
            point = (part.args[0] if part.op == "not" else part).args[0]
            blocks += [make_paragraph("which is false, since"), Display(typesetter.typeset_evaluation(point))]
            continue
        left, right = (typesetter.typeset_value(typesetter.evaluate_term(side)) for side in part.args)
        blocks += [
            make_paragraph("Its two sides are"),
            *(Display(typesetter.typeset_evaluation(side)) for side in part.args),
        ]
        blocks.append(make_paragraph("and ", make_row(left, make_operator(RELATIONS[part.op]), right), " is false."))
    return blocks or [make_paragraph(f"{prefix}The claim is false.")]


def _merge_equal_entries(entries: list[tuple[Box, Any]]) -> Iterator[tuple[Box, Any]]:
    """Merge consecutive equal entries of a sequence, as x[1] = ⋯ = x[9]."""

    def get_key(entry: tuple[Box, Any]) -> object:
        name, value = entry
        single = name.kind == "index" and name.parts[1].size == 1 and isinstance(value, tuple | fmpq)
        return (name.parts[0], value) if single else name

    for _, group in groupby(entries, get_key):
        run = list(group)
        (first, value), (last, _) = run[0], run[-1]
        is_consecutive = len(run) > 2 and int(last.parts[1].text) - int(first.parts[1].text) == len(run) - 1
        yield from [(make_equation(first, DOTS, last), value)] if is_consecutive else run


def _build_equation_blocks(lead: str, boxes: list[Box]) -> list[Block]:
    shown, hidden = boxes[:MAX_VALUES], len(boxes) - MAX_VALUES
    short: list[list[Span]] = [[box] for box in shown if box.size <= _MAX_INLINE_SYMBOLS]
    long: list[Block] = [Display(box) for box in shown if box.size > _MAX_INLINE_SYMBOLS]
    sentence = [lead, " " * bool(short), *join_items(short, ", " if long else " and ")]
    more = [make_paragraph(f"There are {hidden} more values, which verify --witnesses writes out.")] * (hidden > 0)
    return [make_paragraph(*sentence, "." if not long else " and" * bool(short)), *long, *more] if boxes else []


def _typeset_entry(typesetter: WitnessTypesetter, name: Box, value: Any) -> Iterator[Box]:
    match value:
        case RandomValue(by_outcome=values):
            for i, inner in enumerate(values):
                boxes = () if inner is None else _typeset_entry(typesetter, name, inner)
                yield from (make_row(box, make_word(f" at outcome {i}")) for box in boxes)
        case MapValue(parameters=parameters, body=body):
            notation = typesetter.unabbreviated_notation
            yield make_equation(make_call(name, *map(notation, parameters)), notation(body))
        case QuadraticFunction(hessian=hessian, linear=linear):
            size = len(linear)
            names = (*typesetter.notation.statement.parser.symbols, *typesetter.notation.statement.parser.lets)
            letter = next((c for c in "xzyuvw" if all(other.rstrip("0123456789") != c for other in names)), "x")
            xs = [t.make_variable(Symbol(letter if size == 1 else f"{letter}{i + 1}", t.REAL)) for i in range(size)]
            addends = [
                t.make_product(convert_to_term(hessian[i][i] * fmpq(1, 2)), t.make_node("**", xs[i], t.TWO))
                if i == j
                else t.make_product(convert_to_term(hessian[i][j]), xs[i], xs[j])
                for i, j in combinations_with_replacement(range(size), 2)
            ]
            addends += [
                *(t.make_product(convert_to_term(derivative), x) for derivative, x in zip(linear, xs, strict=True)),
                convert_to_term(value.constant),
            ]
            yield make_equation(
                make_call(name, *map(typesetter.unabbreviated_notation, xs)),
                typesetter.unabbreviated_notation(t.make_sum(*addends)),
            )
        case SampledFunction(data=data):
            for point, derivative, function_value in data:
                at = make_call(
                    name, truncate_box(join_boxes(map(typesetter.typeset_value, point)), _MAX_VECTOR_SYMBOLS)
                )
                gradient = make_equation(make_row(Box("mark", "∇"), at), typesetter.typeset_value(derivative))
                yield make_row(
                    make_equation(at, typesetter.typeset_value(function_value)), make_word(" with "), gradient
                )
        case ConvexHull(points=points):
            yield truncate_box(
                make_equation(
                    name,
                    make_row(
                        make_word("the hull of "), make_fence(join_boxes(map(typesetter.typeset_value, points)), "{}")
                    ),
                ),
                200,
            )
        case _:
            yield make_equation(name, typesetter.typeset_value(value))
