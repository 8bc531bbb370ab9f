import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dgproofs import BadInput
from dgproofs.games.streams import read_csv, read_libsvm
from dgproofs.learners import Loss

LIBSVM_CONTENT = b"+1 1:0.5 3:-2\n-1\n-1 2:1e-1\n"
EXPECTED_ROWS = [[0.5, 0, -2], [0, 0, 0], [0, 0.1, 0]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", LIBSVM_CONTENT),
        ("a.gz", gzip.compress(LIBSVM_CONTENT)),
        ("a.bz2", bz2.compress(LIBSVM_CONTENT)),
        ("a.XZ", lzma.compress(LIBSVM_CONTENT)),
        ("a.txt", b"\xef\xbb\xbf# title\r\n\r\n 1.0\t3:-2  1:.5 # note\r\n-1 \r\n-1 qid:4 2:0.1"),
        ("from-zero", b"1 0:0.5 2:-2\n-1\n-1 1:0.1\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_libsvm_accepts_format_variants(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    dataset = read_libsvm(tmp_path / name)
    assert (dataset.features.toarray().tolist(), dataset.targets.tolist()) == (EXPECTED_ROWS, [1, -1, -1])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a", b"", "no example"),
        ("a", b"1 1:1\n\n1 2:1 2:3\n", "line 3: a feature occurs twice"),
        ("a", b"1 1:0,5\n", "line 1: '1:0,5' is not index:value"),
        ("a", b"1 2:3 qid:4.5\n", "'qid:4.5' is not index:value"),
        ("a", b"2\n0.5 1:1\n1.5 1:2\n", "line 1: 2 may be a row count"),
        ("a", b"1 1:nan\n", "not index:value"),
        ("a", b"y,x\n1,2\n", "for a CSV file"),
        ("a", b"1 1:1e999\n", "exceeds the limit"),
        ("a", b"1 99999999999999999999:1\n", "exceeds the limit"),
        ("a", gzip.compress(LIBSVM_CONTENT), "not UTF-8"),
        ("a.gz", gzip.compress(LIBSVM_CONTENT)[:-9], "cannot be read"),
        ("a.xz", LIBSVM_CONTENT, "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_libsvm_rejects_malformed_file(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_libsvm(tmp_path / name)


@given(st.lists(st.sampled_from(["1", "-", ".", "e", ":", " ", "\n", "#", " 2:3", "qid:", "\x1c", "٣"])))
def test_read_libsvm_parses_or_rejects_random_text(tmp_path_factory, tokens):
    path = tmp_path_factory.getbasetemp() / "fuzz.libsvm"
    path.write_text("1 1:1\n" + "".join(tokens), encoding="utf-8")
    try:
        assert read_libsvm(path).features[0, 0 if "0:" not in "".join(tokens) else 1] == 1
    except BadInput as error:
        assert "fuzz.libsvm" in str(error)


def test_read_csv_selects_features_and_reports_dropped_lines(tmp_path):
    (tmp_path / "a.csv").write_text("Survey\nA;Y;b\n0,5;4;1\n;2;1\n2;2;0\n")
    dataset = read_csv(tmp_path / "a.csv", "y")
    assert (dataset.features.toarray().tolist(), dataset.dropped_lines) == ([[0.5, 1], [2, 0]], (4,))
    assert dataset.encode_targets(Loss("hinge")).tolist() == [1, -1]
    assert dataset.encode_targets(Loss("squared")).tolist() == [4, 2]


def test_read_csv_encodes_text_labels(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,n,kind\n1,1,cat\n2,2,dog\n3,3,Cat\n")
    assert read_csv(path, "kind", positive="cat").encode_targets(Loss("logistic")).tolist() == [1, -1, 1]
    with pytest.raises(BadInput, match="no row has 'cow'"):
        read_csv(path, "kind", positive="cow")
    with pytest.raises(BadInput, match="two classes, and the target has 3"):
        read_csv(path, "n", ["x"]).encode_targets(Loss("hinge"))
    with pytest.raises(BadInput, match="other than the target"):
        read_csv(path, "n", ["x", "n"])


def test_read_csv_requires_class_of_each_label():
    path = Path(__file__).parent / "data" / "stream-label-period.csv"
    with pytest.raises(BadInput, match="4 labels") as error:
        read_csv(path, "y", positive=">50K")
    assert all(repr(label) in str(error.value) for label in (">50K", ">50K.", "<=50K", "<=50K."))
    assert read_csv(path, "y", positive=[">50K", ">50K."], negative=["<=50K", "<=50K."]).targets.sum() == 14


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (["yes", "no", "NA"], {"positive": "yes"}, "3 labels"),
        (["yes", "?"], {"positive": "yes"}, "2 labels"),
        (["1", "1.0", "0"], {"positive": "1"}, "3 labels"),
        (["yes", "no", ""], {"positive": "yes"}, "line 4"),
        (["yes", "no"], {"positive": "yes", "negative": "n"}, "2 labels"),
        (["yes", "y"], {"positive": ["yes", "y."]}, "no row has 'y.'"),
        (["yes", "no"], {"positive": "yes", "negative": ["no", "Yes"]}, "in both"),
        (["yes", "no"], {"negative": "no"}, "needs `positive`"),
    ],
)
def test_read_csv_rejects_ambiguous_labels(tmp_path, labels, options, cause):
    (path := tmp_path / "a.csv").write_text("x,y\n" + "".join(f"1,{label}\n" for label in labels))
    with pytest.raises(BadInput, match=cause):
        read_csv(path, "y", **options)
