"""Read DIMACS graphs, as text or binary, and the PACE variant with untagged edge lines."""

import re

import numpy as np

from dgproofs.graphs.formats.edge_counts import check_edge_count, is_doubled_count
from dgproofs.graphs.formats.reader_options import ReaderOptions
from dgproofs.graphs.graph import Graph, IntArray, build_simple_graph, check_graph_size
from dgproofs.kernel.errors import BadInput

HEADER = re.compile(r"^[ \t]*p[ \t]+([a-z]+)[ \t]+([0-9]{1,18})[ \t]+([0-9]{1,18})\b", re.I | re.M)
_EDGE = re.compile(r"^[ \t]*e[ \t]+[0-9]", re.I | re.M)
_DESCRIPTORS = ("d", "v", "x")  # the geometry and the generator's parameters, which do not define edges
_OTHER_PROBLEMS = {
    "cnf": "a formula",
    "wcnf": "a formula",
    "sat": "a formula",
    "hs": "a hypergraph",
    "htd": "a hypergraph",
}


def read_dimacs(text: str, options: ReaderOptions) -> Graph:
    """Read a DIMACS or PACE graph from `text`."""
    header, vertex_count, declared_count = _parse_header(text)
    if early_edge := _EDGE.search(text, 0, header.start()):
        raise BadInput(f"line {get_line_number(early_edge)}: an edge comes before the `p` line")
    header_line = last_line = get_line_number(header)
    endpoints: list[int] = []
    weight_count = 0
    zero_line = maximum_line = 0  # the lines that show whether vertices count from 0 or from 1
    for line_number, line in enumerate(text[header.start() :].split("\n")[1:], header_line + 1):
        fields = line.split()
        if not fields or fields[0][0] in "cC%#":
            continue
        last_line, tag = line_number, fields[0].lower()
        if tag == "n" and len(fields) == 3:
            weight_count += 1
            continue
        if tag in _DESCRIPTORS:
            continue
        start = 1 if tag in ("e", "a", "p") else 0
        try:
            u, v = int(fields[start]), int(fields[start + 1])
            if len(fields) > start + 2 and fields[start + 2][0] not in "cC%#":
                (_,) = map(float, fields[start + 2 :])
                if not start and header[1].lower() not in ("edge", "edges", "col", "band"):
                    raise ValueError  # in PACE's formats a third number is a third vertex
                weight_count += 1
        except (ValueError, IndexError):
            raise BadInput(f"line {line_number}: expected an edge such as `e 1 2`, got {line.strip()!r:.40}") from None
        if not (0 < u < vertex_count and 0 < v < vertex_count):
            zero_line, maximum_line = (
                zero_line or line_number * (0 in (u, v)),
                maximum_line or line_number * (vertex_count in (u, v)),
            )
            if min(u, v) < 0 or max(u, v) > vertex_count:
                raise BadInput(
                    f"line {line_number}: edge {u} {v} is outside the {vertex_count} vertices of line {header_line}"
                )
            if zero_line and maximum_line:
                raise BadInput(
                    f"line {zero_line} has vertex 0 and line {maximum_line} vertex {vertex_count},"
                    f" with only {vertex_count} in all"
                )
        endpoints += u, v
    base = 0 if zero_line else 1
    pairs = np.array(endpoints, dtype=np.int64).reshape(-1, 2) - base
    graph = build_simple_graph(range(base, base + vertex_count), pairs, weight_count)
    check_edge_count(graph, pairs, declared_count, f"line {header_line}", last_line, options)
    return graph


def read_binary_dimacs(data: bytes) -> Graph:
    """Read `data`: the preamble's length, the preamble, then the rows of the lower triangle, high bit first."""
    length_line, _, rest = data.partition(b"\n")
    if not re.fullmatch(rb"\s*[0-9]{1,9}\s*", length_line):
        raise BadInput("line 1: binary DIMACS starts with the length of its preamble")
    header, vertex_count, declared_count = _parse_header("\n" + rest[: int(length_line)].decode("latin-1"))
    body = np.frombuffer(rest[int(length_line) :], np.uint8)
    row_offsets: IntArray = np.concatenate([[0], np.cumsum(np.arange(vertex_count) // 8 + 1)])
    location = f"line {get_line_number(header)}"
    if len(body) != row_offsets[-1]:
        fault = "truncated" if len(body) < row_offsets[-1] else "inconsistent"
        raise BadInput(
            f"{fault}: the {vertex_count} rows of {location} take {row_offsets[-1]} bytes, and {len(body)} follow"
        )
    check_graph_size(vertex_count, int(np.bitwise_count(body).sum()) - vertex_count)
    nonzero_bytes = np.flatnonzero(body)
    entry, bit = np.nonzero(np.unpackbits(body[nonzero_bytes]).reshape(-1, 8))
    rows = np.searchsorted(row_offsets, nonzero_bytes[entry], side="right") - 1
    columns = 8 * (nonzero_bytes[entry] - row_offsets[rows]) + bit
    if (columns > rows).any():
        raise BadInput(f"row {rows[columns > rows][0] + 1} has a bit past the diagonal")
    graph = build_simple_graph(range(1, vertex_count + 1), np.column_stack([rows, columns]))
    edge_count = len(graph.edges)  # the length of the body shows that it is complete, so a count may be doubled
    if declared_count not in (edge_count, edge_count + graph.dropped.self_loops) and not is_doubled_count(
        graph, declared_count
    ):
        raise BadInput(f"inconsistent: {location} declares {declared_count} edges, but the rows hold {edge_count}")
    return graph


def _parse_header(text: str) -> tuple[re.Match[str], int, int]:
    header = HEADER.search(text)
    if header is None:
        raise BadInput("there is no line `p edge VERTICES EDGES`")
    if problem := _OTHER_PROBLEMS.get(header[1].lower()):
        raise BadInput(f"line {get_line_number(header)}: `p {header[1]}` is {problem}, not a graph")
    if extra_field := re.compile(r"[ \t]*([^\sc%#]\S*)").match(text, header.end()):
        raise BadInput(
            f"line {get_line_number(header)}: expected `p edge VERTICES EDGES`, and {extra_field[1]!r:.40} follows"
        )
    check_graph_size(int(header[2]), 0)
    return header, int(header[2]), int(header[3])


def get_line_number(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1
