"""The files that `constants` and `play` write never replace an input, another kind of file or a stronger result."""

import json
from dataclasses import replace
from fractions import Fraction

import pytest
from matplotlib.figure import Figure

from dgproofs import BadInput, constants, play
from dgproofs.games import families
from dgproofs.games.instance_files import read_instance, write_instance
from dgproofs.games.instances import GraphInstance
from dgproofs.kernel.games.constants import check_game_constants
from dgproofs.render.plots import files

GAME = families.quadratic(2, 1)


@pytest.mark.parametrize(
    ("command", "option"), [(constants, "output"), (constants, "certificate"), (play, "output"), (play, "save")]
)
def test_output_preserves_input_and_other_kind_of_file(command, option, tmp_path):
    source, link, data_set = tmp_path / "game.json", tmp_path / "link.json", tmp_path / "data.csv"
    write_instance(source, GAME)
    link.hardlink_to(source)
    data_set.write_text("a,b\n1,2\n")
    for path in (source, link, data_set):
        content = path.read_bytes()
        with pytest.raises(BadInput, match="refusing to replace"):
            command(source, **{option: path})
        assert path.read_bytes() == content


def test_play_replaces_saved_weights_unless_it_reads_them(tmp_path):
    path = tmp_path / "weights.csv"
    for rounds in (3, 5):
        play(GAME, rounds=rounds, save=path)
    with pytest.raises(BadInput, match="this command reads"):
        play(GAME, adversary=path, rounds=2, save=path)
    assert len(path.read_text().splitlines()) == 6


def test_certificate_is_replaced_only_by_one_with_as_many_digits(tmp_path):
    path = tmp_path / "certificate.json"
    constants(GAME, digits=5, certificate=path)
    precise = constants(GAME, digits=40, certificate=path)
    assert json.loads(path.read_text()) == precise.document
    assert "more digits" in constants(GAME, digits=5, certificate=path).notes[-1]
    assert json.loads(path.read_text()) == precise.document
    constants(GAME, digits=5, alpha="1/999", certificate=path)
    stored = check_game_constants(json.loads(path.read_text()))
    assert (stored.g, stored.one_shot[-1].alpha) == (precise.g, Fraction(1, 999))


def test_invalid_certificate_is_replaced_whatever_digits_it_claims(tmp_path):
    path = tmp_path / "certificate.json"
    document = constants(GAME, digits=40).document
    path.write_text(json.dumps({**document, "g": {**document["g"], "lower": "0", "upper": "0"}}))
    assert constants(GAME, digits=5, certificate=path).document == json.loads(path.read_text())


def test_write_instance_keeps_tighter_bracket_of_same_graph(tmp_path):
    path = tmp_path / "graph.json"
    tight = GraphInstance(vertices=range(3), edges=[(0, 1), (1, 2)], alpha=1, lower=2, upper=2, stable_set=(0, 2))
    loose = replace(tight, edges=[(2, 1), (0, 1)], alpha=2, lower=1, upper=3, stable_set=(1,))
    assert write_instance(path, tight)
    assert not write_instance(path, loose)
    assert read_instance(path) == replace(tight, edges=loose.edges, alpha=2)
    other_graph = replace(loose, edges=[(0, 1)])
    assert write_instance(path, other_graph)
    assert read_instance(path) == other_graph


@pytest.mark.parametrize(("suffix", "content"), [(".png", b"\x89PNG\r\n"), (".svg", b"<?xml ?>"), (".pdf", b"%PDF-1")])
def test_plot_replaces_plot_but_no_other_image(suffix, content, tmp_path):
    path = (tmp_path / "plot").with_suffix(suffix)
    for _ in range(2):
        files.save_plot(Figure(), path, dpi=10)
    path.write_bytes(content)
    with pytest.raises(BadInput, match="refusing to replace"):
        files.save_plot(Figure(), path, dpi=10)
    assert path.read_bytes() == content
