from fractions import Fraction

import numpy as np
import pytest

import dgproofs
from dgproofs.games.instance_files import read_instance


def test_generate_applies_quadratic_options(tmp_path):
    dgproofs.generate("quadratic", 3, 1, environments=4, kappa=9, alpha="1/5", radius=2, output=tmp_path / "q")
    game = read_instance(tmp_path / "q")
    spectra = np.linalg.eigvalsh(np.array([f.hessian for f in game.environments], dtype=float))
    assert (spectra.shape, game.alpha, game.radius) == ((4, 3), Fraction(1, 5), 2)
    assert spectra.max() / spectra.min() == pytest.approx(9)


@pytest.mark.parametrize("family", ["theorem2", "theorem4", "logistic", "planted"])
def test_generate_sets_instance_alpha(family):
    (entry,) = dgproofs.generate(family, 10, alpha=2).instances
    assert entry.instance.alpha == 2


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (("cubic",), {}, "one of planted"),
        (("planted", 1), {}, "size must be from 2"),
        (("planted", 10**9), {}, "size must be from 2"),
        (("planted", 10, -1), {}, "seed"),
        (("planted",), {"density": 0.1}, "no option density"),
        (("theorem2",), {"radius": 3}, "no option radius"),
        (("theorem4",), {"export": "g.lp"}, "only graphs"),
        (("random",), {"density": 1.5}, "density"),
        (("random", 10_000), {}, "the limit is"),
        (("hamming",), {"distance": 0}, "distance"),
        (("johnson",), {"weight": 0}, "weight"),
        (("code",), {"channel": "9x"}, "channel"),
    ],
)
def test_generate_rejects_invalid_arguments(arguments, options, cause):
    with pytest.raises(dgproofs.BadInput, match=cause):
        dgproofs.generate(*arguments, **options)


@pytest.mark.parametrize(("family", "sigma_max"), [("quadratic", 4), ("theorem4", 6)])
def test_generate_certifies_constants_of_quadratic_games(family, sigma_max, tmp_path):
    (entry,) = dgproofs.generate(family, 3, output=tmp_path / "game.json").instances
    assert entry.constants.sigma_max.lower <= sigma_max <= entry.constants.sigma_max.upper
    assert dgproofs.check(entry.certificate, against=tmp_path / "game.json").ok


@pytest.mark.parametrize(
    ("family", "option_names"),
    [
        ("planted", "none"),
        ("camouflaged", "density"),
        ("hamming", "distance"),
        ("johnson", "weight, distance"),
        ("paley", "none"),
        ("code", "channel"),
        ("random", "density"),
        ("quadratic", "environments, kappa, alpha, radius"),
        ("logistic", "environments, rows, alpha, radius"),
        ("theorem2", "alpha"),
        ("theorem4", "alpha"),
    ],
)
def test_family_and_option_names_match_snapshot(family, option_names):
    with pytest.raises(dgproofs.BadInput, match=f"^the family {family} has no option x; it has {option_names}$"):
        dgproofs.generate(family, x=1)


def test_generate_json_keys_match_snapshot():
    (game,), (graph,) = (dgproofs.generate(name, 6).to_json()["instances"] for name in ("logistic", "johnson"))
    assert " ".join(game) == (
        "kind dimension alpha origin sigma_min sigma_max g theorem1_constant critical_alpha certificate instance"
    )
    assert graph["origin"] == {"family": "johnson", "seed": "0", "weight": "4", "distance": "4"}


def test_generate_keeps_instance_when_constants_time_out(tmp_path):
    (entry,) = dgproofs.generate("quadratic", 3, timeout=0, output=tmp_path / "game.json").instances
    assert (entry.ok, entry.certificate) == (False, None)
    assert read_instance(tmp_path / "game.json") == entry.instance


def test_generate_applies_preset_to_planted_only():
    assert dgproofs.generate("planted", preset="easy").to_json() == dgproofs.generate("planted", 100).to_json()
    for family, size, preset in (("planted", 50, "easy"), ("random", None, "easy"), ("planted", None, "trivial")):
        with pytest.raises(dgproofs.BadInput, match="preset"):
            dgproofs.generate(family, size, preset=preset)
