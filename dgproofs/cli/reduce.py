"""Define the `reduce` command, and the options that `generate` shares with it."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dgproofs.cli.output import JsonFlag, finish_command

Output = Annotated[
    Path | None, Option("--output", "-o", help="Write the instance file here, and the certificate beside it.")
]
Certificates = Annotated[
    Path | None,
    Option(metavar="DIR", help="Put the certificate here. Without this or -o, it goes under ./certificates."),
]
Exports = Annotated[
    list[Path] | None,
    Option(help="Also write .dimacs (the graph), .clq (its complement), .npz or .lp (the QP). Repeatable."),
]
Alpha = Annotated[str | None, Option(help="Weights are at least −α; 1/2 by default for Theorems 2 to 4.")]
Timeout = Annotated[float, Option(help="Seconds of search per graph. On timeout: a certified bracket, and exit 1.")]


def choose_certificate_directory(certificates: Path | None, output: Path | None, name: str) -> Path | None:
    """Return `certificates`, or the default directory for `name` if there is no `output` to store beside."""
    return certificates or (None if output else Path("certificates", name))


def reduce(
    graph: Annotated[Path, Argument(help="A graph file, gzipped or not, or a graph instance file.")],
    complement: Annotated[bool, Option("--complement", help="Take the complement: find cliques.")] = False,
    output: Output = None,
    timeout: Timeout = 60,
    alpha: Alpha = None,
    format: Annotated[
        str | None,
        Option(help="dimacs, dimacs-binary, pace, edges, counted-edges, graph6, sparse6, mtx, metis, graphml."),
    ] = None,
    read: Annotated[
        list[str] | None,
        Option(
            metavar="OPTION",
            help="Resolve an ambiguous file: header, columns=A,B, bipartite, hash-is-name, hash-is-comment, "
            "zero-is-edge, zero-is-no-edge, exact-names, merge-names, doubled-count, ignore-comments. Repeatable.",
        ),
    ] = None,
    method: Annotated[str, Option(help="The upper bound: auto, tree, cover, lovasz or schrijver.")] = "auto",
    export: Exports = None,
    certificates: Certificates = None,
    point: Annotated[Path | None, Option(help="Extract a stable set from this point of the simplex.")] = None,
    losses: Annotated[Path | None, Option(help="Estimate the number from a run: losses, or play's JSON.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Build the Motzkin–Straus game of a graph, and certify its stable-set number.

    Example: dgproofs reduce keller4.clq --complement -o keller4.json
    """
    from dgproofs.api import reduce as api
    from dgproofs.render.terminal.graphs import print_reduce_result

    result = api.reduce(
        graph,
        complement=complement,
        format=format,
        read=read or (),
        alpha=alpha,
        method=method,
        timeout=timeout,
        output=output,
        certificates=choose_certificate_directory(certificates, output, graph.stem),
        export=export or (),
        point=point,
        losses=losses,
        on_note=lambda note: print(f"note: {note}", file=sys.stderr),
    )
    finish_command(result, as_json, print_reduce_result)
