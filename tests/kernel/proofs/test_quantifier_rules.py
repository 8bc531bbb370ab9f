"""The rules for quantifiers, definitions and expectation: valid uses, and each known route to a false proof."""

import copy
import json
from random import Random

import pytest
from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import SCHEMAS, build_conclusion
from dgproofs.kernel.proofs.deserialization import Decoder
from dgproofs.kernel.syntax.statement import fix_minimized
from tests.certificates import CertificateBuilder, build_certificate, build_counterexample, get_verdict, iter_entries
from tests.kernel.test_fuzz import call_or_none, mutate_document
from tests.random_claims import SAMPLE_MULTIPLIER
from tests.reference_model import ReferenceModel

BUILDER = CertificateBuilder(
    reals=["x", "X"],
    naturals=["n"],
    vectors=["u"],
    maps={"F(real)": "real"},
    random=["X"],
    assume=[
        "x > 0",
        "all(F(y) > 0 for y in Reals)",
        "any(y > 0 for y in Reals)",
        "all(k*k >= k for k in Integers)",
        "X > 0",
    ],
    goal="x >= 0",
)
FINAL_STEP = BUILDER.build_combination("x > 0", "x < 0")
SEQUENCE = t.Symbol("w", t.REAL, 1, (t.REAL,))
OUTCOME = t.make_variable(t.Symbol("omega", t.OUTCOME))
REFLEXIVE = CertificateBuilder(reals=["z"], maps={"G(real)": "real"}, goal="G(z) >= G(z)")
LEMMA = REFLEXIVE.build_lemma("reflexive", REFLEXIVE.build_combination("G(z) < G(z)"))


def parse_body(text):
    return BUILDER.statement.parse_expression(
        "a test", text, None, {"w": SEQUENCE}, ("t", "y"), signature=SEQUENCE.signature
    )


def build_mean(time="1", outcome=t.ORIGIN):
    return BUILDER.statement.parse_expression("a test", f"E(X, {time})", outcome=outcome)


def build_define_step(base, step, symbol=SEQUENCE):
    return s.Define(symbol, parse_body(base), parse_body(step))


def test_obtained_real_is_not_minimal():
    assert (
        BUILDER.statement.format_term(build_conclusion(s.Obtain(BUILDER("any(y > 0 for y in Reals)"), "c"), {}))
        == "c > 0"
    )


@pytest.mark.parametrize(
    "rows",
    [
        [["bound", 0], ["<=", 0, 0], ["forall", "real", 1]],
        [["bound", 0, "real"], ["<=", 0, 0], ["forall", "integer", 1]],
        [["num", 0], ["bound", 0, "real"], ["sum", 0, 0, 1]],
        [["bound", 0], ["bound", 0, "real"], ["+", 0, 1]],
        [["bound", 1], ["<=", 0, 0], ["exists", "vector", 1], ["forall", "real", 2]],
        [["num", 0], ["origin"], ["bound", 0], ["expectation", 0, 1, 2]],
        [["and"], ["forall", "function", 0]],
        [["and"], ["forall", 0]],
        [["bound-real"]],
        [["origin"], ["==", 0, 0]],
        [["origin"], ["+", 0, 0]],
        [["num", "1/2"], ["apply", "F", "real", 0, ["integer"], 0]],
        [["origin"], ["num", 0], ["apply", "F", "real", 0, ["outcome", "real"], 0, 1]],
    ],
)
def test_ill_sorted_row_is_rejected(rows):
    Decoder(rows[:-1])
    with pytest.raises(BadInput):
        Decoder(rows)


