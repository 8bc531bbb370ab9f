"""Represent a data set of features and targets, and read one from a CSV file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from dgproofs.games.streams.comparators import best_fixed
from dgproofs.games.streams.read_only import freeze_array, mark_read_only
from dgproofs.games.streams.stream import Stream
from dgproofs.io.csv_reader import MISSING_VALUE_MARKERS, normalize_label, open_table
from dgproofs.kernel.errors import BadInput
from dgproofs.learners import Loss
from dgproofs.learners.vector_ops import Array

MAX_ABSOLUTE_VALUE = 1e30
_MAX_LISTED_LABELS = 20


@dataclass(frozen=True, eq=False)
class Dataset:
    """Read-only examples. `features` is a CSR array; `dropped_lines` are the lines with a missing numeric value."""

    name: str
    features: Any
    targets: Array
    dropped_lines: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", freeze_array(self.features))
        object.__setattr__(self, "targets", freeze_array(self.targets))
        if len(self.targets) == 0:
            raise BadInput(f"{self.name}: there is no complete row of data")
        if not all(np.all(np.abs(part) <= MAX_ABSOLUTE_VALUE) for part in (self.features.data, self.targets)):
            raise BadInput(f"{self.name}: a value exceeds the limit of {MAX_ABSOLUTE_VALUE:g}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()  # pickle and deepcopy make arrays writable

    @property
    def dropped(self) -> int:
        return len(self.dropped_lines)

    def with_intercept(self) -> "Dataset":
        """Return a copy with a constant 1 as its first feature."""
        ones = csr_array(np.ones((len(self.targets), 1)))
        return replace(self, features=mark_read_only(hstack([ones, self.features], format="csr")))

    def encode_targets(self, loss: Loss) -> Array:
        """Return the targets; for a classification `loss`, 1 for the larger of two labels and −1 for the other."""
        if not loss.is_classification:
            return self.targets
        labels, counts = np.unique(self.targets, return_counts=True)
        if len(labels) != 2:
            listing = _format_labels(dict(zip(labels.tolist(), counts.tolist(), strict=True)))
            raise BadInput(
                f"{self.name}: the {loss.name} loss needs two classes, and the target has {len(labels)}: {listing}"
            )
        return np.where(self.targets == labels[1], 1.0, -1.0)

    def stream(self, loss: Loss, comparator: Array | None = None, stretch: float = 3.0) -> Stream:
        """Return the rows in order as a stream. `comparator` defaults to the minimiser of the total `loss`."""
        targets = self.encode_targets(loss)
        if comparator is None:
            comparator = best_fixed(self.features, targets, loss)
        return Stream(self.features, targets, loss, comparator, stretch=stretch)


def read_csv(
    path: str | PathLike[str],
    target: str,
    features: Sequence[str] = (),
    *,
    positive: str | Sequence[str] | None = None,
    negative: str | Sequence[str] | None = None,
    decimal: str | None = None,
) -> Dataset:
    """Read the columns `features`, by default all named columns other than `target`.

    With `positive`, the target is text: 1 for these labels, and 0 for those in `negative`. Without `negative`, the
    column may have only one other label.
    """
    if positive is None and negative is not None:
        raise BadInput(f"{path}: `negative` needs `positive`, the labels that count as +1")
    table = open_table(Path(path), [target, *features])
    target_index = table.get_column_index(target)
    feature_names = [*features] or [title for i, title in enumerate(table.header) if title and i != target_index]
    if not feature_names or target_index in map(table.get_column_index, feature_names):
        raise BadInput(f"{path}: the features must be one or more columns other than the target")
    numeric_columns, label_columns = ([*feature_names, target], []) if positive is None else (feature_names, [target])
    feature_blocks, target_blocks = [csr_array((0, len(feature_names)))], [np.empty(0)]
    row_labels: list[str] = []
    dropped_lines: list[int] = []
    for block in table.iter_blocks(numeric_columns, label_columns, decimal):
        values = np.array(block.numbers, np.float64)
        feature_blocks.append(csr_array(values[: len(feature_names)].T))
        if positive is None:
            target_blocks.append(values[-1])
        else:
            row_labels += block.labels[0]
        dropped_lines += block.dropped_lines
    if positive is not None and row_labels:
        target_blocks.append(_encode_labels(f"{path}, column {target!r:.60}", row_labels, positive, negative or ()))
    return Dataset(str(path), vstack(feature_blocks, format="csr"), np.concatenate(target_blocks), tuple(dropped_lines))


def _encode_labels(
    location: str, row_labels: Sequence[str], positive: str | Sequence[str], negative: str | Sequence[str]
) -> Array:
    """Return 1 for each positive label and 0 for each negative one. Raise if a label's class would be a guess."""
    counts = Counter(row_labels)
    normalized, listing = {label: normalize_label(label) for label in counts}, _format_labels(counts)
    positives, negatives = (
        {normalize_label(label): label for label in ([labels] if isinstance(labels, str) else labels)}
        for labels in (positive, negative)
    )
    present = set(normalized.values())
    if common := sorted(positives.keys() & negatives.keys()):
        raise BadInput(f"{location}: {positives[common[0]]!r:.40} is in both `positive` and `negative`")
    # With `negative` every label is checked, so the lists may cover several files.
    absent = [label for key, label in positives.items() if key not in present]
    if len(absent) == len(positives) or (absent and not negatives):
        raise BadInput(f"{location}: no row has {absent[0] if absent else positive!r:.40}; the labels are {listing}")
    unlisted = present - positives.keys() - negatives.keys()
    if len(unlisted) > (0 if negatives else 1) or unlisted & MISSING_VALUE_MARKERS:
        raise BadInput(
            f"{location}: the class of some labels is not given; there are {len(counts)} labels: {listing}. "
            "List each of them in `positive` or in `negative`"
        )
    return np.array([normalized[label] in positives for label in row_labels], np.float64)


def _format_labels(counts: Mapping[Any, int]) -> str:
    most_common = Counter(counts).most_common(_MAX_LISTED_LABELS)
    listing = ", ".join(f"{label!r:.40} (×{count:,})" for label, count in most_common)
    return listing + (", …" if len(counts) > _MAX_LISTED_LABELS else "")
