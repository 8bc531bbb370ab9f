"""Run the cross-checks that apply to a checked claim or to a stable-set certificate."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, partial

from dgproofs.claims.cross_check_result import CrossCheckResult
from dgproofs.crosscheck.evaluation import FULL_EFFORT, QUICK_EFFORT, Disagreement, check_by_evaluation
from dgproofs.crosscheck.source import Unsupported
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.json_reader import Document


def cross_check_claim(checked: CheckedClaim | None, named_check: str = "") -> CrossCheckResult:
    """Evaluate the claim with mpmath, expand it with SymPy, and run the further check that it names."""
    if checked is None:
        return CrossCheckResult("skipped", (), "it has no accepted certificate")
    return _collect_methods(partial(_iter_claim_methods, checked, named_check))


def find_evaluation_disagreement(checked: CheckedClaim) -> str:
    """Return how a brief evaluation of the source text contradicts `checked`, or "". This does not import SymPy."""
    try:
        check_by_evaluation(checked, QUICK_EFFORT)
    except Disagreement as error:
        return str(error)
    except Unsupported:
        pass
    return ""


def cross_check_graph(document: Document, lower: int, upper: int) -> CrossCheckResult:
    """Test the reduction on the graph of an accepted stable-set certificate, whose bounds are `lower` and `upper`."""
    return _collect_methods(partial(_iter_graph_methods, document, (lower, upper)))


def _collect_methods(iter_methods: Callable[[], Iterator[str | Unsupported]]) -> CrossCheckResult:
    """Run the checks of `iter_methods`, which yields each library that agreed, or why one does not apply."""
    methods: list[str] = []
    reasons: list[str] = []
    try:
        for outcome in iter_methods():
            (reasons if isinstance(outcome, Unsupported) else methods).append(str(outcome))
    except Disagreement as error:
        return CrossCheckResult("failed", tuple(methods), str(error))
    return CrossCheckResult("passed", tuple(methods)) if methods else CrossCheckResult("skipped", (), reasons[0])


def _iter_claim_methods(checked: CheckedClaim, named_check: str) -> Iterator[str | Unsupported]:
    from dgproofs.crosscheck.symbolic import check_symbolically

    try:
        check_by_evaluation(checked, FULL_EFFORT)
        yield "mpmath"
    except Unsupported as reason:
        yield reason
    if check_symbolically(checked.at_upper or checked):
        yield "sympy"
    if named_check:
        _check_atlas_once()
        yield from ("networkx", "cvxpy")


@cache
def _check_atlas_once() -> None:
    from dgproofs.crosscheck.reduction import check_atlas

    check_atlas()


def _iter_graph_methods(document: Document, bounds: tuple[int, int]) -> Iterator[str | Unsupported]:
    import networkx as nx

    from dgproofs.crosscheck.reduction import MAX_VERTICES, check_reduction

    if not 2 <= len(document["vertices"]) <= MAX_VERTICES:
        yield Unsupported(f"the graph has {len(document['vertices']):,} vertices; expected 2 to {MAX_VERTICES:,}")
        return
    graph = nx.from_dict_of_lists(dict(enumerate(document["edges"])))
    yield from check_reduction(graph, Fraction(document.get("game", {}).get("alpha", 1)), "the graph", bounds)
