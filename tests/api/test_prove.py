import subprocess
import sys

import pytest

from dgproofs import BadInput, prove, verify
from dgproofs.claims.reader import load_bundled_entries
from dgproofs.search.workers import pool
from tests.claim_project import BOUNDED_CLAIM, PROVED_CLAIM, REFUTED_CLAIM, SCRIPTED_SEARCH_SETUP, build_square_claim


def test_prove_skips_unchanged_claim_unless_forced(project):
    path = project.write_file(PROVED_CLAIM, REFUTED_CLAIM, BOUNDED_CLAIM)
    prove(path)
    project.write_file(PROVED_CLAIM, REFUTED_CLAIM.replace(">= a", "> a"), BOUNDED_CLAIM)
    assert [result.seconds is None for result in prove(path)] == [True, False, True]
    assert project.read_searched_ids()[3:] == ["wrong"]
    assert prove(path, "means", force=True).ok and project.read_searched_ids()[4:] == ["means"]


def test_prove_starts_no_worker_without_search(project, monkeypatch):
    path = project.write_file(PROVED_CLAIM)
    prove(path)
    pool._close_cached_workers()
    monkeypatch.delattr(pool.subprocess, "Popen")
    assert prove(path).ok


def test_prove_searches_optional_example_only_with_witness_hint(project):
    path = project.write_file(build_square_claim("c", witness=False))
    assert [prove(path)["c"].vacuous for _ in range(2)] == [None, None] and project.read_searched_ids() == ["c"]
    project.write_file(build_square_claim("c"))
    assert prove(path)["c"].vacuous is False


def test_prove_retries_one_sided_bracket(project):
    path = project.write_file(BOUNDED_CLAIM.replace('square = "x - 1", upper = 1', 'note = "it is unbounded"'))
    one_sided_bracket = prove(path)["peak"].to_json()
    assert [one_sided_bracket[key] for key in ("verdict", "lower", "upper", "note")] == [
        "unknown",
        "3/4",
        None,
        "it is unbounded",
    ]
    assert not verify(path).ok
    project.write_file(BOUNDED_CLAIM)
    assert prove(path).ok


def test_prove_fails_vacuous_claim_and_its_dependents(project):
    empty = '[empty]\nreals = ["a"]\nassume = ["a > 1", "a < 1"]\ngoal = "a == 5"\nproof = [{ contradiction = true }]\n'
    run = prove(project.write_file(empty, build_square_claim("user", '{ use = "empty" }')))
    assert (run["empty"].verdict, run["empty"].vacuous, run["empty"].ok) == ("proved", True, False)
    assert run["user"].problem == "its lemma empty is vacuous"


def test_prove_searches_unselected_lemmas_first(project):
    path = project.write_file(
        build_square_claim("top", '{ use = "middle" }'),
        build_square_claim("middle", '{ use = "base" }'),
        build_square_claim("base"),
    )
    assert [result.id for result in prove(path, "top")] == ["top"]
    assert [row[:2] for row in project.read_search_log()] == [["base", []], ["middle", ["base"]], ["top", ["middle"]]]
    assert verify(path).ok


def test_prove_does_not_apply_settings_to_lemmas(project):
    path = project.write_file(
        build_square_claim("top", '{ use = "base" }', witness=False), build_square_claim("base", witness=False)
    )
    assert prove(path, "top", settings={"a": 1}).ok and verify(path, "base").ok


def test_prove_skips_claim_with_unproved_lemma(project):
    run = prove(project.write_file(build_square_claim("user", '{ use = "wrong" }'), REFUTED_CLAIM))
    assert (run["user"].verdict, run["user"].note) == ("unknown", "its lemma wrong is refuted")
    assert project.read_searched_ids() == ["wrong"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (build_square_claim("a", '{ use = "b" }') + build_square_claim("b", '{ use = "a" }'), "cycle: a uses b uses a"),
        (build_square_claim("a", '{ use = "a" }'), "cycle: a uses a"),
        (build_square_claim("a", '{ use = "b" }'), "claim a: there is no claim 'b'"),
        (build_square_claim("a", '{ use = "peak" }') + BOUNDED_CLAIM, "peak gives a bracket"),
        (build_square_claim("a", '{ then = "refuse" }'), "my.toml: claim a: hint 1"),
    ],
)
def test_prove_rejects_invalid_hints(project, text, cause):
    with pytest.raises(BadInput, match=cause):
        prove(project.write_file(text))


