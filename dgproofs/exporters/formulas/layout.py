"""Convert a term to a layout tree, with the names and abbreviations of one statement."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import chain, count, pairwise
from string import Formatter
from typing import NamedTuple

from dgproofs.exporters.formulas.abbreviations import PARAMETER_PREFIX, Abbreviation
from dgproofs.exporters.formulas.layout_tree import (
    DOTS,
    MINUS,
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
from dgproofs.exporters.formulas.names import typeset_names
from dgproofs.exporters.formulas.numbers import is_ratio, typeset_rational
from dgproofs.exporters.formulas.outcomes import enter_outcome_binder, hide_outcome
from dgproofs.exporters.formulas.simplification import is_absolute_value, negate_value, simplify_term
from dgproofs.exporters.formulas.text import to_text
from dgproofs.kernel import terms as t
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.syntax.printer import match_norm, match_sqnorm
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

RELATIONS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "=", "!=": "≠"}
QUANTIFIER, OR, AND, RELATION, SUM, BIG, FRACTION, PRODUCT, POWER, ATOM = range(10)  # precedence levels
MAX_NESTING = 60
_TIMES = Box("times")
_BIG_OPERATORS = {"sum": "∑", "prod": "∏"}
_FRESH_LETTERS = {t.INT: "tsijk", t.REAL: "abc", t.VECTOR: "yzv", t.OUTCOME: "ω"}
_DOMAINS = {t.INT: "integer ", t.REAL: "real ", t.VECTOR: "vector "}


class Layout(NamedTuple):
    box: Box
    precedence: int = ATOM


class Notation:
    """Typesets closed terms, with at most `max_symbols` symbols each and `max_digits` digits in a number."""

    def __init__(self, statement: Statement, lets: Sequence[Abbreviation], max_symbols: int, max_digits: int) -> None:
        self.statement, self.lets = statement, lets
        self.max_symbols, self.max_digits = max_symbols, max_digits
        arities = {name: symbol.arity for name, symbol in statement.parser.symbols.items()}
        self._names = typeset_names(arities | {let.name: int(let.is_indexed) for let in self.lets})
        self._abbreviations_by_operator: dict[str, list[Abbreviation]] = {}
        patterns = [pattern for let in lets for pattern in (let, *let.iter_specializations()) if pattern.is_distinctive]
        for let in sorted(patterns, key=lambda let: (len(let.parameters) + bool(let.fixed_argument), -let.body.depth)):
            self._abbreviations_by_operator.setdefault(let.body.op, []).append(let)
        self._cache: dict[tuple[Term, tuple[str, ...]], Layout] = {}
        self._bound_names: tuple[str, ...] = ()
        self._nesting = 0

    def __call__(self, term: Term) -> Box:
        return truncate_box(self._compute_layout(simplify_term(hide_outcome(term))).box, self.max_symbols)

    def with_abbreviation(self, let: Abbreviation) -> "Notation":
        """Return a copy that also folds `let`, in preference to the other abbreviations."""
        other = copy(self)
        other._cache, other._abbreviations_by_operator = (
            {},
            self._abbreviations_by_operator
            | {let.body.op: [let, *self._abbreviations_by_operator.get(let.body.op, [])]},
        )
        return other

    def is_printed_alike(self, left: Term, right: Term) -> bool:
        """Return whether `left` and `right` print identically after simplification and abbreviation."""
        one, other = self._compute_layout(simplify_term(left)).box, self._compute_layout(simplify_term(right)).box
        if one is other or not one.size == other.size <= self.max_symbols:
            return one is other and one is not DOTS
        return (text := to_text(one)) == to_text(other) and {"⋯", "…"}.isdisjoint(text)

    def typeset_factor(self, term: Term) -> Box:
        """Typeset `term`, in parentheses unless it is atomic."""
        return truncate_box(self._typeset_parenthesized(simplify_term(hide_outcome(term)), ATOM), self.max_symbols)

    def typeset_name(self, name: str) -> Box:
        name = name.removeprefix(PARAMETER_PREFIX)
        if name not in self._names:
            self._names[name] = typeset_names(dict.fromkeys([*self._names, name], 0))[name]
        return self._names[name]

    def typeset_entry(self, name: str, indices: Sequence[Box]) -> Box:
        return Box("index", "", (self.typeset_name(name), join_boxes(indices))) if indices else self.typeset_name(name)

    def typeset_definition(self, let: Abbreviation) -> Box:
        head = self._typeset_application(let, [t.make_variable(parameter) for parameter in let.parameters])
        body = self._fold_abbreviation(let.body, self.lets[: self.lets.index(let)]) or self._layout_operator(let.body)
        return make_equation(
            head, truncate_box(make_fence(body.box) if body.precedence <= RELATION else body.box, self.max_symbols)
        )

    def create_arguments(self, symbol: Symbol, index_names: Sequence[str], body: Term) -> list[Term]:
        """Create a variable for each position of the signature of `symbol`, named as in `index_names` if possible."""
        variables: list[Term] = []
        for i, sort in enumerate(symbol.signature):
            preferred = index_names[i : i + 1] or ("ijk" if sort == t.INT and i >= symbol.arity else ())
            used_names = [variable.data.name for variable in variables]
            fresh = self._create_fresh_variable(preferred, sort, body, used_names)
            variables.append(t.CURRENT_OUTCOME if sort == t.OUTCOME else fresh)
        return variables

    def typeset_range(self, index: Term, start: Term, end: Term) -> Box:
        if end is t.INFINITY:
            return make_row(self(index), make_operator("≥"), self(start))
        last = simplify_term(t.make_difference(end, t.ONE))
        is_inclusive = self(last).size <= self(end).size
        return make_row(
            self(start),
            make_operator("≤"),
            self(index),
            make_operator("≤" if is_inclusive else "<"),
            self(last if is_inclusive else end),
        )

    def _create_fresh_variable(
        self, preferred_names: Iterable[str], sort: str, body: Term, others: Iterable[str] = ()
    ) -> Term:
        used_names = {*self._get_names_in_scope(body), *others}
        fallback_names = (f"{letter}{n or ''}" for n in count() for letter in _FRESH_LETTERS[sort])
        return t.make_variable(
            Symbol(next(name for name in chain(preferred_names, fallback_names) if name not in used_names), sort)
        )

    def _get_names_in_scope(self, body: Term) -> set[str]:
        free_names = {symbol.name.removeprefix(PARAMETER_PREFIX) for symbol in body.symbols}
        return {*free_names, *self.statement.parser.symbols, *self.statement.parser.lets, *self._bound_names}

    def _compute_layout(self, term: Term) -> Layout:
        key = (term, self._bound_names)
        if key not in self._cache:
            if self._nesting > MAX_NESTING:
                return Layout(DOTS)
            self._nesting += 1
            self._cache[key] = self._fold_abbreviation(
                term, self._abbreviations_by_operator.get(term.op, ())
            ) or self._layout_operator(term)
            self._nesting -= 1
        return self._cache[key]

    def _typeset_parenthesized(self, term: Term, precedence: int) -> Box:
        box, own_precedence = self._compute_layout(term)
        return make_fence(box) if own_precedence < precedence else box

    def _typeset_grouped(self, term: Term, precedence: int) -> Box:
        """Typeset `term` for a position, such as a numerator, that needs parentheses only in one-line text."""
        box, own_precedence = self._compute_layout(term)
        return Box("group", "", (box,)) if own_precedence < precedence else box

    def _typeset_all(self, terms: Iterable[Term]) -> list[Box]:
        return [self._compute_layout(term).box for term in terms]

    def _fold_abbreviation(self, term: Term, lets: Iterable[Abbreviation]) -> Layout | None:
        for let in lets:
            if let.is_distinctive and (arguments := let.match_arguments(term)) is not None:
                return Layout(self._typeset_application(let, arguments))
        return None

    def _typeset_application(self, let: Abbreviation, arguments: Sequence[Term]) -> Box:
        boxes = self._typeset_all(arguments)
        return (
            make_call(self.typeset_name(let.name), *boxes)
            if boxes and not let.is_indexed
            else self.typeset_entry(let.name, boxes)
        )

    def _layout_operator(self, term: Term) -> Layout:
        op, args = term.op, term.args
        if op in t.BINDERS:
            return self._layout_binder(term)
        if op in t.QUANTIFIERS:
            return self._layout_outcome_quantifier(term) if term.data == t.OUTCOME else self._layout_quantifier(term)
        if term.sort == t.FORMULA:
            return self._layout_formula(term)
        match op:
            case "num":
                box = typeset_rational(term.data, self.max_digits)
                return Layout(box, SUM if term.data < 0 else ATOM if box.kind == "number" else FRACTION)
            case "zero":
                return Layout(Box("number", "0"))
            case "var":
                return Layout(self.typeset_variable(term))
            case "expectation":
                return Layout(self._typeset_expectation(*args))
            case "history":
                return Layout(self._append_outcome(self._typeset_subscripted("history", args[0]), args[1]))
            case "origin" | "dimension":
                return Layout(Box("name", "dim" if op == "dimension" else op))
            case "basis":
                return Layout(self._typeset_subscripted("𝐞", args[0]))
            case "prox":
                scaled = make_row(
                    self._typeset_parenthesized(args[1], POWER), _TIMES, self._compute_layout(args[0]).box
                )
                subscript = self._compute_layout(args[0]).box if args[1] is t.ONE else scaled
                head = Box("index", "", (Box("name", "prox"), subscript))
                return Layout(make_call(head, self._compute_layout(args[2]).box))
            case "+":
                return self._layout_sum(args)
            case "-":
                return Layout(make_row(MINUS, self._typeset_parenthesized(args[0], BIG)), SUM)
            case "*":
                return self._layout_product(args)
            case "/":
                return self._layout_fraction(*args)
            case "**":
                return Layout(
                    Box(
                        "power", "", (self._typeset_parenthesized(args[0], ATOM), self._typeset_grouped(args[1], ATOM))
                    ),
                    POWER,
                )
            case "dot" if match_sqnorm(term) is not None:
                return Layout(
                    Box("power", "", (make_fence(self._compute_layout(args[0]).box, "‖‖"), Box("number", "2"))), POWER
                )
            case "dot":
                return Layout(make_fence(join_boxes(self._typeset_all(args)), "⟨⟩"))
            case "sqrt" if (vector := match_norm(term)) is not None:
                return Layout(make_fence(self._compute_layout(vector).box, "‖‖"))
            case "sqrt":
                bracketed = self._compute_layout(args[0]).precedence < ATOM
                return Layout(Box("root", "", (self._typeset_grouped(args[0], ATOM),)), POWER if bracketed else PRODUCT)
            case "max" if is_absolute_value(term):
                return Layout(make_fence(self._compute_layout(args[0]).box, "||"))
            case "value" | "grad":
                applied = make_call(*self._typeset_all(args))
                return Layout(make_row(Box("mark", "∇"), applied) if op == "grad" else applied)
            case "proj":
                convex_set, point = self._typeset_all(args)
                return Layout(make_call(Box("index", "", (Box("name", "proj"), convex_set)), point))
            case "diff":
                partial = Box("mark", "∂")
                operator = Box("fraction", "", (partial, make_row(partial, self._compute_layout(args[2]).box)))
                return Layout(make_row(operator, make_fence(self._compute_layout(simplify_term(args[1])).box)), PRODUCT)
            case "if":
                test, then_box, else_box = self._typeset_all(args)
                return Layout(
                    make_fence(make_row(then_box, make_word(" if "), test, make_word(", else "), else_box), "{}")
                )
        return Layout(make_call(Box("name", op), *self._typeset_all(args)))

    def _layout_fraction(self, numerator: Term, denominator: Term) -> Layout:
        return Layout(
            Box("fraction", "", (self._typeset_grouped(numerator, PRODUCT), self._typeset_grouped(denominator, POWER))),
            FRACTION,
        )

    def _layout_sum(self, args: Sequence[Term]) -> Layout:
        parts = [self._typeset_parenthesized(args[0], SUM)]
        for arg in args[1:]:
            leading_factor = arg.args[0] if arg.op == "*" else arg
            subtracted = arg.op == "-" or (leading_factor.op == "num" and leading_factor.data < 0)
            addend = (
                arg
                if not subtracted
                else simplify_term(t.make_product(t.make_number(-1), *arg.args))
                if arg.op == "*"
                else negate_value(arg)
            )
            parts += [make_operator("−" if subtracted else "+"), self._typeset_parenthesized(addend, BIG)]
        return Layout(make_row(*parts), SUM)

    def _layout_product(self, args: Sequence[Term]) -> Layout:
        """Typeset a product. The parser flattens a leading product, so a prefix of `args` may be an abbreviation."""
        if args[0].op == "num" and args[0].data < 0:
            return Layout(
                make_row(
                    MINUS, self._typeset_parenthesized(simplify_term(t.make_product(t.make_number(-1), *args)), BIG)
                ),
                SUM,
            )
        divisors = [
            arg.args[1]
            for arg in args
            if arg.op == "/" and arg.args[0] is t.ONE and self._compute_layout(arg).precedence < ATOM
        ]
        factors = [arg for arg in args if arg.op != "/" or arg.args[0] is not t.ONE or arg.args[1] not in divisors]
        if args[0].op == "num" and args[0].data.q != 1 and is_ratio(args[0].data, self.max_digits):
            factors[0], divisors = t.make_number(args[0].data.p), [t.make_number(args[0].data.q), *divisors]
        if divisors:
            return self._layout_fraction(
                simplify_term(t.make_product(t.ONE, *factors)), simplify_term(t.make_product(*divisors))
            )
        for n in range(len(args) - 1, 1, -1) if self._abbreviations_by_operator.get("*") else ():
            if self._fold_abbreviation(t.make_product(*args[:n]), self._abbreviations_by_operator["*"]):
                args = [t.make_product(*args[:n]), *args[n:]]
                break
        parts: list[Box] = []
        for i, arg in enumerate(args, 1):
            box, precedence = self._compute_layout(arg)
            last = i == len(args)
            box = (
                make_fence(box)
                if precedence < BIG + (not last)
                else self._typeset_grouped(arg, PRODUCT if last else POWER)
            )
            if parts:
                parts.append(make_operator("·") if _needs_multiplication_dot(parts[-1], box) else _TIMES)
            parts.append(box)
        return Layout(make_row(*parts), BIG if self._compute_layout(args[-1]).precedence == BIG else PRODUCT)

    def _typeset_subscripted(self, letter: str, subscript: Term) -> Box:
        return Box("index", "", (Box("name", letter), self._compute_layout(subscript).box))

    def _append_outcome(self, box: Box, outcome: Term) -> Box:
        return box if outcome is t.CURRENT_OUTCOME else make_call(box, self._compute_layout(outcome).box)

    def typeset_variable(self, term: Term) -> Box:
        symbol = term.data
        if term is t.CURRENT_OUTCOME:
            return Box("name", "ω")
        boxes = self._typeset_all(arg for arg in term.args if arg is not t.CURRENT_OUTCOME)
        entry = self.typeset_entry(symbol.name, boxes[: symbol.arity])
        return make_call(entry, *boxes[symbol.arity :]) if boxes[symbol.arity :] else entry

    def _layout_at_outcome(self, body: Term) -> Layout:
        """Typeset `body`, which binds an outcome, with that outcome implicit."""
        outer_name = self._create_fresh_variable((), t.OUTCOME, body).data.name
        return self._compute_layout(simplify_term(enter_outcome_binder(body, outer_name)))

    def _typeset_expectation(self, time: Term, outcome: Term, body: Term) -> Box:
        inner = self._layout_at_outcome(body).box
        if time is t.ZERO and outcome is t.ORIGIN:
            return make_row(Box("name", "𝔼"), make_fence(inner, "[]"))
        conditioned = make_row(inner, make_operator("∣"), self._typeset_subscripted("ℱ", time))
        return self._append_outcome(make_row(Box("name", "𝔼"), make_fence(conditioned, "[]")), outcome)

    def _layout_outcome_quantifier(self, term: Term) -> Layout:
        if measurability := t.match_measurable(term):
            time, body = measurability
            algebra = self._typeset_subscripted("ℱ", simplify_term(time))
            words = make_word(" is "), algebra, make_word("-measurable")
            return Layout(make_row(self._layout_at_outcome(body).box, *words), RELATION)
        prefix = "at every outcome" if term.op == "forall" else "at some outcome"
        if not any(symbol.sort == t.OUTCOME for symbol in term.symbols) and term.args[0].op not in t.QUANTIFIERS:
            return Layout(make_row(make_word(f"{prefix}: "), self._layout_at_outcome(term.args[0]).box), QUANTIFIER)
        outcome = self._create_fresh_variable((), t.OUTCOME, term, ["ω"])
        inner = self._layout_body(term.args[0], outcome).box
        name = self._compute_layout(outcome).box
        return Layout(make_row(make_word(f"{prefix} "), name, make_word(": "), inner), QUANTIFIER)

    def _layout_quantifier(self, term: Term) -> Layout:
        """Typeset a quantifier over a sort, or over a set if its body starts with a membership."""
        variable, is_universal = self._create_bound_variable(term), term.op == "forall"
        body = t.instantiate_body(term.args[0], variable)
        domain = make_row(make_word(_DOMAINS[term.data]), self._compute_layout(variable).box)
        if body.op == ("or" if is_universal else "and") and len(body.args) > 1:
            first, *rest = body.args
            membership = t.negate_formula(first) if is_universal else first
            if membership.op == "in" and membership.args[0] is variable:
                domain = self._compute_layout(membership).box
                body = rest[0] if len(rest) == 1 else t.make_term(body.op, rest)
        inner = self._layout_body(t.bind_symbols(body, variable.data), variable).box
        prefix = make_word("for every " if is_universal else "for some ")
        return Layout(make_row(prefix, domain, make_word(": "), inner), QUANTIFIER)

    def _create_bound_variable(self, binder: Term) -> Term:
        name = self.statement.binder_names.choose_name(binder, self._get_names_in_scope(binder))
        return t.make_variable(Symbol(name, str(t.get_bound_sort(binder))))

    def _layout_body(self, body: Term, variable: Term) -> Layout:
        outer, self._bound_names = self._bound_names, (*self._bound_names, variable.data.name)
        layout = self._compute_layout(simplify_term(t.instantiate_body(body, variable)))
        self._bound_names = outer
        return layout

    def _layout_binder(self, term: Term) -> Layout:
        start, end, body = term.args
        index = self._create_bound_variable(term)
        inner, precedence = self._layout_body(body, index)
        if term.sort == t.FORMULA:
            quantifier = make_word("for all " if term.op == "all" else "for some ")
            return Layout(
                make_row(quantifier, self.typeset_range(index, start, end), make_word(": "), inner), QUANTIFIER
            )
        limits = self._typeset_all([index, start, simplify_term(t.make_difference(end, t.ONE))])
        inner = make_fence(inner) if precedence < BIG else inner
        return Layout(make_row(Box("big", _BIG_OPERATORS.get(term.op, term.op[:3]), tuple(limits)), inner), BIG)

    def _layout_formula(self, term: Term) -> Layout:
        op, args = term.op, term.args
        if op in RELATIONS:
            return Layout(join_boxes(self._typeset_all(args), make_operator(RELATIONS[op])), RELATION)
        if op == "and" and is_chain(term):
            links = [
                box for arg in args for box in (make_operator(RELATIONS[arg.op]), self._compute_layout(arg.args[1]).box)
            ]
            return Layout(make_row(self._compute_layout(args[0].args[0]).box, *links), RELATION)
        if op in ("and", "or"):
            members = [self._typeset_parenthesized(arg, RELATION) for arg in args] or [
                make_word("true" if op == "and" else "false")
            ]
            return Layout(join_boxes(members, make_word(f" {op} ")), AND if op == "and" else OR)
        if op == "in" or (op == "not" and args[0].op == "in"):
            return Layout(
                join_boxes(self._typeset_all((term if op == "in" else args[0]).args), make_operator("∈∉"[op == "not"])),
                RELATION,
            )
        if op == "subgradient" or (op == "not" and args[0].op == "subgradient"):
            vector, *application = self._typeset_all((args[0] if op == "not" else term).args)
            subdifferential = make_row(Box("mark", "∂"), make_call(*application))
            return Layout(make_row(vector, make_operator("∈∉"[op == "not"]), subdifferential), RELATION)
        if op == "not":
            return Layout(make_row(make_word("not "), make_fence(self._compute_layout(args[0]).box)), RELATION)
        if op not in CLASSES:
            return Layout(make_call(Box("name", op), *self._typeset_all(args)), RELATION)
        words = [make_word(part) if isinstance(part, str) else part for part in self.describe_class(term)]
        return Layout(make_row(self._compute_layout(args[0]).box, make_word(" is "), *words), RELATION)

    def describe_class(self, predicate: Term) -> list[str | Box]:
        """Return the adjective of the class `predicate`, with the values of its parameters."""
        object_class = CLASSES[predicate.op]
        if predicate.op == "convex" and predicate.args[1] is t.ZERO:
            return ["convex"]
        values = {p.name: value for p, value in zip(object_class.parameters, predicate.args[1:], strict=True)}
        parts = Formatter().parse(object_class.adjective)
        return [p for text, name, _, _ in parts for p in (text, name and self.typeset_factor(values[name])) if p]


def is_chain(formula: Term) -> bool:
    """Return whether `formula` is a chained comparison, such as a < b ≤ c."""
    links = formula.args if formula.op == "and" else ()
    compares = len(links) > 1 and all(link.op in RELATIONS for link in links)
    return compares and all(left.args[1] is right.args[0] for left, right in pairwise(links))


def _needs_multiplication_dot(left: Box, right: Box) -> bool:
    """Return whether the adjacent factors `left` and `right` could be read as one name, one number or a call."""
    while left.kind == "row":
        left = left.parts[-1]
    while right.kind in ("row", "power", "index", "sub", "fraction", "group"):
        right = right.parts[0]
    while left.kind == "power":
        left = left.parts[0]
    multi_letter = [box.kind == "name" and len(box.text) > 1 for box in (left, right)]
    is_repeated = left.kind == "name" and left.text == right.text
    return (
        right.kind == "number"
        or is_repeated
        or any(multi_letter)
        or (left.kind == "sub" and left.parts[1].kind == "name")
    )
