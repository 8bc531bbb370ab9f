"""Generate seeded graph families. `planted` and `camouflaged` have a planted solution; the others need a search."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from typing import Any

import numpy as np
from flint import fmpz
from numpy.random import Generator
from numpy.typing import NDArray

from dgproofs.graphs.graph import Graph, IntArray, build_simple_graph, check_graph_size
from dgproofs.kernel.errors import BadInput

MAX_VERTEX_COUNT = 12_000
PRESET_SIZES = {"easy": 100, "medium": 450, "hard": 1000, "extreme": 1400}
"""Vertex counts of `planted`, chosen with tests/benchmarks/hardness.py."""


@dataclass(frozen=True)
class GeneratedGraph:
    """A graph and, if one was planted, a stable set with a clique cover of equal size."""

    graph: Graph
    planted_solution: tuple[list[int], list[list[int]]] | None = None


@dataclass(frozen=True)
class GraphFamily:
    """A generator, and the public name and default of each argument that follows its size and random generator."""

    generator: Callable[..., GeneratedGraph]
    defaults: Mapping[str, Any]

    def generate_graph(self, size: int, seed: int, options: Mapping[str, Any]) -> GeneratedGraph:
        """Return the graph of about `size` vertices for `seed`, with `options` overriding the defaults."""
        arguments = [options.get(name, default) for name, default in self.defaults.items()]
        return self.generator(size, np.random.default_rng(seed), *arguments)


def generate_planted(size: int, rng: Generator) -> GeneratedGraph:
    """Generate Model RB at its phase transition: k cliques of about k^0.8 vertices, each with one planted vertex.

    Each of r·k·log k constraints picks two cliques and joins a quarter of their pairs, never the planted pair.
    """
    cliques = np.array_split(np.arange(size), max(2, round(size ** (1 / 1.8))))
    k, tightness = len(cliques), 1 / 4
    pairs = [clique[np.column_stack(np.triu_indices(len(clique), 1))] for clique in cliques]
    for _ in range(round(-0.8 / math.log(1 - tightness) * k * math.log(k))):
        first, second = (cliques[i] for i in rng.choice(k, 2, replace=False))
        pair_count = len(first) * len(second)
        u, v = np.divmod(1 + rng.permutation(pair_count - 1)[: round(tightness * pair_count)], len(second))
        pairs.append(np.column_stack([first[u], second[v]]))
    return _shuffle_planted_graph(np.concatenate(pairs), cliques, rng)


def generate_camouflaged(size: int, rng: Generator, density: float) -> GeneratedGraph:
    """Generate k cliques joined with probability `density`, for the least k at which a stable k-set is unlikely.

    One is then planted by degree-preserving edge switches, so the degrees do not reveal it.
    """
    matrix = _sample_adjacency_matrix(size, density, rng)
    candidate_counts = (k for k in range(2, size) if math.log(size / k) + (k - 1) / 2 * math.log1p(-density) < 0)
    cliques = np.array_split(np.arange(size), next(candidate_counts, size))
    clique_indices = np.repeat(np.arange(len(cliques)), [len(clique) for clique in cliques])
    is_same_clique = clique_indices[:, None] == clique_indices
    matrix |= is_same_clique
    planted_vertices = [int(clique[0]) for clique in cliques]
    is_unplanted = ~np.isin(np.arange(size), planted_vertices)
    for g, h in combinations(planted_vertices, 2):
        if not matrix[g, h]:
            continue
        matrix[g, h] = matrix[h, g] = False
        for a in rng.permutation(np.flatnonzero(is_unplanted & ~matrix[g])):
            partners = np.flatnonzero(is_unplanted & ~matrix[h] & matrix[a] & ~is_same_clique[a])
            if len(partners):  # in a tiny graph there may be none
                b = rng.choice(partners)
                matrix[[a, b], [b, a]] = False
                matrix[[g, a, h, b], [a, g, b, h]] = True
                break
    return _shuffle_planted_graph(np.argwhere(np.triu(matrix, 1)), cliques, rng)


def generate_hamming(size: int, rng: Generator, distance: int) -> GeneratedGraph:
    """Generate binary words, adjacent at a Hamming distance below `distance`. Stable sets are codes."""
    return _build_distance_graph(_list_binary_words(size), distance, rng)


def generate_johnson(size: int, rng: Generator, weight: int, distance: int) -> GeneratedGraph:
    """Generate words with `weight` ones, adjacent below `distance`. Stable sets are constant-weight codes."""
    if not 2 <= weight <= 12:
        raise BadInput(f"weight must be from 2 to 12, got {weight}")
    upper_length = next(b for b in count(weight + 2) if math.comb(b, weight) >= size)
    length = min(upper_length - 1, upper_length, key=lambda b: abs(math.comb(b, weight) - size))
    supports = combinations(range(length), weight)
    return _build_distance_graph([f"{sum(1 << i for i in support):0{length}b}" for support in supports], distance, rng)


def generate_paley(size: int, rng: Generator) -> GeneratedGraph:
    """Generate the residues modulo a prime p ≡ 1 (mod 4), adjacent if they differ by a square."""
    p = min((q for q in range(5, 2 * size + 5, 4) if fmpz(q).is_prime()), key=lambda q: abs(q - size))
    check_graph_size(p, p * (p - 1) // 4)
    residues = np.arange(p)
    return _shuffle_vertices(range(p), np.isin((residues[:, None] - residues) % p, residues**2 % p), rng)


def _list_deletions(word: str) -> set[str]:
    return {word[:i] + word[i + 1 :] for i in range(len(word))}


def _list_transpositions(word: str) -> set[str]:
    return {word} | {word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)}


CHANNELS: dict[str, Callable[[str], set[str]]] = {
    "1dc": _list_deletions,
    "2dc": lambda word: {twice for once in _list_deletions(word) for twice in _list_deletions(once) or {""}},
    "1tc": _list_transpositions,
    "1et": lambda word: _list_transpositions(word) | {word[-1] + word[1:-1] + word[0] if word[1:] else word},
    "1zc": lambda word: {word} | {word[:i] + "0" + word[i + 1 :] for i in range(len(word))},
}


def generate_code_graph(size: int, rng: Generator, channel: str) -> GeneratedGraph:
    """Generate Sloane's graph of binary words, adjacent if `channel` can map both to one output."""
    if channel not in CHANNELS:
        raise BadInput(f"channel must be one of {', '.join(CHANNELS)}, got {channel!r:.40}")
    words = _list_binary_words(size)
    inputs_by_output = defaultdict(list)
    for v, word in enumerate(words):
        for output in CHANNELS[channel](word):
            inputs_by_output[output].append(v)
    matrix = np.zeros((len(words), len(words)), dtype=bool)
    for clique in inputs_by_output.values():
        matrix[np.ix_(clique, clique)] = True
    return _shuffle_vertices(words, matrix, rng)


