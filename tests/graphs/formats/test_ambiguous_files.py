"""A file gives the right graph, or is rejected with an option that gives the right graph."""

import re

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import dgproofs
from dgproofs.graphs.formats.detection import read_graphs
from dgproofs.kernel.errors import BadInput

MATRIX_BANNER = "%%MatrixMarket matrix coordinate"


def measure_graph(text, **options):
    """Return the vertex count, the edge count and the stable-set number of the file `text`."""
    (graph,) = read_graphs(text.encode(), **options)[1]
    complement = nx.complement(nx.from_numpy_array(graph.build_adjacency_matrix()))
    return graph.size, len(graph.edges), max(map(len, nx.find_cliques(complement)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("% bip unweighted\n% 4 3 3\n1 2\n2 3\n3 1\n1 3\n", (6, 4, 3)),
        ("% bip positive\n% 2 3 4\n1 1 5 900\n2 1 1 901\n", (7, 2, 6)),
        ("% bip unweighted\n1\t1\n2\t2\n", (4, 2, 2)),
        ("% sym unweighted\n% 2 5 5\n1 2\n2 3\n", (5, 2, 4)),
        (",u,v\n0,11,12\n1,12,13\n2,13,11\n3,13,14\n", (4, 4, 2)),
        (",0,1\n0,11,12\n1,12,13\n2,13,11\n", (3, 3, 1)),
        ("\tgene\tpartner\tscore\n0\ta\tb\t0.5\n1\tb\tc\t2\n", (3, 2, 2)),
        ("edge,node1,node2\n1,7,8\n2,8,9\n", (3, 2, 2)),
        ("Id,Source,Target,Weight\n0,a,b,1\n1,b,c,1\n", (3, 2, 2)),
        ("# Nodes: 5 Edges: 2\n0\t1\n1\t2\n", (5, 2, 4)),
        ("# nodes: 4, edges: 2\n10 20\n20 30\n", (4, 2, 3)),
        ("% Vertices = 4\na b\nb c\n", (4, 2, 3)),
        ("#FromNodeId ToNodeId\n1 2\n#2 3\n2 4\n", (3, 2, 2)),
        (f"{MATRIX_BANNER} integer symmetric\n5 5 5\n2 1 0.5\n3 2 0.5\n4 3 0.5\n5 4 0.5\n5 1 0.5\n", (5, 5, 2)),
        ("p edge 5 5\nx MINLENGTH 0\nd 2 L2\nv 0.5 1\ne 1 2\ne 2 3\ne 3 4\ne 4 5\ne 5 1\n", (5, 5, 2)),
        ("p edge 5 10\ne 2 1\ne 3 2\ne 4 3\ne 5 1\ne 5 4\n", (5, 5, 2)),
        ("1,2,\n2,3,\n3,1\n", (3, 3, 1)),
        ("\tu\tv\n0\t11\t12\n1\t12\t13\n", (3, 2, 2)),
        ("a b 0,5\nb c 1,5\n", (3, 2, 2)),
        ("0,1\n0,2\n1,2\n", (3, 3, 1)),
    ],
)
def test_reader_accounts_for_declarations_and_columns(text, expected):
    assert measure_graph(text) == expected


