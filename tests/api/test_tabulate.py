from fractions import Fraction

import pytest

from dgproofs import BadInput, verify
from dgproofs.api.tabulate import tabulate
from dgproofs.render.plots.brackets import plot_brackets
from dgproofs.render.terminal.result_table import print_result_table

CLAIMS = """
[descent]
naturals = ["N"]
vectors = ["x[t]", "best"]
functions.f = { L = "1" }
assume = ["grad(f, best) == 0", "sqnorm(x[0] - best) <= 1", "all(x[t + 1] == x[t] - grad(f, x[t]) for t in range(N))"]
maximize = "f(x[N]) - f(best)"
set = { N = 2 }

[square]
reals = ["a"]
goal = "a**2 >= 0"
"""


def test_tabulate_certifies_each_setting(tmp_path, capsys):
    path = tmp_path / "claims.toml"
    path.write_text(CLAIMS)
    table = tabulate(path, settings={"N": range(1, 4)}, jobs=1)
    assert table.ok
    assert [row.settings for row in table.rows] == [{"N": "1"}, {"N": "2"}, {"N": "3"}, {}]
    for horizon, row in enumerate(table.rows[:3], 1):
        assert row.result.lower <= Fraction(1, 4 * horizon + 2) <= row.result.upper < row.result.lower + 1e-4
        assert verify(path, settings=row.settings).ok
    assert [entry["set"] for entry in table.to_json()["claims"]] == [row.settings for row in table.rows]
    print_result_table(table)
    assert "3  bounded  0.07142" in capsys.readouterr().out
    plot_brackets(table, tmp_path / "plot.svg")
    assert "descent" in (tmp_path / "plot.svg").read_text()
    with pytest.raises(BadInput, match="no selected claim declares"):
        tabulate(path, settings={"M": "1..2"})
