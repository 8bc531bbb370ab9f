"""Build a game from a grouped CSV: one environment for each group, with the file's decimals read exactly."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from itertools import islice, pairwise
from math import lcm
from pathlib import Path

from flint import fmpq, fmpq_mat, fmpz_mat

from dgproofs.games.instances import LogisticInstance, Quadratic, QuadraticInstance, Sample
from dgproofs.games.loaders.categories import find_categories
from dgproofs.io.csv_reader import (
    MISSING_VALUE_MARKERS,
    CsvTable,
    RowBlock,
    normalize_label,
    normalize_number,
    open_table,
)
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.games.constants import convert_to_fraction

MAX_GROUPS = 1000
GROUP_SEPARATOR = " / "


@dataclass(frozen=True)
class ColumnSelection:
    group: str | Sequence[str]
    target: str
    features: Sequence[str]
    decimal: str | None = None


@dataclass(frozen=True)
class GroupedTable:
    """A table with its columns resolved. `categories` has the text features, by name."""

    table: CsvTable
    columns: ColumnSelection
    group_columns: Sequence[str]
    categories: dict[str, list[str]]

    @property
    def feature_names(self) -> list[str]:
        """The names of β's entries after the intercept."""
        return [
            name
            for feature in self.columns.features
            for name in (
                [f"{feature}={c}" for c in self.categories[feature][1:]] if feature in self.categories else [feature]
            )
        ]


