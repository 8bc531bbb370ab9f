import json

import pytest

from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.polynomials import Ring
from dgproofs.kernel.proofs.rules import Lemma
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import NO_DEADLINE
from dgproofs.search.hint_interpreter import HintInterpreter
from dgproofs.search.portfolio import search_claim
from dgproofs.search.tableau.branch import Branch
from dgproofs.search.tableau.preprocessing import process_formula_queue
from dgproofs.search.workers.messages import SearchTask, list_lemma_ids

GROWTH = {
    "reals": ["mu"],
    "vectors": ["x", "y"],
    "functions": {"f": {"mu": "mu"}},
    "goal": "dot(grad(f, x) - grad(f, y), x - y) >= mu*sqnorm(x - y)",
}
SERIES = {"naturals": ["T"], "assume": ["T >= 1"], "goal": "sum(1/t**2 for t in range(1, T + 1)) < 2"}


def search_with_hints(table, proof=None, lemmas=None, seconds=120, **hints):
    *_, outcome = search_claim(
        SearchTask("claim", table, hints | ({"proof": proof} if proof else {}), lemmas or {}, timeout_seconds=seconds)
    )
    return outcome


def check_outcome(outcome):
    assert outcome.certificate is not None, outcome.note
    return check_claim(json.loads(json.dumps(outcome.certificate)))


@pytest.fixture(scope="module")
def growth():
    return {"growth": search_with_hints(GROWTH).certificate | {"id": "growth"}}


def build_sequence_claim(mu, declared):
    return {
        "naturals": ["n"],
        "vectors": ["z[t]"],
        "functions": {"g[t]": {"mu": declared}},
        "goal": f"dot(grad(g[n], z[n]) - grad(g[n], z[0]), z[n] - z[0]) >= {mu}*sqnorm(z[n] - z[0])",
    }


def use_growth(mu):
    return [{"use": "growth", "with": {"mu": mu, "f": "g[n]", "x": "z[n]", "y": "z[0]"}}]


def test_induct_hint_proves_goal_with_stronger_invariant():
    invariant = "all(sum(1/t**2 for t in range(1, n + 1)) <= 2 - 1/n for n in range(1, T + 1))"
    assert check_outcome(search_with_hints(SERIES, [{"induct": invariant}])).verdict == "proved"


def test_use_hint_accepts_sequence_member_of_subclass(growth):
    result = check_outcome(search_with_hints(build_sequence_claim("1", "2"), use_growth("1"), growth))
    assert any(isinstance(step, Lemma) for step in result.proof)
    assert result.assumes == ("class-inclusion", "convexity")


def test_use_hint_rejects_function_of_superclass(growth):
    outcome = search_with_hints(build_sequence_claim("2", "1"), use_growth("2"), growth, seconds=3)
    assert outcome.certificate is None or check_outcome(outcome).verdict == "refuted"


def test_false_hint_is_reported_and_yields_no_certificate():
    outcome = search_with_hints(SERIES, ["T > 0", "T > 5"], seconds=5)
    assert outcome.certificate is None
    assert "proof.2, `T > 5`" in outcome.note


def test_obtain_hint_binds_witness_for_later_hints():
    table = {
        "reals": ["a[t]"],
        "naturals": ["T"],
        "assume": ["T >= 1", "all(a[t] <= 3 for t in range(T))"],
        "goal": "max(a[t] for t in range(T)) <= 3",
    }
    hints = [{"obtain": "any(a[j] == max(a[t] for t in range(T)) for j in range(T))"}, {"at": "j"}]
    assert check_outcome(search_with_hints(table, hints)).verdict == "proved"


def test_defined_hints_prove_divisor_nonzero():
    table = {"naturals": ["T"], "define": {"a[t]": "1 if t == 0 else a[t - 1] + t"}, "goal": "a[T]/a[T] == 1"}
    invariant = {"induct": "all(a[t] >= 1 for t in range(T + 1))"}
    assert check_outcome(search_with_hints(table, seconds=20, defined=[invariant])).verdict == "proved"


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        ({"hav": "T > 0"}, "must be a formula, or a table"),
        ({"have": "T > 0", "with": {}}, "unknown key 'with'"),
        ("U > 0", "unknown name U"),
        ({"induct": "T > 0"}, "induct takes all"),
        ({"use": "absent"}, "id of a proved claim"),
        ({"use": "growth", "with": {"nu": "1"}}, "growth has no nu"),
        ({"use": "growth"}, "mu of growth"),
        ({"fact": "convexity", "at": ["T"]}, "no fact"),
    ],
)
def test_malformed_hint_raises_bad_input(hint, cause, growth):
    with pytest.raises(BadInput, match=cause):
        search_with_hints(SERIES, [hint], growth)


def test_list_lemma_ids_traverses_nested_hints():
    hints = {"proof": ["x > 0", {"cases": "x > 1", "by": [{"use": "a"}], "else": [{"use": "b"}, {"use": "a"}]}]}
    assert list_lemma_ids(hints) == ["a", "b"]


CUBES = {
    "reals": ["a[t]", "b[t]", "c"],
    "naturals": ["T", "N"],
    "assume": ["all(a[t] >= 1 for t in range(T))"],
    "goal": "all(a[t]**3 >= 0 for t in range(T))",
}
NEGATIVE_CUBE = "any(a[p]**3 < 0 for p in range(T))"
SMALL_B = "any(b[q] < c for q in range(N))"


