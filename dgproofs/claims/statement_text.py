"""Format a statement table as lines of text, using the source text that the kernel parsed."""

from typing import Any


def format_statement_lines(table: dict[str, Any]) -> list[str]:
    """Return the declarations, abbreviations, definitions, assumptions and goal of a valid statement `table`."""
    lines = [f"for {key} {', '.join(table[key])}" for key in ("reals", "naturals", "vectors") if table.get(key)]
    lines += [f"for a map {pattern} to {sort}s" for pattern, sort in table.get("maps", {}).items()]
    for key, noun in (("functions", "convex function"), ("sets", "closed convex set")):
        for name, options in table.get(key, {}).items():
            description = "a function" if options.get("convex") is False else f"a {noun}"
            option_text = ", ".join(f"{option} = {value}" for option, value in options.items())
            lines.append(f"for {description} {name}" + (f" with {option_text}" if option_text else ""))
    lines += [f"random {', '.join(table['random'])}"] if table.get("random") else []
    lines += [
        f"{key} {name} = {value}" for key in ("set", "let", "define") for name, value in table.get(key, {}).items()
    ]
    lines += [f"assume {formula}" for formula in table.get("assume", [])]
    lines += [f"{key} {table[key]}" for key in ("goal", "maximize", "minimize") if key in table]
    return [" ".join(line.split()) for line in lines]
