"""Save a plot in the format that its file name's suffix selects."""

from pathlib import Path
from typing import TYPE_CHECKING

from dgproofs.io.output import OutputKind, check_outputs, open_output
from dgproofs.kernel.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Matplotlib names itself in the metadata, which distinguishes a plot from a photograph or a paper.
PLOT_KINDS = {
    ".png": OutputKind("a PNG plot", rb"\x89PNG.{0,400}?Software\0Matplotlib"),
    ".svg": OutputKind("an SVG plot", rb"<\?xml.{0,2000}?<dc:title>Matplotlib"),
    ".pdf": OutputKind("a PDF plot", rb"%PDF.*/Producer \(Matplotlib pdf backend(?:(?!endobj).)*endobj\s+xref"),
}


def get_plot_kind(path: Path) -> OutputKind:
    if path.suffix.lower() not in PLOT_KINDS:
        raise BadInput(f"{path}: a plot's name must end in {', '.join(PLOT_KINDS)}")
    return PLOT_KINDS[path.suffix.lower()]


def check_plot_path(path: Path) -> None:
    """Raise BadInput unless a plot may be written to `path`."""
    check_outputs((path, get_plot_kind(path)))


def save_plot(figure: "Figure", path: Path, dpi: int) -> None:
    with open_output(path, get_plot_kind(path)) as temporary_path:
        figure.savefig(temporary_path, dpi=dpi)
