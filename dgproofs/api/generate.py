"""Implement `generate`: build a seeded instance of a family, and certify its stable-set number or constants."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dgproofs.api.reduce import File, build_output_paths, parse_alpha
from dgproofs.games import families as games
from dgproofs.games.constants.certificate_files import CONSTANTS_CERTIFICATE
from dgproofs.games.instance_files import write_instance
from dgproofs.games.instances import Instance, LogisticInstance, QuadraticInstance, Sample
from dgproofs.graphs import families as graphs
from dgproofs.graphs.certified import STABLE_SET_CERTIFICATE, CertifiedGraph, build_certified_graph
from dgproofs.graphs.stable_set.certify import build_certificate, certify_graph, check_search_options
from dgproofs.io.inputs import track_inputs
from dgproofs.io.numbers import Number
from dgproofs.kernel.errors import BadInput
from dgproofs.numerics.deadline import Deadline, SearchTimeout
from dgproofs.numerics.worker_process import call_in_worker

if TYPE_CHECKING:
    from dgproofs.api.constants import ConstantsResult

MAX_CERTIFIED_ENTRIES = 50_000
MAX_CERTIFIED_ENVIRONMENTS = 100
"""Larger games are left to `constants`, which then takes more than a few seconds."""


@dataclass(frozen=True)
class GameFamily:
    """A generator, the options that it takes as keywords, and the options that are set on its result."""

    generator: Callable[..., Any]
    generator_options: tuple[str, ...]
    instance_options: tuple[str, ...]


# The theorems' games are built for their α. The others take any α, and a ball for B, afterwards.
_GAME_FAMILIES = {
    "quadratic": GameFamily(games.quadratic, ("environments", "kappa"), ("alpha", "radius")),
    "logistic": GameFamily(games.logistic, ("environments", "rows"), ("alpha", "radius")),
    "theorem2": GameFamily(games.theorem2, ("alpha",), ()),
    "theorem4": GameFamily(games.theorem4, ("alpha",), ()),
}
FAMILIES = (*graphs.FAMILIES, *_GAME_FAMILIES)


@dataclass(frozen=True)
class GeneratedGame:
    """A game that is not a graph's. Its constants are certified unless it is too large."""

    instance: Instance
    instance_file: Path | None
    constants: "ConstantsResult | None"
    certificate: Path | None
    ok: bool = True

    def to_json(self) -> dict[str, Any]:
        environments = (
            self.instance.environments if isinstance(self.instance, QuadraticInstance | LogisticInstance) else ()
        )
        constants = self.constants
        return {
            "kind": self.instance.kind,
            "dimension": environments[0].dimension if environments else 1,
            "alpha": str(self.instance.alpha),
            "origin": dict(self.instance.origin),
            "sigma_min": constants and constants.sigma_min.to_json(),
            "sigma_max": constants and constants.sigma_max.to_json(),
            "g": constants and constants.g.to_json(),
            "theorem1_constant": constants and constants.theorem1_constant.to_json(),
            "critical_alpha": constants and constants.critical_alpha.to_json(),
            "certificate": self.certificate and str(self.certificate),
            "instance": self.instance_file and str(self.instance_file),
        }


@dataclass(frozen=True)
class GenerateResult:
    instances: tuple[CertifiedGraph | GeneratedGame, ...]

    @property
    def ok(self) -> bool:
        return all(entry.ok for entry in self.instances)

    def to_json(self) -> dict[str, Any]:
        return {"instances": [entry.to_json() for entry in self.instances]}


