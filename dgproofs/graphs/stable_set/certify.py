"""Search for a certificate of a graph's stable-set number. The search is untrusted: the kernel checks its result."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from dgproofs.graphs.graph import Graph
from dgproofs.graphs.jit import compile_functions, is_compiled, is_interpreter_exhausted
from dgproofs.graphs.stable_set.portfolio import MAX_THETA_VERTICES, Portfolio
from dgproofs.graphs.stable_set.reductions import ReducedGraph, apply_reductions
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.graphs.stable_set import KIND
from dgproofs.kernel.json_reader import MAX_BYTES, Document, create_document
from dgproofs.numerics.deadline import Deadline

METHODS = ("auto", "tree", "cover", "lovasz", "schrijver")
_MAX_INTERPRETED_VERTICES = 130


def build_certificate(
    graph: Graph,
    stable_set: list[int],
    cliques: list[list[int]],
    parts: Sequence[dict[str, Any]] = (),
    reductions: Sequence[list[int]] = (),
) -> Document:
    """Return the certificate that states `graph`, with the given proofs of its two bounds."""
    return create_document(
        KIND,
        complement=graph.complemented,
        vertices=graph.labels,
        edges=graph.list_later_neighbours(),
        stable_set=stable_set,
        reductions=list(reductions),
        cliques=cliques,
        parts=list(parts),
    )


def check_search_options(timeout: float, method: str = "auto") -> None:
    """Raise BadInput unless `timeout` is at least 0 and `method` is one of `METHODS`."""
    if method not in METHODS:
        raise BadInput(f"method must be one of {', '.join(METHODS)}, got {method!r:.40}")
    if not timeout >= 0:
        raise BadInput(f"timeout must be 0 or more seconds, got {timeout}")


def certify_graph(
    graph: Graph, timeout: float, method: str = "auto", on_size_limit: Callable[[], None] = lambda: None
) -> Document:
    """Search `graph` for at most `timeout` seconds, and return a certificate of the best bounds.

    `on_size_limit` is called once if a proof is discarded because it exceeds the size limit.
    """
    check_search_options(timeout, method)
    deadline = Deadline.from_timeout(timeout)
    if method in ("auto", "tree"):
        reduced = apply_reductions(graph, deadline)
    else:  # an explicitly selected cover or theta refers to the unreduced graph
        reduced = ReducedGraph([], [], [replace(graph, names=tuple(range(graph.size)))])
    stable_set: list[int] = []
    cliques, parts = [[v] for v in reduced.isolated], []
    if reduced.components:
        # Every vertex and edge is written once or twice more; base64 makes four characters of three bytes.
        statement_bytes = len(json.dumps(graph.labels)) + 32 * graph.size + 7 * len(graph.edges)
        available_bytes = (MAX_BYTES - statement_bytes) * 3 // 4 - 4 * 2**20
        seconds = deadline.remaining_seconds
        for search in _search_components(reduced.components, method, seconds, available_bytes, cache(on_size_limit)):
            component_cliques, component_parts = search.get_upper_bound_proof()
            stable_set += search.get_stable_set()
            cliques += component_cliques
            parts += component_parts
    return build_certificate(graph, reduced.lift_stable_set(stable_set), cliques, parts, reduced.steps)


def _search_components(
    components: list[Graph], method: str, timeout: float, available_bytes: int, on_size_limit: Callable[[], None]
) -> list[Portfolio]:
    """Search small `components` in the interpreter first. If that is too slow, compile and restart the timeout."""
    if method in ("lovasz", "schrijver") and components[0].size > MAX_THETA_VERTICES:
        raise BadInput(f"theta accepts at most {MAX_THETA_VERTICES} vertices, got {components[0].size:,}")
    is_small = sum(component.size**2 for component in components) <= _MAX_INTERPRETED_VERTICES**2
    if is_small and not is_compiled() and not is_interpreter_exhausted():
        searches = _run_round_robin(components, method, timeout, available_bytes, on_size_limit)
        if all(search.is_finished for search in searches):
            return searches
    compile_functions()
    return _run_round_robin(components, method, timeout, available_bytes, on_size_limit)


def _run_round_robin(
    components: list[Graph], method: str, timeout: float, available_bytes: int, on_size_limit: Callable[[], None]
) -> list[Portfolio]:
    """Search `components` in turn, sharing `timeout` and the certificate's `available_bytes`."""
    deadline = Deadline.from_timeout(timeout)
    searches = pending_searches = [Portfolio(component, method, on_size_limit) for component in components]
    while pending_searches := [search for search in pending_searches if not search.is_finished]:
        for search in pending_searches:
            if deadline.is_expired() or is_interpreter_exhausted():
                return searches
            available_bytes += search.proof_bytes
            search.run_time_slice(deadline, available_bytes - search.proof_bytes)
            available_bytes -= search.proof_bytes
    return searches
