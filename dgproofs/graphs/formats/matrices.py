"""Read adjacency matrices: NumPy arrays, SciPy sparse matrices and Matrix Market files."""

import io
import re
from typing import Any

import numpy as np

from dgproofs.graphs.graph import Graph, build_simple_graph, check_graph_size
from dgproofs.kernel.errors import BadInput

_INDEX = r"[0-9]+"
_VALUE = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?(?:0?[0-9]{1,2}|[12][0-9]{2}))?"  # no underflow to 0


def is_matrix(source: object) -> bool:
    """Return whether `source` is a NumPy array or a SciPy sparse matrix, without importing SciPy."""
    return isinstance(source, np.ndarray) or hasattr(source, "tocoo")


def convert_matrix(matrix: Any) -> Graph:
    """Return the graph whose edges are the non-zero entries of `matrix`, with vertices counted from 0."""
    from scipy.sparse import coo_array

    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise BadInput(f"an adjacency matrix must be square, got shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf" or np.ma.is_masked(matrix):
        raise BadInput(f"an adjacency matrix must hold unmasked real numbers or booleans, got dtype {matrix.dtype}")
    size = matrix.shape[0]
    check_graph_size(size, 0)
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix)
        values = np.asarray(matrix)[rows, columns]
    else:
        entries = coo_array(matrix, copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        rows, columns, values = entries.row.astype(np.int64), entries.col.astype(np.int64), entries.data
    if len(invalid := np.flatnonzero(~np.isfinite(values))):
        i = invalid[0]
        raise BadInput(f"entry ({rows[i]}, {columns[i]}) of the adjacency matrix is {values[i]}; use 0 for no edge")
    # The two entries of a symmetric pair are one edge, not a repeat.
    is_listed = (rows <= columns) | ~np.isin(rows * size + columns, columns * size + rows)
    weight_count = int(is_listed.sum()) if (values != 1).any() else 0
    return build_simple_graph(range(size), np.column_stack([rows, columns])[is_listed], weight_count)


def read_matrix_market(text: str) -> Graph:
    """Return the graph whose edges are the non-zero entries of the matrix in `text`, with vertices counted from 1."""
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    # SciPy needs the standard spelling of the banner and a final newline, and truncates the values of `integer`.
    banner, _, body = text.strip().partition("\n")
    banner = re.sub(r"\A%*matrixmarket", "%%MatrixMarket", banner, flags=re.I)
    data = (re.sub(r"\b(unsigned-)?integer\b", "real", banner, flags=re.I) + f"\n{body}\n").encode()
    try:
        size, column_count, entry_count, layout, field, symmetry = mminfo(io.BytesIO(data))
        if size != column_count:
            raise BadInput(f"an adjacency matrix must be square, got {size} by {column_count}")
        check_graph_size(size, 0)
        if entry_count > len(data):
            raise BadInput(f"truncated: the header declares {entry_count} entries")
        line_count = _check_entries(body, layout, field)
        triangle_count = size * (size - 1) // 2 + (0 if symmetry == "skew-symmetric" else size)
        if layout == "array" and symmetry != "general" and line_count != triangle_count:
            raise BadInput(f"a {symmetry} array of size {size} has {triangle_count} entries, got {line_count}")
        matrix = coo_array(mmread(io.BytesIO(data)))
    except (ValueError, OverflowError) as error:
        location = f"line {body.count(chr(10)) + 2}: " if str(error).lower().startswith("truncated") else ""
        raise BadInput(f"{location}{error!s:.200}") from None
    is_listed = (matrix.data != 0) & ((matrix.row >= matrix.col) | (symmetry == "general"))
    pairs = np.column_stack([matrix.row, matrix.col])[is_listed]
    return build_simple_graph(range(1, size + 1), pairs, 0 if field == "pattern" else len(pairs))


def _check_entries(body: str, layout: str, field: str) -> int:
    """Return the number of entries in `body`, after checking their syntax: SciPy ignores the rest of a line."""
    index_count, value_count = 2 * (layout == "coordinate"), {"pattern": 0, "complex": 2}.get(field, 1)
    entry = re.compile(r"\s*" + r"\s+".join([_INDEX] * index_count + [_VALUE] * value_count) + r"\s*")
    lines = [(number, line) for number, line in enumerate(body.split("\n"), 2) if line.strip()[:1] not in ("", "%")]
    for number, line in lines[1:]:
        if not entry.fullmatch(line):
            raise BadInput(
                f"line {number}: the banner says {layout} {field}, so expected {index_count} indices and "
                f"{value_count} values such as 0.5, got {line.strip()!r:.40}"
            )
    return len(lines) - 1
