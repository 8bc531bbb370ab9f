"""Parse hand-written TOML, with error messages that suggest the fix."""

import re
import tomllib
import unicodedata
from collections.abc import Callable
from typing import Any

from dgproofs.kernel.errors import BadInput

# tomllib needs quadratic time and memory in the parts of a dotted key.
_LONG_KEY = re.compile(
    r"""(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){32}""", re.MULTILINE
)
_ADVICE_BY_MESSAGE_PREFIX = {
    "Invalid value": "put expressions and names in straight quotes",
    "Unclosed array": "separate the entries with commas, and close the list with ]",
    "Cannot overwrite": "a key is given twice",
    "Cannot declare": "each id may occur only once",
    "Expected '=' after": 'quote a key with brackets, as in functions."f[t]"',
    "Unescaped '\\'": "put text with backslashes in single quotes",
}


def parse_toml(text: str, parse_float: Callable[[str], object] = float) -> dict[str, Any]:
    if _LONG_KEY.search(text):
        raise BadInput("a dotted key has more than 32 parts")
    try:
        return tomllib.loads(text, parse_float=parse_float)
    except RecursionError:
        raise BadInput("the TOML is nested too deeply") from None
    except ValueError as error:
        raise BadInput(f"not valid TOML: {error!s:.200}{_format_advice(str(error), text)}") from None


def _format_advice(message: str, text: str) -> str:
    location = re.search(r"at line (\d+), column (\d+)\)$", message)
    character = text.split("\n")[int(location[1]) - 1][int(location[2]) - 1 :][:1] if location else ""
    if not character.isascii():
        return (
            f"; retype the {unicodedata.name(character, 'character').lower()} there, or put it inside straight quotes"
        )
    return "".join(f"; {advice}" for prefix, advice in _ADVICE_BY_MESSAGE_PREFIX.items() if message.startswith(prefix))
