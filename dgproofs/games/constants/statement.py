"""Translate an instance into the statement of a certificate of its constants. This translation is trusted."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from dgproofs.games.instance_files import read_instance, serialize_instance
from dgproofs.games.instances import GraphInstance, Instance, LogisticInstance, Theorem2Instance, Theorem4Instance
from dgproofs.kernel.errors import BadInput, require_true
from dgproofs.kernel.games.checker import read_any_statement
from dgproofs.kernel.games.constants import MAX_DIMENSION, GameConstants
from dgproofs.kernel.json_reader import Document


def build_constants_statement(instance: Instance) -> dict[str, Any]:
    """Return the exact risk of each environment of `instance`, and the set B."""
    if isinstance(instance, GraphInstance):
        return _build_graph_statement(instance)
    if isinstance(instance, Theorem4Instance):
        instance = instance.convert_to_quadratic()
    if isinstance(instance, Theorem2Instance):
        return {"loss": "quartic", "alpha": str(instance.alpha), "radius": str(instance.radius)}
    if isinstance(instance, LogisticInstance):
        samples = [
            [
                [str(entry if label > 0 else -entry) for entry in row]
                for row, label in zip(f.rows, f.labels, strict=True)
            ]
            for f in instance.environments
        ]
        radius = None if instance.radius is None else str(instance.radius)
        return {"loss": "logistic", "environments": samples, "ridge": str(instance.ridge), "radius": radius}
    environments = serialize_instance(instance)["environments"]
    return {
        "environments": [{key: f[key] for key in ("hessian", "linear", "constant")} for f in environments],
        "domain": "space" if instance.radius is None else {"radius": str(instance.radius)},
    }


def build_instance_file_check(path: Path) -> Callable[[Document, GameConstants], None]:
    """Return a check that certified constants are those of the environments and the B in `path`."""
    expected = read_any_statement(build_constants_statement(read_instance(path)))
    return lambda _, checked: require_true(checked.statement == expected, f"it is not about the game in {path}")


def _build_graph_statement(instance: GraphInstance) -> dict[str, Any]:
    vertex_count, alpha = len(instance.vertices), instance.alpha
    if vertex_count > MAX_DIMENSION:
        raise BadInput(
            f"Theorem 1 does not apply to a graph instance, and its constants are certified up to"
            f" {MAX_DIMENSION} vertices, not {vertex_count:,}"
        )
    diagonals = str(2 * vertex_count / (1 + alpha)), str(2 * (vertex_count - 1) / alpha)
    first, second = (
        [[x if i == j else 0 for j in range(vertex_count)] for i in range(vertex_count)] for x in diagonals
    )
    edge_entry = str(2 / (1 + alpha))
    for u, v in instance.edges:
        first[u][v] = first[v][u] = edge_entry
    environments = [{"hessian": hessian, "linear": [0] * vertex_count, "constant": 0} for hessian in (first, second)]
    return {"environments": environments, "domain": "simplex"}
