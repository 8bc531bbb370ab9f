import csv
import gzip
import random

import networkx as nx
import pytest

from dgproofs.graphs.formats.detection import read_graphs
from dgproofs.graphs.graph import DroppedCounts
from dgproofs.graphs.input_source import read_input_source
from dgproofs.kernel.errors import BadInput

PAW = {(0, 1), (0, 2), (1, 2), (2, 3)}  # a triangle with a tail
PAW_FILES = {
    "dimacs": b"c a paw\np edge 4 4\ne 1 2\ne 1 3\ne 2 3\ne 3 4\n",
    "dimacs-binary": b"11\np edge 4 4\n\x00\x80\xc0\x20",
    "edges": b"1 2\n1 3\n2 3\n3 4\n",
    "graph6": b">>graph6<<Cx\n",
    "mtx": b"%%MatrixMarket matrix coordinate pattern symmetric\n4 4 4\n2 1\n3 1\n3 2\n4 3\n",
    "metis": b"% a paw\n4 4\n2 3\n1 3\n1 2 4\n3\n",
    "graphml": "\n".join(nx.generate_graphml(nx.Graph(sorted(PAW)))).encode(),
}


def read_single_graph(data, name="", format=None, read=()):
    (graph,) = read_graphs(data, name, format, read)[1]
    return graph


def get_edge_set(graph):
    return set(map(tuple, graph.edges.tolist()))


def test_reader_matches_published_sizes(data_directory):
    with (data_directory / "graphs" / "known.csv").open(encoding="utf-8") as table:
        for known in csv.DictReader(table):
            graph = read_input_source(data_directory / "graphs" / known["file"]).graphs[0]
            assert (graph.size, len(graph.edges)) == (int(known["n"]), int(known["edges"])), known["file"]


@pytest.mark.parametrize("format", PAW_FILES)
def test_reader_detects_format_with_and_without_gzip(format):
    for content in (PAW_FILES[format], gzip.compress(PAW_FILES[format], mtime=0)):
        detected_format, (graph,) = read_graphs(content, "misleading.b")
        assert (detected_format, graph.size, get_edge_set(graph)) == (format, 4, PAW)


@pytest.mark.parametrize("format", sorted(PAW_FILES.keys() - {"dimacs-binary"}))
def test_reader_accepts_bom_and_crlf(format):
    assert get_edge_set(read_single_graph(b"\xef\xbb\xbf" + PAW_FILES[format].rstrip().replace(b"\n", b"\r\n"))) == PAW


@pytest.mark.parametrize(
    "text",
    [
        "p tw 4 4\n1 2\n1 3\n2 3\n3 4",
        "My graph\n\nP EDGE 4 8\nE 1 2\nE 1 3\n\nE 2 3\nE 3 4\n",
        "p col 4 4\ne 0 1\ne 0 2\ne 1 2\ne 2 3\n",
        "p edge 4 4\ne 1 2\ne 2 1\ne 1 3\ne 3 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n",
        "c comment\n10\t20\n10\t30\n% another\n20 30\n30\t400\n",
        "Friends\nSource;Target;Weight\n1;2;0,5\n1;3;1\n;;\n2;3;1\n3;4;2\n",
        'from,to\n"Oslo, NO",New York\n"Oslo, NO",Lima\nNew York,Lima\nLima,Rome\n',
        ",source,target\n0,1,2\n1,1,3\n2,2,3\n3,3,4\n",
        "1.0 2\n1.000e+00 3.0\n2.0 3\n3 4.0\n",
        "a b\na c\nb c\nc d\n",
        "a -- b\na -- c\nb -- c\nc -- d\n",
        "1 -> 2\n1 -> 3\n2 -> 3\n3 -> 4\n",
        '"","from","to"\n"1","a","b"\n"2","a","c"\n"3","b","c"\n"4","c","d"\n',
        "Friends,\n,\ntarget,source\na,b\na,c\nb,c\nc,d\n",
        "sep=,\nsource,target\na,b\na,c\nb,c\nc,d\n",
        "0 1 {'weight': 1, 'x': 2}\n0 2 {}\n1 2 {}\n2 3 {}\n",
        "4 4\n1 2 1\n1 3 1\n2 3 1\n3 4 1\n",
        "4 4 11\n7 2 1 3 1\n7 1 1 3 1\n7 1 1 2 1 4 1\n7 3 1\n",
        "%MatrixMarket matrix coordinate real general\n4 4 5\n1 2 .5\n1 3 1\n2 3 1\n3 4 1\n1 4 0\n",
        "%%MatrixMarket matrix array integer symmetric\n4 4\n0\n1\n1\n0\n0\n1\n0\n0\n1\n0\n",
        nx.to_sparse6_bytes(nx.Graph(sorted(PAW))).decode(),
    ],
)
def test_reader_returns_same_graph_for_each_dialect(text):
    graph = read_single_graph(text.encode())
    assert (graph.size, get_edge_set(graph)) == (4, PAW)


def test_reader_counts_dropped_items_and_keeps_isolated_vertices():
    graph = read_single_graph(b"p band 5 4\nn 1 7\ne 1 1 3\ne 1 2 3\ne 2 1 3\ne 2 3 3\n")
    assert (graph.names, get_edge_set(graph)) == ((1, 2, 3, 4, 5), {(0, 1), (1, 2)})
    assert graph.dropped == DroppedCounts(self_loops=1, repeats=1, weights=5)
    assert read_single_graph(b"4 1\n\n3\n2\n\n", "isolated.graph").size == 4


def test_reader_preserves_vertex_names():
    assert read_single_graph(b"30 4\n4 100\n").names == (4, 30, 100)
    assert read_single_graph(b"01 1\n1 001\n", read="exact-names").names == ("01", "1", "001")


