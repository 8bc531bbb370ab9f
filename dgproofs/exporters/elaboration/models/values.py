"""The values of a witness as terms, over the standard basis of Euclidean space and a list of outcomes."""

from collections.abc import Sequence
from typing import Any

from flint import fmpq

from dgproofs.exporters.elaboration.coercions import cast_to_real
from dgproofs.exporters.elaboration.declarations import DeclarationTable
from dgproofs.exporters.elaboration.models.numbers import build_number_term
from dgproofs.exporters.elaboration.models.outcomes import LabeledModel
from dgproofs.exporters.elaboration.scopes import ScopeStack
from dgproofs.exporters.elaboration.sorts import has_space, list_subterms
from dgproofs.exporters.elaboration.translation import TermTranslator
from dgproofs.exporters.ir import SPACE, Binding, apply, make_let
from dgproofs.exporters.library import Constant
from dgproofs.kernel import terms as t
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.models.evaluator import Index, Model
from dgproofs.kernel.models.exact_reals import Number
from dgproofs.kernel.models.interpretations import Vector
from dgproofs.kernel.models.residuals import PartialEvaluator, list_quantified_sorts
from dgproofs.kernel.terms import Symbol, Term


class WitnessValues:
    """Evaluates terms at `witness` through `model`, and records in `entries` each value of a symbol that it reads.

    A key of `aliases` is an auxiliary symbol with the values of a declared one. A term is *open* if it has no value,
    because it holds one of `generic_symbols` or a quantifier over infinitely many values.
    """

    def __init__(self, witness: Witness, scopes: ScopeStack, declarations: DeclarationTable) -> None:
        self.witness, statement, space = witness, witness.statement, witness.model.space
        needs_space = has_space(statement) or any(symbol.is_map for symbol in statement.symbols.values())
        self.dimension: int = witness.model.dimension if needs_space else 0
        self.basis_symbols = tuple(Symbol(f"e'{i}", t.VECTOR) for i in range(1, self.dimension + 1))
        self.basis = list(map(t.make_variable, self.basis_symbols))
        self.outcomes = [t.make_variable(Symbol(f"outcome'{i}", t.OUTCOME)) for i in space.outcomes]
        self.model: Model = LabeledModel(
            witness.field, self.dimension, self._read_entry, statement.definitions, space=space
        )
        self.partial_evaluator = PartialEvaluator(self.model)
        self.entries: dict[Symbol, dict[tuple[Index, ...], Any]] = {
            symbol: {} for symbol in statement.symbols.values() if symbol not in statement.definitions
        }
        self.aliases: dict[Symbol, Symbol] = {}
        self.generic_symbols: set[Symbol] = set()
        self._has_quantifiers = any(x.op in t.QUANTIFIERS and x.data != t.OUTCOME for x in list_subterms(statement))
        self._scopes, self._declarations = scopes, declarations
        self._constants: dict[Symbol, Any] = {outcome.data: fmpq(i) for i, outcome in enumerate(self.outcomes)}
        for e in self.basis_symbols:
            self._constants[e] = tuple(fmpq(int(other == e)) for other in self.basis_symbols)

    def is_open(self, term: Term) -> bool:
        is_generic = not term.symbols.isdisjoint(self.generic_symbols)
        return is_generic or (self._has_quantifiers and bool(list_quantified_sorts(term)))

    def abstract_generic_symbols(self, term: Term) -> tuple[Term, tuple[Term, ...]]:
        """Return `term` as a body that binds its generic symbols, and those as the environment of that body."""
        symbols = sorted(term.symbols & self.generic_symbols)
        return t.bind_symbols(term, *symbols), tuple(map(t.make_variable, symbols))

    def expand_term(self, term: Term) -> Term:
        """Return the open `term` in coordinates, with no symbol of the statement."""
        expansion = self.partial_evaluator.expand_term(*self.abstract_generic_symbols(term))
        return self.combine_basis(expansion) if isinstance(expansion, tuple) else cast_to_real(expansion)

    def build_term(self, value: Number) -> Term:
        """Build the term of a number or a vector."""
        if not isinstance(value, tuple):
            return build_number_term(value)
        return self.combine_basis([None if x == 0 else build_number_term(x) for x in value])

    def combine_basis(self, coordinates: Sequence[Term | None]) -> Term:
        """Build the vector with `coordinates`, where None stands for zero."""
        addends = [t.make_product(x, e) for x, e in zip(coordinates, self.basis, strict=True) if x is not None]
        return t.make_sum(*addends) if addends else t.ZERO_VECTOR

    def define_point(self, vector: Vector) -> Term:
        """Define `vector` as a file-level constant, so that pairwise tests do not compare its digits repeatedly."""
        scopes = ScopeStack()
        for i, symbol in enumerate(self.basis_symbols, 1):
            scopes.symbol_values[symbol] = apply(Constant.BASIS, self.dimension, i)
        value = scopes.close_scope(TermTranslator(scopes).translate_term(self.build_term(vector)))
        space = Binding(SPACE, apply(Constant.EUCLIDEAN, self.dimension))
        variable = self._declarations.define_point(make_let([space], value))
        point = Symbol(f"point'{variable.number}", t.VECTOR)
        self._scopes.symbol_values[point], self._constants[point] = variable, vector
        return t.make_variable(point)

    def _read_entry(self, symbol: Symbol, key: tuple[Index, ...]) -> Any:
        if symbol in self._constants:
            return self._constants[symbol]
        symbol = self.aliases.get(symbol, symbol)
        return self.entries[symbol].setdefault(key, self.witness.get_entry(symbol, key))
