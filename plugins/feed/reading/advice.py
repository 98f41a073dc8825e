"""Says how to overrule a guess. The window shows the flag as its option's label."""


def setting(name: str, value: str = "") -> str:
    return f"use --{name} {value}".rstrip()
