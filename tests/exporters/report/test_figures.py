from itertools import combinations

import networkx as nx
import pytest

import dgproofs
from dgproofs.exporters.prose.sections import ClaimDescription
from dgproofs.exporters.report import graph_layout
from dgproofs.exporters.report.dependencies import build_error_edges, build_lemma_graphs
from dgproofs.exporters.report.links import Links
from dgproofs.exporters.report.witness_plot import plot_witness
from tests.readable_claims import claims, report_papers  # noqa: F401

# ruff: noqa: F811


def get_edge_labels(edges):
    return nx.DiGraph((source.label, user.label) for source, user in edges)


def test_sign_error_reaches_theorem_1_but_not_new_proof():
    run = report_papers().run
    assert nx.has_path(get_edge_labels(build_error_edges(run, Links(run))), "dg.lemma4.in-q", "Theorem 1")
    graph = build_lemma_graphs(run, Links(run))[0]  # the one that the page shows opened
    assert graph.title == "Theorem 1"
    dependencies = nx.ancestors(get_edge_labels(graph.edges), "dg.theorem1.long")
    assert dependencies == {id for id, _ in run["dg.theorem1.long"].checked.lemmas}
    assert not any("lemma4" in id for id in dependencies)


def test_finding_outside_run_has_no_status(claims):
    run = dgproofs.verify(claims, "theorem")
    ((_, user),) = build_error_edges(run, Links(run))
    assert (user.label, user.status, user.anchor) == ("error", "not in this run", "")


def test_boxes_do_not_overlap_even_in_a_cycle(claims):
    cyclic, papers = dgproofs.verify(claims), report_papers().run
    for edges in [
        build_error_edges(cyclic, Links(cyclic)),
        *(support.edges for support in build_lemma_graphs(papers, Links(papers))),
    ]:
        diagram = graph_layout.compute_layered_layout(edges)
        assert len(diagram.paths) == len(set(edges))
        assert all(box.y >= 0 and box.y + graph_layout.HEIGHT <= diagram.height for box in diagram.boxes)
        assert all(a.x != b.x or abs(a.y - b.y) >= graph_layout.HEIGHT for a, b in combinations(diagram.boxes, 2))


def test_lemma_4_is_drawn_from_its_witness():
    picture = plot_witness(ClaimDescription(report_papers().run["dg.lemma4.in-q"]).witness_typesetter)
    assert [mark.label.rpartition(" = ")[2] for mark in picture.marks] == ["−1/5", "0", "1/20"]
    left, right = (bar.end - bar.start for bar in picture.sides)
    assert left / right == pytest.approx((7 / 400) / (1 / 32), abs=0.005)


def test_one_dimensional_witness_is_drawn_to_scale(claims):
    picture = plot_witness(ClaimDescription(dgproofs.verify(claims, "steep")["steep"]).witness_typesetter)
    x_ticks, y_ticks = dict(picture.x_ticks), dict(picture.y_ticks)
    ((curve,), (hull,)) = picture.curves, picture.sets
    assert [at for at, _, _ in curve.tangents] == [(x_ticks["0"], y_ticks["0"]), (x_ticks["2"], y_ticks["4"])]
    assert (hull.start, hull.end) == (x_ticks["0"], x_ticks["2"])


@pytest.mark.parametrize("point", [["10**400"], [1, 1]])
def test_huge_or_multidimensional_witness_has_no_plot(point):
    result = dgproofs.prove_claim(vectors=["x"], goal="sqnorm(x) < 1", expect="refuted", witness={"x": point})
    assert result.value("x")[0] in (10**400, 1)
    assert plot_witness(ClaimDescription(result).witness_typesetter) is None
