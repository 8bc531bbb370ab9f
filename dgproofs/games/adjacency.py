"""Build a graph's sparse adjacency matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse


def build_adjacency_matrix(vertex_count: int, edges: Sequence[tuple[int, int]], diagonal: float = 0) -> Any:
    """Return A + `diagonal`·I in CSR format, where `edges` lists each edge once."""
    rows, columns = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    half = sparse.coo_array((np.ones(len(rows)), (rows, columns)), shape=(vertex_count, vertex_count))
    return (half + half.T + diagonal * sparse.eye_array(vertex_count)).tocsr()
