"""Layered (Sugiyama) layout of a directed graph, from left to right."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean

import networkx as nx

from dgproofs.exporters.report.dependencies import Edge, Node

CHARACTER_WIDTH, MAX_LABEL = 6.7, 34  # the width of a letter of the labels' monospaced font, in pixels
HEIGHT, GAP, PITCH, LANE = 36, 40, 44, 10  # of a box; between columns; of a row with a box; of one with a passing edge
_SWEEPS = 4


@dataclass(frozen=True)
class NodeBox:
    node: Node
    label: str
    x: float
    y: float
    width: float


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    boxes: tuple[NodeBox, ...]
    paths: tuple[str, ...]  # in SVG's path syntax


def compute_layered_layout(edges: Sequence[Edge]) -> Diagram:
    """Put each node one column left of its first user, and give each edge a lane in every column that it crosses."""
    graph = nx.DiGraph(edges)
    cycles = nx.condensation(graph)
    generations = list(nx.topological_generations(cycles.reverse()))[::-1]
    rank = {cycle: i for i, generation in enumerate(generations) for cycle in generation}
    column: dict[Hashable, int] = {node: rank[cycles.graph["mapping"][node]] for node in graph}
    routes: list[list[Hashable]] = []
    for source, user in graph.edges:
        lanes = {(source, user, i): i for i in range(column[source] + 1, column[user])}
        column.update(lanes.items())
        routes.append([source, *lanes, user])
    columns = [[item for item, at in column.items() if at == i] for i in range(len(generations))]
    positions = _compute_vertical_positions(columns, nx.Graph(link for route in routes for link in pairwise(route)))
    labels = {node: node.label if len(node.label) <= MAX_LABEL else f"{node.label[: MAX_LABEL - 1]}…" for node in graph}
    widths = [
        16 + CHARACTER_WIDTH * max(max(len(labels[n]), len(n.status)) for n in items if isinstance(n, Node))
        for items in columns
    ]
    lefts = list(accumulate((width + GAP for width in widths), initial=2.0))

    def format_path(route: list[Hashable]) -> str:
        moves: list[str] = []
        for a, b in pairwise(route):
            x0, x1, y0, y1 = lefts[column[a]] + widths[column[a]], lefts[column[b]], positions[a], positions[b]
            bends = f"{x0 + GAP / 2:.0f} {y0:.0f} {x1 - GAP / 2:.0f} {y1:.0f}"
            moves.append(f"{'L' if moves else 'M'}{x0:.0f} {y0:.0f}C{bends} {x1:.0f} {y1:.0f}")
        return "".join(moves)

    boxes = [NodeBox(n, labels[n], lefts[column[n]], positions[n] - HEIGHT / 2, widths[column[n]]) for n in graph]
    return Diagram(
        lefts[-1] - GAP + 2, max(positions.values()) + PITCH / 2, tuple(boxes), tuple(map(format_path, routes))
    )


def _compute_vertical_positions(columns: list[list[Hashable]], links: "nx.Graph[Hashable]") -> dict[Hashable, float]:
    """Centre each column and order it by the barycentre heuristic, so that few edges cross."""
    pitch = {item: PITCH if isinstance(item, Node) else LANE for items in columns for item in items}
    tallest = max(sum(pitch[item] for item in items) for items in columns)
    positions: dict[Hashable, float] = {}
    for items in [*columns[::-1], *columns] * _SWEEPS:
        neighbour_positions = {
            item: [positions[other] for other in links[item] if other in positions] for item in items
        }
        top = (tallest - sum(pitch[item] for item in items)) / 2
        for item in sorted(items, key=lambda item: fmean(neighbour_positions[item] or [0])):
            positions[item], top = top + pitch[item] / 2, top + pitch[item]
    return positions
