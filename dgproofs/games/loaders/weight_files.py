"""Read and write weights files: a CSV with one row for each round and one column for each environment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from dgproofs.games.oracles.base import Game
from dgproofs.io.csv_reader import CsvTable, is_number, normalize_label, normalize_number, open_table
from dgproofs.io.output import OutputKind, open_output
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.domains import Vector

WEIGHTS_FILE = OutputKind("a weights file", rb"weight_1(?:,weight_[0-9]+)*\r?\n")
WEIGHT_TOLERANCE = 1e-6
"""The allowed error in weights that a spreadsheet has rounded."""
ROUND_COLUMNS = ("round", "t", "")
"""The titles of a column that counts the rounds. pandas leaves its index column unnamed."""


def _build_weight_column_names(environment_count: int) -> list[str]:
    return [f"weight_{e + 1}" for e in range(environment_count)]


def read_weights(path: Path, game: Game, decimal: str | None = None) -> Iterator[Vector]:
    """Yield the rows of `path` in blocks. Each row must be playable in `game`."""
    table = _open_weights_table(path, game)
    names, index_names = _match_columns(table, game)
    round_count, first_indices = 0, None
    for block in table.iter_blocks([*names, *index_names], decimal=decimal):
        if block.dropped_lines:
            raise BadInput(f"{path}, line {block.dropped_lines[0]}: a value is missing")
        weights, indices = np.hsplit(np.array(block.numbers, dtype=float).T, [len(names)])
        first_indices = indices[0] if first_indices is None else first_indices
        expected_indices = first_indices + round_count + np.arange(len(indices))[:, None]
        for t, k in np.argwhere(indices != expected_indices):
            raise BadInput(
                f"{path}, line {block.line_numbers[t]}: column {index_names[k]!r} holds {indices[t, k]:.12g};"
                f" expected {expected_indices[t, k]:.12g}, since the rounds must be consecutive"
            )
        if error := find_weight_error(weights, game.alpha, round_count + 1):
            raise BadInput(f"{path}, line {block.line_numbers[error[0]]}: {error[1]}")
        round_count += len(weights)
        yield project_weights(weights, game.alpha)


def find_weight_error(weights: Vector, alpha: float, first_round: int) -> tuple[int, str] | None:
    """Return the index of the first row of `weights` that is not playable at `alpha`, and the error message."""
    sums, minima = weights.sum(axis=1), weights.min(axis=1)
    for t in np.flatnonzero(~((np.abs(sums - 1) <= WEIGHT_TOLERANCE) & (minima >= -alpha - WEIGHT_TOLERANCE))):
        return int(t), (
            f"the weights of round {first_round + t:,} sum to {sums[t]:.9g} and their minimum is {minima[t]:g};"
            f" they must sum to 1 and be at least −α, and --alpha is {alpha:g}"
        )
    return None


def project_weights(weights: Vector, alpha: float) -> Vector:
    """Map the rows of `weights` that are infeasible by more than float error back to the playable weights."""
    slack = np.maximum(weights + alpha, 0)
    renormalized = slack * (1 + weights.shape[1] * alpha) / slack.sum(axis=1, keepdims=True) - alpha
    return np.where(
        np.abs(renormalized - weights).max(axis=1, keepdims=True) > 1e-14 * (1 + alpha), renormalized, weights
    )


def _get_environment_names(game: Game) -> list[str]:
    """Return the names of the environments, or [] unless all are named and distinct."""
    names = [environment.name for environment in getattr(game.instance, "environments", ())]
    return names if all(names) and len(set(names)) == game.environment_count else []


def _open_weights_table(path: Path, game: Game) -> CsvTable:
    """Open `path`, and decide whether a first row of numbers is a header or the first round."""
    names = _get_environment_names(game)
    table = open_table(path, _build_weight_column_names(game.environment_count) + names, allow_headerless=True)
    if table.header_line:
        return table
    (line, first_row), *next_rows = islice(table.iter_rows(), 2)
    titles = [cell.strip() for cell in first_row[: len(table.header)]]
    is_named = sorted(titles) == sorted(names)
    if is_named and abs(sum(float(normalize_number(title, ".") or "inf") for title in titles) - 1) > WEIGHT_TOLERANCE:
        return replace(table, header_line=line, header=tuple(titles))
    # pandas writes the column names 0, 1, … above floats that always have a decimal point.
    has_floats = any(all("." in cell for cell in row[: len(titles)]) for _, row in next_rows)
    if is_named or (has_floats and titles == [str(i) for i in range(len(titles))]):
        raise BadInput(
            f"{path}, line {line}: {', '.join(titles):.80} may be a header or the weights of round 1; start the file"
            f" with the header {','.join(_build_weight_column_names(game.environment_count)):.80},"
            " and delete this line if it is a header"
        )
    return table


def _match_columns(table: CsvTable, game: Game) -> tuple[list[str], list[str]]:
    """Return the weight columns in the order of the environments, and the columns that count the rounds."""
    if not table.header_line:
        if len(table.header) != game.environment_count:
            raise BadInput(
                f"{table.path}: {len(table.header)} columns of weights, for {game.environment_count} environments"
            )
        return list(table.header), []
    schemes = [
        names for names in (_build_weight_column_names(game.environment_count), _get_environment_names(game)) if names
    ]
    names = max(schemes, key=lambda scheme: sum(map(table.has_column, scheme)))
    other_titles = [title for title in table.header if normalize_label(title) not in map(normalize_label, names)]
    index_names = [title for title in other_titles if normalize_label(title) in ROUND_COLUMNS]
    unknown_titles = [title for title in other_titles if title not in index_names and _has_number(table, title)]
    causes = [f"unknown column {title!r:.40}" for title in unknown_titles]
    causes += [f"no column {name!r:.40}" for name in names if not table.has_column(name)]
    if causes:
        expected = " or ".join(f"{','.join(scheme):.200}" for scheme in schemes)
        raise BadInput(
            f"{table.path}, line {table.header_line}: {', '.join(causes[:6])}; expected the columns {expected},"
            " in any order, and optionally round"
        )
    if len(table.header) != len(names) + len(other_titles) or len(set(map(table.get_column_index, names))) != len(
        names
    ):
        raise BadInput(f"{table.path}, line {table.header_line}: expected exactly one column for each environment")
    return names, index_names


def _has_number(table: CsvTable, name: str) -> bool:
    """Return whether the column `name` contains a number. One that has none is a comment, not a weight."""
    index = table.get_column_index(name)
    return any(is_number(row[index]) for _, row in table.iter_rows())


@contextmanager
def open_weights_writer(path: Path, environment_count: int) -> Iterator[Callable[[Vector], None]]:
    """Yield a function that appends blocks of weights. The file appears at `path` only once it is complete."""
    with (
        open_output(path, WEIGHTS_FILE) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.write(",".join(_build_weight_column_names(environment_count)) + "\n")
        yield lambda block: file.writelines(",".join(map(repr, row)) + "\n" for row in block.tolist())
