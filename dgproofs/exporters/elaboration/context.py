"""The state that the elaboration of one proof shares."""

from collections.abc import Sequence
from typing import Protocol

from dgproofs.exporters.elaboration.reflection import ReflectedStep
from dgproofs.exporters.elaboration.scopes import ScopeStack
from dgproofs.exporters.elaboration.translation import TermTranslator
from dgproofs.exporters.ir import Expression, Variable
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.terms import Symbol, Term


class ProofStrategy(Protocol):
    """What differs between replaying a proof and evaluating a witness."""

    def prove_formula(self, formula: Term) -> Expression:
        """Prove a cited `formula` that has no proof in scope."""

    def create_step(self) -> ReflectedStep:
        """Create an arithmetic step, with this strategy's replacements for atoms."""

    def finish_step(self, step: ReflectedStep, conclusion: Expression, proofs: Sequence[Expression] = ()) -> Expression:
        """Add this strategy's premises to `step`, and prove its `conclusion` from `proofs`."""


class ProofContext:
    """The scopes, term translator, normal forms and strategy of one proof."""

    def __init__(self, strategy: ProofStrategy) -> None:
        self.strategy = strategy
        self.scopes = ScopeStack()
        self.translator = TermTranslator(self.scopes)
        self.ring = Ring(float("inf"))
        self.set_hypotheses: dict[Symbol, Variable] = {}  # the proof that each set is closed and convex

    def find_proof(self, formula: Term) -> "Expression | None":
        """Return the proof of `formula` that is in scope, if there is one."""
        for scope in reversed(self.scopes.open_scopes):
            if formula in scope.proofs:
                return scope.proofs[formula]
        return None

    def get_proof(self, formula: Term) -> Expression:
        """Return the proof of `formula` that is in scope, or else the strategy's proof."""
        return self.find_proof(formula) or self.strategy.prove_formula(formula)
