"""Read a table of published regrets, and compare a sweep's regrets with it."""

from collections.abc import Sequence
from pathlib import Path

from dgproofs.io.csv_reader import open_table
from dgproofs.kernel.errors import BadInput

ReferenceRegrets = dict[tuple[str, str, str], float]
"""The regret for each data set, loss and learner's label."""


def read_reference(path: Path, labels: Sequence[str]) -> ReferenceRegrets:
    """Read a CSV file with the columns `dataset` and `loss`, and a column for one or more of `labels`."""
    table = open_table(path, ["dataset", "loss", *labels])
    column_names = {column_name.casefold() for column_name in table.header}
    covered_labels = [label for label in labels if label.casefold() in column_names]
    if not covered_labels:
        raise BadInput(f"{path}: no column is named after a learner's label")
    reference: ReferenceRegrets = {}
    for label in covered_labels:
        for block in table.iter_blocks([label], ["dataset", "loss"]):
            for line_number, dataset, loss, regret in zip(
                block.line_numbers, *block.labels, *block.numbers, strict=True
            ):
                if reference.setdefault((dataset, loss, label), float(regret)) != float(regret):
                    raise BadInput(
                        f"{path}, line {line_number}: a second, different regret for {label} on {dataset} {loss}"
                    )
    return reference


def is_within_tolerance(regret: float, reference_regret: float) -> bool:
    """Return whether the regrets differ by at most 1%, or by 1, since published tables round to integers."""
    return abs(regret - reference_regret) <= max(1.0, 0.01 * abs(reference_regret))
