"""The networkx and cvxpy cross-check: build the Motzkin–Straus game of a graph, and test Theorem 3's reduction."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

import cvxpy
import networkx as nx
import numpy as np
from numpy.typing import NDArray

from dgproofs.crosscheck.evaluation import Disagreement
from dgproofs.graphs.graph import Graph
from dgproofs.graphs.motzkin_straus import build_game_statement, extract_stable_set

MAX_ENUMERATED_VERTICES = 12  # for the exact minimum over all supports
MAX_SOLVED_VERTICES = 40  # for the stable-set number and the semidefinite bound
MAX_VERTICES = 2000
_ROUND_COUNT = 30
_TOLERANCE = 1e-5

Matrix = NDArray[np.float64]


def check_atlas() -> None:
    """Test the reduction on every graph with 2 to 7 vertices."""
    for index, graph in enumerate(nx.graph_atlas_g()):
        if len(graph) >= 2:
            check_reduction(graph, Fraction(1 + index % 3, 2), f"graph {index} of the atlas")


def check_reduction(graph: Any, alpha: Fraction, label: str, bounds: tuple[int, int] | None = None) -> tuple[str, ...]:
    """Raise Disagreement, or return the libraries used. `graph` has the vertices 0, 1, …, and `bounds` brackets γ."""

    def require_true(condition: object, description: str) -> None:
        if not condition:
            raise Disagreement(f"{label}: {description}")

    size, adjacency = len(graph), nx.to_numpy_array(graph, nodelist=range(len(graph)))
    product_graph = create_graph(size, graph.edges)
    game = {
        key: [float(Fraction(x)) for x in row]
        for key, row in build_game_statement(product_graph, alpha).items()
        if key != "alpha"
    }
    losses = [a * np.eye(size) + b * adjacency for a, b in zip(game["identity"], game["adjacency"], strict=True)]
    for loss, sigma in zip(losses, game["sigma"], strict=True):
        curvature = 2 * np.linalg.eigvalsh(loss)[0]
        require_true(
            0 < sigma <= curvature + _TOLERANCE, f"a loss has curvature {curvature}; expected at least {sigma}"
        )
    extrapolation = float(1 + alpha) * losses[0] - float(alpha) * losses[1]
    require_true(np.allclose(extrapolation, np.eye(size) + adjacency), "the extrapolated loss is not βᵀ(I + A)β")

    point = _run_replicator_dynamics(extrapolation)
    stable_set, loss_value = (
        list(extract_stable_set(product_graph, point.tolist()).stable_set),
        point @ extrapolation @ point,
    )
    require_true(graph.subgraph(stable_set).number_of_edges() == 0, "the set extracted from a play is not stable")
    require_true(
        len(stable_set) * loss_value >= 1 - _TOLERANCE, f"a loss of {loss_value} gives only {len(stable_set)} vertices"
    )
    require_true(bounds is None or len(stable_set) <= bounds[1], "a stable set exceeds the certified upper bound")
    if size > MAX_SOLVED_VERTICES:
        return ("networkx",)

    gamma = nx.max_weight_clique(nx.complement(graph), weight=None)[1]
    require_true(bounds is None or bounds[0] <= gamma <= bounds[1], f"networkx finds γ = {gamma}; expected {bounds}")
    if size <= MAX_ENUMERATED_VERTICES:
        minimum = _minimize_over_supports(extrapolation)
        require_true(abs(minimum * gamma - 1) < _TOLERANCE, f"the minimum is {minimum}; expected 1/{gamma}")
    lower_bound = _solve_doubly_nonnegative_relaxation(extrapolation)
    require_true(
        lower_bound * gamma <= 1 + _TOLERANCE, f"the relaxation gives {lower_bound}; expected at most 1/{gamma}"
    )
    is_tight = size > 7 or lower_bound * (gamma + 1) > 1  # on so few vertices, the relaxation determines γ
    require_true(is_tight, f"the relaxation gives {lower_bound}; expected more than 1/{gamma + 1}")
    return "networkx", "cvxpy"


def create_graph(vertex_count: int, edges: Iterable[tuple[int, int]]) -> Graph:
    return Graph(tuple(range(vertex_count)), np.array(sorted(map(sorted, edges)), dtype=np.int64).reshape(-1, 2))


def _run_replicator_dynamics(loss: Matrix) -> Matrix:
    """Return the last play of a learner whose loss βᵀ·`loss`·β never rises, from a point with unequal weights."""
    point = np.arange(1.0, len(loss) + 1)
    for _ in range(_ROUND_COUNT):
        point /= point.sum()
        point *= 1.5 - loss @ point
    point /= point.sum()
    return point


def _minimize_over_supports(loss: Matrix) -> float:
    """Return the minimum on the simplex. A minimiser of least support solves a regular linear system there."""
    minimum = np.inf
    for size in range(1, len(loss) + 1):
        supports = np.array(list(combinations(range(len(loss)), size)))
        blocks = loss[supports[:, :, None], supports[:, None, :]]
        blocks = blocks[abs(np.linalg.det(blocks)) > 0.5]  # the determinants are integers
        weights = np.linalg.solve(blocks, np.ones((len(blocks), size, 1)))[:, :, 0]
        minimum = min([minimum, *(1 / weights[(weights > 0).all(axis=1)].sum(axis=1))])
    return float(minimum)


@cache
def _build_relaxation(size: int) -> tuple[Any, Any]:
    loss, moments = cvxpy.Parameter((size, size)), cvxpy.Variable((size, size), PSD=True)
    objective = cvxpy.Minimize(cvxpy.sum(cvxpy.multiply(loss, moments)))
    return cvxpy.Problem(objective, [moments >= 0, cvxpy.sum(moments) == 1]), loss


def _solve_doubly_nonnegative_relaxation(loss: Matrix) -> float:
    problem, parameter = _build_relaxation(len(loss))
    parameter.value = loss
    return float(problem.solve(solver=cvxpy.CLARABEL))
