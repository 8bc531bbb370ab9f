"""Exports of real certificates compile with only the standard axioms, and fail to compile after tampering."""

import re
import shutil
from pathlib import Path

import pytest

import dgproofs
from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import load_bundled_files, read_claim_file
from dgproofs.exporters.coq import prelude
from dgproofs.exporters.coq.statement_printer import RESERVED_NAMES
from tests.coq import STANDARD_AXIOMS, assert_compiles, needs_coq, parse_assumptions, run_coqc

LEMMAS = Path(__file__).parents[2] / "claims" / "lemmas.toml"


def prove_claims(directory, text):
    path = directory / "claims.toml"
    path.write_text(text, encoding="utf-8")
    dgproofs.prove(path)
    return path


@pytest.fixture(scope="module")
def lemmas(tmp_path_factory):
    path = Path(shutil.copy(LEMMAS, tmp_path_factory.mktemp("lemmas")))
    assert dgproofs.prove(path).ok
    return path


@pytest.fixture(scope="module")
def bundled_export():
    return dgproofs.export()


def test_every_bundled_claim_exports_with_its_side_theorems(bundled_export):
    claim_ids = {key for entries in load_bundled_files().values() for key, e in entries.items() if isinstance(e, Claim)}
    assert (bundled_export.problems, bundled_export.omissions) == ((), ())
    assert {theorem.claim for theorem in bundled_export.theorems} == {c.id for c in bundled_export.claims} >= claim_ids
    with_example = {claim.id for claim in bundled_export.claims if claim.verdict == "proved" and claim.witness}
    assert {theorem.claim for theorem in bundled_export.side_theorems if theorem.kind == "example"} == with_example


@needs_coq
def test_export_of_sampled_claims_compiles(tmp_path, lemmas):
    export = dgproofs.export(lemmas)
    assert [(theorem.claim, theorem.kind) for theorem in export.theorems] == [
        (claim_id, claim.expect) for claim_id, claim in read_claim_file(lemmas).items()
    ]
    assert_compiles(export.text, tmp_path)


@needs_coq
def test_tampered_export_fails_to_compile(tmp_path, lemmas):
    changes = [
        ("gd-one-step", r"best\) / 6\.", "best) / 7."),  # a stronger goal
        ("young", r"(Definition (?:data|step)''.*?\(Weight )1 ", r"\g<1>3 "),  # the certificate
        ("projected-step", r"\(u - proj K x\) <= 0\)\.", "(u - proj K x) <= 1)."),  # a definition
        ("three-directions", r">= 3 / 4\)\.", ">= 0)."),  # the negation of a true statement
    ]
    for claim_id, old, new in changes:
        tampered, count = re.subn(old, new, dgproofs.export(lemmas, claim_id).text, count=1)
        run = run_coqc(tampered, tmp_path)
        assert (count, run.returncode, "Syntax error" in run.stderr) == (1, 1, False), claim_id


@needs_coq
def test_admitted_proof_is_listed_as_nonstandard_assumption(tmp_path, lemmas):
    head, _, tail = dgproofs.export(lemmas, "young").text.rpartition("Proof.\nexact")
    run = run_coqc(head + "Admitted." + tail.partition("Qed.")[2], tmp_path)
    assert run.returncode == 0
    assert parse_assumptions(run.stdout) - STANDARD_AXIOMS == {"claim_young_example"}


def test_statement_keeps_names_and_notation_of_claim(lemmas):
    assert (
        """Theorem claim_projected_step :
  forall (E : InnerProductSpace) (eta : R) (x u : E) (f : Func E) (K : Domain E),
  let x1 := proj K (x - eta * grad f x) in
  closed_convex K ->
  convex f 0 ->
  eta > 0 ->
  member K u ->
  f x - f u <= (sqnorm (x - u) - sqnorm (x1 - u)) / (2 * eta) + eta * sqnorm (grad f x) / 2.
"""
        in dgproofs.export(lemmas, "projected-step").text
    )


def test_prelude_omits_unused_blocks(lemmas):
    young, smooth = (
        prelude.find_identifiers(dgproofs.export(lemmas, claim_id).text) for claim_id in ("young", "gd-one-step")
    )
    assert "cocoercivity" in smooth
    assert young.isdisjoint({"cocoercivity", "Func", "hull", "exp_taylor", "big"})


@needs_coq
def test_export_of_upper_and_lower_bounds_compiles(tmp_path):
    text = """
    [step]
    naturals = ["T"]
    vectors = ["x[t]", "u"]
    functions."f[t]" = { lipschitz = "1" }
    sets.K = { diameter = "1" }
    assume = ["x[1] in K", "u in K", "all(x[t + 1] == proj(K, x[t] - grad(f[t], x[t])/2) for t in range(1, T))"]
    maximize = "sum(f[t](x[t]) - f[t](u) for t in range(1, T + 1))"
    set = { T = 3 }
    """
    export = dgproofs.export(prove_claims(tmp_path, text))
    assert [theorem.kind for theorem in export.theorems] == ["upper", "lower"]
    assert "With T = 3." in export.text
    assert_compiles(export.text, tmp_path)


@needs_coq
def test_export_of_vacuous_claim_compiles_with_note(tmp_path):
    export = dgproofs.export(
        prove_claims(tmp_path, '[empty]\nreals = ["x"]\nassume = ["x > 1", "x < 0"]\ngoal = "x == 5"')
    )
    assert export.problems == ("empty: vacuous: the assumptions contradict each other",)
    assert "VACUOUS" in export.text
    assert_compiles(export.text, tmp_path)


@needs_coq
def test_export_escapes_ids_titles_and_names(tmp_path):
    python_keywords = {"as", "else", "for", "if", "in", "return", "with", "True", "False"}
    builtin_names = {"abs", "dot", "exp", "grad", "norm", "proj", "sqnorm", "sqrt", "sum"}
    names = [
        *sorted(RESERVED_NAMES - python_keywords - builtin_names),
        "σ",
        "u03c3",
        "_",
        "S",
        "O",
        "I",
        "t",
        "check_sound",
        "conj",
        "E_1",
    ]
    total = " + ".join([*names, "Qed", "sum(i for i in range(n))"])
    text = f"""
    ['*) Axiom cheat : False. (* " <script>']
    title = '''(*) *) Admitted. " (* \\input{{x}} % σ \u202e <script>alert(1)</script> (*'''
    source = "*)"
    reals = {names}
    naturals = ["n"]
    vectors = ["Rplus"]
    functions.Rle = {{}}
    let.Qed = "Rle(Rplus) + ln*log(2)"
    goal = "{total} + 1 > {total}"

    ["σ.1"]
    reals = ["E", "e1", "basis"]
    goal = "E + e1 > basis"
    expect = "refuted"

    ["σ-1_refuted"]
    goal = "1 > 0"
    """
    export = dgproofs.export(prove_claims(tmp_path, text))
    assert export.ok
    assert len({theorem.name for theorem in export.theorems}) == 3
    assert "<script>alert(1)</script>" in export.text
    assert_compiles(export.text, tmp_path)


def test_reserved_names_cover_vocabulary_used_in_statements(bundled_export):
    vocabulary = {name for block in prelude.load_library() if block.is_vocabulary for name in block.defined_names}
    text = bundled_export.text
    for statement in re.findall(r"^Theorem \w+ :(.*?)^Proof", text, re.DOTALL | re.MULTILINE):
        assert prelude.find_identifiers(statement) & vocabulary <= RESERVED_NAMES
