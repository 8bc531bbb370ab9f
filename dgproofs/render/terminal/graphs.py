"""Print the results of `generate` and `reduce` on a terminal."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from textwrap import fill

from dgproofs.api.generate import GeneratedGame, GenerateResult
from dgproofs.api.reduce import ReduceResult
from dgproofs.graphs.certified import CertifiedGraph
from dgproofs.graphs.motzkin_straus import Approximation
from dgproofs.io.escaping import escape_control_characters

_MAX_LISTED_VERTICES = 50


def print_generate_result(result: GenerateResult) -> None:
    for entry in result.instances:
        print_rows(_iter_game_rows(entry) if isinstance(entry, GeneratedGame) else iter_graph_rows(entry))


def _iter_game_rows(entry: GeneratedGame) -> Iterator[tuple[str, object]]:
    table = entry.to_json()
    yield "Source", ", ".join(f"{key} {value}" for key, value in table["origin"].items())
    yield "Game", f"dimension {table['dimension']}, α = {table['alpha']}"
    if constants := entry.constants:
        for label, enclosure in ("σmin", constants.sigma_min), ("σmax", constants.sigma_max), ("g", constants.g):
            yield label, f"{enclosure.describe()}, certified"
    if not entry.ok:
        yield "Constants", "not certified: timed out; raise --timeout, or run `dgproofs constants`"
    if entry.certificate:
        yield "Certificate", entry.certificate
    yield "Instance", entry.instance_file or "not written; pass -o FILE"


def print_reduce_result(result: ReduceResult) -> None:
    if len(result.instances) > 1:
        _print_table(result.instances)
        return
    print_rows(iter_graph_rows(result.instances[0]))
    if result.extraction:
        loss, stable_set = result.extraction.loss, result.extraction.stable_set
        guarantee = f"loss {float(loss):.6g}, which promises {math.ceil(1 / loss)} stable vertices"
        print_rows([("Point", guarantee), ("Extracted", f"{len(stable_set)}: {_format_names(stable_set)}")])
    if result.approximation:
        print_rows(_iter_run_rows(result.approximation))


def print_rows(rows: Iterable[tuple[str, object]]) -> None:
    for label, text in rows:
        indents = {"initial_indent": f"{label:<13}", "subsequent_indent": " " * 13}
        print(fill(escape_control_characters(text), 80, break_long_words=False, break_on_hyphens=False, **indents))  # type: ignore[arg-type]


def iter_graph_rows(entry: CertifiedGraph) -> Iterator[tuple[str, object]]:
    bounds, game = entry.bounds, entry.bounds.game
    if entry.origin:
        yield "Source", ", ".join(f"{key} {value}" for key, value in entry.origin.items())
    prefix = "the complement: " if bounds.complement else ""
    edges = _format_counts({"edges": bounds.edges}) or "no edge"
    yield "Graph", f"{prefix}{bounds.vertices:,} {'vertices' if game else 'vertex'}, {edges}"
    if dropped := _format_counts(entry.graph.dropped.to_json()):
        yield "Dropped", dropped
    if entry.ok:
        yield "Number", f"{entry.lower:,}, certified"
    else:
        yield "Number", f"between {entry.lower:,} and {entry.upper:,}, certified; the search left this gap"
    yield "Stable set", _format_names(entry.stable_set)
    yield "Upper bound", _format_counts(entry.proof_step_counts)
    if game:
        yield "Game", f"α = {game.alpha}: (1+α)f₁ − αf₂ = βᵀ(I+A)β exactly"
        yield "", f"f₁ is {game.sigma[0]}-strongly convex, and f₂ is {game.sigma[1]}-strongly convex"
    else:
        yield "Game", "none, so no instance file: it needs two or more vertices"
    files = ("Certificate", entry.certificate), ("Instance", entry.instance_file)
    yield from ((label, path) for label, path in files if path)
    yield from (("Export", path) for path in entry.exports)


def _iter_run_rows(run: Approximation) -> Iterator[tuple[str, object]]:
    regret = " to ".join(dict.fromkeys(f"{bound:.6g}" for bound in (run.regret_lower, run.regret_upper)))
    yield (
        "Run",
        f"{run.rounds:,} rounds, regret {regret}: {'' if run.promised else 'not shown to be '}within T/n",
    )
    quality = "within a factor 2 of the number" if run.within_two else "not shown to be within a factor 2"
    yield "Estimate", f"T/L = {run.estimate:.6g}, {quality}"


def _print_table(entries: Sequence[CertifiedGraph]) -> None:
    print(f"{'Graph':>6} {'Vertices':>9} {'Edges':>9} {'Number':>8}  Certificate")
    for number, entry in enumerate(entries, 1):
        value = entry.lower if entry.ok else f"{entry.lower}..{entry.upper}"
        name = escape_control_characters(entry.certificate.name) if entry.certificate else ""
        print(f"{number:>6} {entry.bounds.vertices:>9} {entry.bounds.edges:>9} {value:>8}  {name}")
    dropped = [entry.graph.dropped.to_json() for entry in entries]
    if total := _format_counts({key: sum(counts[key] for counts in dropped) for key in dropped[0]}):
        print_rows([("Dropped", total)])
    location = f", with certificates in {entries[0].certificate.parent}" if entries[0].certificate else ""
    print_rows([("Certified", f"{sum(entry.ok for entry in entries)} of {len(entries)} exactly{location}")])


def _format_names(vertices: Sequence[Hashable]) -> str:
    suffix = (
        f" and {len(vertices) - _MAX_LISTED_VERTICES:,} more (see --json)"
        if len(vertices) > _MAX_LISTED_VERTICES
        else ""
    )
    return ", ".join(map(str, vertices[:_MAX_LISTED_VERTICES])) + suffix


def _format_counts(table: dict[str, int]) -> str:
    """Format the non-zero counts of `table`, whose keys are plural nouns."""
    nouns = {key.replace("_", "-"): count for key, count in table.items() if count}
    return ", ".join(f"{count:,} {noun[:-1] if count == 1 else noun}" for noun, count in nouns.items())
