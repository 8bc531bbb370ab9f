"""Thirteen classes of bug known from proof checkers. Each test's name has the number of its class."""

import ast
import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest
from flint import fmpq, fmpq_mat

import dgproofs.kernel
from dgproofs.claims.certificate_store import check_certificate
from dgproofs.claims.claims import read_claim
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected, require_true
from dgproofs.kernel.models.exact_reals import Field
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.syntax.printer import format_term
from tests.certificates import CertificateBuilder, build_counterexample, build_sequence, get_verdict

TRUE_CLAIM = CertificateBuilder(reals=["x"], assume=["x > 1"], goal="x > 0")
FALSE_CLAIM = CertificateBuilder(reals=["x"], goal="x > 0")
STEP = TRUE_CLAIM.build_combination("x > 1", "x <= 0", s.Product((), fmpq(1)))
DISJUNCTIVE_CLAIM = CertificateBuilder(reals=["x"], assume=["x > 1 or x < -1"], goal="x > 0")  # false
KERNEL_FILES = sorted(Path(dgproofs.kernel.__file__).parent.rglob("*.py"))


def assert_rejected(certificate, cause):
    with pytest.raises(Rejected, match=cause):
        check_claim(certificate)


def test_fault_01_empty_proof_is_rejected():
    assert get_verdict(TRUE_CLAIM.build_certificate(STEP)) == "proved"
    assert_rejected(TRUE_CLAIM.build_certificate(), "stops before")
    assert_rejected(TRUE_CLAIM.build_certificate(s.Combine(())), "strictly positive")


def test_fault_01_empty_or_missing_case_is_rejected():
    split = DISJUNCTIVE_CLAIM("x > 1 or x < -1")
    assert_rejected(DISJUNCTIVE_CLAIM.build_certificate(s.Cases(split, ((STEP,), ()))), "stops before")
    assert_rejected(DISJUNCTIVE_CLAIM.build_certificate(s.Cases(split, ((STEP,), None))), "stops before")
    assert_rejected(DISJUNCTIVE_CLAIM.build_certificate(s.Cases(split, ((STEP,),))), "one entry for each")


def test_fault_02_proof_of_another_statement_is_rejected():
    data = json.dumps(TRUE_CLAIM.build_certificate(STEP)).encode()
    assert check_certificate(read_claim("c", TRUE_CLAIM.table), data).checked.verdict == "proved"
    with pytest.raises(Rejected, match="stale"):
        check_certificate(read_claim("c", FALSE_CLAIM.table), data)
    assert_rejected(FALSE_CLAIM.build_certificate(STEP), "not known")


def test_fault_02_incomplete_proof_is_rejected():
    assert_rejected(TRUE_CLAIM.build_certificate(s.Have(TRUE_CLAIM("x > 0"), (STEP,))), "stops before")


def test_fault_03_hypothesis_is_local_to_branch():
    split = DISJUNCTIVE_CLAIM("x > 1 or x < -1")
    assert_rejected(DISJUNCTIVE_CLAIM.build_certificate(s.Cases(split, ((STEP,), (STEP,)))), "not known")
    assert_rejected(DISJUNCTIVE_CLAIM.build_certificate(s.Cases(split, ((STEP,), None)), STEP), "not known")


def test_fault_03_negated_obligation_is_unavailable_in_goal_proof():
    d = CertificateBuilder(reals=["x"], assume=["x >= 1"], goal="sqrt(x) > 5")
    step = d.build_combination("x >= 1", "x < 0")
    step = s.Combine((*step.parts, s.Product((), fmpq(1))))
    assert_rejected(d.build_certificate(step, defined=[(step,)]), "`x < 0`, which is not known")


def test_fault_03_induction_hypothesis_covers_only_earlier_indices():
    d = CertificateBuilder(naturals=["n"], goal="all(t < 9 for t in range(n))")
    least = s.Obtain(d("any(t >= 9 for t in range(n))"), "k")
    at_itself = s.Instance(d("all(t < 9 for t in range(k))"), d("k"))
    assert_rejected(d.build_certificate(least, at_itself, s.Clash(d("k < 9"))), "`k < 9`, which is not known")


def test_fault_03_obtained_name_is_local_to_branch():
    d = CertificateBuilder(naturals=["n"], assume=["any(t > 0 for t in range(n))"], goal="n > 5")
    inner = (s.Obtain(d("any(t > 0 for t in range(n))"), "k"), s.Clash(d("n >= 0")))
    outside = s.Fact("integrality", (d("k"), d("n")))
    assert_rejected(d.build_certificate(s.Have(d("n >= 0"), inner), outside), "out of its scope")


