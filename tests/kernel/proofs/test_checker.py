"""Each inference rule: a valid use, and each cause of rejection."""

import pytest
from flint import fmpq, fmpq_mat

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import read_document
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.psd import require_psd
from tests.certificates import CertificateBuilder, build_certificate, build_counterexample, get_verdict

BUILDER = CertificateBuilder(
    reals=["x", "y"],
    naturals=["n"],
    vectors=["u"],
    functions={"f": {}, "g": {}},
    assume=["x > 0", "x + 1 == y", "n == x", "u == 0", "all(t < x for t in range(n))"],
    goal="x >= 0",
)
FINAL_STEP = BUILDER.build_combination("x > 0", "x < 0")
SQUARE = CertificateBuilder(reals=["z"], goal="z*z >= 0")
LEMMA = SQUARE.build_lemma("square", SQUARE.build_combination("z*z < 0", SQUARE.build_square("z")))
CONVEX = [t.make_node("convex", BUILDER(name), t.ZERO) for name in "fg"]


def build_gram_step(entries, weights, columns):
    return s.Combine((s.Gram((), (BUILDER("x"),), fmpq_mat([entries]), {"weights": weights, "columns": columns}),))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (s.Fact("axiom", ()), "no fact"),
        (s.Fact("exp-log", ()), "no fact"),
        (s.Fact("exp-taylor", (BUILDER("x"), BUILDER("2"))), "odd literal degree"),
        (s.Fact("exp-taylor", (BUILDER("x"), BUILDER("3/2"))), "odd literal degree"),
        (s.Fact("exp-taylor", (BUILDER("x"), BUILDER("101"))), "odd literal degree"),
        (s.Fact("class-inclusion", tuple(CONVEX)), "about one function"),
        (s.Fact("class-inclusion", (BUILDER("x"), BUILDER("x"))), "about one function"),
        (s.Fact("unfold", (BUILDER("x"),)), "unfold: the operator is 'var'"),
        (s.Fact("integrality", (BUILDER("x"), BUILDER("n"))), "integer terms"),
        (s.Fact("congruence", (BUILDER("exp(x)"), BUILDER("sqrt(x)"))), "same operator"),
        (s.Fact("congruence", (BUILDER("f(u)"), BUILDER("g(u)"))), "same operator"),
        (s.Fact("congruence", (BUILDER("1"), BUILDER("2"))), "same operator"),
        (s.Lemma("square", ()), "one term for each"),
        (s.Lemma("square", (("z", BUILDER("u")),)), "needs a real"),
        (s.Instance(BUILDER("x > 0"), BUILDER("n")), "expected an `all`"),
        (s.Instance(BUILDER("all(t < x for t in range(n))"), BUILDER("1/2")), "and an integer"),
        (s.Obtain(BUILDER("all(t < x for t in range(n))"), "k"), "expected an `any`"),
        (s.Rewrite(BUILDER("x > 0"), BUILDER("x > 0")), "expected an equation"),
        (s.Rewrite(BUILDER("x + 1 == y"), BUILDER("x > 0")), "expected a variable without indices"),
        (s.Rewrite(BUILDER("n == x"), BUILDER("n >= 0")), "expected a variable without indices"),
        (s.Cases(BUILDER("x > 0"), ()), "expected a disjunction"),
        (s.Clash(BUILDER("x > 0")), "clash: the step cites `x <= 0`, which is not known"),
        (BUILDER.build_combination("n == x"), "operator '=='; expected an inequality"),
        (BUILDER.build_combination(("x > 0", "-1")), "operator '>'; expected an equation"),
        (BUILDER.build_combination(("u == 0", "1")), "all reals or all vectors"),
        (BUILDER.build_combination("x > 0"), "is left"),
        (build_gram_step([-1], [-1], [[1]]), "negative weight"),
        (build_gram_step([1], [1], [[1, 1]]), "larger than its matrix"),
        (build_gram_step([-1], [], []), "not diagonally dominant"),
    ],
    ids=lambda part: part if isinstance(part, str) else type(part).__name__,
)
def test_invalid_step_is_rejected_in_otherwise_valid_proof(step, cause):
    assert get_verdict(BUILDER.build_certificate(FINAL_STEP, lemmas=[LEMMA])) == "proved"
    for steps in ([step, FINAL_STEP], [FINAL_STEP, step]):
        with pytest.raises(Rejected, match=cause):
            check_claim(BUILDER.build_certificate(*steps, lemmas=[LEMMA]))


def test_require_psd_rejects_asymmetric_matrix():
    with pytest.raises(Rejected, match="not symmetric"):
        require_psd(fmpq_mat([[1, 1], [0, 1]]), {"weights": [], "columns": []})


