"""Parse a sweep's spec, a TOML file or a dict, into cases, learners and seeds."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from dgproofs.games.adversaries.generic import ADVERSARIES
from dgproofs.games.instance_files import read_instance
from dgproofs.games.instances import Instance
from dgproofs.games.learners.adapter import convert_learner_errors
from dgproofs.games.learners.registry import LEARNER_NAMES, replace_bundled_class
from dgproofs.games.loaders.dispatch import unwrap_instance
from dgproofs.games.streams import Dataset, read_csv, read_libsvm
from dgproofs.games.streams.stream import DOMAIN_KINDS
from dgproofs.games.streams.synthetic import GENERATORS, validate_shape
from dgproofs.games.user_code import is_user_code
from dgproofs.io.files import read_text
from dgproofs.io.toml import parse_toml
from dgproofs.kernel.errors import BadInput
from dgproofs.learners import Loss, tuning
from dgproofs.learners.domains import validate_vector
from dgproofs.learners.errors import validate_count, validate_non_negative
from dgproofs.sweeps.problems import DatasetProblem, GameProblem, GeneratedProblem, GridCase, LearnerConfig
from dgproofs.sweeps.reference import ReferenceRegrets, read_reference
from dgproofs.sweeps.serialized_code import serialize_code
from dgproofs.sweeps.spec_validation import Code, SpecTable

MAX_RUNS = 1_000_000
_DATA_LOSSES = ("hinge", "logistic", "absolute", "squared")
_FEATURE_KEYS = ("intercept", "drop_last_feature")
_CSV_KEYS = ("target", "features", "positive", "negative", "decimal")


@dataclass(frozen=True)
class SweepSpec:
    cases: Sequence[GridCase]
    learner_configs: Sequence[LearnerConfig]
    seeds: Sequence[int]
    baseline: str
    reference: ReferenceRegrets | None


def read_spec(
    source: Path | Mapping[str, Any],
    data_override: Path | None = None,
    extra_learners: Sequence[Any] = (),
    extra_adversaries: Sequence[Any] = (),
) -> SweepSpec:
    """Read the spec `source` and its files, which are in `data_override` or else in the spec's `folder`.

    `extra_learners` join the spec's learners, and `extra_adversaries` those of each table of instances.
    No string is imported here: a spec cannot name code to run.
    """
    root_table = _load_root_table(source)
    spec_directory = source.parent if isinstance(source, Path) else Path()
    if extra_adversaries and "instances" not in root_table.entries:
        root_table.raise_error("an adversary plays on instances, and there is no [[instances]] table")
    readers: dict[str, Callable[[SpecTable, Path], Iterator[GridCase]]] = {
        "data": _iter_dataset_cases,
        "streams": _iter_generated_cases,
        "instances": partial(_iter_game_cases, extra_adversaries=extra_adversaries),
    }
    root_table.reject_unknown_keys("learners", "baseline", "seeds", "folder", "reference", *readers)
    data_directory = data_override or spec_directory / root_table.get_value("folder", str, ".")
    if not data_directory.is_dir():
        root_table.raise_error(f"the data directory {data_directory} does not exist; give the correct one with --data")
    learner_configs = [
        _parse_learner_config(root_table, raw_value)
        for raw_value in _extend_values(root_table, "learners", extra_learners, dict)
    ]
    labels, seeds = [learner_config.label for learner_config in learner_configs], _parse_seeds(root_table)
    root_table.reject_duplicates("learners; give each a `label`", labels)
    baseline = root_table.validate_choice("baseline", root_table.get_value("baseline", str, labels[0]), labels)
    cases: list[GridCase] = []
    for kind, read_cases in readers.items():
        for table_number, entries in enumerate(root_table.get_values(kind, dict, default=[]), 1):
            for case in read_cases(
                SpecTable(f"{root_table.location}, [[{kind}]] {table_number}", entries), data_directory
            ):
                cases.append(case)
                if len(cases) * len(learner_configs) * len(seeds) > MAX_RUNS:
                    root_table.raise_error(f"the grid exceeds the limit of {MAX_RUNS:,} runs")
    if not cases:
        root_table.raise_error("there is nothing to run; add a [[data]], [[streams]] or [[instances]] table")
    root_table.reject_duplicates("cases; give their tables a `name`", (case.label for case in cases))
    reference_file = root_table.get_value("reference", str, None)
    return SweepSpec(
        cases,
        learner_configs,
        seeds,
        baseline,
        reference_file and read_reference(data_directory / reference_file, labels),
    )


def _load_root_table(source: Path | Mapping[str, Any]) -> SpecTable:
    if not isinstance(source, Path):
        return SpecTable("the spec", _convert_python_values(source))
    text = read_text(source, 1 << 22)
    try:
        return SpecTable(str(source), parse_toml(text))
    except BadInput as error:
        raise BadInput(f"{source}: {error}") from None


def _convert_python_values(value: Any) -> Any:
    """Convert the paths, sequences and NumPy values in `value` to the types that a TOML file gives."""
    if isinstance(value, Mapping):
        return {str(key): _convert_python_values(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return [_convert_python_values(entry) for entry in value]
    if isinstance(value, PathLike):
        return str(value)
    return (
        value.tolist() if hasattr(value, "tolist") and getattr(value, "ndim", 0) < 2 else value
    )  # a matrix is weights


def _extend_values(spec_table: SpecTable, key: str, extra_values: Sequence[Any], *other_types: type) -> list[Any]:
    """Return the names and the code under `key`, then `extra_values`. The key is optional if there are any."""
    values = (
        [] if extra_values and key not in spec_table.entries else spec_table.get_values(key, str, Code, *other_types)
    )
    for value in values:
        name = value.get("name") if isinstance(value, dict) else value
        if isinstance(name, str) and ":" in name:
            spec_table.raise_error(
                f"{name!r:.60} is among the {key}, but a spec cannot name code to run; pass it with --learner or"
                " --adversary, or from Python"
            )
    return [*values, *extra_values]


def _parse_seeds(root_table: SpecTable) -> Sequence[int]:
    """Parse the key `seeds`: a list of seeds, or a count."""
    raw_value = root_table.get_values("seeds", int, default=[0])
    is_list = isinstance(root_table.entries.get("seeds", []), list)
    if not all(0 <= seed < 2**32 if is_list else 1 <= seed <= MAX_RUNS for seed in raw_value):
        root_table.raise_error(f"seeds is a count from 1 to {MAX_RUNS:,}, or a list of numbers from 0 to 2**32 - 1")
    return raw_value if is_list else range(raw_value[0])


def _parse_learner_config(root_table: SpecTable, raw_value: Any) -> LearnerConfig:
    spec_table = SpecTable(
        f"{root_table.location}, learners", raw_value if isinstance(raw_value, dict) else {"name": raw_value}
    )
    learner = replace_bundled_class(spec_table.entries.get("name"))
    if is_user_code(learner):
        spec_table.reject_unknown_keys("name", "label")
        code = serialize_code(learner)
        return LearnerConfig(spec_table.get_value("label", str, code.name), code.name, code=code)
    name = learner if isinstance(learner, str) else spec_table.get_value("name", str)
    spec_table.validate_choice("learner", name, LEARNER_NAMES)
    options = {key: value for key, value in spec_table.entries.items() if key not in ("name", "label")}
    if name not in tuning.LEARNERS:
        spec_table.reject_unknown_keys("name", "label")
    else:
        spec_table.validate_choice("domain", spec_table.get_value("domain", str, "ball"), DOMAIN_KINDS)
        with convert_learner_errors(f"{spec_table.location}: "):
            tuning.check_options(name, {key: value for key, value in options.items() if key != "domain"})
    return LearnerConfig(spec_table.get_value("label", str, name), name, options)


def _resolve_files(spec_table: SpecTable, data_directory: Path) -> dict[str, Path]:
    """Return the paths by name. The key `files` is a path, a list of paths, or a table of names and paths."""
    if isinstance(spec_table.entries.get("files"), dict):
        files_table = SpecTable(f"{spec_table.location}, files", spec_table.entries["files"])
        return {name: data_directory / files_table.get_value(name, str) for name in files_table.entries}
    paths = [Path(file) for file in spec_table.get_values("files", str)]
    names = [(Path(p.stem) if p.suffix in (".gz", ".bz2", ".xz") else p).stem for p in paths]
    spec_table.reject_duplicates("files' names; write files = { name = path, … }", names)
    return {name: data_directory / path for name, path in zip(names, paths, strict=True)}


def _iter_grid_points(axes: Mapping[str, Sequence[Any]]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each combination of `axes`, with its restriction to the axes that have several values."""
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        yield point, {key: value for key, value in point.items() if len(axes[key]) > 1}