def test_fault_04_gram_matrix_and_factor_entries_are_checked():
    d = CertificateBuilder(reals=["x", "y", "z"], goal="(x + 2*y + 3*z)**2 >= 0")
    matrix = fmpq_mat([[1, 2, 3], [2, 4, 6], [3, 6, 9]])
    gram = s.Gram((), (d("x"), d("y"), d("z")), matrix, {"weights": [1], "columns": [[1, 2, 3]]})
    valid = d.build_certificate(d.build_combination("(x + 2*y + 3*z)**2 < 0", gram))
    assert get_verdict(valid) == "proved"
    for row, column in [(i, j) for i in range(3) for j in range(i + 1)] + [(3, j) for j in range(3)]:
        for change in (1, -1):
            mutant = copy.deepcopy(valid)
            _, _, _, triangle, psd = mutant["proof"][0][1][1]
            [*triangle, *psd["columns"]][row][column] += change
            assert_rejected(mutant, "dominant|is left")


@pytest.mark.parametrize("spoilt", range(4))
def test_fault_04_witness_entries_are_checked(spoilt):
    point = [int(i == spoilt) for i in range(4)]
    assert_rejected(
        build_counterexample({"vectors": ["x"], "assume": ["x == 0"], "goal": "0 > 1"}, 4, x=point), "does not satisfy"
    )
    entries = build_sequence(0, {str(i): -entry for i, entry in enumerate(point)})
    assert_rejected(build_counterexample({"naturals": ["n[t]"], "goal": "0 > 1"}, n=entries), "does not satisfy")


@pytest.mark.parametrize("reference", [-1, 1, 2])
def test_fault_05_term_reference_must_index_earlier_row(reference):
    assert_rejected(
        TRUE_CLAIM.build_certificate() | {"terms": [["num", 1], ["-", reference], ["num", 2]]}, "a reference to a term"
    )


def test_fault_05_lemmas_cannot_cite_themselves_or_later_ones():
    def build_citing_steps(id):
        return s.Lemma(id, (("x", FALSE_CLAIM("x")),)), s.Clash(FALSE_CLAIM("x > 0"))

    for lemmas in (
        [FALSE_CLAIM.build_lemma("p", *build_citing_steps("p"))],
        [
            FALSE_CLAIM.build_lemma("p", *build_citing_steps("q")),
            FALSE_CLAIM.build_lemma("q", *build_citing_steps("p")),
        ],
    ):
        assert_rejected(FALSE_CLAIM.build_certificate(*build_citing_steps("p"), lemmas=lemmas), "not proved before")


@pytest.mark.parametrize("path", KERNEL_FILES, ids=lambda path: path.name)
def test_fault_06_kernel_has_no_assert_or_unraised_error(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    assert not any(isinstance(node, ast.Assert) for node in nodes)
    dropped = [node.value.func for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)]
    errors = ("Rejected", "BadInput", "Located", "IllSorted", "Error", "error")
    assert not [name for name in map(ast.unparse, dropped) if name.endswith(errors)]


def test_fault_06_invalid_proof_is_rejected_in_optimized_mode(tmp_path):
    wrong = FALSE_CLAIM.build_certificate(FALSE_CLAIM.build_combination("x <= 0", s.Product((), fmpq(1))))
    for certificate, code in [(TRUE_CLAIM.build_certificate(STEP), 0), (wrong, 1)]:
        (path := tmp_path / "c.json").write_text(
            json.dumps(certificate | {"example": {"dimension": 0, "values": {"x": 2}}})
        )
        command = [sys.executable, "-O", "-m", "dgproofs", "check", path]
        assert subprocess.run(command, capture_output=True, check=False).returncode == code


def test_fault_07_unknown_and_timeout_exit_with_1(cli_runner, tmp_path):
    fermat = '[c]\nnaturals = ["a", "b", "c"]\ngoal = "a*b == 0 or a**5 + b**5 != c**5"\n'
    (tmp_path / "fermat.toml").write_text(fermat)
    for command in (["verify"], ["prove", "--timeout", "0.2"]):
        process = cli_runner(*command, "fermat.toml", "--json")
        assert (process.returncode, json.loads(process.stdout)["claims"][0]["verdict"]) == (1, "unknown")


