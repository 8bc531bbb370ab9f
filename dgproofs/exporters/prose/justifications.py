"""Describe an instance of a named fact, a logical rule or a lemma as a phrase."""

from string import Formatter

from dgproofs.exporters.formulas.layout import Notation
from dgproofs.exporters.formulas.layout_tree import make_equation, truncate_box
from dgproofs.exporters.formulas.simplification import is_absolute_value, simplify_term
from dgproofs.exporters.formulas.text import to_text
from dgproofs.exporters.prose.document_model import Id, Span, join_items
from dgproofs.exporters.prose.scope import Reason, ReasonKind
from dgproofs.exporters.prose.step_filter import is_notable_fact
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.axioms import AXIOMS, INTERPOLATION_THEOREM, INTERPOLATION_THEOREM_DESCRIPTION
from dgproofs.kernel.proofs.checker import SCHEMAS
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term

_UNFOLDED = {"if": "conditional", "sum": "sum", "prod": "product", "**": "power", "max": "maximum", "min": "minimum"}
_KINDS: dict[str, ReasonKind] = {"integrality": "routine", "congruence": "congruence"}
_MAX_ARGUMENT_SYMBOLS = 40  # symbols


def describe_fact_instance(notation: Notation, fact: s.Fact, added: Term) -> Reason:
    if fact.name == "unfold":
        (term,) = fact.terms
        noun = "absolute value" if is_absolute_value(simplify_term(term)) else _UNFOLDED[term.op.removesuffix("of")]
        return Reason("unfolding", (f"the definition of the {noun}",))
    strong = fact.name == "convexity" and fact.terms[1] is not t.ZERO
    schema = SCHEMAS[fact.name]
    terms = dict(zip(schema.parameters, fact.terms, strict=True))
    words: list[Span] = ["strong " * strong]
    for text, name, _, _ in Formatter().parse(schema.citation):
        words += [text, truncate_box(notation(terms[name]), _MAX_ARGUMENT_SYMBOLS)] if name else [text]
    return Reason(
        "notable" if is_notable_fact(fact) else _KINDS.get(fact.name, "unfolding"), tuple(words), _get_guards(added)
    )


def describe_lemma_instance(notation: Notation, step: s.Lemma, lemma: Statement, added: Term) -> Reason:
    """Name the lemma, with each substitution that is not the identity."""
    substitutions = []
    for name, body in step.values:
        symbol = lemma.symbols[name]
        arguments = notation.create_arguments(symbol, lemma.indices[name], body)
        name_box = notation.typeset_variable(t.make_variable(symbol, *arguments))
        value_box = truncate_box(notation(t.instantiate_body(body, *arguments)), _MAX_ARGUMENT_SYMBOLS)
        substitutions += [] if to_text(name_box) == to_text(value_box) else [[make_equation(name_box, value_box)]]
    words = ("the lemma ", Id(step.id), " with " * bool(substitutions), *join_items(substitutions))
    return Reason("notable", words, _get_guards(added) if lemma.hypotheses else frozenset())


def _get_guards(added: Term) -> frozenset[Term]:
    return frozenset(case for part in t.list_conjuncts(added) if part.op == "or" for case in part.args[:-1])


def get_fact_description(name: str) -> str:
    """Return the kernel's description of the fact `name`."""
    return INTERPOLATION_THEOREM_DESCRIPTION if name == INTERPOLATION_THEOREM else AXIOMS[name].description
