"""Implement `score`: evaluate a solver's point exactly, and compare it with the certified optimum."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from dgproofs.api.generate import GeneratedGame, GenerateResult
from dgproofs.api.reduce import File, ReduceResult
from dgproofs.games.instance_files import read_instance
from dgproofs.games.instances import GraphInstance, Instance, LogisticInstance, Theorem2Instance
from dgproofs.graphs.certified import CertifiedGraph, build_certified_graph
from dgproofs.graphs.formats.points import read_point
from dgproofs.graphs.graph import Graph
from dgproofs.graphs.input_source import build_instance_graph
from dgproofs.graphs.motzkin_straus import build_baseline_masses, compute_loss, list_entries, scale_to_integers
from dgproofs.graphs.output_paths import get_adjacent_certificate_path
from dgproofs.graphs.stable_set.certify import certify_graph, check_search_options
from dgproofs.graphs.stored_certificates import load_certificate
from dgproofs.io.inputs import track_inputs
from dgproofs.io.numbers import Number, parse_fraction
from dgproofs.kernel.errors import BadInput, Rejected

Point = File | Iterable[Number] | Mapping[Any, Number]


@dataclass(frozen=True)
class OptimumBounds:
    """`lower` ≤ the minimum of the objective ≤ `upper`, as the kernel has checked."""

    lower: Fraction
    upper: Fraction


@dataclass(frozen=True)
class ScoreResult:
    """Exact values. `adjustment` is the largest change of a coordinate that was needed to make the point feasible."""

    formula: str
    objective: Fraction
    optimum: OptimumBounds
    baselines: dict[str, Fraction]
    adjustment: Fraction

    @property
    def gap(self) -> Fraction:
        return self.objective - self.optimum.lower

    @property
    def ok(self) -> bool:
        """Always true, since an infeasible point or a rejected certificate raises."""
        return True

    def to_json(self) -> dict[str, Any]:
        return {
            "formula": self.formula,
            "objective": str(self.objective),
            "optimum": {"lower": str(self.optimum.lower), "upper": str(self.optimum.upper)},
            "gap": str(self.gap),
            "baselines": {name: str(value) for name, value in self.baselines.items()},
            "adjustment": str(self.adjustment),
        }


@track_inputs()
def score(
    instance: Any, point: Point, *, alpha: Number | None = None, certificate: File | None = None, timeout: float = 60
) -> ScoreResult:
    """Evaluate `point` on `instance`: an instance, its file, or a result of `generate` or `reduce`.

    A graph's objective is βᵀ(I + A)β. Its optimum comes from `certificate`, by default the one beside the instance
    file, or else from a search of `timeout` seconds. Any other game's objective is the largest loss with weights
    of at least −`alpha`, by default 0.
    """
    check_search_options(timeout)
    path = Path(instance) if isinstance(instance, str | PathLike) else None
    source = read_instance(path) if path else _unwrap_result(instance)
    if not isinstance(source, CertifiedGraph | GraphInstance):
        if certificate is not None:
            raise BadInput(f"certificate applies to a graph instance, not to a {source.kind} instance")
        return _score_risk_game(source, point, parse_fraction(0 if alpha is None else alpha, "alpha"))
    if alpha is not None:
        raise BadInput("alpha does not apply to a graph instance, whose objective is βᵀ(I+A)β")
    graph = source.graph if isinstance(source, CertifiedGraph) else build_instance_graph(source)
    if isinstance(point, str | PathLike):
        point = read_point(Path(point), graph.size, graph.labels)
    entries = list_entries(graph, point)
    masses = scale_to_integers(entries)
    total_mass = sum(masses)
    certified = (
        source if isinstance(source, CertifiedGraph) else _certify_instance(source, graph, path, certificate, timeout)
    )
    return ScoreResult(
        "βᵀ(I+A)β",
        compute_loss(graph, masses),
        OptimumBounds(Fraction(1, certified.upper), Fraction(1, certified.lower)),
        {name: compute_loss(graph, baseline) for name, baseline in build_baseline_masses(graph).items()},
        max(abs(entry - Fraction(mass, total_mass)) for entry, mass in zip(entries, masses, strict=True)),
    )


def _unwrap_result(source: Any) -> Instance | CertifiedGraph:
    if isinstance(source, GenerateResult | ReduceResult):
        if len(source.instances) != 1:
            raise BadInput(f"the result holds {len(source.instances)} instances; pass one of its `instances`")
        source = source.instances[0]
    if isinstance(source, GeneratedGame):
        return source.instance
    if not isinstance(source, Instance | CertifiedGraph):
        raise BadInput(
            f"expected an instance, its path, or a result of generate or reduce, not {type(source).__name__}"
        )
    return source


def _certify_instance(
    instance: GraphInstance, graph: Graph, path: Path | None, certificate: File | None, timeout: float
) -> CertifiedGraph:
    """Return checked bounds for `graph`. The instance's own `upper` is never trusted."""
    certificate_path = Path(certificate) if certificate else path and get_adjacent_certificate_path(path)
    document = load_certificate(certificate_path, graph) if certificate_path else None
    if certificate and not document:
        raise Rejected(f"{certificate}: not a valid stable-set certificate of the instance's graph")
    document = document or certify_graph(graph, timeout)
    stable_set = max(document["stable_set"], list(instance.stable_set), key=len)
    return build_certified_graph(graph, {**document, "stable_set": stable_set}, instance.alpha, instance.origin)


