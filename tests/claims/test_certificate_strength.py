import json
from fractions import Fraction

import pytest

from dgproofs import BadInput, check, prove, prove_claim, verify
from dgproofs.claims.certificate_strength import CLAIM_CERTIFICATE
from dgproofs.io.output import write_output
from tests.claim_project import BOUNDED_CLAIM, PROVED_CLAIM, build_square_claim


def build_bracket_claim(lower_bound, upper_bound):
    """The supremum is 1, and the witness reaches 3/4."""
    upper_hint = f'square = "x - 1", upper = {upper_bound}, slack = {upper_bound - 1}, ' if upper_bound else ""
    text = BOUNDED_CLAIM.replace(
        'square = "x - 1", upper = 1, lower = "3/4"', f'{upper_hint}lower = "{lower_bound or 0}"'
    )
    return text if lower_bound else text.replace('witness = { x = "1/2" }', "")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("3/4", 1), ("1/2", 2)),
        (("1/2", 2), ("3/4", 1)),
        (("3/4", 2), ("1/2", 1)),
        (("1/2", 1), ("3/4", 2)),
        (("3/4", None), (None, 1)),
        ((None, 1), ("3/4", None)),
    ],
)
def test_prove_keeps_best_bound_on_each_side(project, first, second):
    stored = prove(project.write_file(build_bracket_claim(*first)))["peak"]
    assert (stored.lower, stored.upper) == tuple(bound and Fraction(bound) for bound in first)
    path = project.write_file(build_bracket_claim(*second))
    for run in (prove(path, force=True), verify(path)):
        assert (run["peak"].verdict, run["peak"].lower, run["peak"].upper) == ("bounded", Fraction(3, 4), 1)


def test_save_keeps_certificate_with_example(project):
    arguments = {"reals": "x", "proof": [{"square": "x"}]}
    prove_claim("x**2 >= 0", witness={"x": 0}, **arguments).save("c.json")
    assert check(prove_claim("x**2 >= 0", **arguments).save("c.json")).ok


def test_write_output_keeps_stronger_certificate_only_if_valid(project):
    result = prove(project.write_file(build_square_claim("c")))["c"]
    weaker_text = json.dumps({key: value for key, value in result.document.items() if key != "example"})
    assert not write_output(result.certificate, weaker_text, CLAIM_CERTIFICATE)
    result.certificate.write_text(json.dumps(result.document | {"proof": []}))
    assert write_output(result.certificate, weaker_text, CLAIM_CERTIFICATE)


def test_prove_rejects_foreign_file_before_search(project):
    user_file = project.write_file('{"rows": [1, 2]}', name="my/means.json")
    with pytest.raises(BadInput, match="not a claim certificate"):
        prove(project.write_file(PROVED_CLAIM), certificates=".")
    assert (user_file.read_text(), project.read_searched_ids()) == ('{"rows": [1, 2]}', [])


def test_save_rejects_files_of_other_kinds(project):
    result = prove(project.write_file(BOUNDED_CLAIM))["peak"]
    with pytest.raises(BadInput, match="not a witness file"):
        result.save_witness(result.certificate)
    with pytest.raises(BadInput, match="not a claim certificate"):
        result.save(result.save_witness("peak.json"))
    assert verify("my.toml").ok
