"""Parse the formulas of the registry's records into terms with placeholders, and instantiate them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from dgproofs.kernel import terms as t
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.resource_limits import suspend_limit
from dgproofs.kernel.signature import Axiom, ObjectClass
from dgproofs.kernel.syntax.parser import Parser
from dgproofs.kernel.syntax.source import read_source
from dgproofs.kernel.terms import Symbol, Term


@dataclass(frozen=True)
class Template:
    """A term whose `placeholders` no claim can name. If it has a binder, their values must be closed."""

    placeholders: tuple[Symbol, ...]
    term: Term

    @cached_property
    def _nodes(self) -> list[Term]:
        """The subterms that contain a placeholder, other than the placeholders, with arguments first."""
        with suspend_limit():
            return sorted((s for s in t.list_subterms(self.term) if s.symbols and s.args), key=lambda s: s.depth)

    @cached_property
    def _variables(self) -> list[Term]:
        with suspend_limit():
            return list(map(t.make_variable, self.placeholders))

    def instantiate_term(self, values: Sequence[Term]) -> Term:
        instances = dict(zip(self._variables, values, strict=True))
        for node in self._nodes:
            instances[node] = t.make_term(node.op, [instances.get(arg, arg) for arg in node.args], node.data)
        return instances.get(self.term, self.term)


def get_class_variables(object_class: ObjectClass) -> dict[str, str]:
    """Return the sort of each argument of the class's predicate, by name."""
    return dict([object_class.subject]) | {parameter.name: t.REAL for parameter in object_class.parameters}


def parse_class_term(object_class: ObjectClass, text: str) -> Template:
    """Parse `text`, a term in the subject and the parameters of `object_class`."""
    return parse_template(text, get_class_variables(object_class), {})


def parse_axiom_conclusion(object_class: ObjectClass, axiom: Axiom) -> Template:
    return parse_template(
        axiom.conclusion, get_class_variables(object_class) | dict(axiom.variables), axiom.abbreviations
    )


def parse_template(text: str, variables: Mapping[str, str], abbreviations: Mapping[str, str]) -> Template:
    return _parse_template(text, tuple(variables.items()), tuple(abbreviations.items()))


@cache
def _parse_template(
    text: str, variables: tuple[tuple[str, str], ...], abbreviations: tuple[tuple[str, str], ...]
) -> Template:
    symbols = {name: Symbol(f"${name}", sort) for name, sort in variables}
    with suspend_limit():  # a certificate's cost must not depend on whether an earlier check filled the cache
        parser = Parser(symbols, class_predicates=frozenset(CLASSES))
        parser.lets |= {name: ((), read_source(name, body)) for name, body in abbreviations}
        return Template(tuple(symbols.values()), parser.parse_source(read_source("a template", text)))
