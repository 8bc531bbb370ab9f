import pytest

from dgproofs.claims.setting_grid import expand_settings, is_grid
from dgproofs.kernel.errors import BadInput


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("1..3", ["1", "2", "3"]),
        ("0.5..1.1:0.25", ["1/2", "3/4", "1"]),
        ("1/2, 0.5, 1..2", ["1/2", "1", "2"]),
        ("max(1, L),2", ["max(1, L)", "2"]),
        (range(2), ["0", "1"]),
        (3, ["3"]),
    ],
)
def test_expand_settings_reads_lists_and_ranges(values, expected):
    assert [point["a"] for point in expand_settings({"a": values})] == expected


@pytest.mark.parametrize("values", ["3..1", "1..2:0", "0.5..2", "1...3", "1..N", "1,", [], "1..1e50", "1..501"])
def test_expand_settings_rejects_invalid_values(values):
    with pytest.raises(BadInput, match="--set"):
        expand_settings({"a": values, "b": "1,2"})


def test_is_grid_ignores_commas_inside_brackets():
    assert is_grid({"a": "1", "b": "1,2"})
    assert not is_grid({"a": "max(1, 2)", "b": "1.5"})