def _format_problem_name(spec_table: SpecTable, problem: str) -> str:
    return " ".join(filter(None, [spec_table.get_value("name", str, ""), problem]))


def _iter_dataset_cases(spec_table: SpecTable, data_directory: Path) -> Iterator[GridCase]:
    spec_table.reject_unknown_keys(
        "name", "files", "losses", "ridge", "stretch", "shuffle", "comparators", *_FEATURE_KEYS, *_CSV_KEYS
    )
    losses = [spec_table.validate_choice("loss", loss, _DATA_LOSSES) for loss in spec_table.get_values("losses", str)]
    axes = {
        "ridge": spec_table.get_values("ridge", float, default=[0.0]),
        "stretch": spec_table.get_values("stretch", float, default=[3.0]),
    }
    if not all(1 <= stretch <= 1e6 for stretch in axes["stretch"]):
        spec_table.raise_error("stretch must be from 1 to 1e6, so that the domain contains the comparator")
    shuffle, comparators_file = (
        spec_table.get_value("shuffle", bool, False),
        spec_table.get_value("comparators", str, None),
    )
    for name, path in _resolve_files(spec_table, data_directory).items():
        dataset = _read_dataset(spec_table, path)
        for loss_name, (point, varied_parameters) in product(losses, _iter_grid_points(axes)):
            with convert_learner_errors(f"{spec_table.location}: "):
                loss = Loss(loss_name, point["ridge"])
            dataset.encode_targets(loss)
            comparator = comparators_file and _read_comparator(
                data_directory / comparators_file, name, loss_name, dataset.features.shape[1]
            )
            source = DatasetProblem(dataset, loss, comparator or None, point["stretch"], shuffle)
            yield GridCase(_format_problem_name(spec_table, name), loss_name, varied_parameters, source)


