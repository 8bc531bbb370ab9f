"""Identify the header of an edge list, its two endpoint columns and its weights."""

import re
from collections.abc import Sequence
from itertools import combinations

from dgproofs.graphs.formats.edge_rows import INTEGER, NUMBER, Row, Table, has_integer_endpoints
from dgproofs.graphs.formats.reader_options import ReaderOptions
from dgproofs.kernel.errors import BadInput

_SUFFIX = r"[ _.-]?(node|vertex)?[ _.-]?(id|name|label)?"
_SOURCE, _TARGET = f"(source|src|from|start|head){_SUFFIX}", f"(target|dst|dest|destination|to|end|tail){_SUFFIX}"
_ENDPOINT_TITLES = re.compile(f"{_SOURCE}\n{_TARGET}|{_TARGET}\n{_SOURCE}", re.I)
_SHORT_ENDPOINT_TITLES = re.compile(r"u\nv|v\nu|i\nj|(\w[\w .]*)[1a]\n\1[2b]", re.I)
_INDEX_TITLE = re.compile(r"|#|unnamed: 0|index|id", re.I)
_WEIGHT_TITLE = re.compile(r"(edge[ _]?)?(w|weights?|cost|length|distance|capacity|score|value|count)", re.I)
_ZERO = re.compile(r"[-+]?(0+[.,]?0*|[.,]0+)(e[-+]?[0-9]+)?|false|no", re.I)
_MAX_TITLE_ROWS = 8


def split_header(table: Table, options: ReaderOptions, is_first_row_data: bool) -> tuple[list[Row], Row | None, int]:
    """Return the data rows of `table`, its header if it has one, and the number of title rows above them.

    A first row that may be either is rejected, unless `options` or `is_first_row_data` decides.
    """
    rows, width = table.rows, len(table.rows[-1].fields)
    start = next((i for i, row in enumerate(rows[:_MAX_TITLE_ROWS]) if not _is_title(row.fields, width)), 0)
    first_row, later_rows = rows[start], rows[start + 1 :]
    is_named = options.columns and not any(map(str.isdecimal, options.columns))
    if "header" in options.flags or is_named or _is_certain_header(first_row.fields, later_rows):
        if (
            later_rows
            and later_rows[0].fields != first_row.fields
            and _is_certain_header(later_rows[0].fields, later_rows[1:])
        ):
            start += 1  # the first row was a title
        header = rows[start]
        if options.columns and len(header.fields) == width - 1:  # R writes no title above the row names
            header = Row(header.line_number, ("", *header.fields))
        return rows[start + 1 :], header, start
    if not is_first_row_data and _is_possible_header(first_row.fields, later_rows, table.separator):
        raise BadInput(
            f"line {first_row.line_number}: {' '.join(first_row.fields)!r:.40} may be a header or an edge; pass "
            "--read header or, for an edge, --format edges (and --read bipartite if each column has its own ids)"
        )
    # Without a header, a title differs from a malformed edge only where the vertices are numbers.
    if any(INTEGER.fullmatch(field) for row in rows[:start] for field in row.fields):
        start = 0
    return (rows[start:], None, start) if has_integer_endpoints(first_row.fields) else (rows, None, 0)


def _is_title(fields: tuple[str, ...], width: int) -> bool:
    if sum(map(bool, fields)) < 2:
        return not any(map(INTEGER.fullmatch, fields))
    return len(fields) != width and not has_integer_endpoints(fields) and not _find_endpoint_titles(fields)


def _is_certain_header(fields: tuple[str, ...], later_rows: list[Row]) -> bool:
    """Return whether `fields` has the empty title of a row index, or endpoint titles that are not vertices."""
    if len(fields) > 2 and not fields[0] and all(row.fields[0] for row in later_rows):
        return fields[1:] == _list_default_titles(len(fields) - 1) or not any(map(NUMBER.fullmatch, fields))
    columns = _find_endpoint_titles(fields)
    if columns is None or any(_is_used_later(fields[column], later_rows) for column in columns):
        return False
    if _ENDPOINT_TITLES.fullmatch("\n".join(fields[column] for column in columns)):
        return True
    return bool(later_rows) and all(has_integer_endpoints(row.fields[columns[0] :]) for row in later_rows)


def _is_possible_header(fields: tuple[str, ...], later_rows: list[Row], separator: str | None) -> bool:
    if not later_rows or len(fields) < 2:
        return False
    if fields == _list_default_titles(len(fields)):
        if len(fields) > 2:
            return True
        return not _is_used_later("0", later_rows) and (separator in (",", ";") or not _is_used_later("1", later_rows))
    if all(map(NUMBER.fullmatch, fields[:2])):
        return False
    if _ENDPOINT_TITLES.fullmatch("\n".join(fields[:2])) or not any(_is_used_later(f, later_rows) for f in fields[:2]):
        return True
    # One title may also be a vertex; a word above a column of numbers still shows the header.
    return any(
        field
        and not NUMBER.fullmatch(field)
        and all(NUMBER.fullmatch("".join(r.fields[i : i + 1])) for r in later_rows)
        for i, field in enumerate(fields)
    )


def _list_default_titles(column_count: int) -> tuple[str, ...]:
    """Return the header that pandas writes for `column_count` untitled columns."""
    return tuple(map(str, range(column_count)))


def _is_used_later(name: str, later_rows: list[Row]) -> bool:
    return any(name in row.fields[:2] for row in later_rows)


