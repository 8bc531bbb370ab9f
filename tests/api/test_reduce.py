import json
from fractions import Fraction

import networkx as nx
import pytest

import dgproofs
from dgproofs import BadInput
from dgproofs.games.instance_files import read_instance


def test_reduce_returns_vertex_names_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = dgproofs.reduce(nx.grid_2d_graph(3, 3))
    assert set(result.instances[0].stable_set) == {(0, 0), (0, 2), (1, 1), (2, 0), (2, 2)}
    assert "(1, 1)" in json.loads(json.dumps(result.to_json()))["instances"][0]["stable_set"]
    assert not list(tmp_path.iterdir())


def test_reduce_converts_multigraph_to_simple_graph():
    peer = nx.MultiDiGraph([(1, "1"), ("1", 1), (1, 1), ((1,), "(1,)", {"weight": 2})])
    (entry,) = dgproofs.reduce(peer).to_json()["instances"]
    assert (entry["vertices"], entry["edges"], entry["upper"]) == (4, 2, 2)
    assert entry["dropped"] == {"self_loops": 1, "repeats": 1, "weights": 1}


def test_reduce_omits_game_for_single_vertex(tmp_path):
    (entry,) = dgproofs.reduce(nx.empty_graph(1), output=tmp_path / "i.json").instances
    assert (entry.lower, entry.upper, entry.bounds.game) == (1, 1, None)
    assert [path.name for path in tmp_path.iterdir()] == ["i.certificate.json"]
    with pytest.raises(BadInput, match="two or more"):
        entry.to_cvxpy()


def test_reduce_numbers_outputs_of_file_with_several_graphs(tmp_path):
    (tmp_path / "two.g6").write_text("Cx\nC?\n")
    result = dgproofs.reduce(tmp_path / "two.g6", alpha="0.1", output=tmp_path / "i.json")
    instances = [read_instance(tmp_path / f"i-{number}.json") for number in (1, 2)]
    assert instances == [entry.instance for entry in result.instances]
    assert [(i.upper, i.alpha) for i in instances] == [(2, Fraction(1, 10)), (4, Fraction(1, 10))]
    with pytest.raises(BadInput, match="holds 2"):
        dgproofs.reduce(tmp_path / "two.g6", point=[1, 0, 0, 0])


def test_reduce_reuses_adjacent_certificate_only_if_valid(tmp_path):
    path = tmp_path / "i.json"
    (generated,) = dgproofs.generate("planted", 600, alpha=3, output=path).instances
    (reloaded,) = dgproofs.reduce(path, timeout=0).instances
    assert reloaded.ok
    assert reloaded.instance == generated.instance
    generated.certificate.write_text(json.dumps(generated.document | {"cliques": []}))
    assert not dgproofs.reduce(path, timeout=0).ok
    assert not dgproofs.reduce(generated.instance, timeout=0).ok


def test_reduce_keeps_existing_certificate_in_directory(tmp_path):
    peer = nx.gnp_random_graph(60, 0.3, seed=1)
    runs = [dgproofs.reduce(peer, timeout=timeout, certificates=tmp_path) for timeout in (600, 0)]
    assert [run.ok for run in runs] == [True, False]
    assert len(list(tmp_path.iterdir())) == 2


def test_check_requires_format_for_ambiguous_graph_file(tmp_path):
    path = tmp_path / "g.txt"
    path.write_text("4 2\n1 2\n2 3\n")
    (entry,) = dgproofs.reduce(path, format="counted-edges", certificates=tmp_path).instances
    assert dgproofs.check(entry.certificate, against=path, format="counted-edges").ok
    assert not dgproofs.check(entry.certificate, against=path, format="edges").ok
    with pytest.raises(BadInput, match="may be an edge"):
        dgproofs.check(entry.certificate, against=path)