@pytest.mark.parametrize(
    ("text", "expected_by_option"),
    [
        (
            "source,target\n#ai,#ml\n#ml,python\npython,rust\nrust,go\n#go,go\n",
            {"--read hash-is-name": (6, 5, 3), "--read hash-is-comment": (3, 2, 2)},
        ),
        ("a b\n%x a\n", {"--read hash-is-name": (3, 2, 2), "--read hash-is-comment": (2, 1, 1)}),
        ("#a #b\n#b #c\n", {"--read hash-is-name": (3, 2, 2)}),
        ("a,b # first\nb,a\n", {"--read hash-is-comment": (2, 1, 1), "--read hash-is-name": (3, 2, 2)}),
        ("gene partner score\nTP53 MDM2 0.9\nMDM2 ATM 0.8\nATM TP53 0.7\n", {"--read header": (3, 3, 1)}),
        ("gene partner\nTP53 MDM2\nMDM2 ATM\n", {"--read header": (3, 2, 2), "--format edges": (5, 3, 3)}),
        ("0,1\n5,6\n6,7\n7,5\n", {"--read header": (3, 3, 1), "--format edges": (5, 4, 2)}),
        ("0,1\n1,2\n2,3\n3,1\n", {"--read header": (3, 3, 1), "--format edges": (4, 4, 2)}),
        ("0,1\na,b\nb,c\n", {"--read header": (3, 2, 2)}),
        ("0 1 2\n0 5 0.5\n5 1 0.5\n", {"--read header": (3, 2, 2)}),
        ("source,target\nsource,a\na,target\n", {"--read header": (3, 2, 2), "--format edges": (3, 3, 1)}),
        ("user,item\n1,1\n1,2\n2,1\n", {"--read header --read bipartite": (4, 3, 2)}),
        ("# bipartite\n1 1\n1 2\n2 1\n", {"--read bipartite": (4, 3, 2), "--read ignore-comments": (2, 1, 1)}),
        ("0,11,12\n1,12,13\n2,13,11\n3,13,14\n", {"--read columns=2,3": (4, 4, 2), "--read columns=1,2": (7, 4, 4)}),
        ("Friend list\nsource target\na b\n", {"--read header": (2, 1, 1)}),
        ('"from" "to"\n"1" 7 8\n"2" 8 9\n', {"--read columns=2,3": (3, 2, 2)}),
        ("0.5 1 2\n0.7 2 3\n", {"--read columns=2,3": (3, 2, 2)}),
        (
            "source,target,weight\na,b,1\na,c,0\nb,c,0\n",
            {"--read zero-is-edge": (3, 3, 1), "--read zero-is-no-edge": (3, 1, 2)},
        ),
        ("from,to,linked\na,b,True\na,c,False\n", {"--read zero-is-no-edge": (3, 1, 2)}),
        ("7 8 1\n8 9 0.0\n", {"--read zero-is-no-edge": (3, 1, 2)}),
        (
            "source,target\nAnn,Bob\nBob,Cy\nCy,ann\n",
            {"--read merge-names": (3, 3, 1), "--read exact-names": (4, 3, 2)},
        ),
        ("01 2\n2 3\n3 1\n", {"--read merge-names": (3, 3, 1), "--read exact-names": (4, 3, 2)}),
        ("a,b\nb,NA\n", {"--read exact-names": (3, 2, 2)}),
        ("1,2\n2,3\nTotal,2\n", {"--read exact-names": (4, 3, 3)}),
        ("6 8\n1 2\n1 3\n1 4\n2 3\n", {"--read doubled-count": (6, 4, 4), "--format edges": (6, 5, 3)}),
        ("p edge 6 6\ne 3 4\ne 1 2\ne 2 3\n", {"--read doubled-count": (6, 3, 4)}),
        ("p edge 6 6\ne 1 2\ne 3 4\ne 5 6\n", {"--read doubled-count": (6, 3, 3)}),
        ("# Nodes: 9 Edges: 4\n3 4\n1 2\n", {"--read doubled-count": (9, 2, 7)}),
        ("# Nodes: 2\n1 2\n2 3\n", {"--read ignore-comments": (3, 2, 2)}),
        ("# a graph with 5 vertices\n1 2\n2 3\n", {"--read ignore-comments": (3, 2, 2)}),
        ("3 3\n10 20\n20 30\n30 10\n", {"--format counted-edges": (3, 3, 1)}),
        ("4 2\na b\nb c\n", {"--format counted-edges": (4, 2, 3)}),
    ],
)
def test_ambiguous_file_is_rejected_with_option_that_reads_it(text, expected_by_option):
    with pytest.raises(BadInput) as error:
        measure_graph(text)
    for arguments, expected in expected_by_option.items():
        assert all(option in str(error.value) for option in re.findall(r"--\w+ \S+", arguments))
        format = next(iter(re.findall(r"--format (\S+)", arguments)), None)
        assert measure_graph(text, format=format, read=re.findall(r"--read (\S+)", arguments)) == expected


