"""Says how to overrule a guess, in words that suit both the window and a terminal."""

from plugins.feed import options

_LABELS = {option.name: option.label for option in options.LINES}


def setting(name: str, value: str = "") -> str:
    """As in: set “Date order” to day-first (--dates day-first)."""
    if not value:
        return f"set “{_LABELS[name]}” (--{name})"
    flag = f"--{name}={value}" if value.startswith("-") else f"--{name} {value}"
    return f"set “{_LABELS[name]}” to {value} ({flag})"
