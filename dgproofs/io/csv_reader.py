"""Read CSV files with any common separator, decimal commas, title rows and missing values.

Rows are read in blocks, so memory does not grow with the file. Numbers are returned as canonical decimal strings,
which `Decimal` reads exactly and `float` rounds. A row is dropped only for a missing value in a numeric column.
"""

import csv
import difflib
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from unicodedata import normalize

from dgproofs.io.inputs import record_input
from dgproofs.kernel.errors import BadInput

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50
BLOCK_ROWS = 5000
MISSING_VALUE_MARKERS = frozenset(
    {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "<na>", "-", "--", "–", "—"}
)
BOOLEAN_VALUES = {"true": "1", "false": "0"}
MAX_LISTED_RANGES = 10

_DECIMAL_PATTERN = r"[-+]?+(?:[0-9]{1,60}+(?:\.[0-9]{0,340}+)?+|\.[0-9]{1,340}+)(?:[eE][-+]?+[0-3]?[0-9]{1,2}+)?+"
_DECIMAL_CELL = re.compile(_DECIMAL_PATTERN)
_DECIMAL_COLUMN = re.compile(f"(?:{_DECIMAL_PATTERN}\0)*+")
_GROUPED_DIGITS = {
    mark: re.compile(rf"[-+]?[1-9][0-9]{{0,2}}(?:[{other} '’\u00a0\u202f][0-9]{{3}})+(?:[{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class RowBlock:
    """Consecutive complete rows, by column, with their line numbers and those of the rows dropped among them."""

    labels: list[list[str]]
    numbers: list[list[str]]
    line_numbers: list[int]
    dropped_lines: list[int]


@dataclass(frozen=True)
class CsvTable:
    """The layout of a CSV file. Without a header, `header_line` is 0 and the columns are named 1, 2, …."""

    path: Path
    separator: str
    header_line: int
    header: tuple[str, ...]

    def has_column(self, name: str) -> bool:
        return normalize_label(name) in map(normalize_label, self.header)

    def get_column_index(self, name: str) -> int:
        """Return the index of the column `name`. Letter case matters only where it distinguishes two columns."""
        indices = [i for i, title in enumerate(self.header) if title == name.strip()]
        indices = indices or [
            i for i, title in enumerate(self.header) if normalize_label(title) == normalize_label(name)
        ]
        if len(indices) > 1:
            raise BadInput(f"{self.path}: {len(indices)} columns are named {name!r:.60}")
        if not indices:
            matches = difflib.get_close_matches(name, self.header, n=1)
            hint = f"did you mean {matches[0]!r}?" if matches else f"the columns are {', '.join(self.header):.300}"
            raise BadInput(f"{self.path}: there is no column {name!r:.60}; {hint}")
        return indices[0]

    def is_numeric_column(self, name: str) -> bool:
        """Return whether each cell of the column `name` is a number, a Boolean or a missing value."""
        index = self.get_column_index(name)
        cells = (normalize_label(row[index]) for _, row in self.iter_rows())
        return all(cell in MISSING_VALUE_MARKERS or cell in BOOLEAN_VALUES or is_number(cell) for cell in cells)

    def iter_blocks(
        self,
        numbers: Sequence[str],
        labels: Sequence[str] = (),
        decimal: str | None = None,
        categories: Mapping[str, Sequence[str]] | None = None,
    ) -> Iterator[RowBlock]:
        """Yield the numeric columns `numbers` and the text columns `labels`.

        `decimal` is "." or ","; None infers it from the file. A label is literal text, also `NA`, and must not be
        empty. A column of `numbers` that has `categories` becomes one indicator for each category but the first.
        """
        label_indices, number_indices = [*map(self.get_column_index, labels)], [*map(self.get_column_index, numbers)]
        if decimal not in (None, ".", ","):
            raise BadInput(f"the decimal mark must be '.' or ',', not {decimal!r:.20}")
        categories_by_index = {self.get_column_index(name): values for name, values in (categories or {}).items()}
        numeric_indices = [index for index in number_indices if index not in categories_by_index]
        self._reject_data_above_header(numeric_indices)
        mark = decimal or self._infer_decimal_mark(numeric_indices)
        parsers = {index: _NumericColumnParser(self, index, mark) for index in numeric_indices}
        rows = self.iter_rows()
        while lines := list(islice(rows, BLOCK_ROWS)):
            columns = []
            for index in number_indices:
                if index in parsers:
                    columns.append(parsers[index].parse_cells(lines))
                else:
                    columns += _encode_one_hot([row[index] for _, row in lines], categories_by_index[index])
            incomplete = {k for column in columns if "" in column for k, cell in enumerate(column) if not cell}
            dropped_lines = [lines[k][0] for k in sorted(incomplete)]
            if incomplete:
                columns = [[cell for k, cell in enumerate(column) if k not in incomplete] for column in columns]
                lines = [line for k, line in enumerate(lines) if k not in incomplete]
            label_columns = [self._parse_labels(lines, index) for index in label_indices]
            yield RowBlock(label_columns, columns, [line for line, _ in lines], dropped_lines)

    def iter_rows(self) -> Iterator[NumberedRow]:
        """Yield the rows below the header, except empty rows and repeats of the header."""
        width, header, previous_line = len(self.header), list(self.header), 0
        for line, row in _iter_csv_rows(self.path, self.separator, strict=True):
            first_line, previous_line = previous_line + 1, line
            if line <= self.header_line or not any(map(str.strip, row)):
                continue
            if self.header_line and row[0].strip() == header[0] and [cell.strip() for cell in row[:width]] == header:
                continue
            if first_line < line:
                self._reject_quoted_rows(first_line, line, row)
            if len(row) == 1 or (not row[1] and not any(row[2:])):
                self._reject_other_separator(line, row[0])
            if len(row) < width or (len(row) > width and any(map(str.strip, row[width:]))):
                raise BadInput(
                    f"{self.path}, line {line}: {len(row)} cells, but the header has {width}, separated by"
                    f" {self.separator!r}; correct the line, or delete it if it is not data"
                )
            yield line, row

    def _reject_other_separator(self, line: int, cell: str) -> None:
        """Raise if `cell`, the only content of its row, is a whole row with another separator."""
        for separator in SEPARATORS:
            if cell.count(separator) >= len(self.header) - 1 > 0:
                cause = "is quoted as one cell" if separator == self.separator else f"is separated by {separator!r}"
                raise BadInput(
                    f"{self.path}, line {line}: the row {cause}, but the header is separated by"
                    f" {self.separator!r}; write every row like the header"
                )

    def _reject_quoted_rows(self, first_line: int, last_line: int, row: list[str]) -> None:
        """Raise if two stray quotation marks have joined several rows into one cell."""
        continuations = (part for cell in row for part in cell.splitlines()[1:])
        for cells in (part.split(self.separator) for part in continuations):
            if len(cells) == len(self.header) > 1 and any(map(is_number, cells)):
                raise BadInput(
                    f"{self.path}, lines {first_line} to {last_line}: a quoted cell contains a whole row;"
                    " is a quotation mark unmatched?"
                )

    def _reject_data_above_header(self, number_indices: list[int]) -> None:
        """Raise if a row that would be skipped as a title has a number in each of `number_indices`."""
        with closing(_iter_csv_rows(self.path, self.separator)) as lines:
            for line, row in lines:
                if line >= self.header_line or not number_indices:
                    return
                if len(row) >= len(self.header) and all(is_number(row[i]) for i in number_indices):
                    raise BadInput(
                        f"{self.path}, line {line}: a row of data is above the header, which is on line"
                        f" {self.header_line}; move the header above it, or delete the line if it is not data"
                    )

    def _infer_decimal_mark(self, indices: list[int]) -> str:
        """Return the mark of the first number that has only one reading, such as 0.25 but not 1.250."""
        ambiguity = None
        for line, row in self.iter_rows():
            for cell in (row[i] for i in indices if "." in row[i] or "," in row[i]):
                point, comma = normalize_number(cell, "."), normalize_number(cell, ",")
                if (point is None) != (comma is None):
                    return "." if comma is None else ","
                if point != comma and ("," in cell or self.separator == ";"):
                    ambiguity = ambiguity or f"line {line}: {cell!r:.40} may mean {point} or {comma}"
        if ambiguity:
            raise BadInput(f"{self.path}, {ambiguity}; give the decimal mark, as --decimal . or --decimal ,")
        return "."

    def _parse_labels(self, lines: list[NumberedRow], index: int) -> list[str]:
        labels = [normalize("NFC", row[index].strip()) for _, row in lines]
        if "" in labels:
            raise BadInput(
                f"{self.path}, line {lines[labels.index('')][0]}: column {self.header[index]!r:.60} is empty;"
                " write a label in every row (unmerge merged cells and fill them down), or delete the row"
            )
        return labels


class _NumericColumnParser:
    """Parses one column, block by block. Booleans are 1 and 0, and cannot be mixed with other numbers."""

    def __init__(self, table: CsvTable, index: int, decimal_mark: str) -> None:
        self._table, self._index, self._decimal_mark = table, index, decimal_mark
        self._first_boolean: tuple[int, str] | None = None
        self._has_nonbinary_number = False

    def parse_cells(self, lines: list[NumberedRow]) -> list[str]:
        """Return the column's cells in `lines` as canonical decimals, with "" for a missing value."""
        index = self._index
        cells = [row[index] for _, row in lines]
        numbers = self._parse_canonical_cells(cells) or [self._parse_cell(line, row[index]) for line, row in lines]
        self._has_nonbinary_number = self._has_nonbinary_number or any(x and float(x) not in (0, 1) for x in numbers)
        if self._first_boolean and self._has_nonbinary_number:
            raise self._build_error(*self._first_boolean, "but it also has numbers other than 0 and 1")
        return numbers

    def _parse_canonical_cells(self, cells: list[str]) -> list[str] | None:
        """Validate all `cells` with one regular expression; return None if one needs individual parsing."""
        mark, joined = self._decimal_mark, "\0".join(cells) + "\0"
        if mark == "." or "." not in joined:
            joined = joined.replace(mark, ".")
            if joined.count("\0") == len(cells) and _DECIMAL_COLUMN.fullmatch(joined):
                return cells if mark == "." else joined.split("\0")[:-1]
        return None

    def _parse_cell(self, line: int, cell: str) -> str:
        mark = self._decimal_mark
        if (number := normalize_number(cell, mark)) is not None:
            return number
        if boolean := BOOLEAN_VALUES.get(cell.strip().casefold()):
            self._first_boolean = self._first_boolean or (line, cell)
            return boolean
        cause = f"but the file's decimal mark is {mark!r}" if is_number(cell) else "which is not a number"
        raise self._build_error(line, cell, cause)

    def _build_error(self, line: int, cell: str, cause: str) -> BadInput:
        name = self._table.header[self._index]
        return BadInput(f"{self._table.path}, line {line}: column {name!r:.60} holds {cell!r:.40}, {cause}")


def _encode_one_hot(cells: list[str], categories: Sequence[str]) -> list[list[str]]:
    """Return an indicator column for each of `categories` but the first, with "" for a missing value."""
    labels = [*map(normalize_label, cells)]
    return [
        ["" if label in MISSING_VALUE_MARKERS else "1" if label == category else "0" for label in labels]
        for category in map(normalize_label, categories[1:])
    ]


def open_table(path: Path, names: Sequence[str] = (), *, allow_headerless: bool = False) -> CsvTable:
    """Find the separator and the header: the first row with the most of `names`, then with the most words.

    With `allow_headerless`, a file whose first non-empty row has only numbers is read as having no header.
    """
    record_input(path)
    expected_names = set(map(normalize_label, names))
    best_score, table = (0, 0), None
    for separator in SEPARATORS:
        with closing(_iter_csv_rows(path, separator)) as lines:
            rows = ((line, row) for line, row in islice(lines, MAX_TITLE_ROWS) if any(map(str.strip, row)))
            for row_index, (line, row) in enumerate(rows):
                titles = [cell.strip() for cell in row]
                while not titles[-1]:
                    titles.pop()
                if allow_headerless and row_index == 0 and len(titles) > 1 and all(map(is_number, titles)):
                    return CsvTable(path, separator, 0, tuple(str(i + 1) for i in range(len(titles))))
                word_count = sum(any(map(str.isalpha, title)) and not is_number(title) for title in titles)
                score = (len(expected_names.intersection(map(normalize_label, titles))), word_count)
                if score > best_score:
                    best_score, table = score, CsvTable(path, separator, line, tuple(titles))
    if table is None:
        raise BadInput(f"{path}: no header row with the column names in the first {MAX_TITLE_ROWS} rows")
    return table


def format_line_numbers(line_numbers: Sequence[int]) -> str:
    """Format the increasing `line_numbers` as in "lines 3, 7-9", abbreviated after `MAX_LISTED_RANGES` ranges."""
    groups = groupby(enumerate(line_numbers), lambda pair: pair[1] - pair[0])
    runs = [[line for _, line in run] for _, run in islice(groups, MAX_LISTED_RANGES)]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    omitted_count = len(line_numbers) - sum(map(len, runs))
    suffix = f" and {omitted_count:,} more" if omitted_count else ""
    return f"{'line' if len(line_numbers) == 1 else 'lines'} {ranges}{suffix}"


def is_number(cell: str) -> bool:
    return bool(normalize_number(cell, ".") or normalize_number(cell, ","))


def _iter_csv_rows(path: Path, separator: str, *, strict: bool = False) -> Generator[NumberedRow, None, None]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
            for row in reader:
                yield reader.line_num, row
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path}: the file is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise BadInput(f"{path}, line {reader.line_num}: {error}; is a quotation mark unmatched?") from None


def normalize_label(label: str) -> str:
    """Normalize the letter case, spacing and Unicode form of `label`."""
    return " ".join(normalize("NFKC", label).split()).casefold()


def normalize_number(cell: str, decimal_mark: str) -> str | None:
    """Return `cell` as a canonical decimal, "" if it is missing, or None if it is no number with `decimal_mark`."""
    text = cell.strip().replace("−", "-")
    if text.casefold() in MISSING_VALUE_MARKERS:
        return ""
    if _GROUPED_DIGITS[decimal_mark].fullmatch(text):
        text = re.sub(f"[^-+0-9{decimal_mark}]", "", text)
    if decimal_mark == "," and "." in text:
        return None
    text = text.replace(decimal_mark, ".")
    return text if _DECIMAL_CELL.fullmatch(text) else None
