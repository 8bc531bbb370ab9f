"""Games in exact rationals. Every instance is validated on construction, and so also when it is read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, TypeVar

from dgproofs.io.numbers import parse_fraction
from dgproofs.kernel import json_reader
from dgproofs.kernel.errors import BadInput

Row = tuple[Fraction, ...]
Keys = tuple[str, ...]
T = TypeVar("T")


def _require_input(condition: bool, message: str) -> None:
    if not condition:
        raise BadInput(message)


def _parse_list(values: Any, description: str, parse_entry: Callable[[Any, str], T]) -> tuple[T, ...]:
    _require_input(
        hasattr(values, "__iter__") and not isinstance(values, str | Mapping), f"{description} must be a list"
    )
    entry_description = "an entry of " + description.removeprefix("an entry of ")
    return tuple(parse_entry(value, entry_description) for value in values)


def _parse_row(values: Any, description: str) -> Row:
    return _parse_list(values, description, parse_fraction)


def _parse_integer(value: Any, description: str) -> int:
    _require_input(hasattr(value, "__index__") and not isinstance(value, bool), f"{description} must be an integer")
    return int(value)


def _set_frozen_fields(owner: object, **values: object) -> None:
    for name, value in values.items():
        object.__setattr__(owner, name, value)


@dataclass(frozen=True)
class Quadratic:
    """The environment f(β) = βᵀ·hessian·β/2 + linear·β + constant."""

    REQUIRED_KEYS: ClassVar[Keys] = ("hessian", "linear")
    OPTIONAL_KEYS: ClassVar[Keys] = ("constant", "name")
    hessian: tuple[Row, ...]
    linear: Row
    constant: Fraction = Fraction(0)
    name: str = ""

    def __post_init__(self) -> None:
        hessian, linear = _parse_list(self.hessian, "hessian", _parse_row), _parse_row(self.linear, "linear")
        size = len(linear)
        _require_input(size > 0, "linear is empty")
        _require_input(
            len(hessian) == size and all(len(row) == size for row in hessian),
            f"hessian must be {size} by {size}, as linear has {size} entries",
        )
        _require_input(hessian == tuple(zip(*hessian, strict=True)), "hessian is not symmetric")
        _set_frozen_fields(self, hessian=hessian, linear=linear, constant=parse_fraction(self.constant, "constant"))
        _set_frozen_fields(self, name=str(self.name))

    @property
    def dimension(self) -> int:
        return len(self.linear)

    def to_json(self) -> dict[str, Any]:
        return {
            "hessian": [[*map(str, row)] for row in self.hessian],
            "linear": [*map(str, self.linear)],
            "constant": str(self.constant),
            "name": self.name,
        }


@dataclass(frozen=True)
class Sample:
    """The environment f(β) = mean of log(1 + exp(−label · β·row)), to which the instance adds its ridge."""

    REQUIRED_KEYS: ClassVar[Keys] = ("rows", "labels")
    OPTIONAL_KEYS: ClassVar[Keys] = ("name",)
    rows: tuple[Row, ...]
    labels: tuple[int, ...]
    name: str = ""

    def __post_init__(self) -> None:
        rows, labels = _parse_list(self.rows, "rows", _parse_row), _parse_list(self.labels, "labels", _parse_integer)
        _require_input(len({len(row) for row in rows}) == 1 and bool(rows[0]), "rows must be non-empty, of one length")
        _require_input(len(labels) == len(rows) and set(labels) <= {-1, 1}, "labels must be -1 or 1, one for each row")
        _set_frozen_fields(self, rows=rows, labels=labels, name=str(self.name))

    @property
    def dimension(self) -> int:
        return len(self.rows[0])

    def to_json(self) -> dict[str, Any]:
        return {"rows": [[*map(str, row)] for row in self.rows], "labels": list(self.labels), "name": self.name}


class CvxpyGame(NamedTuple):
    """The variable β, each environment's risk at β, and the constraints of B."""

    beta: Any
    environments: list[Any]
    constraints: list[Any]


@dataclass(frozen=True, kw_only=True)
class _Instance(ABC):
    """Weights sum to 1 and are at least −`alpha`. `origin` holds metadata, such as a family and a seed."""

    kind: ClassVar[str]
    alpha: Fraction = Fraction(0)
    origin: Mapping[str, str] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        _require_input(isinstance(self.origin, Mapping), "origin must be a table")
        _set_frozen_fields(
            self, alpha=parse_fraction(self.alpha, "alpha"), origin={str(k): str(v) for k, v in self.origin.items()}
        )
        _require_input(self.alpha >= 0, f"alpha must be at least 0, not {self.alpha}")

    def to_json(self) -> dict[str, Any]:
        """Return the keys of the instance file, except its format, version and kind."""
        return {"alpha": str(self.alpha), "origin": self.origin}

    def to_numpy(self) -> dict[str, Any]:
        """Return the coefficients as floats and NumPy arrays, with the keys of docs/instance-files.md."""
        from dgproofs.games.numpy_export import convert_to_arrays

        return convert_to_arrays(self.kind, self.to_json())

    @abstractmethod
    def to_cvxpy(self) -> CvxpyGame:
        """Return the environments as convex cvxpy expressions. cvxpy is imported here, since that is slow."""


