import re
from fractions import Fraction
from pathlib import Path

import pytest

import dgproofs

STATUSES = {
    "holds": """dg.proposition1 dg.proposition2 dg.lemma1 dg.lemma2 dg.lemma3 dg.harmonic dg.erm-upper-bound
        dg.theorem2 dg.theorem2.regression oco.ogd oco.lower-bound oco.ogd-strongly-convex oco.linearisation
        oco.exp-concave-losses oco.metagrad-consequences oco.strongly-convex-exp-concave dg.unrestricted-value
        dg.motzkin-straus
        dg.ftpl oco.optimistic-ftrl
        oco.ons oco.metagrad oco.maler oco.stochastic-rates dg.sharp-lower-bound dg.one-round-value""",
    "corrected": """dg.theorem1 dg.corollary1 dg.ball-radius dg.erm-optimal dg.theorem3 dg.theorem4
        dg.erm-extrapolation""",
    "false": "dg.lemma4 dg.theorem1.proof",
    "cited": "dg.hastad oco.experiments",
    "open": """dg.computational-gap dg.extrapolation-upper-bound dg.lipschitz-hardness dg.regularisation
        dg.marginal-convergence dg.appendix-feasibility oco.logarithmic-lower-bounds oco.random-signs
        oco.metagrad-other-losses oco.optimistic-rates oco.adaptation-limits""",
}
EXPECTED = {id: status for status, ids in STATUSES.items() for id in ids.split()}


@pytest.fixture(scope="module")
def verified():
    return dgproofs.verify()


def test_findings_have_expected_status(verified):
    assert {finding["id"]: finding["status"] for finding in verified.to_json()["findings"]} == EXPECTED


def test_plain_verify_marks_findings_with_prose(cli_runner):
    output = cli_runner("verify", "dg.harmonic", "dg.lemma1").stdout
    rows = {row.split()[1]: row for row in output.splitlines() if row.startswith("holds")}
    assert rows["dg.lemma1"].endswith("†")
    assert not rows["dg.harmonic"].endswith("†")
    assert "† Part of the statement is left to prose" in output


def test_bundled_claims_have_examples(verified):
    assert {claim["vacuous"] for claim in verified.to_json()["claims"]} == {False}


def test_lemma_4_fails_with_exact_numbers(verified):
    (failure,) = verified["dg.lemma4.in-q"].to_json()["fails"]
    assert (Fraction(failure["left"]), Fraction(failure["right"])) == (Fraction(7, 400), Fraction(1, 32))


def test_theorem_1_assumptions_do_not_read_plays(verified):
    statement = verified["dg.theorem1.long"].checked.statement
    assumed = [h for i, h in enumerate(statement.hypotheses) if i not in statement.recursion]
    assert statement.symbols["x"] not in {symbol for hypothesis in assumed for symbol in hypothesis.symbols}
    assert statement.symbols["x"] in statement.definitions[statement.symbols["w"]].symbols


def test_manual_lists_each_finding_with_status():
    page = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"^\| `([\w.-]+)` \| (\w+) \|", page, re.MULTILINE)) == EXPECTED


@pytest.mark.parametrize("id", ["dg.lemma4", "dg.theorem2.regret", "oco.ogd.regret"])
def test_certificates_are_rebuilt_from_the_claim_files_alone(id, cli_runner, tmp_path):
    proved = cli_runner("prove", id, "--certificates", tmp_path / "rebuilt", "--timeout", 300)
    assert proved.returncode == 0, proved.stdout
    assert cli_runner("verify", id, "--certificates", tmp_path / "rebuilt").returncode == 0
