"""Convex domains in floats, with projection and a vectorised membership test. This module does not import numba."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

MEMBERSHIP_TOLERANCE = 1e-9
"""The allowed distance of a rounded point from its domain, relative to the domain's size."""


@dataclass(frozen=True)
class Space:
    dimension: int

    @property
    def centre(self) -> Vector:
        return np.zeros(self.dimension)

    def project_point(self, point: Vector) -> Vector:
        return point

    def contains_points(self, points: Vector) -> NDArray[np.bool_]:
        """Return, for each row of `points`, whether it lies in the domain."""
        return np.asarray(np.isfinite(points).all(axis=-1))


@dataclass(frozen=True, eq=False)
class Ball:
    centre: Vector
    radius: float

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    def project_point(self, point: Vector) -> Vector:
        distance = float(np.linalg.norm(point - self.centre))
        return point if distance <= self.radius else self.centre + (point - self.centre) * self.radius / distance

    def contains_points(self, points: Vector) -> NDArray[np.bool_]:
        tolerance = _compute_tolerance(self.centre, self.radius)
        return np.asarray(np.linalg.norm(points - self.centre, axis=-1) <= self.radius + tolerance)


@dataclass(frozen=True, eq=False)
class Box:
    lower: Vector
    upper: Vector

    @property
    def centre(self) -> Vector:
        return (self.lower + self.upper) / 2

    @property
    def diameter(self) -> float:
        return float(np.linalg.norm(self.upper - self.lower))

    def project_point(self, point: Vector) -> Vector:
        return np.clip(point, self.lower, self.upper)

    def contains_points(self, points: Vector) -> NDArray[np.bool_]:
        tolerance = _compute_tolerance(self.centre, self.diameter / 2)
        return np.asarray(((self.lower - tolerance <= points) & (points <= self.upper + tolerance)).all(axis=-1))


def _compute_tolerance(centre: Vector, radius: float) -> float:
    return MEMBERSHIP_TOLERANCE * radius + 1e-15 * float(np.abs(centre).max())


@dataclass(frozen=True)
class Simplex:
    dimension: int

    @property
    def centre(self) -> Vector:
        return np.full(self.dimension, 1 / self.dimension)

    @property
    def diameter(self) -> float:
        return float(np.sqrt(2))

    def project_point(self, point: Vector) -> Vector:
        shifted = point - point.max()
        thresholds = (np.cumsum(np.sort(shifted)[::-1]) - 1) / np.arange(1, self.dimension + 1)
        return np.asarray(np.maximum(shifted - thresholds.max(), 0))

    def contains_points(self, points: Vector) -> NDArray[np.bool_]:
        return np.asarray(
            (points.min(axis=-1) >= -MEMBERSHIP_TOLERANCE) & (np.abs(points.sum(axis=-1) - 1) <= MEMBERSHIP_TOLERANCE)
        )


Domain = Space | Ball | Simplex


def build_ball_or_space(dimension: int, radius: Fraction | None) -> Space | Ball:
    return Space(dimension) if radius is None else Ball(np.zeros(dimension), float(radius))
