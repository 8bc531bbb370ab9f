"""Implement `reduce`: build a graph's Motzkin–Straus game, and certify its stable-set number."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

from dgproofs.games.instances import GraphInstance
from dgproofs.graphs.certified import STABLE_SET_CERTIFICATE, CertifiedGraph, build_certified_graph
from dgproofs.graphs.formats.matrices import convert_matrix, is_matrix
from dgproofs.graphs.formats.points import read_point
from dgproofs.graphs.formats.solutions import read_losses
from dgproofs.graphs.graph import Graph, convert_networkx
from dgproofs.graphs.input_source import InputSource, build_instance_graph, read_input_source
from dgproofs.graphs.motzkin_straus import Approximation, Extraction, extract_stable_set, summarize_run
from dgproofs.graphs.output_paths import OutputPaths, get_adjacent_certificate_path
from dgproofs.graphs.stable_set.certify import certify_graph, check_search_options
from dgproofs.graphs.stored_certificates import load_certificate
from dgproofs.io.inputs import track_inputs
from dgproofs.io.numbers import Number, parse_fraction
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.graphs.stable_set import StableSetBounds
from dgproofs.kernel.json_reader import Document

File = str | PathLike[str]
DEFAULT_ALPHA = Fraction(1, 2)
_SIZE_LIMIT_NOTE = (
    "the branch-and-bound proof exceeds the size limit of a certificate and is discarded;"
    " the search continues with other bounds until the timeout"
)


@dataclass(frozen=True)
class ReduceResult:
    """One entry for each graph of the source, and the results for a given point or run."""

    instances: tuple[CertifiedGraph, ...]
    extraction: Extraction | None = None
    approximation: Approximation | None = None
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return all(entry.ok for entry in self.instances)

    def to_json(self) -> dict[str, Any]:
        table: dict[str, Any] = {"instances": [entry.to_json() for entry in self.instances]}
        if self.notes:
            table["notes"] = list(self.notes)
        if self.extraction:
            graph = self.instances[0].graph
            label = dict(zip(graph.names, graph.labels, strict=True))
            stable_set = [label[name] for name in self.extraction.stable_set]
            table["extraction"] = {"loss": str(self.extraction.loss), "stable_set": stable_set}
        if self.approximation:
            table["approximation"] = self.approximation.to_json()
        return table


@track_inputs()
def reduce(
    graph: Any,
    *,
    complement: bool = False,
    format: str | None = None,
    read: str | Sequence[str] = (),
    alpha: Number | None = None,
    method: str = "auto",
    timeout: float = 60,
    output: File | None = None,
    certificates: File | None = None,
    export: File | Sequence[File] = (),
    point: File | Iterable[Number] | None = None,
    losses: Any = None,
    on_note: Callable[[str], None] = lambda _note: None,
) -> ReduceResult:
    """Certify the stable-set number of `graph`: a file, a networkx graph, an adjacency matrix or a graph instance.

    Each graph is searched for at most `timeout` seconds; on timeout, `lower` < `upper`. `alpha` defaults to 1/2, or
    to the instance's own. `format` and `read` resolve an ambiguous file. Nothing is written without `output`,
    `certificates` or `export`. `point` and `losses` are files, or the arguments of `CertifiedGraph.extract` and
    `CertifiedGraph.approximate`. `on_note` receives each of the result's `notes` during the search.
    """
    check_search_options(timeout, method)
    output_paths = build_output_paths(output, certificates, export)
    input_source = _load_input_source(graph, format, read)
    exact_alpha = parse_alpha(input_source.instance.alpha if alpha is None and input_source.instance else alpha)
    graph_count = len(input_source.graphs)
    if graph_count > 1 and (point is not None or losses is not None):
        raise BadInput(f"a point or a run belongs to one graph, and {input_source.path} holds {graph_count}")
    if isinstance(point, str | PathLike):
        point = read_point(Path(point), input_source.graphs[0].size, input_source.graphs[0].labels)
    if losses is not None:
        losses = summarize_run(read_losses(Path(losses)) if isinstance(losses, str | PathLike) else losses)

    paths_by_graph = [output_paths.append_graph_number(number, graph_count) for number in range(1, graph_count + 1)]
    for graph_paths in paths_by_graph:
        graph_paths.check_paths(STABLE_SET_CERTIFICATE)

    graphs = [source_graph.build_complement() if complement else source_graph for source_graph in input_source.graphs]
    extraction = None if point is None else extract_stable_set(graphs[0], point)

    entries: list[CertifiedGraph] = []
    notes: list[str] = []

    def report_size_limit() -> None:
        notes.append(f"graph {len(entries) + 1}: {_SIZE_LIMIT_NOTE}" if graph_count > 1 else _SIZE_LIMIT_NOTE)
        on_note(notes[-1])

    for source_graph, graph_paths in zip(graphs, paths_by_graph, strict=True):
        stored_entry = _load_exact_result(input_source, source_graph, exact_alpha) if method == "auto" else None
        entry = stored_entry or build_certified_graph(
            source_graph,
            certify_graph(source_graph, timeout, method, report_size_limit),
            exact_alpha,
            input_source.origin,
        )
        entries.append(entry.save_outputs(graph_paths))
    approximation = None if losses is None else entries[0].approximate(losses)
    return ReduceResult(tuple(entries), extraction, approximation, tuple(notes))


def load_graph_comparer(
    path: Path, format: str | None = None, read: str | Sequence[str] = ()
) -> Callable[[Document, StableSetBounds], None]:
    """Return the test of `check --against`: that a checked certificate is about the graph file or instance `path`.

    Only the caller's `format` and `read` decide how the file is read, never the certificate.
    """
    return read_input_source(path, format, read).check_certificate_graph


def build_output_paths(output: File | None, certificates: File | None, export: File | Sequence[File]) -> OutputPaths:
    instance, directory = (None if path is None else Path(path) for path in (output, certificates))
    return OutputPaths(instance, directory, (*map(Path, [export] if isinstance(export, str | PathLike) else export),))


def parse_alpha(alpha: Number | None) -> Fraction:
    value = DEFAULT_ALPHA if alpha is None else parse_fraction(alpha, "alpha")
    if not 0 < value.numerator < 10**300 or value.denominator >= 10**300:
        raise BadInput(f"alpha must be positive, with at most 300 digits, not {alpha!s:.40}")
    return value


def _load_input_source(source: Any, format: str | None, read: str | Sequence[str]) -> InputSource:
    if isinstance(source, str | PathLike):
        return read_input_source(Path(source), format, read)
    if read:
        raise BadInput(f"`read` applies to a graph file, not to a {type(source).__name__}")
    if is_matrix(source):
        return InputSource((convert_matrix(source),), {})
    if isinstance(source, GraphInstance):
        return InputSource((build_instance_graph(source),), dict(source.origin), instance=source)
    if hasattr(source, "adj"):
        return InputSource((convert_networkx(source),), {})
    raise BadInput(
        f"expected a path, a networkx graph, an adjacency matrix or a graph instance, not a {type(source).__name__}"
    )


def _load_exact_result(input_source: InputSource, graph: Graph, alpha: Fraction) -> CertifiedGraph | None:
    """Return the result of the certificate beside an instance file, if it is exact: a search may never match it."""
    if not (input_source.instance and input_source.path and input_source.instance.lower == input_source.instance.upper):
        return None
    document = load_certificate(get_adjacent_certificate_path(input_source.path), graph)
    entry = build_certified_graph(graph, document, alpha, input_source.origin) if document else None
    return entry if entry and entry.ok else None