@pytest.mark.parametrize(
    ("assumptions", "hints"),
    [
        ([], [{"obtain": NEGATIVE_CUBE}, "p < T"]),
        ([], [{"obtain": "any(0 > a[p]**3 for p in range(T))"}, "p < T"]),
        ([], [{"obtain": f"all(a[s] >= 1 for s in range(T)) and {NEGATIVE_CUBE}"}, "p < T"]),
        ([], [{"induct": "all(a[n]**3 >= 0 for n in range(T))", "by": ["n < T"]}]),
        ([SMALL_B], ["t < T"]),
        ([SMALL_B], [{"obtain": f"{SMALL_B} and any(0 > a[p]**3 for p in range(T))"}, "q < N", "p < T"]),
        (["c == 2", SMALL_B], [{"obtain": SMALL_B}, "q < N"]),
        (["c == 2", "any(b[q] < 2 for q in range(N))"], [{"obtain": SMALL_B}, "q < N"]),
        (
            ["any(b[i] < b[j] for i in range(N) for j in range(i))"],
            [{"obtain": "any(b[i] < b[j] for i in range(N) for j in range(i))"}, "j < i"],
        ),
    ],
)
def test_hints_bind_quantified_variables_regardless_of_known_formulas(monkeypatch, assumptions, hints):
    # Each `have` states the range of a variable, which is already known only if the name is bound to the right witness.
    table = CUBES | {"assume": CUBES["assume"] + assumptions}
    stated = []
    prove_hint = HintInterpreter._apply_cut_hint

    def record_hint(self, branch, location, kind, hint):
        formula = self._parse_formula(location, hint[kind])
        if kind == "have":
            stated.append(formula in branch.known)
        return prove_hint(self, branch, location, kind, hint)

    monkeypatch.setattr(HintInterpreter, prove_hint.__name__, record_hint)
    assert check_outcome(search_with_hints(table, hints)).verdict == "proved"
    assert stated and all(stated)


def test_have_resets_instantiation_depth_of_known_formula():
    statement = read_statement(CUBES)
    formula = statement.parse_expression("test", "a[N] >= 1")
    branch = Branch(Ring(), {}, set()).assume_formula(formula, depth=2)
    process_formula_queue(branch)
    HintInterpreter(statement, NO_DEADLINE)._apply_cut_hint(branch, "proof.1", "have", {"have": "a[N] >= 1"})
    assert branch.term_depths[formula.args[0]] == 0


def test_certificate_keeps_two_versions_of_one_lemma_id():
    def prove_lemma(lemma_id, table, hints=None, lemmas=None):
        return {lemma_id: search_with_hints(table, hints, lemmas).certificate | {"id": lemma_id}}

    def use_base(shift):
        return {"use": "base", "with": {"a[t]": f"a[t] + {shift}"}}

    symbols = {"reals": ["a[t]", "unused"], "naturals": ["T"]}
    base = symbols | {"goal": "sum(a[t]**2 for t in range(T)) >= 0"}
    first, second = (f"sum((a[t] + {shift})**2 for t in range(T))" for shift in (1, 2))
    middle = prove_lemma("middle", symbols | {"goal": f"{first} >= -1"}, [use_base(1)], prove_lemma("base", base))
    edited_base = prove_lemma("base", base | {"reals": ["a[t]"]})
    top = symbols | {"goal": f"{first} + {second} >= -1"}
    for lemmas in (middle | edited_base, edited_base | middle):
        result = check_outcome(search_with_hints(top, [{"use": "middle"}, use_base(2)], lemmas))
        assert (result.verdict, sorted(dict(result.lemmas))) == ("proved", ["base", "base~2", "middle"])


@pytest.mark.parametrize("horizon", [0, 1, 3])
@pytest.mark.parametrize(
    "hints",
    [
        ["a[t] >= 1"],
        [{"obtain": NEGATIVE_CUBE}, "a[p] >= 1"],
        [{"induct": "all(a[n] > 0 for n in range(T))", "by": ["a[n] >= 1"]}],
        [{"have": "all(a[i] + a[j] > 1 for i in range(T) for j in range(i))", "by": ["a[j] >= 1"]}],
        [{"obtain": "any(a[i] == a[j] for i in range(T) for j in range(i + 1))"}, "j <= i"],
    ],
)
def test_hints_name_variables_of_literal_ranges(horizon, hints):
    assert check_outcome(search_with_hints(CUBES | {"set": {"T": str(horizon)}}, hints)).verdict == "proved"


def test_hint_over_literal_range_is_checked_at_every_index():
    table = {"reals": ["a[t]"], "assume": ["a[0] >= 1", "a[1] >= -1"], "goal": "a[0] + a[1] >= 2"}
    hints = [{"have": "all(a[t] >= 0 for t in range(2))", "by": ["a[t] >= 1"]}]
    outcome = next(search_claim(SearchTask("claim", table, {"proof": hints})))
    assert outcome.certificate is None
    assert "proof.1.1, `a[t] >= 1`" in outcome.note
    assert outcome.failed_hint["path"] == "proof.1"
