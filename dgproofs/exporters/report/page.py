"""Render the HTML report of one run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dgproofs.claims.claims import Claim
from dgproofs.claims.reader import is_bundled
from dgproofs.claims.results import FindingResult, Verification
from dgproofs.exporters.formulas.layout_tree import Box, make_row, make_word
from dgproofs.exporters.formulas.mathml import to_mathml
from dgproofs.exporters.prose.document_model import Article, Block, Display, Items, Label, Paragraph, Span
from dgproofs.exporters.prose.justifications import get_fact_description
from dgproofs.exporters.prose.sections import ClaimDescription, build_finding_article
from dgproofs.exporters.report import graph_layout, witness_plot
from dgproofs.exporters.report.dependencies import build_error_edges, build_lemma_graphs
from dgproofs.exporters.report.links import Links
from dgproofs.io.escaping import escape_control_characters

_STATUS_ORDER = ("unsupported", "false", "corrected", "holds", "open", "cited")
_NODE_TYPES = {"formula": Box, "label": Label, "paragraph": Paragraph, "display": Display, "item_list": Items}


@dataclass(frozen=True)
class Counterexample:
    description: ClaimDescription
    blocks: tuple[Block, ...]
    picture: witness_plot.WitnessPlot | None


def render_page(run: Verification) -> str:
    links = Links(run)
    backed: dict[Claim, list[FindingResult]] = {result.claim: [] for result in run.claims}
    for finding in run.findings:
        for result in finding.claims:
            backed[result.claim].append(finding)
    descriptions = [ClaimDescription(result, backed[result.claim]) for result in run.claims]
    files: dict[str, list[ClaimDescription]] = {}
    for description in descriptions:
        files.setdefault(escape_control_characters((description.result.claim.file or Path()).name), []).append(
            description
        )
    counterexamples = [
        _build_counterexample(description) for description in descriptions if description.result.verdict == "refuted"
    ]
    error_edges = build_error_edges(run, links)
    paths = [result.claim.file for result in run.claims] + [result.finding.file for result in run.findings]
    user_files = list(
        dict.fromkeys(escape_control_characters(path.name) for path in paths if path and not is_bundled(path))
    )
    return (
        _create_environment()
        .get_template("report.html")
        .render(
            run=run,
            links=links,
            title=", ".join(user_files[:3]) + " and more" * (len(user_files) > 3)
            if user_files
            else "The bundled papers",
            version=version("dgproofs"),
            settings={name: value for result in run.claims for name, value in result.claim.overrides.items()},
            findings=[
                (f, build_finding_article(f)) for f in sorted(run.findings, key=lambda f: _STATUS_ORDER.index(f.status))
            ],
            counterexamples=sorted(counterexamples, key=_get_display_order),
            error_graph=graph_layout.compute_layered_layout(error_edges) if error_edges else None,
            lemma_graphs=[
                (graph, graph_layout.compute_layered_layout(graph.edges)) for graph in build_lemma_graphs(run, links)
            ],
            files=files,
            facts={
                name: get_fact_description(name) for name in sorted({fact for r in run.claims for fact in r.assumes})
            },
        )
    )


def render_articles(run: Verification, articles: Iterable[Article]) -> str:
    """Return `articles` as an HTML fragment for a notebook. Its styles apply only inside it."""
    return _create_environment().get_template("articles.html").render(articles=articles, links=Links(run))


def _build_counterexample(description: ClaimDescription) -> Counterexample:
    blocks = next(section.blocks for section in description.article.sections if section.heading == "Counterexample")
    return Counterexample(description, blocks, witness_plot.plot_witness(description.witness_typesetter))


def _get_display_order(counterexample: Counterexample) -> tuple[int, bool, bool]:
    """Return the sort key: first by the number of findings affected, then those with a plot."""
    affected_counts = [
        1 + len(result.finding.breaks) for result in counterexample.description.findings if result.status == "false"
    ]
    return (
        -max(affected_counts, default=0),
        not (counterexample.picture and counterexample.picture.curves),
        counterexample.picture is None,
    )


def _format_mathml(box: Box, display: bool = False) -> Markup:
    return Markup(to_mathml(box, display=display))


def _attach_punctuation(spans: Iterable[Span]) -> list[Span]:
    """Move punctuation into the preceding formula, since a browser may break a line after any formula."""
    result: list[Span] = []
    for span in filter(None, spans):
        if isinstance(span, str) and span[0] in ".,;" and result and isinstance(result[-1], Box):
            result[-1:] = [make_row(result[-1], make_word(span[0])), span[1:]]
        else:
            result.append(span)
    return result


def _create_type_test(node_type: type) -> Callable[[object], bool]:
    return lambda node: isinstance(node, node_type)


@cache
def _create_environment() -> Environment:
    loader = PackageLoader("dgproofs.exporters.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"mathml": _format_mathml, "punctuated": _attach_punctuation}
    environment.tests |= {name: _create_type_test(node_type) for name, node_type in _NODE_TYPES.items()}
    plot_area = {
        "WIDTH": witness_plot.WIDTH,
        "LEFT": witness_plot.LEFT,
        "RIGHT": witness_plot.RIGHT,
        "TOP": witness_plot.TOP,
        "BOTTOM": witness_plot.BOTTOM,
    }
    environment.globals |= {"plot": plot_area, "BOX": graph_layout.HEIGHT}
    return environment
