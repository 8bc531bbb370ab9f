"""Apply Theorem 3's reduction in both directions: from a graph to its game, and from play to stable sets."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from dgproofs.graphs.graph import Graph
from dgproofs.io.numbers import Number, parse_fraction
from dgproofs.kernel.errors import BadInput

_SIMPLEX_TOLERANCE = Fraction(1, 1000)  # the allowed distance of a solver's output from the simplex


def build_game_statement(graph: Graph, alpha: Fraction) -> dict[str, Any]:
    """Return the coefficients and strong convexity of βᵀ(nI + A)β/(1 + α) and (n − 1)‖β‖²/α, for the kernel."""
    n, max_degree = graph.size, int(graph.degrees.max())
    table = {
        "identity": (n / (1 + alpha), (n - 1) / alpha),
        "adjacency": (1 / (1 + alpha), Fraction(0)),
        "sigma": (2 * (n - max_degree) / (1 + alpha), 2 * (n - 1) / alpha),
    }
    return {"alpha": str(alpha), **{key: list(map(str, pair)) for key, pair in table.items()}}


@dataclass(frozen=True)
class Extraction:
    """A maximal stable set of at least 1/`loss` vertices, where `loss` is exactly βᵀ(I + A)β."""

    loss: Fraction
    stable_set: tuple[Hashable, ...]


def extract_stable_set(graph: Graph, point: Iterable[Number] | Mapping[Any, Number]) -> Extraction:
    """Round `point` on the simplex to a stable set of `graph`, in exact arithmetic.

    The loss is linear along an edge, so moving one endpoint's mass to the endpoint with the smaller gradient
    cannot raise it. Then the support is stable, and on k stable vertices the loss is at least 1/k.
    """
    mass, neighbours = scale_to_integers(list_entries(graph, point)), graph.list_neighbours()
    gradient = [
        vertex_mass + sum(mass[w] for w in adjacent_vertices)
        for vertex_mass, adjacent_vertices in zip(mass, neighbours, strict=True)
    ]
    loss = compute_loss(graph, mass)
    for u, v in graph.edges.tolist():
        if mass[u] and mass[v]:
            kept_vertex, removed_vertex = (u, v) if gradient[u] <= gradient[v] else (v, u)
            moved_mass = mass[removed_vertex]
            for endpoint, change in ((kept_vertex, moved_mass), (removed_vertex, -moved_mass)):
                mass[endpoint] += change
                for w in (endpoint, *neighbours[endpoint]):
                    gradient[w] += change
    stable_set = {v for v in range(graph.size) if mass[v]}
    for v in sorted(range(graph.size), key=gradient.__getitem__):
        if stable_set.isdisjoint(neighbours[v]):
            stable_set.add(v)
    return Extraction(loss, tuple(graph.names[v] for v in sorted(stable_set)))


def compute_loss(graph: Graph, masses: list[int]) -> Fraction:
    """Return βᵀ(I + A)β for the point β of the simplex that is proportional to `masses`."""
    edge_sum = sum(masses[u] * masses[v] for u, v in zip(*graph.edges.T.tolist(), strict=True))
    return Fraction(sum(mass * mass for mass in masses) + 2 * edge_sum, sum(masses) ** 2)


def build_baseline_masses(graph: Graph) -> dict[str, list[int]]:
    """Return the masses of the uniform point, and of the stable set that is chosen greedily in order of degree."""
    greedy_masses, neighbours = [0] * graph.size, graph.list_neighbours()
    for v in np.argsort(graph.degrees, kind="stable").tolist():
        greedy_masses[v] = int(not any(greedy_masses[w] for w in neighbours[v]))
    return {"uniform": [1] * graph.size, "greedy": greedy_masses}


def list_entries(graph: Graph, point: Iterable[Number] | Mapping[Any, Number]) -> list[Fraction]:
    """Return the exact entry of `point` for each vertex of `graph`. A mapping may omit zeros."""
    if not isinstance(point, Iterable):
        raise BadInput(f"point must be a list of numbers or a mapping, not {type(point).__name__}")
    if isinstance(point, Mapping):
        if unknown_names := point.keys() - set(graph.names):
            raise BadInput(f"the point names {unknown_names.pop()!r:.40}, which is not a vertex")
        point = [point.get(name, 0) for name in graph.names]
    entries = [parse_fraction(entry, "an entry of the point") for entry in point]
    if len(entries) != graph.size:
        raise BadInput(f"the point has {len(entries)} entries, but the graph has {graph.size} vertices")
    return entries


def scale_to_integers(entries: list[Fraction]) -> list[int]:
    """Return integers proportional to `entries`, with slightly negative ones clipped to 0."""
    scale = 1
    for entry in entries:
        scale = math.lcm(scale, entry.denominator)
        if scale.bit_length() > 4096:
            raise BadInput("the point's common denominator has over 4,096 bits; round it to decimals")
    if min(entries) < -_SIMPLEX_TOLERANCE or not 1 - _SIMPLEX_TOLERANCE <= sum(entries) <= 1 + _SIMPLEX_TOLERANCE:
        raise BadInput(
            "the point is not on the simplex: its entries must be at least 0 and sum to 1, within 0.001;"
            f" the minimum is {float(min(entries)):.6g} and the sum {float(sum(entries)):.6g}"
        )
    return [max(int(entry * scale), 0) for entry in entries]


@dataclass(frozen=True)
class Approximation:
    """An estimate of γ from T losses that total L. The values are floats, as the losses are.

    `estimate` = T/L never exceeds γ, and is at least γ/2 once regret is at most T/n: then `promised` holds.
    `within_two` compares it with the certified upper bound, and may hold earlier.
    """

    rounds: int
    estimate: float
    regret_lower: float
    regret_upper: float
    promised: bool
    within_two: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "rounds": self.rounds,
            "estimate": self.estimate,
            "regret_lower": self.regret_lower,
            "regret_upper": self.regret_upper,
            "promised": self.promised,
            "within_two": self.within_two,
        }


@dataclass(frozen=True)
class RunSummary:
    """The number of rounds played against βᵀ(I + A)β, and the total loss."""

    rounds: int
    loss: float


def summarize_run(losses: Any) -> RunSummary:
    """Summarize `losses`: one loss for each round, or a result of `play` as an object or as its JSON."""
    if isinstance(losses, RunSummary):
        return losses
    play_result = losses.to_json() if hasattr(losses, "to_json") else losses
    if isinstance(play_result, Mapping):
        if play_result.get("adversary") != "theorem3":
            raise BadInput("the run must be one of `play` against the adversary theorem3")
        rounds, loss = play_result.get("rounds"), play_result.get("loss")
        if type(rounds) is not int or not 0 < rounds < 2**63 or not isinstance(loss, float):
            raise BadInput("the run needs positive integer `rounds` and a float `loss`")
        return RunSummary(rounds, loss)
    try:
        values = np.fromiter(losses, float)
    except (TypeError, ValueError, OverflowError):
        raise BadInput("the losses must be a list of numbers") from None
    if not len(values):
        raise BadInput("there are no losses")
    if len(invalid_rounds := np.flatnonzero(~((values > 0) & (values <= 1 + float(_SIMPLEX_TOLERANCE))))):
        raise BadInput(
            f"round {invalid_rounds[0] + 1} has loss {values[invalid_rounds[0]]}, but βᵀ(I+A)β lies in (0, 1]"
        )
    return RunSummary(len(values), math.fsum(values))


def estimate_stable_set_number(vertex_count: int, lower: int, upper: int, run: RunSummary) -> Approximation:
    """Return Theorem 3's estimate of γ from `run`, given `lower` ≤ γ ≤ `upper`."""
    rounds, mean = run.rounds, run.loss / run.rounds
    if not (1 - _SIMPLEX_TOLERANCE) / upper <= mean <= 1 + _SIMPLEX_TOLERANCE:
        raise BadInput(f"the run's mean loss is {mean:.6g}, but on this graph it lies between 1/{upper} and 1")
    estimate = min(1 / mean, float(upper))
    regret_lower, regret_upper = (max(run.loss - rounds / bound, 0.0) for bound in (lower, upper))
    return Approximation(
        rounds, estimate, regret_lower, regret_upper, regret_upper <= rounds / vertex_count, 2 * estimate >= upper
    )
