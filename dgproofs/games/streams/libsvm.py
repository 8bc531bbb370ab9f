"""Read LIBSVM files, plain or compressed. Each line is an example: `target index:value index:value …`."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dgproofs.games.streams.datasets import Dataset
from dgproofs.io.inputs import record_input
from dgproofs.kernel.errors import BadInput

MAX_FEATURES = 2_000_000
MAX_CHARACTERS = 1 << 32
_MAX_LINE_CHARACTERS = 1 << 26
_BLOCK_LINES = 2000

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NUMBER_PATTERN = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_EXAMPLE_PATTERN = re.compile(rf"{_NUMBER_PATTERN}(?:\s++[0-9]++:{_NUMBER_PATTERN})*+")
_QUERY_ID_PATTERN = re.compile(r"^(\S++)\s++qid:[0-9]++(?!\S)")


def read_libsvm(path: str | PathLike[str]) -> Dataset:
    """Read `path`. Indices start at 1, or at 0 if that index occurs. Comments and query ids are skipped."""
    record_input(Path(path))
    examples, line_numbers, feature_counts, blocks = _iter_examples(Path(path)), [], [], [np.empty(0)]
    while block := list(islice(examples, _BLOCK_LINES)):
        line_numbers += [line_number for line_number, _ in block]
        feature_counts += [text.count(":") for _, text in block]
        blocks.append(np.array(" ".join(text for _, text in block).replace(":", " ").split(), np.float64))
    numbers, row_starts = np.concatenate(blocks), np.cumsum([0, *feature_counts])
    target_indices = 2 * row_starts[:-1] + np.arange(len(feature_counts))
    indices, values = np.delete(numbers, target_indices).reshape(-1, 2).T
    if len(indices) == 0:
        raise BadInput(f"{path}: there is no example with a feature")
    if (
        feature_counts[0] == 0
        and numbers[0] == len(feature_counts) - 1
        and numbers[0] not in numbers[target_indices[1:]]
    ):
        raise BadInput(
            f"{path}, line {line_numbers[0]}: {len(feature_counts) - 1} may be a row count or an example with no"
            " features; delete a count, or append 1:0 to an example"
        )
    if indices.max() > MAX_FEATURES:
        raise BadInput(f"{path}: feature {indices.max():.0f} exceeds the limit of {MAX_FEATURES:,}")
    columns = (indices - min(indices.min(), 1)).astype(np.int64)
    features = csr_array((values.copy(), columns, row_starts.copy()), shape=(len(feature_counts), columns.max() + 1))
    features.sum_duplicates()
    if len(duplicate_rows := np.flatnonzero(features.indptr != row_starts)):
        raise BadInput(f"{path}, line {line_numbers[duplicate_rows[0] - 1]}: a feature occurs twice")
    return Dataset(str(path), features, numbers[target_indices])


def _iter_examples(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the line number and text of each example in `path`; raise on a malformed line."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            character_count = 0
            for line_number, raw_line in enumerate(iter(partial(file.readline, _MAX_LINE_CHARACTERS), ""), 1):
                character_count += len(raw_line)
                if len(raw_line) == _MAX_LINE_CHARACTERS or character_count > MAX_CHARACTERS:
                    raise BadInput(f"{path}, line {line_number}: exceeds the limit of 64 MiB a line or 4 GiB a file")
                text = raw_line.partition("#")[0].strip().replace("−", "-")
                text = _QUERY_ID_PATTERN.sub(r"\1", text) if "qid" in text else text
                if _EXAMPLE_PATTERN.fullmatch(text):
                    yield line_number, text
                elif text:
                    raise BadInput(f"{path}, line {line_number}: {_describe_syntax_error(text)}")
    except UnicodeDecodeError:
        raise BadInput(f"{path}: the file is not UTF-8 text, nor named .gz, .bz2 or .xz") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise BadInput(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _describe_syntax_error(text: str) -> str:
    target, *pairs = text.split()
    if not _EXAMPLE_PATTERN.fullmatch(target):
        return f"an example starts with a number, not with {target!r:.40}; for a CSV file, give `target`"
    return f"{next(pair for pair in pairs if not _EXAMPLE_PATTERN.fullmatch(f'0 {pair}'))!r:.40} is not index:value"
