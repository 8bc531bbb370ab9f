from random import Random

import mpmath
import pytest
from flint import fmpq

from dgproofs.kernel.claim_checker import check_claim
from dgproofs.kernel.errors import BadInput, Rejected
from dgproofs.kernel.models.evaluator import Model
from dgproofs.kernel.models.exact_reals import Field
from tests.certificates import CertificateBuilder, build_counterexample, build_sequence, get_verdict
from tests.random_claims import SAMPLE_MULTIPLIER


def evaluate_goal(goal):
    return Model(Field(), 0, None, {}).evaluate_term(CertificateBuilder(goal=goal).statement.goal)


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ("1 > 0", "goal holds"),
        ("1/0 > 1", "divides by zero"),
        ("0/(sqrt(8) - 2*sqrt(2)) > 1", "divides by zero"),
        ("sqrt(1 - sqrt(2)) < 0", "sqrt outside its domain"),
        ("log(0) > 0", "log outside its domain"),
        ("2**(n - 1) < 0", "negative exponent"),
        ("a[n - 1] > 0", "negative index"),
        ("w[10**7] < 0", "index above 1,000,000"),
        ("exp(1)*exp(1) != exp(2)", "order is undecided"),
    ],
)
def test_counterexample_requires_defined_false_goal(goal, cause):
    table = {"naturals": ["n"], "reals": ["a[t]"], "define": {"w[t]": "t"}, "goal": goal}
    with pytest.raises(Rejected, match=cause):
        check_claim(build_counterexample(table, n=0, a=build_sequence(0)))


def build_quadratic(hessian, linear=(0, 0)):
    return {"hessian": hessian, "linear": list(linear), "constant": 0}


def build_samples(*rows):
    return {"data": [{"point": [x, 0], "gradient": [g, 0], "value": value} for x, g, value in rows]}


@pytest.mark.parametrize(
    ("options", "inside", "outside"),
    [
        ({}, build_quadratic([[1, 1], [1, 1]]), build_quadratic([[1, 2], [2, 1]])),
        ({}, build_quadratic([[0, 0], [0, 1]]), build_quadratic([[0, 1], [1, 9]])),
        ({}, build_quadratic([[2, 1], [1, 2]]), build_quadratic([[2, 1], [0, 2]])),
        ({"mu": "1"}, build_quadratic([[2, 1], [1, 2]]), build_quadratic([[2, "sqrt(2)"], ["sqrt(2)", 2]])),
        ({"L": "3"}, build_quadratic([[2, 1], [1, 2]]), build_quadratic([[2, 1], [1, "2.001"]])),
        ({"lipschitz": "5"}, build_quadratic([[0, 0], [0, 0]], (3, 4)), build_quadratic([[0, 0], [0, 0]], (4, 4))),
        ({"lipschitz": "5"}, build_quadratic([[0, 0], [0, 0]]), build_quadratic([[0, 0], [0, 1]])),
        ({}, build_samples((0, 0, 0), (1, 1, 1)), build_samples((0, 0, 0), (1, 1, 2))),
        ({}, build_samples((0, 0, 0), (1, 1, 0)), build_samples((0, 0, 0), (1, 1, -1))),
        ({"lipschitz": "1"}, build_samples((0, 0, 0), (1, 1, 1)), build_samples((0, 0, 0), (1, 2, 1))),
        (
            {"L": "2"},
            build_samples((0, 0, 0), (1, 1, "1/4")),
            build_samples((0, 0, 0), (1, 1, "1/5")),
        ),  # satisfies both Taylor bounds
        (
            {"mu": "1", "L": "1"},
            build_samples((0, 0, 0), (1, 1, "1/2")),
            build_samples((0, 0, 0), (1, 1, 1)),
        ),  # satisfies the other inequalities
    ],
)
def test_function_must_belong_to_declared_class(options, inside, outside):
    table = {"functions": {"f": options}, "goal": "0 > 1"}
    assert check_claim(build_counterexample(table, 2, f=inside)).assumes == ("interpolation-theorem",) * (
        "data" in inside
    )
    with pytest.raises(Rejected, match="does not satisfy"):
        check_claim(build_counterexample(table, 2, f=outside))
    for entries in (build_sequence(outside, {"0": inside}), build_sequence(inside, {"7": outside})):
        with pytest.raises(Rejected, match="does not satisfy"):
            check_claim(build_counterexample({"functions": {"f[t]": options}, "goal": "0 > 1"}, 2, f=entries))