def _find_endpoint_titles(titles: Sequence[str]) -> tuple[int, int] | None:
    """Return the indices of the only pair of `titles` that names endpoints, such as `source` and `target`."""
    for pattern in (_ENDPOINT_TITLES, _SHORT_ENDPOINT_TITLES):
        candidates = combinations(range(min(len(titles), 100)), 2)
        if pairs := [(i, j) for i, j in candidates if pattern.fullmatch(f"{titles[i]}\n{titles[j]}")]:
            return pairs[0] if len(pairs) == 1 else None
    return None


def check_row_widths(rows: list[Row], header: Row | None) -> None:
    """Raise BadInput unless all of `rows` have as many fields as `header`, or as the first row, and two or more."""
    width = max(len((header or rows[0]).fields), 2)
    for row in rows:
        if len(row.fields) != width:
            expected = "two vertices" if width == 2 else f"{width} fields, as on line {(header or rows[0]).line_number}"
            is_short_header = header and all(len(other.fields) == width + 1 for other in rows)
            advice = "; the header lacks a title, so name the vertex columns, as in --read columns=2,3"
            raise BadInput(
                f"line {row.line_number}: expected {expected}, got {' '.join(row.fields)!r:.40}"
                + (advice if is_short_header else "")
            )
        if header and row.fields == header.fields:
            raise BadInput(f"line {row.line_number} repeats the header of line {header.line_number}; delete it")


def select_endpoint_columns(
    rows: list[Row], header: Row | None, separator: str | None, options: ReaderOptions, are_endpoints_first: bool
) -> tuple[int, int]:
    """Return the indices of the two columns of `rows` that hold vertices, or raise BadInput if they are ambiguous."""
    width = len(rows[0].fields)
    if options.columns:
        source, target = (_resolve_column(column, header, width) for column in options.columns)
        if source == target:
            raise BadInput(f"--read columns names column {source + 1} twice")
        return source, target
    if width == 2:
        return 0, 1
    if header and (titled_columns := _find_endpoint_titles(header.fields)):
        return titled_columns
    first = 1 if header and not header.fields[0] else 0
    if width == first + 2:
        return first, first + 1
    columns = list(zip(*(row.fields for row in rows), strict=True))[first:]
    is_numeric = [all(NUMBER.fullmatch(field) for field in column if field) for column in columns]
    if not any(is_numeric[:2]) and all(is_numeric[2:]):
        return first, first + 1
    if header and not all(map(str.isdecimal, header.fields[first:])):
        titles = header.fields[first:]
        if not _INDEX_TITLE.fullmatch(titles[0]) and all(map(_WEIGHT_TITLE.fullmatch, titles[2:])):
            return first, first + 1
    elif are_endpoints_first:
        return first, first + 1
    elif width == 3 and is_numeric[0] and is_numeric[2]:
        is_integral = [all(re.fullmatch(r"[^.,]*([.,]0*|[.][0-9]+e\+[0-9]+)?", field) for field in c) for c in columns]
        may_be_index = separator is not None and is_integral[2] and _is_row_index(columns[0])
        if is_integral[0] and is_numeric[1] and not may_be_index:
            return 0, 1
    raise BadInput(
        f"line {(header or rows[0]).line_number}: which two of the {width} columns hold the vertices is ambiguous; "
        "name them by number or title, as in --read columns=1,2 or --read columns=2,3"
    )


def _resolve_column(column: str, header: Row | None, width: int) -> int:
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    titles = [title.casefold() for title in header.fields] if header and not column.isdecimal() else []
    if titles.count(column.casefold()) != 1:
        raise BadInput(f"--read columns: {column!r:.40} is not a number from 1 to {width} or the title of one column")
    return titles.index(column.casefold())


def _is_row_index(column: Sequence[str]) -> bool:
    """Return whether `column` counts two or more rows, from 0 or from 1."""
    return len(column) > 1 and any(all(f == str(i) for i, f in enumerate(column, start)) for start in (0, 1))


def find_non_edges(rows: list[Row], header: Row | None, endpoints: tuple[int, int], options: ReaderOptions) -> set[int]:
    """Return the indices of the `rows` whose weight of zero means that there is no edge."""
    columns = [i for i in range(len(rows[0].fields)) if i not in endpoints]
    if header:
        columns = [i for i in columns if not _INDEX_TITLE.fullmatch(header.fields[i])]
        columns = [i for i in columns if header.fields[i].lower() == "weight"] or columns
    elif columns and columns[0] == 0 and _is_row_index([row.fields[0] for row in rows]):
        del columns[0]
    zero_rows = {i: indices for i in columns if (indices := [r for r, row in enumerate(rows) if _is_zero(row, i)])}
    if not zero_rows or "zero-is-edge" in options.flags:
        return set()
    column, indices = next(iter(zero_rows.items()))
    location = f"line {rows[indices[0]].line_number}: column {column + 1} is {rows[indices[0]].fields[column]!r:.40}"
    if "zero-is-no-edge" not in options.flags:
        raise BadInput(f"{location}, which may mean no edge; pass --read zero-is-edge or --read zero-is-no-edge")
    if len(zero_rows) > 1:
        raise BadInput(f"{location}, and another column has zeros too; title the column that decides `weight`")
    return set(indices)


def _is_zero(row: Row, column: int) -> bool:
    return bool(_ZERO.fullmatch(row.fields[column]))