def test_columns_option_accepts_titles_and_numbers():
    assert measure_graph("a binds b\nb binds c\nc binds a\n", read="columns=1,3") == (3, 3, 1)
    assert measure_graph("year,buyer,seller\n2001,a,b\n2002,b,c\n", read="columns=Buyer,seller") == (3, 2, 2)


@pytest.mark.parametrize(
    ("text", "read", "cause"),
    [
        (f"{MATRIX_BANNER} real symmetric\n2 2 1\n2 1 0,5\n", (), "line 3: the banner says coordinate real"),
        (f"{MATRIX_BANNER} real symmetric\n2 2 1\n2 1 1e-400\n", (), "line 3"),
        (f"{MATRIX_BANNER} pattern symmetric\n2 2 1\n2 1 0\n", (), "line 3"),
        (f"{MATRIX_BANNER} pattern symmetric\n3 3 1\n2 1\n3 1\n", (), "(?i)too many"),
        ("%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n", (), "has 3 entries, got 2"),
        ("3 3 2\n2 1 0.5\n3 1 0.5\n", (), "size line"),
        (",a,b\na,0,1\nb,1,0\n", (), "adjacency matrix"),
        (",2,5\n1,3,5\n4,3,6\n", (), "line 1"),
        ("*Vertices 3\n1 2\n", (), "Pajek"),
        ("5\n1 2\n2 3\n", (), "line 1"),
        ("p hs 3 1\n1 2 3\n", (), "hypergraph"),
        ("p tw 3 1\n1 2 3\n", (), "line 2"),
        ("p ocr 2 2 2\n1 3\n2 4\n", (), "'2' follows"),
        ("% sym dynamic\n1 2 1 5\n1 2 -1 6\n", (), "dynamic"),
        ("% bip unweighted\n% 3 2 2\n1 1\n2 2\n", (), "truncated"),
        ("source,target\na,b\nsource,target\nb,c\n", "header", "line 3 repeats the header"),
        ('<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>', (), "target 'b'"),
        ('<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', (), "repeated"),
        ('<graphml><graph parse.nodes="2"><node id="a"/></graph></graphml>', (), "parse.nodes"),
        ("1 2\n", "headers", "--read must be"),
        ("1 2\n", ("exact-names", "merge-names"), "only one"),
        ("1 2\n", "columns=1,3", "from 1 to 2"),
        ("p edge 2 1\ne 1 2\n", "header", "does not apply"),
    ],
)
def test_reader_rejects_unaccounted_content(text, read, cause):
    with pytest.raises(BadInput, match=cause):
        measure_graph(text, read=read)


@pytest.mark.parametrize(
    "convert", [np.asarray, np.triu, np.bool_, np.float16, scipy.sparse.csr_array, scipy.sparse.lil_matrix]
)
def test_reduce_accepts_adjacency_matrices(convert):
    (entry,) = dgproofs.reduce(convert(nx.to_numpy_array(nx.path_graph(5)) / 2)).instances
    assert (entry.stable_set, entry.upper, entry.graph.dropped.repeats) == ((0, 2, 4), 3, 0)


def test_reduce_ignores_stored_zeros_of_sparse_matrix():
    matrix = scipy.sparse.coo_array(([0, 1, -1], ([0, 1, 1], [1, 2, 2])), shape=(3, 3))
    assert dgproofs.reduce(matrix).instances[0].upper == 3
    assert matrix.nnz == 3


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.ones((3, 2)), "square"),
        (np.ones(4), "square"),
        (np.full((2, 2), np.nan), "nan"),
        (np.array([["a"]]), "real"),
    ],
)
def test_reduce_rejects_invalid_matrix(matrix, cause):
    with pytest.raises(BadInput, match=cause):
        dgproofs.reduce(matrix)
