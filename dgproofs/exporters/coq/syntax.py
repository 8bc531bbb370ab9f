"""Escape user text as Coq identifiers and comments, and wrap lines of code."""

import re
import textwrap
from collections.abc import Container
from itertools import chain, count

LINE_WIDTH = 100
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"


def escape_identifier(name: str, used_names: Container[str] = ()) -> str:
    """Convert `name` to ASCII letters, digits and underscores, with a numeric suffix if it is in `used_names`."""
    stem = re.sub(r"[^A-Za-z0-9_]", lambda match: "_" if match[0].isascii() else f"u{ord(match[0]):04x}", name[:80])
    stem = stem if stem[:1].isalpha() else f"v{stem}"
    return next(result for result in chain([stem], (f"{stem}_{n}" for n in count(1))) if result not in used_names)


def format_comment(*paragraphs: str) -> str:
    """Format `paragraphs` as one comment. Coq lexes strings and nested comments inside it, so both are escaped."""
    lines = []
    for paragraph in filter(None, paragraphs):
        printable = "".join(c if c.isprintable() else " " for c in paragraph).replace('"', "''")
        escaped = re.sub(r"(?<=\()(?=\*)|(?<=\*)(?=\))", " ", printable)
        lines += textwrap.wrap(escaped, LINE_WIDTH - 6, break_on_hyphens=False)
    return "(* " + "\n   ".join(lines) + " *)\n"


def protect_spaces(text: str) -> str:
    """Mark the spaces of `text`, if it is short, so that `wrap_line` does not break at them."""
    return text.replace(" ", _NO_BREAK_SPACE) if len(text) < LINE_WIDTH // 2 else text


def wrap_line(text: str) -> str:
    """Indent one line of code, and wrap it at its spaces."""
    return textwrap.fill(
        text, LINE_WIDTH, initial_indent="  ", subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    ).replace(_NO_BREAK_SPACE, " ")
