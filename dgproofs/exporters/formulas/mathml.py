"""A formula in MathML Core, which browsers typeset without a script."""

from html import escape

from dgproofs.exporters.formulas.layout_tree import COMMA, Box

_TAGS = {"row": "mrow", "fraction": "mfrac", "power": "msup", "index": "msub", "sub": "msub", "root": "msqrt"}
_MAX_UNBROKEN_WIDTH = 16  # in characters: what fits in an indented proof on a phone, in the widest common math font


def to_mathml(box: Box, *, display: bool = False) -> str:
    """Return `box` as one `math` element per unbreakable segment, since browsers do not break inside one."""
    style = ' displaystyle="true"' if display and box.is_tall else ""
    segments: list[list[Box]] = [[]]
    can_break = _estimate_width(box) > _MAX_UNBROKEN_WIDTH
    for part in _split_box(box):
        is_operator = part.kind == "sign" or (part.kind == "word" and " " in part.text)
        width = sum(map(_estimate_width, segments[-1]))
        follows_separator = bool(segments[-1]) and (segments[-1][-1].kind == "times" or segments[-1][-1] is COMMA)
        is_full = follows_separator and width + _estimate_width(part) > _MAX_UNBROKEN_WIDTH - 4
        if can_break and width > 4 and (is_operator or is_full):
            segments.append([])
        segments[-1].append(part)
    return "<wbr>".join(f"<math{style}>{''.join(map(_format_element, segment))}</math>" for segment in segments)


def _estimate_width(box: Box) -> float:
    widths = [_estimate_width(part) for part in box.parts]
    match box.kind:
        case "fraction":
            return max(widths)
        case "power" | "index" | "sub":
            return widths[0] + 0.7 * widths[1]
        case "big":
            return 3
        case "sign":
            return 2
    return len(box.text) + sum(widths)


def _split_box(box: Box) -> list[Box]:
    is_wide = _estimate_width(box) > _MAX_UNBROKEN_WIDTH
    if box.kind == "fence" and is_wide:
        return [Box("mark", box.text[0]), *_split_box(box.parts[0]), Box("mark", box.text[1])]
    if box.kind == "power" and is_wide and box.parts[0].kind == "fence":
        *pieces, closing = _split_box(box.parts[0])
        return [*pieces, Box("power", "", (closing, box.parts[1]))]
    return [piece for part in box.parts for piece in _split_box(part)] if box.kind in ("row", "group") else [box]


def _format_element(box: Box) -> str:
    parts, text = [_format_element(part) for part in box.parts], escape(box.text)
    match box.kind:
        case "name":
            return f"<mi>{text}</mi>"
        case "number":
            return f"<mn>{text}</mn>"
        case "word":
            return f"<mtext>{text.replace(' ', chr(0xA0))}</mtext>"
        case "sign":
            return f"<mo>{text}</mo>" if text not in "+−" else f'<mo form="infix">{text}</mo>'
        case "mark":
            return "<mo>,</mo>" if text == "," else f"<mtext>{text}</mtext>"
        case "times":
            return "<mtext>\u200a</mtext>"
        case "group":
            return parts[0]
        case "fence":
            opening, closing = (f"<mo>{c}</mo>" if box.is_tall else f"<mtext>{c}</mtext>" for c in text)
            return f"<mrow>{opening}{parts[0]}{closing}</mrow>"
        case "big":
            return f"<munderover><mo>{text}</mo><mrow>{parts[0]}<mo>=</mo>{parts[1]}</mrow>{parts[2]}</munderover>"
    return f"<{_TAGS[box.kind]}>{''.join(parts)}</{_TAGS[box.kind]}>"
