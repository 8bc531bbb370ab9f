"""Explicit witnesses. The kernel accepts each first, and then Coq must accept the negated statement."""

import pytest

from dgproofs.exporters.coq.file import CoqFile
from dgproofs.exporters.errors import UnsupportedExport
from dgproofs.kernel.claim_checker import CheckedClaim
from dgproofs.kernel.models.checker import Witness
from dgproofs.kernel.syntax.statement import read_statement
from tests.coq import assert_compiles, needs_coq


def export_witness(table, values, dimension=0):
    statement, witness = read_statement({"goal": "0 > 1", **table}), {"dimension": dimension, "values": values}
    assert Witness(statement, witness).model.evaluate_term(statement.goal) is False
    file = CoqFile()
    file.add_claim(CheckedClaim("test", statement, "refuted", witness=witness))
    return file


def make_sequence(default, **entries):
    return {"at": {key[1:].replace("_", ","): value for key, value in entries.items()}, "else": default}


def make_quadratic(hessian, linear, constant=0):
    return {"hessian": hessian, "linear": linear, "constant": constant}


def make_samples(*rows):
    return {"data": [dict(zip(("point", "gradient", "value"), row, strict=True)) for row in rows]}


@needs_coq
def test_refutation_evaluates_each_operator(tmp_path):
    assume = [
        "sum(r[t] for t in range(T)) == 23/3", "sum(t*k[t] for t in range(1, T + 1)) == 15", "a**T == -1/8",
        "sum(r[t] for t in range(T, 1)) == 0", "max(r[t] for t in range(T)) == 7", "min(k[t] for t in range(T)) == 2",
        "max(a, T, 1) == 3", "min(T, 2) + abs(a) == 5/2", "(a if a < 0 else T) + (1 if T > 5 else 2) == 3/2",
        "all(r[t] > 0 for t in range(T))", "all(r[t] < 0 for t in range(T, 1))", "any(k[t] > 4 for t in range(-0, T))",
        "a > 0 or T == 2 or a != 1", "A[T, k[0]] == 4 and A[1, 2] == 9", "2**T == 8", "diff(a**2, a) == -1",
        "sum(t*v[t] for t in range(T)) == 3*x", "x != 0", "(x if x != v[0] else 0*x) == 0", "x/a == -2*x",
        "sum(A[i, j] for i in range(T) for j in range(i)) == 2", "all(t < 1 for t in range(-T, 0))", "1/T < 1",
    ]  # fmt: skip
    table = {
        "reals": ["a", "unused", "r[t]", "A[i, j]"],
        "naturals": ["T", "k[t]", "m[i, j]"],
        "vectors": ["x", "v[t]"],
    }
    values = {
        "a": "-1/2",
        "unused": 0,
        "r": make_sequence("1/(t + 2) - (1/6 if t == 0 else -1/12)", _1=7),
        "T": 3,
        "A": make_sequence("i - j*j + 5 if i == 3 else j*2", _1_2=9),
        "k": make_sequence(2, _1=5),
        "x": [1, "1/2"],
        "v": make_sequence([1, "1/2"]),
        "m": make_sequence(1, _0_1=4),
    }
    assert_compiles(export_witness({**table, "assume": assume}, values, 2).format_file(), tmp_path)


@needs_coq
def test_refutation_compares_roots_logarithms_and_exponentials(tmp_path):
    assume = [
        "a*a == 8", "1/(1 + a) > 0.26", "sqrt(2)*sqrt(3) == sqrt(6)", "sqrt(a) < 1.6818", "sqrt(9/4) == 3/2",
        "0.6931471 < log(2) < 0.6931472", "log(12/5) == 2*log(2) + log(3) - log(5)", "log(1) == 0", "exp(0) == 1",
        "2.71828 < exp(1) < 2.71829", "exp(-a) < 0.0592", "log(a) > 1.039", "1/log(2) > 1.44", "exp(10) > 22026",
        "log(2)*log(3) - sqrt(2)*log(5) != 0", "max(log(3), 1) > log(2)", "norm(x) == 3", "sqrt(1 + log(2)) < 1.302",
    ]  # fmt: skip
    table = {"reals": ["a"], "vectors": ["x"], "assume": assume, "goal": "5/8 >= log(2)"}
    assert_compiles(export_witness(table, {"a": "sqrt(8)", "x": ["sqrt(2)", "sqrt(7)"]}, 2).format_file(), tmp_path)