def build_nested_proof(depth):
    proof = []
    for _ in range(depth):
        proof = [["have", 0, proof]]
    return proof


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"kind": "stable-set"}, Rejected, "kind 'stable-set'"),
        ({"upper": 1}, Rejected, "evidence keys"),
        ({"defined": [[]]}, Rejected, "needs 0 proofs"),
        ({"lemmas": [LEMMA, LEMMA]}, Rejected, "given twice"),
        ({"lemmas": [LEMMA | {"statement": {"maximize": "1"}}]}, Rejected, "must have a `goal`"),
        ({"lemmas": [LEMMA | {"proof": []}]}, Rejected, "stops before"),
        ({"lemmas": [{"id": "p"}]}, BadInput, "lacks the key"),
        ({"lemmas": [1]}, BadInput, "must be a table"),
        ({"id": 1}, BadInput, "must be a string"),
        ({"terms": [["num"]]}, BadInput, "malformed"),
        ({"terms": [["var", "x\n+ 1", "real"]]}, BadInput, "malformed"),
        ({"terms": [["var", "p", "formula"]]}, BadInput, "malformed"),
        ({"terms": [["num", 1], ["dot", 0, 0]]}, BadInput, "does not apply"),
        ({"terms": [["num", "1 2"]]}, BadInput, "not a rational"),
        ({"terms": [["num", "1/0"]]}, BadInput, "not a rational"),
        ({"terms": [["num", True]]}, BadInput, "not a rational"),
        ({"proof": [["clash", True]]}, BadInput, "must be an integer"),
        ({"proof": [["trust", 0]]}, BadInput, "unknown rule"),
        ({"proof": [["obtain", 0, "n + 1"]]}, BadInput, "unknown rule"),
        ({"proof": [["combine", [["cube", [], 1]], []]]}, BadInput, "unknown kind"),
        ({"proof": build_nested_proof(1000)}, BadInput, "nested too deeply"),
        ({"proof": build_nested_proof(10_000)}, BadInput, "nested too deeply"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_check_claim_rejects_malformed_certificate(change, error, cause):
    with pytest.raises(error, match=cause):
        check_claim(BUILDER.build_certificate(FINAL_STEP) | change)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"[" * 2_000_001, "lists and objects"),
        (b"[" + b"0," * 5_000_001, "values"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"a": 1, "a": 1}', "duplicate key"),
        (b"[0.5]", "not exact"),
        (b"[NaN]", "not exact"),
        (b"[]", "not a certificate"),
        (b'{"format": "dgproofs-certificate", "version": true}', "unknown certificate version"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_read_document_rejects_invalid_json(data, cause):
    with pytest.raises(BadInput, match=cause):
        read_document(data)


def test_counterexample_requires_foundation_proofs():
    with pytest.raises(Rejected, match='"foundation" needs 2 proofs'):
        check_claim(build_counterexample({"define": {"w[t]": "w[0] + 1"}, "goal": "0 > 1"}))


def test_assumes_includes_facts_of_cited_lemmas_only():
    lemma = SQUARE.build_lemma(
        "p", s.Fact("exp-log", (SQUARE("z"),)), SQUARE.build_combination("z*z < 0", SQUARE.build_square("z"))
    )
    assert check_claim(
        BUILDER.build_certificate(s.Lemma("p", (("z", BUILDER("x")),)), FINAL_STEP, lemmas=[lemma])
    ).assumes == ("exp-log",)
    assert check_claim(BUILDER.build_certificate(FINAL_STEP, lemmas=[lemma])).assumes == ()


def test_contradiction_cannot_cite_negated_goal():
    proof = BUILDER.build_certificate(FINAL_STEP)
    with pytest.raises(Rejected, match="not known"):
        check_claim(build_certificate(BUILDER.table, terms=proof["terms"], defined=[], contradiction=proof["proof"]))
    empty = CertificateBuilder(reals=["x"], assume=["x > 0", "x < 0"], goal="0 > 1")
    assert check_claim(
        build_certificate(empty.table, terms=proof["terms"], defined=[], contradiction=proof["proof"])
    ).vacuous


def test_lower_and_upper_bounds_are_checked():
    bound = CertificateBuilder(reals=["x"], assume=["x <= 1"], maximize="x")

    def check_bounds(lower, upper):
        example = {"dimension": 0, "values": {"x": "1/2"}}
        return check_claim(
            bound.build_certificate(
                bound.build_combination("x <= 1", "x > 1"), lower=lower, upper=upper, example=example
            )
        )

    checked = check_bounds("1/2", 1)
    assert (checked.verdict, checked.lower, checked.upper) == ("bounded", fmpq(1, 2), 1)
    with pytest.raises(Rejected, match="below `lower`"):
        check_bounds("2/3", 1)
    with pytest.raises(Rejected, match="not known"):
        check_bounds("1/2", "2/3")
