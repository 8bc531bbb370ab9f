"""Lay out styled text with hanging indents, at most 100 columns wide."""

import textwrap

from rich.text import Text

from dgproofs.io.escaping import escape_control_characters
from dgproofs.render.terminal.console import create_console

MAX_WIDTH = 100
MAX_CHARACTERS = 1500


class Page:
    def __init__(self) -> None:
        self._console, self._text = create_console(), Text()
        self.width = max(40, min(self._console.width, MAX_WIDTH))

    def add_line(self, *parts: tuple[str, str]) -> None:
        """Add one line from `parts`, pairs of text and style."""
        for text, style in parts:
            self._text.append(escape_control_characters(text), style)
        self._text.append("\n")

    def add_paragraph(
        self, text: str, indent: int = 0, style: str = "", hanging_indent: int = 0, untruncated: bool = False
    ) -> None:
        """Add wrapped `text`, truncated at MAX_CHARACTERS unless `untruncated` is set."""
        text = text if untruncated or len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "…"
        first_indent, subsequent_indent = " " * indent, " " * (indent + hanging_indent)
        wrapper = textwrap.TextWrapper(self.width, first_indent, subsequent_indent, break_on_hyphens=False)
        for line in wrapper.wrap(escape_control_characters(text)):
            self.add_line((line, style))

    def add_items(self, items: list[str], indent: int) -> None:
        """Add `items` separated by semicolons, each on one line where it fits."""
        lines: list[str] = []
        for item in [*(f"{item};" for item in items[:-1]), *items[-1:]]:
            if lines and indent + len(lines[-1]) + 1 + len(item) <= self.width:
                lines[-1] += f" {item}"
            else:
                lines.append(item)
        for line in lines:
            self.add_paragraph(line, indent, hanging_indent=2)

    def add_blank_line(self) -> None:
        """Add one blank line, except at the top or after another."""
        if self._text and not self._text.plain.endswith("\n\n"):
            self.add_line()

    def print_lines(self) -> None:
        encoding = self._console.encoding
        self._text.plain = self._text.plain.encode(encoding, "replace").decode(encoding)
        self._console.print(self._text, end="", soft_wrap=True)
