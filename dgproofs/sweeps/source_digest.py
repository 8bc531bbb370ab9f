"""Identify the code that produces a sweep's results."""

from hashlib import sha256
from importlib.resources import files
from pathlib import Path


def compute_source_digest(package_directory: Path) -> str:
    """Return a digest of every module under `package_directory`: a run depends on learners, games and solvers."""
    digest = sha256()
    for name in sorted(path.relative_to(package_directory).as_posix() for path in package_directory.rglob("[!.]*.py")):
        digest.update(name.encode() + sha256((package_directory / name).read_bytes()).digest())
    return digest.hexdigest()


# Computed on import, so that it describes the loaded code even if a file is edited while the process runs.
SOURCE_DIGEST = compute_source_digest(Path(str(files("dgproofs"))))
