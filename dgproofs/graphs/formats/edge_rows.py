"""Split the text of an edge list into comments and rows of fields."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from dgproofs.graphs.formats.reader_options import ReaderOptions
from dgproofs.kernel.errors import BadInput

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]{1,3})?")
_SPREADSHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N/A)")
_SPACE_SEPARATED = re.compile(r"[0-9]+\s+[0-9]+(\s|$)|[^\s,;]+ +[^\s,;]+ +-?[0-9]+,[0-9]+$")
_EDGE_OPERATOR = re.compile(r"<?[-=–—]{1,3}>?|[→↔~|]")
_DIMACS_COMMENT = re.compile(r"c(\s+(?![0-9]+$).*)?")
_INLINE_COMMENT = re.compile(r"\s+#(\s.*)?$")


class Row(NamedTuple):
    line_number: int
    fields: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """The rows of an edge list, its comments by line number, and its separator (None for whitespace)."""

    rows: list[Row]
    comments: dict[int, str]
    separator: str | None


def split_table(text: str, options: ReaderOptions) -> Table:
    """Split `text` at the separator of its last row, and set its comments aside."""
    lines = {
        number: content.strip(" ")
        for number, line in enumerate(unicodedata.normalize("NFC", text).split("\n"), 1)
        if (content := line.partition(" {")[0]).strip().strip(',; \t"')  # networkx appends a dictionary
    }
    comments = {number: line for number, line in lines.items() if line.lstrip()[:1] in ("#", "%")}
    # `c` starts a comment among numbered vertices, and is a vertex among named ones.
    dimacs_comments = {
        number: line for number, line in lines.items() if line[0] == "c" and _DIMACS_COMMENT.fullmatch(line)
    }
    data_lines = [line for number, line in lines.items() if number not in comments and number not in dimacs_comments]
    if dimacs_comments and data_lines and all(re.match(r"\s*[0-9]+[\s,;]+[0-9]", line) for line in data_lines):
        comments |= dimacs_comments
    unmarked = {number: line for number, line in lines.items() if number not in comments}
    if not lines:
        raise BadInput("the file holds no edge")
    separator = _detect_separator(list((unmarked or lines).values()))
    rows = [_split_row(number, _strip_comment(number, line, options), separator) for number, line in unmarked.items()]
    if marked_rows := _find_marked_rows(comments, rows, separator, options):
        rows = sorted(rows + marked_rows)
        for row in marked_rows:
            del comments[row.line_number]
    if not rows:
        raise BadInput("the file holds no edge")
    if not all(row.fields[-1] for row in rows):
        width = max(2, *(len(row.fields) - _count_trailing_empty(row.fields) for row in rows))
        rows = [Row(row.line_number, row.fields[:width]) for row in rows]
    return Table(rows, comments, separator)


def _detect_separator(lines: list[str]) -> str | None:
    last_line = lines[-1]
    if re.fullmatch(r"\S+(\t\S+)+", last_line) and all("\t" in line and "\t\t" not in line for line in lines):
        return "\t"
    return (
        None if _SPACE_SEPARATED.match(last_line.strip()) else next((c for c in "\t;," if c in last_line.strip()), None)
    )


def _count_trailing_empty(fields: tuple[str, ...]) -> int:
    return next((i for i, field in enumerate(reversed(fields)) if field), len(fields))


def has_integer_endpoints(fields: tuple[str, ...]) -> bool:
    """Return whether the first two of `fields` are integers."""
    return len(fields) >= 2 and all(map(INTEGER.fullmatch, fields[:2]))


def _split_row(line_number: int, line: str, separator: str | None) -> Row:
    if '"' in line:
        try:
            fields = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise BadInput(f"line {line_number}: invalid quoting: {error}") from None
    else:
        fields = line.split(separator)
    if separator:
        fields = [field.strip() for field in fields]
    if len(fields) > 2 and _EDGE_OPERATOR.fullmatch(fields[1]):
        del fields[1]
    if "#" in line and (spreadsheet_error := next(filter(_SPREADSHEET_ERROR.fullmatch, fields[:2]), None)):
        raise BadInput(f"line {line_number}: {spreadsheet_error} is a spreadsheet's error, not a vertex")
    return Row(line_number, tuple(fields))


def _strip_comment(line_number: int, line: str, options: ReaderOptions) -> str:
    if "#" not in line or "hash-is-name" in options.flags or not (comment := _INLINE_COMMENT.search(line)):
        return line
    if "hash-is-comment" not in options.flags:
        raise _build_marker_error(line_number, line)
    return line[: comment.start()]


def _find_marked_rows(
    comments: dict[int, str], rows: list[Row], separator: str | None, options: ReaderOptions
) -> list[Row]:
    """Return the comments that are rows, such as `#ai,#ml`: those with the width of `rows` and a name at the marker."""
    if "hash-is-comment" in options.flags:
        return []
    marked_rows = [
        _split_row(number, line, separator)
        for number, line in comments.items()
        if re.match(r"\s*[#%]+[^\s#%,;]", line) and line.count('"') % 2 == 0
    ]
    marked_rows = [row for row in marked_rows if len(row.fields) == len((rows or marked_rows)[-1].fields) > 1]
    if not marked_rows or "hash-is-name" in options.flags:
        return marked_rows
    # Among numbered vertices `#1 2` is a disabled edge and `#from to` is a header, but `#ai 2` may be an edge.
    if rows and all(NUMBER.fullmatch(field) for row in rows[1:] or rows for field in row.fields[:2]):
        marked_rows = [
            row
            for row in marked_rows
            if row.fields[1][:1] in ("#", "%")
            or bool(NUMBER.fullmatch(row.fields[0].lstrip("#%"))) != bool(NUMBER.fullmatch(row.fields[1]))
        ]
    if marked_rows:
        raise _build_marker_error(marked_rows[0].line_number, comments[marked_rows[0].line_number])
    return []


def _build_marker_error(line_number: int, line: str) -> BadInput:
    return BadInput(
        f"line {line_number}: in {line!r:.40}, # or % may start a comment or be part of a name; "
        "pass --read hash-is-comment or --read hash-is-name"
    )
