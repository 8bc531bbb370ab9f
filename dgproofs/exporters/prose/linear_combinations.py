"""Describe a `combine` step: the inequalities and squares that it adds, and their weights."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flint import fmpq

from dgproofs.exporters.formulas.layout_tree import Box
from dgproofs.exporters.formulas.simplification import simplify_term
from dgproofs.exporters.prose.document_model import Block, Items, Span, join_items, make_paragraph
from dgproofs.exporters.prose.multipliers import reduce_multiplier
from dgproofs.exporters.prose.scope import ROUTINE_KINDS, Scope
from dgproofs.exporters.prose.step_filter import is_square
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import list_premises
from dgproofs.kernel.proofs.positivstellensatz import STRICT_RELATIONS
from dgproofs.kernel.terms import Term

MAX_ROWS = 400
MAX_MULTIPLIER = 80  # symbols
MAX_GRAM = 12  # a larger matrix is named, not split into squares
_MAX_SENTENCE_SYMBOLS = 30  # addends of more symbols than this are set as a list


def build_combination_blocks(scope: Scope, step: s.Combine) -> list[Block]:
    """Describe `step`, as a direct proof if its other parts sum to a positive multiple of the goal."""
    uses = [(part, formula) for part in step.parts for formula in _get_premises(part) if formula in scope.negated_goals]
    match uses:
        case [(s.Product(square=None) as part, negated_goal)] if part.weight > 0 and all(
            formula is negated_goal or formula.op in STRICT_RELATIONS for formula in part.premises
        ):
            return _build_direct_proof(CombinationWriter(scope, step.divisors, part.weight), step, part, negated_goal)
    scope.mark_directions_needed(list_premises(step))
    writer = CombinationWriter(scope, step.divisors, fmpq(1))
    return writer.write_sum(step.parts, ["Everything cancels and leaves 0 > 0, a contradiction."])


def _build_direct_proof(
    writer: "CombinationWriter", step: s.Combine, part: s.Product, negated_goal: Term
) -> list[Block]:
    scope, others = writer.scope, [other for other in step.parts if other is not part]
    signs = [formula for formula in part.premises if formula is not negated_goal]
    scope.mark_directions_needed(signs)
    for formula in signs:
        if scope.get_kind(formula) not in ROUTINE_KINDS:
            scope.display_formula(formula)
    goal_is_equation = negated_goal.op == "!=" or negated_goal in scope.directions
    proves_equation = goal_is_equation and all(isinstance(other, s.Multiple) for other in others)
    conclusion = t.make_node("==", *negated_goal.args) if proves_equation else t.negate_formula(negated_goal)
    goal: list[Span] = (
        ["the claim"]
        if negated_goal is scope.current_negated_goal
        else ["the claim here, ", scope.notation(conclusion)]
    )
    if proves_equation:
        used = join_items(
            [scope.cite_formula(formula)]
            for addend in writer.normalize_addends(others)
            for formula in _get_premises(addend)
        )
        return [
            make_paragraph(
                *(["With ", *used, ", expanding"] if used else ["Expanding"]), " both sides gives ", *goal, "."
            )
        ]
    scope.mark_directions_needed(list_premises(step))
    if negated_goal.op == "!=":
        return writer.write_sum(
            others, ["So the squared difference of the sides is at most 0, which gives ", *goal, "."]
        )
    factor = _compute_weight(fmpq(1), signs)
    scaled: list[Span] = [", multiplied by ", scope.notation(t.make_node(">", factor, t.ZERO))]
    return writer.write_sum(others, ["This gives ", *goal, *(scaled if factor is not t.ONE else []), "."])


def _get_premises(part: s.Part) -> tuple[Term, ...]:
    return (part.premise,) if isinstance(part, s.Multiple) else part.premises


@dataclass(frozen=True)
class CombinationWriter:
    scope: Scope
    divisors: tuple[Term, ...]  # known to be non-zero
    scale: fmpq  # every weight is divided by this

    def write_sum(self, parts: Sequence[s.Part], result: list[Span]) -> list[Block]:
        split = self.normalize_addends(parts)
        rows = self._build_rows(split[:MAX_ROWS])
        rows += [[f"{len(split) - MAX_ROWS} more, which the certificate lists"]] * (len(split) > MAX_ROWS)
        if not rows:
            return [make_paragraph("Expand both sides. ", *result)]
        size = sum(span.size for row in rows for span in row if isinstance(span, Box))
        if len(rows) == 1 or (len(rows) <= 4 and size <= _MAX_SENTENCE_SYMBOLS):
            return [make_paragraph("Add " if len(rows) > 1 else "Take ", *join_items(rows), ". ", *result)]
        return [make_paragraph("Add up:"), Items(tuple(map(tuple, rows))), make_paragraph(*result)]

    def normalize_addends(self, parts: Sequence[s.Part]) -> list[s.Part]:
        """Merge the multiples of each equation, drop trivial parts, and split quadratic forms into squares."""
        multipliers: dict[Term, list[Term]] = {}
        for part in parts:
            if isinstance(part, s.Multiple) and not self.scope.notation.is_printed_alike(*part.premise.args):
                multipliers.setdefault(part.premise, []).append(
                    t.make_product(t.make_number(1 / self.scale), part.multiplier)
                )
        multiples = [
            s.Multiple(of, reduce_multiplier(t.make_sum(*terms), self.divisors)) for of, terms in multipliers.items()
        ]
        pieces = [piece for part in parts if not isinstance(part, s.Multiple) for piece in _split_into_squares(part)]
        return [
            *(piece for piece in pieces if not isinstance(piece, s.Product) or piece.weight != 0),
            *(multiple for multiple in multiples if multiple.multiplier is not t.get_zero_like(multiple.multiplier)),
        ]

    def _build_rows(self, addends: Sequence[s.Part]) -> list[list[Span]]:
        """Return one row for each addend. Products of the same factors share a row, with their weights added."""
        weights: dict[tuple[tuple[Term, ...], Term | None], list[Term]] = {}
        for part in addends:
            if isinstance(part, s.Product):
                main, square, weight = self._separate_weight(part)
                weights.setdefault((main, square), []).append(weight)
        products = [
            self._describe_product(main, square, simplify_term(t.make_sum(*terms)))
            for (main, square), terms in weights.items()
        ]
        forms = [self._describe_quadratic_form(part) for part in addends if isinstance(part, s.Gram)]
        return products + forms + [self._describe_multiple(part) for part in addends if isinstance(part, s.Multiple)]

    def _separate_weight(self, part: s.Product) -> tuple[tuple[Term, ...], Term | None, Term]:
        """Split `part` into the inequalities to cite, a square and a weight."""
        signs = [formula for formula in part.premises if self._is_sign(formula)]
        main, square = [formula for formula in part.premises if formula not in signs], part.square
        if square is None and signs and not main:
            main.append(signs.pop())
        weight = _compute_weight(part.weight / self.scale, signs)
        if square is not None and main and square.sort != t.VECTOR:
            return tuple(main), None, t.make_product(weight, _make_square(square))
        return tuple(main), square, weight

    def _describe_product(self, main: Sequence[Term], square: Term | None, weight: Term) -> list[Span]:
        factors = [self._describe_factor(formula) for formula in main]
        factors += [] if square is None else [["the square ", self.scope.notation(_make_square(square))]]
        if not factors:
            return [self.scope.notation(t.make_node(">", weight, t.ZERO))]
        return ["the product of " * (len(factors) > 1), *join_items(factors), *self._describe_weight(weight)]

    def _describe_quadratic_form(self, part: s.Gram) -> list[Span]:
        basis = join_items([self.scope.notation(term)] for term in part.basis[:MAX_ROWS])
        times = [span for formula in part.premises for span in (*self._describe_factor(formula), " times ")]
        return [*times, f"a positive semidefinite form in {len(part.basis)} terms: ", *basis]

    def _describe_multiple(self, part: s.Multiple) -> list[Span]:
        equation, times = self.scope.cite_formula(part.premise), self.scope.notation(part.multiplier)
        if times.size > MAX_MULTIPLIER:
            return ["a multiple of ", equation]
        if part.multiplier.sort == t.VECTOR:
            return ["the inner product of ", equation, " with ", times]
        return [equation, *self._describe_weight(part.multiplier)]

    def _is_sign(self, formula: Term) -> bool:
        """Return whether `formula` is a short scalar inequality, which can be printed inside a weight."""
        return self.scope.is_inline(formula) and all(symbol.sort in t.SCALARS for symbol in formula.symbols)

    def _describe_factor(self, formula: Term) -> list[Span]:
        if is_square(formula):
            return ["the square ", self.scope.notation(formula.args[0])]
        routine = self.scope.is_inline(formula) and self.scope.get_kind(formula) == "routine"
        return [
            "the squared difference in " * (formula.op == "!="),
            self.scope.cite_formula(formula),
            " (routine)" * routine,
        ]

    def _describe_weight(self, weight: Term) -> list[Span]:
        return [] if weight is t.ONE else [" with weight ", self.scope.notation(weight)]


def _make_square(term: Term) -> Term:
    return t.make_sqnorm(term) if term.sort == t.VECTOR else t.make_node("**", term, t.TWO)


def _compute_weight(number: fmpq, inequalities: Sequence[Term]) -> Term:
    """Return `number` times the slack of each of `inequalities`."""
    slacks = Counter[Term]()
    for formula in inequalities:
        slack = t.make_difference(*(formula.args[::-1] if formula.op in ("<", "<=") else formula.args))
        slacks[simplify_term(_make_square(slack) if formula.op == "!=" else slack)] += 1
    return simplify_term(
        t.make_product(
            t.make_number(number), *[t.make_node("**", slack, t.make_number(n)) for slack, n in slacks.items()]
        )
    )


def _split_into_squares(part: s.Part) -> Iterator[s.Part]:
    """Yield the weighted squares of a small positive semidefinite form, by completing the square."""
    if not isinstance(part, s.Gram) or len(part.basis) > MAX_GRAM:
        yield replace(part, square=None) if isinstance(part, s.Product) and part.square is t.ONE else part
        return
    rows = part.matrix.tolist()
    for i in range(len(rows)):
        pivot_row = rows[i]
        if pivot_row[i] != 0:
            root = t.make_sum(
                *[
                    t.make_product(t.make_number(entry / pivot_row[i]), b)
                    for entry, b in zip(pivot_row, part.basis, strict=True)
                ]
            )
            yield from _split_into_squares(s.Product(part.premises, pivot_row[i], simplify_term(root)))
            rows = [
                [entry - row[i] * h / pivot_row[i] for entry, h in zip(row, pivot_row, strict=True)] for row in rows
            ]
