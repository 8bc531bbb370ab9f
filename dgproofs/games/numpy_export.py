"""Convert an instance's table of exact coefficients to floats and NumPy arrays."""

from fractions import Fraction
from typing import Any

import numpy as np

from dgproofs.numerics.domains import Vector


def convert_to_arrays(kind: str, table: dict[str, Any]) -> dict[str, Any]:
    """Convert the `table` of an instance of `kind`, as its `to_json` gives it."""
    alpha, radius = float(Fraction(table["alpha"])), table.get("radius")
    common = {"alpha": alpha, "radius": radius and float(Fraction(radius))}
    if kind == "quadratic":
        keys = {"hessians": "hessian", "linear": "linear", "constants": "constant"}
        return common | {name: _parse_array([f[key] for f in table["environments"]]) for name, key in keys.items()}
    if kind == "logistic":
        samples = {key: [_parse_array(f[key]) for f in table["environments"]] for key in ("rows", "labels")}
        return common | samples | {"ridge": float(Fraction(table["ridge"]))}
    if kind == "theorem2":
        return common | {"polynomials": np.array([[0, 0, 1, 0, 0], [0, 0, 1 / (2 * alpha), 0, 1]])}
    adjacency = np.zeros((len(table["vertices"]),) * 2)
    u, v = np.array(table["edges"], dtype=int).reshape(-1, 2).T
    adjacency[u, v] = adjacency[v, u] = 1
    return {"alpha": alpha, "adjacency": adjacency}


def _parse_array(values: Any) -> Vector:
    return np.asarray(np.frompyfunc(Fraction, 1, 1)(np.array(values, dtype=object)), dtype=float)
