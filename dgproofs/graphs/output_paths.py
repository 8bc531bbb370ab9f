"""Compute and check the output paths of `reduce` and `generate`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from dgproofs.games.instance_files import INSTANCE_FILE
from dgproofs.graphs.formats.writers import WRITERS, get_export_kind
from dgproofs.io.files import format_json
from dgproofs.io.output import OutputKind, check_outputs, write_output
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.json_reader import Document


@dataclass(frozen=True)
class OutputPaths:
    """Output paths. A certificate is stored in the directory `certificates` if given, else beside `instance`."""

    instance: Path | None = None
    certificates: Path | None = None
    exports: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        for path in self.exports:
            get_export_kind(path)
        if self.instance and self.instance.suffix.lower() in WRITERS:
            raise BadInput(f"{self.instance}: an instance file is JSON; for this format use --export")
        if self.instance and self.instance.is_dir():
            raise BadInput(f"{self.instance}: this is a directory; name the instance file")

    def append_graph_number(self, graph_number: int, graph_count: int) -> "OutputPaths":
        """Return the paths for graph `graph_number` of a file with `graph_count` graphs."""

        def append_suffix(path: Path) -> Path:
            return path.with_stem(f"{path.stem}-{graph_number:0{len(str(graph_count))}}") if graph_count > 1 else path

        return OutputPaths(
            self.instance and append_suffix(self.instance), self.certificates, (*map(append_suffix, self.exports),)
        )

    @property
    def adjacent_certificate(self) -> Path | None:
        """The certificate's path if it is stored beside the instance file."""
        return get_adjacent_certificate_path(self.instance) if self.instance and not self.certificates else None

    def check_paths(self, certificate_kind: OutputKind) -> None:
        """Raise BadInput unless every output may be written. Call this after reading inputs and before searching."""
        exports = [(path, get_export_kind(path)) for path in self.exports]
        check_outputs((self.instance, INSTANCE_FILE), (self.adjacent_certificate, certificate_kind), *exports)

    def write_certificate(self, document: Document, certificate_kind: OutputKind) -> Path | None:
        """Write the certificate `document` if it has an output path, and return that path."""
        text, path = format_json(document), self.adjacent_certificate
        if self.certificates:  # named by its content, so that it never replaces another certificate
            path = self.certificates / f"{document['kind']}-{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
        if path:
            write_output(path, text, certificate_kind)
        return path


def get_adjacent_certificate_path(instance_path: Path) -> Path:
    return instance_path.with_name(instance_path.name.removesuffix(".json") + ".certificate.json")
