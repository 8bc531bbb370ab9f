from pathlib import Path

import pytest

from dgproofs import BadInput
from dgproofs.sweeps.spec import read_spec

OGD = 'learners = ["ogd"]\n'
SIGNS = '[[streams]]\nkind = "signs"\nrounds = 10\n'
DATA = '[[data]]\nfiles = "a.txt"\nlosses = "hinge"\n'


def read_spec_text(directory: Path, text: str):
    (directory / "a.txt").write_text("1 1:1 2:2\n0 1:3\n")
    (directory / "u.json").write_text('{"optima": {"a": {"hinge": {"u": [1, 2]}}}}')
    (directory / "spec.toml").write_text(text)
    return read_spec(directory / "spec.toml")


def test_read_spec_expands_lists_into_grid(tmp_path):
    spec = read_spec_text(
        tmp_path, OGD + 'seeds = 3\n[[streams]]\nkind = "noisy"\nrounds = [1e2, 200]\nvariance = [0, 0.5]'
    )
    assert [case.label for case in spec.cases][1:3] == [
        "noisy rounds=100 variance=0.5",
        "noisy rounds=200 variance=0.0",
    ]
    assert (len(spec.cases), list(spec.seeds), spec.baseline) == (4, [0, 1, 2], "ogd")


def test_read_spec_drops_last_feature_only_on_request(tmp_path):
    (default_case,) = read_spec_text(tmp_path, OGD + DATA).cases
    (truncated_case,) = read_spec_text(tmp_path, OGD + DATA + 'drop_last_feature = true\ncomparators = "u.json"').cases
    assert default_case.source.dataset.features.toarray().tolist() == [[1, 1, 2], [1, 3, 0]]
    assert truncated_case.source.dataset.features.toarray().tolist() == [[1, 1], [1, 3]]
    assert (default_case.source.comparator, truncated_case.source.comparator) == (None, [1, 2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learners = [", "not valid TOML"),
        pytest.param("seeds = " + "9" * 5000, "not valid TOML", id="a number too long for Python"),
        (SIGNS, "'learners' is missing"),
        (OGD, "nothing to run"),
        ("learners = []\n" + SIGNS, "empty list"),
        ('learners = ["Metagrad"]\n' + SIGNS, "did you mean 'metagrad'"),
        ('learners = ["ogd", {name = "ogd"}]\n' + SIGNS, "give each a `label`"),
        ('learners = [{name = "metagrad-sketch", m = 0}]\n' + SIGNS, "m must be an integer"),
        ('learners = [{name = "ftl", sigma = 1}]\n' + SIGNS, "unknown key 'sigma'"),
        (OGD + 'baseline = "ons"\n' + SIGNS, "unknown baseline"),
        (OGD + "seeds = [-1]\n" + SIGNS, "seeds is a count"),
        (OGD + "seeds = true\n" + SIGNS, "seeds must be an integer"),
        (OGD + "seeds = 1000000\n" + SIGNS + "dimension = [1, 2]", "exceeds the limit"),
        (OGD + 'folder = "absent"\n' + SIGNS, "--data"),
        (OGD + SIGNS + "seeds = 3", r"\[\[streams\]\] 1: unknown key 'seeds'"),
        (OGD + SIGNS + SIGNS, "give their tables a `name`"),
        (OGD + SIGNS + 'domain = "slab"', "ball, box or simplex"),
        (OGD + SIGNS.replace("10", "0"), "rounds must be"),
        (OGD + SIGNS.replace("10", "1e12"), "exceeds the limit"),
        (OGD + SIGNS.replace("signs", "noisy") + "variance = nan", "variance must be"),
        (OGD + DATA.replace("a.txt", "\\u0000"), "null character"),
        (OGD + DATA + "stretch = 0.5", "stretch must be"),
        (OGD + DATA + "ridge = -1", "ridge must be"),
        (OGD + DATA + 'comparators = "u.json"', "list of 3 numbers"),
        (OGD + DATA.replace("a.txt", "b.csv"), "'target' is missing"),
        (OGD + DATA.replace("a.txt", "b.txt"), "cannot be read"),
        (OGD + '[[instances]]\nfiles = "q.json"\nadversaries = "greed"', "did you mean 'greedy'"),
    ],
)
def test_read_spec_rejects_invalid_spec(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        read_spec_text(tmp_path, text)
