"""The search proves claims with maps, quantifiers, sums and expectations, and the kernel accepts each proof."""

import json
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest

from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput
from dgproofs.search.portfolio import search_claim
from dgproofs.search.workers.messages import SearchTask, list_lemma_ids

DEFINITIONS = tomllib.loads((files("dgproofs") / "library" / "definitions.toml").read_text(encoding="utf-8"))
CLAIMS = {
    f"{stem}/{name}": table
    for stem in ("expectation", "sums", "language")
    for name, table in tomllib.loads(Path(__file__).with_name(f"{stem}.toml").read_text(encoding="utf-8")).items()
}


def iter_outcomes(table, lemmas=None, timeout_seconds=300):
    table = dict(table)
    hints = {key: table.pop(key) for key in ("proof", "defined") if key in table}
    included = {f"{x}({DEFINITIONS[x]['parameters']})": DEFINITIONS[x]["body"] for x in table.pop("include", [])}
    table |= {"let": included | table.get("let", {})} if included else {}
    return search_claim(SearchTask("claim", table, hints, lemmas or {}, timeout_seconds=timeout_seconds))


def find_certificate(table):
    outcome = next(iter_outcomes(table, {name: prove_lemma(name) for name in list_lemma_ids(table)}))
    assert outcome.certificate is not None, outcome.note
    return json.loads(json.dumps(outcome.certificate))


@cache
def prove_lemma(name):
    return find_certificate(CLAIMS[f"language/{name}"]) | {"id": name}


@pytest.mark.parametrize("name", CLAIMS)
def test_true_claim_is_proved(name):
    assert check_claim(find_certificate(CLAIMS[name])).verdict == "proved"


SQUARES = {"maps": {"F(real)": "real"}, "assume": ["all(F(y) >= y for y in Reals)"], "reals": ["a"]}


@pytest.mark.parametrize("hint", [{"at": "a**3"}, {"at": ["a**3"], "of": "all(F(y) >= y for y in Reals)"}])
def test_at_hint_instantiates_real_quantifier(hint):
    table = SQUARES | {"goal": "any(F(z) >= a**3 for z in Reals)", "proof": [hint]}
    assert check_claim(find_certificate(table)).verdict == "proved"


def test_at_hint_with_unmatched_sort_is_bad_input():
    with pytest.raises(BadInput, match=r"sorts of `at`: \(vector\)"):
        find_certificate(SQUARES | {"vectors": ["v"], "goal": "F(a) >= a", "proof": [{"at": "v"}]})


def test_define_hint_constructs_witness():
    hints = [
        {"define": "r[t]", "sorts": ["real"], "base": "1", "step": "2*r[t - 1]"},
        {"induct": "all(r[t] == 2**t for t in range(T + 1))"},
        {"induct": "all(r[t] >= t + 1 for t in range(T + 1))"},
        "r[T] >= T + 1",
    ]
    table = {"naturals": ["T"], "goal": "2**T >= T + 1", "proof": hints}
    assert check_claim(find_certificate(table)).verdict == "proved"


def test_use_hint_substitutes_map():
    lemma = SQUARES | {"goal": "F(F(a)) >= a"}
    table = {"reals": ["a"], "goal": "exp(exp(a)) >= a", "proof": [{"use": "twice", "with": {"F(y)": "exp(y)"}}]}
    outcome = next(iter_outcomes(table, {"twice": find_certificate(lemma) | {"id": "twice"}}))
    assert check_claim(json.loads(json.dumps(outcome.certificate))).cites == {"twice"}


def test_false_invariant_is_reported_with_counterexample():
    invariant = "all(sum(a[t] for t in range(n)) >= n + 1 for n in range(T + 1))"
    table = {
        "reals": ["a[t]"],
        "naturals": ["T"],
        "assume": ["all(a[t] >= 1 for t in range(T))"],
        "goal": "sum(a[t] for t in range(T)) >= T - 1",
        "proof": [{"induct": invariant}],
    }
    outcome = next(iter_outcomes(table, timeout_seconds=30))
    assert (outcome.failed_hint["path"], outcome.failed_hint["formula"]) == ("proof.1", invariant)
    assert "T" in outcome.failed_hint["counterexample"]["values"]
    assert "timeout" not in outcome.note


def test_counterexample_needs_no_definedness_proof():
    assert check_claim([*iter_outcomes({"reals": ["x"], "goal": "1/x <= 1"})][-1].certificate).verdict == "refuted"


def test_proof_that_equates_subgradients_gives_rewrite_in_note():
    table = {
        "vectors": ["a", "b", "p", "q"],
        "functions": {"h": {}},
        "assume": ["p == a - grad(h, p)", "q == b - grad(h, q)", "p == q"],
        "goal": "a == b",
    }
    *_, outcome = iter_outcomes(table, timeout_seconds=30)
    assert outcome.certificate is None
    assert "prox(h, step, a)" in outcome.note
