"""Articles as a LaTeX fragment, to be put inside a document. It needs no package and defines no command."""

from collections.abc import Iterable, Iterator

from dgproofs.exporters.formulas.latex import escape_latex, to_latex
from dgproofs.exporters.formulas.layout_tree import Box
from dgproofs.exporters.prose.document_model import Article, Block, Display, Id, Indented, Items, Paragraph, Span

# Lists nest only six deep in LaTeX, so indents are set by hand. A display is set as a paragraph, so that it can break.
_GROUP_START = r"\par\begingroup\raggedright\setlength{\parindent}{0pt}\setlength{\parskip}{0.4\baselineskip}"


def format_articles_latex(articles: Iterable[Article]) -> str:
    return "\n".join(line for article in articles for line in _format_article(article)) + "\n"


def _format_article(article: Article) -> Iterator[str]:
    yield _GROUP_START
    title = f" {escape_latex(article.title)}" * bool(article.title)
    yield rf"\bigskip{{\large\textbf{{{escape_latex(article.id)}}} ({article.status}).{title}\par}}\nopagebreak"
    for section in article.sections:
        yield rf"\smallskip\textbf{{{section.heading}.}}\par\nopagebreak"
        yield from _format_blocks(section.blocks)
    yield r"\endgroup"


def _format_blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph():
                yield rf"\emph{{{block.lead}}} " * bool(block.lead) + rf"{_format_spans(block.spans)}\par"
            case Display():
                label = rf"\nobreak\hfill\quad {block.label.text}" if block.label and block.label.text else ""
                yield _format_hanging_indent(rf"$\displaystyle {to_latex(block.formula)}${label}")
            case Items():
                yield from (_format_hanging_indent(f"-- {_format_spans(item)}") for item in block.items)
            case Indented():
                yield from [r"{\advance\leftskip by 1em", *_format_blocks(block.blocks), "}"]


def _format_hanging_indent(text: str) -> str:
    return rf"{{\advance\leftskip by 2em \hangindent=1em {text}\par}}"


def _format_spans(spans: Iterable[Span]) -> str:
    def format_span(span: Span) -> str:
        if isinstance(span, Box):
            return f"${to_latex(span)}$"
        text = escape_latex(span if isinstance(span, str) else span.text)
        return rf"\textsf{{{text}}}" if isinstance(span, Id) else text

    return "".join(map(format_span, spans))
