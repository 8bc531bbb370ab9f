"""`search_library`: list and search the bundled definitions and lemmas."""

import textwrap
import unicodedata
from dataclasses import dataclass
from typing import Any

from dgproofs.claims.claims import Claim
from dgproofs.claims.definitions import load_definitions
from dgproofs.claims.reader import load_library_claims
from dgproofs.claims.statement_text import format_statement_lines


@dataclass(frozen=True)
class LibraryEntry:
    name: str  # for `include` if `kind` is "definition", else a claim's id
    kind: str  # "definition", "lemma" or "counterexample"
    description: str
    lines: tuple[str, ...]  # its formal statement


@dataclass(frozen=True, repr=False)
class LibraryListing:
    entries: tuple[LibraryEntry, ...]
    query: str

    @property
    def ok(self) -> bool:
        return bool(self.entries)

    def text(self, width: int = 80) -> str:
        """Format the entries by kind. A search also shows their formal statements."""
        lines = []
        for kind, heading in _HEADINGS.items():
            entries = [entry for entry in self.entries if entry.kind == kind]
            lines += [heading] if entries else []
            for entry in entries:
                paragraphs = [(2, f"{entry.name}: {entry.description}"), *((6, x) for x in entry.lines if self.query)]
                for indent, paragraph in paragraphs:
                    margin = " " * indent
                    lines += textwrap.wrap(paragraph, width, initial_indent=margin, subsequent_indent=margin + "  ")
            lines += [""] if entries else []
        return "\n".join(lines) if lines else f"The library has no entry that matches {self.query!r}.\n"

    def to_json(self) -> dict[str, Any]:
        return {
            "library": [
                {"name": entry.name, "kind": entry.kind, "description": entry.description, "statement": entry.lines}
                for entry in self.entries
            ]
        }

    def __repr__(self) -> str:
        return self.text()


_HEADINGS = {
    "definition": 'Definitions, for include = ["NAME"]',
    "lemma": 'Lemmas, for the hint { use = "ID" }',
    "counterexample": "False statements, each with a counterexample",
}


def search_library(*words: str) -> LibraryListing:
    """Return the library's entries whose name, description or statement contains each of `words`; by default, all."""
    definitions = [
        LibraryEntry(entry.name, "definition", entry.description, (f"{entry.pattern} = {entry.body}",))
        for entry in load_definitions().values()
    ]
    query = " ".join(words)
    keywords = _fold_text(query).split()
    entries = [
        entry
        for entry in [*definitions, *map(_describe_claim, load_library_claims())]
        if all(word in _fold_text(" ".join([entry.name, entry.description, *entry.lines])) for word in keywords)
    ]
    return LibraryListing(tuple(entries), query)


def _describe_claim(claim: Claim) -> LibraryEntry:
    kind = "counterexample" if claim.expect == "refuted" else "lemma"
    return LibraryEntry(claim.id, kind, claim.title, tuple(format_statement_lines(claim.table)))


def _fold_text(text: str) -> str:
    """Return `text` in lower case, without accents, and with a space for each dash."""
    characters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(" " if unicodedata.category(c) == "Pd" else c for c in characters if not unicodedata.combining(c))
