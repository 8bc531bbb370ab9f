"""Snapshots of the names that certificates store, and the errors for an operator that has no rule."""

import pytest
from flint import fmpq, fmpq_mat

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.proofs import rules as s
from dgproofs.kernel.proofs.axioms import AXIOMS, INTERPOLATION_THEOREM
from dgproofs.kernel.proofs.deserialization import Decoder
from dgproofs.kernel.proofs.logic import CORE_SCHEMAS
from dgproofs.kernel.syntax.definedness import build_domain_conditions
from dgproofs.kernel.syntax.differentiation import differentiate_term
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.search.serialization import ProofSerializer
from tests.certificates import CertificateBuilder


def test_schema_names_and_arities_match_snapshot():
    assert {name: len(schema.parameters) for name, schema in AXIOMS.items()} == {
        "convexity": 4, "smoothness": 5, "cocoercivity": 5, "lipschitz": 3, "class-inclusion": 2, "projection": 3,
        "convex-set": 4, "diameter": 4, "square-root": 1, "log-tangent": 2, "log-product": 2, "exp-log": 1,
        "exp-sum": 2, "exp-taylor": 2, "nonconvex-upper": 4, "nonconvex-lower": 4, "nonconvex-interpolation": 4,
        "subgradient-inequality": 5, "gradient-subgradient": 3, "subgradient-introduction": 3, "subgradient-smooth": 5,
        "subgradient-lipschitz": 5, "proximal": 4, "orthonormal": 2, "parseval": 1, "expectation-linear": 3,
        "expectation-monotone": 2, "expectation-dot": 2, "expectation-tower": 2, "expectation-measurable": 2,
        "filtration": 4,
    }  # fmt: skip
    assert {name: len(schema.parameters) for name, schema in CORE_SCHEMAS.items()} == {
        "unfold": 1, "integrality": 2, "congruence": 2,
    }  # fmt: skip
    assert INTERPOLATION_THEOREM == "interpolation-theorem"
    assert AXIOMS["exp-sum"].description == "exp(x + y) = exp x · exp y."


def test_step_and_part_names_match_snapshot():
    psd = {"weights": [], "columns": []}
    parts = [["product", [0], 2], ["square", [], 2, 0], ["gram", [], [0], [[2]], psd], ["multiple", 0, 0]]
    rows = [["fact", "f", [0]], ["lemma", "l", {"x": 0}], ["instance", 0, 0], ["obtain", 0, "k"], ["rewrite", 0, 0],
            ["have", 0, []], ["cases", 0, [None]], ["clash", 0], ["combine", parts, []]]  # fmt: skip
    one = t.ONE
    assert Decoder([["num", 1]]).decode_proof(rows) == (
        s.Fact("f", (one,)), s.Lemma("l", (("x", one),)), s.Instance(one, one), s.Obtain(one, "k"), s.Rewrite(one, one),
        s.Have(one, ()), s.Cases(one, (None,)), s.Clash(one),
        s.Combine((s.Product((one,), fmpq(2)), s.Product((), fmpq(2), one), s.Gram((), (one,), fmpq_mat([[2]]), psd),
                   s.Multiple(one, one))),
    )  # fmt: skip


def test_term_rows_match_snapshot():
    rows = [["origin"], ["bound", 0, "real"], ["bound", 1], ["apply", "F", "real", 1, ["real", "outcome"], 2, 1, 0],
            ["<", 3, 1], ["exists", "real", 4]]  # fmt: skip
    term = Decoder(rows).get_term(5)
    assert format_term(term) == "any(F[#0](a)@origin < a for a in Reals)"
    serializer = ProofSerializer()
    assert Decoder(serializer.rows if serializer.serialize_term(term) else []).get_term(5) is term


def test_unknown_operator_raises_everywhere():
    with pytest.raises(BadInput, match="'inverse' does not apply"):
        t.make_node("inverse", t.ONE)
    symbol, term = t.Symbol("x", t.REAL), t.Term()  # a term that no constructor returns
    term.op, term.args, term.data, term.sort = "inverse", (t.make_variable(symbol),), None, t.REAL
    term.symbols, term.loose = frozenset([symbol]), 0
    for action in (build_domain_conditions, format_term, lambda term: differentiate_term(term, symbol)):
        with pytest.raises(BadInput, match="there is no operator 'inverse'"):
            action(term)


def test_class_inclusion_rejects_predicate_without_class():
    membership = CertificateBuilder(vectors=["x"], sets={"K": {}}, goal="0 > 1")("x in K")
    with pytest.raises(Rejected, match="expected one class predicate"):
        AXIOMS["class-inclusion"](membership, membership)
