"""Detect a graph file's format from its content, and dispatch to its reader."""

import gzip
import io
import re
import warnings
import zlib
from collections.abc import Callable, Sequence
from xml.etree import ElementTree

import numpy as np

from dgproofs.graphs.formats.dimacs import HEADER, read_binary_dimacs, read_dimacs
from dgproofs.graphs.formats.edge_list import read_edge_list
from dgproofs.graphs.formats.matrices import read_matrix_market
from dgproofs.graphs.formats.metis import read_metis
from dgproofs.graphs.formats.reader_options import ReaderOptions, parse_reader_options
from dgproofs.graphs.graph import Graph, check_graph_size, convert_networkx
from dgproofs.kernel.errors import BadInput

MAX_BYTES = 128 * 2**20

_BINARY = re.compile(rb"[ ]*[0-9]+[ ]*\r?\n(c\b|p )")
_GRAPH6 = re.compile(r"\s*(>>graph6<<|>>sparse6<<|:?[?-~]+[ \t]*(\n\s*:?[?-~]+[ \t]*(\n|$)|\s*$))")


def read_graphs(
    data: bytes, name: str = "", format: str | None = None, read: str | Sequence[str] = ()
) -> tuple[str, list[Graph]]:
    """Return the format and the graphs of the file `name` with content `data`. Only graph6 files hold several.

    `format` and `read` are the values of `--format` and `--read`.
    """
    options = parse_reader_options(read)
    if format is not None and format not in FORMATS:
        raise BadInput(f"format must be one of {', '.join(FORMATS)}, got {format!r:.40}")
    data = _decompress_gzip(data)
    format = format or _detect_format(data, name)
    if format is None:
        return _read_metis_or_edge_list(_decode_text(data), options)
    applicable_flags = {"doubled-count"} if format in ("dimacs", "pace") else set()
    if format not in ("edges", "counted-edges") and (options.columns or options.flags - applicable_flags):
        option = min(options.flags - applicable_flags, default="columns")
        raise BadInput(f"--read {option} does not apply to the format {format}")
    return format, FORMATS[format](data, options)


def _decompress_gzip(data: bytes) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"the gzip data is truncated or damaged: {error}") from None
    if len(data) > MAX_BYTES:
        raise BadInput(f"the file unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
    return data


def _decode_text(data: bytes) -> str:
    if b"\0" in data:
        raise BadInput("this is not UTF-8 text, gzip or binary DIMACS; save the file as UTF-8")
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="backslashreplace").read()


def _detect_format(data: bytes, name: str) -> str | None:
    if _BINARY.match(data):
        return "dimacs-binary"
    text = _decode_text(data)
    prefix = text.lstrip()[:20].lower()
    if prefix.startswith(("<?xml", "<graphml", "<!")):
        return "graphml"
    if prefix.lstrip("%").startswith("matrixmarket"):
        return "mtx"
    if HEADER.search(text):
        return "dimacs"
    if _GRAPH6.match(text):
        return "graph6"
    return "metis" if name.lower().removesuffix(".gz").endswith((".graph", ".metis")) else None


def _read_metis_or_edge_list(text: str, options: ReaderOptions) -> tuple[str, list[Graph]]:
    """Read `text` in whichever of the two formats is valid. If both are, they must give the same graph."""
    if options != ReaderOptions():
        return "edges", [read_edge_list(text, None, options)]
    try:
        metis_graph = read_metis(text)
    except BadInput:
        return "edges", [read_edge_list(text, None, options)]
    try:
        edge_list_graph = read_edge_list(text, None, options)
    except BadInput:
        return "metis", [metis_graph]
    if edge_list_graph.names != metis_graph.names or not np.array_equal(edge_list_graph.edges, metis_graph.edges):
        raise BadInput("the file is valid both as METIS and as an edge list; pass --format metis or --format edges")
    return "metis", [metis_graph]


def _read_graph6(data: bytes) -> list[Graph]:
    import networkx as nx

    graphs = []
    for line_number, line in enumerate(_decode_text(data).split("\n"), 1):
        code = line.strip().removeprefix(">>graph6<<").removeprefix(">>sparse6<<").encode()
        if not code:
            continue
        try:
            if not re.fullmatch(rb":?[?-~]+", code):
                raise BadInput("not graph6 or sparse6")
            vertex_count = nx.readwrite.graph6.data_to_n([c - 63 for c in code.lstrip(b":")[:8]])[0]
            check_graph_size(vertex_count, 0)
            graphs.append(convert_networkx((nx.from_sparse6_bytes if code[:1] == b":" else nx.from_graph6_bytes)(code)))
        except (nx.NetworkXError, BadInput) as error:
            raise BadInput(f"line {line_number}: {error}") from None
        except IndexError:
            raise BadInput(f"line {line_number}: truncated within its number of vertices") from None
    if not graphs:
        raise BadInput("the file holds no graph")
    return graphs


def _read_graphml(data: bytes) -> list[Graph]:
    import networkx as nx

    try:
        _check_graphml_structure(ElementTree.fromstring(data))
        with warnings.catch_warnings(action="ignore"):  # they concern attributes, which are dropped
            graph = nx.read_graphml(io.BytesIO(data))
    except (nx.NetworkXError, SyntaxError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadInput(f"not valid GraphML: {error}") from None
    return [convert_networkx(graph)]


def _check_graphml_structure(root: ElementTree.Element) -> None:
    """Raise BadInput for what networkx would silently merge, add or skip."""
    graphs = root.findall(".//{*}graph")
    if len(graphs) != 1:
        raise BadInput(f"expected one flat graph in the GraphML, got {len(graphs)}")
    nodes, edges = graphs[0].findall("{*}node"), graphs[0].findall("{*}edge")
    node_ids: set[str | None] = set()
    for node in nodes:
        if node.get("id") is None or node.get("id") in node_ids:
            raise BadInput(f"the GraphML node id {node.get('id')!r:.40} is missing or repeated")
        node_ids.add(node.get("id"))
    for edge in edges:
        for key in ("source", "target"):
            if edge.get(key) not in node_ids:
                raise BadInput(f"a GraphML edge has the {key} {edge.get(key)!r:.40}, which is not the id of a node")
    for key, count in (("parse.nodes", len(nodes)), ("parse.edges", len(edges))):
        if int(graphs[0].get(key, count)) != count:
            raise BadInput(f"inconsistent: the GraphML declares {key} = {graphs[0].get(key):.40}, but has {count}")


FORMATS: dict[str, Callable[[bytes, ReaderOptions], list[Graph]]] = {
    "dimacs": lambda data, options: [read_dimacs(_decode_text(data), options)],
    "dimacs-binary": lambda data, _: [read_binary_dimacs(data)],
    "pace": lambda data, options: [read_dimacs(_decode_text(data), options)],
    "edges": lambda data, options: [read_edge_list(_decode_text(data), False, options)],
    "counted-edges": lambda data, options: [read_edge_list(_decode_text(data), True, options)],
    "graph6": lambda data, _: _read_graph6(data),
    "sparse6": lambda data, _: _read_graph6(data),
    "mtx": lambda data, _: [read_matrix_market(_decode_text(data))],
    "metis": lambda data, _: [read_metis(_decode_text(data))],
    "graphml": lambda data, _: _read_graphml(data),
}
