"""Expand lists and ranges in `--set` into a grid of settings."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import islice, product

from dgproofs.claims.claims import normalize_setting
from dgproofs.io.numbers import parse_fraction
from dgproofs.kernel.errors import BadInput

Value = str | int | float | Fraction
GridSettings = Mapping[str, Value | Iterable[Value]]

MAX_GRID_POINTS = 1000


def is_grid(settings: Mapping[str, str]) -> bool:
    """Return whether a value of `settings` is written as a list or a range."""
    return any(".." in text or len(_split_list(text)) > 1 for text in settings.values())


def expand_settings(settings: GridSettings) -> list[dict[str, str]]:
    """Return each combination of the values in `settings`, normalized and without repeats."""
    values_by_name = {name: _expand_values(name, values) for name, values in settings.items()}
    if (point_count := math.prod(map(len, values_by_name.values()))) > MAX_GRID_POINTS:
        raise BadInput(f"--set gives {point_count:,} combinations; the limit is {MAX_GRID_POINTS:,}")
    return [dict(zip(settings, values, strict=True)) for values in product(*values_by_name.values())]


def _expand_values(name: str, values: Value | Iterable[Value]) -> list[str]:
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else _split_list(str(values))
    expanded = list(islice((value for item in items for value in _expand_range(name, str(item))), MAX_GRID_POINTS + 1))
    if not 0 < len(expanded) <= MAX_GRID_POINTS:
        raise BadInput(f"--set {name:.40}: expected 1 to {MAX_GRID_POINTS:,} values")
    if not all(map(str.strip, expanded)):
        raise BadInput(f"--set {name:.40}: the list has an empty entry")
    return list(dict.fromkeys(normalize_setting(name, value) for value in expanded))


def _expand_range(name: str, text: str) -> Iterable[str]:
    """Return the values of START..STOP or START..STOP:STEP, which includes STOP, or else `text` itself."""
    if ".." not in text:
        return [text]
    if "..." in text:
        raise BadInput(f"--set {name:.40}: write a range with two dots, as in 1..30, not {text!r:.40}")
    start_text, _, rest = text.partition("..")
    stop_text, has_step, step_text = rest.partition(":")
    start, stop, step = (
        parse_fraction(part, f"--set {name:.40}: each part of START..STOP:STEP")
        for part in (start_text, stop_text, step_text if has_step else 1)
    )
    if step <= 0 or stop < start:
        raise BadInput(f"--set {name:.40}: expected START <= STOP and STEP > 0, got {text!r:.40}")
    if not has_step and (start.denominator, stop.denominator) != (1, 1):
        raise BadInput(f"--set {name:.40}: a range of fractions needs a step, as in 0.5..1.5:0.25")
    return (str(start + index * step) for index in range((stop - start) // step + 1))


def _split_list(text: str) -> list[str]:
    """Split `text` at the commas outside brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return items
