"""Check bounds on a graph's stable-set number γ. The format is in docs/stable-set-certificates.md.

A stable set gives the lower bound. For the upper bound the graph is reduced, and the remainder is covered by
cliques and parts: a stable set has at most one vertex in a clique, and at most a part's own bound in a part.
"""

import base64
import sys
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from flint import fmpq_mat

from dgproofs.kernel.errors import BadInput, Rejected, require_true
from dgproofs.kernel.graphs.motzkin_straus import CheckedGame, check_game
from dgproofs.kernel.json_reader import Document, require_index, require_list, require_table
from dgproofs.kernel.psd import require_psd

KIND = "stable-set"
MAX_PART_VERTICES = 4096
MAX_TREE_BYTES = 256 * 2**20

Neighbours = dict[int, set[int]]


@dataclass(frozen=True)
class StableSetBounds:
    """What a certificate proves: lower ≤ γ ≤ upper, and the facts of Theorem 3's game if it states one."""

    vertices: int
    edges: int
    lower: int
    upper: int
    stable_set: tuple[str | int, ...] = field(repr=False)
    complement: bool
    game: CheckedGame | None

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": KIND,
            "verdict": "proved" if self.lower == self.upper else "bounded",
            "vertices": self.vertices,
            "edges": self.edges,
            "lower": self.lower,
            "upper": self.upper,
            "stable_set": list(self.stable_set),
            "complement": self.complement,
            "game": self.game.to_json() if self.game else None,
        }

    def describe(self) -> str:
        value = self.lower if self.lower == self.upper else f"between {self.lower} and {self.upper}"
        graph = "the complement of the source, a graph" if self.complement else "a graph"
        game = f"; {self.game.describe()}" if self.game else ""
        size = f"{self.vertices} vertices and {self.edges} edges"
        return f"the stable-set number of {graph} with {size}{',' if self.complement else ''} is {value}{game}"