@needs_coq
def test_refutation_constructs_and_evaluates_defined_sequences(tmp_path):
    define = {
        "count[t]": "0 if t == 0 else count[t - 1] + (1 if w[t - 1] > 1 or t > n and w[0] < 0 else 0)",
        "w[t]": "sum(w[s] for s in range(t)) + r[t] + count[t]",
        "top[t]": "max(w[s] for s in range(t + 1)) if all(w[s] > 0 for s in range(t)) else w[0]",
        "z[t]": "x if t < n else z[t - n]/2 + top[t]*x",
    }
    table = {"reals": ["r[t]"], "naturals": ["T", "n"], "vectors": ["x"], "define": define, "goal": "sqnorm(z[T]) < 1"}
    values = {"r": make_sequence("t + 1"), "T": 4, "n": 2, "x": [1]}
    assert_compiles(export_witness(table, values, 1).format_file(), tmp_path)


@needs_coq
def test_refutation_proves_classes_of_quadratics_at_all_indices(tmp_path):
    functions = {"f": {"mu": "1", "L": "L"}, "g[t]": {"lipschitz": "G[t]"}, "h[i, j]": {"mu": "1/2"}}
    table = {"reals": ["L", "G[t]"], "vectors": ["x"], "functions": functions}
    table["goal"] = "f(x - grad(f, x)) + g[7](grad(g[1], x)) + h[0, 1](x) < 0"
    zero_hessian, definite_hessian = [[0, 0], [0, 0]], [[2, "sqrt(2)/2"], ["sqrt(2)/2", 2]]
    values = {
        "L": 3,
        "G": make_sequence(1, _1=5),
        "x": [1, "1/2"],
        "f": make_quadratic([[2, 1], [1, 2]], [1, 0], "1/3"),
        "g": make_sequence(make_quadratic(zero_hessian, [0, 0]), _1=make_quadratic(zero_hessian, [3, 4], 1)),
        "h": make_sequence(make_quadratic([[1, 0], [0, 1]], [0, 0]), _0_1=make_quadratic(definite_hessian, [0, 1])),
    }
    file = export_witness(table, values, 2)
    assert not file.theorems[0].finite
    assert_compiles(file.format_file(), tmp_path)


@needs_coq
def test_refutation_proves_projection_membership_and_diameter_of_hull(tmp_path):
    assume = ["x not in K", "proj(K, x) in K", "x/2 - proj(K, x)/2 not in S[3]", "proj(S[1], x) == 0"]
    table = {
        "vectors": ["x"],
        "sets": {"K": {"diameter": "3"}, "S[t]": {}, "D[t]": {"diameter": "1"}},
        "assume": assume,
    }
    origin = {"points": [[0, 0]]}
    values = {
        "x": [2, 2],
        "K": {"points": [[0, 0], [2, 0], [0, 2], [1, 1]]},
        "S": make_sequence(origin),
        "D": make_sequence(origin),
    }
    assert_compiles(export_witness(table, values, 2).format_file(), tmp_path)


@needs_coq
def test_refutation_with_samples_gives_finite_statement(tmp_path):
    table = {"vectors": ["x"], "functions": {"f": {"L": "1"}, "g[t]": {"lipschitz": "1"}}}
    table["goal"] = "f(x) + g[1](x) + g[2](x) <= f(x - grad(f, x)) + g[1](-x)"
    values = {
        "x": [2],
        "f": make_samples(([2], [1], "3/2"), ([1], [1], "1/2"), ([0], [0], 0)),
        "g": make_sequence(make_quadratic([[0]], [1]), _1=make_samples(([2], [1], 2), ([-2], [-1], 2))),
    }
    file = export_witness(table, values, 1)
    assert file.theorems[0].finite
    assert "FINITE STATEMENT" in file.format_file()
    assert_compiles(file.format_file(), tmp_path)


def test_refutation_rejects_nested_square_root_identity():
    with pytest.raises(UnsupportedExport, match="nested square roots"):
        export_witness({"goal": "sqrt(3 + 2*sqrt(2)) != 1 + sqrt(2)"}, {})
