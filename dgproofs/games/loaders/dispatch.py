"""Load the instance that a command's arguments name: an object, an instance file or a grouped CSV."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dgproofs.games.instance_files import read_instance
from dgproofs.games.instances import Instance, LogisticInstance, QuadraticInstance
from dgproofs.games.loaders import grouped_csv
from dgproofs.io.numbers import Number, parse_fraction
from dgproofs.kernel.errors import BadInput

InstanceSource = Instance | str | PathLike[str] | Any
"""An instance, a path, a result of `generate`, `reduce` or `constants`, or a data frame."""


def unwrap_instance(source: Any) -> Any:
    """Return the instance in a result of `generate`, `reduce` or `constants`, and any other `source` unchanged."""
    if isinstance(entries := getattr(source, "instances", None), tuple):
        if len(entries) != 1:
            raise BadInput(f"the result holds {len(entries)} instances; pass one entry of its `instances`")
        source = entries[0]
    return source.instance if isinstance(getattr(source, "instance", None), Instance) else source


def load_instance(
    source: InstanceSource,
    *,
    group: Sequence[str] | str | None,
    target: str | None,
    features: Sequence[str] | str | None,
    ridge: Number | None,
    decimal: str | None,
    radius: Number | None,
    loss: str | None = None,
) -> tuple[Instance, grouped_csv.RowCounts | None]:
    """Return the instance, on the ball of `radius` if one is given, and for a CSV its row counts."""
    rows, instance = None, unwrap_instance(source)
    if not isinstance(instance, Instance):
        is_frame = hasattr(instance, "to_csv") and hasattr(instance, "columns")
        if not is_frame and not isinstance(instance, str | PathLike):
            raise BadInput(
                f"expected an instance, a path, a data frame or a result of generate, not {type(source).__name__}"
            )
        if group is not None and target is not None and features is not None:
            names = features.split(",") if isinstance(features, str) else map(str, features)
            columns = grouped_csv.ColumnSelection(
                group, target, [name.strip() for name in names if name.strip()], decimal
            )
            load_table = _load_frame_instance if is_frame else _load_csv_instance
            instance, rows = load_table(instance, columns, ridge, loss)
        elif is_frame:
            raise BadInput("a data frame needs all of group, target and features")
        elif (group, target, features) != (None, None, None) or Path(instance).suffix.lower() in (".csv", ".tsv"):
            raise BadInput(f"{instance}: a CSV needs all of --group, --target and --features")
        else:
            instance = read_instance(Path(instance))
    if rows is None and (group, target, features, ridge, loss) != (None,) * 5:
        raise BadInput("--group, --target, --features, --ridge and --loss are for a CSV, not for an instance")
    if radius is None:
        return instance, rows
    if not isinstance(instance, QuadraticInstance | LogisticInstance):
        raise BadInput(f"a {instance.kind} instance has its own B, so it takes no --radius")
    return replace(instance, radius=parse_fraction(radius, "radius")), rows


def _load_frame_instance(
    frame: Any, columns: grouped_csv.ColumnSelection, ridge: Number | None, loss: str | None
) -> tuple[Instance, grouped_csv.RowCounts]:
    """Read a pandas `frame` as the CSV that it writes, so a float is its shortest decimal and row 0 is line 2."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "data frame")
        frame.to_csv(path, index=any(name is not None and name not in frame.columns for name in frame.index.names))
        try:
            return _load_csv_instance(path, replace(columns, decimal=columns.decimal or "."), ridge, loss)
        except BadInput as error:
            raise BadInput(str(error).replace(str(path), "the data frame")) from None


def _load_csv_instance(
    path: Any, columns: grouped_csv.ColumnSelection, ridge: Number | None, loss: str | None
) -> tuple[Instance, grouped_csv.RowCounts]:
    ridge_coefficient = parse_fraction(0 if ridge is None else ridge, "ridge")
    if ridge_coefficient < 0:
        raise BadInput(f"ridge must be at least 0, not {ridge_coefficient}")
    if loss not in (None, "squared", "logistic"):
        raise BadInput(f"loss is squared or logistic, not {loss!r:.40}")
    return (grouped_csv.read_logistic_instance if loss == "logistic" else grouped_csv.read_quadratic_instance)(
        Path(path), columns, ridge_coefficient
    )


def replace_alpha(instance: Instance, alpha: Number | None) -> Instance:
    """Return `instance` with `alpha`, unless its own α defines its environments, as in Theorems 2 to 4."""
    is_overridable = alpha is not None and isinstance(instance, QuadraticInstance | LogisticInstance)
    return replace(instance, alpha=parse_fraction(alpha, "alpha")) if is_overridable else instance
