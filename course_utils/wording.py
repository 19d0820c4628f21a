"""Turns of phrase that commands and pages share."""

from collections.abc import Iterable, Sequence


def counted(count: float, noun: str) -> str:
    return f"{count:,g} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def for_terminal(lines: Iterable[str]) -> str:
    """Students' text must not move the cursor, or start a line of its own."""
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
