"""Build the values of the kernel's witness format from serialized numbers."""

from collections.abc import Iterable, Mapping
from typing import Any

from dgproofs.kernel.models.exact_reals import Number
from dgproofs.search.number_serialization import serialize_number

SerializedVector = list[str]


def serialize_vector(numbers: Iterable[Number]) -> SerializedVector:
    return list(map(serialize_number, numbers))


def serialize_samples(rows: Iterable[tuple[SerializedVector, SerializedVector, str]]) -> dict[str, Any]:
    """Serialize a function as its distinct (point, gradient, value) `rows`. `grad` reads the first row at a point."""
    distinct_rows = {(tuple(row[0]), tuple(row[1])): row for row in rows}.values()
    return {"data": [dict(zip(("point", "gradient", "value"), row, strict=True)) for row in distinct_rows]}


def serialize_hull(points: Iterable[SerializedVector]) -> dict[str, Any]:
    return {"points": list({tuple(point): point for point in points}.values())}


def serialize_sequence(entries: Mapping[tuple[int, ...], Any], default: Any) -> dict[str, Any]:
    """Serialize a sequence. Its `entries` are omitted if each equals `default`."""
    is_constant = all(entry == default for entry in entries.values())
    listed_indices = [] if is_constant else sorted(entries)
    return {"at": {",".join(map(str, indices)): entries[indices] for indices in listed_indices}, "else": default}
