"""Read edge lists. Each count, marker, header and column is accounted for, or the file is rejected."""

import re
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import count, islice

import numpy as np

from dgproofs.graphs.formats.edge_columns import check_row_widths, find_non_edges, select_endpoint_columns, split_header
from dgproofs.graphs.formats.edge_counts import check_edge_count
from dgproofs.graphs.formats.edge_declarations import Declarations, DeclaredCount, parse_declarations
from dgproofs.graphs.formats.edge_rows import INTEGER, Row, has_integer_endpoints, split_table
from dgproofs.graphs.formats.reader_options import ReaderOptions
from dgproofs.graphs.formats.unsupported_notations import detect_other_notation
from dgproofs.graphs.graph import Graph, build_simple_graph, check_graph_size
from dgproofs.kernel.errors import BadInput

_DECIMAL = re.compile(r"[0-9]{1,18}(\.[0-9]{1,30}([eE][-+][0-9]{2})?|[eE]\+[0-9]{2})")
_PADDED_NUMBER = re.compile(r"\+?[0-9]{1,30}(\.[0-9]{0,30})?")
_MISSING_VALUES = frozenset({"na", "n/a", "nan", "null", "none", "<na>", "\\n", "?", "-"})


def read_edge_list(text: str, has_count_row: bool | None, options: ReaderOptions) -> Graph:
    """Read the edge list `text`. `has_count_row` says whether its first row is `n m`; None means unspecified."""
    table = split_table(text, options)
    uses_comments = "ignore-comments" not in options.flags
    declarations = parse_declarations(table.comments if uses_comments else {})
    is_detected = has_count_row is None and declarations.konect_kind is None
    if is_detected and not options.columns and (notation := detect_other_notation([row.fields for row in table.rows])):
        raise BadInput(
            f"line {table.rows[0].line_number}: {notation}, or pass --format edges if each row starts with an edge"
        )
    has_edge_count = any(declared.value == len(table.rows) for declared in declarations.edge_counts)
    rows, header, title_count = split_header(table, options, not is_detected or has_edge_count)
    if title_count and uses_comments:
        titles = {row.line_number: " ".join(row.fields) for row in table.rows[:title_count]}
        declarations = parse_declarations(table.comments | titles)
    if not rows:
        raise BadInput("the file holds no edge")

    count_row = None
    may_have_count_row = not header and all(declared.value == len(rows) - 1 for declared in declarations.edge_counts)
    if has_count_row or (is_detected and may_have_count_row and _is_count_row(rows)):
        count_row, rows = rows[0], rows[1:]
        if len(count_row.fields) != 2 or not all(re.fullmatch("[0-9]{1,18}", field) for field in count_row.fields):
            raise BadInput(f"line {count_row.line_number}: expected `n m`, got {' '.join(count_row.fields)!r:.40}")
        vertex_count, edge_count = (DeclaredCount(int(f), f"line {count_row.line_number}") for f in count_row.fields)
        declarations.vertex_counts.insert(0, vertex_count)
        declarations.edge_counts.insert(0, edge_count)

    endpoints, non_edges, weight_count = (0, 1), set(), 0
    if rows:
        check_row_widths(rows, header)
        endpoints = select_endpoint_columns(rows, header, table.separator, options, not is_detected or bool(count_row))
        non_edges = find_non_edges(rows, header, endpoints, options)
        extra_columns = [i for i in range(len(rows[0].fields)) if i not in endpoints]
        extra_columns = [i for i in extra_columns if not header or header.fields[i]]
        weight_count = sum(any(row.fields[i] for i in extra_columns) for row in rows) if extra_columns else 0
    names = _read_names(rows, endpoints, options, allows_mixed_names=has_count_row is False)
    try:
        if count_row:
            _check_vertex_range(names, rows, declarations.vertex_counts[0].value)
        vertices, indices = _index_vertices(names, declarations, options)
        pairs = np.array(indices, dtype=np.int64).reshape(-1, 2)
        graph = build_simple_graph(vertices, pairs, weight_count)
        for declared in declarations.edge_counts:
            check_edge_count(graph, pairs, declared.value, declared.location, table.rows[-1].line_number, options)
    except BadInput as error:
        if count_row and is_detected and len(rows[0].fields) == 2:
            raise BadInput(f"{error}; if line {count_row.line_number} is an edge, pass --format edges") from None
        if "the comment on line" in str(error):
            raise BadInput(f"{error}; if that is no count of this graph, pass --read ignore-comments") from None
        raise
    return (
        build_simple_graph(vertices, np.delete(pairs, sorted(non_edges), axis=0), weight_count) if non_edges else graph
    )


