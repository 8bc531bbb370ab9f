"""The record of an axiom schema, which a `fact` step instantiates."""

from collections.abc import Callable
from dataclasses import dataclass

from dgproofs.kernel.terms import Term


@dataclass(frozen=True)
class Schema:
    """A formula with term parameters. Calling it returns the instance at the given terms."""

    name: str  # stored in certificates and written in hints, so it must not change
    parameters: tuple[str, ...]
    build_formula: Callable[..., Term]
    description: str  # shown to users
    citation: str  # how a proof text invokes it; {name} stands for a parameter's term

    def __call__(self, *terms: Term) -> Term:
        return self.build_formula(*terms)


def index_schemas(*schemas: Schema) -> dict[str, Schema]:
    """Return `schemas` by name."""
    return {schema.name: schema for schema in schemas}