def _read_dataset(spec_table: SpecTable, path: Path) -> Dataset:
    if path.suffix.lower() in (".csv", ".tsv") or spec_table.entries.keys() & _CSV_KEYS:
        positive, negative = (spec_table.get_values(key, str, default=[]) or None for key in ("positive", "negative"))
        decimal = spec_table.get_value("decimal", str, None)
        target, features = spec_table.get_value("target", str), spec_table.get_values("features", str, default=[])
        try:
            dataset = read_csv(path, target, features, positive=positive, negative=negative, decimal=decimal)
        except BadInput as error:  # a spec has a key where other commands have an option
            raise BadInput(re.sub("--decimal (.)", r'decimal = "\1"', str(error))) from None
    else:
        dataset = read_libsvm(path)
    if spec_table.get_value("drop_last_feature", bool, False):
        dataset = replace(dataset, features=dataset.features[:, :-1])
    if spec_table.get_value("intercept", bool, True):
        return dataset.with_intercept()
    return dataset if dataset.features.shape[1] else spec_table.raise_error(f"no feature of {path} is left")


def _read_comparator(path: Path, name: str, loss: str, dimension: int) -> list[float]:
    text = read_text(path, 1 << 28)
    try:
        return [*map(float, validate_vector("u", json.loads(text)["optima"][name][loss]["u"], dimension))]
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise BadInput(f"{path}: optima.{name}.{loss}.u must be a JSON list of {dimension} numbers") from None


def _iter_generated_cases(spec_table: SpecTable, data_directory: Path) -> Iterator[GridCase]:
    generator = spec_table.validate_choice("stream", spec_table.get_value("kind", str), GENERATORS)
    generate, key_types = GENERATORS[generator]
    spec_table.reject_unknown_keys("name", "kind", *key_types)
    spec_table.get_values("rounds", int)
    for point, varied_parameters in _iter_grid_points(
        {key: spec_table.get_values(key, key_types[key]) for key in spec_table.entries if key in key_types}
    ):
        with convert_learner_errors(f"{spec_table.location}: "):
            validate_shape(point["rounds"], point.get("dimension", 1))
            generate(**point | {"rounds": 1})  # validates the parameters before any run starts
        yield GridCase(
            _format_problem_name(spec_table, generator), "", varied_parameters, GeneratedProblem(generator, point)
        )


def _load_instances(spec_table: SpecTable, data_directory: Path) -> dict[str, Instance]:
    """Return the instances by name. In a dict, `files` may hold instances and results of `generate` too."""
    files = spec_table.entries.get("files")
    is_named = isinstance(files, dict)
    entries = dict(files if isinstance(files, dict) else enumerate(files if isinstance(files, list) else [files], 1))
    instances = {}
    for key, entry in list(entries.items()):
        if isinstance(instance := unwrap_instance(entry), Instance):
            instances[str(key) if is_named else f"{instance.kind}-{key}"] = instance
            del entries[key]
    if instances:
        spec_table = replace(spec_table, entries={"files": entries if is_named else [*entries.values()]})
    paths = _resolve_files(spec_table, data_directory) if entries or not instances else {}
    return {name: read_instance(path) for name, path in paths.items()} | instances


def _iter_game_cases(
    spec_table: SpecTable, data_directory: Path, extra_adversaries: Sequence[Any]
) -> Iterator[GridCase]:
    spec_table.reject_unknown_keys("name", "files", "adversaries", "rounds", "alpha", "radius")
    adversaries = [
        spec_table.validate_choice("adversary", value, ADVERSARIES) if isinstance(value, str) else serialize_code(value)
        for value in _extend_values(spec_table, "adversaries", extra_adversaries)
    ]
    names = [adversary if isinstance(adversary, str) else adversary.name for adversary in adversaries]
    settings = [f"{name}-{number}" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]
    with convert_learner_errors(f"{spec_table.location}: "):
        axes: dict[str, list[Any]] = {
            "rounds": [validate_count("rounds", rounds) for rounds in spec_table.get_values("rounds", int)]
        }
        for key in ("alpha", "radius"):
            if key in spec_table.entries:
                axes[key] = [validate_non_negative(key, value) for value in spec_table.get_values(key, float)]
    for name, instance in _load_instances(spec_table, data_directory).items():
        for (adversary, setting), (point, varied_parameters) in product(
            zip(adversaries, settings, strict=True), _iter_grid_points(axes)
        ):
            alpha, radius = (str(point[key]) if key in point else None for key in ("alpha", "radius"))
            source = GameProblem(instance, adversary, point["rounds"], alpha, radius)
            yield GridCase(_format_problem_name(spec_table, name), setting, varied_parameters, source)
