from math import sqrt

import pytest


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"reals": ["x"], "assume": ["0 <= x <= 1"], "maximize": "x*(1 - x)"}, 1 / 4),
        ({"reals": ["x", "y"], "assume": ["x**2 + y**2 <= 1"], "maximize": "x*y + x"}, 3 * sqrt(3) / 4),
        ({"vectors": ["x", "y"], "assume": ["sqnorm(x) <= 1", "sqnorm(y) <= 4"], "maximize": "dot(x, y)**2"}, 4),
        ({"reals": ["x"], "assume": ["x > 0"], "maximize": "log(x) - x"}, -1),
    ],
)
def test_global_bracket_contains_nonlinear_maximum(bracket_checker, table, expected):
    bracket_checker(table, expected)


def test_global_bracket_reports_unbounded_polynomial(claim_runner):
    checked, note = claim_runner({"reals": ["x"], "maximize": "x**2 - x"})
    assert checked.upper is None
    assert "unbounded" in note
