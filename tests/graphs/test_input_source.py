import json

import pytest

import dgproofs
from dgproofs import BadInput, Rejected
from dgproofs.graphs.input_source import read_input_source

PATH_GRAPH = "a b\nb c\nc d\nd e\n"


@pytest.fixture
def comparer(tmp_path):
    """Certify one edge list, and hold the certificate against another."""

    def compare_graphs(certified, other, **options):
        (tmp_path / "one").write_text(certified)
        (tmp_path / "two").write_text(other)
        (entry,) = dgproofs.reduce(tmp_path / "one", **options).instances
        read_input_source(tmp_path / "two").check_certificate_graph(entry.document, entry.bounds)
        return entry.upper

    return compare_graphs


def test_certificate_matches_reordered_and_exported_graph(comparer):
    assert comparer(PATH_GRAPH, "e d\nc b\nc d\nb a\n") == 3
    assert comparer(PATH_GRAPH, "p edge 5 4\ne 1 2\ne 2 3\ne 3 4\ne 4 5\n") == 3
    assert comparer(PATH_GRAPH, PATH_GRAPH, complement=True) == 2


@pytest.mark.parametrize(
    "other", [PATH_GRAPH + "a e\n", PATH_GRAPH + "f f\n", "a b\nb c\nc d\nc e\n", PATH_GRAPH.replace("e", "z")]
)
def test_certificate_is_rejected_for_another_graph(comparer, other):
    with pytest.raises(Rejected, match="another graph"):
        comparer(PATH_GRAPH, other)


def test_certificate_of_complement_requires_flag(comparer):
    with pytest.raises(Rejected, match="complement"):
        comparer(PATH_GRAPH, "a c\na d\na e\nb d\nb e\nc e\n")


def test_certificate_with_edited_complement_flag_is_rejected(tmp_path):
    path = tmp_path / "star.clq"
    path.write_text("p edge 6 5\ne 1 2\ne 1 3\ne 1 4\ne 1 5\ne 1 6\n")
    for complement, expected_upper in ((False, 5), (True, 2)):
        (entry,) = dgproofs.reduce(path, complement=complement, certificates=tmp_path).instances
        assert entry.upper == expected_upper
        assert dgproofs.check(entry.certificate, against=path).ok
        entry.certificate.write_text(json.dumps(entry.document | {"complement": not complement}))
        assert not dgproofs.check(entry.certificate, against=path).ok


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"alpha": "1/3"}, "α = 1/3"), ({"lower": 1, "upper": 1, "stable_set": [0]}, "claims at most 1")],
)
def test_instance_with_stronger_claim_than_certificate_is_rejected(tmp_path, changes, cause):
    path = tmp_path / "i.json"
    (entry,) = dgproofs.generate("paley", 13, output=path).instances
    read_input_source(path).check_certificate_graph(entry.document, entry.bounds)
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(Rejected, match=cause):
        read_input_source(path).check_certificate_graph(entry.document, entry.bounds)


def test_read_input_source_rejects_non_graph_instance(tmp_path):
    dgproofs.generate("theorem2", output=tmp_path / "i.json")
    with pytest.raises(BadInput, match="no graph"):
        read_input_source(tmp_path / "i.json")
