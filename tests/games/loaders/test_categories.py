import pytest

from dgproofs import BadInput, constants

ROWS = [("a", "x", 1, "red", 2), ("a", "x", 2, "Blue", 1), ("a", "y", 3, "RED", 5), ("b", "x", 1, "blue", 7)]
OPTIONS = {"target": "y", "features": "dose,colour", "ridge": 1}


def write_rows(path, rows):
    path.write_text("site,ward,dose,colour,y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def test_text_feature_equals_its_indicator(tmp_path):
    encoded = [(*row[:3], int(row[3].lower() == "red"), row[4]) for row in ROWS]
    text, numeric = (
        constants(write_rows(tmp_path / "data.csv", rows), group="site,ward", **OPTIONS)
        for rows in ([*ROWS, ("b", "x", 1, "NA", 7)], encoded)
    )
    assert text.instance == numeric.instance and text.environment_names == ("a / x", "a / y", "b / x")
    assert text.rows.dropped_lines == (6,) and text.rows.categories == {"colour": ["Blue", "red"]}


@pytest.mark.parametrize(
    "cells", [("1", "2", "3", "4o"), ("one", "2", "3", "4"), ("1 mg", "2 mg", "3 mg", "3 mg"), ("$1", "$2", "$1", "$1")]
)
def test_mistyped_numeric_column_is_not_encoded(tmp_path, cells):
    rows = [(*row[:2], cell, *row[3:]) for row, cell in zip(ROWS, cells, strict=True)]
    with pytest.raises(BadInput, match=r"'dose' holds .* not a number"):
        constants(write_rows(tmp_path / "data.csv", rows), group="site", **OPTIONS)


def test_data_frame_equals_its_file(tmp_path):
    pandas = pytest.importorskip("pandas")
    path = write_rows(tmp_path / "data.csv", ROWS)
    frame = pandas.read_csv(path).set_index("site")
    assert (
        constants(frame, group=["site", "ward"], **OPTIONS).instance
        == constants(path, group="site,ward", **OPTIONS).instance
    )
    with pytest.raises(BadInput, match="the data frame: there is no column 'absent'"):
        constants(frame, group="absent", **OPTIONS)
