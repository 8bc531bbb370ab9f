"""Search for a contradiction among a claim's hypotheses, by ground instantiation and by induction."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.syntax.statement import Statement
from dgproofs.kernel.terms import Term
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.search.failures import ProofSearchFailed
from dgproofs.search.hint_interpreter import HintInterpreter
from dgproofs.search.induction.candidates import iter_refuting_invariants, iter_telescoping_invariants
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.tableau.side_conditions import refute_case
from dgproofs.search.tableau_prover import SHORT_SCHEDULE_LENGTH, STAGES

SMALL_INDEX_COUNTS = (1, 3, 8)  # consecutive indices from the start of each range, by attempt
LARGE_INDICES = (10**2, 10**4, 10**6)  # for a bound such as t <= L, which no small index violates
MAX_INSTANCES = 200  # in one attempt
MIN_ATTEMPT_TIME_FRACTION = 0.3  # of the remaining time; most attempts fail long before their deadline


def find_contradiction(statement: Statement, root: Branch, deadline: Deadline) -> s.Proof | None:
    """Return a refutation of the hypotheses that `root` assumes, or None if none is found by `deadline`.

    Every attempt runs on the short tableau schedule before any runs on the full one.
    """
    extensions = list(_iter_extensions(statement, root))
    for stage_count in (SHORT_SCHEDULE_LENGTH, len(STAGES)):
        for index, extend_branch in enumerate(extensions):
            if deadline.is_expired():
                return None
            time_fraction = max(MIN_ATTEMPT_TIME_FRACTION, 1 / (len(extensions) - index))
            interpreter = HintInterpreter(statement, deadline.take_fraction(time_fraction), stage_count=stage_count)
            branch = root.assume_formula(t.TRUE)
            with suppress(ProofSearchFailed, SearchTimeout):
                process_formula_queue(branch)
                extend_branch(interpreter, branch)
                interpreter.close_branch(branch, [], "a contradiction")
                return branch.extract_refutation().proof
    return None


def _iter_extensions(statement: Statement, root: Branch) -> Iterator[Callable[[HintInterpreter, Branch], None]]:
    """Yield one function per attempt, which adds instances or an invariant to a branch."""
    yield lambda _interpreter, _branch: None
    if any(hypothesis.op == "all" for hypothesis in statement.hypotheses):
        for index_count in SMALL_INDEX_COUNTS:
            yield partial(_add_instances, partial(_list_boundary_indices, index_count))
        yield partial(_add_instances, _list_large_indices)
    if invariants := list(iter_telescoping_invariants(statement, root.ring)):
        yield partial(_add_invariants, invariants)
    for invariant in dict.fromkeys(iter_refuting_invariants(statement)):
        yield partial(_add_invariants, [invariant])


def _list_boundary_indices(index_count: int, universal: Term) -> list[Term]:
    """Return the first `index_count` indices of the range of `universal`, and its last index."""
    start, end, _ = universal.args
    first = [
        t.make_number(start.data + i) if start.op == "num" else t.make_sum(start, t.make_number(i))
        for i in range(index_count)
    ]
    return first if end is t.INFINITY else [*first, t.make_difference(end, t.ONE)]


def _list_large_indices(universal: Term) -> list[Term]:
    """Return LARGE_INDICES, unless the bound variable of `universal` is an exponent, which would be expanded."""
    has_exponent = any(part.op == "**" and part.args[1].loose for part in t.list_subterms(universal))
    return [] if has_exponent else [t.make_number(index) for index in (0, *LARGE_INDICES)]


def _add_instances(list_indices: Callable[[Term], list[Term]], interpreter: HintInterpreter, branch: Branch) -> None:
    """Instantiate each universal on `branch`, nested ones included, at the indices that `list_indices` returns."""
    worklist, instance_count = list(branch.universals), 0
    for universal in worklist:
        for index in list_indices(universal):
            if branch.is_closed or instance_count == MAX_INSTANCES:
                return
            instance_count += 1
            clause = branch.add_step(s.Instance(universal, index))
            process_formula_queue(branch)
            if any(part.op == "all" for part in t.list_conjuncts(clause.args[-1])):
                worklist += _derive_inner_universals(branch, clause, interpreter.deadline)


def _derive_inner_universals(branch: Branch, clause: Term, deadline: Deadline) -> list[Term]:
    """Return the universals in the conclusion of the instance `clause`, if its index is provably in range."""
    refutations = {
        case: refutation for case in clause.args[:-1] if (refutation := refute_case(branch, case, 0, deadline))
    }
    if refutations.keys() != set(clause.args[:-1]):
        return []
    conclusion = branch.resolve_clause(clause, refutations)
    return [part for part in t.list_conjuncts(conclusion) if part.op == "all"]


def _add_invariants(invariants: Sequence[Term], interpreter: HintInterpreter, branch: Branch) -> None:
    """Prove each of `invariants` by induction and add it to `branch`. Raise ProofSearchFailed if a proof fails."""
    for invariant in invariants:
        if not branch.is_closed:
            branch.add_cut(invariant, interpreter.prove_formula(branch, invariant, "an invariant"))
            process_formula_queue(branch)
