from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dgproofs import BadInput
from dgproofs.games.loaders.grouped_csv import ColumnSelection, read_logistic_instance, read_quadratic_instance
from dgproofs.io import csv_reader

CLEAN_CSV = "g,x,y,note\na,0.1,1200.5,p\nb,2,-3,q\na,0.3,4,r\n"


@pytest.fixture(scope="module")
def csv_loader(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"

    def load_text(text, features=("x",), decimal=None, loss=read_quadratic_instance):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return loss(path, ColumnSelection("g", "y", features, decimal), Fraction(1, 10))

    return load_text


def test_quadratic_instance_has_exact_moments(csv_loader):
    instance, rows = csv_loader(CLEAN_CSV)
    first = instance.environments[0]
    assert first.hessian == ((Fraction("1.1"), Fraction("0.2")), (Fraction("0.2"), Fraction("0.15")))
    assert first.linear == (Fraction("-602.25"), Fraction("-60.625"))
    assert first.constant == (Fraction("1200.5") ** 2 + 16) / 4
    assert (rows.groups, rows.dropped) == ({"a": 2, "b": 1}, 0)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace(",", "\t"),
        CLEAN_CSV.replace(",", ";").replace(".", ","),
        "sep=;\nTrial 7, by g and y;;;\n\n" + CLEAN_CSV.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        ' G , X , Y ,\n\n a , 1e-1 ,"1,200.50",\n,,,\nb,+2.,−3,\n G , X , Y ,\na,.3,4,\n',
        'g,x,y\na,"0,1","1200,5"\nb,2,-3\na,"0,3",4\n',
    ],
)
def test_csv_dialects_give_same_instance(csv_loader, text):
    assert csv_loader(text)[0] == csv_loader(CLEAN_CSV)[0]


def test_block_size_does_not_change_instance(csv_loader, monkeypatch):
    expected = csv_loader(CLEAN_CSV)
    monkeypatch.setattr(csv_reader, "BLOCK_ROWS", 1)
    assert csv_loader(CLEAN_CSV) == expected


def test_loader_drops_and_reports_rows_with_missing_number(csv_loader):
    instance, rows = csv_loader(CLEAN_CSV.replace(",q", ",NA") + "a,,1,s\n\nb,1,n/a,s\n")
    assert (instance, rows.dropped, rows.to_json()["dropped_lines"]) == (csv_loader(CLEAN_CSV)[0], 2, [5, 7])


@pytest.mark.parametrize("label", ["NA", "N/A", "null", "nan", "None", "?", "."])
def test_group_label_is_never_missing_value(csv_loader, label):
    instance, rows = csv_loader(CLEAN_CSV.replace("b,", f"{label},"))
    assert (len(instance.environments), rows.groups, rows.dropped) == (2, {"a": 2, label: 1}, 0)


def test_booleans_are_read_as_one_and_zero(csv_loader):
    assert csv_loader("g,x,y\na,True,2\na,FALSE,1\na, true ,5\n")[0] == csv_loader("g,x,y\na,1,2\na,0,1\na,1,5\n")[0]


def test_logistic_loss_drops_missing_numeric_target_and_rejects_missing_text_target(csv_loader):
    instance, rows = csv_loader("g,x,y\na,1,1\na,2,NA\na,3,0\na,4,\n", loss=read_logistic_instance)
    assert (instance.environments[0].labels, rows.dropped_lines) == ((1, -1), (3, 5))
    for last_rows in ("a,2,NA\n", "a,2,NA\na,3,no\n", "a,2,\na,3,no\n"):
        with pytest.raises(BadInput, match="line 3"):
            csv_loader("g,x,y\na,1,yes\n" + last_rows, loss=read_logistic_instance)


def test_format_line_numbers_merges_ranges_and_abbreviates():
    assert csv_reader.format_line_numbers([6]) == "line 6"
    assert csv_reader.format_line_numbers([3, 7, 8, 9]) == "lines 3, 7-9"
    assert csv_reader.format_line_numbers(range(0, 30, 2)).endswith("16, 18 and 5 more")


