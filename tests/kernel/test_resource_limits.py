"""Short inputs with unbounded expansion are rejected, and long valid ones are accepted."""

from random import Random

import pytest
from flint import fmpq

from dgproofs.kernel import resource_limits
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.models import evaluator
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Field
from dgproofs.kernel.proofs.rules import Product
from dgproofs.kernel.syntax.statement import read_statement
from tests.certificates import CertificateBuilder, build_certificate, build_counterexample, build_sequence, get_verdict

X = ["var", "x", "real"]
DOUBLING_LETS = {"g0(x)": "x + 1"} | {f"g{i + 1}(x)": f"g{i}(g{i}(x))" for i in range(40)}


def build_raw_proof(terms, steps, **table):
    return build_certificate({"reals": ["x"], "goal": "x > 0"} | table, terms=terms, proof=steps, defined=[])


def build_expansion_proof(text):
    d = CertificateBuilder(reals=list("abcdefgh"), goal=f"{text} >= 0")
    return d.build_certificate(d.build_combination(f"{text} < 0"))


def build_gram_proof(size, column):
    psd = {"weights": [1] * size, "columns": [column(i) for i in range(size)]}
    return build_raw_proof(
        [X], [["combine", [["gram", [], [0] * size, [[0] * (i + 1) for i in range(size)], psd]], []]]
    )


def build_single_symbol_counterexample(kind, options, dimension, value):
    return build_counterexample({kind: {"z": options}, "goal": "0 > 1"}, dimension, z=value)


EXPENSIVE_CERTIFICATES = {
    "a high power": lambda: build_expansion_proof("(a + b + c + d + e + f + g + h)**1000"),
    "long coefficients": lambda: build_expansion_proof("(3**999*a/7**999 + 5**999*b/11**999 + c)**30"),
    "nested literal ranges": lambda: build_counterexample(
        {"goal": "all(s > t for t in range(999) for s in range(999))"}
    ),
    "nested long ranges": lambda: build_counterexample(
        {"goal": "all(s < 1e9 for t in range(9999) for s in range(t, 1e5))"}
    ),
    "doubling abbreviations": lambda: build_counterexample({"let": DOUBLING_LETS, "goal": "g40(1) < 0"}),
    "guards of guards": lambda: build_raw_proof([], [], reals=["a[t]"], goal="all(1/a[t] > 0 for t in range(1000))"),
    "many roots": lambda: build_counterexample({"goal": "sum(sqrt(t) for t in range(10**5)) < 0"}),
    "a reciprocal of roots": lambda: build_counterexample({"goal": "1/sum(sqrt(t) for t in range(90)) < 0"}),
    "many factorisations": lambda: build_counterexample({"goal": "all(log(2**63 + t) > 0 for t in range(10**5))"}),
    "long vectors": lambda: build_counterexample(
        {"vectors": ["x[t]"], "goal": "sum(x[t] for t in range(10**5)) == 0"}, 2000, x=build_sequence(["t"] * 2000)
    ),
    "many indices": lambda: build_counterexample(
        {"naturals": ["A[a, b, c, d, e, f, g]"], "goal": "0 > 1"}, A=build_sequence(0, {"1,2,3,4,5,6,7": 1})
    ),
    "many samples": lambda: build_single_symbol_counterexample(
        "functions", {}, 1, {"data": [{"point": [i], "gradient": [0], "value": 0} for i in range(500)]}
    ),
    "many corners": lambda: build_single_symbol_counterexample(
        "sets", {"diameter": "9999"}, 1, {"points": [[i] for i in range(9000)]}
    ),
    "wide terms": lambda: build_raw_proof(
        [["var", f"v{i}", "real"] for i in range(4000)] + [["+", *range(2000)]] + [["+", 4000, i] for i in range(4000)],
        [],
    ),
    "long facts": lambda: build_raw_proof([X, ["num", 99]], [["fact", "exp-taylor", [0, 1]]] * 1000),
    "many denominators": lambda: build_gram_proof(
        60, lambda i: [f"1/{q}" for q in Random(i).sample(range(1, 10**6), 60)]
    ),
}


@pytest.mark.parametrize("name", EXPENSIVE_CERTIFICATES)
def test_check_claim_rejects_excessive_work(name, monkeypatch):
    certificate = EXPENSIVE_CERTIFICATES[name]()
    monkeypatch.setattr(
        resource_limits, "BASE_STEP_LIMIT", resource_limits.BASE_STEP_LIMIT // 10
    )  # reach the same limit in less time
    with pytest.raises(BadInput, match="steps of work"):
        check_claim(certificate)


def test_read_statement_limits_work():
    with pytest.raises(BadInput, match="2,000,000 steps of work"):
        read_statement({"let": DOUBLING_LETS, "goal": "g40(1) < 0"})


def test_lemmas_share_work_limit_of_certificate(monkeypatch):
    long_sum = "sum(a[t] for t in range(1000))"
    drafts = [
        CertificateBuilder(reals=["a[t]"], let={f"long{i}": long_sum}, goal="0 < 1") for i in range(50)
    ]  # equal ones replay once
    lemmas = [d.build_lemma(str(i), d.build_combination("0 >= 1", Product((), fmpq(1)))) for i, d in enumerate(drafts)]
    monkeypatch.setattr(resource_limits, "BASE_STEP_LIMIT", resource_limits.BASE_STEP_LIMIT // 10)
    assert get_verdict(build_counterexample({"goal": "0 > 1"}) | {"lemmas": lemmas[:1]}) == "refuted"
    with pytest.raises(BadInput, match="steps of work"):
        check_claim(build_counterexample({"goal": "0 > 1"}) | {"lemmas": lemmas})


@pytest.mark.parametrize(
    ("first", "cause"), [(X, "degree 1,000"), (["num", 3], "400,000 bits")], ids=["degree", "length"]
)
def test_check_claim_rejects_repeated_squaring(first, cause):
    with pytest.raises(BadInput, match=cause):
        check_claim(
            build_raw_proof([first] + [["*", i, i] for i in range(150)], [["combine", [["square", [], 1, 150]], []]])
        )


def test_product_limit_is_independent_of_certificate_size():
    with pytest.raises(BadInput, match="products at once"):
        check_claim(build_expansion_proof("(a + b + c + d + e + f + g + h)**14") | {"id": "c" * 10**7})


def test_model_limits_cached_evaluations(monkeypatch):
    with pytest.raises(BadInput, match="evaluations"):
        check_claim(build_counterexample({"goal": "sum(t for t in range(10**9)) < 0"}))
    monkeypatch.setattr(evaluator, "MAX_EVALUATIONS", 3000)
    with pytest.raises(BadInput, match="evaluations"):
        Model(Field(), 0, None, {}).evaluate_term(
            CertificateBuilder(goal="sum(t*t for t in range(2000)) < 0").statement.goal
        )


@pytest.mark.parametrize("total", ["sum(1/t for t in range(1, 10**4))", "sum(t for t in range(10**5))"])
def test_witness_evaluates_long_sums(total):
    assert get_verdict(build_counterexample({"goal": f"{total} < 0"})) == "refuted"