def test_format_option_resolves_ambiguous_file():
    text = b"4 2\n1 2\n2 3\n"
    assert get_edge_set(read_single_graph(text, format="edges")) == {(0, 1), (1, 2), (1, 3)}
    assert get_edge_set(read_single_graph(text, format="counted-edges")) == {(0, 1), (1, 2)}
    assert read_single_graph(b"source,target\n1,2\n", format="edges").size == 2
    assert read_single_graph(b"x y\n1 2\n", format="edges").size == 4
    assert read_single_graph(b"1 2 4\n2 1 3\n3 2 4\n4 1 3\n", format="edges").dropped.weights == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no edge"),
        (b"p edge 0 0\n", "no vertex"),
        (b"p edge 4 3\ne 1 2\ne 1 3\n", "truncated: line 1 declares 3 edges, but the file ends at line 3"),
        (b"p edge 4 1\ne 1 2\ne 1 3\n", "inconsistent: line 1"),
        (b"p edge 4 2\ne 1 2\ne 1", "line 3: expected an edge"),
        (b"p edge 4 2\ne 1 2\ne 1 5\n", "line 3: edge 1 5 is outside"),
        (b"p edge 4 2\ne 0 2\ne 1 4\n", "line 2 has vertex 0 and line 3 vertex 4"),
        (b"p edge 4 1\ne 1 2\np edge 4 1\n", "line 3"),
        (b"e 1 2\np edge 4 1\n", "line 1: an edge comes before"),
        (b"e 1 2\ne 2 3\n", "need a line `p edge"),
        (b"p cnf 2 1\n1 2 0\n", "formula"),
        (b"p edge 999999999 0\n", "the limit is"),
        (PAW_FILES["dimacs-binary"][:-1], "truncated: the 4 rows of line 2"),
        (b"11\np edge 4 4\n\x01\x80\xc0\x20", "row 1 has a bit past"),
        (b"1 2\n1 3\n2", "line 3: expected two vertices"),
        (b"4 6\n1 2\n1 3\n2 3\n3 4\n", "truncated: line 1 .* --format edges"),
        (b"# Nodes: 3 Edges: 3\n1 2\n2 3\n", "truncated: the comment on line 1"),
        (b"4 2\n1 2\n2 3\n", "line 1: `4 2` may be an edge"),
        (b"person,friend\nann,bob\n", "line 1: 'person friend' may be a header"),
        (b"6 5\n1 2\n2 3\n", "line 1: `6 5` may be an edge"),
        (b"x y\n1 2\n", "line 1: 'x y' may be a header"),
        (b"id,source,target\n", "no edge"),
        (b"\t2\n2\t3\n", "line 1"),
        (b"1,2\n#REF!,3\n", "line 2: #REF! is a spreadsheet's error"),
        (b"0 1 1\n1 0 1\n1 1 0\n", "adjacency matrix"),
        (b"0 2 5\n2 0 3\n5 3 0\n", "adjacency matrix"),
        (b"1: 2 3\n2: 1 3\n3: 1 2\n", "adjacency list"),
        (b"1 2 4\n2 1 3\n3 2 4\n4 1 3\n", "adjacency list"),
        (b"(0, 1)\n(0, 2)\n", "line 1: the edges are in brackets"),
        (b"[(0, 1), (1, 2)]", "line 1: the edges are in brackets"),
        (b"a binds b\nb binds c\n", "which two of the 3 columns"),
        (b"p edge 4 6\ne 1 2\ne 1 3\ne 1 4\n", "truncated: line 1 declares 6 edges, but the file ends at line 4"),
        (b"p edge 4 6\ne 2 1\ne 3 1\ne 3 2\n", "truncated: line 1 declares 6"),
        (b"Cx\nC\n", "line 2"),
        (b":~~~~~~~~\n", "line 1: .*the limit is"),
        (PAW_FILES["mtx"][:-4], "line 5: Truncated"),
        (b"%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 3\n", "Line 3"),
        (b"%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "square"),
        (PAW_FILES["graphml"][:-9], "line 12"),
        (gzip.compress(PAW_FILES["dimacs"], mtime=0)[:-9], "gzip"),
        ("1 2\n".encode("utf-16"), "save the file as UTF-8"),
    ],
)
def test_reader_rejects_invalid_file_with_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        read_graphs(content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4 4\n2 3\n1 3\n", "truncated: line 1 declares 4 vertices, but the file ends at line 3"),
        ("3 2\n2\n1 3\n1\n", "line 3: vertex 2 lists 3"),
        ("2 1\n2\n1\n1\n", "line 4: more rows"),
        ("2 1\n3\n1\n", "line 2: a neighbour is outside"),
        ("2 1 1\n2\n1 5\n", "line 2: a weight is missing"),
        ("2 3\n2\n1\n", "inconsistent: line 1"),
    ],
)
def test_metis_reader_rejects_invalid_file_with_line_number(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_graphs(text.encode(), "g.graph")


@pytest.mark.parametrize("format", PAW_FILES)
def test_reader_raises_only_bad_input_on_corrupted_file(format):
    rng, rejection_count = random.Random(0), 0
    for _ in range(300):
        content = bytearray(PAW_FILES[format])
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(content) + 1)
            content[index : index + rng.randint(0, 2)] = rng.choices(b'0139 \n,-"ep%\xff', k=rng.randint(0, 2))
        try:
            assert all(graph.size > 0 for graph in read_graphs(bytes(content))[1])
        except BadInput:
            rejection_count += 1
    assert rejection_count > 0
