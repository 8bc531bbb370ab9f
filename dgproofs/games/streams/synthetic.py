"""Generate seeded streams: the worst case, tunable noise and drift, and two stochastic cases without curvature."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from dgproofs.games.streams.read_only import mark_read_only
from dgproofs.games.streams.stream import Stream
from dgproofs.learners import BadValue, Domain, Loss, ball, box, simplex
from dgproofs.learners.errors import validate_count, validate_non_negative
from dgproofs.learners.projection import project_euclidean
from dgproofs.learners.vector_ops import Array

MAX_ENTRIES = 2 * 10**8


def signs(rounds: int, seed: int = 0, *, dimension: int = 1, domain: str = "ball") -> Stream:
    """Generate linear losses whose gradients are random signs, scaled to norm 1. Every regret grows as √T."""
    return _build_linear_stream(_sample_rademacher(rounds, dimension, seed), 0.0, domain)


def noisy(
    rounds: int,
    seed: int = 0,
    *,
    dimension: int = 2,
    variance: float = 1.0,
    drift: float = 0.0,
    curvature: float = 1.0,
    domain: str = "ball",
) -> Stream:
    """Generate losses curvature·|w|²/2 + x_t·w, with independent x_t of total `variance`.

    The mean starts at norm 1/2. Its first coordinate moves by `drift` a round, in a triangle wave of height about 1.
    """
    x = math.sqrt(validate_non_negative("variance", variance)) * _sample_rademacher(rounds, dimension, seed)
    x += 0.5 / math.sqrt(dimension)
    if validate_non_negative("drift", drift) > 0:
        half_period = max(1, round(min(1 / drift, rounds)))
        x[:, 0] -= drift * (half_period - np.abs(np.arange(len(x)) % (2 * half_period) - half_period))
    return _build_linear_stream(x, validate_non_negative("curvature", curvature), domain)


def absolute(rounds: int, seed: int = 0) -> Stream:
    """Generate losses |w − y_t| on [−1, 1], where y_t is 1/2 with probability 0.6 and −1/2 otherwise."""
    y = np.where(np.random.default_rng(seed).random(validate_shape(rounds, 1)[0]) < 0.6, 0.5, -0.5)
    return Stream(np.ones((len(y), 1)), y, Loss("absolute"), np.median(y, keepdims=True), _build_unit_domain("box", 1))


def hinge(rounds: int, seed: int = 0, *, dimension: int = 5) -> Stream:
    """Generate hinge losses on the unit ball: x_t is uniform on the sphere, and y_t is the sign of its first entry."""
    x = np.random.default_rng(seed).standard_normal(validate_shape(rounds, dimension))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    y, domain = np.copysign(1.0, x[:, 0]), _build_unit_domain("ball", dimension)
    comparator = domain.minimize_linear(-y @ x)  # no margin exceeds 1, so the total loss is linear
    return Stream(mark_read_only(x), y, Loss("hinge"), comparator, domain)


class StreamGenerator(NamedTuple):
    """A generator with the type of each of its sweep keys, which are its documented keyword parameters."""

    generate: Callable[..., Stream]
    key_types: Mapping[str, type]


GENERATORS = {
    "signs": StreamGenerator(signs, {"rounds": int, "dimension": int, "domain": str}),
    "noisy": StreamGenerator(
        noisy, {"rounds": int, "dimension": int, "variance": float, "drift": float, "curvature": float, "domain": str}
    ),
    "absolute": StreamGenerator(absolute, {"rounds": int}),
    "hinge": StreamGenerator(hinge, {"rounds": int, "dimension": int}),
}


def validate_shape(rounds: int, dimension: int) -> tuple[int, int]:
    shape = validate_count("rounds", rounds), validate_count("the dimension", dimension)
    if math.prod(shape) > MAX_ENTRIES:
        raise BadValue(f"rounds × dimension = {math.prod(shape):,} exceeds the limit of {MAX_ENTRIES:,}")
    return shape


def _sample_rademacher(rounds: int, dimension: int, seed: int) -> Array:
    is_positive = np.random.default_rng(seed).integers(2, size=validate_shape(rounds, dimension), dtype=bool)
    return np.where(is_positive, 1 / math.sqrt(dimension), -1 / math.sqrt(dimension))


def _build_unit_domain(domain_kind: str, dimension: int) -> Domain:
    if domain_kind == "simplex":
        return simplex(dimension)
    if domain_kind not in ("ball", "box"):
        raise BadValue(f"a generated stream's domain is ball, box or simplex, not {domain_kind!r:.40}")
    return ball(dimension) if domain_kind == "ball" and dimension > 1 else box([-1] * dimension, [1] * dimension)


def _build_linear_stream(x: Array, curvature: float, domain_kind: str) -> Stream:
    domain, mean = _build_unit_domain(domain_kind, x.shape[1]), x.mean(axis=0)
    if curvature > 0:
        # A shift does not change a projection onto the simplex; this one avoids cancellation at a tiny curvature.
        comparator = (mean.min() - mean if domain_kind == "simplex" else -mean) / curvature
        project_euclidean(domain.region, comparator)
    else:
        comparator = domain.minimize_linear(mean)
    return Stream(mark_read_only(x), np.ones(len(x)), Loss("linear", curvature), comparator, domain)
