"""The nested scopes of a proof term under construction, with common-subexpression elimination."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from dgproofs.exporters.elaboration.sorts import get_symbol_type
from dgproofs.exporters.ir import Binder, Binding, Expression, Variable, make_lambda, make_let
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Symbol, Term

Value = TypeVar("Value")
Thunk = Callable[[], Expression]


@dataclass
class Scope:
    bindings: list[Binding] = field(default_factory=list)
    memo: dict[Hashable, Any] = field(default_factory=dict)  # values that depend only on the symbols in scope
    proofs: dict[Term, Expression] = field(default_factory=dict)  # of the formulas that are assumed or derived here
    is_open: bool = True


class ScopeStack:
    """The open scopes, outermost first. `symbol_values` maps each kernel symbol to its expression."""

    def __init__(self) -> None:
        self.outermost = Scope()
        self.open_scopes = [self.outermost]
        self.symbol_values: dict[Symbol, Expression] = {}
        self._symbol_depths: dict[Symbol, int] = {}
        self._numbers = count(1)

    def create_variable(self, hint: str = "h") -> Variable:
        return Variable(hint, next(self._numbers), True)

    def create_symbol(self, sort: str, arguments: tuple[str, ...] = ()) -> Symbol:
        """Create a kernel symbol. The prime in its name keeps it distinct from every declared symbol."""
        return Symbol(f"x'{next(self._numbers)}", sort, 0, arguments)

    def open_scope(self, symbols: Iterable[Symbol] = ()) -> list[Variable]:
        """Open a scope that binds `symbols`, and return their variables."""
        depth, variables = len(self.open_scopes), []
        self.open_scopes.append(Scope())
        for symbol in symbols:
            variables.append(self.create_variable(symbol.name.partition("'")[0]))
            self.symbol_values[symbol], self._symbol_depths[symbol] = variables[-1], depth
        return variables

    def open_function(self, symbols: Sequence[Symbol]) -> list[Binder]:
        """Open a scope that binds `symbols`, and return their typed binders."""
        return list(map(Binder, self.open_scope(symbols), map(get_symbol_type, symbols)))

    def close_scope(self, body: Expression) -> Expression:
        """Close the innermost scope, and return `body` under its bindings."""
        scope = self.open_scopes.pop()
        result = make_let(scope.bindings, body)
        # The translator's cache still refers to `scope`, and must not keep the proof term alive.
        scope.is_open, scope.bindings, scope.memo, scope.proofs = False, [], {}, {}
        return result

    def build_function(self, symbols: Sequence[Symbol], build_body: Thunk) -> Expression:
        """Build a function of `symbols`, calling `build_body` in their scope."""
        binders = self.open_function(symbols)
        return make_lambda(binders, self.close_scope(build_body()))

    def build_abstraction(self, sort: str, build_body: Callable[[Term], Expression]) -> Expression:
        """Build a function of a new variable of `sort`, which is passed to `build_body`."""
        symbol = self.create_symbol(sort)
        return self.build_function([symbol], lambda: build_body(t.make_variable(symbol)))

    def add_binding(
        self, value: Expression, value_type: "Expression | None" = None, scope: Scope | None = None, hint: str = "h"
    ) -> Variable:
        """Bind `value` to a new variable at the end of `scope`, by default the innermost one."""
        variable = self.create_variable(hint)
        (scope or self.open_scopes[-1]).bindings.append(Binding(variable, value, value_type))
        return variable

    def prepend_bindings(self, bindings: Iterable[Binding]) -> None:
        """Insert `bindings` at the start of the innermost scope."""
        self.open_scopes[-1].bindings[:0] = bindings

    def find_scope(self, *terms: Term) -> Scope:
        """Return the outermost scope in which every symbol of `terms` is bound."""
        depths, deepest = self._symbol_depths, 0
        for term in terms:
            for symbol in term.symbols:
                if (depth := depths.get(symbol, 0)) > deepest:
                    deepest = depth
        return self.open_scopes[deepest]

    def memoize_value(self, key: Hashable, compute_value: Callable[[], Value]) -> Value:
        """Call `compute_value` once for `key`. Its result must depend on no local symbol."""
        memo = self.outermost.memo
        if key not in memo:
            memo[key] = compute_value()
        value: Value = memo[key]
        return value

    def share_proof(self, label: str, terms: Sequence[Term], build_proof: Thunk) -> Expression:
        """Bind a hypothesis-free proof about `terms` once, in their outermost scope, and return its variable."""
        scope, key = self.find_scope(*terms), (label, *terms)
        if key not in scope.memo:
            scope.memo[key] = self.add_binding(build_proof(), scope=scope)
        variable: Variable = scope.memo[key]
        return variable