@dataclass(frozen=True)
class RowCounts:
    """The row count of each group, and the line numbers of the rows dropped for a missing number."""

    groups: dict[str, int]
    dropped_lines: tuple[int, ...]
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The categories of each text feature. All but the first have an indicator."""

    @property
    def dropped(self) -> int:
        return len(self.dropped_lines)

    def to_json(self) -> dict[str, object]:
        return {
            "used": sum(self.groups.values()),
            "dropped": self.dropped,
            "dropped_lines": list(self.dropped_lines),
            "groups": self.groups,
            **({"categories": self.categories} if self.categories else {}),
        }


def read_quadratic_instance(
    path: Path, columns: ColumnSelection, ridge: Fraction
) -> tuple[QuadraticInstance, RowCounts]:
    """Give each group the risk mean((β·x − y)²)/2 + `ridge`·‖β‖²/2, with x = (1, features)."""
    grouped = _open_grouped_table(path, columns)
    dimension = len(grouped.feature_names) + 1
    moment_sums: dict[str, fmpq_mat] = defaultdict(lambda: fmpq_mat(dimension + 1, dimension + 1))
    dropped_lines = []
    for block in _iter_group_blocks(grouped, is_target_numeric=True):
        dropped_lines += block.dropped_lines
        scales, integers = zip(*map(_scale_to_integers, [["1"] * len(block.labels[0]), *block.numbers]), strict=True)
        inverse_scales = fmpq_mat(dimension + 1, dimension + 1)
        for i, scale in enumerate(scales):
            inverse_scales[i, i] = fmpq(1, scale)
        groups = defaultdict(list)
        for name, row in zip(block.labels[0], zip(*integers, strict=True), strict=True):
            groups[name].append(row)
        for name, rows in groups.items():
            stacked = fmpz_mat(rows)
            moment_sums[name] += inverse_scales * (stacked.transpose() * stacked) * inverse_scales
    counts = _validate_groups(
        grouped, {name: int(moment_sum[0, 0]) for name, moment_sum in moment_sums.items()}, dropped_lines
    )
    environments = []
    for name, row_count in counts.groups.items():
        *means, target_moments = (
            [convert_to_fraction(entry / row_count) for entry in row] for row in moment_sums[name].tolist()
        )
        hessian = tuple(tuple(row[j] + ridge * (i == j) for j in range(dimension)) for i, row in enumerate(means))
        environments.append(
            Quadratic(
                hessian, tuple(-entry for entry in target_moments[:dimension]), target_moments[dimension] / 2, name
            )
        )
    return QuadraticInstance(tuple(environments), origin=_build_origin(path, columns, ridge)), counts


def read_logistic_instance(path: Path, columns: ColumnSelection, ridge: Fraction) -> tuple[LogisticInstance, RowCounts]:
    """Give each group its logistic risk. Of the two target values, the greater (as a number or as text) is +1."""
    grouped = _open_grouped_table(path, columns)
    # In a numeric target `NA` is a missing number; among text labels it is a label.
    is_numeric = grouped.table.is_numeric_column(columns.target)
    samples, dropped_lines = defaultdict(list), []
    spellings: dict[tuple[Decimal, str], tuple[str, int]] = {}
    for block in _iter_group_blocks(grouped, is_target_numeric=is_numeric):
        dropped_lines += block.dropped_lines
        for line, name, *row, label in zip(
            block.line_numbers, block.labels[0], *block.numbers, *block.labels[1:], strict=True
        ):
            key = _get_label_sort_key(label)
            spellings.setdefault(key, (label, line))
            samples[name].append(((Fraction(1), *map(Fraction, row)), key))
    counts = _validate_groups(grouped, {name: len(rows) for name, rows in samples.items()}, dropped_lines)
    classes = sorted(spellings)
    if len(classes) != 2 or any(normalize_label(label) in MISSING_VALUE_MARKERS for label, _ in spellings.values()):
        label_list = ", ".join(f"{label!r:.40} (line {line})" for label, line in islice(spellings.values(), 6))
        raise BadInput(
            f"{path}: the logistic loss needs 2 values in {columns.target!r}, neither of them a missing value, and"
            f" there are {len(classes)}: {label_list}{', …' if len(classes) > 6 else ''};"
            " correct or delete the other rows"
        )
    environments = tuple(
        Sample(
            tuple(row for row, _ in samples[name]),
            tuple(1 if label == classes[1] else -1 for _, label in samples[name]),
            name,
        )
        for name in counts.groups
    )
    return LogisticInstance(environments, ridge, origin=_build_origin(path, columns, ridge)), counts


def _open_grouped_table(path: Path, columns: ColumnSelection) -> GroupedTable:
    group_columns = [columns.group] if isinstance(columns.group, str) else list(columns.group)
    split_columns = [part.strip() for name in group_columns for part in name.split(",") if part.strip()]
    table = open_table(path, [*group_columns, *split_columns, columns.target, *columns.features])
    if not all(map(table.has_column, group_columns)):  # a column's own name may contain a comma
        group_columns = split_columns
    if not [*map(table.get_column_index, group_columns)]:
        raise BadInput(f"{path}: --group names no column")
    indices = [table.get_column_index(name) for name in (columns.target, *columns.features)]
    for name, index in zip(columns.features, indices[1:], strict=True):
        if indices.count(index) > 1:
            raise BadInput(f"{path}: the column {name!r} is named twice among the target and the features")
    return GroupedTable(table, columns, group_columns, find_categories(table, columns.features))


def _iter_group_blocks(grouped: GroupedTable, *, is_target_numeric: bool) -> Iterator[RowBlock]:
    """Yield blocks whose `labels` are the group and a text target, and `numbers` the features and a numeric target."""
    table, columns, group_count = grouped.table, grouped.columns, len(grouped.group_columns)
    numbers, labels = ([columns.target], []) if is_target_numeric else ([], [columns.target])
    keys_by_name: dict[str, tuple[str, ...]] = {}
    blocks = table.iter_blocks(
        [*columns.features, *numbers], [*grouped.group_columns, *labels], columns.decimal, grouped.categories
    )
    for block in blocks:
        keys = list(zip(*block.labels[:group_count], strict=True))
        for key in set(keys):
            if keys_by_name.setdefault(name := GROUP_SEPARATOR.join(key), key) != key:
                raise BadInput(f"{table.path}: two different groups have the name {name!r:.60}")
        if len(keys_by_name) > MAX_GROUPS:
            raise BadInput(f"{table.path}: the column {columns.group!r} has more than {MAX_GROUPS:,} groups")
        yield replace(block, labels=[[*map(GROUP_SEPARATOR.join, keys)], *block.labels[group_count:]])


def _scale_to_integers(cells: list[str]) -> tuple[int, list[int]]:
    """Return a common denominator of `cells` and their numerators."""
    ratios = list(map(Decimal.as_integer_ratio, map(Decimal, cells)))
    scale = lcm(*{denominator for _, denominator in ratios})
    return scale, [numerator * (scale // denominator) for numerator, denominator in ratios]


def _get_label_sort_key(label: str) -> tuple[Decimal, str]:
    """Order numbers by value, then text alphabetically. Spelling variants of one `label` have equal keys."""
    number = normalize_number(label, ".") or normalize_number(label, ",")
    return (
        (Decimal(number), "")
        if number
        else (Decimal("inf"), "".join(filter(str.isprintable, normalize_label(label))).rstrip("."))
    )


def _validate_groups(grouped: GroupedTable, counts: dict[str, int], dropped_lines: list[int]) -> RowCounts:
    """Sort the groups, and reject an empty file, a row of totals and spelling variants of one group."""
    path, columns = grouped.table.path, grouped.columns
    if not counts:
        raise BadInput(f"{path}: no row has a value in every column used ({len(dropped_lines):,} rows lack one)")
    names = sorted(counts, key=_get_label_sort_key)
    for name in names:
        if counts[name] == 1 and normalize_label(name).rstrip(":") in ("total", "totals", "grand total", "sum"):
            raise BadInput(f"{path}: the one row of group {name!r} looks like a sum of the others; remove it")
    for first, second in pairwise(names):
        if _get_label_sort_key(first) == _get_label_sort_key(second):
            raise BadInput(
                f"{path}: {first!r:.40} and {second!r:.40} in column {columns.group!r} may be one group or"
                " two; use one spelling, or clearly different names"
            )
    return RowCounts({name: counts[name] for name in names}, tuple(dropped_lines), grouped.categories)


def _build_origin(path: Path, columns: ColumnSelection, ridge: Fraction) -> dict[str, str]:
    names = {
        "group": columns.group if isinstance(columns.group, str) else ",".join(columns.group),
        "target": columns.target,
        "features": ",".join(columns.features),
    }
    return {"file": path.name, **names, "ridge": str(ridge)}
