"""Read a solver's point from a text, JSON or NumPy file."""

import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dgproofs.graphs.formats.solutions import MAX_BYTES, NUMBER_PATTERN, parse_numbers
from dgproofs.io.files import read_bytes, read_text
from dgproofs.kernel.errors import BadInput

_VARIABLE = re.compile(r'^[ \t"]*[xX]([0-9]{1,9})\b"?[ \t,;=]*"?([^\s";]*)', re.M)
_SEPARATOR = re.compile(r'[\s,;"]+')
_PAIR = re.compile(r'\s*(?:"([^"]*)"|([^",;\t]*?))\s*[,;\s]\s*"?([^",;\s]+)"?[,;\s]*')
_POINT_KEYS = ("x", "beta", "point")


def read_point(path: Path, dimension: int, names: Sequence[str | int] = ()) -> list[Any]:
    """Return the entries in `path`, for a point of `dimension` coordinates that may be labelled with `names`."""
    if path.suffix.lower() == ".npy":
        return _read_npy(path)
    text, labels = read_text(path, MAX_BYTES), list(map(str, names))
    if text.lstrip().startswith("{"):
        return _parse_json_object(path, text, labels)
    lines = [line for line in text.splitlines() if line.strip(" \t,;") and not line.startswith("#")]
    variables = [f"x{number}" for number in range(1, dimension + 1)]
    if len(lines) == 2 and dimension > 1:
        titles, values = (_SEPARATOR.split(line.strip(' \t,;"')) for line in lines)
        for known_titles in (labels, variables, list(map(str, range(dimension)))):
            if len(values) == dimension > 2 and sorted(titles) == sorted(known_titles):  # one row below its titles
                return _order_values(path, list(zip(titles, values, strict=True)), known_titles)
        if sorted(titles) == variables and len(values) == 2:
            return _order_values(path, list(zip(titles, values, strict=True)), variables)
    header, pairs = _split_pairs(path, lines, set(labels))
    keys = [key for key, _ in pairs]
    is_named = bool(pairs) and set(keys) <= set(labels)
    if header and keys == list(map(str, range(dimension))):  # the row index that pandas writes
        if is_named and keys != labels:
            raise BadInput(f"{path}: the first column may be row indices or vertex names; save the values alone")
        return [value for _, value in pairs]
    if is_named and (header or len(pairs) > 1 or dimension != 2):
        return _order_values(path, pairs, labels)
    if assignments := _VARIABLE.findall(text):
        return _order_values(path, [(f"x{int(number)}", value.rstrip(",")) for number, value in assignments], variables)
    if text.lstrip().startswith("["):  # NumPy wraps a printed array over several lines
        text = " ".join(text.split())
    return parse_numbers(path, text)


def _split_pairs(path: Path, lines: list[str], labels: set[str]) -> tuple[bool, list[tuple[str, str]]]:
    """Return whether `lines` have a header, and their rows of a label and a number; no rows if any is different."""
    matches = [_PAIR.fullmatch(line) for line in lines]
    pairs = [(m[1] or m[2] or "", m[3]) if m and NUMBER_PATTERN.fullmatch(m[3]) else ("", "") for m in matches]
    for line, (key, _) in zip(lines, pairs, strict=True):
        first_cell = _SEPARATOR.split(line.strip(' \t"'))[0]
        is_labelled = first_cell in labels and (len(lines) > 1 and not NUMBER_PATTERN.fullmatch(line.strip(' \t,;"')))
        if is_labelled and not key:
            raise BadInput(f"{path}: expected a vertex name and one number such as 0.25, not {line!r:.60}")
    header_count = next((i for i, (key, _) in enumerate(pairs) if key), len(pairs))
    has_data_in_header = any(re.fullmatch(r"[-+.0-9eE/]+", line.strip()) for line in lines[:header_count])
    if has_data_in_header or not all(key for key, _ in pairs[header_count:]):
        return False, []
    return header_count > 0, pairs[header_count:]


def _order_values(path: Path, pairs: Sequence[tuple[str, Any]], labels: list[str]) -> list[Any]:
    """Return the value of each of `labels`, and 0 for one that `pairs` omits."""
    values = dict(pairs)
    if len(values) < len(pairs) or not values.keys() <= set(labels):
        raise BadInput(f"{path}: the labels must be those from {labels[0]} to {labels[-1]}, each at most once")
    return [values.get(label, "0") for label in labels]


def _parse_json_object(path: Path, text: str, labels: list[str]) -> list[Any]:
    try:
        pairs = json.loads(text, parse_float=str, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: not valid JSON: {error}") from None
    lists = [value for key, value in pairs if key.lower() in _POINT_KEYS and isinstance(value, list)]
    if len(lists) == 1:
        return lists[0]
    if not labels or lists:
        raise BadInput(f"{path}: expected a list under exactly one of the keys {', '.join(_POINT_KEYS)}")
    return _order_values(path, pairs, labels)


def _read_npy(path: Path) -> list[Any]:
    try:
        array = np.lib.format.read_array(io.BytesIO(read_bytes(path, MAX_BYTES)), allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise BadInput(f"{path}: not a NumPy array of numbers: {error}") from None
    if array.squeeze().ndim > 1:
        raise BadInput(f"{path}: expected one row or one column, got shape {array.shape}")
    return list(array.ravel().tolist())
