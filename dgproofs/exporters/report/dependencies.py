"""Build the dependency graphs: of printed proofs on findings, and of certificates on lemmas."""

from collections.abc import Iterable
from dataclasses import dataclass

from dgproofs.claims.results import ClaimResult, FindingResult, Verification
from dgproofs.exporters.report.links import Links


@dataclass(frozen=True)
class Node:
    label: str
    status: str  # from this run
    anchor: str = ""
    is_finding: bool = False


Edge = tuple[Node, Node]  # the second uses the first


@dataclass(frozen=True)
class LemmaGraph:
    """The lemmas under one finding, or under the claims that back none."""

    title: str
    edges: tuple[Edge, ...]
    facts: tuple[str, ...]
    replaces_broken_proof: bool = False


def build_error_edges(run: Verification, links: Links) -> list[Edge]:
    """Return edges from counterexamples to the findings that they refute, and on to the proofs that use those."""
    edges = []
    for result in run.findings:
        broken, node = result.finding.breaks, _make_finding_node(result, links)
        edges += [
            (_make_claim_node(claim, links), node) for claim in result.claims if broken and claim.verdict == "refuted"
        ]
        for id in broken:
            user = links.get_finding(id, result.finding.file)
            edges.append(
                (node, _make_finding_node(user, links) if user else Node(id, "not in this run", is_finding=True))
            )
    return edges


def build_lemma_graphs(run: Verification, links: Links) -> list[LemmaGraph]:
    """Return a graph for each finding: first those whose printed proof is broken, then by decreasing size."""
    broken = {id for result in run.findings for id in result.finding.breaks}
    graphs = []
    for result in run.findings:
        if edges := _collect_citations(result.claims, links):
            lemmas = {lemma for lemma, _ in edges}
            roots = [node for claim in result.claims if (node := _make_claim_node(claim, links)) not in lemmas]
            edges += [(node, _make_finding_node(result, links)) for node in roots]
            graphs.append(
                LemmaGraph(result.finding.title or result.id, tuple(edges), result.assumes, result.id in broken)
            )
    shown = {node for graph in graphs for edge in graph.edges for node in edge}
    others = [
        result
        for result in run.claims
        if _make_claim_node(result, links) not in shown and _collect_citations([result], links)
    ]
    if others:
        facts = tuple(sorted({fact for result in others for fact in result.assumes}))
        graphs.append(
            LemmaGraph("Other claims" if graphs else "The claims", tuple(_collect_citations(others, links)), facts)
        )
    return sorted(graphs, key=lambda graph: (not graph.replaces_broken_proof, -len(graph.edges)))


def _collect_citations(results: Iterable[ClaimResult], links: Links) -> list[Edge]:
    """Return the citations that the kernel replayed. A lemma outside this run was proved inside a certificate."""
    edges: dict[Edge, None] = {}
    for result in results:
        if result.checked is None:
            continue
        lemmas = dict(result.checked.lemmas)
        run_claims = {id: links.get_claim(id, lemma.statement) for id, lemma in lemmas.items()}
        nodes = {
            id: Node(id, "proved") if claim is None else _make_claim_node(claim, links)
            for id, claim in run_claims.items()
        }
        worklist = [(_make_claim_node(result, links), result.checked.cites)]
        while worklist:
            user, cites = worklist.pop()
            for id in sorted(id for id in cites if (nodes[id], user) not in edges):
                edges[nodes[id], user] = None
                worklist.append((nodes[id], lemmas[id].cites))
    return list(edges)


def _make_claim_node(result: ClaimResult, links: Links) -> Node:
    return Node(result.id, "vacuous" if result.vacuous else result.verdict, links.get_anchor(result))


def _make_finding_node(result: FindingResult, links: Links) -> Node:
    return Node(result.finding.title or result.id, result.status, links.get_anchor(result), is_finding=True)
