"""Witnesses with maps, outcomes and quantifiers. The kernel accepts each first, and then Coq must."""

from dgproofs.exporters.coq.file import CoqFile
from dgproofs.kernel import terms as t
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.models.assignments import Assignment
from dgproofs.kernel.models.checker import Witness, list_residuals
from dgproofs.kernel.syntax.statement import read_statement
from dgproofs.numerics.deadline import Deadline
from dgproofs.search.models.residual_proofs import prove_residual
from dgproofs.search.serialization import ProofSerializer
from tests.certificates import build_sequence
from tests.coq import assert_compiles, needs_coq

pytestmark = needs_coq


def export_counterexample(table, **witness):
    statement, serializer = read_statement({"goal": "0 > 1", **table}), ProofSerializer()
    residuals = list_residuals(Assignment(statement, witness), t.negate_formula(statement.goal))
    proofs = {
        key: [serializer.serialize_proof(prove_residual(r.formula, (), Deadline.from_timeout(600))) for r in rows]
        for key, rows in residuals.items()
    }
    counterexample = {**witness, "proofs": {"terms": serializer.rows, **proofs}}
    file = CoqFile()
    Witness(statement, counterexample, t.negate_formula(statement.goal))
    file.add_claim(CheckedClaim("test", statement, "refuted", witness=counterexample))
    return file


def make_map(body, *parameters):
    return {"parameters": list(parameters), "body": body}


def make_quadratic(hessian, linear):
    return {"hessian": hessian, "linear": linear, "constant": 1}


def test_quantifiers_over_reals_and_vectors_compile(tmp_path):
    table = {
        "naturals": ["T"],
        "functions": {"f": {"L": "2"}, "q": {"L": "1", "convex": False}},
        "sets": {"K": {}},
        "maps": {"F(vector)": "vector", "h[t](real)": "real", "k(real)": "integer"},
        "assume": [
            "all(dot(F(x), x) == 0 and (x == 0 or F(x) != 0) for x in Vectors)",
            "all(h[s](z) >= s for s in range(T) for z in Reals)",
            "all(any(h[s](z) <= abs(z) for s in range(T)) for z in Reals)",
            "all(k(z)*z >= 0 and max(k(1), z*0) <= 1 for z in Reals)",
            "any(F(x) == basis(0) for x in Vectors)",
            "all(sqnorm(x if x != 0 else F(x)) >= 0 and q(x) <= f(x) + 1 for x in Vectors)",
            "all(x - prox(f, 1, x) in subdiff(f, prox(f, 1, x)) for x in Vectors)",
            "all(grad(f, x) + basis(0) not in subdiff(f, x) for x in Vectors)",
            "all(dot(x, basis(0)) <= 1 for x in K) and any(dot(x, basis(1)) > 0 for x in K)",
        ],
        "goal": "all(sum(h[s](z) for s in range(dimension)) > 1 for z in Reals)",
    }
    values = {
        "T": 2,
        "f": make_quadratic([[2, 0], [0, 0]], [0, 0]),
        "q": make_quadratic([[0, 0], [0, -1]], [0, 0]),
        "K": {"points": [[0, 0], [1, 0], [0, 1]]},
        "F": make_map("dot(v, basis(0))*basis(1) - dot(v, basis(1))*basis(0)", "v"),
        "h": build_sequence(make_map("t + abs(z)", "z"), {"0": make_map("max(z, 0)", "z")}),
        "k": make_map("1 if z > 0 else -1", "z"),
    }
    file = export_counterexample(table, dimension=2, values=values)
    assert "Proximal (euclidean 2) ->" in file.format_file()
    assert_compiles(file.format_file(), tmp_path)


def test_outcomes_intervals_and_definitions_with_arguments_compile(tmp_path):
    table = {
        "reals": ["X"],
        "naturals": ["N[t]"],
        "vectors": ["g[t]"],
        "functions": {"f[t]": {"L": "2"}},
        "sets": {"K": {"diameter": "3"}},
        "maps": {"w[t](integer)": "real", "loss(integer)": "real"},
        "random": ["X", "N", "g", "f", "K", "x", "loss", "w"],
        "define": {
            "x[t]": "0*g[0] if t == 0 else x[t - 1] + g[t - 1] - E(g[t - 1], t - 1)",
            "w[t](i)": "1 if t == 0 else w[t - 1](i + 1)*loss(i)",
        },
        "assume": [
            "E(X) == 1/2 and measurable(X, 2) and not measurable(X, 1) and E(N[7], 1) >= 0",
            "E(x[2]) == 0 and E(w[2](1)) > 0 and E(f[3](g[0])) > 0",
            "all(sqnorm(y) <= 4 for y in K) and all(proj(K, y) in K for y in Vectors)",
            "all(E(f[0](y), 1) >= 1 for y in Vectors)",
            "prod(N[s] + 1 for s in range(3)) >= 1 and exp(log(2) - 2*log(3)) == 2/9 and log(exp(1/2)) == 1/2",
        ],
        "goal": "X > 0",
    }
    values = {
        "X": {"by_outcome": [-1, 1, 1]},
        "N": build_sequence({"by_outcome": [0, 1, 2]}),
        "g": build_sequence([1], {"0": {"by_outcome": [[1], [1], [-2]]}}),
        "f": build_sequence({"by_outcome": [make_quadratic([[c]], [0]) for c in (0, 1, 2)]}),
        "K": {"by_outcome": [{"points": [[2], [-1], [0]]}, {"points": [[1]]}, {"points": [[0], [1]]}]},
        "loss": {"by_outcome": [make_map(body, "i") for body in ("i", "1/2", "i + 1")]},
    }
    rows = ("1/4", [0, 0]), ("1/4", [0, 1]), ("1/2", [1])
    outcomes = [{"probability": probability, "path": path} for probability, path in rows]
    file = export_counterexample(table, dimension=1, values=values, outcomes=outcomes)
    assert_compiles(file.format_file(), tmp_path)


def test_samples_with_several_subgradients_compile(tmp_path):
    table = {
        "vectors": ["x", "y"],
        "functions": {"h": {"lipschitz": "1"}, "q": {"L": "1", "convex": False}},
        "assume": ["x != y", "y in subdiff(h, 0)", "4*x not in subdiff(h, 0)", "q(x) < q(y)"],
        "goal": "prox(h, 1, x) != prox(h, 1, y)",
    }

    def make_samples(*rows):
        return {"data": [{"point": [x], "gradient": [g], "value": value} for x, g, value in rows]}

    samples = {"h": make_samples((0, 1, 0), (0, -1, 0), (1, 1, 1)), "q": make_samples((1, -1, -1), (-1, 0, 0))}
    file = export_counterexample(table, dimension=1, values={"x": [1], "y": [-1], **samples})
    assert file.theorems[0].finite
    assert_compiles(file.format_file(), tmp_path)