@track_inputs()
def generate(
    family: str,
    size: int | None = None,
    seed: int = 0,
    *,
    preset: str | None = None,
    alpha: Number | None = None,
    timeout: float = 60,
    output: File | None = None,
    certificates: File | None = None,
    export: File | Sequence[File] = (),
    **options: Any,
) -> GenerateResult:
    """Generate an instance of `family` with about `size` vertices (200 by default), or of that dimension (5).

    `preset` replaces `size` for `planted`: easy, medium, hard or extreme.
    `options` are the family's own: `density`, `distance`, `weight` and `channel` for graphs, and `environments`,
    `kappa` and `radius` for the other games. Nothing is written without `output`, `certificates` or `export`.
    """
    if family not in FAMILIES:
        raise BadInput(f"family must be one of {', '.join(FAMILIES)}, got {family!r:.40}")
    if seed < 0:
        raise BadInput(f"seed must be 0 or more, got {seed}")
    if preset is not None:
        size = _get_preset_size(preset, family, size)
    check_search_options(timeout)
    output_paths = build_output_paths(output, certificates, export)
    if family in _GAME_FAMILIES:
        if output_paths.exports:
            raise BadInput(f"only graphs are exported, and {family} is not a family of graphs")
        output_paths.check_paths(CONSTANTS_CERTIFICATE)
        instance = _generate_game(family, 5 if size is None else size, seed, alpha, options)
        if output_paths.instance:  # first, so that it is kept if no certificate is found
            write_instance(output_paths.instance, instance)
        try:
            game_constants = _certify_constants(instance, Deadline.from_timeout(timeout))
        except SearchTimeout:
            return GenerateResult((GeneratedGame(instance, output_paths.instance, None, None, ok=False),))
        certificate_path = (
            output_paths.write_certificate(game_constants.document, CONSTANTS_CERTIFICATE) if game_constants else None
        )
        return GenerateResult((GeneratedGame(instance, output_paths.instance, game_constants, certificate_path),))

    size, exact_alpha, graph_family = 200 if size is None else size, parse_alpha(alpha), graphs.FAMILIES[family]
    if not 2 <= size <= graphs.MAX_VERTEX_COUNT:
        raise BadInput(f"size must be from 2 to {graphs.MAX_VERTEX_COUNT:,} vertices, got {size:,}")
    _check_option_names(family, options, graph_family.defaults)
    output_paths.check_paths(STABLE_SET_CERTIFICATE)
    settings = {**graph_family.defaults, **options}
    generated = graph_family.generate_graph(size, seed, options)
    document = (
        build_certificate(generated.graph, *generated.planted_solution)
        if generated.planted_solution
        else certify_graph(generated.graph, timeout)
    )
    origin = {key: str(value) for key, value in {"family": family, "seed": seed, **settings}.items()}
    return GenerateResult(
        (build_certified_graph(generated.graph, document, exact_alpha, origin).save_outputs(output_paths),)
    )


def _get_preset_size(preset: str, family: str, size: int | None) -> int:
    if preset not in graphs.PRESET_SIZES:
        raise BadInput(f"preset must be one of {', '.join(graphs.PRESET_SIZES)}, got {preset!r:.40}")
    if family != "planted":
        raise BadInput(f"preset applies to the family planted, not to {family}")
    if size is not None:
        raise BadInput(f"preset {preset} sets the size; pass either preset or size")
    return graphs.PRESET_SIZES[preset]


def _generate_game(family: str, size: int, seed: int, alpha: Number | None, options: dict[str, Any]) -> Instance:
    game_family = _GAME_FAMILIES[family]
    options = options if alpha is None else {**options, "alpha": alpha}
    _check_option_names(family, options, (*game_family.generator_options, *game_family.instance_options))
    changes = {key: value for key, value in options.items() if key in game_family.instance_options}
    instance: Instance = game_family.generator(size, seed, **{k: v for k, v in options.items() if k not in changes})
    return replace(instance, **changes) if changes else instance


def _certify_constants(instance: Instance, deadline: Deadline) -> "ConstantsResult | None":
    if isinstance(instance, QuadraticInstance | LogisticInstance):
        entry_counts = [
            f.dimension * (len(f.rows) if isinstance(f, Sample) else f.dimension) for f in instance.environments
        ]
        if sum(entry_counts) > MAX_CERTIFIED_ENTRIES or len(entry_counts) > MAX_CERTIFIED_ENVIRONMENTS:
            return None
    from dgproofs.api.constants import constants  # cvxpy is slow to import, and graphs seldom need it

    return call_in_worker(deadline, constants, instance)


def _check_option_names(family: str, options: Mapping[str, Any], option_names: Collection[str]) -> None:
    for key in options:
        if key not in option_names:
            raise BadInput(f"the family {family} has no option {key}; it has {', '.join(option_names) or 'none'}")
