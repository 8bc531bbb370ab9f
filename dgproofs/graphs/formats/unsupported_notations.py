"""Detect graph notations that split into rows as an edge list does."""

import re
from collections.abc import Sequence

Fields = Sequence[tuple[str, ...]]

_OTHER_FORMAT = re.compile(r"\*(vertices|network)\b|(strict )?(di)?graph\b.*[\[{]$|nodedef>|dl n ?=", re.I)


def detect_other_notation(rows: Fields) -> str | None:
    """Return the notation of `rows` and how to convert it, or None if they may be edges."""
    first_row = rows[0]
    if _OTHER_FORMAT.match(" ".join(first_row)):
        return "this is Pajek, DOT, GML, GDF or DL, which is not supported; save it as GraphML"
    if first_row[0][:1] in ("(", "[", "{") and not {*first_row[0]} & {*")]}"}:
        return "the edges are in brackets; write two bare names on each line"
    if all(row[0].endswith(":") for row in rows):
        return "this is an adjacency list; write one edge on each line"
    if any(len(row) != len(first_row) for row in rows):
        return None
    if _is_adjacency_matrix(rows):
        return "this is an adjacency matrix; save it as Matrix Market"
    if len(first_row) < 3:
        return None
    if _is_adjacency_list(rows):
        return "this is an adjacency list; write one edge on each line"
    if all(row[0] == "e" and row[1].isdigit() and row[2].isdigit() for row in rows):
        return "DIMACS edges need a line `p edge VERTICES EDGES` above them"
    if first_row[0] == first_row[1] and first_row[2] == str(len(rows) - 1):
        return "this is the size line of a matrix; add the `%%MatrixMarket` banner above it"
    return None


def _is_adjacency_list(rows: Fields) -> bool:
    """Return whether each row is a vertex and its neighbours, each of which lists it in turn."""
    neighbours = {row[0]: {*row[1:]} - {row[0]} for row in rows}
    return len(neighbours) == len(rows) and all(
        len(others) == len(rows[0]) - 1 and all(v in neighbours.get(u, ()) for u in others)
        for v, others in neighbours.items()
    )


def _is_adjacency_matrix(rows: Fields) -> bool:
    """Return whether `rows` is a square matrix, with or without labels, that is symmetric or binary."""
    if len(rows) == len(rows[0]) > 2 and rows[0][1:] == tuple(row[0] for row in rows[1:]) and not rows[0][0]:
        return True
    for matrix in (rows, rows[1:]):
        if len(matrix) == len(rows[0]) > 2:
            try:
                entries = [tuple(map(float, row)) for row in matrix]
            except ValueError:
                continue
            if entries == list(zip(*entries, strict=True)) or all({*row} <= {0, 1} for row in entries):
                return True
    return len(rows) == 2 and all(len(row) == 2 and {*row} <= {"0", "1"} for row in rows)