def _is_count_row(rows: list[Row]) -> bool:
    """Return whether the first of `rows` is `n m`, or raise BadInput if it may also be an edge."""
    if len(rows) < 2 or len(rows[0].fields) != 2 or not has_integer_endpoints(rows[0].fields):
        return False
    if len(rows[1].fields) > 2:
        return True
    (vertex_count, edge_count), row_count = map(int, rows[0].fields), len(rows) - 1
    if edge_count <= vertex_count and edge_count < row_count and row_count not in (2 * edge_count, vertex_count):
        return False
    names = {name for row in rows[1:] for name in row.fields}
    is_in_range = all(INTEGER.fullmatch(name) and 0 <= int(name) <= vertex_count for name in names)
    if is_in_range and edge_count > vertex_count:
        return True
    fits_row_count = edge_count >= row_count or 2 * edge_count == row_count
    if (is_in_range and fits_row_count) or (edge_count == row_count and len(names) <= vertex_count):
        raise BadInput(
            f"line {rows[0].line_number}: `{vertex_count} {edge_count}` may be an edge, or the numbers of vertices and "
            "edges; pass --format edges or --format counted-edges"
        )
    if vertex_count == row_count > 2 and len(names) <= edge_count:
        raise BadInput(
            f"line {rows[0].line_number}: `{vertex_count} {edge_count}` may be an edge, or the numbers of edges and "
            "vertices; pass --format edges, or swap the two numbers and pass --format counted-edges"
        )
    return False


def _read_names(
    rows: list[Row], endpoints: tuple[int, int], options: ReaderOptions, *, allows_mixed_names: bool
) -> list[str]:
    """Return the two vertex names of each of `rows`, in one list."""
    names = [row.fields[column] for row in rows for column in endpoints]

    def describe_name(name: str) -> str:
        return f"line {rows[names.index(name) // 2].line_number}: {name!r:.40}"

    distinct_names = dict.fromkeys(names)
    if "" in distinct_names:
        raise BadInput(f"{describe_name('')} is empty; expected two vertices")
    # NumPy and spreadsheets write vertex 12 as 12.0 or 1.2e+01.
    values = {name: Fraction(name) for name in distinct_names if _DECIMAL.fullmatch(name)}
    if values and all(value.denominator == 1 for value in values.values()):
        names = [str(values.get(name, name)) for name in names]
        distinct_names = dict.fromkeys(names)
    if "exact-names" in options.flags or all(map(INTEGER.fullmatch, distinct_names)):
        return names

    spellings: dict[str, str] = {}
    for name in distinct_names:
        if name.casefold() in _MISSING_VALUES:
            raise BadInput(f"{describe_name(name)} may be a missing value; delete the row, or pass --read exact-names")
        first_spelling = spellings.setdefault(_normalize_name(name), name)
        if first_spelling != name and "merge-names" not in options.flags:
            raise BadInput(
                f"{describe_name(name)} and {first_spelling!r:.40} may be one vertex or two; "
                "pass --read merge-names or --read exact-names"
            )
    if len(spellings) < len(distinct_names):
        names = [spellings[_normalize_name(name)] for name in names]
    words = [name for name in spellings.values() if not _PADDED_NUMBER.fullmatch(name.removeprefix("-"))]
    numbered_row_count = sum(map(has_integer_endpoints, zip(names[::2], names[1::2], strict=True)))
    if words and 2 * numbered_row_count >= len(rows) and not allows_mixed_names:
        raise BadInput(
            f"{describe_name(words[0])} is a word among numbered vertices; "
            "delete the row if it is no edge, or pass --read exact-names"
        )
    return names