def test_ring_separates_bound_variables_of_different_sorts():
    ring = Ring()
    formulas = [BUILDER(f"all(y*y >= y for y in {domain})") for domain in ("Reals", "Integers")]
    assert len({ring.get_canonical_id(term) for term in (*formulas, t.make_bound(0), t.make_bound(0, t.REAL))}) == 4


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (s.Instance(BUILDER("all(k*k >= k for k in Integers)"), BUILDER("1/2")), "expected the sort integer"),
        (s.Instance(BUILDER("all(F(y) > 0 for y in Reals)"), BUILDER("u")), "expected the sort real"),
        (s.Instance(BUILDER("any(y > 0 for y in Reals)"), BUILDER("x")), "expected an `all`"),
        (s.Instance(BUILDER("X > 0"), OUTCOME), "out of its scope"),
        (s.Instance(BUILDER("X > 0"), t.make_bound(0, t.OUTCOME)), "out of its scope"),
        (s.Obtain(BUILDER("all(F(y) > 0 for y in Reals)"), "c"), "expected an `any`"),
        (s.Obtain(BUILDER("any(y > 0 for y in Reals)"), "F"), "is in scope"),
        (s.Cases(BUILDER("X > 0"), (None,)), "expected a disjunction"),
        (s.Fact("integrality", (build_mean(), t.ZERO)), "integer terms"),
        (s.Fact("unfold", (t.make_variable(t.Symbol("F", t.REAL, 1), t.ZERO),)), "out of its scope"),
        (s.Fact("expectation-linear", (build_mean(), build_mean("2"), t.ONE)), "differ in their time"),
        (s.Fact("expectation-linear", (build_mean(), build_mean(), build_mean().args[2])), "out of its scope"),
        (s.Fact("expectation-monotone", (BUILDER("x"), t.ONE)), "expected an `expectation`"),
        (s.Fact("expectation-monotone", (build_mean(), build_mean().args[2])), "out of its scope"),
        (s.Lemma("reflexive", (("G", t.make_bound(0)), ("z", t.ONE))), "loose bound variable"),
        (s.Lemma("reflexive", (("G", t.ONE), ("z", build_mean().args[2]))), "loose bound variable"),
        (s.Lemma("reflexive", (("G", build_mean().args[2]), ("z", t.ONE))), "loose bound variable"),
        (build_define_step("w[t - 1](y)", "1"), "the base case"),
        (build_define_step("1", "w[t](y) + 1"), "another index"),
        (build_define_step("1", "sum(w[k](y) for k in range(t + 1))"), "another index"),
        (build_define_step("1", "sum(w[k - 1](y) for k in range(t + 2))"), "another index"),
        (build_define_step("1", "w[t - 1](w[t](y))"), "another index"),
        (build_define_step("1/2", "1", t.Symbol("w", t.INT, 1, (t.REAL,))), "needs a integer"),
        (build_define_step("1", "y", t.Symbol("w", t.REAL, 1, (t.INT,))), "loose bound variable"),
        (build_define_step("1", "y", t.Symbol("w", t.REAL, 1)), "loose bound variable"),
        (build_define_step("1", "1", t.Symbol("x", t.REAL, 1)), "is in scope"),
        (build_define_step("1", "w[t](y)", t.Symbol("w", t.REAL, 1, (t.REAL, t.REAL))), "out of its scope"),
    ],
)
def test_invalid_step_is_rejected(step, cause):
    with pytest.raises(Rejected, match=cause):
        check_claim(BUILDER.build_certificate(step, FINAL_STEP, lemmas=[LEMMA]))


def test_congruence_rejects_different_outcomes():
    for left, right in [
        (build_mean(), build_mean(outcome=OUTCOME)),
        [t.instantiate_body(build_mean().args[2], w) for w in (t.ORIGIN, OUTCOME)],
    ]:
        with pytest.raises(Rejected, match="got the outcomes"):
            SCHEMAS["congruence"](left, right)


def test_define_step_states_the_recursion_and_leaves_scope():
    step = build_define_step("y", "sum(w[t - 1](y + k) for k in range(n))")
    assert get_verdict(BUILDER.build_certificate(step, FINAL_STEP)) == "proved"

    def compute_value(time, y):
        return y if time <= 0 else compute_value(time - 1, y) + compute_value(time - 1, y + 1)

    for sequence, is_solution in [(compute_value, True), (lambda time, y: y, False)]:
        model = ReferenceModel({"w": sequence, "n": fmpq(2)}, domains={t.REAL: [fmpq(1, 2), fmpq(3)]})
        assert model.evaluate_term(build_conclusion(step, {})) is is_solution
    escaped = s.Fact("exp-log", (t.make_variable(SEQUENCE, t.ZERO, t.ZERO),))
    with pytest.raises(Rejected, match="out of its scope"):
        check_claim(BUILDER.build_certificate(s.Have(BUILDER("x >= 0"), (step, FINAL_STEP)), escaped, FINAL_STEP))