def check_stable_set(document: Document) -> StableSetBounds:
    """Replay a certificate of kind "stable-set"."""
    keys = ("format", "version", "kind", "vertices", "edges", "stable_set", "reductions", "cliques", "parts")
    require_table(document, "a stable-set certificate", keys, ("complement", "game"))
    complement = document.get("complement", False)
    if document["kind"] != KIND or type(complement) is not bool:
        raise BadInput(f'"kind" must be "{KIND}", and "complement" true or false')
    names = require_list(document["vertices"], "vertices")
    if not names or not set(map(type, names)) <= {str, int} or len(set(names)) < len(names):
        raise BadInput("vertices must be one or more distinct strings or integers")
    vertex_count, graph = len(names), _read_graph(require_list(document["edges"], "edges", len(names)))
    degrees = [len(neighbours) for neighbours in graph.values()]
    game = check_game(document["game"], max(degrees)) if "game" in document else None

    stable_set = _read_vertex_list(document["stable_set"], graph, "the stable set")
    stable_vertices = set(stable_set)
    for v in stable_set:
        if adjacent_members := graph[v] & stable_vertices:
            raise Rejected(f"stable_set: vertices {v} and {min(adjacent_members)} are adjacent; expected no edge")

    upper = sum(_apply_reduction(graph, step) for step in require_list(document["reductions"], "reductions"))
    uncovered = set(graph)
    for entry in require_list(document["cliques"], "cliques"):
        clique = set(_read_vertex_list(entry, graph, "a clique"))
        for v in clique:
            if non_neighbours := clique - graph[v] - {v}:
                raise Rejected(f"cliques: vertices {v} and {min(non_neighbours)} are not adjacent; expected an edge")
        uncovered -= clique
        upper += 1
    for entry in require_list(document["parts"], "parts"):
        part = require_table(entry, "a part", ("vertices",), ("tree", "zlib_tree", "theta"))
        order = _read_vertex_list(part["vertices"], graph, "a part")
        if len(part) != 2 or not 0 < len(order) <= MAX_PART_VERTICES:
            raise BadInput(
                f"parts: expected 1 to {MAX_PART_VERTICES} vertices and a tree or theta,"
                f" got {len(order)} and {sorted(part)}"
            )
        uncovered.difference_update(order)
        upper += _check_theta(graph, order, part["theta"]) if "theta" in part else _check_tree(graph, order, part)
    require_true(not uncovered, f"vertex {min(uncovered, default=0)} is in no clique and no part")
    witness = tuple(names[v] for v in stable_set)
    return StableSetBounds(vertex_count, sum(degrees) // 2, len(stable_set), upper, witness, complement, game)


def _read_graph(rows: list[Any]) -> Neighbours:
    """Return the adjacency sets of `rows`, where row u lists the neighbours v > u."""
    graph: Neighbours = {v: set() for v in range(len(rows))}
    for u, row in enumerate(rows):
        for v in _read_vertex_list(row, graph, "a row of edges"):
            if v <= u:
                raise BadInput(f"row {u} of edges lists {v}, which is not a later vertex")
            graph[v].add(u)
        graph[u].update(row)
    return graph


def _read_vertex_list(value: object, graph: Neighbours, description: str) -> list[int]:
    """Return `value` as a list of distinct vertices that are still in `graph`."""
    vertices = require_list(value, description)
    if not set(map(type, vertices)) <= {int}:
        raise BadInput(f"{description} must list integers")
    distinct = set(vertices)
    if len(distinct) < len(vertices) or not distinct <= graph.keys():
        if unknown_vertices := distinct - graph.keys():
            raise Rejected(f"{description} has vertex {min(unknown_vertices)}, which is not in the graph")
        raise Rejected(f"{description} repeats a vertex: {len(vertices)} entries, {len(distinct)} distinct")
    return vertices


def _apply_reduction(graph: Neighbours, step: object) -> int:
    """Apply `step` to `graph` in place, and return the decrease of γ.

    [v, u]: if u and all its other neighbours are adjacent to v, then u can replace v, so v is deleted.
    [v, a, b]: if v has exactly the non-adjacent neighbours a and b, the three merge into a and γ decreases by 1.
    """
    vertices = _read_vertex_list(step, graph, "a reduction")
    if len(vertices) == 2:
        v, u = vertices
        require_true(graph[u] - graph[v] == {v}, f"reduction [{v}, {u}]: expected N[{u}] to be a subset of N[{v}]")
        _delete_vertex(graph, v)
        return 0
    if len(vertices) != 3:
        raise BadInput(f"reductions: expected 2 or 3 vertices in a step, got {len(vertices)}")
    v, a, b = vertices
    require_true(
        graph[v] == {a, b} and b not in graph[a],
        f"fold [{v}, {a}, {b}]: expected vertex {v} to have exactly these two neighbours, not adjacent",
    )
    _delete_vertex(graph, v)
    for w in _delete_vertex(graph, b):
        graph[a].add(w)
        graph[w].add(a)
    return 1


def _delete_vertex(graph: Neighbours, v: int) -> set[int]:
    for w in graph[v]:
        graph[w].remove(v)
    return graph.pop(v)


def _check_theta(graph: Neighbours, order: list[int], value: object) -> int:
    """If M ⪰ 0, M_uu ≤ d, and M_uv ≤ −s < 0 for non-adjacent u and v, then γ ≤ 1 + d/s.

    For the indicator x of a stable set of k vertices, 0 ≤ xᵀMx ≤ kd − k(k − 1)s.
    """
    table = require_table(value, "theta", ("scale", "matrix", "psd"))
    rows = [
        require_list(row, "a row of theta", len(order)) for row in require_list(table["matrix"], "theta", len(order))
    ]
    scale = require_index(table["scale"], 2**64, "the scale")
    if not all(type(entry) is int for row in rows for entry in row):
        raise BadInput("the matrix of theta must hold integers")
    require_true(scale > 0, f"theta: scale is {scale}; expected scale > 0")
    for u, row in zip(order, rows, strict=True):
        non_edge_entries = (entry for v, entry in zip(order, row, strict=True) if v != u and v not in graph[u])
        max_entry = max(non_edge_entries, default=-scale)
        require_true(
            max_entry <= -scale, f"theta: a non-edge entry of vertex {u} is too large; expected at most {-scale}"
        )
    require_psd(fmpq_mat(rows), table["psd"])
    max_diagonal: int = max(row[i] for i, row in enumerate(rows))
    return 1 + max_diagonal // scale


def _decompress_tree(data: bytes) -> bytes:
    decompressor = zlib.decompressobj()
    try:
        tree = decompressor.decompress(data, MAX_TREE_BYTES)
    except zlib.error as error:
        raise BadInput(f"zlib_tree: {error}") from None
    if not decompressor.eof or decompressor.unused_data:
        raise BadInput(f"zlib_tree: expected one complete stream of at most {MAX_TREE_BYTES >> 20} MiB uncompressed")
    return tree


def _check_tree(graph: Neighbours, order: list[int], part: Document) -> int:
    """Return the bound of the branch-and-bound proof in `part`. The i-th vertex of `order` is number i, bit i − 1."""
    numbers = array("B" if len(order) < 256 else "H")
    try:
        data = base64.b64decode(part["tree" if "tree" in part else "zlib_tree"], validate=True)
        numbers.frombytes(data if "tree" in part else _decompress_tree(data))
    except BadInput:
        raise
    except (TypeError, ValueError):
        raise BadInput(f"tree: expected base64 of {numbers.itemsize}-byte integers") from None
    if sys.byteorder == "big":
        numbers.byteswap()
    bits = {v: 1 << i for i, v in enumerate(order)}
    adjacent = [0] + [sum(map(bits.__getitem__, graph[v] & bits.keys())) for v in order]
    stream = iter(numbers)
    try:
        bound = _replay_tree(stream, [0, *bits.values()], adjacent)
    except StopIteration:
        raise Rejected(f"tree: its {len(numbers)} numbers end before the last branch") from None
    except IndexError:
        raise Rejected(f"tree: a vertex or clique index is out of range in a part of {len(order)} vertices") from None
    require_true(next(stream, None) is None, f"tree: its {len(numbers)} numbers continue after the last branch")
    return bound


def _replay_tree(stream: Iterator[int], bit: list[int], adjacent: list[int]) -> int:
    """Return the maximum, over the nodes in `stream`, of the node's depth plus its number of cliques.

    A node bounds the stable sets among its candidates. Those inside its greedy cliques and the vertices
    that they absorb are no larger than the number of cliques. Any other has a last vertex v among the
    branches, and without v it lies in the candidates of v's child.
    """
    all_vertices = sum(bit)
    non_adjacent = [all_vertices ^ neighbours for neighbours in adjacent]  # includes the vertex itself
    bound, candidates = 0, all_vertices
    stack: list[tuple[int, int, int]] = []
    depth = 0
    while True:
        remaining, cliques = candidates, []
        for _ in range(next(stream)):
            if not remaining:
                break
            previous_remaining = free = remaining
            while free:
                v = free.bit_length()
                remaining ^= bit[v]
                free &= adjacent[v]
            cliques.append(previous_remaining ^ remaining)
        bound = max(bound, depth + len(cliques))
        remaining = _absorb_vertices(stream, remaining, cliques, bit, adjacent, non_adjacent)
        bounded = candidates ^ remaining
        if not remaining:
            if not stack:
                return bound
            depth, bounded, remaining = stack.pop()
        v = next(stream)
        if not remaining & bit[v]:
            raise Rejected(f"tree: branch vertex {v} at depth {depth} is not a remaining candidate")
        if remaining != bit[v]:
            stack.append((depth, bounded | bit[v], remaining ^ bit[v]))
        depth, candidates = depth + 1, bounded & non_adjacent[v]


def _absorb_vertices(
    stream: Iterator[int],
    remaining: int,
    cliques: list[int],
    bit: list[int],
    adjacent: list[int],
    non_adjacent: list[int],
) -> int:
    """Return `remaining` without the vertices that `cliques` absorb at no increase of the bound.

    A chain shows that a stable set containing v misses one of the chain's cliques: each in turn forces its
    only possible vertex, until one has none. Mutually adjacent vertices form a group, of which a stable
    set contains at most one. Different groups use different cliques, so the missed cliques are distinct.
    """
    joinable = used = used_by_earlier_groups = 0
    while remaining and (v := next(stream)):
        if not remaining & bit[v]:
            raise Rejected(f"tree: absorbed vertex {v} is not a remaining candidate")
        remaining ^= bit[v]
        if joinable & bit[v]:
            joinable &= adjacent[v]
        else:
            joinable, used_by_earlier_groups = adjacent[v], used
        possible, chain = non_adjacent[v], 0
        while True:
            clique = cliques[next(stream)]
            chain |= clique
            forced = clique & possible
            if not forced:
                break
            u = forced.bit_length()
            if forced != bit[u]:
                raise Rejected(
                    f"tree: a clique in the chain of {v} has {forced.bit_count()} possible vertices; expected 0 or 1"
                )
            possible &= non_adjacent[u]
        if chain & used_by_earlier_groups:
            raise Rejected(f"tree: the chain of vertex {v} uses a clique of an earlier group")
        used |= chain
    return remaining
