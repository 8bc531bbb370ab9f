"""Resolve the options of a declared function or set to its classes, and to the hypotheses that they add."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.json_reader import require_table
from dgproofs.kernel.registry import CLASSES
from dgproofs.kernel.signature import ObjectClass
from dgproofs.kernel.syntax.parser import Parser
from dgproofs.kernel.syntax.source import read_source
from dgproofs.kernel.syntax.templates import parse_class_term
from dgproofs.kernel.terms import Symbol, Term


@dataclass(frozen=True)
class Declaration:
    """A function or a set. Each term is a body that binds the signature of its symbol."""

    symbol: Symbol
    options: Mapping[str, Term]  # the parameters that are given, in their order
    classes: tuple[ObjectClass, ...]

    @property
    def is_interpolable(self) -> bool:
        """Whether finite data that satisfy the axioms of all its classes extend to a member of them all."""
        names = {object_class.name for object_class in self.classes}
        return all(c.interpolable_with is not None and names <= {c.name, *c.interpolable_with} for c in self.classes)

    @property
    def is_differentiable(self) -> bool:
        return any(object_class.is_differentiable for object_class in self.classes)

    def build_predicate(self, object_class: ObjectClass) -> Term:
        parameters = [
            self.options[p.option] if p.option in self.options else parse_class_term(object_class, str(p.default)).term
            for p in object_class.parameters
        ]
        subject = t.make_variable(self.symbol, *[t.make_bound(*pair) for pair in enumerate(self.symbol.signature)])
        return t.make_node(object_class.name, subject, *parameters)

    def iter_hypotheses(self) -> Iterator[Term]:
        relations = {p.option: p.relation_to_zero for c in self.classes for p in c.parameters}
        yield from (t.make_node(relations[option], value, t.ZERO) for option, value in self.options.items())
        for object_class in self.classes:
            if all(parameter.option in self.options for parameter in object_class.parameters):
                arguments = self.build_predicate(object_class).args
                yield from (
                    parse_class_term(object_class, c).instantiate_term(arguments) for c in object_class.conditions
                )
        yield from map(self.build_predicate, self.classes)


def read_declaration(symbol: Symbol, indices: tuple[str, ...], raw_options: Any, parser: Parser) -> Declaration:
    name, candidates = symbol.name, [c for c in CLASSES.values() if c.subject[1] == symbol.sort]
    keys = [p.option for c in candidates for p in c.parameters] + ["convex" for c in candidates if not c.is_convex]
    texts = dict(require_table(raw_options, f"{symbol.sort}s.{name}", (), tuple(dict.fromkeys(keys))))
    if not isinstance(is_convex := texts.pop("convex", True), bool):
        raise BadInput(f"{name}.convex must be true or false, without quotes")
    options = {
        key: parser.parse_body(read_source(f"{name}.{key}", text), indices, t.REAL, signature=symbol.signature)
        for key, text in texts.items()
    }
    if any(t.CURRENT_OUTCOME.data in value.symbols for value in options.values()):
        raise BadInput(f'{name}: an option reads a random symbol, so {name} is random too; add "{name}" to random')
    classes = tuple(
        c
        for c in candidates
        if c.is_convex == is_convex and all(p.default is not None or p.option in options for p in c.parameters)
    )
    used_options = {parameter.option for object_class in classes for parameter in object_class.parameters}
    if not is_convex and (not classes or options.keys() - used_options):
        expected = " or ".join(", ".join(p.option for p in c.parameters) for c in candidates if not c.is_convex)
        raise BadInput(f"{name}: with convex = false, got the options {sorted(options)}; expected {expected}")
    for object_class in classes:
        for option in options.keys() & object_class.excluded_options.keys():
            raise BadInput(
                f"{name}: no function on the whole space has both {option} and {object_class.name};"
                f" {object_class.excluded_options[option]}"
            )
    if (mu := options.get("mu", t.ZERO)).op == "num" and mu.data < 0:
        raise BadInput(f'{name}: mu is {mu.data!s:.20}; for a non-convex function write {{ L = "L", convex = false }}')
    return Declaration(symbol, options, classes)