def generate_erdos_renyi(size: int, rng: Generator, density: float) -> GeneratedGraph:
    """Generate a graph in which each pair is an edge with probability `density`."""
    return GeneratedGraph(
        build_simple_graph(range(1, size + 1), np.argwhere(np.triu(_sample_adjacency_matrix(size, density, rng))))
    )


FAMILIES = {
    "planted": GraphFamily(generate_planted, {}),
    "camouflaged": GraphFamily(generate_camouflaged, {"density": 0.5}),
    "hamming": GraphFamily(generate_hamming, {"distance": 4}),
    "johnson": GraphFamily(generate_johnson, {"weight": 4, "distance": 4}),
    "paley": GraphFamily(generate_paley, {}),
    "code": GraphFamily(generate_code_graph, {"channel": "1dc"}),
    "random": GraphFamily(generate_erdos_renyi, {"density": 0.5}),
}


def _sample_adjacency_matrix(size: int, density: float, rng: Generator) -> NDArray[np.bool_]:
    if not 0 < density < 1:
        raise BadInput(f"density must be strictly between 0 and 1, got {density}")
    check_graph_size(size, round(density * size * (size - 1) / 2))
    upper_triangle = np.triu([rng.random(size) < density for _ in range(size)], 1)
    return np.asarray(upper_triangle | upper_triangle.T)


def _list_binary_words(size: int) -> list[str]:
    length = min(range(1, size.bit_length() + 1), key=lambda b: abs(2**b - size))
    return [f"{word:0{length}b}" for word in range(2**length)]


def _build_distance_graph(words: list[str], distance: int, rng: Generator) -> GeneratedGraph:
    if distance < 2:
        raise BadInput(f"distance must be at least 2, got {distance}")
    packed = np.packbits([[letter == "1" for letter in word] for word in words], axis=1)
    matrix = np.array([np.bitwise_count(packed ^ word).sum(axis=1) < distance for word in packed])
    return _shuffle_vertices(words, matrix, rng)


def _shuffle_vertices(names: Sequence[Hashable], matrix: NDArray[np.bool_], rng: Generator) -> GeneratedGraph:
    check_graph_size(len(names), (int(matrix.sum()) - len(names)) // 2)
    order = rng.permutation(len(names))
    return GeneratedGraph(
        build_simple_graph([names[v] for v in order], np.argwhere(np.triu(matrix[order][:, order], 1)))
    )


def _shuffle_planted_graph(pairs: IntArray, cliques: list[IntArray], rng: Generator) -> GeneratedGraph:
    """Permute the labels of a graph in which the first vertices of `cliques` form a stable set."""
    size = sum(map(len, cliques))
    permutation = rng.permutation(size)
    graph = Graph(tuple(range(1, size + 1)), build_simple_graph(range(size), permutation[pairs]).edges)
    stable_set = sorted(int(permutation[clique[0]]) for clique in cliques)
    return GeneratedGraph(graph, (stable_set, sorted(sorted(permutation[clique].tolist()) for clique in cliques)))