GEOMETRIC_TABLE = {"vectors": ["x"], "functions": {"f": {}}, "sets": {"K": {"diameter": "2"}}, "naturals": ["n[t]"]}
GEOMETRIC_TABLE |= {"assume": ["f(x) == 0", "x not in K"], "goal": "proj(K, x) == 0"}
VALUES = {
    "x": [2, 0],
    "f": build_samples((2, 0, 0)),
    "K": {"points": [[-1, 0], [1, 0], [0, "sqrt(2)"]]},
    "n": build_sequence(0),
}


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"f": build_samples((1, 0, 0))}, Rejected, r"no sample at the point \[2, 0\]"),
        ({"K": {"points": []}}, Rejected, "is empty"),
        ({"K": {"points": [[1, 1], [1, -1]]}}, Rejected, "does not list"),
        ({"K": {"points": [[1, 0], [2, 0]]}}, Rejected, "does not satisfy `not x in K`"),
        ({"K": {"points": [[1, 0], [-1, "1/100"]]}}, Rejected, "does not satisfy `diameter"),
        ({"n": build_sequence("1 - t")}, Rejected, "constant beyond"),
        ({"n": build_sequence(0, {"1,2": 0})}, Rejected, "has 2 indices; expected 1"),
        ({"x": [2]}, BadInput, "list of 2 entries"),
        ({"x": ["y", 0]}, BadInput, "unknown name"),
        ({"y": 0}, BadInput, "unknown key"),
    ],
)
def test_check_claim_rejects_invalid_witness(change, error, cause):
    assert get_verdict(build_counterexample(GEOMETRIC_TABLE, 2, **VALUES)) == "refuted"
    with pytest.raises(error, match=cause):
        check_claim(build_counterexample(GEOMETRIC_TABLE, 2, **VALUES | change))


def test_class_parameter_must_be_constant_beyond_listed_indices():
    table = {"define": {"w[t]": "1 - t"}, "functions": {"f[t]": {"mu": "w[t]"}}, "goal": "0 > 1"}
    with pytest.raises(Rejected, match="constant beyond"):
        check_claim(build_counterexample(table, 2, f=build_sequence(build_quadratic([[1, 0], [0, 1]]))))


def test_witness_cannot_assign_defined_sequence():
    with pytest.raises(BadInput, match="unknown key 'w'"):
        check_claim(build_counterexample({"define": {"w[t]": "t"}, "goal": "w[1] == 1"}, w=build_sequence(0)))


def test_witness_accepts_huge_index():
    assert (
        get_verdict(build_counterexample({"reals": ["a[t]"], "goal": "a[10**5000] > 0"}, a=build_sequence(0)))
        == "refuted"
    )


@pytest.mark.parametrize(
    "goal",
    [
        "sqrt(5 + 2*sqrt(6)) == sqrt(2) + sqrt(3)",
        "1/(sqrt(3 + 2*sqrt(2)) + 1 + sqrt(2)) == (sqrt(2) - 1)/2",
        "sqrt(10**60 + 1) > 10**30",
        "sqrt(10**60 + 1) - 10**30 < 1/(2*10**30)",
        "log(12) == 2*log(2) + log(3) and log(1) == 0 and exp(0) == 1 and sqrt(0) == 0",
        "exp(2**-22) > 1 + 2**-22 and log(1 + 2**-300) < 2**-300",
        "1/log(2) > 1.4426 and 1/log(2) < 1.4427",
    ],
)
def test_close_and_equal_numbers_are_compared_correctly(goal):
    assert evaluate_goal(goal) is True


def test_enclosure_and_sign_agree_with_mpmath():
    random = Random(1)
    forms = ["sqrt(abs(N))", "log(1 + abs(N))", "exp(3/(1 + N**2))", "(N - N)", "(N*N)", "(N + N)", "1/(1 + abs(N))"]

    def generate_number(depth):
        form = random.choice(forms) if depth else random.choice(["two", "three", "seven"])
        return "".join(generate_number(depth - 1) if letter == "N" else letter for letter in form)

    d = CertificateBuilder(let={"two": "2", "three": "3", "seven": "7"}, goal="0 > 1")
    with mpmath.workprec(400):
        names = {"two": mpmath.mpf(2), "three": mpmath.mpf(3), "seven": mpmath.mpf(7)}
        names |= {name: getattr(mpmath, name) for name in ("sqrt", "log", "exp")}
        for text in [generate_number(3) for _ in range(200 * SAMPLE_MULTIPLIER)]:
            field, expected = Field(), mpmath.mpf(eval(text, names))
            value = Model(field, 0, None, {}).evaluate_term(d(text))
            low, high = (mpmath.mpf(int(end.p)) / int(end.q) for end in field.compute_enclosure(value))
            assert low - 1e-100 <= expected <= high + 1e-100 and high - low < 1e-20, text
            assert field.compute_sign(value) == mpmath.sign(mpmath.chop(expected, 1e-100)), text


def test_enclosure_rejects_huge_number():
    field = Field()
    with pytest.raises(Rejected, match="cannot be enclosed"):
        field.compute_enclosure(field.apply_function("exp", fmpq(10**9)))