def test_fault_07_one_sided_bound_is_unknown():
    d = CertificateBuilder(reals=["x"], assume=["x <= 1"], maximize="x")
    assert get_verdict(d.build_certificate(d.build_combination("x <= 1", "x > 1"), upper=1)) == "unknown"


def test_fault_08_symbolic_object_has_no_truth_value():
    for symbolic in (TRUE_CLAIM("x > 0"), t.FALSE, Field().apply_function("sqrt", fmpq(2))):
        with pytest.raises(TypeError):
            bool(symbolic)
        with pytest.raises(Rejected):
            require_true(symbolic, "not the value True")


def test_fault_09_negative_weight_is_rejected():
    d = CertificateBuilder(reals=["x"], assume=["x < 0"], goal="x > 0")
    assert_rejected(d.build_certificate(d.build_combination("x < 0", ("x <= 0", -1))), "negative")


def test_fault_09_combination_requires_strict_part():
    d = CertificateBuilder(reals=["x"], assume=["x >= 0"], goal="x > 0")
    assert_rejected(d.build_certificate(d.build_combination("x >= 0", "x <= 0")), "strictly positive")
    d = CertificateBuilder(reals=["x"], goal="x*x > 0")
    assert_rejected(d.build_certificate(d.build_combination("x*x <= 0", d.build_square("x"))), "strictly positive")
    assert_rejected(d.build_certificate(s.Combine((s.Product((), fmpq(0)),))), "strictly positive")


def test_fault_09_cleared_divisor_must_be_non_zero():
    d = CertificateBuilder(reals=["x"], goal="x/x >= 1")
    assert_rejected(d.build_certificate(d.build_combination("x/x < 1", divisors=["x"])), "needs 1 proofs")
    lemma = d.build_lemma("p", d.build_combination("x/x < 1", divisors=["x"]))
    assert_rejected(TRUE_CLAIM.build_certificate(STEP, lemmas=[lemma]), "`x != 0`, which is not known")
    assert_rejected(
        TRUE_CLAIM.build_certificate(STEP, lemmas=[d.build_lemma("p", d.build_combination("x/x < 1"))]), "is left"
    )


def test_fault_09_empty_range_has_no_instance_or_extremum():
    d = CertificateBuilder(naturals=["n"], assume=["all(0 > 1 for t in range(n))"], goal="0 > 1")
    assert_rejected(
        d.build_certificate(s.Instance(d.statement.hypotheses[1], t.ZERO), s.Clash(d("0 > 1"))), "not known"
    )
    assert_rejected(
        build_counterexample({"naturals": ["n"], "goal": "max(t for t in range(n)) < 0"}, n=0), "empty range"
    )


def test_fault_10_binder_does_not_capture():
    d = CertificateBuilder(
        naturals=["t", "n"], let={"outer": "t", "total(x)": "sum(x for t in range(n))"}, goal="0 > 1"
    )
    for text in ("total(t)", "sum(outer for t in range(n))"):
        assert d(text) is d("sum(t for s in range(n))") is not d("sum(t for t in range(n))")
    assert d("sum(total(t) for t in range(n))") is d("sum(sum(i for j in range(n)) for i in range(n))")


def test_fault_10_step_cannot_introduce_loose_variable_or_reuse_name():
    d = CertificateBuilder(naturals=["n"], assume=["any(t > 0 for t in range(n))"], goal="n > 5")
    assert_rejected(d.build_certificate(s.Obtain(d.statement.hypotheses[1], "n")), "new name")
    assert_rejected(d.build_certificate(s.Fact("integrality", (t.make_bound(0), t.ONE))), "out of its scope")
    lemmas = [TRUE_CLAIM.build_lemma("p", STEP)]
    assert_rejected(d.build_certificate(s.Lemma("p", (("x", t.make_bound(0)),)), lemmas=lemmas), "loose bound variable")
    assert_rejected(d.build_certificate(s.Lemma("p", (("x", d("k")),)), lemmas=lemmas), "out of scope")


def test_fault_10_definition_has_no_free_variable():
    with pytest.raises(BadInput, match="unknown name s"):
        CertificateBuilder(define={"w[t]": "s + t"}, goal="all(w[s] > 0 for s in range(3))")
    with pytest.raises(BadInput, match="unknown name t"):
        CertificateBuilder(let={"g(x)": "x + t"}, goal="all(g(1) > 0 for t in range(3))")


