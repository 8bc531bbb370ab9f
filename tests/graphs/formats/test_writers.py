import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import dgproofs

PEER = nx.relabel_nodes(nx.petersen_graph(), "v{}".format)
LOSS = np.eye(10) + nx.to_numpy_array(PEER)


def write_export(path):
    dgproofs.reduce(PEER, export=path)
    return path


def test_dimacs_export_holds_graph_and_clq_holds_complement(tmp_path):
    for name, complement in (("g.dimacs", False), ("g.clq", True)):
        (entry,) = dgproofs.reduce(write_export(tmp_path / name), complement=complement).instances
        assert np.array_equal(entry.graph.build_adjacency_matrix() + np.eye(10), LOSS)


@pytest.mark.skipif(not shutil.which("cliquer"), reason="needs cliquer")
def test_clq_export_gives_certified_number_in_cliquer(tmp_path):
    assert "size=4," in subprocess.check_output(["cliquer", "-q", "-q", write_export(tmp_path / "g.clq")], text=True)


def test_npz_export_loads_in_scipy_and_numpy(tmp_path):
    path = write_export(tmp_path / "g.npz")
    assert np.array_equal(scipy.sparse.load_npz(path).toarray(), LOSS)
    with np.load(path) as arrays:
        assert nx.utils.edges_equal(arrays["names"][arrays["edges"]].tolist(), PEER.edges)


def test_lp_export_loads_in_highs(tmp_path):
    highspy = pytest.importorskip("highspy")
    solver = highspy.Highs()
    assert solver.readModel(str(write_export(tmp_path / "g.lp"))) == highspy.HighsStatus.kOk
    model = solver.getModel()
    hessian, program = model.hessian_, model.lp_
    lower = scipy.sparse.csc_array((hessian.value_, hessian.index_, hessian.start_)).toarray()
    assert np.array_equal(lower, np.tril(2 * LOSS))
    assert (list(program.row_lower_), list(program.row_upper_)) == ([1], [1])
    assert (list(program.col_lower_), list(program.a_matrix_.value_)) == ([0] * 10, [1] * 10)
