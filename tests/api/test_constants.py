from dataclasses import replace
from fractions import Fraction

import cvxpy as cp
import mpmath
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dgproofs import BadInput, constants
from dgproofs.games import families
from dgproofs.games.instance_files import read_instance
from dgproofs.games.instances import GraphInstance, Quadratic, QuadraticInstance
from dgproofs.kernel.games.constants import CONSTANT_KEYS

Q = families.instance_q()
BIKES = {"group": "season", "target": "cnt", "features": "temp,hum,windspeed", "ridge": "1/10"}


def get_exact_value(enclosure):
    assert enclosure.lower == enclosure.upper
    return enclosure.lower


def has_requested_digits(result):
    games = [game for game in (result.group_dro, result.extrapolated) if game]
    enclosures = [*(getattr(result, name) for name in CONSTANT_KEYS), *(game.value for game in games)]
    return all(e.lower is None or (e.upper - e.lower) * 10**result.digits <= abs(e.lower) for e in enclosures)


def build_isotropic_instance(*minimisers):
    """Build the environments ‖β − m‖²/2, for each m in `minimisers`."""
    identity = np.eye(len(minimisers[0]), dtype=int)
    return QuadraticInstance([Quadratic(identity, -m, Fraction(int(m @ m), 2)) for m in np.array(minimisers)])


def build_graph_instance(network, alpha):
    size = len(network)
    return GraphInstance(vertices=network, edges=network.edges, alpha=alpha, lower=1, upper=size, stable_set=[0])


def test_instance_q_has_exact_constants():
    result = constants(Q)
    assert [get_exact_value(getattr(result, name)) for name in CONSTANT_KEYS] == [1, 1, 1, Fraction(1, 16), None]
    assert (get_exact_value(result.group_dro.value), result.group_dro.weights) == (0.5, (0.5, 0.5))


@pytest.mark.parametrize(("rounds", "value"), [(1, "1/2"), (2, "5/8"), (3, "115/162"), (4, "101649/131072")])
def test_instance_q_has_the_known_values(rounds, value):
    result = constants(Q, rounds=rounds)
    known = result.value_bounds["known"]
    assert (get_exact_value(known.enclosure), known.status) == (Fraction(value), "cited")
    assert result.value.lower <= Fraction(value) <= result.value.upper


@pytest.mark.parametrize("rounds", [10, 11, 5000])
def test_value_bounds_enclose_isotropic_value(rounds):
    bounds = constants(families.quadratic(4, 2, kappa=1), rounds=rounds).value_bounds
    known = bounds.pop("known").enclosure
    assert (known.lower == known.upper) == (rounds <= 10)
    assert (known.upper - known.lower) * 10**12 <= known.lower
    assert "sharper" in bounds and {bound.status for bound in bounds.values()} == {"proved"}
    for bound in bounds.values():
        assert (bound.enclosure.lower > known.upper) == (bound.side == "upper")


def test_constants_match_closed_forms_to_1000_digits():
    instance = QuadraticInstance([Quadratic([[2, 1], [1, 1]], sign * np.array([1, 1])) for sign in (1, -1)])
    result = constants(instance, digits=1000)
    assert has_requested_digits(result)
    with mpmath.workdps(1100):
        five = mpmath.sqrt(5)
        for name, expected in (("sigma_min", (3 - five) / 2), ("sigma_max", (3 + five) / 2), ("g", mpmath.sqrt(2))):
            enclosure = getattr(result, name)
            assert enclosure.lower < Fraction(mpmath.nstr(expected, 1090)) < enclosure.upper


@settings(max_examples=15)
@given(
    st.builds(families.quadratic, st.integers(1, 4), st.integers(0, 999), environments=st.integers(2, 6)),
    st.sampled_from([None, "1/10", "5"]),
)
def test_g_and_one_shot_games_agree_with_cvxpy(instance, radius):
    instance = replace(instance, radius=radius)
    result = constants(instance, digits=30)
    assert has_requested_digits(result)
    beta, _, constraints = instance.to_cvxpy()
    hessians, linear, offsets = (
        np.array([getattr(f, part) for f in instance.environments], dtype=float)
        for part in ("hessian", "linear", "constant")
    )

    def minimise_maximum(parts):
        return cp.Problem(cp.Minimize(cp.max(cp.hstack(parts))), constraints).solve(solver=cp.CLARABEL)

    norms = [cp.norm(h @ beta + b) for h, b in zip(hessians, linear, strict=True)]
    assert float(result.g.lower) == pytest.approx(minimise_maximum(norms), abs=1e-5)
    for game in (result.group_dro, result.extrapolated):
        extreme_weights = (1 + len(linear) * float(game.alpha)) * np.eye(len(linear)) - float(game.alpha)
        losses = [
            cp.quad_form(beta, np.tensordot(w, hessians, 1)) / 2 + w @ linear @ beta + w @ offsets
            for w in extreme_weights
        ]
        assert float(game.value.lower) == pytest.approx(minimise_maximum(losses), abs=1e-5)
        assert [float(entry.lower) for entry in game.parameters] == pytest.approx(beta.value, abs=1e-3)
        assert sum(game.weights) == 1
        assert min(game.weights) >= -game.alpha


def test_convexity_ends_at_the_critical_alpha():
    instance = families.quadratic(3, 1)
    hessians = np.array([f.hessian for f in instance.environments], dtype=float)
    critical = float(constants(instance).critical_alpha.lower)
    for alpha, convex in ((critical * 0.999, True), (critical * 1.001, False)):
        assert (np.linalg.eigvalsh((1 + 3 * alpha) * hessians - alpha * hessians.sum(0)).min() > 0) == convex
        result = constants(instance, alpha=alpha)
        assert (result.extrapolated is not None, any("past" in note for note in result.notes)) == (convex, not convex)


