import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from dgproofs import BadInput
from dgproofs.io.files import read_text
from dgproofs.io.inputs import track_inputs
from dgproofs.io.output import OutputKind, build_json_signature, check_outputs, open_output, write_output

TABLE = OutputKind("a table", rb"table ")


@pytest.fixture
def table_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_output(tmp_path / "a.txt", "table 1", TABLE)
    return tmp_path / "a.txt"


@pytest.mark.parametrize("alias", ["a.txt", "symbolic", "hard", "missing/../a.txt"])
def test_write_output_rejects_input_by_any_path(table_path, alias):
    Path("symbolic").symlink_to(table_path)
    Path("hard").hardlink_to(table_path)
    with track_inputs():
        with track_inputs():
            read_text(table_path, 100)
        with pytest.raises(BadInput, match="this command reads"):
            write_output(Path(alias), "table 2", TABLE)
    assert table_path.read_text() == "table 1"
    assert write_output(Path(alias), "table 2", TABLE)


def test_write_output_replaces_only_empty_file_or_same_kind(table_path):
    with pytest.raises(BadInput, match="not a plot written by dgproofs"):
        write_output(table_path, "plot", OutputKind("a plot", rb"plot"))
    assert table_path.read_text() == "table 1"
    table_path.write_text("")
    assert write_output(table_path, "plot", OutputKind("a plot", rb"plot"))


def test_write_output_keeps_stronger_content(table_path):
    kind = replace(TABLE, is_weaker=lambda new, existing: new < existing)
    assert [write_output(table_path, f"table {n}", kind) for n in (0, 3, 2)] == [False, True, False]
    assert table_path.read_text() == "table 3"


def test_write_output_preserves_symbolic_link_and_mode(table_path):
    Path("link").symlink_to(table_path)
    table_path.chmod(0o600)
    write_output(Path("link"), "table 2", TABLE)
    assert (table_path.read_text(), table_path.stat().st_mode & 0o777) == ("table 2", 0o600)


@pytest.mark.parametrize(
    ("names", "message"),
    [(["b", "c/../b"], "its own path"), (["."], "is a directory"), (["a.txt/b/c"], "is not a directory")],
)
def test_check_outputs_rejects_unwritable_paths(table_path, names, message):
    with pytest.raises(BadInput, match=message):
        check_outputs((None, TABLE), *((Path(name), TABLE) for name in names))


def test_json_signature_ignores_layout_but_not_values(table_path):
    kind = OutputKind("a result", build_json_signature(format="result", kind="a|b"))
    table_path.write_text('\ufeff{\r\n "kind": "b",\r\n "format": "result", "trunc', encoding="utf-8")
    check_outputs((table_path, kind))
    table_path.write_text('{"format":"result","kind":"ab"}')
    with pytest.raises(BadInput, match="not a result"):
        check_outputs((table_path, kind))


def test_open_output_discards_content_after_exception(table_path):
    with pytest.raises(KeyboardInterrupt), open_output(table_path, TABLE) as temporary_path:
        temporary_path.write_text("table 2")
        raise KeyboardInterrupt
    assert (os.listdir(), table_path.read_text()) == (["a.txt"], "table 1")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_open_output_leaves_no_partial_file_after_sigterm(table_path):
    program = """
import pathlib, signal
from dgproofs.io.output import OutputKind, open_output
kind = OutputKind("a table", b"table ")
with open_output(pathlib.Path("a.txt"), kind) as first, open_output(pathlib.Path("b.txt"), kind) as second:
    first.write_text("partial"), second.write_text("partial")
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGTERM
    assert (os.listdir(), table_path.read_text()) == (["a.txt"], "table 1")
