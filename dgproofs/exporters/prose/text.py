"""Articles as wrapped plain text."""

import textwrap
from collections.abc import Iterable, Iterator

from dgproofs.exporters.formulas.layout_tree import Box
from dgproofs.exporters.formulas.text import to_text
from dgproofs.exporters.prose.document_model import Article, Block, Display, Indented, Items, Paragraph, Span
from dgproofs.io.escaping import escape_control_characters

_MIN_WIDTH = 30
_NONBREAKING_SPACE = "\0"  # stands for a space at which a line should not break; users' text has none once escaped


def format_articles_text(articles: Iterable[Article], width: int = 80) -> str:
    return "\n\n".join("\n".join(_format_article(article, width)) for article in articles) + "\n"


def _format_article(article: Article, width: int) -> Iterator[str]:
    head = [
        *_wrap_text(escape_control_characters(f"{article.id}: {article.status}"), width, 0),
        *_wrap_text(escape_control_characters(article.title), width, 0),
    ]
    yield from [*head, "=" * max(map(len, head))]
    for section in article.sections:
        yield from ["", section.heading, *_format_blocks(section.blocks, width, 2)]


def _format_blocks(blocks: Iterable[Block], width: int, indent: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph():
                yield from _wrap_text(f"{block.lead} {_format_spans(block.spans)}".strip(), width, indent)
            case Display():
                label = block.label.text if block.label else ""
                *lines, last = _wrap_text(to_text(block.formula), width - 6 * bool(label), indent + 4, "  ")
                yield from [*lines, f"{last:<{width - len(label) - 1}} {label}".rstrip()]
            case Items():
                for item in block.items:
                    yield from _wrap_text(f"- {_format_spans(item)}", width, indent + 2, "  ")
            case Indented():
                yield from _format_blocks(block.blocks, width, indent + 2)


def _format_spans(spans: Iterable[Span]) -> str:
    def format_span(span: Span) -> str:
        if isinstance(span, Box):
            text = to_text(span)
            return text.replace(" ", _NONBREAKING_SPACE) if len(text) < _MIN_WIDTH - 4 else text
        return escape_control_characters(span if isinstance(span, str) else span.text)

    return "".join(map(format_span, spans))


def _wrap_text(text: str, width: int, indent: int, hanging_indent: str = "") -> list[str]:
    margin = " " * indent
    wrapper = textwrap.TextWrapper(
        max(width, indent + _MIN_WIDTH), margin, margin + hanging_indent, break_on_hyphens=False
    )
    return [line.replace(_NONBREAKING_SPACE, " ") for line in wrapper.wrap(text)]
