import json
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dgproofs import BadInput
from dgproofs.games import families
from dgproofs.games.instance_files import deserialize_instance, read_instance, serialize_instance, write_instance
from dgproofs.games.instances import GraphInstance
from dgproofs.games.oracles.factory import build_game

GRAPH = GraphInstance(vertices=("a", 7, "c"), edges=((0, 1),), alpha="1/2", lower=2, upper=2, stable_set=(0, 2))
INSTANCES = [
    replace(families.quadratic(3), alpha="0.1", radius=4),
    families.logistic(2, rows=3),
    families.theorem2(alpha="1/3"),
    families.theorem4(alpha=2),
    GRAPH,
]
parametrize_instance_kinds = pytest.mark.parametrize("instance", INSTANCES, ids=lambda instance: instance.kind)


@parametrize_instance_kinds
def test_instance_file_round_trip(instance, tmp_path):
    write_instance(tmp_path / "game.json", instance)
    restored = read_instance(tmp_path / "game.json")
    assert (restored, restored.origin) == (instance, instance.origin)


@parametrize_instance_kinds
def test_cvxpy_export_agrees_with_float_oracles(instance):
    beta, risks, constraints = instance.to_cvxpy()
    game = build_game(instance)
    point = beta.value = game.domain.project_point(np.random.default_rng(1).uniform(0, 0.7, game.dimension))
    assert all(risk.is_convex() for risk in risks)
    assert all(constraint.value() for constraint in constraints)
    assert game.values(point) == pytest.approx([float(risk.value) for risk in risks])
    steps = 1e-6 * np.eye(game.dimension)
    finite_differences = np.transpose([(game.values(point + h) - game.values(point - h)) / 2e-6 for h in steps])
    assert game.gradients(point) == pytest.approx(finite_differences, abs=1e-6)


def test_read_instance_parses_decimals_exactly(tmp_path):
    (tmp_path / "game.json").write_bytes(
        b'\xef\xbb\xbf{"format": "dgproofs-instance", "version": 1, "kind": "quadratic",\r\n'
        b'"environments": [{"hessian": [[0.1]], "linear": ["-1/3"]}], "alpha": 1e-2}'
    )
    instance = read_instance(tmp_path / "game.json")
    (environment,) = instance.environments
    assert (environment.hessian, environment.linear) == (((Fraction(1, 10),),), (Fraction(-1, 3),))
    assert instance.alpha == Fraction(1, 100)


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        (0, {"version": 2}, "unknown instance version"),
        (0, {"format": "dgproofs-certificate"}, "not an instance file"),
        (0, {"radious": 1}, "unknown key"),
        (0, {"alpha": "-1"}, "at least 0"),
        (0, {"alpha": "1/0"}, "must be a number"),
        (0, {"radius": "1e999"}, "below 1e100"),
        (0, {"environments": []}, "at least one"),
        (0, {"environments": [{"hessian": [[1, 2], [3, 1]], "linear": [0, 0]}]}, "not symmetric"),
        (0, {"environments": [{"hessian": [[1]], "linear": [0, 0]}]}, "2 by 2"),
        (1, {"ridge": 0}, "positive ridge"),
        (2, {"radius": 3}, "radius of at least"),
        (3, {"alpha": 0}, "alpha > 0"),
        (4, {"stable_set": [0, 1]}, "both endpoints of an edge"),
        (4, {"lower": 3, "upper": 3}, "different vertices"),
        (4, {"edges": [[0, 1], [1, 0]]}, "twice"),
        (4, {"edges": [[0, 3]]}, "counted from 0"),
    ],
)
def test_deserialize_instance_rejects_invalid_value_with_cause(kind, change, cause):
    with pytest.raises(BadInput, match=cause):
        deserialize_instance({**serialize_instance(INSTANCES[kind]), **change})


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.sampled_from(["", "1/2", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["hessian", "linear"]), inner),
)


@parametrize_instance_kinds
@given(data=st.data())
def test_mutated_instance_is_rejected_or_round_trips(instance, data):
    table = serialize_instance(instance)
    table[data.draw(st.sampled_from(sorted(table)))] = data.draw(JSON)
    with suppress(BadInput):
        mutated = deserialize_instance(table)
        assert deserialize_instance(json.loads(json.dumps(serialize_instance(mutated)))) == mutated


@pytest.mark.parametrize("size", [1, 2, 7])
def test_quadratic_family_has_requested_curvatures(size):
    instance = families.quadratic(size, 3, environments=4, kappa="5/2")
    spectra = np.linalg.eigvalsh(np.array([f.hessian for f in instance.environments], dtype=float))
    assert spectra.shape == (4, size)
    assert (spectra.min(), spectra.max()) == pytest.approx((1, 2.5))
    assert instance == families.quadratic(size, 3, environments=4, kappa=2.5)
    assert instance != families.quadratic(size, 4, environments=4, kappa=2.5)
