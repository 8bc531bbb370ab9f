"""Serialize a user's learner or adversary for the workers, and compute the digest that identifies its runs."""

import io
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from dgproofs.games.user_code import get_code_name
from dgproofs.kernel.errors import BadInput

_CACHED_ATTRIBUTES = ("__annotations__", "__slotnames__", "__dict__", "__weakref__", "_abc_impl")
"""Class attributes that Python creates by itself, some of them on first use."""


@dataclass(frozen=True)
class SerializedCode:
    """`payload` is a pickle that this process made from its arguments. It is never stored in a file."""

    name: str
    digest: str
    payload: bytes = field(repr=False)

    def load_copy(self) -> Any:
        """Return a new copy, so that no run sees the state that another left."""
        return pickle.loads(self.payload)


def serialize_code(code: object) -> SerializedCode:
    """Serialize `code`, with the classes and functions of the modules that are not installed on a worker."""
    name, buffer = get_code_name(code), io.BytesIO()
    pickler = _DigestPickler(buffer)
    try:
        with _pickle_local_modules_by_value():
            payload = cloudpickle.dumps(code)
            pickler.dump(code)
    except (pickle.PicklingError, TypeError) as error:
        raise BadInput(f"{name} cannot be sent to a worker process: {error}") from None
    digest = sha256(buffer.getvalue())
    for module_name in sorted(pickler.module_names - {"__main__"}):  # a script also holds the spec
        if source_path := _get_source_path(sys.modules.get(module_name)):
            digest.update(source_path.read_bytes())
    return SerializedCode(name, digest.hexdigest(), payload)


class _DigestPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes code and state without cloudpickle's random class identifiers, and records the modules that it visits."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.module_names: set[str] = set()

    def persistent_id(self, value: object) -> int | None:
        """Replace a constant by its digest: pickle would record which equal constants are one object."""
        is_string_set = isinstance(value, set | frozenset) and all(type(entry) is str for entry in value)
        if is_string_set or isinstance(value, str | bytes | CodeType):
            return int.from_bytes(sha256(repr(_normalize_constant(value)).encode()).digest())
        return None

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, ModuleType):
            self.module_names.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            self.module_names.add(str(value.__module__))
        reduction = super().reducer_override(value)
        if isinstance(value, type) and reduction is not NotImplemented:
            attributes = {key: entry for key, entry in vars(value).items() if key not in _CACHED_ATTRIBUTES}
            return type, (value.__name__, value.__bases__), attributes
        return reduction


def _normalize_constant(value: object) -> object:
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_varnames, [*map(_normalize_constant, value.co_consts)]
    return sorted(map(repr, value)) if isinstance(value, set | frozenset) else value


def _get_source_path(module: object) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) and file.endswith(".py") and Path(file).is_file() else None


@contextmanager
def _pickle_local_modules_by_value() -> Iterator[None]:
    standard_library, registered = sysconfig.get_path("stdlib"), cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if (path := _get_source_path(module))
        and name == module.__name__
        and name.partition(".")[0] not in ("dgproofs", "__main__")
        and name not in registered
        and not path.is_relative_to(standard_library)
        and {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
