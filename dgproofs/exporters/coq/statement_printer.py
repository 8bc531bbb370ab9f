"""Print the statement of a theorem in Coq's usual notation, with the claim's own names."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import groupby
from textwrap import indent
from typing import NamedTuple

from dgproofs.exporters.coq.names import format_record_name
from dgproofs.exporters.coq.syntax import escape_identifier, protect_spaces, wrap_line
from dgproofs.exporters.elaboration.coercions import is_cast, is_integer_argument, is_inverse
from dgproofs.exporters.errors import get_entry
from dgproofs.exporters.ir import COORDINATES, PROBABILITY, PROXIMAL, Negation, Proposition, RecordName
from dgproofs.kernel import terms as t
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.syntax.printer import match_abs, match_norm, match_sqnorm
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Symbol, Term

# Coq's keywords, and every global name that a statement can contain. No variable may have one of these names.
RESERVED_NAMES = frozenset(
    """Admitted admit Axiom CoFixpoint Definition Fixpoint Hypothesis Parameter Prop SProp Set Theorem Type Variable
    IF as at by cofix else end exists exists2 fix for forall fun if in let match mod return then using where
    with Domain E False Func InnerProductSpace IZR R Rmax Rmin Sample True Z abs basis closed_convex decide
    derivable_pt_lim distinct_points dot euclidean exp grad ln maxof member minof nil norm proj rpow sample sqnorm
    sqrt sum through value vsum vzero zmaxof zminof zpow zsum Coordinates FilteredSpace Omega Proximal axes
    basis_vector dimension expectation first_outcome history prodof prox_of proximal subgradient vexpectation
    subgradients_at zprodof""".split()  # noqa: SIM905
    + [format_record_name(RecordName(kind, name)) for name in CLASSES for kind in ("class", "data")]
)
_MAX_REPEATED_LENGTH = 400  # characters; a longer subterm that occurs twice is let-bound
_TYPE_NAMES = {t.INT: "Z", t.REAL: "R", t.VECTOR: "E", t.FUNCTION: "Func E", t.SET: "Domain E", t.OUTCOME: "Omega"}
_STRUCTURE_BINDERS = {
    COORDINATES: "axes : Coordinates E",
    PROXIMAL: "proximal : Proximal E",
    PROBABILITY: "Omega : FilteredSpace",
}
_SCOPE_KEYS = {t.INT: "Z", t.REAL: "R", t.VECTOR: "V"}
_BIG_OPERATOR_PREFIXES = {t.INT: "z", t.REAL: "", t.VECTOR: "v"}
_NOTATION_OPERATORS = frozenset(["num", "+", "-", "*", "/", "**", *t.NEGATED_RELATIONS])
_VARIADIC_OPERATORS = ("+", "*", "max", "min", "and", "or")
_EQUALITY_SIGNS = {"==": "=", "!=": "<>"}
ATOM, CALL, POWER, PRODUCT, SUM, RELATION, NOT, AND, OR, TOP = 0, 10, 30, 40, 50, 70, 75, 80, 85, 200

Fragment = tuple[str, int]  # text, and its precedence level in Coq's grammar


class PrintContext(NamedTuple):
    bound_names: tuple[str, ...] = ()  # innermost first
    scope: str = "R"  # the key of the innermost notation scope


_TOP_LEVEL = PrintContext()


def format_proposition(proposition: Proposition) -> str:
    """Format `proposition` as indented lines: its binders, abbreviations, hypotheses and goal."""
    statement, hypotheses, goal = proposition.statement, proposition.hypotheses, proposition.goal
    symbols = list(statement.symbols.values())
    if goal.op == "diff":  # it has no `let`, since one outside the function would not depend on its variable
        printer = StatementPrinter(symbols, statement, abbreviations={})
    else:
        printer = StatementPrinter(symbols, statement, t.make_term("and", [*hypotheses, goal]))
    binders = [protect_spaces("(E : InnerProductSpace)")] if proposition.has_space else []
    binders += [protect_spaces(f"({_STRUCTURE_BINDERS[structure]})") for structure in proposition.structures]
    binders += [printer.format_binders(symbols)] if symbols else []
    premises = [printer.format_closed_convex(symbol) for symbol in symbols if symbol.sort == t.SET]
    premises += [printer.format_term(hypothesis, OR) for hypothesis in hypotheses]
    conclusion = _format_derivative(printer, goal) if goal.op == "diff" else printer.format_term(goal, TOP)
    lines = [*[f"{premise} ->" for premise in premises], conclusion]
    quantifier = [f"forall {' '.join(binders)},"] if binders else []
    return "\n".join(map(wrap_line, [*quantifier, *printer.let_lines, *lines]))


def _format_derivative(printer: "StatementPrinter", goal: Term) -> str:
    expansion, body, variable = map(printer.format_real, goal.args, (ATOM, TOP, ATOM))
    return f"derivable_pt_lim (fun {variable} => {body}) {variable} {expansion}"


def format_negation(negation: Negation) -> str:
    """Format `negation`, preceded by the interpolation conditions and hypotheses of its sampled functions."""
    lines = _format_sampled_functions(negation) if negation.sampled_functions else []
    if PROXIMAL in negation.proposition.structures:
        lines.append(f"Proximal (euclidean {len(negation.basis)}) ->")
    negated = f"  ~ ({indent(format_proposition(negation.proposition), '   ').lstrip()})"
    return "\n".join([*map(wrap_line, lines), negated])


def _format_sampled_functions(negation: Negation) -> list[str]:
    printer, dimension = StatementPrinter([]), len(negation.basis)
    definitions, conditions, premises = [f"let E := euclidean {dimension} in"], [], []
    for i, symbol in enumerate(negation.basis, 1):
        printer.symbol_names[symbol] = f"e{i}"
        definitions.append(f"let e{i} : E := basis {dimension} {i} in")

    def format_arguments(terms: Sequence[Term]) -> str:
        return " ".join(printer.format_real(term, ATOM) for term in terms)

    for n, function in enumerate(negation.sampled_functions, 1):
        for name, rows in (("data", function.samples), ("repeats", function.repeats))[: 1 + bool(function.repeats)]:
            definitions.append(f"let {name}{n} : list (Sample E) :=")
            definitions += [*[f"  sample {format_arguments(sample)} ::" for sample in rows], "  nil in"]
        premises.append(f"forall f{n} : Func E, through data{n} f{n} ->")
        premises += [f"subgradients_at repeats{n} f{n} ->"] if function.repeats else []
        all_rows = f"(data{n} ++ repeats{n})" if function.repeats else f"data{n}"
        conditions.append(f"distinct_points data{n} /\\")
        for class_name, parameters in function.classes:
            predicate, condition = (format_record_name(RecordName(kind, class_name)) for kind in ("class", "data"))
            conditions.append(f"{condition} {all_rows} {format_arguments(parameters)} /\\")
            premises.append(f"{predicate} f{n} {format_arguments(parameters)} ->")
    return [*definitions, *conditions, *premises]


def _get_source_name(symbol: Symbol) -> str:
    """Return the name of `symbol`, without the marks of a placeholder or of an auxiliary symbol."""
    return symbol.name.rpartition(":")[2].partition("'")[0].lstrip("#")


def _format_symbol_type(symbol: Symbol) -> str:
    return " -> ".join(get_entry(_TYPE_NAMES, sort, "Coq type") for sort in (*symbol.signature, symbol.sort))


def _find_abbreviations(statement: Statement) -> dict[Term, str]:
    """Map the body of each parameterless `let` of `statement` to its first name."""
    names = [name for name, (parameters, _) in statement.parser.lets.items() if not parameters]
    return {statement.parse_expression("let", name): name for name in reversed(names)}


class StatementPrinter:
    """Formats the subterms of `root`, and collects the `let_lines` that they need.

    `abbreviations` gives names to subterms; by default they are those of `statement`.
    """

    def __init__(
        self,
        symbols: Sequence[Symbol],
        statement: Statement | None = None,
        root: Term = t.TRUE,
        abbreviations: Mapping[Term, str] | None = None,
    ) -> None:
        if abbreviations is None:
            abbreviations = {} if statement is None else _find_abbreviations(statement)
        self.abbreviations = abbreviations
        self.let_lines: list[str] = []
        self._statement = statement
        self._outer_names = set(RESERVED_NAMES)
        self._binder_names: set[str] = set()  # no later `let` may use one, or that binder would capture it
        self.symbol_names = {symbol: self._declare_name(_get_source_name(symbol)) for symbol in symbols}
        self._abbreviation_names = {escape_identifier(name) for name in self.abbreviations.values()}
        self._use_counts = Counter(arg for term in t.list_subterms(root) for arg in dict.fromkeys(term.args))
        self._fragments: dict[tuple[Term, PrintContext], Fragment] = {}
        self._let_names: dict[Term, str] = {}

    def format_binders(self, symbols: Sequence[Symbol]) -> str:
        """Format the typed binders of `symbols`."""
        groups = groupby(symbols, _format_symbol_type)
        binders = (f"({' '.join(self.symbol_names[s] for s in group)} : {type_name})" for type_name, group in groups)
        return " ".join(map(protect_spaces, binders))

    def format_closed_convex(self, region: Symbol) -> str:
        """Format the hypothesis that the set `region` is closed and convex at every index."""
        indices: tuple[str, ...] = ()
        for name in self._statement.indices[region.name] if self._statement and region.arity else ():
            indices += (self._declare_bound_name(name, indices),)
        binders = [f"({' '.join(indices)} : Z)"] if indices else []
        if region.is_random:
            indices += (self._declare_bound_name("w", indices),)
            binders.append(f"({indices[-1]} : Omega)")
        subject = " ".join([self.symbol_names[region], *indices])
        return f"(forall {' '.join(binders)}, closed_convex ({subject}))" if indices else f"closed_convex {subject}"

    def format_term(self, term: Term, level: int, context: PrintContext = _TOP_LEVEL, is_typed: bool = False) -> str:
        """Format `term` at precedence `level`. If `is_typed`, Coq infers the notation scope from the expected type."""
        while term.op == "diff" or (term.op in _VARIADIC_OPERATORS and len(term.args) == 1):
            term = term.args[0]
        scope = _SCOPE_KEYS.get(term.sort, "R")
        if term.op in _NOTATION_OPERATORS and not is_typed and scope != context.scope:
            text, own_level = self._get_fragment(term, context._replace(scope=scope))
            return text if term in self._let_names else f"{text}%{scope}" if own_level == ATOM else f"({text})%{scope}"
        text, own_level = self._get_fragment(term, context)
        return f"({text})" if own_level > level else text

    def format_real(self, term: Term, level: int, context: PrintContext = _TOP_LEVEL, is_typed: bool = True) -> str:
        """Format `term` as `format_term` does, and cast it if it is an integer."""
        term = term.args[0] if is_cast(term) else term
        if term.sort != t.INT:
            return self.format_term(term, level, context, is_typed)
        if term.op == "num":
            text = f"({term.data})" if term.data < 0 and level < SUM else str(term.data)
            return text if is_typed or context.scope == "R" else f"({text})%R"
        text = f"IZR {self.format_term(term, ATOM, context, is_typed=True)}"
        return f"({text})" if level < CALL else text

    def format_operand(self, parent: Term, arg: Term, level: int, context: PrintContext, is_typed: bool = True) -> str:
        """Format the operand `arg`, which is cast to a real unless `parent` is an integer."""
        return (self.format_term if parent.sort == t.INT else self.format_real)(arg, level, context, is_typed)

    def format_body(self, binder: Term, level: int, context: PrintContext) -> tuple[str, str]:
        """Return the name of the variable of `binder`, and the text of its body at precedence `level`."""
        source_name = self._statement.binder_names.choose_name(binder, context.bound_names) if self._statement else "i"
        name = self._declare_bound_name(source_name, context.bound_names)
        inner = context._replace(bound_names=(name, *context.bound_names))
        return name, self.format_operand(binder, binder.args[-1], level, inner, is_typed=False)

    def _declare_name(self, source_name: str) -> str:
        name = escape_identifier(source_name, self._outer_names | self._binder_names)
        self._outer_names.add(name)
        return name

    def _declare_bound_name(self, source_name: str, enclosing_names: Sequence[str]) -> str:
        name = escape_identifier(source_name, {*self._outer_names, *self._abbreviation_names, *enclosing_names})
        self._binder_names.add(name)
        return name

    def _get_fragment(self, term: Term, context: PrintContext) -> Fragment:
        context = context if term.loose else context._replace(bound_names=())
        if term not in self._let_names and (term, context) not in self._fragments:
            text, _ = self._fragments[term, context] = get_entry(_RULES, term.op, "Coq notation")(self, term, context)
            is_abbreviated = term in self.abbreviations and term.op not in ("var", "num", "zero")
            is_repeated = len(text) > _MAX_REPEATED_LENGTH and self._use_counts[term] > 1
            if not term.loose and (is_abbreviated or is_repeated):
                scope = _SCOPE_KEYS.get(term.sort, "R") if term.op in _NOTATION_OPERATORS else context.scope
                name = self._let_names[term] = self._declare_name(self.abbreviations.get(term, "term"))
                self.let_lines.append(f"let {name} := {text if scope == 'R' else f'({text})%{scope}'} in")
        return (self._let_names[term], ATOM) if term in self._let_names else self._fragments[term, context]


def _format_call(
    head: str, printer: StatementPrinter, term: Term, context: PrintContext, operands: Sequence[Term] = ()
) -> Fragment:
    """Format `head` applied to `operands`, by default the arguments of `term`."""
    return " ".join([head, *[printer.format_operand(term, arg, ATOM, context) for arg in operands or term.args]]), CALL


def _format_number(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    text = str(term.data).replace("/", " / ")
    return text, ATOM if text.isdigit() else SUM if term.data < 0 else PRODUCT


def _format_application(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    words = [printer.symbol_names[term.data]] if term.op == "var" else []
    for index, arg in enumerate(term.args):
        format_argument = printer.format_term if is_integer_argument(term, index) else printer.format_real
        words.append(format_argument(arg, CALL if arg.sort == t.FUNCTION else ATOM, context, is_typed=False))
    return " ".join(words), CALL if term.args else ATOM


def _format_sum(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    words = [printer.format_operand(term, term.args[0], SUM, context)]
    for addend in term.args[1:]:
        is_negation = addend.op == "-" and addend not in printer.abbreviations
        # In a sum of reals, IZR (- n) is convertible with - IZR n only if n is a positive numeral.
        if is_negation and (addend.sort == term.sort or (addend.args[0].op == "num" and addend.args[0].data > 0)):
            words += ["-", printer.format_operand(term, addend.args[0], SUM - 1, context)]
        else:
            words += ["+", printer.format_operand(term, addend, SUM - 1, context)]
    return " ".join(words), SUM


def _format_product(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    operands = sorted(term.args, key=lambda arg: arg.sort == t.VECTOR)
    factors = [printer.format_operand(term, arg, PRODUCT - (i > 0), context) for i, arg in enumerate(operands)]
    if term.sort == t.VECTOR and len(factors) > 2:
        factors = [f"({' * '.join(factors[:-1])})", factors[-1]]
    return " * ".join(factors), PRODUCT


def _format_quotient(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    numerator, denominator = term.args
    if is_inverse(term):
        return f"/ {printer.format_real(denominator, POWER, context)}", SUM
    if is_cast(term):
        return printer.format_real(numerator, SUM, context), SUM
    left = printer.format_real(numerator, PRODUCT, context)
    return f"{left} / {printer.format_real(denominator, PRODUCT - 1, context)}", PRODUCT


def _format_power(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    base, exponent = term.args
    if exponent.op == "num" and exponent.data >= 0:
        return f"{printer.format_operand(term, base, POWER - 1, context)} ^ {exponent.data}", POWER
    text, _ = _format_call("zpow" if term.sort == t.INT else "rpow", printer, term, context, [base])
    return f"{text} {printer.format_term(exponent, ATOM, context, is_typed=True)}", CALL


def _format_dot(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    if (vector := match_sqnorm(term)) is not None:
        return _format_call("sqnorm", printer, term, context, [vector])
    return _format_call("dot", printer, term, context)


def _format_sqrt(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    if (vector := match_norm(term)) is not None and term.args[0] not in printer.abbreviations:
        return _format_call("norm", printer, term, context, [vector])
    return _format_call("sqrt", printer, term, context)


def _format_extremum(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    if term.sort == t.REAL and (operand := match_abs(term)) is not None:
        return _format_call("abs", printer, term, context, [operand])
    head = f"Z.{term.op}" if term.sort == t.INT else f"R{term.op}"
    operands = [printer.format_operand(term, arg, ATOM, context) for arg in term.args]
    return reduce(lambda left, right: f"({head} {left} {right})", operands)[1:-1], CALL


def _format_conditional(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    if_true, if_false = (printer.format_operand(term, arg, OR, context, is_typed=False) for arg in term.args[1:])
    return f"if decide {printer.format_term(term.args[0], ATOM, context)} then {if_true} else {if_false}", TOP


def _format_connective(
    sign: str, level: int, unit: str, printer: StatementPrinter, term: Term, context: PrintContext
) -> Fragment:
    members = [printer.format_term(arg, NOT, context) for arg in term.args]
    return (f" {sign} ".join(members), level) if members else (unit, ATOM)


def _format_comparison(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    left, right = (printer.format_real(arg, SUM, context, term.op not in _EQUALITY_SIGNS) for arg in term.args)
    return f"{left} {_EQUALITY_SIGNS.get(term.op, term.op)} {right}", RELATION


def _format_big_operator(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    name, body = printer.format_body(term, TOP, context)
    limits = " ".join(printer.format_term(limit, ATOM, context, is_typed=True) for limit in term.args[:2])
    return (
        f"{_BIG_OPERATOR_PREFIXES[term.sort]}{term.op}{'of' * (term.op == 'prod')} {limits} (fun {name} => {body})",
        CALL,
    )


def _format_quantifier(
    keyword: str, connective: str, level: int, printer: StatementPrinter, term: Term, context: PrintContext
) -> Fragment:
    name, body = printer.format_body(term, level, context)
    (start, end, _), context = term.args, context._replace(scope="Z")
    upper_bound = "" if end is t.INFINITY else f" < {printer.format_term(end, SUM, context)}"
    in_range = f"({printer.format_term(start, SUM, context)} <= {name}{upper_bound})%Z"
    return f"{keyword} {name} : Z, {in_range} {connective} {body}", TOP


def _format_sort_quantifier(printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    name, body = printer.format_body(term, TOP, context)
    return f"{term.op} {name} : {_TYPE_NAMES[term.data]}, {body}", TOP


def _format_uncast_call(head: str, printer: StatementPrinter, term: Term, context: PrintContext) -> Fragment:
    """Format `head` applied to the arguments of `term`, which are integers and outcomes."""
    return " ".join([head, *[printer.format_term(arg, ATOM, context, is_typed=True) for arg in term.args]]), CALL


_RULES: dict[str, Callable[[StatementPrinter, Term, PrintContext], Fragment]] = {
    **{op: partial(_format_call, op) for op in ("exp", "grad", "proj", "subgradient")},
    "prox": partial(_format_call, "prox_of proximal"),
    "dimension": partial(_format_uncast_call, "dimension axes"),
    "basis": partial(_format_uncast_call, "basis_vector axes"),
    "origin": partial(_format_uncast_call, "first_outcome Omega"),
    "history": partial(_format_uncast_call, "history"),
    **dict.fromkeys(t.QUANTIFIERS, _format_sort_quantifier),
    **{name: partial(_format_call, format_record_name(RecordName("class", name))) for name in CLASSES},
    "log": partial(_format_call, "ln"),
    "in": lambda printer, term, context: _format_call("member", printer, term, context, term.args[::-1]),
    "num": _format_number,
    "zero": lambda printer, term, context: ("(@vzero E)", ATOM),
    **dict.fromkeys(t.BOUND_VARIABLES, lambda printer, term, context: (context.bound_names[term.data], ATOM)),
    "var": _format_application,
    "value": _format_application,
    "+": _format_sum,
    "-": lambda printer, term, context: (f"- {printer.format_operand(term, term.args[0], POWER, context)}", SUM),
    "*": _format_product,
    "/": _format_quotient,
    "**": _format_power,
    "dot": _format_dot,
    "sqrt": _format_sqrt,
    "max": _format_extremum,
    "min": _format_extremum,
    "if": _format_conditional,
    "not": lambda printer, term, context: (f"~ {printer.format_term(term.args[0], CALL, context)}", NOT),
    "and": partial(_format_connective, "/\\", AND, "True"),
    "or": partial(_format_connective, "\\/", OR, "False"),
    "all": partial(_format_quantifier, "forall", "->", TOP),
    "any": partial(_format_quantifier, "exists", "/\\", NOT),
    **dict.fromkeys(t.NEGATED_RELATIONS, _format_comparison),
    **dict.fromkeys(("sum", "prod", "maxof", "minof", "expectation"), _format_big_operator),
}
