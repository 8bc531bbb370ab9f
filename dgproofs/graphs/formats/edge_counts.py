"""Compare the edge count that a graph file declares with the edges that it lists."""

import numpy as np

from dgproofs.graphs.formats.reader_options import ReaderOptions
from dgproofs.graphs.graph import Graph, IntArray
from dgproofs.kernel.errors import BadInput

_MIN_SORTED_ROWS = 5  # fewer rows are often sorted by chance


def check_edge_count(
    graph: Graph, pairs: IntArray, declared_count: int, header_location: str, last_line: int, options: ReaderOptions
) -> None:
    """Raise BadInput unless `declared_count` counts the rows `pairs` or the distinct edges of `graph`.

    A doubled count also fits a file that is truncated at half, so it needs evidence that the file is complete.
    """
    edge_count, loop_count, row_count = len(graph.edges), graph.dropped.self_loops, len(pairs)
    if declared_count in (row_count, edge_count, edge_count + loop_count):
        return
    advice = ""
    if is_doubled_count(graph, declared_count):
        if declared_count < row_count or "doubled-count" in options.flags or _is_complete_listing(pairs, graph.size):
            return
        advice = "; if the file is complete and counts each edge twice, pass --read doubled-count"
    fault = "truncated" if row_count < declared_count else "inconsistent"
    raise BadInput(
        f"{fault}: {header_location} declares {declared_count} edges, "
        f"but the file ends at line {last_line} with {row_count}{advice}"
    )


def is_doubled_count(graph: Graph, declared_count: int) -> bool:
    """Return whether `declared_count` counts each edge of `graph` twice, and each self-loop at most twice."""
    return declared_count - 2 * len(graph.edges) in (0, graph.dropped.self_loops, 2 * graph.dropped.self_loops)


def _is_complete_listing(pairs: IntArray, vertex_count: int) -> bool:
    """Return whether `pairs` is sorted by one column, and too few edges sort after it for half to be missing."""
    if len(pairs) < _MIN_SORTED_ROWS and 4 * len(pairs) <= vertex_count * (vertex_count - 1):
        return False
    for tails, heads in (pairs.T, pairs.T[::-1]):
        if (np.diff(tails) >= 0).all():
            later_tails = np.arange(tails[-1], vertex_count)
            capacities = (heads < tails).any() * later_tails + (heads > tails).any() * (vertex_count - 1 - later_tails)
            if capacities.sum() - np.count_nonzero(tails == tails[-1]) < len(pairs):
                return True
    return False