@pytest.mark.parametrize(("family", "size"), [("planted", 450), ("hamming", 64)])
def test_reduce_keeps_exact_certificate_at_output_path(tmp_path, family, size):
    path, export = tmp_path / "p.json", tmp_path / "p.dimacs"
    (exact,) = dgproofs.generate(family, size, 1, output=path, export=export).instances
    assert not dgproofs.reduce(export, timeout=0).ok
    (entry,) = dgproofs.reduce(export, output=path, timeout=0).instances
    (checked,) = dgproofs.check(entry.certificate, against=path).claims
    assert checked.established.lower == checked.established.upper == read_instance(path).lower == exact.upper


def test_reduce_keeps_exact_certificate_of_reordered_graph(tmp_path):
    peer = nx.gnp_random_graph(60, 0.3, seed=1)
    (exact,) = dgproofs.reduce(peer, output=tmp_path / "p.json").instances
    reordered = nx.Graph(list(peer.edges)[::-1])
    assert not dgproofs.reduce(reordered, timeout=0).ok
    (entry,) = dgproofs.reduce(reordered, output=tmp_path / "p.json", timeout=0).instances
    assert entry.lower == entry.upper == exact.upper


def test_reduce_keeps_exact_instance_without_adjacent_certificate(tmp_path):
    peer, path = nx.gnp_random_graph(60, 0.3, seed=1), tmp_path / "p.json"
    (exact,) = dgproofs.reduce(peer, output=path, certificates=tmp_path / "store").instances
    assert not dgproofs.reduce(peer, output=path, timeout=0).ok
    assert read_instance(path) == exact.instance


@pytest.mark.parametrize("name", ["i.json", "i.certificate.json", "g.dimacs", "g.clq", "g.npz", "g.lp"])
def test_reduce_replaces_only_its_own_outputs(tmp_path, name):
    exports = [tmp_path / f"g.{suffix}" for suffix in ("dimacs", "clq", "npz", "lp")]
    for size in (3, 4):
        assert dgproofs.reduce(nx.path_graph(size), output=tmp_path / "i.json", export=exports).ok
    (tmp_path / name).write_text("p edge 2 0\n")
    contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(BadInput, match="refusing to replace"):
        dgproofs.reduce(nx.path_graph(5), output=tmp_path / "i.json", export=exports)
    assert contents == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_reduce_json_keys_match_snapshot():
    result = dgproofs.reduce(nx.cycle_graph(5), point=[1, 0, 0, 0, 0], losses=[0.5])
    table = result.to_json()
    (entry,) = table["instances"]
    assert " ".join(table) == "instances extraction approximation"
    assert " ".join(entry) == (
        "kind verdict vertices edges lower upper stable_set complement game dropped proof origin certificate "
        "instance exports"
    )
    assert " ".join(entry["game"]) == "alpha identity adjacency sigma"
    assert " ".join(entry["dropped"]) == "self_loops repeats weights"
    assert " ".join(entry["proof"]) == "reductions cliques trees thetas"
    assert " ".join(table["extraction"]) == "loss stable_set"
    assert " ".join(table["approximation"]) == "rounds estimate regret_lower regret_upper promised within_two"
    assert " ".join(result.instances[0].document) == (
        "format version kind complement vertices edges stable_set reductions cliques parts game"
    )


def test_reduce_rejects_overwriting_input(tmp_path):
    path = tmp_path / "g.clq"
    path.write_text("p edge 3 1\ne 1 2\n")
    with pytest.raises(BadInput, match="this command reads"):
        dgproofs.reduce(path, export=path)
    assert path.read_text() == "p edge 3 1\ne 1 2\n"


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (nx.Graph(), {}, "no vertex"),
        ([(1, 2)], {}, "not a list"),
        (nx.empty_graph(5000), {"complement": True}, "the complement has"),
        (nx.path_graph(3), {"alpha": 0}, "positive"),
        (nx.path_graph(3), {"export": "g.txt"}, "ends in one of"),
        (nx.path_graph(3), {"output": "g.npz"}, "--export"),
        (nx.path_graph(3), {"output": "."}, "directory"),
    ],
)
def test_reduce_rejects_invalid_arguments(graph, options, cause):
    with pytest.raises(BadInput, match=cause):
        dgproofs.reduce(graph, **options)