def build_positive_mean_certificate():
    """Prove E(F(X)) > 0 from F > 0, with a step of each new kind."""
    d = CertificateBuilder(
        reals=["X"], maps={"F(real)": "real"}, random=["X"], assume=["all(F(y) > 0 for y in Reals)"], goal="E(F(X)) > 0"
    )
    fact = s.Fact("expectation-monotone", (d("E(F(X))"), t.ZERO))
    clause = build_conclusion(fact, {}).args[1]
    value = d.statement.parse_expression("a test", "X", outcome=OUTCOME)
    instance = s.Instance(d.statement.hypotheses[0], value)
    on_cell = s.Obtain(clause.args[0], "omega"), instance, s.Clash(build_conclusion(instance, {}))
    unused = s.Define(SEQUENCE, t.ONE, t.make_bound(1, t.REAL))
    return d.build_certificate(unused, fact, s.Cases(clause, (on_cell, (s.Clash(clause.args[1]),))))


def test_expectation_proof_lists_its_fact():
    checked = check_claim(build_positive_mean_certificate())
    assert (checked.verdict, checked.assumes) == ("proved", ("expectation-monotone",))


def test_mutated_proof_never_proves_false_variant():
    """The variant assumes F > 0 only at the integers. Each mutant of its certificate must be rejected."""
    random, original = Random(6), build_positive_mean_certificate()
    false_statement = original["statement"] | {"assume": ["all(F(y) > 0 for y in Integers)"]}
    evidence = {key: original[key] for key in ("terms", "proof")}
    mutants = [mutate_document(evidence, random) for _ in range(400 * SAMPLE_MULTIPLIER)]
    sort_count = sum(container[key] == "real" for _, container, key in iter_entries(evidence))
    for mask in range(2**sort_count):  # every way to pass reals off as integers
        mutants.append(copy.deepcopy(evidence))
        entries = [(container, key) for _, container, key in iter_entries(mutants[-1]) if container[key] == "real"]
        for i, (container, key) in enumerate(entries):
            container[key] = "integer" if mask >> i & 1 else "real"
    for mutant in mutants[: 1500 * SAMPLE_MULTIPLIER]:
        assert call_or_none(check_claim, original | mutant | {"statement": false_statement}) is None, json.dumps(mutant)
        call_or_none(check_claim, original | mutant)


MINIMIZATION = {"reals": ["c", "x"], "assume": ["x <= 1"], "goal": "x <= c", "minimize": "c"}


def build_minimization_certificate():
    d = CertificateBuilder(**fix_minimized(MINIMIZATION, fmpq(1)))
    return build_certificate(
        MINIMIZATION,
        upper=1,
        at_upper=d.build_certificate(
            d.build_combination("x <= 1", "x > 1"), example={"dimension": 0, "values": {"x": 0}}
        ),
        lower="9/10",
        at_lower=build_counterexample(fix_minimized(MINIMIZATION, fmpq(9, 10)), x=1),
    )


def test_minimization_needs_both_endpoints():
    certificate = build_minimization_certificate()
    checked = check_claim(certificate)
    assert (checked.verdict, checked.lower, checked.upper, checked.vacuous) == ("bounded", fmpq(9, 10), 1, False)
    for key in ("lower", "upper"):
        assert get_verdict({k: v for k, v in certificate.items() if not k.endswith(key)}) == "unknown"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: {"upper": "19/20"}, "at_upper: expected a proof"),
        (lambda c: {"lower": "19/20"}, "at_lower: expected a counterexample"),
        (lambda c: {"upper": c["lower"], "at_upper": c["at_lower"]}, "at_upper: expected a proof"),
        (lambda c: {"lower": c["upper"], "at_lower": c["at_upper"]}, "at_lower: expected a counterexample"),
        (lambda c: {"at_upper": c["at_upper"] | {"proof": []}}, "stops before"),
        (lambda c: {"statement": MINIMIZATION | {"assume": []}}, "at_upper: expected a proof"),
        (lambda c: {"proof": []}, "evidence keys"),
    ],
)
def test_minimization_rejects_evidence_for_another_statement(change, cause):
    certificate = build_minimization_certificate()
    with pytest.raises(Rejected, match=cause):
        check_claim(certificate | change(certificate))
