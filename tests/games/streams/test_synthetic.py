import inspect

import pytest

from dgproofs.games.streams import absolute, hinge, noisy
from dgproofs.games.streams.synthetic import GENERATORS


def test_generator_names_and_keys_are_stable():
    assert {name: " ".join(generator.key_types) for name, generator in GENERATORS.items()} == {
        "signs": "rounds dimension domain",
        "noisy": "rounds dimension variance drift curvature domain",
        "absolute": "rounds",
        "hinge": "rounds dimension",
    }
    for generate, key_types in GENERATORS.values():
        assert set(inspect.signature(generate).parameters) == {"seed", *key_types}


def assert_comparator_is_optimal(stream):
    """The Frank-Wolfe gap bounds the suboptimality of a point of a bounded domain."""
    u = stream.comparator
    _, slopes = stream.loss.evaluate_with_derivatives(stream.features @ u, stream.targets)
    gradient = slopes @ stream.features / len(slopes) + stream.loss.ridge * u
    assert stream.domain.contains(u)
    assert gradient @ (u - stream.domain.minimize_linear(gradient)) <= 1e-12


@pytest.mark.parametrize("curvature", [0, 1e-100, 1e-12, 0.1, 1, 1e3])
@pytest.mark.parametrize("domain", ["ball", "box", "simplex"])
def test_noisy_comparator_is_optimal_on_its_domain(domain, curvature):
    assert_comparator_is_optimal(noisy(101, dimension=4, drift=0.1, curvature=curvature, domain=domain))


def test_hinge_comparator_is_optimal():
    assert_comparator_is_optimal(hinge(101))


def test_absolute_comparator_is_optimal():
    stream = absolute(101)
    minimum = min(stream.evaluate_losses(target * stream.features[0]).sum() for target in set(stream.targets))
    assert stream.evaluate_losses(stream.comparator).sum() == minimum