@pytest.mark.parametrize("options", [{"timeout": 0}, {"timeout": float("nan")}, {"timeout": float("inf")}, {"jobs": 0}])
def test_prove_rejects_invalid_limits(project, options):
    with pytest.raises(BadInput, match="must be"):
        prove(project.write_file(PROVED_CLAIM), **options)


def build_failing_claim(id, fault):
    return f'[{id}]\nreals = ["a"]\ngoal = "a**2 >= 0"\nproof = [{{ then = "{fault}" }}]\n'


def test_prove_times_out_inside_solver_and_keeps_partial_result(project):
    path = project.write_file(
        build_failing_claim("stuck", "hang"), build_square_claim("half", '{ then = "hang" }'), PROVED_CLAIM
    )
    run = prove(path, timeout=0.05, jobs=2)
    assert [(result.verdict, result.vacuous) for result in run] == [
        ("unknown", None),
        ("proved", None),
        ("proved", False),
    ]
    assert "time-out of 0.05 s" in run["stuck"].note and not run.ok


def test_prove_isolates_search_crash(project):
    run = prove(
        project.write_file(build_failing_claim("raises", "raise"), build_failing_claim("dies", "die"), PROVED_CLAIM),
        jobs=1,
    )
    assert [result.verdict for result in run] == ["unknown", "unknown", "proved"]
    assert "ZeroDivisionError: oops" in run["raises"].note and "status 9" in run["dies"].note


def test_prove_does_not_store_rejected_certificate(project):
    result = prove(project.write_file(PROVED_CLAIM.replace("a - b", "a + b")))["means"]
    assert result.verdict == "unknown" and "rejected" in result.note and project.read_certificates() == {}


@pytest.mark.parametrize(
    "later",
    [
        build_failing_claim("c", "raise"),
        build_square_claim("c", witness=False),
        build_square_claim("c", '{ square = "2*a" }'),
    ],
)
def test_prove_keeps_stored_certificate_after_weaker_search(project, later):
    path = project.write_file(build_square_claim("c"))
    prove(path)
    stored_before = project.read_certificates()
    project.write_file(later)
    result = prove(path, force=True)["c"]
    assert (result.ok, result.vacuous, project.read_certificates()) == (
        True,
        False,
        stored_before,
    ) and "is kept" in result.note


def test_prove_limits_processes_and_blas_threads(project):
    progress_calls = []
    prove(
        project.write_file(*[build_square_claim(f"c{i}") for i in range(8)]),
        jobs=2,
        progress=lambda *step: progress_calls.append(step[:2]),
    )
    assert len({row[2] for row in project.read_search_log()}) == 2 and {
        row[3] for row in project.read_search_log()
    } == {"1"}
    assert progress_calls == [(done, 8) for done in range(9)]


def test_prove_rejects_certificate_path_collision(project):
    with pytest.raises(BadInput, match="rename one file"):
        prove(
            project.write_file(PROVED_CLAIM, name="a/my.toml"),
            project.write_file(PROVED_CLAIM, name="b/My.toml"),
            certificates="out",
        )


def test_prove_worker_imports_neither_script_nor_working_directory(project):
    project.write_file(PROVED_CLAIM)
    project.write_file("raise SystemExit('shadowed')", name="flint.py")
    script = project.write_file(
        SCRIPTED_SEARCH_SETUP, "import dgproofs; print(dgproofs.prove('my.toml').ok)", name="scripts/run.py"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout == "True\n"


def test_prove_reuses_bundled_lemma_certificate(project):
    lemma = next(entry.id for entry in load_bundled_entries().values() if getattr(entry, "expect", "") == "proved")
    assert prove(project.write_file(build_square_claim("mine", f'{{ use = "{lemma}" }}'))).ok
    assert [row[:2] for row in project.read_search_log()] == [["mine", [lemma]]] and list(
        project.read_certificates()
    ) == ["mine.json"]