def test_ambiguous_decimal_mark_requires_option(csv_loader):
    text = "g;x;y\na;1.250;3\n"
    with pytest.raises(BadInput, match=r"line 2: '1\.250' may mean 1\.250 or 1250.*--decimal"):
        csv_loader(text)
    assert [csv_loader(text, decimal=mark)[0].environments[0].hessian[0][1] for mark in ".,"] == [1.25, 1250]


@pytest.mark.parametrize(
    ("text", "features", "cause"),
    [
        (CLEAN_CSV, ["notes"], "no column 'notes'; did you mean 'note'"),
        (CLEAN_CSV.replace(",q", ",7"), ["note"], "line 2: column 'note' holds 'p', which is not a number"),
        (CLEAN_CSV, ["x", "X"], "named twice"),
        (CLEAN_CSV.replace("note", "x"), ["x"], "2 columns are named 'x'"),
        (CLEAN_CSV + "a,0,5,1,s\n", ["x"], "line 5: 5 cells, but the header has 4"),
        (CLEAN_CSV + ",0.5,1,s\n", ["x"], "line 5: column 'g' is empty.*merged cells"),
        (CLEAN_CSV + "a;0.5;1;s\n", ["x"], "line 5: the row is separated by ';'"),
        (CLEAN_CSV + "a\t0.5\t1\ts,,,\n", ["x"], "line 5: the row is separated by"),
        (CLEAN_CSV + '"a,0.5,1,s"\n', ["x"], "line 5: the row is quoted as one cell"),
        (CLEAN_CSV + "a 0.5 1 s\n", ["x"], "line 5: 1 cells"),
        ("a,5,6,s\n" + CLEAN_CSV, ["x"], "line 1: a row of data is above the header"),
        (
            CLEAN_CSV.replace(",p", ',"p').replace(",r", ',r"'),
            ["x"],
            "lines 2 to 4: a quoted cell contains a whole row",
        ),
        (CLEAN_CSV + "a,True,1,s\n", ["x"], "line 5: .*'True', but it also has numbers"),
        (CLEAN_CSV + "a,0.5", ["x"], "line 5: 2 cells"),
        (CLEAN_CSV.replace(",p", ',"p'), ["x"], "quotation mark"),
        (CLEAN_CSV + 'a,"0,5",1,s\n', ["x"], "decimal mark is '.'"),
        (CLEAN_CSV + "a,1e99999,1,s\n", ["x"], "not a number"),
        (CLEAN_CSV + "A,1,1,s\n", ["x"], "may be one group or two"),
        (CLEAN_CSV + "a\u200b,1,1,s\n", ["x"], "may be one group or two"),
        (CLEAN_CSV + "Total,2.4,1201.5,\n", ["x"], "looks like a sum"),
        ("g,x,y\n", ["x"], "no row has a value"),
        ("", ["x"], "no header row"),
        (CLEAN_CSV.encode("utf-16"), ["x"], "not UTF-8"),
    ],
)
def test_loader_rejects_invalid_file_with_cause(csv_loader, text, features, cause):
    with pytest.raises(BadInput, match=cause):
        csv_loader(text, features)


def test_logistic_loss_labels_greater_class_positive(csv_loader):
    instance, _ = csv_loader("g,x,y\na,1,yes\na,2,No\na,3,no\n", loss=read_logistic_instance)
    assert instance.environments[0].labels == (1, -1, -1)
    with pytest.raises(BadInput, match="needs 2 values"):
        csv_loader(CLEAN_CSV, loss=read_logistic_instance)


@given(st.lists(st.sampled_from([*'a01,;.-e"\n\0 ', "NA", "a,1,2\n"]), max_size=12).map("".join))
def test_loader_raises_only_bad_input_on_random_text(csv_loader, text):
    try:
        _, rows = csv_loader("g,x,y\nb,1,2\n" + text)
    except BadInput:
        return
    assert rows.groups["b"] == 1
