"""Check a claim certificate and return its verdict."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from flint import fmpq

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected, require_true
from dgproofs.kernel.json_reader import Document, parse_rational, require_list, require_table
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.proofs.axioms import INTERPOLATION_THEOREM
from dgproofs.kernel.proofs.checker import ProofChecker
from dgproofs.kernel.proofs.deserialization import Decoder, require_string
from dgproofs.kernel.proofs.rules import Proof
from dgproofs.kernel.proofs.subgradient_choices import describe_dependence
from dgproofs.kernel.resource_limits import charge_steps, limit_work, reserve_stack_frames
from dgproofs.kernel.syntax.definedness import Obligation
from dgproofs.kernel.syntax.statement import Statement, fix_minimized, read_statement
from dgproofs.kernel.terms import Symbol, Term

_REQUIRED_KEYS = ("format", "version", "kind", "id", "statement", "terms", "lemmas", "foundation")
_EVIDENCE_KEY_SETS = {  # the valid sets of evidence keys, for each kind of statement
    "goal": ({"counterexample"}, {"defined", "contradiction"}, {"defined", "proof"}, {"defined", "proof", "example"}),
    "maximize": ({"lower", "example"}, {"defined", "contradiction"}, {"defined", "proof", "upper"},
                 {"defined", "proof", "upper", "lower", "example"}),
    "minimize": ({"upper", "at_upper"}, {"lower", "at_lower"}, {"upper", "at_upper", "lower", "at_lower"}),
}  # fmt: skip


@dataclass(frozen=True)
class ProvedLemma:
    """A lemma whose proof has been replayed."""

    statement: Statement
    proof: Proof
    assumes: frozenset[str]
    cites: frozenset[str]
    choices: frozenset[Symbol]  # the functions and maps that the proof needs to agree at differently written points


@dataclass(frozen=True)
class CheckedClaim:
    """What a certificate establishes."""

    id: str
    statement: Statement
    verdict: str = "unknown"  # "proved", "refuted", "bounded", or "unknown" for a one-sided bound
    assumes: tuple[str, ...] = ()  # the named facts, including those of cited lemmas
    vacuous: bool | None = None
    witness: dict[str, Any] | None = None  # the counterexample, or else the example
    lower: fmpq | None = None
    upper: fmpq | None = None
    proof: Proof = ()  # refutes the hypotheses with the negated goal or bound; if vacuous, without it
    lemmas: tuple[tuple[str, ProvedLemma], ...] = ()
    cites: frozenset[str] = frozenset()
    note: str = ""  # why a valid proof gives no verdict
    definedness_proofs: tuple[Proof, ...] = ()  # one for each of `statement.definedness`, if it has a proof
    foundation_proofs: tuple[Proof, ...] = ()
    at_upper: "CheckedClaim | None" = None  # for `minimize`: the proved claim, and the refuted one
    at_lower: "CheckedClaim | None" = None


# Replayed proofs by their serialized text, each with the lemmas that it cited. Only this module writes entries.
ReplayCache = dict[str, tuple[ProvedLemma, dict[str, ProvedLemma]]]


def check_claim(document: Document, replayed: ReplayCache | None = None) -> CheckedClaim:
    """Replay `document` against its own statement. Raise Rejected or BadInput if it fails.

    Calls that share the cache `replayed`, which starts empty, replay a common proof only once.
    """
    try:
        with reserve_stack_frames(), limit_work(len(json.dumps(document, separators=(",", ":")))):
            return _check_certificate(document, {} if replayed is None else replayed)
    except RecursionError:
        raise BadInput("the certificate is nested too deeply") from None


@contextmanager
def _explain_changed_derivatives(*statements: Statement) -> Iterator[None]:
    """Add the likely cause to a rejection, if release 0.1.0 gave one of `statements` another meaning."""
    try:
        yield
    except Rejected as error:
        locations = [location for statement in statements for location in statement.parser.changed_derivatives]
        if not locations:
            raise
        raise Rejected(
            f"{error}; the `diff` in {locations[0]:.60} is a partial derivative with respect to a parameter, which"
            " dgproofs 0.1.0 expanded incorrectly; if that release wrote the certificate, run `dgproofs prove` again"
        ) from None


def _check_certificate(document: Document, replayed: ReplayCache) -> CheckedClaim:
    optional_keys = (
        "defined",
        "proof",
        "contradiction",
        "counterexample",
        "example",
        "lower",
        "upper",
        "at_lower",
        "at_upper",
    )
    require_table(document, "the certificate", _REQUIRED_KEYS, optional_keys)
    require_true(document["kind"] == "claim", f'the certificate has kind {document["kind"]!r:.40}; expected "claim"')
    statement = read_statement(document["statement"])
    evidence_keys = set(document) - set(_REQUIRED_KEYS)
    key_sets = _EVIDENCE_KEY_SETS[
        "minimize" if statement.minimized else "goal" if statement.objective is None else "maximize"
    ]
    if evidence_keys not in key_sets:
        raise Rejected(
            f"the certificate has the evidence keys {sorted(evidence_keys)};"
            f" expected one of {[sorted(keys) for keys in key_sets]}"
        )
    if statement.minimized:
        return _check_minimization(document, statement, replayed)
    lemmas = _replay_lemmas(document["lemmas"], replayed)
    with _explain_changed_derivatives(statement, *[lemma.statement for lemma in lemmas.values()]):
        return _check_evidence(document, statement, lemmas, replayed)


def _check_minimization(document: Document, statement: Statement, replayed: ReplayCache) -> CheckedClaim:
    """Check the certificates that prove the goal at `upper` and refute it at `lower`."""
    require_true(
        document["terms"] == document["lemmas"] == document["foundation"] == [],
        "minimize: terms, lemmas and foundation must be empty; they belong to at_upper and at_lower",
    )

    def check_endpoint(key: str, evidence_key: str) -> tuple[fmpq, CheckedClaim]:
        value, inner = parse_rational(document[key]), document[f"at_{key}"]
        expected = fix_minimized(statement.table, value)
        require_true(
            isinstance(inner, dict) and inner.get("statement") == expected and evidence_key in inner,
            f"at_{key}: expected a {evidence_key} for this statement at {statement.table['minimize']} = {value!s:.40}",
        )
        return value, _check_certificate(inner, replayed)

    result = CheckedClaim(require_string(document["id"], "id"), statement)
    if "upper" in document:
        upper, proved = check_endpoint("upper", "proof")
        result = replace(proved, id=result.id, statement=statement, verdict="unknown", witness=None)
        result = result if proved.note else replace(result, upper=upper, at_upper=proved)
    if "lower" in document:
        lower, refuted = check_endpoint("lower", "counterexample")
        require_true(
            result.upper is None or lower < result.upper, f"minimize: lower = {lower!s:.40} is not below upper"
        )
        assumes = tuple(sorted({*result.assumes, *refuted.assumes}))
        verdict = "unknown" if result.upper is None else "bounded"
        result = replace(
            result, verdict=verdict, assumes=assumes, lower=lower, at_lower=refuted, witness=refuted.witness
        )
    return result


def _create_checker(statement: Statement, lemmas: dict[str, ProvedLemma]) -> ProofChecker:
    statements = {name: lemma.statement for name, lemma in lemmas.items()}
    return ProofChecker(statement, statements, {name: lemma.choices for name, lemma in lemmas.items()})


def _check_evidence(
    document: Document, statement: Statement, lemmas: dict[str, ProvedLemma], replayed: ReplayCache
) -> CheckedClaim:
    """Replay the proofs of `document` and check its witness."""
    decoder, replay = Decoder(document["terms"]), _create_checker(statement, lemmas)

    def discharge_obligations(obligations: tuple[Obligation, ...], key: str) -> tuple[Proof, ...]:
        rows = require_list(document[key], key)
        require_true(len(rows) == len(obligations), f'"{key}" needs {len(obligations)} proofs, not {len(rows)}')
        proofs = tuple(map(decoder.decode_proof, rows))
        for obligation, proof in zip(obligations, proofs, strict=True):
            hypotheses = statement.hypotheses[: obligation.hypothesis_count]
            replay.check_refutation([*hypotheses, t.negate_formula(obligation.formula)], proof)
        return proofs

    result = CheckedClaim(
        require_string(document["id"], "id"),
        statement,
        lemmas=tuple(lemmas.items()),
        foundation_proofs=discharge_obligations(statement.foundation, "foundation"),
    )
    if "defined" in document:
        result = replace(result, definedness_proofs=discharge_obligations(statement.definedness, "defined"))
        upper = parse_rational(document["upper"]) if "upper" in document else None
        vacuous = "contradiction" in document
        if statement.goal is None or vacuous:
            proof = decoder.decode_proof(document["contradiction" if vacuous else "proof"])
            replay.check_refutation(
                [*statement.hypotheses, *([] if vacuous else [build_negated_goal(statement, upper)])], proof
            )
        else:
            proved = _replay_goal_proof(document, lemmas, replayed, (statement, decoder))
            proof = proved.proof
            replay.facts |= proved.assumes
            replay.cited |= proved.cites
            replay.choices.symbols |= proved.choices
        if note := describe_dependence(statement, replay.choices.symbols):
            result = replace(result, note=note)
        else:
            verdict = "unknown" if statement.goal is None else "proved"
            result = replace(result, verdict=verdict, proof=proof, upper=upper, vacuous=vacuous or None)
    assumes = replay.facts.union(*[lemmas[name].assumes for name in replay.cited])
    for key in document.keys() & {"counterexample", "example"}:
        witness = Witness(statement, document[key], build_negated_goal(statement) if key == "counterexample" else None)
        result = _apply_witness(replace(result, witness=document[key], vacuous=False), witness, document)
        assumes |= witness.facts | ({INTERPOLATION_THEOREM} if witness.uses_interpolation else set())
    return replace(result, assumes=tuple(sorted(assumes)), cites=frozenset(replay.cited))


def build_negated_goal(statement: Statement, upper: fmpq | None = None) -> Term:
    """Return the formula that a proof refutes: the negated goal, or that the objective exceeds `upper`."""
    if statement.goal is not None:
        return t.negate_formula(statement.goal)
    if statement.objective is None or upper is None:
        raise Rejected("a lemma must have a `goal`, but this statement has `maximize`")
    return t.make_node(">", statement.objective, t.make_number(upper))


def _apply_witness(result: CheckedClaim, witness: Witness, document: Document) -> CheckedClaim:
    if "counterexample" in document:
        return replace(result, verdict="refuted")
    if (objective := result.statement.objective) is not None:
        lower = parse_rational(document["lower"])
        require_true(
            witness.field.compute_sign(witness.model.evaluate_term(objective) - lower) >= 0,
            f"example: the objective is below `lower` = {lower!s:.40}",
        )
        return replace(result, lower=lower, verdict="unknown" if result.upper is None else "bounded")
    return result


def _replay_lemmas(rows: object, replayed: ReplayCache) -> dict[str, ProvedLemma]:
    """Replay the lemmas in `rows`. Each may cite only earlier ones, and needs no definedness: its terms are total."""
    lemmas: dict[str, ProvedLemma] = {}
    for row in require_list(rows, "lemmas"):
        table = require_table(row, "a lemma", ("id", "statement", "terms", "proof"))
        name = require_string(table["id"], "a lemma's id")
        require_true(name not in lemmas, f"the lemma {name!r:.60} is given twice")
        charge_steps(len(lemmas) // 8)
        lemmas[name] = _replay_goal_proof(table, lemmas, replayed)
    return lemmas


def _replay_goal_proof(
    table: Document,
    lemmas: dict[str, ProvedLemma],
    replayed: ReplayCache,
    parsed: tuple[Statement, Decoder] | None = None,
) -> ProvedLemma:
    """Replay the proof in `table`. Reuse a cached result only for identical text that cites identical lemmas."""
    key = json.dumps([table["statement"], table["terms"], table["proof"]])
    if key not in replayed or any(lemmas.get(name) is not lemma for name, lemma in replayed[key][1].items()):
        statement, decoder = parsed or (read_statement(table["statement"]), Decoder(table["terms"]))
        replay = _create_checker(statement, lemmas)
        proof = decoder.decode_proof(table["proof"])
        # With `parsed`, the caller has already entered this context.
        statements = [] if parsed else [statement, *[lemma.statement for lemma in lemmas.values()]]
        with _explain_changed_derivatives(*statements):
            replay.check_refutation([*statement.hypotheses, build_negated_goal(statement)], proof)
        cited = {name: lemmas[name] for name in replay.cited}
        assumes = replay.facts.union(*[lemma.assumes for lemma in cited.values()])
        choices = frozenset(replay.choices.symbols)
        replayed[key] = ProvedLemma(statement, proof, frozenset(assumes), frozenset(cited), choices), cited
    return replayed[key][0]
