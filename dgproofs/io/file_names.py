"""Recognize the files that other programs create beside a user's own. pytest imports this at start-up."""

from pathlib import Path


def is_sidecar_file(path: Path) -> bool:
    """Return whether `path` is macOS metadata (`._NAME`) or an Emacs lock (`.#NAME`)."""
    return path.name.startswith(("._", ".#"))
