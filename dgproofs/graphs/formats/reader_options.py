"""Parse the values of `--read`, which resolve what a graph file leaves ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass

from dgproofs.kernel.errors import BadInput

# The flags of one group are mutually exclusive.
FLAG_GROUPS = (
    ("header",),
    ("bipartite",),
    ("hash-is-name", "hash-is-comment"),
    ("zero-is-edge", "zero-is-no-edge"),
    ("exact-names", "merge-names"),
    ("doubled-count",),
    ("ignore-comments",),
)
FLAGS = tuple(flag for group in FLAG_GROUPS for flag in group)


@dataclass(frozen=True)
class ReaderOptions:
    """The flags that are set, and the two endpoint columns, each as a title or a number from 1."""

    flags: frozenset[str] = frozenset()
    columns: tuple[str, str] | None = None


def parse_reader_options(values: str | Sequence[str]) -> ReaderOptions:
    """Parse `values`, each one of `FLAGS` or `columns=A,B`."""
    flags, columns = set(), None
    for value in [values] if isinstance(values, str) else values:
        key, _, argument = value.partition("=")
        titles = [title.strip() for title in argument.split(",")]
        if key == "columns" and len(titles) == 2 and all(titles) and columns is None:
            columns = titles[0], titles[1]
        elif value in FLAGS:
            flags.add(value)
        else:
            raise BadInput(f"--read must be {', '.join(FLAGS)} or, once, columns=A,B; got {value!r:.40}")
    for group in FLAG_GROUPS:
        if len(flags.intersection(group)) > 1:
            raise BadInput(f"--read takes only one of {' and '.join(group)}")
    return ReaderOptions(frozenset(flags), columns)
