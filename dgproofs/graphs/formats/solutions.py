"""Read lists of numbers that other programs write, such as the losses of a run."""

import json
import re
from pathlib import Path
from typing import Any

from dgproofs.io.files import read_text
from dgproofs.kernel.errors import BadInput

MAX_BYTES = 128 * 2**20
NUMBER_PATTERN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3}|/0*[1-9][0-9]*)?")


def read_losses(path: Path) -> Any:
    """Read a list of numbers from `path`, or the output of `play --json`."""
    text = read_text(path, MAX_BYTES)
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path}: not valid JSON: {error}") from None
    numbers = (word.partition("/") for word in parse_numbers(path, text))
    return [float(numerator) / float(denominator or 1) for numerator, _, denominator in numbers]


def parse_numbers(path: Path, text: str) -> list[str]:
    """Parse one row or one column of numbers, optionally in brackets or below a header."""
    lines = [(n, line.strip(' \t[],;"')) for n, line in enumerate(text.splitlines(), 1)]
    lines = [(n, line) for n, line in lines if line and not line.startswith("#")]
    is_header = [line[0].isalpha() and not re.match(r"(?i)(nan?|inf)\b", line) for _, line in lines]
    lines = lines[is_header.index(False) if False in is_header else 1 :]
    if len(lines) == 1:
        lines = [(lines[0][0], token) for token in re.split(r'[\s,;"]+', lines[0][1])]
    for n, token in lines:
        if not NUMBER_PATTERN.fullmatch(token):
            raise BadInput(f"{path}: line {n}: expected one number such as 0.25 or 1/4, not {token!r:.40}")
    return [token for _, token in lines]
