"""What an answer prints, and what it is given to read."""

import io
from collections.abc import Callable

MAX_PRINTED = 2**20  # characters


class Page(io.StringIO):
    """Keeps no more than could be expected, however long a loop prints."""

    def write(self, text: str) -> int:
        super().write(text[: max(MAX_PRINTED - self.tell(), 0)])
        return len(text)


def as_seen(printed: str) -> str:
    """Without what a reader cannot see: spaces at the ends of lines, and blank lines at the end."""
    return "\n".join(line.rstrip() for line in printed.rstrip().split("\n"))


def typing(lines: list[str]) -> Callable[..., str]:
    """Stands in for `input`. The prompt is not printed, so its wording is free."""

    def read(_prompt: object = "") -> str:
        if not lines:
            raise EOFError("input() was called more often than this case has lines to type")
        return lines.pop(0)

    return read
