"""Long sums and products parse as in Python, and stated limits decide what is too deeply nested."""

import ast
import re
import sys
import warnings
from random import Random

import pytest

from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.proofs.deserialization import MAX_PROOF_NESTING
from dgproofs.kernel.proofs.rules import Have
from dgproofs.kernel.syntax.operator_chains import parse_expression
from dgproofs.kernel.syntax.parser import MAX_NESTING
from dgproofs.kernel.syntax.statement import read_statement
from tests.certificates import CertificateBuilder, build_counterexample, build_sequence, get_verdict
from tests.random_claims import SAMPLE_MULTIPLIER, generate_expression

FRAGMENTS = [*"()[],+-*/<>xeé 1.", "**", "//", "==", "<=", " in ", " not ", " if ", " else ", "1e", "0xe", "1_0", "x1e"]


def describe_parse(parse, text):
    """Return the tree of `text` with its column offsets, or None for a syntax error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parse(text)
    except SyntaxError:
        return None
    return ast.dump(tree), [
        (node.col_offset, node.end_col_offset) for node in ast.walk(tree) if hasattr(node, "lineno")
    ]


def test_parse_expression_agrees_with_python():
    random, valid_count = Random(1), 0
    for _ in range(1500 * SAMPLE_MULTIPLIER):
        mutated = re.sub(r"\S+", lambda m: m[0] if random.random() < 0.97 else "", generate_expression(random, "P", 2))
        for text in (mutated.strip(), "".join(random.choices(FRAGMENTS, k=random.randint(1, 6))).strip()):
            if not re.search(r"//|<<|>>|\.\.\.", text):  # not in the claim language
                expected = describe_parse(lambda source: ast.parse(source, mode="eval").body, text)
                assert describe_parse(parse_expression, text) == expected, text
                valid_count += expected is not None
    assert valid_count > 1000 * SAMPLE_MULTIPLIER


@pytest.mark.parametrize("length", [3500, 10_000])
def test_check_claim_accepts_proof_about_long_sum(length):
    total = "+".join(["x"] * length)
    draft = CertificateBuilder(reals=["x"], goal=f"{total} >= {length}*x")
    assert get_verdict(draft.build_certificate(draft.build_combination(f"{total} < {length}*x"))) == "proved"


@pytest.mark.parametrize(("separator", "expected"), [(" + ", -3501), (" - ", 3499), ("*", -1), (" + 2*", -7001)])
def test_long_chain_has_expected_value_in_goal_and_definition(separator, expected):
    chain = separator.join(["x"] * 3501)
    table = {"reals": ["x"], "define": {"w[t]": chain}, "goal": f"{chain} != {expected} or w[0] != {expected}"}
    assert get_verdict(build_counterexample(table, x=-1)) == "refuted"


def call_near_recursion_limit(action):
    """Call `action` with about 60 stack frames left."""
    frame, depth = sys._getframe(), 0
    while frame is not None:
        frame, depth = frame.f_back, depth + 1
    previous_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(depth + 60)
    try:
        result = action()
        assert sys.getrecursionlimit() == depth + 60
        return result
    finally:
        sys.setrecursionlimit(previous_limit)


def test_abbreviation_nesting_is_decided_by_stated_limit():
    def build_table(length):
        return {"reals": ["x"], "let": {f"g{i + 1}(p)": f"g{i}(p)" if i else "p" for i in range(length)},
                "goal": f"g{length}(x) > 0"}  # fmt: skip

    assert call_near_recursion_limit(lambda: read_statement(build_table(MAX_NESTING - 2))).goal.op == ">"
    with pytest.raises(BadInput, match=f"the limit is {MAX_NESTING}"):
        read_statement(build_table(MAX_NESTING - 1))


def test_witness_evaluates_term_of_maximum_depth():
    lets = {"g0": "a[0]"} | {f"g{i + 1}": f"g{i} + 1" for i in range(195)}
    certificate = build_counterexample({"reals": ["a[t]"], "let": lets, "goal": "g195 != 195"}, a=build_sequence(0))
    assert call_near_recursion_limit(lambda: get_verdict(certificate)) == "refuted"


def test_proof_nesting_is_decided_by_stated_limit():
    draft = CertificateBuilder(reals=["x"], assume=["x > 0"], goal="x >= 0")
    certificate = draft.build_certificate(Have(draft("x > 0"), ()), draft.build_combination("x > 0", "x < 0"))
    (_, formula, _), final_step = certificate["proof"]
    proof = [final_step]
    for _ in range(MAX_PROOF_NESTING):
        proof = [["have", formula, proof], final_step]
    assert call_near_recursion_limit(lambda: get_verdict(certificate | {"proof": proof})) == "proved"
    with pytest.raises(BadInput, match=f"the limit is {MAX_PROOF_NESTING}"):
        check_claim(certificate | {"proof": [["have", formula, proof], final_step]})