def _score_risk_game(instance: Instance, point: Point, alpha: Fraction) -> ScoreResult:
    from dgproofs.api.constants import constants  # cvxpy is slow to import, and graphs do not need it
    from dgproofs.games import objective, scoring
    from dgproofs.games.constants.statement import build_constants_statement
    from dgproofs.kernel.games.constants import convert_to_fraction, read_game_statement

    formula = f"the largest loss with weights of at least −{alpha}" if alpha else "the largest risk of an environment"
    evaluate_point: Callable[[list[Fraction]], Any]
    if isinstance(instance, LogisticInstance | Theorem2Instance):
        if alpha:
            raise BadInput(f"alpha must be 0 for a {instance.kind} instance, since only that optimum is certified")
        dimension, radius, extra_baselines = objective.get_dimension(instance), instance.radius, {}
        formula += ", rounded up to 30 digits" if isinstance(instance, LogisticInstance) else ""
        enclose_objective = partial(objective.evaluate_objective, instance)

        def evaluate_point(entries: list[Fraction]) -> Any:
            return enclose_objective(entries).upper

    else:
        game = read_game_statement(build_constants_statement(instance))
        dimension, radius = game.dimension, None if isinstance(game.domain, str) else convert_to_fraction(game.domain)
        evaluate_point = partial(scoring.compute_worst_loss, game, alpha)
        extra_baselines = {"erm": partial(scoring.compute_erm_point, game, radius)}

    values = read_point(Path(point), dimension) if isinstance(point, str | PathLike) else point
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        raise BadInput(f"point must be a path or a list of numbers, not {type(values).__name__}")
    entries = [parse_fraction(value, "an entry of the point") for value in values]
    feasible_point = scoring.scale_into_domain(entries, dimension, radius)
    result = constants(instance, alpha=alpha)
    solution = result.extrapolated if alpha else result.group_dro
    if solution is None or solution.value.lower is None or solution.value.upper is None:
        raise BadInput(f"alpha = {alpha} is not shown to be below the critical α, so no optimum is certified")
    baselines = scoring.build_baseline_points(dimension, radius)
    baselines |= {name: compute_point() for name, compute_point in extra_baselines.items()}
    return ScoreResult(
        formula,
        evaluate_point(feasible_point),
        OptimumBounds(solution.value.lower, solution.value.upper),
        {name: evaluate_point(baseline) for name, baseline in baselines.items()},
        max(abs(old - new) for old, new in zip(entries, feasible_point, strict=True)),
    )
