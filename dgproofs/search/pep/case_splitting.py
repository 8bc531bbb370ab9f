"""Split a claim's disjunctions into a tree of cases, with one semidefinite program per leaf."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.rules import Cases, Proof
from dgproofs.kernel.terms import Term
from dgproofs.search.pep.derivations import Derivations, ProblemTooLarge, UnsupportedProblem
from dgproofs.search.pep.grounding import Grounding
from dgproofs.search.pep.problem import GramProblem

MAX_CASES = 256


@dataclass(frozen=True)
class CaseSplit:
    derivations: Derivations
    disjunction: Term
    cases: tuple["CaseSplit | GramProblem", ...]


def build_case_tree(
    formulas: Sequence[Term],
    objective: Term,
    is_proving: bool,
    identifies_subgradients: bool = True,
    max_cases: int = MAX_CASES,
) -> CaseSplit | GramProblem:
    """With `identifies_subgradients`, `grad` of a non-smooth function agrees at equal points, as in a witness."""
    grounding = Grounding(formulas, objective, is_proving)
    assumed_formulas = {part for formula in formulas for part in t.list_conjuncts(formula)}
    for split in grounding.list_case_splits(grounding.ring.normalize_term(objective)):
        if not any(assumed_formulas.issuperset(t.list_conjuncts(case)) for case in split.args):
            if is_proving and split not in grounding.derivations:
                raise UnsupportedProblem("a disjunction of the assumptions has no derivation")
            if (max_cases := max_cases // max(len(split.args), 1)) == 0:
                raise ProblemTooLarge(
                    f"its maxima, absolute values and disjunctions exceed the limit of {MAX_CASES} cases"
                )
            cases = tuple(
                build_case_tree([*formulas, case], objective, is_proving, identifies_subgradients, max_cases)
                for case in split.args
            )
            return CaseSplit(grounding.derivations, split, cases)
    return GramProblem(grounding, objective, identifies_subgradients)


def iter_leaves(root: CaseSplit | GramProblem) -> Iterator[GramProblem]:
    if isinstance(root, GramProblem):
        yield root
    else:
        for case in root.cases:
            yield from iter_leaves(case)


def combine_case_proofs(root: CaseSplit | GramProblem, refute_case: Callable[[GramProblem], Proof]) -> Proof:
    """Combine the proofs that `refute_case` gives for the leaves of `root`."""
    if isinstance(root, GramProblem):
        return refute_case(root)
    return root.derivations.extract_proof(
        Cases(root.disjunction, tuple(combine_case_proofs(case, refute_case) for case in root.cases))
    )
