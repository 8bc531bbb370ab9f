"""The document model of an explanation. Every `str` in it is plain text, which each format escapes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from dgproofs.exporters.formulas.layout_tree import Box


@dataclass(eq=False)
class Label:
    """The number of a displayed formula. It stays empty if nothing refers to the formula."""

    text: str = ""
    is_cited: bool = False


@dataclass(frozen=True)
class Id:
    """The id of a claim or a finding."""

    text: str


Span = str | Box | Label | Id


@dataclass(frozen=True)
class Paragraph:
    spans: tuple[Span, ...]
    lead: str = ""  # in bold, before the spans


@dataclass(frozen=True)
class Display:
    formula: Box
    label: Label | None = None


@dataclass(frozen=True)
class Items:
    items: tuple[tuple[Span, ...], ...]


@dataclass(frozen=True)
class Indented:
    blocks: tuple["Block", ...]


Block = Paragraph | Display | Items | Indented


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Article:
    """One claim or finding."""

    id: str
    title: str
    status: str  # from this run
    sections: tuple[Section, ...]


def make_paragraph(*spans: Span, lead: str = "") -> Paragraph:
    return Paragraph(spans, lead)


def join_items(items: Iterable[Sequence[Span]], conjunction: str = " and ") -> list[Span]:
    """Join `items` as "a, b and c"."""
    rows = list(items)
    return [
        span
        for i, item in enumerate(rows)
        for span in ("" if not i else conjunction if i == len(rows) - 1 else ", ", *item)
    ]


def assign_label_numbers(blocks: Iterable[Block]) -> None:
    """Number the cited formulas of `blocks` in document order."""
    for n, label in enumerate((label for label in _iter_labels(blocks) if label.is_cited), 1):
        label.text = f"({n})"


def _iter_labels(blocks: Iterable[Block]) -> Iterator[Label]:
    for block in blocks:
        if isinstance(block, Display) and block.label:
            yield block.label
        elif isinstance(block, Indented):
            yield from _iter_labels(block.blocks)