@pytest.mark.parametrize(
    "text", ["x - (y - 1)", "x/(y*x)", "(-x)**2", "-x**2", "(x**2)**3", "x/(1/2)", "(x if x > y else y) + 1"]
)
def test_fault_11_printer_round_trips_precedence(text):
    d = CertificateBuilder(reals=["x", "y"], goal="x > y")
    assert format_term(d(text)) == text


def test_fault_11_parser_keeps_numbers_exact_and_names_unnormalized():
    d = CertificateBuilder(reals=["a[t]"], naturals=["l", "n"], goal="0 > 1")
    assert d("0.1 + 0.2") is d("0.3") is t.make_number(fmpq(3, 10))
    assert d("1.00000000000000000000001") is not t.ONE
    assert d("sum(a[l] for ℓ in range(n))") is d("sum(a[l] for t in range(n))")


def test_fault_12_checks_share_no_state():
    uses = (
        s.Lemma("p", (("x", TRUE_CLAIM("x")),)),
        s.Cases(TRUE_CLAIM("x <= 1 or x > 0"), ((s.Clash(TRUE_CLAIM("x > 1")),), None)),
    )
    valid = TRUE_CLAIM.build_certificate(
        s.Fact("exp-log", (TRUE_CLAIM("x"),)), *uses, STEP, lemmas=[TRUE_CLAIM.build_lemma("p", STEP)]
    )
    before = copy.deepcopy(valid)
    assert check_claim(valid).assumes == ("exp-log",)
    assert_rejected(valid | {"lemmas": []}, "not proved before")
    assert_rejected(FALSE_CLAIM.build_certificate(STEP), "not known")
    assert check_claim(TRUE_CLAIM.build_certificate(STEP)).assumes == ()
    assert valid == before


def test_fault_12_replay_cache_requires_same_statement_and_lemmas():
    uses = (
        s.Lemma("p", (("x", TRUE_CLAIM("x")),)),
        s.Cases(TRUE_CLAIM("x <= 1 or x > 0"), ((s.Clash(TRUE_CLAIM("x > 1")),), None)),
    )
    valid, replayed = (
        TRUE_CLAIM.build_certificate(*uses, s.Clash(TRUE_CLAIM("x > 0")), lemmas=[TRUE_CLAIM.build_lemma("p", STEP)]),
        {},
    )
    first, second = check_claim(valid, replayed), check_claim(valid, replayed)
    assert first.proof is second.proof
    other = valid["lemmas"][0] | {"statement": TRUE_CLAIM.table | {"assume": ["x > 1", "x > 2"]}}
    for changed in ({"lemmas": []}, {"lemmas": [other]}, {"statement": FALSE_CLAIM.table}):
        with pytest.raises(Rejected):
            check_claim(valid | changed, replayed)


def test_fault_12_work_counter_resets_after_rejection():
    with pytest.raises(BadInput, match="steps of work"):
        check_claim(build_counterexample({"goal": "sum(1/t for t in range(1, 10**6)) < 0"}))
    assert get_verdict(TRUE_CLAIM.build_certificate(STEP)) == "proved"


@pytest.mark.parametrize("again", ["1", "2/2", "sqrt(2)*sqrt(1/2)", "sqrt(3 + 2*sqrt(2)) - sqrt(2)"])
def test_fault_13_equal_points_get_equal_values(again):
    table = {"vectors": ["x", "y"], "functions": {"f": {}}, "goal": "x != y or grad(f, x) == grad(f, y)"}
    data = [{"point": [1], "gradient": [0], "value": 0}, {"point": [again], "gradient": [1], "value": 0}]
    assert_rejected(build_counterexample(table, 1, x=[1], y=[again], f={"data": data}), "two samples at the point")


def test_fault_13_index_key_must_be_canonical():
    with pytest.raises(BadInput, match="keys such as"):
        check_claim(
            build_counterexample({"reals": ["a[t]"], "goal": "a[1] > 0"}, a=build_sequence(0, {"1": 0, "01": 1}))
        )


@pytest.mark.parametrize("value", ["1/2", "sqrt(2)", "0.5"])
def test_fault_13_natural_must_be_integer(value):
    assert_rejected(build_counterexample({"naturals": ["n"], "goal": "n == 0 or n >= 2"}, n=value), "fractional")
    assert_rejected(
        build_counterexample({"naturals": ["n[t]"], "goal": "0 > 1"}, n=build_sequence(value)), "fractional"
    )
