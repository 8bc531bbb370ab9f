"""A formula on one line of Unicode text."""

from dgproofs.exporters.formulas.layout_tree import Box

_SUPERSCRIPTS, _SUBSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"), str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def to_text(box: Box) -> str:
    parts = [to_text(part) for part in box.parts]
    match box.kind:
        case "sign":
            return box.text if box.text == "·" else f" {box.text} "
        case "mark" if box.text == ",":
            return ", "
        case "row":
            return "".join(parts)
        case "fraction":
            return "/".join(parts)
        case "power":
            return parts[0] + (parts[1].translate(_SUPERSCRIPTS) if parts[1].isdecimal() else f"^{parts[1]}")
        case "sub":
            return parts[0] + (parts[1].translate(_SUBSCRIPTS) if parts[1].isdecimal() else f"_{parts[1]}")
        case "index":
            return f"{parts[0]}[{parts[1]}]"
        case "root":
            return f"√{parts[0]}"
        case "fence" | "group":
            opening, closing = list(box.text or "()")
            return f"{opening}{parts[0]}{closing}"
        case "big":
            return f"{box.text}[{parts[0]} = {parts[1]}..{parts[2]}] "
    return box.text
