"""Decide which features of a table are text, to be one-hot encoded, and list their categories."""

import re
from collections.abc import Sequence

from dgproofs.io.csv_reader import BOOLEAN_VALUES, MISSING_VALUE_MARKERS, CsvTable, is_number, normalize_label
from dgproofs.kernel.errors import BadInput

MAX_CATEGORIES = 100
_NUMBER_WITH_UNIT = re.compile(r"[^\w\s]?\s?[-+]?[0-9][0-9.,' ]*(?P<unit>[^0-9]{0,8})")


def find_categories(table: CsvTable, features: Sequence[str]) -> dict[str, list[str]]:
    """Return the sorted categories of each of `features` that has text and no number.

    A column with both is numeric, so its text is an error when it is parsed.
    """
    indices = {name: table.get_column_index(name) for name in features}
    spellings: dict[str, dict[str, str]] = {name: {} for name in features}
    for line, row in table.iter_rows():
        for name in list(spellings):
            cell, categories = row[indices[name]].strip(), spellings[name]
            if (label := normalize_label(cell)) in categories or label in MISSING_VALUE_MARKERS:
                continue
            if label in BOOLEAN_VALUES or is_number(cell):
                del spellings[name]
            elif len(categories) == MAX_CATEGORIES:
                raise BadInput(
                    f"{table.path}, line {line}: column {name!r:.60} has more than {MAX_CATEGORIES} text values,"
                    f" such as {cell!r:.40}; a feature is a number, or text with at most that many categories"
                )
            else:
                categories[label] = cell
        if not spellings:
            break
    for name, categories in spellings.items():
        matches = [_NUMBER_WITH_UNIT.fullmatch(label) for label in categories]
        if matches and all(matches) and len({match["unit"] for match in matches if match}) == 1:
            raise BadInput(
                f"{table.path}: column {name!r:.60} holds {next(iter(categories.values()))!r:.40}, which is not a"
                " number; remove the unit or symbol, or start each value with a letter to make it a category"
            )
    return {
        name: [categories[label] for label in sorted(categories)]
        for name, categories in spellings.items()
        if categories
    }
