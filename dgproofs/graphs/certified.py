"""Hold a graph with the bounds that the kernel has checked, and write its output files."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from dgproofs.games.instance_files import write_instance
from dgproofs.games.instances import CvxpyGame, GraphInstance
from dgproofs.graphs.formats.writers import export_graph
from dgproofs.graphs.graph import Graph
from dgproofs.graphs.motzkin_straus import (
    Approximation,
    Extraction,
    build_game_statement,
    estimate_stable_set_number,
    extract_stable_set,
    summarize_run,
)
from dgproofs.graphs.output_paths import OutputPaths, get_adjacent_certificate_path
from dgproofs.graphs.stored_certificates import load_certificate
from dgproofs.io.files import format_json
from dgproofs.io.numbers import Number
from dgproofs.io.output import OutputKind, build_json_signature
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.graphs.stable_set import KIND, StableSetBounds, check_stable_set
from dgproofs.kernel.json_reader import Document, read_document

# `CertifiedGraph.save_outputs` merges the existing certificate in, so no comparison is left for the writer.
STABLE_SET_CERTIFICATE = OutputKind(
    "a stable-set certificate", build_json_signature(format="dgproofs-certificate", kind=KIND)
)


@dataclass(frozen=True)
class CertifiedGraph:
    """`lower` ≤ γ ≤ `upper` for the graph's stable-set number γ, as the kernel has checked."""

    graph: Graph
    bounds: StableSetBounds
    document: Document = field(repr=False)
    origin: Mapping[str, str]
    certificate: Path | None = None
    instance_file: Path | None = None
    exports: tuple[Path, ...] = ()

    @property
    def lower(self) -> int:
        return self.bounds.lower

    @property
    def upper(self) -> int:
        return self.bounds.upper

    @property
    def ok(self) -> bool:
        return self.lower == self.upper

    @property
    def stable_set(self) -> tuple[Hashable, ...]:
        """`lower` vertices with no edge between them, by the graph's own names."""
        return tuple(self.graph.names[v] for v in self.document["stable_set"])

    @property
    def proof_step_counts(self) -> dict[str, int]:
        """The number of steps of each kind in the proof of `upper`."""
        theta_count = sum("theta" in part for part in self.document["parts"])
        parts = {"trees": len(self.document["parts"]) - theta_count, "thetas": theta_count}
        return {key: len(self.document[key]) for key in ("reductions", "cliques")} | parts

    @cached_property
    def instance(self) -> GraphInstance:
        """Theorem 3's game, as `play` and `constants` take it."""
        if self.bounds.game is None:
            raise BadInput("Theorem 3's game needs two or more vertices")
        return GraphInstance(
            alpha=self.bounds.game.alpha,
            origin=self.origin,
            vertices=tuple(self.graph.labels),
            edges=tuple(zip(*self.graph.edges.T.tolist(), strict=True)),
            lower=self.lower,
            upper=self.upper,
            stable_set=tuple(self.document["stable_set"]),
        )

    def to_cvxpy(self) -> CvxpyGame:
        """Return β, the two environments and the simplex, as cvxpy expressions."""
        return self.instance.to_cvxpy()

    def extract(self, point: Iterable[Number] | Mapping[Any, Number]) -> Extraction:
        """Return a stable set of at least 1/βᵀ(I + A)β vertices. `point` lists β, or maps vertex names to masses."""
        return extract_stable_set(self.graph, point)

    def approximate(self, losses: Any) -> Approximation:
        """Return Theorem 3's estimate of γ from `losses`: those of a run, or a result of `play`."""
        return estimate_stable_set_number(self.graph.size, self.lower, self.upper, summarize_run(losses))

    def merge_certificate(self, document: Document) -> "CertifiedGraph":
        """Return the better of each bound, from this result and from the certificate `document` of the same graph."""
        upper_proof = document if check_stable_set(document).upper < self.upper else self.document
        stable_set = max(self.document["stable_set"], document["stable_set"], key=len)
        if upper_proof is self.document and len(stable_set) == self.lower:
            return self
        alpha = self.bounds.game.alpha if self.bounds.game else Fraction(1)
        return build_certified_graph(self.graph, {**upper_proof, "stable_set": stable_set}, alpha, self.origin)

    def save_outputs(self, output_paths: OutputPaths) -> "CertifiedGraph":
        """Write the certificate, the instance if there is a game, and the exports, and return what is stored.

        A stored certificate of the same graph contributes each bound in which it is stronger.
        """
        result = self
        stored_path = (
            get_adjacent_certificate_path(output_paths.instance) if output_paths.instance and not self.ok else None
        )
        if stored_path and (stored_document := load_certificate(stored_path, self.graph)):
            result = self.merge_certificate(stored_document)
        path = output_paths.write_certificate(result.document, STABLE_SET_CERTIFICATE)
        instance_file = output_paths.instance if result.bounds.game else None
        if instance_file:
            write_instance(instance_file, result.instance)
        for export in output_paths.exports:
            export_graph(export, result.graph)
        return replace(result, certificate=path, instance_file=instance_file, exports=output_paths.exports)

    def to_json(self) -> dict[str, Any]:
        return {
            **self.bounds.to_json(),
            "kind": GraphInstance.kind,
            "dropped": self.graph.dropped.to_json(),
            "proof": self.proof_step_counts,
            "origin": dict(self.origin),
            "certificate": self.certificate and str(self.certificate),
            "instance": self.instance_file and str(self.instance_file),
            "exports": list(map(str, self.exports)),
        }


def build_certified_graph(
    graph: Graph, document: Document, alpha: Fraction, origin: Mapping[str, str]
) -> CertifiedGraph:
    """Add the game for `alpha` to the certificate `document` of `graph`, and check its serialized text."""
    if graph.size > 1:
        document = {**document, "game": build_game_statement(graph, alpha)}
    return CertifiedGraph(graph, check_stable_set(read_document(format_json(document).encode())), document, origin)