@dataclass(frozen=True, kw_only=True)
class _BallDomainInstance(_Instance):
    """B is the ball of this radius about 0, or the whole space."""

    radius: Fraction | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.radius is not None:
            _set_frozen_fields(self, radius=parse_fraction(self.radius, "radius"))
            _require_input(self.radius > 0, f"radius must be positive, not {self.radius}")

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "radius": None if self.radius is None else str(self.radius)}


def _parse_environments(entries: Any, environment_class: type[Quadratic] | type[Sample]) -> tuple[Any, ...]:
    def parse_environment(entry: Any, _: str) -> Any:
        return (
            entry
            if isinstance(entry, environment_class)
            else construct_from_table(environment_class, entry, "an environment")
        )

    environments = _parse_list(entries, "environments", parse_environment)
    _require_input(bool(environments), "a game needs at least one environment")
    _require_input(
        len(dimensions := {f.dimension for f in environments}) == 1,
        f"the environments differ in dimension: {sorted(dimensions)}",
    )
    return environments


@dataclass(frozen=True)
class QuadraticInstance(_BallDomainInstance):
    kind: ClassVar[str] = "quadratic"
    REQUIRED_KEYS: ClassVar[Keys] = ("environments",)
    OPTIONAL_KEYS: ClassVar[Keys] = ("alpha", "origin", "radius")
    environments: tuple[Quadratic, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        _set_frozen_fields(self, environments=_parse_environments(self.environments, Quadratic))

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "environments": [f.to_json() for f in self.environments]}

    def to_cvxpy(self) -> CvxpyGame:
        from dgproofs.games.cvxpy_export import build_quadratic_expressions

        coefficients = [(f.hessian, f.linear, f.constant) for f in self.environments]
        return CvxpyGame(*build_quadratic_expressions(coefficients, self.radius))


@dataclass(frozen=True)
class LogisticInstance(_BallDomainInstance):
    """Each environment's risk is its sample's logistic loss plus ridge·‖β‖²/2."""

    kind: ClassVar[str] = "logistic"
    REQUIRED_KEYS: ClassVar[Keys] = ("environments", "ridge")
    OPTIONAL_KEYS: ClassVar[Keys] = ("alpha", "origin", "radius")
    environments: tuple[Sample, ...]
    ridge: Fraction

    def __post_init__(self) -> None:
        super().__post_init__()
        _set_frozen_fields(
            self, environments=_parse_environments(self.environments, Sample), ridge=parse_fraction(self.ridge, "ridge")
        )
        _require_input(
            self.ridge > 0, f"the logistic loss is strongly convex only with a positive ridge, not {self.ridge}"
        )

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "environments": [f.to_json() for f in self.environments], "ridge": str(self.ridge)}

    def to_cvxpy(self) -> CvxpyGame:
        from dgproofs.games.cvxpy_export import build_logistic_expressions

        samples = [(f.rows, f.labels) for f in self.environments]
        return CvxpyGame(*build_logistic_expressions(samples, self.ridge, self.radius))


@dataclass(frozen=True, kw_only=True)
class Theorem2Instance(_Instance):
    """β² and β⁴ + β²/(2α) on [−radius, radius], which must contain the comparator √(1 + 3/α)."""

    kind: ClassVar[str] = "theorem2"
    REQUIRED_KEYS: ClassVar[Keys] = ("radius",)
    OPTIONAL_KEYS: ClassVar[Keys] = ("alpha", "origin")
    radius: Fraction

    def __post_init__(self) -> None:
        super().__post_init__()
        _set_frozen_fields(self, radius=parse_fraction(self.radius, "radius"))
        _require_input(self.alpha > 0, "Theorem 2's game needs alpha > 0")
        _require_input(
            self.radius > 0 and self.radius**2 >= 1 + 3 / self.alpha,
            f"Theorem 2's game needs a radius of at least sqrt(1 + 3/alpha), not {self.radius}",
        )

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "radius": str(self.radius)}

    def to_cvxpy(self) -> CvxpyGame:
        from dgproofs.games.cvxpy_export import build_quartic_expressions

        return CvxpyGame(*build_quartic_expressions(self.alpha, self.radius))


