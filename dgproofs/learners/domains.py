"""Define the learners' convex domains. A domain's centre is a learner's first iterate."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dgproofs.learners.errors import BadValue, OutsideAssumptions, validate_count, validate_positive
from dgproofs.learners.vector_ops import Array
from dgproofs.numerics.domains import Ball, Box, Simplex

BALL, BOX, SIMPLEX, SLAB = range(4)


class Region(NamedTuple):
    """A domain for compiled code. The rows of `centre_and_bounds` are indexed by CENTRE, LOWER and UPPER."""

    kind: int
    radius: float
    centre_and_bounds: Array


CENTRE, LOWER, UPPER = range(3)


@dataclass(frozen=True, eq=False)
class Domain:
    """A ball, a box, the simplex or a slab; the functions of those names make one."""

    region: Region

    def __post_init__(self) -> None:
        self.region.centre_and_bounds.flags.writeable = False  # streams and learners share a domain

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()  # pickle and deepcopy make arrays writable

    @property
    def name(self) -> str:
        return ("ball", "box", "simplex", "slab")[self.region.kind]

    @property
    def dimension(self) -> int:
        return int(self.region.centre_and_bounds.shape[1])

    @property
    def centre(self) -> Array:
        return np.array(self.region.centre_and_bounds[CENTRE])

    @property
    def radius(self) -> float:
        """The largest distance from the centre."""
        return self.compute_max_distance(self.centre)

    @property
    def diameter(self) -> float:
        return self.geometry.diameter

    @property
    def geometry(self) -> Ball | Box | Simplex:
        """The same set for code that is not compiled. A slab varies by round, so it is an unbounded box."""
        centre, lower, upper = self.region.centre_and_bounds
        if self.region.kind == BALL:
            return Ball(centre, self.region.radius)
        return Simplex(self.dimension) if self.region.kind == SIMPLEX else Box(lower, upper)

    @property
    def width(self) -> float:
        """The diameter in the maximum norm."""
        return float(np.max(self.region.centre_and_bounds[UPPER] - self.region.centre_and_bounds[LOWER]))

    def compute_max_distance(self, point: Array) -> float:
        """Return the maximum distance from `point` to a point of the domain."""
        if self.region.kind == BALL:
            return self.region.radius + float(np.linalg.norm(point - self.centre))
        if self.region.kind == SIMPLEX:
            return math.sqrt(point @ point + 1 - 2 * point.min())
        return float(np.linalg.norm(self.compute_max_coordinate_distances(point)))

    def compute_max_coordinate_distances(self, point: Array) -> Array:
        _, lower, upper = self.region.centre_and_bounds
        return np.asarray(np.maximum(point - lower, upper - point))

    def minimize_linear(self, gradient: Array) -> Array:
        """Return a minimiser of gradient·w over the domain, which must be bounded."""
        centre, lower, upper = self.region.centre_and_bounds
        if self.region.kind == BALL:
            return np.asarray(centre - self.region.radius * gradient / (np.linalg.norm(gradient) or 1.0))
        if self.region.kind == SIMPLEX:
            return np.asarray(np.arange(len(gradient)) == gradient.argmin(), np.float64)
        return np.asarray(np.where(gradient > 0, lower, upper))

    def contains(self, point: Array) -> bool:
        """Return whether `point` is in the domain, up to rounding. A slab varies by round, so it is not checked."""
        return self.region.kind == SLAB or bool(self.geometry.contains_points(point))

    def require_bounded(self, learner_name: str) -> None:
        if self.region.kind == SLAB:
            raise OutsideAssumptions(
                f"{learner_name} needs a bounded domain (a ball, a box or the simplex), not a slab"
            )


def validate_vector(name: str, values: ArrayLike, dimension: int | None = None) -> Array:
    """Convert `values` to a vector of finite floats, or raise an error that mentions `name`."""
    result = np.ascontiguousarray(values, np.float64)
    if result.ndim != 1 or len(result) == 0 or dimension not in (None, len(result)):
        raise BadValue(f"{name} must be a vector of {dimension or 'some'} numbers, not of shape {result.shape}")
    if not np.isfinite(result).all():
        raise BadValue(f"{name} must be finite, not {result!s:.60}")
    return result


def ball(dimension: int, radius: float = 1.0, centre: ArrayLike | None = None) -> Domain:
    """Return the Euclidean ball of `radius` around `centre`, by default the origin."""
    dimension, radius = validate_count("the dimension", dimension), validate_positive("the radius", radius)
    centre_point = np.zeros(dimension) if centre is None else validate_vector("the centre", centre, dimension)
    return Domain(Region(BALL, radius, np.array([centre_point, centre_point - radius, centre_point + radius])))


def box(lower: ArrayLike, upper: ArrayLike) -> Domain:
    """Return the box with the corners `lower` and `upper`."""
    lower_corner = validate_vector("the lower corner", lower)
    upper_corner = validate_vector("the upper corner", upper, len(lower_corner))
    if np.any(lower_corner > upper_corner) or np.all(lower_corner == upper_corner):
        raise BadValue(
            f"a box needs lower <= upper and lower != upper; got {lower_corner!s:.60} and {upper_corner!s:.60}"
        )
    return Domain(Region(BOX, 0.0, np.array([(lower_corner + upper_corner) / 2, lower_corner, upper_corner])))


def simplex(dimension: int) -> Domain:
    """Return the probability simplex in `dimension` coordinates."""
    ones = np.ones(validate_count("the dimension", dimension))
    if len(ones) < 2:
        raise BadValue(f"a simplex needs a dimension of at least 2, not {dimension}")
    return Domain(Region(SIMPLEX, 0.0, np.array([ones / len(ones), 0 * ones, ones])))


def slab(dimension: int, limit: float) -> Domain:
    """Return the domain that, in each round, has the w with |w·x| <= `limit` for that round's features x."""
    ones = np.ones(validate_count("the dimension", dimension))
    centre_and_bounds = np.array([0 * ones, -np.inf * ones, np.inf * ones])
    return Domain(Region(SLAB, validate_positive("the limit", limit), centre_and_bounds))
