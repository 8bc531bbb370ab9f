"""Parse what the comments and titles of an edge list declare: SNAP's counts, KONECT's header, and counts in prose."""

import re
from dataclasses import dataclass, field

from dgproofs.kernel.errors import BadInput

_COUNT = r"([0-9]{1,3}(?:,[0-9]{3}){1,3}\b|[0-9]{1,18})"
_VERTICES, _EDGES = r"(?:nodes|vertices)", r"(?:edges|arcs|links)"
_KONECT_MARKER = re.compile(r"%\s*(bip|sym|asym)(?:\s+(\w+))?\s*$", re.I)
_KONECT_COUNTS = re.compile(r"%\s*([0-9]{1,18})(?:\s+([0-9]{1,18})\s+([0-9]{1,18}))?\s*$")


@dataclass(frozen=True)
class DeclaredCount:
    """A count, its location for messages, and whether it is a field such as `Nodes: 5` and not prose."""

    value: int
    location: str
    is_field: bool = True


@dataclass
class Declarations:
    """The counts and markers of one file. `side_counts` is for the two sides of a KONECT bipartite graph."""

    vertex_counts: list[DeclaredCount] = field(default_factory=list)
    edge_counts: list[DeclaredCount] = field(default_factory=list)
    side_counts: list[DeclaredCount] = field(default_factory=list)
    konect_kind: str | None = None
    bipartite_line: int | None = None


def parse_declarations(comments: dict[int, str]) -> Declarations:
    """Parse `comments`, which maps line numbers to text."""
    declarations = Declarations()
    for line_number, line in sorted(comments.items()):
        location, text = f"the comment on line {line_number}", line.strip().rstrip(",;")
        if marker := _KONECT_MARKER.match(text):
            if (marker[2] or "").lower() == "dynamic":
                raise BadInput(f"line {line_number}: a dynamic KONECT network also deletes edges; export one snapshot")
            declarations.konect_kind = marker[1].lower()
        elif declarations.konect_kind and (counts := _KONECT_COUNTS.match(text)):
            edge_count, *side_counts = (DeclaredCount(int(count), location) for count in counts.groups() if count)
            declarations.edge_counts.append(edge_count)
            (declarations.side_counts if declarations.konect_kind == "bip" else declarations.vertex_counts).extend(
                side_counts
            )
        else:
            declarations.vertex_counts += _find_counts(_VERTICES, "n", text, location)
            declarations.edge_counts += _find_counts(_EDGES, "m", text, location)
            if re.search(r"\b(bipartite|two-mode)\b", text, re.I):
                declarations.bipartite_line = line_number
    return declarations


def _find_counts(noun: str, symbol: str, text: str, location: str) -> list[DeclaredCount]:
    patterns = (
        (rf"\b{noun}\s*[:=]\s*{_COUNT}", True),
        (rf"(?:^[#%c*\s]*|\b(?:of|{_VERTICES}\s+[0-9]+,?)\s+){noun}\s+{_COUNT}", False),
        (rf"\b{symbol}\s*=\s*{_COUNT}", False),
        (rf"\b{_COUNT}\s+{noun}\b(?!\s*[:=])", False),
    )
    for pattern, is_field in patterns:
        if match := re.search(pattern, text[:1000], re.I):
            return [DeclaredCount(int(match[1].replace(",", "")), location, is_field)]
    return []