def test_extrapolated_game_is_solved_at_critical_alpha():
    result = constants(QuadraticInstance([Quadratic([[1]], [1], 10), Quadratic([[2]], [2])], alpha=1))
    assert get_exact_value(result.critical_alpha) == 1
    assert result.extrapolated.value.lower <= 20 <= result.extrapolated.value.upper
    assert has_requested_digits(result)
    assert get_exact_value(constants(families.theorem4(alpha="2/3")).critical_alpha) == Fraction(2, 3)


@pytest.mark.parametrize(
    ("minimisers", "g"),
    [
        ([(3, 4), (-3, 4), (3, -4), (-3, -4), (5, 0)], 5),
        ([(0, 0), (6, 0), (0, 8)], 5),
        ([(1,), (1,), (5,), (5,), (2,)], 2),
        ([(1, 2)], 0),
    ],
)
def test_g_is_exact_with_tied_or_repeated_environments(minimisers, g):
    assert get_exact_value(constants(build_isotropic_instance(*minimisers)).g) == g


def test_constants_certifies_condition_number_beyond_floats():
    result = constants(families.quadratic(3, kappa=10**25))
    assert (get_exact_value(result.sigma_min), get_exact_value(result.sigma_max), has_requested_digits(result)) == (
        1,
        10**25,
        True,
    )


def test_constants_certifies_dimension_above_exact_elimination_limit():
    result = constants(build_graph_instance(nx.gnp_random_graph(70, 0.3, 1), "1/2"))
    assert has_requested_digits(result)


@pytest.mark.parametrize("alpha", ["1/2", "50"])
def test_theorem_1_does_not_apply_to_a_graph(alpha):
    instance = build_graph_instance(nx.star_graph(9), alpha)
    result = constants(instance, digits=40)
    assert (result.theorem1_applies, result.value_bounds, result.value.upper) == (False, {}, None)
    assert result.notes[0] == "Theorem 1 does not apply: B lacks the unconstrained minimisers."
    beta, _, constraints = instance.to_cvxpy()
    first = 2 * (10 * np.eye(10) + nx.to_numpy_array(nx.star_graph(9))) / float(1 + instance.alpha)
    max_gradient_norm = cp.maximum(cp.norm(first @ beta), cp.norm(18 / float(instance.alpha) * beta))
    assert float(result.g.lower) == pytest.approx(
        cp.Problem(cp.Minimize(max_gradient_norm), constraints).solve(), rel=1e-5
    )
    assert has_requested_digits(result)


def test_bike_constants_match_floats_at_any_precision(data_directory, tmp_path):
    result = constants(data_directory / "grouped/bike_day.csv", output=tmp_path / "bikes.json", **BIKES)
    assert float(result.g.lower) == pytest.approx(892.277668, abs=1e-6)
    assert float(result.critical_alpha.lower) == pytest.approx(0.265275035, abs=1e-9)
    precise_result = constants(read_instance(tmp_path / "bikes.json"), digits=1000)
    assert has_requested_digits(result) and has_requested_digits(precise_result)
    pairs = [(getattr(result, name), getattr(precise_result, name)) for name in CONSTANT_KEYS]
    pairs += zip(result.group_dro.parameters, precise_result.group_dro.parameters, strict=True)
    assert all(short.lower <= fine.lower <= fine.upper <= short.upper for short, fine in pairs)


def test_csv_dialect_does_not_change_constants(data_directory, tmp_path):
    clean = data_directory / "grouped/bike_day.csv"
    (tmp_path / "bikes.csv").write_text("Bikes per day\n" + clean.read_text().replace(",", ";").replace(".", ","))
    assert constants(tmp_path / "bikes.csv", **BIKES).to_json() == constants(clean, **BIKES).to_json()


def test_penguin_data_drops_two_rows_and_needs_no_ridge(data_directory):
    features = ["bill_depth_mm", "flipper_length_mm", "body_mass_g", "year"]
    result = constants(
        data_directory / "grouped/penguins.csv", group="species", target="bill_length_mm", features=features
    )
    assert (result.rows.groups, result.rows.dropped) == ({"Adelie": 151, "Chinstrap": 68, "Gentoo": 123}, 2)
    assert has_requested_digits(result)


@pytest.mark.parametrize(
    ("instance", "arguments", "cause"),
    [
        (QuadraticInstance([Quadratic([[1, 1], [1, 1]], [0, 0], name="a")]), {}, "'a' has a singular.*--ridge"),
        (QuadraticInstance([Quadratic([[1, 2], [2, 1]], [0, 0])]), {}, "not convex"),
        (families.theorem2(), {"loss": "logistic"}, "for a CSV"),
        (build_graph_instance(nx.empty_graph(501), 1), {}, "does not apply.*up to 500 vertices"),
        (Q, {"digits": 0}, "digits must be"),
        (Q, {"rounds": 0}, "rounds must be"),
        (Q, {"alpha": "-1"}, "at least 0"),
        ("data.csv", {"group": "g"}, "needs all of"),
        (Q, {"output": "same.json", "certificate": "same.json"}, "its own path"),
    ],
)
def test_constants_rejects_invalid_input_with_cause(instance, arguments, cause):
    with pytest.raises(BadInput, match=cause):
        constants(instance, **arguments)


def test_large_problem_gives_same_result_in_subprocess(monkeypatch):
    expected = constants(Q).to_json()
    monkeypatch.setattr("dgproofs.api.constants.MAX_IN_PROCESS_ENTRIES", 1)
    monkeypatch.setattr(
        "dgproofs.api.constants.check_constants_certificate", None
    )  # so only a child process can succeed
    assert constants(Q).to_json() == expected
