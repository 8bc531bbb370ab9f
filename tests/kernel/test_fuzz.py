"""Fuzz claims, proofs and certificates: the kernel returns a correct verdict or a one-line error."""

import copy
import json
import re
from random import Random

from dgproofs.claims.certificate_store import BUNDLED_DIRECTORY
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.checker import build_conclusion
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.syntax.statement import read_statement
from tests.certificates import CertificateBuilder, build_certificate, evaluate_or_none, iter_entries
from tests.random_claims import DECLARATIONS, SAMPLE_MULTIPLIER, Assignment, generate_expression

SMALL_CERTIFICATES = [
    json.loads(path.read_bytes()) for path in sorted(BUNDLED_DIRECTORY.rglob("*.json")) if path.stat().st_size < 6000
]
INVALID_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    10**30,
    "",
    "x",
    "1/0",
    "sqrt(-1)",
    "t",
    "\n",
    [],
    [[]],
    [0],
    {},
    {"at": {}, "else": 0},
]
TOKENS = [*"()[],+-*/<01xtT \n", "**", "==", " in ", " not ", " and ", " or ", " if ", " else ", " for ", "range(",
         "sum(", "all(", "max(", "diff(", "grad(", "proj(", "norm(", "9**9", "'", "é", "\0", ":="]  # fmt: skip


def call_or_none(action, *arguments):
    """Return the result of `action`, or None after a one-line error. Any other exception fails the test."""
    try:
        return action(*arguments)
    except (BadInput, Rejected) as error:
        assert len(str(error).splitlines()) == 1 and len(str(error)) < 500
        return None


def mutate_text(text, random):
    tokens = re.findall(r"\w+|\W", text)
    index = random.randint(0, len(tokens))
    tokens[index : index + random.randint(0, 2)] = random.choices(
        random.choice([TOKENS, tokens or TOKENS]), k=random.randint(0, 2)
    )
    return "".join(tokens)


def mutate_document(original, random):
    result = copy.deepcopy(original)
    entries = list(iter_entries(result))
    for _, container, key in random.sample(entries, random.choice([1, 1, 2])):
        _, source_container, source_key = random.choice(entries)
        if isinstance(container[key], str) and random.random() < 0.7:
            container[key] = mutate_text(container[key], random)
        elif isinstance(container, dict) and random.random() < 0.3:
            container[mutate_text(key, random)] = copy.deepcopy(container[key])
        else:
            container[key] = copy.deepcopy(random.choice([random.choice(INVALID_VALUES), source_container[source_key]]))
    return result


def test_mutated_table_is_parsed_or_rejected():
    def read_obligations(table):
        statement = read_statement(table)
        return [
            format_term(obligation.formula) for obligation in statement.foundation + statement.definedness
        ], statement

    random = Random(1)
    results = [
        call_or_none(read_obligations, mutate_document(random.choice(SMALL_CERTIFICATES)["statement"], random))
        for _ in range(1500 * SAMPLE_MULTIPLIER)
    ]
    assert 0.5 < results.count(None) / len(results) < 0.98


def test_mutated_certificate_is_rejected_or_keeps_verdict():
    random = Random(2)
    for original in random.choices(SMALL_CERTIFICATES, k=1500 * SAMPLE_MULTIPLIER):
        checked = call_or_none(check_claim, mutate_document(original, random))
        if checked is not None and checked.statement.table == original["statement"]:
            assert checked.verdict == ("refuted" if "counterexample" in original else "proved")


def test_counterexample_check_agrees_with_python():
    random, refuted_count = Random(3), 0
    for _ in range(600 * SAMPLE_MULTIPLIER):
        assumption, goal, point = (
            generate_expression(random, "P", 2),
            generate_expression(random, "P"),
            Assignment.draw_assignment(random),
        )
        table = DECLARATIONS | {"assume": [assumption], "goal": goal}
        checked = call_or_none(check_claim, build_certificate(table, counterexample=point.to_witness()))
        assert (checked is not None) == (
            point.evaluate_in_python(assumption) is True and point.evaluate_in_python(goal) is False
        ), table
        refuted_count += checked is not None
    assert refuted_count > 50 * SAMPLE_MULTIPLIER


def test_steps_preserve_truth():
    d, random, tested_rules = CertificateBuilder(**DECLARATIONS, goal="x > 0"), Random(4), set()
    lemma = CertificateBuilder(reals=["p", "b[t]"], naturals=["m"], assume=["all(b[t] <= p for t in range(m))"],
                  goal="sum(b[t] for t in range(m)) <= m*p")  # fmt: skip
    for _ in range(1000 * SAMPLE_MULTIPLIER):
        model, known = Assignment.draw_assignment(random).build_model(d.statement), d(generate_expression(random, "P"))
        known = known if evaluate_or_none(model, known) else t.negate_formula(known)
        index, real = d(generate_expression(random, "I", 1)), d(generate_expression(random, "R", 1))
        body = d.statement.parse_expression("a test", generate_expression(random, "R", 2), indices=("t",))
        steps = [s.Instance(known, index), s.Lemma("l", (("p", real), ("b", body), ("m", index)))]
        if evaluate_or_none(model, equation := t.make_node("==", d("x"), real)):
            steps.append(s.Rewrite(equation, known))
        for step in steps if evaluate_or_none(model, known) else []:
            if (formula := call_or_none(build_conclusion, step, {"l": lemma.statement})) is not None:
                assert evaluate_or_none(model, formula) is not False, format_term(formula)
                tested_rules.add(type(step))
        if known.op == "any" and evaluate_or_none(model, known):
            least = t.bind_symbols(build_conclusion(s.Obtain(known, "k"), {}), d("k").data)
            endpoints = [int(model.evaluate_term(end)) for end in known.args[:2]]
            assert [
                evaluate_or_none(model, t.instantiate_body(least, t.make_number(k))) for k in range(*endpoints)
            ].count(True) == 1
            tested_rules.add(s.Obtain)
    assert tested_rules == {s.Instance, s.Lemma, s.Rewrite, s.Obtain}
