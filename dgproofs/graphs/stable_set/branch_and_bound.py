"""Run branch and bound on bitsets, and emit the proof that the kernel replays.

At each node greedy cliques cover most candidates, unit propagation absorbs more, and the rest are branches.
"""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

from dgproofs.graphs.bits import count_bits, find_lowest_bit
from dgproofs.graphs.graph import Graph, IntArray
from dgproofs.graphs.jit import compile_lazily, is_compiled, is_interpreter_exhausted

ProofBuffer = NDArray[np.uint16]
_BATCH_SIZE = 2**18
_INTERPRETED_BATCH_WORK = 10_000


def compute_degeneracy_order(graph: Graph) -> IntArray:
    """Return the vertices in reverse order of repeatedly removing one of maximum degree."""
    order = np.zeros(graph.size, np.int64)
    _fill_degeneracy_order(*graph.csr_arrays, graph.degrees, order)
    return order


class BranchAndBoundTree:
    """A resumable proof that no stable set has more than `bound` vertices.

    A larger stable set becomes `best_stable_set` and raises `bound`; the proof so far stays valid.
    """

    def __init__(self, graph: Graph, order: IntArray, bound: int, upper: int) -> None:
        size, word_count = graph.size, -(-graph.size // 64)
        rows = np.zeros((size + 1, 64 * word_count), dtype=bool)
        rows[:size, :size] = graph.build_adjacency_matrix()[order][:, order]
        rows[size, :size] = True
        packed = np.packbits(rows, axis=1, bitorder="little").view("<i8").astype(np.int64)
        self.order = order
        self.proof = bytearray()  # a zlib stream, which ends when the tree is complete
        self.uncompressed_bytes = 0
        self._compressor = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # repeated substrings are rare
        self._adjacent = packed[:size]
        self._candidates = np.zeros((upper + 2, word_count), np.int64)
        self._candidates[0] = packed[size]
        self._open_branches = np.zeros_like(self._candidates)
        self._paths = np.full((2, upper + 2), -1, np.int64)
        self._state = np.array([0, bound], np.int64)

    @property
    def is_complete(self) -> bool:
        return bool(self._state[0] < 0)

    @property
    def bound(self) -> int:
        return int(self._state[1])

    @property
    def best_stable_set(self) -> IntArray:
        path: IntArray = self._paths[1]
        return self.order[path[path >= 0]]

    def expand_nodes(self, work: int) -> None:
        buffer = np.empty(2 * _BATCH_SIZE, np.uint16)
        while work > 0 and not self.is_complete and not is_interpreter_exhausted():
            batch_work = work if is_compiled() else min(work, _INTERPRETED_BATCH_WORK)
            length, unused_work = _expand_nodes(
                self._adjacent, self._candidates, self._open_branches, self._paths, self._state, buffer, batch_work
            )
            work -= batch_work - unused_work
            data = buffer[:length].astype("u1" if len(self.order) < 256 else "<u2").tobytes()
            self.uncompressed_bytes += len(data)
            self.proof += self._compressor.compress(data)
            if self.is_complete:
                self.proof += self._compressor.flush()

    def encode_proof(self) -> str:
        return base64.b64encode(self.proof).decode()


@compile_lazily("void(i8[::1], i8[::1], i8[::1], i8[::1])")
def _fill_degeneracy_order(offsets: IntArray, neighbours: IntArray, degrees: IntArray, order: IntArray) -> None:
    for index in range(len(order) - 1, -1, -1):
        max_vertex = 0
        for v in range(len(order)):
            if degrees[v] > degrees[max_vertex]:
                max_vertex = v
        order[index], degrees[max_vertex] = max_vertex, -1
        for i in range(offsets[max_vertex], offsets[max_vertex + 1]):
            degrees[neighbours[i]] -= 1


@compile_lazily("UniTuple(i8, 2)(i8[:, ::1], i8[:, ::1], i8[:, ::1], i8[:, ::1], i8[::1], u2[::1], i8)")
def _expand_nodes(
    adjacent: IntArray,
    candidates: IntArray,
    open_branches: IntArray,
    paths: IntArray,
    state: IntArray,
    buffer: ProofBuffer,
    work: int,
) -> tuple[int, int]:
    """Write nodes to `buffer`, and return their length and the remaining `work`.

    The proof numbers vertices in reverse, so bit v here is its vertex n − v. The steps are closures
    because numba inlines them, where passing arrays to a function would cost more than the step itself.
    """
    n, word_count = adjacent.shape
    cliques = np.zeros((n + 1, word_count), np.int64)
    possible = np.zeros((n + 1, word_count), np.int64)  # after each link of a chain
    remaining, free, joinable = (
        np.zeros(word_count, np.int64),
        np.zeros(word_count, np.int64),
        np.zeros(word_count, np.int64),
    )
    uncovered, chain = np.zeros(n, np.int64), np.zeros(n + 1, np.int64)
    clique_groups = np.zeros(n + 1, np.int64)  # the group that has used a clique, or 0
    penalties = np.zeros(n + 1, np.int64)  # 2 for a clique that the current chain cannot use

    def build_cliques(depth: int, clique_limit: int) -> int:
        """Build greedy cliques; list the vertices beyond `clique_limit` cliques, and return their count."""
        for w in range(word_count):
            remaining[w] = candidates[depth, w]
        clique_count = uncovered_count = first_word = 0
        while first_word < word_count:
            if remaining[first_word] == 0:
                first_word += 1
                continue
            for w in range(word_count):
                free[w] = remaining[w]
            for w in range(word_count):
                word, clique_bits = free[w], 0
                while word:
                    v = 64 * w + find_lowest_bit(word)
                    clique_bits |= word & -word
                    word &= adjacent[v, w]
                    for later_word in range(w + 1, word_count):
                        free[later_word] &= adjacent[v, later_word]
                    if clique_count >= clique_limit:
                        uncovered[uncovered_count] = v
                        uncovered_count += 1
                remaining[w] ^= clique_bits
                cliques[clique_count, w] = clique_bits
            clique_groups[clique_count] = 0
            clique_count += 1
        return uncovered_count

    def propagate_units(v: int, clique_limit: int, group: int) -> int:
        """Assume `v` and propagate forced vertices to an empty clique. Return the chain's length, or 0."""
        for w in range(word_count):
            possible[0, w] = ~adjacent[v, w]
        for c in range(clique_limit):
            penalties[c] = 2 * ((clique_groups[c] != 0) & (clique_groups[c] != group))
        length, has_conflict = 0, False
        while not has_conflict:
            best_key = 2 << 16  # the last clique with the fewest choices; a minimum needs no unpredictable jump
            for c in range(clique_limit):
                choice_count = penalties[c]
                for w in range(word_count):
                    choice_count += count_bits(cliques[c, w] & possible[length, w])
                best_key = min(best_key, choice_count << 16 | (0xFFFF - c))
            if best_key == 2 << 16:
                break
            c, forced = ~best_key & 0xFFFF, v
            for w in range(word_count):
                word = cliques[c, w] & possible[length, w]
                forced = 64 * w + find_lowest_bit(word) if word else forced
            for w in range(word_count):
                possible[length + 1, w] = possible[length, w] & ~adjacent[forced, w]
            chain[length], penalties[c] = c, 2
            length, has_conflict = length + 1, best_key < 1 << 16
        return length if has_conflict else 0

    def trim_chain(length: int) -> None:
        """Remove the chain's links that the final conflict does not depend on."""
        for w in range(word_count):
            free[w] = cliques[chain[length - 1], w]
        for link in range(length - 2, -1, -1):
            needed = 0
            for w in range(word_count):
                needed |= free[w] & possible[link, w] & ~possible[link + 1, w]
            if needed:
                for w in range(word_count):
                    free[w] |= cliques[chain[link], w]
            else:
                chain[link] = -1

    depth, bound = state[0], state[1]
    output_length = 0
    while depth >= 0 and work > 0 and output_length < _BATCH_SIZE:
        if depth > bound:
            bound = depth
            for level in range(depth):
                paths[1, level] = paths[0, level]
        clique_limit = buffer[output_length] = bound - depth
        output_length += 1
        uncovered_count = build_cliques(depth, clique_limit)
        work -= (word_count + 2) * (clique_limit + 2) * (uncovered_count + 4) // 2
        group = branch_count = 0
        for i in range(uncovered_count):
            v = uncovered[i]
            joins_group = group > 0 and (joinable[v >> 6] >> (v & 63)) & 1 == 1
            length = propagate_units(v, clique_limit, group + 1 - joins_group)
            if length == 0 or output_length + length + 4 > len(buffer):
                candidates[depth, v >> 6] ^= 1 << (v & 63)
                open_branches[depth, v >> 6] |= 1 << (v & 63)
                branch_count += 1
                continue
            trim_chain(length)
            group += 1 - joins_group
            for w in range(word_count):
                joinable[w] = adjacent[v, w] & (joinable[w] if joins_group else -1)
            buffer[output_length] = n - v
            output_length += 1
            for link in range(length):
                if chain[link] >= 0:
                    buffer[output_length], clique_groups[chain[link]] = chain[link], group
                    output_length += 1
        if branch_count:
            buffer[output_length] = 0
            output_length += 1

        w = 0
        while depth >= 0 and open_branches[depth, w] == 0:
            w += 1
            if w == word_count:
                depth, w = depth - 1, 0
        if depth >= 0:
            v = paths[0, depth] = 64 * w + find_lowest_bit(open_branches[depth, w])
            buffer[output_length] = n - v
            output_length += 1
            for other in range(word_count):
                candidates[depth + 1, other] = candidates[depth, other] & ~adjacent[v, other]
            open_branches[depth, w] ^= 1 << (v & 63)
            candidates[depth, w] |= 1 << (v & 63)
            depth += 1
    state[0], state[1] = depth, bound
    return output_length, work
