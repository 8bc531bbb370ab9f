"""Mutation tests of the bundled certificates. A large DGPROOFS_TEST_EFFORT mutates every number of each."""

import json
import re
from contextlib import suppress
from random import Random

import pytest
from flint import fmpq

from dgproofs.api.verify import replay_claim
from dgproofs.claims.certificate_store import get_certificate_path
from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import load_bundled_entries
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.json_reader import RATIONAL_PATTERN, parse_rational
from dgproofs.kernel.syntax.statement import read_statement
from tests.certificates import iter_entries
from tests.random_claims import SAMPLE_MULTIPLIER

MUTANT_BYTES_PER_CERTIFICATE = 200_000 * SAMPLE_MULTIPLIER  # of mutants, for each certificate
CLAIMS = [entry for entry in load_bundled_entries().values() if isinstance(entry, Claim)]
PROVED = [claim for claim in CLAIMS if claim.expect == "proved"]
NUMBER_PATTERN = re.compile(r"(?<![\w.])\d+(?![\w.])")


def load_certificate(claim):
    return json.loads(get_certificate_path(claim).read_bytes())


def mutate_number(value, random):
    """Return `value` with one number or reference changed."""
    if isinstance(value, int):
        return random.choice([value + 1, value - 1, -value - 1, 2 * value + 2])
    if RATIONAL_PATTERN.fullmatch(value):
        return str(random.choice([parse_rational(value) + fmpq(1, 10**30), -parse_rational(value) - fmpq(1, 10**30)]))
    match = random.choice(list(NUMBER_PATTERN.finditer(value)))
    return f"{value[: match.start()]}{int(match[0]) + 1}{value[match.end() :]}"


def list_numeric_entries(document):
    return [
        (path, container, key)
        for path, container, key in iter_entries(document)
        if type(value := container[key]) is int
        or (isinstance(value, str) and key != "id" and NUMBER_PATTERN.search(value))
    ]


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_mutant_is_rejected_or_proves_same_statement(claim, tmp_path):
    random, document, file = Random(claim.id), load_certificate(claim), tmp_path / "mutant.json"
    entries = list_numeric_entries(document)
    chosen = random.sample(
        entries, min(len(entries), max(6, MUTANT_BYTES_PER_CERTIFICATE // len(json.dumps(document))))
    )
    for path, container, key in chosen:
        original, container[key] = container[key], mutate_number(container[key], random)
        file.write_text(json.dumps(document))
        container[key] = original
        result = replay_claim(claim, None, file)
        if result.checked is None:
            assert result.verdict == "unknown" and not result.ok
            continue
        assert (result.verdict, result.checked.statement.table) == (claim.expect, claim.table), path
        assert path[0] not in ("version", "statement"), path


@pytest.mark.parametrize("claim", PROVED, ids=lambda claim: claim.id)
def test_mutated_combination_weight_is_rejected(claim):
    random, document = Random(claim.id), load_certificate(claim)
    sums = [
        step[1]
        for _, container, key in iter_entries(document)
        if isinstance(step := container[key], list) and step[:1] == ["combine"] and len(step[1]) > 1
    ]
    weighted = [part for parts in sums for part in parts if part[0] == "product" and not part[1]]
    for part in random.sample(weighted, min(len(weighted), 2 * SAMPLE_MULTIPLIER)):
        original, part[2] = part[2], str(parse_rational(part[2]) + fmpq(1, 10**30))
        with pytest.raises(Rejected, match="is left"):
            check_claim(document)
        part[2] = original


def iter_false_variants(document):
    """Yield statements that the certificate's example refutes: the goal negated, or with one number changed."""
    table, goal = document["statement"], document["statement"]["goal"]
    goals = [(f"not ({goal})", None, None)]
    for match in list(NUMBER_PATTERN.finditer(goal))[: 4 * SAMPLE_MULTIPLIER]:
        goals += [(goal[: match.start()] + str(new) + goal[match.end() :], int(match[0]), new) for new in (0, 9)]
    common_keys = {key: value for key, value in document.items() if key not in ("proof", "defined", "example")}
    for text, old, new in goals:
        variant = table | {"goal": text}
        with suppress(BadInput, Rejected):
            check_claim(common_keys | {"statement": variant, "lemmas": [], "counterexample": document["example"]})
            yield variant, old, new


@pytest.mark.parametrize("claim", PROVED, ids=lambda claim: claim.id)
def test_proof_attached_to_false_variant_is_rejected(claim):
    document = load_certificate(claim)
    variants = list(iter_false_variants(document))
    assert variants or document["lemmas"], "only a foundation that needs a lemma leaves the negation unrefuted"
    del document["example"]  # so that only the proof is tested
    for variant, old, new in variants[: 3 * SAMPLE_MULTIPLIER]:
        adapted = [["num", new] if row == ["num", old] else row for row in document["terms"]]
        for terms in [document["terms"]] + [adapted] * (old is not None):
            with pytest.raises((Rejected, BadInput)):
                check_claim(document | {"statement": variant, "terms": terms})


@pytest.mark.parametrize("claim", [claim for claim in CLAIMS if claim not in PROVED], ids=lambda claim: claim.id)
def test_sibling_proof_attached_to_refuted_claim_is_rejected(claim):
    obligation_count = len(read_statement(claim.table).definedness)
    siblings = [other for other in PROVED if other.file == claim.file]
    siblings.sort(key=lambda other: -sum(other.table.get(key) == part for key, part in claim.table.items()))
    for other in siblings[: 2 * SAMPLE_MULTIPLIER]:
        document = {key: part for key, part in load_certificate(other).items() if key != "example"}
        with pytest.raises(Rejected):
            check_claim(
                document
                | {
                    "statement": claim.table,
                    "defined": (document["defined"] + [[]] * obligation_count)[:obligation_count],
                }
            )