def _normalize_name(name: str) -> str:
    """Return `name` without differences of letter case, spacing, single quotes and zero padding."""
    return str(Fraction(name)) if _PADDED_NUMBER.fullmatch(name) else " ".join(name.strip("'").casefold().split())


def _check_vertex_range(names: list[str], rows: list[Row], vertex_count: int) -> None:
    """Raise BadInput if `names` are integers that do not count `vertex_count` vertices from 0 or from 1."""
    distinct_names = set(names)
    if len(distinct_names) != vertex_count and all(map(INTEGER.fullmatch, distinct_names)):
        base = 0 if "0" in distinct_names else 1
        for i, name in enumerate(names):
            if not base <= int(name) < base + vertex_count:
                raise BadInput(
                    f"line {rows[i // 2].line_number}: vertex {name} is outside {base} to {base + vertex_count - 1}"
                )


def _index_vertices(
    names: list[str], declarations: Declarations, options: ReaderOptions
) -> tuple[Sequence[Hashable], list[int]]:
    """Return the vertices, with the isolated ones that `declarations` implies, and the index of each of `names`."""
    if declarations.konect_kind == "bip" or "bipartite" in options.flags:
        side_names = [
            f"{side}{name}"
            for i, side in enumerate("LR")
            for name in _add_isolated_vertices(_list_vertices(names[i::2]), declarations.side_counts[i : i + 1])
        ]
        vertices = _add_isolated_vertices([*side_names], declarations.vertex_counts)
        names = ["LR"[i % 2] + name for i, name in enumerate(names)]
    elif declarations.bipartite_line and not set(names[::2]).isdisjoint(names[1::2]):
        raise BadInput(
            f"line {declarations.bipartite_line} calls the graph bipartite, and its columns share names; pass "
            "--read bipartite if each column has its own ids, or else --read ignore-comments"
        )
    else:
        vertices = _add_isolated_vertices(_list_vertices(names), declarations.vertex_counts)
    index = {str(vertex): i for i, vertex in enumerate(vertices)}
    return vertices, [index[name] for name in names]


def _list_vertices(names: list[str]) -> list[str | int]:
    """Return the distinct `names`: sorted if all are integers, and otherwise in order of appearance."""
    distinct_names = dict.fromkeys(names)
    return [*sorted(map(int, distinct_names))] if all(map(INTEGER.fullmatch, distinct_names)) else [*distinct_names]


def _add_isolated_vertices(vertices: list[str | int], declared_counts: list[DeclaredCount]) -> list[str | int]:
    """Extend `vertices` to the first of `declared_counts`, and raise BadInput unless all of them then agree."""
    if declared_counts and declared_counts[0].is_field and len(vertices) < (size := declared_counts[0].value):
        check_graph_size(size, 0)
        base = 0 if 0 in vertices else 1
        if all(isinstance(vertex, int) and base <= vertex < base + size for vertex in vertices):
            vertices = [*range(base, base + size)]
        else:
            used_names = set(vertices)
            new_names = (name for i in count(1) if (name := f"isolated-{i}") not in used_names)
            vertices = [*vertices, *islice(new_names, size - len(vertices))]
    for declared in declared_counts:
        if declared.value != len(vertices):
            advice = f"; to add isolated vertices, write `# Nodes: {declared.value}` there"
            raise BadInput(
                f"inconsistent: {declared.location} declares {declared.value} vertices, but there are {len(vertices)}"
                + (advice if len(vertices) < declared.value else "")
            )
    return vertices
