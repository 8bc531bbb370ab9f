"""Record derived formulas with their steps and dependencies, so that a proof contains only the steps it uses."""

from collections.abc import Iterable, Iterator

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.checker import build_conclusion, list_premises, list_subproofs
from dgproofs.kernel.proofs.rules import Proof, Step
from dgproofs.kernel.terms import Term


class UnsupportedProblem(Exception):
    """The claim is not linear in inner products and function values. The message gives the reason."""


class ProblemTooLarge(UnsupportedProblem):
    """The claim exceeds a size limit, which the message names."""


def _iter_cited_formulas(step: Step) -> Iterator[Term]:
    yield from list_premises(step)
    for _, proof in list_subproofs(step):
        for inner in proof:
            yield from _iter_cited_formulas(inner)


class Derivations:
    def __init__(self, hypotheses: Iterable[Term]) -> None:
        self._steps: list[tuple[Step, list[int]]] = []  # each with the earlier steps that it cites
        self._origins: dict[Term, int | None] = dict.fromkeys(part for f in hypotheses for part in t.list_conjuncts(f))

    def __contains__(self, formula: Term) -> bool:
        return formula in self._origins

    def assume_formula(self, formula: Term) -> None:
        """Record `formula` as a premise that the enclosing proof establishes."""
        self._origins[formula] = None

    def add_step(self, step: Step) -> Term:
        """Record `step`, and return its conclusion."""
        formula = build_conclusion(step, {})
        self._steps.append((step, self._list_dependencies(step)))
        for part in t.list_conjuncts(formula):
            self._origins.setdefault(part, len(self._steps) - 1)
        return formula

    def extract_proof(self, final_step: Step) -> Proof:
        """Return `final_step`, preceded by its transitive dependencies."""
        used: set[int] = set()
        worklist = self._list_dependencies(final_step)
        while worklist:
            if (position := worklist.pop()) not in used:
                used.add(position)
                worklist += self._steps[position][1]
        return (*[self._steps[position][0] for position in sorted(used)], final_step)

    def _list_dependencies(self, step: Step) -> list[int]:
        origins = (
            self._origins.get(part) for formula in _iter_cited_formulas(step) for part in t.list_conjuncts(formula)
        )
        return [origin for origin in origins if origin is not None]
