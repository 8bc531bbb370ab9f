"""Write a graph in the formats of other solvers. Vertex i of the graph is number i + 1 in text formats."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from dgproofs.graphs.graph import Graph
from dgproofs.io.output import OutputKind, open_output, write_output
from dgproofs.kernel.errors import BadInput

_DIMACS_OUTPUT = OutputKind("a DIMACS export", rb"c Find a largest (stable set|clique)\.\r?\np edge ")
_NPZ_OUTPUT = OutputKind("a matrix export", rb"PK\x03\x04.{26}format\.npy(?=.*edges\.npy)(?=.*names\.npy)")
_LP_OUTPUT = OutputKind("an LP export", rb"\\ The minimum is the reciprocal of the graph's stable-set number\.")


def get_export_kind(path: Path) -> OutputKind:
    """Return the kind of file that the suffix of `path` selects."""
    if path.suffix.lower() not in WRITERS:
        raise BadInput(f"{path}: an export's name ends in one of {', '.join(WRITERS)}")
    return WRITERS[path.suffix.lower()][1]


def export_graph(path: Path, graph: Graph) -> None:
    """Write `graph` to `path` in the format of its suffix, which must be a key of `WRITERS`."""
    WRITERS[path.suffix.lower()][0](path, graph)


def _write_dimacs(path: Path, graph: Graph, task: str = "stable set") -> None:
    edges = "".join(f"e {u} {v}\n" for u, v in zip(*(graph.edges.T + 1).tolist(), strict=True))
    write_output(path, f"c Find a largest {task}.\np edge {graph.size} {len(graph.edges)}\n{edges}", _DIMACS_OUTPUT)


def _write_complement_dimacs(path: Path, graph: Graph) -> None:
    _write_dimacs(path, graph.build_complement(), "clique")


def _write_npz(path: Path, graph: Graph) -> None:
    """Write I + A for `scipy.sparse.load_npz`, with the arrays `edges` and `names` for `numpy.load`."""
    rows, columns = np.concatenate([graph.edges, graph.edges[:, ::-1], np.c_[: graph.size, : graph.size]]).T
    with open_output(path, _NPZ_OUTPUT) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(
            file,
            format=b"coo",
            shape=(graph.size, graph.size),
            data=np.ones(len(rows)),
            row=rows,
            col=columns,
            _is_array=True,
            edges=graph.edges,
            names=np.array(graph.labels, dtype=str),
        )


def _write_lp(path: Path, graph: Graph) -> None:
    """Write the Motzkin–Straus program in CPLEX's LP format, whose quadratic coefficients are doubled."""
    vertex_numbers = range(1, graph.size + 1)
    squares = "\n + ".join(f"2 x{v}^2" for v in vertex_numbers)
    products = "".join(f"\n + 4 x{u} * x{v}" for u, v in zip(*(graph.edges.T + 1).tolist(), strict=True))
    variable_sum = "\n + ".join(f"x{v}" for v in vertex_numbers)
    bounds = "".join(f" 0 <= x{v} <= 1\n" for v in vertex_numbers)
    write_output(
        path,
        "\\ The minimum is the reciprocal of the graph's stable-set number.\n"
        f"Minimize\n loss: [ {squares}{products} ] / 2\n"
        f"Subject To\n simplex: {variable_sum} = 1\nBounds\n{bounds}End\n",
        _LP_OUTPUT,
    )


WRITERS: dict[str, tuple[Callable[[Path, Graph], None], OutputKind]] = {
    ".dimacs": (_write_dimacs, _DIMACS_OUTPUT),
    ".col": (_write_dimacs, _DIMACS_OUTPUT),
    ".mis": (_write_dimacs, _DIMACS_OUTPUT),
    ".clq": (_write_complement_dimacs, _DIMACS_OUTPUT),
    ".npz": (_write_npz, _NPZ_OUTPUT),
    ".lp": (_write_lp, _LP_OUTPUT),
}
