"""Read METIS graphs: a line `n m [fmt [ncon]]`, then one line of neighbours for each vertex."""

import numpy as np

from dgproofs.graphs.graph import Graph, build_simple_graph, check_graph_size
from dgproofs.kernel.errors import BadInput


def read_metis(text: str) -> Graph:
    lines = (
        (line_number, line)
        for line_number, line in enumerate(text.removesuffix("\n").split("\n"), 1)
        if not line.lstrip().startswith(("%", "#"))
    )
    header_line, line = next(((line_number, line) for line_number, line in lines if line.strip()), (1, ""))
    header = _parse_integers(header_line, line)
    if not 2 <= len(header) <= 4 or header[2:3] not in ([], [0], [1], [10], [11], [100], [101], [110], [111]):
        raise BadInput(f"line {header_line}: a METIS file starts with `n m [fmt [ncon]]`, got {line.strip()!r:.40}")
    vertex_count, declared_count, flags, constraint_count = (*header, 0, 0)[:4]
    check_graph_size(vertex_count, 0)
    prefix_length, stride = flags // 100 + flags // 10 % 10 * max(constraint_count, 1), 1 + flags % 10

    line_numbers: list[int] = []
    degrees, heads = [], []
    for line_number, line in lines:
        row = _parse_integers(line_number, line)
        if len(line_numbers) == vertex_count:
            if row:
                raise BadInput(f"line {line_number}: more rows than the {vertex_count} vertices of line {header_line}")
            continue
        if len(row) < prefix_length or (len(row) - prefix_length) % stride:
            raise BadInput(f"line {line_number}: a weight is missing")
        neighbours = row[prefix_length::stride]
        if neighbours and not 1 <= min(neighbours) <= max(neighbours) <= vertex_count:
            raise BadInput(f"line {line_number}: a neighbour is outside the vertices 1 to {vertex_count}")
        line_numbers.append(line_number)
        degrees.append(len(neighbours))
        heads += neighbours
    if len(line_numbers) < vertex_count and (
        len(heads) != 2 * declared_count or prefix_length
    ):  # editors trim final empty rows
        last_line = line_numbers[-1] if line_numbers else header_line
        raise BadInput(
            f"truncated: line {header_line} declares {vertex_count} vertices, but the file ends at line {last_line}"
        )

    u, v = np.repeat(np.arange(len(degrees)), degrees), np.array(heads, dtype=np.int64) - 1
    if len(asymmetric_arcs := np.flatnonzero(~np.isin(u * vertex_count + v, v * vertex_count + u))):
        a, b = u[asymmetric_arcs[0]], v[asymmetric_arcs[0]]
        raise BadInput(f"line {line_numbers[a]}: vertex {a + 1} lists {b + 1}, which does not list it")
    pairs = np.column_stack([u, v])[u <= v]
    graph = build_simple_graph(
        range(1, vertex_count + 1), pairs, vertex_count * prefix_length + len(pairs) * (stride - 1)
    )
    if declared_count not in (len(graph.edges), len(pairs), len(heads)):
        raise BadInput(f"inconsistent: line {header_line} declares {declared_count} edges, but there are {len(pairs)}")
    return graph


def _parse_integers(line_number: int, line: str) -> list[int]:
    try:
        return list(map(int, line.split()))
    except ValueError:
        raise BadInput(f"line {line_number}: expected integers, got {line.strip()!r:.40}") from None
