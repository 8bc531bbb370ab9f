"""Formulas and users' text in LaTeX that needs no package."""

import unicodedata

from dgproofs.exporters.formulas.layout_tree import Box
from dgproofs.exporters.formulas.names import GREEK
from dgproofs.io.escaping import escape_control_characters

_SYMBOLS = {letter: f"\\{name}" for name, letter in GREEK.items()} | {
    "ε": r"\varepsilon", "φ": r"\varphi", "−": "-", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx",
    "∈": r"\in", "∉": r"\notin", "·": r"\cdot", "×": r"\times", "±": r"\pm", "∓": r"\mp", "∇": r"\nabla",
    "∂": r"\partial", "⟨": r"\langle", "⟩": r"\rangle", "‖": r"\|", "∑": r"\sum", "⋯": r"\cdots", "…": r"\ldots",
    "√": r"\surd", "∞": r"\infty", "→": r"\to", "⇒": r"\Rightarrow", "≻": r"\succ", "⪰": r"\succeq", "′": "'",
    "{": r"\{", "}": r"\}", "<": "<", ">": ">", "|": "|", "\\": r"\backslash", "~": r"\sim", "ℓ": r"\ell",
    "$": r"\$", "§": r"\S", "″": "''", "⌈": r"\lceil", "⌉": r"\rceil", "⌊": r"\lfloor", "⌋": r"\rfloor",
    "∏": r"\prod", "∣": r"\mid", "𝔼": r"\mathrm{I\!E}", "ℱ": r"\mathcal{F}", "𝐞": r"\mathbf{e}",
}  # fmt: skip
_TEXT = {c: f"\\{c}" for c in "#%&_"} | {
    "^": r"\^{}", '"': "''", "`": "{`}", "–": "--", "—": "---", "‘": "{`}", "’": "'", "“": "{``}", "”": "''",
    "ß": r"{\ss}", "ø": r"{\o}", "Ø": r"{\O}", "ł": r"{\l}", "Ł": r"{\L}", "æ": r"{\ae}",
}  # fmt: skip
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
_MAX_STRETCHED_FENCE_SIZE = (
    30  # TeX cannot break a line between \left and \right, so longer contents get fixed delimiters
)


def escape_latex(text: str) -> str:
    """Escape `text` for LaTeX. A character that pdflatex lacks becomes its code point."""
    letters: list[str] = []
    for c in unicodedata.normalize("NFD", escape_control_characters(text).replace("≠", "\0").replace("∉", "\1")):
        if c in _ACCENTS and letters:
            letters[-1] = f"\\{_ACCENTS[c]}{{{letters[-1]}}}"
        else:
            letters.append(_escape_character({"\0": "≠", "\1": "∉"}.get(c, c)))
    return "".join(letters)


def _escape_character(c: str) -> str:
    if c in _SYMBOLS:
        return f"${_SYMBOLS[c]}$"
    if c in _TEXT or c.isascii():
        return _TEXT.get(c, c)
    if script := _SCRIPTS.get(unicodedata.decomposition(c).partition(" ")[0]):
        return f"{script}{{{escape_latex(unicodedata.normalize('NFKC', c))}}}"
    return f"[U+{ord(c):04X}]"


def to_latex(box: Box) -> str:
    """Return `box` as LaTeX for math mode."""
    parts = [to_latex(part) for part in box.parts]
    match box.kind:
        case "name" if box.text not in _SYMBOLS and not (len(box.text) == 1 and box.text.isalpha() and box.text < "{"):
            return f"\\textrm{{{escape_latex(box.text)}}}"
        case "word":
            return f"\\textrm{{{escape_latex(box.text)}}}\\allowbreak "
        case "sign":
            return f" {_translate_symbols(box.text).strip()} "
        case "mark" if box.text == "−":
            return "{-}"
        case "times":
            return r"\,"
        case "row" | "group":
            return "".join(parts)
        case "fraction":
            return f"\\frac{{{parts[0]}}}{{{parts[1]}}}"
        case "power":
            return f"{parts[0]}^{{{parts[1]}}}"
        case "index" | "sub":
            return (f"{{{parts[0]}}}" if box.parts[0].parts else parts[0]) + f"_{{{parts[1]}}}"
        case "root":
            return f"\\sqrt{{{parts[0]}}}"
        case "fence":
            left, right = ("", "") if not box.is_tall else (r"\left", r"\right")
            left, right = (
                (r"\Bigl", r"\Bigr") if box.is_tall and box.size > _MAX_STRETCHED_FENCE_SIZE else (left, right)
            )
            return f"{left}{_translate_symbols(box.text[0])}{parts[0]}{right}{_translate_symbols(box.text[1])}"
        case "big":
            operator = _SYMBOLS.get(box.text, f"\\{box.text}")
            return f"{operator}_{{{parts[0]}={parts[1]}}}^{{{parts[2]}}}"
    return _translate_symbols(box.text)


def _translate_symbols(text: str) -> str:
    commands = [_SYMBOLS.get(c, c) for c in text]
    return "".join(f"{s} " if s[1:].isalpha() else s for s in commands)
