import pytest

from dgproofs.graphs.formats.points import read_point
from dgproofs.graphs.formats.solutions import read_losses
from dgproofs.kernel.errors import BadInput


@pytest.fixture
def file_writer(tmp_path):
    def write_file(text):
        (tmp_path / "file").write_text(text, encoding="utf-8")
        return tmp_path / "file"

    return write_file


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n0\n1/2\n",
        "\ufeffbeta\r\n0.5\r\n\r\n0\r\n1/2",
        "[0.5, 0, 1/2]",
        '[\n  0.5,\n  0,\n  "1/2"\n]',
        "objective value: 0.5\nx3   1/2 \t(obj:0)\nx1   0.5 \t(obj:0)\n",
    ],
)
def test_read_point_accepts_row_column_and_solution_file(file_writer, text):
    assert read_point(file_writer(text), 3) == ["0.5", "0", "1/2"]


@pytest.mark.parametrize(("text", "cause"), [("x4 1", "x1 to x3"), ("x1 1\nx1 0", "once"), ("0,5\n0,5", "line 1")])
def test_read_point_rejects_invalid_file(file_writer, text, cause):
    with pytest.raises(BadInput, match=cause):
        read_point(file_writer(text), 3)


def test_read_losses_accepts_numbers_and_json(file_writer):
    assert read_losses(file_writer("loss\n1/4\n5e-1\n")) == [0.25, 0.5]
    assert read_losses(file_writer('{"rounds": 2}')) == {"rounds": 2}
    with pytest.raises(BadInput, match="JSON"):
        read_losses(file_writer('{"rounds"'))