@dataclass(frozen=True, kw_only=True)
class Theorem4Instance(_Instance):
    """β² + β/(1+α), β² − β/(1+α) and (1+α)β²/α on [−1, 1]. Extrapolation gives the losses ±β."""

    kind: ClassVar[str] = "theorem4"
    REQUIRED_KEYS: ClassVar[Keys] = ()
    OPTIONAL_KEYS: ClassVar[Keys] = ("alpha", "origin")

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_input(self.alpha > 0, "Theorem 4's game needs alpha > 0")

    def convert_to_quadratic(self) -> QuadraticInstance:
        two, linear_coefficient = Fraction(2), 1 / (1 + self.alpha)
        coefficients = (
            (two, linear_coefficient),
            (two, -linear_coefficient),
            (2 * (1 + self.alpha) / self.alpha, Fraction(0)),
        )
        environments = tuple(Quadratic(((curvature,),), (linear,)) for curvature, linear in coefficients)
        return QuadraticInstance(environments, alpha=self.alpha, radius=Fraction(1))

    def to_numpy(self) -> dict[str, Any]:
        return self.convert_to_quadratic().to_numpy()

    def to_cvxpy(self) -> CvxpyGame:
        return self.convert_to_quadratic().to_cvxpy()


@dataclass(frozen=True, kw_only=True)
class GraphInstance(_Instance):
    """Theorem 3's game: βᵀ(nI + A)β/(1+α) and (n−1)‖β‖²/α on the simplex, for a graph of n vertices.

    `edges` and `stable_set` index `vertices` from 0. The stable-set number lies in [`lower`, `upper`]: the
    stable set certifies `lower`, and the graph's own certificate `upper`.
    """

    kind: ClassVar[str] = "graph"
    REQUIRED_KEYS: ClassVar[Keys] = ("vertices", "edges", "lower", "upper", "stable_set")
    OPTIONAL_KEYS: ClassVar[Keys] = ("alpha", "origin")
    vertices: tuple[str | int, ...]
    edges: tuple[tuple[int, int], ...]
    lower: int
    upper: int
    stable_set: tuple[int, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        names = _parse_list(self.vertices, "vertices", lambda name, _: name if type(name) is int else str(name))
        _require_input(self.alpha > 0, "Theorem 3's game needs alpha > 0")
        _require_input(len(names) >= 2, f"Theorem 3's game needs two or more vertices, not {len(names)}")
        edges = _parse_edges(self.edges, len(names))
        stable_set = _parse_list(self.stable_set, "stable_set", _parse_integer)
        lower, upper, members = (
            _parse_integer(self.lower, "lower"),
            _parse_integer(self.upper, "upper"),
            set(stable_set),
        )
        _require_input(
            all(0 <= v < len(names) for v in stable_set),
            f"stable_set must have vertex indices from 0 to {len(names) - 1}",
        )
        _require_input(
            not any(u in members and v in members for u, v in edges), "stable_set contains both endpoints of an edge"
        )
        _require_input(
            len(members) == len(stable_set) == lower, f"stable_set must list lower = {lower} different vertices"
        )
        _require_input(
            1 <= lower <= upper <= len(names),
            f"expected 1 <= lower <= upper <= {len(names)} vertices, not {lower} and {upper}",
        )
        _set_frozen_fields(self, vertices=names, edges=edges, stable_set=stable_set, lower=lower, upper=upper)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "vertices": list(self.vertices),
            "edges": self.edges,
            "lower": self.lower,
            "upper": self.upper,
            "stable_set": list(self.stable_set),
        }

    def to_cvxpy(self) -> CvxpyGame:
        from dgproofs.games.cvxpy_export import build_graph_expressions

        return CvxpyGame(*build_graph_expressions(len(self.vertices), self.edges, self.alpha))


def _parse_edges(pairs: Any, vertex_count: int) -> tuple[tuple[int, int], ...]:
    try:
        edges = tuple((u, v) for u, v in (pairs.tolist() if hasattr(pairs, "tolist") else pairs))
    except (TypeError, ValueError):
        raise BadInput("edges must be a list of pairs") from None
    _require_input(
        all(type(u) is type(v) is int and u != v and 0 <= u < vertex_count and 0 <= v < vertex_count for u, v in edges),
        f"an edge must join two different vertices, counted from 0 to {vertex_count - 1}",
    )
    distinct = {u * vertex_count + v if u < v else v * vertex_count + u for u, v in edges}
    _require_input(len(distinct) == len(edges), "an edge is listed twice")
    return edges


Instance = QuadraticInstance | LogisticInstance | Theorem2Instance | Theorem4Instance | GraphInstance


def construct_from_table(target_class: Any, table: Any, description: str) -> Any:
    """Construct the instance or environment `target_class`, whose keyword arguments are the keys of `table`."""
    return target_class(
        **json_reader.require_table(table, description, target_class.REQUIRED_KEYS, target_class.OPTIONAL_KEYS)
    )
