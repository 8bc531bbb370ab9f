"""Claim files for the tests of `explain` and `report`, proved once by the real search."""

import json
from functools import cache

import pytest

import dgproofs

HOSTILE = (
    "<script>document.title='hit'</script>",
    '"><img src=x onerror=alert(1)>',
    "a *) b (* {{ 7*7 }}",
    "50% & $x^2_$ #1 ~{",
    r"\input{absent} ^^5cinput \end{document}",
    "β̂ ≠ Erdős² 漢 \x1b[31m",
)
CLAIMS = r"""
[young]
source = "Young 1912"
reals = ["eps"]
vectors = ["a", "b"]
assume = ["eps > 0"]
goal = "2*dot(a, b) <= eps*sqnorm(a) + sqnorm(b)/eps"

[step]
reals = ["eta"]
vectors = ["x", "u"]
functions.f = {}
sets.K = {}
let.x1 = "proj(K, x - eta*grad(f, x))"
assume = ["eta > 0", "u in K"]
goal = "f(x) - f(u) <= (sqnorm(x - u) - sqnorm(x1 - u))/(2*eta) + eta*sqnorm(grad(f, x))/2"

[tangent]
reals = ["t"]
assume = ["t >= 1"]
goal = "log(t + 1) - log(t) <= 1/t"

[harmonic]
naturals = ["T"]
let."H(n)" = "sum(1/s for s in range(1, n + 1))"
goal = "H(T) >= log(T + 1)"
[[harmonic.proof]]
induct = "all(H(n) >= log(n + 1) for n in range(0, T + 1))"
by = [{ cases = "n == 0" }, { use = "tangent", with = { t = "n" } }]

[triangle]
reals = ["a", "b"]
goal = "abs(a + b) <= abs(a) + abs(b)"

[vacuous]
reals = ["a"]
assume = ["a > 1", "a < 0"]
goal = "a == 7"

[peak]
reals = ["x"]
maximize = "2*x - x**2"

[steep]
reals = ["k"]
vectors = ["x", "y"]
functions.f = {}
sets.K = {}
assume = ["x in K", "y in K"]
goal = "f(y) <= f(x) + k"
expect = "refuted"
witness = { k = 0, x = [0], y = [2], f = { hessian = [[2]], linear = [0], constant = 0 }, K = { points = [[0], [2]] } }

[error]
status = "false"
title = "Lemma 1"
summary = "The function may rise."
claims = ["steep"]
breaks = ["theorem"]

[theorem]
status = "corrected"
title = "Theorem 2"
summary = "It holds with T + 1."
claims = ["harmonic"]
breaks = ["error"]
"""


def build_hostile_claims():
    """Each text as an id, a title and a source: of a lemma, of its user, of a refuted claim and of a finding."""
    tables = []
    for text in HOSTILE:
        lemma, user, wrong, finding = (json.dumps(f"{text}{end}", ensure_ascii=False) for end in ("", "!", "?", "."))
        prose = f"title = {lemma}\nsource = {lemma}\n"
        tables += [
            f'[{lemma}]\n{prose}reals = ["a"]\ngoal = "exp(a) >= 1 + a"',
            f'[{user}]\n{prose}reals = ["a"]\ngoal = "exp(a) >= a"\nproof = [{{ use = {lemma} }}]',
            f'[{wrong}]\n{prose}vectors = ["é_x"]\ngoal = "sqnorm(é_x) < 0"\nexpect = "refuted"',
            f'[{finding}]\n{prose}status = "false"\nsummary = {lemma}\ninformal = {lemma}\n'
            f"claims = [{user}, {wrong}]\nbreaks = [{finding}]",
        ]
    return "\n".join(tables)


@cache
def _prove_file(path, text):
    path.write_text(text, encoding="utf-8")
    run = dgproofs.prove(path, jobs=1)
    assert [result.id for result in run.claims if result.verdict == "unknown"] == []
    return path


@pytest.fixture
def claims(tmp_path_factory):
    return _prove_file(tmp_path_factory.getbasetemp() / "readable.toml", CLAIMS)


@pytest.fixture
def hostile(tmp_path_factory):
    return _prove_file(tmp_path_factory.getbasetemp() / "hostile.toml", build_hostile_claims())


@cache
def explain_papers():
    return dgproofs.explain(*(entry.id for entry in dgproofs.verify().claims))


@cache
def report_papers():
    return dgproofs.report()
