"""Reuse a stored stable-set certificate of the same graph, so that a new one is never weaker."""

from pathlib import Path

import numpy as np

from dgproofs.graphs.graph import Graph
from dgproofs.graphs.input_source import match_vertex_names, read_stated_graph
from dgproofs.graphs.stable_set.certify import build_certificate
from dgproofs.io.files import read_bytes
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.graphs.stable_set import check_stable_set
from dgproofs.kernel.json_reader import MAX_BYTES, Document, read_document


def load_certificate(path: Path, graph: Graph) -> Document | None:
    """Return the certificate at `path`, restated for `graph`, if the kernel accepts it and it is about that graph."""
    try:
        document = read_document(read_bytes(path, MAX_BYTES, replaceable=True))
        if not isinstance(names := document.get("vertices"), list) or len(names) != graph.size:
            return None
        check_stable_set(document)
    except (BadInput, Rejected):
        return None
    if (indices := _match_vertices(read_stated_graph(document), graph)) is None:
        return None

    def renumber_vertices(vertices: list[int]) -> list[int]:
        return [indices[v] for v in vertices]

    return build_certificate(
        graph,
        sorted(renumber_vertices(document["stable_set"])),
        list(map(renumber_vertices, document["cliques"])),
        [part | {"vertices": renumber_vertices(part["vertices"])} for part in document["parts"]],
        list(map(renumber_vertices, document["reductions"])),
    )


def _match_vertices(stored_graph: Graph, graph: Graph) -> list[int] | None:
    """Return the index in `graph` of each vertex of `stored_graph`, if their edges agree by index or by name."""
    if stored_graph.size == graph.size and np.array_equal(stored_graph.edges, graph.edges):
        return list(range(graph.size))
    return match_vertex_names(stored_graph, graph)
