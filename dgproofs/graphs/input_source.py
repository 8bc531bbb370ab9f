"""Read a graph file or a graph instance file, and compare a certificate with it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dgproofs.games.instance_files import read_instance
from dgproofs.games.instances import GraphInstance
from dgproofs.graphs.formats.detection import MAX_BYTES, read_graphs
from dgproofs.graphs.graph import Graph, build_simple_graph
from dgproofs.io.files import read_bytes
from dgproofs.kernel.errors import BadInput, Rejected, require_true
from dgproofs.kernel.graphs.stable_set import StableSetBounds
from dgproofs.kernel.json_reader import Document

_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*\[\s*["0-9])')


@dataclass(frozen=True)
class InputSource:
    """The graphs of one source, with their provenance."""

    graphs: tuple[Graph, ...]
    origin: Mapping[str, str]
    path: Path | None = None
    instance: GraphInstance | None = None

    def check_certificate_graph(self, document: Document, bounds: StableSetBounds) -> None:
        """Reject a checked certificate unless it is about one of the graphs, and backs an instance's claims.

        With `complement` set it must be about the complement of that graph, and without it about the graph itself.
        """
        stated = read_stated_graph(document)
        candidates = [graph for graph in self.graphs if graph.size == stated.size]
        complement_edge_count = stated.size * (stated.size - 1) // 2 - len(stated.edges)
        complements = (graph.build_complement() for graph in candidates if len(graph.edges) == complement_edge_count)
        expected, opposite = (complements, candidates) if bounds.complement else (candidates, complements)
        if self.instance:  # an instance file holds the graph of the game, after any complement was taken
            expected, opposite = candidates, complements
        if not any(_is_same_graph(stated, graph) for graph in expected):
            if not any(_is_same_graph(stated, graph) for graph in opposite):
                raise Rejected(f"the certificate is about another graph than {self.path}")
            if bounds.complement and not self.instance:
                raise Rejected(f"the certificate has complement = true, but states {self.path} itself")
            raise Rejected(f"the certificate is about the complement of {self.path}")
        if self.instance:
            claimed_upper, alpha = self.instance.upper, self.instance.alpha
            require_true(
                bounds.upper <= claimed_upper, f"{self.path} claims at most {claimed_upper}, which is not proved"
            )
            require_true(
                bounds.game is None or bounds.game.alpha == alpha,
                f"{self.path} has α = {alpha}, and the certificate another",
            )


def read_stated_graph(document: Document) -> Graph:
    """Return the graph that the checked certificate `document` states."""
    rows = document["edges"]
    tails = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return build_simple_graph(document["vertices"], np.column_stack([tails, [v for row in rows for v in row]]))


def match_vertex_names(stated: Graph, graph: Graph) -> list[int] | None:
    """Return the index in `graph` of each vertex of `stated`, if both have the same edges between the same names."""
    index = {name: v for v, name in enumerate(graph.labels)}
    if len(stated.edges) != len(graph.edges) or index.keys() != set(stated.labels):
        return None
    indices = [index[name] for name in stated.labels]
    renumbered = build_simple_graph(graph.names, np.array(indices)[stated.edges])
    return indices if np.array_equal(renumbered.edges, graph.edges) else None


def _is_same_graph(stated: Graph, graph: Graph) -> bool:
    """Return whether the edges agree by name or, if `graph` only counts its vertices from 1, by index."""
    if graph.labels == list(range(1, graph.size + 1)) and np.array_equal(stated.edges, graph.edges):
        return True
    return match_vertex_names(stated, graph) is not None


def build_instance_graph(instance: GraphInstance) -> Graph:
    return build_simple_graph(instance.vertices, instance.edges)


def read_input_source(path: Path, format: str | None = None, read: str | Sequence[str] = ()) -> InputSource:
    data = read_bytes(path, MAX_BYTES)
    if format is None and not read and _JSON.match(data):
        instance = read_instance(path)
        if not isinstance(instance, GraphInstance):
            raise BadInput(f"{path}: this is a {instance.kind} instance, which has no graph")
        return InputSource((build_instance_graph(instance),), instance.origin, path, instance)
    try:
        format, graphs = read_graphs(data, path.name, format, read)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    origin = {"file": path.name, "format": format}
    if read:
        origin["read"] = read if isinstance(read, str) else " ".join(read)
    return InputSource(tuple(graphs), origin, path)
